"""Comparison of the SVM with the baseline methods, and its paired test."""

import numpy as np
import pytest
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_predict

from svm_engine.comparison.method_comparison import compute_paired_p_value
from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.data.table import DataSplits
from tests.engine.comparison.comparison_support import run_comparison
from tests.support import (
    make_numeric_table,
    make_review_texts,
    make_sine_regression,
    parse_table_from_columns,
)


def count_exclusive_errors(predictions, other):
    return np.sum((predictions.y_pred != predictions.y_true) & (other.y_pred == other.y_true))


@pytest.mark.slow
def test_methods_share_the_splits_and_the_paired_test_is_mcnemar():
    X = np.random.default_rng(0).normal(size=(150, 2))
    y = (np.hypot(*X.T) > 1.2).astype(int)
    table = parse_table_from_columns(
        a=X[:, 0], b=X[:, 1], old=np.where(X[:, 0] > 0, "yes", "no"), y=y
    )
    entries, context = run_comparison(
        DataSplits(table), ColumnRoles("y", positive_class="1", rule="old")
    )
    assert len(entries) == 12
    assert [column.name for column in context.dataset.input_columns] == ["a", "b"]

    row_indices = entries["RBF SVM"].validation.predictions.row_indices
    for entry in entries.values():
        np.testing.assert_array_equal(entry.validation.predictions.row_indices, row_indices)
    lda = entries["LDA"].validation.predictions
    expected = cross_val_predict(LinearDiscriminantAnalysis(), X, y, cv=make_k_fold_splits(y, 5, 0))
    np.testing.assert_array_equal(lda.y_pred, expected[row_indices])
    assert entries["Rule: old"].validation.estimate.error == pytest.approx(
        np.mean((X[:, 0] > 0) != y)
    )
    assert entries["RBF SVM"].is_comparable_to_best
    assert not entries["LDA"].is_comparable_to_best
    assert not entries["Linear SVM"].is_comparable_to_best
    assert entries["QDA"].plot_data.surface.class_regions[28, [0, 28]].tolist() == [1, 0]

    tree = entries["CART"].validation.predictions
    lda_errors = count_exclusive_errors(lda, tree)
    tree_errors = count_exclusive_errors(tree, lda)
    statistic = (abs(lda_errors - tree_errors) - 1) ** 2 / (lda_errors + tree_errors)
    assert compute_paired_p_value(context, lda, tree) == pytest.approx(stats.chi2.sf(statistic, 1))


@pytest.mark.slow
def test_every_method_accepts_text_and_numeric_inputs_together():
    texts, labels = make_review_texts(60)
    table = parse_table_from_columns(age=np.arange(60) % 17 / 2, note=texts, y=labels)
    entries, _ = run_comparison(DataSplits(table), ColumnRoles("y"), holdout_fraction=0.3)
    assert all(entry.validation for entry in entries.values())
    assert entries["CART"].validation.estimate.error < 0.2


@pytest.mark.slow
def test_regression_methods_are_compared_on_the_test_set():
    tables = DataSplits(
        make_numeric_table(*make_sine_regression(100)),
        test=make_numeric_table(*make_sine_regression(200, seed=1)),
    )
    entries, _ = run_comparison(tables, ColumnRoles("y"))
    errors = {name: entry.validation.estimate.error for name, entry in entries.items()}
    assert len(errors) == 11
    assert errors["RBF SVM"] < 0.3
    assert 0.6 < errors["Linear regression"] < errors["The mean"]
