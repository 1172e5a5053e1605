"""Regression, outlier detection, costs, weights and probabilities, from a table to the estimate."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import sklearn.svm
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.config.model_specs import MODELS
from svm_engine.core.errors import InputError
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.data.table import Column, DataSplits, Table
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline import training_context
from svm_engine.reporting import diagnostics, summary_text
from svm_engine.reporting.train_summary import build_json_summary
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    make_sine_regression,
    run_analysis,
)

TIGHT_TOLERANCE = SolverOptions(tol=1e-7)


def add_weight_column(table, weights):
    return replace(table, columns=(*table.columns, Column("w", "number", np.array(weights, float))))


def split_train_test(X, y, training_row_count):
    training = make_numeric_table(X[:training_row_count], y[:training_row_count])
    test = make_numeric_table(X[training_row_count:], y[training_row_count:])
    return DataSplits(training, test=test)


def spy_on_function(function):
    return patch.object(training_context, function.__name__, wraps=function)


def get_row_counts(spy):
    return [len(call.args[0]) for call in spy.call_args_list]


def test_regression_is_cross_validated_in_target_units():
    X, y = make_sine_regression()
    y = 1000 * y + 5000
    result = run_analysis(
        make_numeric_table(X, y), C=2000, epsilon=100, gamma=4, solver_options=TIGHT_TOLERANCE
    )
    reference = make_pipeline(MinMaxScaler(), sklearn.svm.SVR(C=2000, epsilon=100, gamma=4))
    residuals = y - cross_val_predict(reference, X, y, cv=make_k_fold_splits(y, 10, 0))
    estimate = result.validation.estimate
    assert estimate.metric_name == "rmse"
    assert result.final_fit.model.params.model == "epsilon-svr"
    assert estimate.error == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=1e-5)
    assert estimate.baseline_error == pytest.approx(y.std())


@pytest.mark.slow
@pytest.mark.parametrize("model", ["epsilon-svr", "nu-svr", "ls-svr"])
def test_tuned_regression_approaches_the_noise_level_in_any_units(model):
    X, y = make_sine_regression(120)
    original = run_analysis(make_numeric_table(X, y), model=model, validation_folds=2)
    scaled = run_analysis(make_numeric_table(X, 1e6 * y), model=model, validation_folds=2)
    error = original.validation.estimate.error
    assert 0.17 < error < 0.3
    assert scaled.validation.estimate.error == pytest.approx(1e6 * error, rel=0.01)


@pytest.mark.slow
def test_tube_grid_spans_c_and_epsilon_and_contains_the_best_candidate():
    X, y = make_sine_regression(100)
    table = make_numeric_table(X, y)
    search = run_analysis(
        table, solver_options=TIGHT_TOLERANCE, kernel="rbf", validation_folds=2
    ).search
    assert [axis.parameter.name for axis in search.tube_grid.axes] == ["C", "epsilon"]
    assert search.best_params in search.tube_grid.list_candidates()
    X = MinMaxScaler().fit_transform(X)
    for params in search.tube_grid.list_candidates()[::9]:
        reference = sklearn.svm.SVR(**params.values_by_name, tol=1e-7)
        residuals = y - cross_val_predict(reference, X, y, cv=make_k_fold_splits(y, 5, 0))
        expected = np.sqrt(np.mean(residuals**2))
        assert search.candidate_scores[params].score == pytest.approx(expected, rel=1e-3)


def test_analytic_parameters_exclude_the_validation_rows():
    X, y = make_sine_regression(100)
    with spy_on_function(training_context.compute_analytic_parameters) as spy:
        result = run_analysis(make_numeric_table(X, y), use_analytic_params=True, gamma=4)
    assert get_row_counts(spy) == [100] + [90] * 10
    assert result.final_fit.model.params.regularization == pytest.approx(
        abs(y.mean()) + 3 * y.std()
    )


def test_c_far_below_the_target_scale_gives_a_warning():
    X, y = make_sine_regression()
    result = run_analysis(make_numeric_table(X, 1e5 * y), C=1, epsilon=10, gamma=4)
    assert "C is in the target's units" in diagnostics.collect_warnings(result)[0]


def make_ring_with_outliers():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 300)
    X = np.column_stack((np.cos(angles), np.sin(angles))) + 0.05 * rng.normal(size=(300, 2))
    X[[10, 20, 30]] = [[0, 0], [1.2, 1.2], [-1.3, -1.1]]
    return X


def test_unlabeled_outliers_rank_first_even_inside_a_ring():
    columns = make_numeric_table(make_ring_with_outliers(), np.zeros(300)).columns[:2]
    summary = build_json_summary(
        run_analysis(Table("rows", columns), ColumnRoles(None, task="novelty"))
    )
    assert set(summary["most_unusual"][:3]) == {11, 21, 31}
    assert 3 <= summary["flagged"] <= 15
    assert summary["parameters"]["nu"] == 0.05
    assert 0.03 < summary["estimate"]["error"] < 0.15


def test_one_class_model_is_independent_of_the_other_classes():
    X, y = make_gaussian_classes(200, 3, 4, cluster_std=0.4)
    roles = ColumnRoles("y", task="novelty", normal_class="2")
    X_shifted = np.where(y[:, None] == 2, X, 5 * X + 3)
    results = [
        run_analysis(
            make_numeric_table(X_train, y), roles, nu=0.1, gamma=2, solver_options=TIGHT_TOLERANCE
        )
        for X_train in (X, X_shifted)
    ]
    reference = make_pipeline(MinMaxScaler(), sklearn.svm.OneClassSVM(nu=0.1, gamma=2, tol=1e-7))
    expected = reference.fit(X[y == 2]).decision_function(X)
    for result in results:
        actual = result.final_fit.model.decision_function(X)[:, 0]
        np.testing.assert_allclose(actual, expected, atol=1e-4)
    assert "of 100 'not 2' cases" in summary_text.format_headline(results[0])


def test_outliers_may_occur_only_in_the_test_set():
    X, y = make_gaussian_classes(300, cluster_std=0.3)
    tables = DataSplits(
        make_numeric_table(X[:200:2], y[:200:2]), test=make_numeric_table(X[200:], y[200:])
    )
    estimate = run_analysis(tables, ColumnRoles("y", task="novelty")).validation.estimate
    assert estimate.metric_name == "balanced-error"
    assert estimate.class_errors[1] < 0.1


@pytest.mark.parametrize(
    ("reference_class", "regularization"),
    [(sklearn.svm.SVC, {"C": 4}), (sklearn.svm.NuSVC, {"nu": 0.15})],
)
def test_costs_and_priors_weight_the_fit_and_the_estimate(reference_class, regularization):
    """Cherkassky's fraud example: costs of $200 and $10, and a prior of 1 in 200."""
    X, y = make_gaussian_classes(400, cluster_std=1.2)
    result = run_analysis(
        split_train_test(X, y, 200),
        gamma=1,
        scale="none",
        solver_options=TIGHT_TOLERANCE,
        class_costs=(("1", 200), ("0", 10)),
        class_priors=(("1", 0.005),),
        **regularization,
    )
    ratio = 200 * 0.01 / (10 * 1.99)
    sample_weights = np.where(y[:200], ratio, 1) * 2 / (1 + ratio)
    reference = reference_class(gamma=1, tol=1e-7, **regularization).fit(
        X[:200], y[:200], sample_weights
    )
    actual = result.validation.predictions.decision_values[:, 0]
    np.testing.assert_allclose(actual, reference.decision_function(X[200:]), atol=1e-3)
    y_true = y[200:]
    error_mask = reference.predict(X[200:]) != y_true
    weighted_error_count = ratio * error_mask[y_true == 1].sum() + error_mask[y_true == 0].sum()
    estimate = result.validation.estimate
    assert estimate.metric_name == "weighted-error"
    assert estimate.error == pytest.approx(weighted_error_count / (ratio * 100 + 100))
    assert estimate.baseline_error == pytest.approx(ratio / (1 + ratio))


