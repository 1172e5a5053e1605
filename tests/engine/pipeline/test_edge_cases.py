"""Known failure modes of other SVM tools, each reproduced on a small input."""

import warnings

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from svm_engine import SVC, SVR, GridSearchCV, NuSVC
from svm_engine.core.errors import InputError
from svm_engine.core.solver_status import SolverStatus
from svm_engine.data.table import Column, DataSplits, Table
from tests.engine.pipeline.pipeline_support import join_warnings
from tests.support import make_numeric_table, run_analysis

X = np.random.default_rng(0).normal(size=(20, 2))
Y = np.arange(20) % 2

pytestmark = pytest.mark.timeout(30)


def test_polynomial_kernel_reports_precision_loss_on_an_unscaled_column():
    table = make_numeric_table(X * [1, 1e3], Y)
    options = {"C": 1, "gamma": 1, "degree": 2}
    assert run_analysis(table, **options).final_fit.model.svm.has_converged
    unscaled = run_analysis(table, scale="none", **options)
    assert unscaled.final_fit.model.svm.status is SolverStatus.PRECISION_LOSS
    assert "'x2'" in join_warnings(unscaled)


def test_ill_conditioned_candidate_terminates_and_is_not_selected():
    param_grid = {"gamma": [0.5, 500], "degree": [4]}
    with warnings.catch_warnings(action="ignore"):
        search = GridSearchCV(SVC(kernel="poly"), param_grid).fit(X, Y)
    assert search.cv_results_["converged"][search.best_index_]
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()


def test_infeasible_nu_raises_before_the_kernel_is_evaluated():
    def fail_on_call(left, right):
        raise AssertionError("the kernel was evaluated")

    with pytest.raises(ValueError, match=r"class 'True'.*at most 0\.2\b"):
        NuSVC(kernel=fail_on_call).fit(X, np.arange(20) < 2)


def test_nu_must_be_feasible_in_every_class_pair_and_fold():
    table = make_numeric_table(X, np.repeat([0, 1, 2], [9, 9, 2]))
    with pytest.raises(InputError, match=r"class '2'.*at most 0\.363"):
        run_analysis(table, nu=0.5, gamma=1, metric="error")
    with pytest.raises(InputError, match=r"class '2'.*at most 0\.2"):
        run_analysis(table, nu=0.35, gamma=1, metric="error")


def test_class_weights_apply_even_if_they_make_nu_infeasible():
    with pytest.warns(UserWarning, match="at most 0.0769"):
        weighted = NuSVC(class_weight={0: 1, 1: 25}).fit(X, Y)
    assert weighted.predict(X)[Y == 1].all()
    assert not NuSVC().fit(X, Y).predict(X)[Y == 1].all()


@pytest.mark.parametrize("seed", range(5))
def test_predict_returns_the_most_probable_class(seed):
    rare_mask = np.arange(20) < 5
    for X_train, y, X_test, gamma in (
        (X + rare_mask[:, None], rare_mask, X + rare_mask[:, None], "scale"),
        (1000 * X, X[:, 0] > -0.5, 1000 * X + 50, 0.5),
    ):
        model = SVC(probability=True, gamma=gamma, random_state=seed).fit(X_train, y)
        np.testing.assert_array_equal(
            model.predict(X_test), model.predict_proba(X_test).argmax(axis=1)
        )


def test_constant_predictions_on_unscaled_inputs_are_explained():
    table = make_numeric_table(1000 * X, X[:, 0] > -0.5)
    assert "not scaled" in join_warnings(run_analysis(table, C=1, gamma=0.5, scale="none"))
    assert run_analysis(table, C=100, gamma=0.5).validation.estimate.error < 0.2


@pytest.mark.parametrize("y", [[0, 0, 1, 1], [1, 1, 0, 0]])
def test_public_coefficients_reproduce_the_decision_function(y):
    X_train = np.c_[[0.0, 1, 8, 9]]
    model = SVC(gamma=0.1).fit(X_train, y)
    kernel_matrix = rbf_kernel(X_train, model.support_vectors_, gamma=0.1)
    decisions = kernel_matrix @ model.dual_coef_[0] + model.intercept_
    np.testing.assert_allclose(decisions, model.decision_function(X_train), atol=1e-12)
    np.testing.assert_array_equal(decisions > 0, y)


@pytest.mark.slow
def test_target_range_below_the_default_epsilon_is_fitted_or_reported():
    y = np.linspace(0, 0.05, 20)
    table = make_numeric_table(y[:, None], y)
    assert run_analysis(table).validation.estimate.error < 0.001
    assert "tube holds every row" in join_warnings(run_analysis(table, epsilon=0.1))
    with pytest.warns(UserWarning, match="inside the tube"):
        SVR().fit(y[:, None], y)


@pytest.mark.slow
def test_class_with_fewer_rows_than_folds_is_named():
    with pytest.raises(InputError, match="just one row of '1'"):
        run_analysis(make_numeric_table(X, np.arange(20) < 1), validation_folds=5)
    result = run_analysis(
        make_numeric_table(X, np.arange(20) < 2), validation_folds=5, probability=True
    )
    assert "'1' (2)" in join_warnings(result)
    assert result.validation.predictions.y_true.size == 20


@pytest.mark.slow
@pytest.mark.parametrize("y", [Y, X[:, 0] + X[:, 1]], ids=["classification", "regression"])
def test_constant_column_is_named_and_excluded(y):
    result = run_analysis(make_numeric_table(np.c_[X, np.zeros(20)], y), scale="standard")
    assert "'x3'" in join_warnings(result)
    assert np.isfinite(result.validation.predictions.decision_values).all()


def test_decision_value_is_independent_of_the_batch():
    model = run_analysis(make_numeric_table(X, Y), C=1, gamma=1).final_fit.model
    row = np.array([[4.2, 1.3]])
    expected = model.decision_function(np.vstack((X, row)))[-1:]
    assert model.decision_function(row) == pytest.approx(expected)


def test_unseen_category_gives_a_warning():
    def make_soil_table(row_slice, codes, levels):
        soil = Column("soil", "category", np.array(codes, float), levels=levels)
        return Table("soils", (soil, *make_numeric_table(X[row_slice], Y[row_slice]).columns))

    training = make_soil_table(slice(16), [0, 0, 1, 1] * 4, ("clay", "sand"))
    test = make_soil_table(slice(16, None), [0, 1, 2, 0], ("clay", "peat", "sand"))
    assert "'soil' has 'peat'" in join_warnings(run_analysis(DataSplits(training, test=test)))
