"""Products of a weight vector with dense or sparse rows, for the linear kernel."""

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry, jit_inline
from svm_engine.solver.points import PackedRows
from svm_engine.solver.vector_math import prefetch_element, u32, u64


@jit_inline
def compute_row_dot(
    values: Array, feature_indices: Array, start: int, stop: int, w: Array
) -> float:
    """Compute the dot product of one row with `w`.

    Parameters
    ----------
    values, feature_indices : ndarray
        As in `PackedRows`.
    start, stop : int
        Range of the row in `values`.
    w : ndarray of shape (feature_count,)
    """
    total = 0.0
    offset = u64(start)
    count = u64(stop - start)
    if feature_indices.size == 0:
        for k in range(count):
            total += values[offset + k] * w[k]
        return total
    odd_total = 0.0  # a second accumulator breaks the dependency chain
    one = u64(1)
    for k in range(offset, offset + (count >> one << one), u64(2)):
        total += values[k] * w[u32(feature_indices[k])]
        odd_total += values[k + one] * w[u32(feature_indices[k + one])]
    return (
        total
        + odd_total
        + (values[stop - 1] * w[feature_indices[stop - 1]] if count & one else 0.0)
    )


@jit_inline
def add_scaled_row(
    values: Array, feature_indices: Array, start: int, stop: int, factor: float, w: Array
) -> None:
    """Add `factor` times one row to `w`.

    Parameters
    ----------
    values, feature_indices : ndarray
        As in `PackedRows`.
    start, stop : int
        Range of the row in `values`.
    factor : float
    w : ndarray of shape (feature_count,)
    """
    offset = u64(start)
    count = u64(stop - start)
    if feature_indices.size == 0:
        for k in range(count):
            w[k] += factor * values[offset + k]
    else:
        for k in range(offset, offset + count):
            w[u32(feature_indices[k])] += factor * values[k]


@jit_inline
def prefetch_row(values: Array, feature_indices: Array, start: int, stop: int) -> None:
    """Prefetch the start of a row, as the hardware cannot predict a random visiting order.

    Parameters
    ----------
    values, feature_indices : ndarray
        As in `PackedRows`.
    start, stop : int
        Range of the row in `values`.
    """
    for k in range(start, min(stop, start + 64), 8):  # a cache line holds 8 values
        prefetch_element(values, k)
    prefetch_element(feature_indices, start if feature_indices.size else 0)


@jit_entry
def add_row_combination(X: PackedRows, row_indices: Array, weights: Array, w: Array) -> None:
    """Add `weights @ X[row_indices]` to `w`.

    Parameters
    ----------
    X : PackedRows
    row_indices, weights : ndarray of shape (row_count,)
    w : ndarray of shape (feature_count,)
    """
    values, feature_indices, starts, stops = X
    for i in range(row_indices.size):
        start = starts[row_indices[i]]
        stop = stops[row_indices[i]]
        add_scaled_row(values, feature_indices, start, stop, weights[i], w)


@jit_entry
def add_row_dot_products(X: PackedRows, row_indices: Array, w: Array, out: Array) -> None:
    """Add `X[row_indices] @ w` to `out`.

    Parameters
    ----------
    X : PackedRows
    row_indices : ndarray of shape (row_count,)
    w : ndarray of shape (feature_count,)
    out : ndarray of shape (row_count,)
    """
    values, feature_indices, starts, stops = X
    for i in range(row_indices.size):
        out[i] += compute_row_dot(
            values, feature_indices, starts[row_indices[i]], stops[row_indices[i]], w
        )
