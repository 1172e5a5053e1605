"""Binary prediction from a custom threshold on the decision value."""

from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array


@dataclass(frozen=True)
class ThresholdRule:
    """Predicts the positive class where the decision value is at least `threshold`."""

    threshold: float

    def predict(self, decision_values: Array) -> Array:
        """Predict class indices.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, 1)
        """
        return (decision_values[:, 0] >= self.threshold).astype(np.intp)

    def compute_class_margins(self, decision_values: Array) -> Array:
        """Compute margins that are positive for the predicted class.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, 1)

        Returns
        -------
        ndarray of shape (2, row_count)
        """
        return np.outer((-1, 1), decision_values[:, 0] - self.threshold)
