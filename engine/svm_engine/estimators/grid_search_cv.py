"""`GridSearchCV`: scikit-learn's grid search API on the engine's warm-started path fitter."""

from collections import defaultdict
from typing import Any, Self

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.metrics import check_scoring
from sklearn.model_selection import ParameterGrid, check_cv
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.solver_status import SolverStatus
from svm_engine.estimators.base import (
    SupportVectorMachine,
    resolve_thread_count,
    warn_not_converged,
)
from svm_engine.estimators.batch_scoring import CandidateBatch, CandidateParams, get_batch_params


def _best_estimator_has(method_name: str) -> Any:
    """Return a decorator that exposes a method only if the underlying estimator has it."""

    def has_method(search: GridSearchCV) -> bool:
        return hasattr(getattr(search, "best_estimator_", search.estimator), method_name)

    return available_if(has_method)


class GridSearchCV(MetaEstimatorMixin, BaseEstimator):
    """Exhaustive cross-validated search over a parameter grid.

    Equivalent to `sklearn.model_selection.GridSearchCV` for the estimators of `svm_engine`.
    Candidates share kernel values, and are warm-started along C or ν.

    Parameters
    ----------
    estimator : SVC, NuSVC, SVR, NuSVR or OneClassSVM
        The estimator to tune. For a pipeline, use scikit-learn's search.
    param_grid : dict or list of dict
        Parameter names and the values to try, enumerated in `ParameterGrid` order. An empty dict
        scores `estimator` as it is.
    scoring : str, callable or None, default=None
        One scorer; higher is better. None means accuracy for a classifier and R² for a regressor.
        `OneClassSVM` requires a scorer. Labels are derived from decision values; a scorer that
        calls `predict_proba` or `score` makes each candidate a separate fit.
    n_jobs : int or None, default=None
        The number of threads. None and -1 mean all cores, -2 all but one, and so on.
    refit : bool, default=True
        Whether to fit `best_estimator_` on all rows.
    cv : int, cross-validation splitter, iterable or None, default=None
        The splits, as for `sklearn.model_selection.check_cv`. None means 5 folds, stratified for a
        classifier.

    Attributes
    ----------
    cv_results_ : dict
        The list "params", and arrays of shape (n_candidates,): "param_<name>" (masked),
        "split<k>_test_score", "mean_test_score", "std_test_score", "rank_test_score" and
        "converged".
    best_estimator_ : estimator
        The best candidate, fitted on all rows. Only with ``refit=True``.
    best_params_ : dict
        The parameters of the best candidate.
    best_score_ : float
        Its mean test score. This is optimistically biased; estimate the error on rows that the
        search has not seen.
    best_index_ : int
        Its index in `cv_results_`.
    n_splits_ : int
        The number of splits.
    classes_ : ndarray of shape (n_classes,)
        The class labels. Only for a classifier.
    n_features_in_ : int
        The number of features seen in `fit`. Not set if the kernel is callable.

    Notes
    -----
    A candidate that did not converge ranks below all that did. An infeasible ν, or a fold that
    trains on one class, scores NaN.

    With ``cv=LeaveOneOut()`` and a numeric `gamma`, `SVC` on up to 2,048 rows and `SVR` on up to
    1,024 warm-start each fold from the model of all rows.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from svm_engine import SVC, GridSearchCV
    >>> X, y = load_iris(return_X_y=True)
    >>> search = GridSearchCV(SVC(), {"C": [1, 10], "gamma": [0.01, 0.1]}).fit(X, y)
    >>> search.cv_results_["mean_test_score"].shape
    (4,)
    >>> search.predict(X[:3])
    array([0, 0, 0])
    """

    def __init__(
        self,
        estimator: SupportVectorMachine,
        param_grid: Any,
        *,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool = True,
        cv: Any = None,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.refit = refit
        self.cv = cv

    def fit(self, X: Any, y: Any = None, *, groups: Any = None, sample_weight: Any = None) -> Self:
        """Cross-validate every candidate, and refit the best one if `refit` is True.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows. With ``kernel="precomputed"``, a dense kernel matrix of shape
            (n_samples, n_samples).
        y : array-like of shape (n_samples,), default=None
            Class labels, or regression targets.
        groups : array-like of shape (n_samples,), default=None
            Group labels, passed to the splitter.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative weights, used in both fitting and scoring.

        Returns
        -------
        self : object
            The fitted search.

        Raises
        ------
        TypeError
            If `estimator` is not an estimator of `svm_engine`.
        ValueError
            If a parameter or the data is invalid, or no candidate can be scored.
        """
        self._check_search_options()
        splitter = check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        splits = list(splitter.split(X, y, groups))
        candidates = list(ParameterGrid(self.param_grid))
        grid_names = {name for candidate in candidates for name in candidate}
        if unknown_names := grid_names - set(self.estimator.get_params()):
            raise InputError(
                f"{type(self.estimator).__name__} has no parameter {min(unknown_names)}."
            )
        scores = np.full((len(candidates), len(splits)), np.nan)
        statuses = [SolverStatus.CONVERGED] * len(candidates)
        for candidate_indices in _group_into_batches(candidates):
            batch_candidates = [candidates[index] for index in candidate_indices]
            estimator = clone(self.estimator).set_params(**get_batch_params(batch_candidates[0]))
            batch = CandidateBatch(estimator, X, y, sample_weight, splits, batch_candidates)
            batch.run(self.scoring, resolve_thread_count(self.n_jobs))
            scores[candidate_indices] = batch.scores
            for index, status in zip(candidate_indices, batch.statuses, strict=True):
                statuses[index] = status
        self._store_results(candidates, scores, statuses)
        self.n_splits_ = len(splits)
        for name in vars(estimator).keys() & {"classes_", "n_features_in_"}:
            setattr(self, name, getattr(estimator, name))
        if self.refit:
            best_estimator = clone(self.estimator).set_params(**self.best_params_)
            self.best_estimator_: SupportVectorMachine = best_estimator.fit(X, y, sample_weight)
        return self

    @_best_estimator_has("predict")
    def predict(self, X: Any) -> Array:
        """Call `predict` on `best_estimator_`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,)
            The predictions.
        """
        return np.asarray(self._get_best_estimator().predict(X))

    @_best_estimator_has("decision_function")
    def decision_function(self, X: Any) -> Array:
        """Call `decision_function` on `best_estimator_`. Not available for a regressor.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_columns)
            The decision values, in the estimator's layout.
        """
        return np.asarray(self._get_best_estimator().decision_function(X))

    @_best_estimator_has("predict_proba")
    def predict_proba(self, X: Any) -> Array:
        """Call `predict_proba` on `best_estimator_`. Requires ``probability=True``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.
        """
        return np.asarray(self._get_best_estimator().predict_proba(X))

    @_best_estimator_has("predict_log_proba")
    def predict_log_proba(self, X: Any) -> Array:
        """Call `predict_log_proba` on `best_estimator_`. Requires ``probability=True``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The log-probabilities, in the order of `classes_`.
        """
        return np.asarray(self._get_best_estimator().predict_log_proba(X))

    def score(self, X: Any, y: Any = None) -> float:
        """Score `best_estimator_` with `scoring`, or else with its own `score` method.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).
        y : array-like of shape (n_samples,), default=None
            The actual labels or targets.

        Returns
        -------
        float
            The score; higher is better.
        """
        best_estimator = self._get_best_estimator()
        scorer = check_scoring(best_estimator, self.scoring)
        return float(scorer(best_estimator, X, y))

    def __sklearn_tags__(self) -> Any:
        return get_tags(self.estimator)

    def _get_best_estimator(self) -> SupportVectorMachine:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def _check_search_options(self) -> None:
        if not isinstance(self.estimator, SupportVectorMachine):
            raise TypeError(
                "estimator must be one of svm_engine's own estimators, got "
                f"{type(self.estimator).__module__}.{type(self.estimator).__name__}. For any "
                "other, such as a pipeline, use scikit-learn's GridSearchCV."
            )
        if isinstance(self.scoring, list | tuple | set | dict):
            raise InputError(f"scoring must be one scorer, got {self.scoring!r}.")
        if self.refit not in (True, False):
            raise InputError(f"refit must be True or False, got {self.refit!r}.")

    def _store_results(
        self, candidates: list[CandidateParams], scores: Array, statuses: list[SolverStatus]
    ) -> None:
        mean_scores = scores.mean(axis=1)
        converged_mask = np.array([status is SolverStatus.CONVERGED for status in statuses])
        if np.isnan(mean_scores).all():
            raise InputError(
                "No candidate could be scored: nu is infeasible, or a fold has only one class."
            )
        if not converged_mask.all():
            warn_not_converged(
                SolverStatus.combine_statuses(statuses),
                f"{np.sum(~converged_mask)} of {len(candidates)} candidates",
            )
        # The penalty ranks a candidate that did not converge below every one that did.
        penalties = ~converged_mask * (np.nanmax(mean_scores) - np.nanmin(mean_scores) + 1)
        ranking_scores = np.nan_to_num(mean_scores - penalties, nan=-np.inf)
        self.cv_results_: dict[str, Any] = {
            "params": candidates,
            "mean_test_score": mean_scores,
            "std_test_score": scores.std(axis=1),
            "rank_test_score": rankdata(-ranking_scores, "min").astype(np.int32),
            "converged": converged_mask,
        }
        for split_index, split_scores in enumerate(scores.T):
            self.cv_results_[f"split{split_index}_test_score"] = split_scores
        for name in sorted({name for candidate in candidates for name in candidate}):
            values = np.fromiter((candidate.get(name) for candidate in candidates), object)
            absent_mask = [name not in candidate for candidate in candidates]
            self.cv_results_[f"param_{name}"] = np.ma.array(values, mask=absent_mask)
        self.best_index_ = int(ranking_scores.argmax())
        self.best_params_ = candidates[self.best_index_]
        self.best_score_ = float(mean_scores[self.best_index_])


def _group_into_batches(candidates: list[CandidateParams]) -> list[list[int]]:
    """Group the indices of candidates that differ only in what `Hyperparameters` holds."""
    indices_by_key: dict[str, list[int]] = defaultdict(list)
    for index, candidate in enumerate(candidates):
        indices_by_key[repr(get_batch_params(candidate))].append(index)
    return list(indices_by_key.values())
