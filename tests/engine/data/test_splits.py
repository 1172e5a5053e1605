"""Stratified, grouped, time-series and hold-out splits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedKFold, TimeSeriesSplit

from svm_engine.data.samples import Samples
from svm_engine.data.splits import make_cv_splits, make_holdout_split, make_k_fold_splits


def make_samples(y, **optional_fields):
    return Samples(
        X_raw=np.zeros((y.size, 1)),
        y=y,
        weights=np.ones(y.size),
        row_indices=np.arange(y.size),
        **optional_fields,
    )


@pytest.mark.filterwarnings("ignore:The least populated class")
@given(st.integers(0, 2**32 - 1), st.integers(2, 10), st.integers(2, 6))
def test_k_fold_splits_match_stratified_k_fold(seed, fold_count, class_count):
    rng = np.random.default_rng(seed)
    y = rng.choice(class_count, 80, p=rng.dirichlet(np.ones(class_count)))
    expected_splits = StratifiedKFold(fold_count, shuffle=True, random_state=seed).split(y, y)
    for actual, expected in zip(
        make_k_fold_splits(y, fold_count, seed), expected_splits, strict=True
    ):
        np.testing.assert_equal(actual, expected)


@pytest.mark.parametrize(
    ("class_sizes", "fold_count"), [((50, 30), 10), ((40, 2), 5), ((3, 3), 10), ((3, 2), 4)]
)
def test_k_fold_splits_test_each_row_once(class_sizes, fold_count):
    y = np.repeat(range(len(class_sizes)), class_sizes)
    splits = make_k_fold_splits(y, fold_count, 0)
    all_indices = list(range(y.size))
    assert sorted(np.concatenate([test_indices for _, test_indices in splits])) == all_indices
    for train_indices, test_indices in splits:
        assert sorted([*train_indices, *test_indices]) == all_indices
        assert set(y[train_indices]) == set(y)


@pytest.mark.parametrize("seed", range(20))
def test_group_splits_test_each_row_once_and_stratify_rare_class(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(40, size=300)
    y = ((groups < 5) & (rng.random(300) < 0.9)).astype(int)
    splits = make_k_fold_splits(y, 5, seed, groups)
    assert sorted(np.concatenate([test_indices for _, test_indices in splits])) == list(range(300))
    for train_indices, test_indices in splits:
        assert y[test_indices].any()
        assert not np.isin(groups[test_indices], groups[train_indices]).any()


@pytest.mark.parametrize("time_gap", [0, 4])
def test_time_ordered_splits_match_time_series_split(time_gap):
    time_ranks = np.random.default_rng(0).permutation(103)
    samples = make_samples(time_ranks % 2, time_ranks=time_ranks, time_gap=time_gap)
    expected_splits = TimeSeriesSplit(4, gap=time_gap).split(time_ranks)
    for actual, expected in zip(make_cv_splits(samples, 4, 0), expected_splits, strict=True):
        actual_ranks = [sorted(time_ranks[indices]) for indices in actual]
        assert actual_ranks == [ranks.tolist() for ranks in expected]


def test_time_ordered_splits_keep_equal_times_and_groups_on_one_side():
    times = np.arange(100) // 7 * 7
    groups = np.arange(100) // 10
    samples = make_samples(np.arange(100) % 2, time_ranks=times, groups=groups)
    splits = [*make_cv_splits(samples, 3, 0), make_holdout_split(samples, 0.25, 0)]
    for train_indices, test_indices in splits:
        assert times[train_indices].max() < times[test_indices].min()
        assert not np.isin(groups[train_indices], groups[test_indices]).any()


@pytest.mark.parametrize("fraction", [0.1, 0.25, 0.3, 0.5])
def test_holdout_split_is_stratified_and_depends_on_seed(fraction):
    y = np.repeat([0, 1, 2], [200, 60, 20])
    train_indices, test_indices = make_holdout_split(make_samples(y), fraction, 0)
    assert np.bincount(y[test_indices]).tolist() == [200 * fraction, 60 * fraction, 20 * fraction]
    assert sorted([*train_indices, *test_indices]) == list(range(280))
    _, reseeded_indices = make_holdout_split(make_samples(y), fraction, 1)
    assert test_indices.tolist() != reseeded_indices.tolist()
