"""Details of one submodel: linear coefficients, margin width, and per-row dual variables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.result import FinalFit
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.svm.svr import compute_robust_std

_MARGIN_POSITIONS = (
    "outside the margin",
    "on the margin",
    "inside the margin",
    "on the wrong side",
)
_TUBE_POSITIONS = ("inside the tube", "on the tube", "above the tube", "below the tube")
_CONTOUR_POSITIONS = ("inside the contour", "on the contour", "outside the contour")
_MAX_PROBABILITY_COLUMNS = 12  # With more classes, only the predicted class's is listed.


@dataclass(frozen=True, eq=False, kw_only=True)
class ResultColumn:
    """One column of a `ResultTable`."""

    key: str
    header: str
    values: Array
    levels: Sequence[str] = ()  # If not empty, `values` are indices into it.
    help_text: str = ""

    def get_value(self, row_index: int) -> str | float:
        value = self.values[row_index]
        return self.levels[value] if self.levels else value.item()

    def format_cell(self, row_index: int) -> str:
        value = self.get_value(row_index)
        if not isinstance(value, float):
            return str(value)
        # Adding 0.0 turns -0.0 into 0.0.
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value + 0.0:.4g}"


@dataclass(frozen=True, eq=False)
class ResultTable:
    """Columns of equal length."""

    columns: tuple[ResultColumn, ...]
    row_order: Array  # The indices of the rows to list, the most relevant first.

    def find_column(self, key: str) -> ResultColumn | None:
        return next((column for column in self.columns if column.key == key), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class SubmodelDetails:
    """The solution of one subproblem. Fields that do not apply to the model are None."""

    name: str  # Empty if there is only one submodel.
    positive_class: str | None  # The class that a positive decision value favors.
    training_row_count: int
    support_vector_count: int | None
    margin_width: float | None  # In scaled units.
    weight_table: ResultTable | None
    bias: float | None  # Goes with the weights in the inputs' original units.
    row_table: ResultTable


def compute_margin_width(model: FittedPipeline, submodel_index: int) -> float | None:
    """Return 2 / ‖w‖ in scaled units, or None if the model has no geometric margin.

    Parameters
    ----------
    model : FittedPipeline
        The fitted model.
    submodel_index : int
        The binary classifier.
    """
    squared_norm = model.svm.squared_norms[submodel_index]
    params = model.params
    if params.model_spec.has_margins and params.kernel != "sigmoid" and squared_norm > 0:
        return 2 / math.sqrt(squared_norm)
    return None


def describe_submodel(
    context: TrainingContext, fit: FinalFit, submodel_index: int
) -> SubmodelDetails:
    """Collect the coefficients and per-row values of one submodel.

    Parameters
    ----------
    context : TrainingContext
        The training data.
    fit : FinalFit
        The model and its training predictions.
    submodel_index : int
        The submodel; 0 unless the problem is multiclass.
    """
    model = fit.model
    strategy = context.strategy
    class_names = context.dataset.class_names
    beta = fit.get_dual_coefficients(submodel_index)
    has_dual_solution = not model.params.model_spec.is_instance_based
    y = strategy.encode_targets(submodel_index, fit.training_predictions.y_true)
    weight_table = None
    bias = None
    if has_dual_solution and model.params.kernel == "linear":
        weight_table, bias = _build_weight_table(fit, submodel_index)
    match context.dataset.task:
        case "classification":
            row_table = _build_classification_table(context, fit, submodel_index, beta)
        case "regression":
            row_table = _build_regression_table(context, fit, beta)
        case "novelty":
            row_table = _build_novelty_table(context, fit, beta)
    return SubmodelDetails(
        name=context.submodel_names[submodel_index] if strategy.submodel_count > 1 else "",
        positive_class=class_names[strategy.get_class_pair(submodel_index)[1]]
        if class_names
        else None,
        training_row_count=int(np.count_nonzero(y)) if class_names else y.size,
        support_vector_count=int(np.count_nonzero(beta)) if has_dual_solution else None,
        margin_width=compute_margin_width(model, submodel_index),
        weight_table=weight_table,
        bias=bias,
        row_table=row_table,
    )


def _build_weight_table(fit: FinalFit, submodel_index: int) -> tuple[ResultTable, float]:
    """Return the table of coefficients, and the bias in the inputs' original units."""
    model = fit.model
    scaled_weights, scaled_bias = model.svm.compute_hyperplane(submodel_index)
    weights = scaled_weights / model.preprocessor.scale
    columns = (
        ResultColumn(
            key="input",
            header="Predictor",
            values=np.arange(weights.size),
            levels=fit.preprocessed.feature_names,
        ),
        ResultColumn(
            key="weight",
            header="w",
            values=weights,
            help_text="What one more unit of this predictor adds.",
        ),
        ResultColumn(
            key="scaled",
            header="w, scaled",
            values=scaled_weights,
            help_text="For the scaled predictor. Compare predictors by this.",
        ),
    )
    order = np.argsort(-np.abs(scaled_weights), kind="stable")
    return ResultTable(columns, order), scaled_bias - float(weights @ model.preprocessor.offset)


