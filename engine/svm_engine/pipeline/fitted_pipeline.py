"""Samples with the preprocessor fitted on them, and a preprocessor with its fitted SVM."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.cross_validation.search_problem import FeatureSelector, select_matrix_columns
from svm_engine.data.dataset import Dataset
from svm_engine.data.samples import Samples
from svm_engine.feature_selection.ranking import FeatureRanking
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.preprocessing import Preprocessor, fit_preprocessor, has_common_unit
from svm_engine.svm.fitted_models import FittedSVM
from svm_engine.svm.multiclass import MulticlassStrategy, OneVsRest
from svm_engine.svm.probability import Calibration
from svm_engine.svm.threshold_rule import ThresholdRule

_THRESHOLD_EPSILON = 1e-12
_DENSE_BATCH_VALUES = 2**22
_SPARSE_BATCH_ROWS = 2**16
_WIDE_ROW_LIMIT = 100
_WIDE_MIN_INPUTS_PER_ROW = 10
_TEXT_LIKE_MIN_INPUTS = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class PreprocessedData:
    """Samples, a preprocessor fitted on them alone, and their transformed features `X`."""

    dataset: Dataset
    samples: Samples
    scaling_method: str
    preprocessor: Preprocessor
    X: FeatureMatrix
    _selection_cache: dict[int, PreprocessedData] = field(default_factory=dict)  # at most one entry

    @classmethod
    def from_samples(
        cls, dataset: Dataset, samples: Samples, scaling_method: str | None
    ) -> PreprocessedData:
        """Fit a preprocessor on `samples` and transform them.

        In outlier detection it is fitted on the normal rows only. A row that the user moved
        counts at its original position, or moving it would rescale all other rows.
        If `scaling_method` is None, it is chosen from the data.
        """
        if scaling_method is None:
            is_high_dimensional = is_wide_dataset(dataset) or is_text_like_dataset(dataset)
            uses_common_scale = (
                is_high_dimensional
                and not dataset.word_input_mask.any()
                and has_common_unit(samples.X_raw)
            )
            scaling_method = "common" if uses_common_scale else "unit"
        X_fit = samples.X_raw
        if dataset.X_before_moves is not None:
            X_fit = dataset.X_before_moves[samples.row_indices]
        if dataset.task == "novelty" and samples.y.any():
            X_fit = X_fit[samples.y == 0]
        preprocessor, X = fit_preprocessor(
            X_fit, dataset.input_columns, scaling_method, dataset.preprocessing
        )
        if X_fit is not samples.X_raw:
            X = preprocessor.transform(samples.X_raw)
        return cls(
            dataset=dataset,
            samples=samples,
            scaling_method=scaling_method,
            preprocessor=preprocessor,
            X=X,
        )

    @cached_property
    def feature_names(self) -> tuple[str, ...]:
        return self.preprocessor.get_feature_names(self.dataset.input_columns)

    @cached_property
    def feature_selector(self) -> FeatureSelector:
        return FeatureSelector(
            self.preprocessor,
            self.dataset.preprocessing.ranking_method,
            self.dataset.pinned_input_indices,
        )

    @cached_property
    def feature_ranking(self) -> FeatureRanking:
        return self.feature_selector.rank_inputs(self.X, self.samples.y, self.samples.weights)

    def select_features(self, selected_count: int | None) -> PreprocessedData:
        """Keep the forced inputs and the `selected_count` best on these rows. None keeps all."""
        if selected_count is None:
            return self
        selected = self._selection_cache.get(selected_count)
        if selected is None:
            feature_mask = self.feature_selector.get_feature_mask(
                self.feature_ranking, selected_count
            )
            selected = PreprocessedData(
                dataset=self.dataset,
                samples=self.samples,
                scaling_method=self.scaling_method,
                preprocessor=self.preprocessor.select_features(feature_mask),
                X=select_matrix_columns(self.X, feature_mask),
            )
            self._selection_cache.clear()
            self._selection_cache[selected_count] = selected
        return selected


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedPipeline:
    """A preprocessor, an SVM and a decision rule, which together predict from raw rows."""

    params: Hyperparameters
    preprocessor: Preprocessor
    svm: FittedSVM
    calibration: Calibration | None = None
    threshold: float | None = None  # for two classes, on the scale of `PredictionSet.scores`

    @cached_property
    def decision_rule(self) -> MulticlassStrategy | Calibration | ThresholdRule:
        """The rule that turns decision values into predictions, wherever they are shown."""
        if self.threshold is None:
            return self.calibration or self.svm.strategy
        if self.calibration:
            class_costs = np.array([self.threshold, 1 - self.threshold])
            return replace(self.calibration, class_costs=class_costs)
        return ThresholdRule(self.threshold)

    def with_threshold(self, threshold: float | None) -> FittedPipeline:
        """Return a copy with the clipped `threshold`. None restores the default rule."""
        return replace(
            self, threshold=None if threshold is None else self.clip_threshold(threshold)
        )

    def clip_threshold(self, threshold: float) -> float:
        """Keep a probability threshold strictly between 0 and 1."""
        if self.calibration:
            return min(max(threshold, _THRESHOLD_EPSILON), 1 - _THRESHOLD_EPSILON)
        return threshold

    def compute_positive_scores(self, decisions: Array) -> Array:
        """Compute scores that increase toward the positive (last) class, or toward outliers.

        Parameters
        ----------
        decisions : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (row_count,)
            The class's probability if the model is calibrated, otherwise its smallest margin.
        """
        if self.calibration:
            return self.calibration.predict_proba(decisions)[:, -1]
        strategy = self.svm.strategy
        signs = strategy.code_matrix[:, -1]  # all zero for the outlier class
        submodel_indices = [-1] if isinstance(strategy, OneVsRest) else signs.nonzero()[0]
        if len(submodel_indices):
            return (decisions[:, submodel_indices] * signs[submodel_indices]).min(axis=1)
        return -decisions[:, 0]

    def build_predictions(self, samples: Samples, decisions: Array) -> PredictionSet:
        """Apply the decision rule to decision values that are already computed.

        Parameters
        ----------
        samples : Samples
        decisions : ndarray of shape (len(samples), submodel_count)
        """
        y_pred = self.decision_rule.predict(decisions)
        scores = self.compute_positive_scores(decisions)
        return PredictionSet.from_samples(samples, decisions, y_pred, scores)

    def predict_samples(
        self, samples: Samples, monitor: ProgressMonitor, decision_scale: Array | float = 1.0
    ) -> PredictionSet:
        """Predict raw samples.

        Parameters
        ----------
        samples : Samples
        monitor : ProgressMonitor
        decision_scale : float or ndarray of shape (submodel_count,)
            Multiplies the reported decision values. It changes no prediction or probability.
        """
        predictions = self.build_predictions(
            samples, self.decision_function(samples.X_raw, monitor)
        )
        decisions = predictions.decision_values * decision_scale
        scores = predictions.scores if self.calibration else self.compute_positive_scores(decisions)
        return replace(predictions, decision_values=decisions, scores=scores)

    def decision_function(
        self, X_raw: FeatureMatrix, monitor: ProgressMonitor | None = None
    ) -> Array:
        """Preprocess raw rows and compute their decision values, in batches.

        Parameters
        ----------
        X_raw : matrix of shape (row_count, input_count)
        monitor : ProgressMonitor, optional

        Returns
        -------
        ndarray of shape (row_count, submodel_count)
        """
        preprocessor = self.preprocessor
        if isinstance(X_raw, np.ndarray) or preprocessor.offset.any():
            batch_size = max(_DENSE_BATCH_VALUES // max(preprocessor.input_indices.size, 1), 1)
        else:
            batch_size = _SPARSE_BATCH_ROWS
        batches = (
            X_raw[start : start + batch_size] for start in range(0, X_raw.shape[0], batch_size)
        )
        return np.vstack(
            [
                self.svm.decision_function(preprocessor.transform(batch), monitor)
                for batch in batches
            ]
        )


def is_wide_dataset(dataset: Dataset) -> bool:
    """Return whether `dataset` has few training rows and far more inputs than rows.

    Parameters
    ----------
    dataset : Dataset
        Its inputs are counted before encoding.
    """
    row_count = len(dataset.training)
    min_input_count = _WIDE_MIN_INPUTS_PER_ROW * row_count
    return row_count < _WIDE_ROW_LIMIT and len(dataset.input_columns) >= min_input_count


def is_text_like_dataset(dataset: Dataset) -> bool:
    """Return whether `dataset` has thousands of sparse inputs, where kernels seldom help.

    Parameters
    ----------
    dataset : Dataset
        Its inputs are counted before encoding.
    """
    return dataset.training.is_sparse and len(dataset.input_columns) >= _TEXT_LIKE_MIN_INPUTS
