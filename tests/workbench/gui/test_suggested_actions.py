"""Warnings beneath the headline, and the actions that they suggest."""

import numpy as np
import pytest

from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import attach_test_file, find_suggested_action, get_estimate


def compute_histogram_mean(area_item):
    edges, heights = area_item.getData()
    return np.average(edges[1:], weights=heights)


def test_clean_data_has_no_warning_or_suggested_action(driver, tuned_model):
    summary_panel = driver.window.model_page.summary_panel
    assert not summary_panel.warnings_label.isVisible()
    assert not summary_panel.suggested_actions.isVisible()
    assert not driver.window.tab_widget.is_page_visible(driver.window.shift_panel)


def test_column_excluded_for_target_leakage_can_be_included(driver, tmp_path):
    X, y = make_gaussian_classes(60, 2, cluster_std=1.5)
    driver.drop_files(write_csv(tmp_path / "a.csv", np.column_stack((X, 1 - y)), y))
    driver.click_widget(find_suggested_action(driver, "Put 'x3' back"))
    assert get_estimate(driver).error == 0
    assert find_suggested_action(driver, "Put") is None


def test_model_no_better_than_the_baseline_suggests_search_then_comparison(driver, tmp_path):
    X = np.random.default_rng(1).normal(size=(100, 3))
    driver.drop_files(write_csv(tmp_path / "a.csv", X, np.arange(100) % 2))
    assert "better than always giving the same answer" in driver.warnings_text
    driver.click_widget(find_suggested_action(driver, "Search for"))
    assert driver.document.is_search_result
    assert find_suggested_action(driver, "other methods") is not None


def test_search_on_very_few_rows_suggests_an_untuned_linear_model(driver, tmp_path):
    driver.drop_files(write_csv(tmp_path / "a.csv", *make_gaussian_classes(20, 300, cluster_std=4)))
    driver.select_kernel("RBF")
    driver.run_search()
    driver.click_widget(find_suggested_action(driver, "widest margin"))
    assert driver.fitted_model.params.kernel == "linear"
    assert driver.document.search is None


def test_dataset_shift_in_the_test_file_is_reported_and_plotted(driver, tmp_path, monkeypatch):
    shift_panel = driver.window.shift_panel
    X, y = make_gaussian_classes(300, 3)
    driver.drop_files(write_csv(tmp_path / "a.csv", X[:150], y[:150]))
    test_path = write_csv(tmp_path / "b.csv", X[150:] + np.array([0, 3, 0]), y[150:])
    attach_test_file(driver, test_path, monkeypatch)
    assert "b.csv differ from the training rows in 'x2'." in driver.warnings_text
    driver.click_widget(find_suggested_action(driver, "dataset shift"))
    assert shift_panel.isVisible()
    training_mean, test_mean = map(compute_histogram_mean, shift_panel.plot.area_items)
    assert test_mean - training_mean == pytest.approx(3, abs=0.3)
