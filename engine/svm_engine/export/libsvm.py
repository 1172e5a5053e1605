"""Export of a model file for LIBSVM's `svm-predict`, with a range file for `svm-scale`."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.data.dataset import Dataset
from svm_engine.export.decision_rules import USE_C_SVC_MESSAGE, get_sign_and_threshold
from svm_engine.export.export_result import ExportedFiles, make_sibling_file_name
from svm_engine.export.formatting import (
    format_exact_float,
    get_libsvm_class_labels,
    get_libsvm_indices,
    iter_libsvm_chunks,
)
from svm_engine.export.libsvm_legend import format_legend_csv, needs_legend
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.result import AnalysisResult, FinalFit
from svm_engine.preprocessing.base import NUMERIC_LEVEL
from svm_engine.svm.multiclass import DecisionDAG, OneVsRest

# Prediction depends only on the task, so a model that LIBSVM lacks uses its task's default type.
_SVM_TYPES_BY_TASK = {
    "classification": "c_svc",
    "regression": "epsilon_svr",
    "novelty": "one_class",
}
_SVM_TYPES_BY_MODEL = {"nu-svc": "nu_svc", "nu-svr": "nu_svr"}


def export_libsvm_model(result: AnalysisResult, file_name: str) -> ExportedFiles:
    """Export the final model in LIBSVM's format.

    Parameters
    ----------
    result : AnalysisResult
    file_name : str
        The model file's name.

    Returns
    -------
    ExportedFiles
        The model, the range file and, if features or classes are renumbered, a legend.

    Raises
    ------
    InputError
        If the format cannot represent the model.
    """
    fit = result.final_fit
    dataset = result.context.dataset
    _check_libsvm_exportable(fit.model, dataset)
    libsvm_indices = _assign_feature_indices(fit)
    range_file_name = make_sibling_file_name(file_name, ".range")
    files = {
        file_name: _format_model(fit.model, dataset, libsvm_indices),
        range_file_name: [_format_ranges(fit.model, libsvm_indices)],
    }
    notes = list(_iter_usage_notes(fit.model, file_name, range_file_name))
    if needs_legend(fit, libsvm_indices):
        legend_file_name = make_sibling_file_name(file_name, ".legend.csv")
        files[legend_file_name] = [format_legend_csv(fit, libsvm_indices)]
        notes.append(
            f"{legend_file_name} says what each feature and class number means, and what is "
            "imputed for a missing value."
        )
    return ExportedFiles(files, tuple(notes))


def _check_libsvm_exportable(model: FittedPipeline, dataset: Dataset) -> None:
    strategy = model.svm.strategy
    calibration = model.calibration
    model_spec = model.params.model_spec
    if model_spec.is_instance_based:
        unsupported = f"'{model_spec.label}', which solves a problem for each new row"
        remedy = USE_C_SVC_MESSAGE
    elif dataset.word_input_mask[model.preprocessor.input_indices].any():
        unsupported = "the weighting of words in free text"
        remedy = "Export a Python script instead."
    elif isinstance(strategy, OneVsRest) or (isinstance(strategy, DecisionDAG) and not calibration):
        unsupported = "any way to decide between several classes but votes of pairs"
        remedy = "Choose one-vs-one, or export a Python script."
    elif (
        calibration
        and strategy.class_count > 2
        and not np.allclose([calibration.prior_ratios, calibration.class_costs], 1)
    ):
        unsupported = "costs or class weights that act on the probabilities of several classes"
        remedy = "Turn probabilities off, or export a Python script."
    else:
        return
    raise InputError(f"A LIBSVM model cannot hold {unsupported}. {remedy}")


def _assign_feature_indices(fit: FinalFit) -> Array:
    """Number the features. If none is encoded, each keeps its index under feature selection."""
    preprocessor = fit.model.preprocessor
    if (preprocessor.level_codes == NUMERIC_LEVEL).all():
        # svm-scale mishandles the index 0.
        all_indices = get_libsvm_indices(fit.preprocessed.dataset.input_columns, min_index=1)
        return all_indices[preprocessor.input_indices]
    return np.arange(1, preprocessor.input_indices.size + 1)


def _format_ranges(model: FittedPipeline, libsvm_indices: Array) -> str:
    """Format the range file. It maps the model's center to 0, which saves `svm-scale` digits."""
    lower = model.preprocessor.offset
    scale = model.preprocessor.scale
    if model.svm.center is not None:
        lower = lower + model.svm.center * scale
    ranges = zip(libsvm_indices, lower, lower + scale, strict=True)
    return _join_lines(["x", "0 1", *map(_format_numbers, ranges)])


