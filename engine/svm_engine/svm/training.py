"""Training of any model type, with one submodel for each row of the strategy's code matrix."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.threads import parallel_map, single_threaded_blas
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.linear_kernel import LinearKernelMatrix
from svm_engine.solver.points_factory import build_points, compute_data_center
from svm_engine.svm.batched_pairs import can_batch_pairs, solve_pairs
from svm_engine.svm.dual_solutions import DualSolutions
from svm_engine.svm.fitted_models import FittedSVM, InstanceBasedModel
from svm_engine.svm.formulations import FORMULATIONS
from svm_engine.svm.multiclass import MulticlassStrategy, OneVsOne, OneVsRest

_MAX_COMPLETE_MATRIX_ROWS = 700  # up to this size, the complete matrix is cheaper than a cache
_MAX_EXACT_ROWS = 64  # up to this size, solving to full precision has a negligible cost
_MAX_SERIAL_ROWS = 500
_MAX_CONCURRENT_SUBMODELS = 4


def build_kernel(params: Hyperparameters) -> Kernel:
    """Build the kernel of a model.

    Parameters
    ----------
    params : Hyperparameters
        Only the kernel's name and parameters are used.
    """
    return Kernel(params.kernel, **dict(params.kernel_values))  # type: ignore[arg-type]


def compute_model_center(X: FeatureMatrix, params: Hyperparameters) -> Array | None:
    """Compute the vector to subtract from every row, as in `compute_data_center`.

    Parameters
    ----------
    X : ndarray or sparse array of shape (row_count, feature_count)
    params : Hyperparameters

    Returns
    -------
    ndarray of shape (feature_count,) or None
    """
    sums_to_zero = params.model_spec.task != "novelty"
    return compute_data_center(X, build_kernel(params), sums_to_zero=sums_to_zero)


def fit_svm(
    X: FeatureMatrix,
    y: Array,
    weights: Array,
    strategy: MulticlassStrategy,
    params: Hyperparameters,
    solver_options: SolverOptions,
    monitor: ProgressMonitor,
) -> FittedSVM:
    """Fit a model.

    Parameters
    ----------
    X : ndarray or sparse array of shape (row_count, feature_count)
        The square kernel matrix if the kernel is precomputed.
    y : ndarray of shape (row_count,)
        Class indices or regression targets.
    weights : ndarray of shape (row_count,)
        Multiplies each row's cost. Rows with zero weight are ignored.
    strategy : MulticlassStrategy
    params : Hyperparameters
        The caller must check that ν is feasible.
    solver_options : SolverOptions
    monitor : ProgressMonitor

    Returns
    -------
    FittedSVM
        Non-convergence is reported in its `status`, not raised.
    """
    with single_threaded_blas():
        return _Trainer(X, y, weights, strategy, params, solver_options, monitor).fit()


class _Trainer:
    def __init__(
        self,
        X: FeatureMatrix,
        y: Array,
        weights: Array,
        strategy: MulticlassStrategy,
        params: Hyperparameters,
        solver_options: SolverOptions,
        monitor: ProgressMonitor,
    ) -> None:
        self._X = X
        self._y = y
        self._weights = weights
        self._strategy = strategy
        self._params = params
        self._solver_options = solver_options
        self._monitor = monitor
        self._kernel = build_kernel(params)
        self._center = compute_model_center(X, params)
        self._rows_by_class = strategy.group_rows_by_class(y, weights)
        self._completed_counter = itertools.count(1)
        self._shared_matrix: KernelMatrix | None = None
        self._solves_exactly = np.count_nonzero(weights) <= _MAX_EXACT_ROWS

    def fit(self) -> FittedSVM:
        strategy = self._strategy
        if isinstance(strategy, OneVsOne):
            solutions = self._solve_batched_pairs(strategy)
            if solutions is not None:
                return self._build_model(solutions)
        thread_count = 1
        if self._y.size > _MAX_SERIAL_ROWS:
            thread_count = min(self._solver_options.thread_count, _MAX_CONCURRENT_SUBMODELS)
        if isinstance(strategy, OneVsRest):  # all submodels have the same rows
            row_indices = np.concatenate(self._rows_by_class)
            self._shared_matrix = self._build_matrix(row_indices, self._solver_options.cache_bytes)
            if not self._shared_matrix.is_read_only:
                thread_count = 1
        parts = parallel_map(self._fit_submodel, range(strategy.submodel_count), thread_count)
        return self._build_model(DualSolutions.from_parts(parts))

    def _solve_batched_pairs(self, strategy: OneVsOne) -> DualSolutions | None:
        """Return None if batching does not apply or fails."""
        if self._params.model != "c-svc" or strategy.submodel_count == 1 or self._solves_exactly:
            return None
        options = self._solver_options
        class_sizes = np.array([class_rows.size for class_rows in self._rows_by_class])
        if not can_batch_pairs(class_sizes, options):
            return None
        row_indices = np.concatenate(self._rows_by_class)
        points = build_points(self._X, self._kernel, self._center, np.float64, row_indices)
        matrix = KernelMatrix(
            points, self._kernel, 0, options.thread_count, self._monitor, is_complete=True
        )
        costs = self._params.regularization * self._weights[row_indices]
        return solve_pairs(
            matrix, row_indices, costs, class_sizes, strategy.class_pairs, options.tol
        )

    def _build_matrix(self, row_indices: Array, budget_bytes: int) -> KernelMatrix:
        thread_count = self._solver_options.thread_count
        row_count = row_indices.size
        # 12 bytes hold a value in both precisions.
        is_complete = row_count <= _MAX_COMPLETE_MATRIX_ROWS and 12 * row_count**2 <= budget_bytes
        is_implicit = self._kernel.name == "linear" and not is_complete
        dtype = np.float64 if is_implicit or self._solves_exactly else np.float32
        points = build_points(self._X, self._kernel, self._center, dtype, row_indices)
        if is_implicit:
            return LinearKernelMatrix(points, thread_count, self._monitor)
        return KernelMatrix(
            points, self._kernel, budget_bytes, thread_count, self._monitor, is_complete=is_complete
        )

    def _fit_submodel(self, submodel_index: int) -> DualSolutions:
        strategy = self._strategy
        options = self._solver_options
        monitor = self._monitor
        row_indices, y = strategy.get_training_subset(submodel_index, self._rows_by_class, self._y)
        constant_decision = strategy.get_constant_decision(y)
        if constant_decision is not None:
            return DualSolutions.from_constant(submodel_index, constant_decision)
        matrix = self._shared_matrix
        if matrix is None:
            # The budget is independent of the thread count, so that the results are too.
            concurrent_count = min(strategy.submodel_count, _MAX_CONCURRENT_SUBMODELS)
            matrix = self._build_matrix(row_indices, options.cache_bytes // concurrent_count)
        submodel = FORMULATIONS[self._params.model](
            matrix, np.arange(row_indices.size), y, self._weights[row_indices], self._params
        )
        if self._solves_exactly and options.max_iter is None:
            # This need not converge: the next call determines the status.
            submodel.solve(replace(options, tol=1e-11, max_iter=20_000), monitor.without_progress())
        submodel_monitor = monitor if strategy.submodel_count == 1 else monitor.without_progress()
        submodel.solve(options, submodel_monitor)
        monitor.report_progress(next(self._completed_counter) / strategy.submodel_count)
        return DualSolutions.from_submodel(submodel_index, submodel, row_indices)

    def _build_model(self, solutions: DualSolutions) -> FittedSVM:
        strategy = self._strategy
        class_indices = strategy.get_class_indices(self._y)
        support = np.bincount(solutions.row_indices, minlength=class_indices.size).nonzero()[0]
        support = support[np.argsort(class_indices[support], kind="stable")]
        column_by_row = np.empty(class_indices.size, np.intp)
        column_by_row[support] = np.arange(support.size)
        submodels_per_class = strategy.coefficient_row_indices[-1].max() + 1
        dual_coefficients = np.zeros((submodels_per_class, support.size))
        coefficient_rows = strategy.coefficient_row_indices[
            solutions.submodel_indices, class_indices[solutions.row_indices]
        ]
        dual_coefficients[coefficient_rows, column_by_row[solutions.row_indices]] = solutions.beta
        is_precomputed = self._kernel.name == "precomputed"
        common_fields: dict[str, Any] = {
            "strategy": strategy,
            "kernel": self._kernel,
            "center": self._center,
            "support_indices": support,
            "support_vectors": np.empty((0, 0)) if is_precomputed else self._X[support],
            "support_counts": np.bincount(class_indices[support], minlength=strategy.class_count),
            "dual_coefficients": dual_coefficients,
            "biases": solutions.biases,
            "squared_norms": solutions.squared_norms,
            "epsilons": solutions.epsilons,
            "iteration_counts": solutions.iteration_counts,
            "statuses": tuple(solutions.statuses),
            "kernel_tolerance": solutions.kernel_tolerance,
        }
        if not self._params.model_spec.is_instance_based:
            return FittedSVM(**common_fields)
        return InstanceBasedModel(
            **common_fields,
            model=self._params.model,
            sample_costs=self._params.regularization * self._weights[support],
            tol=self._solver_options.tol,
        )
