"""The stages from tables and a configuration to a result: preprocess, search, fit, validate.

Each stage caches its latest results by its own inputs, so only stale stages are recomputed.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import fields, replace
from functools import partial
from typing import Any

from svm_engine.config.analysis_config import MIN_COST_THRESHOLD, AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.core.text import truncate_middle
from svm_engine.data.dataset import Dataset, build_dataset
from svm_engine.data.limits import MAX_ARRAY_VALUES
from svm_engine.data.table import DataSplits
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.fitted_pipeline import FittedPipeline, PreprocessedData
from svm_engine.pipeline.metric_selection import select_metric
from svm_engine.pipeline.result import AnalysisResult, FinalFit
from svm_engine.pipeline.training_context import TrainingContext, needs_cost_calibration
from svm_engine.pipeline.validation import (
    ValidationPlan,
    build_validation_plan,
    cross_validate,
    validate_on_test_set,
)
from svm_engine.search.search_result import SearchResult
from svm_engine.search.successive_halving import FIT_TIME_EXPONENT, estimate_search_time
from svm_engine.svm.feasibility import build_inseparable_error, check_row_limit
from svm_engine.svm.multiclass import (
    REST_CLASS_INDEX,
    MulticlassStrategy,
    OneVsRest,
    build_strategy,
)

type PartialResultCallback = Callable[[SearchResult | AnalysisResult], None]

_MAX_ONE_VS_ONE_CLASSES = 200


class AnalysisPipeline:
    """Runs analyses and caches their stages. It is not thread-safe.

    A numeric `AnalysisConfig.threshold` is not applied here; see `apply_threshold`.
    """

    def __init__(self, solver_options: SolverOptions | None = None) -> None:
        self.solver_options = solver_options or SolverOptions()
        self._caches: dict[str, dict[Hashable, Any]] = {}

    def build_context(
        self, tables: DataSplits, config: AnalysisConfig, monitor: ProgressMonitor | None = None
    ) -> TrainingContext:
        """Build and preprocess the dataset, and select the metric and the multiclass strategy."""
        dataset_key = (tables, config.roles, config.preprocessing)
        scaling_method = config.scale
        load_dataset = partial(
            run_cancellable, lambda: build_dataset(*dataset_key, monitor), monitor
        )
        dataset = self._get_or_compute("dataset", dataset_key, load_dataset, max_entries=1)
        config = config.resolve_model(dataset.task)
        preprocess_data = partial(
            run_cancellable,
            lambda: PreprocessedData.from_samples(dataset, dataset.training, scaling_method),
            monitor,
        )
        training_data = self._get_or_compute(
            "preprocessed", (dataset, scaling_method), preprocess_data, max_entries=1
        )
        if training_data.X.shape[1] == 0:
            raise InputError(
                "Every predictor is the same in all the training rows. Choose other predictors."
            )
        if config.threshold is not None and len(dataset.class_names) != 2:
            raise InputError(
                f"A threshold ({config.threshold}) needs exactly two classes, but the target has "
                f"{len(dataset.class_names):,}. Remove it, or use misclassification costs for "
                "more classes."
            )
        calibrates_probabilities = config.probability or needs_cost_calibration(dataset, config)
        tunes_threshold = config.threshold == MIN_COST_THRESHOLD
        context = TrainingContext(
            dataset=dataset,
            training_data=training_data,
            strategy=_select_multiclass_strategy(dataset, config),
            metric=select_metric(dataset, config),
            calibrates_probabilities=calibrates_probabilities,
            tunes_threshold=tunes_threshold,
            inner_seed=config.seed if calibrates_probabilities or tunes_threshold else None,
            requested_strategy_name=config.strategy,
            solver_options=self.solver_options,
        )
        # The later stages are keyed by the context's identity, so an equal one is reused.
        context_key = tuple(getattr(context, field.name) for field in fields(context))
        return self._get_or_compute("context", context_key, lambda: context, max_entries=1)

    def run_analysis(
        self,
        context: TrainingContext,
        config: AnalysisConfig,
        monitor: ProgressMonitor,
        on_partial_result: PartialResultCallback,
        *,
        use_test_set: bool = True,
    ) -> AnalysisResult:
        """Search the hyperparameters that `config` leaves open, then fit and validate.

        Parameters
        ----------
        context : TrainingContext
            From `build_context`.
        config : AnalysisConfig
            The model and the validation method.
        monitor : ProgressMonitor
            Progress and cancellation.
        on_partial_result : callable
            Receives snapshots of the search, and then the result without its validation.
        use_test_set : bool
            Whether to validate on the test set, if there is one, instead of by resampling.
        """
        config = context.apply_data_defaults(config)
        check_row_limit(config.model_spec, context.strategy, context.training_data.samples.y)
        if use_test_set and context.dataset.test is not None:
            plan = None
        else:
            plan = self.get_validation_plan(
                context, config, is_tuned=config.resolved_params is None
            )
        if config.resolved_params:
            return self._run_fixed(context, config, plan, monitor, on_partial_result)
        return self._run_with_search(context, config, plan, monitor, on_partial_result)

    def get_validation_plan(
        self, context: TrainingContext, config: AnalysisConfig, *, is_tuned: bool
    ) -> ValidationPlan:
        """Return the cached result of `build_validation_plan`."""
        key = (
            context.dataset,
            config.validation_folds,
            config.holdout_fraction,
            config.repeat_count,
            config.seed,
            is_tuned,
        )
        build_plan = partial(build_validation_plan, context, config, is_tuned=is_tuned)
        return self._get_or_compute("validation_plan", key, build_plan, max_entries=2)

    def fit(
        self, context: TrainingContext, params: Hyperparameters, monitor: ProgressMonitor
    ) -> FinalFit:
        """Fit `params` on all training rows, or return the cached fit."""

        def fit_final_model() -> FinalFit:
            model = context.fit(context.training_data, params, monitor)
            _check_separable(context, model)
            return FinalFit.from_model(context, model, monitor)

        return self._get_or_compute("fit", (context, params), fit_final_model)

    def _run_fixed(
        self,
        context: TrainingContext,
        config: AnalysisConfig,
        plan: ValidationPlan | None,
        monitor: ProgressMonitor,
        on_partial_result: PartialResultCallback,
    ) -> AnalysisResult:
        select_params = partial(_resolve_fixed_params, context, config)
        params = select_params(context.training_data, monitor)
        fit_end = 1 / (1 + _estimate_relative_refit_time(context, plan))
        final_fit = self.fit(context, params, monitor.create_subtask(0, fit_end, "Fitting"))
        result = AnalysisResult(context=context, final_fit=final_fit)
        on_partial_result(result)
        if plan is None:
            return replace(
                result, validation=validate_on_test_set(context, final_fit.model, monitor)
            )
        subtask = monitor.create_subtask(fit_end, 1, "Validating")
        is_tuned = config.use_analytic_params
        validation = self._get_or_compute(
            "validation",
            (context, params, is_tuned, plan),
            lambda: cross_validate(
                context, plan, select_params, final_fit, subtask, is_tuned=is_tuned
            ),
        )
        return replace(result, validation=validation)

    def _run_with_search(
        self,
        context: TrainingContext,
        config: AnalysisConfig,
        plan: ValidationPlan | None,
        monitor: ProgressMonitor,
        on_partial_result: PartialResultCallback,
    ) -> AnalysisResult:
        """With a single hold-out, one search on its training rows also serves the final model."""
        splits = plan.splits if plan else ()
        is_single_split = len(splits) == 1
        if is_single_split:
            train_indices, _ = splits[0]
            search_data = context.preprocess_subset(train_indices, monitor)
        else:
            search_data = context.training_data
        search_end, fit_end = _estimate_stage_ends(context, config, plan, len(search_data.samples))
        subtask = monitor.create_subtask(0, search_end, "Searching")
        search = context.search_hyperparameters(search_data, config, subtask, on_partial_result)
        del search_data  # free its memory for the fits
        subtask = monitor.create_subtask(search_end, fit_end, "Fitting")
        final_fit = self.fit(context, _get_best_params(search), subtask)
        result = AnalysisResult(context=context, final_fit=final_fit, search=search)
        on_partial_result(result)
        if plan is None:
            return replace(
                result, validation=validate_on_test_set(context, final_fit.model, monitor)
            )
        if is_single_split:
            fixed_config = config.with_fixed_params(final_fit.model.params)
            select_params = partial(_resolve_fixed_params, context, fixed_config)
        else:
            select_params = partial(_search_best_params, context, config)
        subtask = monitor.create_subtask(fit_end, 1, "Validating")
        validation = cross_validate(context, plan, select_params, final_fit, subtask, is_tuned=True)
        return replace(result, validation=validation)

    def _get_or_compute[Value](
        self, stage: str, key: Hashable, compute: Callable[[], Value], max_entries: int = 4
    ) -> Value:
        cache: dict[Hashable, Value] = self._caches.setdefault(stage, {})
        if key not in cache:
            cache[key] = compute()
            if len(cache) > max_entries:
                del cache[next(iter(cache))]
        return cache[key]


def _select_multiclass_strategy(dataset: Dataset, config: AnalysisConfig) -> MulticlassStrategy:
    """Fall back to one-vs-rest if the decision values of all class pairs would be too large."""
    row_count = len(dataset.training)
    class_count = len(dataset.class_names)
    if row_count * class_count > MAX_ARRAY_VALUES:
        raise InputError(
            f"{class_count:,} classes are too many for {row_count:,} rows. "
            "Merge classes, or use fewer rows."
        )
    supports_pairs = (
        class_count <= _MAX_ONE_VS_ONE_CLASSES
        and row_count * math.comb(class_count, 2) <= MAX_ARRAY_VALUES
    )
    strategy_name = config.strategy if supports_pairs else OneVsRest.name
    return build_strategy(dataset.task, class_count, strategy_name)


def _resolve_fixed_params(
    context: TrainingContext,
    config: AnalysisConfig,
    preprocessed: PreprocessedData,
    _: ProgressMonitor,
) -> Hyperparameters:
    params = context.resolve_analytic_params(config, preprocessed).resolved_params
    assert params is not None
    return params


def _search_best_params(
    context: TrainingContext,
    config: AnalysisConfig,
    preprocessed: PreprocessedData,
    monitor: ProgressMonitor,
) -> Hyperparameters:
    return _get_best_params(context.search_hyperparameters(preprocessed, config, monitor))


def _estimate_relative_refit_time(context: TrainingContext, plan: ValidationPlan | None) -> float:
    """Estimate the time of the plan's fits, relative to one fit on all rows."""
    if not plan:
        return 0
    row_count = len(context.training_data.samples)
    return sum(
        (train_indices.size / row_count) ** FIT_TIME_EXPONENT for train_indices, _ in plan.splits
    )


