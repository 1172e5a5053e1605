"""The history of validated models. Entries store estimates; a restored model is refitted."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.parameters import KERNELS
from svm_workbench.document.state import DocumentState

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ModelComparison
    from svm_engine.data.table import DataSplits
    from svm_engine.metrics.scoring import ErrorEstimate


@dataclass(eq=False, kw_only=True)
class HistoryEntry:
    """One validated model.

    Attributes
    ----------
    name : str
        The displayed name, which the user can edit.
    state : DocumentState
        The state to restore. Its `params` is None for a non-SVM method of a comparison.
    estimate : ErrorEstimate
        The error at the threshold of `state.config`.
    note : str
        The parameter values, as text.
    is_unbiased : bool
        Whether `estimate` is free of selection bias.
    """

    name: str
    state: DocumentState
    estimate: ErrorEstimate
    note: str
    is_unbiased: bool = True

    @property
    def identity_key(self) -> tuple[object, ...]:
        """Equal for the same model and validation method. All manual thresholds count as one."""
        state = self.state
        threshold = 0.0 if isinstance(state.config.threshold, float) else state.config.threshold
        normalized_config = replace(
            state.config,
            threshold=threshold,
            kernel=None,
            search_ranges=(),
            validation_folds=None,
            holdout_fraction=None,
        )
        model_key = state.params or self.note
        return (
            state.tables,
            normalized_config,
            model_key,
            state.is_tuned,
            self.is_unbiased,
            self.estimate.method_description,
        )


@dataclass
class ModelHistory:
    """The history entries of a document, oldest first."""

    entries: list[HistoryEntry] = field(default_factory=list)
    added_count: int = 0  # Includes removed entries, so that no entry number is reused.

    def add_entry(self, entry: HistoryEntry) -> HistoryEntry:
        """Number and append `entry`, and return the stored entry.

        An entry with the same `identity_key` is updated instead, and keeps its name and index.
        """
        key = entry.identity_key
        for existing_entry in self.entries:
            if existing_entry.identity_key == key:
                existing_entry.state = entry.state
                existing_entry.estimate = entry.estimate
                return existing_entry
        self.added_count += 1
        entry.name = f"{self.added_count}. {entry.name}"
        self.entries.append(entry)
        return entry

    def add_comparison(
        self, comparison: ModelComparison, tables: DataSplits, config: AnalysisConfig
    ) -> None:
        """Add an entry for each validated method of `comparison`, run on `tables` with `config`."""
        for method in comparison.entries:
            if not method.validation:
                continue
            method_config, params, search = method.svm_selection or (config, None, None)
            state = DocumentState(
                tables=tables,
                config=method_config,
                params=params,
                validation=method.validation,
                search=search,
                is_tuned=bool(params),
                has_params_after_search=bool(search),
                has_ranges_after_search=False,
                comparison=comparison,
            )
            entry = HistoryEntry(
                name=method.name,
                state=state,
                estimate=method.validation.estimate,
                note=str(params) if params else f"{method.name}: {method.note}".rstrip(": "),
                is_unbiased=method.validation.uses_test_set or not tables.training.edits,
            )
            self.add_entry(entry)

    def has_searched(self, target: str | None) -> bool:
        """Return whether any entry holds a hyperparameter search for `target`."""
        return any(
            entry.state.search and entry.state.config.roles.target == target
            for entry in self.entries
        )


def format_entry_name(params: Hyperparameters, *, is_tuned: bool) -> str:
    """Return the default name of a history entry, such as "Linear SVM, tuned"."""
    is_default_model = params.model in ("c-svc", "epsilon-svr")
    model_label = "SVM" if is_default_model else params.model_spec.label
    name = f"{KERNELS[params.kernel].label} {model_label}"
    return f"{name}, tuned" if is_tuned else name
