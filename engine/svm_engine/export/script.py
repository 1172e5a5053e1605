"""Export of an analysis as a Python script that needs only pandas, NumPy and scikit-learn."""

from collections.abc import Iterable, Iterator

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.core.array_types import Array
from svm_engine.data.samples import Samples
from svm_engine.data.splits import make_inner_cv_splits
from svm_engine.data.table import DataSplits
from svm_engine.export.export_result import ExportedFiles, make_sibling_file_name
from svm_engine.export.formatting import escape_formula_reversibly
from svm_engine.export.script_builder import ScriptBuilder
from svm_engine.export.script_data import export_csv_training_data, export_libsvm_training_data
from svm_engine.export.script_model import add_prediction_code, check_script_exportable
from svm_engine.export.script_preprocessing import (
    add_sparse_preprocessing_code,
    add_table_preprocessing_code,
)
from svm_engine.metrics.scoring import ErrorRate
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.pipeline.training_context import TrainingContext

_DOCSTRING_TEMPLATE = '''\
"""An analysis from SVM Workbench, repeated with pandas, NumPy and scikit-learn.

Run it alone for a cross-validated figure, or with a {} file of new rows for their predictions.
"""'''
_TUNED_WARNING = "This is a search score, so it flatters: the model was chosen on these same rows."
_FIXED_PARAMS_WARNING = (
    "The parameters were given. If they were picked by trying them on these rows, it flatters."
)
_EDITED_WARNING = "These rows were edited by hand, so this may flatter the model on real ones."
_UNSEEN_CATEGORY_CODE = """
    for name in CHECKED:
        if unseen := set(new[name].dropna()) - set(rows[name]):
            print(f"Not among the categories of {name!r}: {sorted(unseen)}", file=sys.stderr)"""


def export_python_script(
    tables: DataSplits, config: AnalysisConfig, result: AnalysisResult, file_name: str
) -> ExportedFiles:
    """Export a script that refits the final model with its selected hyperparameters.

    Parameters
    ----------
    tables : DataSplits
        The tables as read, before categories are merged.
    config : AnalysisConfig
    result : AnalysisResult
    file_name : str
        The script's name.

    Returns
    -------
    ExportedFiles
        The script and its training data, in LIBSVM's format if sparse and otherwise as CSV.

    Raises
    ------
    InputError
        If scikit-learn cannot reproduce the model.
    """
    fit = result.final_fit
    dataset = result.context.dataset
    check_script_exportable(fit.model)
    is_sparse = dataset.training.is_sparse and not dataset.word_input_mask.any()
    data_file_name = make_sibling_file_name(file_name, ".rows.txt" if is_sparse else ".rows.csv")
    data_format = "LIBSVM" if is_sparse else "CSV"
    builder = ScriptBuilder(
        imports={
            "import sys",
            "from pathlib import Path",
            "import numpy as np",
            "import pandas as pd",
        }
    )
    builder.add_constant("DATA", data_file_name, "The training rows, in a file beside this one.")
    if dataset.class_names:
        builder.add_constant(
            "CLASSES", list(dataset.class_names), "An answer is a position in this list."
        )
    fold_numbers = _assign_fold_numbers(dataset.training, config)
    if is_sparse:
        data_chunks = export_libsvm_training_data(builder, dataset, fold_numbers)
        add_sparse_preprocessing_code(builder, fit)
    else:
        data_chunks = export_csv_training_data(builder, tables.training, fit, fold_numbers)
        add_table_preprocessing_code(builder, fit)
    add_prediction_code(builder, fit)
    _add_cross_validation_code(builder, result, config, fold_numbers)
    _add_main_code(builder, result)
    files: dict[str, Iterable[str]] = {
        file_name: [builder.render_script(_DOCSTRING_TEMPLATE.format(data_format))],
        data_file_name: data_chunks,
    }
    return ExportedFiles(
        files, tuple(_iter_usage_notes(result, file_name, data_file_name, data_format))
    )


def _assign_fold_numbers(samples: Samples, config: AnalysisConfig) -> Array:
    """Return each row's 1-based test fold, or 0 for none. Folds respect groups and time order."""
    fold_numbers = np.zeros(len(samples), int)
    splits = make_inner_cv_splits(samples, config.search_folds, config.seed)
    for fold_number, (_, test_indices) in enumerate(splits, 1):
        fold_numbers[test_indices] = fold_number
    return fold_numbers


