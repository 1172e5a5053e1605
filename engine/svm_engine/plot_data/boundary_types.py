"""Data classes of a boundary plot, and the geometry functions that fill them.

A polyline is an ndarray of shape (point_count, 2) in which a row of NaN separates two lines.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from svm_engine.config.view_options import Extent
from svm_engine.core.array_types import Array
from svm_engine.data.labels import format_date_label
from svm_engine.data.table import Column
from svm_engine.pipeline.fitted_pipeline import PreprocessedData
from svm_engine.plot_data.density import DensityMap

_CATEGORY_JITTER = 0.3
_PADDING_FRACTION = 0.06
_QUANTILE_SAMPLE_SIZE = 5000


def make_empty_polyline() -> Array:
    """Return a polyline without points."""
    return np.empty((0, 2))


@dataclass(frozen=True)
class PlotAxis:
    """The title and tick format of one axis."""

    label: str
    levels: tuple[str, ...] = ()  # Category names, at positions 0, 1, 2, ...
    axis_type: str = "number"  # A column type, or "clock" for a time of day.

    @property
    def tick_formatter(self) -> Callable[[float], str] | None:
        """The formatter of a date or time axis; None for other axes."""
        if self.axis_type not in ("date", "clock"):
            return None
        return partial(format_date_label, time_only=self.axis_type == "clock")


@dataclass(frozen=True, eq=False, kw_only=True)
class ScatterData:
    """Training rows as points.

    Attributes
    ----------
    xy : ndarray of shape (point_count, 2)
    labels : ndarray of shape (point_count,)
        Class indices; on a regression surface, the targets scaled to [0, 1].
    support_mask, error_mask : ndarray of bool, shape (point_count,)
        Support vectors and misclassified rows.
    row_indices : ndarray of shape (point_count,)
        Indices into the training table.
    """

    xy: Array
    labels: Array
    support_mask: Array
    error_mask: Array
    row_indices: Array

    def select_points(self, indices: Array) -> ScatterData:
        """Return a subset of the points.

        Parameters
        ----------
        indices : ndarray of shape (selected_count,)
            Indices into `xy`.
        """
        return ScatterData(
            xy=self.xy[indices],
            labels=self.labels[indices],
            support_mask=self.support_mask[indices],
            error_mask=self.error_mask[indices],
            row_indices=self.row_indices[indices],
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisionSurface:
    """The model over the visible area. Image rows run from the bottom to the top.

    Attributes
    ----------
    extent : Extent
    class_regions : ndarray of shape (height, width) or None
        The predicted class of each pixel.
    boundary_line, margin_lines, tube_outline, curve : ndarray of shape (point_count, 2)
        Polylines.
    color_values : ndarray of shape (height, width) or None
        In place of `class_regions`, the predicted target scaled to [0, 1].
    value_range : tuple of float
        The target values at color values 0 and 1.
    bayes_boundary : ndarray of shape (point_count, 2)
        The Bayes-optimal boundary, if the generating distribution is known.
    """

    extent: Extent
    class_regions: Array | None = None
    boundary_line: Array = field(default_factory=make_empty_polyline)
    margin_lines: Array = field(default_factory=make_empty_polyline)
    tube_outline: Array = field(default_factory=make_empty_polyline)
    curve: Array = field(default_factory=make_empty_polyline)
    color_values: Array | None = None
    value_range: tuple[float, float] = (0.0, 1.0)
    bayes_boundary: Array = field(default_factory=make_empty_polyline)


@dataclass(frozen=True, eq=False, kw_only=True)
class BoundaryPlotData:
    """Everything that a boundary plot draws, with a caption that says what it shows."""

    plot_type: Literal["curve", "plane", "slice", "projection"]
    caption: str
    x_axis: PlotAxis
    y_axis: PlotAxis
    points: ScatterData
    surface: DecisionSurface
    slice_input_names: tuple[str, ...] = ()  # The inputs offered as the axes of a slice.
    density: DensityMap | None = None  # If set, `points` holds only the isolated rows.
    all_points: ScatterData | None = None  # All the rows of `density`.


def build_plot_axis(column: Column) -> PlotAxis:
    """Describe the axis of an input.

    Parameters
    ----------
    column : Column
        The input column.
    """
    axis_type = "clock" if column.is_time_only else column.column_type
    return PlotAxis(column.name, column.levels, axis_type)


def compute_axis_positions(data: PreprocessedData, input_index: int, indices: Array) -> Array:
    """Compute the coordinates of rows on an input's axis, with jitter for a category.

    Parameters
    ----------
    data : PreprocessedData
        The training data.
    input_index : int
        Index into the input columns.
    indices : ndarray of shape (point_count,)
        Indices into `data.samples`.

    Returns
    -------
    ndarray of shape (point_count,)
        Raw values, with missing ones imputed.
    """
    samples = data.samples
    if samples.is_sparse:
        values = samples.X_raw[:, [input_index]].toarray()[indices, 0]
    else:
        values = samples.X_raw[indices, input_index]
    values = np.where(np.isnan(values), data.preprocessor.impute_values[input_index], values)
    if data.dataset.input_columns[input_index].levels:
        rng = np.random.default_rng(input_index)
        values += rng.uniform(-_CATEGORY_JITTER, _CATEGORY_JITTER, values.size)
    return values


def compute_padded_extent(xy: Array) -> Extent:
    """Return the padded bounding box of points, as (left, right, bottom, top).

    Parameters
    ----------
    xy : ndarray of shape (point_count, 2)
        The points to enclose.
    """
    low, high = np.array([(values.min(), values.max()) for values in xy.T]).T
    padding = np.where(high > low, _PADDING_FRACTION * (high - low), 1.0)
    return low[0] - padding[0], high[0] + padding[0], low[1] - padding[1], high[1] + padding[1]


def compute_clip_limit(values: Array, levels: list[float]) -> float:
    """Compute the largest absolute decision value to show.

    Parameters
    ----------
    values : ndarray of shape (row_count,)
        Decision values.
    levels : list of float
        Thresholds and margins, which must stay in view.

    Returns
    -------
    float
        Infinity, unless a few extreme values would compress the others.
    """
    magnitudes = np.abs(values)
    stride = magnitudes.size // _QUANTILE_SAMPLE_SIZE + 1
    upper_quartile = float(np.quantile(magnitudes[::stride], 0.75))
    limit = 4 * max(upper_quartile, *map(abs, levels), 0)
    return limit if 0 < 3 * limit < magnitudes.max() else np.inf


def compute_bin_centers(low: float, high: float, bin_count: int) -> Array:
    """Return the centers of equal bins, as an ndarray of shape (bin_count,).

    Parameters
    ----------
    low, high : float
        The outer edges.
    bin_count : int
        The number of bins.
    """
    return low + (np.arange(bin_count) + 0.5) * (high - low) / bin_count


def make_vertical_lines(levels: Iterable[float], start: float, end: float) -> Array:
    """Return a polyline of vertical lines.

    Parameters
    ----------
    levels : iterable of float
        The x coordinate of each line.
    start, end : float
        The y coordinates of their ends.
    """
    return join_polylines(np.array([[level, start], [level, end]]) for level in levels)


def join_polylines(lines: Iterable[Any]) -> Array:
    """Concatenate lines into one polyline, with a row of NaN after each.

    Parameters
    ----------
    lines : iterable of ndarray of shape (point_count, 2)
        The lines.
    """
    separator = np.full((1, 2), np.nan)
    parts = [part for line in lines for part in (line, separator)]
    return np.vstack([make_empty_polyline(), *parts])
