"""Dual coordinate descent, a warm start for the linear kernel that reads each row once a pass.

A single variable cannot change without violating its group's sum constraint. The constraint is
therefore relaxed by an augmented Lagrangian (the method of multipliers), and restored at the end.
`QPSolver` then checks the result and completes the optimization.
"""

import math

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.solver.jit import jit_entry
from svm_engine.solver.packed_rows import add_scaled_row, compute_row_dot, prefetch_row
from svm_engine.solver.points import Points
from svm_engine.solver.vector_math import prefetch_element, u64

_VALUES_PER_CALL = 2**22  # between two cancellation checks
_MAX_PASSES = 250  # counted as passes over all variables
_PASS_OVERHEAD = 200  # Python's cost for one pass, in variable visits
_BOUND_GROWTH_FACTOR = 4.0
_REVISITED_VARIABLE_COUNT = 8

# Knuth's 64-bit linear congruential generator.
_LCG_MULTIPLIER = 6364136223846793005
_LCG_INCREMENT = 1442695040888963407

# Columns of `state` and `row_info`, which have a row per variable, and of `constraints`, which
# has a row per group; elements of `pass_stats`.
_BETA, _LINEAR_TERM, _LOWER, _UPPER, _STEP_SIZE = range(5)
_BOUNDS = slice(_LOWER, _UPPER + 1)
_ROW_START, _ROW_STOP, _GROUP = range(3)
_MULTIPLIER, _RESIDUAL = range(2)
_MAX_GRADIENT, _SQUARED_GRADIENT_SUM, _UPDATE_COUNT, _FREE_COUNT = range(4)


@jit_entry
def _run_coordinate_updates(
    values: Array,
    feature_indices: Array,
    state: Array,
    row_info: Array,
    active_indices: Array,
    span: tuple[int, int, int],
    w: Array,
    constraints: Array,
    penalty: float,
    shrink_threshold: float,
    rng_state: Array,
    pass_stats: Array,
) -> int:
    """Update `active_indices[start:stop]` in random order, for `span = start, stop, kept_count`.

    A variable at a bound whose gradient points outward by more than `shrink_threshold` is dropped.
    The others are written back to `active_indices` from `kept_count` on; return its new value.
    """
    start, stop, kept_count = span
    shift = u64(32)
    for i in range(start, stop):  # Fisher-Yates shuffle
        rng_state[0] = rng_state[0] * u64(_LCG_MULTIPLIER) + u64(_LCG_INCREMENT)
        j = i + np.int64((rng_state[0] >> shift) * u64(active_indices.size - i) >> shift)
        active_indices[i], active_indices[j] = active_indices[j], active_indices[i]
    for i in range(start, stop):
        t = u64(active_indices[i])
        # A row's address is itself in `row_info`, which is therefore prefetched further ahead.
        near_index = active_indices[min(i + 4, stop - 1)]
        far_index = active_indices[min(i + 8, stop - 1)]
        prefetch_element(state, 5 * far_index + 2)
        prefetch_element(row_info, 3 * far_index + 1)
        prefetch_row(
            values,
            feature_indices,
            row_info[u64(near_index), _ROW_START],
            row_info[u64(near_index), _ROW_STOP],
        )
        row_start = row_info[t, _ROW_START]
        row_stop = row_info[t, _ROW_STOP]
        k = u64(row_info[t, _GROUP])
        beta = state[t, _BETA]
        lower = state[t, _LOWER]
        upper = state[t, _UPPER]
        gradient = (
            state[t, _LINEAR_TERM]
            + constraints[k, _MULTIPLIER]
            + penalty * constraints[k, _RESIDUAL]
            + compute_row_dot(values, feature_indices, row_start, row_stop, w)
        )
        if (gradient > 0 and beta == lower) or (gradient < 0 and beta == upper):
            if abs(gradient) > shrink_threshold:
                continue
        else:
            state[t, _BETA] = min(max(beta - gradient * state[t, _STEP_SIZE], lower), upper)
            add_scaled_row(values, feature_indices, row_start, row_stop, state[t, _BETA] - beta, w)
            constraints[k, _RESIDUAL] += state[t, _BETA] - beta
            pass_stats[_MAX_GRADIENT] = max(pass_stats[_MAX_GRADIENT], abs(gradient))
            pass_stats[_SQUARED_GRADIENT_SUM] += gradient * gradient
            pass_stats[_UPDATE_COUNT] += 1
            pass_stats[_FREE_COUNT] += lower < state[t, _BETA] < upper
        active_indices[kept_count] = t
        kept_count += 1
    return kept_count


