"""The dialog that displays the bundled Markdown manual."""

import re

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QTextCursor, QTextLength, QTextTable
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QTextBrowser, QWidget

import svm_resources
from svm_workbench.gui.widgets.controls import set_help

# These pages are listed first. The others follow in alphabetical order.
_LEADING_PAGES = (
    "tutorial",
    "window",
    "plots",
    "exploring",
    "data",
    "preprocessing",
    "signals",
    "models",
    "evaluation",
    "projects",
    "report",
)
# A link to a file outside the manual's directory, which is not bundled.
_UNBUNDLED_LINK_PATTERN = r"\[([^]]*)\]\(\.\./[^)]*\)"
_OBJECT_REPLACEMENT_CHARACTER = "\ufffc"  # Represents an image in a QTextDocument.


class ManualDialog(QDialog):
    """A list of the manual's pages beside the selected page."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual")
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        markdown_by_name = {
            path.stem: path.read_text("utf-8")
            for path in svm_resources.get_manual_directory().glob("*.md")
        }
        page_names = (*_LEADING_PAGES, *sorted(markdown_by_name))
        self._pages = {page_name: markdown_by_name[page_name] for page_name in page_names}
        self.page_list = QListWidget()
        self.text_browser = QTextBrowser(openLinks=False)
        set_help(self.page_list, "Pages", "Choose a page to read.")
        self.page_list.addItems([_get_page_title(markdown) for markdown in self._pages.values()])
        self.page_list.setSpacing(2)
        self.page_list.setFixedWidth(self.page_list.sizeHintForColumn(0) + 24)
        self.text_browser.setAccessibleName("Page")
        self.text_browser.setSearchPaths([str(svm_resources.get_manual_directory())])
        self.text_browser.document().setDocumentMargin(16)
        layout = QHBoxLayout(self)
        layout.addWidget(self.page_list)
        layout.addWidget(self.text_browser, 1)
        self.page_list.currentRowChanged.connect(self._show_page)
        self.text_browser.anchorClicked.connect(self._open_link)
        self.resize(parent.size() * 0.8)

    def open_page(self, link: str) -> None:
        """Show the dialog at `link`, such as `plots.md#regression`."""
        self.show()
        self.raise_()
        self.activateWindow()
        self._open_link(QUrl(link))

    def _open_link(self, link: QUrl) -> None:
        page_name = link.path().removesuffix(".md")
        if link.scheme() == "https":
            QDesktopServices.openUrl(link)
        elif page_name in self._pages or not page_name:
            if page_name:
                self.page_list.setCurrentRow(list(self._pages).index(page_name))
            self._scroll_to_anchor(link.fragment())

    def _show_page(self, page_index: int) -> None:
        markdown = list(self._pages.values())[page_index]
        self.text_browser.setMarkdown(re.sub(_UNBUNDLED_LINK_PATTERN, r"\1", markdown))
        for frame in self.text_browser.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setCellPadding(5)
                frame.setFormat(table_format)
        self._limit_image_widths()

    def _limit_image_widths(self) -> None:
        document = self.text_browser.document()
        cursor = document.find(_OBJECT_REPLACEMENT_CHARACTER, QTextCursor(document))
        while not cursor.isNull():
            image_format = cursor.charFormat().toImageFormat()
            image_format.setMaximumWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
            cursor.setCharFormat(image_format)
            cursor = document.find(_OBJECT_REPLACEMENT_CHARACTER, cursor)

    def _scroll_to_anchor(self, anchor: str) -> None:
        document = self.text_browser.document()
        scroll_position = 0
        for block in map(document.findBlockByNumber, range(document.blockCount())):
            if block.blockFormat().headingLevel() and slugify_heading(block.text()) == anchor:
                self.text_browser.setTextCursor(QTextCursor(block))
                scroll_position = round(document.documentLayout().blockBoundingRect(block).top())
        self.text_browser.verticalScrollBar().setValue(scroll_position)


def slugify_heading(heading: str) -> str:
    """Return the link anchor of a Markdown heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _get_page_title(markdown: str) -> str:
    first_line, _, _ = markdown.partition("\n")
    return first_line.removeprefix("# ")
