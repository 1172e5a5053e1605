"""The ranked entries of a method comparison, and their display text."""

from dataclasses import KW_ONLY, dataclass

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.metric_specs import METRICS
from svm_engine.core.solver_status import SolverStatus
from svm_engine.metrics.curves import RocCurve
from svm_engine.metrics.formatting import format_error_estimate
from svm_engine.pipeline.result import ValidationResult
from svm_engine.plot_data.boundary_types import BoundaryPlotData
from svm_engine.search.search_result import SearchResult

_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class ComparisonEntry:
    """One method's row in a comparison."""

    name: str
    _: KW_ONLY
    validation: ValidationResult | None = None  # None if the method could not be fitted
    note: str = ""  # the tuned parameters, or the reason for the failure
    plot_data: BoundaryPlotData | None = None
    roc: RocCurve | None = None
    svm_selection: tuple[AnalysisConfig, Hyperparameters, SearchResult | None] | None = None
    p_value: float | None = None  # of the paired test against the best entry, Holm-corrected

    @property
    def is_comparable_to_best(self) -> bool:
        """Whether it converged and is not significantly worse than the best entry."""
        if self.validation is None or self.validation.status is not SolverStatus.CONVERGED:
            return False
        return self.p_value is None or self.p_value >= _SIGNIFICANCE_LEVEL

    @property
    def status_text(self) -> str:
        if self.validation is None:
            return "Not tried"
        if self.validation.status is not SolverStatus.CONVERGED:
            return "Did not converge"
        if self.p_value is None:
            return "Lowest error"
        p_value_text = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        if self.p_value < _SIGNIFICANCE_LEVEL:
            return f"Significantly worse ({p_value_text})"
        return f"Not significantly different ({p_value_text})"

    @property
    def table_row(self) -> tuple[str, ...]:
        """The cells under `ModelComparison.column_headers`."""
        error_text = format_error_estimate(self.validation.estimate) if self.validation else ""
        auc_text = f"{self.roc.area_under_curve:.3f}" if self.roc else ""
        return self.name, error_text, auc_text, self.status_text, self.note


@dataclass(frozen=True, eq=False, kw_only=True)
class ModelComparison:
    """The ranked entries of a running or finished comparison."""

    entries: tuple[ComparisonEntry, ...]  # the best first
    method_description: str
    metric_name: str
    class_count: int
    is_finished: bool

    @property
    def column_headers(self) -> tuple[str, ...]:
        return "Model", METRICS[self.metric_name].label, "AUC", "Against the best", "Tuned to"

    @property
    def caption_text(self) -> str:
        prefix = "" if self.is_finished else "Not finished. "
        baseline_note = "The mean is the no-information baseline."
        if self.class_count:
            baseline_note = "Majority rule is the baseline (no-information rate)."
        return (
            f"{prefix}Measured {self.method_description}. The lowest of several errors is "
            f"optimistically biased by having been picked. {baseline_note}"
        )
