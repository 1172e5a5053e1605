"""The confusion matrix, performance metrics and curves of a validated result."""

from dataclasses import dataclass, field

from svm_engine.config.metric_specs import METRICS, NON_PERCENT_METRICS
from svm_engine.core.array_types import Array
from svm_engine.core.text import format_number, truncate_middle
from svm_engine.metrics.confidence_intervals import IntervalEstimate
from svm_engine.metrics.curves import RocCurve, compute_calibration_curve
from svm_engine.metrics.performance import (
    ClassificationMetrics,
    MetricValues,
    compute_regression_metrics,
)
from svm_engine.metrics.scoring import ErrorRate
from svm_engine.parallel.threads import single_threaded_blas
from svm_engine.pipeline.result import AnalysisResult

_MAX_CLASSES_WITH_METRICS = 200


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluation:
    """Performance on the validation predictions. Fields that do not apply keep their default."""

    result: AnalysisResult
    metrics: MetricValues
    confusion_matrix: Array | None = None  # Actual classes in rows, predicted ones in columns.
    metrics_by_class: dict[str, MetricValues] = field(default_factory=dict)
    roc: RocCurve | None = None
    training_roc: RocCurve | None = None
    calibration_curve: tuple[Array, Array] | None = None  # Probabilities, observed frequencies.

    def get_metric_help(self, key: str) -> str:
        """Return the help text of `METRICS[key]`, with the positive class's name filled in."""
        class_names = self.result.context.dataset.class_names
        positive_name = f"'{truncate_middle(class_names[-1])}'" if class_names else ""
        return METRICS[key].help.format(positive_name)


@single_threaded_blas()
def evaluate_result(result: AnalysisResult) -> Evaluation:
    """Compute all the metrics and curves that apply to a result's task.

    Parameters
    ----------
    result : AnalysisResult
        A result whose `validation` is set.
    """
    assert result.validation is not None
    predictions = result.validation.predictions
    metric = result.context.metric
    class_names = result.context.dataset.class_names
    if not isinstance(metric, ErrorRate):
        return Evaluation(result=result, metrics=compute_regression_metrics(predictions))
    validation_metrics = ClassificationMetrics(predictions, metric, len(class_names))
    overall_metrics = validation_metrics.compute_overall_metrics()
    if not predictions.y_true.any() and result.context.dataset.task == "novelty":
        return Evaluation(result=result, metrics=overall_metrics)
    positive_class = len(class_names) - 1
    positive_metrics = validation_metrics.compute_class_metrics(positive_class)
    roc = validation_metrics.compute_roc()
    metrics = overall_metrics | positive_metrics | {"auc": validation_metrics.compute_auc(roc)}
    metrics_by_class = {
        name: validation_metrics.compute_class_metrics(class_index)
        for class_index, name in enumerate(class_names[:_MAX_CLASSES_WITH_METRICS])
    }
    training_metrics = ClassificationMetrics(
        result.final_fit.training_predictions, metric, len(class_names)
    )
    calibration_curve = None
    if result.final_fit.model.calibration:
        calibration_curve = compute_calibration_curve(
            predictions.scores,
            predictions.y_true == positive_class,
            validation_metrics.population_weights,
        )
    return Evaluation(
        result=result,
        metrics=metrics,
        confusion_matrix=validation_metrics.confusion_matrix,
        metrics_by_class=metrics_by_class,
        roc=roc,
        training_roc=training_metrics.compute_roc(),
        calibration_curve=calibration_curve,
    )


def format_metric_parts(key: str, estimate: IntervalEstimate | None) -> tuple[str, str]:
    """Format a metric's value and its confidence interval as two strings.

    Parameters
    ----------
    key : str
        A key of `METRICS`.
    estimate : IntervalEstimate or None
        None if the metric is undefined. The interval is then empty.
    """
    if estimate is None:
        return "undefined", ""
    if key in NON_PERCENT_METRICS:
        value, low, high = (
            f"{number:.3f}" if key in ("auc", "r2") else format_number(number)
            for number in estimate
        )
        return value, f"{low} to {high}"
    decimals = 2 if 0 < estimate[0] < 0.001 else 1
    value, low, high = (f"{100 * number:.{decimals}f}" for number in estimate)
    return f"{value}%", f"{low} to {high}%"


def format_metric_with_interval(key: str, estimate: IntervalEstimate | None) -> str:
    """Format a metric's value with its confidence interval in parentheses.

    Parameters
    ----------
    key : str
        A key of `METRICS`.
    estimate : IntervalEstimate or None
        None if the metric is undefined.
    """
    value, interval = format_metric_parts(key, estimate)
    return f"{value} ({interval.removesuffix('%')})" if interval else value


def format_weighted_count(count: float) -> str:
    """Format a cell of the confusion matrix.

    Parameters
    ----------
    count : float
        Sample weights and repeated cross-validation can make it fractional.
    """
    is_integer = abs(count - round(count)) < 1e-9
    return f"{count:,.0f}" if count >= 100 or is_integer else f"{count:.3g}"
