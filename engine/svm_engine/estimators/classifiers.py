"""The classifiers `SVC` and `NuSVC`."""

import warnings
from typing import Any

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.estimators.base import store_init_params
from svm_engine.estimators.base_classifier import SupportVectorClassifier
from svm_engine.parallel.solver_options import CACHE_MEGABYTES
from svm_engine.svm.feasibility import compute_max_nu, floor_to_three_digits
from svm_engine.svm.training import fit_svm


class SVC(SupportVectorClassifier):
    """C-support vector classification.

    A replacement for `sklearn.svm.SVC`. Multiclass problems are trained one-vs-one. The features
    are not scaled.

    Parameters
    ----------
    C : float, default=1.0
        The cost of a margin violation; must be positive. ``np.inf`` fits a hard margin, and raises
        `ValueError` if the classes are not separable.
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
    probability : bool, default=False
        Whether to calibrate probabilities on stratified inner folds, which enables `predict_proba`.
        `predict` then returns the most probable class, which near the boundary can differ from the
        sign of `decision_function`. Class weights act on the probabilities.
    tol : float, default=1e-3
        The stopping tolerance. Problems of up to 64 rows are solved to full precision.
    cache_size : float, default=1000
        The size of the kernel cache, in MB.
    class_weight : dict, "balanced" or None, default=None
        A factor on `C` for each class label. "balanced" is inversely proportional to the class
        frequencies.
    verbose : bool, default=False
        Accepted for compatibility with scikit-learn; has no effect.
    max_iter : int, default=-1
        The iteration limit. -1 means ten million, plus 2,000 for each dual variable.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether `decision_function` returns one column per class or per pair of classes. Training is
        always one-vs-one. Ignored with two classes.
    break_ties : bool, default=False
        Whether `predict` breaks tied votes by the decision values. Otherwise the first of the tied
        classes wins.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds of ``probability=True``. None means 0.
    n_jobs : int or None, default=None
        The number of threads. None and -1 mean all cores, -2 all but one, and so on.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_weight_ : ndarray of shape (n_classes,)
        The weight of each class, computed from `class_weight`.
    dual_coef_ : {ndarray, sparse matrix} of shape (n_classes - 1, n_SV)
        The signed dual coefficients, in scikit-learn's one-vs-one layout.
    intercept_ : ndarray of shape (n_pairs,)
        The constant terms of the ``n_pairs = n_classes * (n_classes - 1) / 2`` decision functions.
        Read-only.
    coef_ : {ndarray, sparse matrix} of shape (n_pairs, n_features)
        The feature weights. Only with ``kernel="linear"``.
    probA_, probB_ : ndarray of shape (n_pairs,)
        The parameters of Platt's sigmoids. Empty unless ``probability=True``.
    n_support_ : ndarray of shape (n_classes,)
        The number of support vectors of each class.
    n_iter_ : ndarray of shape (n_pairs,)
        The numbers of solver iterations, which are not comparable with LIBSVM's.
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
    NuSVC : Classification with a bound on the fraction of margin errors.
    GridSearchCV : Tuning of `C` and `gamma` with warm starts.

    Examples
    --------
    >>> from svm_engine import SVC
    >>> X = [[-1, -1], [-2, -1], [1, 1], [2, 1]]
    >>> SVC(C=10).fit(X, [1, 1, 2, 2]).predict([[-0.8, -1]])
    array([1])
    """

    model = "c-svc"

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = CACHE_MEGABYTES,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        store_init_params(self, locals())


