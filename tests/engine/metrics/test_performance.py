"""Performance metrics, against published examples and scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics

from svm_engine.comparison.baselines import build_baselines
from svm_engine.io.loading import read_table
from svm_engine.metrics.performance import ClassificationMetrics, compute_regression_metrics
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.metrics.scoring import CostWeightedErrorRate, ErrorRate
from tests.support import require_shared_dataset


def make_predictions(y_true, y_pred, scores=None, row_indices=None):
    if scores is None:
        scores = y_pred.astype(float)
    if row_indices is None:
        row_indices = np.arange(y_true.size)
    return PredictionSet(
        y_true=y_true,
        weights=np.ones(y_true.size),
        decision_values=scores[:, None],
        y_pred=y_pred,
        scores=scores,
        row_indices=row_indices,
        groups=None,
    )


def make_predictions_from_counts(tp, fp, fn, tn):
    counts = [tp, fp, fn, tn]
    return make_predictions(np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts))


@pytest.mark.parametrize(
    ("counts", "published"),
    [
        ((62, 56, 13, 170), (0.827, 0.752, 0.525, 0.929, 0.475, 0.071)),
        ((68, 45, 7, 181), (0.907, 0.801, 0.602, 0.963, 0.398, 0.037)),
        ((552, 99, 15, 6363), (0.974, 0.985, 0.848, 0.998)),
        ((170, 288, 9, 1866), (0.950, 0.866, 0.371, 0.995)),
        ((500, 144, 37, 6318), (0.931, 0.978, 0.776, 0.994)),
        ((173, 43, 6, 2111), (0.966, 0.980, 0.801, 0.997)),
        ((81, 23, 252, 9644), (0.243, 0.998, 0.779, 0.975)),
        ((195, 235, 138, 9432), (0.586, 0.976, 0.453, 0.986)),
    ],
)
def test_class_metrics_match_published_confusion_matrices(counts, published):
    performance = ClassificationMetrics(make_predictions_from_counts(*counts), ErrorRate(), 2)
    tp, fp, fn, tn = counts
    estimates = list(performance.compute_class_metrics(1).values())
    assert [round(value, 3) for value, _, _ in estimates[: len(published)]] == list(published)
    assert performance.confusion_matrix.tolist() == [[tn, fp], [fn, tp]]
    for value, lower, upper in estimates:
        assert lower < value < upper


@pytest.mark.parametrize(
    ("counts", "cost_ratio", "published"),
    [((62, 56, 13, 170), 3, 0.211), ((170, 288, 9, 1866), 6, 0.106)],
)
def test_weighted_error_and_expected_cost_match_published_values(counts, cost_ratio, published):
    _, fp, fn, _ = counts
    metric = CostWeightedErrorRate((1, cost_ratio), (None, None))
    performance = ClassificationMetrics(make_predictions_from_counts(*counts), metric, 2)
    values = performance.compute_overall_metrics()
    assert round(values["weighted-error"][0], 3) == published
    assert values["expected-cost"][0] == pytest.approx((cost_ratio * fn + fp) / sum(counts))


def test_priors_determine_ppv_and_expected_cost():
    metric = CostWeightedErrorRate((10, 200), (None, 0.005))
    performance = ClassificationMetrics(make_predictions_from_counts(90, 5, 10, 95), metric, 2)
    expected_ppv = 0.9 * 0.005 / (0.9 * 0.005 + 0.05 * 0.995)
    expected_cost = 200 * 0.005 * 0.1 + 10 * 0.995 * 0.05
    assert performance.compute_class_metrics(1)["ppv"][0] == pytest.approx(expected_ppv)
    assert performance.compute_overall_metrics()["expected-cost"][0] == pytest.approx(expected_cost)


def test_ppv_is_undefined_without_positive_predictions():
    performance = ClassificationMetrics(make_predictions_from_counts(0, 0, 5, 20), ErrorRate(), 2)
    values = performance.compute_class_metrics(1)
    assert values["ppv"] is None
    assert values["p-error-rate"] is None
    assert values["sensitivity"][0] == 0


def test_multiclass_metrics_match_sklearn_and_are_invariant_to_repeats():
    rng = np.random.default_rng(0)
    y_true = rng.integers(4, size=200)
    y_pred = np.where(rng.random(200) < 0.6, y_true, rng.integers(4, size=200))
    single = ClassificationMetrics(make_predictions(y_true, y_pred), ErrorRate(), 4)
    repeated_predictions = make_predictions(
        np.tile(y_true, 3), np.tile(y_pred, 3), row_indices=np.arange(600) % 200
    )
    repeated = ClassificationMetrics(repeated_predictions, ErrorRate(), 4)
    precision, recall, *_ = metrics.precision_recall_fscore_support(y_true, y_pred, average=None)
    np.testing.assert_array_equal(
        repeated.confusion_matrix, metrics.confusion_matrix(y_true, y_pred)
    )
    for class_index in range(4):
        values = single.compute_class_metrics(class_index)
        assert values["ppv"][0] == pytest.approx(precision[class_index])
        assert values["sensitivity"][0] == pytest.approx(recall[class_index])
        assert repeated.compute_class_metrics(class_index)["ppv"] == pytest.approx(values["ppv"])
    expected_auc = single.compute_auc(single.compute_roc())
    assert repeated.compute_auc(repeated.compute_roc()) == pytest.approx(expected_auc)


def test_auc_and_regression_intervals_have_nominal_coverage():
    rng = np.random.default_rng(0)
    covered_counts = np.zeros(4)
    labels = np.arange(90) % 3 // 2
    population_values = (0.8556, 0.5, 0.5 * (2 / np.pi) ** 0.5, 0.8)  # AUC, RMSE, MAE and R².
    for _ in range(300):
        scores = rng.normal(size=90) + 1.5 * labels
        performance = ClassificationMetrics(
            make_predictions(labels, labels, scores), ErrorRate(), 2
        )
        y_pred = rng.normal(size=90)
        y_true = y_pred + rng.normal(0, 0.5, 90)
        regression_estimates = compute_regression_metrics(make_predictions(y_true, y_pred)).values()
        estimates = (performance.compute_auc(performance.compute_roc()), *regression_estimates)
        covered_counts += [
            lower < expected < upper
            for expected, (_, lower, upper) in zip(population_values, estimates, strict=True)
        ]
    assert (covered_counts > 0.91 * 300).all()
    assert (covered_counts < 0.99 * 300).all()
    scorers = (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
    expected_values = [scorer(y_true, y_pred) for scorer in scorers]
    assert [value for value, _, _ in regression_estimates] == pytest.approx(expected_values)


def test_lda_metrics_on_default_dataset_match_islr():
    table = read_table(require_shared_dataset("seeds/default.csv"))
    X = np.column_stack([table.get_column(name).values for name in ("balance", "student")])
    y = table.get_column("default").values.astype(int)
    lda = next(
        baseline for baseline in build_baselines("classification", 0) if baseline.name == "LDA"
    )
    probabilities = lda.predict(lda.fit(X, y, np.ones(y.size), 0), X, 2)[:, 1]
    for threshold, false_negatives, false_positives in ((0.5, 252, 23), (0.2, 138, 235)):
        y_pred = (probabilities > threshold).astype(int)
        performance = ClassificationMetrics(
            make_predictions(y, y_pred, probabilities), ErrorRate(), 2
        )
        assert performance.confusion_matrix[1, 0] == false_negatives
        assert performance.confusion_matrix[0, 1] == false_positives
        assert round(performance.compute_roc().area_under_curve, 2) == 0.95
