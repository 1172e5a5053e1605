"""Computation of a report's text, tables and plot data. It runs on a worker thread, without Qt."""

from dataclasses import dataclass

from svm_engine.config.view_options import ViewOptions
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list, format_number, format_percent, truncate_middle
from svm_engine.inspection.evaluation import Evaluation, evaluate_result
from svm_engine.inspection.feature_relevance import get_selected_input_names
from svm_engine.plot_data.boundary import build_boundary_plot
from svm_engine.plot_data.boundary_types import BoundaryPlotData
from svm_engine.plot_data.histogram import ProjectionHistogram, build_projection_histogram
from svm_engine.plot_data.residuals import ResidualPlotData, build_residual_plots
from svm_engine.reporting import summary_text
from svm_engine.reporting.diagnostics import collect_warnings
from svm_workbench.report import methods_text, tables
from svm_workbench.report.report_input import ReportInput
from svm_workbench.report.tables import MAX_REPORT_NAME_LENGTH, ReportTable


@dataclass(frozen=True, eq=False, kw_only=True)
class ReportContents:
    """Everything that the report template and its figures need."""

    report_input: ReportInput
    title: str
    headline: str
    validation_text: str
    model_facts: list[str]
    warnings: list[str]
    metrics_title: str  # Names the rows behind the metrics, or calls them a tuning score.
    data_tables: list[ReportTable]
    preprocessing_sentences: list[str]
    search_sentences: list[str]
    metric_tables: list[ReportTable]
    comparison_table: ReportTable | None
    methods_paragraph: str
    evaluation: Evaluation
    plot_data: BoundaryPlotData
    histogram: ProjectionHistogram | None
    residuals: ResidualPlotData | None  # For regression, in place of `histogram`.


def build_report_contents(report_input: ReportInput, monitor: ProgressMonitor) -> ReportContents:
    """Compute the contents of a report, with the plots in their default view."""
    result = report_input.result
    comparison = report_input.comparison
    view = ViewOptions()
    metrics_title = summary_text.format_metrics_title(result, is_unbiased=report_input.is_unbiased)
    monitor.report_progress(0)
    evaluation = evaluate_result(result)
    plot_data = build_boundary_plot(result.context, result.final_fit, view, monitor)
    monitor.raise_if_cancelled()
    data_tables = (
        tables.build_files_table(report_input),
        tables.build_classes_table(report_input),
        tables.build_columns_table(report_input),
    )
    metric_tables = (
        tables.build_metrics_table(evaluation, metrics_title),
        tables.build_confusion_table(evaluation),
        tables.build_class_metrics_table(evaluation),
    )
    validation_method = summary_text.format_validation_method(result)
    is_regression = result.context.dataset.task == "regression"
    return ReportContents(
        report_input=report_input,
        title=_format_title(report_input),
        headline=summary_text.format_headline(result, is_unbiased=report_input.is_unbiased),
        validation_text=f"{validation_method} {report_input.bias_warning}".strip(),
        model_facts=summary_text.format_model_summary(result).splitlines(),
        warnings=collect_warnings(result),
        metrics_title=metrics_title,
        data_tables=[table for table in data_tables if table],
        preprocessing_sentences=_describe_preprocessing(report_input),
        search_sentences=[
            *methods_text.iter_tuning_sentences(report_input),
            *_describe_best_candidate(report_input),
        ],
        metric_tables=[table for table in metric_tables if table],
        comparison_table=tables.build_comparison_table(comparison) if comparison else None,
        methods_paragraph=methods_text.format_methods_paragraph(report_input),
        evaluation=evaluation,
        plot_data=plot_data,
        histogram=None
        if is_regression
        else build_projection_histogram(result, view.submodel_index),
        residuals=build_residual_plots(result) if is_regression else None,
    )


def _format_title(report_input: ReportInput) -> str:
    dataset = report_input.result.context.dataset
    table_name = truncate_middle(report_input.tables.training.name, MAX_REPORT_NAME_LENGTH)
    if dataset.task == "novelty":
        return f"Outlier detection in {table_name}"
    target_name = truncate_middle(dataset.target.name or "", MAX_REPORT_NAME_LENGTH)
    return f"Predicting '{target_name}' from {table_name}"


def _describe_preprocessing(report_input: ReportInput) -> list[str]:
    fit = report_input.result.final_fit
    sentences = list(methods_text.iter_preprocessing_sentences(report_input))
    if fit.model.params.selected_feature_count:
        sentences.append(f"Predictors kept: {format_name_list(get_selected_input_names(fit), 30)}.")
    return sentences


def _describe_best_candidate(report_input: ReportInput) -> list[str]:
    search = report_input.search
    if search is None or search.best_params is None:
        return []
    best_params = search.best_params
    score = search.candidate_scores[best_params].score
    if score is None:
        return []
    is_regression = best_params.model_spec.task == "regression"
    score_text = format_number(score) if is_regression else format_percent(score)
    return [
        f"The best parameter combination ({best_params}) had a tuning score of {score_text}. That "
        "is optimistically biased, and no estimate of the error on new cases."
    ]
