"""The result of an analysis: the final fit, the search and the validation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.row_selection import TableName
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.data.splits import TrainTestSplit
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.metrics.scoring import ErrorEstimate
from svm_engine.pipeline.fitted_pipeline import FittedPipeline, PreprocessedData
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.search.search_result import SearchResult


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationResult:
    """Predictions for rows that no step of training has seen, and their error estimate."""

    estimate: ErrorEstimate
    predictions: PredictionSet
    fold_count: int = 0  # zero for a test set
    status: SolverStatus = SolverStatus.CONVERGED  # combined over the folds' models
    # Each fold's split and hyperparameters, from which its model can be refitted.
    fold_params: tuple[tuple[TrainTestSplit, Hyperparameters], ...] = ()

    @property
    def uses_test_set(self) -> bool:
        return self.fold_count == 0

    @property
    def table_name(self) -> TableName:
        """The table that `predictions.row_indices` refers to."""
        return "test" if self.uses_test_set else "training"


@dataclass(frozen=True, eq=False, kw_only=True)
class FinalFit:
    """The model of all training rows, with its predictions for them and the validation file."""

    model: FittedPipeline
    preprocessed: PreprocessedData  # after feature selection
    training_predictions: PredictionSet
    validation_predictions: PredictionSet | None

    @classmethod
    def from_model(
        cls, context: TrainingContext, model: FittedPipeline, monitor: ProgressMonitor
    ) -> FinalFit:
        """Predict the training rows and the validation file of `context` with `model`."""
        preprocessed = context.training_data.select_features(model.params.selected_feature_count)
        validation = context.dataset.validation
        decisions = model.svm.decision_function(preprocessed.X, monitor)
        return cls(
            model=model,
            preprocessed=preprocessed,
            training_predictions=model.build_predictions(preprocessed.samples, decisions),
            validation_predictions=model.predict_samples(validation, monitor)
            if validation
            else None,
        )

    def get_dual_coefficients(self, submodel_index: int) -> Array:
        """Return one submodel's signed dual coefficients, of shape (training_row_count,)."""
        svm = self.model.svm
        beta = np.zeros(self.training_predictions.y_true.size)
        beta[svm.support_indices] = svm.get_submodel_coefficients(submodel_index)
        return beta

    @cached_property
    def outlier_order(self) -> Array:
        """Training row indices, most anomalous first. On the boundary, a larger alpha leads."""
        decisions = self.training_predictions.decision_values[:, 0]
        alpha = self.get_dual_coefficients(0) / self.training_predictions.weights
        return np.lexsort((-alpha, np.where(alpha > 0, np.minimum(decisions, 0), decisions)))


@dataclass(frozen=True, eq=False, kw_only=True)
class AnalysisResult:
    """A final fit, with the search that selected it and its validation."""

    context: TrainingContext
    final_fit: FinalFit
    search: SearchResult | None = None  # None for fixed hyperparameters
    validation: ValidationResult | None = None  # None until it is finished
    cv_validation: ValidationResult | None = None  # cross-validation, shown beside a test set's

    def get_top_outlier_row_numbers(self, count: int) -> list[int]:
        """Return the one-based table row numbers of the `count` most anomalous rows."""
        row_indices = self.context.training_data.samples.row_indices
        return (row_indices[self.final_fit.outlier_order[:count]] + 1).tolist()
