"""Sentences that summarize a result, shared by the window and the command line."""

import math
from itertools import compress

import numpy as np

from svm_engine.core.text import format_number, format_percent, truncate_middle
from svm_engine.data.table import Table
from svm_engine.inspection.feature_relevance import find_top_word_weights
from svm_engine.inspection.shapley import ShapleyExplanation
from svm_engine.inspection.submodel_details import SubmodelDetails, compute_margin_width
from svm_engine.metrics.formatting import format_amount
from svm_engine.metrics.performance import ClassificationMetrics
from svm_engine.metrics.scoring import CostWeightedErrorRate, ErrorEstimate
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.svm.probability import Calibration

_MAX_LISTED_ITEMS = 8
_MIN_PERCENT_RATE = 0.005  # a smaller rate would round to 0 in 100
_UNIFORM_TOLERANCE = 1e-9
_NOTABLE_DUPLICATE_FRACTION = 0.05


def format_headline(result: AnalysisResult, *, is_unbiased: bool = True) -> str:
    """State the error estimate in plain language.

    Parameters
    ----------
    result : AnalysisResult
        With a finished validation.
    is_unbiased : bool
        False if the validation rows also influenced the choice of model.
    """
    assert result.validation is not None
    dataset = result.context.dataset
    estimate = result.validation.estimate
    label = _get_bias_label(result, is_unbiased=is_unbiased)
    if dataset.task == "novelty" and estimate.metric_name == "error":
        denominator, flagged_count, interval_text = _compute_natural_frequency(estimate)
        if label:
            opening = f"{label}: {flagged_count} in {denominator:,} normal rows are"
        else:
            opening = f"Expect about {flagged_count} in {denominator:,} new normal rows to be"
        return f"{opening} flagged as unusual {interval_text}."
    return format_estimate_sentence(estimate, dataset.class_names, label)


def _get_bias_label(result: AnalysisResult, *, is_unbiased: bool) -> str:
    dataset = result.context.dataset
    if dataset.test_overlaps_training and result.validation and result.validation.uses_test_set:
        return "Training error"
    return "" if is_unbiased else get_biased_estimate_label(dataset.tables.training)


def get_biased_estimate_label(training_table: Table) -> str:
    """Return the label of a biased estimate, which depends on edits to `training_table`.

    Parameters
    ----------
    training_table : Table
        The training table, with any manual edits.
    """
    return "On edited rows" if training_table.edits else "Tuning score"


def format_metrics_title(result: AnalysisResult, *, is_unbiased: bool) -> str:
    """Return the title of the performance metrics, which names their rows or their bias.

    Parameters
    ----------
    result : AnalysisResult
    is_unbiased : bool
        False if the validation rows also influenced the choice of model.
    """
    if label := _get_bias_label(result, is_unbiased=is_unbiased):
        return label
    uses_test_set = result.validation is not None and result.validation.uses_test_set
    return "On the test rows" if uses_test_set else "On held-out rows"


def format_shapley_summary(explanation: ShapleyExplanation, result: AnalysisResult) -> str:
    """State the explained row's prediction, the base value and the sign convention.

    Parameters
    ----------
    explanation : ShapleyExplanation
    result : AnalysisResult
        The result that `explanation` was computed from.
    """
    class_names = result.context.dataset.class_names
    subject = f"Row {explanation.row_index + 1:,}"
    value = explanation.decision_value
    base_value = explanation.base_value
    if not class_names:
        return f"{subject} is predicted at {value:.4g}, and a typical row at {base_value:.4g}."
    negative, positive = (
        f"'{truncate_middle(class_names[index])}'" if index >= 0 else "the rest"
        for index in result.context.strategy.get_class_pair(explanation.submodel_index)
    )
    predicted_class = truncate_middle(class_names[int(explanation.prediction)])
    return (
        f"{subject} is predicted as '{predicted_class}'. Its decision value is {value:+.3g}, "
        f"and a typical row's {base_value:+.3g}. Plus favours {positive}, and minus {negative}."
    )


