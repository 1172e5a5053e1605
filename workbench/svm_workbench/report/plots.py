"""The report's figures, rendered off-screen with the window's plot classes."""

import gc
from base64 import b64encode
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication
from shiboken6 import delete

from svm_engine.comparison.comparison_result import ComparisonEntry
from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_engine.inspection.evaluation import Evaluation
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.plot_data.boundary_types import BoundaryPlotData
from svm_engine.plot_data.histogram import ProjectionHistogram
from svm_engine.plot_data.residuals import ResidualPlotData
from svm_engine.search.search_result import SearchResult
from svm_workbench.plots import legends, roc
from svm_workbench.plots.base import Plot
from svm_workbench.plots.boundary import BoundaryPlot
from svm_workbench.plots.heat_map import SearchHeatMap
from svm_workbench.plots.histogram import HistogramPlot
from svm_workbench.plots.line_chart import CurvePlot
from svm_workbench.plots.plot_exporter import PlotExporter, encode_png
from svm_workbench.plots.residuals import ResidualPlot
from svm_workbench.plots.style import format_legend_entry
from svm_workbench.report.contents import ReportContents
from svm_workbench.report.report_input import ReportInput

type BackgroundTask = Callable[[], None]
# Short steps for the GUI thread. Each yields None, or a task that any thread must run to
# completion before the next step.
type RenderSteps[T] = Generator[BackgroundTask | None, None, T]

# (width, height) in pixels.
_BOUNDARY_SIZE = (660, 320)
_HEAT_MAP_SIZE = (660, 260)
_HISTOGRAM_SIZE = (660, 240)
_COMPARISON_SIZE = (440, 380)
_HALF_WIDTH_SIZE = (320, 270)


@dataclass(frozen=True, kw_only=True)
class ReportFigure:
    """One or more images, with a common title, legend and caption."""

    title: str
    caption: str
    legend_entries: list[str]  # Rich text, escaped by `format_legend_entry`.
    base64_images: list[str]  # PNG.
    size: tuple[int, int]  # Of each image.


@dataclass(frozen=True, kw_only=True)
class ReportFigures:
    """The figures of each report section."""

    search_plots: list[ReportFigure]
    model_plots: list[ReportFigure]
    curve_plots: list[ReportFigure]
    comparison_plots: list[ReportFigure]


type _PendingFigure = tuple[ReportFigure, list[QImage]]  # With the images still to be encoded.
type _FigureRenderer = Callable[[], _PendingFigure]


def render_figures(contents: ReportContents) -> RenderSteps[ReportFigures]:
    """Render one figure per step, and yield its PNG encoding as a background task."""
    figures = ReportFigures(search_plots=[], model_plots=[], curve_plots=[], comparison_plots=[])
    for section_figures, renderers in (
        (figures.search_plots, _iter_search_renderers(contents)),
        (figures.model_plots, _iter_model_renderers(contents)),
        (figures.curve_plots, _iter_curve_renderers(contents)),
        (figures.comparison_plots, _iter_comparison_renderers(contents)),
    ):
        for render in renderers:
            figure, images = render()
            gc.collect()  # Otherwise a worker thread might destroy the remaining Qt objects.
            section_figures.append(figure)
            yield partial(_encode_images, images, figure)
    return figures


def _encode_images(images: list[QImage], figure: ReportFigure) -> None:
    figure.base64_images.extend(b64encode(encode_png(image)).decode() for image in images)


def _render_figure(
    title: str, caption: str, legend: list[str], size: tuple[int, int], *plots: Plot
) -> _PendingFigure:
    figure = ReportFigure(
        title=title, caption=caption, legend_entries=legend, base64_images=[], size=size
    )
    return figure, [_render_and_delete(plot, size) for plot in plots]


def _render_and_delete(plot: Plot, size: tuple[int, int]) -> QImage:
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(*size)
    plot.show()
    plot.grab()  # An axis measures its tick labels only when it is painted.
    QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    image = PlotExporter(plot).to_image()
    delete(plot)
    return image


def _iter_search_renderers(contents: ReportContents) -> Iterator[_FigureRenderer]:
    search = contents.report_input.search
    if search and search.candidate_scores:
        yield partial(_render_heat_map, contents.report_input, search, use_tube_grid=False)
        if search.tube_grid:
            yield partial(_render_heat_map, contents.report_input, search, use_tube_grid=True)


def _iter_model_renderers(contents: ReportContents) -> Iterator[_FigureRenderer]:
    yield partial(_render_boundary, contents.report_input.result, contents.plot_data)
    if contents.histogram:
        yield partial(_render_histogram, contents.report_input.result, contents.histogram)
    if contents.residuals:
        yield partial(_render_residuals, contents.residuals)


