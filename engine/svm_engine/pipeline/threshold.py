"""The decision threshold of a binary classifier, which is applied without refitting."""

from dataclasses import replace

import numpy as np

from svm_engine.core.errors import InputError
from svm_engine.metrics.curves import RocCurve
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.pipeline.result import AnalysisResult, ValidationResult
from svm_engine.pipeline.validation import score_predictions


def supports_threshold(result: AnalysisResult) -> bool:
    """Return whether `result` is a binary classification.

    Parameters
    ----------
    result : AnalysisResult
        A result with or without its validation.
    """
    context = result.context
    return context.dataset.task == "classification" and context.strategy.class_count == 2


def apply_threshold(result: AnalysisResult, threshold: float) -> AnalysisResult:
    """Return `result` with its predictions and error estimates at another threshold.

    Parameters
    ----------
    result : AnalysisResult
        A binary classification.
    threshold : float
        The lowest positive score: a probability for a calibrated model, else a decision value.

    Raises
    ------
    InputError
        If a probability is outside [0, 1].
    """
    final_fit = result.final_fit
    if final_fit.model.calibration and not 0 <= threshold <= 1:
        raise InputError(f"The threshold is a probability, from 0 to 1, not {threshold:g}.")

    def relabel_predictions(predictions: PredictionSet) -> PredictionSet:
        return replace(predictions, y_pred=(predictions.scores >= threshold).astype(np.intp))

    def rescore_validation(validation: ValidationResult | None) -> ValidationResult | None:
        if validation is None:
            return None
        predictions = relabel_predictions(validation.predictions)
        rescored = score_predictions(
            result.context, predictions, validation.estimate.method_description
        )
        return replace(validation, estimate=rescored.estimate, predictions=rescored.predictions)

    validation_predictions = final_fit.validation_predictions
    if validation_predictions is not None:
        validation_predictions = relabel_predictions(validation_predictions)
    final_fit = replace(
        final_fit,
        model=final_fit.model.with_threshold(threshold),
        training_predictions=relabel_predictions(final_fit.training_predictions),
        validation_predictions=validation_predictions,
    )
    return replace(
        result,
        final_fit=final_fit,
        validation=rescore_validation(result.validation),
        cv_validation=rescore_validation(result.cv_validation),
    )


def find_min_cost_threshold(result: AnalysisResult) -> float | None:
    """Find the minimum-cost threshold on held-out rows, never on the test set.

    Parameters
    ----------
    result : AnalysisResult
        A binary classification.

    Returns
    -------
    float or None
        None if there is neither a validation file nor a cross-validation.
    """
    validation = result.validation
    if validation and validation.uses_test_set:
        validation = result.cv_validation
    predictions = result.final_fit.validation_predictions
    if predictions is None and validation:
        predictions = validation.predictions
    if predictions is None:
        return None
    weights = result.context.metric.compute_sample_weights(predictions.y_true, predictions.weights)
    roc = RocCurve.from_scores(predictions.scores, predictions.y_true == 1, weights)
    return result.final_fit.model.clip_threshold(roc.min_cost_threshold)
