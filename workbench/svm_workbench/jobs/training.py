"""Jobs that fit, tune, compare and restore models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters, InitialParams
from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.document.state import DocumentState, StoredFit
from svm_workbench.jobs import preload
from svm_workbench.jobs.runner import ResultEmitter

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ModelComparison
    from svm_engine.data.role_inference import ExclusionReason
    from svm_engine.data.table import DataSplits
    from svm_engine.parallel.dask_executor import ClusterExecutor
    from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
    from svm_engine.pipeline.result import AnalysisResult
    from svm_engine.pipeline.training_context import TrainingContext
    from svm_engine.search.search_result import SearchResult

_DEBOUNCE_SECONDS = 0.15  # No validation starts while a slider is still moving.


@dataclass(frozen=True)
class ExclusionsReady:
    """The columns that are excluded by default, by name."""

    exclusion_reasons: dict[str, ExclusionReason]


@dataclass(frozen=True, kw_only=True)
class ContextReady:
    """The training context, and the parameter defaults that are derived from it."""

    context: TrainingContext
    default_search_ranges: dict[str, tuple[float, float]]
    parameter_scales: Mapping[str, float]
    default_params: Hyperparameters


@dataclass(frozen=True)
class SearchUpdated:
    """The candidates that have been scored so far."""

    search: SearchResult


@dataclass(frozen=True)
class ResultReady:
    """A fitted model, with or without its validation."""

    result: AnalysisResult
    is_tuned: bool = False  # Restored from a project, in which it was the result of a search.


@dataclass(frozen=True)
class ComparisonUpdated:
    """The methods that have been compared so far."""

    comparison: ModelComparison


@dataclass(frozen=True, kw_only=True)
class TrainingRequest:
    """The document's state at the time when a job was submitted."""

    tables: DataSplits
    config: AnalysisConfig
    params: Hyperparameters | None
    initial_params: InitialParams
    needs_context: bool  # Whether the document has not received `ContextReady` yet.
    scheduler_address: str  # Of a Dask cluster; empty to compute locally.


