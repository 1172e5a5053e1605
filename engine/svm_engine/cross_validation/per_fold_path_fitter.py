"""Regularization paths with feature selection, where each fold has its own feature matrix."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.path_fitter import (
    FitCallback,
    FoldScorer,
    PathFitter,
    get_raw_decision_values,
)
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.tasks import ResultCallback, run_tasks
from svm_engine.svm.multiclass import MulticlassStrategy

_MAX_CONCURRENCY = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class PerFoldPathFitter:
    """A `PathFitter` for folds that select different features, and so share no kernel matrix."""

    get_fold_matrix: Callable[[Fold, int | None], FeatureMatrix]
    y: Array
    strategy: MulticlassStrategy
    folds: Sequence[Fold]
    solver_options: SolverOptions
    fold_scorer: FoldScorer = get_raw_decision_values

    def run(
        self,
        candidates: Iterable[Hyperparameters],
        on_fit: FitCallback,
        monitor: ProgressMonitor,
        *,
        continue_on_failure: bool,
    ) -> None:
        """Fit each candidate on each fold. See `PathFitter.run`."""
        candidates_by_count: dict[int | None, list[Hyperparameters]] = defaultdict(list)
        for params in candidates:
            candidates_by_count[params.selected_feature_count].append(params)
        fold_indices = range(len(self.folds))
        jobs = list(product(candidates_by_count.values(), fold_indices, [continue_on_failure]))
        monitor = monitor.without_progress()
        run_tasks(self._run_job, jobs, on_fit, self.solver_options, monitor, _MAX_CONCURRENCY)

    def _run_job(
        self,
        job: tuple[list[Hyperparameters], int, bool],
        emit_result: ResultCallback,
        monitor: ProgressMonitor,
    ) -> None:
        monitor.raise_if_cancelled()
        candidates, fold_index, continue_on_failure = job
        fold = self.folds[fold_index]
        cache_bytes = self.solver_options.cache_bytes // _MAX_CONCURRENCY
        solver_options = replace(self.solver_options, cache_bytes=cache_bytes, executor=None)
        X = self.get_fold_matrix(fold, candidates[0].selected_feature_count)

        def on_fit(params: Hyperparameters, _: int, decisions: Array, status: SolverStatus) -> None:
            emit_result(params, fold_index, self.fold_scorer(fold_index, decisions), status)

        fitter = PathFitter(X, self.y, self.strategy, [fold], solver_options)
        fitter.run(candidates, on_fit, monitor, continue_on_failure=continue_on_failure)
