"""The reported error equals what independent code measures on rows that no step has seen."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import sklearn.svm
from sklearn.model_selection import LeaveOneOut, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import DataSplits
from svm_engine.datasets.synthetic import make_hyperbolas_example
from svm_engine.io.loading import read_table
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.reporting import diagnostics, summary_text
from tests.engine.search.search_support import get_best_score
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    require_shared_dataset,
    run_analysis,
)


@pytest.mark.parametrize(
    ("folds", "cv"),
    [(None, StratifiedKFold(10, shuffle=True, random_state=0)), ("loo", LeaveOneOut())],
)
def test_fixed_parameters_are_cross_validated_with_scaling_inside_the_folds(folds, cv):
    X, y = make_gaussian_classes(90, cluster_std=2)
    X[0, 0] = 40  # makes the scaling depend on which rows it is fitted on
    result = run_analysis(
        make_numeric_table(X, y),
        C=2,
        gamma=3,
        validation_folds=folds,
        solver_options=SolverOptions(tol=1e-7),
    )
    reference = make_pipeline(MinMaxScaler(), sklearn.svm.SVC(C=2, gamma=3, tol=1e-7))
    expected = cross_val_predict(reference, X, y, cv=cv, method="decision_function")
    predictions = result.validation.predictions
    assert sorted(predictions.row_indices) == list(range(y.size))
    np.testing.assert_allclose(
        predictions.decision_values[:, 0], expected[predictions.row_indices], atol=1e-4
    )
    assert result.validation.estimate.error == pytest.approx(np.mean((expected > 0) != y))


def spy_on_context(method):
    return patch.object(TrainingContext, method.__name__, autospec=True, side_effect=method)


def get_excluded_rows(spy, row_count):
    """Return, for each call of a `TrainingContext` method, the rows that it did not receive."""
    all_rows = set(range(row_count))
    return [sorted(all_rows - set(call.args[1].samples.row_indices)) for call in spy.call_args_list]


@pytest.mark.slow
@pytest.mark.parametrize(("row_count", "test_row_count"), [(100, 100), (2100, 525)])
def test_validation_rows_are_excluded_from_training(row_count, test_row_count):
    with spy_on_context(TrainingContext.fit) as fit_spy:
        result = run_analysis(make_numeric_table(*make_gaussian_classes(row_count, 2)))
    excluded_from_final_fit, *excluded_by_fold = get_excluded_rows(fit_spy, row_count)
    expected = [index for indices in excluded_by_fold for index in indices]
    assert len(expected) == test_row_count
    assert result.validation.predictions.row_indices.tolist() == expected
    assert excluded_from_final_fit == []
    assert result.final_fit.training_predictions.y_true.size == row_count


@pytest.mark.slow
@pytest.mark.parametrize(("row_count", "split_count"), [(100, 5), (2100, 1)])
def test_validation_rows_are_excluded_from_the_search(row_count, split_count):
    with (
        spy_on_context(TrainingContext.search_hyperparameters) as search_spy,
        spy_on_context(TrainingContext.fit) as fit_spy,
    ):
        run_analysis(make_numeric_table(*make_gaussian_classes(row_count, 2)))
    excluded_from_searches = [
        indices for indices in get_excluded_rows(search_spy, row_count) if indices
    ]
    excluded_from_fits = [indices for indices in get_excluded_rows(fit_spy, row_count) if indices]
    assert len(excluded_from_searches) == split_count
    assert excluded_from_searches == excluded_from_fits


@pytest.mark.slow
def test_on_noise_the_tuning_score_is_biased_and_the_reported_error_is_not():
    tuning_scores = []
    errors = []
    for seed in range(10):
        X = np.random.default_rng(seed).normal(size=(60, 4))
        result = run_analysis(make_numeric_table(X, np.arange(60) % 2))
        tuning_scores.append(get_best_score(result.search))
        errors.append(result.validation.estimate.error)
    assert np.mean(tuning_scores) < 0.41
    assert 0.46 < np.mean(errors) < 0.56


def test_model_is_independent_of_the_test_set():
    tables = make_hyperbolas_example()
    first = run_analysis(replace(tables, test=make_hyperbolas_example(1).test), "arc")
    second = run_analysis(replace(tables, test=make_hyperbolas_example(2).test), "arc")
    np.testing.assert_array_equal(
        first.final_fit.training_predictions.decision_values,
        second.final_fit.training_predictions.decision_values,
    )
    assert first.validation.predictions.y_true.size == 2000


@pytest.mark.slow
def test_validation_file_scores_candidates_but_not_the_reported_error():
    result = run_analysis(replace(make_hyperbolas_example(), test=None), "arc")
    predictions = result.final_fit.validation_predictions
    error_mask = (predictions.decision_values[:, 0] > 0) != predictions.y_true
    assert get_best_score(result.search) == pytest.approx(error_mask.mean())
    assert "nested cross-validation" in result.validation.estimate.method_description


@pytest.mark.slow
@pytest.mark.parametrize("has_validation_file", [True, False])
def test_tuned_error_on_hyperbolas(has_validation_file):
    errors = []
    for seed in range(20):
        tables = make_hyperbolas_example(seed)
        if not has_validation_file:
            tables = replace(tables, validation=None)
        errors.append(run_analysis(tables, "arc").validation.estimate.error)
    assert np.median(errors) < 0.015


@pytest.fixture(scope="module")
def mnist():
    training = read_table(require_shared_dataset("seeds/mnist58_train.csv.gz"))
    test = read_table(require_shared_dataset("seeds/mnist58_test.csv.gz"))
    return DataSplits(training, test=test)


@pytest.mark.slow
def test_tuned_error_on_mnist(mnist):
    assert run_analysis(mnist, "digit").validation.estimate.error <= 0.016


@pytest.mark.slow
@pytest.mark.parametrize(("scale", "expected"), [("common", 0.0107), ("unit", 0.0129)])
def test_error_on_mnist_at_the_published_parameters(mnist, scale, expected):
    result = run_analysis(mnist, "digit", C=8, gamma=2**-5, scale=scale)
    assert result.validation.estimate.error == pytest.approx(expected, abs=5e-5)


@pytest.mark.slow
def test_rare_class_is_tuned_by_balanced_error():
    X, y = make_gaussian_classes(1000, 2, cluster_std=0.8, seed=3)
    row_mask = (y == 0) | (np.arange(1000) < 60)
    result = run_analysis(make_numeric_table(X[row_mask], y[row_mask]))
    estimate = result.validation.estimate
    assert estimate.metric_name == "balanced-error"
    assert estimate.class_errors[1] < 0.4
    sentence = summary_text.format_estimate_sentence(estimate, result.context.dataset.class_names)
    assert "of 100 '1' cases" in sentence


def test_wide_data_gets_the_maximum_margin_linear_model():
    X, y = make_gaussian_classes(20, 300)
    result = run_analysis(make_numeric_table(X, y))
    assert result.search is None
    assert result.final_fit.model.params.kernel == "linear"
    assert result.context.scaling_method == "common"
    margins = result.final_fit.training_predictions.decision_values[:, 0] * (2 * y - 1)
    assert margins.min() == pytest.approx(1, abs=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["c-svc", "nu-svc"])
@pytest.mark.parametrize("class_sizes", [(2, 2), (30, 2), (20, 20, 3), (3, 3, 3)])
def test_classes_smaller_than_the_fold_count_are_validated_with_a_warning(class_sizes, model):
    y = np.repeat(range(len(class_sizes)), class_sizes)
    X = y[:, None] + np.random.default_rng(0).normal(0, 0.1, (y.size, 2))
    result = run_analysis(make_numeric_table(X, y), model=model)
    assert result.validation.predictions.y_true.size == y.size
    assert any(
        f"({class_sizes[-1]})" in warning for warning in diagnostics.collect_warnings(result)
    )


def test_input_that_is_constant_in_one_fold_gives_finite_decisions():
    X = (np.arange(20.0) == 0)[:, None] * 2.5
    result = run_analysis(make_numeric_table(X, np.arange(20) % 2), C=1, gamma=1)
    assert np.isfinite(result.validation.predictions.decision_values).all()


def test_infeasible_nu_error_states_the_limit():
    X, _ = make_gaussian_classes(100)
    table = make_numeric_table(X, np.arange(100) < 30)
    with pytest.raises(InputError, match=r"class '1'.*at most 0\.6\b"):
        run_analysis(table, model="nu-svc", nu=0.9, gamma=1)


def test_convergence_warning_names_the_unscaled_column():
    X, y = make_gaussian_classes(40, 2, cluster_std=3)
    table = make_numeric_table(X * [1, 1e5], y)
    result = run_analysis(table, C=1, gamma=1, degree=3, scale="none", validation_folds=2)
    assert not result.final_fit.model.svm.has_converged
    warning = diagnostics.collect_warnings(result)[0]
    assert "did not converge" in warning
    assert "'x2'" in warning


def test_stage_is_recomputed_only_when_its_inputs_change():
    pipeline = AnalysisPipeline()
    tables = DataSplits(make_numeric_table(*make_gaussian_classes()))
    base_config = AnalysisConfig(roles=ColumnRoles("y"), fixed_params=(("C", 1), ("gamma", 1)))

    def run_with(**changes):
        config = replace(base_config, **changes)
        context = pipeline.build_context(tables, config)
        return pipeline.run_analysis(context, config, ProgressMonitor(), lambda _: None)

    first = run_with()
    reseeded = run_with(seed=1)
    larger_c = run_with(fixed_params=(("C", 2), ("gamma", 1)))
    assert reseeded.final_fit is first.final_fit
    assert reseeded.validation is not first.validation
    assert larger_c.context is first.context
    assert larger_c.final_fit is not first.final_fit
    assert run_with().validation is first.validation
    rescaled = run_with(scale="standard")
    assert rescaled.context.dataset is first.context.dataset
    assert rescaled.final_fit is not first.final_fit
