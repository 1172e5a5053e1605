"""Converters for scoring metrics."""

from msgspec.structs import asdict

from svm_engine.metrics.scoring import (
    BalancedErrorRate,
    CostWeightedErrorRate,
    ErrorRate,
    Metric,
    NoveltyErrorRate,
    RootMeanSquaredError,
)
from svm_workbench.project_file import schema
from svm_workbench.project_file.components import parse_fields, require_known
from svm_workbench.project_file.schema import Component

METRIC_TYPES: dict[str, type[Metric]] = {
    "error": ErrorRate,
    "balanced-error": BalancedErrorRate,
    "weighted-error": CostWeightedErrorRate,
    "novelty-error": NoveltyErrorRate,
    "rmse": RootMeanSquaredError,
}
_METRIC_KEYS = {metric_class: key for key, metric_class in METRIC_TYPES.items()}


def encode_metric(metric: Metric) -> Component:
    """Return the component of a metric."""
    params = schema.Fields()
    if isinstance(metric, CostWeightedErrorRate):
        params = schema.WeightedErrorParams(class_costs=metric.costs, class_priors=metric.priors)
    elif isinstance(metric, RootMeanSquaredError):
        params = schema.RootMeanSquaredErrorParams(prediction_limits=metric.target_range)
    return Component(type=_METRIC_KEYS[type(metric)], params=asdict(params))


def decode_metric(component: Component) -> Metric:
    """Return a metric from its component."""
    metric_class = METRIC_TYPES[require_known("metric", component.type, METRIC_TYPES)]
    if metric_class is CostWeightedErrorRate:
        weights = parse_fields(component.params, schema.WeightedErrorParams)
        return CostWeightedErrorRate(costs=weights.class_costs, priors=weights.class_priors)
    if metric_class is RootMeanSquaredError:
        params = parse_fields(component.params, schema.RootMeanSquaredErrorParams)
        return RootMeanSquaredError(target_range=params.prediction_limits)
    parse_fields(component.params, schema.Fields)
    return metric_class()
