"""Points stored as CSR rows, which are never copied, centered or densified."""

from threading import local

import numpy as np

from svm_engine.core.array_types import Array, SparseArray
from svm_engine.solver.jit import jit_entry, jit_internal
from svm_engine.solver.points import PackedRows, Points, fits_single_precision, to_contiguous_array
from svm_engine.solver.tiles import get_scratch_buffer
from svm_engine.solver.vector_math import compute_dot

_LANES = 64  # rows multiplied at once
_WRITE_BATCH_SIZE = 16  # results buffered before they are written, so that writes fill cache lines


class _ThreadScratch(local):
    def __init__(self) -> None:
        self.slot_by_feature: Array = np.zeros(0, np.uint32)


_scratch = _ThreadScratch()


@jit_entry
def _fill_squared_norms(X: PackedRows, out: Array) -> None:
    values, _, starts, stops = X
    for i in range(out.size):
        out[i] = compute_dot(values[starts[i] :], values[starts[i] :], stops[i] - starts[i])


@jit_internal
def _scatter_rows(
    X: PackedRows, row_start: int, row_count: int, slot_by_feature: Array, panel: Array
) -> None:
    """Copy rows into `panel`, with one slot for each feature that they use. Slot 0 is all zeros."""
    values, feature_indices, starts, stops = X
    last_slot = 0
    for t in range(_LANES):
        panel[0, t] = 0
    for lane in range(row_count):
        for k in range(starts[row_start + lane], stops[row_start + lane]):
            if slot_by_feature[feature_indices[k]] == 0:
                last_slot += 1
                slot_by_feature[feature_indices[k]] = last_slot
                for t in range(_LANES):
                    panel[last_slot, t] = 0
            panel[slot_by_feature[feature_indices[k]], lane] = values[k]


@jit_internal
def _multiply_row_by_panel(
    X: PackedRows, row_index: int, slot_by_feature: Array, panel: Array, total: Array
) -> None:
    values = X[0]
    feature_indices = X[1]
    k0 = np.uint64(X[2][row_index])
    stop = np.uint64(X[3][row_index])
    float_type = panel.dtype.type
    one = np.uint64(1)
    for t in range(_LANES):
        total[t] = 0
    # Unrolled by four. Past the row's end, the last entry is repeated and multiplied by False,
    # which avoids a branch.
    while k0 < stop:
        k1 = min(k0 + one, stop - one)
        k2 = min(k0 + one + one, stop - one)
        k3 = k0 + one + one + one
        x0 = float_type(values[k0])
        x1 = float_type(values[k1] * (k1 > k0))
        x2 = float_type(values[k2] * (k2 > k1))
        x3 = float_type(values[min(k3, stop - one)] * (k3 < stop))
        j0 = slot_by_feature[np.uint32(feature_indices[k0])]
        j1 = slot_by_feature[np.uint32(feature_indices[k1])]
        j2 = slot_by_feature[np.uint32(feature_indices[k2])]
        j3 = slot_by_feature[np.uint32(feature_indices[min(k3, stop - one)])]
        for t in range(_LANES):
            total[t] += (
                x0 * panel[j0, t] + x1 * panel[j1, t] + x2 * panel[j2, t] + x3 * panel[j3, t]
            )
        k0 = k3 + one


@jit_internal
def _multiply_rows_by_lane(
    X: PackedRows, slot_by_feature: Array, lane_values: Array, out: Array
) -> None:
    values, feature_indices, starts, stops = X
    for i in range(out.size):
        total = 0.0
        for k in range(np.uint64(starts[i]), np.uint64(stops[i])):
            total += values[k] * lane_values[slot_by_feature[np.uint32(feature_indices[k])]]
        out[i] = total


@jit_internal
def _clear_slots(X: PackedRows, row_start: int, row_count: int, slot_by_feature: Array) -> None:
    for i in range(row_start, row_start + row_count):
        for k in range(X[2][i], X[3][i]):
            slot_by_feature[X[1][k]] = 0


