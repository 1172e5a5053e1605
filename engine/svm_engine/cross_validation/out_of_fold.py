"""Out-of-fold decision values, on which probability calibration and thresholds are fitted."""

from collections.abc import Callable, Sequence

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.path_fitter import PathFitter
from svm_engine.cross_validation.per_fold_path_fitter import PerFoldPathFitter
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.svm.multiclass import MulticlassStrategy

CALIBRATION_FOLD_COUNT = 5


def compute_out_of_fold_decisions(
    X: FeatureMatrix | Callable[[Fold, int | None], FeatureMatrix],
    y: Array,
    folds: Sequence[Fold],
    strategy: MulticlassStrategy,
    params: Hyperparameters,
    solver_options: SolverOptions,
    monitor: ProgressMonitor,
) -> Array:
    """Compute each row's decision values with the model of the fold that tests it.

    Parameters
    ----------
    X : matrix of shape (row_count, feature_count), or callable
        With feature selection, a function of the fold and the number of selected features
        that returns the fold's matrix.
    y : ndarray of shape (row_count,)
        Class indices.
    folds : sequence of Fold
        The splits.
    strategy : MulticlassStrategy
        The decomposition into submodels.
    params : Hyperparameters
        The model to fit on each fold.
    solver_options : SolverOptions
        Tolerance and resource limits.
    monitor : ProgressMonitor
        Cancellation.

    Returns
    -------
    ndarray of shape (row_count, submodel_count)
        Zero for a row that no fold tests.
    """
    decisions = np.zeros((y.size, strategy.submodel_count))

    def on_fit(_: Hyperparameters, fold_index: int, values: Array, __: SolverStatus) -> None:
        decisions[folds[fold_index].test_indices] = values

    fitter: PathFitter | PerFoldPathFitter
    if callable(X):
        fitter = PerFoldPathFitter(
            get_fold_matrix=X, y=y, strategy=strategy, folds=folds, solver_options=solver_options
        )
    else:
        fitter = PathFitter(X, y, strategy, folds, solver_options)
    fitter.run([params], on_fit, monitor, continue_on_failure=True)
    # A row is no evidence against submodels that never saw its class, so it gets ideal values.
    for fold in folds:
        trained_classes = y[fold.train_indices][fold.train_weights > 0]
        unseen_indices = fold.test_indices[~np.isin(y[fold.test_indices], trained_classes)]
        decisions[unseen_indices] = strategy.code_matrix[:, y[unseen_indices]].T
    return decisions
