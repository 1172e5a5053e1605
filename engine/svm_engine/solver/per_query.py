"""Solver for one small QP with each of many query rows as its last variable."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.batch_solver import (
    MAX_PARTITIONS,
    MAX_SMALL_QP_ITERATIONS,
    WORK_PER_CALL,
    solve_small_qp,
)
from svm_engine.solver.jit import jit_entry
from svm_engine.solver.kernel_block import KernelBlock, get_padded_width
from svm_engine.solver.variables import BETA, GRADIENT
from svm_engine.solver.vector_math import compute_dot

_MIN_PARTITION_SIZE = 64


@jit_entry
def _solve_queries(
    values: Array,
    diagonal: Array,
    variables: Array,
    linear_term: Array,
    query_kernel: Array,
    query_diagonal: Array,
    rounding_error: float,
    tol: float,
    newton_backoff: Array,
    objectives: Array,
) -> tuple[int, float]:
    """Return the number of queries solved, and the iterations spent on the next one."""
    beta = variables[BETA]
    gradient = variables[GRADIENT]
    size = linear_term.size
    last = linear_term.size - 1
    column_indices = np.empty(size, np.int64)
    pending_slots = np.empty(size, np.int64)
    for t in range(size):
        column_indices[t] = t
        pending_slots[t] = -1
    block = KernelBlock(
        values=values,
        diagonal=diagonal,
        pending_slots=pending_slots,
        cached_rows=values,
        column_indices=column_indices,
        rounding_error=rounding_error,
    )
    bias = np.empty(1)
    remaining_iterations = WORK_PER_CALL / (size + 200)
    for k in range(query_diagonal.size):
        for t in range(last):
            gradient[t] += beta[last] * (query_kernel[k, t] - values[last, t])
            values[last, t] = values[t, last] = query_kernel[k, t]
        values[last, last] = diagonal[last] = query_diagonal[k]
        gradient[last] = compute_dot(values[last], beta, size) + linear_term[last]
        iteration_count, has_converged = solve_small_qp(
            block, variables, bias, tol, remaining_iterations, newton_backoff
        )
        if not has_converged:
            return k, iteration_count
        objectives[k] = (
            compute_dot(beta, gradient, size) + compute_dot(beta, linear_term, size)
        ) / 2
        remaining_iterations = remaining_iterations - iteration_count
    return query_diagonal.size, 0.0


def solve_per_query(
    K: Array,
    query_kernel: Array,
    query_diagonal: Array,
    problem: Array,
    tol: float,
    thread_count: int,
    monitor: ProgressMonitor,
) -> Array | None:
    """Compute the optimal objective of one QP with each query row as its last variable.

    The constraints do not depend on the query, so each solution warm-starts the next.

    Parameters
    ----------
    K : ndarray of shape (row_count, row_count)
        Kernel matrix of the training rows.
    query_kernel : ndarray of shape (query_count, row_count)
        Kernel values between the queries and the training rows.
    query_diagonal : ndarray of shape (query_count,)
        Kernel value of each query with itself.
    problem : ndarray of shape (4, row_count + 1)
        A feasible β, the linear term, and the lower and upper bounds.
    tol : float
    thread_count : int
    monitor : ProgressMonitor

    Returns
    -------
    ndarray of shape (query_count,) or None
        None if any query did not converge.
    """
    size = len(K) + 1
    query_count = query_diagonal.size
    linear_term = problem[GRADIENT]
    objectives = np.empty(query_count)
    rounding_error = 2.0**-46 * max(float(np.abs(K).max()), 1e-300)
    partition_size = max(-(-query_count // MAX_PARTITIONS), _MIN_PARTITION_SIZE)
    failed_indices: list[int] = []

    def solve_partition(start: int) -> None:
        values = np.zeros((size, get_padded_width(size)))
        variables = problem.copy()
        values[: size - 1, : size - 1] = K
        variables[GRADIENT, :-1] += K @ problem[BETA, :-1]
        diagonal = values.diagonal().copy()
        newton_backoff = np.ones(1)
        index = start
        stop = min(start + partition_size, query_count)
        query_iterations = 0.0  # spent on the query at `index`
        while index < stop and not failed_indices:
            monitor.raise_if_cancelled()
            remaining = slice(index, stop)
            solved_count, iteration_count = _solve_queries(
                values,
                diagonal,
                variables,
                linear_term,
                query_kernel[remaining],
                query_diagonal[remaining],
                rounding_error,
                tol,
                newton_backoff,
                objectives[remaining],
            )
            index += solved_count
            query_iterations = iteration_count + (0 if solved_count else query_iterations)
            if query_iterations > MAX_SMALL_QP_ITERATIONS:
                failed_indices.append(index)

    parallel_map(solve_partition, range(0, query_count, partition_size), thread_count)
    return objectives if not failed_indices and np.isfinite(objectives).all() else None
