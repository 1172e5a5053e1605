"""Kernel functions, computed from dot products.

The RBF kernel is computed minus one. A constant offset changes no solution whose coefficients have
a fixed sum, and omitting it avoids cancellation in single precision when a tiny gamma puts every
value close to one.
"""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_entry, jit_internal
from svm_engine.solver.vector_math import LOG2_E, exp2m1

LINEAR, POLY, RBF, SIGMOID = range(4)
_KERNEL_CODES = {
    "linear": LINEAR,
    "poly": POLY,
    "rbf": RBF,
    "sigmoid": SIGMOID,
    "precomputed": LINEAR,
}

type PackedKernel = tuple[int, float, float, int]  # kernel code, gamma, coef0, degree


@dataclass(frozen=True)
class Kernel:
    """A kernel function and its parameters, named as in scikit-learn."""

    name: str
    _: KW_ONLY
    gamma: float = 1.0
    coef0: float = 0.0
    degree: int = 3

    @property
    def packed_params(self) -> PackedKernel:
        """The kernel as a tuple, for compiled code."""
        return _KERNEL_CODES[self.name], float(self.gamma), float(self.coef0), int(self.degree)

    @property
    def omitted_constant(self) -> float:
        """The constant that is subtracted from every kernel value."""
        return 1.0 if self.name == "rbf" else 0.0

    def compute_rounding_sensitivity(self, max_squared_norm: float) -> float:
        """Return the worst-case error of a kernel value, in units of the relative precision."""
        max_value, max_derivative = self.compute_bounds(max_squared_norm)
        return max_value + 4 * max_derivative * max_squared_norm

    def compute_bounds(self, max_squared_norm: float) -> tuple[float, float]:
        """Return bounds of |k| and of its derivative by x·y, for |x|² <= `max_squared_norm`."""
        if _KERNEL_CODES[self.name] == LINEAR:
            return max_squared_norm, 1.0
        if self.name == "rbf":
            return min(1.0, 4 * self.gamma * max_squared_norm), 2 * self.gamma
        base = np.float64(self.gamma * max_squared_norm + abs(self.coef0))
        if self.name == "sigmoid":
            return min(1.0, float(base)), self.gamma
        with np.errstate(over="ignore"):
            max_derivative = self.degree * self.gamma * base ** max(self.degree - 1, 0)
            return float(base**self.degree), float(max_derivative)


@jit_internal
def fill_kernel_row(
    kernel: PackedKernel, dots: Array, row_norm: float, column_norms: Array, out: Array
) -> None:
    """Compute one point's kernel values from its dot products.

    Parameters
    ----------
    kernel : PackedKernel
    dots : ndarray of shape (column_count,)
    row_norm : float
        Squared norm of the point.
    column_norms : ndarray of shape (column_count,)
        Squared norms of the other points.
    out : ndarray of shape (column_count,)
        Must not overlap `dots`, or the loops do not vectorize.
    """
    float_type = out.dtype.type
    kernel_code = kernel[0]
    gamma = float_type(kernel[1])
    coef0 = float_type(kernel[2])
    zero = float_type(0)
    if kernel_code == RBF:
        base2_gamma = float_type(kernel[1] * LOG2_E)
        for t in range(out.size):  # the sum is -|x - y|², clamped because of rounding error
            out[t] = exp2m1(
                base2_gamma * min((dots[t] - row_norm) + (dots[t] - column_norms[t]), zero)
            )
    elif kernel_code == SIGMOID:
        for t in range(out.size):  # tanh(x), from exp(-2|x|) - 1
            x = gamma * dots[t] + coef0
            expm1 = exp2m1(float_type(-2 * LOG2_E) * abs(x))
            out[t] = np.copysign(expm1 / (expm1 + float_type(2)), x)
    elif kernel_code == POLY:
        for t in range(out.size):
            out[t] = 1
        for _ in range(kernel[3]):
            for t in range(out.size):
                out[t] *= gamma * dots[t] + coef0
    else:
        for t in range(out.size):
            out[t] = dots[t]


@jit_entry
def fill_kernel_tile(
    kernel: PackedKernel,
    dots: Array,
    row_norms: Array,
    column_norms: Array,
    out: Array,
    slots: Array,
    column_start: int,
) -> None:
    """Write the kernel values of a tile to `out[slots, column_start : column_start + width]`.

    Parameters
    ----------
    kernel : PackedKernel
    dots : ndarray of shape (height, width)
    row_norms, column_norms : ndarray of shape (height,) and (width,)
        Squared norms.
    out : ndarray of shape (slot_count, column_count)
    slots : ndarray of shape (height,)
    column_start : int
    """
    for i in range(dots.shape[0]):
        fill_kernel_row(
            kernel,
            dots[i],
            row_norms[i],
            column_norms,
            out[slots[i], column_start : column_start + column_norms.size],
        )


@jit_entry
def fill_kernel_diagonal(kernel: PackedKernel, squared_norms: Array, out: Array) -> None:
    """Write k(x, x) of each point to `out`.

    Parameters
    ----------
    kernel : PackedKernel
    squared_norms, out : ndarray of shape (point_count,)
        Must not be empty.
    """
    if kernel[0] == RBF:
        for t in range(out.size):
            out[t] = 0
    else:
        fill_kernel_row(kernel, squared_norms, squared_norms[0], squared_norms, out)
