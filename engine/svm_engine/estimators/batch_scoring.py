"""Cross-validation of batches of `GridSearchCV` candidates, with warm starts."""

import operator
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.utils import _safe_indexing, get_tags

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.parameters import KERNELS, PARAMETERS
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.leave_one_out import LeaveOneOutPathFitter
from svm_engine.data.splits import TrainTestSplit
from svm_engine.estimators.base import SupportVectorMachine
from svm_engine.estimators.validation import validate_sample_weight

type CandidateParams = dict[str, Any]
type _RowScorer = Callable[[Array, Any], Array]  # Maps y_pred and y_true to each row's score.

# Scores that are a mean over rows bypass scikit-learn's scorers, which are slower than a small fit.
_CLASSIFICATION_ROW_SCORERS: dict[str | None, _RowScorer] = {
    None: operator.eq,
    "accuracy": operator.eq,
}
_REGRESSION_ROW_SCORERS: dict[str | None, _RowScorer] = {
    "neg_mean_squared_error": lambda y_pred, y_true: -((y_pred - y_true) ** 2),
    "neg_mean_absolute_error": lambda y_pred, y_true: -np.abs(y_pred - y_true),
}


def get_batch_params(candidate: CandidateParams) -> CandidateParams:
    """Return the parameters that must be equal for all candidates of a batch.

    Parameters
    ----------
    candidate : dict
        One point of the parameter grid. Its numeric hyperparameters and a built-in kernel may vary
        within a batch.
    """
    varying_names = set(PARAMETERS)
    kernel = candidate.get("kernel")
    if isinstance(kernel, str) and kernel in KERNELS:
        varying_names.add("kernel")
    return {name: value for name, value in candidate.items() if name not in varying_names}


class _PrecomputedEstimator(BaseEstimator):
    """A proxy for a fitted estimator that gives a scorer the precomputed outputs for `X_test`."""

    def __init__(
        self, estimator: Any, X_test: Any, decision_values: Array, refit: Callable[[], Any]
    ) -> None:
        self.estimator = estimator
        self.X_test = X_test
        self.decision_values = decision_values
        self.refit = refit
        if is_classifier(estimator):
            self.classes_ = estimator.classes_

    def predict(self, X: Any) -> Array:
        return np.asarray(self.estimator.predict_from_decisions(self._get_decision_values(X)))

    def decision_function(self, X: Any) -> Array:
        return np.asarray(self.estimator.reshape_decisions(self._get_decision_values(X)))

    def predict_proba(self, X: Any) -> Array:
        """Fit the candidate separately, because calibration needs its own inner folds."""
        return np.asarray(self.refit().predict_proba(X))

    def score(self, *args: Any, **kwargs: Any) -> float:
        return float(self.refit().score(*args, **kwargs))

    def _get_decision_values(self, X: Any) -> Array:
        if X is not self.X_test:
            raise InputError(
                "A scorer must pass the same X object that it receives to predict or "
                "decision_function, not a copy or a subset."
            )
        return self.decision_values

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)


