"""The edit operations of an open document, and the results that each one invalidates."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svm_engine.config.analysis_config import (
    ANALYTIC_PARAMETERS,
    MIN_COST_THRESHOLD,
    AnalysisConfig,
    ColumnRoles,
)
from svm_engine.config.hyperparameters import Hyperparameters, InitialParams
from svm_engine.config.parameters import PARAMETERS
from svm_engine.config.row_selection import RowSelection
from svm_engine.config.view_options import ViewOptions
from svm_engine.data.role_inference import get_task
from svm_workbench.document.column_roles import adapt_roles_to_target, adapt_roles_to_task
from svm_workbench.document.config_transitions import (
    adapt_config_to_table,
    adapt_config_to_target,
    apply_config_changes,
    freeze_inferred_roles,
    is_view_compatible,
    update_initial_params,
)
from svm_workbench.document.document_base import DocumentBase
from svm_workbench.document.example_setup import build_example_config
from svm_workbench.document.signals import ChangeTopic
from svm_workbench.document.state import DocumentState

if TYPE_CHECKING:
    from svm_engine.data.table import DataSplits, Table
    from svm_workbench.document.project import Project

# Config fields that only the next search reads, so editing them keeps the result valid.
SEARCH_ONLY_FIELDS = frozenset({"search_ranges", "search_folds"})
# Config fields that define the learning problem, so editing them invalidates all results.
_PROBLEM_FIELDS = frozenset(
    {"roles", "scale", "metric", "class_costs", "class_priors", "strategy", "preprocessing"}
)
_ANALYSIS_TOPICS: tuple[ChangeTopic, ...] = ("config", "params", "search", "result", "history")
_TABLE_TOPICS: tuple[ChangeTopic, ...] = ("data", "selection", *_ANALYSIS_TOPICS)


class Document(DocumentBase):
    """An open document. Edits invalidate the dependent results, but start no job."""

    def restore_state(self, state: DocumentState) -> None:
        """Restore a state from undo, the history or a project. The caller refits its model."""
        has_other_tables = state.tables != self.tables
        if self.training_table and is_view_compatible(
            self.config, self.training_table, state.config, state.tables.training
        ):
            view = self.view
        else:
            view = ViewOptions(show_slack=self.view.show_slack)
        self.tables = state.tables
        self.config = state.config
        if has_other_tables:
            self.selection = RowSelection.from_indices()
        self.last_target = state.config.roles.target or self.last_target
        self._reset_derived_state()
        self.view = view
        self.params = state.params
        self.search = state.search
        self.comparison = state.comparison
        self.has_params_after_search = state.has_params_after_search
        self.has_ranges_after_search = state.has_ranges_after_search
        self.is_target_inferred = False
        self._restored_state = state if state.params and state.validation else None
        topics = _TABLE_TOPICS if has_other_tables else _ANALYSIS_TOPICS
        self.emit_changed(*topics)

    def load_project(
        self, project: Project, path: Path | None = None, *, is_saved: bool = True
    ) -> None:
        """Replace the document with `project`.

        Parameters
        ----------
        project : Project
            The contents of a project file.
        path : Path, optional
            The file that Save writes to.
        is_saved : bool, default=True
            False for a recovered autosave, which counts as modified.
        """
        self._initialize_state(None, project.state.config)
        self.history = project.history
        self.notes = project.notes
        self.path = path
        self.last_target = project.state.tables.training.columns[-1].name
        self.restore_state(project.state)
        self.view = project.view
        self._saved_revision = self.revision if is_saved else ()
        self.emit_changed("opened")

    def clear_project(self) -> None:
        """Reset the document to the empty state."""
        self._initialize_empty_state()
        self.emit_changed(*_TABLE_TOPICS, "opened")

    def open_tables(self, tables: DataSplits, roles: ColumnRoles, example_name: str = "") -> None:
        """Start a new document on `tables`, with the config of the named example, if any."""
        config, initial_params = build_example_config(example_name, roles)
        task = get_task(tables.training, config.roles)
        self._initialize_state(tables, config.resolve_model(task))
        self.is_target_inferred = tables.training.target is None
        self.initial_params = initial_params
        self.example_name = example_name
        self.emit_changed(*_TABLE_TOPICS, "opened")

    def reopen_tables(self, tables: DataSplits, default_roles: ColumnRoles) -> None:
        """Replace the tables with the same files, read with other options.

        The config is kept if the column names are unchanged, and otherwise reset to
        `default_roles`.
        """
        old_table = self.training_table
        new_table = tables.training
        if old_table is None or _get_column_names(old_table) != _get_column_names(new_table):
            config = AnalysisConfig(roles=default_roles).resolve_model(
                get_task(new_table, default_roles)
            )
            self.restore_state(DocumentState(tables=tables, config=config))
            self.is_target_inferred = new_table.target is None
            self.emit_changed("config")
            return
        self.tables = tables
        has_params_after_search = self.has_params_after_search
        self.selection = RowSelection.from_indices()
        self.config = adapt_config_to_table(self.config, old_table, new_table, self.last_target)
        self._reset_derived_state()
        self.has_params_after_search = has_params_after_search
        self.emit_changed(*_TABLE_TOPICS)

    def replace_tables(self, tables: DataSplits) -> None:
        """Change the validation or test table."""
        self.tables = tables
        self.selection = RowSelection.from_indices()
        self._clear_results()
        self.emit_changed("rows", "selection", "config", "search", "result")

    def edit_rows(self, table: Table) -> None:
        """Replace the training table with its edited version.

        The displayed model remains, without its validation, until the refit replaces it.
        """
        assert self.tables is not None
        self.tables = replace(self.tables, training=table)
        if self.context:
            roles = freeze_inferred_roles(self.config.roles, self.context, table)
            self.config = replace(self.config, roles=roles)
        self.search = None
        self.tuned_result = None
        self.comparison = None
        result = self.base_result
        if result:
            result = replace(result, search=None, validation=None, cv_validation=None)
        self.set_result(result)
        row_indices = self.selection.row_indices
        if (
            self.selection.table_name == "training"
            and row_indices.max(initial=0) >= table.row_count
        ):
            self.select_rows(RowSelection("training", row_indices[row_indices < table.row_count]))
        self.emit_changed("rows", "search", "history")

    def select_rows(self, selection: RowSelection, toggle: bool = False) -> None:
        """Replace the selection, or if `toggle` is true, toggle the rows of `selection` in it."""
        self.selection = self.selection.toggle_rows(selection) if toggle else selection
        self.emit_changed("selection")

    def set_target(self, target: str | None) -> None:
        """Change the target column, and reset the parameters and results."""
        assert self.training_table is not None
        self._set_target_roles(
            adapt_roles_to_target(self.config.roles, self.training_table, target)
        )

    def set_task(self, task: str) -> None:
        """Change the task, and reset the parameters and results."""
        assert self.training_table is not None
        roles = adapt_roles_to_task(self.config.roles, self.training_table, task, self.last_target)
        self._set_target_roles(roles)

    def _set_target_roles(self, roles: ColumnRoles) -> None:
        assert self.tables is not None
        task = get_task(self.tables.training, roles)
        self.config = adapt_config_to_target(self.config, roles, task)
        self.is_target_inferred = False
        self.last_target = roles.target or self.last_target
        self._reset_derived_state()
        self.emit_changed("config", "params", "search", "result")

    def edit_config(self, **changes: Any) -> None:
        """Change fields of `config`, and invalidate everything that depends on them.

        Raises
        ------
        InputError
            If the new config is invalid. The document is then unchanged.
        """
        old_config = self.config
        new_config = apply_config_changes(old_config, changes)
        if self.params:
            self.initial_params = InitialParams(
                self.params.kernel, self.params.values, self.params.selected_feature_count
            )
        if self.error_message and old_config.kernel != new_config.kernel:
            # Otherwise "Automatic" would retry the kernel that failed.
            self.initial_params = replace(self.initial_params, kernel="")
        if initial_params := update_initial_params(old_config, new_config, self.initial_params):
            self.params = None
            self.initial_params = initial_params
        if isinstance(old_config.threshold, float) and new_config.threshold is None:
            self.set_result(None)
        self.has_params_after_search |= self._has_seen_search_scores
        if changes.keys() - SEARCH_ONLY_FIELDS:
            self._result_matches_config = False
        self._restored_state = None
        self.config = new_config
        self.tuned_result = None
        changed_fields = {
            name for name in changes if getattr(old_config, name) != getattr(new_config, name)
        }
        self._invalidate_dependents(changed_fields)
        self.emit_changed("config", "params", "search", "result")

    def _invalidate_dependents(self, changed_fields: set[str]) -> None:
        if "search_ranges" in changed_fields:
            self._has_edited_ranges_after_search = self.has_params_after_search
        if changed_fields & _PROBLEM_FIELDS:
            self._clear_results()
            self.view = replace(self.view, extent=None)
        if changed_fields & {"roles", "strategy", "preprocessing"}:
            self.view = replace(self.view, submodel_index=-1)
        if changed_fields & {"model", "kernel", "feature_selection"}:
            self.search = None
            self.default_search_ranges = {}
        if changed_fields - {"kernel", "search_ranges", "use_analytic_params"}:
            self.comparison = None
        if changed_fields & {"model", "probability", "threshold"}:
            self.context = None
        if changed_fields & {"probability", "threshold"}:
            self.set_result(None)

    @property
    def _has_seen_search_scores(self) -> bool:
        """Whether the user has seen tuning scores for this target, which can bias later choices."""
        has_searched = self.history.has_searched(self.config.roles.target)
        return has_searched or self.has_viewed_scores or self.comparison is not None

    def set_threshold(self, threshold: float | None) -> None:
        """Set a manual decision threshold without refitting. None restores the default.

        The cross-validation result replaces a test-set result, so that the user cannot tune the
        threshold on the test set.
        """
        self.config = replace(self.config, threshold=threshold)
        result = self.base_result
        if result and result.validation and result.validation.uses_test_set:
            result = replace(
                result, validation=result.cv_validation, cv_validation=None, search=None
            )
        self.set_result(result)
        self.emit_changed("result")

    def set_params(self, params: Hyperparameters) -> None:
        """Select the parameters to fit. Changing an analytic one disables `use_analytic_params`."""
        old_values = self.params.values_by_name if self.params else {}
        if any(
            params.values_by_name.get(name) != old_values.get(name) for name in ANALYTIC_PARAMETERS
        ):
            self.config = replace(self.config, use_analytic_params=False)
        self.params = params
        self.has_params_after_search = self.has_params_after_search or self._has_seen_search_scores
        self._restored_state = None
        self.emit_changed("params")

    def begin_search(self) -> AnalysisConfig:
        """Clear the last search, and return the config for the next one.

        Returns
        -------
        AnalysisConfig
            Its `fixed_params` holds the current values of the parameters that are not searched.
        """
        values = self.params.values if self.params else ()
        unsearched_names = self.context.unsearched_param_names if self.context else ()
        fixed_params = tuple(
            (name, value)
            for name, value in values
            if name in unsearched_names or not PARAMETERS[name].search_range
        )
        threshold = MIN_COST_THRESHOLD if self.tunes_threshold else None
        if isinstance(self.config.threshold, float):
            self.set_result(None)  # It has the manual threshold, which the search resets.
        search_config = replace(
            self.config, use_analytic_params=False, fixed_params=fixed_params, threshold=threshold
        )
        self.config = replace(search_config, fixed_params=())
        self._restored_state = None
        self._result_matches_config = False
        self.is_target_inferred = False
        self.search = None
        self.tuned_result = None
        self.error_message = ""
        self.has_ranges_after_search = self._has_edited_ranges_after_search and bool(
            self.config.search_ranges
        )
        return search_config


def _get_column_names(table: Table) -> list[str]:
    return [column.name for column in table.columns]
