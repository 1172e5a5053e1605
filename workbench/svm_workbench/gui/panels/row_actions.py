"""The actions on selected rows that the Data menu and the status bar offer."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QWidget

from svm_engine.config.row_selection import RowSelection
from svm_engine.data.row_edits import TableEdits
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.export_controller import TABLE_FILE_TYPES, ExportController
from svm_workbench.gui.widgets.controls import format_tooltip
from svm_workbench.jobs import project_io


class RowActions(QObject):
    """Owns the actions that select, exclude and export rows, and updates their enabled state."""

    def __init__(self, controller: DocumentController, exporter: ExportController) -> None:
        super().__init__(controller)
        self._controller = controller
        self._document = controller.document
        self._exporter = exporter
        self.select_support_vectors_action = self._create_action(
            "Select the support &vectors", self._select_support_vectors
        )
        self.select_errors_action = self._create_action(
            "Select the e&rrors on unseen rows", self._select_errors
        )
        self.clear_selection_action = self._create_action(
            "Select &nothing", self._clear_selection, "Ctrl+Shift+A"
        )
        self.exclude_action = self._create_action(
            "E&xclude the selected rows", self._exclude_selected_rows, "Del"
        )
        self.include_action = self._create_action(
            "&Include them again", self._include_selected_rows
        )
        self.discard_edits_action = self._create_action(
            "&Discard all edits by hand", self._discard_edits
        )
        self.export_selected_action = self._create_action(
            "&Export the selected rows…", self._export_selected_rows
        )
        self.export_all_action = self._create_action(
            "Export the whole &table…", self._export_all_rows
        )
        for action, button_text, help_text in (
            (
                self.exclude_action,
                "Exclude",
                "Fit and validate without them. Your file is not changed.",
            ),
            (self.include_action, "Include", "Use these excluded rows again."),
            (self.export_selected_action, "Export…", "Save these rows as a spreadsheet."),
            (self.clear_selection_action, "×", "Select nothing."),
        ):
            action.setIconText(button_text)
            action.setToolTip(format_tooltip(help_text))
        self._document.add_listener(self._update_actions, "selection", "rows", "data", "result")
        self._update_actions()

    def install_exclude_shortcut(self, *views: QWidget) -> None:
        """Restrict the Del shortcut to `views`, in which the user can see the selection."""
        self.exclude_action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        for view in views:
            view.addAction(self.exclude_action)

    def _create_action(
        self, text: str, callback: Callable[[], None], shortcut: str = ""
    ) -> QAction:
        action = QAction(text, self)
        action.setShortcut(QKeySequence(shortcut))
        action.triggered.connect(lambda: callback())
        return action

    def _update_actions(self) -> None:
        selection = self._document.selection
        result = self._document.result
        table = self._document.training_table
        edits = table.edits if table else None
        selected_count = len(selection)
        excluded_count = 0  # among the selected rows
        if edits:
            selected_mask = selection.get_selected_mask("training", edits.excluded_indices)
            excluded_count = int(selected_mask.sum())

        self.select_support_vectors_action.setEnabled(
            result is not None and result.final_fit.model.params.model_spec.has_sparse_solution
        )
        self.select_errors_action.setEnabled(
            result is not None
            and result.context.dataset.task != "regression"
            and result.validation is not None
        )
        self.clear_selection_action.setEnabled(selected_count > 0)
        # Only training rows can be excluded: dropping difficult test rows would bias the estimate.
        self.exclude_action.setEnabled(
            selection.table_name == "training" and selected_count > excluded_count
        )
        self.include_action.setEnabled(excluded_count > 0)
        self.discard_edits_action.setEnabled(bool(edits))
        self.export_selected_action.setEnabled(selected_count > 0)
        self.export_all_action.setEnabled(bool(table))

    def _select_support_vectors(self) -> None:
        if result := self._document.result:
            final_fit = result.final_fit
            support_indices = final_fit.model.svm.support_indices
            row_indices = final_fit.training_predictions.row_indices[support_indices]
            self._document.select_rows(RowSelection.from_indices("training", row_indices))

    def _select_errors(self) -> None:
        result = self._document.result
        if result and result.validation:
            predictions = result.validation.predictions
            row_indices = predictions.row_indices[predictions.y_pred != predictions.y_true]
            selection = RowSelection.from_indices(result.validation.table_name, row_indices)
            self._document.select_rows(selection)

    def _clear_selection(self) -> None:
        self._document.select_rows(RowSelection.from_indices())

    def _exclude_selected_rows(self) -> None:
        self._apply_row_edit(lambda edits: edits.exclude_rows(self._document.selection.row_indices))

    def _include_selected_rows(self) -> None:
        self._apply_row_edit(lambda edits: edits.include_rows(self._document.selection.row_indices))

    def _discard_edits(self) -> None:
        self._apply_row_edit(lambda edits: TableEdits(original_table=edits.original_table))

    def _apply_row_edit(self, update_edits: Callable[[TableEdits], TableEdits]) -> None:
        if table := self._document.training_table:
            self._controller.error_reported.emit("")
            self._controller.edit_rows(update_edits(TableEdits.from_table(table)))

    def _export_selected_rows(self) -> None:
        selection = self._document.selection
        table = getattr(self._document.tables, selection.table_name)
        output_path = self._exporter.prompt_for_output_path(
            "Export the rows", TABLE_FILE_TYPES, stem_suffix=" selected"
        )
        if output_path:
            self._exporter.submit(
                partial(project_io.export_table_rows, table, selection.row_indices, output_path)
            )

    def _export_all_rows(self) -> None:
        table = self._document.training_table
        if not table:
            return
        output_path = self._exporter.prompt_for_output_path(
            "Export the table", TABLE_FILE_TYPES, stem_suffix=" rows"
        )
        if output_path:
            self._exporter.submit(partial(project_io.export_table_rows, table, None, output_path))
