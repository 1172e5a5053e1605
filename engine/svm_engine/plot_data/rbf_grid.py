"""An RBF model's decision values on a grid over two inputs, as one matrix product per submodel.

The kernel is a product over the inputs, so it splits into a factor for each grid column, one for
each grid row, and one for the fixed inputs.
"""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.parallel.threads import single_threaded_blas
from svm_engine.pipeline.fitted_pipeline import FittedPipeline

_BATCH_SIZE = 512  # Support vectors.
_MIN_EXPONENT = -200.0  # Smaller factors are negligible, and their subnormal products are slow.


def has_separable_kernel(model: FittedPipeline) -> bool:
    """Return whether `evaluate_rbf_grid` applies to a model.

    Parameters
    ----------
    model : FittedPipeline
        The model to plot.
    """
    is_dense = isinstance(model.svm.support_vectors, np.ndarray)
    return (
        is_dense and model.params.kernel == "rbf" and not model.params.model_spec.is_instance_based
    )


@single_threaded_blas()
def evaluate_rbf_grid(
    model: FittedPipeline, x_input: int, y_input: int, X_raw: Array, monitor: ProgressMonitor
) -> Array:
    """Compute the decision values on a square grid.

    Parameters
    ----------
    model : FittedPipeline
        A model for which `has_separable_kernel` holds.
    x_input, y_input : int
        The inputs on the two axes.
    X_raw : ndarray of shape (resolution, input_count)
        Row k holds the x value of grid column k, the y value of grid row k, and the fixed values
        of the other inputs.
    monitor : ProgressMonitor
        Checked for cancellation.

    Returns
    -------
    ndarray of shape (resolution ** 2, submodel_count)
        In row-major grid order.
    """
    svm = model.svm
    input_indices = model.preprocessor.input_indices
    X = model.preprocessor.transform(X_raw)
    resolution = len(X)
    betas = svm.beta_matrix
    fixed_mask = (input_indices != x_input) & (input_indices != y_input)
    offsets = svm.biases - svm.kernel.omitted_constant * betas.sum(axis=1)
    decision_values = np.repeat(offsets, resolution**2).reshape(-1, resolution, resolution)

    def compute_factors(vectors: Array, feature_mask: Array, points: Array) -> Array:
        differences = vectors[:, None, feature_mask] - points[:, feature_mask]
        squared_distances = (differences**2).sum(axis=2)
        return np.exp(np.maximum(-svm.kernel.gamma * squared_distances, _MIN_EXPONENT))

    for start in range(0, svm.support_indices.size, _BATCH_SIZE):
        vectors = svm.support_vectors[start : start + _BATCH_SIZE]
        batch_betas = betas[:, start : start + _BATCH_SIZE]
        fixed_factors = compute_factors(vectors, fixed_mask, X[:1])
        x_factors = compute_factors(vectors, input_indices == x_input, X) * fixed_factors
        y_factors = compute_factors(vectors, input_indices == y_input, X)
        for submodel_index, values in enumerate(decision_values):
            monitor.raise_if_cancelled()
            span = slice(*batch_betas.indptr[submodel_index : submodel_index + 2])
            nonzero_indices = batch_betas.indices[span]
            weighted_factors = y_factors[nonzero_indices] * batch_betas.data[span, None]
            values += weighted_factors.T @ x_factors[nonzero_indices]
    return decision_values.reshape(len(decision_values), -1).T
