"""The kernel matrix: rows computed in batches and kept in an LRU cache with a memory budget."""

import itertools
from threading import Lock

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.kernel_block import get_padded_width
from svm_engine.solver.kernel_expansion import compute_kernel_diagonal
from svm_engine.solver.kernels import Kernel, fill_kernel_tile
from svm_engine.solver.points import Points
from svm_engine.solver.row_sums import KernelIndices, add_cached_rows, add_computed_rows
from svm_engine.solver.tiles import get_scratch_buffer

_MIN_FEATURES_FOR_LOOKUP = 96  # with fewer features, recomputing a value is faster than reading it
_MIN_VALUES_PER_THREAD = 2**20  # less work does not pay for waking a thread
_VALUES_PER_CALL = 2**25  # between two cancellation checks


class KernelMatrix:
    """Kernel matrix whose rows are computed on demand and evicted least recently used first.

    Parameters
    ----------
    points : Points
        Their precision is that of the matrix.
    kernel : Kernel
    budget_bytes : int
        Memory limit of the cache and its submatrices.
    thread_count : int
    monitor : ProgressMonitor
    is_complete : bool
        Compute all rows at once. The matrix is then read-only, so threads may share it.
    row_count : int, optional
        If set, only the first `row_count` points are requested as rows.

    Attributes
    ----------
    cached_rows : ndarray of shape (slot_count, point_count)
    diagonal : ndarray of shape (point_count,)
    max_abs_value : float
        Upper bound of the absolute kernel values.
    rounding_error, max_rounding_error : float
        Typical and worst-case error of one kernel value.
    is_released : bool
        Whether the cache was freed in favor of a double-precision matrix.
    """

    def __init__(
        self,
        points: Points,
        kernel: Kernel,
        budget_bytes: int,
        thread_count: int,
        monitor: ProgressMonitor,
        *,
        is_complete: bool = False,
        row_count: int | None = None,
    ) -> None:
        self.points = points
        self.kernel = kernel
        self.packed_kernel = kernel.packed_params
        self.budget_bytes = budget_bytes
        self.thread_count = thread_count
        self.monitor = monitor
        self.dtype = points.squared_norms.dtype
        self.is_single_precision = self.dtype == np.float32
        self.max_abs_value = kernel.compute_bounds(points.max_squared_norm)[0]
        relative_error = 2.0**-24 if self.is_single_precision else 2.0**-46
        sensitivity = kernel.compute_rounding_sensitivity(points.max_squared_norm)
        self.rounding_error = relative_error * self.max_abs_value
        self.max_rounding_error = relative_error * sensitivity
        self.diagonal = compute_kernel_diagonal(kernel, points)
        self.is_complete = is_complete
        self.is_read_only = is_complete
        self.is_released = False
        self._double_precision_matrix: KernelMatrix | None = None
        self._lock = Lock()

        point_count = len(points)
        slot_count = row_count if row_count else point_count
        if not is_complete:
            cache_bytes = 3 * budget_bytes // 4  # the rest is reserved for `get_submatrix`
            slot_count = min(slot_count, cache_bytes // (point_count * self.dtype.itemsize))
        # The OS commits memory pages only when they are written.
        self.cached_rows = np.empty((slot_count, point_count), self.dtype)
        if is_complete:
            self._slot_by_row = np.arange(slot_count)
            self._fill_rows(self._slot_by_row, None, self.cached_rows, self._slot_by_row)
        else:
            self._slot_by_row = np.full(point_count, -1)
            self._row_by_slot = np.full(slot_count, -1)
            self._last_access_times = np.zeros(slot_count, np.int64)
            self._used_slot_count = 0
            self._clock = 0
            self._miss_counts = np.zeros(point_count, np.int64)
            self._admission_miss_count = _get_admission_miss_count(points.dot_product_cost)

    def to_double_precision(self) -> KernelMatrix:
        """Return this matrix in double precision. An incomplete matrix releases its cache."""
        if not self.is_single_precision:
            return self
        if self.is_complete and 3 * self.cached_rows.nbytes > self.budget_bytes:
            # Both precisions do not fit the budget, so each caller gets a small private cache.
            spare_bytes = max(self.budget_bytes - self.cached_rows.nbytes, 0) // 8
            points = self.points.to_double_precision()
            return KernelMatrix(points, self.kernel, spare_bytes, 1, self.monitor)
        with self._lock:
            if self._double_precision_matrix is None:
                if not self.is_complete:
                    self._release_cache()
                self._double_precision_matrix = KernelMatrix(
                    self.points.to_double_precision(),
                    self.kernel,
                    self.budget_bytes,
                    self.thread_count,
                    self.monitor,
                    is_complete=self.is_complete,
                    row_count=len(self.cached_rows),
                )
            return self._double_precision_matrix

    def get_submatrix(self, row_indices: Array) -> KernelMatrix:
        """Return the kernel matrix of a subset, within the unused part of the budget.

        Parameters
        ----------
        row_indices : ndarray of shape (subset_size,)
        """
        spare_bytes = self.budget_bytes - self._used_slot_count * self.cached_rows[:1].nbytes
        points = self.points.select_rows(row_indices, self.dtype.type)
        return KernelMatrix(points, self.kernel, spare_bytes, self.thread_count, self.monitor)

    def benefits_from_shrinking(self, active_count: int) -> bool:
        """Return False if rows are expensive to recompute and the active ones fit this cache."""
        return self._admission_miss_count > 1 or active_count > len(self.cached_rows)

    def load_block(self, row_indices: Array) -> tuple[Array, Array]:
        """Return the `values` and `pending_slots` of a working set's `KernelBlock`.

        Parameters
        ----------
        row_indices : ndarray of shape (working_set_size,)
        """
        size = row_indices.size
        values = get_scratch_buffer("block", size, get_padded_width(size), self.dtype)
        if self.is_complete:
            return values, row_indices.copy()
        if self.points.feature_count >= _MIN_FEATURES_FOR_LOOKUP:
            pending_slots = self._slot_by_row[row_indices]
        else:
            pending_slots = np.full(size, -1)
        uncached_indices = (pending_slots < 0).nonzero()[0]
        values[:, size:] = 0
        self._fill_rows(row_indices[uncached_indices], row_indices, values, uncached_indices)
        return values, pending_slots

    def add_weighted_rows(
        self, out: Array, columns: KernelIndices, row_indices: Array, weights: Array
    ) -> None:
        """Add `weights @ K[row_indices, columns]` to `out`.

        Parameters
        ----------
        out : ndarray of shape (column_count,)
        columns : KernelIndices
        row_indices, weights : ndarray of shape (row_count,)
        """
        slots = self._slot_by_row[row_indices]
        if self.is_complete:
            self._add_cached_rows(out, columns, slots, weights)
            return
        hit_mask = slots >= 0
        self._clock += 1
        self._last_access_times[slots[hit_mask]] = self._clock
        self._add_cached_rows(out, columns, slots[hit_mask], weights[hit_mask])
        if not hit_mask.all():
            missed_rows = row_indices[~hit_mask]
            self._miss_counts[missed_rows] += 1
            admission_mask = self._miss_counts[missed_rows] >= self._admission_miss_count
            self._assign_slots(np.unique(missed_rows[admission_mask]))
            out += self._sum_uncached_rows(missed_rows, weights[~hit_mask])[columns.indices]

    def _release_cache(self) -> None:
        self.is_released = True
        self.cached_rows = self.cached_rows[:0].copy()
        self._slot_by_row[:] = -1

    def _assign_slots(self, row_indices: Array) -> None:
        """Assign slots to as many rows as fit: unused slots first, then the least recently used."""
        slot_count = len(self.cached_rows)
        if self._used_slot_count + row_indices.size <= slot_count:
            slots = np.arange(self._used_slot_count, self._used_slot_count + row_indices.size)
        else:
            oldest_first = np.argsort(self._last_access_times[:slot_count], kind="stable")
            slots = oldest_first[: row_indices.size]
            evicted_rows = self._row_by_slot[slots]
            self._slot_by_row[evicted_rows[evicted_rows >= 0]] = -1
        admitted_rows = row_indices[: slots.size]
        self._used_slot_count = min(self._used_slot_count + slots.size, slot_count)
        self._slot_by_row[admitted_rows] = slots
        self._row_by_slot[slots] = admitted_rows
        self._last_access_times[slots] = self._clock

    def _add_cached_rows(
        self, out: Array, columns: KernelIndices, slots: Array, weights: Array
    ) -> None:
        value_count = slots.size * out.size
        thread_count = min(self.thread_count, value_count // _MIN_VALUES_PER_THREAD)
        chunk_count = max(thread_count, value_count // _VALUES_PER_CALL)
        if chunk_count <= 1:
            add_cached_rows(self.cached_rows, slots, weights, columns.contiguous_runs, out)
            return
        width = -(-out.size // (64 * chunk_count)) * 64

        def add_column_chunk(column_start: int) -> None:
            self.monitor.raise_if_cancelled()
            column_slice = slice(column_start, column_start + width)
            runs = KernelIndices(columns.indices[column_slice]).contiguous_runs
            add_cached_rows(self.cached_rows, slots, weights, runs, out[column_slice])

        parallel_map(add_column_chunk, range(0, out.size, width), self.thread_count)

    def _sum_uncached_rows(self, row_indices: Array, weights: Array) -> Array:
        """Compute `weights @ K[row_indices]`, and cache the rows that have a slot."""
        total = np.zeros(len(self.points))
        compute_tile, height, width = self.points.build_tiles(row_indices)
        column_norms = self.points.squared_norms
        row_norms = self.points.squared_norms[row_indices]
        slots = self._slot_by_row[row_indices]

        def add_column_chunk(column_start: int) -> None:
            column_slice = slice(column_start, column_start + width)
            for row_start in range(0, row_indices.size, height):
                self.monitor.raise_if_cancelled()
                row_slice = slice(row_start, row_start + height)
                add_computed_rows(
                    self.packed_kernel,
                    compute_tile(row_slice, column_slice),
                    row_norms[row_slice],
                    column_norms[column_slice],
                    self.cached_rows,
                    slots[row_slice],
                    column_start,
                    weights[row_slice],
                    total[column_slice],
                )

        thread_count = self._select_thread_count(row_indices.size * total.size)
        parallel_map(add_column_chunk, range(0, total.size, width), thread_count)
        return total

    def _fill_rows(
        self, row_indices: Array, column_indices: Array | None, out: Array, slots: Array
    ) -> None:
        """Set `out[slots] = K[row_indices, column_indices]`; None selects all columns."""
        compute_tile, height, width = self.points.build_tiles(row_indices, column_indices)
        squared_norms = self.points.squared_norms
        row_norms = squared_norms[row_indices]
        column_norms = squared_norms if column_indices is None else squared_norms[column_indices]

        def fill_tile(origin: tuple[int, int]) -> None:
            self.monitor.raise_if_cancelled()
            row_start, column_start = origin
            row_slice = slice(row_start, row_start + height)
            column_slice = slice(column_start, column_start + width)
            fill_kernel_tile(
                self.packed_kernel,
                compute_tile(row_slice, column_slice),
                row_norms[row_slice],
                column_norms[column_slice],
                out,
                slots[row_slice],
                column_start,
            )

        row_starts = range(0, row_indices.size, height)
        column_starts = range(0, column_norms.size, width)
        thread_count = self._select_thread_count(row_indices.size * column_norms.size)
        parallel_map(fill_tile, list(itertools.product(row_starts, column_starts)), thread_count)

    def _select_thread_count(self, value_count: int) -> int:
        cost_per_value = 1 + min(self.points.feature_count, 5 * self.points.dot_product_cost) // 16
        return self.thread_count if value_count * cost_per_value >= _MIN_VALUES_PER_THREAD else 1


def _get_admission_miss_count(dot_product_cost: float) -> int:
    """Return the number of cache misses after which a row is cached.

    Most rows are needed once, and writing to new memory costs more than recomputing a cheap row.
    """
    if dot_product_cost >= 200:
        return 1
    return 2 if dot_product_cost >= 120 else 3
