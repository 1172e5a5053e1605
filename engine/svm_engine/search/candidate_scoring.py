"""Cross-validated scores of candidates on the folds of one search round."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from threading import Lock

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.metrics.scoring import Metric
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.search.rounds import SearchRound
from svm_engine.search.search_result import CandidateScore
from svm_engine.svm.multiclass import MulticlassStrategy

_MAX_ITER_FACTOR = 0.1  # a candidate that needs more iterations fails, and the search continues

# A fold's weighted sums of the loss and the hinge loss, and its sum of squared weighted losses.
type _LossSums = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class _FoldLossScorer:
    strategy: MulticlassStrategy
    metric: Metric
    test_data: Sequence[tuple[Array, Array]]  # (y_true, score_weights) of each fold

    def __call__(self, fold_index: int, decisions: Array) -> _LossSums:
        y_true, weights = self.test_data[fold_index]
        losses, hinge_losses = self.metric.compute_losses(self.strategy, y_true, decisions)
        weighted = weights * losses
        return float(weighted.sum()), float(weights @ hinge_losses), float(weighted @ weighted)


class CandidateScorer:
    """Scores candidates on the folds of `search_round`, each at most once.

    Attributes
    ----------
    candidate_scores : dict of Hyperparameters to CandidateScore
        The finished and the failed candidates. One with ν above `max_nu` fails without a fit.
    standard_errors : dict of Hyperparameters to float
        The approximate standard error of each score.
    """

    def __init__(
        self,
        problem: SearchProblem,
        search_round: SearchRound,
        solver_options: SolverOptions,
        max_nu: float,
    ) -> None:
        self._metric = problem.metric
        self._round = search_round
        self._max_nu = max_nu
        test_data = [
            (problem.y[fold.test_indices], search_round.score_weights[fold.test_indices])
            for fold in search_round.folds
        ]
        self._fitter = problem.build_path_fitter(
            search_round.folds,
            replace(solver_options, max_iter_factor=_MAX_ITER_FACTOR),
            _FoldLossScorer(problem.strategy, problem.metric, test_data),
        )
        self.candidate_scores: dict[Hyperparameters, CandidateScore] = {}
        self.standard_errors: dict[Hyperparameters, float] = {}
        self._fold_sums: dict[Hyperparameters, list[_LossSums]] = {}

    def score_candidates(
        self,
        candidates: list[Hyperparameters],
        monitor: ProgressMonitor,
        on_progress: Callable[[float], None],
    ) -> None:
        """Score new candidates. `on_progress` gets the finished fraction, under a lock."""
        for params in candidates:
            if params.values_by_name.get("nu", 0) > self._max_nu:
                self._record_failure(params, "ν is too large for the smallest class")
        pending = [
            params for params in dict.fromkeys(candidates) if params not in self.candidate_scores
        ]
        fit_count = len(pending) * len(self._round.folds)
        finished_count = 0
        lock = Lock()

        def on_fit(params: Hyperparameters, _: int, sums: _LossSums, status: SolverStatus) -> None:
            nonlocal finished_count
            with lock:
                finished_count += 1
                if status is SolverStatus.CONVERGED:
                    self._add_fold_sums(params, sums)
                else:
                    finished_count += self._fail_remaining_path(params, pending, status)
                on_progress(finished_count / fit_count)

        self._fitter.run(pending, on_fit, monitor, continue_on_failure=False)

    def clear_scores(self) -> None:
        self.candidate_scores.clear()
        self._fold_sums.clear()

    def _add_fold_sums(self, params: Hyperparameters, sums: _LossSums) -> None:
        fold_sums = self._fold_sums.setdefault(params, [])
        fold_sums.append(sums)
        if len(fold_sums) == len(self._round.folds):
            # `fsum` makes the score independent of the order in which the folds finish.
            loss, hinge_loss, variance = map(math.fsum, zip(*fold_sums, strict=True))
            score = self._metric.compute_score(loss, hinge_loss)
            self.candidate_scores[params] = CandidateScore(
                score=score, hinge_loss=hinge_loss, round_index=self._round.index
            )
            upper_score = self._metric.compute_score(loss + math.sqrt(variance), hinge_loss)
            self.standard_errors[params] = upper_score - score

    def _fail_remaining_path(
        self, failed: Hyperparameters, pending: list[Hyperparameters], status: SolverStatus
    ) -> int:
        """Fail a candidate and the harder, less regularized rest of its path. Count the rest."""
        skipped = [
            params
            for params in pending
            if params.path_key == failed.path_key and params.complexity_key > failed.complexity_key
        ]
        is_inseparable = status is SolverStatus.INSEPARABLE
        reason = status.value if is_inseparable else f"did not converge: {status.value}"
        for params in (failed, *skipped):
            self._record_failure(params, reason)
        return len(skipped)

    def _record_failure(self, params: Hyperparameters, reason: str) -> None:
        self.candidate_scores[params] = CandidateScore(
            score=None, failure_reason=reason, round_index=self._round.index
        )