class TrainingService:
    """Keeps one `AnalysisPipeline`, and thus its cached stages, across jobs."""

    def __init__(self) -> None:
        self._cluster: ClusterExecutor | None = None

    def close(self) -> None:
        if self._cluster:
            self._cluster.shutdown()

    @cached_property
    def _analysis_pipeline(self) -> AnalysisPipeline:
        from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline

        return AnalysisPipeline()

    def fit(
        self,
        request: TrainingRequest,
        use_test_set: bool,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Fit and validate with fixed parameters, and emit `ResultReady` after each of the two."""
        context, params = self._prepare_context(request, monitor, emit_result)

        def on_partial_result(partial_result: SearchResult | AnalysisResult) -> None:
            emit_result(_wrap_partial_result(partial_result))
            monitor.cancel_event.wait(0 if use_test_set else _DEBOUNCE_SECONDS)

        config = request.config.with_fixed_params(params)
        result = self._analysis_pipeline.run_analysis(
            context, config, monitor, on_partial_result, use_test_set=use_test_set
        )
        self._emit_final_result(result, config, monitor, emit_result)

    def run_search(
        self, request: TrainingRequest, monitor: ProgressMonitor, emit_result: ResultEmitter
    ) -> None:
        """Tune, fit and validate, and emit `SearchUpdated` and `ResultReady` along the way."""
        context, _ = self._prepare_context(request, monitor, emit_result)

        def on_partial_result(partial_result: SearchResult | AnalysisResult) -> None:
            emit_result(_wrap_partial_result(partial_result))

        result = self._analysis_pipeline.run_analysis(
            context, request.config, monitor, on_partial_result
        )
        self._emit_final_result(result, request.config, monitor, emit_result)

    def run_comparison(
        self, request: TrainingRequest, monitor: ProgressMonitor, emit_result: ResultEmitter
    ) -> None:
        """Compare the SVM with other methods, and emit `ComparisonUpdated` along the way."""
        preload.wait_for_engine(monitor, include_deferred=True)
        from svm_engine.comparison.method_comparison import compare_models

        context, _ = self._prepare_context(request, monitor, emit_result)
        compare_models(
            self._analysis_pipeline,
            context,
            request.config,
            monitor,
            lambda comparison: emit_result(ComparisonUpdated(comparison)),
        )

    def restore_model(
        self,
        request: TrainingRequest,
        state: DocumentState,
        stored_fit: StoredFit | None,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Rebuild the result of a saved state, and emit `ResultReady`."""
        context, _ = self._prepare_context(request, monitor, emit_result)
        from svm_workbench.document.result_restoration import restore_result

        fit_monitor = monitor.create_subtask(0, 1, "Fitting")
        result = restore_result(self._analysis_pipeline, context, state, stored_fit, fit_monitor)
        self._emit_final_result(
            result, request.config, monitor, emit_result, is_tuned=state.is_tuned
        )

    def _prepare_context(
        self, request: TrainingRequest, monitor: ProgressMonitor, emit_result: ResultEmitter
    ) -> tuple[TrainingContext, Hyperparameters]:
        """Build the context, emit what the document lacks, and wait for the solver."""
        from svm_engine.data.role_inference import find_exclusion_reasons

        table = request.tables.training
        config = request.config
        params = request.params
        if request.needs_context:
            monitor.create_subtask(0, 0, "Preprocessing").report_progress(0)
            reasons = run_cancellable(lambda: find_exclusion_reasons(table, config.roles), monitor)
            emit_result(ExclusionsReady(reasons))
        self._set_scheduler(request.scheduler_address)
        context = self._analysis_pipeline.build_context(request.tables, config, monitor)
        if request.needs_context or params is None:
            if params is None:
                params = context.estimate_initial_params(config, request.initial_params)
            emit_result(
                ContextReady(
                    context=context,
                    default_search_ranges=context.get_default_search_ranges(config),
                    parameter_scales=context.get_parameter_scales(params.model),
                    default_params=params,
                )
            )
        preload.wait_for_solver(monitor)
        return context, params

    def _set_scheduler(self, address: str) -> None:
        from svm_engine.parallel.dask_executor import ClusterExecutor

        current_address = self._cluster.address if self._cluster else ""
        if address != current_address:
            cluster = ClusterExecutor(address) if address else None
            self.close()
            self._cluster = cluster
            pipeline = self._analysis_pipeline
            pipeline.solver_options = replace(pipeline.solver_options, executor=cluster)

    def _emit_final_result(
        self,
        result: AnalysisResult,
        config: AnalysisConfig,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
        *,
        is_tuned: bool = False,
    ) -> None:
        """Emit `result`; if it was validated on a test file, again with cross-validation added.

        The window shows the cross-validation beside the test result, or while that is hidden.
        """
        emit_result(ResultReady(result, is_tuned=is_tuned))
        if result.validation and result.validation.uses_test_set and not result.cv_validation:
            config = config.with_fixed_params(result.final_fit.model.params)
            cv_result = self._analysis_pipeline.run_analysis(
                result.context,
                config,
                monitor.create_subtask(1, 1),
                lambda _: None,
                use_test_set=False,
            )
            result = replace(result, cv_validation=cv_result.validation)
            emit_result(ResultReady(result, is_tuned=is_tuned))


def run_cluster_check_job(
    address: str, monitor: ProgressMonitor, emit_result: ResultEmitter
) -> None:
    """Connect to the Dask scheduler at `address`, and emit `address` on success."""
    preload.wait_for_engine(monitor)
    from svm_engine.parallel.dask_executor import check_cluster_connection

    check_cluster_connection(address, monitor)
    emit_result(address)


def _wrap_partial_result(
    partial_result: SearchResult | AnalysisResult,
) -> SearchUpdated | ResultReady:
    from svm_engine.pipeline.result import AnalysisResult

    if isinstance(partial_result, AnalysisResult):
        return ResultReady(partial_result)
    return SearchUpdated(partial_result)
