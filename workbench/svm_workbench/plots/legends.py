"""Titles, captions and legends of the plots, for both the window and the report.

A legend is a list of rich-text entries. The `*_TEXTS` constants are (title, caption) pairs.
"""

import re
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor

from svm_engine.core.text import format_number, truncate_middle
from svm_workbench.plots.boundary import BAYES_COLOR, SLACK_COLOR, TUBE_COLOR
from svm_workbench.plots.heat_map import SearchHeatMap
from svm_workbench.plots.histogram import PROBABILITY_COLOR
from svm_workbench.plots.style import (
    GRAY,
    format_colored_glyph,
    format_legend_entry,
    get_class_style,
    get_color_ramp,
    has_repeated_colors,
    make_translucent,
)

if TYPE_CHECKING:
    from svm_engine.data.dataset import Dataset
    from svm_engine.inspection.slack import SlackPlotData
    from svm_engine.pipeline.result import AnalysisResult
    from svm_engine.plot_data.boundary_types import BoundaryPlotData
    from svm_engine.plot_data.histogram import ProjectionHistogram
    from svm_engine.plot_data.residuals import ResidualPlotData
    from svm_engine.search.search_result import SearchResult

BOUNDARY_TEXTS_BY_TASK = {
    "classification": ("Decision boundary", "Where the model gives which prediction."),
    "regression": ("Fitted model", "What the model predicts for the training rows."),
    "novelty": ("Contour", "Rows outside the contour are flagged as outliers."),
}
HISTOGRAM_TEXTS = (
    "Histogram of projections",
    "How far each row lies from the boundary and the margins (-1 and +1). Classes that "
    "part cleanly in training but mix in the rows beneath mean the model has overfitted.",
)
RESIDUAL_TEXTS = (
    "Predictions and residuals",
    "Left: the true value against the prediction. Right: what the prediction missed by. "
    "A bend or a funnel means that the model errs more in some places than in others.",
)
ROC_TEXTS = (
    "ROC curve",
    "Each point is a threshold: how many cases it finds, against how many false alarms it raises.",
)
PRECISION_RECALL_TEXTS = (
    "Precision and recall",
    "Each point is a threshold: how often an alarm is right, against how many cases are found.",
)
CALIBRATION_TEXTS = (
    "Calibration",
    "Probabilities can be taken at their word where the points lie on the diagonal.",
)
SEARCH_CAPTION = (
    "Each tile is a parameter combination, coloured by its tuning score. The best score is "
    "optimistically biased, because it was picked for being best."
)
_MAX_CLASS_ENTRIES = 26


def format_class_legend_entry(class_index: int, class_names: tuple[str, ...]) -> str:
    """Format a class's legend entry. A negative `class_index` stands for all other classes."""
    color, _, glyph = get_class_style(class_index, len(class_names))
    text = truncate_middle(class_names[class_index], 20) if class_index >= 0 else "the rest"
    return format_legend_entry(glyph, color, text)


def build_boundary_legend(
    plot_data: BoundaryPlotData, result: AnalysisResult, submodel_index: int
) -> list[str]:
    """Build the legend of a boundary plot. A projection lists only its submodel's classes."""
    surface = plot_data.surface
    density = plot_data.density
    dataset = result.context.dataset
    model_spec = result.final_fit.model.params.model_spec
    class_names = dataset.class_names
    class_indices: Sequence[int] = range(len(class_names))
    if plot_data.plot_type == "projection" and model_spec.task == "classification":
        class_pair = result.context.strategy.get_class_pair(submodel_index)
        if min(class_pair) >= 0:  # A one-vs-rest submodel shows the rows of all classes.
            class_indices = class_pair
    entries = [
        format_class_legend_entry(index, class_names)
        for index in class_indices[-_MAX_CLASS_ENTRIES:]
    ]
    if len(entries) < len(class_indices):
        entries.append(f"and {len(class_indices) - len(entries)} more")
    if surface.color_values is not None:
        entries += _build_color_scale_entries(dataset.target.name or "", *surface.value_range)
    elif model_spec.task == "regression":
        entries.append(format_legend_entry("━", None, "prediction"))
    if surface.tube_outline.size and density:
        entries.append(format_legend_entry("╌", None, "tube"))
    elif surface.tube_outline.size:
        entries.append(format_legend_entry("■", TUBE_COLOR, "tube"))
    if model_spec.has_sparse_solution and not density:
        entries.append(format_legend_entry("◯", None, "support vector"))
    if class_names and not dataset.is_unlabeled and not density:
        entries.append(format_legend_entry("✕", None, "training error"))
    if model_spec.has_margins:
        entries.append(format_legend_entry("╌", None, "margin"))
    if surface.bayes_boundary.size:
        entries.append(format_legend_entry("┅", BAYES_COLOR, "best possible (Bayes)"))
    if density:
        point_label = "lone row or rare class" if density.class_indices.size > 1 else "lone row"
        entries += _build_density_entries(QColor(GRAY), point_label)
        if has_repeated_colors(len(class_names)):
            entries.append(format_legend_entry("⬤", None, "peak of a class"))
    return entries


