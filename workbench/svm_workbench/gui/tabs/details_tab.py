"""The Details tab: a submodel's weights, and its values for each training row."""

from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QVBoxLayout, QWidget

from svm_engine.core.array_types import Array
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.plot_cards import SubmodelComboBox
from svm_workbench.gui.widgets.controls import (
    CompactTableView,
    ItemDataRole,
    ModelIndex,
    create_label,
    create_row_widget,
    format_tooltip,
    get_digit_width,
)
from svm_workbench.gui.widgets.linked_selection import LinkedSelectionDelegate
from svm_workbench.gui.widgets.text_table import ALIGN_CENTER, ALIGN_LEFT, ALIGN_RIGHT
from svm_workbench.jobs.plot_data import ModelPlotData

if TYPE_CHECKING:
    from svm_engine.inspection.submodel_details import ResultColumn, ResultTable

_TRAINING_ROWS_CAPTION = (
    "These rows were fitted, so their errors are training errors. Click a heading to sort."
)
_MAX_MEASURED_LEVELS = 200
_MAX_CONTENT_DIGITS = 14
_PADDING_DIGITS = 3


class _ResultTableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.columns: tuple[ResultColumn, ...] = ()
        self._default_order = np.empty(0, int)
        self._row_order = self._default_order  # for each view row, the index into a column

    @property
    def row_indices(self) -> Array:
        """The training table's row index for each view row."""
        for column in self.columns:
            if column.key == "row":
                row_numbers: Array = column.values[self._row_order]
                return row_numbers - 1
        return self._row_order

    def set_table(self, table: ResultTable | None) -> None:
        self.beginResetModel()
        self.columns = table.columns if table else ()
        self._default_order = table.row_order if table else self._default_order[:0]
        self._row_order = self._default_order
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.columns):
            self.beginResetModel()
            values = self.columns[column].values[self._default_order].astype(float)
            sign = 1 if order == Qt.SortOrder.AscendingOrder else -1
            self._row_order = self._default_order[np.argsort(sign * values, kind="stable")]
            self.endResetModel()

    def rowCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else int(self._row_order.size)

    def columnCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        column = self.columns[index.column()]
        if role == ItemDataRole.DisplayRole:
            return column.format_cell(self._row_order[index.row()])
        if role == ItemDataRole.ToolTipRole and column.levels:
            return format_tooltip(column.format_cell(self._row_order[index.row()]))
        if role == ItemDataRole.TextAlignmentRole and not column.levels:
            return ALIGN_RIGHT
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical or section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == ItemDataRole.TextAlignmentRole:
            return ALIGN_LEFT if column.levels else ALIGN_CENTER
        if role == ItemDataRole.ToolTipRole:
            return format_tooltip(column.help_text or column.header)
        return column.header if role == ItemDataRole.DisplayRole else None


class ResultTableView(CompactTableView):
    """A sortable view of a `ResultTable`. A refit preserves its sort order and scroll position."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.table_model = _ResultTableModel(self)
        self.setModel(self.table_model)
        self.verticalHeader().hide()
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def show_result_table(self, table: ResultTable | None) -> None:
        """Display `table`. The sort order is cleared if its headers differ from the last ones."""
        header = self.horizontalHeader()
        scroll_position = self.verticalScrollBar().value()
        previous_headers = [column.header for column in self.table_model.columns]
        self.table_model.set_table(table)
        if table and previous_headers != [column.header for column in table.columns]:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.table_model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        self.verticalScrollBar().setValue(scroll_position)
        digit_width = get_digit_width(self, 1)
        for section, column in enumerate(self.table_model.columns):
            self.setColumnWidth(section, digit_width * _estimate_width_digits(column))


class DetailsPanel(QWidget):
    """The weight table of a linear submodel, and the table of its training rows."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._model_data: ModelPlotData | None = None
        self.submodel_combo = SubmodelComboBox(controller)
        self.summary_label = create_label(style_role="title")
        self.formula_label = create_label(style_role="muted")
        self.weights_table = ResultTableView("Weights")
        self.training_rows_table = ResultTableView("Training rows")
        self.training_rows_table.horizontalHeader().setStretchLastSection(True)
        self.training_rows_table.placeholder_text = (
            "Each training row is listed here, with its pull on the model."
        )
        self._build_layout()
        LinkedSelectionDelegate(
            self.training_rows_table,
            controller.document,
            lambda: ("training", self.training_rows_table.table_model.row_indices),
        )
        controller.plot_data_computed.connect(self._on_plot_data_computed)

    def showEvent(self, event: QShowEvent) -> None:
        self._update_widgets()

    def _build_layout(self) -> None:
        self._weights_container = _create_captioned_view(self.weights_table, self.formula_label)
        rows_container = _create_captioned_view(
            self.training_rows_table, create_label(_TRAINING_ROWS_CAPTION, "muted")
        )
        tables_layout = QHBoxLayout()
        tables_layout.addWidget(self._weights_container, 1)
        tables_layout.addWidget(rows_container, 2)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(
            create_row_widget(self.summary_label, self.submodel_combo, stretch_index=0)
        )
        layout.addLayout(tables_layout, 1)

    def _on_plot_data_computed(self, model_data: ModelPlotData | None) -> None:
        is_unchanged = (
            model_data is not None
            and self._model_data is not None
            and model_data.submodel_details is self._model_data.submodel_details
        )
        self._model_data = model_data
        if self.isVisible() and not is_unchanged:
            self._update_widgets()

    def _update_widgets(self) -> None:
        details = self._model_data.submodel_details if self._model_data else None
        weight_table = details.weight_table if details else None
        self.weights_table.show_result_table(weight_table)
        self.training_rows_table.show_result_table(details.row_table if details else None)
        self._weights_container.setVisible(bool(weight_table))
        if details is None:
            self.summary_label.setText("The model’s details appear here once there is one.")
            return
        # Imported lazily for a fast startup; a background job has already loaded it.
        from svm_engine.reporting import summary_text

        self.summary_label.setText(summary_text.format_submodel_summary(details))
        if weight_table:
            header = self.weights_table.horizontalHeader()
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
            self.formula_label.setText(summary_text.format_weights_explanation(details))
        else:
            self.formula_label.clear()


def _estimate_width_digits(column: ResultColumn) -> int:
    number_length = 5 if column.key == "row" else 7
    value_length = max(map(len, column.levels[:_MAX_MEASURED_LEVELS]), default=number_length)
    content_length = max(value_length, len(column.header))
    return _PADDING_DIGITS + min(content_length, _MAX_CONTENT_DIGITS)


def _create_captioned_view(view: QWidget, caption: QWidget) -> QWidget:
    container = QWidget()
    layout = QVBoxLayout(container)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.addWidget(view, 1)
    layout.addWidget(caption)
    return container
