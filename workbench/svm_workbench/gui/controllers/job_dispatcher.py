"""Submission of the document's background jobs, and handling of their messages."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.cancellation import wait_for_cancellable_calls
from svm_engine.core.errors import InputError
from svm_engine.core.progress import Progress
from svm_workbench.document.document import Document
from svm_workbench.document.state import DocumentState, StoredFit
from svm_workbench.gui.controllers.plot_scheduler import PlotScheduler
from svm_workbench.gui.controllers.table_loader import TableLoader
from svm_workbench.jobs import training
from svm_workbench.jobs.runner import JobFailure, JobFunction, JobRunner


class JobDispatcher(QObject):
    """Owns the document and the job runners, and stores job results in the document.

    Attributes
    ----------
    is_searching, is_comparing : bool
        Whether the current model job is a search, or a comparison.
    superseded_result : AnalysisResult or None
        The result that was displayed when the search started.
    scheduler_address : str
        The Dask scheduler for tuning and validation, or "" to run them locally.
    """

    progress_reported = Signal(object)
    activity_changed = Signal()
    plot_data_computed = Signal(object)  # None if there is no model to draw.
    tab_result_received = Signal(object)  # A message from the job of `submit_tab_job`.
    status_reported = Signal(str)  # Confirms a completed action.
    error_reported = Signal(str)  # An action left the document unchanged. "" clears the message.

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document = Document()
        self.is_searching = False
        self.is_comparing = False
        self.superseded_result: object = None
        self.scheduler_address = ""
        self._training_service = training.TrainingService()
        self.plot_scheduler = PlotScheduler(self.document, self)
        self.table_loader = TableLoader(self.document, self)
        self._file_runner = self.table_loader.runner
        self._model_runner = JobRunner("models", self)
        self._tab_runner = JobRunner("tabs", self)
        self.export_runner = JobRunner("exports", self)
        self.plot_scheduler.result_plot_data_computed.connect(self.plot_data_computed)
        self.activity_changed.connect(self._sync_plot_scheduler)
        for runner in (self._file_runner, self.plot_scheduler.runner, self.export_runner):
            runner.message_received.connect(self._forward_progress_and_errors)
        self._tab_runner.message_received.connect(self._on_tab_message)
        self._model_runner.message_received.connect(self._on_model_message)
        self._model_runner.became_idle.connect(self._on_model_runner_idle)
        for signal in (
            self.table_loader.job_started,
            self._file_runner.became_idle,
            self.export_runner.became_idle,
        ):
            signal.connect(self.activity_changed)
        self.document.add_listener(self._sync_plot_scheduler, "params", "search", "result")
        self.document.add_listener(self.plot_scheduler.request_redraw, "result")

    @property
    def is_busy(self) -> bool:
        """Whether a job is running that Cancel can stop."""
        return self._file_runner.is_busy or self._model_runner.is_busy or self.export_runner.is_busy

    @property
    def is_idle(self) -> bool:
        """Whether no job is running, including plot and tab jobs."""
        return not (self.is_busy or self.plot_scheduler.is_busy or self._tab_runner.is_busy)

    def submit_tab_job(self, job: JobFunction | None) -> None:
        """Run a job for the visible tab. None discards the previous one."""
        if job:
            self._tab_runner.submit(job, defer_cancel=True)
        else:
            self._tab_runner.discard_jobs()

    def set_scheduler(self, address: str) -> None:
        """Set the Dask scheduler, and retry a failed fit, which the old one may have caused."""
        self.scheduler_address = address
        if self.document.error_message:
            self._start_fit()

    def cancel_jobs(self) -> None:
        self._file_runner.discard_jobs()
        self.export_runner.discard_jobs()
        self._model_runner.cancel_jobs()

    def close(self) -> None:
        for component in (
            self._file_runner,
            self._model_runner,
            self.plot_scheduler,
            self._tab_runner,
            self._training_service,
        ):
            component.close()
        wait_for_cancellable_calls()

    def _build_request(self, config: AnalysisConfig) -> training.TrainingRequest:
        document = self.document
        assert document.tables is not None
        return training.TrainingRequest(
            tables=document.tables,
            config=config,
            params=document.params,
            initial_params=document.initial_params,
            needs_context=document.context is None or not document.default_search_ranges,
            scheduler_address=self.scheduler_address,
        )

    def _start_fit(self, *, defer_cancel: bool = False, use_test: bool = False) -> None:
        self.is_searching = False
        self.is_comparing = False
        self.document.error_message = ""
        request = self._build_request(self.document.config)
        job = partial(self._training_service.fit, request, use_test)
        self._model_runner.submit(job, defer_cancel=defer_cancel)
        self.activity_changed.emit()

    def _start_search(self) -> None:
        document = self.document
        try:
            request = self._build_request(document.begin_search())
        except InputError as error:
            self.error_reported.emit(str(error))
            return
        self.is_searching = True
        self.is_comparing = False
        self.superseded_result = document.result
        self._model_runner.submit(partial(self._training_service.run_search, request))
        document.emit_changed("config", "params", "search", "result")
        self.activity_changed.emit()

    def _start_comparison(self) -> None:
        self.is_searching = False
        self.is_comparing = True
        self.document.comparison = None
        request = self._build_request(self.document.config)
        self._model_runner.submit(partial(self._training_service.run_comparison, request))
        self.document.emit_changed("history")
        self.activity_changed.emit()

    def _start_restore(self, state: DocumentState, stored_fit: StoredFit | None) -> None:
        if state.params is None or not (state.validation or stored_fit):
            self._start_fit()
            return
        self.is_searching = False
        self.is_comparing = False
        request = self._build_request(state.config)
        self._model_runner.submit(
            partial(self._training_service.restore_model, request, state, stored_fit)
        )
        self.activity_changed.emit()

    def _show_candidate(self, params: Hyperparameters) -> None:
        document = self.document
        document.set_params(params)
        if document.tuned_result and document.tuned_result.final_fit.model.params == params:
            self._discard_model_jobs()
            document.error_message = ""
            document.set_result(document.tuned_result)
            document.emit_changed("result")
        else:
            self._start_fit()

    def _discard_model_jobs(self) -> None:
        self._model_runner.discard_jobs()
        self.is_searching = False
        self.is_comparing = False

    def _sync_plot_scheduler(self) -> None:
        self.plot_scheduler.update_preview(
            is_searching=self.is_searching, is_fitting=self._model_runner.is_busy
        )

    def _forward_progress_and_errors(self, message: object) -> None:
        match message:
            case Progress():
                self.progress_reported.emit(message)
            case JobFailure(error_message):
                self.error_reported.emit(error_message)

    def _on_tab_message(self, message: object) -> None:
        if isinstance(message, JobFailure):
            self.error_reported.emit(message.message)
        else:
            self.tab_result_received.emit(message)

    def _on_model_message(self, message: object) -> None:
        document = self.document
        match message:
            case Progress():
                self.progress_reported.emit(message)
            case training.ExclusionsReady(exclusion_reasons):
                document.exclusion_reasons = exclusion_reasons
                document.emit_changed("config")
            case training.ContextReady():
                document.context = message.context
                document.default_search_ranges = message.default_search_ranges
                document.parameter_scales = message.parameter_scales
                document.params = document.params or message.default_params
                document.emit_changed("config", "params")
            case training.SearchUpdated(search):
                document.search = search
                document.has_params_after_search |= search.best_params is not None
                document.emit_changed("search")
            case training.ResultReady(result, is_tuned):
                document.set_result(result, is_tuned=is_tuned or self.is_searching)
                if result.validation and document.context not in (None, result.context):
                    document.context = result.context  # A row edit leaves the old context behind.
                    document.emit_changed("config")
                document.emit_changed("params", "result")
            case training.ComparisonUpdated(comparison):
                document.comparison = comparison
                if comparison.is_finished and document.tables:
                    document.history.add_comparison(comparison, document.tables, document.config)
                document.emit_changed("history")
            case JobFailure(error_message):
                self._on_model_job_failed(error_message)

    def _on_model_job_failed(self, error_message: str) -> None:
        """Report a failure. A row edit that caused it is reverted, to keep the plot editable."""
        document = self.document
        fitted_table = None
        if document.result and not self.is_searching:
            fitted_table = document.result.context.dataset.tables.training
        if self.is_comparing:
            self.error_reported.emit(error_message)
        elif fitted_table is None or fitted_table is document.training_table:
            self.is_searching = False
            document.set_error(error_message)
        elif not self._model_runner.has_pending_job:
            document.edit_rows(fitted_table)
            self._start_fit()
            self.error_reported.emit(f"That edit was taken back. {error_message}")

    def _on_model_runner_idle(self) -> None:
        """Recover from a cancelled job. A cancelled search displays its best candidate so far."""
        document = self.document
        was_searching = self.is_searching
        self.is_searching = False
        best_params = document.search.best_params if document.search else None
        # A comparison supersedes the job that validates the displayed model.
        needs_validation = self.is_comparing and not (
            document.result and document.result.validation
        )
        self.is_comparing = False
        if needs_validation:
            self._start_fit()
        elif was_searching and best_params and document.tuned_result is None:
            self._show_candidate(best_params)
        elif document.is_outdated:
            document.set_error("Cancelled before this model was fitted.")
        self.activity_changed.emit()
