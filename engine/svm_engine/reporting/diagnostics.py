"""Warnings about a result, shared by the window and the command line."""

import numpy as np

from svm_engine.core.solver_status import SolverStatus
from svm_engine.core.text import format_name_list, format_number, truncate_middle
from svm_engine.pipeline.fitted_pipeline import is_wide_dataset
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.pipeline.training_context import MAXIMUM_MARGIN_PARAMS

_MAX_UNSCALED_MAGNITUDE = 30
_MAX_LISTED_CLASSES = 5
_SMALL_C_DIVISOR = 50  # a C this many times below its default scale gets advice


def collect_warnings(result: AnalysisResult) -> list[str]:
    """Return the distinct warnings about `result`, the most urgent first.

    Parameters
    ----------
    result : AnalysisResult
        A result with or without its validation.
    """
    warnings = [
        *result.context.dataset.ambiguities,
        *_collect_convergence_warnings(result),
        *_collect_shift_warnings(result),
        *_collect_fit_warnings(result),
        *_collect_validation_warnings(result),
        *_collect_data_warnings(result),
    ]
    return list(dict.fromkeys(warnings))


def is_no_better_than_baseline(result: AnalysisResult) -> bool:
    """Return whether the error's confidence interval reaches a constant prediction's error.

    Parameters
    ----------
    result : AnalysisResult
        Without a validation, the result is False.
    """
    estimate = result.validation.estimate if result.validation else None
    return estimate is not None and estimate.interval[1] >= estimate.baseline_error > 0


def is_tuned_on_wide_data(result: AnalysisResult) -> bool:
    """Return whether a classifier was tuned on wide data without feature selection.

    Parameters
    ----------
    result : AnalysisResult
        A result with or without its validation.
    """
    return bool(
        result.search
        and is_wide_dataset(result.context.dataset)
        and result.context.dataset.task == "classification"
        and not result.final_fit.model.params.selected_feature_count
    )


def _collect_convergence_warnings(result: AnalysisResult) -> list[str]:
    validation_status = result.validation.status if result.validation else SolverStatus.CONVERGED
    for subject, status in (
        ("The fit", result.final_fit.model.svm.status),
        ("A fit in the check", validation_status),
    ):
        if status is not SolverStatus.CONVERGED:
            advice = _format_convergence_advice(result, status)
            return [f"{subject} did not converge: {status.value}. {advice}"]
    return []


def _collect_shift_warnings(result: AnalysisResult) -> list[str]:
    warnings = []
    for table_name, shifts in result.context.dataset.distribution_shifts.items():
        column_names = format_name_list((shift.column.name for shift in shifts), 4)
        warnings.append(
            f"The rows of {table_name} differ from the training rows in {column_names}. "
            "A model may fail on rows unlike those it learnt from."
        )
    return warnings


def _collect_fit_warnings(result: AnalysisResult) -> list[str]:
    context = result.context
    model = result.final_fit.model
    model_spec = model.params.model_spec
    warnings = []
    if model_spec.task == "regression" and model.svm.support_indices.size == 0:
        epsilon = format_number(model.svm.epsilons[0])
        target_span = format_number(np.ptp(result.final_fit.training_predictions.y_true))
        warnings.append(
            f"The tube holds every row, so the model is a constant: ε is {epsilon}, "
            f"and the target spans {target_span}. Lower ε."
        )
    if model.calibration and not model.calibration.slopes.any():
        warnings.append("Held-out decision values say nothing, so every row gets one probability.")
    if model.params == MAXIMUM_MARGIN_PARAMS and is_wide_dataset(context.dataset):
        warnings.append(
            "With far more inputs than rows, tuning does more harm than good. "
            "This is the linear model with the widest margin."
        )
    if is_tuned_on_wide_data(result):
        warnings.append(
            "With far more inputs than rows, a search mostly fits noise. The linear model with "
            "the widest margin usually does better."
        )
    is_multiclass = len(context.dataset.class_names) > 2
    if is_multiclass and context.strategy.name != context.requested_strategy_name:
        warnings.append("With so many classes, each has one machine against all the others.")
    if result.search and result.search.is_subsampled:
        warnings.append(
            f"To save time, the search used about {model_spec.search_max_rows:,} of the rows. "
            "The model uses them all."
        )
    return warnings


