"""What `SVC` and `NuSVC` share: label encoding, class weights and probabilities."""

from functools import lru_cache
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from svm_engine.config.analysis_config import MAX_SEED
from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.out_of_fold import (
    CALIBRATION_FOLD_COUNT,
    compute_out_of_fold_decisions,
)
from svm_engine.data.splits import make_k_fold_splits
from svm_engine.estimators.base import SupportVectorMachine
from svm_engine.estimators.validation import can_skip_validation
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.svm.feasibility import (
    build_infeasible_nu_error,
    build_inseparable_error,
    compute_max_nu,
)
from svm_engine.svm.fitted_models import FittedSVM
from svm_engine.svm.multiclass import OneVsOne
from svm_engine.svm.probability import Calibration, fit_calibration

_get_one_vs_one_strategy = lru_cache(8)(OneVsOne)  # An instance caches its lookup tables.


def _is_probability_enabled(probability: object) -> bool:
    return bool(probability) and probability != "deprecated"  # scikit-learn's default value.


def _check_probability_enabled(estimator: SupportVectorClassifier) -> bool:
    if not _is_probability_enabled(estimator.probability):
        raise AttributeError("predict_proba is not available when probability=False")
    return True


def _has_discrete_labels(y: Array) -> bool:
    """Return whether `y` would certainly pass scikit-learn's check of classification targets."""
    if y.dtype.kind == "f":
        return bool(np.isfinite(y).all() and (y == np.rint(y)).all())
    return y.dtype.kind in "biuU"