def _iter_curve_renderers(contents: ReportContents) -> Iterator[_FigureRenderer]:
    evaluation = contents.evaluation
    if not roc.has_roc_curves(evaluation):
        return
    positive_class = truncate_middle(evaluation.result.context.dataset.class_names[-1])
    caption_prefix = f"{contents.metrics_title}, for '{positive_class}'."

    def render_threshold_curve(
        title: str, caption: str, show_curve: Callable[[roc.ThresholdPlot, Evaluation], list[str]]
    ) -> _PendingFigure:
        plot = roc.ThresholdPlot(title)
        legend = [*show_curve(plot, evaluation), format_legend_entry("●", None, "this model")]
        return _render_figure(title, f"{caption_prefix} {caption}", legend, _HALF_WIDTH_SIZE, plot)

    def render_calibration(title: str, caption: str, curve: tuple[Array, Array]) -> _PendingFigure:
        plot = CurvePlot(title)
        legend = roc.show_calibration(plot, curve)
        return _render_figure(title, f"{caption_prefix} {caption}", legend, _HALF_WIDTH_SIZE, plot)

    yield partial(render_threshold_curve, *legends.ROC_TEXTS, roc.show_roc)
    yield partial(
        render_threshold_curve, *legends.PRECISION_RECALL_TEXTS, roc.show_precision_recall
    )
    if evaluation.calibration_curve:
        yield partial(render_calibration, *legends.CALIBRATION_TEXTS, evaluation.calibration_curve)


def _iter_comparison_renderers(contents: ReportContents) -> Iterator[_FigureRenderer]:
    comparison = contents.report_input.comparison
    if comparison and any(entry.roc for entry in comparison.entries):
        yield partial(_render_comparison_roc, comparison.entries)


def _render_comparison_roc(entries: Sequence[ComparisonEntry]) -> _PendingFigure:
    title = "ROC curves of all the methods"
    plot = CurvePlot(title)
    legend = roc.show_comparison_roc(plot, entries)
    return _render_figure(title, legends.ROC_TEXTS[1], legend, _COMPARISON_SIZE, plot)


def _render_heat_map(
    report_input: ReportInput, search: SearchResult, *, use_tube_grid: bool
) -> _PendingFigure:
    result = report_input.result
    plot = SearchHeatMap()
    plot.show_search(search, use_tube_grid=use_tube_grid)
    legend = legends.build_search_legend(
        plot, search, is_unlabeled=result.context.dataset.is_unlabeled
    )
    if not report_input.is_chosen_by_search:
        plot.mark_current_params(result.final_fit.model.params)
        legend.append(format_legend_entry("◯", SearchHeatMap.CURRENT_COLOR, "this model"))
    title = "Grid-search heat map of the tube" if use_tube_grid else "Grid-search heat map"
    return _render_figure(title, legends.SEARCH_CAPTION, legend, _HEAT_MAP_SIZE, plot)


def _render_boundary(result: AnalysisResult, plot_data: BoundaryPlotData) -> _PendingFigure:
    dataset = result.context.dataset
    plot = BoundaryPlot()
    plot.show_plot_data(plot_data, len(dataset.class_names), reset_view=True)
    title = legends.BOUNDARY_TEXTS_BY_TASK[dataset.task][0]
    legend = legends.build_boundary_legend(plot_data, result, -1)
    return _render_figure(
        title, legends.format_static_caption(plot_data), legend, _BOUNDARY_SIZE, plot
    )


def _render_histogram(result: AnalysisResult, histogram: ProjectionHistogram) -> _PendingFigure:
    title, caption = legends.HISTOGRAM_TEXTS
    dataset = result.context.dataset
    plot = HistogramPlot()
    plot.show_histogram(histogram, len(dataset.class_names))
    submodel_count = result.context.strategy.submodel_count
    if submodel_count > 1:
        submodel_name = result.context.submodel_names[-1]
        caption += f" This is one of {submodel_count:,} binary classifiers: {submodel_name}."
    if not histogram.margin_levels:
        caption = "Each row's decision value, for each set of rows."
    legend = legends.build_histogram_legend(histogram, dataset)
    return _render_figure(title, caption, legend, _HISTOGRAM_SIZE, plot)


def _render_residuals(residuals: ResidualPlotData) -> _PendingFigure:
    title, caption = legends.RESIDUAL_TEXTS
    plots = [ResidualPlot(plots_residuals=False), ResidualPlot(plots_residuals=True)]
    for plot in plots:
        plot.show_residuals(residuals)
    legend = legends.build_residual_legend(residuals)
    return _render_figure(
        title, f"{residuals.split_name} rows. {caption}", legend, _HALF_WIDTH_SIZE, *plots
    )
