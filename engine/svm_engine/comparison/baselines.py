"""The scikit-learn methods that the SVM is compared with, and their parameter grids."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.validation import has_fit_parameter

from svm_engine.core.array_types import Array, FeatureMatrix

_LARGE_DATA_ROWS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Baseline:
    """An unfitted estimator, the one parameter that is tuned, and its size limits."""

    name: str
    estimator: Any
    parameter_name: str = ""
    parameter_label: str = ""
    parameter_values: tuple[float, ...] = (0,)  # the simplest model first
    max_features: int | None = None  # a method with this limit also needs dense features
    max_rows: int | None = None  # more rows are subsampled
    # The same model, fitted from the covariance matrix, because SciPy's SVD holds the GIL.
    large_data_estimator: Any = None
    is_reciprocal: bool = False  # the estimator receives 1 / value

    def fit(self, X: FeatureMatrix, y: Array, weights: Array, param_value: float) -> Any:
        """Return a fitted clone of the estimator.

        Parameters
        ----------
        X : matrix of shape (row_count, feature_count)
        y, weights : ndarray of shape (row_count,)
            The weights are ignored if the estimator has no `sample_weight`.
        param_value : float
            One of `parameter_values`.
        """
        is_large = self.large_data_estimator is not None and y.size > _LARGE_DATA_ROWS
        estimator = clone(self.large_data_estimator if is_large else self.estimator)
        if self.parameter_name:
            estimator_value = 1 / param_value if self.is_reciprocal else param_value
            estimator.set_params(**{self.parameter_name: estimator_value})
        uses_weights = np.ptp(weights) > 0 and has_fit_parameter(estimator, "sample_weight")
        fit_params = {"sample_weight": weights} if uses_weights else {}
        with warnings.catch_warnings(action="ignore"):  # slow convergence and collinear features
            return estimator.fit(self._convert_features(X), y, **fit_params)

    def predict(self, estimator: Any, X: FeatureMatrix, class_count: int) -> Array:
        """Predict regression targets or class probabilities.

        Parameters
        ----------
        estimator : estimator
            From `fit`.
        X : matrix of shape (row_count, feature_count)
        class_count : int
            Zero in a regression.

        Returns
        -------
        ndarray of shape (row_count,) or (row_count, class_count)
        """
        X = self._convert_features(X)
        if not class_count:
            return np.asarray(estimator.predict(X))
        probabilities = np.zeros((X.shape[0], class_count))
        probabilities[:, estimator.classes_] = np.nan_to_num(estimator.predict_proba(X))
        return probabilities

    def _convert_features(self, X: FeatureMatrix) -> FeatureMatrix:
        if isinstance(X, np.ndarray):
            return X
        if self.max_features:
            return X.toarray()
        # Decision trees accept only 32-bit indices.
        return csr_array((X.data, X.indices.astype(np.int32), X.indptr.astype(np.int32)), X.shape)


class _UnbiasedLDA(LinearDiscriminantAnalysis):
    """LDA whose pooled covariance divides by n - class_count, where scikit-learn divides by n."""

    def fit(self, X: Array, y: Array) -> Self:
        super().fit(X, y)
        correction = 1 - self.classes_.size / y.size
        log_priors = np.log(self.priors_)
        if self.classes_.size == 2:
            log_priors = np.diff(log_priors)
        self.coef_ *= correction
        self.intercept_: Array = log_priors + correction * (self.intercept_ - log_priors)
        return self


def build_baselines(task: str, seed: int) -> list[Baseline]:
    """Build the baseline methods of a task.

    Parameters
    ----------
    task : {"classification", "regression"}
    seed : int
        The `random_state` of the tree and the neural network.
    """
    network_options = {"solver": "lbfgs", "max_iter": 100, "random_state": seed}
    if task == "regression":
        neighbors = KNeighborsRegressor()
        tree = DecisionTreeRegressor(random_state=seed)
        network = TransformedTargetRegressor(
            MLPRegressor("squared_error", (10,), **network_options), transformer=StandardScaler()
        )
        decay_name = "regressor__alpha"
        task_baselines = _build_regression_baselines()
    else:
        neighbors = KNeighborsClassifier()
        tree = DecisionTreeClassifier(random_state=seed)
        network = MLPClassifier((10,), **network_options)
        decay_name = "alpha"
        task_baselines = _build_classification_baselines()
    return [
        Baseline(
            name="k-NN",
            estimator=neighbors,
            parameter_name="n_neighbors",
            parameter_label="k",
            parameter_values=(51, 25, 11, 5, 3, 1),
            max_rows=20_000,
        ),
        Baseline(
            name="CART",
            estimator=tree,
            parameter_name="max_leaf_nodes",
            parameter_label="leaves",
            parameter_values=(2, 4, 8, 16, 64, 256, 2048),
        ),
        *task_baselines,
        Baseline(
            name="Neural network",
            estimator=network,
            parameter_name=decay_name,
            parameter_label="decay",
            parameter_values=(3, 0.3, 0.03),
            max_rows=10_000,
        ),
    ]


def _build_classification_baselines() -> list[Baseline]:
    return [
        Baseline(
            name="LDA",
            estimator=_UnbiasedLDA(),
            max_features=3000,
            large_data_estimator=_UnbiasedLDA("lsqr", 1e-12),
        ),
        Baseline(
            name="QDA",
            estimator=QuadraticDiscriminantAnalysis(solver="eigen"),
            parameter_name="shrinkage",
            parameter_label="shrinkage",
            parameter_values=(0.9, 0.5, 0.1, 0.001),
            max_features=1000,
        ),
        Baseline(
            name="Logistic regression",
            estimator=LogisticRegression(solver="lbfgs", max_iter=300),
            parameter_name="alpha",
            parameter_label="C",
            parameter_values=(0.1, 1, 10, 1000),
            is_reciprocal=True,
        ),
    ]


def _build_regression_baselines() -> list[Baseline]:
    penalties = (100, 10, 1, 0.1, 0.001)
    return [
        Baseline(
            name="Linear regression",
            estimator=LinearRegression(),
            max_features=3000,
            large_data_estimator=Ridge(1e-6),
        ),
        Baseline(
            name="Ridge regression",
            estimator=Ridge(),
            parameter_name="alpha",
            parameter_label="penalty",
            parameter_values=penalties,
        ),
        Baseline(
            name="Quadratic regression",
            estimator=make_pipeline(PolynomialFeatures(), Ridge()),
            parameter_name="ridge__alpha",
            parameter_label="penalty",
            parameter_values=penalties,
            max_features=50,
            max_rows=20_000,
        ),
    ]
