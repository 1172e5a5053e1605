"""`GridSearchCV`, against scikit-learn's."""

import numpy as np
import pytest
import sklearn.svm
from scipy.sparse import csr_matrix
from sklearn import model_selection
from sklearn.exceptions import ConvergenceWarning

import svm_engine
from svm_engine import SVC, GridSearchCV, NuSVC
from tests.support import make_gaussian_classes, make_sine_regression

GRID = {"C": [10, 0.1, 1, 100], "gamma": [1.0, 0.01, 0.1]}


def assert_search_matches_sklearn(estimator, reference, grid, X, y, fit_params=None, **options):
    fit_params = fit_params or {}
    actual = GridSearchCV(estimator, grid, **options).fit(X, y, **fit_params)
    expected = model_selection.GridSearchCV(reference, grid, **options).fit(X, y, **fit_params)
    assert actual.cv_results_["params"] == expected.cv_results_["params"]
    for key in ("mean_test_score", "split0_test_score", "std_test_score"):
        np.testing.assert_allclose(actual.cv_results_[key], expected.cv_results_[key], atol=1e-9)
    assert actual.best_params_ == expected.best_params_
    assert actual.best_index_ == expected.best_index_
    assert actual.best_score_ == pytest.approx(expected.best_score_)
    np.testing.assert_array_equal(actual.predict(X), expected.predict(X))
    assert actual.score(X, y) == pytest.approx(expected.score(X, y))


def get_mean_scores(search):
    return search.cv_results_["mean_test_score"]


@pytest.mark.parametrize("class_count", [2, 4])
@pytest.mark.parametrize("cache_size", [1000, 0.02])
@pytest.mark.slow
def test_svc_scores_match_sklearn(class_count, cache_size):
    X, y = make_gaussian_classes(203, 5, class_count, cluster_std=1.5)
    assert_search_matches_sklearn(
        SVC(tol=1e-7, cache_size=cache_size), sklearn.svm.SVC(tol=1e-7), GRID, X, y
    )


@pytest.mark.parametrize(
    "grid",
    [
        {"C": [1, 4]},  # gamma="scale" differs between folds.
        [
            {"kernel": ["linear"], "C": [0.1, 1]},
            {"kernel": ["poly"], "degree": [2, 3], "coef0": [1]},
        ],
        {
            "kernel": ["linear", "rbf"],
            "gamma": [0.1, 0.5],
            "class_weight": [None, "balanced", {0: 3}],
        },
        {},
    ],
)
def test_grid_variants_match_sklearn(grid):
    X, y = make_gaussian_classes(150, class_count=3, cluster_std=1.5)
    assert_search_matches_sklearn(
        SVC(tol=1e-7), sklearn.svm.SVC(tol=1e-7), grid, X, np.minimum(y, 1)
    )


def test_nu_svc_scores_match_sklearn():
    X, y = make_gaussian_classes(150, class_count=3)
    grid = {"nu": [0.5, 0.8, 0.65], "gamma": [0.1, 1]}
    assert_search_matches_sklearn(NuSVC(tol=1e-7), sklearn.svm.NuSVC(tol=1e-7), grid, X, y)


@pytest.mark.parametrize(
    "cv",
    [
        model_selection.ShuffleSplit(3, train_size=0.5, test_size=0.2, random_state=0),
        model_selection.TimeSeriesSplit(3),
    ],
)
@pytest.mark.parametrize("scoring", [None, "roc_auc", "balanced_accuracy"])
@pytest.mark.slow
def test_splitters_and_scorers_match_sklearn(cv, scoring):
    X, y = make_gaussian_classes(200, cluster_std=2)
    y = np.array(["no", "yes"])[y]
    assert_search_matches_sklearn(
        SVC(tol=1e-8), sklearn.svm.SVC(tol=1e-8), GRID, X, y, cv=cv, scoring=scoring
    )


