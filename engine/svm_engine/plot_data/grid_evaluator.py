"""Evaluation of a model on a grid over one or two inputs, with the other inputs fixed."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from contourpy import FillType, LineType, SerialContourGenerator, ZInterp
from scipy.sparse import csr_array

from svm_engine.config.view_options import Extent
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import Column
from svm_engine.pipeline.fitted_pipeline import FittedPipeline
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.plot_data.boundary_types import (
    DecisionSurface,
    compute_bin_centers,
    join_polylines,
    make_empty_polyline,
    make_vertical_lines,
)
from svm_engine.plot_data.rbf_grid import evaluate_rbf_grid, has_separable_kernel
from svm_engine.svm.probability import Calibration

_COST_BUDGET = 1.2e7  # Approximate kernel evaluations per plot: about 10 ms.
_INSTANCE_BASED_COST_BUDGET = 1.2e8  # For the finest grid of a model that solves a QP per pixel.
_MAX_BATCH_CELLS = 2**21

# contourpy.contour_generator spends longer on building a mask than on tracing.
_create_contour_generator = partial(
    SerialContourGenerator,
    mask=None,  # type: ignore[arg-type]
    corner_mask=False,
    line_type=LineType.Separate,
    fill_type=FillType.OuterOffset,
    quad_as_tri=False,
    z_interp=ZInterp.Linear,
)


def select_grid_resolutions(model: FittedPipeline) -> list[int]:
    """Select grid sizes from the estimated cost of one prediction.

    Parameters
    ----------
    model : FittedPipeline
        The model to plot.

    Returns
    -------
    list of int
        Pixels per side, increasing. Only an instance-based model is refined progressively.
    """
    svm = model.svm
    class_count = svm.strategy.class_count
    vector_count = svm.support_indices.size
    feature_count = svm.support_vectors.size / max(vector_count, 1)
    pixel_cost = vector_count * (1 + feature_count / 32) + 4 * feature_count + 4 * class_count**2
    if has_separable_kernel(model):
        pixel_cost = vector_count * class_count / 24 + 4 * class_count**2
    elif model.params.selected_feature_count and isinstance(svm.support_vectors, np.ndarray):
        # All inputs are copied before feature selection drops most of them.
        pixel_cost += 4 * model.preprocessor.impute_values.size
    if not model.params.model_spec.is_instance_based:
        return [int(np.clip((_COST_BUDGET / pixel_cost) ** 0.5, 72, 160))]
    pixel_cost *= class_count - 1
    if model.params.model_spec.max_rows:
        pixel_cost *= 1 + vector_count / 100
    return [
        resolution
        for resolution in (16, 32, 64, 128, 200)
        if resolution <= 32 or resolution**2 * pixel_cost <= _INSTANCE_BASED_COST_BUDGET
    ]


@dataclass(frozen=True, eq=False, kw_only=True)
class GridEvaluator:
    """Evaluates `model` around `reference_row`, a raw row of shape (input_count,)."""

    context: TrainingContext
    model: FittedPipeline
    reference_row: Array
    resolution: int
    monitor: ProgressMonitor

    def evaluate_line(
        self, input_index: int, extent: Extent, submodel_index: int
    ) -> DecisionSurface:
        """Compute one submodel's decision values along the input `input_index`."""
        left, right, _, _ = extent
        model = self.model
        grid_x = compute_bin_centers(left, right, 4 * self.resolution)
        decision_values = self._compute_decision_values({input_index: grid_x})
        curve = np.column_stack((grid_x, decision_values[:, submodel_index]))
        if self.context.dataset.task == "regression":
            return DecisionSurface(
                extent=extent, boundary_line=curve, tube_outline=build_tube_outline(curve, model)
            )
        thresholds, margins = get_threshold_and_margin_levels(model)
        return DecisionSurface(
            extent=extent,
            class_regions=model.decision_rule.predict(decision_values)[None],
            # Swapping the coordinates makes the lines horizontal.
            boundary_line=make_vertical_lines(thresholds, left, right)[:, ::-1],
            margin_lines=make_vertical_lines(margins, left, right)[:, ::-1],
            curve=curve,
        )

    def evaluate_plane(self, x_input: int, y_input: int, extent: Extent) -> DecisionSurface:
        """Compute the predictions and their contours over the inputs `x_input` and `y_input`."""
        shape = (self.resolution, self.resolution)
        model = self.model
        grid_x = compute_bin_centers(*extent[:2], self.resolution)
        grid_y = compute_bin_centers(*extent[2:], self.resolution)
        decision_values = self._compute_grid_values(x_input, y_input, grid_x, grid_y)
        mesh = np.meshgrid(grid_x, grid_y)

        def trace_contours(surfaces: Array, *levels: float) -> Array:
            generators = [_create_contour_generator(*mesh, z.reshape(shape)) for z in surfaces]
            return join_polylines(
                line
                for generator in generators
                for level in levels
                for line in generator.lines(level)
            )

        if self.context.dataset.task == "regression":
            y = self.context.training_data.samples.y
            low = float(y.min())
            high = float(y.max())
            color_values = (decision_values.T - low) / (high - low)
            return DecisionSurface(
                extent=extent,
                curve=trace_contours(color_values, *np.arange(1, 8) / 8),
                color_values=np.clip(color_values.reshape(shape), 0, 1),
                value_range=(low, high),
            )
        class_margins = model.decision_rule.compute_class_margins(decision_values)
        strategy = model.svm.strategy
        is_binary = strategy.class_count == 2
        if is_binary and model.decision_rule is strategy:
            min_margins = class_margins
        else:
            min_margins = strategy.compute_min_margins(decision_values)
        has_margins = model.params.model_spec.has_margins
        log_odds = self._compute_true_log_odds(x_input, y_input, grid_x, grid_y)
        return DecisionSurface(
            extent=extent,
            class_regions=model.decision_rule.predict(decision_values).reshape(shape),
            # Two classes have the same boundary, so it is traced once.
            boundary_line=trace_contours(class_margins[1:] if is_binary else class_margins, 0.0),
            margin_lines=trace_contours(min_margins, 1.0) if has_margins else make_empty_polyline(),
            bayes_boundary=trace_contours(log_odds, 0.0),
        )

    def _compute_true_log_odds(
        self, x_input: int, y_input: int, grid_x: Array, grid_y: Array
    ) -> Array:
        """Return one surface; none if the mixture is unknown or costs move the Bayes boundary."""
        mixture = self.context.dataset.generating_mixture
        if mixture is None or self.context.metric.name == "weighted-error":
            return np.empty((0, 0))
        if x_input > y_input:
            return mixture.compute_log_odds(grid_y, grid_x).T[None]
        return mixture.compute_log_odds(grid_x, grid_y)[None]

    def _compute_grid_values(
        self, x_input: int, y_input: int, grid_x: Array, grid_y: Array
    ) -> Array:
        if has_separable_kernel(self.model) and not self.context.training_data.samples.is_sparse:
            X_raw = np.vstack(list(self._iter_row_batches({x_input: grid_x, y_input: grid_y})))
            return evaluate_rbf_grid(self.model, x_input, y_input, X_raw, self.monitor)
        return self._compute_decision_values(
            {x_input: np.tile(grid_x, grid_y.size), y_input: np.repeat(grid_y, grid_x.size)}
        )

    def _compute_decision_values(self, positions_by_input: dict[int, Array]) -> Array:
        batches = self._iter_row_batches(positions_by_input)
        return np.vstack([self.model.decision_function(batch, self.monitor) for batch in batches])

    def _iter_row_batches(self, positions_by_input: dict[int, Array]) -> Iterator[FeatureMatrix]:
        columns = self.context.dataset.input_columns
        values = [
            snap_to_levels(columns[index], positions)
            for index, positions in positions_by_input.items()
        ]
        return iter_perturbed_batches(
            self.reference_row,
            list(positions_by_input),
            np.column_stack(values),
            is_sparse=self.context.training_data.samples.is_sparse,
        )


