"""A driver that sends mouse and keyboard events to the real main window."""

import time

import numpy as np
from PySide6.QtCore import QEventLoop, QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QContextMenuEvent, QDragEnterEvent, QDropEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractScrollArea, QApplication, QMenu, QStyle, QStyleOptionSlider

from svm_workbench.gui.app.application import configure_application
from svm_workbench.gui.app.main_window import MainWindow

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier

_POLL_INTERVAL_MS = 2
_MOUSE_MOVE_INTERVAL_MS = 12  # pyqtgraph drops a move event within 10 ms of the previous one.
_EVENT_LOOP_PASS_COUNT = 5  # A layout request propagates one parent per pass.
_WHEEL_NOTCH_ANGLE = 120  # In eighths of a degree.


def run_event_loop(milliseconds):
    """Run the event loop as the application does, with the GIL released for worker threads."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def process_pending_events():
    """Deliver the queued events, and the layout and paint events that they post."""
    for _ in range(_EVENT_LOOP_PASS_COUNT):
        run_event_loop(0)


def wait_until(condition, seconds=120):
    """Run the event loop until `condition()` is true, and fail after a timeout of `seconds`."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"{condition} is still false after {seconds} s"
        run_event_loop(_POLL_INTERVAL_MS)


def move_mouse(widget, position):
    """Send a move event, at the event rate of a real pointer."""
    run_event_loop(_MOUSE_MOVE_INTERVAL_MS)
    QTest.mouseMove(widget, position)


