"""Immutable records of a document, for undo, the history and the project file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.view_options import ViewOptions

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ModelComparison
    from svm_engine.data.table import DataSplits
    from svm_engine.metrics.prediction_set import PredictionSet
    from svm_engine.pipeline.fitted_pipeline import FittedPipeline
    from svm_engine.pipeline.result import AnalysisResult, ValidationResult
    from svm_engine.search.search_result import SearchResult
    from svm_workbench.document.history import ModelHistory


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentState:
    """The options and validation results of a document, from which its model can be refitted.

    Attributes
    ----------
    validation : ValidationResult or None
        The validation result before any manual threshold.
    search : SearchResult or None
        The search that the heat map displays.
    is_tuned : bool
        Whether "Find the best model" produced the model.

    The other attributes are those of `DocumentBase`.
    """

    tables: DataSplits
    config: AnalysisConfig
    params: Hyperparameters | None = None
    validation: ValidationResult | None = None
    search: SearchResult | None = None
    is_tuned: bool = False
    has_params_after_search: bool = False
    has_ranges_after_search: bool = False
    comparison: ModelComparison | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class StoredFit:
    """The fitted model and its predictions, stored so that a project opens without a refit."""

    model: FittedPipeline
    training_predictions: PredictionSet
    validation_predictions: PredictionSet | None
    cv_validation: ValidationResult | None


@dataclass(frozen=True, eq=False, kw_only=True)
class DocumentSnapshot:
    """The source of a project file. It is safe to read on another thread."""

    state: DocumentState
    base_result: AnalysisResult | None
    result: AnalysisResult | None
    history: ModelHistory
    notes: str
    view: ViewOptions
    revision: tuple[object, ...]
