"""Background computation of plot data: for the result, a preview model and the pinned model."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.view_options import ViewOptions
from svm_workbench.document.document import Document
from svm_workbench.jobs.plot_data import ModelPlotData, PlotDataCache
from svm_workbench.jobs.runner import JobRunner

if TYPE_CHECKING:
    from svm_engine.pipeline.result import AnalysisResult

MIN_PREVIEW_ROW_COUNT = 15_000  # With fewer rows, the full fit is about as fast as a preview.
_PREVIEW_DELAY_MS = 700  # Early in a search, the best candidate changes too often to draw each one.


class PlotScheduler(QObject):
    """Computes `ModelPlotData` for the result, or for a preview while a slow fit is running.

    Attributes
    ----------
    preview_params : Hyperparameters or None
        The parameters of the preview model, which is fitted to a subsample, or None.
    """

    result_plot_data_computed = Signal(object)  # For the result only. None if there is no result.
    plot_data_computed = Signal(object)  # For the result or a preview. None if there is neither.
    pinned_plot_data_computed = Signal(object)

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self._cache = PlotDataCache()
        self.runner = JobRunner("plots", self)
        self._pinned_runner = JobRunner("pinned", self)
        self._pinned_model: tuple[PlotDataCache, AnalysisResult] | None = None
        self._axes: object = None  # Of the latest plot data.
        self._pinned_axes: object = None
        self._pinned_view: ViewOptions | None = None  # Of the latest job for the pinned model.
        self.preview_params: Hyperparameters | None = None
        self._preview_timer = QTimer(self, singleShot=True, interval=_PREVIEW_DELAY_MS)
        self._preview_timer.timeout.connect(self.request_redraw)
        self.runner.message_received.connect(self._on_job_message)
        self._pinned_runner.message_received.connect(self._on_pinned_job_message)

    @property
    def is_busy(self) -> bool:
        return self.runner.is_busy or self._pinned_runner.is_busy

    def set_pinned_result(self, result: AnalysisResult | None) -> None:
        """Set the result to draw beside the current one. None unpins it."""
        self._pinned_model = (PlotDataCache(), result) if result else None
        self._pinned_view = None
        self._pinned_axes = self._axes
        self._pinned_runner.discard_jobs()
        self._redraw_pinned_model()

    def update_preview(self, *, is_searching: bool, is_fitting: bool) -> None:
        """Start, change or end the preview, according to the state of the model runner."""
        params = self._select_preview_params(is_searching=is_searching) if is_fitting else None
        if params == self.preview_params:
            return
        self.preview_params = params
        if not (is_searching and params):
            self.request_redraw()
        elif not self._preview_timer.isActive():
            self._preview_timer.start()

    def close(self) -> None:
        self._preview_timer.stop()
        self.runner.close()
        self._pinned_runner.close()

    def request_redraw(self) -> None:
        """Recompute the plot data for the document's current view."""
        document = self._document
        self._preview_timer.stop()
        if self.preview_params and document.context:
            job = partial(
                self._cache.compute_preview, document.context, self.preview_params, document.view
            )
            self.runner.submit(job, defer_cancel=True)
        elif result := document.result:
            job = partial(self._cache.compute_plot_data, result, document.view)
            self.runner.submit(job, defer_cancel=True)
        else:
            self.runner.discard_jobs()
            self.plot_data_computed.emit(None)
        if document.result is None:
            self.result_plot_data_computed.emit(None)
        self._redraw_pinned_model()

    def _redraw_pinned_model(self) -> None:
        """Use the document's view, but its zoom only if both plots have the same axes."""
        if self._pinned_model is None:
            return
        cache, result = self._pinned_model
        view = self._document.view
        view = replace(
            view,
            extent=view.extent if self._pinned_axes == self._axes else None,
            submodel_index=min(view.submodel_index, result.context.strategy.submodel_count - 1),
        )
        if view != self._pinned_view:
            self._pinned_view = view
            job = partial(cache.compute_plot_data, result, view)
            self._pinned_runner.submit(job, defer_cancel=True)

    def _select_preview_params(self, *, is_searching: bool) -> Hyperparameters | None:
        document = self._document
        context = document.context
        search = document.search
        result = document.result
        if context is None or not document.config.model_spec.has_sparse_solution:
            return None
        if is_searching and search and search.round_row_counts and search.best_params:
            return None if result and result.search else search.best_params
        is_fitted = result is not None and result.final_fit.model.params == document.params
        if is_fitted or len(context.training_data.samples) < MIN_PREVIEW_ROW_COUNT:
            return None
        return document.params

    def _on_job_message(self, message: object) -> None:
        if isinstance(message, ModelPlotData):
            self._axes = (message.plot_data.x_axis, message.plot_data.y_axis)
            self.plot_data_computed.emit(message)
            if not message.is_preview:
                self.result_plot_data_computed.emit(message)

    def _on_pinned_job_message(self, message: object) -> None:
        if isinstance(message, ModelPlotData):
            self._pinned_axes = (message.plot_data.x_axis, message.plot_data.y_axis)
            self.pinned_plot_data_computed.emit(message)
