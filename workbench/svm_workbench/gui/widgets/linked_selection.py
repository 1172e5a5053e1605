"""Synchronization of the document's row selection with plots and item views."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QItemSelectionRange, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QAbstractItemView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from svm_engine.config.row_selection import RowSelection, TableName
from svm_engine.core.array_types import Array
from svm_workbench.document.document import Document
from svm_workbench.gui.widgets.controls import ModelIndex
from svm_workbench.plots.selectable_plot import SelectableRowPlot

_MAX_RANGE_COUNT = 200  # Qt scans all selection ranges for each cell that it paints.


def link_plot_selection(plot: SelectableRowPlot, document: Document) -> None:
    """Synchronize the selections of `plot` and `document` in both directions."""
    plot.rows_selected.connect(document.select_rows)
    plot.show_selection(document.selection)
    document.add_listener(lambda: plot.show_selection(document.selection), "selection")


class LinkedSelectionDelegate(QStyledItemDelegate):
    """Synchronizes an item view's selection with the document's.

    A selection of more than `_MAX_RANGE_COUNT` ranges is painted by this delegate instead of
    being passed to the view's selection model.

    Parameters
    ----------
    view : QAbstractItemView
        The view, on which the delegate installs itself.
    document : Document
        The owner of the selection.
    get_displayed_rows : callable
        Returns the name of the displayed table and the table row of each view row.

    Attributes
    ----------
    is_syncing : bool
        True while a selection is being propagated in either direction.
    """

    def __init__(
        self,
        view: QAbstractItemView,
        document: Document,
        get_displayed_rows: Callable[[], tuple[TableName, Array]],
    ) -> None:
        super().__init__(view)
        self._view = view
        self._document = document
        self._get_displayed_rows = get_displayed_rows
        self._selected_mask = np.zeros(0, bool)  # indexed by view row
        self._is_fragmented = False
        self.is_syncing = False
        view.setItemDelegate(self)
        view.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        view.selectionModel().selectionChanged.connect(self._on_view_selection_changed)
        view.model().modelReset.connect(self._sync_view_selection)
        document.add_listener(self._on_document_selection_changed, "selection")

    def initStyleOption(self, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().initStyleOption(option, index)
        if index.row() < self._selected_mask.size and self._selected_mask[index.row()]:
            option.state |= QStyle.StateFlag.State_Selected

    def _on_view_selection_changed(self) -> None:
        if self.is_syncing:
            return
        table_name, row_indices = self._get_displayed_rows()
        view_selection = self._view.selectionModel().selection()
        index_chunks = [
            row_indices[view_range.top() : view_range.bottom() + 1]
            for view_range in view_selection.toList()
        ]
        selected_indices = np.concatenate([row_indices[:0], *index_chunks])
        selection = RowSelection.from_indices(table_name, selected_indices)
        control_modifier = QGuiApplication.keyboardModifiers() & Qt.KeyboardModifier.ControlModifier
        # With a fragmented selection, the view's selection model holds only the last click.
        should_toggle = bool(control_modifier) and self._is_fragmented
        self.is_syncing = True
        self._document.select_rows(selection, should_toggle)
        self.is_syncing = False
        self._is_fragmented = False
        self._selected_mask = self._selected_mask[:0]
        if should_toggle:
            self._sync_view_selection()
        self._view.viewport().update()

    def _on_document_selection_changed(self) -> None:
        if self.is_syncing:
            return
        self._sync_view_selection()
        if self._selected_mask.any():
            first_row = int(self._selected_mask.argmax())
            self._view.scrollTo(self._view.model().index(first_row, 0))

    def _sync_view_selection(self) -> None:
        model = self._view.model()
        selection = self._document.selection
        if len(selection):
            self._selected_mask = selection.get_selected_mask(*self._get_displayed_rows())
        else:
            self._selected_mask = self._selected_mask[:0]
        is_range_edge = np.diff(self._selected_mask, prepend=False, append=False)
        ranges = np.flatnonzero(is_range_edge).reshape(-1, 2)
        self._is_fragmented = len(ranges) > _MAX_RANGE_COUNT
        view_selection = QItemSelection()
        if not self._is_fragmented:
            for start, stop in ranges.tolist():
                view_range = QItemSelectionRange(model.index(start, 0), model.index(stop - 1, 0))
                view_selection.append(view_range)
        flags = QItemSelectionModel.SelectionFlag
        self.is_syncing = True
        self._view.selectionModel().select(view_selection, flags.ClearAndSelect | flags.Rows)
        self.is_syncing = False
        self._view.viewport().update()
