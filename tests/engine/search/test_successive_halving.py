"""The search by successive halving."""

from dataclasses import replace

import numpy as np
import pytest
import sklearn.svm
from sklearn.model_selection import cross_val_predict

import svm_engine
from svm_engine.config.analysis_config import ROW_ORDER, ColumnRoles
from svm_engine.config.model_specs import MODELS
from svm_engine.core.errors import JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.data.table import DataSplits
from svm_engine.metrics.scoring import BalancedErrorRate
from svm_engine.parallel.solver_options import SolverOptions
from tests.engine.search.search_support import build_problem, get_best_score, run_search
from tests.support import (
    make_gaussian_classes,
    make_sine_regression,
    parse_table_from_columns,
    run_analysis,
)


def make_checkerboard(row_count, seed=0):
    """Return a pattern that needs more rows than the first round has."""
    X = np.random.default_rng(seed).random((row_count, 2))
    return X, (X * 6).astype(int).sum(axis=1) % 2


@pytest.fixture
def low_row_limit(monkeypatch):
    """Start successive halving at a fifth of the default row count, to keep the fits fast."""
    for name in ("c-svc", "nu-svc", "epsilon-svr", "nu-svr"):
        monkeypatch.setitem(MODELS, name, replace(MODELS[name], search_max_rows=1000))


@pytest.fixture
def checkerboard_result(low_row_limit):
    problem = build_problem(*make_checkerboard(1500))
    return run_search(problem, kernel="rbf", search_ranges=(("C", 0.25, 1024),))


@pytest.mark.slow
def test_halving_drops_most_candidates_and_matches_an_exhaustive_search(checkerboard_result):
    result = checkerboard_result
    counts_by_round = np.bincount(
        [candidate.round_index for candidate in result.candidate_scores.values()]
    )
    assert result.round_row_counts == pytest.approx((320, 1200), rel=0.05)
    assert 3 * counts_by_round[1] < counts_by_round[0]
    param_grid = [
        {name: [value] for name, value in params.values}
        for params in result.coarse_grids[0].list_candidates()
    ]
    X, y = make_checkerboard(1500)
    exhaustive = svm_engine.GridSearchCV(
        svm_engine.SVC(), param_grid, cv=make_k_fold_splits(y, 5, 0)
    )
    exhaustive.fit(X, y)
    assert get_best_score(result) < 1 - exhaustive.best_score_ + 0.002


@pytest.mark.slow
def test_last_round_score_is_the_cross_validation_error(checkerboard_result):
    X, y = make_checkerboard(1500)
    reference = sklearn.svm.SVC(**checkerboard_result.best_params.values_by_name)
    error_mask = cross_val_predict(reference, X, y, cv=make_k_fold_splits(y, 5, 0)) != y
    assert get_best_score(checkerboard_result) == pytest.approx(error_mask.mean(), abs=1e-3)


@pytest.mark.slow
def test_halving_is_independent_of_the_thread_count(low_row_limit):
    problem = build_problem(
        *make_gaussian_classes(1200, 3, 3, cluster_std=0.4), BalancedErrorRate()
    )
    serial = run_search(problem, SolverOptions(thread_count=1), kernel="rbf")
    assert serial == run_search(problem, kernel="rbf")


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"model": "nu-svc"}, {"kernel": "poly"}, {"kernel": "linear"}])
def test_halving_supports_other_classifiers(low_row_limit, options):
    result = run_search(build_problem(*make_gaussian_classes(1200, 4, cluster_std=0.4)), **options)
    assert result.latest_round_index == 1
    assert get_best_score(result) < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("model", ["epsilon-svr", "nu-svr"])
def test_regression_searches_the_tube_in_the_last_round(low_row_limit, model):
    result = run_search(build_problem(*make_sine_regression(1200)), model=model, kernel="rbf")
    tube_values = {
        params.values[1]
        for params, candidate in result.candidate_scores.items()
        if candidate.round_index == 1
    }
    assert get_best_score(result) == pytest.approx(0.2, abs=0.015)
    assert len(tube_values) > 1


