"""Elementary functions written so that LLVM vectorizes the loops that call them."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import ORDER_PRESERVING_FASTMATH, jit_internal, jit_reassociate

f32: Any = np.float32
i32: Any = np.int32
i64: Any = np.int64
u32: Any = np.uint32
u64: Any = np.uint64

LOG2_E = 1.4426950408889634
_LN_2 = 0.6931471805599453

# Adding one of these to x rounds it to an integer, and leaves that integer's biased exponent in the
# low bits of the mantissa.
_ROUNDING_SHIFT_32 = 1.5 * 2**23 + 127
_ROUNDING_SHIFT_64 = 1.5 * 2**52 + 1023


def exp2m1(x: float) -> float:
    """Compute 2 ** x - 1. In compiled code, the precision is that of the type of `x`.

    Parameters
    ----------
    x : float
        Must not be positive.
    """
    return float(np.expm1(x / LOG2_E))


# Both split x into an integer n and a remainder, for which `fraction` is a polynomial approximation
# of 2 ** remainder - 1. `power` is 2 ** n.
def _exp2m1_single(x):  # type: ignore[no-untyped-def]
    x = max(x, f32(-40))
    shifted = f32(x + f32(_ROUNDING_SHIFT_32))
    r = x - (shifted - f32(_ROUNDING_SHIFT_32))
    power = i32(shifted.view(i32) << 23).view(f32)
    tail = f32(9.618056938e-3) + r * (f32(1.339086681e-3) + r * f32(1.546144777e-4))
    fraction = r * (
        f32(0.6931471825) + r * (f32(0.2402265072) + r * (f32(0.05550356954) + r * tail))
    )
    return power * fraction + (power - f32(1))


def _exp2m1_double(x):  # type: ignore[no-untyped-def]
    x = max(x, -90.0)
    shifted = np.float64(x + _ROUNDING_SHIFT_64)
    r = (x - (shifted - _ROUNDING_SHIFT_64)) * _LN_2
    power = i64(shifted.view(i64) << 52).view(np.float64)
    tail = 1 / 3628800 + r * (1 / 39916800 + r * (1 / 479001600 + r * (1 / 6227020800)))
    tail = 1 / 720 + r * (1 / 5040 + r * (1 / 40320 + r * (1 / 362880 + r * tail)))
    fraction = r + r * r * (0.5 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * tail))))
    return power * fraction + (power - 1.0)


@overload(exp2m1, jit_options={"fastmath": ORDER_PRESERVING_FASTMATH, "forceinline": True})
def _select_exp2m1(x):  # type: ignore[no-untyped-def]
    return _exp2m1_single if x == types.float32 else _exp2m1_double


@jit_internal
def to_sortable_int(x: float) -> int:
    """Return an int32 with the same ordering, as only an integer maximum vectorizes.

    Parameters
    ----------
    x : float
        Rounded to single precision.
    """
    bits = f32(x).view(i32)
    return i32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@jit_reassociate
def compute_dot(left: Array, right: Array, count: int) -> float:
    """Compute `left[:count] @ right[:count]` in double precision.

    Parameters
    ----------
    left, right : ndarray
    count : int
    """
    total = 0.0
    for t in range(count):
        total += np.float64(left[t]) * right[t]
    return total


@jit_internal
def add_scaled(out: Array, factor: float, values: Array, count: int) -> None:
    """Add `factor * values[:count]` to `out[:count]`.

    Parameters
    ----------
    out : ndarray
    factor : float
    values : ndarray
    count : int
    """
    for t in range(count):
        out[t] += factor * values[t]


@intrinsic
def prefetch_element(_typing_context, array, flat_index):  # type: ignore[no-untyped-def]
    """Emit a prefetch instruction for one array element.

    Parameters
    ----------
    _typing_context
        Supplied by Numba.
    array : ndarray
    flat_index : int
        Index in memory order. It may be out of bounds.
    """

    def generate_code(context, builder, signature, arguments):  # type: ignore[no-untyped-def]
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        prefetch = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        flags = map(cgutils.int32_t, (0, 3, 1))  # read access, maximum locality, data cache
        builder.call(prefetch, [address, *flags])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate_code
