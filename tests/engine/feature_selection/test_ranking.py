"""Ranking scores against SciPy and scikit-learn, and per-fold feature selection."""

import numpy as np
import pandas as pd
import pytest
import sklearn.svm
from scipy import stats
from scipy.sparse import csr_array, issparse
from sklearn.feature_selection import SelectKBest, f_classif, f_regression
from sklearn.metrics import mutual_info_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from svm_engine.config.preprocessing_config import RANKING_METHODS, PreprocessingConfig
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.reporting.train_summary import build_json_summary
from tests.engine.preprocessing.preprocessing_support import TIGHT_SOLVER_OPTIONS, preprocess_table
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    make_sine_regression,
    make_sparse_table,
    parse_table_from_columns,
    run_analysis,
)


def make_mixed_data(class_count=3):
    """Return four numeric inputs, one categorical input, the classes, and a table of all three."""
    rng = np.random.default_rng(0)
    y = np.arange(150) % class_count
    X = (rng.normal(size=(150, 4)) + np.outer(y, [0.1, 0.8, 0, 0.4])).round(6)
    soil = np.where(rng.random(150) < 0.3, y, rng.integers(4, size=150))
    inputs = {f"x{index}": X[:, index] for index in range(4)}
    table = parse_table_from_columns(**inputs, soil=[f"s{code}" for code in soil], y=y)
    return X, soil, y, table


def compute_scores_by_input(table, **options):
    ranking = preprocess_table(table, **options).feature_ranking
    return ranking.scores[np.argsort(ranking.input_indices)]


def test_p_values_and_cramers_v_match_reference():
    X, soil, y, table = make_mixed_data()
    contingency_table = stats.contingency.crosstab(soil, y).count
    p_values = [*f_classif(X, y)[1], stats.chi2_contingency(contingency_table).pvalue]
    np.testing.assert_allclose(compute_scores_by_input(table), -np.log10(p_values))
    correlations = compute_scores_by_input(table, ranking_method="correlation")
    assert correlations[4] == pytest.approx(stats.contingency.association(contingency_table))


def test_binary_correlation_matches_pearson():
    X, _, y, table = make_mixed_data(class_count=2)
    correlations = compute_scores_by_input(table, ranking_method="correlation")
    np.testing.assert_allclose(correlations[:4], np.abs(np.corrcoef(X.T, y)[4, :4]))


def test_regression_p_values_match_f_regression_and_anova():
    X, soil, y, table = make_mixed_data()
    _, numeric_p_values = f_regression(np.column_stack((X[:, [0, 2, 3]], y)), X[:, 1])
    soil_p_value = stats.f_oneway(*(X[soil == level, 1] for level in range(4))).pvalue
    expected = -np.log10([*numeric_p_values[:3], soil_p_value, numeric_p_values[3]])
    np.testing.assert_allclose(compute_scores_by_input(table, target="x1"), expected)


def test_information_gain_is_mutual_information_of_five_bins():
    X, soil, y, table = make_mixed_data()
    codes_by_input = [*(pd.qcut(values, 5, labels=False) for values in X.T), soil]
    expected = [mutual_info_score(codes, y) / np.log(2) for codes in codes_by_input]
    np.testing.assert_allclose(compute_scores_by_input(table, ranking_method="gain"), expected)


@pytest.mark.parametrize(
    ("method", "expected_order"), [("gain", [0, 2, 3, 1]), ("mutual-information", [0, 3, 1, 2])]
)
def test_only_mutual_information_ranks_redundant_input_last(method, expected_order):
    strong, weak, noise = np.random.default_rng(0).normal(size=(3, 600))
    X = np.column_stack((strong, noise, 2 * strong, weak))
    table = make_numeric_table(X, strong + 0.6 * weak > 0)
    ranking = preprocess_table(table, ranking_method=method).feature_ranking
    assert ranking.input_indices.tolist() == expected_order


