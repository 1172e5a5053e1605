"""Solver for many small QPs in one compiled loop, where Python's overhead would dominate.

Each problem has a single sum constraint and is its own working set.
"""

import math

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.jit import jit_entry, jit_internal
from svm_engine.solver.kernel_block import KernelBlock, get_padded_width
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.row_sums import KernelIndices, add_cached_rows
from svm_engine.solver.subproblem import solve_subproblem, update_gradient
from svm_engine.solver.variables import BETA, GRADIENT, LOWER, UPPER
from svm_engine.solver.vector_math import i64
from svm_engine.solver.working_set import compute_kkt_gap

WORK_PER_CALL = 3e7  # iterations × variables between two cancellation checks
MAX_SMALL_QP_ITERATIONS = 300_000  # a problem that needs more is left to the caller
MAX_PARTITIONS = 8  # fixed, so that results do not depend on the thread count

_MIN_PARTITION_SIZE = 32
_BIAS, _ITERATIONS, _NEWTON_BACKOFF = range(3)  # columns of `results`


@jit_internal
def solve_small_qp(
    block: KernelBlock,
    variables: Array,
    bias: Array,
    tol: float,
    max_iter: float,
    newton_backoff: Array,
) -> tuple[float, bool]:
    """Solve a QP whose variables all fit in one working set.

    Parameters
    ----------
    block : KernelBlock
        Kernel values of the variables. Its `diagonal` is indexed by `column_indices`.
    variables : ndarray of shape (4, variable_count)
        β, gradient and bounds. β and the gradient are updated in place.
    bias : ndarray of shape (1,)
        Receives the multiplier of the sum constraint.
    tol : float
        Tolerance of the KKT gap.
    max_iter : float
        Work limit, in SMO iterations.
    newton_backoff : ndarray of shape (1,)
        Ratio of SMO work to Newton work, updated in place.

    Returns
    -------
    iteration_count : float
        Work done, in SMO iterations.
    has_converged : bool
    """
    column_indices = block.column_indices
    previous_beta = variables[BETA].copy()
    iteration_count = 0.0
    working_set = np.empty(column_indices.size, np.int64)
    group = np.empty(column_indices.size, np.uint8)
    for t in range(column_indices.size):
        working_set[t] = t
        group[t] = 0
    while compute_kkt_gap(variables, group, bias)[0] >= tol:
        if iteration_count > max_iter:
            return iteration_count, False
        changed_rows, _, subproblem_iterations = solve_subproblem(
            block.values,
            block.pending_slots,
            block.cached_rows,
            block.diagonal,
            column_indices,
            block.rounding_error,
            working_set,
            variables,
            group,
            bias,
            0.9 * tol,
            i64(MAX_SMALL_QP_ITERATIONS),
            newton_backoff,
        )
        if changed_rows.size == 0:  # optimal up to rounding error
            break
        update_gradient(block, variables[BETA], previous_beta, variables[GRADIENT])
        iteration_count += subproblem_iterations + changed_rows.size
    return iteration_count, True


@jit_entry
def _solve_problems(
    cached_rows: Array,
    diagonal: Array,
    rounding_error: float,
    row_indices: Array,
    offsets: Array,
    batch_variables: Array,
    tol: float,
    results: Array,
) -> int:
    """Return the number of problems solved within the work limit. The next call resumes there."""
    bias = np.empty(1)
    remaining_iterations = WORK_PER_CALL / 500
    for k in range(len(results)):
        start = offsets[k]
        size = offsets[k + 1] - offsets[k]
        variables = np.empty((4, size))
        pending_slots = np.empty(size, np.int64)
        for field in range(4):
            for t in range(size):
                variables[field, t] = batch_variables[field, start + t]
                pending_slots[t] = row_indices[start + t]
        values = np.empty((size, get_padded_width(size)))
        block = KernelBlock(
            values=values,
            diagonal=diagonal,
            pending_slots=pending_slots,
            cached_rows=cached_rows,
            column_indices=row_indices[start : start + size],
            rounding_error=rounding_error,
        )
        iteration_count, has_converged = solve_small_qp(
            block, variables, bias, tol, remaining_iterations, results[k, _NEWTON_BACKOFF:]
        )
        for t in range(size):
            batch_variables[BETA, start + t] = variables[BETA, t]
            batch_variables[GRADIENT, start + t] = variables[GRADIENT, t]
        results[k, _BIAS] = bias[0]
        results[k, _ITERATIONS] += iteration_count
        remaining_iterations -= iteration_count
        if not has_converged:
            return k
    return len(results)


