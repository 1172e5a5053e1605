"""The regressors `SVR` and `NuSVR`."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.estimators.base import SupportVectorMachine, store_init_params
from svm_engine.estimators.validation import can_skip_validation, is_finite_float_matrix
from svm_engine.parallel.solver_options import CACHE_MEGABYTES, SolverOptions
from svm_engine.svm.fitted_models import FittedSVM
from svm_engine.svm.multiclass import MulticlassStrategy, RegressionStrategy
from svm_engine.svm.svr import compute_robust_std

# Caps the tightening of `tol`: a millionth of the target's scale suffices, and finer is slow.
_MAX_TOLERANCE_DIVISOR = 1000.0


class SupportVectorRegressor(RegressorMixin, SupportVectorMachine):
    """Base class of `SVR` and `NuSVR`."""

    def predict(self, X: Any) -> Array:
        """Predict target values.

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
        return self._compute_decisions(X, self.predict_from_decisions)

    @property
    def strategy(self) -> MulticlassStrategy:
        return RegressionStrategy(1)

    def validate_and_encode(self, X: Any, y: Any) -> tuple[Any, Array]:
        if callable(self.kernel):
            y = column_or_1d(y, warn=True)
            check_consistent_length(X, y)
        else:
            needs_validation = not (can_skip_validation(X, y) and is_finite_float_matrix(y[None]))
            if needs_validation:
                X, y = self._validate_input(X, y)
            X = self._prepare_training_matrix(X, is_validated=needs_validation)
        y = np.asarray(y, np.float64)
        if not is_finite_float_matrix(y[None]):
            assert_all_finite(y, input_name="y")
        self._target_scale = compute_robust_std(y, np.ones(y.size))
        return X, y

    def build_solver_options(self) -> SolverOptions:
        """Convert `tol` from the target's units to the solver's, a fraction of the target scale."""
        solver_options = super().build_solver_options()
        divisor = min(max(self._target_scale, 1.0), _MAX_TOLERANCE_DIVISOR)
        return replace(solver_options, tol=solver_options.tol / divisor)

    def predict_from_decisions(self, decision_values: Array) -> Array:
        return decision_values[:, 0]

    def _finalize_fit(
        self,
        svm: FittedSVM,
        solver_input: FeatureMatrix,
        y: Array,
        weights: Array,
        params: Hyperparameters,
    ) -> None:
        super()._finalize_fit(svm, solver_input, y, weights, params)
        if svm.support_indices.size == 0 and np.ptp(y) > 0:
            warnings.warn(
                "Every row lies inside the tube, so the model is a constant: epsilon is "
                f"{svm.epsilons[0]:g}, and y spans only {np.ptp(y):g}. Lower epsilon.",
                stacklevel=3,
            )


class SVR(SupportVectorRegressor):
    """ε-support vector regression.

    A replacement for `sklearn.svm.SVR`. Neither the features nor the target are scaled.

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
        The stopping tolerance, in the target's units. It is tightened if the target's standard
        deviation is below 1, and is never finer than ``tol / 1000`` times that deviation. Problems
        of up to 64 rows are solved to full precision.
    C : float, default=1.0
        The cost of an error outside the ε-tube; must be positive, and may be ``np.inf``.
    epsilon : float, default=0.1
        The half-width of the tube within which errors cost nothing, in the target's units. `fit`
        warns if the tube contains every row.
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

    See Also
    --------
    NuSVR : Regression with a bound on the fraction of rows outside the tube.

    Examples
    --------
    >>> from svm_engine import SVR
    >>> model = SVR(kernel="linear", C=10, epsilon=0.5).fit([[0], [1], [2]], [0, 2, 4])
    >>> model.predict([[3]]).round(2)
    array([5.])
    """

    model = "epsilon-svr"

    def __init__(
        self,
        *,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float = CACHE_MEGABYTES,
        verbose: bool = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
    ) -> None:
        store_init_params(self, locals())


class NuSVR(SupportVectorRegressor):
    """ν-support vector regression, which fits the width of the ε-tube.

    A replacement for `sklearn.svm.NuSVR`. Neither the features nor the target are scaled.

    Parameters
    ----------
    nu : float, default=0.5
        In (0, 1]: an upper bound on the fraction of rows outside the tube, and a lower bound on the
        fraction of support vectors.
    C : float, default=1.0
        The cost of an error outside the tube; must be positive and finite.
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
    shrinking : bool, default=True
        Accepted for compatibility with scikit-learn; has no effect.
    tol : float, default=1e-3
        The stopping tolerance, in the target's units. It is tightened if the target's standard
        deviation is below 1, and is never finer than ``tol / 1000`` times that deviation. Problems
        of up to 64 rows are solved to full precision.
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

    See Also
    --------
    SVR : Regression with a fixed tube width.

    Examples
    --------
    >>> from svm_engine import NuSVR
    >>> model = NuSVR(kernel="linear", C=10).fit([[0], [1], [2]], [0, 2, 4])
    >>> model.predict([[3]]).round(2)
    array([6.])
    """

    model = "nu-svr"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float = CACHE_MEGABYTES,
        verbose: bool = False,
        max_iter: int = -1,
        n_jobs: int | None = None,
    ) -> None:
        store_init_params(self, locals())
