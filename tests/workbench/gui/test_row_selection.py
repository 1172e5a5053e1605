"""The row selection that all plots and tables share, and row tooltips."""

import csv

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolTip

from svm_engine.config.row_selection import RowSelection
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import (
    count_drawn_points,
    get_training_predictions,
    get_training_samples,
    get_validation_predictions,
)
from tests.workbench.gui.window_driver import (
    LEFT_BUTTON,
    NO_MODIFIER,
    get_drawn_points,
    map_data_to_pixel,
    move_mouse,
    wait_until,
)

SHIFT = Qt.KeyboardModifier.ShiftModifier
CTRL = Qt.KeyboardModifier.ControlModifier


def get_selected_indices(driver):
    return driver.document.selection.row_indices.tolist()


def get_selected_view_rows(view):
    return sorted(index.row() for index in view.selectionModel().selectedRows())


def assert_false_positives_are_selected(driver):
    predictions = get_validation_predictions(driver)
    is_false_positive = (predictions.y_true == 0) & (predictions.y_pred == 1)
    assert is_false_positive.any()
    assert get_selected_indices(driver) == sorted(predictions.row_indices[is_false_positive])


def test_rectangle_selection_is_shown_in_every_plot_and_table(driver):
    driver.open_example("xor")
    window = driver.window
    X = get_training_samples(driver).X_raw
    driver.drag_in_plot(driver.boundary_plot, (0.2, 0.2), (1.2, 1.2), SHIFT)
    distances = np.abs(X - 0.7).max(axis=1)
    selected_indices = get_selected_indices(driver)
    assert set(np.flatnonzero(distances < 0.48)) <= set(selected_indices)
    assert set(selected_indices) <= set(np.flatnonzero(distances < 0.52))
    boundary_markers = get_drawn_points(driver.boundary_plot.selection_markers)
    np.testing.assert_array_equal(boundary_markers, X[selected_indices])
    histogram_markers = get_drawn_points(window.model_page.histogram_card.plot.selection_markers)
    np.testing.assert_allclose(
        histogram_markers[: len(selected_indices), 0],
        driver.fitted_model.decision_function(X[selected_indices])[:, 0],
        atol=1e-6,
    )
    assert window.selection_bar.count_label.text() == f"{len(selected_indices)} rows selected"
    for page, view in (
        (window.table_panel, window.table_panel.table_view),
        (window.details_panel, window.details_panel.training_rows_table),
    ):
        driver.show_tab(page)
        assert get_selected_view_rows(view) == selected_indices
    driver.show_tab(window.evaluation_panel)
    assert "selected" in window.evaluation_panel.confusion_table.model().index(0, 0).data()

    driver.click_widget(window.selection_bar.clear_selection_button)
    assert not window.selection_bar.isVisible()
    assert count_drawn_points(window.evaluation_panel.histogram_card.plot.selection_markers) == 0


def test_click_selects_a_row_and_ctrl_click_toggles_one(driver):
    driver.open_example("canvas")
    driver.click_widget(driver.window.model_page.boundary_card.tool_buttons["look"])
    plot = driver.boundary_plot
    X = get_training_samples(driver).X_raw
    for row, modifiers, expected in ((1, NO_MODIFIER, [1]), (4, CTRL, [1, 4]), (1, CTRL, [4])):
        driver.click_in_plot(plot, *X[row], modifiers)
        assert get_selected_indices(driver) == expected
    assert driver.window.explain_panel.row_spin_box.value() == 5
    driver.click_in_plot(plot, 0, 0)
    assert get_selected_indices(driver) == []


def test_space_key_selects_the_rows_of_a_confusion_matrix_cell(driver, tmp_path):
    X, y = make_gaussian_classes(150, 3, cluster_std=2)
    driver.drop_files(write_csv(tmp_path / "rows.csv", X, y))
    confusion_table = driver.window.evaluation_panel.confusion_table
    driver.show_tab(driver.window.evaluation_panel)
    driver.click_row(confusion_table, 0, 0)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Space):
        QTest.keyClick(confusion_table, key)
    assert_false_positives_are_selected(driver)


def test_rows_of_a_confusion_matrix_cell_are_listed_exported_and_excluded(
    driver, tmp_path, set_save_path
):
    window = driver.window
    X, y = make_gaussian_classes(150, 3, cluster_std=2)
    driver.drop_files(write_csv(tmp_path / "rows.csv", X, np.array(["=no", "yes"])[y]))
    driver.show_tab(window.evaluation_panel)
    driver.click_row(window.evaluation_panel.confusion_table, 0, 1)
    assert_false_positives_are_selected(driver)
    selected_indices = get_selected_indices(driver)

    driver.click_widget(window.selection_bar.show_rows_button)
    model = window.table_panel.table_view.model()
    row_numbers = [
        model.headerData(row, Qt.Orientation.Vertical) for row in range(model.rowCount())
    ]
    assert window.table_panel.isVisible()
    assert row_numbers == [index + 1 for index in selected_indices]

    output_path = set_save_path(tmp_path / "out.csv")
    driver.click_widget(window.selection_bar.export_selected_button)
    header, *rows = csv.reader(output_path.read_text("utf-8-sig").splitlines())
    assert header == ["row", "x1", "x2", "x3", "y"]
    assert {row[-1] for row in rows} == {"'=no"}
    np.testing.assert_array_equal(np.array([row[1:4] for row in rows], float), X[selected_indices])

    driver.click_widget(window.selection_bar.exclude_button)
    assert model.index(0, 0).data(Qt.ItemDataRole.FontRole).strikeOut()
    driver.trigger_menu_action("Export the whole table…")
    assert len(output_path.read_text().splitlines()) == 151 - len(selected_indices)