def _format_model(model: FittedPipeline, dataset: Dataset, libsvm_indices: Array) -> Iterable[str]:
    svm = model.svm
    params = model.params
    is_classifier = dataset.task == "classification"
    sign = 1
    threshold = 0.0
    if is_classifier and svm.strategy.class_count == 2:
        sign, threshold = get_sign_and_threshold(model)
    # In LIBSVM, a positive decision value favors the first class of a pair.
    libsvm_sign = -sign if is_classifier else 1
    biases = svm.biases - svm.kernel.omitted_constant * svm.beta_matrix.sum(axis=1) - threshold
    lines = [
        f"svm_type {_SVM_TYPES_BY_MODEL.get(params.model, _SVM_TYPES_BY_TASK[dataset.task])}",
        f"kernel_type {'polynomial' if params.kernel == 'poly' else params.kernel}",
        *(f"{name} {format_exact_float(value)}" for name, value in params.kernel_values),
        f"nr_class {max(svm.strategy.class_count, 2)}",
        f"total_sv {svm.support_indices.size}",
        f"rho {_format_numbers(-libsvm_sign * biases)}",
    ]
    if is_classifier:
        lines += [
            f"label {_format_numbers(get_libsvm_class_labels(dataset))}",
            *_format_sigmoid_lines(model, sign, threshold),
            f"nr_sv {_format_numbers(svm.support_counts)}",
        ]
    support_vectors = svm.support_vectors
    if svm.center is not None:
        support_vectors = support_vectors - svm.center
    return chain(
        [_join_lines([*lines, "SV"])],
        iter_libsvm_chunks(libsvm_sign * svm.dual_coefficients.T, support_vectors, libsvm_indices),
    )


def _format_sigmoid_lines(model: FittedPipeline, sign: int, threshold: float) -> list[str]:
    """Format the sigmoids for each pair's first class, in the exported decision values."""
    calibration = model.calibration
    if calibration is None:
        return []
    log_prior_ratio = np.log(calibration.prior_ratios[1] / calibration.prior_ratios[0])
    offsets = log_prior_ratio - calibration.offsets - calibration.slopes * threshold
    return [
        f"probA {_format_numbers(sign * calibration.slopes)}",
        f"probB {_format_numbers(offsets)}",
    ]


def _iter_usage_notes(model: FittedPipeline, file_name: str, range_file_name: str) -> Iterator[str]:
    is_multiclass = model.svm.strategy.class_count > 2
    flag = "-b 1 " if is_multiclass and model.calibration else ""
    yield f'Always scale the rows first: svm-scale -r "{range_file_name}" rows.txt > scaled.txt'
    yield f'Then predict: svm-predict {flag}scaled.txt "{file_name}" answers.txt'
    yield "svm-scale keeps six digits, so a row right on a boundary can get the other prediction."
    if is_multiclass and model.calibration:
        yield "LIBSVM's probabilities can differ in the third decimal, and so can settle near ties."
    elif is_multiclass:
        yield "Where votes tie, LIBSVM takes the class listed first, so its prediction can differ."
    elif model.calibration:
        yield "With -b 1, svm-predict adds probabilities, but then ignores costs and the threshold."
    if model.params.model_spec.task == "novelty":
        yield (
            "The prediction 1 means normal and -1 unusual. Some training rows lie on the boundary."
        )


def _format_numbers(values: Iterable[float]) -> str:
    return " ".join(map(format_exact_float, values))


def _join_lines(lines: list[str]) -> str:
    return "\n".join(lines) + "\n"
