"""The controller that turns user actions into undoable document edits and background jobs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.view_options import Extent
from svm_engine.core.errors import InputError
from svm_engine.data.row_edits import TableEdits
from svm_workbench.document.column_roles import assign_column_role
from svm_workbench.document.document import SEARCH_ONLY_FIELDS
from svm_workbench.document.state import DocumentState
from svm_workbench.gui.controllers.job_dispatcher import JobDispatcher
from svm_workbench.jobs import file_reading

if TYPE_CHECKING:
    from svm_workbench.document.project import Project

_EDITS_DISCARDED_MESSAGE = (
    "The rows may be other rows now, so your edits by hand are gone. Undo brings them back."
)


class DocumentController(JobDispatcher):
    """The actions that views call. An edit records an undo step and starts the job that it needs.

    Attributes
    ----------
    confirm_discard : callable
        Prompts about unsaved work, then calls its argument unless the user cancels.
        `ProjectFileController` installs the prompt.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.confirm_discard: Callable[[Callable[[], object]], object] = lambda callback: callback()
        self.table_loader.runner.message_received.connect(self._on_file_message)

    def detach_table(self, role: file_reading.SplitRole) -> None:
        """Remove the validation or test table."""
        self._set_split_table(role, None)

    def set_target(self, target: str | None) -> None:
        self._record_undo_step()
        self.document.set_target(target)
        self._start_fit()

    def set_task(self, task: str) -> None:
        self._record_undo_step()
        self.document.set_task(task)
        self._start_fit()

    def edit_roles(self, **changes: Any) -> None:
        """Change fields of the config's `ColumnRoles`."""
        self.edit_config(roles=replace(self.document.config.roles, **changes))

    def set_column_role(self, name: str, role: str) -> None:
        """Give the column `name` a role, which is a key of `COLUMN_ROLE_CHOICES`."""
        if role == "target":
            self.set_target(name)
        elif name == self.document.config.roles.target:
            self.error_reported.emit(
                f"Column '{name}' is the target. Make another the target first."
            )
            self.document.emit_changed("config")
        else:
            self.edit_config(roles=assign_column_role(self.document.config.roles, name, role))

    def edit_preprocessing(self, **changes: Any) -> None:
        """Change fields of the config's `PreprocessingConfig`."""
        self.edit_config(preprocessing=replace(self.document.config.preprocessing, **changes))

    def toggle_always_include(self, name: str) -> None:
        """Toggle whether feature selection must keep the predictor `name`."""
        names = set(self.document.config.preprocessing.always_included) ^ {name}
        self.edit_preprocessing(always_included=tuple(sorted(names)))

    def edit_config(self, **changes: Any) -> None:
        """Change fields of the `AnalysisConfig`, and refit unless only a search reads them."""
        if all(getattr(self.document.config, name) == value for name, value in changes.items()):
            return
        try:
            previous_state = self.document.current_state
            self.document.edit_config(**changes)
        except InputError as error:
            self.error_reported.emit(str(error))
            self.document.emit_changed("config", "params")
            return
        self._record_undo_step(previous_state=previous_state)
        self.error_reported.emit("")
        if changes.keys() - SEARCH_ONLY_FIELDS:
            self._start_fit()
        elif self.is_searching:
            self._start_search()

    def set_parameter(self, name: str, value: float) -> None:
        """Change one hyperparameter and refit. Rapid changes of it form one undo step."""
        if params := self.document.params:
            self._record_undo_step(gesture=name)
            self.document.set_params(params.with_values({name: value}))
            self._start_fit(defer_cancel=not self.is_searching)

    def select_candidate(self, params: Hyperparameters) -> None:
        """Display the model of one parameter combination of the search."""
        self._record_undo_step()
        self._show_candidate(params)

    def edit_rows(self, edits: TableEdits, gesture: object = None) -> None:
        """Apply row edits and refit. Consecutive edits of one `gesture` form one undo step."""
        self._record_undo_step(gesture)
        self.document.edit_rows(edits.build_table())
        has_long_job = self.is_searching or self.is_comparing
        self._start_fit(defer_cancel=gesture is not None and not has_long_job)
        if gesture is None:
            self.document.emit_changed("result")

    def find_best_model(self) -> None:
        """Start the hyperparameter search."""
        if self.document.tables:
            self._record_undo_step()
            self._start_search()

    def edit_and_retune(self, **changes: Any) -> None:
        """Like `edit_config`, but retune a tuned model, so that its estimate stays unbiased."""
        tuned_result = self.document.tuned_result
        was_tuned = self.document.is_search_result or (
            tuned_result is not None and tuned_result.final_fit.model.params == self.document.params
        )
        self.edit_config(**changes)
        if was_tuned:
            self._start_search()

    def edit_roles_and_retune(self, **changes: Any) -> None:
        """Like `edit_roles`, but retune a tuned model."""
        self.edit_and_retune(roles=replace(self.document.config.roles, **changes))

    def set_threshold(self, threshold: float | None) -> None:
        """Set a binary classifier's decision threshold. None restores the default."""
        document = self.document
        if document.result is None or self.is_searching:
            return
        if (
            document.config.model_spec.task != "classification"
            or document.result.context.strategy.class_count > 2
        ):
            return  # The drag began on the plot of the previous model.
        if document.tunes_threshold and threshold is None:
            self.edit_and_retune(threshold=None)
            return
        if (
            threshold is not None
            and document.result.final_fit.model.calibration
            and not 0 <= threshold <= 1
        ):
            self.error_reported.emit(
                f"The threshold is a probability here. Type one from 0 to 1, not {threshold}."
            )
            return
        self._record_undo_step(gesture="threshold")
        document.set_threshold(threshold)
        if document.result.validation is None and not self._model_runner.is_busy:
            self._start_fit()

    def apply_min_cost_threshold(self) -> None:
        """Set the manual threshold to the value with the minimum misclassification cost."""
        # Deferred for start-up time. The fit has already imported it.
        from svm_engine.pipeline.threshold import find_min_cost_threshold

        result = self.document.result
        threshold = find_min_cost_threshold(result) if result else None
        if threshold is not None:
            self.set_threshold(threshold)

    def compare_models(self) -> None:
        """Start the comparison with other kernels and methods."""
        self._record_undo_step()
        self._start_comparison()

    def restore_state(self, state: DocumentState) -> None:
        """Restore a state from the history, as an undoable edit."""
        self._record_undo_step()
        self._apply_state(state)

    def load_project(self, project: Project, path: Path | None, *, is_saved: bool) -> None:
        """Call `Document.load_project`, and start restoring the project's result."""
        self.error_reported.emit("")
        self.document.load_project(project, path, is_saved=is_saved)
        self._start_restore(project.state, project.stored_fit)

    def clear_project(self) -> None:
        self._discard_model_jobs()
        self.error_reported.emit("")
        self.document.clear_project()

    def evaluate_on_test_set(self) -> None:
        self._start_fit(use_test=True)

    def set_view(self, **changes: Any) -> None:
        """Change fields of the `ViewOptions`. The zoom is reset unless `changes` has `extent`."""
        unzoomed_view = replace(self.document.view, extent=None)
        self.document.view = replace(unzoomed_view, **changes)
        self.plot_scheduler.request_redraw()

    def freeze_view_extent(self, extent: Extent) -> None:
        """Fix the plot's axis ranges at `extent`, unless the view is already zoomed."""
        self.document.view = replace(self.document.view, extent=self.document.view.extent or extent)

    def _record_undo_step(
        self, gesture: object = None, previous_state: DocumentState | None = None
    ) -> None:
        """Record a step that restores `previous_state`, which defaults to the current state."""
        document = self.document
        document.undo_stack.record_edit(
            previous_state or document.current_state,
            lambda: document.current_state,
            self._apply_state,
            gesture,
        )
        document.emit_changed("edits")

    def _apply_state(self, state: DocumentState) -> None:
        self.document.restore_state(state)
        self._start_restore(state, stored_fit=None)

    def _set_split_table(self, role: file_reading.SplitRole, table: Any) -> None:
        if self.document.tables:
            self._record_undo_step()
            self.document.replace_tables(replace(self.document.tables, **{role: table}))
            self._start_fit()

    def _open_tables(self, message: file_reading.TablesOpened) -> None:
        self.error_reported.emit("")
        if message.is_reload:
            old_table = self.document.training_table
            if old_table and old_table.edits and not message.tables.training.edits:
                self.error_reported.emit(_EDITS_DISCARDED_MESSAGE)
            self.document.reopen_tables(message.tables, message.roles)
        else:
            self.document.open_tables(message.tables, message.roles, message.example_name)
        self._start_fit()

    def _on_file_message(self, message: object) -> None:
        match message:
            case file_reading.TablesOpened(is_reload=True):
                self._record_undo_step()
                self._open_tables(message)
            case file_reading.TablesOpened():
                self.confirm_discard(partial(self._open_tables, message))
            case file_reading.TableAttached(role, table):
                self.error_reported.emit("")
                self._set_split_table(role, table)
