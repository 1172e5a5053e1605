"""The KKT gap, working-set selection and the active set for shrinking."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry, jit_internal, jit_reassociate
from svm_engine.solver.variables import BETA, GRADIENT, LOWER, UPPER
from svm_engine.solver.vector_math import compute_dot, i32, i64, to_sortable_int

# Values of `membership`: not in the working set, or the reason for being in it.
_EXCLUDED, _RETAINED, _FREE, _NEW = range(4)
_INELIGIBLE_KEY = -(2**31)
_MAX_BOUNDED_FOR_FULL_SET = 320  # with no more bounded variables, all are in the working set
_VIOLATORS_PER_ROUND = 256  # eight times this must not exceed `smo.INDEX_MASK + 1`
_MAX_RETAINED_FREE = 1024  # up to this many free variables all stay in, for the Newton steps
_MIN_LARGE_PROBLEM_SIZE = 2500  # from this many variables, a round adds twice the violators


@jit_internal
def _to_sortable_int64(x: float) -> int:
    """Double-precision version of `to_sortable_int`."""
    bits = np.float64(x).view(i64)
    return bits ^ ((bits >> 63) & 0x7FFFFFFFFFFFFFFF)


@jit_internal
def _from_sortable_int64(key: int) -> float:
    return i64(_to_sortable_int64(i64(key).view(np.float64))).view(np.float64)


@jit_reassociate
def _scan_group(variables: Array, group: Array, k: int) -> tuple[float, float, float, int]:
    """Return group k's maximum score in I_up, minimum in I_low, and free scores' sum and count."""
    beta = variables[BETA]
    gradient = variables[GRADIENT]
    lower = variables[LOWER]
    upper = variables[UPPER]
    lowest_key = _to_sortable_int64(-np.inf)
    highest_key = _to_sortable_int64(np.inf)
    max_key = lowest_key
    min_key = highest_key
    free_sum = 0.0
    free_count = 0
    for t in range(beta.size):  # branch-free, so that it vectorizes
        score = -gradient[t]
        can_increase = (group[t] == k) & (beta[t] < upper[t])
        can_decrease = (group[t] == k) & (beta[t] > lower[t])
        max_key = max(max_key, _to_sortable_int64(score) if can_increase else lowest_key)
        min_key = min(min_key, _to_sortable_int64(score) if can_decrease else highest_key)
        free_sum += score if can_increase & can_decrease else 0.0
        free_count += can_increase & can_decrease
    return _from_sortable_int64(max_key), _from_sortable_int64(min_key), free_sum, free_count


@jit_internal
def compute_kkt_gap(variables: Array, group: Array, bias: Array) -> tuple[float, float, int]:
    """Compute the maximal violation of the optimality conditions, and update `bias`.

    Parameters
    ----------
    variables : ndarray of shape (4, variable_count)
    group : ndarray of shape (variable_count,)
    bias : ndarray of shape (group_count,)
        Receives each group's multiplier.

    Returns
    -------
    kkt_gap : float
    beta_norm : float
        |β| divided by the square root of the group count.
    free_count : int
    """
    kkt_gap = 0.0
    total_free_count = 0
    for k in range(bias.size):
        max_up, min_low, free_sum, free_count = _scan_group(variables, group, k)
        if free_count:
            bias[k] = free_sum / free_count
        elif max_up == -np.inf or min_low == np.inf:
            bias[k] = max_up if max_up > -np.inf else min_low if min_low < np.inf else 0.0
        else:
            bias[k] = (max_up + min_low) / 2
        kkt_gap = max(kkt_gap, max_up - min_low)
        total_free_count = total_free_count + free_count
    beta_norm = np.sqrt(compute_dot(variables[BETA], variables[BETA], group.size) / bias.size)
    return kkt_gap, beta_norm, total_free_count


@jit_internal
def _count_above(keys: Array, threshold: int) -> int:
    count = i32(0)
    for t in range(keys.size):
        count = i32(count + (keys[t] > i32(threshold)))
    return count


@jit_internal
def _mark_max_violators(
    variables: Array, group: Array, bias: Array, side: int, max_count: int, membership: Array
) -> None:
    """Mark nearly `max_count` maximal violators of group `side // 2` as `_NEW`.

    An even `side` selects from I_up, an odd one from I_low. The threshold is found by bisection,
    since counting vectorizes and a heap does not.
    """
    k = side // 2
    is_increasing = side % 2 == 0
    beta = variables[BETA]
    gradient = variables[GRADIENT]
    bound = variables[UPPER if is_increasing else LOWER]
    keys = np.empty(beta.size, i32)
    sign = -1.0 if is_increasing else 1.0
    group_bias = bias[k]
    for t in range(beta.size):
        is_eligible = (beta[t] != bound[t]) & (group[t] == k) & (membership[t] < _FREE)
        keys[t] = (
            to_sortable_int(sign * (gradient[t] + group_bias)) if is_eligible else _INELIGIBLE_KEY
        )
    low = i64(_INELIGIBLE_KEY)
    high = i64(2**31 - 1)
    selects_all = _count_above(keys, low) <= max_count
    has_enough = selects_all
    selected_count = 0
    while not has_enough and high - low > 1:
        middle = (low + high) // 2
        count_above = _count_above(keys, middle)
        if count_above > max_count:
            low = middle
        else:
            high = middle
            selected_count = i64(count_above)
        has_enough = 8 * selected_count >= 7 * max_count
    threshold = i32(_INELIGIBLE_KEY if selects_all else high)
    for t in range(beta.size):
        membership[t] = _NEW if keys[t] > threshold else membership[t]
    for t in range(0 if has_enough else beta.size):  # fill up with ties at the threshold
        if keys[t] == threshold and selected_count < max_count:
            membership[t] = _NEW
            selected_count = selected_count + 1


@jit_entry
def select_working_set(
    variables: Array, group: Array, bias: Array, membership: Array, tol: float
) -> tuple[Array, float, float]:
    """Select the maximal violators and the free variables.

    If there are too many free variables, the previous round's violators replace them.

    Parameters
    ----------
    variables : ndarray of shape (4, variable_count)
    group : ndarray of shape (variable_count,)
    bias : ndarray of shape (group_count,)
        Receives each group's multiplier.
    membership : ndarray of shape (variable_count,)
        Zeros on the first call. Records the selection for the next call.
    tol : float

    Returns
    -------
    working_set : ndarray
        Variable indices; empty if the KKT gap is below `tol`.
    kkt_gap, beta_norm : float
        As in `compute_kkt_gap`.
    """
    kkt_gap, beta_norm, free_count = compute_kkt_gap(variables, group, bias)
    beta = variables[BETA]
    lower = variables[LOWER]
    upper = variables[UPPER]
    working_set = np.empty(beta.size + 1, np.int64)
    selected_count = 0
    if not kkt_gap >= tol:
        return working_set[:0], kkt_gap, beta_norm
    selects_all = (
        beta.size
        <= _MAX_BOUNDED_FOR_FULL_SET + free_count
        <= _MAX_BOUNDED_FOR_FULL_SET + _MAX_RETAINED_FREE
    )
    retains_free = free_count <= _MAX_RETAINED_FREE
    for t in range(beta.size):
        is_retained = selects_all | ((lower[t] < beta[t]) & (beta[t] < upper[t]))
        membership[t] = (
            (_FREE if is_retained else _EXCLUDED)
            if retains_free
            else (_RETAINED if membership[t] == _NEW else _EXCLUDED)
        )
    if not selects_all:
        base_count = (
            _VIOLATORS_PER_ROUND
            if beta.size < _MIN_LARGE_PROBLEM_SIZE
            else 2 * _VIOLATORS_PER_ROUND
        )
        violator_count = base_count * (1 if retains_free else 2)
        for side in range(2 * bias.size):
            side_count = violator_count // 2 // bias.size
            _mark_max_violators(variables, group, bias, side, side_count, membership)
    for t in range(beta.size):
        working_set[selected_count] = t  # written unconditionally to avoid a branch
        selected_count += membership[t] != _EXCLUDED
    return working_set[:selected_count], kkt_gap, beta_norm


@jit_entry
def find_active_set(variables: Array, group: Array, bias: Array, threshold: float) -> Array:
    """Return the indices of the variables that shrinking keeps.

    Parameters
    ----------
    variables : ndarray of shape (4, variable_count)
    group : ndarray of shape (variable_count,)
    bias : ndarray of shape (group_count,)
    threshold : float
        A variable at a bound is dropped if its reduced gradient points out of the feasible
        interval by at least this much.
    """
    beta = variables[BETA]
    gradient = variables[GRADIENT]
    lower = variables[LOWER]
    upper = variables[UPPER]
    active_indices = np.empty(beta.size + 1, np.int64)
    active_count = 0
    for t in range(beta.size):
        reduced_gradient = gradient[t] + bias[group[t]]
        active_indices[active_count] = t  # written unconditionally to avoid a branch
        can_increase = (beta[t] < upper[t]) & (reduced_gradient < threshold)
        can_decrease = (beta[t] > lower[t]) & (reduced_gradient > -threshold)
        active_count += can_increase | can_decrease
    return active_indices[:active_count]
