"""Active-set Newton steps on the free variables, for ill-conditioned problems where SMO is slow.

With H = LL' the kernel matrix of the free variables, a step d is computed as z = L'd. In these
coordinates each constraint (a group's sum, or a variable that has reached its bound) is one
direction to project out of z, so one factorization is reused while variables become fixed.
"""

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.solver.jit import jit_internal
from svm_engine.solver.kernel_block import KernelBlock, get_block_row
from svm_engine.solver.vector_math import add_scaled, compute_dot, i64

_FIXED = -1  # in `step_group`: the variable has reached a bound


@jit_internal
def _factorize_hessian(
    block: KernelBlock, free_indices: Array, ridge: float, factor: Array
) -> bool:
    """Write the Cholesky factor to `factor`; return False if H is not positive definite.

    Centering H changes nothing along steps that preserve the sum, and removes any constant offset
    of the kernel.
    """
    free_count = free_indices.size
    row_means = np.empty(free_indices.size)
    grand_mean = 0.0
    variance = 0.0
    for i in range(free_count):
        kernel_row = get_block_row(block, free_indices[i])
        row_sum = 0.0
        for j in range(free_count):
            factor[i, j] = kernel_row[np.uint64(free_indices[j])]
            row_sum += factor[i, j]
        row_means[i] = row_sum / free_count
        grand_mean += row_means[i] / free_count
        variance += (factor[i, i] - row_means[i]) / free_count
    for i in range(free_count):
        factor_row = factor[i]
        factor_row[i] += ridge
        for j in range(i + 1):
            residual = (
                factor_row[j]
                - row_means[i]
                - row_means[j]
                + grand_mean
                + variance / free_count
                - compute_dot(factor_row, factor[j], j)
            )
            if j < i:
                factor_row[j] = residual * factor[j, j]
            elif residual > 0.1 * ridge:
                factor_row[i] = 1 / np.sqrt(residual)  # the diagonal is stored inverted
            else:
                return False
    return True


@jit_internal
def _substitute_forward(factor: Array, vector: Array, start: int) -> None:
    """Solve Lx = vector in place, where `vector[:start]` is zero."""
    for i in range(start, vector.size):
        vector[i] = (
            vector[i] - compute_dot(factor[i, start:], vector[start:], i - start)
        ) * factor[i, i]


@jit_internal
def _substitute_backward(factor: Array, vector: Array) -> None:
    """Solve L'x = vector in place."""
    for i in range(vector.size - 1, -1, -1):
        vector[i] *= factor[i, i]
        add_scaled(vector, -vector[i], factor[i], i)


@jit_internal
def _project_out_constraint(basis: Array, rank: int, z: Array) -> int:
    """Orthonormalize `basis[rank]` by Gram-Schmidt, project it out of `z`; return the new rank."""
    normal = basis[rank]
    size = z.size
    initial_squared_norm = compute_dot(normal, normal, size)
    for k in range(rank):
        add_scaled(normal, -compute_dot(normal, basis[k], size), basis[k], size)
    squared_norm = compute_dot(normal, normal, size)
    if not squared_norm > 1e-20 * initial_squared_norm:  # implied by the earlier constraints
        return rank
    scale = 1 / np.sqrt(squared_norm)
    for i in range(size):
        normal[i] *= scale
    add_scaled(z, -compute_dot(normal, z, size), normal, size)
    return rank + 1


@jit_internal
def _enforce_constraints(step: Array, step_group: Array, group_count: int) -> None:
    """Remove rounding error from `step`, so that it changes no fixed variable and no sum."""
    for k in range(_FIXED, group_count):
        total = 0.0
        member_count = 0
        for i in range(step.size):
            if step_group[i] == k:
                total = total + step[i]
                member_count = member_count + 1
        for i in range(step.size):
            if step_group[i] == k:
                step[i] = step[i] - total / member_count if k >= 0 else 0.0


@jit_internal
def _step_to_first_bound(
    beta: Array, lower: Array, upper: Array, free_indices: Array, step: Array
) -> tuple[float, int]:
    """Apply `step` up to the first bound; return the fraction and the blocking index, or -1."""
    step_fraction = 1.0
    blocking_index = -1
    for i in range(free_indices.size):
        t = free_indices[i]
        max_step = upper[t] - beta[t] if step[i] > 0 else beta[t] - lower[t]
        if max_step < step_fraction * abs(step[i]):
            step_fraction = max_step / abs(step[i])
            blocking_index = i
    for i in range(free_indices.size):
        t = free_indices[i]
        if i == blocking_index:
            beta[t] = upper[t] if step[i] > 0 else lower[t]
        else:
            beta[t] = min(max(beta[t] + step_fraction * step[i], lower[t]), upper[t])
    return step_fraction, blocking_index


@jit_internal
def run_newton_steps(
    block: KernelBlock,
    beta: Array,
    gradient: Array,
    lower: Array,
    upper: Array,
    group: Array,
    bias: Array,
    free_indices: Array,
    max_work: float,
) -> float:
    """Minimize the objective over the free variables, with the others fixed.

    Parameters
    ----------
    block : KernelBlock
    beta, gradient, lower, upper, group : ndarray of shape (working_set_size,)
        Only `beta` is updated.
    bias : ndarray of shape (group_count,)
    free_indices : ndarray of shape (free_count,)
    max_work : float
        Work limit, in multiplications.

    Returns
    -------
    float
        Work done, in multiplications.
    """
    free_count = free_indices.size
    factor = np.empty((free_count, free_count))
    work = free_count**3 / 6
    # The ridge covers rounding error, and turns a zero-curvature direction into a step to a bound.
    if not _factorize_hessian(
        block, free_indices, block.rounding_error * np.sqrt(free_count), factor
    ):
        work *= 2
        if not _factorize_hessian(
            block, free_indices, 30 * block.rounding_error * np.sqrt(free_count), factor
        ):
            return work
    z = np.empty(free_count)
    step = np.empty(free_count)
    step_group = np.empty(free_count, np.int64)
    basis = np.empty((free_count + 2, free_count))
    rank = i64(0)
    for i in range(free_count):
        step_group[i] = group[free_indices[i]]
        z[i] = -gradient[free_indices[i]] - bias[step_group[i]]
    start = i64(0)  # a literal would compile the callee a second time
    _substitute_forward(factor, z, start)
    for k in range(bias.size):
        for i in range(free_count):
            basis[rank, i] = step_group[i] == k
        _substitute_forward(factor, basis[rank], start)
        rank = _project_out_constraint(basis, rank, z)
    while rank < free_count:
        for i in range(free_count):
            step[i] = z[i]
        _substitute_backward(factor, step)
        _enforce_constraints(step, step_group, bias.size)
        step_fraction, blocking_index = _step_to_first_bound(beta, lower, upper, free_indices, step)
        work += free_count * (free_count + 2.0 * rank + 200)
        if blocking_index < 0 or work > max_work:
            break
        step_group[blocking_index] = _FIXED
        for i in range(free_count):
            z[i] *= 1 - step_fraction
            basis[rank, i] = i == blocking_index
        _substitute_forward(factor, basis[rank], blocking_index)
        rank = _project_out_constraint(basis, rank, z)
    return work
