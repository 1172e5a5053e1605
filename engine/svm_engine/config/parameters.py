"""Declarations of hyperparameters, tasks, multiclass strategies, kernels and scaling methods.

Widgets, command-line flags, validation and search grids derive from these tables.
`SCORING_METRICS` holds only the metrics that `--measure` selects; `metric_specs.py` declares the
other metrics, and `model_specs.py` the models.
"""

import math
import re
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Real

from svm_engine.core.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """The declaration of a numeric parameter.

    Attributes
    ----------
    name, symbol, flag, help : str
        The identifier, display name, command-line flag and help text.
    default : float
        The default value.
    limits, slider_range : tuple of (float, float)
        The inclusive range of valid values, and the range of the slider.
    search_range : tuple of (float, float) or None
        The search range for features of unit scale. None if the parameter is never searched.
    grid_step : float
        The spacing of the coarse grid, in log2 units if `is_log_scale`.
    is_log_scale, is_integer : bool
        Whether axes are logarithmic, and whether values must be integers.
    simpler_when_larger : bool
        Whether a larger value gives a simpler model.
    """

    name: str
    symbol: str
    flag: str
    help: str
    default: float
    limits: tuple[float, float]
    slider_range: tuple[float, float]
    search_range: tuple[float, float] | None
    grid_step: float = 2.0
    is_log_scale: bool = True
    is_integer: bool = False
    simpler_when_larger: bool = False

    def validate_value(self, value: object) -> float:
        """Return `value` as a number, or raise `InputError` if it is not a valid one."""
        low, high = self.limits
        if not isinstance(value, Real) or not low <= float(value) <= high:
            raise InputError(
                f"{self.symbol} must be a number from {low:g} to {high:g}, not {value}."
            )
        if self.is_integer and float(value) % 1:
            raise InputError(f"{self.symbol} must be an integer, not {value}.")
        return int(float(value)) if self.is_integer else float(value)

    def parse_value(self, text: str) -> float:
        """Parse and validate `text`. A comma is a decimal mark; "1,000" is ambiguous."""
        if re.fullmatch(r"\s*[1-9]\d{0,2},\d{3}\s*", text):
            as_integer = text.strip().replace(",", "")
            as_decimal = text.strip().replace(",", ".")
            raise InputError(
                f"'{text}' can be read in two ways. Type {as_integer} or {as_decimal}."
            )
        try:
            value: object = float(text.replace(",", "."))
        except ValueError:
            value = f"'{text}'"
        return self.validate_value(value)

    def to_axis_position(self, value: float) -> float:
        """Map a value to its slider or axis coordinate. On a log scale, 0 maps to the minimum."""
        return math.log2(value or self.slider_range[0]) if self.is_log_scale else value

    def from_axis_position(self, position: float) -> float:
        value = 2.0**position if self.is_log_scale else position
        return round(value) if self.is_integer else value

    def scale_by_unit(self, unit: float) -> Parameter:
        """Return a copy with the default, slider range and search range multiplied by `unit`."""

        def scale_range(bounds: tuple[float, float]) -> tuple[float, float]:
            return bounds[0] * unit, bounds[1] * unit

        return replace(
            self,
            default=self.default * unit,
            slider_range=scale_range(self.slider_range),
            search_range=scale_range(self.search_range) if self.search_range else None,
        )


@dataclass(frozen=True)
class Choice:
    """One value of an enumerated option, with its display text and the parameters it takes."""

    name: str
    label: str
    help: str
    _: KW_ONLY
    parameter_names: tuple[str, ...] = ()
    parameter_defaults: dict[str, float] = field(default_factory=dict)


def index_by_name[ChoiceT: Choice](*choices: ChoiceT) -> dict[str, ChoiceT]:
    """Build a mapping from each choice's name to the choice.

    Parameters
    ----------
    *choices : Choice
        The choices, in display order.
    """
    return {choice.name: choice for choice in choices}


