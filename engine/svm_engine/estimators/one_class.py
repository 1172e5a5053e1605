"""The outlier detector `OneClassSVM`."""

from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin

from svm_engine.core.array_types import Array
from svm_engine.estimators.base import SupportVectorMachine, store_init_params
from svm_engine.estimators.validation import count_rows, is_finite_float_matrix
from svm_engine.parallel.solver_options import CACHE_MEGABYTES
from svm_engine.svm.multiclass import MulticlassStrategy, OneClassStrategy


class OneClassSVM(OutlierMixin, SupportVectorMachine):
    """Unsupervised outlier detection with Schölkopf's one-class SVM.

    A replacement for `sklearn.svm.OneClassSVM`. The features are not scaled.

    Parameters
    ----------
    kernel : {"linear", "poly", "rbf", "sigmoid", "precomputed"} or callable, default="rbf"
        The kernel. A callable takes two collections of rows, and returns their kernel matrix.
    degree : int, default=3
        The degree of the "poly" kernel.
    gamma : {"scale", "auto"} or float, default="scale"
        The coefficient of the "rbf", "poly" and "sigmoid" kernels. "scale" is ``1 / (n_features *
        X.var())``, in which integer sample weights count as repeated rows. "auto" is ``1 /
        n_features``.
    coef0 : float, default=0.0
        The constant term of the "poly" and "sigmoid" kernels.
    tol : float, default=1e-3
        The stopping tolerance. It is tightened if all decision values are small. Problems of up to
        64 rows are solved to full precision.
    nu : float, default=0.5
        In (0, 1]: an upper bound on the fraction of training rows that are flagged, and a lower
        bound on the fraction of support vectors. Rows on the contour are inliers.
    shrinking : bool, default=True
        Accepted for compatibility with scikit-learn; has no effect.
    cache_size : float, default=1000
        The size of the kernel cache, in MB.
    verbose : bool, default=False
        Accepted for compatibility with scikit-learn; has no effect.
    max_iter : int, default=-1
        The iteration limit. -1 means ten million, plus 2,000 for each dual variable.
    n_jobs : int or None, default=None
        The number of threads. None and -1 mean all cores, -2 all but one, and so on.

    Attributes
    ----------
    dual_coef_ : {ndarray, sparse matrix} of shape (1, n_SV)
        The coefficients of the support vectors in the decision function.
    intercept_ : ndarray of shape (1,)
        The constant term of the decision function. Read-only.
    coef_ : {ndarray, sparse matrix} of shape (1, n_features)
        The feature weights. Only with ``kernel="linear"``.
    n_support_ : ndarray of shape (1,)
        The number of support vectors.
    n_iter_ : int
        The number of solver iterations, which is not comparable with LIBSVM's.
    offset_ : ndarray of shape (1,)
        The negative of `intercept_`: ``decision_function = score_samples - offset_``.
    support_ : ndarray of shape (n_SV,)
        The indices of the support vectors in the training data.
    support_vectors_ : {ndarray, sparse matrix} of shape (n_SV, n_features)
        The support vectors; sparse if the training data was. With a precomputed or callable kernel,
        use `support_` instead.
    fit_status_ : int
        0 if the solver converged, otherwise 1.
    shape_fit_ : tuple of int
        The shape of the training data.
    n_features_in_ : int
        The number of features seen in `fit`. Not set if `kernel` is callable.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        The feature names seen in `fit`. Only if `X` had string column names.

    Examples
    --------
    >>> from svm_engine import OneClassSVM
    >>> X = [[0.0], [0.4], [0.5], [0.6], [1.0]]
    >>> OneClassSVM(gamma=1, nu=0.2).fit(X).predict([[0.5], [5.0]])
    array([ 1, -1])
    """

    model = "one-class"

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
        shrinking: bool = True,
        cache_size: float = CACHE_MEGABYTES,
        verbose: bool = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
    ) -> None:
        store_init_params(self, locals())

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Estimate the support of the training distribution.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows. With ``kernel="precomputed"``, a dense kernel matrix of shape
            (n_samples, n_samples).
        y : None
            Ignored; present for consistency with scikit-learn's API.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative factors on each row's cost.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        return super().fit(X, y, sample_weight)

    def decision_function(self, X: Any) -> Array:
        """Compute the decision values.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,)
            Negative for an outlier.
        """
        return self._compute_decisions(X, self.reshape_decisions)

    def score_samples(self, X: Any) -> Array:
        """Compute the unshifted scores, ``decision_function(X) + offset_``.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,)
            Lower values are more abnormal.
        """
        return np.asarray(self.decision_function(X) + self.offset_)

    def predict(self, X: Any) -> Array:
        """Predict whether each row is an inlier.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows. With ``kernel="precomputed"``, a dense kernel matrix of shape (n_samples,
            n_training_samples).

        Returns
        -------
        ndarray of shape (n_samples,)
            +1 for an inlier, and -1 for an outlier.
        """
        return self._compute_decisions(X, self.predict_from_decisions)

    @property
    def offset_(self) -> Array:
        """The threshold on `score_samples` below which a row is an outlier."""
        return -self.intercept_

    @property
    def strategy(self) -> MulticlassStrategy:
        return OneClassStrategy(2)

    def validate_and_encode(self, X: Any, y: Any) -> tuple[Any, Array]:
        if not callable(self.kernel):
            needs_validation = not is_finite_float_matrix(X)
            if needs_validation:
                X = self._validate_input(X)
            X = self._prepare_training_matrix(X, is_validated=needs_validation)
        return X, np.zeros(count_rows(X), np.intp)

    def predict_from_decisions(self, decision_values: Array) -> Array:
        return 1 - 2 * self.strategy.predict(decision_values)  # Maps class 0 to +1, and 1 to -1.
