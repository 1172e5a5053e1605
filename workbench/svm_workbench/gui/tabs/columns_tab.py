"""The Columns tab: the type, role, missing values and distribution of each column."""

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QShowEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QVBoxLayout,
    QWidget,
)

from svm_engine.config.file_options import COLUMN_TYPES
from svm_engine.data.column_profile import compute_histogram_heights, format_column_summary
from svm_engine.data.role_inference import format_reason
from svm_workbench.document.column_roles import COLUMN_ROLE_CHOICES
from svm_workbench.document.document import Document
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.column_editor import ColumnEditor
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    CompactTableView,
    ItemDataRole,
    ModelIndex,
    create_label,
    create_row_widget,
    format_tooltip,
    get_digit_width,
    strip_cli_hint,
)
from svm_workbench.gui.widgets.data_table import UNUSED_TEXT_COLOR

if TYPE_CHECKING:
    from svm_engine.data.table import Column

_WIDTH_DIGITS_BY_HEADER = {
    "Column": 22,
    "Type": 12,
    "Role": 10,
    "Missing": 9,
    "Histogram": 14,
    "Values": 20,
}
_HEADERS = list(_WIDTH_DIGITS_BY_HEADER)
_BAR_COLOR = QColor("#4a97c4")
_MAX_BAR_WIDTH = 14  # pixels
_MAX_LABEL_WARNINGS = 5
_MAX_TOOLTIP_WARNINGS = 30
_MISSING_VALUE_ITEMS = [(False, "Impute"), (True, "Drop the rows")]
_RARE_CATEGORY_ITEMS = [
    (None, "Pool automatically"),
    (0, "Keep each"),
    *((row_count, f"Pool under {row_count} rows") for row_count in (3, 5, 10, 20, 50, 100)),
]


