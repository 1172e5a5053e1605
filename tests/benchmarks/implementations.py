"""Build the estimator of `svm_engine`, or of a peer library, for a benchmark problem."""

from importlib import import_module

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC, LinearSVR

from tests.benchmarks.problems import LINEAR_PROBLEMS
from tests.support import fit_on_arrays

WORKBENCH = "workbench"
MODULE_NAMES = {
    WORKBENCH: "svm_engine",
    "scikit-learn": "sklearn.svm",
    "intelex 32": "sklearnex.svm",
    "intelex 64": "sklearnex.svm",
}
TOLERANCE = 1e-3
SVR_EPSILON = 0.1  # The default of SVR.
PEER_HARD_MARGIN_C = 1e10
# With a larger cache, intelex gives wrong results on large sparse data.
INTELEX_SPARSE_CACHE_SIZE = 200


class EngineModelAdapter:
    """Estimator interface for a model that only the window and the command offer."""

    def __init__(self, model_name, strategy_name, params):
        self.model_name = model_name
        self.strategy_name = strategy_name
        self.params = params

    def fit(self, X, y):
        self.svm_ = fit_on_arrays(X, y, self.model_name, strategy=self.strategy_name, **self.params)
        return self

    def decision_function(self, X):
        decision_values = self.svm_.decision_function(X)
        return decision_values[:, 0] if decision_values.shape[1] == 1 else decision_values

    def predict(self, X):
        return self.svm_.strategy.predict(self.svm_.decision_function(X))

    @property
    def coef_(self):
        weights, _ = self.svm_.all_hyperplanes
        return weights


def list_peers(problem):
    """Return the names of the implementations to compare with on `problem`."""
    if problem.model == "least squares":
        return ["KernelRidge"]
    if problem.model == "OneClassSVM" or problem.kernel == "precomputed":
        return ["scikit-learn"]  # intelex supports neither.
    if problem.kernel == "linear" and problem.model == "one-vs-rest":
        return ["LIBLINEAR"]  # The other peers take minutes.
    if "offset" in problem.variant:
        return ["scikit-learn", "intelex 64"]  # float32 cannot resolve the offset features.
    kernel_peers = ["scikit-learn", "intelex 32", "intelex 64"]
    return ["LIBLINEAR", *kernel_peers] if problem in LINEAR_PROBLEMS else kernel_peers


def build_estimator(implementation, problem):
    params = problem.params
    if implementation == "LIBLINEAR":
        linear_params = {"C": params["C"], "tol": TOLERANCE, "random_state": 0}
        if problem.model == "SVR":
            return LinearSVR(epsilon=SVR_EPSILON, **linear_params)
        return LinearSVC(loss="hinge", **linear_params)
    if implementation == "KernelRidge":
        return KernelRidge(alpha=1 / params["C"], kernel="rbf", gamma=params["gamma"])
    if implementation == WORKBENCH and problem.model == "least squares":
        return EngineModelAdapter("ls-svr", "one-vs-one", params)
    if implementation == WORKBENCH and problem.model == "one-vs-rest":
        return EngineModelAdapter("c-svc", "one-vs-all", params)

    module = import_module(MODULE_NAMES[implementation])
    params = {**params, "tol": TOLERANCE, "cache_size": problem.cache_size}
    if problem.is_sparse and implementation.startswith("intelex"):
        params["cache_size"] = INTELEX_SPARSE_CACHE_SIZE
    match problem.model:
        case "hard margin":
            params["C"] = np.inf if implementation == WORKBENCH else PEER_HARD_MARGIN_C
            return module.SVC(**params)
        case "one-vs-rest":
            return OneVsRestClassifier(module.SVC(**params))
        case class_name:
            return getattr(module, class_name)(**params)


def compute_decision_values(estimator, X):
    """Return a classifier's decision values, or a regressor's predictions."""
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X)
    return estimator.predict(X)
