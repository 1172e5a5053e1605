"""Tuning and fitting of a baseline method, under the same metric as the SVM."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from svm_engine.comparison.baselines import Baseline
from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.samples import Samples
from svm_engine.data.splits import sample_stratified
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.metrics.scoring import ErrorRate
from svm_engine.pipeline.fitted_pipeline import PreprocessedData
from svm_engine.pipeline.search_setup import build_search_problem
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.preprocessing import Preprocessor

_MAX_TUNING_ROWS = 3000
_TUNING_FOLD_COUNT = 3
_PREDICTION_BATCH_ROWS = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedBaseline:
    """A baseline's fitted estimator, with the class weights of its decision rule."""

    baseline: Baseline
    param_value: float
    estimator: Any
    class_weights: Array  # the factor on each class's probability; empty in a regression
    preprocessor: Preprocessor | None = None

    @classmethod
    def from_training_data(
        cls,
        context: TrainingContext,
        baseline: Baseline,
        param_value: float,
        X: FeatureMatrix,
        y: Array,
        weights: Array,
    ) -> FittedBaseline:
        """Fit a baseline at one parameter value.

        Parameters
        ----------
        context : TrainingContext
            Supplies the classes and the metric.
        baseline : Baseline
        param_value : float
        X : matrix of shape (row_count, feature_count)
            Preprocessed features, which are subsampled to `baseline.max_rows`.
        y, weights : ndarray of shape (row_count,)
        """
        class_weights = np.empty(0)
        class_count = len(context.dataset.class_names)
        if baseline.max_rows and y.size > baseline.max_rows:
            row_indices = sample_stratified(y, baseline.max_rows, 0)
            X = X[row_indices]
            y = y[row_indices]
            weights = weights[row_indices]
        if isinstance(context.metric, ErrorRate):
            class_totals = np.bincount(y, weights, class_count)
            class_weights = context.metric.compute_class_weights(class_totals)
            if not has_fit_parameter(baseline.estimator, "sample_weight"):
                # Its probabilities follow the row counts, but the metric follows the weights.
                class_sizes = np.bincount(y, minlength=class_count).clip(1)
                class_weights = class_weights * class_totals / class_sizes
        estimator = baseline.fit(X, y, weights, param_value)
        return cls(
            baseline=baseline,
            param_value=param_value,
            estimator=estimator,
            class_weights=class_weights,
        )

    def predict_with_scores(self, X: FeatureMatrix) -> tuple[Array, Array]:
        """Predict preprocessed rows.

        Parameters
        ----------
        X : matrix of shape (row_count, feature_count)

        Returns
        -------
        y_pred : ndarray of shape (row_count,)
        scores : ndarray of shape (row_count,)
            The positive class's probability, or `y_pred` in a regression.
        """
        outputs = self.baseline.predict(self.estimator, X, self.class_weights.size)
        if self.class_weights.size:
            return (outputs * self.class_weights).argmax(axis=1), outputs[:, -1]
        return outputs, outputs

    def predict(self, X_raw: FeatureMatrix) -> Array:
        """Predict the class index or target of raw rows.

        Parameters
        ----------
        X_raw : matrix of shape (row_count, input_count)
        """
        assert self.preprocessor is not None
        y_pred, _ = self.predict_with_scores(self.preprocessor.transform(X_raw))
        return y_pred

    def predict_samples(self, samples: Samples, monitor: ProgressMonitor) -> PredictionSet:
        """Predict raw samples in batches, between which the job can be cancelled."""
        assert self.preprocessor is not None
        batch_results = []
        for start in range(0, len(samples), _PREDICTION_BATCH_ROWS):
            monitor.raise_if_cancelled()
            X = self.preprocessor.transform(samples.X_raw[start : start + _PREDICTION_BATCH_ROWS])
            batch_results.append(self.predict_with_scores(X))
        y_pred, scores = map(np.concatenate, zip(*batch_results, strict=True))
        return PredictionSet.from_samples(samples, scores[:, None], y_pred, scores)


def train_baseline(
    context: TrainingContext,
    baseline: Baseline,
    preprocessed: PreprocessedData,
    config: AnalysisConfig,
    monitor: ProgressMonitor,
) -> FittedBaseline:
    """Tune a baseline by cross-validation, and fit the best parameter value that succeeds.

    Parameters
    ----------
    context : TrainingContext
    baseline : Baseline
    preprocessed : PreprocessedData
        The only training rows that tuning and fitting see.
    config : AnalysisConfig
        The seed and the feature selection.
    monitor : ProgressMonitor

    Raises
    ------
    InputError
        If there are too many features, or no parameter value can be fitted.
    """
    selected = preprocessed.select_features(config.selected_feature_count)
    samples = preprocessed.samples
    if selected.X.shape[1] > (baseline.max_features or math.inf):
        raise InputError(f"It cannot take more than {baseline.max_features:,} inputs.")
    for param_value in _rank_param_values(context, baseline, preprocessed, config, monitor):
        monitor.raise_if_cancelled()
        try:
            fitted = FittedBaseline.from_training_data(
                context, baseline, param_value, selected.X, samples.y, samples.weights
            )
            fitted.predict_with_scores(selected.X[:1])
        except ValueError, IndexError:  # scikit-learn rejects too few or degenerate rows
            continue
        return replace(fitted, preprocessor=selected.preprocessor)
    raise InputError("It cannot be fitted to so few rows, or to rows so alike.")


def _rank_param_values(
    context: TrainingContext,
    baseline: Baseline,
    preprocessed: PreprocessedData,
    config: AnalysisConfig,
    monitor: ProgressMonitor,
) -> list[float]:
    if len(baseline.parameter_values) == 1:
        return list(baseline.parameter_values)
    tuning_config = replace(config, search_folds=_TUNING_FOLD_COUNT)
    problem = build_search_problem(
        preprocessed, context.strategy, context.metric, tuning_config, _MAX_TUNING_ROWS
    )
    folds = problem.build_folds()
    test_indices = np.concatenate([fold.test_indices for fold in folds])

    def compute_cv_error(param_value: float) -> float:
        fold_predictions = []
        for fold in folds:
            monitor.raise_if_cancelled()
            X = problem.get_fold_matrix(fold, config.selected_feature_count)
            y = problem.y[fold.train_indices]
            weights = problem.weights[fold.train_indices]
            try:
                fitted = FittedBaseline.from_training_data(
                    context, baseline, param_value, X[fold.train_indices], y, weights
                )
                y_pred, _ = fitted.predict_with_scores(X[fold.test_indices])
            except ValueError, IndexError:
                return math.inf
            fold_predictions.append(y_pred)
        contributions = context.metric.compute_error_contributions(
            problem.y[test_indices], np.concatenate(fold_predictions), problem.weights[test_indices]
        )
        return float(contributions.sum())

    return sorted(baseline.parameter_values, key=compute_cv_error)