class _ColumnSummaryModel(QAbstractTableModel):
    """One model row for each column of the training table."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent)
        self._document = document
        self.columns: tuple[Column, ...] = ()

    def rowCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.columns)

    def columnCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(_HEADERS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Horizontal and role == ItemDataRole.DisplayRole:
            return _HEADERS[section]
        return None

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        column = self.columns[index.row()]
        if role == ItemDataRole.DisplayRole:
            return self._format_cell(column, _HEADERS[index.column()])
        if role == ItemDataRole.ToolTipRole:
            text = self._format_cell(column, _HEADERS[index.column()])
            return format_tooltip(text) if text else ""
        if role == ItemDataRole.ForegroundRole:
            is_ignored = self._document.get_column_role(column.name) == "ignored"
            return UNUSED_TEXT_COLOR if is_ignored else None
        return None

    def _format_cell(self, column: Column, header: str) -> str:
        column_role = self._document.get_column_role(column.name)
        match header:
            case "Column":
                return column.name
            case "Type":
                return COLUMN_TYPES[column.column_type].label
            case "Role":
                return COLUMN_ROLE_CHOICES[column_role].label
            case "Missing":
                return f"{column.missing_count:,}"
            case "Values":
                exclusion_reason = (self._document.exclusion_reasons or {}).get(column.name)
                if exclusion_reason and column_role == "ignored":
                    return f"It {format_reason(exclusion_reason.description)}"
                return format_column_summary(column)
        return ""


class _HistogramDelegate(QStyledItemDelegate):
    def __init__(self, model: _ColumnSummaryModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().paint(painter, option, index)
        relative_heights = compute_histogram_heights(self._model.columns[index.row()]).tolist()
        bounds = QRectF(option.rect).adjusted(5, 4, -5, -3)
        bar_width = min(bounds.width() / max(len(relative_heights), 1), _MAX_BAR_WIDTH)
        is_selected = option.state & QStyle.StateFlag.State_Selected
        color = option.palette.highlightedText().color() if is_selected else _BAR_COLOR
        for bar_index, relative_height in enumerate(relative_heights):
            # A non-empty bin is at least one pixel high.
            bar_height = max(relative_height * bounds.height(), 1) if relative_height else 0
            left = bounds.left() + bar_index * bar_width
            top = bounds.bottom() - bar_height
            painter.fillRect(QRectF(left, top, bar_width - 1, bar_height), color)


class ColumnsPanel(QWidget):
    """A summary table of the columns, an editor for the current one, and table-wide options."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._document = controller.document
        self.table_view = CompactTableView("Columns")
        self.column_editor = ColumnEditor(controller)
        self._table_model = _ColumnSummaryModel(self._document, self)
        self.warnings_label = create_label(style_role="warning")
        self.missing_values_combo = ChoiceComboBox(
            "Missing values",
            "To impute is to fill each empty cell with the median, or with the commonest category.",
        )
        self.rare_categories_combo = ChoiceComboBox(
            "Rare categories",
            "They share one feature, with any that training never saw. Automatic takes those with "
            "fewer than 10 rows and 1% of the rows, and all but the 100 commonest.",
        )
        self._configure_table_view()
        self._build_layout()
        self.missing_values_combo.value_selected.connect(
            lambda drop_missing: controller.edit_preprocessing(drop_missing=drop_missing)
        )
        self.rare_categories_combo.value_selected.connect(
            lambda row_count: controller.edit_preprocessing(min_category_count=row_count)
        )
        self.table_view.selectionModel().currentRowChanged.connect(self._update_widgets)
        self._document.add_listener(self._update_widgets, "config")

    def showEvent(self, event: QShowEvent) -> None:
        self._update_widgets()

    def _configure_table_view(self) -> None:
        view = self.table_view
        view.setModel(self._table_model)
        view.setItemDelegateForColumn(
            _HEADERS.index("Histogram"), _HistogramDelegate(self._table_model, self)
        )
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 14)
        view.horizontalHeader().setStretchLastSection(True)
        view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        digit_width = get_digit_width(self, 1)
        for section, digit_count in enumerate(_WIDTH_DIGITS_BY_HEADER.values()):
            view.setColumnWidth(section, digit_width * digit_count)

    def _build_layout(self) -> None:
        self.column_editor.setFixedWidth(get_digit_width(self, 1) * 34)
        content_layout = QHBoxLayout()
        content_layout.addWidget(self.table_view, 1)
        content_layout.addWidget(self.column_editor)
        for combo in (self.missing_values_combo, self.rare_categories_combo):
            combo.setMinimumContentsLength(18)
        options_row = create_row_widget(
            create_label("Missing values", word_wrap=False),
            self.missing_values_combo,
            create_label("   Rare categories", word_wrap=False),
            self.rare_categories_combo,
            QWidget(),
            stretch_index=4,
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(options_row)
        layout.addLayout(content_layout, 1)
        layout.addWidget(self.warnings_label)

    def _update_widgets(self) -> None:
        document = self._document
        table = document.training_table
        if table is None or not self.isVisible():
            return
        if self._table_model.columns is not table.columns:
            self._set_columns(table.columns)
        self.table_view.viewport().update()
        column_index = max(self.table_view.currentIndex().row(), 0)
        self.column_editor.show_column(table.columns[column_index])

        preprocessing = document.config.preprocessing
        self.missing_values_combo.set_items(_MISSING_VALUE_ITEMS, preprocessing.drop_missing)
        self.rare_categories_combo.set_items(_RARE_CATEGORY_ITEMS, preprocessing.min_category_count)

        raw_warnings = document.context.dataset.warnings if document.context else table.warnings
        warnings = [strip_cli_hint(warning) for warning in raw_warnings]
        self.warnings_label.setText("\n".join(warnings[:_MAX_LABEL_WARNINGS]))
        self.warnings_label.setToolTip(
            "".join(map(format_tooltip, warnings[:_MAX_TOOLTIP_WARNINGS]))
        )
        self.warnings_label.setVisible(bool(warnings))

    def _set_columns(self, columns: tuple[Column, ...]) -> None:
        """Reset the model. The current column stays selected if the same file was reloaded."""
        column_index = self.table_view.currentIndex().row()
        is_same_column = (
            0 <= column_index < len(columns)
            and self._table_model.columns[column_index].name == columns[column_index].name
        )
        self._table_model.beginResetModel()
        self._table_model.columns = columns
        self._table_model.endResetModel()
        self.table_view.selectRow(column_index if is_same_column else 0)
