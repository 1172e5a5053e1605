"""The optional sections of the command line's output, each as JSON fields and as text lines."""

from collections.abc import Container, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from svm_engine.config.metric_specs import METRICS
from svm_engine.core.text import format_number, truncate_middle
from svm_engine.inspection.evaluation import Evaluation, format_metric_parts, format_weighted_count
from svm_engine.inspection.learning_curve import LearningCurve
from svm_engine.inspection.permutation_importance import PermutationImportance
from svm_engine.inspection.shapley import ShapleyExplanation
from svm_engine.metrics.performance import MetricValues
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.reporting.summary_text import format_metrics_title, format_shapley_summary

if TYPE_CHECKING:
    from svm_engine.comparison.comparison_result import ModelComparison

_MAX_PRINTED_CLASSES = 12


class ResultSection(NamedTuple):
    """One section in both output formats."""

    json_fields: dict[str, Any]
    text_lines: list[str]


def format_text_table(
    rows: Iterable[Sequence[str]], left_aligned: Container[int] = (0,)
) -> list[str]:
    """Format table rows as lines with aligned columns.

    Parameters
    ----------
    rows : iterable of sequence of str
        Rows of equal length.
    left_aligned : container of int
        The indices of the left-aligned columns. The others are right-aligned.
    """
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def pad_cell(index: int, cell: str) -> str:
        return cell.ljust(widths[index]) if index in left_aligned else cell.rjust(widths[index])

    return [
        "  ".join(pad_cell(index, cell) for index, cell in enumerate(row)).rstrip() for row in rows
    ]


def build_evaluation_section(
    evaluation: Evaluation, *, is_unbiased: bool, include_details: bool
) -> ResultSection:
    """Build the section with the performance metrics and the confusion matrix.

    Parameters
    ----------
    evaluation : Evaluation
    is_unbiased : bool
        False if the validation rows also influenced the choice of model.
    include_details : bool
        Whether the JSON includes the ROC and calibration curves.
    """
    class_names = [*evaluation.result.context.dataset.class_names, "(another)"]
    fields: dict[str, Any] = {"figures": _serialize_metrics(evaluation.metrics)}
    title = format_metrics_title(evaluation.result, is_unbiased=is_unbiased)
    metric_rows = [
        (METRICS[key].label, *format_metric_parts(key, value))
        for key, value in evaluation.metrics.items()
    ]
    lines = format_text_table([(title, "", "95% confidence interval"), *metric_rows])
    confusion_matrix = evaluation.confusion_matrix
    if confusion_matrix is not None:
        fields["confusion"] = confusion_matrix.tolist()
        fields["classes"] = {
            name: _serialize_metrics(metrics)
            for name, metrics in evaluation.metrics_by_class.items()
        }
        if len(confusion_matrix) <= _MAX_PRINTED_CLASSES:
            names = [truncate_middle(name, 14) for name in class_names[: len(confusion_matrix)]]
            header = ("Actual \\ predicted", *names[: confusion_matrix.shape[1]])
            count_rows = [
                (name, *map(format_weighted_count, counts))
                for name, counts in zip(names, confusion_matrix, strict=True)
            ]
            lines += ["", *format_text_table([header, *count_rows])]
    if include_details and evaluation.roc and evaluation.training_roc:
        for key, roc in (("roc", evaluation.roc), ("training_roc", evaluation.training_roc)):
            fields[key] = {
                "auc": roc.area_under_curve,
                "thresholds": roc.thresholds.tolist(),
                "false_alarms": roc.false_positive_rate.tolist(),
                "sensitivity": roc.true_positive_rate.tolist(),
                "precision": roc.precision.tolist(),
            }
    if include_details and evaluation.calibration_curve:
        predicted, observed = evaluation.calibration_curve
        fields["calibration"] = {"said": predicted.tolist(), "seen": observed.tolist()}
    return ResultSection({"evaluation": fields}, lines)


