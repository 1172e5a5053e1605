"""The Table tab: the rows of the training, validation or test table."""

from typing import get_args

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from svm_engine.config.row_selection import TableName
from svm_engine.data.table import Table
from svm_workbench.document.document import Document
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_label,
    create_row_widget,
    set_help,
)
from svm_workbench.gui.widgets.data_table import DataTableView
from svm_workbench.gui.widgets.linked_selection import LinkedSelectionDelegate


class TablePanel(QWidget):
    """Displays one of the document's tables, linked to the row selection."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._displayed_tables = document.tables
        self._table_name: TableName = "training"
        self.table_view = DataTableView("Table", document.get_column_role)
        self.split_combo = ChoiceComboBox("File", "Whose rows are listed.")
        self.split_combo.setMinimumContentsLength(14)
        self.caption_label = create_label(style_role="muted")
        self.selected_only_checkbox = set_help(
            QCheckBox("Only the selected rows"), "Only the selected rows", "Hide the others."
        )
        controls_row = create_row_widget(
            self.split_combo, self.selected_only_checkbox, self.caption_label, stretch_index=2
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(controls_row)
        layout.addWidget(self.table_view, 1)
        # This listener precedes the delegate's, so the table is switched before it is scrolled.
        document.add_listener(self._on_selection_changed, "selection")
        self._selection_delegate = LinkedSelectionDelegate(
            self.table_view, document, lambda: (self._table_name, self.table_view.row_indices)
        )
        self.split_combo.value_selected.connect(self._select_table)
        self.selected_only_checkbox.toggled.connect(self._update_widgets)
        document.add_listener(self._update_widgets, "data")
        document.add_listener(self._on_rows_changed, "rows")
        document.add_listener(self._repaint_table, "config")

    def showEvent(self, event: QShowEvent) -> None:
        self._on_rows_changed()

    def show_selected_rows(self) -> None:
        """Switch to the table of the selection, and display only the selected rows."""
        with QSignalBlocker(self.selected_only_checkbox):
            self.selected_only_checkbox.setChecked(True)
        self._select_table(self._document.selection.table_name)

    def _on_rows_changed(self) -> None:
        tables = self._document.tables
        if not self.isVisible() or self._displayed_tables is tables:
            return
        old_table = self._displayed_tables.training if self._displayed_tables else None
        new_table = tables.training if tables else None
        has_same_rows = (
            self._table_name == "training"
            and old_table is not None
            and new_table is not None
            and old_table is not new_table
            and old_table.row_count == new_table.row_count
        )
        if has_same_rows:
            self._displayed_tables = tables
            self.table_view.show_edited_table(new_table)
            self._update_caption(new_table)
        else:
            self._update_widgets()

    def _select_table(self, table_name: TableName) -> None:
        self._table_name = table_name
        self._update_widgets()

    def _on_selection_changed(self) -> None:
        selection = self._document.selection
        has_selection = len(selection) > 0
        is_filtered = self.selected_only_checkbox.isChecked()
        self.selected_only_checkbox.setEnabled(has_selection or is_filtered)
        if self._selection_delegate.is_syncing:  # Rows must not vanish while the user selects them.
            return
        if has_selection and selection.table_name != self._table_name:
            self._select_table(selection.table_name)
        elif is_filtered:
            self._update_widgets()

    def _update_widgets(self) -> None:
        selection = self._document.selection
        self._displayed_tables = self._document.tables
        tables_by_name = {
            name: getattr(self._displayed_tables, name, None) for name in get_args(TableName)
        }
        if not tables_by_name[self._table_name]:
            self._table_name = "training"
        split_items = (
            (name, f"{name.capitalize()} rows") for name, table in tables_by_name.items() if table
        )
        self.split_combo.set_items(split_items, self._table_name)
        self.split_combo.setVisible(self.split_combo.count() > 1)
        is_filtered = (
            self.selected_only_checkbox.isChecked()
            and selection.table_name == self._table_name
            and len(selection) > 0
        )
        with QSignalBlocker(self.selected_only_checkbox):
            self.selected_only_checkbox.setChecked(is_filtered)
        table = tables_by_name[self._table_name]
        self.table_view.show_table(table, selection.row_indices if is_filtered else None)
        if is_filtered:
            self.table_view.scrollToTop()
        self._update_caption(table)

    def _update_caption(self, table: Table | None) -> None:
        edits = table.edits if table else None
        has_excluded_rows = edits is not None and edits.excluded_indices.size > 0
        self.caption_label.setText("Excluded rows are struck out." if has_excluded_rows else "")

    def _repaint_table(self) -> None:
        """Repaint the headers and the cells, whose appearance depends on the column roles."""
        self.table_view.horizontalHeader().viewport().update()
        self.table_view.viewport().update()
