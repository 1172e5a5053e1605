"""Leave-one-out validation and its fast path."""

import numpy as np
import pytest
import sklearn.svm
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline import validation
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    make_sine_regression,
    parse_table_from_columns,
    run_analysis,
)

TIGHT_TOLERANCE = SolverOptions(tol=1e-8)


def run_leave_one_out(table, **options):
    return run_analysis(table, validation_folds="loo", solver_options=TIGHT_TOLERANCE, **options)


def get_decisions_in_row_order(result):
    predictions = result.validation.predictions
    return predictions.decision_values[np.argsort(predictions.row_indices)]


def make_table_with_missing_values():
    X, y = make_gaussian_classes(50)
    rng = np.random.default_rng(0)
    incomplete_column = np.where(rng.random(50) < 0.1, "", X[:, 0])
    return parse_table_from_columns(
        a=incomplete_column, b=X[:, 1], c=rng.choice(list("uvw"), 50), y=y
    )


def test_leave_one_out_matches_scikit_learn():
    X, y = make_gaussian_classes(70, cluster_std=1.5)
    result = run_leave_one_out(make_numeric_table(X, y), C=3, gamma=1)
    reference = make_pipeline(MinMaxScaler(), sklearn.svm.SVC(C=3, gamma=1, tol=1e-8))
    expected = cross_val_predict(reference, X, y, cv=LeaveOneOut(), method="decision_function")
    np.testing.assert_allclose(get_decisions_in_row_order(result)[:, 0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (make_numeric_table(*make_gaussian_classes(60, class_count=3)), {"C": 5, "gamma": 2}),
        # With this C, no support vector is free.
        (make_numeric_table(*make_gaussian_classes(60)), {"C": 1e-3, "kernel": "linear"}),
        (
            make_numeric_table(*make_gaussian_classes(60, cluster_std=2)),
            {"C": 5, "gamma": 2, "class_costs": (("1", 4),)},
        ),
        (make_numeric_table(*make_gaussian_classes(60)), {"C": 5, "gamma": 2, "model": "ls-svm"}),
        (make_numeric_table(*make_sine_regression(60)), {"C": 5, "gamma": 2, "model": "ls-svr"}),
        (make_numeric_table(*make_sine_regression(60)), {"C": 5, "gamma": 2, "epsilon": 0.3}),
        (
            make_numeric_table(*make_sine_regression(60)),
            {"C": 5, "gamma": 2, "nu": 0.3, "scale": "common"},
        ),
        (make_table_with_missing_values(), {"C": 5, "gamma": 1}),
    ],
)
def test_fast_leave_one_out_matches_refitting(table, options, monkeypatch):
    fast = run_leave_one_out(table, **options)
    config = AnalysisConfig(roles=ColumnRoles("y"), validation_folds="loo")
    plan = validation.build_validation_plan(fast.context, config, is_tuned=False)
    assert validation.find_fast_leave_one_out_splits(
        fast.context, plan.splits, fast.final_fit
    ).any()
    monkeypatch.setattr(
        validation,
        "find_fast_leave_one_out_splits",
        lambda _, splits, __: np.zeros(len(splits), bool),
    )
    refitted = run_leave_one_out(table, **options)
    np.testing.assert_allclose(
        get_decisions_in_row_order(fast), get_decisions_in_row_order(refitted), atol=1e-4
    )
