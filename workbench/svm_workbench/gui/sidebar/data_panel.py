"""The sidebar panel for the target, the task, the predictors and their scaling."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListView, QVBoxLayout, QWidget

from svm_engine.config.parameters import SCALING_METHODS, TASKS
from svm_engine.core.text import pluralize, truncate_middle
from svm_engine.data.table import Table
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.import_controller import ImportController
from svm_workbench.gui.sidebar.input_list_model import InputListModel
from svm_workbench.gui.widgets.column_choices import get_selectable_columns
from svm_workbench.gui.widgets.controls import (
    ChoiceComboBox,
    CollapsibleSection,
    create_button,
    create_form_layout,
    create_label,
    create_row_widget,
    create_tool_button,
    set_help,
)

_INPUTS_HELP = "The predictors (features): the ticked columns are those that the model may use."


class DataPanel(QWidget):
    """Summarizes the loaded tables, and edits the column roles, the task and the scaling."""

    def __init__(self, controller: DocumentController, import_controller: ImportController) -> None:
        super().__init__()
        self._document = controller.document
        self._create_widgets()
        self._create_inputs_section(controller)
        self._build_layout()
        self._connect_signals(controller, import_controller)

    def _create_widgets(self) -> None:
        self.table_name_label = create_label(style_role="title")
        self.table_size_label = create_label(style_role="muted")
        self.file_options_button = create_tool_button(
            "File options…", "See and change how the file was understood."
        )
        self.file_options_button.setAutoRaise(False)
        self.other_files_label = create_label(style_role="muted")
        self.edits_label = set_help(
            create_label(style_role="warning"), "Edits", "The Data menu can discard them all."
        )
        self.sheet_combo = ChoiceComboBox(
            "Sheet", "The sheet of the workbook that holds the table."
        )
        self.target_combo = ChoiceComboBox(
            "Target", "The outcome: the column that you want to predict."
        )
        self.inferred_target_label = create_label(
            "This is a guess. Is it the right column?", "inferred"
        )
        self.task_combo = ChoiceComboBox("Task", "What kind of prediction the model gives.")
        self.normal_class_combo = ChoiceComboBox(
            "Normal class", "Only this class is learnt. The other rows serve to validate the model."
        )
        self.positive_class_combo = ChoiceComboBox(
            "Positive class", "The class you are looking for. It is the + side of every plot."
        )
        self.scaling_combo = ChoiceComboBox(
            "Scaling", "Puts the predictors on an equal footing, as an SVM needs."
        )

    def _create_inputs_section(self, controller: DocumentController) -> None:
        self.input_list_model = InputListModel(controller, self)
        self.input_list_view = set_help(
            QListView(uniformItemSizes=True), "Predictors", _INPUTS_HELP
        )
        self.input_list_view.setModel(self.input_list_model)
        self.input_list_view.setFixedHeight(9 * self.fontMetrics().height())
        self.input_list_view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.select_all_button = create_button(
            "All usable", "Use every column that can be a predictor."
        )
        self.select_none_button = create_button("None", "Untick all, to then tick only a few.")
        content = QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.input_list_view)
        layout.addWidget(create_row_widget(self.select_all_button, self.select_none_button))
        self.inputs_section = CollapsibleSection("Predictors", _INPUTS_HELP, content)
        self.inputs_section.setObjectName("Inputs")  # its key in QSettings

    def _build_layout(self) -> None:
        self._layout = create_form_layout(self)
        self._layout.addRow(self.table_name_label)
        self._layout.addRow(
            create_row_widget(self.table_size_label, self.file_options_button, stretch_index=0)
        )
        self._layout.addRow(self.other_files_label)
        self._layout.addRow(self.edits_label)
        self._layout.addRow("Sheet", self.sheet_combo)
        self._layout.addRow("Target", self.target_combo)
        self._layout.addRow(self.inferred_target_label)
        self._layout.addRow("Task", self.task_combo)
        self._layout.addRow("Positive class", self.positive_class_combo)
        self._layout.addRow("Normal class", self.normal_class_combo)
        self._layout.addRow("Scaling", self.scaling_combo)
        self._layout.addRow(self.inputs_section)

    def _connect_signals(
        self, controller: DocumentController, import_controller: ImportController
    ) -> None:
        self.file_options_button.clicked.connect(lambda: import_controller.show_file_options())
        self.sheet_combo.value_selected.connect(
            lambda name: controller.table_loader.reload_table(sheet=name)
        )
        self.target_combo.value_selected.connect(controller.set_target)
        self.task_combo.value_selected.connect(controller.set_task)
        self.normal_class_combo.value_selected.connect(
            lambda name: controller.edit_roles(normal_class=name)
        )
        self.positive_class_combo.value_selected.connect(
            lambda name: controller.edit_roles(positive_class=name)
        )
        self.scaling_combo.value_selected.connect(lambda name: controller.edit_config(scale=name))
        self.select_all_button.clicked.connect(self.input_list_model.select_default_inputs)
        self.select_none_button.clicked.connect(
            lambda: self.input_list_model.set_selected_inputs(set())
        )
        self._document.add_listener(self._update_widgets, "config")
        self._document.add_listener(self._update_table_summary, "data", "rows")

    def _update_table_summary(self) -> None:
        tables = self._document.tables
        if tables is None:
            return
        training_table = tables.training
        row_count_text = pluralize(training_table.row_count, "row")
        column_count_text = pluralize(len(training_table.columns), "column")
        self.table_size_label.setText(f"{row_count_text}, {column_count_text}")
        other_tables = {"Validation": tables.validation, "Test": tables.test}
        file_lines = [
            f"{title}: {truncate_middle(table.name, 26)}"
            for title, table in other_tables.items()
            if table and table.source_info
        ]
        self.other_files_label.setText("\n".join(file_lines))
        self._layout.setRowVisible(self.other_files_label, bool(file_lines))
        self.edits_label.setText(f"By hand: {training_table.edits}")
        self._layout.setRowVisible(self.edits_label, training_table.edits is not None)

    def _update_widgets(self) -> None:
        document = self._document
        if document.tables is None:
            return
        table = document.tables.training
        config = document.config
        self._update_source_widgets(table)

        column_items = [(column.name, column.name) for column in get_selectable_columns(table)]
        self.target_combo.set_items(
            [*column_items, (None, "None (outlier detection)")], config.roles.target
        )
        self.inferred_target_label.setVisible(document.is_target_inferred)
        self._update_task_widgets(table)

        default_scaling = document.context.scaling_method if document.context else "unit"
        self.scaling_combo.set_choices(SCALING_METHODS.values(), config.scale or default_scaling)

        self.input_list_model.sync_with_document()
        input_count = len(self.input_list_model.input_names)
        column_count = len(self.input_list_model.column_names)
        self.inputs_section.toggle_button.setText(
            f"Predictors: {input_count:,} of {column_count:,}"
        )

    def _update_source_widgets(self, table: Table) -> None:
        source_info = table.source_info
        self.table_name_label.setText(truncate_middle(table.name, 32))
        self.file_options_button.setVisible(source_info is not None)
        has_multiple_sheets = source_info is not None and len(source_info.sheet_names) > 1
        self._layout.setRowVisible(self.sheet_combo, has_multiple_sheets)
        if source_info:
            sheet_items = ((name, name) for name in source_info.sheet_names)
            self.sheet_combo.set_items(sheet_items, source_info.detected_options.sheet)

    def _update_task_widgets(self, table: Table) -> None:
        context = self._document.context
        config = self._document.config
        task = config.model_spec.task
        is_target_numeric = table.get_column(self._document.last_target).column_type == "number"
        task_choices = [
            choice for choice in TASKS.values() if is_target_numeric or choice.name != "regression"
        ]
        self.task_combo.set_choices(task_choices, task)
        self._layout.setRowVisible(self.positive_class_combo, task == "classification")
        self._layout.setRowVisible(
            self.normal_class_combo, task == "novelty" and config.roles.target is not None
        )

        class_counts = context.dataset.target.class_counts if context else {}
        class_names = context.dataset.class_names if context else ()
        class_items = sorted(
            (name, f"{name} ({row_count:,} rows)") for name, row_count in class_counts.items()
        )
        self.positive_class_combo.set_items(class_items, class_names[-1] if class_names else None)
        # A rejected normal class leaves no context. Keep the items so that another can be chosen.
        if class_items or task != "novelty":
            self.normal_class_combo.set_items(class_items, class_names[0] if class_names else None)
