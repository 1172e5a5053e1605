"""Nalbantov's instance-based classifiers, which solve optimization problems for each query row.

A decision value is a difference of two distances in feature space, positive for the label +1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.threads import parallel_map
from svm_engine.solver.kernel_expansion import compute_kernel_diagonal, compute_kernel_matrix
from svm_engine.solver.kernels import Kernel
from svm_engine.solver.per_query import solve_per_query
from svm_engine.solver.points import Points
from svm_engine.solver.row_sums import KernelIndices
from svm_engine.svm.base import BinaryModel

# Kernel values in one batch of queries.
_HYPERPLANE_BATCH_VALUES = 2**22
_NEIGHBOR_BATCH_VALUES = 2**19
_TIE_BREAK_SCALE = 1e-6


class QueryNotConvergedError(Exception):
    """The optimization problem of a query row did not converge."""


@dataclass(frozen=True, kw_only=True)
class TrainingInstances:
    """Training rows of one binary instance-based classifier.

    Attributes
    ----------
    signs : ndarray of shape (row_count,)
        ±1 labels.
    sample_costs : ndarray of shape (row_count,)
        C times each row's weight; infinite in a hard-margin model.
    """

    kernel: Kernel
    points: Points
    signs: Array
    sample_costs: Array
    solver_options: SolverOptions
    monitor: ProgressMonitor

    def select_class(self, sign: int) -> Self:
        """Return the instances with the label `sign`."""
        row_indices = (self.signs == sign).nonzero()[0]
        return replace(
            self,
            points=self.points.select_rows(row_indices, np.float64),
            signs=self.signs[row_indices],
            sample_costs=self.sample_costs[row_indices],
        )

    @property
    def is_hard_margin(self) -> bool:
        return bool(self.sample_costs[0] == math.inf)

    def compute_hyperplane_distance(self, queries: Points, sign: int) -> Array:
        """Return each query's distance to the farthest separating hyperplane.

        The hyperplane must assign `sign` to the query, and their labels to the instances.
        """
        batches = self._split_into_batches(queries, _HYPERPLANE_BATCH_VALUES)
        return np.concatenate([self._solve_hyperplane_batch(batch, sign) for batch in batches])

    def compute_neighbor_distance(self, queries: Points) -> Array:
        """Return each query's RMS distance to the nearest instances whose costs sum to one."""
        # Costs that sum to less than one are scaled up, so that all the instances are used.
        costs = np.minimum(self.sample_costs / min(self.sample_costs.sum(), 1.0), 1.0)
        neighbor_count = min(int(np.searchsorted(np.sort(costs).cumsum(), 1.0)) + 1, costs.size)
        instance_diagonal = compute_kernel_diagonal(self.kernel, self.points)

        def compute_batch_distances(batch: Points) -> Array:
            # Squared distances, without the query's k(x, x), which does not affect their order.
            distances = instance_diagonal - 2 * compute_kernel_matrix(
                self.kernel, batch, self.points, self.monitor
            )
            neighbors = np.argpartition(distances, neighbor_count - 1, axis=1)[:, :neighbor_count]
            distances = np.take_along_axis(distances, neighbors, 1)
            order = distances.argsort(axis=1)
            neighbor_costs = costs[np.take_along_axis(neighbors, order, 1)]
            preceding_costs = neighbor_costs.cumsum(axis=1) - neighbor_costs
            weights = np.clip(1 - preceding_costs, 0, neighbor_costs)
            mean = (weights * np.take_along_axis(distances, order, 1)).sum(axis=1)
            return np.sqrt(np.maximum(mean + compute_kernel_diagonal(self.kernel, batch), 0))

        batches = self._split_into_batches(queries, _NEIGHBOR_BATCH_VALUES)
        thread_count = self.solver_options.thread_count
        return np.concatenate(parallel_map(compute_batch_distances, batches, thread_count))

    def _split_into_batches(self, queries: Points, value_count: int) -> list[Points]:
        indices = np.arange(len(queries))
        batch_size = value_count // len(self.points) + 1
        return [
            queries.select_rows(indices[start : start + batch_size], np.float64)
            for start in indices[::batch_size]
        ]

    def _solve_hyperplane_batch(self, queries: Points, sign: int) -> Array:
        # The query is the last variable.
        signed_bounds = np.append(self.sample_costs * self.signs, sign * math.inf)
        zeros = np.zeros(signed_bounds.size)
        problem = np.array(
            (zeros, zeros, np.minimum(signed_bounds, 0), np.maximum(signed_bounds, 0))
        )
        initial_beta, linear_term, lower, upper = problem  # views
        tol = self.solver_options.tol / 10
        if self.is_hard_margin:
            # Fixing the query's variable at ±1 keeps the problem bounded.
            initial_beta[-1] = lower[-1] = upper[-1] = sign
            initial_beta[(self.signs == -sign).argmax()] = -sign
            max_abs_value = float(np.abs(self._kernel_matrix).max())
            tol *= 1e-4 * (max_abs_value if max_abs_value else 1.0)
        else:
            linear_term[-1] = -sign
        objectives = solve_per_query(
            self._kernel_matrix,
            compute_kernel_matrix(self.kernel, queries, self.points, self.monitor),
            compute_kernel_diagonal(self.kernel, queries),
            problem,
            tol,
            self.solver_options.thread_count,
            self.monitor,
        )
        if objectives is None:
            raise QueryNotConvergedError
        if self.is_hard_margin:  # an objective near `tol` is indistinguishable from zero
            return np.sqrt(np.where(objectives > 10 * tol, 2 * objectives, 0))
        return np.asarray(1 / np.sqrt(np.maximum(-2 * objectives, 1e-300)))

    @cached_property
    def _kernel_matrix(self) -> Array:
        return compute_kernel_matrix(self.kernel, self.points, self.points, self.monitor)


