"""Binned kernel density estimates, for scatter plots in which points would overlap."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter

from svm_engine.config.view_options import Extent
from svm_engine.core.array_types import Array

MAX_SCATTER_POINTS = 2500

_GRID_SHAPE = np.array([140, 200])  # (height, width)
_MAX_FULL_RESOLUTION_CLASSES = 64  # More classes get a coarser grid.
_ISOLATION_THRESHOLD = 2.5  # A smoothed count, which includes the row itself.
_MAX_ISOLATED_POINTS = 700
_MAX_RARE_CLASS_ROWS = 300
_MAX_RARE_CLASS_FRACTION = 0.05  # Of the largest class.
_MIN_PEAK_COUNT = 25  # A smoothed count, so that a few rows never reach full intensity.


@dataclass(frozen=True, eq=False, kw_only=True)
class DensityMap:
    """The density of the rows in view. Image rows run from the bottom to the top.

    Attributes
    ----------
    extent : Extent
    row_count : int
    intensity : ndarray of shape (height, width)
        From 0, with no row nearby, to 1 at the peak of a class.
    class_indices : ndarray of shape (class_count,)
        The classes that have rows in view.
    class_fractions : ndarray of shape (class_count, height, width)
        The weight of each class in a pixel's color.
    peak_positions : ndarray of shape (class_count, 2)
        The x and y of each class's highest density.
    mean_color_values : ndarray of shape (height, width) or None
        In place of class colors, the local mean of continuous labels in [0, 1].
    isolated_indices : ndarray of shape (isolated_count,)
        The rows that are also drawn as points: isolated ones, and those of rare classes.
    """

    extent: Extent
    row_count: int
    intensity: Array
    class_indices: Array
    class_fractions: Array
    peak_positions: Array
    mean_color_values: Array | None
    isolated_indices: Array


def find_points_in_extent(xy: Array, extent: Extent) -> Array:
    """Return the indices of the points inside a rectangle, edges included.

    Parameters
    ----------
    xy : ndarray of shape (point_count, 2)
        The points.
    extent : Extent
        The rectangle.
    """
    left, right, bottom, top = extent
    x, y = xy.T
    return ((x >= left) & (x <= right) & (y >= bottom) & (y <= top)).nonzero()[0]


def estimate_density(
    xy: Array, labels: Array, extent: Extent, *, is_continuous: bool = False
) -> DensityMap:
    """Estimate each class's density on its own scale, so that a small class stays visible.

    Parameters
    ----------
    xy : ndarray of shape (point_count, 2)
        Points inside `extent`.
    labels : ndarray of shape (point_count,)
        Class indices, or color values in [0, 1].
    extent : Extent
        The area that the grid covers.
    is_continuous : bool, default=False
        Whether `labels` are color values. The points then form one class.

    Returns
    -------
    DensityMap
    """
    if is_continuous:
        class_sizes = np.array([len(xy)])
        layer_indices = np.zeros(len(xy), np.intp)
    else:
        class_sizes = np.bincount(labels)
        layer_indices = (np.cumsum(class_sizes > 0) - 1)[labels]
    class_indices = class_sizes.nonzero()[0]
    class_count = class_indices.size
    grid_scale = min(1, (_MAX_FULL_RESOLUTION_CLASSES / class_count) ** 0.5)
    shape = (_GRID_SHAPE * grid_scale).astype(int)
    flat_indices = layer_indices * shape.prod() + _compute_bin_indices(xy, extent, shape)
    bandwidth = _compute_bandwidth(len(xy) / class_count**0.5)
    counts = _compute_smoothed_counts(flat_indices, None, (class_count, *shape), bandwidth)
    mean_color_values = None
    if is_continuous:
        label_sums = _compute_smoothed_counts(flat_indices, labels, counts.shape, bandwidth)
        mean_color_values = (label_sums / np.maximum(counts, 1e-9))[0]
    # The fourth power lets the denser class dominate the color.
    class_weights = np.square(np.square(_normalize_counts(counts)))
    total_weight = class_weights.sum(axis=0)
    return DensityMap(
        extent=extent,
        row_count=len(xy),
        intensity=np.minimum(np.sqrt(np.sqrt(total_weight)), 1),
        class_indices=class_indices,
        class_fractions=(class_weights + 1e-20) / (total_weight + 1e-20 * class_count),
        peak_positions=_find_peak_positions(counts, extent),
        mean_color_values=mean_color_values,
        isolated_indices=_find_isolated_points(
            counts.ravel()[flat_indices], class_sizes[class_indices], layer_indices
        ),
    )


def _compute_bin_indices(xy: Array, extent: Extent, shape: Array) -> Array:
    def bin_values(values: Array, low: float, high: float, bin_count: int) -> Array:
        positions = (values - low) * (bin_count / (high - low))
        return np.minimum(positions.astype(np.intp), bin_count - 1)

    y_bins = bin_values(xy[:, 1], *extent[2:], shape[0])
    x_bins = bin_values(xy[:, 0], *extent[:2], shape[1])
    return y_bins * shape[1] + x_bins


def _compute_bandwidth(row_count: float) -> float:
    """Return the bandwidth in bins. It shrinks at the n^(-1/6) rate of a 2-D estimate."""
    return float(np.clip(2.2 * (10_000 / row_count) ** (1 / 6), 1.1, 2.6))


def _compute_smoothed_counts(
    flat_indices: Array, weights: Array | None, shape: tuple[int, ...], bandwidth: float
) -> Array:
    """Smooth the bin counts with a Gaussian scaled so that a row adds 1 to its own bin."""
    counts = np.bincount(flat_indices, weights, np.prod(shape)).reshape(shape).astype(np.float32)
    smoothed = gaussian_filter(counts, (0, bandwidth, bandwidth), truncate=3)
    return smoothed * (2 * np.pi * bandwidth**2)


def _normalize_counts(counts: Array) -> Array:
    """Scale each class to [0, 1]. The logarithmic half keeps tails visible beside a spike."""
    peaks = np.maximum(counts.max(axis=(1, 2), keepdims=True), _MIN_PEAK_COUNT)
    return (np.log1p(counts) / np.log1p(peaks) + counts / peaks) / 2


def _find_peak_positions(counts: Array, extent: Extent) -> Array:
    shape = counts.shape[1:]
    low, high = np.reshape(extent, (2, 2)).T
    y_bins, x_bins = np.unravel_index(counts.reshape(len(counts), -1).argmax(axis=1), shape)
    return low + (np.column_stack((x_bins, y_bins)) + 0.5) / shape[::-1] * (high - low)


def _find_isolated_points(local_counts: Array, class_sizes: Array, layer_indices: Array) -> Array:
    """Select up to `_MAX_ISOLATED_POINTS`: rare classes first, then the lowest `local_counts`."""
    max_rare_size = min(_MAX_RARE_CLASS_ROWS, _MAX_RARE_CLASS_FRACTION * class_sizes.max())
    rare_mask = (class_sizes <= max_rare_size)[layer_indices]
    candidates = (rare_mask | (local_counts < _ISOLATION_THRESHOLD)).nonzero()[0]
    order = np.lexsort((local_counts[candidates], ~rare_mask[candidates]))
    return np.sort(candidates[order[:_MAX_ISOLATED_POINTS]])
