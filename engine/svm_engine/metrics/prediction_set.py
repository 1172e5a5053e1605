"""A model's predictions for a set of rows, with the actual target values."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.samples import Samples

# Calibrated by the interval coverage benchmark, so that cross-validated intervals reach 95%.
_CV_VARIANCE_INFLATION = 1.6


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictionSet:
    """Actual and predicted values.

    Attributes
    ----------
    y_true, y_pred : ndarray of shape (row_count,)
        Class indices or regression targets.
    weights : ndarray of shape (row_count,)
        The sample weights.
    decision_values : ndarray of shape (row_count, submodel_count)
        The output of each submodel.
    scores : ndarray of shape (row_count,)
        Higher values favor the positive class. Its probability, if the model is calibrated.
    row_indices : ndarray of shape (row_count,)
        The index of each row in its table. With repeated folds, an index occurs several times.
    groups : ndarray of shape (row_count,) or None
        Group ids.
    dummy_predictions : ndarray of shape (row_count,) or None
        The constant baseline's prediction, where it was fitted on each fold's training rows.
    is_cross_validated : bool
        Whether the predictions are pooled from several folds.
    """

    y_true: Array
    weights: Array
    decision_values: Array
    y_pred: Array
    scores: Array
    row_indices: Array
    groups: Array | None
    dummy_predictions: Array | None = None
    is_cross_validated: bool = False

    @classmethod
    def from_samples(
        cls, samples: Samples, decision_values: Array, y_pred: Array, scores: Array
    ) -> PredictionSet:
        """Pair a model's outputs with the samples that they were computed for.

        Parameters
        ----------
        samples : Samples
            Provides `y_true`, `weights`, `row_indices` and `groups`.
        decision_values : ndarray of shape (row_count, submodel_count)
            The output of each submodel.
        y_pred, scores : ndarray of shape (row_count,)
            The predictions, and the scores of the positive class.
        """
        return cls(
            y_true=samples.y,
            weights=samples.weights,
            decision_values=decision_values,
            y_pred=y_pred,
            scores=scores,
            row_indices=samples.row_indices,
            groups=samples.groups,
        )

    @classmethod
    def from_parts(cls, parts: Sequence[PredictionSet]) -> PredictionSet:
        """Concatenate the predictions of one or more folds."""
        arrays = {
            field.name: np.concatenate([getattr(part, field.name) for part in parts])
            for field in fields(cls)
            if isinstance(getattr(parts[0], field.name), np.ndarray)
        }
        is_cross_validated = len(parts) > 1 or parts[0].is_cross_validated
        return replace(parts[0], **arrays, is_cross_validated=is_cross_validated)

    @property
    def variance_inflation(self) -> float:
        """The factor on a metric's variance. Folds share training rows, so their errors covary."""
        return _CV_VARIANCE_INFLATION if self.is_cross_validated else 1.0

    @property
    def design_effect(self) -> float:
        """The number of predictions that carry the information of one independent row."""
        return self.repeat_count * self.variance_inflation

    @cached_property
    def repeat_count(self) -> float:
        """The mean number of predictions per distinct row."""
        return self.row_indices.size / np.count_nonzero(np.bincount(self.row_indices))

    @property
    def sampling_unit_ids(self) -> Array:
        """The ids of the independent units: `groups` if there are any, otherwise `row_indices`."""
        return self.row_indices if self.groups is None else self.groups
