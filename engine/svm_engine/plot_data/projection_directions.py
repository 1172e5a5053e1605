"""Selection of plot axes for dense or sparse data with many inputs."""

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.parallel.threads import single_threaded_blas
from svm_engine.pipeline.fitted_pipeline import PreprocessedData

_MAX_SAMPLE_SIZE = 2500  # Enough rows to choose a direction.
_POWER_ITERATION_COUNT = 25


def sort_inputs_by_relevance(data: PreprocessedData) -> Array:
    """Sort the features by the fraction of their variance that the target explains.

    Parameters
    ----------
    data : PreprocessedData
        The training data.

    Returns
    -------
    ndarray of shape (feature_count,)
        The input index of each feature: numeric ones first, then by decreasing relevance.
    """
    indices = _sample_indices(len(data.samples))
    X = _center_if_dense(data.X[indices])
    y = data.samples.y[indices]
    means = X.mean(axis=0)
    if data.dataset.task == "regression":
        contrasts = (y - y.mean())[None]
    else:
        contrasts = (y == np.unique(y)[:, None]).astype(float)
    sums = contrasts @ X - np.outer(contrasts.sum(axis=1), means)
    contrast_squares = np.maximum((contrasts**2).sum(axis=1, keepdims=True), 1e-300)
    explained_squares = (sums**2 / contrast_squares).sum(axis=0)
    total_squares = np.maximum((X**2).sum(axis=0) - indices.size * means**2, 1e-300)
    explained_fractions = explained_squares / total_squares
    preprocessor = data.preprocessor
    order = np.lexsort((-explained_fractions.round(12), preprocessor.level_codes >= 0))
    return preprocessor.input_indices[order]


@single_threaded_blas()  # Idle BLAS threads busy-wait, which starves the GUI thread.
def project_on_residual_component(X: FeatureMatrix, indices: Array, values: Array) -> Array:
    """Project rows on the first principal component left after regressing out `values`.

    Parameters
    ----------
    X : FeatureMatrix of shape (row_count, feature_count)
        The preprocessed rows.
    indices : ndarray of shape (point_count,)
        The rows to project.
    values : ndarray of shape (point_count,)
        Their decision values.

    Returns
    -------
    ndarray of shape (point_count,)
        Centered scores, uncorrelated with `values`.
    """
    sample_indices = _sample_indices(indices.size)
    X_sample = _center_if_dense(X[indices[sample_indices]])
    unit_values = _normalize_vector(values[sample_indices] - values[sample_indices].mean())
    # The fixed seed also fixes the component's sign.
    direction = np.random.default_rng(0).normal(size=X.shape[1])
    for _ in range(_POWER_ITERATION_COUNT):
        direction = _normalize_vector(
            _remove_component(X_sample @ direction, unit_values) @ X_sample
        )
    return _remove_component((X @ direction)[indices], _normalize_vector(values - values.mean()))


def _remove_component(scores: Array, unit_vector: Array) -> Array:
    scores = scores - scores.mean()
    return scores - unit_vector * (unit_vector @ scores)


def _normalize_vector(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1)


def _sample_indices(row_count: int) -> Array:
    if row_count <= _MAX_SAMPLE_SIZE:
        return np.arange(row_count)
    return np.sort(np.random.default_rng(0).choice(row_count, _MAX_SAMPLE_SIZE, replace=False))


def _center_if_dense(X: FeatureMatrix) -> FeatureMatrix:
    return X - X.mean(axis=0) if isinstance(X, np.ndarray) else X
