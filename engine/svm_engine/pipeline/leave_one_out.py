"""Fast leave-one-out validation of the rows whose removal leaves the preprocessing unchanged."""

from collections.abc import Sequence

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.leave_one_out import compute_leave_one_out_decisions
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.data.splits import TrainTestSplit
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.result import FinalFit
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.preprocessing.dense import DenseTransformer


def find_fast_leave_one_out_splits(
    context: TrainingContext, splits: Sequence[TrainTestSplit], final_fit: FinalFit
) -> Array:
    """Find the splits that `predict_leave_one_out` can evaluate.

    Parameters
    ----------
    context : TrainingContext
    splits : sequence of TrainTestSplit
        The validation splits.
    final_fit : FinalFit
        The model of all training rows.

    Returns
    -------
    ndarray of bool of shape (len(splits),)
        True if the split leaves out one row, without which the preprocessing is the same.
    """
    params = final_fit.model.params
    data = context.training_data
    transformer = data.preprocessor.transformers[0]
    single_row_mask = np.array(
        [test.size == 1 and train.size == len(data.samples) - 1 for train, test in splits]
    )
    has_other_fitted_steps = params.selected_feature_count or context.inner_seed is not None
    if (
        has_other_fitted_steps
        or not single_row_mask.any()
        or params.model in ("nu-svc", "one-class")
    ):
        return np.zeros_like(single_row_mask)
    if (
        data.samples.is_sparse
        or not isinstance(transformer, DenseTransformer)
        or context.scaling_method == "standard"
    ):
        return np.zeros_like(single_row_mask)
    has_categories = (transformer.level_codes != -1).any()
    if transformer.bin_edges or has_categories or np.isnan(data.samples.X_raw).any():
        return single_row_mask & _compare_refitted_preprocessors(context, splits, single_row_mask)
    # Min-max scaling changes only without a row that alone attains a feature's extreme.
    extreme_masks = [extreme == data.X for extreme in (data.X.min(axis=0), data.X.max(axis=0))]
    sole_extreme_mask = np.any(
        [(mask & (mask.sum(axis=0) == 1)).any(axis=1) for mask in extreme_masks], axis=0
    )
    return single_row_mask & ~sole_extreme_mask[[test[0] for _, test in splits]]


def _compare_refitted_preprocessors(
    context: TrainingContext, splits: Sequence[TrainTestSplit], single_row_mask: Array
) -> Array:
    """Refit the preprocessor, which is cheap, to see if medians, bins or rare categories change."""
    data = context.training_data

    def is_unchanged(train_indices: Array) -> bool:
        preprocessor = context.preprocess_subset(train_indices).preprocessor
        return np.array_equal(preprocessor.transform(data.samples.X_raw), data.X)

    return np.array(
        [
            is_single_row and is_unchanged(train_indices)
            for is_single_row, (train_indices, _) in zip(single_row_mask, splits, strict=True)
        ]
    )


def predict_leave_one_out(
    context: TrainingContext,
    splits: Sequence[TrainTestSplit],
    model: FittedPipeline,
    monitor: ProgressMonitor,
) -> tuple[PredictionSet, SolverStatus]:
    """Predict the row that each split leaves out, and return the fits' combined status too.

    Parameters
    ----------
    context : TrainingContext
    splits : sequence of TrainTestSplit
        Splits that `find_fast_leave_one_out_splits` accepted.
    model : FittedPipeline
        The model of all training rows.
    monitor : ProgressMonitor
    """
    samples = context.training_data.samples
    problem = SearchProblem(
        X=context.training_data.X,
        y=samples.y,
        weights=samples.weights,
        splits=splits,
        strategy=context.strategy,
        metric=context.metric,
    )
    decisions, status = compute_leave_one_out_decisions(
        problem, model.svm, model.params, context.solver_options, monitor
    )
    row_indices = np.concatenate([test_indices for _, test_indices in splits])
    return model.build_predictions(samples.select_rows(row_indices), decisions), status