def format_estimate_sentence(
    estimate: ErrorEstimate, class_names: tuple[str, ...], label: str = ""
) -> str:
    """State an error estimate, its confidence interval and the no-information baseline.

    Parameters
    ----------
    estimate : ErrorEstimate
    class_names : tuple of str
        Empty in a regression.
    label : str
        If not empty, it opens the sentence, which then makes no claim about new cases.
    """
    low, high = estimate.interval
    if estimate.metric_name == "rmse":
        opening = f"{label}: predictions are" if label else "Expect predictions to be"
        return (
            f"{opening} off by about {format_amount(estimate.error)} "
            f"({format_amount(low)} to {format_amount(high)}). "
            f"Always answering the mean would be off by {format_amount(estimate.baseline_error)}."
        )
    baseline = f"Always answering '{truncate_middle(class_names[int(estimate.dummy_prediction)])}'"
    if estimate.metric_name == "error":
        denominator, error_count, interval_text = _compute_natural_frequency(estimate)
        opening = f"{label}:" if label else "Expect about"
        error_noun = "error" if error_count == 1 else "errors"
        case_noun = "cases" if label else "new cases"
        return (
            f"{opening} {error_count} {error_noun} in {denominator:,} {case_noun} {interval_text}. "
            f"{baseline} would make {round(denominator * estimate.baseline_error):,}."
        )
    metric_text = (
        f"{estimate.metric_name.replace('-', ' ')} of {format_percent(estimate.error)} "
        f"({format_percent(low)} to {format_percent(high)})"
    )
    opening = f"{label}: a {metric_text}" if label else f"Expect a {metric_text}"
    class_errors = estimate.class_errors[:2]
    if len(class_names) == len(class_errors) and not np.isnan(class_errors).any():
        denominator = 1000 if any(0 < rate < _MIN_PERCENT_RATE for rate in class_errors) else 100
        false_positives, false_negatives = (round(denominator * rate) for rate in class_errors)
        opening += (
            f": it finds {denominator - false_negatives:,} of {denominator:,} "
            f"'{truncate_middle(class_names[1])}' cases, "
            f"and wrongly flags {false_positives} of {denominator:,} others"
        )
    return f"{opening}. {baseline} would score {format_percent(estimate.baseline_error)}."


def _compute_natural_frequency(estimate: ErrorEstimate) -> tuple[int, int, str]:
    """Return a denominator that suits the error rate, the error count, and its interval's text."""
    low, high = estimate.interval
    if estimate.error >= 0.02 or high >= 0.03:
        denominator = 1000 if 0 < estimate.error < _MIN_PERCENT_RATE else 100
    elif high >= 0.003:
        denominator = 1000
    else:
        denominator = 10_000
    low_count = math.floor(denominator * low + 0.25)
    high_count = math.ceil(denominator * high - 0.25)
    return denominator, round(denominator * estimate.error), f"({low_count} to {high_count})"


def format_validation_method(result: AnalysisResult) -> str:
    """State how the error of `result` was estimated.

    Parameters
    ----------
    result : AnalysisResult
        With a finished validation.
    """
    assert result.validation is not None
    dataset = result.context.dataset
    estimate = result.validation.estimate
    sentences = [f"Measured {estimate.method_description}; the range is a 95% confidence interval."]
    if estimate.metric_name == "rmse":
        target_name = truncate_middle(dataset.target.name or "")
        sentences.append(f"It is the RMSE, in the units of '{target_name}'.")
    elif estimate.metric_name != "error" and estimate.unweighted_error is not None:
        sentences.append(f"Unweighted error: {format_percent(estimate.unweighted_error)}.")
    metric = result.context.metric
    if isinstance(metric, CostWeightedErrorRate) and set(metric.costs) != {1}:
        metrics = ClassificationMetrics(
            result.validation.predictions, metric, len(dataset.class_names)
        )
        model_cost = format_amount(metrics.mean_cost * estimate.error)
        baseline_cost = format_amount(metrics.mean_cost * estimate.baseline_error)
        sentences.append(
            f"Mistakes cost {model_cost} a case, against {baseline_cost} with no model."
        )
    has_chance_duplicates = dataset.chance_duplicate_fraction > _NOTABLE_DUPLICATE_FRACTION
    if has_chance_duplicates and not result.validation.uses_test_set:
        sentences.append("Many rows match others by chance, as new ones will, so they count apart.")
    if dataset.schema.weight_column:
        sentences.append(f"Rows count by '{truncate_middle(dataset.schema.weight_column)}'.")
    return " ".join(sentences)


def format_model_summary(result: AnalysisResult) -> str:
    """Describe the model of `result` in one line, with further lines on its decision rule.

    Parameters
    ----------
    result : AnalysisResult
        A result with or without its validation.
    """
    model = result.final_fit.model
    class_names = result.context.dataset.class_names
    lines = [_format_model_line(result)]
    if isinstance(model.decision_rule, Calibration):
        lines.append(_format_calibrated_rule(model.decision_rule, class_names))
    elif model.threshold is not None:
        positive = truncate_middle(class_names[1])
        lines.append(f"It predicts '{positive}' from a decision value of {model.threshold:.3g} up.")
    if model.params.model_spec.task == "novelty":
        lines.append(_format_outlier_summary(result))
    elif result.context.strategy.submodel_count == 1:
        top_words = find_top_word_weights(result.final_fit, 0, _MAX_LISTED_ITEMS)
        if top_words:
            words = compress(top_words.words, top_words.weights > 0)
            effect = "raise the prediction"
            if class_names:
                effect = f"point to '{truncate_middle(class_names[1])}'"
            lines.append(f"Words that most {effect}: {', '.join(words)}")
    return "\n".join(lines)


