"""Unusual orders of actions neither discard a search nor present a biased estimate as unbiased."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import (
    assert_biased_estimate,
    assert_unbiased_estimate,
    attach_test_file,
)
from tests.workbench.gui.window_driver import wait_until


def test_range_edited_after_a_search_biases_the_next_estimate(driver):
    sidebar = driver.window.sidebar
    _, upper_edit = sidebar.search_options_panel.range_edits["C"]
    driver.open_example("xor")
    driver.click_widget(sidebar.search_section.toggle_button)
    driver.type_text(upper_edit, "64")
    driver.run_search()
    assert_unbiased_estimate(driver)

    driver.type_text(upper_edit, "2")
    assert_unbiased_estimate(driver)  # The edit does not affect the finished search.
    driver.run_search()
    assert_biased_estimate(driver)
    assert "automatic" in driver.method_text

    driver.click_widget(sidebar.search_options_panel.reset_ranges_button)
    driver.run_search()
    assert_unbiased_estimate(driver)


def test_incompatible_test_file_keeps_the_search_result(driver, tmp_path, monkeypatch):
    driver.open_example("xor")
    driver.run_search()
    expected_headline = driver.headline_text
    attach_test_file(driver, write_csv(tmp_path / "t.csv", *make_gaussian_classes()), monkeypatch)
    assert "no column 'signs'" in driver.banner_text
    assert driver.headline_text == expected_headline
    assert driver.window.model_page.search_card.plot.isVisible()


def test_scrolling_over_controls_and_reselecting_items_keep_the_result(driver):
    sidebar = driver.window.sidebar
    driver.open_example("xor")
    driver.run_search()
    result = driver.document.result
    for control in (
        sidebar.data_panel.target_combo,
        sidebar.data_panel.scaling_combo,
        sidebar.model_panel.parameter_sliders["C"].slider,
    ):
        driver.scroll_wheel(control, -1)
    driver.select_item(sidebar.data_panel.scaling_combo, "Min-max (0 to 1)")
    driver.select_model_type("SVM with C")
    assert driver.document.result is result
    assert driver.window.model_page.search_card.plot.isVisible()


def test_changing_the_fold_count_restarts_a_running_search(driver):
    sidebar = driver.window.sidebar
    driver.open_example("breast-cancer")
    driver.click_widget(sidebar.search_section.toggle_button)
    driver.run_search()
    driver.click_widget(sidebar.search_button, wait=False)
    assert driver.headline_text.startswith("Looking")
    driver.select_item(sidebar.search_options_panel.folds_combo, "3 folds")
    assert_unbiased_estimate(driver)
    assert driver.document.search.fine_grid


def test_cancelled_refit_hides_the_stale_model_and_search_still_runs(driver, fit_blocker):
    controller = driver.window.controller
    driver.open_example("iris")
    driver.select_kernel("Polynomial")
    fit_blocker.released.clear()
    controller.edit_config(kernel="linear")
    wait_until(fit_blocker.entered.is_set)
    controller.cancel_jobs()
    driver.wait_until_idle()
    assert "Cancelled" in driver.headline_text
    assert not driver.boundary_plot.isVisible()

    fit_blocker.released.set()
    driver.run_search()
    assert driver.fitted_model.params.kernel == "linear"


def test_search_shortcut_commits_an_unfinished_range_edit(driver):
    sidebar = driver.window.sidebar
    driver.open_example("xor")
    driver.click_widget(sidebar.search_section.toggle_button)
    _, upper_edit = sidebar.search_options_panel.range_edits["C"]
    upper_edit.setFocus()
    upper_edit.selectAll()
    QTest.keyClicks(upper_edit, "2")
    QTest.keyClick(upper_edit, Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    driver.wait_until_idle()
    assert max(params.regularization for params in driver.document.search.candidate_scores) == 2
