"""Error estimation of the whole training procedure, by resampling or on a test set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from svm_engine.config.analysis_config import MAX_SEED, ROW_ORDER, AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.core.text import truncate_middle
from svm_engine.data.splits import TrainTestSplit, make_cv_splits, make_holdout_split
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.parallel.tasks import ResultCallback, run_tasks
from svm_engine.pipeline.fitted_pipeline import FittedPipeline, PreprocessedData
from svm_engine.pipeline.leave_one_out import find_fast_leave_one_out_splits, predict_leave_one_out
from svm_engine.pipeline.result import FinalFit, ValidationResult
from svm_engine.pipeline.training_context import TrainingContext

# Returns the hyperparameters for one split's training rows.
type ParamSelector = Callable[[PreprocessedData, ProgressMonitor], Hyperparameters]

_MAX_NESTED_CV_ROWS = 2000  # with more, a hold-out is as reliable and six times cheaper
_MAX_CV_ROWS = 50_000  # the same limit for fixed hyperparameters
_MIN_PARALLEL_ROWS = 800  # a smaller fit mostly runs Python code, which holds the GIL
_DEFAULT_FOLD_COUNT = 10
_DEFAULT_OUTER_FOLD_COUNT = 5
_DEFAULT_HOLDOUT_FRACTION = 0.25
_SCALE_REFERENCE_ROWS = 300
_REPEAT_SEED_STRIDE = 7919
_REFITS_PER_FAST_PASS = 50  # fast leave-one-out takes about as long as this many refits


@dataclass(frozen=True, eq=False)
class ValidationPlan:
    """The outer splits, and the phrase that describes them to the user."""

    splits: Sequence[TrainTestSplit]
    method_description: str


def resolve_validation_method(
    config: AnalysisConfig, row_count: int, *, is_tuned: bool
) -> AnalysisConfig:
    """Set the default fold count or hold-out fraction, unless `config` has one.

    Parameters
    ----------
    config : AnalysisConfig
    row_count : int
        The number of training rows.
    is_tuned : bool
        Whether each split repeats the hyperparameter search.
    """
    if config.validation_folds or config.holdout_fraction:
        return config
    if row_count > (_MAX_NESTED_CV_ROWS if is_tuned else _MAX_CV_ROWS):
        return replace(config, holdout_fraction=_DEFAULT_HOLDOUT_FRACTION)
    fold_count = _DEFAULT_OUTER_FOLD_COUNT if is_tuned else _DEFAULT_FOLD_COUNT
    return replace(config, validation_folds=fold_count)


def build_validation_plan(
    context: TrainingContext, config: AnalysisConfig, *, is_tuned: bool
) -> ValidationPlan:
    """Split the training rows for validation.

    Parameters
    ----------
    context : TrainingContext
    config : AnalysisConfig
        The validation method, repeat count and seed. Deterministic splits are not repeated.
    is_tuned : bool
        Whether each split repeats the hyperparameter search.
    """
    samples = context.training_data.samples
    config = resolve_validation_method(config, len(samples), is_tuned=is_tuned)
    is_leave_one_out = config.validation_folds == "loo"
    is_time_ordered = samples.time_ranks is not None
    repeat_count = 1 if is_leave_one_out or is_time_ordered else config.repeat_count
    seeds = [
        (config.seed + _REPEAT_SEED_STRIDE * repeat) % (MAX_SEED + 1)
        for repeat in range(repeat_count)
    ]
    if config.holdout_fraction:
        splits = [make_holdout_split(samples, config.holdout_fraction, seed) for seed in seeds]
        test_size = splits[0][1].size
        method = "on the latest" if is_time_ordered else "on"
        method += f" {test_size:,} rows ({test_size / len(samples):.0%}) held out"
        if is_tuned:
            method += " of the search"
    else:
        fold_count = len(samples) if is_leave_one_out else int(config.validation_folds or 0)
        splits = [split for seed in seeds for split in make_cv_splits(samples, fold_count, seed)]
        if is_leave_one_out or all(test_indices.size == 1 for _, test_indices in splits):
            method = "by leave-one-out"
        else:
            method = f"by {len(splits) // repeat_count}-fold"
        if is_tuned:
            method += " nested cross-validation, which repeats the search without each fold"
        else:
            method += " cross-validation"
    if repeat_count > 1:
        method += f", {repeat_count} times over"
    return ValidationPlan(splits, method + _describe_split_constraints(context))


def _describe_split_constraints(context: TrainingContext) -> str:
    schema = context.dataset.schema
    clauses = []
    if schema.time_column:
        is_row_order = schema.time_column == ROW_ORDER
        order = "the rows" if is_row_order else f"'{truncate_middle(schema.time_column)}'"
        clauses.append(f", learning from the past in the order of {order}")
    if schema.group_column:
        clauses.append(f", with each '{truncate_middle(schema.group_column)}' kept whole")
    elif context.training_data.samples.groups is not None:
        clauses.append(", with copies of a row kept together")
    if context.dataset.tables.training.edits:
        clauses.append(", after rows were edited by hand")
    return "".join(clauses)


def score_predictions(
    context: TrainingContext, predictions: PredictionSet, method_description: str
) -> ValidationResult:
    """Estimate the error of held-out predictions, and of the no-information baseline.

    Parameters
    ----------
    context : TrainingContext
        Supplies the metric, and the dummy prediction if `predictions` has none.
    predictions : PredictionSet
    method_description : str
        The phrase that follows "Measured" in the summary.
    """
    dummy_predictions: Array | float | None = predictions.dummy_predictions
    if dummy_predictions is None:
        dummy_predictions = compute_dummy_prediction(context)
    estimate = context.metric.estimate_error(
        predictions.y_true,
        predictions.y_pred,
        predictions.weights,
        dummy_predictions,
        method_description,
        predictions.groups,
        predictions.design_effect,
    )
    return ValidationResult(estimate=estimate, predictions=predictions)


def compute_dummy_prediction(
    context: TrainingContext, train_indices: Array | slice = slice(None)
) -> float:
    """Compute the best constant prediction: a class index, or the mean target.

    Parameters
    ----------
    context : TrainingContext
    train_indices : ndarray or slice
        The training rows to use. The default is all of them.
    """
    samples = context.training_data.samples
    return context.metric.fit_dummy_prediction(
        samples.y[train_indices], samples.weights[train_indices]
    )


def attach_dummy_predictions(
    context: TrainingContext, predictions: PredictionSet, train_indices: Array
) -> PredictionSet:
    """In time order, attach a dummy prediction that is also fitted on past rows only.

    With shuffled folds that would bias the baseline: removing the test rows shifts the
    training rows' mean or majority away from them.

    Parameters
    ----------
    context : TrainingContext
    predictions : PredictionSet
        Of one split's test rows.
    train_indices : ndarray of shape (training_row_count,)
        That split's training rows.
    """
    if context.training_data.samples.time_ranks is None:
        return predictions
    dummy_prediction = compute_dummy_prediction(context, train_indices)
    return replace(
        predictions, dummy_predictions=np.full(predictions.row_indices.size, dummy_prediction)
    )


def validate_on_test_set(
    context: TrainingContext, model: FittedPipeline, monitor: ProgressMonitor
) -> ValidationResult:
    """Estimate the error of a model on the test set.

    Parameters
    ----------
    context : TrainingContext
        Its dataset must have a test set.
    model : FittedPipeline
    monitor : ProgressMonitor
    """
    assert context.dataset.test is not None
    predictions = model.predict_samples(context.dataset.test, monitor)
    return score_predictions(context, predictions, describe_test_set_validation(context))


def describe_test_set_validation(context: TrainingContext) -> str:
    """Return the method description of a validation on the test set of `context`.

    Parameters
    ----------
    context : TrainingContext
        Its dataset should have a test set.
    """
    description = f"on the {len(context.dataset.test or ()):,} test rows"
    if context.dataset.test_overlaps_training:
        description += ", which repeat training rows (a training error)"
    return description


def cross_validate(
    context: TrainingContext,
    plan: ValidationPlan,
    select_params: ParamSelector,
    final_fit: FinalFit,
    monitor: ProgressMonitor,
    *,
    is_tuned: bool,
) -> ValidationResult:
    """Preprocess, tune and fit on each split's training rows alone, and pool the test rows.

    Parameters
    ----------
    context : TrainingContext
    plan : ValidationPlan
    select_params : ParamSelector
        Called with each split's training rows.
    final_fit : FinalFit
        Sets the scale of the pooled decision values, and starts fast leave-one-out.
    monitor : ProgressMonitor
    is_tuned : bool
        Whether the result of `select_params` depends on the rows.
    """
    parts = []
    statuses = []
    if is_tuned:
        fast_mask = np.zeros(len(plan.splits), bool)
    else:
        fast_mask = find_fast_leave_one_out_splits(context, plan.splits, final_fit)
    if fast_mask.any():
        fast_splits = list(compress(plan.splits, fast_mask))
        fast_end = 1 / (1 + np.count_nonzero(~fast_mask) / _REFITS_PER_FAST_PASS)
        predictions, status = predict_leave_one_out(
            context, fast_splits, final_fit.model, monitor.create_subtask(0, fast_end)
        )
        parts.append(replace(predictions, is_cross_validated=True))
        statuses.append(status)
        monitor = monitor.create_subtask(fast_end, 1)
    refit_splits = list(compress(plan.splits, ~fast_mask))
    evaluator = _FoldEvaluator(context, select_params, final_fit)
    fold_results = evaluator.evaluate_splits(refit_splits, monitor, is_tuned=is_tuned)
    parts += [result.predictions for result in fold_results]
    statuses += [result.status for result in fold_results]
    fold_params = tuple(zip(refit_splits, (result.params for result in fold_results), strict=True))
    validation = score_predictions(
        context, PredictionSet.from_parts(parts), plan.method_description
    )
    is_leave_one_out = len(plan.splits[0][1]) == 1
    return replace(
        validation,
        fold_count=len(plan.splits),
        status=SolverStatus.combine_statuses(statuses),
        fold_params=() if is_leave_one_out else fold_params,
    )


@dataclass(frozen=True, eq=False)
class _FoldResult:
    params: Hyperparameters
    predictions: PredictionSet
    status: SolverStatus


@dataclass(frozen=True, eq=False)
class _FoldEvaluator:
    context: TrainingContext
    select_params: ParamSelector
    final_fit: FinalFit

    def evaluate_splits(
        self, splits: list[TrainTestSplit], monitor: ProgressMonitor, *, is_tuned: bool
    ) -> list[_FoldResult]:
        options = self.context.solver_options
        X = self.context.training_data.X
        row_count = X.shape[0]
        results: dict[int, _FoldResult] = {}
        if is_tuned or row_count < _MIN_PARALLEL_ROWS:
            max_concurrency = 1
        else:
            # Fits that are too small to use every core, or to fill the cache, run concurrently.
            bytes_per_fit = 12 * row_count**2 + 32 * X.size
            max_concurrency = options.cache_bytes // bytes_per_fit
        task_monitor = monitor if max_concurrency <= 1 else monitor.without_progress()

        def on_result(split_index: int, result: _FoldResult) -> None:
            results[split_index] = result
            monitor.report_progress(len(results) / len(splits))

        jobs = [(index, len(splits), split) for index, split in enumerate(splits)]
        run_tasks(self._evaluate_split, jobs, on_result, options, task_monitor, max_concurrency)
        return [results[index] for index in range(len(splits))]

    def _evaluate_split(
        self,
        job: tuple[int, int, TrainTestSplit],
        emit_result: ResultCallback,
        monitor: ProgressMonitor,
    ) -> None:
        split_index, split_count, (train_indices, test_indices) = job
        context = self.context
        subtask = monitor.create_subtask(split_index / split_count, (split_index + 1) / split_count)
        subtask.raise_if_cancelled()
        preprocessed = context.preprocess_subset(train_indices, subtask)
        params = self.select_params(preprocessed, subtask)
        fit_monitor = subtask if split_count == 1 else subtask.without_progress()
        model = context.fit(preprocessed, params, fit_monitor)
        decision_scale: Array | float = 1.0
        if params != self.final_fit.model.params:
            decision_scale = self._compute_decision_scale(model, train_indices)
        test_samples = context.training_data.samples.select_rows(test_indices)
        predictions = model.predict_samples(test_samples, subtask, decision_scale)
        predictions = attach_dummy_predictions(context, predictions, train_indices)
        emit_result(split_index, _FoldResult(params, predictions, model.svm.status))

    def _compute_decision_scale(self, model: FittedPipeline, train_indices: Array) -> Array | float:
        """Match the final model's decision values in magnitude, so that folds can be pooled."""
        if self.context.dataset.task == "regression":
            return 1.0
        row_indices = train_indices[:: train_indices.size // _SCALE_REFERENCE_ROWS + 1]
        X_raw = self.context.training_data.samples.X_raw[row_indices]
        fold_magnitude = np.abs(model.decision_function(X_raw)).mean(axis=0)
        final_decisions = self.final_fit.training_predictions.decision_values[row_indices]
        final_magnitude = np.abs(final_decisions).mean(axis=0)
        ratios = final_magnitude / np.maximum(fold_magnitude, 1e-300)
        return np.where((fold_magnitude > 0) & (final_magnitude > 0), ratios, 1.0)
