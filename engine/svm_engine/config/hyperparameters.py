"""A complete hyperparameter assignment: the argument of a fit, and one candidate of a search."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from svm_engine.config.model_specs import MODELS, ModelSpec, get_applicable_parameters
from svm_engine.config.parameters import KERNELS, PARAMETERS
from svm_engine.core.text import format_number

type NamedValues = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class InitialParams:
    """The hyperparameters that an initial fit inherits from the previously displayed model."""

    kernel: str = ""
    values: NamedValues = ()
    selected_feature_count: int | None = None


@dataclass(frozen=True, kw_only=True)
class Hyperparameters:
    """A model, a kernel and the values of their parameters. Hashable.

    Attributes
    ----------
    model : str
        A key of `MODELS`.
    kernel : str
        A key of `KERNELS`, or "precomputed".
    values : tuple of (str, float)
        The model's parameters, followed by the kernel's.
    selected_feature_count : int or None
        The number of top-ranked inputs to use. None uses all.
    """

    model: str
    kernel: str
    values: NamedValues
    selected_feature_count: int | None = None

    @classmethod
    def from_values(
        cls,
        model: str,
        kernel: str,
        values: Mapping[str, float],
        selected_feature_count: int | None = None,
    ) -> Hyperparameters:
        """Take the applicable parameters from `values`, with defaults for those that it lacks."""
        named_values = tuple(
            (parameter.name, values.get(parameter.name, parameter.default))
            for parameter in get_applicable_parameters(model, kernel)
        )
        return cls(
            model=model,
            kernel=kernel,
            values=named_values,
            selected_feature_count=selected_feature_count,
        )

    def with_values(self, values: Mapping[str, float]) -> Hyperparameters:
        return Hyperparameters.from_values(
            self.model, self.kernel, {**self.values_by_name, **values}, self.selected_feature_count
        )

    @property
    def model_spec(self) -> ModelSpec:
        return MODELS[self.model]

    @property
    def values_by_name(self) -> dict[str, float]:
        return dict(self.values)

    @property
    def kernel_values(self) -> NamedValues:
        return self.values[len(self.model_spec.parameter_names) :]

    @property
    def regularization(self) -> float:
        """C or ν, the parameter along which fits are warm-started. Infinite for a hard margin."""
        return self.values[0][1] if self.model_spec.parameter_names else math.inf

    @property
    def path_key(self) -> tuple[object, ...]:
        """A key that is equal for candidates that differ only in `regularization`."""
        other_values = self.values[1:] if self.model_spec.parameter_names else self.values
        return (self.model, self.kernel, self.selected_feature_count, other_values)

    @property
    def complexity_key(self) -> tuple[float, ...]:
        """A sort key, simplest first: by feature count, kernel, degree, γ, ε and regularization."""
        parameters = get_applicable_parameters(self.model, self.kernel)
        signed_values = [
            -value if parameter.simpler_when_larger else value
            for parameter, (_, value) in zip(parameters, self.values, strict=True)
        ]
        kernel_rank = [*KERNELS, self.kernel].index(self.kernel)
        return (self.selected_feature_count or math.inf, kernel_rank, *reversed(signed_values))

    def __str__(self) -> str:
        values = (
            f"{PARAMETERS[name].symbol} = {format_number(value)}" for name, value in self.values
        )
        return ", ".join((f"{KERNELS[self.kernel].label} kernel", *values))
