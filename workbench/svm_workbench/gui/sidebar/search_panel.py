"""The sidebar panel for the hyperparameter search's ranges and its scoring splits."""

from functools import partial

from PySide6.QtWidgets import QWidget

from svm_engine.config.parameters import PARAMETERS, Parameter
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.import_controller import ImportController
from svm_workbench.gui.sidebar.file_picker import FilePicker
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    NumberLineEdit,
    create_button,
    create_form_layout,
    create_label,
    create_row_widget,
)

_FOLD_ITEMS = [(fold_count, f"{fold_count} folds") for fold_count in (3, 5, 10)]


class SearchOptionsPanel(QWidget):
    """Edits the search range of each parameter, the tuning folds and the validation file."""

    def __init__(self, controller: DocumentController, import_controller: ImportController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self._layout = create_form_layout(self)
        self.range_edits: dict[str, tuple[NumberLineEdit, NumberLineEdit]] = {}
        self._range_rows: dict[str, QWidget] = {}
        for name, parameter in PARAMETERS.items():
            if parameter.search_range:
                self._add_range_row(name, parameter)
        self.reset_ranges_button = create_button(
            "Back to automatic ranges", "Let the data decide where the search looks."
        )
        self.folds_combo = ChoiceComboBox(
            "Tuning folds",
            "Each parameter combination is scored by cross-validation on this many folds of the "
            "rows.",
        )
        self.validation_file_picker = FilePicker(
            controller,
            import_controller,
            "validation",
            "Score each parameter combination on the rows of another file, not on folds.",
        )
        self._layout.addRow(self.reset_ranges_button)
        self._layout.addRow("Tuning folds", self.folds_combo)
        self._layout.addRow("Validation file", self.validation_file_picker)
        self.reset_ranges_button.clicked.connect(lambda: controller.edit_config(search_ranges=()))
        self.folds_combo.value_selected.connect(
            lambda fold_count: controller.edit_config(search_folds=fold_count)
        )
        self._document.add_listener(self._update_widgets, "config")

    def _add_range_row(self, name: str, parameter: Parameter) -> None:
        low_edit = NumberLineEdit(parameter, f"Lowest {name}")
        high_edit = NumberLineEdit(parameter, f"Highest {name}")
        self.range_edits[name] = (low_edit, high_edit)
        # The row spans both form columns: the line edits do not fit beside the longest label.
        self._range_rows[name] = create_row_widget(
            create_label(parameter.symbol, word_wrap=False),
            low_edit,
            create_label("to", word_wrap=False),
            high_edit,
            stretch_index=0,
        )
        self._layout.addRow(self._range_rows[name])
        for line_edit in (low_edit, high_edit):
            line_edit.value_entered.connect(partial(self._on_range_edited, name))
            line_edit.error_reported.connect(self._controller.error_reported)

    def _on_range_edited(self, name: str, _value: float) -> None:
        other_ranges = [entry for entry in self._document.config.search_ranges if entry[0] != name]
        low_edit, high_edit = self.range_edits[name]
        edited_range = (name, low_edit.value, high_edit.value)
        self._controller.edit_config(search_ranges=(*other_ranges, edited_range))

    def _update_widgets(self) -> None:
        document = self._document
        default_ranges = document.default_search_ranges
        custom_ranges = {name: (low, high) for name, low, high in document.config.search_ranges}
        for name, (low_edit, high_edit) in self.range_edits.items():
            self._layout.setRowVisible(self._range_rows[name], name in default_ranges)
            if name in default_ranges:
                low, high = custom_ranges.get(name, default_ranges[name])
                low_edit.show_value(low)
                high_edit.show_value(high)
        self._layout.setRowVisible(self.reset_ranges_button, bool(custom_ranges))
        self.folds_combo.set_items(_FOLD_ITEMS, document.config.search_folds)
        has_validation_table = bool(document.tables and document.tables.validation)
        self._layout.setRowVisible(self.folds_combo, not has_validation_table)