def test_cancellation_keeps_the_best_of_the_last_complete_round(low_row_limit):
    snapshots = []
    monitor = ProgressMonitor()

    def cancel_after_first_round(snapshot):
        snapshots.append(snapshot)
        if snapshot.latest_round_index:
            monitor.cancel()

    problem = build_problem(*make_checkerboard(1500))
    with pytest.raises(JobCancelledError):
        run_search(
            problem, monitor=monitor, on_partial_result=cancel_after_first_round, kernel="rbf"
        )
    assert snapshots[-1].latest_round_index == 1
    assert get_best_score(snapshots[-1]) < 0.15


def test_progress_is_monotonic(low_row_limit):
    fractions = []
    monitor = ProgressMonitor(listener=lambda progress: fractions.append(progress.fraction))
    run_search(build_problem(*make_gaussian_classes(1200, 4, cluster_std=0.4)), monitor=monitor)
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("class_count", "megabytes"), [(2, 1), (2, 4), (5, 1), (5, 4)])
def test_scores_are_independent_of_the_cache_size(class_count, megabytes):
    problem = build_problem(*make_gaussian_classes(800, 4, class_count, 0.5))
    options = {"kernel": "rbf", "search_ranges": (("C", 1, 1e4), ("gamma", 1e-3, 1e-2))}
    actual = run_search(problem, SolverOptions(tol=1e-5, cache_bytes=megabytes << 20), **options)
    expected = run_search(problem, SolverOptions(tol=1e-5), **options)
    for params in expected.coarse_grids[0].list_candidates():
        expected_score = expected.candidate_scores[params].score
        assert actual.candidate_scores[params].score == pytest.approx(expected_score, abs=0.002)


@pytest.mark.slow
def test_forty_thousand_rows_are_searched_in_three_rounds():
    problem = build_problem(*make_gaussian_classes(42_000, cluster_std=0.15))
    result = run_search(problem, kernel="rbf", search_ranges=(("C", 1, 4), ("gamma", 0.5, 2)))
    assert result.latest_round_index == 2
    assert result.round_row_counts[-1] == 33_600
    assert get_best_score(result) < 0.01


def make_grouped_table(row_count=1500, seed=0):
    """Return imbalanced classes with a group column and a weight column."""
    X, y = make_gaussian_classes(2 * row_count, 4, cluster_std=0.4)
    X = X[seed * row_count :][:row_count]
    y = y[seed * row_count :][:row_count]
    y[np.random.default_rng(0).random(row_count) < 0.8] = 0
    X[y == 0] = np.random.default_rng(seed).normal(1.5, 0.4, (np.sum(y == 0), 4))
    columns = {f"x{index}": values for index, values in enumerate(X.T.round(3))}
    row_indices = np.arange(row_count)
    return parse_table_from_columns(
        **columns, ward=row_indices // 9, count=1 + row_indices % 3, y=y
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "has_validation_file"),
    [
        ({"target": ColumnRoles("y", group="ward", weight="count"), "validation_folds": 2}, False),
        ({"target": ColumnRoles("y", time=ROW_ORDER, time_gap=5), "validation_folds": 2}, False),
        ({"feature_selection": "search", "holdout_fraction": 0.1}, False),
        ({"class_costs": (("1", 5),), "probability": True, "holdout_fraction": 0.1}, False),
        ({"model": "nu-svc", "holdout_fraction": 0.1}, False),
        ({"C": 1, "holdout_fraction": 0.1}, False),
        ({"gamma": 1, "search_folds": 10, "holdout_fraction": 0.1}, False),
        ({"holdout_fraction": 0.1}, True),
    ],
)
def test_halving_supports_every_search_configuration(low_row_limit, options, has_validation_file):
    validation_table = make_grouped_table(300, 1) if has_validation_file else None
    result = run_analysis(DataSplits(make_grouped_table(), validation_table), **options)
    assert result.search.latest_round_index == len(result.search.round_row_counts) - 1
    assert result.search.latest_round_index > 0
    assert result.validation.estimate.error < 0.05
    assert result.final_fit.model.svm.has_converged
