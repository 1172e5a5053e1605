"""Compare successive halving with an exhaustive grid search on ijcnn1.

uv run python -m tests.benchmarks.successive_halving [halving] [exhaustive]

The exhaustive search takes about ten minutes.
"""

import sys
import time
from dataclasses import replace

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import DataSplits
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.pipeline.search_setup import build_search_problem
from svm_engine.search.candidate_scoring import CandidateScorer
from svm_engine.search.parameter_grid import build_coarse_grid, compute_parameter_scales
from svm_engine.search.rounds import build_search_rounds
from svm_engine.search.search_result import SearchResult
from svm_engine.solver.warm_up import warm_up
from tests.benchmarks.datasets import Problem
from tests.benchmarks.markdown_table import print_header, print_row
from tests.support import make_numeric_table, run_analysis

PROBLEM = Problem("bench/ijcnn1.gz")
SEEDS = range(3)


def load_tables():
    """Shuffle the rows, and hold out the last quarter as the test table."""
    X, y = PROBLEM.load_data()
    shuffled_indices = np.random.default_rng(1).permutation(y.size)
    train_indices, test_indices = np.split(shuffled_indices, [3 * y.size // 4])
    return DataSplits(
        make_numeric_table(X[train_indices], y[train_indices]),
        test=make_numeric_table(X[test_indices], y[test_indices]),
    )


def search_exhaustively(tables, metric):
    """Return the best parameters of the default 11 × 10 RBF grid, scored on all five folds."""
    config = AnalysisConfig(ColumnRoles("y"), metric=metric, kernel="rbf")
    config = config.resolve_model("classification")
    context = AnalysisPipeline().build_context(tables, config)
    problem = build_search_problem(context.training_data, context.strategy, context.metric, config)
    parameter_scales = compute_parameter_scales(config.model_spec, problem.y, problem.weights)
    grid, _ = build_coarse_grid(problem.X, config, "rbf", parameter_scales)
    spec_without_halving = replace(config.model_spec, halving_max_rows=None)
    (full_round,) = build_search_rounds(problem, problem.build_folds(), spec_without_halving, 0)
    scorer = CandidateScorer(problem, full_round, SolverOptions(), np.inf)
    scorer.score_candidates(grid.list_candidates(), ProgressMonitor(), lambda progress: None)
    return SearchResult(
        coarse_grids=(grid,), fine_grid=None, candidate_scores=scorer.candidate_scores
    ).best_params


def print_result(metric, search_label, result, start_time):
    seconds = time.perf_counter() - start_time
    print_row(
        metric,
        search_label,
        str(result.final_fit.model.params),
        f"{result.validation.estimate.error:.2%}",
        f"{seconds:.0f}",
    )


def benchmark_halving(tables, metric):
    for seed in SEEDS:
        start_time = time.perf_counter()
        result = run_analysis(tables, metric=metric, seed=seed)
        print_result(metric, f"Successive halving, seed {seed}", result, start_time)


def benchmark_exhaustive(tables, metric):
    start_time = time.perf_counter()
    best_params = search_exhaustively(tables, metric)
    result = run_analysis(tables, metric=metric, **best_params.values_by_name)
    print_result(metric, "Exhaustive", result, start_time)


SEARCHES = {"halving": benchmark_halving, "exhaustive": benchmark_exhaustive}


def main(*search_names):
    warm_up()
    tables = load_tables()
    print_header("Scoring metric", "Search", "Best parameters", "Test error", "Seconds")
    for metric in ("balanced-error", "error"):
        for name in search_names or SEARCHES:
            SEARCHES[name](tables, metric)


if __name__ == "__main__":
    main(*sys.argv[1:])
