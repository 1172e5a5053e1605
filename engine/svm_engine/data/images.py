"""Detection and rendering of rows that are square grayscale images, such as digits."""

import math
import re
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.table import SparseColumn, Table

_SIDE_LENGTHS = range(8, 129)
_SAMPLE_SIZE = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class ImageLayout:
    """The mapping from table columns to the pixels of a square image."""

    pixel_column_names: tuple[str, ...]  # In row-major order.
    background_value: float  # Rendered white.
    foreground_value: float  # Rendered black.
    _pixel_cache: dict[Table, list[Array | None]] = field(default_factory=dict)

    def render_row(self, table: Table, row_index: int) -> Array:
        """Return a uint8 image of shape (side, side). 0 is black; a missing pixel is white."""
        if table not in self._pixel_cache:
            columns = map(table.find_column, self.pixel_column_names)
            self._pixel_cache[table] = [column.values if column else None for column in columns]
        pixels = np.array(
            [np.nan if values is None else values[row_index] for values in self._pixel_cache[table]]
        )
        contrast = self.foreground_value - self.background_value
        darkness = np.nan_to_num((pixels - self.background_value) / contrast).clip(0, 1)
        return np.rint(255 * (1 - darkness)).astype(np.uint8).reshape(math.isqrt(pixels.size), -1)


def detect_image_layout(table: Table, target: str | None) -> ImageLayout | None:
    """Detect a square number of similarly named columns whose vertical neighbors are correlated.

    Parameters
    ----------
    table : Table
        The table to inspect.
    target : str or None
        The name of the target column, which is not a pixel.

    Returns
    -------
    ImageLayout or None
        None if the rows are not images.
    """
    if isinstance(table.columns[len(table.columns) // 2], SparseColumn):
        return None
    numeric_columns = (
        column
        for column in table.columns
        if column.column_type == "number" and column.name != target
    )
    runs = groupby(numeric_columns, lambda column: re.sub(r"\d+", "#", column.name))
    pixel_columns = max((list(columns) for _, columns in runs), key=len, default=[])
    side = math.isqrt(len(pixel_columns))
    if side not in _SIDE_LENGTHS or side**2 != len(pixel_columns):
        return None
    row_indices = np.unique(np.linspace(0, table.row_count - 1, _SAMPLE_SIZE).astype(int))
    pixels = np.nan_to_num(
        np.column_stack([column.values[row_indices] for column in pixel_columns])
    )
    # In a spectrum, the mean squared difference grows with the lag. In an image, it is smaller at
    # a lag of one line than at half a line.
    line_difference, half_line_difference = (
        np.mean((pixels[:, lag:] - pixels[:, :-lag]) ** 2) for lag in (side, side // 2)
    )
    if not line_difference < 0.7 * half_line_difference:
        return None
    low = float(pixels.min())
    high = float(pixels.max())
    names = tuple(column.name for column in pixel_columns)
    # In handwriting the minimum is the blank background; in a photograph the maximum is white.
    if np.mean(pixels == low) > 0.3:
        return ImageLayout(pixel_column_names=names, background_value=low, foreground_value=high)
    return ImageLayout(pixel_column_names=names, background_value=high, foreground_value=low)
