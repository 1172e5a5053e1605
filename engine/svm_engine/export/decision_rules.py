"""Reduction of a binary decision rule to a sign and a threshold."""

import numpy as np

from svm_engine.core.errors import InputError
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.svm.probability import Calibration
from svm_engine.svm.threshold_rule import ThresholdRule

USE_C_SVC_MESSAGE = "Choose 'SVM with C', and export that."


def get_sign_and_threshold(model: FittedPipeline) -> tuple[int, float]:
    """Express the model's decision rule as a threshold on its decision value.

    Parameters
    ----------
    model : FittedPipeline
        A binary classifier.

    Returns
    -------
    sign : {1, -1}
    threshold : float
        The second class is predicted where sign × (decision value - threshold) ≥ 0.

    Raises
    ------
    InputError
        If the rule predicts the same class for every decision value.
    """
    rule = model.decision_rule
    if isinstance(rule, ThresholdRule):
        return 1, rule.threshold
    if not isinstance(rule, Calibration):
        return 1, 0.0
    low_class, high_class = rule.predict(np.array([[-1e100], [1e100]])).tolist()
    if low_class == high_class:
        raise InputError(
            "This model gives every row the same prediction, so it has no boundary to export. "
            "Move the threshold, change the costs, or choose other parameters."
        )
    return high_class - low_class, rule.decision_threshold or 0.0
