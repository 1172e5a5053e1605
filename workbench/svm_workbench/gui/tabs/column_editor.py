"""The editor for one column's type, role and preprocessing."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox, QFrame, QLineEdit, QListWidget

from svm_engine.config.file_options import COLUMN_TYPES
from svm_engine.config.preprocessing_config import BinSpec, parse_bin_edges
from svm_engine.core.errors import InputError
from svm_engine.core.text import truncate_middle
from svm_engine.data.category_merging import merge_column_categories
from svm_engine.data.labels import format_number_label
from svm_engine.data.table import SparseColumn
from svm_workbench.document.column_roles import COLUMN_ROLE_CHOICES
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_button,
    create_form_layout,
    create_label,
    create_row_widget,
    set_help,
)
from svm_workbench.gui.widgets.locale_numbers import delocalize_number_list, localize_number_list

if TYPE_CHECKING:
    from svm_engine.data.table import Column

_CUSTOM_EDGES = "cuts"
_BIN_ITEMS = [
    (None, "None"),
    *((bin_count, f"{bin_count} of equal size") for bin_count in (2, 3, 4, 5, 10)),
    (_CUSTOM_EDGES, "At my own values"),
]
_MAX_LISTED_LEVELS = 2000


class ColumnEditor(QFrame):
    """Edits the type, role, missing-value codes, bins and category merges of one column."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self._column_name = ""
        self._levels: tuple[str, ...] = ()
        self._is_entering_edges = False
        self.setProperty("role", "card")
        self._create_widgets()
        self._build_layout()
        self._connect_signals()

    def show_column(self, column: Column) -> None:
        """Display the options of `column`, hiding those that do not apply to it."""
        if column.name != self._column_name:
            self._is_entering_edges = False
        self._column_name = column.name
        role = self._document.get_column_role(column.name)
        config = self._document.config
        preprocessing = config.preprocessing
        is_numeric = column.column_type == "number"
        is_input = role == "input"
        self.title_label.setText(truncate_middle(column.name, 60))
        self._show_file_options(column)

        role_choices = [
            choice
            for choice in COLUMN_ROLE_CHOICES.values()
            if choice.name != "weight" or is_numeric
        ]
        self.role_combo.set_choices(role_choices, role)
        self._layout.setRowVisible(self.always_include_checkbox, is_input)
        self.always_include_checkbox.setChecked(column.name in preprocessing.always_included)

        has_merges = any(name == column.name for name, _ in preprocessing.category_merges)
        can_bin = is_input and is_numeric and not (has_merges or isinstance(column, SparseColumn))
        self._show_bins(dict(preprocessing.bins).get(column.name), is_applicable=can_bin)

        holds_classes = role == "target" and config.model_spec.task != "regression"
        is_categorical_input = is_input and column.column_type == "category"
        self._show_levels(column, is_applicable=has_merges or holds_classes or is_categorical_input)

    def _create_widgets(self) -> None:
        self.title_label = create_label(style_role="title")
        self.column_type_combo = ChoiceComboBox("Type", "What the column holds.")
        self.role_combo = ChoiceComboBox("Role", "The part that the column plays.")
        self.missing_codes_edit = set_help(
            QLineEdit(),
            "Missing-value codes",
            "Other ways to write a missing value, with ; between.",
        )
        self.missing_codes_edit.setPlaceholderText("such as -999; no data")
        self.bins_combo = ChoiceComboBox(
            "Bins", "Bins of equal size are found anew from each fold's training rows."
        )
        self.bin_edges_edit = set_help(
            QLineEdit(), "Cut at", "Each of these values starts a new bin."
        )
        self.bin_edges_edit.setPlaceholderText(f"such as {localize_number_list(('40', '60'))}")
        self.always_include_checkbox = set_help(
            QCheckBox("Always include"),
            "Always include",
            "Feature selection keeps this predictor, whatever its rank.",
        )
        self.level_list = set_help(
            QListWidget(), "Categories", "Click those that you want to merge."
        )
        self.level_list.setSelectionMode(QListWidget.SelectionMode.MultiSelection)
        self.merge_button = create_button("Merge selected", "Treat the selected categories as one.")
        self.unmerge_button = create_button(
            "Unmerge", "Part all the merged categories of this column again."
        )

    def _build_layout(self) -> None:
        self._layout = create_form_layout(self)
        self._layout.setContentsMargins(10, 8, 10, 8)
        self._merge_buttons_row = create_row_widget(self.merge_button, self.unmerge_button)
        self._layout.addRow(self.title_label)
        self._layout.addRow("Type", self.column_type_combo)
        self._layout.addRow("Role", self.role_combo)
        self._layout.addRow("Missing values", self.missing_codes_edit)
        self._layout.addRow("Bins", self.bins_combo)
        self._layout.addRow("Cut at", self.bin_edges_edit)
        self._layout.addRow(self.always_include_checkbox)
        self._layout.addRow(self.level_list)
        self._layout.addRow(self._merge_buttons_row)

    def _connect_signals(self) -> None:
        self.column_type_combo.value_selected.connect(self._on_column_type_selected)
        self.role_combo.value_selected.connect(
            lambda role: self._controller.set_column_role(self._column_name, role)
        )
        self.missing_codes_edit.editingFinished.connect(self._on_missing_codes_edited)
        self.bins_combo.value_selected.connect(self._on_bins_selected)
        self.bin_edges_edit.editingFinished.connect(self._on_bin_edges_edited)
        self.always_include_checkbox.clicked.connect(
            lambda: self._controller.toggle_always_include(self._column_name)
        )
        self.level_list.itemSelectionChanged.connect(self._update_merge_button)
        self.merge_button.clicked.connect(self._merge_selected_levels)
        self.unmerge_button.clicked.connect(self._unmerge_levels)

    def _show_file_options(self, column: Column) -> None:
        """Display the options that take effect by reading the file again."""
        read_result = self._controller.table_loader.current_read_result
        is_editable = bool(read_result and read_result.table and not read_result.table.omits_zeros)
        self.column_type_combo.set_choices(COLUMN_TYPES.values(), column.column_type)
        self.column_type_combo.setEnabled(is_editable)
        self._layout.setRowVisible(self.missing_codes_edit, is_editable)
        self.missing_codes_edit.setText(
            read_result.request.options.format_missing_codes(column.name) if read_result else ""
        )

    def _show_bins(self, bins: BinSpec | None, *, is_applicable: bool) -> None:
        has_custom_edges = self._is_entering_edges or isinstance(bins, tuple)
        self.bins_combo.set_items(_BIN_ITEMS, _CUSTOM_EDGES if has_custom_edges else bins)
        self._layout.setRowVisible(self.bins_combo, is_applicable)
        self._layout.setRowVisible(self.bin_edges_edit, is_applicable and has_custom_edges)
        if not self.bin_edges_edit.isModified():  # Preserve uncommitted input.
            edges = bins if isinstance(bins, tuple) else ()
            self.bin_edges_edit.setText(localize_number_list(map(format_number_label, edges)))

    def _show_levels(self, column: Column, *, is_applicable: bool) -> None:
        merges = self._document.config.preprocessing.category_merges
        column_merges = [members for name, members in merges if name == column.name]
        is_listed = is_applicable and column.distinct_count <= _MAX_LISTED_LEVELS
        levels = merge_column_categories(column, column_merges).levels if is_listed else ()
        if levels != self._levels:
            self._levels = levels
            self.level_list.clear()
            self.level_list.addItems([truncate_middle(level, 60) for level in levels])
        self._layout.setRowVisible(self.level_list, is_listed)
        self._layout.setRowVisible(self._merge_buttons_row, is_listed)
        self.unmerge_button.setEnabled(bool(column_merges))
        self._update_merge_button()

    def _on_column_type_selected(self, column_type: str) -> None:
        table_loader = self._controller.table_loader
        if read_result := table_loader.current_read_result:
            options = read_result.request.options
            column_types = options.merge_column_type(self._column_name, column_type)
            table_loader.reload_table(column_types=column_types)

    def _on_missing_codes_edited(self) -> None:
        table_loader = self._controller.table_loader
        read_result = table_loader.current_read_result
        if self.missing_codes_edit.isModified() and read_result:
            self.missing_codes_edit.setModified(False)
            missing_codes = read_result.request.options.merge_missing_codes(
                self._column_name, self.missing_codes_edit.text()
            )
            table_loader.reload_table(missing_codes=missing_codes)

    def _on_bins_selected(self, bins: int | str | None) -> None:
        self._is_entering_edges = bins == _CUSTOM_EDGES
        if isinstance(bins, str):
            self._layout.setRowVisible(self.bin_edges_edit, True)
            self.bin_edges_edit.setFocus()
        else:
            self._set_bins(bins)

    def _on_bin_edges_edited(self) -> None:
        if not self.bin_edges_edit.isModified():
            return
        self.bin_edges_edit.setModified(False)
        try:
            self._set_bins(parse_bin_edges(delocalize_number_list(self.bin_edges_edit.text())))
        except InputError as error:
            self._controller.error_reported.emit(str(error))

    def _set_bins(self, bins: BinSpec | None) -> None:
        all_bins = self._drop_column_entries(self._document.config.preprocessing.bins)
        if bins:
            all_bins = (*all_bins, (self._column_name, bins))
        self._controller.edit_preprocessing(bins=all_bins)

    def _update_merge_button(self) -> None:
        self.merge_button.setEnabled(len(self.level_list.selectedIndexes()) > 1)

    def _merge_selected_levels(self) -> None:
        level_indices = sorted(index.row() for index in self.level_list.selectedIndexes())
        members = tuple(self._levels[level_index] for level_index in level_indices)
        preprocessing = self._document.config.preprocessing
        self._controller.edit_preprocessing(
            category_merges=(*preprocessing.category_merges, (self._column_name, members)),
            bins=self._drop_column_entries(preprocessing.bins),
        )

    def _unmerge_levels(self) -> None:
        merges = self._document.config.preprocessing.category_merges
        self._controller.edit_preprocessing(category_merges=self._drop_column_entries(merges))

    def _drop_column_entries[T](
        self, entries: tuple[tuple[str, T], ...]
    ) -> tuple[tuple[str, T], ...]:
        """Return the (column name, value) entries that belong to other columns."""
        return tuple((name, value) for name, value in entries if name != self._column_name)
