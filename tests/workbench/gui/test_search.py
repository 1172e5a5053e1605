"""The hyperparameter search, its heat map and ranges, and validation and test files."""

import json
import re

import numpy as np
import pytest

from svm_workbench.cli.main import main
from tests.support import make_gaussian_classes, require_shared_dataset, write_csv
from tests.workbench.gui.gui_support import assert_biased_estimate, count_drawn_points, get_estimate
from tests.workbench.gui.window_driver import get_drawn_points, get_tick_labels, wait_until

BEST_SCORE_COLOR = "#fde725"  # The upper end of the viridis color map.


def get_tile_colors(heat_map):
    return {params: brush.color().name() for params, _, brush in heat_map.tiles_item.tiles}


def has_bars(class_bar_items):
    """Return whether the histogram of one row set has bars for its first class."""
    _, heights = class_bar_items[0].getData()
    return len(heights) > 0


def test_search_on_a_dropped_file_matches_the_command_line(driver, capfd):
    data_panel = driver.window.sidebar.data_panel
    path = require_shared_dataset("seeds/wdbc.csv")
    driver.drop_files(path)
    assert driver.window.windowTitle() == "wdbc.csv[*] – SVM Workbench"
    assert data_panel.target_combo.currentText() == "diagnosis"
    assert data_panel.inferred_target_label.isVisible()

    driver.run_search()
    headline = driver.headline_text
    assert re.match(r"Expect about [23] errors in 100 new cases \(\d to \d\)\.", headline)
    assert headline.endswith("Always answering 'benign' would make 37.")
    support_count = driver.fitted_model.svm.support_indices.size
    assert count_drawn_points(driver.boundary_plot.support_vector_markers) == support_count

    main(["train", str(path), "--target", "diagnosis", "--json"])
    report = json.loads(capfd.readouterr().out)
    assert report["parameters"] == driver.fitted_model.params.values_by_name
    assert report["estimate"]["error"] == get_estimate(driver).error


def test_heat_map_marks_the_best_candidate_and_a_click_fits_another(driver):
    sliders = driver.window.sidebar.model_panel.parameter_sliders
    heat_map = driver.window.model_page.search_card.plot
    driver.open_example("xor")
    assert not heat_map.isVisible()
    driver.run_search()
    search_headline = driver.headline_text
    search = driver.document.search
    best_c = search.best_params.regularization
    assert "nested cross-validation" in driver.method_text
    assert set(get_tile_colors(heat_map)) == set(search.candidate_scores)
    assert "Linear" in get_tick_labels(heat_map, "left")
    assert driver.fitted_model.params == search.best_params
    assert get_tile_colors(heat_map)[search.best_params] == BEST_SCORE_COLOR
    assert get_drawn_points(heat_map.best_marker)[0, 0] == pytest.approx(np.log2(best_c))
    assert float(sliders["C"].value_edit.text()) == pytest.approx(best_c, rel=1e-3)

    linear_params = next(
        params
        for params in search.candidate_scores
        if params.kernel == "linear" and params.regularization == 8
    )
    linear_position = heat_map.get_position(linear_params).toTuple()
    driver.click_in_plot(heat_map, *linear_position)
    assert driver.fitted_model.params == linear_params
    assert not sliders["gamma"].isVisible()
    assert_biased_estimate(driver)
    assert "biases" in driver.method_text
    np.testing.assert_allclose(get_drawn_points(heat_map.current_marker), [linear_position])

    driver.click_in_plot(heat_map, *get_drawn_points(heat_map.best_marker)[0])
    assert driver.headline_text == search_headline


def test_heat_map_fills_during_the_search_and_cancel_keeps_the_finished_candidates(
    driver, tmp_path
):
    activity_bar = driver.window.activity_bar
    search_button = driver.window.sidebar.search_button
    heat_map = driver.window.model_page.search_card.plot

    def has_partial_results():
        has_time_estimate = "left" in activity_bar.time_remaining_label.text()
        return has_time_estimate and len(set(get_tile_colors(heat_map).values())) > 2

    X, y = make_gaussian_classes(6000, 6, cluster_std=2)
    driver.drop_files(write_csv(tmp_path / "large.csv", X, y))
    driver.click_widget(search_button, wait=False)
    wait_until(has_partial_results)
    assert 0 < activity_bar.progress_bar.value() < 1000
    assert not search_button.isEnabled()

    driver.click_widget(activity_bar.cancel_button)
    search = driver.document.search
    assert 0 < len(search.candidate_scores) < len(get_tile_colors(heat_map))
    assert heat_map.isVisible()
    assert driver.fitted_model.params == search.best_params
    assert_biased_estimate(driver)
    assert search_button.isEnabled()
    assert not activity_bar.isVisible()


