"""Data of the main plot: a decision boundary, a fitted curve or surface, or a contour."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Literal

import numpy as np

from svm_engine.config.view_options import ViewOptions
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import truncate_middle
from svm_engine.pipeline.result import FinalFit
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.plot_data.boundary_types import (
    BoundaryPlotData,
    DecisionSurface,
    PlotAxis,
    ScatterData,
    build_plot_axis,
    compute_axis_positions,
    compute_bin_centers,
    compute_clip_limit,
    compute_padded_extent,
    make_vertical_lines,
)
from svm_engine.plot_data.density import MAX_SCATTER_POINTS, estimate_density, find_points_in_extent
from svm_engine.plot_data.grid_evaluator import (
    GridEvaluator,
    build_tube_outline,
    get_threshold_and_margin_levels,
    select_grid_resolutions,
)
from svm_engine.plot_data.projection_directions import (
    project_on_residual_component,
    sort_inputs_by_relevance,
)

_MAX_SLICE_INPUTS = 1000
_PROJECTION_RESOLUTION = 2000


def build_boundary_plot(
    context: TrainingContext,
    fit: FinalFit,
    view: ViewOptions,
    monitor: ProgressMonitor,
    resolution_index: int = -1,
) -> BoundaryPlotData:
    """Compute the plot of a fitted model and its training rows.

    Parameters
    ----------
    context : TrainingContext
        The training data.
    fit : FinalFit
        The model and its training predictions.
    view : ViewOptions
        The extent, submodel and slice to show.
    monitor : ProgressMonitor
        Checked for cancellation.
    resolution_index : int, default=-1
        Index into `select_grid_resolutions(fit.model)`. The default is the finest grid.

    Returns
    -------
    BoundaryPlotData
        With a density in place of points if more than `MAX_SCATTER_POINTS` rows are in view.
    """
    resolution = select_grid_resolutions(fit.model)[resolution_index]
    builder = _BoundaryBuilder(
        context=context, fit=fit, view=view, resolution=resolution, monitor=monitor
    )
    return _limit_point_count(builder.build_plot_data(), monitor)


def _limit_point_count(plot_data: BoundaryPlotData, monitor: ProgressMonitor) -> BoundaryPlotData:
    """Drop the points out of view if there are too many, then fall back to a density."""
    if len(plot_data.points.xy) <= MAX_SCATTER_POINTS:
        return plot_data
    monitor.raise_if_cancelled()
    visible_indices = find_points_in_extent(plot_data.points.xy, plot_data.surface.extent)
    plot_data = replace(plot_data, points=plot_data.points.select_points(visible_indices))
    if visible_indices.size <= MAX_SCATTER_POINTS:
        return plot_data
    return _replace_points_with_density(plot_data)


def _replace_points_with_density(plot_data: BoundaryPlotData) -> BoundaryPlotData:
    points = plot_data.points
    surface = plot_data.surface
    density = estimate_density(
        points.xy, points.labels, surface.extent, is_continuous=surface.color_values is not None
    )
    color_note = ""
    if density.mean_color_values is not None:
        color_note = " in their mean true colour, over the paler surface"
    elif density.class_indices.size > 1:
        color_note = ", each class on its own scale"
    caption = (
        f"{plot_data.caption} The {density.row_count:,} rows in view are drawn as a "
        f"density{color_note}. Zoom in for points."
    )
    empty_mask = np.zeros(density.isolated_indices.size, bool)
    isolated_points = replace(
        points.select_points(density.isolated_indices),
        support_mask=empty_mask,
        error_mask=empty_mask,
    )
    return replace(
        plot_data, caption=caption, points=isolated_points, density=density, all_points=points
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _BoundaryBuilder:
    """Selects the plot type from the model's input count and the view, and builds its data."""

    context: TrainingContext
    fit: FinalFit
    view: ViewOptions
    resolution: int
    monitor: ProgressMonitor

    def build_plot_data(self) -> BoundaryPlotData:
        used_inputs = np.unique(self.fit.model.preprocessor.input_indices)
        if used_inputs.size == 1:
            return self._build_curve(int(used_inputs[0]))
        is_sliced = self.view.is_sliced
        if is_sliced is None:  # A projection shows only one of several submodels.
            is_sliced = self.context.strategy.submodel_count > 1
        if used_inputs.size == 2 or is_sliced:
            return self._build_slice(used_inputs)
        return (
            self._build_actual_vs_predicted() if self._is_regression else self._build_projection()
        )

    def _build_curve(self, input_index: int) -> BoundaryPlotData:
        model = self.fit.model
        predictions = self.fit.training_predictions
        submodel_index = self.view.submodel_index
        indices = self._all_sample_indices
        if self._is_regression:
            y_positions = predictions.y_true
            levels = []
            caption = "The whole model, along its one predictor."
            y_axis = self._build_target_axis("")
        else:
            y_positions = predictions.decision_values[:, submodel_index]
            levels = list(chain(*get_threshold_and_margin_levels(model)))
            caption = (
                "The whole model: its prediction, and its decision value, along its one predictor."
            )
            y_axis = self._build_decision_axis()
        x_positions = compute_axis_positions(self.context.training_data, input_index, indices)
        xy = np.column_stack((x_positions, y_positions[indices]))
        level_points = [[xy[0, 0], level] for level in levels]
        extent = self.view.extent or compute_padded_extent(np.vstack((xy, *level_points)))
        evaluator = self._create_evaluator(model.preprocessor.impute_values)
        surface = evaluator.evaluate_line(input_index, extent, submodel_index)
        return BoundaryPlotData(
            plot_type="curve",
            caption=caption,
            x_axis=build_plot_axis(self.context.dataset.input_columns[input_index]),
            y_axis=y_axis,
            points=self._build_points(indices, xy),
            surface=surface,
        )

    def _build_slice(self, used_inputs: Array) -> BoundaryPlotData:
        columns = self.context.dataset.input_columns
        candidate_inputs = self._list_candidate_inputs(used_inputs)
        x_input, y_input = self._select_slice_inputs(candidate_inputs)
        indices = self._all_sample_indices
        reference_row, reference_text = self._get_reference_row()
        x_positions = compute_axis_positions(self.context.training_data, x_input, indices)
        y_positions = compute_axis_positions(self.context.training_data, y_input, indices)
        xy = np.column_stack((x_positions, y_positions))
        extent = self.view.extent or compute_padded_extent(xy)
        surface = self._create_evaluator(reference_row).evaluate_plane(x_input, y_input, extent)
        points = self._build_points(indices, xy)
        if self._is_regression:
            y_true = self.fit.training_predictions.y_true[indices]
            color_values = (y_true - surface.value_range[0]) / np.ptp(surface.value_range)
            points = replace(points, labels=color_values)
        shows_points = (
            len(xy) <= MAX_SCATTER_POINTS
            or find_points_in_extent(xy, surface.extent).size <= MAX_SCATTER_POINTS
        )
        plot_type: Literal["plane", "slice"]
        if used_inputs.size == 2:
            plot_type = "plane"
            input_names: tuple[str, ...] = ()
            caption = "The whole model, over both of its predictors."
            if self._is_regression and shows_points:
                caption += " A row that has the colour around it is predicted well."
        else:
            plot_type = "slice"
            input_names = tuple(columns[index].name for index in candidate_inputs)
            if shows_points and self._has_class_labels:
                warning = "only a cross marks an error"
            else:
                warning = "they need not match its colour"
            caption = (
                f"A slice of the model, with the other predictors held at {reference_text}. Rows "
                f"lie off the slice, so {warning}. Click a row to slice through it."
            )
        return BoundaryPlotData(
            plot_type=plot_type,
            caption=caption,
            x_axis=build_plot_axis(columns[x_input]),
            y_axis=build_plot_axis(columns[y_input]),
            points=points,
            surface=surface,
            slice_input_names=input_names,
        )

    def _build_projection(self) -> BoundaryPlotData:
        strategy = self.context.strategy
        predictions = self.fit.training_predictions
        submodel_index = self.view.submodel_index
        signs = strategy.encode_targets(submodel_index, predictions.y_true)
        is_multiclass = strategy.submodel_count > 1
        indices = signs.nonzero()[0] if is_multiclass else self._all_sample_indices
        values = predictions.decision_values[indices, submodel_index]
        thresholds, margins = get_threshold_and_margin_levels(self.fit.model)
        component = project_on_residual_component(self.fit.preprocessed.X, indices, values)
        xy = np.column_stack((values, component))
        clipped_thresholds = np.clip(thresholds, values.min() - 1, values.max() + 1)
        level_points = [[level, 0] for level in (*margins, *clipped_thresholds)]
        inlier_mask = np.abs(values) <= compute_clip_limit(values, [*thresholds, *margins])
        inlier_xy = xy if inlier_mask.all() else xy[inlier_mask]
        extent = self.view.extent or compute_padded_extent(np.vstack((inlier_xy, *level_points)))
        left, right, bottom, top = extent
        grid_x = compute_bin_centers(left, right, _PROJECTION_RESOLUTION)
        points = self._build_points(indices, xy)
        if is_multiclass:
            regions = np.array(strategy.get_class_pair(submodel_index))[(grid_x >= 0).astype(int)]
            beta = self.fit.get_dual_coefficients(submodel_index)[indices]
            points = replace(
                points,
                support_mask=points.support_mask & (beta != 0),
                error_mask=(values >= 0) != (signs[indices] > 0),
            )
        else:
            regions = self.fit.model.decision_rule.predict(grid_x[:, None])
        caption = (
            "All predictors at once: each row's decision value, against the direction in which "
            "the rows differ most otherwise. Every row is on the side that the "
            f"{'binary classifier' if is_multiclass else 'model'} puts it."
        )
        if not (inlier_mask.all() or self.view.extent):
            hidden_count = len(xy) - find_points_in_extent(xy, extent).size
            if hidden_count:
                caption += f" Out of view, far from the boundary: {hidden_count:,} of the rows."
        return BoundaryPlotData(
            plot_type="projection",
            caption=caption,
            x_axis=self._build_decision_axis(),
            y_axis=PlotAxis("Main remaining direction"),
            points=points,
            surface=DecisionSurface(
                extent=extent,
                class_regions=regions[None],
                boundary_line=make_vertical_lines(thresholds, bottom, top),
                margin_lines=make_vertical_lines(margins, bottom, top),
            ),
        )

    def _build_actual_vs_predicted(self) -> BoundaryPlotData:
        predictions = self.fit.training_predictions
        indices = self._all_sample_indices
        xy = np.column_stack((predictions.y_pred[indices], predictions.y_true[indices]))
        extent = self.view.extent or compute_padded_extent(np.vstack((xy, xy[:, ::-1])))
        diagonal = np.array([extent[:2], extent[:2]]).T
        return BoundaryPlotData(
            plot_type="projection",
            caption=(
                "All predictors at once: each training row's true value against the model's. "
                "These rows were fitted, so new ones will lie further from the line."
            ),
            x_axis=self._build_target_axis("Predicted "),
            y_axis=self._build_target_axis("Actual "),
            points=self._build_points(indices, xy),
            surface=DecisionSurface(
                extent=extent,
                boundary_line=diagonal,
                tube_outline=build_tube_outline(diagonal, self.fit.model),
            ),
        )

    def _build_points(self, indices: Array, xy: Array) -> ScatterData:
        predictions = self.fit.training_predictions
        model = self.fit.model
        y_pred = (
            np.zeros(indices.size, np.intp) if self._is_regression else predictions.y_pred[indices]
        )
        # Without class labels, no prediction is marked as an error.
        labels = predictions.y_true[indices] if self._has_class_labels else y_pred
        support_mask = np.isin(indices, model.svm.support_indices)
        return ScatterData(
            xy=xy,
            labels=labels,
            support_mask=support_mask & model.params.model_spec.has_sparse_solution,
            error_mask=y_pred != labels,
            row_indices=self.context.training_data.samples.row_indices[indices],
        )

    def _get_reference_row(self) -> tuple[Array, str]:
        """Return the raw values at which a slice fixes the other inputs, and their description."""
        samples = self.context.training_data.samples
        preprocessor = self.fit.model.preprocessor
        row_index = self.view.anchor_row_index
        matches = (samples.row_indices == row_index).nonzero()[0]
        if row_index is None or matches.size == 0:
            return preprocessor.impute_values, "their medians"
        X_raw = samples.X_raw[matches].toarray() if samples.is_sparse else samples.X_raw[matches]
        return preprocessor.impute_missing(X_raw)[0], f"their values in row {row_index + 1}"

    def _list_candidate_inputs(self, used_inputs: Array) -> list[int]:
        if used_inputs.size > _MAX_SLICE_INPUTS:
            ranked_inputs = sort_inputs_by_relevance(self.fit.preprocessed)
            used_inputs = np.unique(ranked_inputs[:_MAX_SLICE_INPUTS])
        return list(used_inputs.tolist())

    def _select_slice_inputs(self, candidate_inputs: list[int]) -> tuple[int, int]:
        """Return the inputs named in the view, completed by the most relevant ones."""
        columns = self.context.dataset.input_columns
        index_by_name = {columns[index].name: index for index in candidate_inputs}
        requested_names = (self.view.x_column, self.view.y_column)
        requested_inputs = [
            index_by_name[name] for name in requested_names if name in index_by_name
        ]
        if len(candidate_inputs) == 2 or len(set(requested_inputs)) == 2:
            fallback_inputs = candidate_inputs
        else:
            fallback_inputs = sort_inputs_by_relevance(self.fit.preprocessed).tolist()
        x_input, y_input, *_ = dict.fromkeys([*requested_inputs, *fallback_inputs])
        return x_input, y_input

    def _create_evaluator(self, reference_row: Array) -> GridEvaluator:
        return GridEvaluator(
            context=self.context,
            model=self.fit.model,
            reference_row=reference_row,
            resolution=self.resolution,
            monitor=self.monitor,
        )

    def _build_target_axis(self, prefix: str) -> PlotAxis:
        return PlotAxis(f"{prefix}{self.context.dataset.target.name}")

    def _build_decision_axis(self) -> PlotAxis:
        positive_class = self.context.strategy.get_class_pair(self.view.submodel_index)[1]
        class_name = truncate_middle(self.context.dataset.class_names[positive_class], 24)
        return PlotAxis(f"Decision value (+ for {class_name})")

    @property
    def _is_regression(self) -> bool:
        return self.context.dataset.task == "regression"

    @property
    def _has_class_labels(self) -> bool:
        return not (self._is_regression or self.context.dataset.is_unlabeled)

    @property
    def _all_sample_indices(self) -> Array:
        return np.arange(len(self.context.training_data.samples))
