"""Solver for the subproblem of one working set, alternating SMO and Newton steps."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry, jit_internal
from svm_engine.solver.kernel_block import KernelBlock, get_block_row
from svm_engine.solver.newton import run_newton_steps
from svm_engine.solver.smo import run_smo
from svm_engine.solver.variables import BETA, GRADIENT, LOWER, UPPER
from svm_engine.solver.vector_math import add_scaled

# Work is counted in multiplications, not timed, so that results are reproducible.
_SMO_WORK_PER_VARIABLE = 3.0  # in one iteration
_MAX_WORK_PER_CALL = 1.2e8  # a few hundredths of a second between two cancellation checks
_MAX_NEWTON_VARIABLES = 800
_MIN_NEWTON_BACKOFF = 0.25
_MAX_NEWTON_BACKOFF = 16.0


@jit_internal
def _gather_values(values: Array, indices: Array) -> Array:
    out = np.empty(indices.size, values.dtype)
    for t in range(indices.size):
        out[t] = values[indices[t]]
    return out


@jit_internal
def update_gradient(
    block: KernelBlock, beta: Array, previous_beta: Array, gradient: Array
) -> float:
    """Update `gradient` from `previous_beta` to `beta`.

    Parameters
    ----------
    block : KernelBlock
    beta, previous_beta, gradient : ndarray of shape (working_set_size,)
        `previous_beta` is overwritten with `beta`.

    Returns
    -------
    float
        Decrease of the objective.
    """
    decrease = 0.0
    for t in range(beta.size):
        decrease -= 0.5 * (beta[t] - previous_beta[t]) * gradient[t]
    for t in range(beta.size):
        if beta[t] != previous_beta[t]:
            add_scaled(gradient, beta[t] - previous_beta[t], get_block_row(block, t), beta.size)
    for t in range(beta.size):
        decrease -= 0.5 * (beta[t] - previous_beta[t]) * gradient[t]
        previous_beta[t] = beta[t]
    return decrease


@jit_internal
def _find_free_indices(beta: Array, lower: Array, upper: Array) -> Array:
    free_indices = np.empty(beta.size, np.int64)
    free_count = 0
    for t in range(beta.size):
        if lower[t] < beta[t] < upper[t]:
            free_indices[free_count] = t
            free_count += 1
    return free_indices[:free_count]


@jit_internal
def _alternate_smo_and_newton(
    block: KernelBlock,
    beta: Array,
    gradient: Array,
    lower: Array,
    upper: Array,
    group: Array,
    bias: Array,
    tol: float,
    max_iter: int,
    newton_backoff: Array,
) -> float:
    """Shift work to the method that last decreased the objective faster; return the iterations."""
    previous_beta = beta.copy()
    work = 0.0
    iteration_work = _SMO_WORK_PER_VARIABLE * (block.diagonal.size + 200)
    min_smo_work = max(0.5 * beta.size, 64.0) * iteration_work  # enough to solve a tiny problem
    max_work = min(_MAX_WORK_PER_CALL, max_iter * iteration_work)
    while work < max_work:
        free_count = _find_free_indices(beta, lower, upper).size
        expected_newton_work = free_count**3 / 6 + 20.0 * free_count * free_count
        smo_work = max(newton_backoff[0] * expected_newton_work, min_smo_work)
        smo_max_iter = int(min(smo_work, max_work) / iteration_work) + 1
        iteration_count, has_converged = run_smo(
            block, beta, gradient, lower, upper, group, bias, tol, smo_max_iter
        )
        work += iteration_count * iteration_work
        if has_converged:
            break
        smo_decrease = update_gradient(block, beta, previous_beta, gradient)
        smo_rate = smo_decrease / (iteration_count * iteration_work)
        free_indices = _find_free_indices(beta, lower, upper)
        if (
            2 < free_indices.size <= _MAX_NEWTON_VARIABLES
            and newton_backoff[0] * free_indices.size**3 / 6 < 2 * smo_work
        ):
            newton_work = run_newton_steps(
                block, beta, gradient, lower, upper, group, bias, free_indices, max_work
            )
            work += newton_work
            newton_rate = update_gradient(block, beta, previous_beta, gradient) / newton_work
            newton_backoff[0] = (
                max(newton_backoff[0] / 2, _MIN_NEWTON_BACKOFF)
                if newton_rate > smo_rate
                else min(newton_backoff[0] * 2, _MAX_NEWTON_BACKOFF)
            )
    return work / iteration_work


@jit_entry
def solve_subproblem(
    values: Array,
    pending_slots: Array,
    cached_rows: Array,
    matrix_diagonal: Array,
    column_indices: Array,
    rounding_error: float,
    working_set: Array,
    variables: Array,
    group: Array,
    bias: Array,
    tol: float,
    max_iter: int,
    newton_backoff: Array,
) -> tuple[Array, Array, float]:
    """Optimize a working set until its KKT gap is below `tol` or the work limit is reached.

    Parameters
    ----------
    values, pending_slots, cached_rows : ndarray
        As in `KernelBlock`.
    matrix_diagonal : ndarray of shape (point_count,)
        Diagonal of the full kernel matrix.
    column_indices : ndarray of shape (working_set_size,)
        As in `KernelBlock`.
    rounding_error : float
        As in `KernelBlock`.
    working_set : ndarray of shape (working_set_size,)
        Indices of the variables to optimize.
    variables : ndarray of shape (4, variable_count)
        β, gradient and bounds. Only β is updated.
    group : ndarray of shape (variable_count,)
    bias : ndarray of shape (group_count,)
    tol : float
    max_iter : int
    newton_backoff : ndarray of shape (1,)
        Ratio of SMO work to Newton work, updated in place.

    Returns
    -------
    changed_rows, changes : ndarray of shape (changed_count,)
        Kernel row and change of each variable that changed.
    iteration_count : float
        Work done, in SMO iterations.
    """
    diagonal = np.empty(values.shape[1], values.dtype)
    for t in range(diagonal.size):
        diagonal[t] = matrix_diagonal[column_indices[t]] if t < column_indices.size else 0
    block = KernelBlock(
        values=values,
        diagonal=diagonal,
        pending_slots=pending_slots,
        cached_rows=cached_rows,
        column_indices=column_indices,
        rounding_error=rounding_error,
    )
    beta = _gather_values(variables[BETA], working_set)
    gradient = _gather_values(variables[GRADIENT], working_set)
    lower = _gather_values(variables[LOWER], working_set)
    upper = _gather_values(variables[UPPER], working_set)
    block_group = _gather_values(group, working_set)
    iteration_count = _alternate_smo_and_newton(
        block, beta, gradient, lower, upper, block_group, bias, tol, max_iter, newton_backoff
    )
    changed_rows = np.empty(working_set.size, np.int64)
    changes = np.empty(working_set.size)
    changed_count = 0
    for t in range(working_set.size):
        if beta[t] != variables[BETA, working_set[t]]:
            changed_rows[changed_count] = column_indices[t]
            changes[changed_count] = beta[t] - variables[BETA, working_set[t]]
            variables[BETA, working_set[t]] = beta[t]
            changed_count += 1
    return changed_rows[:changed_count], changes[:changed_count], iteration_count
