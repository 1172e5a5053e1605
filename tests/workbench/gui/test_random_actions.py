"""Seeded random actions that mostly do not wait for jobs, and closing the window during a job."""

import os

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QTableView

from svm_workbench.plots.selectable_plot import SelectableRowPlot
from tests.workbench.gui.window_driver import (
    LEFT_BUTTON,
    NO_MODIFIER,
    map_data_to_pixel,
    run_event_loop,
)

EXAMPLES = ("outlier", "line-hard", "xor", "iris", "sinc-50", "novelty", "digits-20", "text")
SEED_COUNT = int(os.environ.get("SVM_RANDOM_USERS", 6))
# Random delays vary the stage that a job has reached when the next event arrives.
ACTION_DELAYS_MS = (0, 0, 2, 10, 40)
MOUSE_MOVE_DELAYS_MS = (0, 5, 20)


class RandomUser:
    def __init__(self, driver, seed):
        self.driver = driver
        self.window = driver.window
        self.controller = driver.window.controller
        self.rng = np.random.default_rng(seed)
        self.log = []

    def choose_item(self, items):
        return items[self.rng.integers(len(items))] if len(items) else None

    def choose_enabled_widget(self, widget_type):
        widgets = self.window.findChildren(widget_type)
        return self.choose_item(
            [widget for widget in widgets if widget.isVisible() and widget.isEnabled()]
        )

    def select_combo_item(self):
        combo_box = self.choose_enabled_widget(QComboBox)
        if combo_box and combo_box.count():
            index = int(self.rng.integers(combo_box.count()))
            combo_box.setCurrentIndex(index)
            self.log.append((combo_box.accessibleName(), combo_box.currentText()))
            combo_box.activated.emit(index)

    def move_slider(self):
        if slider := self.choose_enabled_widget(QSlider):
            QTest.keyClick(slider, self.choose_item([Qt.Key.Key_PageUp, Qt.Key.Key_PageDown]))

    def toggle_checkbox(self):
        if checkbox := self.choose_enabled_widget(QCheckBox):
            checkbox.click()

    def drag_in_plot(self):
        """Drag with any tool in any plot of rows, without waiting for the refit."""
        buttons = self.window.model_page.boundary_card.tool_buttons.values()
        if tool_button := self.choose_item([button for button in buttons if button.isEnabled()]):
            self.log.append(tool_button.text())
            tool_button.click()
        plot = self.choose_enabled_widget(SelectableRowPlot)
        if not (plot and plot.row_positions and plot.row_positions[0].row_indices.size):
            return
        points = plot.row_positions[0].xy
        positions = [map_data_to_pixel(plot, *self.choose_item(points)) for _ in range(3)]
        QTest.mousePress(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, positions[0])
        for position in positions[1:]:
            run_event_loop(self.choose_item(MOUSE_MOVE_DELAYS_MS))
            QTest.mouseMove(plot.viewport(), position)
        QTest.mouseRelease(plot.viewport(), LEFT_BUTTON, NO_MODIFIER, positions[-1])

    def trigger_row_action(self):
        row_actions = self.window.row_actions
        actions = [
            row_actions.select_support_vectors_action,
            row_actions.select_errors_action,
            row_actions.clear_selection_action,
            row_actions.exclude_action,
            row_actions.include_action,
            row_actions.discard_edits_action,
        ]
        self.choose_item(actions).trigger()

    def click_table_row(self):
        view = self.choose_enabled_widget(QTableView)
        if view and view.model().rowCount():
            position = view.visualRect(view.model().index(0, 0)).center()
            QTest.mouseClick(view.viewport(), LEFT_BUTTON, NO_MODIFIER, position)

    def open_example(self):
        name = self.choose_item(EXAMPLES)
        self.log.append(name)
        self.controller.table_loader.open_example(name)

    def start_search(self):
        self.window.sidebar.search_button.click()

    def start_comparison(self):
        self.window.compare_panel.compare_button.click()

    def cancel_jobs(self):
        self.controller.cancel_jobs()

    def undo_edit(self):
        if self.driver.document.undo_stack.undo_steps:
            self.window.menus.undo_action.trigger()

    def redo_edit(self):
        if self.driver.document.undo_stack.redo_steps:
            self.window.menus.redo_action.trigger()

    def switch_tab(self):
        """Switch to any tab, but most often to the Model tab, which has the editing tools."""
        tab_widget = self.window.tab_widget
        visible_indices = list(filter(tab_widget.isTabVisible, range(tab_widget.count())))
        index = self.choose_item(visible_indices) if self.rng.random() < 0.6 else 0
        tab_widget.setCurrentIndex(index)

    def drag_threshold(self):
        histogram = self.window.model_page.histogram_card.plot
        if histogram.threshold_line.movable:
            histogram.threshold_dragged.emit(0.3)

    def pin_or_unpin_model(self):
        card = self.window.model_page.pinned_card
        self.choose_item([card.pin_model, card.unpin_model])()

    def select_theme(self):
        self.window.theme_manager.select_theme(self.choose_item(["light", "dark"]))

    def perform_random_action(self):
        action_weights = {
            self.start_search: 1,
            self.start_comparison: 1,
            self.cancel_jobs: 1,
            self.undo_edit: 1,
            self.redo_edit: 1,
            self.switch_tab: 3,
            self.drag_threshold: 1,
            self.pin_or_unpin_model: 1,
            self.select_theme: 1,
            self.select_combo_item: 4,
            self.move_slider: 2,
            self.toggle_checkbox: 1,
            self.open_example: 1,
            self.drag_in_plot: 4,
            self.trigger_row_action: 2,
            self.click_table_row: 1,
        }
        action = self.choose_item(
            [action for action, weight in action_weights.items() for _ in range(weight)]
        )
        self.log.append(action.__name__)
        action()
        if self.driver.prompt_text:
            self.driver.discard_changes()
        run_event_loop(self.choose_item(ACTION_DELAYS_MS))

    def assert_consistent_state(self):
        """Wait until idle, and assert that the controls, headline and plot show the same model."""
        driver = self.driver
        document = driver.document
        if self.controller.is_comparing or self.controller.is_searching:
            self.controller.cancel_jobs()
        driver.wait_until_idle()
        plot_data = driver.boundary_plot.plot_data
        result = document.result
        assert "went wrong" not in driver.headline_text + driver.banner_text, self.log
        assert (plot_data is None) == (result is None), self.log
        if result is None:
            return
        assert result.final_fit.model.params == document.params, self.log
        assert result.context.dataset.tables == document.tables, self.log
        if document.training_table.edits and driver.headline_text.startswith("Expect"):
            assert result.validation.uses_test_set, self.log
        model_type_combo = self.window.sidebar.model_panel.model_type_combo
        assert model_type_combo.current_value == document.params.model, self.log

        updates = []
        self.controller.plot_data_computed.connect(updates.append)
        self.controller.plot_scheduler.request_redraw()
        driver.wait_until_idle()
        self.controller.plot_data_computed.disconnect(updates.append)
        assert updates[-1].plot_data is plot_data, self.log


@pytest.mark.parametrize("seed", range(SEED_COUNT))
def test_random_actions_leave_the_window_consistent(driver, seed):
    """The `driver` fixture also fails on an exception, or on a leaked thread or widget."""
    # Opening an example prompts about unsaved changes at an unpredictable time.
    driver.answers_prompts_manually = False
    driver.open_example(EXAMPLES[seed % len(EXAMPLES)])
    user = RandomUser(driver, seed)
    for _ in range(6):
        for _ in range(14):
            user.perform_random_action()
        user.assert_consistent_state()
    for _ in range(4):
        user.perform_random_action()
    user.start_search()  # The window closes while this job runs.
