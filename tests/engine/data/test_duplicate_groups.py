"""Duplicate rows are grouped for splitting, unless they match by chance."""

import numpy as np
import pytest

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.data.dataset import build_dataset
from svm_engine.data.table import DataSplits
from svm_engine.io.loading import read_table
from tests.support import make_numeric_table, require_shared_dataset


def test_groups_that_share_a_duplicate_row_are_merged():
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = np.arange(40) % 2
    table = make_numeric_table(
        np.column_stack((np.vstack((X, X)), np.arange(80) // 2)), np.tile(y, 2)
    )
    groups = build_dataset(DataSplits(table), ColumnRoles("y", group="x4")).training.groups
    assert groups.tolist() == 2 * np.arange(20).repeat(2).tolist()


def test_chance_duplicates_are_not_grouped():
    rng = np.random.default_rng(0)
    table = make_numeric_table(rng.integers(3, size=(600, 3)), rng.integers(2, size=600))
    dataset = build_dataset(DataSplits(table), ColumnRoles("y"))
    assert dataset.training.groups is None
    assert dataset.chance_duplicate_fraction > 0.8


@pytest.mark.parametrize(
    ("name", "target", "has_duplicates"),
    [
        ("messy/winequality-red.csv", "quality", True),
        ("messy/SMSSpamCollection", "column 1", True),
        ("messy/titanic.tab", "survived", False),
        ("seeds/iris.csv", "species", False),
        ("seeds/heart.csv", "AHD", False),
    ],
)
def test_duplicate_detection_on_public_datasets(name, target, has_duplicates):
    table = read_table(require_shared_dataset(name))
    groups = build_dataset(DataSplits(table), ColumnRoles(target)).training.groups
    assert (groups is not None) == has_duplicates
