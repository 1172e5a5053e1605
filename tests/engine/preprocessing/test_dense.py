"""Encoding of categories, bins, dates and missing values."""

import numpy as np
import pandas as pd
import pytest

from svm_engine.core.errors import InputError
from tests.engine.preprocessing.preprocessing_support import preprocess_table
from tests.support import parse_table_from_columns


def make_alternating_labels(row_count):
    return ["ab"[index % 2] for index in range(row_count)]


def transform_test_rows(preprocessed):
    return preprocessed.preprocessor.transform(preprocessed.dataset.test.X_raw)


def test_rare_and_unseen_categories_are_pooled():
    soil = ["clay"] * 200 + ["sand"] * 195 + ["peat"] * 3 + ["silt"] * 2
    training = parse_table_from_columns(soil=soil, y=make_alternating_labels(400))
    test = parse_table_from_columns(soil=["silt", "ash", "sand"], y="aba")
    pooled = preprocess_table(training, test)
    assert pooled.feature_names == ("soil = clay", "soil = sand", "soil = (rare or new)")
    assert transform_test_rows(pooled).tolist() == [[0, 0, 1], [0, 0, 1], [0, 1, 0]]
    unpooled = preprocess_table(training, test, min_category_count=0)
    assert transform_test_rows(unpooled).tolist()[:2] == [[0, 0, 0, 1], [0, 0, 0, 0]]


def test_category_count_is_capped():
    towns = [f"t{index % 300}" for index in range(6000)]
    table = parse_table_from_columns(town=towns, y=make_alternating_labels(6000))
    assert preprocess_table(table).X.shape == (6000, 101)


def test_bin_edges_are_training_quantiles_or_explicit():
    training = parse_table_from_columns(age=np.arange(40) + 0.5, y=make_alternating_labels(40))
    test = parse_table_from_columns(age=[-5, 20.5, 900], y="aba")
    quantile_binned = preprocess_table(training, test, bins=(("AGE", 4),))
    assert quantile_binned.X.sum(axis=0).tolist() == [10] * 4
    assert transform_test_rows(quantile_binned).argmax(axis=1).tolist() == [0, 2, 3]
    explicitly_binned = preprocess_table(training, bins=(("age", (5.0, 30.0)),))
    assert explicitly_binned.feature_names == ("age < 5", "5 ≤ age < 30", "age ≥ 30")
    assert explicitly_binned.X.sum(axis=0).tolist() == [5, 25, 10]


def test_category_merges_apply_to_test_table_and_target():
    training = parse_table_from_columns(soil=["clay", "loam", "sand", "peat"] * 6, y=[1, 2, 3] * 8)
    test = parse_table_from_columns(soil=["LOAM", "sand"], y=[2, 3])
    merges = (("soil", ("clay", "loam")), ("y", ("1", "2")))
    preprocessed = preprocess_table(training, test, category_merges=merges)
    assert preprocessed.feature_names[0] == "soil = clay + loam"
    assert transform_test_rows(preprocessed)[:, 0].tolist() == [1, 0]
    assert preprocessed.dataset.class_names == ("1 + 2", "3")
    assert preprocessed.dataset.test.y.tolist() == [0, 1]
    with pytest.raises(InputError, match="no category 'mud'"):
        preprocess_table(training, category_merges=(("soil", ("clay", "mud")),))


def test_drop_missing_excludes_and_counts_incomplete_rows():
    table = parse_table_from_columns(
        a=[1.5, "", 3, 4, 5, 6], b=["u", "v", "", "u", "v", "v"], y=make_alternating_labels(6)
    )
    preprocessed = preprocess_table(table, drop_missing=True)
    assert preprocessed.samples.row_indices.tolist() == [0, 3, 4, 5]
    assert "set aside: 2" in preprocessed.dataset.warnings[0]


def test_date_is_encoded_as_days_and_recurring_cycles():
    dates = pd.date_range("2020-01-01 03:00", periods=90, freq="253h")
    table = parse_table_from_columns(when=dates, y=make_alternating_labels(90))
    days = (dates - pd.Timestamp(0)) / pd.Timedelta(days=1)
    expected = np.column_stack((days, dates.month, dates.day_of_week + 1, dates.hour))
    np.testing.assert_allclose(preprocess_table(table).X, expected, atol=1e-6)


def test_short_date_range_has_no_cycle_features():
    dates = pd.date_range("2020-01-01", periods=10).date
    table = parse_table_from_columns(when=dates, y=make_alternating_labels(10))
    assert preprocess_table(table).feature_names == ("when (days)",)
