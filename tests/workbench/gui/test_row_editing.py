"""Moving, painting, erasing and excluding rows, and the refits that follow."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from sklearn.svm import SVC

from svm_engine.config.row_selection import RowSelection
from svm_engine.export.script import export_python_script
from svm_workbench.document import undo
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import (
    assert_biased_estimate,
    assert_unbiased_estimate,
    compute_boundary_deviations,
    count_drawn_points,
    get_training_samples,
)
from tests.workbench.gui.window_driver import (
    LEFT_BUTTON,
    NO_MODIFIER,
    get_drawn_points,
    map_data_to_pixel,
    move_mouse,
)

QUERY_POINTS = np.random.default_rng(0).uniform(-2, 2, (200, 2))


def select_tool(driver, tool_name):
    """Click a tool button, and return the boundary plot."""
    driver.click_widget(driver.window.model_page.boundary_card.tool_buttons[tool_name])
    return driver.boundary_plot


def get_training_inputs(driver):
    return get_training_samples(driver).X_raw


def exclude_validation_errors(driver):
    driver.trigger_menu_action("Select the errors on unseen rows")
    driver.trigger_menu_action("Exclude the selected rows")


@pytest.mark.parametrize("scaling", ["Min-max (0 to 1)", "Standardize", "None"])
def test_only_moving_a_support_vector_changes_the_boundary(driver, scaling):
    driver.open_example("role-of-c")
    driver.select_item(driver.window.sidebar.data_panel.scaling_combo, scaling)
    plot = select_tool(driver, "move")
    original_values = driver.fitted_model.decision_function(QUERY_POINTS)
    leftmost_index = get_training_inputs(driver)[:, 0].argmin()  # It also determines the scaling.
    assert leftmost_index not in driver.fitted_model.svm.support_indices
    start = get_training_inputs(driver)[leftmost_index]
    end = np.add(start, (0.3, -0.6))
    driver.drag_in_plot(plot, start, end)
    np.testing.assert_allclose(get_training_inputs(driver)[leftmost_index], end, atol=0.03)
    actual_values = driver.fitted_model.decision_function(QUERY_POINTS)
    np.testing.assert_allclose(actual_values, original_values, atol=0.01)

    start = get_drawn_points(plot.error_markers)[0]
    driver.drag_in_plot(plot, start, np.add(start, (0, -1.8)))
    actual_values = driver.fitted_model.decision_function(QUERY_POINTS)
    assert np.abs(actual_values - original_values).max() > 0.05
    assert compute_boundary_deviations(driver.fitted_model, plot).max() < 0.01


def test_boundary_updates_during_a_drag_and_the_drag_is_one_undo_step(driver):
    edits_label = driver.window.sidebar.data_panel.edits_label
    driver.open_example("outlier")
    plot = select_tool(driver, "move")
    original_inputs = get_training_inputs(driver)
    original_extent = plot.view_extent
    drawn_boundaries = set()
    driver.window.controller.plot_data_computed.connect(
        lambda _: drawn_boundaries.add(get_drawn_points(plot.boundary_line).tobytes())
    )
    driver.drag_in_plot(plot, original_inputs[-1], (0.8, 0.4), step_count=25)
    assert len(drawn_boundaries) > 3
    assert plot.view_extent == pytest.approx(original_extent)
    samples = get_training_samples(driver)
    reference = SVC(kernel="linear", C=1e6, tol=1e-6).fit(samples.X_raw, samples.y)
    np.testing.assert_allclose(
        driver.fitted_model.decision_function(QUERY_POINTS)[:, 0],
        reference.decision_function(QUERY_POINTS),
        atol=0.02,
    )
    assert edits_label.text() == "By hand: 1 moved"

    driver.trigger_menu_action("Undo")
    np.testing.assert_array_equal(get_training_inputs(driver), original_inputs)
    assert_unbiased_estimate(driver)
    assert edits_label.isHidden()


def test_move_that_makes_a_hard_margin_infeasible_is_reverted(driver):
    driver.open_example("outlier")
    plot = select_tool(driver, "move")
    samples = get_training_samples(driver)
    class_center = samples.X_raw[samples.y == 1].mean(axis=0)
    driver.drag_in_plot(plot, samples.X_raw[-1], class_center, step_count=1)
    assert "taken back" in driver.banner_text
    assert plot.isVisible()
    assert not driver.document.is_outdated
    assert count_drawn_points(plot.error_markers) == 0


def test_painting_keeps_the_positive_class_and_erasing_leaves_two_rows_per_class(driver):
    driver.open_example("canvas")
    plot = driver.boundary_plot
    driver.select_item(driver.window.model_page.boundary_card.brush_combo, "B")
    driver.drag_in_plot(plot, (-2, -4), (3, -4))
    assert [count_drawn_points(item) for item in plot.scatter_items] == [3, 12]
    assert driver.document.context.dataset.class_names == ("A", "B")

    select_tool(driver, "erase")
    driver.drag_in_plot(plot, (-2, -4), (3, -4))
    assert [count_drawn_points(item) for item in plot.scatter_items] == [3, 3]
    for point in get_drawn_points(plot.scatter_items[0]):
        driver.click_in_plot(plot, *point)
    assert count_drawn_points(plot.scatter_items[0]) == 2
    assert "two or more" in driver.banner_text


def test_regression_rows_are_painted_and_moved(driver):
    query_point = np.array([[5.0]])
    driver.open_example("sinc-50")
    plot = select_tool(driver, "paint")
    original_prediction = driver.fitted_model.decision_function(query_point)
    assert driver.window.model_page.boundary_card.brush_combo.isHidden()
    driver.drag_in_plot(plot, (4, 1), (6, 1))
    assert driver.fitted_model.decision_function(query_point) > original_prediction + 0.02

    select_tool(driver, "move")
    driver.drag_in_plot(plot, (4, 1), (-8, 0.8))
    samples = get_training_samples(driver)
    assert (samples.X_raw[50, 0], samples.y[50]) == pytest.approx((-8, 0.8), abs=0.06)


def test_rows_are_painted_and_moved_by_keyboard(driver):
    driver.open_example("canvas")
    plot = driver.boundary_plot
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Left, Qt.Key.Key_Left):
        QTest.keyClick(plot, key)
    driver.wait_until_idle()
    expected_x = -np.ptp(plot.view_extent[:2]) / 25
    assert get_training_inputs(driver)[6] == pytest.approx((expected_x, 0), abs=0.02)


def test_projection_disables_moving_and_painting_but_not_erasing(driver):
    driver.open_example("breast-cancer")
    tool_buttons = driver.window.model_page.boundary_card.tool_buttons
    assert not tool_buttons["move"].isEnabled()
    assert "two numeric predictors" in tool_buttons["paint"].toolTip()
    plot = select_tool(driver, "erase")
    driver.click_in_plot(plot, *get_drawn_points(plot.error_markers)[0])
    assert len(get_training_inputs(driver)) == 568


def test_row_edits_bias_the_estimate_except_on_a_test_set(driver):
    driver.open_example("mixture")
    exclude_validation_errors(driver)
    assert driver.document.training_table.edits
    assert_biased_estimate(driver)
    driver.show_test_result()
    assert_unbiased_estimate(driver)
    driver.trigger_menu_action("Select the errors on unseen rows")
    assert "test rows selected" in driver.window.selection_bar.count_label.text()
    assert not driver.window.row_actions.exclude_action.isEnabled()


def test_search_on_edited_rows_is_biased(driver):
    driver.open_example("xor")
    exclude_validation_errors(driver)
    driver.run_search()
    assert driver.document.training_table.edits
    assert_biased_estimate(driver)
    driver.trigger_menu_action("Include them again")
    assert driver.document.training_table.edits is None
    assert len(get_training_inputs(driver)) == 200


def test_edits_survive_saving_and_reloading_and_can_be_discarded(driver, tmp_path, set_save_path):
    window = driver.window
    X, y = make_gaussian_classes(60, 2)
    data_path = write_csv(tmp_path / "rows.csv", X, y)
    original_text = data_path.read_text()
    driver.drop_files(data_path)
    driver.drag_in_plot(select_tool(driver, "move"), X[0], (0, 0))
    driver.click_in_plot(select_tool(driver, "paint"), 1, 1)
    driver.document.select_rows(RowSelection.from_indices("training", [5, 6]))
    driver.trigger_menu_action("Exclude the selected rows")
    edited_inputs = get_training_inputs(driver)

    set_save_path(tmp_path / "project")
    driver.trigger_menu_action("Save")
    driver.trigger_menu_action("New")
    driver.drop_files(tmp_path / "project.svmproj")
    driver.show_tab(window.columns_panel)
    driver.type_text(window.columns_panel.column_editor.missing_codes_edit, "-999")
    np.testing.assert_array_equal(get_training_inputs(driver), edited_inputs)
    assert window.sidebar.data_panel.edits_label.text() == "By hand: 1 painted, 1 moved, 2 excluded"

    driver.trigger_menu_action("Discard all edits by hand")
    np.testing.assert_array_equal(get_training_inputs(driver), X)
    assert data_path.read_text() == original_text


def test_reloading_a_changed_file_discards_the_edits(driver, tmp_path):
    X, y = make_gaussian_classes(60, 2)
    driver.drop_files(write_csv(tmp_path / "rows.csv", X, y))
    driver.click_in_plot(select_tool(driver, "erase"), *X[0])
    write_csv(tmp_path / "rows.csv", X[::-1] * 10, y[::-1])
    driver.window.controller.table_loader.reload_table()
    driver.wait_until_idle()
    assert len(get_training_inputs(driver)) == 60
    assert "edits by hand are gone" in driver.banner_text


def test_cancelling_during_a_drag_leaves_no_stale_model(driver):
    driver.open_example("xor")
    plot = select_tool(driver, "move")
    start = map_data_to_pixel(plot, *get_training_inputs(driver)[0])
    end = map_data_to_pixel(plot, 0, 0)
    QTest.mousePress(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, start)
    move_mouse(plot.viewport(), end)
    driver.window.controller.cancel_jobs()
    QTest.mouseRelease(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, end)
    driver.wait_until_idle()
    assert driver.document.training_table.edits
    assert not driver.document.is_outdated
    assert (plot.plot_data is None) == (driver.document.result is None)


def test_feature_selection_disables_moving_because_a_refit_may_change_the_axes(driver):
    driver.open_example("breast-cancer")
    driver.window.controller.edit_config(feature_selection=2)
    driver.wait_until_idle()
    card = driver.window.model_page.boundary_card
    assert card.plot.plot_data.plot_type == "plane"
    assert not card.tool_buttons["move"].isEnabled()
    driver.click_in_plot(select_tool(driver, "erase"), *card.plot.plot_data.points.xy[0])
    assert len(get_training_inputs(driver)) == 568
    assert driver.document.view.extent is None


def test_click_with_pointer_jitter_moves_no_row_and_erases_one(driver):
    driver.open_example("mixture")
    for tool_name, expected_row_count, has_edits in (("move", 600, False), ("erase", 599, True)):
        plot = select_tool(driver, tool_name)
        position = map_data_to_pixel(plot, *np.median(get_training_inputs(driver), axis=0))
        QTest.mousePress(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
        for jitter in ((1, 0), (1, 1), (-1, 1)):
            driver.wait_until_idle()
            move_mouse(plot.viewport(), position + QPoint(*jitter))
        QTest.mouseRelease(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
        driver.wait_until_idle()
        assert len(get_training_inputs(driver)) == expected_row_count
        assert (driver.document.training_table.edits is not None) == has_edits


def test_drag_keeps_the_pointer_offset_and_a_slow_drag_is_one_undo_step(driver, monkeypatch):
    clock_seconds = itertools.count(step=60)  # A minute passes between any two edits.
    monkeypatch.setattr(undo, "time", SimpleNamespace(monotonic=lambda: next(clock_seconds)))
    driver.open_example("canvas")
    plot = select_tool(driver, "move")
    start = get_training_inputs(driver)[2]
    driver.drag_in_plot(plot, start + 0.1, start + 1.1)
    np.testing.assert_allclose(get_training_inputs(driver)[2], start + 1, atol=0.04)
    driver.scroll_wheel(plot, 2)
    expected_extent = plot.view_extent
    driver.trigger_menu_action("Undo")
    assert driver.document.training_table.edits is None
    assert plot.view_extent == pytest.approx(expected_extent)


def test_delete_key_excludes_the_current_table_row_but_not_from_the_history_tab(driver):
    window = driver.window
    view = window.table_panel.table_view
    driver.open_example("breast-cancer")
    driver.show_tab(window.table_panel)
    view.scrollTo(view.model().index(400, 0))
    driver.click_row(view, 400)
    for key in (Qt.Key.Key_Delete, Qt.Key.Key_Down, Qt.Key.Key_Delete, Qt.Key.Key_Down):
        QTest.keyClick(view, key)
        driver.wait_until_idle()
    driver.show_tab(window.history_panel)
    driver.click_row(window.history_panel.history_table, 0)
    QTest.keyClick(window.history_panel.history_table, Qt.Key.Key_Delete)
    assert driver.document.training_table.edits.excluded_indices.tolist() == [400, 401]


def test_excluding_and_including_a_class_restores_the_class_order(driver):
    driver.open_example("iris")
    class_names = driver.document.context.dataset.class_names
    driver.document.select_rows(RowSelection.from_indices("training", np.arange(100, 150)))
    driver.trigger_menu_action("Exclude the selected rows")
    assert driver.document.context.dataset.class_names == class_names[:2]
    driver.trigger_menu_action("Include them again")
    assert driver.document.context.dataset.class_names == class_names


def test_exported_script_states_that_rows_were_edited(driver):
    driver.open_example("xor")
    driver.click_in_plot(select_tool(driver, "erase"), *get_training_inputs(driver)[0])
    document = driver.document
    exported = export_python_script(document.tables, document.config, document.result, "a.py")
    assert "edited by hand" in "".join(exported.files["a.py"])
    assert "1 excluded" in " ".join(exported.notes)


def test_undoing_a_painted_row_ends_its_drag(driver):
    driver.open_example("canvas")
    driver.click_in_plot(driver.boundary_plot, 0, 3)
    plot = select_tool(driver, "move")
    QTest.mousePress(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, map_data_to_pixel(plot, 0, 3))
    driver.trigger_menu_action("Undo")
    end = map_data_to_pixel(plot, 1, 1)
    move_mouse(plot.viewport(), end)
    QTest.mouseRelease(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, end)
    driver.wait_until_idle()
    assert driver.document.training_table.edits is None
