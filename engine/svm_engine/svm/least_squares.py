"""The least-squares SVM (LS-SVM) for classification and regression."""

from functools import cached_property

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.solver.cholesky import solve_positive_definite
from svm_engine.solver.kernel_expansion import compute_kernel_matrix, evaluate_expansion
from svm_engine.solver.points import Points
from svm_engine.solver.row_sums import KernelIndices
from svm_engine.svm.base import BinaryModel


class LSSVMFormulation(BinaryModel):
    """Solves H·β + bias = y subject to Σ β = 0, with H = K + diag(1 / (C·weights))."""

    def solve(self, solver_options: SolverOptions, monitor: ProgressMonitor) -> None:
        kernel = self.matrix.kernel
        ridge = 1 / (self.regularization * self.weights)
        y_mean = float(self.y.mean())
        y_centered = self.y - y_mean
        H = compute_kernel_matrix(kernel, self._training_points, self._training_points, monitor)
        H += kernel.omitted_constant
        H.flat[:: len(H) + 1] += ridge
        right_hand_side = np.column_stack((y_centered * 0 + 1, y_centered))
        try:
            ones_solution, y_solution = solve_positive_definite(H, right_hand_side, monitor).T
        except np.linalg.LinAlgError:
            self.status = SolverStatus.PRECISION_LOSS
            return
        offset = float(ones_solution @ y_centered / ones_solution.sum())
        self.beta = y_solution - offset * ones_solution
        self.bias = y_mean + offset
        self.squared_norm = float(self.beta @ (y_centered - ridge * self.beta))
        max_kernel_value = self.matrix.max_abs_value + kernel.omitted_constant
        rounding_error = 2.0**-52 * max_kernel_value * np.abs(self.beta).sum()
        is_accurate = rounding_error <= max(solver_options.tol, 1e-3) * np.abs(y_centered).max()
        self.status = SolverStatus.CONVERGED if is_accurate else SolverStatus.PRECISION_LOSS

    def decision_function(self, kernel_rows: KernelIndices) -> Array:
        matrix = self.matrix
        queries = matrix.points.select_rows(kernel_rows.indices, np.float64)
        kernel_sums = evaluate_expansion(
            matrix.kernel, self._training_points, self.beta[:, None], queries, matrix.monitor
        )
        return kernel_sums[:, 0] + self.bias

    @cached_property
    def _training_points(self) -> Points:
        return self.matrix.points.select_rows(self.row_indices, np.float64)
