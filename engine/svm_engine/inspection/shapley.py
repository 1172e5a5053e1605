"""Shapley values of one row's decision value, relative to a row of medians and modes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import comb

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import truncate_middle
from svm_engine.data.bag_of_words import WordColumn
from svm_engine.data.table import Column
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.plot_data.grid_evaluator import iter_perturbed_batches
from svm_engine.svm.multiclass import MulticlassStrategy, OneVsRest

_MAX_INDIVIDUAL_INPUTS = 10  # The remaining inputs form one player.
_MAX_SCREENED_INPUTS = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class ShapleyExplanation:
    """Contributions that sum to `decision_value - base_value`.

    They are sorted by decreasing magnitude, except that the group of remaining inputs is last.
    """

    row_index: int  # In the training table.
    input_labels: list[str]
    shapley_values: Array
    base_value: float  # The decision value with every input at its median or mode.
    decision_value: float
    prediction: float
    submodel_index: int  # The submodel that came closest to changing the prediction.


def compute_shapley_explanation(
    result: AnalysisResult, row_index: int, monitor: ProgressMonitor
) -> ShapleyExplanation:
    """Compute exact Shapley values for a row's most influential inputs, and the rest as a group.

    Parameters
    ----------
    result : AnalysisResult
        The fitted model.
    row_index : int
        Index into the training table.
    monitor : ProgressMonitor
        Checked for cancellation.

    Raises
    ------
    InputError
        If the row was not used for training.
    """
    samples = result.context.training_data.samples
    model = result.final_fit.model
    predictions = result.final_fit.training_predictions
    columns = result.context.dataset.input_columns
    matches = (samples.row_indices == row_index).nonzero()[0]
    if matches.size == 0:
        raise InputError(f"Row {row_index + 1:,} is not among the training rows. Choose another.")
    reference_row = model.preprocessor.impute_values
    prediction = predictions.y_pred[matches[0]].item()
    submodel_index = _find_closest_submodel(
        model.svm.strategy, predictions.decision_values[matches[0]], prediction
    )
    X_raw = samples.X_raw[matches].toarray() if samples.is_sparse else samples.X_raw[matches]
    row = model.preprocessor.impute_missing(X_raw)[0]
    changed_inputs = (row != reference_row).nonzero()[0]

    def evaluate_masks(masks: Array) -> Array:
        """Return a decision value per mask, with the masked `changed_inputs` taken from `row`."""
        values = np.where(masks, row[changed_inputs], reference_row[changed_inputs])
        batches = iter_perturbed_batches(
            reference_row, changed_inputs.tolist(), values, is_sparse=samples.is_sparse
        )
        return np.concatenate(
            [model.decision_function(batch, monitor)[:, submodel_index] for batch in batches]
        )

    # Both are indices into changed_inputs.
    used_indices = np.isin(changed_inputs, model.preprocessor.input_indices).nonzero()[0]
    individual_indices = used_indices[:: used_indices.size // _MAX_SCREENED_INPUTS + 1]
    if individual_indices.size > _MAX_INDIVIDUAL_INPUTS:
        # Keep the inputs whose removal alone matters most. The last mask removes none.
        removal_masks = np.arange(changed_inputs.size) != np.append(individual_indices, -1)[:, None]
        removal_values = evaluate_masks(removal_masks)
        ranking = np.argsort(-np.abs(removal_values[:-1] - removal_values[-1]), kind="stable")
        individual_indices = individual_indices[ranking[:_MAX_INDIVIDUAL_INPUTS]]
    individual_count = individual_indices.size
    player_indices = np.full(changed_inputs.size, individual_count)
    player_indices[individual_indices] = np.arange(individual_count)
    labels = [
        _format_input_label(columns[index], row[index])
        for index in changed_inputs[individual_indices]
    ]
    if changed_inputs.size > individual_count:
        labels.append("All the others")
    coalitions = (np.arange(2 ** len(labels))[:, None] >> np.arange(len(labels)) & 1).astype(bool)
    coalition_values = evaluate_masks(coalitions[:, player_indices])
    shapley_values = _compute_shapley_values(coalition_values, coalitions)
    individual_mask = np.arange(shapley_values.size) < individual_count  # The group sorts last.
    order = np.argsort(-np.abs(shapley_values) * individual_mask, kind="stable")
    return ShapleyExplanation(
        row_index=row_index,
        input_labels=[labels[index] for index in order],
        shapley_values=shapley_values[order],
        base_value=coalition_values[0],
        decision_value=coalition_values[-1],
        prediction=prediction,
        submodel_index=submodel_index,
    )


def _find_closest_submodel(
    strategy: MulticlassStrategy, decision_values: Array, prediction: float
) -> int:
    if strategy.submodel_count == 1:
        return 0
    if isinstance(strategy, OneVsRest):
        return int(prediction)
    signs = strategy.code_matrix[:, int(prediction)]
    return int(np.where(signs != 0, decision_values * signs, np.inf).argmin())


def _compute_shapley_values(values: Array, coalitions: Array) -> Array:
    """Average each player's marginal contribution over all orderings.

    Bit p of an index into `values` and `coalitions` says whether player p is a member.
    """
    player_count = coalitions.shape[1]
    shapley_values = []
    for player in range(player_count):
        without_player = (~coalitions[:, player]).nonzero()[0]
        sizes = coalitions[without_player].sum(axis=1)
        weights = 1 / (player_count * comb(player_count - 1, sizes))
        shapley_values.append(
            weights @ (values[without_player + 2**player] - values[without_player])
        )
    return np.array(shapley_values)


def _format_input_label(column: Column, value: float) -> str:
    if isinstance(column, WordColumn):
        return f"“{column.word}”"
    if column.column_type == "number":
        value_text = f"{value:.4g}"
    else:
        value_text = truncate_middle(column.format_value(value), 16)
    return f"{truncate_middle(column.name, 24)} = {value_text}"
