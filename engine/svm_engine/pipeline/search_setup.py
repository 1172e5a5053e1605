"""Construction of the rows, splits and metric on which a search scores its candidates."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.cross_validation.search_problem import SearchProblem
from svm_engine.data.samples import Samples
from svm_engine.data.splits import make_inner_cv_splits, sample_stratified
from svm_engine.metrics.scoring import Metric, RootMeanSquaredError, SyntheticOutlierError
from svm_engine.pipeline.fitted_pipeline import PreprocessedData
from svm_engine.svm.multiclass import MulticlassStrategy
from svm_engine.svm.svr import compute_plausible_range

_MIN_SYNTHETIC_OUTLIERS = 200
_MAX_SYNTHETIC_OUTLIERS = 1000
_RANGE_PADDING_FRACTION = 0.1


def build_search_problem(
    preprocessed: PreprocessedData,
    strategy: MulticlassStrategy,
    metric: Metric,
    config: AnalysisConfig,
    max_rows: int | None = None,
) -> SearchProblem:
    """Build a search problem that scores on the validation file, or else on inner folds.

    Parameters
    ----------
    preprocessed : PreprocessedData
        The training rows.
    strategy : MulticlassStrategy
    metric : Metric
        It is replaced in regression, and in outlier detection without labeled outliers.
    config : AnalysisConfig
        The fold count, seed and feature selection.
    max_rows : int, optional
        Larger tables are subsampled. The default is the model's `search_sample_size`.
    """
    dataset = preprocessed.dataset
    samples = preprocessed.samples
    max_rows = max_rows or config.model_spec.search_sample_size
    training = _subsample_rows(replace(samples, X_raw=preprocessed.X), max_rows, config.seed)
    parts = [training]
    validation = dataset.validation
    if validation is not None:
        if dataset.task == "classification":
            validation = validation.select_rows(validation.y < len(dataset.class_names))
        validation = _subsample_rows(validation, max_rows, config.seed)
        parts.append(
            replace(validation, X_raw=preprocessed.preprocessor.transform(validation.X_raw))
        )
    if dataset.task == "novelty" and not any(part.y.any() for part in parts):
        parts.append(_generate_synthetic_outliers(training.X_raw, config.seed))
        metric = SyntheticOutlierError(dict(config.fixed_params).get("nu", 1.0))
    if dataset.task == "regression":
        metric = RootMeanSquaredError(compute_plausible_range(samples.y, samples.weights))
    stack_rows = vstack if training.is_sparse else np.vstack
    X = stack_rows([part.X_raw for part in parts]) if len(parts) > 1 else training.X_raw
    y = np.concatenate([part.y for part in parts])
    if validation is None:
        splits = make_inner_cv_splits(
            _extend_split_keys(training, y), config.search_folds, config.seed
        )
    else:
        test_mask = np.arange(y.size) >= len(training)
        if dataset.task == "novelty":
            test_mask |= y > 0  # outliers are never fitted
        splits = [((~test_mask).nonzero()[0], test_mask.nonzero()[0])]
    return SearchProblem(
        X=X,
        y=y,
        weights=np.concatenate([part.weights for part in parts]),
        splits=splits,
        strategy=strategy,
        metric=metric,
        feature_selector=preprocessed.feature_selector if config.feature_selection else None,
    )


def _subsample_rows(samples: Samples, max_rows: int | None, seed: int) -> Samples:
    if max_rows is None or len(samples) <= max_rows:
        return samples
    return samples.select_rows(sample_stratified(samples.y, max_rows, seed))


def _extend_split_keys(samples: Samples, y: Array) -> Samples:
    """Give each synthetic row at the end of `y` a group of its own and a real row's time rank."""
    synthetic_indices = np.arange(y.size - len(samples))
    groups = samples.groups
    if groups is not None:
        groups = np.append(groups, -1 - synthetic_indices)
    time_ranks = samples.time_ranks
    if time_ranks is not None:
        source_indices = synthetic_indices * len(samples) // max(synthetic_indices.size, 1)
        time_ranks = np.append(time_ranks, time_ranks[source_indices])
    return replace(samples, y=y, groups=groups, time_ranks=time_ranks)


def _generate_synthetic_outliers(X: FeatureMatrix, seed: int) -> Samples:
    """Generate outliers, so that a tighter boundary scores better (after Tax and Duin).

    Half are uniform over the feature ranges. In high dimensions any boundary excludes those,
    so the other half take each feature from a different real row.
    """
    rng = np.random.default_rng(seed)
    count = min(_MAX_SYNTHETIC_OUTLIERS, max(X.shape[0], _MIN_SYNTHETIC_OUTLIERS))
    X_resampled = X[rng.integers(X.shape[0], size=count)]
    if isinstance(X, np.ndarray):
        X_outliers = rng.permuted(X_resampled, axis=0)
        low = X.min(axis=0)
        high = X.max(axis=0)
        padding = _RANGE_PADDING_FRACTION * (high - low)
        X_outliers[::2] = rng.uniform(low - padding, high + padding, X_outliers[::2].shape)
    else:
        entries = X_resampled.tocoo()
        coordinates = (rng.permutation(entries.row), entries.col)
        X_outliers = csr_array((entries.data, coordinates), X_resampled.shape)
    return Samples(
        X_raw=X_outliers,
        y=np.ones(count, np.intp),
        weights=np.ones(count),
        row_indices=np.arange(count),
    )
