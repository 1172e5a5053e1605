"""The subsampled folds of successive halving."""

import numpy as np
import pytest

from svm_engine.config.model_specs import MODELS
from svm_engine.search.rounds import build_search_rounds
from tests.engine.search.search_support import build_problem
from tests.support import make_gaussian_classes


@pytest.mark.slow
@pytest.mark.parametrize("row_count", [5200, 30_000, 400_000])
def test_rounds_grow_within_the_folds_and_preserve_class_proportions(row_count):
    y = (np.arange(row_count) % 100 == 0).astype(int)
    groups = np.arange(row_count) // 7
    problem = build_problem(np.empty((row_count, 0)), y, groups=groups)
    rounds = build_search_rounds(problem, problem.build_folds(), MODELS["c-svc"], 0)
    sizes = np.array([search_round.training_row_count for search_round in rounds])
    assert sizes[0] < 1900
    assert sizes[-1] == pytest.approx(min(0.8 * row_count, 40_000), rel=0.02)
    assert (np.diff(np.log(sizes)) < np.log(5.2)).all()
    for search_round in rounds:
        assert search_round.score_weights.sum() == pytest.approx(1)
        assert search_round.score_weights @ y == pytest.approx(0.01, rel=0.2)
        for fold in search_round.folds:
            y_train = y[fold.train_indices]
            assert not np.intersect1d(groups[fold.train_indices], groups[fold.test_indices]).size
            assert y_train.sum() >= min(0.007 * row_count, 140)
            assert np.average(y_train, weights=fold.train_weights) == pytest.approx(0.01, rel=0.2)


def test_five_thousand_rows_get_one_round_with_complete_folds():
    problem = build_problem(*make_gaussian_classes(5000))
    folds = problem.build_folds()
    (search_round,) = build_search_rounds(problem, folds, MODELS["c-svc"], 0)
    assert search_round.folds == folds
