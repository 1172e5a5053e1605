"""The declaration of each model. The `svm` package maps each one to its QP formulation."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from svm_engine.config.parameters import KERNELS, PARAMETERS, Choice, Parameter, index_by_name


@dataclass(frozen=True, kw_only=True)
class ModelSpec(Choice):
    """A model's parameters, capabilities and size limits.

    Attributes
    ----------
    task : str
        A key of `TASKS`.
    parameter_overrides : dict
        By parameter name, the `Parameter` fields that differ for this model.
    target_unit_parameters : tuple of str
        The parameters that are measured in the target's units.
    requires_psd_kernel : bool
        Whether the kernel must be positive semidefinite.
    has_sparse_solution : bool
        Whether only a subset of the rows become support vectors.
    is_instance_based : bool
        Whether there is no training step, and each query row is a separate problem.
    max_rows : int or None
        The maximum number of training rows of one submodel.
    search_max_rows : int or None
        Above this row count, a search uses subsamples.
    halving_max_rows : int or None
        The largest subsample of successive halving. If None, a search uses a single subsample.
    """

    task: str = "classification"
    parameter_overrides: dict[str, dict[str, Any]] = field(default_factory=dict)
    target_unit_parameters: tuple[str, ...] = ()
    requires_psd_kernel: bool = False
    has_sparse_solution: bool = True
    is_instance_based: bool = False
    max_rows: int | None = None
    search_max_rows: int | None = None
    halving_max_rows: int | None = None

    @property
    def has_margins(self) -> bool:
        return self.task == "classification" and not self.is_instance_based

    @property
    def search_sample_size(self) -> int | None:
        """The size of the single search subsample; None if the model uses successive halving."""
        return None if self.halving_max_rows else self.search_max_rows


_SVR_C_OVERRIDES = {
    "help": "The cost of an error beyond the tube, in the target's units. Small values give a "
    "flat curve; large values follow the training rows closely.",
    "slider_range": (2**-7, 2**12),
    "search_range": (2**-4, 2**8),
}

_LEAST_SQUARES_C_OVERRIDES = {
    "help": "The cost of a squared error. Small values give a smooth model; large values follow "
    "the training rows closely.",
    "search_range": (2**-5, 2**13),
}


def _build_instance_based_specs(
    name: str,
    label: str,
    hard_label: str,
    help: str,
    c_overrides: dict[str, Any],
    *,
    solves_per_query: bool,
) -> tuple[ModelSpec, ModelSpec]:
    """Return the soft and the hard variant. Solving a QP per query row lowers the row limits."""
    soft_spec = ModelSpec(
        name=name,
        label=label,
        help=help,
        parameter_names=("C",),
        parameter_overrides={"C": c_overrides},
        requires_psd_kernel=True,
        has_sparse_solution=False,
        is_instance_based=True,
        max_rows=2000 if solves_per_query else None,
        search_max_rows=300 if solves_per_query else 2000,
    )
    hard_spec = replace(
        soft_spec,
        name=f"hard-{name.removeprefix('soft-')}",
        label=hard_label,
        help=f"{help} No row may be overruled.",
        parameter_names=(),
    )
    return soft_spec, hard_spec


MODELS = index_by_name(
    ModelSpec(
        name="c-svc",
        label="SVM with C",
        help="Set the cost of a training mistake.",
        parameter_names=("C",),
        search_max_rows=5000,
        halving_max_rows=40_000,
    ),
    ModelSpec(
        name="nu-svc",
        label="SVM with ν",
        help="Set the proportion of rows that may violate the margin.",
        parameter_names=("nu",),
        search_max_rows=5000,
        halving_max_rows=20_000,
    ),
    ModelSpec(
        name="hard-margin",
        label="Hard margin",
        help="The widest margin with no training row inside it. The classes must be separable.",
        requires_psd_kernel=True,
        search_max_rows=2000,
    ),
    ModelSpec(
        name="ls-svm",
        label="Least-squares SVM",
        help="Draws every row towards its margin, so every row is a support vector.",
        parameter_names=("C",),
        parameter_overrides={"C": _LEAST_SQUARES_C_OVERRIDES},
        requires_psd_kernel=True,
        has_sparse_solution=False,
        max_rows=8000,
        search_max_rows=800,
    ),
    *_build_instance_based_specs(
        name="support-hyperplanes",
        label="Support hyperplanes",
        hard_label="Support hyperplanes, hard",
        help="Of the boundaries that fit the training rows, the farthest from a new row labels it.",
        c_overrides={"search_range": (2**-7, 2**5), "slider_range": (2**-11, 2**9)},
        solves_per_query=True,
    ),
    *_build_instance_based_specs(
        name="nearest-convex-hull",
        label="Nearest convex hull",
        hard_label="Nearest convex hull, hard",
        help="A new row goes to the class whose hull is nearest.",
        c_overrides={"search_range": (2**-7, 2**5), "slider_range": (2**-11, 2**9)},
        solves_per_query=True,
    ),
    *_build_instance_based_specs(
        name="soft-nearest-neighbour",
        label="Soft nearest neighbour",
        hard_label="Nearest neighbour, hard",
        help="A new row goes to the class whose closest rows are nearest.",
        c_overrides={
            "help": "The closest 1/C rows of each class are averaged. From 1 up, only the closest.",
            "default": 0.25,
            "slider_range": (2**-9, 2.0),
            "search_range": (2**-7, 1.0),
            "grid_step": 1.0,
        },
        solves_per_query=False,
    ),
    ModelSpec(
        name="epsilon-svr",
        label="SVR with ε",
        help="Set the width of the tube in which errors cost nothing.",
        parameter_names=("C", "epsilon"),
        task="regression",
        parameter_overrides={"C": _SVR_C_OVERRIDES},
        target_unit_parameters=("C", "epsilon"),
        search_max_rows=2500,
        halving_max_rows=12_000,
    ),
    ModelSpec(
        name="nu-svr",
        label="SVR with ν",
        help="Set the proportion of rows outside the tube; its width follows.",
        parameter_names=("C", "nu"),
        task="regression",
        target_unit_parameters=("C",),
        search_max_rows=2500,
        halving_max_rows=12_000,
        parameter_overrides={
            "C": _SVR_C_OVERRIDES,
            "nu": {
                "help": "The proportion of training rows that may lie outside the tube. At "
                "least this proportion become support vectors.",
                "default": 0.5,
                "search_range": (2**-3, 2**-0.5),
                "simpler_when_larger": False,
            },
        },
    ),
    ModelSpec(
        name="ls-svr",
        label="Least-squares SVR",
        help="Minimises squared errors, with no tube, so every row is a support vector.",
        parameter_names=("C",),
        task="regression",
        parameter_overrides={"C": _LEAST_SQUARES_C_OVERRIDES},
        requires_psd_kernel=True,
        has_sparse_solution=False,
        max_rows=8000,
        search_max_rows=800,
    ),
    ModelSpec(
        name="one-class",
        label="One-class SVM",
        help="Draws a contour round the normal rows.",
        parameter_names=("nu",),
        task="novelty",
        search_max_rows=4000,
        parameter_overrides={
            "nu": {
                "help": "The proportion of normal training rows that may be flagged as unusual.",
                "default": 0.05,
                "search_range": (2**-7, 2**-1),
            },
            # The range of good values is narrow, so the grid is finer.
            "gamma": {"search_range": (2**-8, 2**7), "grid_step": 1.0},
        },
    ),
)


def get_models_for_task(task: str) -> list[ModelSpec]:
    """Return the models for a task, the default first.

    Parameters
    ----------
    task : str
        A key of `TASKS`.
    """
    return [spec for spec in MODELS.values() if spec.task == task]


@cache
def get_applicable_parameters(model: str, kernel: str) -> tuple[Parameter, ...]:
    """Return the model's parameters followed by the kernel's, with their overrides applied.

    Parameters
    ----------
    model : str
        A key of `MODELS`.
    kernel : str
        A key of `KERNELS`. Any other kernel, such as "precomputed", has no parameters.
    """
    spec = MODELS[model]
    names = spec.parameter_names
    overrides: dict[str, dict[str, Any]] = {}
    if kernel in KERNELS:
        names += KERNELS[kernel].parameter_names
        defaults = KERNELS[kernel].parameter_defaults
        overrides = {name: {"default": value} for name, value in defaults.items()}
    overrides |= spec.parameter_overrides
    return tuple(replace(PARAMETERS[name], **overrides.get(name, {})) for name in names)
