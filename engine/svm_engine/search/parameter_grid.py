"""Hyperparameter grids: the coarse grid with its default ranges, its extension and refinement."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from svm_engine.config.analysis_config import AnalysisConfig
from svm_engine.config.hyperparameters import Hyperparameters, NamedValues
from svm_engine.config.model_specs import ModelSpec, get_applicable_parameters
from svm_engine.config.parameters import Parameter
from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.svm.svr import compute_robust_std

type ParameterScales = Mapping[str, float]  # by parameter name, the factor on its default values

GRID_REFINEMENT_FACTOR = 4  # fine steps per coarse step
_MAX_AXIS_STEPS = 24
_POSITION_DECIMALS = 9
_POSITION_TOLERANCE = 1e-9
_GAMMA_SAMPLE_ROWS = 1000
_MAX_GAMMA_EXPONENT = 80


@dataclass(frozen=True, kw_only=True)
class SearchAxis:
    """One parameter's grid values, as positions on its linear or logarithmic axis."""

    parameter: Parameter
    positions: tuple[float, ...]  # ascending, `step` apart
    step: float
    is_extendable: bool

    @property
    def parameter_values(self) -> list[float]:
        return [self.parameter.from_axis_position(position) for position in self.positions]

    def extend_at_edge(self, best_value: float) -> SearchAxis:
        """Return the axis with two more steps at each end where `best_value` lies."""
        best_position = self.parameter.to_axis_position(best_value)
        low, high = self.parameter.limits
        edges = ((self.positions[0], -self.step), (self.positions[-1], self.step))
        outer_positions = [
            edge + step_count * outward_step
            for edge, outward_step in edges
            if math.isclose(best_position, edge, abs_tol=_POSITION_TOLERANCE)
            for step_count in (1, 2)
        ]
        new_positions = [
            position
            for position in outer_positions
            if self.is_extendable and low <= self.parameter.from_axis_position(position) < high
        ]
        return replace(self, positions=tuple(sorted([*self.positions, *new_positions])))

    def refine_around(self, best_value: float, factor: int) -> SearchAxis:
        """Return an axis with steps `factor` times finer, within one step of `best_value`."""
        best_position = self.parameter.to_axis_position(best_value)
        if self.parameter.is_integer:
            return replace(self, positions=(best_position,))
        return self._center_on(best_position, self.step / factor, factor)

    def get_neighbors(self, value: float) -> list[float]:
        """Return the parameter values one step from `value`."""
        center = self.parameter.to_axis_position(value)
        return [
            self.parameter.from_axis_position(position)
            for position in self.positions
            if 0.5 * self.step < abs(position - center) < 1.5 * self.step
        ]

    def align_to(self, value: float) -> SearchAxis:
        """Return the axis shifted so that one of its positions falls on `value`."""
        center = self.parameter.to_axis_position(value)
        return self._center_on(center, self.step, len(self.positions))

    def _center_on(self, center: float, step: float, step_count: int) -> SearchAxis:
        offsets = range(-step_count, step_count + 1)
        positions = (round(center + offset * step, _POSITION_DECIMALS) for offset in offsets)
        low = self.positions[0] - _POSITION_TOLERANCE
        high = self.positions[-1] + _POSITION_TOLERANCE
        in_range = tuple(position for position in positions if low <= position <= high)
        return replace(self, positions=in_range, step=step)


