"""Vectorized contingency tables and mutual information for many discrete variables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack
from scipy.special import xlogy

from svm_engine.core.array_types import Array, FeatureMatrix, SparseArray

_BIN_COUNT = 5


@dataclass(frozen=True, eq=False)
class DiscreteVariables:
    """One-hot encoded discrete variables.

    Each variable also has an implicit level, for the rows in which none of its indicators is set.
    Arrays with `all_level_count` rows list the explicit levels first, then the implicit ones.

    Attributes
    ----------
    indicators : CSC array of shape (row_count, level_count)
        The indicator of each explicit level.
    variable_indices : ndarray of shape (level_count,)
        The variable of each explicit level.
    variable_count : int
        The number of variables.
    """

    indicators: SparseArray
    variable_indices: Array
    variable_count: int

    @classmethod
    def from_codes(cls, codes: Array) -> DiscreteVariables:
        """One-hot encode binned variables.

        Parameters
        ----------
        codes : ndarray of shape (row_count, variable_count)
            The result of `bin_by_rank`.
        """
        row_count, variable_count = codes.shape
        level_indices = (codes + _BIN_COUNT * np.arange(variable_count)).ravel()
        indptr = variable_count * np.arange(row_count + 1)
        shape = (row_count, _BIN_COUNT * variable_count)
        indicators = csr_array((np.ones(level_indices.size), level_indices, indptr), shape).tocsc()
        return cls(indicators, np.arange(variable_count).repeat(_BIN_COUNT), variable_count)

    @classmethod
    def from_parts(cls, parts: list[DiscreteVariables]) -> DiscreteVariables:
        """Concatenate sets of variables over the same rows."""
        offsets = np.cumsum([0, *(part.variable_count for part in parts)])
        variable_indices = np.concatenate(
            [part.variable_indices + offset for part, offset in zip(parts, offsets, strict=False)]
        )
        indicators = hstack([part.indicators for part in parts], "csc")
        return cls(indicators, variable_indices, int(offsets[-1]))

    def select_variables(self, selected_indices: Array) -> DiscreteVariables:
        """Return a subset of the variables, renumbered from 0.

        Parameters
        ----------
        selected_indices : ndarray of int
            The variables to keep, in increasing order.
        """
        level_indices = np.isin(self.variable_indices, selected_indices).nonzero()[0]
        variable_indices = np.searchsorted(selected_indices, self.variable_indices[level_indices])
        return DiscreteVariables(
            self.indicators[:, level_indices], variable_indices, selected_indices.size
        )

    def get_codes(self, variable_index: int) -> Array:
        """Return each row's level of one variable. The implicit level is 0."""
        indicators = self.indicators[:, self.variable_indices == variable_index]
        return (indicators @ np.arange(1, indicators.shape[1] + 1)).astype(np.intp)

    def sum_by_level(self, values: FeatureMatrix) -> Array:
        """Sum each column of `values` over the rows of each level.

        Parameters
        ----------
        values : {ndarray, sparse array} of shape (row_count, column_count)
            The values to sum.

        Returns
        -------
        ndarray of shape (all_level_count, column_count)
        """
        explicit_sums = self.indicators.T @ values
        if not isinstance(explicit_sums, np.ndarray):
            explicit_sums = explicit_sums.toarray()
        explicit_membership = self._level_membership[:, : self.variable_indices.size]
        implicit_sums = values.sum(axis=0) - explicit_membership @ explicit_sums
        return np.vstack((explicit_sums, implicit_sums))

    def sum_by_variable(self, level_values: Array) -> Array:
        """Sum values over the levels of each variable.

        Parameters
        ----------
        level_values : ndarray of shape (all_level_count,)
            One value per level.

        Returns
        -------
        ndarray of shape (variable_count,)
        """
        return self._level_membership @ level_values

    def compute_contingency_table(self, strata: Array, weights: Array) -> tuple[Array, Array]:
        """Cross-tabulate all levels against a discrete target.

        Parameters
        ----------
        strata, weights : ndarray of shape (row_count,)
            The target's codes, and the sample weights.

        Returns
        -------
        observed, expected : ndarray of shape (all_level_count, stratum_count)
            The weighted counts, and their expectation under independence.
        """
        observed = np.maximum(self.sum_by_level(build_membership_matrix(strata, weights)), 0)
        stratum_fractions = np.bincount(strata, weights) / weights.sum()
        return observed, np.maximum(np.outer(observed.sum(axis=1), stratum_fractions), 1e-300)

    def compute_mutual_information(self, strata: Array, weights: Array) -> Array:
        """Compute each variable's mutual information with a discrete target.

        Parameters
        ----------
        strata, weights : ndarray of shape (row_count,)
            The target's codes, and the sample weights.

        Returns
        -------
        ndarray of shape (variable_count,)
            In bits.
        """
        observed, expected = self.compute_contingency_table(strata, weights)
        level_terms = xlogy(observed, observed / expected).sum(axis=1)
        return np.maximum(self.sum_by_variable(level_terms) / weights.sum() / np.log(2), 0)

    @cached_property
    def _level_membership(self) -> SparseArray:
        """A 0/1 matrix of shape (variable_count, all_level_count)."""
        variable_indices = np.concatenate((self.variable_indices, np.arange(self.variable_count)))
        level_count = variable_indices.size
        return csc_array(
            (np.ones(level_count), variable_indices, np.arange(level_count + 1)),
            (self.variable_count, level_count),
        )


def bin_by_rank(values: Array) -> Array:
    """Discretize each column into five equal-frequency bins.

    Mid-ranks put equal values in one bin, and rarely put both values of a binary column in one.

    Parameters
    ----------
    values : ndarray of shape (row_count,) or (row_count, column_count)
        The values to discretize.

    Returns
    -------
    ndarray of int
        Bin indices, with the shape of `values`.
    """
    from scipy.stats import rankdata  # Deferred, because importing scipy.stats is slow.

    return ((rankdata(values, axis=0) - 0.5) * _BIN_COUNT / len(values)).astype(np.intp)


def build_membership_matrix(strata: Array, weights: Array) -> SparseArray:
    """Build a one-hot matrix whose nonzero entries are the sample weights.

    Parameters
    ----------
    strata, weights : ndarray of shape (row_count,)
        The column index and the value of each row's entry.

    Returns
    -------
    CSR array of shape (row_count, stratum_count)
    """
    return csr_array((weights, strata, np.arange(strata.size + 1)), (strata.size, strata.max() + 1))
