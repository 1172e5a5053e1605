"""Column summaries and histograms that are cheap enough to compute while a list scrolls."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_engine.data.table import Column

_MAX_BAR_COUNT = 16
_MAX_SAMPLE_SIZE = 5000
_MAX_TEXT_SAMPLE_SIZE = 500


def compute_histogram_heights(column: Column) -> Array:
    """Compute the bar heights of a small histogram from a sample of the rows.

    Parameters
    ----------
    column : Column
        Numbers and dates are binned by value, and texts by length. Categories get one bar each, the
        most frequent first.

    Returns
    -------
    ndarray of shape (bar_count,)
        Heights in [0, 1]. Empty if every sampled value is missing.
    """
    values = column.values
    if values.size > _MAX_SAMPLE_SIZE:
        values = values[np.random.default_rng(0).integers(values.size, size=_MAX_SAMPLE_SIZE)]
    values = values[~np.isnan(values)]
    if column.column_type == "text":
        codes = values[:_MAX_TEXT_SAMPLE_SIZE].astype(int).tolist()
        values = np.array([len(column.levels[code]) for code in codes])
    if values.size == 0:
        return values
    if column.column_type == "category":
        counts = np.sort(np.unique(values, return_counts=True)[1])[::-1][:_MAX_BAR_COUNT]
    else:
        offsets = values - values.min()
        has_bar_per_integer = offsets.max() < _MAX_BAR_COUNT and not (offsets % 1).any()
        if has_bar_per_integer:
            bar_indices = offsets
        else:
            bar_indices = np.minimum(offsets / offsets.max() * _MAX_BAR_COUNT, _MAX_BAR_COUNT - 1)
        counts = np.bincount(bar_indices.astype(np.intp))
    return counts / counts.max()


def format_column_summary(column: Column) -> str:
    """Summarize a column in one line: its first categories, its first text, or its range.

    Parameters
    ----------
    column : Column
        A column of any type.
    """
    if column.column_type == "category":
        level_names = ", ".join(truncate_middle(level, 20) for level in column.levels[:8])
        return f"{len(column.levels):,}: {level_names}"
    if column.column_type == "text":
        return " ".join(column.format_cell(0)[:80].split())
    if np.isnan(column.value_range[0]):
        return ""
    return " to ".join(
        column.format_value(bound) if column.column_type == "date" else f"{bound:.6g}"
        for bound in column.value_range
    )
