"""Metrics, the decision threshold, validation methods and explanations."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from sklearn import metrics

from svm_engine.pipeline.training_context import TrainingContext
from tests.support import make_gaussian_classes, make_sine_regression, write_csv
from tests.workbench.gui.gui_support import (
    assert_biased_estimate,
    assert_unbiased_estimate,
    count_drawn_points,
    find_suggested_action,
    get_cell_texts,
    get_column_cells,
    get_confusion_matrix,
    get_row_texts,
    get_validation_predictions,
)
from tests.workbench.gui.window_driver import get_drawn_points, get_tick_labels, map_data_to_pixel


def hover_and_drag(driver, plot, start, end):
    """Hover first, since pyqtgraph gives a drag to the item that claimed it during the hover."""
    QTest.mouseMove(plot.viewport(), map_data_to_pixel(plot, *start))
    driver.drag_in_plot(plot, start, end, step_count=2)


def test_confusion_matrix_metrics_and_curves_use_the_validation_rows(driver, tuned_model):
    panel = driver.window.evaluation_panel
    driver.show_tab(panel)
    predictions = get_validation_predictions(driver)
    expected_matrix = metrics.confusion_matrix(predictions.y_true, predictions.y_pred)
    assert get_confusion_matrix(panel) == expected_matrix.tolist()
    metric_rows = {name: cells for name, *cells in get_cell_texts(panel.metrics_table)}
    expected_precision = metrics.precision_score(predictions.y_true, predictions.y_pred)
    assert metric_rows["PPV"][0] == f"{expected_precision:.1%}"
    assert all(" to " in interval for _, interval in metric_rows.values())
    tooltip = panel.metrics_table.model().index(2, 0).data(Qt.ItemDataRole.ToolTipRole)
    assert "Of the true &#x27;1&#x27; cases" in tooltip
    expected_roc = metrics.roc_curve(
        predictions.y_true, predictions.scores, drop_intermediate=False
    )
    np.testing.assert_allclose(get_drawn_points(panel.roc_plot.line_items[-1]).T, expected_roc[:2])

    driver.click_widget(panel.calibrate_button)
    assert driver.document.is_unbiased
    assert driver.document.is_search_result
    assert count_drawn_points(panel.calibration_plot.line_items[1]) > 3


def test_dragging_the_threshold_updates_all_views_and_biases_the_estimate(driver, tuned_model):
    panel = driver.window.evaluation_panel
    driver.show_tab(panel)
    original_matrix = get_confusion_matrix(panel)
    original_svm = driver.fitted_model.svm
    hover_and_drag(driver, panel.histogram_card.plot, (0, 1), (0.6, 1))
    threshold = driver.fitted_model.threshold
    assert threshold == pytest.approx(0.6, abs=0.1)
    assert driver.fitted_model.svm is original_svm
    (tn, fp), (fn, tp) = get_confusion_matrix(panel)
    assert fp + tp == np.sum(get_validation_predictions(driver).scores >= threshold)
    assert fp + tp < original_matrix[0][1] + original_matrix[1][1]
    np.testing.assert_allclose(
        get_drawn_points(panel.roc_plot.threshold_marker), [[fp / (fp + tn), tp / (tp + fn)]]
    )
    assert panel.header_label.text().startswith("Tuning score")
    assert_biased_estimate(driver)

    hover_and_drag(driver, panel.roc_plot, (0.3, 0.5), (0.8, 1))
    assert get_confusion_matrix(panel)[0][1] == 64
    assert panel.histogram_card.plot.threshold_line.value() == driver.fitted_model.threshold
    assert driver.fitted_model.threshold < 0

    driver.click_widget(panel.threshold_bar.reset_button)
    assert get_confusion_matrix(panel) == original_matrix
    assert_unbiased_estimate(driver)


def test_minimum_cost_threshold_is_applied_and_can_be_validated_without_bias(driver, tuned_model):
    panel = driver.window.evaluation_panel
    driver.show_tab(panel)
    driver.click_widget(panel.threshold_bar.min_cost_button)
    predictions = get_validation_predictions(driver)
    scores = predictions.scores
    error_counts = [np.sum((scores >= threshold) != predictions.y_true) for threshold in scores]
    (_, fp), (fn, _) = get_confusion_matrix(panel)
    assert fp + fn == min(error_counts)

    driver.show_tab(driver.window.model_page)
    driver.click_widget(find_suggested_action(driver, "minimum-cost threshold"))
    assert_unbiased_estimate(driver)
    assert driver.fitted_model.threshold is not None

    driver.show_tab(panel)
    driver.type_text(panel.threshold_bar.threshold_edit, "0.8")
    driver.click_widget(panel.threshold_bar.reset_button)
    assert driver.fitted_model.threshold is None
    assert driver.document.is_search_result
    np.testing.assert_array_equal(get_validation_predictions(driver).y_pred, scores >= 0)


def test_cancelled_search_does_not_mark_a_manual_threshold_as_unbiased(
    driver, tuned_model, monkeypatch
):
    controller = driver.window.controller
    cancelled = threading.Event()
    original_search = TrainingContext.search_hyperparameters

    def search_after_cancellation(*args, **kwargs):
        cancelled.wait(timeout=60)
        return original_search(*args, **kwargs)

    monkeypatch.setattr(TrainingContext, original_search.__name__, search_after_cancellation)
    controller.set_threshold(0.7)
    assert driver.fitted_model.threshold == 0.7
    controller.find_best_model()
    controller.cancel_jobs()
    cancelled.set()
    driver.wait_until_idle()
    assert not driver.document.is_unbiased
    assert not driver.headline_text.startswith("Expect")


def test_changing_the_threshold_hides_the_test_result(driver):
    panel = driver.window.evaluation_panel
    driver.open_example("hyperbolas")
    driver.run_search()
    driver.show_tab(panel)
    assert np.sum(get_confusion_matrix(panel)) == 2000
    driver.type_text(panel.threshold_bar.threshold_edit, "0.5")
    assert np.sum(get_confusion_matrix(panel)) == 100

    driver.show_tab(driver.window.model_page)
    driver.show_test_result()
    predictions = get_validation_predictions(driver)
    assert_unbiased_estimate(driver)
    assert predictions.y_pred.sum() == np.sum(predictions.scores >= 0.5)
    assert predictions.y_pred.sum() > 500


def test_multiclass_and_regression_show_their_task_specific_metrics(driver, tmp_path):
    panel = driver.window.evaluation_panel
    driver.open_example("iris")
    driver.show_tab(panel)
    assert get_column_cells(panel.class_metrics_table, 0) == ["setosa", "versicolor", "virginica"]
    assert get_confusion_matrix(panel)[0] == [50, 0, 0]
    assert not panel.threshold_bar.isVisible()

    driver.drop_files(write_csv(tmp_path / "a.csv", *make_sine_regression()))
    driver.show_tab(panel)
    predictions = get_validation_predictions(driver)
    expected_r2 = metrics.r2_score(predictions.y_true, predictions.y_pred)
    assert get_row_texts(panel.metrics_table, 2)[:2] == ["R²", f"{expected_r2:.3f}"]
    assert panel.residual_card.isVisible()
    assert not panel.roc_plot.isVisible()


def test_each_validation_option_is_named_in_the_summary(driver, tmp_path):
    X, y = make_gaussian_classes(90, 3)
    groups = np.arange(90) // 6
    driver.drop_files(write_csv(tmp_path / "a.csv", np.column_stack((X, groups)), y))
    driver.click_widget(driver.window.sidebar.validation_section.toggle_button)
    panel = driver.window.sidebar.validation_options_panel
    for combo_box, item_text, expected in (
        (panel.method_combo, "30%", "27 rows (30%) held out"),
        (panel.repeats_combo, "3", "3 times over"),
        (panel.time_order_combo, "By x1", "the latest 27 rows"),
        (panel.time_order_combo, "None", "3 times over"),
        (panel.group_combo, "x4", "each 'x4' kept whole"),
    ):
        driver.select_item(combo_box, item_text)
        assert expected in driver.method_text


def test_explain_tab_shows_importance_shapley_values_and_learning_curve(driver, tmp_path):
    window = driver.window
    panel = window.explain_panel
    X = np.random.default_rng(0).normal(size=(150, 3))
    driver.drop_files(write_csv(tmp_path / "a.csv", X, (X[:, 1] > 0).astype(int)))
    driver.show_tab(window.table_panel)
    driver.click_row(window.table_panel.table_view, 3)
    driver.show_tab(panel)
    assert get_tick_labels(panel.importance_plot, "left")[0] == "x2"
    assert panel.importance_plot.bar_item.opts["width"][0] > 35
    assert get_tick_labels(panel.shapley_plot, "left")[0] == f"x2 = {X[3, 1]:.4g}"
    assert "Row 4 " in panel.shapley_summary_label.text()
    assert get_drawn_points(panel.learning_curve_plot.line_items[1])[-1, 0] == 135
