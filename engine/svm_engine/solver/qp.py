"""The quadratic program common to the SVM formulations, and its decomposition solver.

    minimize ½ β'Kβ + p'β   subject to   lower <= β <= upper,   a constant Σ β in each group

Each round selects a working set, solves it in compiled code, and updates the gradient from the
kernel rows of the changed variables. The outer loop is Python, for progress and cancellation.
"""

import math
from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.solver.coordinate_descent import DualCoordinateDescent
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.kernel_expansion import evaluate_expansion
from svm_engine.solver.linear_kernel import LinearKernelMatrix
from svm_engine.solver.row_sums import KernelIndices
from svm_engine.solver.subproblem import solve_subproblem
from svm_engine.solver.variables import LOWER
from svm_engine.solver.working_set import find_active_set, select_working_set

MIN_VARIABLES_FOR_SHRINKING = 4000
_MAX_ACTIVE_FRACTION = 0.4  # of the variables; shrinking to more does not pay
# A variable whose gradient points outward by this fraction of the KKT gap is unlikely to leave its
# bound.
_SHRINK_GAP_FRACTION = 0.3
_ERROR_SAMPLE_SIZE = 24  # variables whose gradient is checked in double precision
_MAX_SINGLE_PRECISION_VALUE = 1e15


@dataclass(frozen=True, kw_only=True)
class QPProblem:
    """Definition of a quadratic program. Every array has shape (variable_count,)."""

    kernel_rows: KernelIndices  # each variable's row of the kernel matrix; rows may repeat
    linear_term: Array  # p
    lower_bounds: Array
    upper_bounds: Array
    initial_beta: Array  # any feasible β; it determines each group's sum
    constraint_groups: Array | None = None  # 0 or 1, if there are two sum constraints


