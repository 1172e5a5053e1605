"""The comparison of methods, and restoring, renaming and deleting models in the history."""

from tests.workbench.gui.gui_support import (
    assert_biased_estimate,
    assert_unbiased_estimate,
    get_cell_texts,
    get_column_cells,
    get_estimate,
    get_row_texts,
)
from tests.workbench.gui.window_driver import wait_until


def test_comparison_ranks_methods_and_adds_each_to_the_history(driver):
    compare_panel = driver.window.compare_panel
    history_panel = driver.window.history_panel
    driver.open_example("xor")
    driver.show_tab(compare_panel)
    driver.click_widget(compare_panel.compare_button)
    significance = {row[0]: row[3] for row in get_cell_texts(compare_panel.comparison_table)}
    assert len(significance) == 11
    assert len(compare_panel.roc_plot.line_items) == 12  # With the diagonal.
    assert significance["LDA"].startswith("Significantly worse")
    assert not significance["RBF SVM"].startswith("Significantly worse")

    compare_panel.tab_widget.setCurrentIndex(1)
    wait_until(lambda: len(compare_panel.thumbnails) == 10)
    thumbnails = {item.title_label.text(): item for item in compare_panel.thumbnails}
    qda_image = thumbnails["QDA"].plot.region_image.image
    assert (qda_image[10, 10] == qda_image[45, 45]).all()
    assert (qda_image[10, 10] != qda_image[10, 45]).any()

    driver.show_tab(history_panel)
    entry_names = get_column_cells(history_panel.history_table, 0)
    row = next(index for index, name in enumerate(entry_names) if "Polynomial" in name)
    error_text = get_row_texts(history_panel.history_table, row)[3]
    driver.click_row(history_panel.history_table, row)
    driver.click_widget(history_panel.restore_button)
    assert driver.fitted_model.params.kernel == "poly"
    assert_unbiased_estimate(driver)
    assert error_text.startswith(f"{get_estimate(driver).error:.1%}")
    assert len(driver.document.history.entries) == 12

    driver.type_parameter("C", 3)
    assert_biased_estimate(driver)


def test_history_entry_is_renamed_restored_and_deleted(driver, tuned_model):
    window = driver.window
    data_panel = window.sidebar.data_panel
    panel = window.history_panel
    expected_headline = driver.headline_text
    expected_params = driver.fitted_model.params
    driver.select_item(data_panel.scaling_combo, "Standardize")
    driver.select_item(data_panel.target_combo, "x1")
    driver.show_tab(panel)
    assert get_column_cells(panel.history_table, 2) == ["Error", "Error", "Tuning score", "RMSE"]

    driver.click_row(panel.history_table, 1)
    driver.type_text(panel.name_edit, "<b>renamed</b>")
    driver.click_widget(panel.restore_button)
    assert driver.headline_text == expected_headline
    assert driver.fitted_model.params == expected_params
    assert data_panel.scaling_combo.currentText() == "Min-max (0 to 1)"
    assert window.model_page.search_card.plot.tiles_item.tiles

    driver.show_tab(panel)
    driver.click_row(panel.history_table, 0)
    driver.click_widget(panel.delete_button)
    entry_names = get_column_cells(panel.history_table, 0)
    assert len(entry_names) == 3
    assert entry_names[0] == "<b>renamed</b>"