def validate_choice(option: str, value: str, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value` is one of `choices`.

    Parameters
    ----------
    option : str
        The name of the option, as the subject of the error message.
    value : str
        The received value.
    choices : collection of str
        The valid values.
    """
    if value not in choices:
        raise InputError(f"{option} must be one of {', '.join(choices)}, got '{value}'.")


PARAMETERS = {
    parameter.name: parameter
    for parameter in (
        Parameter(
            name="C",
            symbol="C",
            flag="-C",
            help="The cost of a training mistake. Small values give a wide, forgiving margin; "
            "large values fit the training rows closely.",
            default=1.0,
            limits=(1e-30, 1e30),
            slider_range=(2**-7, 2**17),
            search_range=(2**-5, 2**15),
        ),
        Parameter(
            name="nu",
            symbol="ν",
            flag="--nu",
            help="The proportion of training rows that may lie inside the margin or on the "
            "wrong side. At least this proportion become support vectors.",
            default=0.25,
            limits=(1e-6, 1.0),
            slider_range=(2**-8, 1.0),
            search_range=(2**-7, 2**-0.5),
            grid_step=0.5,
            simpler_when_larger=True,
        ),
        Parameter(
            name="epsilon",
            symbol="ε",
            flag="--epsilon",
            help="Half the width of the tube, in the target's units. Errors smaller than this cost "
            "nothing, and rows inside the tube are not support vectors.",
            default=2**-3,
            limits=(0.0, 1e30),
            slider_range=(2**-9, 2**2),
            search_range=(2**-6, 1.0),
            grid_step=1.0,
            simpler_when_larger=True,
        ),
        Parameter(
            name="gamma",
            symbol="γ",
            flag="--gamma",
            help="How local the model is. Small values give a smooth boundary; large values let it "
            "bend around single rows.",
            default=1.0,
            limits=(1e-30, 1e30),
            slider_range=(2**-15, 2**11),
            search_range=(2**-11, 2**7),
        ),
        Parameter(
            name="degree",
            symbol="Degree",
            flag="--degree",
            help="The highest power of the predictors: 2 allows ellipses, and more allows "
            "more bends.",
            default=3,
            limits=(1, 10),
            slider_range=(1, 10),
            search_range=(2, 4),
            grid_step=1,
            is_log_scale=False,
            is_integer=True,
        ),
        Parameter(
            name="coef0",
            symbol="Constant",
            flag="--coef0",
            help="The constant c in the kernel's formula. In a polynomial it weighs low powers "
            "against high ones.",
            default=0.0,
            limits=(-1e6, 1e6),
            slider_range=(-5, 5),
            search_range=None,
            is_log_scale=False,
        ),
    )
}

TASKS = index_by_name(
    Choice("classification", "Classification", "Say which class a row belongs to."),
    Choice("regression", "Regression", "Predict a number, such as a price or a strength."),
    Choice(
        "novelty",
        "Outlier detection",
        "Also called novelty detection. Learn what normal rows look like, and flag the unusual "
        "ones.",
    ),
)

MULTICLASS_STRATEGIES = index_by_name(
    Choice(
        "one-vs-one", "One-vs-one", "A binary classifier for each pair of classes. Most votes win."
    ),
    Choice(
        "one-vs-all",
        "One-vs-rest",
        "A binary classifier for each class against the rest. The largest decision value wins.",
    ),
    Choice("dag", "DAGSVM", "The binary classifiers of the pairs. Each knocks one class out."),
)

# Ordered from simplest to most complex, which breaks ties in a search.
KERNELS = index_by_name(
    Choice("linear", "Linear", "A straight boundary: x·y"),
    Choice(
        name="rbf",
        label="RBF",
        help="A smooth boundary of any shape: exp(-γ|x - y|²)",
        parameter_names=("gamma",),
    ),
    Choice(
        name="poly",
        label="Polynomial",
        help="A curved boundary: (γ x·y + c) to the power of the degree",
        parameter_names=("gamma", "degree", "coef0"),
        parameter_defaults={"coef0": 1.0},
    ),
    Choice(
        name="sigmoid",
        label="Sigmoid",
        help="Like a neural network: tanh(γ x·y + c)",
        parameter_names=("gamma", "coef0"),
    ),
)

SCALING_METHODS = index_by_name(
    Choice("unit", "Min-max (0 to 1)", "Each predictor runs from 0 to 1 over the training rows."),
    Choice(
        "symmetric", "Min-max (-1 to 1)", "Each predictor runs from -1 to 1 over the training rows."
    ),
    Choice(
        "standard",
        "Standardize",
        "Each predictor becomes a z-score, with mean 0 and standard deviation 1.",
    ),
    Choice(
        "common", "One common range", "For predictors that share a unit, such as pixels or spectra."
    ),
    Choice("none", "None", "Predictors with large numbers will outweigh the others."),
)

SCORING_METRICS = index_by_name(
    Choice("error", "Error", "The proportion of all cases that are predicted wrongly."),
    Choice(
        "balanced-error",
        "Balanced error",
        "The mean of each class's own error, so that a rare class counts as much as a common one.",
    ),
)