class NuSVC(SupportVectorClassifier):
    """ν-support vector classification.

    A replacement for `sklearn.svm.NuSVC`. Multiclass problems are trained one-vs-one. The features
    are not scaled.

    Parameters
    ----------
    nu : float, default=0.5
        In (0, 1]: an upper bound on the fraction of margin errors, and a lower bound on the
        fraction of support vectors. An infeasible value raises `ValueError`, which names the class
        and the limit.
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
    probability : bool, default=False
        Whether to calibrate probabilities on stratified inner folds, which enables `predict_proba`.
        `predict` then returns the most probable class, which near the boundary can differ from the
        sign of `decision_function`. Class weights act on the probabilities.
    tol : float, default=1e-3
        The stopping tolerance, on the decision values after division by the margin. Problems of up
        to 64 rows are solved to full precision.
    cache_size : float, default=1000
        The size of the kernel cache, in MB.
    class_weight : dict, "balanced" or None, default=None
        A factor on `sample_weight` for each class label. If it makes `nu` infeasible, a warning is
        issued, and the weights act on the C that is equivalent to `nu` without them.
    verbose : bool, default=False
        Accepted for compatibility with scikit-learn; has no effect.
    max_iter : int, default=-1
        The iteration limit. -1 means ten million, plus 2,000 for each dual variable.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether `decision_function` returns one column per class or per pair of classes. Training is
        always one-vs-one. Ignored with two classes.
    break_ties : bool, default=False
        Whether `predict` breaks tied votes by the decision values. Otherwise the first of the tied
        classes wins.
    random_state : int, RandomState instance or None, default=None
        Seeds the folds of ``probability=True``. None means 0.
    n_jobs : int or None, default=None
        The number of threads. None and -1 mean all cores, -2 all but one, and so on.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    class_weight_ : ndarray of shape (n_classes,)
        The weight of each class, computed from `class_weight`.
    dual_coef_ : {ndarray, sparse matrix} of shape (n_classes - 1, n_SV)
        The signed dual coefficients, in scikit-learn's one-vs-one layout.
    intercept_ : ndarray of shape (n_pairs,)
        The constant terms of the ``n_pairs = n_classes * (n_classes - 1) / 2`` decision functions.
        Read-only.
    coef_ : {ndarray, sparse matrix} of shape (n_pairs, n_features)
        The feature weights. Only with ``kernel="linear"``.
    probA_, probB_ : ndarray of shape (n_pairs,)
        The parameters of Platt's sigmoids. Empty unless ``probability=True``.
    n_support_ : ndarray of shape (n_classes,)
        The number of support vectors of each class.
    n_iter_ : ndarray of shape (n_pairs,)
        The numbers of solver iterations, which are not comparable with LIBSVM's.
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
    SVC : Classification with a cost on margin violations.

    Examples
    --------
    >>> from svm_engine import NuSVC
    >>> X = [[-1, -1], [-2, -1], [1, 1], [2, 1]]
    >>> NuSVC(nu=0.5).fit(X, [1, 1, 2, 2]).predict([[-0.8, -1]])
    array([1])
    """

    model = "nu-svc"

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool = False,
        tol: float = 1e-3,
        cache_size: float = CACHE_MEGABYTES,
        class_weight: Any = None,
        verbose: bool = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        store_init_params(self, locals())

    def _resolve_feasible_params(
        self, params: Hyperparameters, X: Any, y: Array, sample_weight: Array, weights: Array
    ) -> Hyperparameters:
        """Replace a ν that only `class_weight` makes infeasible by its equivalent C without it."""
        nu = params.regularization
        max_nu = compute_max_nu(self.strategy, np.bincount(y, weights))
        if nu <= max_nu:
            self.check_feasible(params, y, weights)
            return params
        base_weights = sample_weight * (weights > 0)
        self.check_feasible(params, y, base_weights)
        svm = fit_svm(
            self.build_solver_input(X),
            y,
            base_weights,
            self.strategy,
            params,
            self.build_solver_options(),
            ProgressMonitor(),
        )
        C = float(np.abs(svm.dual_coefficients / base_weights[svm.support_indices]).max())
        warnings.warn(
            f"With this class_weight, nu can be at most {floor_to_three_digits(max_nu):g}. The "
            f"weights act on C={C:.3g} instead, which is what nu={nu:g} means without them.",
            stacklevel=3,
        )
        return Hyperparameters.from_values(
            "c-svc", params.kernel, {**params.values_by_name, "C": C}
        )