class DualCoordinateDescent:
    """Augmented-Lagrangian coordinate descent with shrinking.

    Parameters
    ----------
    points : Points
        Training rows in double precision.
    row_indices : ndarray of shape (variable_count,)
        Row of each variable.
    problem : ndarray of shape (4, variable_count)
        Initial β, the linear term, and the lower and upper bounds.
    group : ndarray of shape (variable_count,)
        Sum constraint of each variable.
    bias : ndarray of shape (group_count,)
        Initial multipliers.
    w : ndarray of shape (feature_count,)
        Σ β x for the initial β. Overwritten.
    """

    def __init__(
        self,
        points: Points,
        row_indices: Array,
        problem: Array,
        group: Array,
        bias: Array,
        w: Array,
    ) -> None:
        self._values, self._feature_indices, row_starts, row_stops = points.packed_rows
        self._group = group
        self._w = w
        self._batch_size = _VALUES_PER_CALL // (int(points.dot_product_cost) + 32) + 1
        mean_squared_norm = float(points.squared_norms.mean())
        self._norm_scale = mean_squared_norm if mean_squared_norm != 0 else 1.0
        self._penalty = 0.03 * self._norm_scale
        self._rng_state = np.ones(1, np.uint64)
        step_sizes = 1 / (points.squared_norms[row_indices] + self._penalty)
        self._state = np.column_stack((*problem, step_sizes))
        self._row_info = np.column_stack((row_starts[row_indices], row_stops[row_indices], group))
        self._constraints = np.column_stack((bias, 0 * bias))
        self._variable_count = row_indices.size
        self._active_indices = np.arange(row_indices.size)
        self._shrink_threshold = math.inf
        self._visit_count = 0
        self._visits_since_reset = 0
        self._full_pass_rms_gradient = 0.0  # of the last pass over all variables

    def run(self, tol: float, monitor: ProgressMonitor) -> Array:
        """Return a feasible β, of shape (variable_count,), that is closer to the optimum."""
        # Classes seldom overlap if there are more features than rows.
        if self._variable_count > self._w.size and not self._state[:, _BETA].any():
            self._run_bound_continuation(monitor)
        self._iterate_to_tolerance(tol, monitor)
        beta, _, lower, upper, _ = self._state.T.copy()
        for group_index, residual in enumerate(self._constraints[:, _RESIDUAL]):
            group_indices = (self._group == group_index).nonzero()[0]
            _restore_sum_constraint(beta, lower, upper, group_indices, residual)
        return beta

    def _run_bound_continuation(self, monitor: ProgressMonitor) -> None:
        """Start with narrow bounds and widen them: with wide bounds, the updates oscillate."""
        state = self._state
        bound_width = self._norm_scale * float((state[:, _UPPER] - state[:, _LOWER]).mean())
        remaining_stages = 0
        if 0 < bound_width < 1e100:
            remaining_stages = max(math.ceil(math.log(bound_width / 0.05, _BOUND_GROWTH_FACTOR)), 0)
        state[:, _BOUNDS] /= _BOUND_GROWTH_FACTOR**remaining_stages
        while remaining_stages and self._visit_count < _MAX_PASSES * self._variable_count:
            _, rms_gradient, free_count = self._run_pass(monitor)
            if rms_gradient < 0.05:
                if np.count_nonzero(state[:, _BETA]) <= 2 * free_count:  # few bounds are active
                    break
                state[:, _BETA] *= _BOUND_GROWTH_FACTOR
                state[:, _BOUNDS] *= _BOUND_GROWTH_FACTOR
                self._w *= _BOUND_GROWTH_FACTOR
                self._constraints[:, _RESIDUAL] *= _BOUND_GROWTH_FACTOR
                remaining_stages -= 1
                self._shrink_threshold = math.inf
                self._full_pass_rms_gradient = math.inf
        state[:, _BOUNDS] *= _BOUND_GROWTH_FACTOR**remaining_stages
        if remaining_stages:
            self._reset_active_set(1.0)

    def _iterate_to_tolerance(self, tol: float, monitor: ProgressMonitor) -> None:
        while self._visit_count < _MAX_PASSES * self._variable_count:
            is_full_pass = self._active_indices.size == self._variable_count
            max_gradient, rms_gradient, free_count = self._run_pass(monitor)
            working_set_cost = self._variable_count + (free_count + 300) ** 2 / 12
            if max_gradient < 0.45 * tol:
                if is_full_pass:
                    return
                self._reset_active_set(10 * tol)
            elif self._active_indices.size < 1000 and self._visits_since_reset > working_set_cost:
                return  # the active set fits in one working set, which is the cheaper method
            elif max_gradient > 10 * rms_gradient:
                self._revisit_largest_updates(monitor)

    def _revisit_largest_updates(self, monitor: ProgressMonitor) -> None:
        """Run a pass, then repeatedly update the variables that it changed most.

        Near-duplicate rows of opposite classes converge much more slowly than the rest.
        """
        previous_beta = self._state[self._active_indices, _BETA]
        active_indices = self._active_indices.copy()
        self._run_pass(monitor)
        changes = np.abs(self._state[active_indices, _BETA] - previous_beta)
        revisited_indices = active_indices[np.argsort(changes)[-_REVISITED_VARIABLE_COUNT:]]
        repeat_count = min(active_indices.size // _REVISITED_VARIABLE_COUNT + 1, 100)
        visit_order = np.tile(revisited_indices, repeat_count)
        self._update_variables(visit_order, (0, visit_order.size, 0), np.zeros(4))

    def _update_variables(
        self, variable_indices: Array, span: tuple[int, int, int], pass_stats: Array
    ) -> int:
        return _run_coordinate_updates(
            self._values,
            self._feature_indices,
            self._state,
            self._row_info,
            variable_indices,
            span,
            self._w,
            self._constraints,
            self._penalty,
            self._shrink_threshold,
            self._rng_state,
            pass_stats,
        )

    def _run_pass(self, monitor: ProgressMonitor) -> tuple[float, float, float]:
        """Return the maximum and RMS gradient of the updates, and the number of free variables."""
        active_indices = self._active_indices
        pass_stats = np.zeros(4)
        kept_count = 0
        for start in range(0, active_indices.size, self._batch_size):
            monitor.raise_if_cancelled()
            stop = min(start + self._batch_size, active_indices.size)
            span = (start, stop, kept_count)
            kept_count = self._update_variables(active_indices, span, pass_stats)
        max_gradient, squared_gradient_sum, update_count, free_count = pass_stats.tolist()
        rms_gradient = math.sqrt(squared_gradient_sum / max(update_count, 1))
        self._constraints[:, _MULTIPLIER] += self._penalty * self._constraints[:, _RESIDUAL]
        self._visit_count += active_indices.size + _PASS_OVERHEAD
        self._visits_since_reset += active_indices.size + _PASS_OVERHEAD
        self._active_indices = active_indices[:kept_count]
        self._shrink_threshold = 2.5 * rms_gradient
        if active_indices.size == self._variable_count:
            self._full_pass_rms_gradient = rms_gradient
        elif rms_gradient < min(self._full_pass_rms_gradient / 20, 0.1):
            # The dropped variables were tested against gradients that are out of date.
            self._reset_active_set(2 * self._shrink_threshold)
        return max_gradient, rms_gradient, free_count

    def _reset_active_set(self, shrink_threshold: float) -> None:
        """Make every variable active."""
        self._active_indices = np.arange(self._variable_count)
        self._shrink_threshold = shrink_threshold
        self._visits_since_reset = 0
        self._full_pass_rms_gradient = 0.0


def _restore_sum_constraint(
    beta: Array, lower: Array, upper: Array, group_indices: Array, residual: float
) -> None:
    """Subtract `residual` from the group's β.

    The free variables absorb it in proportion to their distance from the bound. The others change
    only if that is not enough.
    """
    group_beta = beta[group_indices]
    free_mask = (lower[group_indices] < group_beta) & (group_beta < upper[group_indices])
    free_indices = group_indices[free_mask]
    bound = lower if residual > 0 else upper
    capacities = np.minimum(np.abs(bound[free_indices] - beta[free_indices]), abs(residual))
    total_capacity = capacities.sum()
    if total_capacity > abs(residual):
        beta[free_indices] -= residual * capacities / total_capacity
        return
    bounded_indices = np.setdiff1d(group_indices, free_indices, assume_unique=True)
    order = np.concatenate((free_indices, bounded_indices))
    capacities = np.minimum(np.abs(bound[order] - beta[order]), abs(residual))
    changes = np.clip(abs(residual) - (np.cumsum(capacities) - capacities), 0, capacities)
    beta[order] = np.clip(beta[order] - np.copysign(changes, residual), lower[order], upper[order])
