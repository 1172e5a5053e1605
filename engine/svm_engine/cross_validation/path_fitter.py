"""Warm-started fits of many candidates on many folds of the same rows.

All kernels share one matrix of dot products. All folds, submodels and values of C or ν share
one kernel matrix. Along a regularization path, each fit starts from the previous solution.

A path is fitted by `_fit_batched` for small C-SVCs, by `_fit_warm_started` for other submodels
on the shared matrix, and by `_fit_cold` when there is no shared matrix.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from threading import Lock
from typing import Any

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.folds import Fold, SortedFold, sort_folds
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.tasks import ResultCallback, run_tasks
from svm_engine.parallel.threads import parallel_map, single_threaded_blas
from svm_engine.solver.batch_solver import BatchSolver
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.linear_kernel import LinearKernelMatrix
from svm_engine.solver.points import Points
from svm_engine.solver.points_factory import build_points
from svm_engine.svm.base import BinaryModel
from svm_engine.svm.formulations import FORMULATIONS
from svm_engine.svm.multiclass import MulticlassStrategy, OneVsOne
from svm_engine.svm.svc import build_soft_margin_problem
from svm_engine.svm.training import build_kernel, compute_model_center, fit_svm

_MAX_LINEAR_ROWS_PER_CLASS = 2500  # above this, updating w is faster than a complete matrix
_SMALL_MATRIX_SIZE = 2500**2  # a larger matrix is computed in full only for `_MIN_FIT_COUNT` fits
_MIN_FIT_COUNT = 8
_MAX_BATCH_VARIABLES = 1_200_000  # at about 100 bytes each
_MAX_SHARING_SUBMODELS = 20
_MIN_CACHED_DOT_PRODUCT_COST = 32
_DOT_PRODUCT_BYTES = 4
_KERNEL_ENTRY_BYTES = 12  # a job may hold its matrix in both float32 and float64
_COMPLETE_ENTRY_BYTES = 5

# Candidates that differ only in C or ν, the most regularized first.
type RegularizationPath = list[Hyperparameters]
# Reduces a fold's index and its test rows' decision values to what the caller needs.
type FoldScorer = Callable[[int, Array], Any]
# Receives the candidate, the fold index, the `FoldScorer`'s result and the status, on any thread.
type FitCallback = Callable[[Hyperparameters, int, Any, SolverStatus], object]


def get_raw_decision_values(_: int, decisions: Array) -> Array:
    """Return `decisions` unchanged. This is the default `FoldScorer`.

    Parameters
    ----------
    _ : int
        The fold index, which is ignored.
    decisions : ndarray of shape (test_row_count, submodel_count)
        The fold's decision values.
    """
    return decisions


@dataclass(frozen=True, kw_only=True)
class _KernelJob:
    """All fits that share one kernel matrix."""

    paths: list[RegularizationPath]
    fold_indices: Sequence[int]
    continue_on_failure: bool
    shares_dot_products: bool

    @property
    def first_params(self) -> Hyperparameters:
        return self.paths[0][0]

    @property
    def candidate_count(self) -> int:
        return sum(map(len, self.paths))


class PathFitter:
    """Fits regularization paths on cross-validation folds.

    Parameters
    ----------
    X : matrix of shape (row_count, feature_count)
        Preprocessed features.
    y : ndarray of shape (row_count,)
        Class indices or regression targets.
    strategy : MulticlassStrategy
        The decomposition into submodels.
    folds : sequence of Fold
        The splits.
    solver_options : SolverOptions
        Tolerance and resource limits.
    fold_scorer : FoldScorer
        Applied, where the fit ran, to decision values of shape (test_row_count, submodel_count).
    """

    def __init__(
        self,
        X: FeatureMatrix,
        y: Array,
        strategy: MulticlassStrategy,
        folds: Sequence[Fold],
        solver_options: SolverOptions,
        fold_scorer: FoldScorer = get_raw_decision_values,
    ) -> None:
        self._X = X
        self._y = y
        self._strategy = strategy
        self._folds = folds
        self._solver_options = solver_options
        self._fold_scorer = fold_scorer
        self._row_order, self._training_row_count, self._sorted_folds = sort_folds(
            y, strategy, folds
        )
        self._points_cache: dict[tuple[bool, bool, type], Points] = {}
        self._shares_dot_products = False
        self._lock = Lock()
        self._matrix_size = max(self._training_row_count * self._row_order.size, 1)
        bytes_per_entry = solver_options.cache_bytes // self._matrix_size
        self._max_concurrency = (bytes_per_entry - _DOT_PRODUCT_BYTES) // _KERNEL_ENTRY_BYTES

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # A remote worker receives the constructor's arguments, not the caches or the lock.
        problem = (self._X, self._y, self._strategy, self._folds)
        return PathFitter, (*problem, self._solver_options, self._fold_scorer)

    def run(
        self,
        candidates: Iterable[Hyperparameters],
        on_fit: FitCallback,
        monitor: ProgressMonitor,
        fold_indices: Sequence[int] | None = None,
        *,
        continue_on_failure: bool = True,
    ) -> None:
        """Fit each candidate on each fold.

        Parameters
        ----------
        candidates : iterable of Hyperparameters
            Every ν must be feasible on every fold.
        on_fit : FitCallback
            Called after each fit, in any order and on any thread.
        monitor : ProgressMonitor
            Cancellation.
        fold_indices : sequence of int, optional
            The folds to fit. The default is all of them.
        continue_on_failure : bool
            If False, a fit that does not converge skips the rest of its path on that fold.
        """
        paths_by_kernel: dict[object, dict[object, RegularizationPath]] = defaultdict(
            lambda: defaultdict(list)
        )
        for params in sorted(set(candidates), key=lambda params: params.complexity_key):
            paths_by_kernel[params.kernel, params.kernel_values][params.path_key].append(params)
        self._shares_dot_products |= len(paths_by_kernel) > 2 and self._max_concurrency > 0
        if fold_indices is None:
            fold_indices = range(len(self._folds))
        jobs = [
            _KernelJob(
                paths=list(paths.values()),
                fold_indices=fold_indices,
                continue_on_failure=continue_on_failure,
                shares_dot_products=self._shares_dot_products,
            )
            for paths in paths_by_kernel.values()
        ]
        monitor = monitor.without_progress()
        with single_threaded_blas():
            if not self._solver_options.executor:
                # Fill the cache first, while every thread is free to compute dot products.
                for job in jobs:
                    self._get_points(job, monitor)
        run_tasks(self._run_job, jobs, on_fit, self._solver_options, monitor, self._max_concurrency)

    def _run_job(
        self, job: _KernelJob, emit_result: ResultCallback, monitor: ProgressMonitor
    ) -> None:
        monitor.raise_if_cancelled()
        matrix = self._build_kernel_matrix(job, monitor)
        paths = job.paths
        if matrix and self._is_batchable(job):
            remainders = [
                self._fit_batched(matrix, path, job.fold_indices, emit_result) for path in paths
            ]
            paths = [path for path in remainders if path]

        def fit_path(task: tuple[RegularizationPath, int]) -> None:
            path, fold_index = task
            if matrix:
                fits = self._fit_warm_started(matrix, path, self._sorted_folds[fold_index], monitor)
            else:
                fits = self._fit_cold(path, self._folds[fold_index], monitor)
            for params, (decisions, status) in zip(path, fits, strict=True):
                emit_result(params, fold_index, self._fold_scorer(fold_index, decisions), status)
                if not (job.continue_on_failure or status is SolverStatus.CONVERGED):
                    return

        thread_count = self._solver_options.thread_count if matrix and matrix.is_read_only else 1
        parallel_map(fit_path, list(product(paths, job.fold_indices)), thread_count)

    def _amortizes_complete_matrix(
        self, job: _KernelJob, min_fit_count: int = _MIN_FIT_COUNT
    ) -> bool:
        fit_count = job.candidate_count * len(job.fold_indices)
        return self._matrix_size <= _SMALL_MATRIX_SIZE or fit_count >= min_fit_count

    def _is_batchable(self, job: _KernelJob) -> bool:
        submodels_per_row = int(self._strategy.coefficient_row_indices[-1].max()) + 1
        variable_count = len(job.fold_indices) * self._training_row_count * submodels_per_row
        is_supported = job.first_params.model == "c-svc" and not self._solver_options.max_iter
        fits_in_memory = self._max_concurrency > 0 and variable_count <= _MAX_BATCH_VARIABLES
        return (
            is_supported
            and fits_in_memory
            and self._amortizes_complete_matrix(job)
            and all(self._sorted_folds[index].is_small for index in job.fold_indices)
        )

    def _fit_batched(
        self,
        matrix: KernelMatrix,
        path: RegularizationPath,
        fold_indices: Sequence[int],
        emit_result: ResultCallback,
    ) -> RegularizationPath:
        """Solve all folds' submodels in one compiled loop. Return the unsolved rest of `path`."""
        submodel_count = self._strategy.submodel_count
        folds = [self._sorted_folds[index] for index in fold_indices]
        subsets = (fold.concatenated_training_subsets for fold in folds)
        row_indices, signs, weights = map(np.concatenate, zip(*subsets, strict=True))
        sizes = np.concatenate([fold.submodel_sizes for fold in folds])
        problems = build_soft_margin_problem(signs, path[0].regularization * weights)
        solver = BatchSolver(matrix, row_indices, np.append(0, sizes.cumsum()), problems)
        for path_index, params in enumerate(path):
            if path_index:
                solver.scale_bounds(params.regularization / path[path_index - 1].regularization)
            if not solver.solve(self._solver_options.tol):
                return path[path_index:]
            for position, (fold_index, fold) in enumerate(zip(fold_indices, folds, strict=True)):
                first_problem = position * submodel_count
                decisions = solver.decision_function(
                    first_problem, submodel_count, fold.test_columns
                )
                fold_score = self._fold_scorer(fold_index, decisions.T[fold.inverse_order])
                emit_result(params, fold_index, fold_score, SolverStatus.CONVERGED)
        return []

    def _get_points(self, job: _KernelJob, monitor: ProgressMonitor) -> Points:
        monitor.raise_if_cancelled()
        center = compute_model_center(self._X, job.first_params)
        dtype = np.float64 if self._is_batchable(job) else np.float32
        key = (center is None, job.shares_dot_products, dtype)
        with self._lock:
            if key not in self._points_cache:
                kernel = build_kernel(job.first_params)
                points = build_points(self._X, kernel, center, dtype, self._row_order)
                if (
                    job.shares_dot_products
                    and points.dot_product_cost > _MIN_CACHED_DOT_PRODUCT_COST
                ):
                    thread_count = self._solver_options.thread_count
                    points.cache_dot_products(self._training_row_count, thread_count, monitor)
                self._points_cache[key] = points
            return self._points_cache[key]

    def _build_kernel_matrix(
        self, job: _KernelJob, monitor: ProgressMonitor
    ) -> KernelMatrix | None:
        """Build the shared matrix, or return None if one matrix per class pair is faster."""
        options = self._solver_options
        strategy = self._strategy
        row_count = self._training_row_count
        points = self._get_points(job, monitor)
        cache_bytes = options.cache_bytes // max(self._max_concurrency, 1)
        arguments = (
            points,
            build_kernel(job.first_params),
            cache_bytes,
            options.thread_count,
            monitor,
        )
        if self._is_batchable(job):
            return KernelMatrix(*arguments, is_complete=True, row_count=row_count)
        is_linear = job.first_params.kernel == "linear"
        if is_linear and row_count > _MAX_LINEAR_ROWS_PER_CLASS * strategy.class_count:
            return LinearKernelMatrix(points, options.thread_count, monitor)
        is_pairwise = isinstance(strategy, OneVsOne) and strategy.submodel_count > 1
        # With class pairs, a matrix row serves several submodels, so fewer fits amortize it.
        min_fit_count = _MIN_FIT_COUNT // 2 if is_pairwise else _MIN_FIT_COUNT
        fits_in_cache = _COMPLETE_ENTRY_BYTES * self._matrix_size <= options.cache_bytes
        is_complete = self._amortizes_complete_matrix(job, min_fit_count) and fits_in_cache
        is_reused = job.candidate_count > 1 or strategy.submodel_count <= _MAX_SHARING_SUBMODELS
        if is_pairwise and not (is_complete and is_reused):
            return None
        return KernelMatrix(*arguments, is_complete=is_complete, row_count=row_count)

    def _fit_warm_started(
        self,
        matrix: KernelMatrix,
        path: RegularizationPath,
        fold: SortedFold,
        monitor: ProgressMonitor,
    ) -> Iterable[tuple[Array, SolverStatus]]:
        strategy = self._strategy
        decisions = np.empty((strategy.submodel_count, fold.test_columns.indices.size))
        submodels: dict[int, BinaryModel] = {}
        for index in range(strategy.submodel_count):
            monitor.raise_if_cancelled()
            row_indices, y = strategy.get_training_subset(index, fold.indices_by_class, fold.y)
            constant_decision = strategy.get_constant_decision(y)
            if constant_decision is None:
                formulation = FORMULATIONS[path[0].model]
                weights = fold.weights[row_indices]
                submodels[index] = formulation(matrix, row_indices, y, weights, path[0])
            else:
                decisions[index] = constant_decision
        for params in path:
            for index, submodel in submodels.items():
                has_changed = params is path[0] or submodel.warm_start(params.regularization)
                if has_changed or submodel.status is not SolverStatus.CONVERGED:
                    submodel.solve(self._solver_options, monitor)
                    decisions[index] = submodel.decision_function(fold.test_columns)
            statuses = (submodel.status for submodel in submodels.values())
            yield decisions.T[fold.inverse_order], SolverStatus.combine_statuses(statuses)

    def _fit_cold(
        self, path: RegularizationPath, fold: Fold, monitor: ProgressMonitor
    ) -> Iterable[tuple[Array, SolverStatus]]:
        X = self._X
        options = self._solver_options
        weights = np.bincount(fold.train_indices, fold.train_weights, self._y.size)
        for params in path:
            svm = fit_svm(X, self._y, weights, self._strategy, params, options, monitor)
            decisions = svm.decision_function(X[fold.test_indices], monitor, options.thread_count)
            yield decisions, svm.status
