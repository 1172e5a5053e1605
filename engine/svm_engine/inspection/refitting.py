"""Refitting and scoring of a result's model on its validation splits."""

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.splits import TrainTestSplit, make_cv_splits
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.pipeline.validation import score_predictions

_MAX_FOLD_COUNT = 5


def get_fold_params(result: AnalysisResult) -> list[tuple[TrainTestSplit, Hyperparameters]]:
    """Return up to five validation splits, each with the parameters chosen for it.

    Parameters
    ----------
    result : AnalysisResult
        If it was validated on a test file or by leave-one-out, it has no usable splits, so five
        new folds are paired with the final model's parameters.
    """
    if result.validation and result.validation.fold_params:
        return list(result.validation.fold_params[-_MAX_FOLD_COUNT:])
    splits = make_cv_splits(result.context.training_data.samples, _MAX_FOLD_COUNT, 0)
    return [(split, result.final_fit.model.params) for split in splits]


def refit_on_rows(
    result: AnalysisResult, indices: Array, params: Hyperparameters, monitor: ProgressMonitor
) -> FittedPipeline:
    """Fit the preprocessing and the model on a subset of the training rows.

    Parameters
    ----------
    result : AnalysisResult
        Supplies the data, and the threshold if the user set one.
    indices : ndarray of shape (row_count,)
        Indices into the training samples.
    params : Hyperparameters
        The parameters to fit with.
    monitor : ProgressMonitor
        Checked for cancellation.
    """
    subset = result.context.preprocess_subset(indices, monitor)
    model = result.context.fit(subset, params, monitor.without_progress())
    threshold = result.final_fit.model.threshold
    if threshold is not None and not result.context.tunes_threshold:
        return model.with_threshold(threshold)
    return model


def compute_pooled_error(context: TrainingContext, parts: list[PredictionSet]) -> float:
    """Score the concatenated predictions of several folds.

    Parameters
    ----------
    context : TrainingContext
        Supplies the metric.
    parts : list of PredictionSet
        The predictions of each fold.
    """
    return score_predictions(context, PredictionSet.from_parts(parts), "").estimate.error
