"""The base class of the estimators: parameter validation, fitting and decision values."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.sparse import csr_matrix, issparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.config.model_specs import get_applicable_parameters
from svm_engine.config.parameters import KERNELS, Parameter
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.estimators.validation import (
    count_rows,
    is_finite_float_matrix,
    to_canonical_csr,
    validate_sample_weight,
)
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.threads import CPU_COUNT
from svm_engine.svm.fitted_models import FittedSVM
from svm_engine.svm.multiclass import MulticlassStrategy
from svm_engine.svm.training import fit_svm

# The estimators accept scikit-learn's ranges, which are wider than those in `PARAMETERS`.
_PARAMETER_LIMITS = {
    "C": (1e-300, 1e300),
    "nu": (1e-300, 1.0),
    "epsilon": (0.0, 1e300),
    "gamma": (0.0, 1e300),
    "degree": (0, 1000),
    "coef0": (-1e300, 1e300),
}
_UNBOUNDED_SVR_C = 1e100  # Replaces C=inf in ε-SVR.


def resolve_thread_count(n_jobs: int | None) -> int:
    """Convert `n_jobs` to a number of threads.

    Parameters
    ----------
    n_jobs : int or None
        None, 0 and -1 mean all cores, -2 all but one, and so on.
    """
    if not n_jobs:
        return CPU_COUNT
    return n_jobs if n_jobs > 0 else max(CPU_COUNT + 1 + n_jobs, 1)


def warn_not_converged(status: SolverStatus, subject: str) -> None:
    """Issue a `ConvergenceWarning`.

    Parameters
    ----------
    status : SolverStatus
        The cause of the failure.
    subject : str
        The subject of the message, such as "The fit".
    """
    message = (
        f"{subject} did not converge: {status.value}. Scale the features, or change the parameters."
    )
    warnings.warn(message, ConvergenceWarning, stacklevel=3)


def store_init_params(estimator: object, arguments: dict[str, Any]) -> None:
    """Store constructor arguments as attributes, unmodified, as scikit-learn's `clone` requires.

    Parameters
    ----------
    estimator : object
        The estimator under construction.
    arguments : dict
        The result of `locals()` in its `__init__`.
    """
    vars(estimator).update({name: value for name, value in arguments.items() if name != "self"})


class SupportVectorMachine(BaseEstimator):
    """Base class of `SVC`, `NuSVC`, `SVR`, `NuSVR` and `OneClassSVM`.

    The public members other than `fit` and the fitted attributes are steps of fitting that
    `GridSearchCV` shares. They are not part of the supported API.
    """

    model: ClassVar[str]  # A key of `MODELS`.
    kernel: Any
    gamma: float | str
    tol: float
    cache_size: float
    max_iter: int
    n_jobs: int | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to training data.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The training rows. With ``kernel="precomputed"``, a dense kernel matrix of shape
            (n_samples, n_samples).
        y : array-like of shape (n_samples,)
            Class labels, or regression targets.
        sample_weight : array-like of shape (n_samples,), default=None
            Non-negative factors on each row's cost. An integer weight equals repeating the row.

        Returns
        -------
        self : object
            The fitted estimator.

        Raises
        ------
        ValueError
            If a parameter or the data is invalid. The estimator is then unfitted.

        Warns
        -----
        ConvergenceWarning
            If the solver does not converge. `fit_status_` is then 1.
        """
        self.__dict__.pop("_svm", None)  # A failed refit must not leave a mixture of two models.
        X, y = self.validate_and_encode(X, y)
        sample_weight = validate_sample_weight(sample_weight, y.size)
        weights = self.compute_row_weights(y, sample_weight)
        solver_options = self.build_solver_options()
        params = self.build_hyperparameters(X, sample_weight)
        params = self._resolve_feasible_params(params, X, y, sample_weight, weights)
        solver_input = self.build_solver_input(X)
        svm = fit_svm(
            solver_input, y, weights, self.strategy, params, solver_options, ProgressMonitor()
        )
        self._finalize_fit(svm, solver_input, y, weights, params)
        self._svm = svm
        self._X_fit = X if callable(self.kernel) else None
        self.shape_fit_ = X.shape if hasattr(X, "shape") else (y.size,)
        self.fit_status_ = int(not svm.has_converged)
        self.support_ = svm.support_indices.astype(np.int32)
        self.support_vectors_ = self._match_training_format(svm.support_vectors)
        self.dual_coef_ = self._match_training_format(self._decision_sign * svm.dual_coefficients)
        return self

    @property
    def intercept_(self) -> Array:
        """The constant term of each decision function. Read-only."""
        svm = self._get_fitted_svm()
        if svm.kernel.name == "linear" and svm.center is not None:
            return self._decision_sign * svm.all_hyperplanes[1]
        # The dual coefficients sum to zero, except in the one-class problem.
        coefficient_sum = svm.dual_coefficients.sum() if self.model == "one-class" else 0.0
        return self._decision_sign * (svm.biases - svm.kernel.omitted_constant * coefficient_sum)

    @property
    def coef_(self) -> Any:
        """The feature weights of each decision function. Requires ``kernel="linear"``."""
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        svm = self._get_fitted_svm()
        if issparse(svm.support_vectors):
            return csr_matrix(self._decision_sign * (svm.beta_matrix @ svm.support_vectors))
        return self._decision_sign * svm.all_hyperplanes[0].T

    @property
    def strategy(self) -> MulticlassStrategy:
        """The decomposition of the task into submodels."""
        raise NotImplementedError

    def validate_and_encode(self, X: Any, y: Any) -> tuple[Any, Array]:
        """Validate training data, and set `n_features_in_`.

        Parameters
        ----------
        X, y : array-like
            The arguments of `fit`.

        Returns
        -------
        X : {ndarray, CSR array} of shape (n_samples, n_features)
            Returned unchanged if `kernel` is callable.
        y : ndarray of shape (n_samples,)
            Class indices, or float targets.
        """
        raise NotImplementedError

    def compute_row_weights(self, y: Array, sample_weight: Array) -> Array:
        """Return the solver's weights: `sample_weight` times any class weights.

        Parameters
        ----------
        y, sample_weight : ndarray of shape (n_samples,)
            The encoded targets, and the validated weights.
        """
        return sample_weight

    def check_feasible(self, params: Hyperparameters, y: Array, weights: Array) -> None:
        """Raise `InputError` if the weights make the problem infeasible. Evaluates no kernel.

        Parameters
        ----------
        params : Hyperparameters
            The result of `build_hyperparameters`.
        y, weights : ndarray of shape (n_samples,)
            The encoded targets, and the result of `compute_row_weights`.
        """

    def build_solver_input(self, X: Any) -> FeatureMatrix:
        """Return `X`, or its kernel matrix if `kernel` is callable.

        Parameters
        ----------
        X : {ndarray, CSR array} of shape (n_samples, n_features)
            The result of `validate_and_encode`.
        """
        solver_input = self._call_kernel(X, X) if callable(self.kernel) else X
        if self._kernel_name == "precomputed" and solver_input.shape[0] != solver_input.shape[1]:
            raise InputError(
                f"A precomputed kernel must be a square matrix, not {solver_input.shape}."
            )
        return solver_input

    def build_hyperparameters(self, X: Any, sample_weight: Array) -> Hyperparameters:
        """Validate the hyperparameters, and resolve ``gamma="scale"``, "auto" and ``C=inf``.

        Parameters
        ----------
        X : {ndarray, CSR array} of shape (n_samples, n_features)
            The result of `validate_and_encode`.
        sample_weight : ndarray of shape (n_samples,)
            The validated weights.
        """
        model = self.model
        values = {}
        for parameter in _get_estimator_parameters(self.model, self._kernel_name):
            value = getattr(self, parameter.name)
            if parameter.name == "gamma" and value in ("scale", "auto"):
                variance = _compute_variance(X, sample_weight) if value == "scale" else 1.0
                value = 1 / (X.shape[1] * variance) if variance > 1e-290 else 1.0
            if parameter.name == "C" and value == math.inf:
                if self.model == "c-svc":
                    model = "hard-margin"
                    continue
                if self.model == "epsilon-svr":
                    value = _UNBOUNDED_SVR_C
            values[parameter.name] = parameter.validate_value(value)
        return Hyperparameters.from_values(model, self._kernel_name, values)

    def build_solver_options(self) -> SolverOptions:
        """Validate and convert `tol`, `cache_size`, `max_iter` and `n_jobs`."""
        _check_positive_number("tol", self.tol)
        _check_positive_number("cache_size", self.cache_size)
        if not isinstance(self.max_iter, Integral):
            raise InputError(f"max_iter must be an integer, not {self.max_iter!r}.")
        return SolverOptions(
            tol=self.tol,
            cache_bytes=int(self.cache_size * 2**20),
            thread_count=resolve_thread_count(self.n_jobs),
            max_iter=int(self.max_iter) if self.max_iter > 0 else None,
        )

    def predict_from_decisions(self, decision_values: Array) -> Array:
        """Convert the solver's decision values to the result of `predict`.

        Parameters
        ----------
        decision_values : ndarray of shape (n_samples, n_submodels)
            The output of each submodel.
        """
        raise NotImplementedError

    def reshape_decisions(self, decision_values: Array) -> Array:
        """Convert the solver's decision values to the result of `decision_function`.

        Parameters
        ----------
        decision_values : ndarray of shape (n_samples, n_submodels)
            The output of each submodel.
        """
        return decision_values[:, 0]

    def _resolve_feasible_params(
        self, params: Hyperparameters, X: Any, y: Array, sample_weight: Array, weights: Array
    ) -> Hyperparameters:
        self.check_feasible(params, y, weights)
        return params

    def _finalize_fit(
        self,
        svm: FittedSVM,
        solver_input: FeatureMatrix,
        y: Array,
        weights: Array,
        params: Hyperparameters,
    ) -> None:
        """Report the solver's status, and set the fitted attributes that depend on the task."""
        if not svm.has_converged:
            warn_not_converged(svm.status, "The fit")
        self.n_iter_: Any = max(int(svm.iteration_counts[0]), 1)
        self.n_support_ = np.array([svm.support_indices.size], np.int32)

    def _validate_input(self, X: Any, y: Any = "no_validation", **options: Any) -> Any:
        """Run scikit-learn's validation, which converts `X` to a float64 ndarray or CSR matrix."""
        accept_sparse = False if self.kernel == "precomputed" else "csr"
        return validate_data(self, X, y, accept_sparse=accept_sparse, dtype=np.float64, **options)

    def _prepare_training_matrix(self, X: Any, *, is_validated: bool) -> Any:
        if not is_validated:  # `validate_data` would have updated these attributes.
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        return to_canonical_csr(X) if issparse(X) else np.require(X, requirements=("C", "A", "W"))

    def _compute_decisions(self, X: Any, postprocess: Callable[[Array], Array]) -> Array:
        svm = self._get_fitted_svm()
        has_feature_names = hasattr(self, "feature_names_in_")
        if self._X_fit is not None:
            X = self._call_kernel(X, self._X_fit)
        elif (
            has_feature_names or not is_finite_float_matrix(X) or X.shape[1] != self.n_features_in_
        ):
            X = self._validate_input(X, reset=False)
        if issparse(X):
            X = to_canonical_csr(X)
        return svm.decision_function(X, None, resolve_thread_count(self.n_jobs), postprocess)

    def _call_kernel(self, X_left: Any, X_right: Any) -> Array:
        kernel_matrix = self.kernel(X_left, X_right)
        if issparse(kernel_matrix):
            kernel_matrix = kernel_matrix.toarray()
        kernel_matrix = np.require(kernel_matrix, np.float64, "C")
        expected_shape = (count_rows(X_left), count_rows(X_right))
        if kernel_matrix.shape != expected_shape:
            raise InputError(
                f"kernel must return a matrix of shape {expected_shape}, got {kernel_matrix.shape}."
            )
        if not is_finite_float_matrix(kernel_matrix):
            raise InputError(
                "kernel must return a non-empty, finite matrix, got "
                f"{np.sum(~np.isfinite(kernel_matrix))} non-finite values of {kernel_matrix.size}."
            )
        return kernel_matrix

    def _get_fitted_svm(self) -> FittedSVM:
        if not self.__sklearn_is_fitted__():  # `check_is_fitted` is slow; it only raises here.
            check_is_fitted(self)
        return self._svm

    def _match_training_format(self, values: FeatureMatrix) -> Any:
        return csr_matrix(values) if issparse(self._svm.support_vectors) else values

    @property
    def _kernel_name(self) -> str:
        if callable(self.kernel) or self.kernel == "precomputed":
            return "precomputed"
        if not isinstance(self.kernel, str) or self.kernel not in KERNELS:
            names = ", ".join(KERNELS)
            raise InputError(
                f"kernel must be one of {names}, precomputed or a function, not {self.kernel!r}."
            )
        return self.kernel

    @property
    def _decision_sign(self) -> int:
        return 1

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_svm")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        tags.input_tags.sparse = self.kernel != "precomputed"
        return tags


