"""Dual solutions of one or more submodels, as flat arrays that can be concatenated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.solver_status import SolverStatus
from svm_engine.svm.base import BinaryModel


class DualSolutions(NamedTuple):
    """Dual coefficients in coordinate format, and the results of each submodel.

    Attributes
    ----------
    submodel_indices, row_indices, beta : ndarray of shape (coefficient_count,)
    biases, squared_norms, epsilons, iteration_counts, decision_tolerances, statuses : ndarray
        Of shape (submodel_count,); see `BinaryModel`.
    """

    submodel_indices: Array
    row_indices: Array
    beta: Array
    biases: Array
    squared_norms: Array
    epsilons: Array
    iteration_counts: Array
    decision_tolerances: Array
    statuses: Array

    @classmethod
    def from_submodel(
        cls, submodel_index: int, submodel: BinaryModel, row_indices: Array
    ) -> DualSolutions:
        """Extract the solution of a solved submodel.

        Parameters
        ----------
        submodel_index : int
        submodel : BinaryModel
        row_indices : ndarray of shape (row_count,)
            Index in the training set of each of the submodel's rows.
        """
        # An instance-based model keeps all its rows.
        support_mask = (submodel.beta != 0) | submodel.params.model_spec.is_instance_based
        support_rows = row_indices[support_mask]
        return cls(
            submodel_indices=np.full(support_rows.size, submodel_index),
            row_indices=support_rows,
            beta=submodel.beta[support_mask],
            biases=np.array([submodel.bias]),
            squared_norms=np.array([submodel.squared_norm]),
            epsilons=np.array([submodel.epsilon]),
            iteration_counts=np.array([submodel.iteration_count]),
            decision_tolerances=np.array([submodel.decision_tolerance]),
            statuses=np.array([submodel.status]),
        )

    @classmethod
    def from_constant(cls, submodel_index: int, bias: float) -> DualSolutions:
        """Build the solution of a submodel without support vectors."""
        return cls(
            submodel_indices=np.full(0, submodel_index),
            row_indices=np.empty(0, np.intp),
            beta=np.empty(0),
            biases=np.array([bias]),
            squared_norms=np.array([0.0]),
            epsilons=np.array([0.0]),
            iteration_counts=np.array([0]),
            decision_tolerances=np.array([0.0]),
            statuses=np.array([SolverStatus.CONVERGED]),
        )

    @classmethod
    def from_parts(cls, parts: Sequence[DualSolutions]) -> DualSolutions:
        """Concatenate solutions that are ordered by submodel index."""
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def kernel_tolerance(self) -> float:
        """The error in each kernel value that is within every submodel's decision tolerance."""
        beta_norms = np.sqrt(np.bincount(self.submodel_indices, self.beta**2, self.biases.size))
        return float((self.decision_tolerances / np.where(beta_norms > 0, beta_norms, 1)).min())
