"""The report's tables, with formatted cells. Each is truncated to fit on one page."""

from collections.abc import Sequence
from dataclasses import dataclass

from svm_engine.comparison.comparison_result import ModelComparison
from svm_engine.config.file_options import COLUMN_TYPES
from svm_engine.config.metric_specs import METRICS, PER_CLASS_METRICS
from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_engine.data.role_inference import find_exclusion_reasons, format_reason, get_column_role
from svm_engine.inspection.evaluation import (
    Evaluation,
    format_metric_parts,
    format_metric_with_interval,
    format_weighted_count,
)
from svm_engine.metrics.scoring import CostWeightedErrorRate
from svm_workbench.document.column_roles import COLUMN_ROLE_CHOICES
from svm_workbench.report.report_input import ReportInput

MAX_REPORT_NAME_LENGTH = 100  # A page can wrap a long name, but has no tooltips.
_MAX_ROWS = 30
_MAX_CONFUSION_COLUMNS = 12
_MAX_CONFUSION_HEADER_LENGTH = 60  # Characters in all. Longer headers are replaced by numbers.


@dataclass(frozen=True, kw_only=True)
class ReportTable:
    """A table of plain text, with an optional note below it."""

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric_column_indices: Sequence[int]  # These columns are right-aligned.
    note: str = ""


def _format_truncation_note(total_count: int, plural_noun: str) -> str:
    if total_count <= _MAX_ROWS:
        return ""
    return f"Only {_MAX_ROWS} of the {total_count:,} {plural_noun} are listed."


def build_files_table(report_input: ReportInput) -> ReportTable:
    """List the training, validation and test files with their sizes."""
    tables = report_input.tables
    dataset = report_input.result.context.dataset
    rows = []
    for split_name, table, samples in (
        ("training", tables.training, dataset.training),
        ("validation", tables.validation, dataset.validation),
        ("test", tables.test, dataset.test),
    ):
        if table is not None:
            name = truncate_middle(table.name, MAX_REPORT_NAME_LENGTH)
            used_count = 0 if samples is None else len(samples)
            rows.append(
                (
                    name,
                    split_name,
                    f"{table.row_count:,}",
                    f"{used_count:,}",
                    f"{len(table.columns):,}",
                )
            )
    return ReportTable(
        title="Files",
        headers=("File", "Used for", "Rows", "Rows used", "Columns"),
        rows=rows,
        numeric_column_indices=(2, 3, 4),
    )


def build_classes_table(report_input: ReportInput) -> ReportTable | None:
    """List the classes by decreasing size. Return None if the target has no classes."""
    target = report_input.result.context.dataset.target
    total_count = sum(target.class_counts.values())
    if not total_count:
        return None
    largest_classes = sorted(target.class_counts.items(), key=lambda item: -item[1])[:_MAX_ROWS]
    weighting_columns = _build_weighting_columns(report_input)
    rows = [
        (
            truncate_middle(name, MAX_REPORT_NAME_LENGTH),
            f"{count:,}",
            f"{count / total_count:.1%}",
            *(cells[name] for cells in weighting_columns.values()),
        )
        for name, count in largest_classes
    ]
    headers = ("Class", "Rows", "Proportion", *weighting_columns)
    return ReportTable(
        title=f"Classes of '{truncate_middle(target.name or '', MAX_REPORT_NAME_LENGTH)}'",
        headers=headers,
        rows=rows,
        numeric_column_indices=range(1, len(headers)),
        note=_format_truncation_note(len(target.class_counts), "classes"),
    )


def _build_weighting_columns(report_input: ReportInput) -> dict[str, dict[str, str]]:
    """Return the costs and priors of a weighted error, by column header and class name."""
    context = report_input.result.context
    if not isinstance(context.metric, CostWeightedErrorRate):
        return {}
    columns = {}
    if report_input.config.class_costs:
        costs = zip(context.dataset.class_names, context.metric.costs, strict=True)
        columns["Misclassification cost"] = {name: f"{cost:,.10g}" for name, cost in costs}
    if report_input.config.class_priors:
        priors = context.class_priors.items()
        columns["Prior probability"] = {name: f"{100 * prior:.3g}%" for name, prior in priors}
    return columns


