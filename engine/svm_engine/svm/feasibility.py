"""Feasibility checks that need only the class sizes, and the errors for infeasible models."""

from collections.abc import Sequence

import numpy as np

from svm_engine.config.model_specs import ModelSpec
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.svm.multiclass import MulticlassStrategy

_NU_TOLERANCE = 1e-12  # covers the rounding error of the weight sums


def compute_max_nu(strategy: MulticlassStrategy, class_totals: Array) -> float:
    """Compute the largest ν that is feasible for every submodel.

    Parameters
    ----------
    strategy : MulticlassStrategy
    class_totals : ndarray of shape (class_count,)
        Total sample weight of each class.
    """
    code_matrix = strategy.code_matrix[:, : class_totals.size]
    negative_totals = (code_matrix == -1) @ class_totals
    positive_totals = (code_matrix == 1) @ class_totals
    two_sided_mask = (negative_totals > 0) & (positive_totals > 0)
    minority_totals = np.minimum(negative_totals, positive_totals)[two_sided_mask]
    minority_fractions = minority_totals / (negative_totals + positive_totals)[two_sided_mask]
    return float(2 * minority_fractions.min(initial=0.5)) + _NU_TOLERANCE


def floor_to_three_digits(value: float) -> float:
    """Round down to three significant digits.

    Parameters
    ----------
    value : float
        Must be positive.
    """
    unit = 10 ** (np.floor(np.log10(value)) - 2)
    return float(np.floor(value / unit) * unit)


def build_infeasible_nu_error(
    nu: float, strategy: MulticlassStrategy, class_totals: Array, class_names: Sequence[object]
) -> InputError:
    """Build the error that names the smallest class and the largest feasible ν.

    Parameters
    ----------
    nu : float
        The infeasible value.
    strategy : MulticlassStrategy
    class_totals : ndarray of shape (class_count,)
        Total sample weight of each class.
    class_names : sequence of length class_count
    """
    smallest_class = class_names[int(np.where(class_totals > 0, class_totals, np.inf).argmin())]
    max_nu = floor_to_three_digits(compute_max_nu(strategy, class_totals))
    return InputError(
        f"ν = {nu:g} is infeasible: class '{smallest_class}' is too small for it, or weighs too "
        f"little. With these rows ν can be at most {max_nu:g}. Lower ν, or use C instead."
    )


def build_inseparable_error(subject: str, kernel_names: Sequence[str]) -> InputError:
    """Build the error for a hard-margin model on inseparable classes.

    Parameters
    ----------
    subject : str
        Start of the message, such as "The classes".
    kernel_names : sequence of str
        The kernels that were tried.
    """
    kernel_list = " or ".join(name.upper() if name == "rbf" else name for name in kernel_names)
    suggestion = "a larger γ" if "rbf" in kernel_names else "the RBF kernel"
    return InputError(
        f"{subject} cannot be separated with the {kernel_list} kernel, so there is no hard margin. "
        f"Use a model with C, which allows mistakes, or try {suggestion}. Nothing separates rows "
        "that have the same inputs but different classes."
    )


def check_row_limit(model_spec: ModelSpec, strategy: MulticlassStrategy, y: Array) -> None:
    """Check the size of the largest submodel.

    Parameters
    ----------
    model_spec : ModelSpec
    strategy : MulticlassStrategy
    y : ndarray of shape (row_count,)

    Raises
    ------
    InputError
        If a submodel would have more than `model_spec.max_rows` training rows.
    """
    class_sizes = np.bincount(strategy.get_class_indices(y), minlength=strategy.class_count)
    if not model_spec.max_rows:
        return
    row_count = int((np.abs(strategy.code_matrix) @ class_sizes).max())
    if row_count > model_spec.max_rows:
        raise InputError(
            f"'{model_spec.label}' takes at most {model_spec.max_rows:,} rows for one machine, and "
            f"this one would have {row_count:,}. Choose another type of model, or use fewer rows."
        )
