"""Selection of the scoring metric from the configuration and the data."""

import math
from collections import Counter

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import NamedValues
from svm_engine.core.errors import InputError
from svm_engine.data.dataset import Dataset
from svm_engine.data.targets import resolve_class_name
from svm_engine.metrics.scoring import (
    BalancedErrorRate,
    CostWeightedErrorRate,
    ErrorRate,
    Metric,
    NoveltyErrorRate,
    RootMeanSquaredError,
    select_default_metric,
)

_MIN_PRIOR_SUM = 0.989  # accepts rounded priors, such as three of 33%


def select_metric(dataset: Dataset, config: AnalysisConfig) -> Metric:
    """Return the metric that `config` requests, or the default for the task and class balance.

    Parameters
    ----------
    dataset : Dataset
    config : AnalysisConfig
        Its class costs and priors take precedence over its `metric`.

    Raises
    ------
    InputError
        If a cost or prior names an unknown class or repeats one, or the priors are inconsistent.
    """
    if dataset.task != "classification":
        return RootMeanSquaredError() if dataset.task == "regression" else NoveltyErrorRate()
    if config.class_costs or config.class_priors:
        costs = _order_values_by_class(config.class_costs, dataset.class_names)
        priors = _order_values_by_class(config.class_priors, dataset.class_names)
        _check_priors(priors)
        return CostWeightedErrorRate(tuple(cost or 1.0 for cost in costs), priors)
    if config.metric:
        return BalancedErrorRate() if config.metric == BalancedErrorRate.name else ErrorRate()
    return select_default_metric(np.bincount(dataset.training.y, dataset.training.weights))


def _order_values_by_class(
    values: NamedValues, class_names: tuple[str, ...]
) -> tuple[float | None, ...]:
    try:
        values_by_class = {resolve_class_name(name, class_names): value for name, value in values}
    except InputError as error:
        raise InputError(
            f"{error} Give a misclassification cost or a prior probability only for those."
        ) from error
    if len(values_by_class) < len(values):
        name_counts = Counter(resolve_class_name(name, class_names) for name, _ in values)
        repeated_name, _ = name_counts.most_common(1)[0]
        raise InputError(
            f"The class '{repeated_name}' is given two costs or two prior probabilities. "
            "Give each class one."
        )
    return tuple(values_by_class.get(name) for name in class_names)


def _check_priors(priors: tuple[float | None, ...]) -> None:
    total = math.fsum(prior or 0 for prior in priors)
    if None in priors and total > 1 - 1e-9:
        raise InputError(
            f"The prior probabilities add up to {100 * total:g}%, so they leave nothing for the "
            "other classes. Lower one."
        )
    if None not in priors and total < _MIN_PRIOR_SUM:
        raise InputError(
            f"The prior probabilities add up to {100 * total:g}%, not 100%. Correct them, or "
            "leave one out to give it the rest."
        )
