"""Slack variables in the coordinates of a boundary plot."""

from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.inspection.submodel_details import SubmodelDetails
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.plot_data.boundary_types import BoundaryPlotData


@dataclass(frozen=True, eq=False)
class SlackPlotData:
    """The plotted rows that have nonzero slack.

    Attributes
    ----------
    xy : ndarray of shape (point_count, 2)
    slack_values : ndarray of shape (point_count,)
    end_points : ndarray of shape (point_count, 2) or None
        Where each row's slack would be zero; None if the plot's axes cannot show that exactly.
    """

    xy: Array
    slack_values: Array
    end_points: Array | None


def build_slack_plot_data(
    plot_data: BoundaryPlotData,
    result: AnalysisResult,
    details: SubmodelDetails,
    submodel_index: int,
) -> SlackPlotData | None:
    """Locate the slack of each plotted row.

    Parameters
    ----------
    plot_data : BoundaryPlotData
        The plot to overlay.
    result : AnalysisResult
        The plotted result.
    details : SubmodelDetails
        The submodel's per-row values.
    submodel_index : int
        The submodel that `details` describes.

    Returns
    -------
    SlackPlotData or None
        None if the model has no slack variables, or the plot shows a density.
    """
    slack_column = details.row_table.find_column("slack")
    if slack_column is None or plot_data.density:
        return None
    context = result.context
    predictions = result.final_fit.training_predictions
    if context.dataset.task == "regression":
        signs = np.sign(predictions.y_pred - predictions.y_true)
    else:
        signs = context.strategy.encode_targets(submodel_index, predictions.y_true)
    indices = np.searchsorted(predictions.row_indices, plot_data.points.row_indices)
    signed_slack = (signs * slack_column.values)[indices]
    nonzero_mask = signed_slack != 0
    xy = plot_data.points.xy[nonzero_mask]
    signed_slack = signed_slack[nonzero_mask]
    direction = _compute_slack_direction(plot_data, result, submodel_index)
    end_points = None if direction is None else xy + signed_slack[:, None] * direction
    return SlackPlotData(xy, np.abs(signed_slack), end_points)


def _compute_slack_direction(
    plot_data: BoundaryPlotData, result: AnalysisResult, submodel_index: int
) -> Array | None:
    """Return the displacement in plot coordinates that offsets one unit of slack."""
    model = result.final_fit.model
    is_regression = result.context.dataset.task == "regression"
    if plot_data.plot_type in ("curve", "projection"):
        return np.array([0, 1] if plot_data.plot_type == "curve" or is_regression else [1, 0])
    is_single_hyperplane = model.params.kernel == "linear" and model.svm.biases.size == 1
    feature_names = result.final_fit.preprocessed.feature_names
    axis_labels = {plot_data.x_axis.label, plot_data.y_axis.label}
    if is_regression or not is_single_hyperplane or set(feature_names) != axis_labels:
        return None
    w = model.svm.compute_hyperplane(submodel_index)[0]
    direction = w * model.preprocessor.scale / (w @ w or np.inf)
    return direction if feature_names[0] == plot_data.x_axis.label else direction[::-1]