def compute_support_hyperplane_decisions(instances: TrainingInstances, queries: Points) -> Array:
    """Compute the decision values of the support hyperplanes classifier.

    Parameters
    ----------
    instances : TrainingInstances
    queries : Points

    Returns
    -------
    ndarray of shape (query_count,)
        Distance to the farthest hyperplane that predicts +1, minus that for -1.
    """
    distances_if_positive = instances.compute_hyperplane_distance(queries, 1)
    distances_if_negative = instances.compute_hyperplane_distance(queries, -1)
    return _subtract_distances(distances_if_positive, distances_if_negative, instances, queries)


def compute_nearest_hull_decisions(instances: TrainingInstances, queries: Points) -> Array:
    """Compute the decision values of the nearest convex hull classifier.

    Parameters
    ----------
    instances : TrainingInstances
    queries : Points

    Returns
    -------
    ndarray of shape (query_count,)
        Distance to the negative class's hull, minus that to the positive class's hull.
    """
    negative_distances = instances.select_class(-1).compute_hyperplane_distance(queries, 1)
    positive_distances = instances.select_class(1).compute_hyperplane_distance(queries, -1)
    return _subtract_distances(negative_distances, positive_distances, instances, queries)


def compute_nearest_neighbor_decisions(instances: TrainingInstances, queries: Points) -> Array:
    """Compute the decision values of the soft nearest neighbor classifier.

    Parameters
    ----------
    instances : TrainingInstances
    queries : Points

    Returns
    -------
    ndarray of shape (query_count,)
        Distance to the nearest negative instances, minus that to the nearest positive ones.
    """
    negative_distances = instances.select_class(-1).compute_neighbor_distance(queries)
    positive_distances = instances.select_class(1).compute_neighbor_distance(queries)
    return negative_distances - positive_distances


def _subtract_distances(
    minuend: Array, subtrahend: Array, instances: TrainingInstances, queries: Points
) -> Array:
    """Return the differences. Ties, which occur inside both hulls, go to the nearest neighbors."""
    decision_values = minuend - subtrahend
    tie_mask = np.abs(decision_values) <= instances.solver_options.tol / 100 * minuend
    if tie_mask.any():
        tied_queries = queries.select_rows(tie_mask.nonzero()[0], np.float64)
        neighbor_values = compute_nearest_neighbor_decisions(instances, tied_queries)
        decision_values[tie_mask] = _TIE_BREAK_SCALE * neighbor_values
    return decision_values


type InstanceDecisionFunction = Callable[[TrainingInstances, Points], Array]

DECISION_FUNCTIONS: dict[str, InstanceDecisionFunction] = {
    "support-hyperplanes": compute_support_hyperplane_decisions,
    "hard-support-hyperplanes": compute_support_hyperplane_decisions,
    "nearest-convex-hull": compute_nearest_hull_decisions,
    "hard-nearest-convex-hull": compute_nearest_hull_decisions,
    "soft-nearest-neighbour": compute_nearest_neighbor_decisions,
    "hard-nearest-neighbour": compute_nearest_neighbor_decisions,
}


class InstanceBasedFormulation(BinaryModel):
    """Stores the training rows; all optimization happens in `decision_function`."""

    def solve(self, solver_options: SolverOptions, monitor: ProgressMonitor) -> None:
        self._instances = TrainingInstances(
            kernel=self.matrix.kernel,
            points=self.matrix.points.select_rows(self.row_indices, np.float64),
            signs=self.y,
            sample_costs=self.regularization * self.weights,
            solver_options=solver_options,
            monitor=monitor,
        )
        self.status = SolverStatus.CONVERGED

    def decision_function(self, kernel_rows: KernelIndices) -> Array:
        queries = self.matrix.points.select_rows(kernel_rows.indices, np.float64)
        if len(queries) == 0:
            return np.empty(0)
        try:
            return DECISION_FUNCTIONS[self.params.model](self._instances, queries)
        except QueryNotConvergedError:
            self.status = SolverStatus.ITERATION_LIMIT
            return np.zeros(len(queries))
