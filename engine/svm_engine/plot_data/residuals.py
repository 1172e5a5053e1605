"""Data of a regression's actual-versus-predicted and residual plots."""

from dataclasses import dataclass

import numpy as np

from svm_engine.config.row_selection import RowPositions
from svm_engine.config.view_options import Extent
from svm_engine.core.array_types import Array
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.plot_data.boundary_types import compute_padded_extent
from svm_engine.plot_data.density import MAX_SCATTER_POINTS, DensityMap, estimate_density
from svm_engine.plot_data.histogram import get_predictions_by_split, get_split_table_name


@dataclass(frozen=True, eq=False, kw_only=True)
class ResidualScatter:
    """One scatter plot, drawn as a density if it has many rows."""

    row_positions: RowPositions
    extent: Extent
    points: Array  # Shape (point_count, 2): all rows, or only the isolated rows of `density`.
    density: DensityMap | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class ResidualPlotData:
    """Actual values and residuals, both with the predictions on the x axis."""

    split_name: str  # "Training", "Validation", "Held out" or "Test"
    actual_scatter: ResidualScatter
    residual_scatter: ResidualScatter
    epsilon: float | None


def build_residual_plots(result: AnalysisResult) -> ResidualPlotData:
    """Build both plots from the least biased data split that has predictions.

    Parameters
    ----------
    result : AnalysisResult
        A regression result.
    """
    splits = get_predictions_by_split(result)
    split_name, predictions = [
        (name, split) for name, split in splits.items() if split is not None
    ][-1]
    model = result.final_fit.model
    epsilon = float(model.svm.epsilons[0]) if model.params.model_spec.has_sparse_solution else None
    actual_xy = np.column_stack((predictions.y_pred, predictions.y_true))
    residual_xy = np.column_stack((predictions.y_pred, predictions.y_true - predictions.y_pred))
    low = actual_xy.min()
    high = actual_xy.max()
    limit = max(np.abs(residual_xy[:, 1]).max(), epsilon or 0)

    def build_scatter(xy: Array, bottom: float, top: float) -> ResidualScatter:
        positions = RowPositions(get_split_table_name(split_name), predictions.row_indices, xy)
        extent = compute_padded_extent(np.array([[low, bottom], [high, top]]))
        if len(xy) <= MAX_SCATTER_POINTS:
            return ResidualScatter(row_positions=positions, extent=extent, points=xy)
        density = estimate_density(xy, np.zeros(len(xy), np.intp), extent)
        points = xy[density.isolated_indices]
        return ResidualScatter(
            row_positions=positions, extent=extent, points=points, density=density
        )

    return ResidualPlotData(
        split_name=split_name,
        actual_scatter=build_scatter(actual_xy, low, high),
        residual_scatter=build_scatter(residual_xy, -limit, limit),
        epsilon=epsilon,
    )