@dataclass(frozen=True)
class SearchGrid:
    """The candidates of one kernel. A parameter without an axis keeps its `base_params` value."""

    base_params: Hyperparameters
    axes: tuple[SearchAxis, ...]

    @property
    def kernel(self) -> str:
        return self.base_params.kernel

    def list_candidates(self) -> list[Hyperparameters]:
        """List the Cartesian product of the axes."""
        names = [axis.parameter.name for axis in self.axes]
        return [
            self.base_params.with_values(dict(zip(names, values, strict=True)))
            for values in product(*(axis.parameter_values for axis in self.axes))
        ]

    def extend_at_edge(self, best_params: Hyperparameters) -> SearchGrid:
        """Extend each axis on whose edge `best_params` lies."""
        values = best_params.values_by_name
        axes = (axis.extend_at_edge(values[axis.parameter.name]) for axis in self.axes)
        return replace(self, axes=tuple(axes))

    def refine_around(self, best_params: Hyperparameters, factor: int) -> SearchGrid:
        """Return a grid with steps `factor` times finer, within one step of `best_params`."""
        values = best_params.values_by_name
        axes = (axis.refine_around(values[axis.parameter.name], factor) for axis in self.axes)
        return replace(self, axes=tuple(axes))

    def get_neighbors(self, params: Hyperparameters) -> list[Hyperparameters]:
        """Return the candidates one step from `params` along one axis."""
        return [
            params.with_values({axis.parameter.name: value})
            for axis in self.axes
            for value in axis.get_neighbors(params.values_by_name[axis.parameter.name])
        ]

    def subsample_axes(self) -> SearchGrid:
        """Keep every third position of each axis."""
        axes = (
            replace(axis, positions=axis.positions[1::3] or axis.positions) for axis in self.axes
        )
        return replace(self, axes=tuple(axes))

    def build_tube_grid(self, best_params: Hyperparameters, tube_axis: SearchAxis) -> SearchGrid:
        """Build the grid of C against ε or ν, with the kernel of `best_params`."""
        c_axes = (
            axis.align_to(best_params.regularization)
            for axis in self.axes
            if axis.parameter.name == "C"
        )
        return SearchGrid(best_params, (*c_axes, tube_axis))