@pytest.mark.slow
def test_groups_and_sample_weight_match_sklearn():
    X, y = make_gaussian_classes(200, cluster_std=2)
    fit_params = {"groups": np.arange(200) // 10, "sample_weight": np.linspace(0.5, 2, 200)}
    cv = model_selection.GroupKFold(4)
    assert_search_matches_sklearn(
        SVC(tol=1e-7), sklearn.svm.SVC(tol=1e-7), GRID, X, y, fit_params, cv=cv
    )


def test_class_missing_from_training_fold_matches_sklearn():
    X, y = make_gaussian_classes(90, class_count=3)
    order = np.argsort(y)
    cv = model_selection.KFold(3)
    assert_search_matches_sklearn(
        SVC(tol=1e-7), sklearn.svm.SVC(tol=1e-7), GRID, X[order], y[order], cv=cv
    )


def test_infeasible_nu_scores_nan():
    X, _ = make_gaussian_classes(100)
    search = GridSearchCV(NuSVC(gamma=1), {"nu": [0.9, 0.2]}).fit(X, np.arange(100) < 20)
    assert np.isnan(get_mean_scores(search)[0])
    assert search.best_params_ == {"nu": 0.2}


def test_unconverged_candidate_ranks_last():
    X, y = make_gaussian_classes(200)
    grid = [{"C": [1e-3], "gamma": [100]}, {"C": [1], "gamma": [0.1], "max_iter": [30]}]
    with pytest.warns(ConvergenceWarning, match="1 of 2 candidates"):
        search = GridSearchCV(SVC(), grid).fit(X, y)
    converged_score, unconverged_score = get_mean_scores(search)
    assert unconverged_score > converged_score
    assert search.best_index_ == 0


def test_invalid_estimator_scorer_or_grid_raises_error():
    X, y = make_gaussian_classes()
    with pytest.raises(TypeError, match="own estimators"):
        GridSearchCV(sklearn.svm.SVC(), GRID).fit(X, y)
    with pytest.raises(ValueError, match="same X object"):
        GridSearchCV(SVC(), GRID, scoring=lambda model, X, y: model.predict(X[:3]).mean()).fit(X, y)
    with pytest.raises(ValueError, match="gama"):
        GridSearchCV(SVC(), {"gama": [1]}).fit(X, y)


@pytest.mark.parametrize("container", [np.array, csr_matrix])
@pytest.mark.parametrize(
    ("name", "grid", "scoring"),
    [
        ("SVR", {"C": [0.1, 10], "epsilon": [0, 0.3], "gamma": ["scale", 2]}, None),
        ("NuSVR", {"C": [1, 10], "nu": [0.2, 0.7]}, "neg_mean_absolute_error"),
        ("OneClassSVM", {"nu": [0.1, 0.5], "gamma": [0.1, 1]}, "roc_auc"),
        ("SVR", {"C": [1, 10], "kernel": ["linear", lambda left, right: 2 * left @ right.T]}, None),
    ],
)
@pytest.mark.slow
def test_regressor_and_one_class_scores_match_sklearn(name, grid, scoring, container):
    X, y = make_sine_regression()
    if name == "OneClassSVM":
        y = np.sign(2 - (X**2).sum(axis=1))
    estimator = getattr(svm_engine, name)(tol=1e-7)
    reference = getattr(sklearn.svm, name)(tol=1e-7)
    actual = GridSearchCV(estimator, grid, scoring=scoring).fit(container(X), y)
    expected = model_selection.GridSearchCV(reference, grid, scoring=scoring).fit(container(X), y)
    np.testing.assert_allclose(get_mean_scores(actual), get_mean_scores(expected), atol=1e-3)
    assert actual.predict(container(X)).shape == y.shape
    assert not hasattr(actual, "classes_")


def test_precomputed_kernel_with_probability_scorer_matches_sklearn():
    X, y = make_gaussian_classes(cluster_std=2)
    gram = X @ X.T
    model = SVC(kernel="precomputed", probability=True)
    grid = {"C": [0.1, 1]}
    actual = GridSearchCV(model, grid, scoring="neg_log_loss").fit(gram, y)
    expected = model_selection.GridSearchCV(model, grid, scoring="neg_log_loss").fit(gram, y)
    np.testing.assert_allclose(get_mean_scores(actual), get_mean_scores(expected))
    np.testing.assert_allclose(actual.predict_proba(gram), expected.predict_proba(gram))


@pytest.mark.filterwarnings("ignore:With this class_weight")
def test_separately_fitted_candidates_match_sklearn():
    def call_score_method(estimator, X, y):
        return estimator.score(X, y)

    X, y = make_gaussian_classes(cluster_std=2)
    model = NuSVC(class_weight={1: 9})
    grid = {"nu": [0.1, 0.5]}
    actual = GridSearchCV(model, grid, scoring=call_score_method).fit(X, y)
    expected = model_selection.GridSearchCV(model, grid, scoring=call_score_method).fit(X, y)
    np.testing.assert_allclose(get_mean_scores(actual), get_mean_scores(expected))
