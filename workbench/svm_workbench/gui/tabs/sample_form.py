"""The form in which the user enters a single sample to predict."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from svm_engine.core.text import truncate_middle
from svm_engine.data.column_profile import format_column_summary
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    FramelessScrollArea,
    WheelEventFilter,
    create_form_layout,
    create_label,
    set_help,
)
from svm_workbench.gui.widgets.locale_numbers import localize_number, parse_locale_number

if TYPE_CHECKING:
    from svm_engine.data.table import Column

_MAX_FIELD_COUNT = 80


class SampleForm(FramelessScrollArea):
    """One field per input column: a combo box for a categorical column, else a line edit."""

    values_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.field_widgets: dict[str, QLineEdit | ChoiceComboBox] = {}
        self._column_signatures: object = None  # The fields are rebuilt when this changes.
        self._numeric_column_names: list[str] = []

    @property
    def sample_values(self) -> dict[str, str | float]:
        """The entered values, by column name.

        A numeric field that the locale can parse is returned as a float, so that the training
        file's number format does not apply to it.
        """
        values: dict[str, str | float] = {}
        for name, text in self._field_texts.items():
            number = parse_locale_number(text) if name in self._numeric_column_names else None
            values[name] = text if number is None else number
        return values

    @property
    def _field_texts(self) -> dict[str, str]:
        return {
            name: field.text() if isinstance(field, QLineEdit) else str(field.current_value)
            for name, field in self.field_widgets.items()
        }

    def clear_fields(self) -> None:
        self.show_columns([])

    def show_columns(self, columns: list[Column]) -> None:
        """Create the fields for `columns`, preserving the values entered under the same names."""
        signatures = [
            (
                column.name,
                column.column_type,
                column.levels if column.column_type == "category" else None,
            )
            for column in columns
        ]
        if signatures == self._column_signatures:
            return
        self._column_signatures = signatures
        previous_texts = self._field_texts
        self.field_widgets = {}
        self._numeric_column_names = [
            column.name for column in columns if column.column_type == "number"
        ]
        page = QWidget()
        layout = create_form_layout(page)
        if len(columns) > _MAX_FIELD_COUNT:
            message = f"{len(columns):,} predictors are too many to type. Use a file."
            layout.addRow(create_label(message, "muted"))
        else:
            for column in columns:
                field = self._create_field(column, previous_texts.get(column.name, ""))
                self.field_widgets[column.name] = field
                label = create_label(truncate_middle(column.name, 18), word_wrap=False)
                layout.addRow(label, field)
        WheelEventFilter(page)
        self.setWidget(page)

    def _create_field(self, column: Column, text: str) -> QLineEdit | ChoiceComboBox:
        help_text = f"The case’s {column.name}."
        if column.column_type == "category":
            combo = ChoiceComboBox(column.name, help_text)
            items = [("", ""), *((level, level) for level in column.levels)]
            combo.set_items(items, text if text in column.levels else "")
            combo.value_selected.connect(self.values_changed)
            return combo
        line_edit = set_help(QLineEdit(text), column.name, help_text)
        if column.column_type != "text":
            line_edit.setPlaceholderText(localize_number(format_column_summary(column)))
        line_edit.setAcceptDrops(False)
        line_edit.textEdited.connect(self.values_changed)
        return line_edit
