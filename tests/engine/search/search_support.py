"""Builders of search problems and results for the search tests."""

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.core.progress import ProgressMonitor
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.metrics.scoring import ErrorRate, RootMeanSquaredError
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.search.grid_search import GridSearch
from svm_engine.search.search_result import SearchResult
from svm_engine.svm.multiclass import OneVsOne, RegressionStrategy


def get_task(y):
    return "regression" if y.dtype.kind == "f" else "classification"


def build_problem(X, y, metric=None, groups=None):
    is_regression = get_task(y) == "regression"
    default_metric = RootMeanSquaredError() if is_regression else ErrorRate()
    return SearchProblem(
        X=X,
        y=y,
        weights=np.ones(y.size),
        splits=make_k_fold_splits(y, 5, 0, groups),
        strategy=RegressionStrategy(1) if is_regression else OneVsOne(int(y.max()) + 1),
        metric=metric or default_metric,
    )


def run_search(problem, solver_options=None, monitor=None, on_partial_result=None, **options):
    task = get_task(problem.y)
    config = AnalysisConfig(roles=ColumnRoles("y"), **options).resolve_model(task)
    class_names = [] if task == "regression" else [str(label) for label in np.unique(problem.y)]
    search = GridSearch(
        problem, config, class_names, solver_options or SolverOptions(), on_partial_result
    )
    return search.run(monitor or ProgressMonitor())


def select_best_params(candidate_scores):
    return SearchResult(
        coarse_grids=(), fine_grid=None, candidate_scores=candidate_scores
    ).best_params


def get_best_score(result):
    return result.candidate_scores[result.best_params].score
