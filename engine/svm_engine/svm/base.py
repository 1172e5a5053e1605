"""Base classes of the SVM formulations.

A submodel's decision value is f(x) = Σ β k(x_i, x) + bias, positive for the label +1.
"""

from abc import ABC, abstractmethod

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.qp import QPProblem, QPSolver
from svm_engine.solver.row_sums import KernelIndices


class BinaryModel(ABC):
    """One binary classification, regression or one-class subproblem.

    Parameters
    ----------
    matrix : KernelMatrix
    row_indices : ndarray of shape (row_count,)
        The rows of `matrix` to train on.
    y : ndarray of shape (row_count,)
        ±1 labels or regression targets.
    weights : ndarray of shape (row_count,)
    params : Hyperparameters

    Attributes
    ----------
    beta : ndarray of shape (row_count,)
        Signed dual coefficients.
    squared_norm : float
        |w|², if the kernel is positive semidefinite.
    epsilon : float
        Half-width of the ε-tube, in regression.
    decision_tolerance : float
        Error in the decision values that the solver's tolerance already allows.
    """

    def __init__(
        self,
        matrix: KernelMatrix,
        row_indices: Array,
        y: Array,
        weights: Array,
        params: Hyperparameters,
    ) -> None:
        self.matrix = matrix
        self.row_indices = row_indices
        self.y = y
        self.weights = weights
        self.params = params
        self.regularization = params.regularization
        self.status = SolverStatus.CONVERGED
        self.iteration_count = 0
        self.beta = np.zeros(row_indices.size)
        self.bias = 0.0
        self.squared_norm = 0.0
        self.epsilon = 0.0
        self.decision_tolerance = 0.0

    def warm_start(self, regularization: float) -> bool:
        """Change to a larger C or a smaller ν; return False if the solution is still optimal."""
        self.regularization = regularization
        return True

    @abstractmethod
    def solve(self, solver_options: SolverOptions, monitor: ProgressMonitor) -> None:
        """Fit the model, and record the result in `status`."""

    @abstractmethod
    def decision_function(self, kernel_rows: KernelIndices) -> Array:
        """Return the decision values at any rows of the matrix."""


class QPFormulation(BinaryModel):
    """A model that is fitted by solving a `QPProblem`."""

    output_scale = 1.0  # converts the solver's units to those of the decision values

    def __init__(
        self,
        matrix: KernelMatrix,
        row_indices: Array,
        y: Array,
        weights: Array,
        params: Hyperparameters,
    ) -> None:
        super().__init__(matrix, row_indices, y, weights, params)
        self.solver = QPSolver(matrix, self._build_problem())

    def solve(self, solver_options: SolverOptions, monitor: ProgressMonitor) -> None:
        solver = self.solver
        max_iter = solver_options.get_iteration_limit(solver.beta.size)
        self.status = self._run_solver(solver_options.tol, max_iter, monitor)
        # In regression, each row has two variables.
        self.beta = solver.beta.reshape(-1, self.row_indices.size).sum(axis=0) * self.output_scale
        kernel_sums = solver.gradient - solver.linear_term
        self.squared_norm = float(solver.beta @ kernel_sums) * self.output_scale**2
        self.iteration_count = solver.iteration_count
        self.decision_tolerance = solver_options.tol
        self._extract_bias(solver.bias)

    def decision_function(self, kernel_rows: KernelIndices) -> Array:
        return self.solver.compute_kernel_sums(kernel_rows) * self.output_scale + self.bias

    @abstractmethod
    def _build_problem(self) -> QPProblem: ...

    def _run_solver(self, tol: float, max_iter: int, monitor: ProgressMonitor) -> SolverStatus:
        return self.solver.solve(tol, max_iter, monitor)

    def _extract_bias(self, multipliers: Array) -> None:
        self.bias = float(multipliers.sum() / multipliers.size * self.output_scale)

    def _build_signed_problem(
        self,
        *,
        linear_term: Array,
        signed_bounds: Array,
        initial_beta: Array,
        constraint_groups: Array | None = None,
    ) -> QPProblem:
        """Build the problem in which each variable lies between zero and its signed bound."""
        return QPProblem(
            kernel_rows=KernelIndices(np.resize(self.row_indices, signed_bounds.size)),
            linear_term=linear_term,
            lower_bounds=np.minimum(signed_bounds, 0),
            upper_bounds=np.maximum(signed_bounds, 0),
            initial_beta=initial_beta,
            constraint_groups=constraint_groups,
        )

    def _widen_bounds(self, regularization: float) -> bool:
        """Warm-start for a larger C; return False if no variable was at its nonzero bound."""
        solver = self.solver
        ratio = regularization / self.regularization
        has_active_bound = bool((solver.beta == solver.lower_bounds + solver.upper_bounds).any())
        solver.scale_variables(beta_factor=ratio if has_active_bound else 1.0, bounds_factor=ratio)
        self.regularization = regularization
        return has_active_bound

    def _scale_sums(self, regularization: float, *, scale_bounds: bool) -> bool:
        """Warm-start a problem whose constrained sums are proportional to `regularization`."""
        ratio = regularization / self.regularization
        self.regularization = regularization
        self.solver.scale_variables(beta_factor=ratio, bounds_factor=ratio if scale_bounds else 1.0)
        return True


def allocate_greedily(total: float, capacities: Array, order: Array | slice = slice(None)) -> Array:
    """Distribute `total` by filling each element to its capacity in turn.

    Parameters
    ----------
    total : float
    capacities : ndarray of shape (element_count,)
    order : ndarray or slice
        The elements to fill, in order. The others get zero.

    Returns
    -------
    ndarray of shape (element_count,)
    """
    allocations = np.zeros(capacities.size)
    ordered_capacities = capacities[order]
    preceding_capacity = np.cumsum(ordered_capacities) - ordered_capacities
    allocations[order] = np.clip(total - preceding_capacity, 0, ordered_capacities)
    return allocations