class QPSolver:
    """State of one problem, which can be solved, rescaled and solved again from a warm start.

    Attributes
    ----------
    beta, gradient, lower_bounds, upper_bounds : ndarray of shape (variable_count,)
    bias : ndarray of shape (group_count,)
        Lagrange multiplier of each sum constraint.
    kkt_gap : float
        Maximal violation of the optimality conditions.
    iteration_count : int
        Work since the last rescaling, in SMO iterations.
    """

    def __init__(self, matrix: KernelMatrix, problem: QPProblem) -> None:
        self.matrix = matrix
        self.kernel_rows = problem.kernel_rows
        self.linear_term = problem.linear_term
        self._variables = np.array(
            (problem.initial_beta, problem.linear_term, problem.lower_bounds, problem.upper_bounds)
        )
        self.beta, self.gradient, self.lower_bounds, self.upper_bounds = self._variables
        variable_count = self.beta.size
        groups = problem.constraint_groups
        self._group = np.zeros(variable_count, np.uint8) if groups is None else groups
        self.bias = np.zeros(1 if groups is None else 2)
        self.kkt_gap = math.inf
        self.iteration_count = 0
        self._membership = np.zeros(variable_count, np.uint8)
        self._newton_backoff = np.ones(1)
        self._measured_error = 0.0  # the last measured gradient error
        self._measured_beta_norm = 0.0  # |β| at that measurement
        self._is_shrinking_enabled = not matrix.is_read_only
        if matrix.is_single_precision and not matrix.max_abs_value < _MAX_SINGLE_PRECISION_VALUE:
            self.matrix = matrix.to_double_precision()
        self._add_kernel_sums(self.gradient, self.kernel_rows)

    def compute_kernel_sums(self, kernel_rows: KernelIndices) -> Array:
        """Return Kβ at any rows of the matrix."""
        sums = np.zeros(kernel_rows.indices.size)
        self._add_kernel_sums(sums, kernel_rows)
        return sums

    def scale_variables(self, *, beta_factor: float, bounds_factor: float) -> None:
        """Multiply β and the bounds, for a warm start. The new β must be feasible."""
        if beta_factor != 1:
            self.beta *= beta_factor
            self.gradient[:] = (self.gradient - self.linear_term) * beta_factor + self.linear_term
        self._variables[LOWER:] *= bounds_factor
        self.iteration_count = 0

    def solve(self, tol: float, max_iter: int, monitor: ProgressMonitor) -> SolverStatus:
        """Optimize until the KKT gap is below `tol`; return the reason for stopping."""
        max_gap = 0.0
        has_run_descent = False
        while True:
            monitor.raise_if_cancelled()
            working_set, self.kkt_gap, beta_norm = select_working_set(
                self._variables, self._group, self.bias, self._membership, tol
            )
            if self.matrix.is_single_precision and self._needs_double_precision(beta_norm, tol):
                self._use_double_precision()
                continue
            gradient_error = 2.0**-52 * self.matrix.max_abs_value * beta_norm
            if not (gradient_error < max(tol, 1e-3) and math.isfinite(self.bias[0])):
                if self.iteration_count == 0 and math.isfinite(gradient_error + self.bias[0]):
                    # A solution at an attainable tolerance is better than the initial β.
                    self.solve(16 * gradient_error, max_iter, monitor)
                return SolverStatus.PRECISION_LOSS
            if working_set.size == 0:
                return SolverStatus.CONVERGED
            if self.iteration_count >= max_iter:
                return SolverStatus.ITERATION_LIMIT
            if not has_run_descent and isinstance(self.matrix, LinearKernelMatrix):
                has_run_descent = True
                self._run_coordinate_descent(self.matrix, tol, monitor)
                continue
            max_gap = max(max_gap, self.kkt_gap)
            progress = math.log(max_gap / self.kkt_gap) / math.log(2 * max_gap / tol)
            monitor.report_progress(progress)
            active_indices = self._find_active_indices()
            if active_indices is not None:
                subtask_monitor = monitor.create_subtask(progress, 0.98)
                self._solve_shrunk_problem(active_indices, tol, max_iter, subtask_monitor)
            elif not self._solve_working_set(working_set, tol, max_iter - self.iteration_count):
                if not self.matrix.is_single_precision:
                    return SolverStatus.PRECISION_LOSS
                self._use_double_precision()

    def _run_coordinate_descent(
        self, matrix: LinearKernelMatrix, tol: float, monitor: ProgressMonitor
    ) -> None:
        row_indices = self.kernel_rows.indices
        support = self.beta.nonzero()[0]
        w = matrix.compute_weight_vector(row_indices[support], self.beta[support])
        problem = np.array((self.beta, self.linear_term, self.lower_bounds, self.upper_bounds))
        descent = DualCoordinateDescent(
            matrix.points, row_indices, problem, self._group, self.bias, w
        )
        self.beta[:] = descent.run(tol, monitor)
        self._recompute_gradient()

    def _find_active_indices(self) -> Array | None:
        """Return the variables that may still change, or None if shrinking would not pay."""
        variable_count = self.beta.size
        if not self._is_shrinking_enabled or variable_count < MIN_VARIABLES_FOR_SHRINKING:
            return None
        threshold = _SHRINK_GAP_FRACTION * self.kkt_gap
        active_indices = find_active_set(self._variables, self._group, self.bias, threshold)
        is_small = active_indices.size <= _MAX_ACTIVE_FRACTION * variable_count
        if is_small and self.matrix.benefits_from_shrinking(active_indices.size):
            return active_indices
        return None

    def _solve_shrunk_problem(
        self, active_indices: Array, tol: float, max_iter: int, monitor: ProgressMonitor
    ) -> None:
        """Solve for the change of the active variables, on the submatrix of their rows."""
        beta, gradient, lower, upper = self._variables[:, active_indices]
        row_indices = self.kernel_rows.indices[active_indices]
        problem = QPProblem(
            kernel_rows=KernelIndices(np.arange(active_indices.size)),
            linear_term=gradient,
            lower_bounds=lower - beta,
            upper_bounds=upper - beta,
            initial_beta=0 * beta,
            constraint_groups=self._group[active_indices] if self.bias.size > 1 else None,
        )
        shrunk_solver = QPSolver(self.matrix.get_submatrix(row_indices), problem)
        status = shrunk_solver.solve(0.9 * tol, max_iter - self.iteration_count, monitor)
        change = shrunk_solver.beta
        self.iteration_count += shrunk_solver.iteration_count + 1
        self._is_shrinking_enabled = status is SolverStatus.CONVERGED and bool(change.any())
        del shrunk_solver  # free its cache before this solver's cache grows
        # `beta + change` can miss a bound by rounding error.
        bound_masks = [change == problem.lower_bounds, change == problem.upper_bounds]
        clipped_beta = np.clip(beta + change, lower, upper)
        self.beta[active_indices] = np.select(bound_masks, (lower, upper), clipped_beta)
        changed_indices = change.nonzero()[0]
        self.matrix.add_weighted_rows(
            self.gradient, self.kernel_rows, row_indices[changed_indices], change[changed_indices]
        )

    def _solve_working_set(self, working_set: Array, tol: float, max_iter: int) -> bool:
        """Solve one subproblem; return whether any variable changed."""
        matrix = self.matrix
        row_indices = self.kernel_rows.indices[working_set]
        subproblem_tol = 0.9 * tol
        if working_set.size != self.beta.size:
            # An exact subproblem solution is wasted while the other variables are far from optimal.
            subproblem_tol = max(subproblem_tol, 0.1 * self.kkt_gap)
        values, pending_slots = matrix.load_block(row_indices)
        changed_rows, changes, iteration_count = solve_subproblem(
            values,
            pending_slots,
            matrix.cached_rows,
            matrix.diagonal,
            row_indices,
            matrix.rounding_error,
            working_set,
            self._variables,
            self._group,
            self.bias,
            subproblem_tol,
            max_iter,
            self._newton_backoff,
        )
        matrix.add_weighted_rows(self.gradient, self.kernel_rows, changed_rows, changes)
        self.iteration_count += max(int(iteration_count), working_set.size // 4, 1)
        return changed_rows.size > 0

    def _add_kernel_sums(self, out: Array, columns: KernelIndices) -> None:
        support = self.beta.nonzero()[0]
        if support.size:
            support_rows = self.kernel_rows.indices[support]
            self.matrix.add_weighted_rows(out, columns, support_rows, self.beta[support])

    def _needs_double_precision(self, beta_norm: float, tol: float) -> bool:
        """Return whether the gradient's single-precision error has reached `tol`."""
        if self.matrix.is_released:
            return True
        if self.matrix.max_rounding_error * beta_norm < tol:
            return False
        if beta_norm > 2 * self._measured_beta_norm:
            self._measured_error = self._measure_gradient_error()
            self._measured_beta_norm = beta_norm
        return not self._measured_error * beta_norm / self._measured_beta_norm < tol

    def _measure_gradient_error(self) -> float:
        """Return the maximum error on a sample of support vectors, including the largest one."""
        support = self.beta.nonzero()[0]
        support_rows = self.kernel_rows.indices[support]
        points = self.matrix.points
        largest_first = np.argsort(points.squared_norms[support_rows])[::-1]
        sample_indices = largest_first[:: -(-support.size // _ERROR_SAMPLE_SIZE)]
        exact_sums = evaluate_expansion(
            self.matrix.kernel,
            points.select_rows(support_rows, np.float64),
            self.beta[support, None],
            points.select_rows(support_rows[sample_indices], np.float64),
            self.matrix.monitor,
        )
        current_sums = (self.gradient - self.linear_term)[support[sample_indices]]
        return float(np.abs(exact_sums[:, 0] - current_sums).max())

    def _use_double_precision(self) -> None:
        self.matrix = self.matrix.to_double_precision()
        self._recompute_gradient()

    def _recompute_gradient(self) -> None:
        self.gradient[:] = self.linear_term
        self._add_kernel_sums(self.gradient, self.kernel_rows)