def _build_classification_table(
    context: TrainingContext, fit: FinalFit, submodel_index: int, beta: Array
) -> ResultTable:
    predictions = fit.training_predictions
    class_names = context.dataset.class_names
    signs = context.strategy.encode_targets(submodel_index, predictions.y_true)
    values = predictions.decision_values[:, submodel_index]
    columns = [
        _build_row_number_column(context),
        ResultColumn(key="actual", header="Actual", values=predictions.y_true, levels=class_names),
        ResultColumn(
            key="predicted", header="Predicted", values=predictions.y_pred, levels=class_names
        ),
        *_build_probability_columns(fit, class_names),
        ResultColumn(key="decision", header="Decision value", values=values),
    ]
    if fit.model.params.model_spec.has_margins:
        violations = _zero_within_tolerance(1 - signs * values, 2 * context.solver_options.tol)
        position_codes = np.sign(violations).astype(int) + 1 + (signs * values < 0)
        columns += _build_dual_columns(signs * beta, violations, position_codes, _MARGIN_POSITIONS)
    return ResultTable(tuple(columns), signs.nonzero()[0])


def _build_regression_table(context: TrainingContext, fit: FinalFit, beta: Array) -> ResultTable:
    predictions = fit.training_predictions
    residuals = predictions.y_true - predictions.y_pred
    columns = [
        _build_row_number_column(context),
        ResultColumn(key="actual", header="Actual", values=predictions.y_true),
        ResultColumn(key="predicted", header="Predicted", values=predictions.y_pred),
        ResultColumn(
            key="residual", header="Residual", values=residuals, help_text="Actual less predicted."
        ),
    ]
    if fit.model.params.model_spec.has_sparse_solution:
        target_scale = compute_robust_std(predictions.y_true, predictions.weights)
        tol = 2 * context.solver_options.tol * target_scale
        violations = _zero_within_tolerance(np.abs(residuals) - fit.model.svm.epsilons[0], tol)
        position_codes = np.sign(violations).astype(int) + 1 + ((violations > 0) & (residuals < 0))
        columns += _build_dual_columns(np.abs(beta), violations, position_codes, _TUBE_POSITIONS)
    return ResultTable(tuple(columns), np.arange(residuals.size))


def _build_novelty_table(context: TrainingContext, fit: FinalFit, beta: Array) -> ResultTable:
    predictions = fit.training_predictions
    class_names = context.dataset.class_names
    order = fit.outlier_order
    values = predictions.decision_values[:, 0]
    columns = [
        ResultColumn(
            key="rank",
            header="Rank",
            values=np.argsort(order) + 1,
            help_text="1 is the most unusual row.",
        ),
        _build_row_number_column(context),
    ]
    if not context.dataset.is_unlabeled:
        columns.append(
            ResultColumn(
                key="actual", header="Actual", values=predictions.y_true, levels=class_names
            )
        )
    position_codes = np.where(values < 0, 2, beta > 0)
    columns += [
        ResultColumn(
            key="predicted",
            header="Predicted",
            values=predictions.y_pred,
            levels=("normal", "unusual"),
        ),
        ResultColumn(
            key="decision",
            header="Decision value",
            values=values,
            help_text="Negative for an unusual row.",
        ),
        *_build_dual_columns(beta, -values, position_codes, _CONTOUR_POSITIONS),
    ]
    return ResultTable(tuple(columns), order)


def _build_row_number_column(context: TrainingContext) -> ResultColumn:
    row_numbers = context.training_data.samples.row_indices + 1
    return ResultColumn(
        key="row", header="Row", values=row_numbers, help_text="As numbered in the table."
    )


def _build_probability_columns(fit: FinalFit, class_names: tuple[str, ...]) -> list[ResultColumn]:
    if fit.model.calibration is None:
        return []
    probabilities = fit.model.calibration.predict_proba(fit.training_predictions.decision_values)
    if len(class_names) > _MAX_PROBABILITY_COLUMNS:
        values = probabilities[np.arange(len(probabilities)), fit.training_predictions.y_pred]
        return [ResultColumn(key="probability", header="P(predicted)", values=values)]
    if len(class_names) == 2:
        header = f"P({truncate_middle(class_names[1], 20)})"
        return [ResultColumn(key="probability", header=header, values=probabilities[:, 1])]
    return [
        ResultColumn(
            key=f"probability of {name}", header=f"P({truncate_middle(name, 20)})", values=values
        )
        for name, values in zip(class_names, probabilities.T, strict=True)
    ]


def _zero_within_tolerance(values: Array, tol: float) -> Array:
    return np.where(np.abs(values) <= tol, 0.0, values)


def _build_dual_columns(
    alpha: Array, violations: Array, position_codes: Array, position_names: tuple[str, ...]
) -> list[ResultColumn]:
    return [
        ResultColumn(
            key="alpha",
            header="α",
            values=alpha,
            help_text="The row's pull on the model. Zero if it has none.",
        ),
        ResultColumn(
            key="slack",
            header="Slack",
            values=np.maximum(violations, 0),
            help_text="How far it lies past its limit.",
        ),
        ResultColumn(
            key="position", header="Position", values=position_codes, levels=position_names
        ),
    ]