def test_costs_weight_the_tuning_score():
    X, y = make_gaussian_classes(150, cluster_std=2)
    result = run_analysis(
        make_numeric_table(X, y),
        class_costs=(("1", 6),),
        scale="none",
        solver_options=TIGHT_TOLERANCE,
        validation_folds=2,
    )
    best = result.search.best_params
    class_weight = {0: 2 / 7, 1: 12 / 7}
    reference = sklearn.svm.SVC(
        kernel=best.kernel, **best.values_by_name, class_weight=class_weight, tol=1e-7
    )
    error_mask = cross_val_predict(reference, X, y, cv=make_k_fold_splits(y, 5, 0)) != y
    expected = np.average(error_mask, weights=1 + 5 * y)
    assert result.search.candidate_scores[best].score == pytest.approx(expected)


@pytest.mark.parametrize(
    ("task", "params"),
    [
        ("classification", {"C": 2}),
        ("regression", {"C": 2, "epsilon": 0.1}),
        ("novelty", {"nu": 0.2}),
    ],
)
def test_weight_column_is_equivalent_to_repeated_rows(task, params):
    X, y = make_sine_regression(240)
    if task != "regression":
        y = y > 0
    counts = np.random.default_rng(0).integers(0, 4, 240)

    def make_weighted_table(row_slice):
        return add_weight_column(make_numeric_table(X[row_slice], y[row_slice]), counts[row_slice])

    def make_repeated_table(row_slice):
        repeats = counts[row_slice]
        return make_numeric_table(X[row_slice].repeat(repeats, 0), y[row_slice].repeat(repeats))

    def analyze_tables(make_table, roles):
        tables = DataSplits(make_table(slice(120)), test=make_table(slice(120, None)))
        return run_analysis(tables, roles, gamma=3, solver_options=TIGHT_TOLERANCE, **params)

    roles = ColumnRoles("y", task=task, normal_class="1" if task == "novelty" else None)
    weighted = analyze_tables(make_weighted_table, replace(roles, weight="w"))
    actual = weighted.validation.estimate
    expected = analyze_tables(make_repeated_table, roles).validation.estimate
    assert actual.error == pytest.approx(expected.error, rel=1e-5)
    assert actual.baseline_error == pytest.approx(expected.baseline_error)
    assert [column.name for column in weighted.context.dataset.input_columns] == ["x1", "x2"]