@pytest.mark.parametrize("method", RANKING_METHODS)
def test_sparse_scores_match_dense_scores(method):
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = (rng.random((200, 12)) < 0.05 + np.outer(y, np.arange(12) / 70)).astype(float)
    X[:, 0] = (rng.normal(size=200) + y).round(4)
    sparse_table = make_sparse_table(csr_array(X), y)
    assert issparse(preprocess_table(sparse_table, target="label", ranking_method=method).X)
    np.testing.assert_allclose(
        compute_scores_by_input(sparse_table, target="label", ranking_method=method),
        compute_scores_by_input(make_numeric_table(X, y), ranking_method=method),
    )


def test_selection_is_refitted_in_each_validation_fold():
    X, y = make_gaussian_classes(90, 30, cluster_std=6)
    result = run_analysis(
        make_numeric_table(X, y),
        kernel="linear",
        C=2,
        feature_selection=4,
        solver_options=TIGHT_SOLVER_OPTIONS,
    )
    classifier = sklearn.svm.SVC(kernel="linear", C=2, tol=1e-7)
    reference = make_pipeline(MinMaxScaler(), SelectKBest(f_classif, k=4), classifier)
    expected = cross_val_predict(
        reference, X, y, cv=make_k_fold_splits(y, 10, 0), method="decision_function"
    )
    predictions = result.validation.predictions
    np.testing.assert_allclose(
        predictions.decision_values[:, 0], expected[predictions.row_indices], atol=1e-4
    )


@pytest.mark.slow
def test_selection_is_refitted_in_each_search_fold():
    X, y = make_gaussian_classes(90, 30, cluster_std=6)
    search = run_analysis(
        make_numeric_table(X, y),
        kernel="linear",
        feature_selection=4,
        scale="none",
        solver_options=TIGHT_SOLVER_OPTIONS,
    ).search
    candidates = [params for params in search.candidate_scores if params.regularization <= 2]
    assert candidates
    for params in candidates[::3]:
        classifier = sklearn.svm.SVC(kernel="linear", C=params.regularization, tol=1e-7)
        reference = make_pipeline(SelectKBest(f_classif, k=4), classifier)
        error_mask = cross_val_predict(reference, X, y, cv=make_k_fold_splits(y, 5, 0)) != y
        assert search.candidate_scores[params].score == pytest.approx(error_mask.mean())


@pytest.mark.slow
@pytest.mark.parametrize("feature_selection", [20, "search"])
def test_selection_on_noise_gives_chance_error(feature_selection):
    errors = []
    for seed in range(3):
        X = np.random.default_rng(seed).normal(size=(60, 5000))
        table = make_numeric_table(X, np.arange(60) % 2)
        result = run_analysis(table, kernel="linear", feature_selection=feature_selection)
        errors.append(result.validation.estimate.error)
    assert 0.38 < np.mean(errors) < 0.62


@pytest.mark.slow
def test_selection_on_noise_gives_probabilities_near_one_half():
    table = make_numeric_table(np.random.default_rng(0).normal(size=(60, 2000)), np.arange(60) % 2)
    final_fit = run_analysis(
        table, kernel="linear", C=1, feature_selection=20, probability=True
    ).final_fit
    decision_values = final_fit.training_predictions.decision_values
    probabilities = final_fit.model.calibration.predict_proba(decision_values)[:, 1]
    assert np.abs(probabilities - 0.5).mean() < 0.25


@pytest.mark.slow
def test_feature_count_search_selects_informative_and_pinned_inputs():
    X, _ = make_sine_regression(200, 20, noise_std=0.05)
    X[:, 0] /= 3
    y = X[:, 0] * 3 + X[:, -1] ** 3 / 4
    result = run_analysis(
        make_numeric_table(X, y),
        gamma=1,
        epsilon=0.05,
        feature_selection="search",
        preprocessing=PreprocessingConfig(always_included=("X7",)),
    )
    summary = build_json_summary(result)
    assert summary["selected"] == ["x1", "x7", "x20"]
    assert list(summary["search_score_by_inputs"]) == [1, 2, 4, 8, 16, 19]
