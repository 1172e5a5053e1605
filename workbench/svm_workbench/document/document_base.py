"""The attributes of an open document, and the values that are derived from them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from svm_engine.config.analysis_config import MIN_COST_THRESHOLD, AnalysisConfig, ColumnRoles
from svm_engine.config.hyperparameters import Hyperparameters, InitialParams
from svm_engine.config.row_selection import RowSelection
from svm_engine.config.view_options import ViewOptions
from svm_engine.data.role_inference import get_column_role
from svm_workbench.document.history import HistoryEntry, ModelHistory, format_entry_name
from svm_workbench.document.selection_bias import get_bias_sources
from svm_workbench.document.signals import DocumentSignals
from svm_workbench.document.state import DocumentSnapshot, DocumentState
from svm_workbench.document.undo import UndoStack

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ModelComparison
    from svm_engine.data.role_inference import ExclusionReason
    from svm_engine.data.table import DataSplits, Table
    from svm_engine.pipeline.result import AnalysisResult
    from svm_engine.pipeline.training_context import TrainingContext
    from svm_engine.search.search_result import SearchResult

_USER_EDIT_FIELDS = slice(2)  # The items of `revision` that only the user's edits change.


class DocumentBase(DocumentSignals):
    """The data, options and results of a document. `Document` adds the edit operations.

    Attributes
    ----------
    tables : DataSplits or None
        The open tables, or None for an empty document.
    config : AnalysisConfig
        The options that "Find the best model" runs with.
    path : Path or None
        The project file.
    last_target : str
        The target to restore when the task changes from novelty detection to a supervised one.
    params : Hyperparameters or None
        The parameters of the displayed model. None makes the next fit choose default values.
    initial_params : InitialParams
        The values that those defaults keep.
    parameter_scales : mapping of str to float
        Data-dependent factors that scale the default values of each parameter.
    default_search_ranges : dict of str to (float, float)
        The automatic search range of each parameter.
    base_result : AnalysisResult or None
        The result as the job delivered it.
    result : AnalysisResult or None
        `base_result` at `config.threshold`.
    tuned_result : AnalysisResult or None
        The validated result of the last search.
    history_entry : HistoryEntry or None
        The entry of `result` in `history`.
    error_message : str
        Why there is no result, if a job failed.
    has_viewed_scores : bool
        Whether the user has seen tuning scores without running a search.
    has_params_after_search : bool
        Whether a search on the same rows may have influenced `params`.
    has_ranges_after_search : bool
        Whether the last search used ranges that were entered after such a search.
    """

    def __init__(self) -> None:
        super().__init__()
        self._initialize_empty_state()

    def _initialize_empty_state(self) -> None:
        self._initialize_state(None, AnalysisConfig(roles=ColumnRoles(target=""), model="c-svc"))

    def _initialize_state(self, tables: DataSplits | None, config: AnalysisConfig) -> None:
        self.tables = tables
        self.config = config
        self.history = ModelHistory()
        self.undo_stack = UndoStack()
        self.notes = ""
        self.path: Path | None = None
        self.is_target_inferred = False
        self.example_name = ""
        self.last_target = config.roles.target or ""
        self.selection = RowSelection.from_indices()
        self.has_viewed_scores = False
        self._reset_derived_state()
        self._saved_revision = self.revision

    def _reset_derived_state(self) -> None:
        self.params: Hyperparameters | None = None
        self.initial_params = InitialParams()
        self.parameter_scales: Mapping[str, float] = {}
        self.has_params_after_search = False
        # Becomes `has_ranges_after_search` when the next search starts.
        self._has_edited_ranges_after_search = False
        self.has_ranges_after_search = False
        self.view = ViewOptions()
        self.exclusion_reasons: dict[str, ExclusionReason] | None = None
        self._clear_results()

    def _clear_results(self) -> None:
        self.context: TrainingContext | None = None
        self.default_search_ranges: dict[str, tuple[float, float]] = {}
        self.search: SearchResult | None = None
        self.tuned_result: AnalysisResult | None = None
        self.comparison: ModelComparison | None = None
        self.set_result(None)
        self.error_message = ""

    def set_result(self, base_result: AnalysisResult | None, *, is_tuned: bool = False) -> None:
        """Store a job's result, apply the manual threshold, and add it to the history if validated.

        Parameters
        ----------
        base_result : AnalysisResult or None
            The result before any manual threshold. None clears the result.
        is_tuned : bool, default=False
            Whether a search produced it. If so, its parameters become `params`.
        """
        self.base_result = base_result
        self.result = base_result
        threshold = self.config.threshold
        self.history_entry: HistoryEntry | None = None
        # A restored state stands in for `current_state` until its model has been refitted.
        self._restored_state: DocumentState | None = None
        self._result_matches_config = base_result is not None
        if base_result and is_tuned:
            self.tuned_result = base_result if base_result.validation else None
            self.params = base_result.final_fit.model.params
        if base_result and isinstance(threshold, float):
            # Deferred for start-up time. The job has already imported it.
            from svm_engine.pipeline.threshold import apply_threshold

            self.result = apply_threshold(base_result, threshold)
        self._add_result_to_history()

    def _add_result_to_history(self) -> None:
        if not (self.result and self.result.validation):
            return
        state = self.current_state
        if state.params and state.validation:
            entry = HistoryEntry(
                name=format_entry_name(state.params, is_tuned=bool(self.result.search)),
                state=state,
                estimate=self.result.validation.estimate,
                note=str(state.params),
                is_unbiased=self.is_unbiased,
            )
            self.history_entry = self.history.add_entry(entry)

    def set_error(self, message: str) -> None:
        """Replace the result with an error message."""
        self.set_result(None)
        self.error_message = message
        self.emit_changed("result")

    @property
    def training_table(self) -> Table | None:
        return self.tables.training if self.tables else None

    @property
    def display_name(self) -> str:
        """The name of the project file, or else of the training table."""
        if self.path:
            return self.path.name
        return self.training_table.name if self.training_table else ""

    def get_column_role(self, name: str) -> str:
        """Return the effective role of a column, including automatic exclusions."""
        return get_column_role(name, self.config.roles, self.exclusion_reasons or {})

    @property
    def is_outdated(self) -> bool:
        """Whether `result` was fitted with other parameters or tables than the current ones."""
        if not self.result:
            return False
        fitted_with = (self.result.final_fit.model.params, self.result.context.dataset.tables)
        return fitted_with != (self.params, self.tables)

    @property
    def _up_to_date_result(self) -> AnalysisResult | None:
        return self.base_result if self._result_matches_config and not self.is_outdated else None

    @property
    def is_search_result(self) -> bool:
        """Whether "Find the best model" produced `result`, even if it had nothing to search."""
        return self.result is not None and (
            bool(self.result.search) or self.base_result is self.tuned_result
        )

    @property
    def tunes_threshold(self) -> bool:
        """Whether the threshold is tuned, even if a manual threshold overrides the tuned value."""
        return self.config.threshold == MIN_COST_THRESHOLD or bool(
            self.base_result and self.base_result.context.tunes_threshold
        )

    @property
    def is_unbiased(self) -> bool:
        """Whether the error was estimated on rows that did not influence the parameters."""
        validation = self.result.validation if self.result else None
        return validation is not None and (validation.uses_test_set or not get_bias_sources(self))

    @property
    def current_state(self) -> DocumentState:
        """The state to store for undo, the history or a project file. Requires open tables."""
        assert self.tables is not None
        if self._restored_state:
            return self._restored_state
        result = self._up_to_date_result
        validation = result.validation if result else None
        return DocumentState(
            tables=self.tables,
            config=self.config,
            params=self.params,
            validation=validation,
            search=self.search,
            is_tuned=bool(validation and self.is_search_result),
            has_params_after_search=self.has_params_after_search,
            has_ranges_after_search=self.has_ranges_after_search,
            comparison=self.comparison,
        )

    @property
    def revision(self) -> tuple[object, ...]:
        """A value that compares equal until the contents of the project file would change."""
        validation = self.current_state.validation if self.tables else None
        return self.undo_stack, self.undo_stack.edit_count, validation, self.comparison, self.path

    @property
    def is_modified(self) -> bool:
        """Whether there is unsaved work. Without a project file, results alone do not count."""
        if self.path:
            return self.revision != self._saved_revision
        return self.revision[_USER_EDIT_FIELDS] != self._saved_revision[_USER_EDIT_FIELDS]

    def create_snapshot(self) -> DocumentSnapshot:
        """Return the contents to save. An outdated result is omitted."""
        entry_copies = [replace(entry) for entry in self.history.entries]
        base_result = self._up_to_date_result
        return DocumentSnapshot(
            state=self.current_state,
            base_result=base_result,
            result=self.result if base_result else None,
            history=replace(self.history, entries=entry_copies),
            notes=self.notes,
            view=self.view,
            revision=self.revision,
        )

    def mark_saved(self, path: Path, snapshot: DocumentSnapshot) -> bool:
        """Record that `snapshot` was saved to `path`.

        Returns
        -------
        bool
            False, with no effect, if another document was opened after the snapshot was taken.
        """
        snapshot_undo_stack = snapshot.revision[0]
        if snapshot_undo_stack is not self.undo_stack:
            return False
        self.path = path
        self._saved_revision = (*snapshot.revision[:-1], path)
        self.emit_changed("edits")
        return True
