"""The exhaustive coarse-to-fine search."""

import tracemalloc

import numpy as np
import pytest
import sklearn.svm
from sklearn.model_selection import cross_val_predict

from svm_engine.core.errors import InputError, JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.metrics.scoring import BalancedErrorRate, ErrorRate
from svm_engine.parallel.solver_options import SolverOptions
from tests.engine.search.search_support import (
    build_problem,
    get_best_score,
    run_search,
    select_best_params,
)
from tests.support import make_gaussian_classes


def get_param_values(candidates, name):
    return sorted(
        {params.values_by_name[name] for params in candidates if name in params.values_by_name}
    )


def make_stripes_problem():
    """Return stripes so narrow that only a γ above the default range resolves them."""
    X = np.random.default_rng(0).random((700, 1))
    return build_problem(X, (X[:, 0] * 90).astype(int) % 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("metric", "class_weight"), [(ErrorRate(), None), (BalancedErrorRate(), "balanced")]
)
def test_scores_are_pooled_cross_validation_errors(metric, class_weight):
    X, y = make_gaussian_classes(150, class_count=3, cluster_std=1.5)
    y = (y == 0).astype(int)
    ranges = (("C", 0.25, 4), ("gamma", 0.1, 0.4))
    result = run_search(build_problem(X, y, metric), SolverOptions(tol=1e-7), search_ranges=ranges)
    for params, candidate in list(result.candidate_scores.items())[::3]:
        reference = sklearn.svm.SVC(
            kernel=params.kernel, **params.values_by_name, tol=1e-7, class_weight=class_weight
        )
        error_mask = cross_val_predict(reference, X, y, cv=make_k_fold_splits(y, 5, 0)) != y
        balanced_error = (error_mask[y == 0].mean() + error_mask[y == 1].mean()) / 2
        expected = balanced_error if class_weight else error_mask.mean()
        assert candidate.score == pytest.approx(expected)


def test_coarse_steps_are_fourfold_and_the_fine_grid_surrounds_the_best():
    result = run_search(build_problem(*make_gaussian_classes(cluster_std=1.5)), kernel="rbf")
    coarse_candidates = result.coarse_grids[0].list_candidates()
    fine_candidates = result.fine_grid.list_candidates()
    best = select_best_params(
        {params: result.candidate_scores[params] for params in coarse_candidates}
    )
    for name in ("C", "gamma"):
        np.testing.assert_allclose(np.diff(np.log2(get_param_values(coarse_candidates, name))), 2)
        offsets = np.log2(get_param_values(fine_candidates, name)) - np.log2(
            best.values_by_name[name]
        )
        np.testing.assert_allclose(np.diff(offsets), 0.5)
        assert offsets.min() >= -2.001
        assert offsets.max() <= 2.001
        assert np.isclose(offsets, 0).any()
    assert set(fine_candidates) <= set(result.candidate_scores)


@pytest.mark.slow
def test_grid_is_extended_when_the_best_candidate_is_on_its_edge():
    snapshots = []
    result = run_search(make_stripes_problem(), on_partial_result=snapshots.append, kernel="rbf")
    initial_gammas = get_param_values(snapshots[0].coarse_grids[0].list_candidates(), "gamma")
    assert result.best_params.values_by_name["gamma"] > max(initial_gammas)


def test_grid_is_not_extended_along_a_plateau():
    snapshots = []
    problem = build_problem(*make_gaussian_classes(cluster_std=0.1))
    result = run_search(problem, on_partial_result=snapshots.append, kernel="poly")
    assert len(result.tied_candidates) > 20
    assert result.coarse_grids == snapshots[0].coarse_grids


def test_user_range_includes_both_ends_and_is_never_extended():
    ranges = (("C", 3, 3), ("gamma", 0.1, 50))
    result = run_search(make_stripes_problem(), kernel="rbf", search_ranges=ranges)
    gammas = get_param_values(result.candidate_scores, "gamma")
    assert get_param_values(result.candidate_scores, "C") == pytest.approx([3])
    assert (gammas[0], gammas[-1]) == pytest.approx((0.1, 50))


def test_default_ranges_follow_the_feature_scale():
    X, y = make_gaussian_classes()
    original = run_search(build_problem(X, y), kernel="rbf")
    scaled = run_search(build_problem(X * 1024, y), kernel="rbf")
    expected = original.best_params.values_by_name["gamma"] / 1024**2
    assert scaled.best_params.values_by_name["gamma"] == pytest.approx(expected)


def test_unconverged_candidates_are_marked_and_never_selected():
    problem = build_problem(*make_gaussian_classes(200, cluster_std=2))
    result = run_search(problem, SolverOptions(max_iter=200), kernel="rbf")
    failed = [
        candidate for candidate in result.candidate_scores.values() if candidate.score is None
    ]
    assert failed
    assert all("limit of steps" in candidate.failure_reason for candidate in failed)
    assert get_best_score(result) is not None


def test_infeasible_candidates_are_marked_and_an_infeasible_range_raises():
    X, _ = make_gaussian_classes(100)
    problem = build_problem(X, (np.arange(100) < 25).astype(int))
    scores = run_search(problem, model="nu-svc", kernel="rbf").candidate_scores
    assert all(scores[params].score is None for params in scores if params.regularization > 0.51)
    with pytest.raises(InputError, match=r"at most 0\.5"):
        run_search(problem, model="nu-svc", search_ranges=(("nu", 0.8, 0.9),))


def test_cancellation_keeps_the_finished_scores():
    problem = build_problem(*make_gaussian_classes(2500, cluster_std=2))
    snapshots = []
    monitor = ProgressMonitor()

    def cancel_after_first_score(snapshot):
        snapshots.append(snapshot)
        if snapshot.candidate_scores:
            monitor.cancel()

    with pytest.raises(JobCancelledError):
        run_search(problem, monitor=monitor, on_partial_result=cancel_after_first_score)
    assert not snapshots[0].candidate_scores
    assert 0 < len(snapshots[-1].candidate_scores) < 100
    assert snapshots[-1].best_params


def test_kernel_matrices_are_released_during_the_search():
    X, y = make_gaussian_classes(1500)
    tracemalloc.start()
    try:
        run_search(
            build_problem(X, y),
            SolverOptions(thread_count=2),
            kernel="rbf",
            search_ranges=(("C", 1, 1),),
        )
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    matrix_bytes = 4 * 1500**2
    assert peak_bytes < 6 * matrix_bytes  # the search builds about twenty matrices


@pytest.mark.slow
def test_scores_are_independent_of_the_thread_count():
    X, y = make_gaussian_classes(700, 40, 3, cluster_std=4)
    serial = run_search(build_problem(X, y), SolverOptions(thread_count=1))
    parallel = run_search(build_problem(X, y), SolverOptions(thread_count=3))
    assert serial.candidate_scores == parallel.candidate_scores
