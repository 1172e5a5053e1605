"""The scores of a search. They select a model, and are never reported as its error."""

from dataclasses import dataclass

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.text import format_number, format_percent
from svm_engine.search.parameter_grid import SearchGrid

_TIE_RELATIVE_TOLERANCE = 1e-10
_HINGE_LOSS_DECIMALS = 4


@dataclass(frozen=True, kw_only=True)
class CandidateScore:
    """The cross-validation result of one candidate. A lower score is better."""

    score: float | None  # None if a fold could not be fitted
    hinge_loss: float = 0.0  # the test rows' mean squared margin violation
    failure_reason: str = ""
    round_index: int = 0  # the last round of successive halving that scored it


@dataclass(frozen=True, kw_only=True)
class SearchResult:
    """The state of a running or finished search.

    Attributes
    ----------
    coarse_grids : tuple of SearchGrid
        One per kernel.
    fine_grid : SearchGrid or None
        The refinement around the best coarse candidate.
    candidate_scores : dict of Hyperparameters to CandidateScore
        All candidates that were scored or failed.
    tube_grid : SearchGrid or None
        In a regression, C against ε or ν.
    is_subsampled : bool
        Whether every candidate was scored on the same subsample instead of all rows.
    scores_by_feature_count : tuple of (int, float)
        The best score for each number of selected inputs.
    round_row_counts : tuple of int
        The training set size of each round. Empty without successive halving.
    """

    coarse_grids: tuple[SearchGrid, ...]
    fine_grid: SearchGrid | None
    candidate_scores: dict[Hyperparameters, CandidateScore]
    tube_grid: SearchGrid | None = None
    is_subsampled: bool = False
    scores_by_feature_count: tuple[tuple[int, float], ...] = ()
    round_row_counts: tuple[int, ...] = ()

    @property
    def latest_round_index(self) -> int:
        """The latest round with a score. It supersedes the earlier rounds, on fewer rows."""
        candidates = self.candidate_scores.values()
        return max(
            (candidate.round_index for candidate in candidates if candidate.score is not None),
            default=0,
        )

    def get_coarse_grid(self, params: Hyperparameters) -> SearchGrid:
        """Return the coarse grid of the kernel of `params`."""
        return next(grid for grid in self.coarse_grids if grid.kernel == params.kernel)

    def format_score(self, score: float) -> str:
        """Format a regression's score as a number, and any other as a percentage."""
        if self.coarse_grids[0].base_params.model_spec.task == "regression":
            return format_number(score)
        return format_percent(score)

    def format_status(self, params: Hyperparameters) -> str:
        """Describe a candidate's score, or the reason that it has none."""
        candidate = self.candidate_scores[params]
        if candidate.score is None:
            return candidate.failure_reason
        text = f"Tuning score: {self.format_score(candidate.score)}"
        if self.round_row_counts:
            text += f", learning from {self.round_row_counts[candidate.round_index]:,} rows"
        if candidate.round_index < self.latest_round_index:
            text += "; then dropped by successive halving"
        return text

    @property
    def tied_candidates(self) -> list[Hyperparameters]:
        """The candidates with the lowest score of the latest round. A failed one has no score."""
        latest_round_index = self.latest_round_index
        scores = {
            params: candidate.score
            for params, candidate in self.candidate_scores.items()
            if candidate.score is not None and candidate.round_index == latest_round_index
        }
        max_score = min(scores.values(), default=0) * (1 + _TIE_RELATIVE_TOLERANCE)
        return [params for params, score in scores.items() if score <= max_score]

    @property
    def best_params(self) -> Hyperparameters | None:
        """The best candidate. Ties, common on few rows, go by hinge loss and then complexity."""
        return min(
            self.tied_candidates,
            key=lambda params: (
                round(self.candidate_scores[params].hinge_loss, _HINGE_LOSS_DECIMALS),
                params.complexity_key,
            ),
            default=None,
        )
