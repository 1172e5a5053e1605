"""Fitted models, stored as arrays, and their batched decision functions."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import pairwise, starmap

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix, SparseArray
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.solver_status import SolverStatus
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.parallel.threads import CPU_COUNT, parallel_map, single_threaded_blas
from svm_engine.solver.kernels import Kernel
from svm_engine.svm.decision_values import KernelExpansions
from svm_engine.svm.instance_based import (
    DECISION_FUNCTIONS,
    QueryNotConvergedError,
    TrainingInstances,
)
from svm_engine.svm.multiclass import MulticlassStrategy

# Rows are predicted in batches, so that memory use does not grow with their number.
_BATCH_VALUES = 2**21
_MIN_BATCH_ROWS = 64
_MAX_BATCH_ROWS = 5120
_MAX_HYPERPLANE_VALUES = 2**24


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedSVM:
    """A fitted SVM with one or more submodels.

    Attributes
    ----------
    strategy : MulticlassStrategy
    kernel : Kernel
    center : ndarray of shape (feature_count,) or None
        Subtracted from every row before the kernel is evaluated.
    support_indices : ndarray of shape (support_count,)
        Training row of each support vector.
    support_vectors : ndarray or sparse array of shape (support_count, feature_count)
        Grouped by class.
    support_counts : ndarray of shape (class_count,)
    dual_coefficients : ndarray of shape (submodels_per_class, support_count)
        Row k belongs to the k-th submodel that uses the vector's class. For one-vs-one, this is
        LIBSVM's layout.
    biases, squared_norms, epsilons, iteration_counts : ndarray of shape (submodel_count,)
        `squared_norms` holds |w|².
    statuses : tuple of SolverStatus
        One for each submodel.
    kernel_tolerance : float
        Error in the kernel values that keeps the decision values within the fit's tolerance.
    """

    strategy: MulticlassStrategy
    kernel: Kernel
    center: Array | None
    support_indices: Array
    support_vectors: FeatureMatrix
    support_counts: Array
    dual_coefficients: Array
    biases: Array
    squared_norms: Array
    epsilons: Array
    iteration_counts: Array
    statuses: tuple[SolverStatus, ...]
    kernel_tolerance: float

    @property
    def status(self) -> SolverStatus:
        return SolverStatus.combine_statuses(self.statuses)

    @property
    def has_converged(self) -> bool:
        return self.status is SolverStatus.CONVERGED

    def decision_function(
        self,
        X: FeatureMatrix,
        monitor: ProgressMonitor | None = None,
        thread_count: int = CPU_COUNT,
        reduce_batch: Callable[[Array], Array] = np.asarray,
    ) -> Array:
        """Compute the decision values of every submodel.

        Parameters
        ----------
        X : ndarray or sparse array of shape (row_count, feature_count)
            With a precomputed kernel, it has a column for each training row.
        monitor : ProgressMonitor, optional
        thread_count : int
        reduce_batch : callable
            Applied to each batch of decision values, as a row can have thousands of them.

        Returns
        -------
        ndarray of shape (row_count, submodel_count)
            Or the concatenated results of `reduce_batch`.
        """
        row_count = X.shape[0]
        submodel_count = self.biases.size
        if monitor is None:
            monitor = ProgressMonitor()
        uses_hyperplanes = self.kernel.name == "linear" and self._can_store_hyperplanes
        if uses_hyperplanes and row_count * submodel_count <= _BATCH_VALUES:
            return reduce_batch(self._evaluate_hyperplanes(X))
        values_per_row = X.size // max(row_count, 1) + 2 * submodel_count
        batch_size = min(max(_BATCH_VALUES // values_per_row, _MIN_BATCH_ROWS), _MAX_BATCH_ROWS)

        def evaluate_batch(start: int) -> Array:
            monitor.raise_if_cancelled()
            X_batch = X if row_count <= batch_size else X[start : start + batch_size]
            if uses_hyperplanes:
                return reduce_batch(self._evaluate_hyperplanes(X_batch))
            decision_values = self.biases[:, None].repeat(X_batch.shape[0], axis=1)
            self._add_decision_values(decision_values, X_batch, row_count, monitor, thread_count)
            return reduce_batch(decision_values.T)

        with single_threaded_blas():
            starts = range(0, max(row_count, 1), batch_size)
            batches = parallel_map(evaluate_batch, starts, thread_count)
        return batches[0] if len(batches) == 1 else np.concatenate(batches)

    def get_submodel_coefficients(self, submodel_index: int) -> Array:
        """Return one submodel's β, of shape (support_count,), with zeros for unused vectors."""
        beta = np.zeros(self.support_indices.size)
        for block, submodel_indices in self._kernel_expansions.class_blocks:
            for row_index in (submodel_indices == submodel_index % self.biases.size).nonzero()[0]:
                beta[block] = self.dual_coefficients[row_index, block]
        return beta

    def compute_hyperplane(self, submodel_index: int) -> tuple[Array, float]:
        """Return one submodel's w and b, with f(x) = w·x + b. Requires the linear kernel."""
        beta = self.get_submodel_coefficients(submodel_index)
        w, b = self._compute_hyperplanes(beta[None], self.biases[[submodel_index]])
        return w[:, 0], float(b[0])

    @cached_property
    def all_hyperplanes(self) -> tuple[Array, Array]:
        """w, of shape (feature_count, submodel_count), and b, of shape (submodel_count,)."""
        return self._compute_hyperplanes(self.beta_matrix, self.biases)

    @property
    def beta_matrix(self) -> SparseArray:
        """The dual coefficients, of shape (submodel_count, support_count)."""
        return self._kernel_expansions.beta_matrix

    @property
    def _can_store_hyperplanes(self) -> bool:
        value_count = self.biases.size * self.support_vectors.shape[1]
        return value_count <= max(_MAX_HYPERPLANE_VALUES, self.support_vectors.size)

    def _evaluate_hyperplanes(self, X: FeatureMatrix) -> Array:
        w, b = self.all_hyperplanes
        return X @ w + b

    def _compute_hyperplanes(
        self, beta_matrix: FeatureMatrix, biases: Array
    ) -> tuple[Array, Array]:
        vectors = self.support_vectors
        # The centered copy is a temporary, so that it is freed before `w` is copied.
        w = (beta_matrix @ (vectors if self.center is None else vectors - self.center)).T
        w = np.ascontiguousarray(w if isinstance(w, np.ndarray) else w.toarray())
        b = biases if self.center is None else biases - self.center @ w
        return w, b

    def _add_decision_values(
        self,
        out: Array,
        X: FeatureMatrix,
        total_row_count: int,
        monitor: ProgressMonitor,
        thread_count: int,
    ) -> None:
        """Add the kernel expansions at `X` to `out`, of shape (submodel_count, row_count)."""
        if self.kernel.name != "precomputed":
            self._kernel_expansions.add_kernel_sums(out, X, total_row_count, monitor, thread_count)
            return
        for block, submodel_indices in self._kernel_expansions.class_blocks:
            K = X[:, self.support_indices[block]]
            out[submodel_indices] += self.dual_coefficients[:, block] @ K.T

    @cached_property
    def _kernel_expansions(self) -> KernelExpansions:
        return KernelExpansions(
            kernel=self.kernel,
            center=self.center,
            support_vectors=self.support_vectors,
            dual_coefficients=self.dual_coefficients,
            class_blocks=self._build_class_blocks(),
            submodel_count=self.biases.size,
            kernel_tolerance=self.kernel_tolerance,
        )

    def _build_class_blocks(self) -> list[tuple[slice, Array]]:
        """Return each class's support vectors and submodels. A single submodel has one block."""
        if self.biases.size == 1:
            return [(slice(0, self.support_indices.size), np.zeros(1, np.intp))]
        blocks = starmap(slice, pairwise([0, *self.support_counts.cumsum().tolist()]))
        submodel_indices = (codes.nonzero()[0] for codes in self.strategy.code_matrix.T)
        return list(zip(blocks, submodel_indices, strict=True))

    def __getstate__(self) -> dict[str, object]:
        """Omit the cached properties when an estimator is copied to another process."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False, kw_only=True)
class InstanceBasedModel(FittedSVM):
    """An instance-based classifier, whose support vectors are all the training rows.

    Attributes
    ----------
    model : str
        Key of `DECISION_FUNCTIONS`.
    sample_costs : ndarray of shape (support_count,)
        C times each row's weight.
    tol : float
        Tolerance of the problems that are solved at prediction time.
    """

    model: str
    sample_costs: Array
    tol: float

    @property
    def _can_store_hyperplanes(self) -> bool:
        return False

    def _add_decision_values(
        self,
        out: Array,
        X: FeatureMatrix,
        total_row_count: int,
        monitor: ProgressMonitor,
        thread_count: int,
    ) -> None:
        queries = self._kernel_expansions.to_points(X)
        solver_options = SolverOptions(tol=self.tol, thread_count=thread_count)
        class_indices = np.arange(self.support_counts.size).repeat(self.support_counts)
        for submodel_index in range(self.biases.size):
            signs = self.strategy.encode_targets(submodel_index, class_indices)
            if self.strategy.get_constant_decision(signs) is not None:
                continue
            row_indices = signs.nonzero()[0]
            instances = TrainingInstances(
                kernel=self.kernel,
                points=self._kernel_expansions.to_points(self.support_vectors, row_indices),
                signs=signs[row_indices],
                sample_costs=self.sample_costs[row_indices],
                solver_options=solver_options,
                monitor=monitor,
            )
            try:
                out[submodel_index] = DECISION_FUNCTIONS[self.model](instances, queries)
            except QueryNotConvergedError:
                raise InputError(
                    "The distances of this model did not converge. Scale the inputs, or try a "
                    "smaller C, a larger γ or the soft form of the model."
                ) from None
