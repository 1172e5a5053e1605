"""Error and margin width as functions of C or ν, with the other parameters fixed."""

from dataclasses import dataclass, replace

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.inspection.submodel_details import compute_margin_width
from svm_engine.pipeline.preview_model import subsample_context
from svm_engine.pipeline.result import FinalFit
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.pipeline.validation import score_predictions


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationCurve:
    """Statistics of one model per parameter value. All arrays have shape (value_count,)."""

    parameter_name: str
    row_count: int
    parameter_values: Array  # Increasing.
    tuning_scores: Array  # Not error estimates, because the user chooses a value by them.
    training_errors: Array
    margin_widths: Array  # NaN where there is no single margin.
    support_vector_fractions: Array


def compute_validation_curve(
    context: TrainingContext,
    config: AnalysisConfig,
    params: Hyperparameters,
    monitor: ProgressMonitor,
) -> ValidationCurve:
    """Search the default range of C or ν on a subsample, and refit at each value.

    Parameters
    ----------
    context : TrainingContext
        The training data.
    config : AnalysisConfig
        Supplies the tuning folds and the seed.
    params : Hyperparameters
        The model, and the values of its other parameters.
    monitor : ProgressMonitor
        Checked for cancellation.

    Raises
    ------
    InputError
        For outlier detection, an instance-based model, or a model without parameters.
    """
    model_spec = params.model_spec
    if (
        model_spec.task == "novelty"
        or model_spec.is_instance_based
        or not model_spec.parameter_names
    ):
        raise InputError("This is drawn for an SVM with C or ν in classification or regression.")
    subsample = subsample_context(context)
    config = replace(config, use_analytic_params=False, search_ranges=()).with_fixed_params(params)
    config = replace(config, fixed_params=params.values[1:])
    search = subsample.search_hyperparameters(subsample.training_data, config, monitor)
    points = []
    for candidate in sorted(
        search.candidate_scores, key=lambda candidate: candidate.regularization
    ):
        score = search.candidate_scores[candidate].score
        if score is not None:
            statistics = _compute_training_statistics(subsample, candidate, monitor)
            points.append((candidate.regularization, score, *statistics))
    values, scores, training_errors, margin_widths, support_fractions = np.array(points).T
    return ValidationCurve(
        parameter_name=model_spec.parameter_names[0],
        row_count=len(subsample.training_data.samples),
        parameter_values=values,
        tuning_scores=scores,
        training_errors=training_errors,
        margin_widths=margin_widths,
        support_vector_fractions=support_fractions,
    )


def _compute_training_statistics(
    context: TrainingContext, params: Hyperparameters, monitor: ProgressMonitor
) -> tuple[float, float, float]:
    """Return the training error, the margin width and the fraction of support vectors."""
    model = context.fit(context.training_data, params, monitor)
    fit = FinalFit.from_model(context, model, monitor)
    margin_width = compute_margin_width(model, 0) if context.strategy.submodel_count == 1 else None
    error = score_predictions(context, fit.training_predictions, "").estimate.error
    support_fraction = model.svm.support_indices.size / len(context.training_data.samples)
    return error, margin_width or np.nan, support_fraction
