"""Small screens, large fonts, placeholders and the stored window layout."""

import pytest
from PySide6.QtWidgets import QAbstractButton, QLabel, QSplitter

from svm_workbench.gui.widgets.controls import FramelessScrollArea
from svm_workbench.plots.base import Plot
from svm_workbench.plots.theme import DARK_THEME
from tests.workbench.gui.gui_support import find_widgets, iter_views
from tests.workbench.gui.window_driver import process_pending_events


@pytest.fixture
def font_size(request, qapp):
    original_font = qapp.font()
    resized_font = qapp.font()
    resized_font.setPointSizeF(request.param)
    qapp.setFont(resized_font)
    yield request.param
    qapp.setFont(original_font)


def is_text_clipped(widget):
    if not (widget.isVisible() and widget.text()):
        return False
    if isinstance(widget, QLabel) and widget.wordWrap():
        return widget.height() < widget.heightForWidth(widget.width())
    minimum_size = widget.minimumSizeHint()
    return widget.width() < minimum_size.width() or widget.height() < minimum_size.height()


def test_full_screen_action_toggles(driver):
    for expected in (True, False):
        driver.trigger_menu_action("Full screen")
        assert driver.window.isFullScreen() == expected


@pytest.mark.parametrize("example", ["line-hard", "sinc-50", "iris"])
@pytest.mark.parametrize("font_size", [9, 14], indirect=True)
def test_no_text_is_clipped_on_a_small_screen(font_size, driver, example):
    window = driver.window
    violations = []
    window.resize(1360, 700)
    for view_name in iter_views(driver, example):
        assert window.width() <= 1366, view_name
        assert window.height() <= 700, view_name
        for widget in find_widgets(window, QLabel | QAbstractButton):
            if is_text_clipped(widget):
                violations.append((view_name, widget.text()))
        for scroll_area in window.findChildren(FramelessScrollArea):
            if scroll_area.horizontalScrollBar().isVisible():
                violations.append((view_name, "horizontal scroll bar"))
        if font_size < 10 and view_name != "Welcome":
            assert not window.tab_widget.currentWidget().verticalScrollBar().isVisible(), view_name
    assert not violations


def test_layout_and_theme_are_restored_at_the_next_launch(driver, create_driver):
    driver.open_example("xor")
    splitter = driver.window.findChild(QSplitter, "plots")
    splitter.setSizes([700, 300])
    driver.click_widget(driver.window.sidebar.validation_section.toggle_button)
    driver.trigger_menu_action("Dark")
    driver.window.resize(790, 560)
    process_pending_events()
    expected_window_size = driver.window.size()
    expected_pane_sizes = splitter.sizes()
    driver.close()

    next_driver = create_driver(size=None)
    window = next_driver.window
    next_driver.open_example("xor")
    assert window.size() == expected_window_size
    assert window.theme is DARK_THEME
    assert window.findChild(QSplitter, "plots").sizes() == pytest.approx(expected_pane_sizes, abs=3)
    assert window.sidebar.validation_options_panel.isVisible()
    next_driver.trigger_menu_action("Reset the layout")
    assert not window.sidebar.validation_options_panel.isVisible()


def test_tabs_that_need_a_model_show_a_placeholder_without_one(driver):
    window = driver.window
    driver.open_example("digits-20")
    driver.click_widget(window.sidebar.data_panel.inputs_section.toggle_button)
    driver.click_widget(window.sidebar.data_panel.select_none_button)
    visible_pages = set(filter(window.tab_widget.is_page_visible, window.tab_widget.pages))
    for page in visible_pages - {window.table_panel, window.columns_panel, window.history_panel}:
        driver.show_tab(page)
        text = " ".join(label.text() for label in page.findChildren(QLabel) if label.isVisible())
        assert "no predictor" in text or "once there is" in text, text
        assert not any(plot.isVisible() for plot in page.findChildren(Plot))
