"""Successive halving: which candidates advance to the next round, and the cost of each round."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import attrgetter

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.model_specs import ModelSpec
from svm_engine.search.rounds import SearchRound
from svm_engine.search.search_result import SearchResult

_MAX_PROMOTED_PATHS = 4
_MAX_LAST_ROUND_CANDIDATES = 4
# Score differences from the best candidate, in standard errors.
_PROMOTION_MARGIN = 4.0
_RUNNER_UP_MARGIN = 2.0
_TIE_MARGIN = 0.25
FIT_TIME_EXPONENT = 1.6  # the time of a fit grows roughly as this power of its row count
_FIRST_ROUND_FITS = 250  # the first round includes the slowest candidates
_MIDDLE_ROUND_FITS = 15
_LAST_ROUND_FITS = 11

type _BestPerPath = dict[object, Hyperparameters]  # by `Hyperparameters.path_key`

_get_complexity = attrgetter("complexity_key")


def select_promoted_candidates(
    search: SearchResult, standard_errors: Mapping[Hyperparameters, float], *, is_last_round: bool
) -> list[Hyperparameters]:
    """Select the best candidate of each promising regularization path for the next round.

    The path of the next narrower kernel is added, because it gains most from more rows.

    Parameters
    ----------
    search : SearchResult
        The scores so far.
    standard_errors : mapping of Hyperparameters to float
        Of the latest round's scores.
    is_last_round : bool
        Whether the next round is the last. It gets few candidates, without their neighbors.
    """
    best = search.best_params
    candidates = search.candidate_scores
    latest_round_index = search.latest_round_index
    assert best is not None
    best_per_path = _find_best_per_path(search, standard_errors)
    scores = {
        params: candidates[params].score or 0.0
        for params in best_per_path.values()
        if candidates[params].round_index == latest_round_index
    }
    ranked = sorted(
        scores,
        key=lambda params: (
            params.path_key != best.path_key,
            scores[params],
            params.complexity_key,
        ),
    )
    max_score = scores[ranked[0]] + _PROMOTION_MARGIN * standard_errors.get(best, 0.0)
    promoted = [params for params in ranked if scores[params] <= max_score][:_MAX_PROMOTED_PATHS]
    narrowest = max(promoted, key=_get_complexity)
    neighbors = _get_ridge_neighbors(search, best_per_path, narrowest)
    promoted += [params for params in neighbors if params.complexity_key > narrowest.complexity_key]
    promoted = list(dict.fromkeys(promoted))
    if is_last_round:  # the best, and the most complex of the others
        by_complexity = sorted(promoted[1:], key=_get_complexity)
        return [promoted[0], *by_complexity[1 - _MAX_LAST_ROUND_CANDIDATES :]]
    return [
        *promoted,
        *(neighbor for params in promoted for neighbor in _get_path_neighbors(search, params)),
    ]


def find_neighbor_candidates(
    search: SearchResult, standard_errors: Mapping[Hyperparameters, float]
) -> list[Hyperparameters]:
    """List the next candidates of the local search.

    They are the best candidate's neighbors along the ridge of good scores, and the neighbors
    in C or ν of the best candidate and of each close, more complex runner-up.

    Parameters
    ----------
    search : SearchResult
        The scores so far.
    standard_errors : mapping of Hyperparameters to float
        Of the latest round's scores.
    """
    best = search.best_params
    candidates = search.candidate_scores
    best_per_path = _find_best_per_path(search, standard_errors)
    assert best is not None
    max_score = (candidates[best].score or 0.0) + _RUNNER_UP_MARGIN * standard_errors.get(best, 0.0)
    latest_round_index = search.latest_round_index
    ridge_neighbors = _get_ridge_neighbors(search, best_per_path, best)
    neighbors = [*ridge_neighbors, *_get_path_neighbors(search, best)]
    for params in ridge_neighbors:
        candidate = candidates.get(params)
        if candidate is None or candidate.round_index != latest_round_index or not candidate.score:
            continue
        if params.complexity_key > best.complexity_key and candidate.score < max_score:
            neighbors += _get_path_neighbors(search, params)
    return neighbors


def _get_path_neighbors(search: SearchResult, center: Hyperparameters) -> list[Hyperparameters]:
    neighbors = search.get_coarse_grid(center).get_neighbors(center)
    return [params for params in neighbors if params.path_key == center.path_key]


def _get_ridge_neighbors(
    search: SearchResult, best_per_path: _BestPerPath, center: Hyperparameters
) -> list[Hyperparameters]:
    """Step to the adjacent paths along the diagonal: a narrower kernel needs a smaller C."""
    ridge_neighbors = []
    for neighbor in search.get_coarse_grid(center).get_neighbors(center):
        if neighbor.path_key == center.path_key:
            continue
        alternatives = [best_per_path.get(neighbor.path_key, neighbor)]
        if neighbor.complexity_key > center.complexity_key:
            alternatives += _get_path_neighbors(search, neighbor)
        ridge_neighbors.append(min(alternatives, key=_get_complexity))
    return ridge_neighbors


def _find_best_per_path(
    search: SearchResult, standard_errors: Mapping[Hyperparameters, float]
) -> _BestPerPath:
    """Find each path's simplest candidate that tied for the best in the path's last round."""
    ranks_by_path: dict[object, dict[Hyperparameters, tuple[int, float]]] = defaultdict(dict)
    for params, candidate in search.candidate_scores.items():
        if candidate.score is not None:
            ranks_by_path[params.path_key][params] = (-candidate.round_index, candidate.score)
    best = search.best_params
    tolerance = _TIE_MARGIN * standard_errors.get(best, 0.0) if best else 0.0
    best_per_path = {}
    for path_key, ranks in ranks_by_path.items():
        round_rank, score = min(ranks.values())
        tied = (params for params, rank in ranks.items() if rank <= (round_rank, score + tolerance))
        best_per_path[path_key] = min(tied, key=_get_complexity)
    return best_per_path


def estimate_round_times(rounds: Sequence[SearchRound]) -> list[float]:
    """Estimate each round's duration, in units where a fit takes `row_count**FIT_TIME_EXPONENT`.

    Parameters
    ----------
    rounds : sequence of SearchRound
        All rounds of the search, in order.
    """
    fit_counts = [_FIRST_ROUND_FITS, *[_MIDDLE_ROUND_FITS] * (len(rounds) - 2), _LAST_ROUND_FITS]
    return [
        fit_count * len(search_round.folds) * search_round.training_row_count**FIT_TIME_EXPONENT
        for fit_count, search_round in zip(fit_counts, rounds, strict=False)
    ]


def estimate_search_time(model_spec: ModelSpec, row_count: int) -> float:
    """Estimate the duration of a 5-fold search, in the units of `estimate_round_times`.

    Parameters
    ----------
    model_spec : ModelSpec
        The row limits of the model.
    row_count : int
        The number of rows before splitting.
    """
    first_size = min(0.8 * row_count, model_spec.search_max_rows or row_count)
    last_size = min(0.8 * row_count, model_spec.halving_max_rows or 0)
    first_time = _FIRST_ROUND_FITS * (first_size / 2) ** FIT_TIME_EXPONENT
    return first_time + 1.2 * _LAST_ROUND_FITS * last_size**FIT_TIME_EXPONENT
