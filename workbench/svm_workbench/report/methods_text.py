"""The report's methods paragraph, in the style of a paper, with only the sentences that apply."""

import platform
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from itertools import chain

from svm_engine.config.parameters import KERNELS, MULTICLASS_STRATEGIES
from svm_engine.config.preprocessing_config import RANKING_METHODS, SEARCH_FEATURE_COUNT
from svm_engine.core.text import (
    format_name_list,
    format_number,
    format_percent,
    pluralize,
    truncate_middle,
)
from svm_engine.cross_validation.out_of_fold import CALIBRATION_FOLD_COUNT
from svm_engine.metrics.formatting import format_error_estimate
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.pipeline.training_context import MAXIMUM_MARGIN_PARAMS, TrainingContext
from svm_engine.search.search_result import SearchResult
from svm_workbench.report.report_input import ReportInput

_MODEL_DESCRIPTIONS = {
    "c-svc": "support vector classifier (C-SVC)",
    "nu-svc": "support vector classifier (ν-SVC)",
    "hard-margin": "hard-margin support vector classifier",
    "ls-svm": "least-squares support vector classifier",
    "epsilon-svr": "support vector regression model (ε-SVR)",
    "nu-svr": "support vector regression model (ν-SVR)",
    "ls-svr": "least-squares support vector regression model",
    "one-class": "one-class support vector machine",
}
_SCALING_DESCRIPTIONS = {
    "unit": "were min-max scaled to the range 0 to 1",
    "symmetric": "were min-max scaled to the range -1 to 1",
    "standard": "were standardised to z-scores",
    "common": "were scaled by one common range",
    "none": "were not scaled",
}
_METRIC_DESCRIPTIONS = {  # The metric's name, and the method of its confidence interval.
    "error": ("error rate", "Wilson's"),
    "balanced-error": ("balanced error rate", "combined from the classes' Wilson intervals"),
    "weighted-error": ("weighted error rate", "combined from the classes' Wilson intervals"),
    "rmse": ("root mean squared error", "from a χ² distribution matched to the squared errors"),
}
_LIBRARY_NAMES = ("NumPy", "SciPy", "Numba", "scikit-learn")


def format_methods_paragraph(report_input: ReportInput) -> str:
    """Describe the model, preprocessing, tuning, validation and software in one paragraph."""
    sentences = chain(
        _iter_model_sentences(report_input.result),
        iter_preprocessing_sentences(report_input),
        _iter_weighting_sentences(report_input),
        iter_tuning_sentences(report_input),
        _iter_decision_rule_sentences(report_input),
        _iter_validation_sentences(report_input),
        [_format_software_sentence(report_input)],
    )
    return " ".join(sentences)


def _join_with_and(items: Iterable[str]) -> str:
    """Join the distinct items as "a, b and c"."""
    *leading_items, last_item = dict.fromkeys(items)
    return f"{', '.join(leading_items)} and {last_item}" if leading_items else last_item


def _format_kernel_name(name: str) -> str:
    label = KERNELS[name].label
    return label if label.isupper() else label.lower()


def _iter_model_sentences(result: AnalysisResult) -> Iterator[str]:
    dataset = result.context.dataset
    params = result.final_fit.model.params
    model_name = _MODEL_DESCRIPTIONS.get(
        params.model, f"classifier of the type '{params.model_spec.label}'"
    )
    kernel_text = f"{_format_kernel_name(params.kernel)} kernel"
    if values_text := str(params).partition(", ")[2]:
        kernel_text += f" ({values_text})"
    row_count = len(dataset.training)
    target_name = truncate_middle(dataset.target.name or "")
    purpose = f"predict '{target_name}'"
    if dataset.task == "novelty":
        purpose = "detect outliers"
        if target_name:
            row_count = int((dataset.training.y == 0).sum())
            normal_class = truncate_middle(dataset.class_names[0])
            purpose += f", learning only from those whose '{target_name}' is '{normal_class}'"
    yield (
        f"A {model_name} with the {kernel_text} was fitted on {row_count:,} rows with "
        f"{pluralize(len(dataset.input_columns), 'predictor')} to {purpose}."
    )
    if dataset.task == "classification":
        yield f"The positive class was '{truncate_middle(dataset.class_names[-1])}'."
    if len(dataset.class_names) > 2:
        strategy_label = MULTICLASS_STRATEGIES[result.context.strategy.name].label
        yield (
            f"The {len(dataset.class_names):,} classes were classified by the multiclass strategy "
            f"'{strategy_label}'."
        )
    if not result.final_fit.model.svm.has_converged:
        yield "The fit did not converge."


