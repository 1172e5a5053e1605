"""Comparison of each SVM kernel with the baseline methods, tuned and scored on the same splits."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from svm_engine.comparison.baseline_tuning import train_baseline
from svm_engine.comparison.baselines import Baseline, build_baselines
from svm_engine.comparison.comparison_result import ComparisonEntry, ModelComparison
from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.parameters import KERNELS
from svm_engine.core.array_types import Array
from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.core.text import format_number, truncate_middle
from svm_engine.data.dataset_shift import apply_holm_correction
from svm_engine.data.samples import Samples
from svm_engine.metrics.performance import ClassificationMetrics
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.metrics.scoring import ErrorRate
from svm_engine.parallel.threads import single_threaded_blas
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.pipeline.fitted_pipeline import is_wide_dataset
from svm_engine.pipeline.result import ValidationResult
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.pipeline.validation import (
    ValidationPlan,
    compute_dummy_prediction,
    describe_test_set_validation,
    resolve_validation_method,
    score_predictions,
)
from svm_engine.plot_data.thumbnails import ThumbnailGrid

type _EntryEvaluator = Callable[[str, ProgressMonitor], ComparisonEntry]


def compare_models(
    pipeline: AnalysisPipeline,
    context: TrainingContext,
    config: AnalysisConfig,
    monitor: ProgressMonitor,
    on_partial_result: Callable[[ModelComparison], None],
) -> ModelComparison:
    """Tune, validate and rank the SVM kernels and the baseline methods.

    Parameters
    ----------
    pipeline : AnalysisPipeline
        Runs the SVM analyses.
    context : TrainingContext
    config : AnalysisConfig
        Its kernel, fixed parameters, search ranges and numeric threshold are ignored.
    monitor : ProgressMonitor
    on_partial_result : callable
        Receives the comparison after each method.

    Raises
    ------
    InputError
        In outlier detection.
    """
    if context.dataset.task == "novelty":
        raise InputError("The other methods need a target. Choose one to compare them.")
    config = replace(
        config.resolve_model(context.dataset.task),
        fixed_params=(),
        search_ranges=(),
        use_analytic_params=False,
    )
    if not context.tunes_threshold:
        config = replace(config, threshold=None)
    if config.validation_folds == "loo":  # it would take one search per row
        config = replace(config, validation_folds=None)
    config = resolve_validation_method(config, len(context.training_data.samples), is_tuned=True)
    runner = _ComparisonRunner(pipeline, context, config)
    methods = list(runner.iter_methods())
    entries: list[ComparisonEntry] = []
    for index, (name, evaluate_method) in enumerate(methods):
        subtask = monitor.create_subtask(
            index / len(methods), (index + 1) / len(methods), f"Trying {name}"
        )
        subtask.report_progress(0)
        try:
            entries.append(_attach_roc(context, evaluate_method(name, subtask)))
        except InputError as error:
            entries.append(ComparisonEntry(name=name, note=str(error)))
        comparison = ModelComparison(
            entries=_rank_entries(context, entries),
            method_description=runner.method_description,
            metric_name=context.metric.name,
            class_count=len(context.dataset.class_names),
            is_finished=len(entries) == len(methods),
        )
        on_partial_result(comparison)
    return comparison


class _ComparisonRunner:
    def __init__(
        self, pipeline: AnalysisPipeline, context: TrainingContext, config: AnalysisConfig
    ) -> None:
        self._pipeline = pipeline
        self._context = context
        self._config = config
        self._thumbnail_grid = ThumbnailGrid.from_context(context)
        if context.dataset.test:
            plan = ValidationPlan([], describe_test_set_validation(context))
            self._test_sets = [context.dataset.test]
        else:
            plan = pipeline.get_validation_plan(context, config, is_tuned=True)
            samples = context.training_data.samples
            self._test_sets = [samples.select_rows(test_indices) for _, test_indices in plan.splits]
        self._train_indices = [train_indices for train_indices, _ in plan.splits]
        self.method_description = plan.method_description

    def iter_methods(self) -> Iterator[tuple[str, _EntryEvaluator]]:
        dataset = self._context.dataset
        yield "Majority rule" if dataset.class_names else "The mean", self._evaluate_dummy
        if dataset.schema.rule_column:
            yield f"Rule: {truncate_middle(dataset.schema.rule_column, 24)}", self._evaluate_rule
        for kernel in KERNELS.values():
            yield f"{kernel.label} SVM", partial(self._evaluate_svm, kernel.name)
        for baseline in build_baselines(dataset.task, self._config.seed):
            yield baseline.name, partial(self._evaluate_baseline, baseline)

    def _evaluate_svm(self, kernel: str, name: str, monitor: ProgressMonitor) -> ComparisonEntry:
        context = self._context
        config = self._config
        is_linear_svc = (
            kernel == "linear" and config.model == "c-svc" and not config.feature_selection
        )
        # Without a kernel, wide data gets the maximum-margin linear model instead of a search.
        uses_maximum_margin = is_linear_svc and is_wide_dataset(context.dataset)
        config = replace(config, kernel=None if uses_maximum_margin else kernel)
        result = self._pipeline.run_analysis(
            context, config, monitor.with_fixed_stage(), lambda _: None
        )
        model = result.final_fit.model
        plot_data = self._thumbnail_grid.build_plot_data(
            lambda X_raw: model.decision_rule.predict(model.decision_function(X_raw, monitor))
        )
        _, _, parameter_text = str(model.params).partition(", ")
        return ComparisonEntry(
            name=name,
            validation=result.validation,
            note=parameter_text,
            plot_data=plot_data,
            svm_selection=(config, model.params, result.search),
        )

    def _evaluate_baseline(
        self, baseline: Baseline, name: str, monitor: ProgressMonitor
    ) -> ComparisonEntry:
        # scikit-learn's fits cannot be interrupted, so a cancellation abandons their thread.
        return run_cancellable(partial(self._validate_baseline, baseline, name, monitor), monitor)

    def _validate_baseline(
        self, baseline: Baseline, name: str, monitor: ProgressMonitor
    ) -> ComparisonEntry:
        context = self._context
        config = self._config
        parts = []
        with single_threaded_blas():  # the matrices are small
            final_model = train_baseline(context, baseline, context.training_data, config, monitor)
            for index, test_samples in enumerate(self._test_sets):
                monitor.raise_if_cancelled()
                monitor.report_progress((index + 1) / (len(self._test_sets) + 1))
                model = final_model
                if self._train_indices:
                    preprocessed = context.preprocess_subset(self._train_indices[index])
                    model = train_baseline(context, baseline, preprocessed, config, monitor)
                parts.append(model.predict_samples(test_samples, monitor))
        note = ""
        if baseline.parameter_name:
            note = f"{baseline.parameter_label} = {format_number(final_model.param_value)}"
        return ComparisonEntry(
            name=name,
            validation=self._score_parts(parts),
            note=note,
            plot_data=self._thumbnail_grid.build_plot_data(final_model.predict),
        )

    def _evaluate_dummy(self, name: str, _: ProgressMonitor) -> ComparisonEntry:
        context = self._context
        is_time_ordered = (
            self._train_indices and context.training_data.samples.time_ranks is not None
        )
        parts = []
        for index, test_samples in enumerate(self._test_sets):
            train_indices = self._train_indices[index] if is_time_ordered else slice(None)
            prediction = compute_dummy_prediction(context, train_indices)
            parts.append(
                self._build_predictions(test_samples, np.full(len(test_samples), prediction))
            )
        if class_names := context.dataset.class_names:
            note = f"Always '{truncate_middle(class_names[int(prediction)])}'"
        else:
            note = f"Always {format_number(prediction)}"
        return ComparisonEntry(name=name, validation=self._score_parts(parts), note=note)

    def _evaluate_rule(self, name: str, _: ProgressMonitor) -> ComparisonEntry:
        parts = [
            self._build_predictions(test_samples, test_samples.rule_predictions)
            for test_samples in self._test_sets
            if test_samples.rule_predictions is not None
        ]
        if not parts:
            raise InputError("The test file does not have this column.")
        return ComparisonEntry(
            name=name, validation=self._score_parts(parts), note="As given in the table"
        )

    def _build_predictions(self, samples: Samples, y_pred: Array) -> PredictionSet:
        positive_class_index = len(self._context.dataset.class_names) - 1
        scores = (y_pred == positive_class_index).astype(float)
        return PredictionSet.from_samples(samples, scores[:, None], y_pred, scores)

    def _score_parts(self, parts: list[PredictionSet]) -> ValidationResult:
        predictions = PredictionSet.from_parts(parts)
        validation = score_predictions(self._context, predictions, self.method_description)
        return replace(validation, fold_count=len(self._train_indices))


def _attach_roc(context: TrainingContext, entry: ComparisonEntry) -> ComparisonEntry:
    if not (entry.validation and isinstance(context.metric, ErrorRate)):
        return entry
    class_count = len(context.dataset.class_names)
    metrics = ClassificationMetrics(entry.validation.predictions, context.metric, class_count)
    return replace(entry, roc=metrics.compute_roc())


def _rank_entries(
    context: TrainingContext, entries: list[ComparisonEntry]
) -> tuple[ComparisonEntry, ...]:
    """Sort by error, unconverged fits last, and test against the best with Holm's correction."""

    def get_sort_key(entry: ComparisonEntry) -> tuple[bool, float]:
        if entry.validation is None:
            return True, np.inf
        return (
            entry.validation.status is not SolverStatus.CONVERGED,
            entry.validation.estimate.error,
        )

    ranked = sorted(entries, key=get_sort_key)
    best, *others = (entry.validation.predictions for entry in ranked if entry.validation)
    raw_p_values = np.array([compute_paired_p_value(context, best, other) for other in others])
    p_values = apply_holm_correction(raw_p_values).tolist()
    tested = (
        replace(entry, p_value=p_value)
        for entry, p_value in zip(ranked[1:], p_values, strict=False)
    )
    return ranked[0], *tested, *ranked[1 + len(p_values) :]


def compute_paired_p_value(
    context: TrainingContext, first: PredictionSet, second: PredictionSet
) -> float:
    """Compute the two-sided p-value of the paired loss differences of two methods.

    For the unweighted error rate, this is McNemar's test with continuity correction.

    Parameters
    ----------
    context : TrainingContext
        Supplies the metric.
    first, second : PredictionSet
        Predictions for the same rows.
    """

    def compute_unit_losses(predictions: PredictionSet) -> Array:
        contributions = context.metric.compute_error_contributions(
            predictions.y_true, predictions.y_pred, predictions.weights
        )
        return np.bincount(predictions.sampling_unit_ids, contributions)

    differences = compute_unit_losses(first) - compute_unit_losses(second)
    differences = differences[np.abs(differences) > 1e-15 * np.abs(differences).max()]
    if differences.size == 0:
        return 1.0
    corrected_sum = max(abs(differences.sum()) - np.abs(differences).min(), 0)
    return float(2 * ndtr(-corrected_sum / np.linalg.norm(differences)))
