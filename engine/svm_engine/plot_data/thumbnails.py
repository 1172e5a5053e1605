"""Low-resolution plots of any method's predictions, on common axes for comparison."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.data.table import Column, SparseColumn
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.plot_data.boundary_types import (
    BoundaryPlotData,
    DecisionSurface,
    ScatterData,
    build_plot_axis,
    compute_axis_positions,
    compute_bin_centers,
    compute_padded_extent,
)
from svm_engine.plot_data.grid_evaluator import iter_perturbed_batches, snap_to_levels
from svm_engine.plot_data.projection_directions import sort_inputs_by_relevance

_RESOLUTION = 56
_MAX_POINTS = 300
_MAX_CANDIDATE_INPUTS = 12


@dataclass(frozen=True, eq=False)
class ThumbnailGrid:
    """The axes and points that the thumbnails of all compared methods have in common."""

    context: TrainingContext
    input_indices: list[int]  # One or two.
    base_plot_data: BoundaryPlotData

    @classmethod
    def from_context(cls, context: TrainingContext) -> Self:
        """Select the most relevant inputs, continuous ones first, and a sample of rows."""
        data = context.training_data
        columns = context.dataset.input_columns
        ranked_inputs = list(dict.fromkeys(sort_inputs_by_relevance(data).tolist()))
        candidates = ranked_inputs[:_MAX_CANDIDATE_INPUTS]
        input_indices = sorted(candidates, key=lambda index: not _is_continuous(columns[index]))[:2]
        indices = np.random.default_rng(0).permutation(len(data.samples))[:_MAX_POINTS]
        labels = data.samples.y[indices]
        value_range = (float(data.samples.y.min()), float(data.samples.y.max()))
        is_regression = context.dataset.task == "regression"
        x_axis = build_plot_axis(columns[input_indices[0]])
        x_positions = compute_axis_positions(data, input_indices[0], indices)
        if len(input_indices) == 2:
            y_axis = build_plot_axis(columns[input_indices[1]])
            y_positions = compute_axis_positions(data, input_indices[1], indices)
            if is_regression:
                labels = (labels - value_range[0]) / np.ptp(value_range)
        else:
            y_axis = replace(x_axis, label=context.dataset.target.name or "")
            y_positions = labels
            if is_regression:
                labels = np.zeros(indices.size, int)
        xy = np.column_stack((x_positions, y_positions))
        caption = f"Across: {x_axis.label}. Upwards: {y_axis.label}."
        if np.unique(data.preprocessor.input_indices).size > 2:
            caption += (
                " These are slices, with the other predictors at their medians. Rows lie off them."
            )
        empty_mask = np.zeros(indices.size, bool)
        base_plot_data = BoundaryPlotData(
            plot_type="slice",
            caption=caption,
            x_axis=x_axis,
            y_axis=y_axis,
            points=ScatterData(
                xy=xy,
                labels=labels,
                support_mask=empty_mask,
                error_mask=empty_mask,
                row_indices=data.samples.row_indices[indices],
            ),
            surface=DecisionSurface(extent=compute_padded_extent(xy), value_range=value_range),
        )
        return cls(context, input_indices, base_plot_data)

    def build_plot_data(self, predict: Callable[[FeatureMatrix], Array]) -> BoundaryPlotData:
        """Build the thumbnail of one method.

        Parameters
        ----------
        predict : callable
            Maps raw rows of shape (row_count, input_count) to predictions of shape (row_count,).
        """
        data = self.context.training_data
        surface = self.base_plot_data.surface
        has_one_input = len(self.input_indices) == 1
        if has_one_input:
            grid_x = compute_bin_centers(*surface.extent[:2], 4 * _RESOLUTION)
            positions = [grid_x]
        else:
            grid_x = compute_bin_centers(*surface.extent[:2], _RESOLUTION)
            grid_y = compute_bin_centers(*surface.extent[2:], _RESOLUTION)
            positions = [np.tile(grid_x, _RESOLUTION), np.repeat(grid_y, _RESOLUTION)]
        columns = [data.dataset.input_columns[index] for index in self.input_indices]
        batches = iter_perturbed_batches(
            data.preprocessor.impute_values,
            self.input_indices,
            np.column_stack(list(map(snap_to_levels, columns, positions, strict=True))),
            is_sparse=data.samples.is_sparse,
        )
        y_pred = np.concatenate([predict(batch) for batch in batches]).reshape(-1, grid_x.size)
        if self.context.dataset.task != "regression":
            surface = replace(surface, class_regions=y_pred)
        elif has_one_input:
            surface = replace(surface, boundary_line=np.column_stack((grid_x, y_pred[0])))
        else:
            color_values = (y_pred - surface.value_range[0]) / np.ptp(surface.value_range)
            surface = replace(surface, color_values=np.clip(color_values, 0, 1))
        return replace(self.base_plot_data, surface=surface)


def _is_continuous(column: Column) -> bool:
    """Return whether the column has enough distinct values for its points not to overlap."""
    return (
        column.column_type != "category"
        and not isinstance(column, SparseColumn)
        and column.distinct_count > 10
    )
