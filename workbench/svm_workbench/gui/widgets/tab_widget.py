"""A tab widget whose pages scroll if they do not fit, as with a large font on a small screen."""

from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from svm_workbench.gui.widgets.controls import FramelessScrollArea, format_tooltip


class _MinimumHeightWrapper(QWidget):
    """Reports the page's minimum height, since a scroll area would use its preferred height."""

    def __init__(self, page: QWidget) -> None:
        super().__init__()
        self._page = page
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(page)

    def heightForWidth(self, width: int) -> int:
        layout = self._page.layout()
        return layout.totalMinimumHeightForWidth(width) if layout else -1


class ScrollableTabWidget(QTabWidget):
    """A tab widget that wraps each page in a scroll area and identifies it by a stable key."""

    def __init__(self) -> None:
        super().__init__(documentMode=True)
        self.pages: list[QWidget] = []
        self._keys: list[str] = []
        self.tabBar().setAccessibleName("Views")

    def add_page(self, key: str, title: str, page: QWidget, tooltip: str) -> None:
        """Append a tab. Project files store `key`, so it must not change when `title` does."""
        self._keys.append(key)
        self.pages.append(page)
        tab_index = self.addTab(FramelessScrollArea(_MinimumHeightWrapper(page)), title)
        self.setTabToolTip(tab_index, format_tooltip(tooltip))

    @property
    def current_page(self) -> QWidget:
        return self.pages[self.currentIndex()]

    @property
    def current_key(self) -> str:
        return self._keys[self.currentIndex()]

    def show_page(self, page: QWidget) -> None:
        self.setCurrentIndex(self.pages.index(page))

    def select_key(self, key: str) -> None:
        """Switch to the tab with `key`, or to the first tab if `key` is unknown."""
        self.setCurrentIndex(self._keys.index(key) if key in self._keys else 0)

    def set_page_visible(self, page: QWidget, is_visible: bool) -> None:
        """Show or hide the tab of `page`. Hiding the current tab switches to the first."""
        if self.current_page is page and not is_visible:
            self.setCurrentIndex(0)
        self.setTabVisible(self.pages.index(page), is_visible)

    def is_page_visible(self, page: QWidget) -> bool:
        return self.isTabVisible(self.pages.index(page))