def _add_cross_validation_code(
    builder: ScriptBuilder, result: AnalysisResult, config: AnalysisConfig, fold_numbers: Array
) -> None:
    context = result.context
    mean_template = "np.average({}, weights=weights[folds > 0])"
    if context.dataset.task == "regression":
        metric_code = mean_template.format("(answers - y)[folds > 0] ** 2") + " ** 0.5"
    else:
        metric_code = mean_template.format("(answers != y)[folds > 0]")
    # With too few rows for a time-ordered split, every row has an ordinary fold.
    is_time_ordered = context.dataset.training.time_ranks is not None and not fold_numbers.all()
    builder.add_block(
        "def cross_validate(rows, y, weights, folds):",
        f"""
        answers = np.zeros_like(y)
        for fold in np.unique(folds[folds > 0]):
            held, known = folds == fold, folds {"<" if is_time_ordered else "!="} fold
            try:
                answers[held] = predict(rows[known], y[known], weights[known], rows[held])
            except ValueError as error:  # such as too few rows of a class
                print(f"Fold {{fold:g}} is left out: {{error}}", file=sys.stderr)
                folds = np.where(held, 0, folds)
        figure = {metric_code}
        print(f"Cross-validated {_format_metric_name(context)}: {{figure:.4g}}")
        print("{_select_bias_warning(result, config)}")""",
    )


def _select_bias_warning(result: AnalysisResult, config: AnalysisConfig) -> str:
    if result.context.dataset.tables.training.edits:
        return _EDITED_WARNING
    model = result.final_fit.model
    if (
        result.search
        or config.use_analytic_params
        or model.params.selected_feature_count
        or model.calibration
        or model.threshold is not None
    ):
        return _TUNED_WARNING
    return _FIXED_PARAMS_WARNING


def _format_metric_name(context: TrainingContext) -> str:
    if context.dataset.is_unlabeled:
        return "share of rows flagged"
    return context.metric.name.replace("-", " ").replace("rmse", "root mean squared error")


def _add_main_code(builder: ScriptBuilder, result: AnalysisResult) -> None:
    dataset = result.context.dataset
    prediction_code = "predict(rows, y, weights, new)"
    used_indices = np.unique(result.final_fit.model.preprocessor.input_indices)
    used_columns = (dataset.input_columns[index] for index in used_indices)
    categorical_names = [column.name for column in used_columns if column.column_type == "category"]
    if categorical_names:
        builder.add_constant(
            "CHECKED", categorical_names, "New rows are checked for unseen categories in these."
        )
    if dataset.class_names:
        escaped_names = [escape_formula_reversibly(name) for name in dataset.class_names]
        constant_name = "CLASSES"
        if escaped_names != list(dataset.class_names):
            constant_name = "SHOWN"
            builder.add_constant(
                constant_name, escaped_names, "So that no spreadsheet sees a formula."
            )
        prediction_code = f"[{constant_name}[k] for k in {prediction_code}]"
    builder.add_block(
        "def main():",
        "rows, y, weights, folds = load(Path(__file__).with_name(DATA))",
        _build_class_weight_code(builder, result.context),
        "if len(sys.argv) < 2:\n    return cross_validate(rows, y, weights, folds)",
        "new = read(sys.argv[1])",
        _UNSEEN_CATEGORY_CODE if categorical_names else "",
        f"answers = {prediction_code}",
        'pd.Series(answers, name="prediction").to_csv(sys.stdout.buffer, index=False)',
    )
    builder.add_block('if __name__ == "__main__":', "main()")


def _build_class_weight_code(builder: ScriptBuilder, context: TrainingContext) -> str:
    samples = context.dataset.training
    if not isinstance(context.metric, ErrorRate):
        return ""
    class_weights = context.metric.compute_class_weights(np.bincount(samples.y, samples.weights))
    if context.dataset.task == "novelty":
        # Only the normal class is fitted, so its sample weights stay unscaled.
        class_weights = class_weights / class_weights[0]
    if np.allclose(class_weights, 1, rtol=1e-12):
        return ""
    builder.add_constant(
        "CLASS_WEIGHTS", class_weights.tolist(), "What a row of each class counts for."
    )
    return "weights = weights * np.array(CLASS_WEIGHTS)[y]"


def _iter_usage_notes(
    result: AnalysisResult, script_name: str, data_name: str, data_format: str
) -> Iterator[str]:
    dataset = result.context.dataset
    yield (
        f"Keep {data_name} beside {script_name}. It holds the training rows as they were "
        "understood."
    )
    yield f'With pandas and scikit-learn, python "{script_name}" prints a cross-validated estimate.'
    yield (
        f"Add the name of a {data_format} file of new rows, written like {data_name}, for their "
        "predictions."
    )
    yield "The script does not search again, so its estimate is not the workbench's."
    yield "It fits with scikit-learn, so a row very near a boundary can get the other prediction."
    if result.final_fit.model.calibration:
        yield (
            "It gives the predictions that follow from the probabilities, but does not print those."
        )
    if edits := dataset.tables.training.edits:
        yield f"Its rows have your edits by hand: {edits}."
    if dataset.X_before_moves is not None:
        yield "It scales by where the rows are now, not by where they were before you moved any."
    if dataset.training.time_gap:
        yield "Its folds follow time, but leave no gap between the past and the future."
