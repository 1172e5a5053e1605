"""Leave-one-out decision values, derived from the model of all rows instead of a fit per row."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.path_fitter import FitCallback, PathFitter
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.tasks import ResultCallback, run_tasks
from svm_engine.solver.kernel_cache import KernelMatrix
from svm_engine.solver.kernel_expansion import compute_kernel_matrix
from svm_engine.solver.leave_one_out import MAX_VARIABLES, compute_leave_one_out_shifts
from svm_engine.solver.points_factory import build_points
from svm_engine.solver.row_sums import KernelIndices
from svm_engine.svm.base import QPFormulation
from svm_engine.svm.fitted_models import FittedSVM
from svm_engine.svm.formulations import FORMULATIONS
from svm_engine.svm.multiclass import MulticlassStrategy
from svm_engine.svm.training import build_kernel, compute_model_center

# Only for the models whose equality constraint is that the variables sum to zero.
_VARIABLES_PER_ROW = {"c-svc": 1, "epsilon-svr": 2}
_MIN_FOLD_COUNT = 8
_TASK_BYTES_PER_ROW_PAIR = 80

type _FoldGroup = tuple[Array, list[int]]  # row weights, and the indices of the folds with them


@dataclass(frozen=True, eq=False, kw_only=True)
class LeaveOneOutPathFitter:
    """A `PathFitter` with a fast path for folds that each leave out one row of the dataset."""

    X: FeatureMatrix
    y: Array
    strategy: MulticlassStrategy
    folds: Sequence[Fold]
    solver_options: SolverOptions

    def run(
        self,
        candidates: Iterable[Hyperparameters],
        on_fit: FitCallback,
        monitor: ProgressMonitor,
        fold_indices: Sequence[int],
    ) -> None:
        """Fit as `PathFitter.run` does, which takes over wherever the fast path fails."""
        candidates = list(candidates)
        unsolved_folds = defaultdict(set)

        def on_result(params: Hyperparameters, indices: list[int], decisions: Array) -> None:
            solved_mask = np.isfinite(decisions.sum(axis=1))
            results = zip(indices, decisions[:, None], solved_mask, strict=True)
            for fold_index, fold_decisions, is_solved in results:
                if is_solved:
                    on_fit(params, fold_index, fold_decisions, SolverStatus.CONVERGED)
                else:
                    unsolved_folds[params].add(fold_index)

        fast_candidates = [
            params
            for params in candidates
            if len(fold_indices) >= _MIN_FOLD_COUNT and self._supports_fast_path(params)
        ]
        groups: list[_FoldGroup] = []
        ungrouped_folds = list(fold_indices)
        if fast_candidates:
            groups, ungrouped_folds = self._group_folds_by_weights(fold_indices)
        jobs = [(params, *group) for params in fast_candidates for group in groups]
        options = self.solver_options
        max_concurrency = options.cache_bytes // (_TASK_BYTES_PER_ROW_PAIR * self.y.size**2)
        run_tasks(
            self._run_job, jobs, on_result, options, monitor.without_progress(), max_concurrency
        )
        fallback_candidates: dict[tuple[int, ...], list[Hyperparameters]] = defaultdict(list)
        for params in candidates:
            remaining_folds = fold_indices
            if params in fast_candidates:
                remaining_folds = sorted({*ungrouped_folds, *unsolved_folds[params]})
            fallback_candidates[tuple(remaining_folds)].append(params)
        for indices, remaining_candidates in fallback_candidates.items():
            if indices:
                self._fallback_fitter.run(remaining_candidates, on_fit, monitor, indices)

    @cached_property
    def _fallback_fitter(self) -> PathFitter:
        return PathFitter(self.X, self.y, self.strategy, self.folds, self.solver_options)

    def _supports_fast_path(self, params: Hyperparameters) -> bool:
        variable_count = _VARIABLES_PER_ROW.get(params.model, MAX_VARIABLES) * self.y.size
        return variable_count <= MAX_VARIABLES and not self.solver_options.max_iter

    def _group_folds_by_weights(
        self, fold_indices: Sequence[int]
    ) -> tuple[list[_FoldGroup], list[int]]:
        """Return the groups of folds that agree on every row's weight, and the remaining folds.

        Class weights depend on the class sizes, and so on the class of the row that is left out.
        """
        row_count = self.y.size
        class_indices = self.strategy.get_class_indices(self.y).tolist()
        folds_by_class: dict[int, list[int]] = defaultdict(list)
        for fold_index in fold_indices:
            fold = self.folds[fold_index]
            if fold.test_indices.size == 1 and fold.train_indices.size == row_count - 1:
                folds_by_class[class_indices[fold.test_indices[0]]].append(fold_index)
        groups: dict[bytes, _FoldGroup] = {}
        for class_folds in folds_by_class.values():
            if len(class_folds) <= 1:
                continue
            # Each of two folds has the weight of the row that the other leaves out.
            fold_pair = (self.folds[index] for index in class_folds[:2])
            weights = np.maximum(
                *(
                    np.bincount(fold.train_indices, fold.train_weights, row_count)
                    for fold in fold_pair
                )
            )
            if weights.all():
                _, members = groups.setdefault(weights.tobytes(), (weights, []))
                members.extend(
                    index for index in class_folds if _has_weights(self.folds[index], weights)
                )
        grouped_folds = {index for _, members in groups.values() for index in members}
        ungrouped_folds = [index for index in fold_indices if index not in grouped_folds]
        return list(groups.values()), ungrouped_folds

    def _run_job(
        self,
        job: tuple[Hyperparameters, Array, list[int]],
        emit_result: ResultCallback,
        monitor: ProgressMonitor,
    ) -> None:
        """Emit decision values of shape (fold_count, submodel_count), NaN where unsolved."""
        params, weights, fold_indices = job
        strategy = self.strategy
        options = self.solver_options
        test_indices = np.array(
            [self.folds[index].test_indices[0] for index in fold_indices], np.intp
        )
        center = compute_model_center(self.X, params)
        points = build_points(self.X, build_kernel(params), center, np.float64)
        matrix = KernelMatrix(
            points, build_kernel(params), 0, options.thread_count, monitor, is_complete=True
        )
        indices_by_class = strategy.group_rows_by_class(self.y, weights)
        decisions = np.full((strategy.submodel_count, test_indices.size), np.nan)
        for submodel_index, submodel_decisions in enumerate(decisions):
            row_indices, y = strategy.get_training_subset(submodel_index, indices_by_class, self.y)
            if strategy.get_constant_decision(y) is not None:
                break
            formulation = FORMULATIONS[params.model]
            submodel = formulation(matrix, row_indices, y, weights[row_indices], params)
            submodel.solve(options, monitor)
            if not (
                isinstance(submodel, QPFormulation) and submodel.status is SolverStatus.CONVERGED
            ):
                break
            positions = np.full(self.y.size, -1)
            positions[row_indices] = np.arange(row_indices.size)
            in_submodel_mask = positions[test_indices] >= 0
            submodel_decisions[:] = submodel.decision_function(KernelIndices(test_indices))
            left_out_positions = positions[test_indices[in_submodel_mask]]
            shifts = compute_leave_one_out_shifts(
                submodel.solver, row_indices.size, left_out_positions, options.tol, monitor
            )
            submodel_decisions[in_submodel_mask] += submodel.output_scale * shifts
        emit_result(params, fold_indices, decisions.T)


def _has_weights(fold: Fold, weights: Array) -> bool:
    return weights.take(fold.train_indices).tobytes() == fold.train_weights.tobytes()


def compute_leave_one_out_decisions(
    problem: SearchProblem,
    svm: FittedSVM,
    params: Hyperparameters,
    solver_options: SolverOptions,
    monitor: ProgressMonitor,
) -> tuple[Array, SolverStatus]:
    """Compute the decision values of the row that each split leaves out.

    Parameters
    ----------
    problem : SearchProblem
        The data, with one test row in each split.
    svm : FittedSVM
        The model of all rows of `problem`.
    params : Hyperparameters
        The hyperparameters of `svm`.
    solver_options : SolverOptions
        Tolerance and resource limits.
    monitor : ProgressMonitor
        Progress and cancellation.

    Returns
    -------
    decisions : ndarray of shape (split_count, submodel_count)
    status : SolverStatus
        The combined status of all fits.
    """
    row_indices = np.concatenate([test_indices for _, test_indices in problem.splits])
    # The other metrics have class weights that change with the class sizes.
    has_fixed_weights = problem.metric.name in ("error", "rmse")
    is_least_squares = params.model in ("ls-svm", "ls-svr")
    if has_fixed_weights and is_least_squares and svm.strategy.submodel_count == 1:
        closed_form_decisions = _compute_closed_form_decisions(problem, svm, params, monitor)
        return closed_form_decisions[row_indices, None], svm.status
    decisions = np.empty((row_indices.size, problem.strategy.submodel_count))
    statuses = [svm.status]

    def on_fit(
        _: Hyperparameters, fold_index: int, fold_decisions: Array, status: SolverStatus
    ) -> None:
        decisions[fold_index] = fold_decisions[0]
        statuses.append(status)
        monitor.report_progress(len(statuses) / (row_indices.size + 1))

    fitter = LeaveOneOutPathFitter(
        X=problem.X,
        y=problem.y,
        strategy=problem.strategy,
        folds=problem.build_folds(),
        solver_options=solver_options,
    )
    fitter.run([params], on_fit, monitor, range(row_indices.size))
    return decisions, SolverStatus.combine_statuses(statuses)


def _compute_closed_form_decisions(
    problem: SearchProblem, svm: FittedSVM, params: Hyperparameters, monitor: ProgressMonitor
) -> Array:
    """An LS-SVM's leave-one-out residual is β over a diagonal entry of its system's inverse."""
    points = build_points(problem.X, svm.kernel, svm.center, np.float64)
    H = compute_kernel_matrix(svm.kernel, points, points, monitor) + svm.kernel.omitted_constant
    H.flat[:: len(H) + 1] += 1 / (params.regularization * problem.weights)
    inverse = np.linalg.inv(H)
    beta = np.zeros(len(H))
    beta[svm.support_indices] = svm.get_submodel_coefficients(0)
    row_sums = inverse.sum(axis=1)
    residuals = beta / (inverse.diagonal() - row_sums**2 / row_sums.sum())
    return np.asarray(problem.strategy.encode_targets(0, problem.y) - residuals)
