"""A table view whose cells are formatted lazily, when they become visible."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from svm_workbench.gui.widgets.controls import (
    CompactTableView,
    ItemDataRole,
    ModelIndex,
    format_tooltip,
    get_digit_width,
)
from svm_workbench.plots.style import SELECTION_COLOR, make_translucent

ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
ALIGN_CENTER = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignVCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

# The backgrounds are translucent so that they suit both the light and the dark theme.
SUCCESS_BACKGROUND = make_translucent("#009e73", 0.14)
ERROR_BACKGROUND = make_translucent("#e03020", 0.18)
TARGET_BACKGROUND = make_translucent("#d55e00", 0.1)
HIGHLIGHT_BACKGROUND = make_translucent(SELECTION_COLOR, 0.25)


@dataclass(frozen=True)
class TextCell:
    """The content and style of one cell of a `TextTable`."""

    text: str
    _: KW_ONLY
    tooltip: str = ""  # defaults to `text`, which the view may elide
    alignment: Qt.AlignmentFlag = ALIGN_LEFT
    background: QColor | None = None
    foreground: QColor | None = None
    copy_text: str | None = None  # the clipboard text, if it differs from `text`


_GETTERS_BY_ROLE: dict[int, Callable[[TextCell], Any]] = {
    ItemDataRole.DisplayRole: lambda cell: cell.text,
    ItemDataRole.EditRole: lambda cell: cell.copy_text,
    ItemDataRole.ToolTipRole: lambda cell: format_tooltip(cell.tooltip or cell.text),
    ItemDataRole.TextAlignmentRole: lambda cell: cell.alignment,
    ItemDataRole.BackgroundRole: lambda cell: cell.background,
    ItemDataRole.ForegroundRole: lambda cell: cell.foreground,
}


class _TextTableModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.column_headers: Sequence[str] = ()
        self.row_headers: Sequence[str] = ()
        self.get_cell: Callable[[int, int], TextCell] = lambda row, column: TextCell(text="")

    def rowCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.row_headers)

    def columnCount(self, parent: ModelIndex = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.column_headers)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = ItemDataRole.DisplayRole
    ) -> Any:
        is_horizontal = orientation == Qt.Orientation.Horizontal
        headers = self.column_headers if is_horizontal else self.row_headers
        if role == ItemDataRole.DisplayRole and section < len(headers):
            return headers[section]
        return None

    def data(self, index: ModelIndex, role: int = ItemDataRole.DisplayRole) -> Any:
        getter = _GETTERS_BY_ROLE.get(role)
        return getter(self.get_cell(index.row(), index.column())) if getter else None


class TextTable(CompactTableView):
    """A read-only table of `TextCell` values.

    Parameters
    ----------
    name : str
        Accessible name.
    column_widths : sequence of int
        Widths in digits. If any are specified, the last column stretches to fill the view.
    """

    def __init__(self, name: str, column_widths: Sequence[int] = ()) -> None:
        super().__init__(name)
        self._table_model = _TextTableModel(self)
        self._column_widths = column_widths
        self.setModel(self._table_model)
        self.verticalHeader().hide()
        self.horizontalHeader().setStretchLastSection(bool(column_widths))

    def show_cells(
        self,
        column_headers: Sequence[str],
        row_headers: Sequence[str],
        get_cell: Callable[[int, int], TextCell],
    ) -> None:
        """Display the cells that `get_cell(row, column)` returns on demand.

        The scroll position and the selection are preserved if the table's shape is unchanged.
        """
        model = self._table_model
        old_shape = (len(model.row_headers), len(model.column_headers))
        is_resized = (len(row_headers), len(column_headers)) != old_shape
        if is_resized:
            model.beginResetModel()
        model.column_headers = column_headers
        model.row_headers = row_headers
        model.get_cell = get_cell
        if is_resized:
            model.endResetModel()
            for column, digit_count in enumerate(self._column_widths):
                self.setColumnWidth(column, get_digit_width(self, digit_count))
        if column_headers:
            model.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(column_headers) - 1)
        if row_headers:
            model.headerDataChanged.emit(Qt.Orientation.Vertical, 0, len(row_headers) - 1)
        self.viewport().update()

    def show_rows(self, column_headers: Sequence[str], rows: Sequence[Sequence[TextCell]]) -> None:
        """Display precomputed rows of cells, without row headers."""
        self.show_cells(column_headers, [""] * len(rows), lambda row, column: rows[row][column])