@cache
def _get_estimator_parameters(model: str, kernel: str) -> tuple[Parameter, ...]:
    """Return the applicable parameters, with scikit-learn's names and limits for validation."""
    return tuple(
        replace(parameter, symbol=parameter.name, limits=_PARAMETER_LIMITS[parameter.name])
        for parameter in get_applicable_parameters(model, kernel)
    )


def _check_positive_number(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise InputError(f"{name} must be a positive number, not {value!r}.")


def _compute_variance(X: FeatureMatrix, sample_weight: Array) -> float:
    """Return the variance of all entries of `X`. Integer weights count as repeated rows."""
    has_integer_weights = (sample_weight == np.rint(sample_weight)).all()
    counts = sample_weight if has_integer_weights else np.ones(sample_weight.size)
    entry_weights = counts / (counts.sum() * X.shape[1])
    if issparse(X):
        row_squares = (X**2).sum(axis=1)
        row_sums = X.sum(axis=1)
    else:
        if abs(X[0, 0]) > 100 * np.ptp(X[:32]):
            X = X - X[0, 0]  # Avoids catastrophic cancellation when the offset is large.
        row_squares = np.einsum("ij,ij->i", X, X)
        row_sums = np.einsum("ij->i", X)
    mean_square = entry_weights @ row_squares
    variance = float(mean_square - (entry_weights @ row_sums) ** 2)
    return variance if variance > 1e-13 * mean_square else 0.0