def _format_model_line(result: AnalysisResult) -> str:
    model = result.final_fit.model
    model_spec = model.params.model_spec
    parts = [str(model.params)]
    if model_spec.has_sparse_solution:
        y = result.final_fit.training_predictions.y_true
        fitted_row_count = np.sum(y == 0) if model_spec.task == "novelty" else y.size
        support_count = model.svm.support_indices.size
        parts.append(f"{support_count:,} support vectors ({support_count / fitted_row_count:.0%})")
    else:
        parts.insert(0, model_spec.label)
    if model.params.selected_feature_count:
        selected_count = np.unique(model.preprocessor.input_indices).size
        input_count = len(result.context.dataset.input_columns)
        parts.append(f"{selected_count:,} of {input_count:,} predictors")
    if model.params.model == "nu-svr":
        parts.append(f"tube ε = {format_number(model.svm.epsilons[0])}")
    margin_width = compute_margin_width(model, 0) if model.svm.biases.size == 1 else None
    if margin_width:
        margin_label = "hard margin" if model_spec.name == "hard-margin" else "margin"
        parts.append(f"{margin_label} {format_number(margin_width)}")
    return " · ".join(parts)


def _format_calibrated_rule(calibration: Calibration, class_names: tuple[str, ...]) -> str:
    has_priors = np.ptp(calibration.prior_ratios) > _UNIFORM_TOLERANCE
    prior_note = " Probabilities are for the prior probabilities." if has_priors else ""
    if len(class_names) == 2:
        positive = truncate_middle(class_names[1])
        threshold = f"{100 * calibration.threshold:.4g}%"
        return f"It predicts '{positive}' where its probability is above {threshold}.{prior_note}"
    if np.ptp(calibration.class_costs) <= _UNIFORM_TOLERANCE:
        return f"It predicts the most probable class.{prior_note}"
    relative_costs = calibration.class_costs / calibration.class_costs.min()
    entries = [
        f"'{truncate_middle(name, 20)}' {format_number(cost)}"
        for name, cost in zip(class_names, relative_costs, strict=True)
    ]
    costs = ", ".join(entries[:_MAX_LISTED_ITEMS])
    if len(entries) > _MAX_LISTED_ITEMS:
        costs += ", …"
    return f"It predicts the class with the largest probability times cost ({costs}).{prior_note}"


def _format_outlier_summary(result: AnalysisResult) -> str:
    dataset = result.context.dataset
    flagged_count = int(result.final_fit.training_predictions.y_pred.sum())
    row_numbers = result.get_top_outlier_row_numbers(_MAX_LISTED_ITEMS)
    prefix = ""
    if dataset.target.name:
        prefix = f"Learnt from '{truncate_middle(dataset.class_names[0])}' alone. "
    return (
        f"{prefix}It flags {flagged_count:,} of the {len(dataset.training):,} rows. "
        f"The most unusual are rows {', '.join(map(str, row_numbers))}."
    )


def format_submodel_summary(details: SubmodelDetails) -> str:
    """Summarize the row counts, support vectors and margin in `details` in one line.

    Parameters
    ----------
    details : SubmodelDetails
        From `describe_submodel`.
    """
    row_order = details.row_table.row_order
    prefix = f"{details.name}: " if details.name else ""
    parts = [f"{prefix}{row_order.size:,} training rows"]
    if details.support_vector_count is not None:
        fraction = details.support_vector_count / details.training_row_count
        parts.append(f"{details.support_vector_count:,} support vectors ({fraction:.0%})")
    if details.margin_width:
        parts.append(f"margin {format_number(details.margin_width)} wide, in scaled units")
    if column := details.row_table.find_column("position"):
        counts = np.bincount(column.values[row_order], minlength=len(column.levels))
        position_counts = zip(counts.tolist(), column.levels, strict=True)
        parts.append(", ".join(f"{count:,} {position}" for count, position in position_counts))
    return " · ".join(parts)


def format_weights_explanation(details: SubmodelDetails) -> str:
    """State how the bias and the weights in `details` give a linear submodel's output.

    Parameters
    ----------
    details : SubmodelDetails
        Of a submodel with a bias.
    """
    if details.positive_class is None:
        return f"The prediction is b = {details.bias:.6g}, plus each predictor times its w."
    return (
        f"The decision value is b = {details.bias:.6g}, plus each predictor times its w. A "
        f"positive one favours '{truncate_middle(details.positive_class)}'."
    )
