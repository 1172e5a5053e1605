"""The rounds of successive halving: growing stratified subsamples of the folds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svm_engine.config.model_specs import ModelSpec
from svm_engine.core.array_types import Array
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.data.splits import assign_strata, sample_stratified

_TRAINING_FRACTION = 0.8  # of the rows, in 5-fold cross-validation
_FIRST_ROUND_FRACTION = 0.32  # of `ModelSpec.search_max_rows`
_MAX_GROWTH_FACTOR = 5.0
_EFFECTIVE_TEST_ROWS = 6000  # a round uses enough folds for this effective sample size
LARGE_ROUND_ROW_COUNT = 10_000  # a round with more training rows uses half of that
_MAX_FIRST_ROUND_TEST_ROWS = 4000
_MAX_TEST_ROWS = 15_000
_MIN_ROWS_PER_CLASS = 200  # in a subsample, if the class has that many


@dataclass(frozen=True, eq=False)
class SearchRound:
    """The folds of one round, and each row's weight in the score that is pooled over them."""

    index: int
    folds: list[Fold]
    score_weights: Array

    @property
    def training_row_count(self) -> int:
        """The size of the largest training set."""
        return max(fold.train_indices.size for fold in self.folds)


def build_search_rounds(
    problem: SearchProblem, folds: list[Fold], model_spec: ModelSpec, seed: int
) -> list[SearchRound]:
    """Build the rounds of a search, with geometrically growing training sets.

    Parameters
    ----------
    problem : SearchProblem
        The targets, weights and metric.
    folds : list of Fold
        The complete folds.
    model_spec : ModelSpec
        The row limits of the model.
    seed : int
        Seeds the subsampling.

    Returns
    -------
    list of SearchRound
        A single round with `folds` if the data is small or the model has no successive halving.
    """
    score_weights = _compute_score_weights(problem, folds, np.ones(problem.y.size))
    full_round = SearchRound(0, folds, score_weights)
    full_size = full_round.training_row_count
    if not (
        model_spec.halving_max_rows
        and model_spec.search_max_rows
        and full_size > _TRAINING_FRACTION * model_spec.search_max_rows
    ):
        return [full_round]
    first_size = _FIRST_ROUND_FRACTION * model_spec.search_max_rows
    last_size = min(full_size, model_spec.halving_max_rows)
    round_count = math.ceil(math.log(last_size / first_size, _MAX_GROWTH_FACTOR)) + 1
    rounds = []
    for round_index, size in enumerate(np.geomspace(first_size, last_size, round_count).tolist()):
        effective_test_rows = _EFFECTIVE_TEST_ROWS / (2 if size > LARGE_ROUND_ROW_COUNT else 1)
        selected_folds = _select_last_folds(full_round, effective_test_rows)
        max_test_rows = _MAX_TEST_ROWS if round_index else _MAX_FIRST_ROUND_TEST_ROWS
        test_row_count = sum(fold.test_indices.size for fold in selected_folds)
        train_factors = _draw_sampling_factors(problem.y, size / full_size, seed)
        test_factors = _draw_sampling_factors(problem.y, max_test_rows / test_row_count, seed)
        round_folds = [
            _subsample_fold(fold, train_factors, test_factors) for fold in selected_folds
        ]
        score_weights = _compute_score_weights(problem, round_folds, test_factors)
        rounds.append(SearchRound(round_index, round_folds, score_weights))
    return rounds


def _compute_score_weights(problem: SearchProblem, folds: Sequence[Fold], factors: Array) -> Array:
    """Normalize the weights over all test rows, so that a small class need not be in each fold."""
    test_indices = np.concatenate([fold.test_indices for fold in folds])
    score_weights = np.zeros(problem.y.size)
    score_weights[test_indices] = problem.metric.compute_sample_weights(
        problem.y[test_indices], (problem.weights * factors)[test_indices]
    )
    return score_weights / score_weights.sum()


def _select_last_folds(full_round: SearchRound, effective_test_rows: float) -> list[Fold]:
    """Take folds from the end, because in time order those have the most training rows."""
    weights = full_round.score_weights
    effective_rows_per_fold = 1 / float(weights @ weights) / len(full_round.folds)
    fold_count = math.ceil(0.99 * effective_test_rows / effective_rows_per_fold)
    return full_round.folds[-fold_count:]


def _draw_sampling_factors(y: Array, fraction: float, seed: int) -> Array:
    """Return zero for a dropped row, and for a sampled row the factor that restores its stratum.

    The sample of a larger `fraction` contains that of a smaller one.
    """
    if fraction > 0.99:
        return np.ones(y.size)
    strata = assign_strata(y)
    sample_size = round(fraction * y.size)
    stratum_sizes = np.bincount(strata)
    min_rows = min(_MIN_ROWS_PER_CLASS, sample_size // (2 * stratum_sizes.size) + 10)
    indices = sample_stratified(y, sample_size, seed, min_rows)
    sampled_sizes = np.bincount(strata[indices], minlength=stratum_sizes.size)
    sampling_rates = sampled_sizes / np.maximum(stratum_sizes, 1)
    return np.bincount(indices, indices.size / y.size / sampling_rates[strata[indices]], y.size)


def _subsample_fold(fold: Fold, train_factors: Array, test_factors: Array) -> Fold:
    train_mask = train_factors[fold.train_indices] > 0
    train_indices = fold.train_indices[train_mask]
    train_weights = fold.train_weights[train_mask] * train_factors[train_indices]
    test_indices = fold.test_indices[test_factors[fold.test_indices] > 0]
    return Fold(train_indices, train_weights, test_indices)
