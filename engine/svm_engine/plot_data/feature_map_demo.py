"""Animation frames of a polynomial feature map that makes two classes linearly separable."""

from dataclasses import dataclass

import numpy as np

from svm_engine.config.hyperparameters import Hyperparameters
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import truncate_middle
from svm_engine.data.samples import Samples
from svm_engine.data.splits import sample_stratified
from svm_engine.pipeline.training_context import TrainingContext
from svm_engine.plot_data.boundary_types import (
    BoundaryPlotData,
    DecisionSurface,
    PlotAxis,
    ScatterData,
    compute_bin_centers,
    compute_padded_extent,
    make_empty_polyline,
)
from svm_engine.svm.training import fit_svm

_STEP_COUNT = 20
_MAX_ROWS = 400
_RESOLUTION = 240
_ERROR_TOLERANCE = 0.01  # A simpler map is preferred if its error is within this of the best.
_LINEAR_PARAMS = Hyperparameters.from_values("c-svc", "linear", {"C": 1000})
_STAGE_NAMES = {0.0: "In the original space", 1.0: "In the feature space"}

type _Feature = tuple[str, Array]  # Axis label and values.
type _FeaturePair = tuple[_Feature, _Feature]


@dataclass(frozen=True, eq=False)
class FeatureMapDemo:
    """Frames from the input space to the feature space, each with a fitted linear SVM."""

    frames: tuple[BoundaryPlotData, ...]


def build_feature_map_demo(context: TrainingContext, monitor: ProgressMonitor) -> FeatureMapDemo:
    """Select the simplest feature map that separates the classes best, and animate it.

    Parameters
    ----------
    context : TrainingContext
        The training data.
    monitor : ProgressMonitor
        Checked for cancellation.

    Raises
    ------
    InputError
        Unless the data are dense, with two classes and one or two numeric inputs.
    """
    data = context.training_data
    dataset = context.dataset
    used_inputs = np.unique(data.preprocessor.input_indices)
    columns = [dataset.input_columns[index] for index in used_inputs[:3]]
    is_numeric = all(column.column_type == "number" for column in columns)
    is_binary = dataset.task == "classification" and len(dataset.class_names) == 2
    if not (is_binary and is_numeric and used_inputs.size <= 2) or data.samples.is_sparse:
        raise InputError(
            "The feature map is drawn for two classes, and one or two numeric predictors. Keep "
            "two under Predictors, or open the XOR example."
        )
    samples = data.samples.select_rows(sample_stratified(data.samples.y, _MAX_ROWS, 0))
    X = _standardize_columns(data.preprocessor.impute_missing(samples.X_raw)[:, used_inputs])
    names = [truncate_middle(column.name, 16) for column in columns]
    start, *candidates = _list_feature_pairs(*zip(names, X.T, strict=True))
    final_frames = [_build_frame(context, samples, start, end, 1, monitor) for end in candidates]
    errors = np.array([frame.points.error_mask.mean() for frame in final_frames])
    best_pair = candidates[int(np.argmax(errors <= errors.min() + _ERROR_TOLERANCE))]
    frames = tuple(
        _build_frame(context, samples, start, best_pair, fraction, monitor)
        for fraction in np.linspace(0, 1, _STEP_COUNT + 1)
    )
    return FeatureMapDemo(frames)


def _list_feature_pairs(first: _Feature, second: _Feature | None = None) -> list[_FeaturePair]:
    """List the original axes, then the candidate maps from the simplest on."""
    x_name, x = first
    x_squared = (f"{x_name}²", x**2)
    if second is None:
        return [
            (first, (" ", 0 * x)),
            (first, x_squared),
            (first, (f"{x_name}³", x**3)),
            (x_squared, (f"{x_name}⁴", x**4)),
        ]
    y_name, y = second
    squared_radius = (f"{x_name}² + {y_name}²", x**2 + y**2)
    y_squared = (f"{y_name}²", y**2)
    return [
        (first, second),
        (first, (f"{x_name} × {y_name}", x * y)),
        (first, squared_radius),
        (first, y_squared),
        (x_squared, second),
        (x_squared, y_squared),
        (second, squared_radius),
    ]


def _standardize_columns(X: Array) -> Array:
    return (X - X.mean(axis=0)) / np.where(X.std(axis=0) > 0, X.std(axis=0), 1)


def _build_frame(
    context: TrainingContext,
    samples: Samples,
    start: _FeaturePair,
    end: _FeaturePair,
    fraction: float,
    monitor: ProgressMonitor,
) -> BoundaryPlotData:
    """Fit a linear SVM to the points at `fraction` of the way from `start` to `end`."""
    start_xy = np.column_stack([values for _, values in start])
    end_xy = np.column_stack([values for _, values in end])
    xy = start_xy + fraction * (end_xy - start_xy)
    # Without a minimum y range, the first step would already fill the plot.
    extent = compute_padded_extent(np.vstack((xy, [[0, -1], [0, 1]])))
    weights = context.metric.compute_training_weights(samples.y, samples.weights)
    svm = fit_svm(
        xy, samples.y, weights, context.strategy, _LINEAR_PARAMS, context.solver_options, monitor
    )
    w, bias = svm.compute_hyperplane(0)
    error_mask = (xy @ w + bias >= 0) != samples.y
    grid_x = compute_bin_centers(*extent[:2], _RESOLUTION)
    grid_y = compute_bin_centers(*extent[2:], _RESOLUTION)
    regions = (w[0] * grid_x + w[1] * grid_y[:, None] + bias >= 0).astype(np.int8)
    x_axis, y_axis = (
        PlotAxis(_format_axis_label(start_name, end_name, fraction))
        for (start_name, _), (end_name, _) in zip(start, end, strict=True)
    )
    stage_name = _STAGE_NAMES.get(fraction, "Partly mapped")
    return BoundaryPlotData(
        plot_type="projection",
        caption=(
            f"{stage_name}, a straight line makes {error_mask.sum()} training errors in "
            f"{error_mask.size} rows. A kernel maps the rows like this, in many directions at "
            "once. The predictors are standardized here."
        ),
        x_axis=x_axis,
        y_axis=y_axis,
        points=ScatterData(
            xy=xy,
            labels=samples.y,
            support_mask=np.zeros_like(error_mask),
            error_mask=error_mask,
            row_indices=samples.row_indices,
        ),
        surface=DecisionSurface(
            extent=extent,
            class_regions=regions,
            boundary_line=_compute_boundary_line(w, bias, np.ptp(extent)),
        ),
    )


def _format_axis_label(start_name: str, end_name: str, fraction: float) -> str:
    if fraction == 0 or start_name == end_name:
        return start_name
    if fraction == 1:
        return end_name
    return f"{start_name} → {end_name}".strip()


def _compute_boundary_line(w: Array, bias: float, span: float) -> Array:
    """Return the line w·x + bias = 0, or no line if it is over 2 * `span` from the origin."""
    norm = np.hypot(*w)
    if norm * 2 * span <= abs(bias):
        return make_empty_polyline()
    return -bias * w / norm**2 + np.outer([-2 * span, 2 * span], [-w[1], w[0]]) / norm