@pytest.mark.slow
def test_search_is_invariant_to_the_scale_of_the_weights():
    table = make_numeric_table(*make_gaussian_classes(cluster_std=1.5))
    weights = np.random.default_rng(0).uniform(0.5, 2, 120)
    roles = ColumnRoles("y", weight="w")
    original = run_analysis(add_weight_column(table, weights), roles).final_fit.model.params
    scaled = run_analysis(add_weight_column(table, 4096 * weights), roles).final_fit.model.params
    assert scaled.regularization == pytest.approx(original.regularization / 4096)


def test_probabilities_follow_the_priors_and_determine_the_predictions():
    def sample_table(row_count, positive_fraction, seed):
        rng = np.random.default_rng(seed)
        y = (rng.random(row_count) < positive_fraction).astype(int)
        return make_numeric_table((rng.normal(size=row_count) + 2 * y)[:, None], y)

    tables = DataSplits(sample_table(1500, 0.45, 0), test=sample_table(4000, 0.1, 1))
    result = run_analysis(
        tables,
        kernel="linear",
        C=1,
        class_costs=(("1", 4),),
        class_priors=(("1", 0.1),),
        probability=True,
    )
    predictions = result.validation.predictions
    probabilities = result.final_fit.model.calibration.predict_proba(predictions.decision_values)[
        :, 1
    ]
    x = tables.test.columns[0].values
    bayes_posteriors = 1 / (1 + 9 * np.exp(2 - 2 * x))
    assert np.abs(probabilities - bayes_posteriors).mean() < 0.015
    np.testing.assert_array_equal(predictions.y_pred, probabilities > 0.2)
    assert "above 20%" in summary_text.format_model_summary(result)


def test_calibration_excludes_the_validation_rows():
    with spy_on_function(training_context.compute_out_of_fold_decisions) as spy:
        run_analysis(
            make_numeric_table(*make_gaussian_classes(100)), C=1, gamma=1, probability=True
        )
    assert get_row_counts(spy) == [100] + [90] * 10


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["one-vs-one", "one-vs-all", "dag"])
@pytest.mark.parametrize(
    "model", [spec.name for spec in MODELS.values() if spec.task == "classification"]
)
def test_every_classifier_is_tuned_under_every_strategy(model, strategy):
    y = np.arange(90) % 3
    X = np.eye(3)[y] + np.random.default_rng(0).normal(0, 0.2, (90, 3))
    result = run_analysis(
        split_train_test(X, y, 45), model=model, strategy=strategy, probability=True
    )
    summary = build_json_summary(result, include_details=True)
    assert summary["converged"]
    assert summary["estimate"]["error"] < 0.12
    assert summary["model"] == model
    assert summary["multiclass"] == strategy
    assert len(summary["machines"]) == 3


@pytest.mark.parametrize("model", ["hard-margin", "hard-support-hyperplanes"])
@pytest.mark.parametrize("options", [{"kernel": "linear"}, {"gamma": 1}, {}])
def test_hard_margin_raises_for_inseparable_classes(model, options):
    X, y = make_gaussian_classes(60, 2, cluster_std=0.1)
    X[1] = X[0]
    with pytest.raises(InputError, match="cannot be separated"):
        run_analysis(make_numeric_table(X, y), model=model, **options)