def estimate_default_gamma(X: FeatureMatrix, kernel: str) -> float:
    """Return the power of two that makes the kernel's argument about 1 for a typical row pair.

    Parameters
    ----------
    X : matrix of shape (row_count, feature_count)
        Preprocessed features.
    kernel : str
        For "linear" and "rbf" the argument is a squared distance, otherwise a dot product.
    """
    sample = X[:: X.shape[0] // _GAMMA_SAMPLE_ROWS + 1]
    mean_square = (sample**2).sum() / sample.shape[0]
    if kernel in ("linear", "rbf"):
        if isinstance(sample, np.ndarray):
            total_variance = sample.var(axis=0).sum()
        else:
            total_variance = mean_square - (sample.mean(axis=0) ** 2).sum()
        mean_square = 2 * total_variance
    if mean_square > 0:
        exponent = np.round(-np.log2(mean_square))
        return 2.0 ** float(np.clip(exponent, -_MAX_GAMMA_EXPONENT, _MAX_GAMMA_EXPONENT))
    return 1.0


def compute_parameter_scales(model_spec: ModelSpec, y: Array, weights: Array) -> ParameterScales:
    """Compute the factors that adapt default parameter values to the targets and weights.

    Parameters
    ----------
    model_spec : ModelSpec
        Names the parameters that are in the target's units.
    y, weights : ndarray of shape (row_count,)
        Targets and sample weights.
    """
    target_scale = compute_robust_std(y, weights) if model_spec.target_unit_parameters else 1.0
    scales = dict.fromkeys(model_spec.target_unit_parameters, target_scale)
    return scales | {"C": scales.get("C", 1.0) / float(weights.mean())}


def compute_default_search_ranges(
    X: FeatureMatrix, config: AnalysisConfig, kernel: str, scales: ParameterScales
) -> dict[str, tuple[float, float]]:
    """Return the declared (low, high) range of each searched parameter, rescaled to the data.

    Parameters
    ----------
    X : matrix of shape (row_count, feature_count)
        Preprocessed features.
    config : AnalysisConfig
        Determines the searched parameters.
    kernel : str
        The kernel's name.
    scales : ParameterScales
        From `compute_parameter_scales`.
    """
    parameters = (
        parameter.scale_by_unit(scales.get(parameter.name, 1.0))
        for parameter in config.get_searched_parameters(kernel)
    )
    ranges = {
        parameter.name: parameter.search_range for parameter in parameters if parameter.search_range
    }
    gamma_scale = 4.0 ** round(math.log(estimate_default_gamma(X, kernel), 4))
    if "gamma" in ranges:
        low, high = ranges["gamma"] if kernel == "rbf" else (2.0**-7, 2.0**3)
        ranges["gamma"] = (low * gamma_scale, high * gamma_scale)
    is_c_a_row_count = config.model == "soft-nearest-neighbour"
    has_moderate_scale = 2**-8 <= gamma_scale <= 2**8
    if "C" in ranges and kernel == "linear" and not (is_c_a_row_count or has_moderate_scale):
        # The solution depends on the product of C and the magnitude of the kernel values.
        c_scale = min(max(gamma_scale, 2.0**-22), 2.0**16)
        low, high = ranges["C"]
        ranges["C"] = (low * c_scale, high * c_scale)
    return ranges


def get_default_param_values(model: str, kernel: str, scales: ParameterScales) -> NamedValues:
    """Return the (name, scaled default) pair of each applicable parameter.

    Parameters
    ----------
    model, kernel : str
        The names of the model and the kernel.
    scales : ParameterScales
        From `compute_parameter_scales`. A missing factor is 1.
    """
    return tuple(
        (parameter.name, parameter.default * scales.get(parameter.name, 1.0))
        for parameter in get_applicable_parameters(model, kernel)
    )


def build_coarse_grid(
    X: FeatureMatrix, config: AnalysisConfig, kernel: str, scales: ParameterScales
) -> tuple[SearchGrid, SearchAxis | None]:
    """Build the initial grid of one kernel.

    Parameters
    ----------
    X : matrix of shape (row_count, feature_count)
        Preprocessed features.
    config : AnalysisConfig
        The model, fixed parameters and the user's search ranges.
    kernel : str
        The kernel's name.
    scales : ParameterScales
        From `compute_parameter_scales`.

    Returns
    -------
    grid : SearchGrid
    tube_axis : SearchAxis or None
        A regression's ε or ν, which is searched last and is not an axis of `grid`.
    """
    model_spec = config.model_spec
    default_ranges = compute_default_search_ranges(X, config, kernel, scales)
    user_ranges = {name: (low, high) for name, low, high in config.search_ranges}
    axes = {
        parameter.name: _build_axis(parameter, default_ranges, user_ranges)
        for parameter in config.get_searched_parameters(kernel)
    }
    values = dict(get_default_param_values(model_spec.name, kernel, scales) + config.fixed_params)
    tube_names = [name for name in model_spec.parameter_names[1:] if name in axes]
    tube_axis = axes.pop(tube_names[0]) if tube_names else None
    if tube_axis:
        tube_parameter = tube_axis.parameter
        default_position = tube_parameter.to_axis_position(values[tube_parameter.name])
        nearest = min(tube_axis.positions, key=lambda position: abs(position - default_position))
        values[tube_parameter.name] = tube_parameter.from_axis_position(nearest)
    base_params = Hyperparameters.from_values(
        model_spec.name, kernel, values, config.selected_feature_count
    )
    return SearchGrid(base_params, tuple(axes.values())), tube_axis


def _build_axis(
    parameter: Parameter,
    default_ranges: Mapping[str, tuple[float, float]],
    user_ranges: Mapping[str, tuple[float, float]],
) -> SearchAxis:
    """Build an axis that includes both ends of its range. A user's range is never extended."""
    value_range = user_ranges.get(parameter.name, default_ranges[parameter.name])
    low, high = map(parameter.to_axis_position, value_range)
    step_count = math.ceil((high - low) / parameter.grid_step - _POSITION_TOLERANCE)
    step_count = min(step_count, _MAX_AXIS_STEPS)
    positions = np.linspace(low, high, step_count + 1)
    return SearchAxis(
        parameter=parameter,
        positions=tuple(round(float(position), _POSITION_DECIMALS) for position in positions),
        step=(high - low) / step_count if step_count else parameter.grid_step,
        is_extendable=parameter.name not in user_ranges and not parameter.is_integer,
    )
