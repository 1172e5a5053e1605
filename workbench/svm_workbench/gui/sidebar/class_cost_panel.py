"""The sidebar panel for misclassification costs, class priors and row weights."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QLineEdit, QVBoxLayout, QWidget

from svm_engine.config.parameters import Parameter
from svm_engine.core.errors import InputError
from svm_engine.core.text import format_percent, truncate_middle
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.column_choices import get_selectable_columns
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    create_form_layout,
    create_label,
    format_tooltip,
    get_digit_width,
    set_help,
)
from svm_workbench.gui.widgets.locale_numbers import delocalize_number, localize_number

# Each parameter's name is the `AnalysisConfig` field that stores its values.
_COST_PARAMETER = Parameter(
    name="class_costs",
    symbol="A cost",
    flag="--cost",
    help="The cost of missing it: what a wrong prediction costs for a case of this class, in any "
    "one unit.",
    default=1.0,
    limits=(1e-12, 1e12),
    slider_range=(1, 1),
    search_range=None,
)
_PRIOR_PARAMETER = replace(
    _COST_PARAMETER,
    name="class_priors",
    symbol="A prior probability, in per cent,",
    help="The prevalence: how common this class will be where the model is used, in per cent. "
    "Classes left empty share the rest as they do in the file.",
    limits=(1e-10, 100),
)


class _ClassRow(NamedTuple):
    name_label: QLabel
    cost_edit: QLineEdit
    prior_edit: QLineEdit


class ClassCostPanel(QWidget):
    """Edits the cost and the prior probability of each class, and the weight column."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self._class_names: list[str] = []
        self._problem_key: object = None
        self._class_rows: list[_ClassRow] = []  # Surplus rows are hidden, never deleted.
        self.cost_edits: dict[str, QLineEdit] = {}
        self.prior_edits: dict[str, QLineEdit] = {}
        self.weight_combo = ChoiceComboBox(
            "Row weights", "A column that says how many cases each row stands for."
        )
        self._build_layout()
        self.weight_combo.value_selected.connect(lambda name: controller.edit_roles(weight=name))
        self._document.add_listener(self._update_widgets, "config")

    def showEvent(self, event: QShowEvent) -> None:
        self._update_widgets()

    def _build_layout(self) -> None:
        self._class_container = QWidget()
        weight_container = QWidget()
        self._class_grid = QGridLayout(self._class_container)
        self._class_grid.setContentsMargins(0, 0, 0, 0)
        self._class_grid.setColumnStretch(0, 1)
        self._class_grid.setHorizontalSpacing(get_digit_width(self, 2))
        # The long cost header also spans the column of class names.
        cost_header = _create_header_label("Misclassification\ncost", _COST_PARAMETER)
        self._class_grid.addWidget(cost_header, 0, 0, 1, 2)
        prior_header = _create_header_label("Prior\nprobability, %", _PRIOR_PARAMETER)
        self._class_grid.addWidget(prior_header, 0, 2)
        create_form_layout(weight_container).addRow("Row weights", self.weight_combo)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._class_container)
        layout.addWidget(weight_container)

    def _update_widgets(self) -> None:
        """Update only while the panel is visible, since there may be hundreds of classes."""
        document = self._document
        roles = document.config.roles
        if document.tables is None or not self.isVisible():
            return
        assigned_names = (roles.target, roles.group, roles.rule)
        weight_items = [
            (column.name, column.name)
            for column in get_selectable_columns(document.tables.training)
            if column.column_type == "number" and column.name not in assigned_names
        ]
        self.weight_combo.set_items([(None, "All the same"), *weight_items], roles.weight)
        self._class_container.setVisible(document.config.model_spec.task == "classification")
        problem_key = (document.tables.training, roles.target, roles.task)
        if document.context and document.context.dataset.task == "classification":
            self._show_classes(document.context.class_priors)
        elif self._problem_key != problem_key:  # A rejected cost must remain editable.
            self._show_classes({})
        self._problem_key = problem_key
        self._show_values()

    def _show_classes(self, class_priors: dict[str, float]) -> None:
        self._class_names = sorted(class_priors)
        self.cost_edits = {}
        self.prior_edits = {}
        while len(self._class_rows) < len(class_priors):
            self._add_class_row()
        for class_index, row in enumerate(self._class_rows):
            for widget in row:
                widget.setVisible(class_index < len(class_priors))
        for name, row in zip(self._class_names, self._class_rows, strict=False):
            row.name_label.setText(truncate_middle(name, 16))
            row.name_label.setToolTip(format_tooltip(name))
            self.cost_edits[name] = set_help(
                row.cost_edit, f"Misclassification cost of {name}", _COST_PARAMETER.help
            )
            self.prior_edits[name] = set_help(
                row.prior_edit, f"Prior probability of {name}", _PRIOR_PARAMETER.help
            )
            row.prior_edit.setPlaceholderText(localize_number(format_percent(class_priors[name])))

    def _show_values(self) -> None:
        config = self._document.config
        _fill_line_edits(self.cost_edits, dict(config.class_costs), display_scale=1)
        _fill_line_edits(self.prior_edits, dict(config.class_priors), display_scale=100)

    def _add_class_row(self) -> None:
        class_index = len(self._class_rows)
        cost_edit = QLineEdit(placeholderText="1")
        prior_edit = QLineEdit()
        for line_edit, parameter in ((cost_edit, _COST_PARAMETER), (prior_edit, _PRIOR_PARAMETER)):
            line_edit.setAlignment(Qt.AlignmentFlag.AlignRight)
            line_edit.setFixedWidth(get_digit_width(self, 8) + 6)
            line_edit.editingFinished.connect(
                partial(self._on_editing_finished, line_edit, class_index, parameter)
            )
        row = _ClassRow(create_label(), cost_edit, prior_edit)
        self._class_rows.append(row)
        for column, widget in enumerate(row):
            self._class_grid.addWidget(widget, class_index + 1, column)
        for line_edit in (cost_edit, prior_edit):
            self._class_grid.setAlignment(line_edit, Qt.AlignmentFlag.AlignRight)

    def _on_editing_finished(
        self, line_edit: QLineEdit, class_index: int, parameter: Parameter
    ) -> None:
        if not line_edit.isModified():
            return
        line_edit.setModified(False)
        config = self._document.config
        is_prior = parameter is _PRIOR_PARAMETER
        values = dict(config.class_priors if is_prior else config.class_costs)
        display_scale = 100 if is_prior else 1
        class_name = self._class_names[class_index]
        values.pop(class_name, None)
        text = line_edit.text().strip(" %$€£")
        try:
            if text:
                values[class_name] = parameter.parse_value(delocalize_number(text)) / display_scale
        except InputError as error:
            self._controller.error_reported.emit(str(error))
        else:
            self._controller.edit_config(metric=None, **{parameter.name: tuple(values.items())})
        self._show_values()


def _create_header_label(text: str, parameter: Parameter) -> QLabel:
    label = create_label(text, "muted", word_wrap=False)
    label.setToolTip(format_tooltip(parameter.help))
    label.setAlignment(Qt.AlignmentFlag.AlignRight)
    return label


def _fill_line_edits(
    line_edits: dict[str, QLineEdit], values: dict[str, float], *, display_scale: int
) -> None:
    for class_name, line_edit in line_edits.items():
        if line_edit.isModified():  # Preserve uncommitted input.
            continue
        value = values.get(class_name)
        text = "" if value is None else localize_number(f"{display_scale * value:.10g}")
        line_edit.setText(text)