@pytest.mark.parametrize(("model", "row_count"), [("ls-svm", 8001), ("nearest-convex-hull", 2001)])
def test_row_count_above_the_model_limit_raises(model, row_count):
    with pytest.raises(InputError, match=f"at most {row_count - 1:,} rows"):
        run_analysis(make_numeric_table(*make_gaussian_classes(row_count)), model=model)


def test_target_outlier_is_reported_and_does_not_affect_tuning():
    X, y = make_sine_regression(200, 1, 0.1)
    y[16] = 999
    test = make_numeric_table(*make_sine_regression(200, 1, 0.1, seed=1))
    result = run_analysis(DataSplits(make_numeric_table(X, y), test=test))
    assert result.validation.estimate.error < 0.12
    assert "Row 17 has a target of 999" in diagnostics.collect_warnings(result)[0]


def test_analytic_parameters_use_the_sample_weights():
    X, y = make_sine_regression(200, 1, 0.1)
    corrupted_mask = np.arange(200) < 20
    weights = np.where(corrupted_mask, 1e-9, 1)
    table = add_weight_column(make_numeric_table(X, y + 100 * corrupted_mask), weights)
    result = run_analysis(table, ColumnRoles("y", weight="w"), use_analytic_params=True, gamma=8)
    assert result.validation.estimate.error < 0.15


def test_analytic_parameters_accept_a_fold_without_a_varying_input():
    _, y = make_sine_regression(200, 1, 0.1)
    result = run_analysis(
        make_numeric_table(np.eye(12, 1), y[:12]), use_analytic_params=True, gamma=1
    )
    assert result.validation.estimate.error < 3


def test_unlabeled_search_keeps_the_false_alarm_rate_near_nu():
    X = np.random.default_rng(0).normal(size=(300, 8))
    table = Table("rows", make_numeric_table(np.hstack((X, X > 0)), np.zeros(300)).columns[:-1])
    assert run_analysis(table, ColumnRoles(None)).validation.estimate.error < 0.12
    overfitted = run_analysis(table, ColumnRoles(None), gamma=2)
    assert "hugs the training rows" in diagnostics.collect_warnings(overfitted)[0]


@pytest.mark.slow
def test_single_class_validation_file_does_not_bias_the_outlier_search():
    X, y = make_gaussian_classes(400, cluster_std=0.5)
    roles = ColumnRoles("y", task="novelty", normal_class="0")
    training = make_numeric_table(X[:200], y[:200])
    normal_table = make_numeric_table(X[200::2], y[200::2])
    outlier_table = make_numeric_table(X[201::2], y[201::2])
    actual = run_analysis(DataSplits(training, normal_table), roles).validation.estimate.error
    expected = run_analysis(DataSplits(training), roles).validation.estimate.error
    assert actual == pytest.approx(expected, abs=0.04)
    with pytest.raises(InputError, match="no normal rows"):
        run_analysis(DataSplits(training, outlier_table), roles)


@pytest.mark.parametrize(
    ("input_count", "options"), [(700, {}), (3, {"model": "hard-margin", "gamma": 9})]
)
def test_costs_affect_a_model_without_training_errors(input_count, options):
    X, y = make_gaussian_classes(60, input_count, cluster_std=1.5 * input_count**0.25)
    result = run_analysis(make_numeric_table(X, y), class_costs=(("1", 50),), **options)
    assert result.validation.estimate.class_errors[1] < 0.05
    assert result.validation.estimate.error < 0.06


def test_class_missing_from_the_test_set_gives_a_warning():
    X, y = make_gaussian_classes(200)
    tables = DataSplits(
        make_numeric_table(X[:100], y[:100]), test=make_numeric_table(X[100::2], y[100::2])
    )
    result = run_analysis(tables, C=1, gamma=1, class_priors=(("1", 0.01),))
    assert result.validation.estimate.metric_name == "error"
    assert "has no '1'" in diagnostics.collect_warnings(result)[0]


@pytest.mark.slow
def test_nu_search_range_moves_below_the_cost_weighted_limit():
    table = make_numeric_table(*make_gaussian_classes(100, cluster_std=0.3))
    result = run_analysis(table, model="nu-svc", class_costs=(("1", 500),), validation_folds=2)
    assert result.final_fit.model.params.regularization < 2 / 501