@jit_entry
def _multiply_sparse(
    left: PackedRows, right: PackedRows, slot_by_feature: Array, panel: Array, out: Array
) -> None:
    """Set `out = left @ right.T`. `slot_by_feature` is all zeros before and after the call.

    Scattering the right rows avoids a transposition, but pays only if there are many left rows.
    """
    totals = np.empty((_WRITE_BATCH_SIZE, _LANES), out.dtype)
    scatters_right = out.shape[0] >= 2 * _LANES
    scattered, streamed = (right, left) if scatters_right else (left, right)
    for row_start in range(0, scattered[2].size, _LANES):
        lane_count = min(_LANES, scattered[2].size - row_start)
        _scatter_rows(scattered, row_start, lane_count, slot_by_feature, panel)
        uses_scalar_loop = lane_count <= 3 and not scatters_right  # most lanes would be idle
        # In each pair of loops below, one has a trip count of zero, in place of a branch.
        for lane in range(lane_count * uses_scalar_loop):
            _multiply_rows_by_lane(streamed, slot_by_feature, panel[:, lane], out[row_start + lane])
        for batch_start in range(0, 0 if uses_scalar_loop else streamed[2].size, _WRITE_BATCH_SIZE):
            batch_size = min(_WRITE_BATCH_SIZE, streamed[2].size - batch_start)
            for i in range(batch_size):
                _multiply_row_by_panel(streamed, batch_start + i, slot_by_feature, panel, totals[i])
            for i in range(batch_size * scatters_right):
                out_row = out[batch_start + i, row_start:]
                total = totals[i]
                for lane in range(lane_count):
                    out_row[lane] = total[lane]
            for lane in range(0 if scatters_right else lane_count):
                out_row = out[row_start + lane, batch_start:]
                for i in range(batch_size):
                    out_row[i] = totals[i, lane]
        _clear_slots(scattered, row_start, lane_count, slot_by_feature)


class SparsePoints(Points):
    """Rows of a CSR matrix `X`, which must have no duplicate entries."""

    def __init__(
        self, X: SparseArray, dtype: type = np.float32, row_indices: Array | None = None
    ) -> None:
        super().__init__(X.shape[0], row_indices)
        self._source = X
        self.feature_count = X.shape[1]
        self._values = to_contiguous_array(X.data)
        self._feature_indices = to_contiguous_array(X.indices, np.int32)
        self._starts = X.indptr[self._row_indices].astype(np.int64)
        self._stops = X.indptr[self._row_indices + 1].astype(np.int64)
        nonzero_counts = self._stops - self._starts
        self._max_nonzero_count = int(nonzero_counts.max(initial=0))
        self._mean_nonzero_count = nonzero_counts.sum() / max(len(self), 1)
        squared_norms = np.empty(len(self))
        _fill_squared_norms(self.packed_rows, squared_norms)
        self.max_squared_norm = float(squared_norms.max(initial=0))
        self.squared_norms = squared_norms.astype(
            dtype if fits_single_precision(self.max_squared_norm) else np.float64
        )

    @property
    def dot_product_cost(self) -> float:
        return float(4 * self._mean_nonzero_count + 32)

    @property
    def packed_rows(self) -> PackedRows:
        return self._pack_rows(slice(None))

    def select_rows(self, row_indices: Array, dtype: type) -> Points:
        return SparsePoints(self._source, dtype, self._row_indices[row_indices])

    def compute_dot_products(
        self, row_indices: Array | slice, other: Points, other_indices: Array | slice
    ) -> Array:
        assert isinstance(other, SparsePoints)
        left = self._pack_rows(row_indices)
        right = other._pack_rows(other_indices)
        dtype = self.squared_norms.dtype
        if len(_scratch.slot_by_feature) <= self.feature_count:
            _scratch.slot_by_feature = np.zeros(self.feature_count + 1, np.uint32)
        max_nonzero_count = max(self._max_nonzero_count, other._max_nonzero_count)
        slot_count = min(self.feature_count, _LANES * max_nonzero_count) + 1
        panel = get_scratch_buffer("panel", slot_count, _LANES, dtype)
        products = get_scratch_buffer("dots", left[2].size, right[2].size, dtype)
        _multiply_sparse(left, right, _scratch.slot_by_feature, panel, products)
        return products

    def _pack_rows(self, row_indices: Array | slice) -> PackedRows:
        starts = self._starts[row_indices]
        stops = self._stops[row_indices]
        return self._values, self._feature_indices, starts, stops
