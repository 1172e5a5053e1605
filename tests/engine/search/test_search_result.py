"""Selection of the best candidate among tied and superseded scores."""

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.search.search_result import CandidateScore
from tests.engine.search.search_support import select_best_params


def make_linear_params(C):
    return Hyperparameters.from_values("c-svc", "linear", {"C": C})


def test_tied_scores_are_resolved_by_hinge_loss():
    scores = {
        make_linear_params(1): CandidateScore(score=0.1, hinge_loss=0.4),
        make_linear_params(8): CandidateScore(score=0.1, hinge_loss=0.3),
        make_linear_params(64): CandidateScore(score=0.2, hinge_loss=0.2),
    }
    assert select_best_params(scores) == make_linear_params(8)


def test_tied_hinge_losses_are_resolved_by_complexity():
    simplest_first = [
        make_linear_params(1),
        make_linear_params(8),
        Hyperparameters.from_values("c-svc", "rbf", {"C": 8, "gamma": 1}),
        Hyperparameters.from_values("c-svc", "rbf", {"C": 1, "gamma": 2}),
    ]
    for index, expected in enumerate(simplest_first):
        scores = {params: CandidateScore(score=0.1) for params in reversed(simplest_first[index:])}
        assert select_best_params(scores) == expected
    scores = {
        Hyperparameters.from_values("nu-svc", "linear", {"nu": nu}): CandidateScore(score=0.1)
        for nu in (0.1, 0.5)
    }
    assert select_best_params(scores).regularization == 0.5


def test_later_round_supersedes_a_better_earlier_score():
    scores = {
        make_linear_params(1): CandidateScore(score=0.1),
        make_linear_params(8): CandidateScore(score=0.2, round_index=1),
    }
    assert select_best_params(scores) == make_linear_params(8)