def iter_preprocessing_sentences(report_input: ReportInput) -> Iterator[str]:
    """Yield a sentence for each preprocessing step that was applied."""
    result = report_input.result
    dataset = result.context.dataset
    preprocessing = dataset.preprocessing
    non_word_columns = [
        column
        for column, is_word in zip(dataset.input_columns, dataset.word_input_mask, strict=True)
        if not is_word
    ]
    column_types = {column.column_type for column in non_word_columns}
    if signals := dataset.tables.training.signal_settings:
        rate_clause = f", sampled at {signals.rate:g} Hz," if signals.rate else ""
        yield (
            f"The recordings{rate_clause} were cut into windows of {signals.window:g} s that "
            f"overlap by {signals.overlap:g}%, and the predictors were their powers in bands of "
            "frequencies."
        )
    if edits := dataset.tables.training.edits:
        yield f"Rows were edited by hand: {edits}."
    for name, categories in preprocessing.category_merges:
        category_list = format_name_list(categories, 10)
        yield f"In '{truncate_middle(name)}', the categories {category_list} were merged."
    if preprocessing.drop_missing:
        yield "Rows with missing values were left out."
    elif any(column.missing_count for column in non_word_columns):
        yield "Missing values were imputed with the median, or with the mode for categories."
    for name, bins in preprocessing.bins:
        yield _format_binning_sentence(name, bins)
    if "category" in column_types:
        yield _format_encoding_sentence(preprocessing.min_category_count)
    if "date" in column_types:
        yield "Dates were counted in days, with month, weekday and hour added where they recur."
    if dataset.word_input_mask.any():
        yield "Each word of the free text became a feature, weighted by TF-IDF."
    if non_word_columns:
        yield _format_scaling_sentence(result.context)
    if selected_count := result.final_fit.model.params.selected_feature_count:
        forced_clause = ""
        if preprocessing.always_included:
            forced_clause = f", as well as {format_name_list(preprocessing.always_included, 10)}"
        ranking_label = RANKING_METHODS[preprocessing.ranking_method].label.lower()
        yield (
            f"The predictors were ranked by {ranking_label}, and the best {selected_count:,} "
            f"kept{forced_clause}."
        )
    is_resampled = result.validation is not None and not result.validation.uses_test_set
    split_clause = ", afresh in each split" if is_resampled else ""
    yield f"Preprocessing was learnt from training rows only{split_clause}."


def _format_binning_sentence(column_name: str, bins: int | tuple[float, ...]) -> str:
    if isinstance(bins, int):
        return f"'{truncate_middle(column_name)}' was cut into {bins} bins of equal size."
    edge_list = _join_with_and(f"{edge:g}" for edge in bins)
    return f"'{truncate_middle(column_name)}' was cut at {edge_list}."


def _format_encoding_sentence(min_category_count: int | None) -> str:
    match min_category_count:
        case 0:
            pooling_clause = ""
        case None:
            pooling_clause = ", pooling any rare ones"
        case _:
            pooling_clause = f", pooling those with fewer than {min_category_count:,} rows"
    return f"Categorical predictors were one-hot encoded{pooling_clause}."


def _format_scaling_sentence(context: TrainingContext) -> str:
    dataset = context.dataset
    has_offset = context.training_data.preprocessor.offset.any()
    preserves_zeros = (
        dataset.training.is_sparse and context.scaling_method != "none" and not has_offset
    )
    sparsity_clause = " (with no shift, so that zeros stay zeros)" if preserves_zeros else ""
    noun = "other predictors" if dataset.word_input_mask.any() else "predictors"
    return f"The {noun} {_SCALING_DESCRIPTIONS[context.scaling_method]}{sparsity_clause}."


def _iter_weighting_sentences(report_input: ReportInput) -> Iterator[str]:
    context = report_input.result.context
    config = report_input.config
    if weight_column := context.dataset.schema.weight_column:
        yield f"Rows were weighted by '{truncate_middle(weight_column)}'."
    if context.dataset.task == "classification" and context.metric.name == "balanced-error":
        yield "The classes were given equal weight."
    if config.class_costs:
        costs = [f"{cost:g} for '{truncate_middle(name)}'" for name, cost in config.class_costs]
        yield f"The misclassification cost was set to {_join_with_and(costs)}."
    if config.class_priors:
        priors = [
            f"{100 * prior:g}% for '{truncate_middle(name)}'" for name, prior in config.class_priors
        ]
        yield f"The prior probability (prevalence) was taken to be {_join_with_and(priors)}."


def iter_tuning_sentences(report_input: ReportInput) -> Iterator[str]:
    """Yield the sentences that say how the hyperparameters were chosen."""
    if report_input.config.use_analytic_params:
        yield "C and ε were worked out from the training rows by formula."
    if report_input.search and report_input.is_chosen_by_search:
        yield from _iter_search_sentences(report_input, report_input.search)
    elif report_input.search:
        yield "The parameters were set by hand, after a grid search."
    elif report_input.result.final_fit.model.params == MAXIMUM_MARGIN_PARAMS:
        yield "So large a C gives the widest margin; nothing was tuned."
    elif report_input.is_unbiased and not report_input.config.use_analytic_params:
        yield "The parameters were fixed, and not tuned for this estimate."


