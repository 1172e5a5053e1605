"""Jobs that compute the plot data of a result."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.view_options import ViewOptions
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.jobs import preload
from svm_workbench.jobs.runner import ResultEmitter

if TYPE_CHECKING:
    from svm_engine.data.images import ImageLayout
    from svm_engine.inspection.slack import SlackPlotData
    from svm_engine.inspection.submodel_details import SubmodelDetails
    from svm_engine.pipeline.result import AnalysisResult, FinalFit
    from svm_engine.pipeline.training_context import TrainingContext
    from svm_engine.plot_data.boundary_types import BoundaryPlotData
    from svm_engine.plot_data.histogram import ProjectionHistogram
    from svm_engine.plot_data.residuals import ResidualPlotData

type _SecondaryPlots = tuple[ProjectionHistogram | None, ResidualPlotData | None]


@dataclass(frozen=True, kw_only=True)
class ModelPlotData:
    """The data of all the plots of one result in one view."""

    result: AnalysisResult
    view: ViewOptions
    plot_data: BoundaryPlotData
    is_full_resolution: bool  # If False, a finer `plot_data` follows.
    histogram: ProjectionHistogram | None
    residuals: ResidualPlotData | None  # For regression, in place of `histogram`.
    submodel_details: SubmodelDetails
    slack: SlackPlotData | None  # Only if `view.show_slack`.
    images: ImageLayout | None
    is_preview: bool = False  # Fitted to a subsample, while the full fit is running.


class PlotDataCache:
    """Computes plot data, and caches the latest value of each part under its own key.

    A finished validation then recomputes only the histogram or residuals, and a zoom only the
    boundary plot.
    """

    def __init__(self) -> None:
        self._boundary_key: tuple[FinalFit, ViewOptions] | None = None
        self._boundary: BoundaryPlotData | None = None
        self._resolution_index = 0
        self._details_key: tuple[FinalFit, int] | None = None
        self._details: SubmodelDetails | None = None
        self._secondary_key: tuple[AnalysisResult, int] | None = None
        self._secondary_plots: _SecondaryPlots = (None, None)

    def compute_preview(
        self,
        context: TrainingContext,
        params: Hyperparameters,
        view: ViewOptions,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Fit a model to a subsample, and emit its `ModelPlotData` marked as a preview."""
        from svm_engine.pipeline.preview_model import fit_preview_model

        def emit_preview(plot_data: object) -> None:
            assert isinstance(plot_data, ModelPlotData)
            emit_result(replace(plot_data, is_preview=True))

        monitor = monitor.without_progress()
        preload.wait_for_solver(monitor)
        with suppress(InputError):  # The full fit reports the error, if it has it too.
            result = fit_preview_model(context, params, monitor)
            self.compute_plot_data(result, view, monitor, emit_preview)

    def compute_plot_data(
        self,
        result: AnalysisResult,
        view: ViewOptions,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Emit a `ModelPlotData` for each grid resolution, from the cached one to the finest."""
        from svm_engine.inspection.slack import build_slack_plot_data
        from svm_engine.plot_data.boundary import build_boundary_plot
        from svm_engine.plot_data.grid_evaluator import select_grid_resolutions

        context = result.context
        fit = result.final_fit
        if self._boundary is None or self._boundary_key != (fit, view):
            self._boundary = build_boundary_plot(context, fit, view, monitor, 0)
            self._boundary_key = (fit, view)  # Set afterwards, as the build can be cancelled.
            self._resolution_index = 0
        details = self._get_submodel_details(result, view.submodel_index)
        histogram, residuals = self._get_secondary_plots(result, view.submodel_index)
        last_index = len(select_grid_resolutions(fit.model)) - 1
        while True:
            boundary = self._boundary
            is_full_resolution = (
                self._resolution_index == last_index or boundary.plot_type == "projection"
            )
            slack = None
            if view.show_slack:
                slack = build_slack_plot_data(boundary, result, details, view.submodel_index)
            emit_result(
                ModelPlotData(
                    result=result,
                    view=view,
                    plot_data=boundary,
                    is_full_resolution=is_full_resolution,
                    histogram=histogram,
                    residuals=residuals,
                    submodel_details=details,
                    slack=slack,
                    images=context.dataset.image_layout,
                )
            )
            if is_full_resolution:
                return
            self._boundary = build_boundary_plot(
                context, fit, view, monitor, self._resolution_index + 1
            )
            self._resolution_index += 1

    def _get_submodel_details(self, result: AnalysisResult, submodel_index: int) -> SubmodelDetails:
        from svm_engine.inspection.submodel_details import describe_submodel

        key = (result.final_fit, submodel_index)
        if self._details is None or self._details_key != key:
            self._details = describe_submodel(result.context, result.final_fit, submodel_index)
            self._details_key = key
        return self._details

    def _get_secondary_plots(self, result: AnalysisResult, submodel_index: int) -> _SecondaryPlots:
        from svm_engine.plot_data.histogram import build_projection_histogram
        from svm_engine.plot_data.residuals import build_residual_plots

        key = (result, submodel_index)
        if self._secondary_key != key:
            if result.context.dataset.task == "regression":
                self._secondary_plots = (None, build_residual_plots(result))
            else:
                self._secondary_plots = (build_projection_histogram(result, submodel_index), None)
            self._secondary_key = key
        return self._secondary_plots
