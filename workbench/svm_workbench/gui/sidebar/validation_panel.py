"""The sidebar panel for the options of the error estimate."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QSpinBox, QWidget

from svm_engine.config.analysis_config import MAX_SEED, ROW_ORDER
from svm_engine.config.parameters import SCORING_METRICS
from svm_engine.data.table import Table
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.import_controller import ImportController
from svm_workbench.gui.sidebar.file_picker import FilePicker
from svm_workbench.gui.widgets.column_choices import get_selectable_columns
from svm_workbench.gui.widgets.controls import ChoiceComboBox, create_form_layout, set_help

# Each value is (validation_folds, holdout_fraction).
_METHOD_ITEMS = [
    ((None, None), "Automatic"),
    *(((fold_count, None), f"{fold_count}-fold CV") for fold_count in (3, 5, 10, 20)),
    (("loo", None), "Leave-one-out"),
    *(((None, fraction), f"{fraction:.0%} hold-out") for fraction in (0.1, 0.2, 0.25, 0.3, 0.5)),
]
_REPEAT_ITEMS = [(1, "Once"), *((count, f"{count} times") for count in (3, 5, 10))]


class ValidationOptionsPanel(QWidget):
    """Edits the validation method, its splits, the scoring metric, the test file and the seed."""

    def __init__(self, controller: DocumentController, import_controller: ImportController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self._create_widgets(import_controller)
        self._build_layout()
        self._connect_signals()

    def showEvent(self, event: QShowEvent) -> None:
        self._update_widgets()

    def _create_widgets(self, import_controller: ImportController) -> None:
        self.method_combo = ChoiceComboBox(
            "Validation method",
            "How rows are held out to measure the error. Automatic is 10-fold cross-validation "
            "(CV) for your own parameters. After a search it is nested cross-validation, with 5 "
            "folds that each repeat the search, or a hold-out of a quarter of many rows. "
            "Leave-one-out holds out one row at a time.",
        )
        self.repeats_combo = ChoiceComboBox(
            "Repeats", "Validating again on other splits steadies the estimate."
        )
        self.group_combo = ChoiceComboBox(
            "Groups", "Rows that share this column's value are held out together."
        )
        self.time_order_combo = ChoiceComboBox(
            "Time order", "For rows in time: learn from the past, and validate on what follows."
        )
        self.time_gap_spin_box = set_help(
            QSpinBox(maximum=10**6, suffix=" rows"),
            "Time gap",
            "Rows left unused between the past and the future, as where windows overlap.",
        )
        self.metric_combo = ChoiceComboBox(
            "Scoring metric", "What training, the search and the result all count."
        )
        self.test_file_picker = FilePicker(
            self._controller,
            import_controller,
            "test",
            "Measure the error on the rows of another file.",
        )
        self.seed_spin_box = set_help(
            QSpinBox(maximum=MAX_SEED),
            "Seed",
            "Fixes how rows are split. The same seed gives the same result.",
        )
        for spin_box in (self.time_gap_spin_box, self.seed_spin_box):
            spin_box.setKeyboardTracking(False)

    def _build_layout(self) -> None:
        self._layout = create_form_layout(self)
        self._layout.addRow("Validation method", self.method_combo)
        self._layout.addRow("Repeats", self.repeats_combo)
        self._layout.addRow("Groups", self.group_combo)
        self._layout.addRow("Time order", self.time_order_combo)
        self._layout.addRow("Time gap", self.time_gap_spin_box)
        self._layout.addRow("Scoring metric", self.metric_combo)
        self._layout.addRow("Test file", self.test_file_picker)
        self._layout.addRow("Seed", self.seed_spin_box)

    def _connect_signals(self) -> None:
        controller = self._controller
        self.method_combo.value_selected.connect(self._on_method_selected)
        self.repeats_combo.value_selected.connect(
            lambda repeat_count: controller.edit_config(repeat_count=repeat_count)
        )
        self.group_combo.value_selected.connect(self._on_group_selected)
        self.time_order_combo.value_selected.connect(
            lambda name: controller.edit_roles(time=name, time_gap=0)
        )
        self.time_gap_spin_box.valueChanged.connect(
            lambda row_count: controller.edit_roles(time_gap=row_count)
        )
        self.metric_combo.value_selected.connect(lambda name: controller.edit_config(metric=name))
        self.seed_spin_box.valueChanged.connect(lambda seed: controller.edit_config(seed=seed))
        self._document.add_listener(self._update_widgets, "config")

    def _on_method_selected(self, method: tuple[int | str | None, float | None]) -> None:
        folds, holdout_fraction = method
        self._controller.edit_config(validation_folds=folds, holdout_fraction=holdout_fraction)

    def _on_group_selected(self, column_name: str | None) -> None:
        if column_name:
            self._controller.set_column_role(column_name, "group")
        elif previous_name := self._document.config.roles.group:
            self._controller.set_column_role(previous_name, "ignored")

    def _update_widgets(self) -> None:
        config = self._document.config
        table = self._document.training_table
        if table is None or not self.isVisible():
            return
        self.method_combo.set_items(
            _METHOD_ITEMS, (config.validation_folds, config.holdout_fraction)
        )
        self.repeats_combo.set_items(_REPEAT_ITEMS, config.repeat_count)
        self._update_column_combos(table)
        is_time_ordered = config.roles.time is not None
        self._layout.setRowVisible(self.time_gap_spin_box, is_time_ordered)
        self._layout.setRowVisible(
            self.repeats_combo, not is_time_ordered and config.validation_folds != "loo"
        )
        self._update_metric_combo()
        with QSignalBlocker(self.seed_spin_box):
            self.seed_spin_box.setValue(config.seed)
        with QSignalBlocker(self.time_gap_spin_box):
            self.time_gap_spin_box.setValue(config.roles.time_gap)

    def _update_column_combos(self, table: Table) -> None:
        roles = self._document.config.roles
        columns = get_selectable_columns(table)
        group_items = (
            (column.name, column.name) for column in columns if column.name != roles.target
        )
        self.group_combo.set_items([(None, "None"), *group_items], roles.group)
        time_items = (
            (column.name, f"By {column.name}")
            for column in columns
            if column.column_type in ("number", "date")
        )
        self.time_order_combo.set_items(
            [(None, "None: shuffle"), (ROW_ORDER, "As the rows come"), *time_items], roles.time
        )

    def _update_metric_combo(self) -> None:
        config = self._document.config
        context = self._document.context
        has_costs_or_priors = bool(config.class_costs or config.class_priors)
        is_selectable = config.model_spec.task == "classification" and not has_costs_or_priors
        self._layout.setRowVisible(self.metric_combo, is_selectable)
        default_metric = context.metric.name if context else None
        self.metric_combo.set_choices(SCORING_METRICS.values(), config.metric or default_metric)
