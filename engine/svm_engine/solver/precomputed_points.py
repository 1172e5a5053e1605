"""Points represented by a precomputed kernel matrix."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry
from svm_engine.solver.points import Points, fits_single_precision, to_contiguous_array
from svm_engine.solver.tiles import get_scratch_buffer

_LOOKUP_COST = 32  # reading a value costs about as much as a dot product of this length


@jit_entry
def _gather_submatrix(K: Array, row_indices: Array, column_indices: Array, out: Array) -> None:
    for i in range(row_indices.size):
        source_row = K[row_indices[i]]
        out_row = out[i]
        for j in range(column_indices.size):
            out_row[j] = source_row[np.uint64(column_indices[j])]


class PrecomputedPoints(Points):
    """Points whose dot products are read from the square kernel matrix `K`."""

    def __init__(
        self, K: Array, dtype: type = np.float32, row_indices: Array | None = None
    ) -> None:
        super().__init__(len(K), row_indices)
        self._source = to_contiguous_array(K)
        self.feature_count = _LOOKUP_COST
        diagonal = K.diagonal()[self._row_indices]
        first_row = K[self._row_indices[0], self._row_indices]
        self.max_squared_norm = float(np.abs([diagonal, first_row]).max())
        self.squared_norms = diagonal.astype(
            dtype if fits_single_precision(self.max_squared_norm) else np.float64
        )

    def select_rows(self, row_indices: Array, dtype: type) -> Points:
        return PrecomputedPoints(self._source, dtype, self._row_indices[row_indices])

    def compute_dot_products(
        self, row_indices: Array | slice, other: Points, other_indices: Array | slice
    ) -> Array:
        source_rows = self._row_indices[row_indices]
        source_columns = other._row_indices[other_indices]
        dtype = self.squared_norms.dtype
        products = get_scratch_buffer("dots", source_rows.size, source_columns.size, dtype)
        _gather_submatrix(self._source, source_rows, source_columns, products)
        return products
