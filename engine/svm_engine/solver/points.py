"""Base class for the rows that a kernel is evaluated on, independent of their storage format."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from threading import Lock

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.tiles import compute_tile_shape

type TileFunction = Callable[[slice, slice], Array]
# Values, their feature indices (empty for dense rows), and each row's start and stop offsets.
type PackedRows = tuple[Array, Array, Array, Array]

_CACHED_TILE_VALUES = 2**17


def fits_single_precision(max_squared_norm: float) -> bool:
    """Return whether dot products neither overflow nor underflow in single precision.

    Parameters
    ----------
    max_squared_norm : float
        Upper bound of the dot products.
    """
    return 1e-25 < max_squared_norm < 1e30


def to_contiguous_array(values: Array, dtype: type = np.float64) -> Array:
    """Return a C-contiguous, aligned, writable array; any other makes Numba compile again.

    Parameters
    ----------
    values : ndarray
        Copied only if necessary.
    dtype : type
    """
    return np.require(values, dtype, ("C", "A", "W"))


class Points(ABC):
    """Selected rows of a source matrix, in one precision.

    Attributes
    ----------
    feature_count : int
    squared_norms : ndarray of shape (point_count,)
        Its dtype is the precision of the dot products.
    max_squared_norm : float
        Upper bound of the absolute dot products.
    """

    feature_count: int
    squared_norms: Array
    max_squared_norm: float

    def __init__(self, source_row_count: int, row_indices: Array | None) -> None:
        self._row_indices = np.arange(source_row_count) if row_indices is None else row_indices
        self._cached_products: Array | None = None
        self._double_precision_points: Points | None = None
        self._lock = Lock()

    def __len__(self) -> int:
        return len(self._row_indices)

    @property
    def dot_product_cost(self) -> float:
        """Approximate number of multiplications in one dot product."""
        return self.feature_count

    @property
    def packed_rows(self) -> PackedRows:
        """The rows as a tuple, for compiled code. Requires double precision."""
        raise NotImplementedError

    @abstractmethod
    def select_rows(self, row_indices: Array, dtype: type) -> Points:
        """Return a subset of the points.

        Parameters
        ----------
        row_indices : ndarray of shape (subset_size,)
            Indices into these points, not into the source.
        dtype : type
            Requested precision.
        """

    @abstractmethod
    def compute_dot_products(
        self, row_indices: Array | slice, other: Points, other_indices: Array | slice
    ) -> Array:
        """Compute the dot products of `self[row_indices]` with `other[other_indices]`.

        Parameters
        ----------
        row_indices : ndarray or slice
        other : Points
            Of the same class.
        other_indices : ndarray or slice

        Returns
        -------
        ndarray of shape (row_count, other_count)
            A scratch buffer that this thread's next call overwrites.
        """

    def to_double_precision(self) -> Points:
        """Return the same points in double precision."""
        if self.squared_norms.dtype == np.float64:
            return self
        with self._lock:
            if self._double_precision_points is None:
                self._double_precision_points = self.select_rows(np.arange(len(self)), np.float64)
            return self._double_precision_points

    def cache_dot_products(
        self, row_count: int, thread_count: int, monitor: ProgressMonitor
    ) -> None:
        """Precompute the first `row_count` rows of the Gram matrix, for kernels to share."""
        products = np.empty((row_count, len(self)), self.squared_norms.dtype)
        tile_size = compute_tile_shape(row_count, int(self.dot_product_cost))[0]

        def fill_tile_row(row_start: int) -> None:
            row_slice = slice(row_start, min(row_start + tile_size, row_count))
            for column_start in range(row_start, len(self), tile_size):
                monitor.raise_if_cancelled()
                column_slice = slice(column_start, column_start + tile_size)
                tile = self.compute_dot_products(row_slice, self, column_slice)
                products[row_slice, column_slice] = tile
                products[column_slice, row_slice] = tile.T[: max(row_count - column_start, 0)]

        parallel_map(fill_tile_row, range(0, row_count, tile_size), thread_count)
        self._cached_products = products

    def build_tiles(
        self, row_indices: Array, column_indices: Array | None = None
    ) -> tuple[TileFunction, int, int]:
        """Prepare the tiled computation of dot products among these points.

        Parameters
        ----------
        row_indices : ndarray of shape (row_count,)
        column_indices : ndarray of shape (column_count,), optional
            All points by default.

        Returns
        -------
        compute_tile : callable
            Takes a slice of each index array. Its result is valid until its next call.
        height, width : int
            The tile shape to use.
        """
        products = self._cached_products
        if column_indices is not None or products is None:
            return self._build_uncached_tiles(row_indices, column_indices)

        def get_cached_tile(row_slice: slice, _column_slice: slice) -> Array:
            return products[row_indices[row_slice]]

        return get_cached_tile, max(_CACHED_TILE_VALUES // len(self), 1), len(self)

    def _build_uncached_tiles(
        self, row_indices: Array, column_indices: Array | None
    ) -> tuple[TileFunction, int, int]:
        def compute_tile(row_slice: slice, column_slice: slice) -> Array:
            columns = column_slice if column_indices is None else column_indices[column_slice]
            return self.compute_dot_products(row_indices[row_slice], self, columns)

        return compute_tile, *compute_tile_shape(row_indices.size, int(self.dot_product_cost))