def _build_color_scale_entries(target_name: str, low: float, high: float) -> list[str]:
    entries = [format_legend_entry("", None, truncate_middle(target_name, 20))]
    for step, rgb in enumerate(get_color_ramp(5).tolist()):
        value = low + step * (high - low) / 4
        entries.append(format_legend_entry("■", QColor(*rgb), format_number(value)))
    return entries


def format_slack_legend_entry(slack: SlackPlotData) -> str:
    """Format the legend entry of the slack discs or lines."""
    if slack.end_points is None:
        return format_legend_entry("⬤", SLACK_COLOR, "slack, by area")
    return format_legend_entry("━", SLACK_COLOR, "slack")


def _build_density_entries(color: QColor, point_label: str) -> list[str]:
    ramp = "".join(
        format_colored_glyph("■", make_translucent(color, alpha)) for alpha in (0.2, 0.5, 0.9)
    )
    return [
        ramp + format_legend_entry("", None, "few to many rows"),
        format_legend_entry("•", color, point_label),
    ]


def build_histogram_legend(
    histogram: ProjectionHistogram, dataset: Dataset, threshold_label: str = "threshold"
) -> list[str]:
    """Build the legend of the histogram of projections, without the classes that have no rows."""
    class_sizes = sum(
        band.bin_counts.sum(axis=1) for band in histogram.bands if band.bin_counts is not None
    )
    class_indices = compress(histogram.class_pair, class_sizes)  # type: ignore[arg-type]
    entries = [format_class_legend_entry(index, dataset.class_names) for index in class_indices]
    if histogram.probabilities is not None:
        entries.append(format_legend_entry("━", PROBABILITY_COLOR, "probability, 0 to 1"))
    if dataset.task == "novelty":
        entries.append(format_legend_entry("│", None, "rows to the left are flagged"))
    elif len(dataset.class_names) == 2:
        entries.append(format_legend_entry("│", None, threshold_label))
    if histogram.margin_levels:
        entries.append(format_legend_entry("╌", None, "margins"))
    if histogram.is_clipped:
        entries.append(format_legend_entry("", None, "end bars hold all beyond"))
    return entries


def build_residual_legend(residuals: ResidualPlotData) -> list[str]:
    """Build the common legend of the two residual plots."""
    entries = [format_legend_entry("━", None, "perfect prediction")]
    if residuals.epsilon is not None:
        entries.append(format_legend_entry("╌", None, "tube"))
    if residuals.residual_scatter.density:
        entries += _build_density_entries(get_class_style(0, 0)[0], "lone row")
    return entries


def build_search_legend(
    plot: SearchHeatMap, search: SearchResult, *, is_unlabeled: bool
) -> list[str]:
    """Build the legend of a heat map that already shows `search`."""
    title = "Tuning score (synthetic outliers)" if is_unlabeled else "Tuning score"
    entries = [format_legend_entry("", None, title)]
    entries += [format_legend_entry("■", color, score) for color, score in plot.get_color_scale()]
    if any(candidate.score is None for candidate in search.candidate_scores.values()):
        entries.append(format_legend_entry("■", SearchHeatMap.FAILED_COLOR, "no fit"))
    if search.latest_round_index:
        entries.append(format_legend_entry("", None, "pale: dropped by successive halving"))
    entries.append(format_legend_entry("☆", None, "best"))
    return entries


def format_static_caption(plot_data: BoundaryPlotData) -> str:
    """Return the caption without its sentences about clicking and zooming."""
    return re.sub(r" (Click a row|Zoom in) [^.]*\.", "", plot_data.caption)