def snap_to_levels(column: Column, positions: Array) -> Array:
    """Round axis positions to the nearest category code.

    Parameters
    ----------
    column : Column
        The axis's input. If it is not categorical, `positions` is returned unchanged.
    positions : ndarray of shape (point_count,)
        Coordinates on the axis.
    """
    if not column.levels:
        return positions
    return np.clip(np.rint(positions), 0, len(column.levels) - 1)


def iter_perturbed_batches(
    reference_row: Array, input_indices: list[int], values: Array, *, is_sparse: bool
) -> Iterator[FeatureMatrix]:
    """Generate copies of a raw row with some inputs replaced, in batches of bounded size.

    Parameters
    ----------
    reference_row : ndarray of shape (input_count,)
        The row to copy.
    input_indices : list of int
        The inputs to replace.
    values : ndarray of shape (row_count, len(input_indices))
        Their values in each copy.
    is_sparse : bool
        Whether to yield CSR arrays.

    Yields
    ------
    FeatureMatrix of shape (batch_size, input_count)
    """
    if is_sparse:
        stored_inputs = np.union1d(reference_row.nonzero()[0], input_indices).astype(np.intp)
    else:
        stored_inputs = np.arange(reference_row.size)
    batch_size = _MAX_BATCH_CELLS // max(stored_inputs.size, 1) + 1
    for start in range(0, len(values), batch_size):
        batch_values = values[start : start + batch_size]
        row_count = len(batch_values)
        batch = np.tile(reference_row[stored_inputs], (row_count, 1))
        batch[:, np.searchsorted(stored_inputs, input_indices)] = batch_values
        if is_sparse:
            indices = np.tile(stored_inputs, row_count)
            indptr = np.arange(row_count + 1) * stored_inputs.size
            yield csr_array((batch.ravel(), indices, indptr), (row_count, reference_row.size))
        else:
            yield batch


def get_threshold_and_margin_levels(model: FittedPipeline) -> tuple[list[float], list[float]]:
    """Return the decision values that a plot marks with lines.

    Parameters
    ----------
    model : FittedPipeline
        The plotted model.

    Returns
    -------
    thresholds : list of float
        Where the prediction changes; empty if it never does.
    margins : list of float
        -1 and 1; empty for a model without margins.
    """
    rule = model.decision_rule
    thresholds = [model.threshold or 0.0]
    if isinstance(rule, Calibration) and rule.strategy.class_count == 2:
        thresholds = [] if rule.decision_threshold is None else [rule.decision_threshold]
    margins = [-1.0, 1.0] if model.params.model_spec.has_margins else []
    return thresholds, margins


def build_tube_outline(line: Array, model: FittedPipeline) -> Array:
    """Return the polygon of the ε-tube around a line, empty for a model without a tube.

    Parameters
    ----------
    line : ndarray of shape (point_count, 2)
        The predictions.
    model : FittedPipeline
        A regression model.
    """
    if not model.params.model_spec.has_sparse_solution:
        return make_empty_polyline()
    offset = np.array([0, model.svm.epsilons[0]])
    return np.vstack((line - offset, (line + offset)[::-1]))
