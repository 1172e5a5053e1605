"""Feature ranking, feature selection and word weights on the Features tab."""

import numpy as np

from tests.support import make_review_texts, write_csv, write_workbook
from tests.workbench.gui.gui_support import get_feature_names
from tests.workbench.gui.window_driver import get_drawn_points, get_tick_labels


def test_ranking_is_drawn_and_selection_keeps_top_and_always_included_features(driver, tmp_path):
    panel = driver.window.features_panel
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 8)) + np.outer(y, [0, 0, 3, 0, 0, 1.5, 0, 0])
    driver.drop_files(write_csv(tmp_path / "a.csv", X, y))
    driver.show_tab(panel)
    driver.select_item(panel.ranking_method_combo, "Correlation")
    assert get_tick_labels(panel.ranking_plot, "left")[:2] == ["x3", "x6"]
    expected_correlation = np.corrcoef(X[:, 2], y)[0, 1]
    np.testing.assert_allclose(panel.ranking_plot.bar_item.opts["width"][0], expected_correlation)

    driver.select_item(panel.selection_mode_combo, "The best")
    driver.type_text(panel.feature_count_spin_box.lineEdit(), "2")
    last_name = panel.ranking_plot.bar_names[-1]
    driver.click_in_plot(panel.ranking_plot, 0.1, 7)
    assert set(get_feature_names(driver)) == {"x3", "x6", last_name}
    assert panel.ranking_plot.bar_names[-1] == f"● {last_name}"
    assert "3 of 8 predictors" in driver.facts_text

    driver.select_item(panel.selection_mode_combo, "Choose the number")
    driver.run_search()
    driver.show_tab(panel)
    assert get_tick_labels(panel.feature_count_plot, "bottom") == ["1", "2", "4", "7"]
    drawn_scores = get_drawn_points(panel.feature_count_plot.line_items[0])[:, 1].tolist()
    assert drawn_scores == [score for _, score in driver.document.search.scores_by_feature_count]
    selected_count = driver.fitted_model.params.selected_feature_count
    assert f"kept {selected_count}" in panel.feature_count_card.legend_label.text()


def test_text_column_shows_the_words_with_the_largest_weights(driver, tmp_path):
    panel = driver.window.features_panel
    rows = [("note", "mood"), *zip(*make_review_texts(), strict=True)]
    driver.drop_files(write_workbook(tmp_path / "a.xlsx", Data=rows))
    driver.select_kernel("Linear")
    assert "point to 'pleased': splendid" in driver.facts_text
    driver.show_tab(panel)
    assert panel.word_weights_card.isVisible()
    assert panel.word_weights_plot.bar_names[::19] == ["splendid", "dreadful"]
