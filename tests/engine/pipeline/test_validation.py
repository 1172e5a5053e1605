"""Validation methods: repeats, hold-outs, time order and duplicate rows."""

import numpy as np
import pytest

from svm_engine.config.analysis_config import ROW_ORDER, ColumnRoles
from svm_engine.core.errors import InputError
from svm_engine.data.table import DataSplits
from tests.engine.comparison.comparison_support import run_comparison
from tests.engine.pipeline.pipeline_support import make_patient_table
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


def test_repeats_do_not_narrow_the_confidence_interval():
    table = make_numeric_table(*make_gaussian_classes(100, cluster_std=3))
    single = run_analysis(table, C=1, gamma=1, repeat_count=1).validation
    repeated = run_analysis(table, C=1, gamma=1, repeat_count=4).validation
    assert np.bincount(repeated.predictions.row_indices).tolist() == [4] * 100
    assert "10-fold cross-validation, 4 times over" in repeated.estimate.method_description
    assert np.ptp(repeated.estimate.interval) == pytest.approx(
        np.ptp(single.estimate.interval), rel=0.1
    )


@pytest.mark.slow
def test_holdout_rows_are_excluded_from_the_search():
    X, y = make_gaussian_classes(200, cluster_std=3)
    original = run_analysis(make_numeric_table(X, y), holdout_fraction=0.3)
    test_indices = original.validation.predictions.row_indices
    X[test_indices] = X[test_indices[::-1]]
    permuted = run_analysis(make_numeric_table(X, y), holdout_fraction=0.3)
    assert "60 rows (30%) held out of the search" in original.validation.estimate.method_description
    assert permuted.search.candidate_scores == original.search.candidate_scores


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"C": 10, "gamma": 1000, "probability": True}, {"model": "nu-svc"}]
)
def test_label_drift_biases_shuffled_folds_but_not_time_ordered_folds(options):
    times = np.arange(300)
    table = make_numeric_table(times[:, None] + 0.5, times // 25 % 2)
    shuffled = run_analysis(table, ColumnRoles("y"), **options).validation.estimate
    ordered = run_analysis(table, ColumnRoles("y", time=ROW_ORDER), **options).validation.estimate
    assert shuffled.error < 0.15
    assert ordered.error > 0.3
    assert "learning from the past" in ordered.method_description


@pytest.mark.slow
def test_duplicate_rows_stay_on_one_side_of_a_split():
    X = np.random.default_rng(0).normal(size=(80, 3))
    y = np.arange(80) % 2
    estimate = run_analysis(
        make_numeric_table(np.vstack((X, X)), np.tile(y, 2))
    ).validation.estimate
    assert estimate.error > 0.35
    assert "copies of a row kept together" in estimate.method_description


def test_same_table_as_validation_and_test_set_raises():
    training = make_numeric_table(*make_gaussian_classes(40))
    reused_table = make_numeric_table(*make_gaussian_classes(40, seed=1))
    with pytest.raises(InputError, match="cannot also measure"):
        run_analysis(DataSplits(training, reused_table, reused_table))


@pytest.mark.slow
def test_time_ordered_dummy_prediction_uses_only_past_rows():
    table = make_numeric_table(np.random.default_rng(0).normal(size=(100, 2)), np.arange(100) + 0.5)
    roles = ColumnRoles("y", time=ROW_ORDER)
    expected = np.sqrt(np.mean((np.arange(70, 100) - 34.5) ** 2))
    result = run_analysis(table, roles, C=1, gamma=1, epsilon=1, holdout_fraction=0.3)
    assert result.validation.estimate.baseline_error == pytest.approx(expected)
    entries, _ = run_comparison(DataSplits(table), roles, holdout_fraction=0.3)
    assert entries["The mean"].validation.estimate.error == pytest.approx(expected)


def test_small_holdout_includes_the_rare_class():
    table = make_numeric_table(np.random.default_rng(0).normal(size=(90, 2)), np.arange(90) < 4)
    result = run_analysis(table, C=1, gamma=1, holdout_fraction=0.1)
    assert result.validation.estimate.metric_name == "balanced-error"


@pytest.mark.parametrize(
    ("roles", "options", "message"),
    [
        (ColumnRoles("y", time="residence"), {}, "must hold dates or numbers"),
        (ColumnRoles("y", time="y"), {}, "earlier rows are too few or all alike"),
        (ColumnRoles("y", rule="residence"), {}, "must hold the predictions"),
        (ColumnRoles("age"), {"threshold": 0.5}, "for classification"),
        (ColumnRoles("y"), {"holdout_fraction": 0.2, "validation_folds": 5}, "not both"),
    ],
)
def test_invalid_validation_options_raise(roles, options, message):
    with pytest.raises(InputError, match=message):
        run_analysis(make_patient_table(0), roles, **options)
