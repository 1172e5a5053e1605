"""Scaling, imputation and removal of constant features in `fit_preprocessor`."""

import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from svm_engine.data.table import Column
from svm_engine.preprocessing import fit_preprocessor

NUMBER = Column("n", "number", np.empty(0))

CATEGORY = Column("c", "category", np.empty(0), levels=("a", "b", "c", "d"))


@pytest.mark.parametrize(
    ("scale", "scaler"),
    [
        ("unit", MinMaxScaler()),
        ("symmetric", MinMaxScaler((-1, 1))),
        ("standard", StandardScaler()),
    ],
)
def test_scaling_is_fitted_on_training_rows(scale, scaler):
    X_train, X_test = np.random.default_rng(0).normal(5, 3, (2, 30, 3))
    preprocessor, X = fit_preprocessor(X_train, [NUMBER] * 3, scale)
    np.testing.assert_allclose(X, scaler.fit_transform(X_train), atol=1e-12)
    actual = preprocessor.transform(X_test)
    np.testing.assert_allclose(actual, scaler.transform(X_test), atol=1e-12)
    np.testing.assert_array_equal(preprocessor.transform(X_test[:1]), actual[:1])


def test_common_scaling_preserves_ratios_and_indicators():
    X_raw = np.array([[10.0, 20, 0], [20, 110, 1]])
    _, X = fit_preprocessor(X_raw, [NUMBER, NUMBER, CATEGORY], "common")
    np.testing.assert_allclose(X, [[0, 0.1, 0], [0.1, 1, 1]])


@pytest.mark.parametrize("scale", ["unit", "symmetric", "standard", "common", "none"])
def test_constant_training_columns_are_dropped(scale):
    X_raw = np.array(
        [[1.0, 7, np.nan, 0.1 + 0.2, 2], [2, 7, np.nan, 0.3, 2], [3, np.nan, np.nan, 0.3, np.nan]]
    )
    preprocessor, X = fit_preprocessor(X_raw, [NUMBER] * 4 + [CATEGORY], scale)
    assert X.shape == (3, 1)
    np.testing.assert_array_equal(preprocessor.transform(np.array([[1.0, 255, 9, 9, 0]])), X[:1])


def test_missing_values_are_imputed_and_unseen_category_has_no_indicator():
    X_raw = np.array([[1.0, 0], [2, 1], [np.nan, 1], [10, 2], [4, np.nan]])
    preprocessor, X = fit_preprocessor(X_raw, [NUMBER, CATEGORY], "none")
    np.testing.assert_array_equal(X[[2, 4]], [[3, 0, 1, 0], [4, 0, 1, 0]])
    np.testing.assert_array_equal(preprocessor.transform(np.array([[np.nan, 3]])), [[3, 0, 0, 0]])
