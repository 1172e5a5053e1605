"""Train-test splits: stratified, grouped and time-series folds, hold-outs and subsamples."""

from itertools import pairwise

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.data.samples import Samples

type TrainTestSplit = tuple[Array, Array]  # Training indices and test indices.

_MAX_FOLD_COUNT = 100
_MAX_LEAVE_ONE_OUT_ROWS = 2000  # Up to this row count, `_MAX_FOLD_COUNT` may be exceeded.
_MIN_HOLDOUT_SIZE = 5
_MAX_QUANTILE_STRATA = 10


def assign_strata(y: Array) -> Array:
    """Assign each row to a stratum.

    Parameters
    ----------
    y : ndarray of shape (row_count,)
        Integer class indices, which are returned as they are, or float targets, which are binned by
        rank.

    Returns
    -------
    ndarray of shape (row_count,)
        Non-negative stratum indices.
    """
    if y.dtype.kind != "f":
        return y
    # A stratum has at least `_MAX_FOLD_COUNT` rows, so that every fold gets some of it.
    stratum_count = min(max(y.size // _MAX_FOLD_COUNT, 1), _MAX_QUANTILE_STRATA)
    ranks = np.argsort(np.argsort(y, kind="stable"))
    return ranks * stratum_count // y.size


def make_k_fold_splits(
    y: Array, fold_count: int, seed: int, groups: Array | None = None
) -> list[TrainTestSplit]:
    """Make shuffled, stratified k-fold splits.

    Parameters
    ----------
    y : ndarray of shape (row_count,)
        Class indices or regression targets.
    fold_count : int
        Capped at the size of the largest stratum, or at the group count. Without groups,
        `row_count` or more gives leave-one-out.
    seed : int
        The random seed.
    groups : ndarray of shape (row_count,), optional
        Rows of one group are assigned to the same fold.

    Returns
    -------
    list of (ndarray, ndarray)
        The training and the test indices of each fold.

    Raises
    ------
    InputError
        If there are too many folds for the row count, or fewer than two groups.
    """
    strata = assign_strata(y)
    unit_count = strata.size if groups is None else np.unique(groups).size
    if min(fold_count, unit_count) > _MAX_FOLD_COUNT and strata.size > _MAX_LEAVE_ONE_OUT_ROWS:
        raise InputError(
            f"With more than {_MAX_LEAVE_ONE_OUT_ROWS:,} rows, leave-one-out and more than "
            f"{_MAX_FOLD_COUNT} folds would take very long and tell no more. Use 10 folds."
        )
    if groups is not None:
        return _make_group_splits(strata, groups, min(fold_count, unit_count), seed)
    row_indices = np.arange(strata.size)
    max_stratum_size = int(np.bincount(strata).max())
    if fold_count >= strata.size or max_stratum_size < 2:
        return [
            (np.delete(row_indices, index), row_indices[index : index + 1]) for index in row_indices
        ]
    fold_count = min(fold_count, max_stratum_size)
    fold_indices = _assign_stratified_folds(strata, fold_count, seed)
    return _make_splits_from_assignment(fold_indices, fold_count)


def _assign_stratified_folds(strata: Array, fold_count: int, seed: int) -> Array:
    """Reproduce scikit-learn's `StratifiedKFold`, whose import would double the start-up time."""
    fold_indices = np.empty(strata.size, np.intp)
    rng = np.random.RandomState(seed)
    assigned_count = 0
    _, first_indices = np.unique(strata, return_index=True)
    for stratum in strata[np.sort(first_indices)]:
        member_indices = (strata == stratum).nonzero()[0]
        member_folds = np.arange(assigned_count, assigned_count + member_indices.size) % fold_count
        fold_indices[member_indices] = rng.permutation(np.sort(member_folds))
        assigned_count += member_indices.size
    return fold_indices


def _make_splits_from_assignment(fold_indices: Array, fold_count: int) -> list[TrainTestSplit]:
    return [
        ((fold_indices != fold_index).nonzero()[0], (fold_indices == fold_index).nonzero()[0])
        for fold_index in range(fold_count)
    ]


def make_cv_splits(samples: Samples, fold_count: int, seed: int) -> list[TrainTestSplit]:
    """Make time-series, grouped or stratified splits, as the samples require.

    Parameters
    ----------
    samples : Samples
        With `time_ranks`, each fold trains on rows that precede its test rows.
    fold_count : int
        The requested number of folds. Fewer may be returned.
    seed : int
        The random seed.

    Raises
    ------
    InputError
        If the samples cannot be split in this way.
    """
    if samples.time_ranks is None:
        return make_k_fold_splits(samples.y, fold_count, seed, samples.groups)
    if fold_count > _MAX_FOLD_COUNT:
        raise InputError(f"In time order, use at most {_MAX_FOLD_COUNT} folds, or a hold-out.")
    block_size = max(len(samples) // (fold_count + 1), 1)  # The first block is never tested.
    test_starts = np.maximum(len(samples) - block_size * np.arange(fold_count, 0, -1), 0)
    return _make_time_series_splits(samples, test_starts)


def make_inner_cv_splits(samples: Samples, fold_count: int, seed: int) -> list[TrainTestSplit]:
    """Make the splits for tuning: as `make_cv_splits`, but shuffled if a time series is too short.

    Parameters
    ----------
    samples : Samples
        The training rows of an outer fold.
    fold_count : int
        The requested number of folds.
    seed : int
        The random seed.
    """
    try:
        return make_cv_splits(samples, fold_count, seed)
    except InputError:
        return make_k_fold_splits(samples.y, fold_count, seed, samples.groups)


def make_holdout_split(samples: Samples, test_fraction: float, seed: int) -> TrainTestSplit:
    """Hold out the latest rows of a time series, or else a stratified sample of rows or groups.

    Parameters
    ----------
    samples : Samples
        The samples to split.
    test_fraction : float
        The fraction of rows, or of groups, to hold out.
    seed : int
        The random seed.

    Raises
    ------
    InputError
        If either side would have too few rows.
    """
    row_count = len(samples)
    if samples.time_ranks is not None:
        test_start = min(round(row_count * (1 - test_fraction)), row_count - 1)
        return _make_time_series_splits(samples, np.array([test_start]))[0]
    groups = np.arange(row_count) if samples.groups is None else samples.groups
    strata = assign_strata(samples.y)
    group_ranks = _rank_groups(strata, groups, seed)
    # Systematic sampling: select a group whenever the rounded cumulative quota increases.
    previous_quota = np.floor(group_ranks * test_fraction + 0.5)
    test_mask = np.floor((group_ranks + 1) * test_fraction + 0.5) > previous_quota
    # A rare class that was skipped gets one test group, if it has more than one group.
    for stratum in np.setdiff1d(strata, strata[test_mask]):
        stratum_ranks = group_ranks[strata == stratum]
        if np.ptp(stratum_ranks):
            test_mask |= group_ranks == stratum_ranks.max()
    if test_mask.all() or test_mask.sum() < _MIN_HOLDOUT_SIZE:
        unit_name = "rows" if samples.groups is None else "groups"
        raise InputError(
            f"There are too few {unit_name} to hold out {test_fraction:.0%} of them. "
            "Use folds, or add more."
        )
    return (~test_mask).nonzero()[0], test_mask.nonzero()[0]


def _make_group_splits(
    strata: Array, groups: Array, fold_count: int, seed: int
) -> list[TrainTestSplit]:
    if fold_count < 2:
        raise InputError(
            "Too few groups: some must be held out while the others train, and again within a "
            "search. Add groups, or use no column of groups."
        )
    return _make_splits_from_assignment(_rank_groups(strata, groups, seed) % fold_count, fold_count)


def _rank_groups(strata: Array, groups: Array, seed: int) -> Array:
    """Return the rank of each row's group, in an order that stratifies round-robin assignment.

    Groups are sorted by their rarest stratum, then by their row count in it, then randomly.
    """
    group_ids = np.unique(groups, return_inverse=True)[1]
    frequency_ranks = np.argsort(np.argsort(np.bincount(strata), kind="stable"))[strata]
    rarest_ranks = np.full(group_ids.max() + 1, frequency_ranks.max())
    np.minimum.at(rarest_ranks, group_ids, frequency_ranks)
    rarest_counts = np.bincount(group_ids, frequency_ranks == rarest_ranks[group_ids])
    tie_breakers = np.random.default_rng(seed).random(rarest_counts.size)
    order = np.lexsort((tie_breakers, -rarest_counts, rarest_ranks))
    return np.argsort(order)[group_ids]


def _make_time_series_splits(samples: Samples, test_starts: Array) -> list[TrainTestSplit]:
    """Make expanding-window splits. Equal times stay together, and a tested group never trains."""
    times = samples.time_ranks
    assert times is not None
    groups = samples.groups
    boundaries = np.append(np.unique(np.sort(times)[test_starts]), np.inf)
    min_distinct_targets = min(2, np.unique(samples.y).size)
    splits = []
    for start, end in pairwise(boundaries):
        train_mask = times < start - samples.time_gap
        test_mask = (start <= times) & (times < end)
        if groups is not None:
            train_mask &= ~np.isin(groups, groups[test_mask])
        if np.unique(samples.y[train_mask]).size >= min_distinct_targets and train_mask.sum() > 1:
            splits.append((train_mask.nonzero()[0], test_mask.nonzero()[0]))
    if not splits:
        raise InputError(
            "In time order, the earlier rows are too few or all alike, so nothing can be learnt "
            "from them. Check the order, shorten the gap, or hold rows out at random."
        )
    return splits


def sample_stratified(y: Array, sample_size: int, seed: int, min_per_stratum: int = 10) -> Array:
    """Draw a stratified sample of rows without replacement.

    Parameters
    ----------
    y : ndarray of shape (row_count,)
        Class indices or regression targets.
    sample_size : int
        The approximate number of rows to draw.
    seed : int
        The random seed.
    min_per_stratum : int, default=10
        A rare stratum contributes this many rows, or all that it has.

    Returns
    -------
    ndarray of int
        Sorted row indices.
    """
    strata = assign_strata(y)
    rng = np.random.default_rng(seed)
    sampled_indices = []
    for stratum in np.unique(strata):
        member_indices = (strata == stratum).nonzero()[0]
        quota = max(member_indices.size * sample_size // strata.size, min_per_stratum)
        sampled_indices.append(rng.permutation(member_indices)[:quota])
    return np.sort(np.concatenate(sampled_indices))
