"""Item model and view that display the parsed values of a `Table`."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, Qt
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QTableView, QWidget

from svm_engine.config.file_options import COLUMN_TYPES
from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_workbench.document.column_roles import COLUMN_ROLE_CHOICES
from svm_workbench.gui.widgets.controls import (
    CompactTableView,
    ItemDataRole,
    ModelIndex,
    format_tooltip,
)
from svm_workbench.gui.widgets.text_table import ALIGN_RIGHT, ERROR_BACKGROUND, TARGET_BACKGROUND
from svm_workbench.plots.style import GRAY, make_translucent

if TYPE_CHECKING:
    from svm_engine.data.table import Column, Table

UNUSED_TEXT_COLOR = QColor(GRAY)
_MISSING_BACKGROUND = make_translucent(GRAY, 0.16)
_MAX_CELL_LENGTH = 200  # characters
_MAX_TOOLTIP_LENGTH = 1000  # characters
_MAX_RESIZED_COLUMNS = 100
_HEADER_ROLES = (ItemDataRole.DisplayRole, ItemDataRole.ToolTipRole, ItemDataRole.EditRole)


class _DataTableModel(QAbstractTableModel):
    def __init__(self, get_column_role: Callable[[str], str], parent: QWidget) -> None:
        super().__init__(parent)
        self.columns: tuple[Column, ...] = ()
        self.row_indices = np.empty(0, np.intp)  # the table row of each view row
        self.excluded_indices = self.row_indices  # table rows, sorted
        self._get_column_role = get_column_role
        self._strikeout_font = QFont()
        self._strikeout_font.setStrikeOut(True)
        self._getters_by_role: dict[int, Callable[[Column, int], Any]] = {
            ItemDataRole.DisplayRole: _get_display_text,
            ItemDataRole.EditRole: _get_cell_text,
            ItemDataRole.TextAlignmentRole: _get_cell_alignment,
            ItemDataRole.ForegroundRole: self._get_foreground,
            ItemDataRole.FontRole: self._get_font,
            ItemDataRole.BackgroundRole: self._get_background,
            ItemDataRole.ToolTipRole: _get_cell_tooltip,
        }

    def rowCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else int(self.row_indices.size)

    def columnCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        getter = self._getters_by_role.get(role)
        if getter is None:
            return None
        return getter(self.columns[index.column()], int(self.row_indices[index.row()]))

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            if role == ItemDataRole.DisplayRole and section < self.row_indices.size:
                return int(self.row_indices[section]) + 1
            return None
        if section >= len(self.columns) or role not in _HEADER_ROLES:
            return None
        column = self.columns[section]
        role_choice = COLUMN_ROLE_CHOICES.get(self._get_column_role(column.name))
        choices = filter(None, (COLUMN_TYPES[column.column_type], role_choice))
        description = ", ".join(choice.label.lower() for choice in choices)
        if role == ItemDataRole.ToolTipRole:
            return format_tooltip(
                f"{column.name}: {description}. Missing values: {column.missing_count:,}."
            )
        if role == ItemDataRole.EditRole:
            return column.name
        return f"{truncate_middle(column.name, 20)}\n{description}"

    def _is_excluded(self, row_index: int) -> bool:
        index = bisect_left(self.excluded_indices, row_index)
        return index < self.excluded_indices.size and self.excluded_indices[index] == row_index

    def _get_font(self, _column: Column, row_index: int) -> QFont | None:
        return self._strikeout_font if self._is_excluded(row_index) else None

    def _get_foreground(self, column: Column, row_index: int) -> QColor | None:
        if self._is_excluded(row_index) or self._get_column_role(column.name) == "ignored":
            return UNUSED_TEXT_COLOR
        return None

    def _get_background(self, column: Column, row_index: int) -> QColor | None:
        if math.isnan(column.get_value(row_index)):
            return ERROR_BACKGROUND if row_index in column.unparsed_cells else _MISSING_BACKGROUND
        return TARGET_BACKGROUND if self._get_column_role(column.name) == "target" else None


def _get_cell_text(column: Column, row_index: int) -> str:
    return column.format_cell(row_index) or column.unparsed_cells.get(row_index, "")


def _get_display_text(column: Column, row_index: int) -> str:
    return _get_cell_text(column, row_index)[:_MAX_CELL_LENGTH]


def _get_cell_alignment(column: Column, _row_index: int) -> Qt.AlignmentFlag | None:
    return ALIGN_RIGHT if column.column_type == "number" else None


def _get_cell_tooltip(column: Column, row_index: int) -> str | None:
    if row_index in column.unparsed_cells:
        raw_text = column.unparsed_cells[row_index]
        return format_tooltip(
            f"'{raw_text}' is no {column.column_type}, so it counts as a missing value."
        )
    if column.column_type == "text":
        return format_tooltip(column.format_cell(row_index)[:_MAX_TOOLTIP_LENGTH])
    return None


class DataTableView(CompactTableView):
    """A read-only view of a `Table`.

    Parameters
    ----------
    name : str
        Accessible name.
    get_column_role : callable
        Maps a column name to its role, which sets the column's colors and header.
    """

    def __init__(self, name: str, get_column_role: Callable[[str], str] = lambda _: "") -> None:
        super().__init__(name)
        self._table_model = _DataTableModel(get_column_role, self)
        self.setModel(self._table_model)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setDefaultSectionSize(self.fontMetrics().averageCharWidth() * 23)

    @property
    def row_indices(self) -> Array:
        """The table row of each view row."""
        return self._table_model.row_indices

    def show_edited_table(self, table: Table | None) -> None:
        """Display a table with the same rows and columns, preserving the scroll position."""
        model = self._table_model
        model.columns = table.columns if table else ()
        if table and table.edits:
            model.excluded_indices = table.edits.excluded_indices
        else:
            model.excluded_indices = self.row_indices[:0]
        self.viewport().update()

    def show_table(self, table: Table | None, row_indices: Array | None = None) -> None:
        """Display the rows `row_indices` of `table`, or all its rows by default."""
        current_column = self.currentIndex().column()
        header = self.horizontalHeader()
        model = self._table_model
        if row_indices is None:
            row_indices = np.arange(table.row_count if table else 0)
        model.beginResetModel()
        model.row_indices = row_indices
        self.show_edited_table(table)
        model.endResetModel()
        for column_index, column in enumerate(model.columns[:_MAX_RESIZED_COLUMNS]):
            width_factor = 3 if column.column_type == "text" else 1
            header.resizeSection(column_index, width_factor * header.defaultSectionSize())
        if 0 <= current_column < len(model.columns):
            self.selectionModel().setCurrentIndex(
                model.index(0, current_column), QItemSelectionModel.SelectionFlag.NoUpdate
            )