def _estimate_stage_ends(
    context: TrainingContext,
    config: AnalysisConfig,
    plan: ValidationPlan | None,
    search_row_count: int,
) -> tuple[float, float]:
    """Estimate the progress fractions at the end of the search and at the end of the fit."""
    search_time = estimate_search_time(config.model_spec, search_row_count)
    fit_time = len(context.training_data.samples) ** FIT_TIME_EXPONENT
    is_nested = plan is not None and len(plan.splits) > 1
    inner_search_time = search_time if is_nested else 0.0
    validation_time = (fit_time + inner_search_time) * _estimate_relative_refit_time(context, plan)
    total_time = search_time + fit_time + validation_time
    return search_time / total_time, (search_time + fit_time) / total_time


def _get_best_params(search: SearchResult) -> Hyperparameters:
    assert search.best_params is not None  # a search without a finished candidate has raised
    return search.best_params


def _check_separable(context: TrainingContext, model: FittedPipeline) -> None:
    statuses = model.svm.statuses
    if SolverStatus.INSEPARABLE not in statuses:
        return
    class_names = context.dataset.class_names
    negative, positive = (
        "the rest" if index == REST_CLASS_INDEX else f"'{truncate_middle(class_names[index])}'"
        for index in context.strategy.get_class_pair(statuses.index(SolverStatus.INSEPARABLE))
    )
    raise build_inseparable_error(f"The classes {positive} and {negative}", [model.params.kernel])
