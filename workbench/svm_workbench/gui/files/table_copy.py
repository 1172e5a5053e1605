"""Copying a table view to the clipboard as tab-separated text, without blocking the window."""

import csv
import io
import time
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QTableView

from svm_engine.io.writing import escape_formula
from svm_workbench.gui.widgets.controls import ItemDataRole

_TIME_SLICE_SECONDS = 0.015
# A model that abbreviates or decorates its display text has the raw value in the edit role.
_CELL_TEXT_ROLES = (ItemDataRole.EditRole, ItemDataRole.DisplayRole)


class TableCopyTask(QTimer):
    """Copies `table` in time slices, because only the GUI thread may read its model.

    The task starts when it is constructed, and deletes itself when it ends.
    """

    def __init__(self, table: QTableView, report_error: Callable[[str], None]) -> None:
        super().__init__(table)
        self._rows = _iter_table_rows(table)
        self._buffer = io.StringIO()
        self._report_error = report_error
        self.timeout.connect(self._copy_next_rows)
        for signal in (table.model().modelReset, table.model().headerDataChanged):
            signal.connect(self._on_model_changed)
        self.start()
        self._copy_next_rows()

    def close(self) -> None:
        """Stop copying and delete the task."""
        self.stop()
        self.deleteLater()

    def _copy_next_rows(self) -> None:
        # The writer quotes cells that contain a character of its line terminator, so it keeps
        # the dialect's CRLF, which is converted afterwards.
        writer = csv.writer(self._buffer, "excel-tab")
        deadline = time.monotonic() + _TIME_SLICE_SECONDS
        for row in self._rows:
            writer.writerow(map(escape_formula, row))
            if time.monotonic() > deadline:
                return
        QApplication.clipboard().setText(self._buffer.getvalue().replace("\r\n", "\n"))
        self.close()

    def _on_model_changed(self) -> None:
        if self.isActive():
            self.close()
            self._report_error("The table changed while it was being copied. Copy it again.")


def _iter_table_rows(table: QTableView) -> Iterator[list[str]]:
    """Yield the header, then each row. Row names are included, but row numbers are not."""
    model = table.model()
    horizontal = Qt.Orientation.Horizontal
    vertical = Qt.Orientation.Vertical
    column_indices = [
        index for index in range(model.columnCount()) if not table.isColumnHidden(index)
    ]
    has_row_names = not table.verticalHeader().isHidden() and isinstance(
        model.headerData(0, vertical), str
    )
    header = [
        _get_cell_text(partial(model.headerData, column_index, horizontal))
        for column_index in column_indices
    ]
    yield ["", *header] if has_row_names else header
    for row_index in range(model.rowCount()):
        cells = [
            _get_cell_text(partial(model.data, model.index(row_index, column_index)))
            for column_index in column_indices
        ]
        yield [model.headerData(row_index, vertical), *cells] if has_row_names else cells


def _get_cell_text(get_data: Callable[[int], object]) -> str:
    for role in _CELL_TEXT_ROLES:
        value = get_data(role)
        if value is not None:
            return str(value)
    return ""
