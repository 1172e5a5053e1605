"""The example datasets bundled with scikit-learn, which is imported lazily as it is slow."""

from typing import Any

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.table import DataSplits, Table
from svm_engine.datasets.array_tables import (
    make_categorical_column,
    make_example_table,
    make_numeric_columns,
)


def load_iris_example() -> DataSplits:
    """Load Fisher's iris data."""
    from sklearn.datasets import load_iris

    return DataSplits(_convert_to_table(load_iris(), "Iris", "species"))


def load_breast_cancer_example() -> DataSplits:
    """Load the Wisconsin diagnostic breast cancer data."""
    from sklearn.datasets import load_breast_cancer

    return DataSplits(_convert_to_table(load_breast_cancer(), "Breast cancer", "diagnosis"))


def load_digits_example(training_row_count: int) -> DataSplits:
    """Load the handwritten fives and eights.

    Parameters
    ----------
    training_row_count : int
        Half are drawn from each class. The remaining rows are the test set.
    """
    from sklearn.datasets import load_digits

    bunch = load_digits()
    five_indices, eight_indices = (
        np.random.default_rng(0).permutation((bunch.target == digit).nonzero()[0])
        for digit in (5, 8)
    )
    class_size = training_row_count // 2
    training_indices = np.sort(
        np.concatenate((five_indices[:class_size], eight_indices[:class_size]))
    )
    test_indices = np.setdiff1d(np.concatenate((five_indices, eight_indices)), training_indices)
    bunch.target = bunch.target == 8
    bunch.target_names = ("five", "eight")
    return DataSplits(
        _convert_to_table(bunch, f"Digits, {training_row_count} rows", "digit", training_indices),
        test=_convert_to_table(bunch, "test rows", "digit", test_indices),
    )


def _convert_to_table(
    bunch: Any, name: str, target_name: str, row_indices: Array | slice = slice(None)
) -> Table:
    values_by_name = dict(zip(bunch.feature_names, bunch.data[row_indices].T, strict=True))
    target_column = make_categorical_column(
        target_name, bunch.target[row_indices], bunch.target_names
    )
    return make_example_table(name, *make_numeric_columns(values_by_name), target_column)
