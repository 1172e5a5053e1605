"""The Model tab: the result summary, the boundary plot, a pinned model and the side plots."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QVBoxLayout, QWidget

from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.boundary_card import BoundaryCard, PinnedModelCard
from svm_workbench.gui.tabs.plot_cards import HistogramCard, ResidualCard, SearchCard
from svm_workbench.gui.tabs.result_summary import ResultSummaryPanel
from svm_workbench.gui.widgets.controls import get_digit_width

_THREE_COLUMN_WIDTH_DIGITS = 180  # the minimum for two boundary plots and the side plots


class ModelPage(QWidget):
    """Arranges the Model tab's cards in splitters."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._document = controller.document
        self.summary_panel = ResultSummaryPanel(controller)
        self.search_card = SearchCard(controller)
        self.boundary_card = BoundaryCard(controller)
        self.pinned_card = PinnedModelCard(controller)
        self.histogram_card = HistogramCard(controller)
        self.residual_card = ResidualCard(controller)
        self._build_layout()
        self.boundary_card.pin_button.clicked.connect(self.pinned_card.pin_model)
        self.pinned_card.pin_toggled.connect(self._on_pin_toggled)
        self._document.add_listener(self._on_config_changed, "config")

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_side_visibility()

    def _build_layout(self) -> None:
        self._task_card_stack = QStackedWidget()
        self._task_card_stack.addWidget(self.histogram_card)
        self._task_card_stack.addWidget(self.residual_card)
        self._side_splitter = _create_splitter(
            "others", Qt.Orientation.Vertical, self._task_card_stack, self.search_card
        )
        self._boundary_splitter = _create_splitter(
            "", Qt.Orientation.Horizontal, self.boundary_card, self.pinned_card
        )
        self._main_splitter = _create_splitter(
            "plots", Qt.Orientation.Horizontal, self._boundary_splitter, self._side_splitter
        )
        # Sizes that exceed the available space act as proportions.
        self._side_splitter.setSizes([4600, 5400])
        self._unpinned_sizes = [5400, 4600]
        self._main_splitter.setSizes(self._unpinned_sizes)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 6, 0, 0)
        layout.addWidget(self.summary_panel)
        layout.addWidget(self._main_splitter, 1)

    def _on_pin_toggled(self, is_pinned: bool) -> None:
        was_pinned = not self.pinned_card.isHidden()
        if is_pinned == was_pinned:
            return
        sizes = [7000, 3000] if is_pinned else self._unpinned_sizes
        self._unpinned_sizes = self._main_splitter.sizes()
        self.pinned_card.setVisible(is_pinned)
        self._update_side_visibility()
        self._boundary_splitter.setSizes([5000, 5000])
        self._main_splitter.setSizes(sizes)

    def _update_side_visibility(self) -> None:
        fits_three_columns = self.width() >= get_digit_width(self, _THREE_COLUMN_WIDTH_DIGITS)
        self._side_splitter.setVisible(fits_three_columns or self.pinned_card.isHidden())

    def _on_config_changed(self) -> None:
        is_regression = self._document.config.model_spec.task == "regression"
        self._task_card_stack.setCurrentWidget(
            self.residual_card if is_regression else self.histogram_card
        )


def _create_splitter(name: str, orientation: Qt.Orientation, *widgets: QWidget) -> QSplitter:
    """Create a splitter. A non-empty `name` is the key of its state in QSettings."""
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=6)
    splitter.setObjectName(name)
    for widget in widgets:
        splitter.addWidget(widget)
    return splitter
