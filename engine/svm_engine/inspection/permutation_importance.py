"""Permutation importance of the inputs, measured on held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import diags_array

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.bag_of_words import WordColumn
from svm_engine.data.samples import Samples
from svm_engine.data.splits import sample_stratified
from svm_engine.inspection.refitting import compute_pooled_error, get_fold_params, refit_on_rows
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.result import AnalysisResult

_MAX_PERMUTED_INPUTS = 40
_PERMUTED_ROW_COUNT = 3000  # Over all folds. Fewer rows are repeated, and more are subsampled.


@dataclass(frozen=True, eq=False)
class PermutationImportance:
    """The increase in held-out error when each input is permuted, in decreasing order."""

    input_names: list[str]
    error_increase: Array
    total_input_count: int  # Exceeds len(input_names) if only the top-ranked were permuted.


def compute_permutation_importance(
    result: AnalysisResult, monitor: ProgressMonitor
) -> PermutationImportance:
    """Measure how much the held-out error increases when each input column is permuted.

    Parameters
    ----------
    result : AnalysisResult
        The model and its validation splits.
    monitor : ProgressMonitor
        Receives progress, and is checked for cancellation.

    Raises
    ------
    InputError
        If the data have no labels.
    """
    context = result.context
    rng = np.random.default_rng(0)
    if context.dataset.is_unlabeled:
        raise InputError(
            "Permutation importance is measured by errors, and no row is known to be an outlier."
        )
    inputs_by_name, total_count = run_cancellable(lambda: _group_inputs_by_column(result), monitor)
    baseline_parts = []
    permuted_parts: dict[str, list[PredictionSet]] = {name: [] for name in inputs_by_name}
    for model, test_samples, fraction in _iter_held_out_sets(result, monitor):
        row_count = int(_PERMUTED_ROW_COUNT * fraction) + 1
        if len(test_samples) > row_count:
            indices = sample_stratified(test_samples.y, row_count, 0)
        else:
            indices = np.arange(len(test_samples))
        indices = np.tile(indices, max(row_count // indices.size, 1))
        samples = test_samples.select_rows(indices)
        X_permuted = test_samples.X_raw[rng.permutation(indices)]
        baseline_parts.append(model.predict_samples(samples, monitor))
        for name, input_indices in inputs_by_name.items():
            monitor.raise_if_cancelled()
            X_raw = _replace_columns(samples.X_raw, X_permuted, input_indices)
            permuted_parts[name].append(
                model.predict_samples(replace(samples, X_raw=X_raw), monitor)
            )
    errors = np.array([compute_pooled_error(context, parts) for parts in permuted_parts.values()])
    error_increase = errors - compute_pooled_error(context, baseline_parts)
    order = np.argsort(-error_increase, kind="stable")
    names = list(inputs_by_name)
    return PermutationImportance(
        [names[index] for index in order], error_increase[order], total_count
    )


def _iter_held_out_sets(
    result: AnalysisResult, monitor: ProgressMonitor
) -> Iterator[tuple[FittedPipeline, Samples, float]]:
    """Yield each model, its held-out samples, and their fraction of all held-out samples."""
    context = result.context
    if result.validation and result.validation.uses_test_set and context.dataset.test:
        yield result.final_fit.model, context.dataset.test, 1.0
        return
    fold_params = get_fold_params(result)
    for fold_index, ((train_indices, test_indices), params) in enumerate(fold_params):
        monitor.report_progress(fold_index / len(fold_params))
        model = refit_on_rows(result, train_indices, params, monitor)
        yield model, context.training_data.samples.select_rows(test_indices), 1 / len(fold_params)


def _group_inputs_by_column(result: AnalysisResult) -> tuple[dict[str, list[int]], int]:
    """Return the inputs to permute by column name, and the column count before the limit.

    The words of a text column are permuted together.
    """
    data = result.context.training_data
    if len(data.dataset.input_columns) > _MAX_PERMUTED_INPUTS:
        input_indices = data.feature_ranking.input_indices
    else:
        input_indices = np.unique(data.preprocessor.input_indices)
    inputs_by_name: dict[str, list[int]] = {}
    for index in input_indices.tolist():
        column = data.dataset.input_columns[index]
        name = column.text_column_name if isinstance(column, WordColumn) else column.name
        inputs_by_name.setdefault(name, []).append(index)
    return dict(list(inputs_by_name.items())[:_MAX_PERMUTED_INPUTS]), len(inputs_by_name)


def _replace_columns(
    X: FeatureMatrix, X_source: FeatureMatrix, column_indices: list[int]
) -> FeatureMatrix:
    column_mask = np.isin(np.arange(X.shape[1]), column_indices)
    if isinstance(X, np.ndarray):
        return np.where(column_mask, X_source, X)
    X_kept = X @ diags_array((~column_mask).astype(float)).tocsr()
    X_replaced = X_source @ diags_array(column_mask.astype(float)).tocsr()
    return X_kept + X_replaced