def _iter_search_sentences(report_input: ReportInput, search: SearchResult) -> Iterator[str]:
    context = report_input.result.context
    config = report_input.config
    grids = [grid for grid in (*search.coarse_grids, search.tube_grid) if grid]
    symbols = (axis.parameter.symbol for grid in grids for axis in grid.axes)
    tuned_names = [symbol.replace("Degree", "the degree") for symbol in symbols]
    if len(search.coarse_grids) > 1:
        kernel_list = " or ".join(_format_kernel_name(grid.kernel) for grid in search.coarse_grids)
        tuned_names.append(f"the kernel ({kernel_list})")
    if search.scores_by_feature_count or config.feature_selection == SEARCH_FEATURE_COUNT:
        tuned_names.append("the number of predictors")
    metric_text = _METRIC_DESCRIPTIONS[context.metric.name][0]
    if context.dataset.is_unlabeled:
        metric_text = "false alarms and the acceptance of synthetic outliers"
    method_text = f"in {config.search_folds}-fold cross-validation"
    if context.dataset.validation is not None:
        method_text = f"on {len(context.dataset.validation):,} validation rows"
    if search.is_subsampled:
        max_rows = report_input.result.final_fit.model.params.model_spec.search_max_rows
        method_text += f", on a sample of about {max_rows:,} rows"
    yield (
        f"A grid search of {len(search.candidate_scores):,} parameter combinations chose "
        f"{_join_with_and(tuned_names or ['the model'])}, by the {metric_text} {method_text}."
    )
    if search.round_row_counts:
        first_count, *later_counts = (f"{count:,}" for count in search.round_row_counts)
        yield (
            "The search used successive halving, on as few of those folds as held enough rows: "
            f"every combination was fitted to {first_count} rows, and the best and their "
            f"neighbours to {_join_with_and(later_counts)}."
        )


def _iter_decision_rule_sentences(report_input: ReportInput) -> Iterator[str]:
    context = report_input.result.context
    model = report_input.result.final_fit.model
    if model.calibration:
        yield (
            "Probabilities came from Platt scaling, with sigmoids fitted to decision values of "
            f"{CALIBRATION_FOLD_COUNT} inner folds."
        )
    if context.dataset.task != "classification" or len(context.dataset.class_names) != 2:
        return
    quantity = "probability" if model.calibration else "decision value"
    origin_clause = ""
    if isinstance(report_input.config.threshold, float):
        origin_clause = ", set by hand"
    elif context.tunes_threshold:
        origin_clause = ", the minimum-cost threshold on inner folds"
    threshold = getattr(model.decision_rule, "threshold", 0)
    yield f"The threshold was a {quantity} of {threshold:.3g}{origin_clause}."


def _iter_validation_sentences(report_input: ReportInput) -> Iterator[str]:
    validation = report_input.result.validation
    assert validation is not None
    estimate = validation.estimate
    dataset = report_input.result.context.dataset
    metric_text, interval_method = _METRIC_DESCRIPTIONS[estimate.metric_name]
    is_false_alarm_rate = dataset.task == "novelty" and estimate.metric_name == "error"
    if is_false_alarm_rate:
        metric_text = "proportion of normal rows flagged"
    estimate_text = format_error_estimate(estimate).replace("(", "(95% confidence interval ")
    inflation = validation.predictions.variance_inflation
    if inflation > 1:
        interval_method += f", with the variance multiplied by {inflation:g} as the folds overlap"
    yield (
        f"Measured {estimate.method_description}, the {metric_text} was {estimate_text}; the "
        f"interval is {interval_method}."
    )
    if not is_false_alarm_rate:
        if dataset.class_names:
            prediction = f"'{truncate_middle(dataset.class_names[int(estimate.dummy_prediction)])}'"
            error_text = format_percent(estimate.baseline_error)
        else:
            prediction = "the mean"
            error_text = format_number(estimate.baseline_error)
        yield f"The no-information baseline, which always predicts {prediction}, gave {error_text}."
    if not report_input.is_unbiased and dataset.tables.training.edits:
        yield "This estimate is of the edited rows, and may be optimistically biased for real ones."
    elif not report_input.is_unbiased:
        yield "This is a tuning score, and optimistically biased: the same rows guided the choices."


def _format_software_sentence(report_input: ReportInput) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in _LIBRARY_NAMES)
    seed = report_input.config.seed
    return (
        f"The analysis used SVM Workbench {version('svm-workbench')} (Python "
        f"{platform.python_version()}, {libraries}), with the random seed {seed}."
    )