def _serialize_metrics(metrics: MetricValues) -> dict[str, Any]:
    return {
        key: None if estimate is None else {"value": estimate[0], "interval": list(estimate[1:])}
        for key, estimate in metrics.items()
    }


def build_shift_section(result: AnalysisResult) -> ResultSection:
    """Build the dataset shift section of `result`. It has no text, as a warning covers that.

    Parameters
    ----------
    result : AnalysisResult
        A result with or without its validation.
    """
    shifts_by_table = {
        table_name: [
            {
                "input": shift.column.name,
                "distance": shift.distance,
                "outside": shift.out_of_range_fraction,
            }
            for shift in shifts
        ]
        for table_name, shifts in result.context.dataset.distribution_shifts.items()
    }
    return ResultSection({"shifts": shifts_by_table} if shifts_by_table else {}, [])


def build_importance_section(importance: PermutationImportance) -> ResultSection:
    """Build the section that lists each input's increase in error from `importance`.

    Parameters
    ----------
    importance : PermutationImportance
        From `compute_permutation_importance`.
    """
    increases = dict(zip(importance.input_names, importance.error_increase.tolist(), strict=True))
    rows = [(truncate_middle(name), f"{increase:+.4g}") for name, increase in increases.items()]
    lines = format_text_table([("Predictor", "Permutation importance"), *rows])
    return ResultSection({"importance": increases}, lines)


def build_learning_curve_section(curve: LearningCurve) -> ResultSection:
    """Build the section that lists both errors of `curve` at each training set size.

    Parameters
    ----------
    curve : LearningCurve
        From `compute_learning_curve`.
    """
    validation_key = "held_out" if curve.is_unbiased else "search_score"
    records = []
    rows = [("Rows", "Training error", "Held out" if curve.is_unbiased else "Tuning score")]
    for row_count, training_error, validation_error in zip(
        curve.row_counts.tolist(),
        curve.training_errors.tolist(),
        curve.validation_errors.tolist(),
        strict=True,
    ):
        records.append(
            {"rows": int(row_count), "training": training_error, validation_key: validation_error}
        )
        rows.append(
            (f"{row_count:,.0f}", format_number(training_error), format_number(validation_error))
        )
    return ResultSection({"learning_curve": records}, format_text_table(rows, left_aligned=()))


def build_shapley_section(explanation: ShapleyExplanation, result: AnalysisResult) -> ResultSection:
    """Build the section that lists the Shapley values of one row.

    Parameters
    ----------
    explanation : ShapleyExplanation
    result : AnalysisResult
        The result that `explanation` was computed from.
    """
    values = dict(zip(explanation.input_labels, explanation.shapley_values.tolist(), strict=True))
    fields = {
        "row": explanation.row_index + 1,
        "typical": explanation.base_value,
        "value": explanation.decision_value,
        "pushes": values,
    }
    rows = [(label, f"{value:+.4g}") for label, value in values.items()]
    lines = [format_shapley_summary(explanation, result), *format_text_table(rows)]
    return ResultSection({"explanation": fields}, lines)


def build_comparison_section(comparison: ModelComparison) -> ResultSection:
    """Build the section that lists the entries of `comparison`, the best first.

    Parameters
    ----------
    comparison : ModelComparison
        From `compare_models`.
    """
    records = []
    rows: list[tuple[str, ...]] = [("Model", "Error", "AUC", "Against the best", "")]
    for entry in comparison.entries:
        record: dict[str, Any] = {"name": entry.name}
        if entry.validation:
            record["error"] = entry.validation.estimate.error
            record["interval"] = list(entry.validation.estimate.interval)
        auc = entry.roc.area_under_curve if entry.roc else None
        records.append(record | {"auc": auc, "p": entry.p_value, "remark": entry.note})
        rows.append(entry.table_row)
    lines = [*format_text_table(rows, left_aligned=(0, 3, 4)), comparison.caption_text]
    return ResultSection({"comparison": records}, lines)
