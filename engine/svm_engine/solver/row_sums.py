"""Weighted sums of kernel rows, used for gradient updates."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry, jit_internal
from svm_engine.solver.kernels import PackedKernel, fill_kernel_row
from svm_engine.solver.vector_math import add_scaled


@jit_internal
def _add_four_rows(
    out: Array, weights: Array, row0: Array, row1: Array, row2: Array, row3: Array
) -> None:
    """Add four weighted rows in one pass, since loading and storing `out` dominates the cost."""
    w0 = weights[0]
    w1 = weights[1]
    w2 = weights[2]
    w3 = weights[3]
    for t in range(out.size):
        out[t] = out[t] + w0 * row0[t] + w1 * row1[t] + w2 * row2[t] + w3 * row3[t]


@jit_entry
def add_cached_rows(
    cached_rows: Array, slots: Array, weights: Array, runs: Array, out: Array
) -> None:
    """Add `weights @ cached_rows[slots]`, restricted to the columns in `runs`, to `out`.

    Parameters
    ----------
    cached_rows : ndarray of shape (slot_count, point_count)
    slots, weights : ndarray of shape (row_count,)
    runs : ndarray of shape (run_count, 2)
        Start and stop of each range of columns.
    out : ndarray of shape (column_count,)
    """
    offset = 0
    unrolled_count = slots.size // 4 * 4
    for run_index in range(runs.shape[0]):
        start = runs[run_index, 0]
        stop = runs[run_index, 1]
        segment = out[offset : offset + stop - start]
        for k in range(0, unrolled_count, 4):
            row0 = cached_rows[slots[k], start:stop]
            row1 = cached_rows[slots[k + 1], start:stop]
            row2 = cached_rows[slots[k + 2], start:stop]
            row3 = cached_rows[slots[k + 3], start:stop]
            _add_four_rows(segment, weights[k:], row0, row1, row2, row3)
        for k in range(unrolled_count, slots.size):
            add_scaled(segment, weights[k], cached_rows[slots[k], start:stop], segment.size)
        offset += segment.size


@jit_entry
def add_computed_rows(
    kernel: PackedKernel,
    dots: Array,
    row_norms: Array,
    column_norms: Array,
    cached_rows: Array,
    slots: Array,
    column_start: int,
    weights: Array,
    out: Array,
) -> None:
    """Compute a kernel tile, cache its rows that have a slot, and add `weights @ tile` to `out`.

    Parameters
    ----------
    kernel : PackedKernel
    dots : ndarray of shape (height, width)
    row_norms, column_norms : ndarray of shape (height,) and (width,)
        Squared norms.
    cached_rows : ndarray of shape (slot_count, point_count)
    slots : ndarray of shape (height,)
        -1 for a row that is not cached.
    column_start : int
        The tile's first column in `cached_rows`.
    weights : ndarray of shape (height,)
    out : ndarray of shape (width,)
    """
    scratch_rows = np.empty((4, column_norms.size), cached_rows.dtype)
    unrolled_count = dots.shape[0] // 4 * 4
    row0 = row1 = row2 = scratch_rows[0]  # the three previous rows, oldest first
    for i in range(dots.shape[0]):
        row = (
            cached_rows[slots[i], column_start : column_start + column_norms.size]
            if slots[i] >= 0
            else scratch_rows[i % 4]
        )
        fill_kernel_row(kernel, dots[i], row_norms[i], column_norms, row)
        if i >= unrolled_count:
            add_scaled(out, weights[i], row, out.size)
        elif i % 4 == 3:
            _add_four_rows(out, weights[i - 3 :], row0, row1, row2, row)
        row0 = row1
        row1 = row2
        row2 = row


@jit_entry
def _find_contiguous_runs(indices: Array) -> Array:
    runs = np.empty((indices.size, 2), np.int64)
    run_count = 0
    for t in range(indices.size):
        if t == 0 or indices[t] != indices[t - 1] + 1:
            runs[run_count, 0] = indices[t]
            run_count += 1
        runs[run_count - 1, 1] = indices[t] + 1
    return runs[:run_count].copy()


class KernelIndices:
    """Row or column indices of a kernel matrix.

    Attributes
    ----------
    indices : ndarray of shape (index_count,)
    contiguous_runs : ndarray of shape (run_count, 2)
        The same indices as (start, stop) ranges, which can be read with vector loads.
    """

    def __init__(self, indices: Array) -> None:
        self.indices = indices
        self.contiguous_runs = _find_contiguous_runs(indices)
