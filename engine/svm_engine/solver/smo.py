"""Sequential minimal optimization (SMO) on one working set, with branch-free inner loops."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_internal
from svm_engine.solver.kernel_block import KernelBlock, get_block_row
from svm_engine.solver.vector_math import f32, i32, to_sortable_int

# A variable's index is packed into the low bits of its score, so one maximum gives both.
INDEX_MASK = 2047
# The `up_penalty` of a variable outside I_up, and the `down_penalty` of one outside I_low.
_INELIGIBLE = f32(1e30)
_INT32_MIN = i32(-(2**31))
_INT32_MAX = i32(2**31 - 1)


@jit_internal
def _find_max_violating_pair(
    score: Array, up_penalty: Array, down_penalty: Array
) -> tuple[int, int]:
    """Return the indices of the highest score in I_up and of the lowest score in I_low."""
    max_key = _INT32_MIN
    min_key = _INT32_MAX
    for t in range(score.size):
        up_key = i32((to_sortable_int(score[t] - up_penalty[t]) & ~INDEX_MASK) | t)
        max_key = max(max_key, up_key)
        down_key = i32((to_sortable_int(score[t] + down_penalty[t]) & ~INDEX_MASK) | t)
        min_key = min(min_key, down_key)
    return max_key & INDEX_MASK, min_key & INDEX_MASK


@jit_internal
def _select_second_index(
    i: int, row_i: Array, diagonal: Array, score: Array, down_penalty: Array, min_curvature: float
) -> int:
    """Return the j in I_low with the largest second-order gain when paired with `i`."""
    max_key = i32(0)
    score_i = score[i]
    diagonal_i = diagonal[i]
    for t in range(score.size):
        violation = max(score_i - score[t] - down_penalty[t], f32(0))
        curvature = max(f32((diagonal_i - row_i[t]) + (diagonal[t] - row_i[t])), min_curvature)
        gain = f32(violation * violation / curvature)
        max_key = max(max_key, i32((gain.view(i32) & ~INDEX_MASK) | t))
    return max_key & INDEX_MASK


@jit_internal
def run_smo(
    block: KernelBlock,
    beta: Array,
    gradient: Array,
    lower: Array,
    upper: Array,
    group: Array,
    bias: Array,
    tol: float,
    max_iter: int,
) -> tuple[int, bool]:
    """Run SMO with second-order pair selection, as in LIBSVM.

    The iterations use a private single-precision copy of the gradient, relative to each group's
    bias so that it keeps its significant digits as the KKT gap shrinks.

    Parameters
    ----------
    block : KernelBlock
    beta, gradient, lower, upper, group : ndarray of shape (working_set_size,)
        Only `beta` is updated; the caller updates `gradient`.
    bias : ndarray of shape (group_count,)
    tol : float
    max_iter : int

    Returns
    -------
    iteration_count : int
    has_converged : bool
    """
    diagonal = block.diagonal
    width = block.diagonal.size
    score = np.empty(width, f32)
    up_penalty = np.empty((bias.size, width), f32)
    down_penalty = np.empty((bias.size, width), f32)
    for t in range(width):
        score[t] = -gradient[t] - bias[group[t]] if t < beta.size else 0.0
        for k in range(bias.size):
            is_member = t < beta.size and group[t] == k
            up_penalty[k, t] = 0 if is_member and beta[t] < upper[t] else _INELIGIBLE
            down_penalty[k, t] = 0 if is_member and beta[t] > lower[t] else _INELIGIBLE
    min_curvature = f32(max(block.rounding_error, 1e-30))
    for iteration in range(max_iter):
        kkt_gap = f32(0)
        i = 0
        j = 0
        for k in range(bias.size):
            up, low = _find_max_violating_pair(score, up_penalty[k], down_penalty[k])
            group_gap = score[up] - up_penalty[k, up] - score[low] - down_penalty[k, low]
            if group_gap > kkt_gap:
                kkt_gap = group_gap
                i = up
                j = low
        if kkt_gap < tol:
            return iteration, True
        k = group[i]
        row_i = get_block_row(block, i)
        best_j = _select_second_index(i, row_i, diagonal, score, down_penalty[k], min_curvature)
        # The test fails only if every gain underflowed; j is then the first-order choice.
        if down_penalty[k, best_j] == 0 and score[best_j] < score[i]:
            j = best_j
        row_j = get_block_row(block, j)
        curvature = max(np.float64(diagonal[i]) + diagonal[j] - 2.0 * row_i[j], min_curvature)
        max_step_i = upper[i] - beta[i]
        max_step_j = beta[j] - lower[j]
        step = min((score[i] - score[j]) / curvature, min(max_step_i, max_step_j))
        beta[i] = upper[i] if step == max_step_i else beta[i] + step
        beta[j] = lower[j] if step == max_step_j else beta[j] - step
        up_penalty[k, i] = 0 if beta[i] < upper[i] else _INELIGIBLE
        down_penalty[k, i] = 0
        up_penalty[k, j] = 0
        down_penalty[k, j] = 0 if beta[j] > lower[j] else _INELIGIBLE
        rounded_step = diagonal.dtype.type(step)
        for t in range(width):
            score[t] -= f32(rounded_step * (row_i[t] - row_j[t]))
    return max_iter, False