def build_columns_table(report_input: ReportInput) -> ReportTable:
    """List the columns. If the list is truncated, those with an assigned role come first."""
    table = report_input.tables.training
    roles = report_input.config.roles
    reasons = find_exclusion_reasons(table, roles)
    column_roles = [
        (column, get_column_role(column.name, roles, reasons)) for column in table.columns
    ]
    if len(column_roles) > _MAX_ROWS:
        column_roles.sort(
            key=lambda pair: (pair[0].name not in roles.assigned_columns, pair[1] != "input")
        )
    rows = []
    for column, role in column_roles[:_MAX_ROWS]:
        role_text = COLUMN_ROLE_CHOICES[role].label
        if role == "ignored" and column.name in reasons:
            role_text += f": it {format_reason(reasons[column.name].description)}"
        name = truncate_middle(column.name, MAX_REPORT_NAME_LENGTH)
        type_label = COLUMN_TYPES[column.column_type].label
        rows.append((name, type_label, role_text, f"{column.missing_count:,}"))
    note = _format_truncation_note(len(column_roles), "columns")
    if note:
        input_count = sum(role == "input" for _, role in column_roles)
        missing_count = sum(column.missing_count for column in table.columns)
        note += (
            f" In all, {input_count:,} are predictors, and {missing_count:,} values are missing."
        )
    return ReportTable(
        title="Columns",
        headers=("Column", "Type", "Role", "Missing values"),
        rows=rows,
        numeric_column_indices=(3,),
        note=note,
    )


def build_metrics_table(evaluation: Evaluation, title: str) -> ReportTable:
    """List each metric with its value, confidence interval and meaning."""
    rows = []
    for key, estimate in evaluation.metrics.items():
        if evaluation.result.context.dataset.is_unlabeled:
            help_text = "The proportion of normal rows that are flagged."
        else:
            help_text = evaluation.get_metric_help(key)
        rows.append((METRICS[key].label, *format_metric_parts(key, estimate), help_text))
    return ReportTable(
        title=title,
        headers=("Metric", "Value", "95% confidence interval", "Meaning"),
        rows=rows,
        numeric_column_indices=(1, 2),
    )


def build_confusion_table(evaluation: Evaluation) -> ReportTable | None:
    """Tabulate the confusion matrix, if any; of a wide one, only the most frequent errors."""
    matrix = evaluation.confusion_matrix
    if matrix is None:
        return None
    class_names = evaluation.result.context.dataset.class_names
    names = [truncate_middle(name, 24) for name in (*class_names, "(another)")]
    column_count = matrix.shape[1]
    if column_count > _MAX_CONFUSION_COLUMNS:
        return _build_top_confusions_table(matrix, names)
    headers = names[:column_count]
    if sum(map(len, headers)) > _MAX_CONFUSION_HEADER_LENGTH:
        headers = [str(index + 1) for index in range(column_count)]
        names = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    rows = [
        (name, *map(format_weighted_count, counts))
        for name, counts in zip(names, matrix, strict=False)
    ]
    return ReportTable(
        title="Confusion matrix",
        headers=["Actual \\ predicted", *headers],
        rows=rows,
        numeric_column_indices=range(1, column_count + 1),
        note="Each line is an actual class, and each column a predicted class.",
    )


def _build_top_confusions_table(matrix: Array, names: list[str]) -> ReportTable:
    error_cells = [
        (actual, predicted)
        for actual, predicted in zip(*matrix.nonzero(), strict=True)
        if actual != predicted
    ]
    error_cells.sort(key=lambda cell: -matrix[cell])
    rows = [
        (names[actual], names[predicted], format_weighted_count(matrix[actual, predicted]))
        for actual, predicted in error_cells[:_MAX_ROWS]
    ]
    truncation_note = _format_truncation_note(len(error_cells), "kinds of mistake")
    return ReportTable(
        title="The commonest confusions",
        headers=("Actual", "Predicted", "Rows"),
        rows=rows,
        numeric_column_indices=(2,),
        note=f"The whole matrix is too wide for a page. {truncation_note}",
    )


def build_class_metrics_table(evaluation: Evaluation) -> ReportTable | None:
    """List each class's one-vs-rest metrics. Return None unless there are over two classes."""
    class_count = len(evaluation.result.context.dataset.class_names)
    if class_count <= 2:
        return None
    rows = []
    for name, metrics in list(evaluation.metrics_by_class.items())[:_MAX_ROWS]:
        cells = [format_metric_with_interval(key, metrics[key]) for key in PER_CLASS_METRICS]
        rows.append((truncate_middle(name, 24), *cells))
    return ReportTable(
        title="Each class against the rest",
        headers=("Class", *(METRICS[key].label for key in PER_CLASS_METRICS)),
        rows=rows,
        numeric_column_indices=(1, 2, 3, 4),
        note=_format_truncation_note(class_count, "classes"),
    )


def build_comparison_table(comparison: ModelComparison) -> ReportTable:
    """List the compared methods."""
    # Column 2 is the AUC, which a regression does not have.
    column_indices = [0, 1, 2, 3, 4] if comparison.class_count else [0, 1, 3, 4]
    return ReportTable(
        title="",
        headers=[comparison.column_headers[index] for index in column_indices],
        rows=[[entry.table_row[index] for index in column_indices] for entry in comparison.entries],
        numeric_column_indices=column_indices[1:-2],
        note=comparison.caption_text,
    )
