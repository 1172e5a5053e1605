"""Leave-one-out refits of a solved QP, warm-started in one compiled loop."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.batch_solver import MAX_PARTITIONS, WORK_PER_CALL, solve_small_qp
from svm_engine.solver.jit import jit_entry, jit_internal
from svm_engine.solver.kernel_block import KernelBlock, get_block_row, get_padded_width
from svm_engine.solver.qp import QPSolver
from svm_engine.solver.smo import INDEX_MASK
from svm_engine.solver.variables import BETA, GRADIENT, LOWER, UPPER
from svm_engine.solver.vector_math import add_scaled, compute_dot
from svm_engine.solver.working_set import compute_kkt_gap

MAX_VARIABLES = INDEX_MASK + 1


@jit_internal
def _remove_variable(block: KernelBlock, variables: Array, index: int) -> None:
    """Fix a variable at zero, and transfer its β to the nearest rows to preserve the sum."""
    beta = variables[BETA]
    gradient = variables[GRADIENT]
    lower = variables[LOWER]
    upper = variables[UPPER]
    remainder = beta[index]
    beta[index] = lower[index] = upper[index] = 0
    if remainder == 0:
        return
    kernel_row = get_block_row(block, index)
    bound = upper if remainder > 0 else lower
    add_scaled(gradient, -remainder, kernel_row, beta.size)
    while remainder != 0:
        nearest = -1
        min_distance = np.inf
        for t in range(beta.size):
            distance = block.diagonal[block.column_indices[t]] - 2 * kernel_row[t]
            if (distance < min_distance) & (beta[t] != bound[t]):
                nearest = t
                min_distance = distance
        if nearest < 0:  # the remainder is rounding error
            return
        max_step = bound[nearest] - beta[nearest]
        step = max_step if abs(max_step) < abs(remainder) else remainder
        beta[nearest] = bound[nearest] if step == max_step else beta[nearest] + step
        remainder = remainder - step
        add_scaled(gradient, step, get_block_row(block, nearest), beta.size)


@jit_internal
def _compute_bias(variables: Array, group: Array, bias: Array) -> float:
    """Snap variables within rounding error to their bounds, so that they do not count as free."""
    beta = variables[BETA]
    lower = variables[LOWER]
    upper = variables[UPPER]
    snap_tolerance = 1e-13 * np.sqrt(compute_dot(beta, beta, beta.size))
    for t in range(beta.size):
        beta[t] = lower[t] if beta[t] - lower[t] < snap_tolerance else beta[t]
        beta[t] = upper[t] if upper[t] - beta[t] < snap_tolerance else beta[t]
    compute_kkt_gap(variables, group, bias)
    return bias[0]


@jit_entry
def _solve_leave_one_out(
    block: KernelBlock, solution: Array, row_count: int, test_indices: Array, tol: float, out: Array
) -> int:
    """Return the number of rows processed. `out` is NaN for a refit that did not converge."""
    variables = np.empty(solution.shape)
    bias = np.empty(1)
    newton_backoff = np.ones(1)
    group = np.zeros(solution.shape[1], np.uint8)
    max_iter = WORK_PER_CALL / (solution.shape[1] + 200)
    total_iterations = 0.0
    for k in range(test_indices.size):
        for field in range(4):
            for t in range(solution.shape[1]):
                variables[field, t] = solution[field, t]
        for variable_index in range(test_indices[k], solution.shape[1], row_count):
            _remove_variable(block, variables, variable_index)
        iteration_count, has_converged = solve_small_qp(
            block, variables, bias, tol, max_iter, newton_backoff
        )
        out[k] = (
            variables[GRADIENT, test_indices[k]] + _compute_bias(variables, group, bias)
            if has_converged
            else np.nan
        )
        total_iterations += iteration_count + 20
        if total_iterations > max_iter:
            return k + 1
    return test_indices.size


def compute_leave_one_out_shifts(
    solver: QPSolver, row_count: int, test_indices: Array, tol: float, monitor: ProgressMonitor
) -> Array:
    """Compute the change of each row's decision value when that row is left out of training.

    Parameters
    ----------
    solver : QPSolver
        A solved problem with one sum constraint and a complete double-precision matrix.
    row_count : int
        Number of training rows. If rows have two variables, their indices differ by `row_count`.
    test_indices : ndarray of shape (test_count,)
        Training rows to leave out, one at a time.
    tol : float
    monitor : ProgressMonitor

    Returns
    -------
    ndarray of shape (test_count,)
        NaN where the refit did not converge.
    """
    matrix = solver.matrix
    column_indices = solver.kernel_rows.indices
    variable_count = column_indices.size
    reduced_gradients = np.empty(test_indices.size)
    solution = np.array((solver.beta, solver.gradient, solver.lower_bounds, solver.upper_bounds))
    values = np.zeros((variable_count, get_padded_width(variable_count)))
    np.take(
        matrix.cached_rows[column_indices], column_indices, axis=1, out=values[:, :variable_count]
    )
    block = KernelBlock(
        values=values,
        diagonal=matrix.diagonal,
        pending_slots=np.full(variable_count, -1),
        cached_rows=matrix.cached_rows,
        column_indices=column_indices,
        rounding_error=matrix.rounding_error,
    )

    def solve_partition(partition_index: int) -> None:
        indices = test_indices[partition_index::MAX_PARTITIONS].copy()
        results = np.empty(indices.size)
        start = 0
        while start < indices.size:
            monitor.raise_if_cancelled()
            start += _solve_leave_one_out(
                block, solution, row_count, indices[start:], tol, results[start:]
            )
        reduced_gradients[partition_index::MAX_PARTITIONS] = results

    parallel_map(solve_partition, range(MAX_PARTITIONS), matrix.thread_count)
    return reduced_gradients - solver.gradient[test_indices] - solver.bias[0]
