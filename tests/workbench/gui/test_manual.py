"""Context help, and the links and images of the built-in manual."""

import re

from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtTest import QTest

import svm_resources
from svm_workbench.gui.dialogs.manual import slugify_heading
from tests.workbench.gui.window_driver import process_pending_events, wait_until

RELATIVE_LINK_PATTERN = re.compile(r"\]\((?!https:|\.\./)([^)]+)\)")


def open_context_help(driver):
    """Press F1, and return the text browser of the manual."""
    driver.window.activateWindow()
    process_pending_events()
    wait_until(driver.window.isActiveWindow)
    QTest.keyClick(driver.window, Qt.Key.Key_F1)
    process_pending_events()
    return driver.window.context_help.manual_dialog.text_browser


def get_first_visible_line(browser):
    return browser.cursorForPosition(QPoint(30, 8)).block().text()


def test_f1_opens_the_topic_of_the_focused_panel(driver):
    assert get_first_visible_line(open_context_help(driver)) == "A five-minute tutorial"
    driver.open_example("xor")
    driver.window.sidebar.model_panel.kernel_combo.setFocus()
    assert get_first_visible_line(open_context_help(driver)) == "Models"
    driver.show_tab(driver.window.evaluation_panel)
    browser = open_context_help(driver)
    assert get_first_visible_line(browser) == "Performance metrics"
    browser.anchorClicked.emit(QUrl("methods.md#the-search"))
    process_pending_events()
    assert get_first_visible_line(browser) == "The search"


def test_every_help_topic_and_manual_link_resolves(driver):
    manual_directory = svm_resources.get_manual_directory()
    pages = {path.name: path.read_text("utf-8") for path in manual_directory.glob("*.md")}
    links = [("", topic) for topic in driver.window.context_help.links_by_widget.values()]
    for page_name, text in pages.items():
        links += [(page_name, link) for link in RELATIVE_LINK_PATTERN.findall(text)]
    for source_name, link in links:
        target_name, _, anchor = link.partition("#")
        if target_name.endswith(".png"):
            assert (manual_directory / target_name).exists(), link
            continue
        titles = re.findall(r"(?m)^#+ (.*)", pages[target_name or source_name])
        if anchor:
            assert anchor in map(slugify_heading, titles), link


def test_tutorial_images_load_and_fit_the_page(driver):
    browser = open_context_help(driver)
    image_name = re.search(r'<img src="([^"]+)"', browser.toHtml())[1]
    assert not QImage(str(svm_resources.get_manual_directory() / image_name)).isNull()
    assert browser.document().resource(QTextDocument.ResourceType.ImageResource, QUrl(image_name))
    assert not browser.horizontalScrollBar().isVisible()