def _collect_data_warnings(result: AnalysisResult) -> list[str]:
    dataset = result.context.dataset
    warnings = []
    input_indices = result.context.training_data.preprocessor.input_indices
    features_per_input = np.bincount(input_indices, minlength=dataset.word_input_mask.size)
    constant_indices = (~dataset.word_input_mask & (features_per_input == 0)).nonzero()[0]
    if constant_indices.size:
        names = format_name_list(dataset.input_columns[index].name for index in constant_indices)
        subset_name = "normal" if dataset.task == "novelty" else "training"
        warnings.append(f"Left out because constant in the {subset_name} rows: {names}.")
    if dataset.task == "regression":
        warnings += _collect_target_outlier_warnings(result)
    if dataset.task == "classification" and result.validation:
        min_class_size = max(min(result.validation.fold_count, 10), 5)
        small_classes = [
            f"'{truncate_middle(name)}' ({size})"
            for name, size in dataset.target.class_counts.items()
            if size < min_class_size
        ]
        if small_classes:
            names = ", ".join(small_classes[:_MAX_LISTED_CLASSES])
            warnings.append(
                f"Too few rows to have some in every fold: {names}. They still "
                "count, but say little about their class. Add rows, or merge classes."
            )
    return [*warnings, *dataset.warnings]


def _collect_target_outlier_warnings(result: AnalysisResult) -> list[str]:
    samples = result.context.training_data.samples
    outlier_indices = result.context.target_outlier_indices
    if outlier_indices.size == 0:
        return []
    row_number = samples.row_indices[outlier_indices[0]] + 1
    target_text = format_number(samples.y[outlier_indices[0]])
    if outlier_indices.size > 1:
        target_text += f" (and {outlier_indices.size - 1:,} more)"
    return [
        f"Row {row_number} has a target of {target_text}, far "
        "from the rest, which weighs heavily in the error. Check that it is no mistake."
    ]


def _format_convergence_advice(result: AnalysisResult, status: SolverStatus) -> str:
    if status is SolverStatus.NO_MARGIN:
        return "Raise ν."
    preprocessed = result.final_fit.preprocessed
    magnitudes = abs(preprocessed.X).max(axis=0)
    if not isinstance(magnitudes, np.ndarray):
        magnitudes = magnitudes.toarray()
    if result.context.scaling_method == "none" and magnitudes.max() > _MAX_UNSCALED_MAGNITUDE:
        input_index = preprocessed.preprocessor.input_indices[magnitudes.argmax()]
        name = result.context.dataset.input_columns[input_index].name
        return f"'{name}' reaches {format_number(magnitudes.max())}: scale the inputs."
    if result.final_fit.model.params.regularization == np.inf:
        return "Whether the classes can be separated is undecided. Use a model with C."
    return "Try a simpler model: a smaller C, γ or degree, or a larger ν."


def _collect_validation_warnings(result: AnalysisResult) -> list[str]:
    validation = result.validation
    if validation is None:
        return []
    dataset = result.context.dataset
    estimate = validation.estimate
    warnings = []
    if dataset.test_overlaps_training:
        warnings.append("The test file repeats training rows. Remove them, or check without it.")
    if dataset.task == "classification":
        class_sizes = np.bincount(validation.predictions.y_true, minlength=len(dataset.class_names))
        missing_classes = [
            name for name, size in zip(dataset.class_names, class_sizes, strict=False) if not size
        ]
        if missing_classes:
            subject = "The test file has" if validation.uses_test_set else "The held-out rows have"
            names = format_name_list(missing_classes)
            warnings.append(f"{subject} no {names}, so the figure leaves that out.")
    nu = result.final_fit.model.params.regularization
    is_false_alarm_rate = dataset.task == "novelty" and estimate.metric_name == "error"
    if is_false_alarm_rate and estimate.interval[0] > 2 * nu:
        warnings.append(
            "New rows are flagged far more often than ν: the contour hugs the training rows. "
            "Lower γ, or add rows."
        )
    if estimate.has_constant_predictions and estimate.error > 0:
        warnings.append(
            "Every held-out row got the same answer, which is no better than having no model. "
            f"{_explain_constant_predictions(result)}"
        )
    elif is_no_better_than_baseline(result):
        qualifier = "no" if estimate.error >= estimate.baseline_error else "not clearly"
        warning = f"This model is {qualifier} better than always giving the same answer."
        if advice := _format_c_scale_advice(result):
            warning += f" {advice}"
        warnings.append(warning)
    return warnings


def _explain_constant_predictions(result: AnalysisResult) -> str:
    if advice := _format_c_scale_advice(result):
        return advice
    if result.context.scaling_method == "none":
        return "The inputs are not scaled, or the parameters do not suit them."
    if result.final_fit.model.threshold is not None:
        return "The threshold leaves no other."
    if result.context.metric.name == "weighted-error":
        return "The costs and future shares may leave no other choice."
    return "The inputs may say little, or the parameters do not suit them."


def _format_c_scale_advice(result: AnalysisResult) -> str:
    params = result.final_fit.model.params
    if result.search or "C" not in params.model_spec.target_unit_parameters:
        return ""
    c_scale = result.context.get_parameter_scales(params.model)["C"]
    if params.regularization < c_scale / _SMALL_C_DIVISOR:
        suggestion = format_number(c_scale)
        return f"C is in the target's units: try about {suggestion}, or let the search set it."
    return ""
