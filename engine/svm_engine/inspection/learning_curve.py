"""The learning curve: training and validation error by training set size."""

from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.splits import sample_stratified
from svm_engine.inspection.refitting import compute_pooled_error, get_fold_params, refit_on_rows
from svm_engine.pipeline.result import AnalysisResult

_MAX_SCORED_TRAINING_ROWS = 3000
_MAX_CURVE_FOLDS = 3
_TRAINING_FRACTIONS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class LearningCurve:
    """Training and validation error by training set size."""

    row_counts: Array
    training_errors: Array
    validation_errors: Array
    is_unbiased: bool  # Whether the parameters were chosen without the held-out rows.


def compute_learning_curve(result: AnalysisResult, monitor: ProgressMonitor) -> LearningCurve:
    """Refit on growing subsets of each validation split's training rows, with its parameters.

    Parameters
    ----------
    result : AnalysisResult
        The model and its validation splits.
    monitor : ProgressMonitor
        Receives progress, and is checked for cancellation.

    Raises
    ------
    InputError
        If no subset has enough rows for the model.
    """
    context = result.context
    samples = context.training_data.samples
    fold_params = get_fold_params(result)[:_MAX_CURVE_FOLDS]
    errors_by_row_count = {}
    for step, fraction in enumerate(_TRAINING_FRACTIONS):
        monitor.report_progress(step / len(_TRAINING_FRACTIONS))
        training_parts = []
        validation_parts = []
        try:
            for (train_indices, test_indices), params in fold_params:
                subset_size = int(fraction * train_indices.size)
                subset = sample_stratified(
                    samples.y[train_indices], subset_size, 0, min_per_stratum=2
                )
                indices = train_indices[subset]
                model = refit_on_rows(result, indices, params, monitor)
                scored_indices = indices[:: indices.size // _MAX_SCORED_TRAINING_ROWS + 1]
                training_parts.append(
                    model.predict_samples(samples.select_rows(scored_indices), monitor)
                )
                validation_parts.append(
                    model.predict_samples(samples.select_rows(test_indices), monitor)
                )
        except InputError:  # The subset has too few rows for this model.
            continue
        errors_by_row_count[indices.size] = (
            compute_pooled_error(context, training_parts),
            compute_pooled_error(context, validation_parts),
        )
    if not errors_by_row_count:
        raise InputError(f"There are too few rows ({len(samples):,}) to draw a learning curve.")
    training_errors, validation_errors = np.array(list(errors_by_row_count.values())).T
    return LearningCurve(
        row_counts=np.array(list(errors_by_row_count), float),
        training_errors=training_errors,
        validation_errors=validation_errors,
        is_unbiased=not result.search or bool(result.validation and result.validation.fold_params),
    )