@jit_entry
def _scale_batch_bounds(offsets: Array, variables: Array, linear_term: Array, ratio: float) -> None:
    for k in range(offsets.size - 1):
        has_active_bound = False
        for t in range(offsets[k], offsets[k + 1]):
            # One bound is zero, so the sum is the other bound.
            has_active_bound |= variables[BETA, t] == variables[LOWER, t] + variables[UPPER, t]
        factor = ratio if has_active_bound else 1.0
        for t in range(offsets[k], offsets[k + 1]):
            variables[BETA, t] *= factor
            kernel_sum = variables[GRADIENT, t] - linear_term[t]
            variables[GRADIENT, t] = factor * kernel_sum + linear_term[t]
            variables[LOWER, t] *= ratio
            variables[UPPER, t] *= ratio


@jit_entry
def _add_kernel_sums(
    cached_rows: Array, row_indices: Array, offsets: Array, beta: Array, runs: Array, out: Array
) -> None:
    for k in range(len(out)):
        support_count = 0
        size = offsets[k + 1] - offsets[k]
        slots = np.empty(size, np.int64)
        weights = np.empty(size)
        for t in range(offsets[k], offsets[k + 1]):
            slots[support_count] = row_indices[t]  # written unconditionally to avoid a branch
            weights[support_count] = beta[t]
            support_count += beta[t] != 0
        add_cached_rows(cached_rows, slots[:support_count], weights[:support_count], runs, out[k])


class BatchSolver:
    """Solver for many small QPs on one kernel matrix, with their variables concatenated.

    Parameters
    ----------
    matrix : KernelMatrix
        Must be complete and in double precision.
    row_indices : ndarray of shape (variable_count,)
        Matrix row of each variable.
    offsets : ndarray of shape (problem_count + 1,)
        Problem k has the variables `offsets[k]:offsets[k + 1]`.
    variables : ndarray of shape (4, variable_count)
        Zeros, the linear term, and the lower and upper bounds, of which one is zero. Overwritten.

    Attributes
    ----------
    beta : ndarray of shape (variable_count,)
    biases, iteration_counts : ndarray of shape (problem_count,)
    """

    def __init__(
        self, matrix: KernelMatrix, row_indices: Array, offsets: Array, variables: Array
    ) -> None:
        self._matrix = matrix
        self._row_indices = row_indices
        self._offsets = offsets
        self._variables = variables
        self._linear_term = variables[GRADIENT].copy()
        self._results = np.ones((offsets.size - 1, 3))
        self.beta = variables[BETA]
        self.biases = self._results[:, _BIAS]
        self.iteration_counts = self._results[:, _ITERATIONS]

    @property
    def squared_norms(self) -> Array:
        """|w|² of each problem."""
        kernel_sums = self._variables[GRADIENT] - self._linear_term
        return np.add.reduceat(self.beta * kernel_sums, self._offsets[:-1])

    def scale_bounds(self, ratio: float) -> None:
        """Scale the bounds and, as a warm start, the β of each problem with an active bound."""
        _scale_batch_bounds(self._offsets, self._variables, self._linear_term, ratio)

    def solve(self, tol: float) -> bool:
        """Solve every problem; return False at the iteration limit or on loss of precision."""
        matrix = self._matrix
        results = self._results
        partition_size = max(-(-len(results) // MAX_PARTITIONS), _MIN_PARTITION_SIZE)

        def solve_partition(start: int) -> bool:
            stop = min(start + partition_size, len(results))
            index = start
            while index < stop and results[index, _ITERATIONS] < MAX_SMALL_QP_ITERATIONS:
                matrix.monitor.raise_if_cancelled()
                index += _solve_problems(
                    matrix.cached_rows,
                    matrix.diagonal,
                    matrix.rounding_error,
                    self._row_indices,
                    self._offsets[index:],
                    self._variables,
                    tol,
                    results[index:stop],
                )
            return index == stop

        self.iteration_counts[:] = 0
        starts = range(0, len(results), partition_size)
        if not all(parallel_map(solve_partition, starts, matrix.thread_count)):
            return False
        gradient_error = 2.0**-52 * matrix.max_abs_value * math.sqrt(self.beta @ self.beta)
        return gradient_error < tol

    def decision_function(
        self, first_problem: int, problem_count: int, columns: KernelIndices
    ) -> Array:
        """Return Kβ + bias of consecutive problems, of shape (problem_count, column_count)."""
        self._matrix.monitor.raise_if_cancelled()
        biases = self.biases[first_problem : first_problem + problem_count, None]
        decision_values = biases.repeat(columns.indices.size, axis=1)
        _add_kernel_sums(
            self._matrix.cached_rows,
            self._row_indices,
            self._offsets[first_problem:],
            self.beta,
            columns.contiguous_runs,
            decision_values,
        )
        return decision_values