class WindowDriver:
    """Open a main window and operate it. Each action waits for the jobs that it starts.

    Attributes
    ----------
    answers_prompts_manually : bool
        If True, as in the `driver` fixture, the caller must call `answer_prompt` for each
        prompt, and any other action fails while one is open. If False, as in benchmarks and
        screenshots, a dropped file is opened as new data and unsaved changes are discarded.
    """

    answers_prompts_manually = False

    def __init__(self, size=(1360, 730)):
        configure_application(QApplication.instance())
        self.window = MainWindow()
        if size:
            self.window.resize(*size)
        self.window.show()
        self.window.activateWindow()
        self.document = self.window.controller.document

    @property
    def headline_text(self):
        return self.window.model_page.summary_panel.headline_label.text()

    @property
    def method_text(self):
        return self.window.model_page.summary_panel.method_label.text()

    @property
    def facts_text(self):
        return self.window.model_page.summary_panel.facts_label.text()

    @property
    def warnings_text(self):
        return self.window.model_page.summary_panel.warnings_label.text()

    @property
    def banner_text(self):
        return self.window.message_banner.message_label.text()

    @property
    def prompt_text(self):
        message_box = self.window.prompt_service.message_box
        return message_box.text() if message_box else ""

    @property
    def fitted_model(self):
        return self.document.result.final_fit.model

    @property
    def boundary_plot(self):
        return self.window.model_page.boundary_card.plot

    @property
    def active_dialog(self):
        return self.window.import_controller.active_dialog

    def wait_until_idle(self):
        wait_until(self._is_idle)
        process_pending_events()
        if self.answers_prompts_manually:
            return
        if "What is it for?" in self.prompt_text:
            self.answer_prompt("Open as new data")
        if "Save your work" in self.prompt_text:
            self.discard_changes()

    def answer_prompt(self, text):
        assert self.prompt_text, f"no prompt is open to be answered with {text!r}"
        message_box = self.window.prompt_service.message_box
        buttons = {button.text(): button for button in message_box.buttons()}
        assert text in buttons, f"the prompt {self.prompt_text!r} has no button {text!r}"
        _click_enabled_widget(buttons[text])
        self.wait_until_idle()

    def discard_changes(self):
        """Answer the prompt about unsaved changes, which must be open."""
        self.answer_prompt("Don’t save")

    def close(self):
        self.window.close()
        if self.prompt_text:
            self.discard_changes()

    def trigger_menu_action(self, text):
        self._assert_no_prompt()
        menus = self.window.menuBar().findChildren(QMenu)
        actions = [action for menu in menus for action in menu.actions()]
        action = next(action for action in actions if action.text().replace("&", "") == text)
        assert action.isEnabled()
        action.trigger()
        self.wait_until_idle()

    def trigger_context_menu_action(self, view, text):
        self._assert_no_prompt()
        viewport = view.viewport()
        position = viewport.rect().center()
        event = QContextMenuEvent(
            QContextMenuEvent.Reason.Mouse, position, viewport.mapToGlobal(position)
        )
        QApplication.sendEvent(viewport, event)
        menu = QApplication.activePopupWidget()
        menu.setActiveAction(next(action for action in menu.actions() if action.text() == text))
        QTest.keyClick(menu, Qt.Key.Key_Return)
        process_pending_events()

    def show_tab(self, page):
        self._assert_no_prompt()
        tab_bar = self.window.tab_widget.tabBar()
        tab_rect = tab_bar.tabRect(self.window.tab_widget.pages.index(page))
        QTest.mouseClick(tab_bar, LEFT_BUTTON, NO_MODIFIER, tab_rect.center())
        self.wait_until_idle()

    def click_row(self, view, row, column=0):
        self._assert_no_prompt()
        assert view.isVisible()
        position = view.visualRect(view.model().index(row, column)).center()
        QTest.mouseClick(view.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
        self.wait_until_idle()

    def click_widget(self, widget, *, wait=True):
        self._assert_no_prompt()
        _click_enabled_widget(widget)
        if wait:
            self.wait_until_idle()

    def open_example(self, name):
        self.click_widget(self.window.welcome_panel.example_buttons[name])

    def run_search(self):
        self.click_widget(self.window.sidebar.search_button)

    def show_test_result(self):
        self.click_widget(self.window.model_page.summary_panel.show_test_result_button)

    def select_kernel(self, text):
        self.select_item(self.window.sidebar.model_panel.kernel_combo, text)

    def select_model_type(self, text):
        self.select_item(self.window.sidebar.model_panel.model_type_combo, text)

    def type_parameter(self, name, value):
        slider = self.window.sidebar.model_panel.parameter_sliders[name]
        self.type_text(slider.value_edit, str(value))

    def drop_files(self, *paths):
        self._assert_no_prompt()
        mime_data = QMimeData()
        mime_data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for event_class in (QDragEnterEvent, QDropEvent):
            event = event_class(
                QPointF(700, 400), Qt.DropAction.CopyAction, mime_data, LEFT_BUTTON, NO_MODIFIER
            )
            QApplication.sendEvent(self.window, event)
            assert event.isAccepted()
        self.wait_until_idle()

    def select_item(self, combo_box, text):
        """Select the first item that starts with `text`."""
        self._assert_no_prompt()
        assert combo_box.isVisible()
        index = combo_box.findText(text, Qt.MatchFlag.MatchStartsWith)
        assert index >= 0, f"no item starts with {text!r}"
        combo_box.showPopup()
        combo_box.view().setCurrentIndex(combo_box.model().index(index, 0))
        QTest.keyClick(combo_box.view(), Qt.Key.Key_Return)
        self.wait_until_idle()

    def type_text(self, editor, text):
        self._assert_no_prompt()
        assert editor.isVisible()
        editor.selectAll()
        QTest.keyClicks(editor, text)
        QTest.keyClick(editor, Qt.Key.Key_Return)
        self.wait_until_idle()

    def select_file(self, button, path, monkeypatch):
        """Click `button`, and return `path` from the file dialog that it opens."""
        dialog_function = "PySide6.QtWidgets.QFileDialog.getOpenFileName"
        monkeypatch.setattr(dialog_function, lambda *_: (str(path), ""))
        self.click_widget(button)

    def press_slider_handle(self, slider):
        """Press the mouse button on the handle of `slider`, and return the position."""
        self._assert_no_prompt()
        option = QStyleOptionSlider()
        slider.initStyleOption(option)
        handle_rect = slider.style().subControlRect(
            QStyle.ComplexControl.CC_Slider, option, QStyle.SubControl.SC_SliderHandle, slider
        )
        QTest.mousePress(slider, LEFT_BUTTON, NO_MODIFIER, handle_rect.center())
        return handle_rect.center()

    def click_in_plot(self, plot, x, y, modifiers=NO_MODIFIER):
        self._assert_no_prompt()
        assert plot.isVisible()
        QTest.mouseClick(plot.viewport(), LEFT_BUTTON, modifiers, map_data_to_pixel(plot, x, y))
        self.wait_until_idle()

    def drag_in_plot(self, plot, start, end, modifiers=NO_MODIFIER, step_count=8):
        self._assert_no_prompt()
        assert plot.isVisible()
        points = np.linspace(start, end, step_count + 1)
        positions = [map_data_to_pixel(plot, *point) for point in points]
        QTest.mousePress(plot.viewport(), LEFT_BUTTON, modifiers, positions[0])
        for position in positions[1:]:
            move_mouse(plot.viewport(), position)
        QTest.mouseRelease(plot.viewport(), LEFT_BUTTON, modifiers, positions[-1])
        self.wait_until_idle()

    def scroll_wheel(self, widget, notch_count):
        self._assert_no_prompt()
        receiver = widget.viewport() if isinstance(widget, QAbstractScrollArea) else widget
        position = QPointF(receiver.rect().center())
        angle_delta = QPoint(0, _WHEEL_NOTCH_ANGLE * notch_count)
        event = QWheelEvent(
            position, receiver.mapToGlobal(position), QPoint(), angle_delta,
            Qt.MouseButton.NoButton, NO_MODIFIER, Qt.ScrollPhase.NoScrollPhase, False,
        )  # fmt: skip
        QApplication.sendEvent(receiver, event)
        self.wait_until_idle()

    def _is_idle(self):
        window = self.window
        runners = [window.project_file_controller.runner, window.export_controller.runner]
        if self.active_dialog:
            runners.append(self.active_dialog.runner)
        return window.controller.is_idle and not any(runner.is_busy for runner in runners)

    def _assert_no_prompt(self):
        """Fail if a prompt is open: it is modal, but synthetic events would bypass it."""
        if self.answers_prompts_manually:
            assert not self.prompt_text, f"unexpected prompt: {self.prompt_text!r}"


def _click_enabled_widget(widget):
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, LEFT_BUTTON, NO_MODIFIER, QPoint(10, widget.height() // 2))


def map_data_to_pixel(plot, x, y):
    return plot.mapFromScene(plot.view_box.mapViewToScene(QPointF(x, y)))


def get_drawn_points(item):
    """Return the points of a plot item without its NaN separators, with shape (point_count, 2)."""
    points = np.column_stack(item.getData())
    return points[np.isfinite(points[:, 0])]


def get_tick_labels(plot, side):
    # pyqtgraph has AxisItem.setTicks, but no public getter.
    return [text for _, text in plot.plot_item.getAxis(side)._tickLevels[0]]