class CandidateBatch:
    """Candidates for which `get_batch_params` is equal, cross-validated together.

    Parameters
    ----------
    estimator : SupportVectorMachine
        An unfitted estimator with the batch parameters set. It is modified.
    X, y, sample_weight : array-like
        The arguments of `GridSearchCV.fit`.
    splits : sequence of (ndarray, ndarray)
        The training and the test indices of each fold.
    candidates : list of dict
        The points of the parameter grid.

    Attributes
    ----------
    scores : ndarray of shape (candidate_count, fold_count)
        The test scores, filled in by `run`. NaN where a fit is infeasible.
    statuses : list of SolverStatus
        For each candidate, the status of a fold that did not converge, if there is one.
    """

    def __init__(
        self,
        estimator: SupportVectorMachine,
        X: Any,
        y: Any,
        sample_weight: Any,
        splits: Sequence[TrainTestSplit],
        candidates: list[CandidateParams],
    ) -> None:
        self._estimator = estimator
        self._candidates = candidates
        self._X, self._y_encoded = estimator.validate_and_encode(X, y)
        self._y = None if y is None else np.asarray(y).reshape(self._y_encoded.size)
        self._sample_weight = validate_sample_weight(sample_weight, self._y_encoded.size)
        self._is_weighted = sample_weight is not None
        self._folds: list[Fold] = []
        for train_indices, test_indices in splits:
            train_weights = estimator.compute_row_weights(
                self._y_encoded[train_indices], self._sample_weight[train_indices]
            )
            self._folds.append(Fold(train_indices, train_weights, test_indices))
        self.scores = np.full((len(candidates), len(splits)), np.nan)
        self.statuses = [SolverStatus.CONVERGED] * len(candidates)

    def run(self, scoring: Any, thread_count: int) -> None:
        """Fill in `scores` and `statuses`, for the `scoring` parameter of `GridSearchCV`."""
        estimator = self._estimator
        candidates_by_fold = self._group_candidates_by_fold()
        row_scorers = (
            _CLASSIFICATION_ROW_SCORERS if is_classifier(estimator) else _REGRESSION_ROW_SCORERS
        )
        row_scorer = (
            row_scorers.get(scoring) if scoring is None or isinstance(scoring, str) else None
        )
        default_scoring = "r2" if hasattr(estimator, "score") else None
        scorer = None if row_scorer else check_scoring(estimator, scoring or default_scoring)

        def record_result(
            params: Hyperparameters, fold_index: int, decision_values: Array, status: SolverStatus
        ) -> None:
            candidate_indices = candidates_by_fold[fold_index][params]
            if row_scorer:
                score = self._average_row_scores(row_scorer, fold_index, decision_values)
            else:
                score = self._score_decisions(
                    scorer, candidate_indices[0], fold_index, decision_values
                )
            self.scores[candidate_indices, fold_index] = score
            if status is not SolverStatus.CONVERGED:
                for candidate_index in candidate_indices:
                    self.statuses[candidate_index] = status

        solver_options = replace(estimator.build_solver_options(), thread_count=thread_count)
        solver_input = estimator.build_solver_input(self._X)
        path_fitter = LeaveOneOutPathFitter(
            X=solver_input,
            y=self._y_encoded,
            strategy=estimator.strategy,
            folds=self._folds,
            solver_options=solver_options,
        )
        params_by_folds: dict[tuple[int, ...], list[Hyperparameters]] = defaultdict(list)
        for params in {params for fold_params in candidates_by_fold for params in fold_params}:
            fold_indices = tuple(
                index
                for index, fold_params in enumerate(candidates_by_fold)
                if params in fold_params
            )
            params_by_folds[fold_indices].append(params)
        for fold_indices, params_list in params_by_folds.items():
            path_fitter.run(params_list, record_result, ProgressMonitor(), fold_indices)
        if estimator.model == "nu-svc" and getattr(estimator, "class_weight", None):
            self._rescore_infeasible_candidates(check_scoring(estimator, scoring))

    def _rescore_infeasible_candidates(self, scorer: Any) -> None:
        """Retry with `NuSVC.fit`, which handles a ν that only `class_weight` makes infeasible."""
        for candidate_index, fold_index in np.argwhere(np.isnan(self.scores)):
            with suppress(InputError):
                model = self._refit_candidate(candidate_index, fold_index)
                X_test = self._select_test_rows(fold_index)
                self.scores[candidate_index, fold_index] = self._call_scorer(
                    scorer, model, X_test, fold_index
                )

    def _group_candidates_by_fold(self) -> list[dict[Hyperparameters, list[int]]]:
        """For each fold, map feasible hyperparameters to the candidates that resolve to them."""
        candidates_by_fold: list[dict[Hyperparameters, list[int]]] = [
            defaultdict(list) for _ in self._folds
        ]
        training_sets = [
            (self._y_encoded[fold.train_indices], self._sample_weight[fold.train_indices])
            for fold in self._folds
        ]
        for candidate_index, candidate in enumerate(self._candidates):
            estimator = copy(self._estimator)
            estimator.__dict__.update(candidate)  # `set_params` is slower than a small fit.
            params = estimator.build_hyperparameters(self._X, self._sample_weight)
            gamma_depends_on_fold = estimator.gamma == "scale" and "gamma" in params.values_by_name
            for fold, indices_by_params, (y_train, sample_weight) in zip(
                self._folds, candidates_by_fold, training_sets, strict=True
            ):
                if gamma_depends_on_fold:
                    params = estimator.build_hyperparameters(
                        self._X[fold.train_indices], sample_weight
                    )
                with suppress(InputError):  # An infeasible candidate keeps its score of NaN.
                    estimator.check_feasible(params, y_train, fold.train_weights)
                    indices_by_params[params].append(candidate_index)
        return candidates_by_fold

    def _average_row_scores(
        self, row_scorer: _RowScorer, fold_index: int, decision_values: Array
    ) -> float:
        test_indices = self._folds[fold_index].test_indices
        y_pred = self._estimator.predict_from_decisions(decision_values)
        row_scores = row_scorer(y_pred, self._select_targets(test_indices))
        weights = self._sample_weight[test_indices]
        return float(row_scores @ weights / weights.sum())

    def _score_decisions(
        self, scorer: Any, candidate_index: int, fold_index: int, decision_values: Array
    ) -> float:
        X_test = self._select_test_rows(fold_index)
        refit = partial(self._refit_candidate, candidate_index, fold_index)
        proxy = _PrecomputedEstimator(self._estimator, X_test, decision_values, refit)
        return self._call_scorer(scorer, proxy, X_test, fold_index)

    def _call_scorer(self, scorer: Any, model: Any, X_test: Any, fold_index: int) -> float:
        test_indices = self._folds[fold_index].test_indices
        options = {"sample_weight": self._sample_weight[test_indices]} if self._is_weighted else {}
        return float(scorer(model, X_test, self._select_targets(test_indices), **options))

    def _refit_candidate(self, candidate_index: int, fold_index: int) -> SupportVectorMachine:
        model = clone(self._estimator).set_params(**self._candidates[candidate_index])
        train_indices = self._folds[fold_index].train_indices
        return model.fit(
            self._select_rows(train_indices, train_indices),
            self._select_targets(train_indices),
            self._sample_weight[train_indices],
        )

    def _select_test_rows(self, fold_index: int) -> Any:
        fold = self._folds[fold_index]
        return self._select_rows(fold.test_indices, fold.train_indices)

    def _select_targets(self, row_indices: Array) -> Array | None:
        return None if self._y is None else self._y[row_indices]

    def _select_rows(self, row_indices: Array, train_indices: Array) -> Any:
        if self._estimator.kernel == "precomputed":
            return self._X[np.ix_(row_indices, train_indices)]
        if isinstance(self._X, np.ndarray):
            return self._X[row_indices]
        return _safe_indexing(self._X, row_indices)