class SupportVectorClassifier(ClassifierMixin, SupportVectorMachine):
    """Base class of `SVC` and `NuSVC`: one-vs-one voting, class weights and calibration."""

    class_weight: Any
    decision_function_shape: str
    break_ties: bool
    probability: bool
    random_state: Any

    def decision_function(self, X: Any) -> Array:
        """Compute the decision values.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,), (n_samples, n_classes) or (n_samples, n_pairs)
            With two classes, one value per row, which is positive for ``classes_[1]``. Otherwise
            the shape follows `decision_function_shape`; with "ovo", a positive value favors the
            first class of the pair.
        """
        return self._compute_decisions(X, self.reshape_decisions)

    def predict(self, X: Any) -> Array:
        """Predict class labels. With ``probability=True``, predict the most probable class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,)
            Elements of `classes_`.
        """
        self._get_fitted_svm()  # Raises NotFittedError.
        if self._calibration:
            return np.asarray(self.classes_[self._compute_decisions(X, self._calibration.predict)])
        return self._compute_decisions(X, self.predict_from_decisions)

    @available_if(_check_probability_enabled)
    def predict_proba(self, X: Any) -> Array:
        """Predict class probabilities. Requires fitting with ``probability=True``.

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
        self._get_fitted_svm()  # Raises NotFittedError.
        if self._calibration is None:
            raise InputError(
                "This model was fitted with probability=False. Refit it with probability=True."
            )
        return self._compute_decisions(X, self._calibration.predict_proba)

    @available_if(_check_probability_enabled)
    def predict_log_proba(self, X: Any) -> Array:
        """Predict the natural logarithm of `predict_proba`.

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
        return np.log(self.predict_proba(X))

    @property
    def strategy(self) -> OneVsOne:
        return _get_one_vs_one_strategy(self.classes_.size)

    def validate_and_encode(self, X: Any, y: Any) -> tuple[Any, Array]:
        """Also set `classes_`, into which the returned targets are indices."""
        if callable(self.kernel):
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
            check_classification_targets(y)
        else:
            needs_validation = not (can_skip_validation(X, y) and _has_discrete_labels(y))
            if needs_validation:
                X, y = self._validate_input(X, y)
                check_classification_targets(y)
            X = self._prepare_training_matrix(X, is_validated=needs_validation)
        self.classes_, y_encoded = np.unique(y, return_inverse=True)
        if self.classes_.size < 2:
            raise InputError(
                "At least two classes are needed, but y holds only one class: "
                f"{self.classes_.tolist()}."
            )
        return X, y_encoded

    def compute_row_weights(self, y: Array, sample_weight: Array) -> Array:
        """Also set `class_weight_`."""
        self.class_weight_ = np.ones(self.classes_.size)
        if self.class_weight is not None:
            present_classes = np.unique(y)
            self.class_weight_[present_classes] = compute_class_weight(
                self.class_weight, classes=self.classes_[present_classes], y=self.classes_[y]
            )
            if not (np.isfinite(self.class_weight_) & (self.class_weight_ >= 0)).all():
                raise InputError(
                    f"Each class_weight must be finite and non-negative, got {self.class_weight!r}."
                )
        return np.asarray(self.class_weight_[y] * sample_weight)

    def check_feasible(self, params: Hyperparameters, y: Array, weights: Array) -> None:
        class_totals = np.bincount(y, weights)
        if np.count_nonzero(class_totals) < 2:
            raise InputError(
                "sample_weight and class_weight must give at least two classes a positive total "
                f"weight, got the totals {class_totals.tolist()}."
            )
        if self.model == "nu-svc":
            nu = params.regularization
            if nu > compute_max_nu(self.strategy, class_totals):
                raise build_infeasible_nu_error(
                    nu, self.strategy, class_totals, self.classes_.tolist()
                )

    def build_solver_options(self) -> SolverOptions:
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise InputError(
                "decision_function_shape must be 'ovr' or 'ovo', "
                f"got {self.decision_function_shape!r}."
            )
        return super().build_solver_options()

    def predict_from_decisions(self, decision_values: Array) -> Array:
        """Vote. Without `break_ties`, the first of the tied classes wins."""
        strategy = self.strategy
        if self.break_ties or strategy.class_count == 2:
            return np.asarray(self.classes_[strategy.predict(decision_values)])
        return np.asarray(self.classes_[strategy.count_votes(decision_values).argmax(axis=1)])

    def reshape_decisions(self, decision_values: Array) -> Array:
        if self.classes_.size == 2:
            return decision_values[:, 0]
        if self.decision_function_shape == "ovo":
            return -decision_values
        return self.strategy.compute_vote_scores(decision_values)

    def _finalize_fit(
        self,
        svm: FittedSVM,
        solver_input: FeatureMatrix,
        y: Array,
        weights: Array,
        params: Hyperparameters,
    ) -> None:
        if SolverStatus.INSEPARABLE in svm.statuses:
            raise build_inseparable_error("The classes", [params.kernel])
        super()._finalize_fit(svm, solver_input, y, weights, params)
        self.n_iter_ = np.maximum(svm.iteration_counts, 1)
        self.n_support_ = svm.support_counts.astype(np.int32)
        self._calibration: Calibration | None = None
        self.probA_ = np.empty(0)
        self.probB_ = np.empty(0)
        if _is_probability_enabled(self.probability):
            rng = check_random_state(0 if self.random_state is None else self.random_state)
            splits = make_k_fold_splits(y, CALIBRATION_FOLD_COUNT, rng.randint(MAX_SEED))
            folds = [
                Fold(train_indices, weights[train_indices], test_indices)
                for train_indices, test_indices in splits
            ]
            decision_values = compute_out_of_fold_decisions(
                solver_input,
                y,
                folds,
                svm.strategy,
                params,
                self.build_solver_options(),
                ProgressMonitor(),
            )
            self._calibration = fit_calibration(svm.strategy, decision_values, y, weights)
            self.probA_ = self._calibration.slopes
            self.probB_ = -self._calibration.offsets

    @property
    def _decision_sign(self) -> int:
        """scikit-learn's positive side is the first class of a pair, except in a binary problem."""
        return 1 if self.classes_.size == 2 else -1
