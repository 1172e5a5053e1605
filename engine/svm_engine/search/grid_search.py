"""The automatic search: a coarse grid, refined directly or by successive halving."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.preprocessing_config import SEARCH_FEATURE_COUNT
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.search.candidate_scoring import CandidateScorer
from svm_engine.search.parameter_grid import (
    GRID_REFINEMENT_FACTOR,
    ParameterScales,
    SearchAxis,
    SearchGrid,
    build_coarse_grid,
    compute_parameter_scales,
)
from svm_engine.search.rounds import LARGE_ROUND_ROW_COUNT, SearchRound, build_search_rounds
from svm_engine.search.search_result import SearchResult
from svm_engine.search.successive_halving import (
    estimate_round_times,
    find_neighbor_candidates,
    select_promoted_candidates,
)
from svm_engine.svm.feasibility import (
    build_infeasible_nu_error,
    build_inseparable_error,
    compute_max_nu,
)
from svm_engine.svm.formulations import HARD_MARGIN_MODELS

_MAX_GRID_EXTENSIONS = 3
_MAX_LOCAL_SEARCH_STEPS = 3
_MIN_LOCAL_SEARCH_GAIN = 0.25  # in standard errors
_REDUCED_REFINEMENT_FACTOR = 2  # fine steps per coarse step, where fewer suffice
_SMALL_NU_LIMIT = 0.05  # below this, most of the default range of ν is infeasible
_PARTIAL_RESULT_INTERVAL_SECONDS = 0.05


class GridSearch:
    """Searches the hyperparameters that `config` leaves open.

    Parameters
    ----------
    problem : SearchProblem
        The data, splits and metric.
    config : AnalysisConfig
        The model, kernels, fixed parameters and search ranges.
    class_names : sequence of str
        For error messages.
    solver_options : SolverOptions
        Tolerance and resource limits.
    on_partial_result : callable, optional
        Receives snapshots of the `SearchResult` while the search runs.
    refit_class_totals : sequence of ndarray of shape (class_count,)
        The total weight per class of each other dataset that the best candidate will be
        fitted on. ν must be feasible there too.
    """

    def __init__(
        self,
        problem: SearchProblem,
        config: AnalysisConfig,
        class_names: Sequence[str],
        solver_options: SolverOptions,
        on_partial_result: Callable[[SearchResult], None] | None = None,
        refit_class_totals: Sequence[Array] = (),
    ) -> None:
        self._problem = problem
        self._config = config
        self._class_names = class_names
        self._on_partial_result = on_partial_result
        self._solver_options = solver_options
        folds = problem.build_folds()
        train_indices = np.unique(np.concatenate([fold.train_indices for fold in folds]))
        self._train_indices = train_indices
        if config.model in HARD_MARGIN_MODELS:
            # Every fold may be separable although their union is not.
            train_weights = problem.compute_training_weights(train_indices)
            folds.append(Fold(train_indices, train_weights, train_indices[:0]))
        self._rounds = build_search_rounds(problem, folds, config.model_spec, config.seed)
        self._max_nu = math.inf
        if config.model == "nu-svc":
            fold_class_totals = (
                np.bincount(problem.y[fold.train_indices], fold.train_weights)
                for search_round in self._rounds
                for fold in search_round.folds
            )
            self._limiting_class_totals = min(
                (*refit_class_totals, *fold_class_totals),
                key=lambda totals: compute_max_nu(problem.strategy, totals),
            )
            self._max_nu = compute_max_nu(problem.strategy, self._limiting_class_totals)
        self._scorer = self._build_scorer(self._rounds[0])
        row_counts = tuple(search_round.training_row_count for search_round in self._rounds)
        self._result = SearchResult(
            coarse_grids=(),
            fine_grid=None,
            candidate_scores=self._scorer.candidate_scores,
            round_row_counts=row_counts if len(self._rounds) > 1 else (),
        )
        self._last_emit_time = 0.0

    def run(self, monitor: ProgressMonitor) -> SearchResult:
        """Run the search. Raise `InputError` if no candidate can be fitted."""
        config = self._config
        y = self._problem.y[self._train_indices]
        weights = self._problem.weights[self._train_indices]
        scales = compute_parameter_scales(config.model_spec, y, weights)
        if self._max_nu < _SMALL_NU_LIMIT:
            scales = {**scales, "nu": self._max_nu}
        end_times = np.cumsum([0, *estimate_round_times(self._rounds)])
        first_monitor, *later_monitors = (
            monitor.create_subtask(*span) for span in pairwise((end_times / end_times[-1]).tolist())
        )
        if config.feature_selection == SEARCH_FEATURE_COUNT:
            feature_count = self._search_feature_count(scales, first_monitor.create_subtask(0, 0.4))
            config = replace(config, feature_selection=feature_count)
            first_monitor = first_monitor.create_subtask(0.4, 1)
        grids = self._build_coarse_grids(config, scales)
        self._result = replace(self._result, coarse_grids=tuple(grid for grid, _ in grids.values()))
        _, tube_axis = grids[config.candidate_kernels[0]]
        try:
            if later_monitors:
                self._score_coarse_grids(first_monitor)
                self._run_successive_halving(tube_axis, later_monitors)
            else:
                self._run_exhaustive_search(tube_axis, first_monitor)
        finally:  # finished scores survive a cancellation
            self._emit_partial_result(force=True)
        return self._result

    def _build_scorer(self, search_round: SearchRound) -> CandidateScorer:
        return CandidateScorer(self._problem, search_round, self._solver_options, self._max_nu)

    def _build_coarse_grids(
        self, config: AnalysisConfig, scales: ParameterScales
    ) -> dict[str, tuple[SearchGrid, SearchAxis | None]]:
        X = self._problem.get_fold_matrix(self._rounds[0].folds[0], config.selected_feature_count)
        return {
            kernel: build_coarse_grid(X, config, kernel, scales)
            for kernel in config.candidate_kernels
        }

    def _search_feature_count(self, scales: ParameterScales, monitor: ProgressMonitor) -> int:
        """Score a few candidates with 1, 2, 4 … and all inputs, then clear their scores."""
        assert self._problem.feature_selector is not None
        counts = self._problem.feature_selector.list_candidate_counts()
        candidates = []
        for count in counts:
            grids = self._build_coarse_grids(replace(self._config, feature_selection=count), scales)
            for grid, _ in grids.values():
                candidates += grid.subsample_axes().list_candidates()
        self._scorer.score_candidates(candidates, monitor, monitor.report_progress)
        best_params = self._get_best_params()
        scores: dict[int, float] = {}
        for params, candidate in self._result.candidate_scores.items():
            selected_count = params.selected_feature_count
            if selected_count and candidate.score is not None:
                scores[selected_count] = min(candidate.score, scores.get(selected_count, math.inf))
        self._scorer.clear_scores()
        self._result = replace(self._result, scores_by_feature_count=tuple(sorted(scores.items())))
        return best_params.selected_feature_count or counts[-1]

    def _run_exhaustive_search(
        self, tube_axis: SearchAxis | None, monitor: ProgressMonitor
    ) -> None:
        grids = self._result.coarse_grids
        model_spec = self._config.model_spec
        has_fine_grid = not model_spec.is_instance_based
        is_smooth = model_spec.task == "regression"  # its scores need fewer fine steps
        factor = _REDUCED_REFINEMENT_FACTOR if is_smooth else GRID_REFINEMENT_FACTOR
        coarse_count = sum(len(grid.list_candidates()) for grid in grids)
        axis_count = min(max(len(grid.axes) for grid in grids), 2)
        fine_count = (2 * factor + 1) ** axis_count if has_fine_grid else 0
        fine_end = 0.85 if tube_axis else 1.0
        # A fine candidate takes half the time, as its warm start is closer to its solution.
        coarse_end = fine_end * coarse_count / (coarse_count + fine_count / 2)
        self._score_coarse_grids(monitor.create_subtask(0, coarse_end))
        grid = self._get_best_grid()
        if has_fine_grid:
            fine_grid = grid.refine_around(self._get_best_params(), factor)
            self._result = replace(self._result, fine_grid=fine_grid)
            subtask = monitor.create_subtask(coarse_end, fine_end)
            self._score_candidates(fine_grid.list_candidates(), subtask)
        if tube_axis:
            tube_grid = grid.build_tube_grid(self._get_best_params(), tube_axis)
            self._result = replace(self._result, tube_grid=tube_grid)
            self._score_candidates(tube_grid.list_candidates(), monitor.create_subtask(fine_end, 1))

    def _score_coarse_grids(self, monitor: ProgressMonitor) -> None:
        """Score the grids, and extend the best one while its best candidate is on an edge."""
        for extension_count in range(_MAX_GRID_EXTENSIONS + 1):
            subtask = monitor.create_subtask(1, 1) if extension_count else monitor
            grids = self._result.coarse_grids
            candidates = [params for grid in grids for params in grid.list_candidates()]
            self._score_candidates(candidates, subtask)
            if extension_count == _MAX_GRID_EXTENSIONS or self._has_interior_optimum():
                break
            self._extend_best_grid()

    def _run_successive_halving(
        self, tube_axis: SearchAxis | None, monitors: list[ProgressMonitor]
    ) -> None:
        """Score the promoted candidates on ever more rows, with a local search in each round.

        The local search is needed because more rows usually support a more flexible model.
        """
        # On more rows, a fine grid gains less than the noise of the scores.
        has_fine_grid = self._rounds[-1].training_row_count <= LARGE_ROUND_ROW_COUNT
        fine_time = 0.4 if has_fine_grid else 0.0  # relative to the last round
        tube_time = 0.2 if tube_axis else 0.0
        fine_start, fine_end = np.array([1, 1 + fine_time]) / (1 + fine_time + tube_time)
        for search_round, monitor in zip(self._rounds[1:], monitors, strict=True):
            is_last_round = search_round is self._rounds[-1]
            promoted = select_promoted_candidates(
                self._result, self._scorer.standard_errors, is_last_round=is_last_round
            )
            self._scorer = self._build_scorer(search_round)
            subtask = monitor.create_subtask(0, fine_start if is_last_round else 1)
            promoted_end = 0.25 if is_last_round else 0.8
            self._score_candidates(promoted, subtask.create_subtask(0, promoted_end))
            self._run_local_search(self._find_neighbors, subtask.create_subtask(promoted_end, 1))
        monitor = monitors[-1]
        grid = self._get_best_grid()
        if has_fine_grid:
            fine_grid = grid.refine_around(self._get_best_params(), _REDUCED_REFINEMENT_FACTOR)
            self._result = replace(self._result, fine_grid=fine_grid)
            neighbors = fine_grid.get_neighbors(self._get_best_params())
            self._score_candidates(neighbors, monitor.create_subtask(fine_start, fine_end))
        if tube_axis:
            tube_grid = grid.build_tube_grid(self._get_best_params(), tube_axis)
            self._result = replace(self._result, tube_grid=tube_grid)
            subtask = monitor.create_subtask(fine_end, 1)
            self._run_local_search(
                lambda: tube_grid.get_neighbors(self._get_best_params()), subtask
            )

    def _run_local_search(
        self, find_neighbors: Callable[[], list[Hyperparameters]], monitor: ProgressMonitor
    ) -> None:
        """Score the best candidate's neighbors, and repeat while one is clearly better."""
        for _ in range(_MAX_LOCAL_SEARCH_STEPS):
            previous_best = self._get_best_params()
            self._score_candidates(find_neighbors(), monitor.create_subtask(0, 0.7))
            monitor = monitor.create_subtask(0.7, 1)
            scores = self._result.candidate_scores
            gain = (scores[previous_best].score or 0) - (scores[self._get_best_params()].score or 0)
            if gain <= _MIN_LOCAL_SEARCH_GAIN * self._scorer.standard_errors.get(previous_best, 0):
                break

    def _score_candidates(
        self, candidates: list[Hyperparameters], monitor: ProgressMonitor
    ) -> None:
        """Score `candidates`. After the first round, the scores are published together.

        Otherwise the first score of a new round would count as the best.
        """

        def on_progress(fraction: float) -> None:
            if self._emit_partial_result():
                monitor.report_progress(fraction)

        self._emit_partial_result(force=True)
        self._scorer.score_candidates(candidates, monitor, on_progress)
        self._result.candidate_scores.update(self._scorer.candidate_scores)
        monitor.report_progress(1)

    def _get_best_grid(self) -> SearchGrid:
        return self._result.get_coarse_grid(self._get_best_params())

    def _find_neighbors(self) -> list[Hyperparameters]:
        self._extend_best_grid()
        return find_neighbor_candidates(self._result, self._scorer.standard_errors)

    def _extend_best_grid(self) -> None:
        best_grid = self._get_best_grid()
        extended = best_grid.extend_at_edge(self._get_best_params())
        grids = tuple(extended if grid is best_grid else grid for grid in self._result.coarse_grids)
        self._result = replace(self._result, coarse_grids=grids)

    def _has_interior_optimum(self) -> bool:
        """Return whether an interior candidate ties, so that extending would follow a plateau."""
        grid = self._get_best_grid()
        return any(
            params.kernel == grid.kernel and grid.extend_at_edge(params) == grid
            for params in self._result.tied_candidates
        )

    def _get_best_params(self) -> Hyperparameters:
        if best_params := self._result.best_params:
            return best_params
        scores = self._result.candidate_scores
        min_nu = min(params.values_by_name.get("nu", 0) for params in scores)
        if min_nu > self._max_nu:
            raise build_infeasible_nu_error(
                min_nu, self._problem.strategy, self._limiting_class_totals, self._class_names
            )
        failure_reasons = [candidate.failure_reason for candidate in scores.values()]
        if SolverStatus.INSEPARABLE.value in failure_reasons:
            raise build_inseparable_error("The classes", self._config.candidate_kernels)
        raise InputError(
            f"No model of the search could be fitted ({min(failure_reasons)}). "
            "Scale the inputs, or change the kernel or the ranges."
        )

    def _emit_partial_result(self, *, force: bool = False) -> bool:
        """Emit a snapshot, rate-limited unless `force` is set. Return whether one was due."""
        now = time.monotonic()
        if not force and now - self._last_emit_time < _PARTIAL_RESULT_INTERVAL_SECONDS:
            return False
        self._last_emit_time = now
        if self._on_partial_result:
            scores = dict(self._result.candidate_scores)
            self._on_partial_result(replace(self._result, candidate_scores=scores))
        return True
