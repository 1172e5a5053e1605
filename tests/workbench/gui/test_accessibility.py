"""Accessible names, tooltips and keyboard operation."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractItemView, QApplication, QDialogButtonBox, QMenu

from svm_workbench.plots.base import Plot
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import CONTROL_TYPES, find_widgets, iter_views

EXTRA_TAB_STOP_COUNT = 15  # The focus chain also holds widgets that are not controls.


def test_every_control_has_an_accessible_name_and_a_tooltip(driver, tmp_path):
    window = driver.window
    driver.drop_files(write_csv(tmp_path / "rows.csv", *make_gaussian_classes(40)))
    driver.show_tab(window.predict_panel)
    driver.click_widget(window.sidebar.class_cost_section.toggle_button)
    window.context_help.show_manual()
    placeholder_buttons = (
        *window.welcome_panel.recent_buttons,
        *window.model_page.summary_panel.suggested_actions.action_buttons,
    )
    unlabeled_widgets = []
    for open_dialog in (
        window.import_controller.show_file_options,
        window.import_controller.import_recordings,
        window.cluster_button.open_preferences,
    ):
        open_dialog()
        for widget in find_widgets(window, CONTROL_TYPES | QAbstractItemView | Plot):
            if widget in placeholder_buttons:
                continue
            lacks_tooltip = isinstance(widget, CONTROL_TYPES) and not widget.toolTip()
            if lacks_tooltip or not widget.accessibleName():
                unlabeled_widgets.append(
                    (type(widget.parent()).__name__, type(widget).__name__, widget.accessibleName())
                )
    window.findChild(QDialogButtonBox).window().close()
    assert not unlabeled_widgets


def test_tab_key_reaches_every_control_of_every_view(driver):
    window = driver.window
    for view_name in iter_views(driver, "digits-20"):
        unvisited_widgets = {
            widget
            for widget in find_widgets(window, CONTROL_TYPES | QAbstractItemView)
            if widget.isVisible() and widget.isEnabled()
        }
        for _ in range(len(unvisited_widgets) + EXTRA_TAB_STOP_COUNT):
            QTest.keyClick(QApplication.focusWidget() or window, Qt.Key.Key_Tab)
            unvisited_widgets.discard(QApplication.focusWidget())
        assert not [widget.accessibleName() for widget in unvisited_widgets], view_name


def test_shortcuts_and_menu_mnemonics_are_unique(driver):
    menu_bar = driver.window.menuBar()
    menus = menu_bar.findChildren(QMenu)
    actions = [action for menu in menus for action in menu.actions()]
    shortcuts = [shortcut.toString() for action in actions for shortcut in action.shortcuts()]
    assert len(shortcuts) == len(set(shortcuts))
    assert {"Ctrl+O", "Ctrl+S", "Ctrl+Z", "F1"} <= set(shortcuts)
    for menu in (menu_bar, *menus):
        texts = [action.text() for action in menu.actions()]
        mnemonics = [text.partition("&")[2][:1].lower() for text in texts if "&" in text]
        assert len(mnemonics) == len(set(mnemonics)), mnemonics
    driver.open_example("xor")
    QTest.keyClick(driver.window, Qt.Key.Key_2, Qt.KeyboardModifier.ControlModifier)
    assert driver.window.evaluation_panel.isVisible()


def test_keys_zoom_and_pan_the_boundary_plot(driver):
    driver.open_example("xor")
    plot = driver.boundary_plot
    left, right = plot.view_extent[:2]
    center = (left + right) / 2
    width = right - left
    for key, offset, scale in (("+", 0, 0.8), ("-", 0, 1), (Qt.Key.Key_Right, 0.1, 1)):
        QTest.keyClick(plot, key)
        driver.wait_until_idle()
        expected = center + width * (offset + scale * np.array([-0.5, 0.5]))
        assert plot.plot_data.surface.extent[:2] == pytest.approx(expected)