def test_histogram_selects_rows_by_decision_value(driver):
    window = driver.window
    histogram = window.model_page.histogram_card.plot
    driver.open_example("hyperbolas")
    driver.show_test_result()
    predictions = get_validation_predictions(driver)
    driver.drag_in_plot(histogram, (-0.7, 0.5), (0.4, 0.5))
    distances = np.abs(predictions.decision_values[:, 0] + 0.15)
    selected_indices = set(get_selected_indices(driver))
    assert set(predictions.row_indices[distances < 0.52]) <= selected_indices
    assert selected_indices <= set(predictions.row_indices[distances < 0.58])
    assert driver.document.selection.table_name == "test"
    assert driver.document.config.threshold is None
    assert count_drawn_points(driver.boundary_plot.selection_markers) == 0
    driver.show_tab(window.table_panel)
    assert window.table_panel.table_view.model().rowCount() == 2000

    driver.show_tab(window.model_page)
    decision_values = get_training_predictions(driver).decision_values[:, 0]
    driver.click_in_plot(histogram, 1, 2.3)
    selected_indices = get_selected_indices(driver)
    assert set(np.flatnonzero(np.abs(decision_values - 1) < 0.003)) <= set(selected_indices)
    assert (
        np.ptp(decision_values[selected_indices]) < np.ptp(histogram.view_box.viewRange()[0]) / 40
    )


def test_residual_plots_and_table_have_the_same_selection(driver):
    card = driver.window.model_page.residual_card
    table_panel = driver.window.table_panel
    driver.open_example("sinc-50")
    predictions = get_validation_predictions(driver)
    residuals = predictions.y_true - predictions.y_pred
    max_index = residuals.argmax()
    driver.click_in_plot(card.residual_plot, predictions.y_pred[max_index], residuals[max_index])
    assert get_selected_indices(driver) == [predictions.row_indices[max_index]]

    driver.show_tab(table_panel)
    driver.click_row(table_panel.table_view, 3)
    QTest.keyClick(table_panel.table_view, Qt.Key.Key_Down, SHIFT)
    assert get_selected_indices(driver) == [3, 4]
    assert count_drawn_points(card.actual_vs_predicted_plot.selection_markers) == 2


def test_fragmented_selection_is_painted_without_the_qt_selection_model(driver, tmp_path):
    view = driver.window.table_panel.table_view

    def get_row_rect(row):
        return view.visualRect(view.model().index(row, 0))

    driver.drop_files(write_csv(tmp_path / "rows.csv", *make_gaussian_classes(900, 2)))
    driver.show_tab(driver.window.table_panel)
    driver.document.select_rows(RowSelection.from_indices("training", np.arange(0, 900, 2)))
    image = view.viewport().grab().toImage()
    selected_color, unselected_color = (
        image.pixelColor(get_row_rect(row).adjusted(3, 3, 0, 0).topLeft()) for row in (2, 3)
    )
    assert get_selected_view_rows(view) == []
    assert selected_color.lightness() < unselected_color.lightness() - 10
    for row, expected_count in ((3, 451), (2, 450)):
        QTest.mouseClick(view.viewport(), LEFT_BUTTON, CTRL, get_row_rect(row).center())
        assert len(get_selected_indices(driver)) == expected_count

    driver.document.select_rows(RowSelection.from_indices("training", np.arange(400, 520)))
    driver.click_widget(driver.window.selection_bar.show_rows_button)
    assert view.rowAt(0) == 0
    assert view.model().rowCount() == 120


def test_hovering_over_a_row_shows_an_escaped_tooltip(driver, tmp_path):
    X, y = make_gaussian_classes(12, 2)
    driver.drop_files(write_csv(tmp_path / "rows.csv", X, y, ["<b>x", "b", "y"]))
    plot = driver.boundary_plot
    for point in (X[3], X[4]):
        position = plot.mapTo(driver.window, map_data_to_pixel(plot, *point))
        move_mouse(driver.window.windowHandle(), position)
    wait_until(lambda: "Row 5" in QToolTip.text(), 10)
    tooltip = QToolTip.text()
    assert f"{X[4, 0]:.6g}" in tooltip
    assert "Slack" in tooltip
    assert "&lt;b&gt;x" in tooltip
