"""Formulations of C-SVC, ν-SVC, the hard-margin SVM and the one-class SVM."""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.solver.qp import QPProblem
from svm_engine.solver.row_sums import KernelIndices
from svm_engine.svm.base import QPFormulation, allocate_greedily


def build_soft_margin_problem(signs: Array, costs: Array) -> Array:
    """Build the dual problem of C-SVC.

    Parameters
    ----------
    signs : ndarray of shape (row_count,)
        ±1 labels.
    costs : ndarray of shape (row_count,)
        C times each row's weight.

    Returns
    -------
    ndarray of shape (4, row_count)
        Initial β, the linear term, and the lower and upper bounds.
    """
    signed_bounds = costs * signs
    return np.array((0 * costs, -signs, np.minimum(signed_bounds, 0), np.maximum(signed_bounds, 0)))


class CSVCFormulation(QPFormulation):
    """The soft-margin classifier with the cost parameter C."""

    def _build_problem(self) -> QPProblem:
        costs = self.regularization * self.weights
        initial_beta, linear_term, lower, upper = build_soft_margin_problem(self.y, costs)
        return QPProblem(
            kernel_rows=KernelIndices(self.row_indices),
            linear_term=linear_term,
            lower_bounds=lower,
            upper_bounds=upper,
            initial_beta=initial_beta,
        )

    def warm_start(self, regularization: float) -> bool:
        return self._widen_bounds(regularization)


class NuSVCFormulation(QPFormulation):
    """ν-SVC, as the nearest points of the two classes' reduced convex hulls."""

    zero_margin_status = SolverStatus.NO_MARGIN  # reported if the hulls intersect

    def _build_problem(self) -> QPProblem:
        weights = self.weights
        positive_mask = self.y > 0
        negative_indices = (~positive_mask).nonzero()[0]
        positive_indices = positive_mask.nonzero()[0]
        # A calibration fold's largest feasible ν may be slightly below that of the full set.
        class_sum = min(
            self.regularization * weights.sum() / 2,
            weights[negative_indices].sum(),
            weights[positive_indices].sum(),
        )
        negative_alpha = allocate_greedily(class_sum, weights, negative_indices)
        positive_alpha = allocate_greedily(class_sum, weights, positive_indices)
        return self._build_hull_problem(weights, negative_alpha + positive_alpha)

    def _build_hull_problem(self, max_alpha: Array, initial_alpha: Array) -> QPProblem:
        return self._build_signed_problem(
            linear_term=0 * initial_alpha,
            signed_bounds=max_alpha * self.y,
            initial_beta=initial_alpha * self.y,
            constraint_groups=(self.y > 0).astype(np.uint8),
        )

    def warm_start(self, regularization: float) -> bool:
        return self._scale_sums(regularization, scale_bounds=False)

    def _run_solver(self, tol: float, max_iter: int, monitor: ProgressMonitor) -> SolverStatus:
        """The solution is divided by the margin ρ, so the KKT gap must be below `tol` times ρ."""
        solver = self.solver
        solver_tol = tol * min(1 / self.output_scale, 1.0)
        while True:
            status = solver.solve(solver_tol, max_iter, monitor)
            negative_multiplier, positive_multiplier = solver.bias
            margin = float(negative_multiplier - positive_multiplier) / 2
            # A smaller margin is indistinguishable from zero in double precision.
            min_margin = 1e-12 * solver.matrix.max_abs_value * float(np.linalg.norm(solver.beta))
            has_margin = margin > min_margin
            if margin <= min_margin and solver.kkt_gap <= min_margin:
                status = self.zero_margin_status
            is_accurate = has_margin and solver.kkt_gap <= tol * margin
            if is_accurate or status is not SolverStatus.CONVERGED:
                break
            min_tol = 0 if has_margin else min_margin / 2
            solver_tol = max(0.9 * tol * margin, solver_tol / 100, min_tol)
        self.output_scale = 1 / margin if has_margin else 1.0
        return status


class HardMarginFormulation(NuSVCFormulation):
    """The nearest points of the full convex hulls. Unlike C = ∞, this is never unbounded."""

    zero_margin_status = SolverStatus.INSEPARABLE

    def _build_problem(self) -> QPProblem:
        initial_alpha = np.zeros(self.row_indices.size)
        initial_alpha[[self.y.argmin(), self.y.argmax()]] = 1
        return self._build_hull_problem(np.full(initial_alpha.size, np.inf), initial_alpha)


class OneClassFormulation(QPFormulation):
    """The one-class SVM, which separates the rows from the origin of the feature space."""

    def _build_problem(self) -> QPProblem:
        squared_norms = self.matrix.points.squared_norms[self.row_indices]
        farthest_first = np.argsort(-squared_norms, kind="stable")
        beta_sum = self.regularization * self.weights.sum()
        initial_beta = allocate_greedily(beta_sum, self.weights, farthest_first)
        return self._build_signed_problem(
            linear_term=0 * initial_beta, signed_bounds=self.weights, initial_beta=initial_beta
        )

    def warm_start(self, regularization: float) -> bool:
        return self._scale_sums(regularization, scale_bounds=False)

    def _run_solver(self, tol: float, max_iter: int, monitor: ProgressMonitor) -> SolverStatus:
        """No margin normalizes the decision values, so `tol` is relative to their magnitude."""
        magnitude = self.solver.matrix.max_abs_value * float(self.solver.beta.sum())
        tol_factor = min(magnitude, 1.0) if magnitude else 1.0
        return self.solver.solve(max(tol * tol_factor, 1e-14 * magnitude), max_iter, monitor)

    def _extract_bias(self, multipliers: Array) -> None:
        """Make rows on the boundary inliers; within the tolerance, about half would be outliers."""
        solver = self.solver
        inlier_scores = -solver.gradient[solver.beta < solver.upper_bounds]
        rounding_error = 8 * (solver.matrix.rounding_error + 1e-12 * solver.matrix.max_abs_value)
        bias = inlier_scores.max(initial=multipliers[0]) + rounding_error * solver.beta.sum() ** 0.5
        self.bias = float(bias)
        self.decision_tolerance = 0.0