def test_search_ranges_are_shown_validated_applied_and_reset(driver):
    panel = driver.window.sidebar.search_options_panel
    driver.open_example("xor")
    driver.select_kernel("RBF")
    driver.click_widget(driver.window.sidebar.search_section.toggle_button)
    lower_edit, upper_edit = panel.range_edits["C"]
    assert lower_edit.text() == "0.03125"
    assert upper_edit.text() == "32768"
    assert not panel.range_edits["nu"][0].isVisible()

    driver.type_text(upper_edit, "2")
    driver.type_text(lower_edit, "50")
    assert "from low to high" in driver.banner_text
    assert lower_edit.text() == "0.03125"

    driver.run_search()
    tile_colors = get_tile_colors(driver.window.model_page.search_card.plot)
    assert max(params.regularization for params in tile_colors) == 2
    driver.click_widget(panel.reset_ranges_button)
    assert upper_edit.text() == "32768"


@pytest.mark.parametrize(
    ("kernel", "tick_prefix"),
    [("Polynomial", "degree 4"), ("Sigmoid", "0.0"), ("Linear", "Linear")],
)
def test_each_kernel_is_searched_with_nu(driver, kernel, tick_prefix):
    driver.open_example("iris")
    driver.select_model_type("SVM with ν")
    driver.select_kernel(kernel)
    driver.run_search()
    assert driver.facts_text.startswith(f"{kernel} kernel, ν = ")
    assert get_estimate(driver).error < 0.1
    tick_labels = get_tick_labels(driver.window.model_page.search_card.plot, "left")
    assert any(label.startswith(tick_prefix) for label in tick_labels)


def test_test_set_result_is_hidden_until_requested_or_searched(driver):
    page = driver.window.model_page
    histogram = page.histogram_card.plot
    driver.open_example("hyperbolas")
    assert get_tick_labels(histogram, "left") == ["Training", "Validation", "Test"]
    assert has_bars(histogram.bar_items[1])
    assert not has_bars(histogram.bar_items[2])

    driver.show_test_result()
    assert "2,000 test rows" in driver.method_text
    assert has_bars(histogram.bar_items[2])

    driver.type_parameter("C", 3)
    assert "test rows" not in driver.method_text
    assert not has_bars(histogram.bar_items[2])

    driver.run_search()
    assert "2,000 test rows" in driver.method_text
    assert not page.summary_panel.show_test_result_button.isVisible()


def test_validation_and_test_files_are_added_and_removed(driver, tmp_path, monkeypatch):
    sidebar = driver.window.sidebar
    histogram = driver.window.model_page.histogram_card.plot
    test_file_picker = sidebar.validation_options_panel.test_file_picker
    X, y = make_gaussian_classes(300)
    driver.drop_files(write_csv(tmp_path / "train.csv", X[:100], y[:100]))
    for section in (sidebar.search_section, sidebar.validation_section):
        driver.click_widget(section.toggle_button)
    for picker, row_slice in (
        (test_file_picker, slice(200, 260)),
        (sidebar.search_options_panel.validation_file_picker, slice(100, 200)),
    ):
        path = write_csv(tmp_path / f"from{row_slice.start}.csv", X[row_slice], y[row_slice])
        driver.select_file(picker.browse_button, path, monkeypatch)
        driver.run_search()
        assert picker.browse_button.text() == path.name
        assert "60 test rows" in driver.method_text
        assert all(map(has_bars, histogram.bar_items))
    driver.click_widget(test_file_picker.remove_button)
    assert get_tick_labels(histogram, "left") == ["Training", "Validation", "Held out"]
