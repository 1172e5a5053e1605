"""The dialog that previews a parsed file and lets the user change its `FileOptions`."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QSignalBlocker, QSize, Signal
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLineEdit,
    QProgressBar,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from svm_engine.config.file_options import (
    COLUMN_TYPES,
    DAY_FIRST,
    MONTH_FIRST,
    QUOTES,
    SEPARATORS,
    FileOptions,
)
from svm_engine.core.progress import Progress
from svm_engine.core.text import truncate_middle
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_button,
    create_form_layout,
    create_label,
    get_digit_width,
    set_help,
    strip_cli_hint,
)
from svm_workbench.gui.widgets.data_table import DataTableView
from svm_workbench.jobs import file_reading
from svm_workbench.jobs.runner import JobFailure, JobRunner

if TYPE_CHECKING:
    from svm_engine.data.table import Column, Table

_ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "mac-roman": "Western (old Mac)",
    "gb18030": "Chinese, simplified",
    "big5": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}


class _OptionSpec(NamedTuple):
    """The texts of the combo box for one field of `FileOptions`."""

    title: str
    help_text: str
    labels_by_value: dict[str, str]


_OPTION_SPECS = {
    "sheet": _OptionSpec("Sheet", "The sheet of the workbook that holds the table.", {}),
    "separator": _OptionSpec(
        "Separator",
        "What stands between the cells of a row.",
        {character: name.capitalize() for name, character in SEPARATORS.items()},
    ),
    "quote": _OptionSpec(
        "Quotes",
        "The marks around a cell that contains the separator.",
        {character: f"{name.capitalize()} {character}" for name, character in QUOTES.items()},
    ),
    "encoding": _OptionSpec("Encoding", "Change this if accents or signs look wrong.", _ENCODINGS),
    "decimal": _OptionSpec(
        "Decimal mark", "How numbers are written.", {".": "1,234.5", ",": "1.234,5"}
    ),
    "date_order": _OptionSpec(
        "Dates",
        "Whether 01/02/2024 is in February or in January.",
        {DAY_FIRST: "Day first: 31/12", MONTH_FIRST: "Month first: 12/31"},
    ),
}
_MAX_DISPLAYED_WARNINGS = 4
_PROGRESS_STEPS = 1000


class FileOptionsDialog(QDialog):
    """Previews `read_result`, and reads its file again whenever an option changes."""

    table_accepted = Signal(object, str)  # The table and its ReadPurpose.

    def __init__(self, parent: QWidget, read_result: file_reading.ReadResult) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"How to read {truncate_middle(read_result.request.source.name)}")
        self._read_result = read_result
        self._detected_options = FileOptions()  # Of the last successful read.
        self._sheet_names = tuple[str, ...]()
        self.runner = JobRunner("preview", self)
        self.table_view = DataTableView("Preview")
        self.option_combos = {
            name: ChoiceComboBox(spec.title, spec.help_text) for name, spec in _OPTION_SPECS.items()
        }
        self.header_row_spin_box = set_help(
            QSpinBox(maximum=200), "Headings", "Rows above them are passed over."
        )
        self.missing_codes_edit = set_help(
            QLineEdit(),
            "Missing-value codes",
            "Other ways to write a missing value, with ; between.",
        )
        self.column_type_combo = ChoiceComboBox(
            "Type", "What the column that is selected in the table holds."
        )
        self.headline_label = create_label(style_role="title")
        self.warnings_label = create_label(style_role="warning")
        self.column_label = create_label()
        self.progress_bar = set_help(
            QProgressBar(textVisible=False, maximum=_PROGRESS_STEPS),
            "Progress",
            "How much has been read.",
        )
        self.accept_button = create_button("Use this table", "Open it as it is shown here.")
        self.accept_button.setDefault(True)
        self.cancel_button = create_button("Cancel", "Close, and change nothing.")
        self._build_layout()
        for name, combo in self.option_combos.items():
            combo.value_selected.connect(
                lambda value, name=name: self._edit_options(**{name: value})
            )
        self.header_row_spin_box.valueChanged.connect(
            lambda row_number: self._edit_options(header_row=row_number)
        )
        self.missing_codes_edit.editingFinished.connect(self._on_missing_codes_edited)
        self.column_type_combo.value_selected.connect(self._on_column_type_selected)
        self.table_view.selectionModel().currentChanged.connect(self._update_column_widgets)
        self.runner.message_received.connect(self._on_job_message)
        self.accepted.connect(self._emit_accepted_table)
        self.finished.connect(self.runner.close)
        self._on_job_message(read_result)

    def _build_layout(self) -> None:
        self.header_row_spin_box.setPrefix("In row ")
        self.header_row_spin_box.setSpecialValueText("There are none")
        self.header_row_spin_box.setKeyboardTracking(False)
        self.missing_codes_edit.setPlaceholderText("such as -999; no data")
        options_widget = QWidget()
        self._form = create_form_layout(options_widget)
        options_widget.setFixedWidth(get_digit_width(self, 32))
        for name, combo in self.option_combos.items():
            self._form.addRow(_OPTION_SPECS[name].title, combo)
        self._form.insertRow(1, "Headings", self.header_row_spin_box)
        self._form.addRow("Missing values", self.missing_codes_edit)
        self._form.addRow(self.column_label)
        self._form.addRow("Type", self.column_type_combo)
        button_box = QDialogButtonBox()
        button_box.addButton(self.accept_button, QDialogButtonBox.ButtonRole.AcceptRole)
        button_box.addButton(self.cancel_button, QDialogButtonBox.ButtonRole.RejectRole)
        button_box.accepted.connect(self.accept)
        button_box.rejected.connect(self.reject)
        body_layout = QHBoxLayout()
        footer_layout = QHBoxLayout()
        layout = QVBoxLayout(self)
        body_layout.addWidget(options_widget)
        body_layout.addWidget(self.table_view, 1)
        footer_layout.addWidget(self.progress_bar)
        footer_layout.addWidget(button_box, 1)
        layout.addWidget(self.headline_label)
        layout.addWidget(self.warnings_label)
        layout.addLayout(body_layout, 1)
        layout.addLayout(footer_layout)
        self.resize(QSize(1040, 600).boundedTo(self.screen().availableSize()))

    @property
    def _selected_column(self) -> Column | None:
        table = self._read_result.table
        column_index = max(self.table_view.currentIndex().column(), 0)
        return table.columns[column_index] if table and column_index < len(table.columns) else None

    @property
    def _requested_options(self) -> FileOptions:
        return self._read_result.request.options

    def _edit_options(self, **changes: Any) -> None:
        options = self._requested_options.with_changes(**changes)
        request = replace(self._read_result.request, options=options)
        self._read_result = replace(self._read_result, request=request)
        self.accept_button.setEnabled(False)
        self.runner.submit(partial(file_reading.run_read_job, request))

    def _on_missing_codes_edited(self) -> None:
        if self.missing_codes_edit.isModified():
            self.missing_codes_edit.setModified(False)
            text = self.missing_codes_edit.text()
            self._edit_options(missing_codes=self._requested_options.merge_missing_codes("", text))

    def _on_column_type_selected(self, column_type: str) -> None:
        if column := self._selected_column:
            column_types = self._requested_options.merge_column_type(column.name, column_type)
            self._edit_options(column_types=column_types)

    def _on_job_message(self, message: object) -> None:
        self.progress_bar.setVisible(isinstance(message, Progress))
        match message:
            case Progress(fraction=fraction):
                self.progress_bar.setValue(round(_PROGRESS_STEPS * fraction))
            case JobFailure(error_message):
                self._show_read_result(
                    file_reading.ReadResult(self._read_result.request, None, error_message)
                )
            case file_reading.ReadResult():
                self._show_read_result(message)

    def _show_read_result(self, read_result: file_reading.ReadResult) -> None:
        self._read_result = read_result
        table = read_result.table
        if table and table.source_info:
            self._detected_options = table.source_info.detected_options
            self._sheet_names = table.source_info.sheet_names
        self.table_view.show_table(table)
        self.headline_label.setText(_format_headline(table))
        warnings = (
            table.warnings[:_MAX_DISPLAYED_WARNINGS] if table else (read_result.error_message,)
        )
        self.warnings_label.setText("\n".join(map(strip_cli_hint, warnings)))
        self.warnings_label.setVisible(bool(warnings))
        self.accept_button.setEnabled(table is not None)
        self._update_option_widgets()

    def _update_option_widgets(self) -> None:
        """Show the options that apply to the file's format, or all until a read has succeeded."""
        requested = self._requested_options
        detected = self._detected_options
        is_format_unknown = detected == FileOptions()
        for name, combo in self.option_combos.items():
            value = getattr(requested, name)
            if value is None:
                value = getattr(detected, name)
            if name == "sheet":
                labels_by_value = {sheet_name: sheet_name for sheet_name in self._sheet_names}
            else:
                labels_by_value = _OPTION_SPECS[name].labels_by_value
            items = list(labels_by_value.items())
            if value not in labels_by_value:
                items.insert(0, (value, f"Automatic ({value})" if value else "Automatic"))
            combo.set_items(items, value)
            self._form.setRowVisible(
                combo, value is not None or (is_format_unknown and name != "sheet")
            )
        header_row = detected.header_row if requested.header_row is None else requested.header_row
        with QSignalBlocker(self.header_row_spin_box):
            self.header_row_spin_box.setValue(1 if header_row is None else header_row)
        self._form.setRowVisible(
            self.header_row_spin_box, header_row is not None or is_format_unknown
        )
        self.missing_codes_edit.setText(requested.format_missing_codes(""))
        self._update_column_widgets()

    def _update_column_widgets(self) -> None:
        table = self._read_result.table
        column = self._selected_column
        is_dense = not (table and table.omits_zeros)
        self._form.setRowVisible(self.missing_codes_edit, is_dense)
        for widget in (self.column_label, self.column_type_combo):
            self._form.setRowVisible(widget, is_dense and column is not None)
        if column:
            self.column_label.setText(f"\nSelected column: {truncate_middle(column.name, 24)}")
            self.column_type_combo.set_choices(COLUMN_TYPES.values(), column.column_type)

    def _emit_accepted_table(self) -> None:
        """Emit the table without its ambiguities, since the user has confirmed the options."""
        table = self._read_result.table
        if not (table and table.source_info):
            return
        source_info = table.source_info
        warnings = tuple(
            warning for warning in table.warnings if warning not in source_info.ambiguities
        )
        table = replace(table, warnings=warnings, source_info=replace(source_info, ambiguities=()))
        self.table_accepted.emit(table, self._read_result.request.purpose)


def _format_headline(table: Table | None) -> str:
    if not table:
        return "It cannot be read this way"
    headline = f"{table.row_count:,} rows and {len(table.columns):,} columns"
    if table.source_info and table.source_info.ambiguities:
        headline += ". Please check this:"
    return headline
