"""Points stored as a dense, centered matrix."""

from functools import cached_property

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry
from svm_engine.solver.points import (
    PackedRows,
    Points,
    TileFunction,
    fits_single_precision,
    to_contiguous_array,
)
from svm_engine.solver.sparse_panels import (
    PANEL_ROWS,
    compute_panel_product,
    pack_nonzeros,
    to_panels,
)
from svm_engine.solver.tiles import compute_tile_shape, get_scratch_buffer, multiply_transposed
from svm_engine.solver.vector_math import compute_dot

_MAX_PANEL_DENSITY = 0.2  # below this fraction of nonzeros, skipping zeros is faster than BLAS
_MIN_ROWS_FOR_PANELS = 2000  # with fewer rows, transposing costs more than it saves
_DENSITY_SAMPLE_SIZE = 128


@jit_entry
def _center_rows(
    X: Array, center: Array, row_indices: Array, out: Array, squared_norms: Array
) -> None:
    for i in range(row_indices.size):
        source_row = X[row_indices[i]]
        row = out[i]
        for k in range(row.size):
            row[k] = source_row[k] - center[k]
        squared_norms[i] = compute_dot(row, row, row.size)


class DensePoints(Points):
    """Centered copies of rows of a dense matrix.

    Parameters
    ----------
    X : ndarray of shape (row_count, feature_count)
    center : ndarray of shape (feature_count,)
        Subtracted from every row.
    dtype : type
        Requested precision. Double precision is used if the dot products would not fit it.
    row_indices : ndarray, optional
        Rows of `X` to use; all by default.
    """

    def __init__(
        self, X: Array, center: Array, dtype: type = np.float32, row_indices: Array | None = None
    ) -> None:
        super().__init__(len(X), row_indices)
        self._source = to_contiguous_array(X)
        self._center = np.array(center, np.float64)
        self.feature_count = self._source.shape[1]
        for candidate_dtype in (dtype, np.float64):
            self.X: Array = np.empty((len(self), self.feature_count), candidate_dtype)
            self.squared_norms = np.empty(len(self), candidate_dtype)
            _center_rows(self._source, self._center, self._row_indices, self.X, self.squared_norms)
            self.max_squared_norm = float(self.squared_norms.max(initial=0))
            if fits_single_precision(self.max_squared_norm):
                break

    @property
    def dot_product_cost(self) -> float:
        return self.feature_count * (_MAX_PANEL_DENSITY if self._uses_panels else 1)

    @cached_property
    def packed_rows(self) -> PackedRows:
        offsets = np.arange(len(self) + 1) * self.feature_count
        return self.X.ravel(), np.empty(0, np.int32), offsets[:-1], offsets[1:]

    def select_rows(self, row_indices: Array, dtype: type) -> Points:
        return DensePoints(self._source, self._center, dtype, self._row_indices[row_indices])

    def compute_dot_products(
        self, row_indices: Array | slice, other: Points, other_indices: Array | slice
    ) -> Array:
        assert isinstance(other, DensePoints)
        return multiply_transposed(self.X[row_indices], other.X[other_indices])

    def _build_uncached_tiles(
        self, row_indices: Array, column_indices: Array | None
    ) -> tuple[TileFunction, int, int]:
        if column_indices is None and self._transposed_panels is not None:
            height, width = compute_tile_shape(row_indices.size, self.feature_count, PANEL_ROWS)
            return (
                _build_panel_tile_function(self.X, row_indices, self._transposed_panels),
                height,
                width,
            )
        left = self.X[row_indices]
        right = self.X if column_indices is None else self.X[column_indices]

        def compute_tile(row_slice: slice, column_slice: slice) -> Array:
            return multiply_transposed(left[row_slice], right[column_slice])

        return compute_tile, *compute_tile_shape(row_indices.size, self.feature_count)

    @cached_property
    def _transposed_panels(self) -> Array | None:
        return to_panels(self.X) if self._uses_panels else None

    @cached_property
    def _uses_panels(self) -> bool:
        if len(self) < _MIN_ROWS_FOR_PANELS:
            return False
        sample = self.X[:: len(self) // _DENSITY_SAMPLE_SIZE]
        return bool(np.count_nonzero(sample) < _MAX_PANEL_DENSITY * sample.size)


def _build_panel_tile_function(X: Array, row_indices: Array, panels: Array) -> TileFunction:
    feature_indices, values, nonzero_counts = pack_nonzeros(X, row_indices)

    def compute_tile(row_slice: slice, column_slice: slice) -> Array:
        tile_counts = nonzero_counts[row_slice]
        tile = get_scratch_buffer("dots", len(tile_counts), len(X[column_slice]), X.dtype)
        tile_panels = panels[column_slice.start // PANEL_ROWS : column_slice.stop // PANEL_ROWS]
        compute_panel_product(
            feature_indices[row_slice], values[row_slice], tile_counts, tile_panels, tile
        )
        return tile

    return compute_tile
