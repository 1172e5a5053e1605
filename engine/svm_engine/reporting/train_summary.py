"""The output of `svm-workbench train`: a finished result as JSON and as text."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from svm_engine.core.text import format_name_list
from svm_engine.inspection.feature_relevance import (
    find_top_word_weights,
    get_selected_input_names,
    get_top_ranked_inputs,
)
from svm_engine.inspection.submodel_details import (
    ResultColumn,
    ResultTable,
    SubmodelDetails,
    describe_submodel,
)
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.reporting import summary_text
from svm_engine.reporting.diagnostics import collect_warnings
from svm_engine.reporting.result_sections import format_text_table
from svm_engine.svm.multiclass import MulticlassStrategy

_MAX_SUBMODELS = 10  # without `include_details`
_MAX_WEIGHTS = 100  # without `include_details`
_MAX_RANKED_INPUTS = 100
_MAX_OUTLIERS = 10
_MAX_WORDS_PER_SIGN = 20
_MAX_SELECTED_NAMES = 30


def build_json_summary(result: AnalysisResult, *, include_details: bool = False) -> dict[str, Any]:
    """Summarize a result as a JSON-serializable dictionary.

    Parameters
    ----------
    result : AnalysisResult
        With a finished validation.
    include_details : bool
        Whether to add the feature ranking, and all weights and training rows of every submodel.
    """
    assert result.validation is not None
    model = result.final_fit.model
    dataset = result.context.dataset
    estimate = result.validation.estimate
    summary: dict[str, Any] = {
        "task": dataset.task,
        "target": dataset.target.name,
        **_serialize_classes(result),
        "rows": len(dataset.training),
    }
    if dataset.schema.group_column:
        summary["group"] = dataset.schema.group_column
    summary |= _serialize_inputs(result, include_details=include_details)
    summary["scale"] = result.context.scaling_method
    summary["model"] = model.params.model
    summary["kernel"] = model.params.kernel
    summary["parameters"] = model.params.values_by_name
    if model.params.model_spec.target_unit_parameters:
        summary["tube"] = float(model.svm.epsilons[0])
    summary["support_vectors"] = int(model.svm.support_indices.size)
    summary["converged"] = model.svm.has_converged
    summary["warnings"] = collect_warnings(result)
    summary["estimate"] = {
        "method": _format_json_method(estimate.method_description),
        "metric": estimate.metric_name,
        "error": estimate.error,
        "interval": list(estimate.interval),
        "baseline": estimate.baseline_error,
    }
    if estimate.unweighted_error is not None:
        summary["estimate"]["plain_error"] = estimate.unweighted_error
    lists_submodels = include_details or result.context.strategy.submodel_count <= _MAX_SUBMODELS
    submodels = _describe_submodels(result) if lists_submodels else []
    summary["machines"] = [
        _serialize_submodel(details, include_details=include_details) for details in submodels
    ]
    return summary


def _format_json_method(method: str) -> str:
    # Scripts match on this value, so the JSON says "double resampling" for nested cross-validation.
    return re.sub(r"^(by \S+) nested cross-validation", r"\1 double resampling", method)


def _serialize_inputs(result: AnalysisResult, *, include_details: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if result.final_fit.model.params.selected_feature_count:
        fields["selected"] = get_selected_input_names(result.final_fit)
    if result.search and result.search.scores_by_feature_count:
        fields["search_score_by_inputs"] = dict(result.search.scores_by_feature_count)
    if ranking_table := _build_ranking_table(result, include_details=include_details):
        fields["ranking"] = _serialize_table(ranking_table)
    if result.context.strategy.submodel_count == 1:
        top_words = find_top_word_weights(result.final_fit, 0, _MAX_WORDS_PER_SIGN)
        if top_words:
            fields["words"] = dict(zip(top_words.words, top_words.weights.tolist(), strict=True))
    return fields


def _build_ranking_table(result: AnalysisResult, *, include_details: bool) -> ResultTable | None:
    selected_count = result.final_fit.model.params.selected_feature_count
    if result.context.dataset.task == "novelty" or not (selected_count or include_details):
        return None
    ranking = get_top_ranked_inputs(
        result.context.training_data, selected_count, _MAX_RANKED_INPUTS
    )
    row_order = np.arange(len(ranking.input_names))
    columns = (
        ResultColumn(key="input", header="Predictor", values=row_order, levels=ranking.input_names),
        ResultColumn(key="score", header="Score", values=ranking.scores),
        ResultColumn(key="kept", header="Kept", values=ranking.selected_mask),
    )
    return ResultTable(columns, row_order)


def _serialize_classes(result: AnalysisResult) -> dict[str, Any]:
    dataset = result.context.dataset
    strategy = result.context.strategy
    if dataset.task == "regression":
        return {}
    if dataset.task == "novelty":
        return {
            "normal": dataset.class_names[0] if dataset.target.name else None,
            "flagged": int(result.final_fit.training_predictions.y_pred.sum()),
            "most_unusual": result.get_top_outlier_row_numbers(_MAX_OUTLIERS),
        }
    fields: dict[str, Any] = {
        "classes": list(dataset.class_names),
        "positive": dataset.class_names[-1],
    }
    decision_rule = result.final_fit.model.decision_rule
    if strategy.class_count > 2:
        fields["multiclass"] = strategy.name
    elif not isinstance(decision_rule, MulticlassStrategy):
        fields["threshold"] = decision_rule.threshold
    return fields


def _describe_submodels(result: AnalysisResult) -> list[SubmodelDetails]:
    submodel_indices = range(result.context.strategy.submodel_count)
    return [
        describe_submodel(result.context, result.final_fit, index) for index in submodel_indices
    ]


def _serialize_submodel(details: SubmodelDetails, *, include_details: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "name": details.name or None,
        "positive": details.positive_class,
        "support_vectors": details.support_vector_count,
        "margin": details.margin_width,
        "bias": details.bias,
    }
    if details.weight_table:
        max_rows = None if include_details else _MAX_WEIGHTS
        fields["weights"] = _serialize_table(details.weight_table, max_rows)
    if include_details:
        fields["rows"] = _serialize_table(details.row_table)
    return {name: value for name, value in fields.items() if value is not None}


def _serialize_table(table: ResultTable, max_rows: int | None = None) -> list[dict[str, Any]]:
    return [
        {column.key: column.get_value(row_index) for column in table.columns}
        for row_index in table.row_order[:max_rows].tolist()
    ]


def format_text_summary(
    result: AnalysisResult, sections: Sequence[str] = (), *, include_details: bool = False
) -> str:
    """Summarize a result as text.

    Parameters
    ----------
    result : AnalysisResult
        With a finished validation.
    sections : sequence of str
        Paragraphs to print after the warnings.
    include_details : bool
        Whether to add the feature ranking, and all weights and training rows of every submodel.
    """
    lines = [
        summary_text.format_headline(result),
        summary_text.format_validation_method(result),
        summary_text.format_model_summary(result),
    ]
    if result.final_fit.model.params.selected_feature_count:
        names = format_name_list(get_selected_input_names(result.final_fit), _MAX_SELECTED_NAMES)
        lines.append(f"Predictors kept: {names}")
    lines += [f"Note: {warning}" for warning in collect_warnings(result)]
    lines += [f"\n{section}" for section in sections]
    if include_details:
        lines += _format_details(result)
    return "\n".join(lines)


def _format_details(result: AnalysisResult) -> list[str]:
    lines = []
    if ranking_table := _build_ranking_table(result, include_details=True):
        lines += ["", "The predictors, ranked on all the training rows:"]
        lines += _format_result_table(ranking_table)
    for details in _describe_submodels(result):
        lines += ["", summary_text.format_submodel_summary(details)]
        if details.weight_table and details.bias is not None:
            lines += ["", summary_text.format_weights_explanation(details)]
            lines += _format_result_table(details.weight_table)
        lines += ["", *_format_result_table(details.row_table)]
    return lines


def _format_result_table(table: ResultTable) -> list[str]:
    row_order = table.row_order.tolist()
    columns = [[column.header, *map(column.format_cell, row_order)] for column in table.columns]
    text_column_indices = [index for index, column in enumerate(table.columns) if column.levels]
    return format_text_table(zip(*columns, strict=True), text_column_indices)
