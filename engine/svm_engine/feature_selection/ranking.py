"""Ranking of inputs by their association with the target.

A ranking depends on the labels, so each cross-validation fold computes its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, hstack
from scipy.special import chdtrc, fdtrc

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.data.splits import sample_stratified
from svm_engine.feature_selection.contingency import (
    DiscreteVariables,
    bin_by_rank,
    build_membership_matrix,
)
from svm_engine.preprocessing import Preprocessor

# Larger data is ranked on a stratified sample, which gives nearly the same order.
_MAX_SAMPLE_ROWS = 20_000
_MIN_SAMPLE_ROWS = 2000
_MAX_SAMPLE_VALUES = 10_000_000
# Limits of the greedy ranking by conditional mutual information.
_MAX_GREEDY_CANDIDATES = 300
_MAX_GREEDY_STEPS = 40
_MIN_LEVEL_WEIGHT = 1e-9  # A level with less total weight is empty, up to rounding error.


@dataclass(frozen=True, eq=False)
class FeatureRanking:
    """Input indices, best first, and their scores. Constant inputs are omitted."""

    input_indices: Array
    scores: Array


def compute_feature_ranking(
    X: FeatureMatrix, preprocessor: Preprocessor, y: Array, weights: Array, method: str
) -> FeatureRanking:
    """Rank the inputs. An input with several numeric features, such as a date, ranks by its best.

    Parameters
    ----------
    X : {ndarray, CSR array} of shape (row_count, feature_count)
        The preprocessed training rows.
    preprocessor : Preprocessor
        The preprocessor that produced `X`.
    y : ndarray of shape (row_count,)
        Integer class indices, or float regression targets.
    weights : ndarray of shape (row_count,)
        The sample weights.
    method : {"test", "correlation", "gain", "mutual-information"}
        The score: -log10 of the F or χ² p-value, the effect size in [0, 1], the mutual information
        in bits, or the conditional mutual information in bits.
    """
    values_per_row = X.shape[1] if isinstance(X, np.ndarray) else X.nnz // X.shape[0] + 1
    max_rows = min(_MAX_SAMPLE_ROWS, max(_MAX_SAMPLE_VALUES // values_per_row, _MIN_SAMPLE_ROWS))
    if y.size > max_rows:
        row_indices = sample_stratified(y, max_rows, seed=0)
        X = X[row_indices]
        y = y[row_indices]
        weights = weights[row_indices]
    scorer = _VariableScorer(X, preprocessor, y, weights / weights.mean())
    if method in ("test", "correlation"):
        effect_sizes, p_values = scorer.run_association_tests()
        # Adding 0.0 turns -0.0 into 0.0.
        scores = -np.log10(np.maximum(p_values, 1e-300)) + 0.0 if method == "test" else effect_sizes
        order = np.lexsort((-effect_sizes, -scores))
    else:
        scores = scorer.discretized_variables.compute_mutual_information(
            scorer.strata, scorer.weights
        )
        order = np.argsort(-scores, kind="stable")
        if method != "gain":
            order = _rerank_by_conditional_information(scorer, order, scores)
    ranked_inputs = scorer.input_indices[order]
    first_occurrences = np.sort(np.unique(ranked_inputs, return_index=True)[1])
    return FeatureRanking(ranked_inputs[first_occurrences], scores[order][first_occurrences])


class _VariableScorer:
    """Association tests between the target and each variable.

    A variable is one numeric feature, or all indicator features of one input. Numeric variables
    come first. The private tests return squared effect sizes and p-values.
    """

    def __init__(
        self, X: FeatureMatrix, preprocessor: Preprocessor, y: Array, weights: Array
    ) -> None:
        self.y = y
        self.weights = weights
        self._is_regression = y.dtype.kind == "f"
        self.strata = bin_by_rank(y) if self._is_regression else y
        numeric_indices = (preprocessor.level_codes < 0).nonzero()[0]
        indicator_indices = (preprocessor.level_codes >= 0).nonzero()[0]
        self._X_numeric = X if indicator_indices.size == 0 else X[:, numeric_indices]
        scaled_indicators = X[:, indicator_indices]
        if not isinstance(X, np.ndarray):
            scaled_indicators = scaled_indicators.toarray()
        scale = preprocessor.scale[indicator_indices]
        offset = preprocessor.offset[indicator_indices]
        indicators = csc_array(scaled_indicators * scale + offset > 0.5)
        categorical_inputs, variable_indices = np.unique(
            preprocessor.input_indices[indicator_indices], return_inverse=True
        )
        self._categorical_variables = DiscreteVariables(
            indicators.astype(float), variable_indices, categorical_inputs.size
        )
        self.input_indices = np.concatenate(
            (preprocessor.input_indices[numeric_indices], categorical_inputs)
        )

    @cached_property
    def discretized_variables(self) -> DiscreteVariables:
        """All variables, with numbers binned by rank or, if mostly zero, as zero and nonzero."""
        X = self._X_numeric
        if isinstance(X, np.ndarray):
            numeric_variables = DiscreteVariables.from_codes(bin_by_rank(X))
        else:
            dense_mask = 2 * np.bincount(X.indices, minlength=X.shape[1]) > X.shape[0]
            nonzero_indicators = (X[:, ~dense_mask] != 0).astype(float).tocsc()
            binned = DiscreteVariables.from_codes(bin_by_rank(X[:, dense_mask].toarray()))
            variable_indices = np.concatenate(
                ((~dense_mask).nonzero()[0], dense_mask.nonzero()[0][binned.variable_indices])
            )
            indicators = hstack((nonzero_indicators, binned.indicators), "csc")
            numeric_variables = DiscreteVariables(indicators, variable_indices, X.shape[1])
        return DiscreteVariables.from_parts([numeric_variables, self._categorical_variables])

    def run_association_tests(self) -> tuple[Array, Array]:
        """Return each variable's effect size in [0, 1], and its p-value."""
        numeric_effects, numeric_p_values = self._test_numeric_variables()
        test_categories = self._run_anova if self._is_regression else self._run_chi_square_test
        categorical_effects, categorical_p_values = test_categories()
        squared_effects = np.concatenate((numeric_effects, categorical_effects))
        return np.sqrt(squared_effects), np.concatenate((numeric_p_values, categorical_p_values))

    def _test_numeric_variables(self) -> tuple[Array, Array]:
        X = self._X_numeric
        weights = self.weights
        if isinstance(X, np.ndarray):
            X = X - X[0]  # Avoids catastrophic cancellation when the offset is large.
        means = weights @ X / weights.size
        total_squares = weights @ X**2 - weights.size * means**2
        if self._is_regression:
            y_centered = self.y - np.average(self.y, weights=weights)
            y_squares = max(weights @ y_centered**2, 1e-300)
            explained_squares = ((weights * y_centered) @ X) ** 2 / y_squares
            return self._run_f_test(explained_squares, total_squares, 1)
        class_sums = build_membership_matrix(self.y, weights).T @ X
        if not isinstance(class_sums, np.ndarray):
            class_sums = class_sums.toarray()
        class_weights = np.bincount(self.y, weights)
        present_mask = class_weights > 0
        class_weights = class_weights[present_mask]
        deviations = class_sums[present_mask] - np.outer(class_weights, means)
        explained_squares = (1 / class_weights) @ deviations**2
        return self._run_f_test(explained_squares, total_squares, class_weights.size - 1)

    def _run_anova(self) -> tuple[Array, Array]:
        variables = self._categorical_variables
        weights = self.weights
        y_centered = self.y - np.average(self.y, weights=weights)
        level_weights, level_sums = variables.sum_by_level(
            np.column_stack((weights, weights * y_centered))
        ).T
        present_mask = level_weights > _MIN_LEVEL_WEIGHT
        explained_squares = variables.sum_by_variable(
            level_sums**2 / np.where(present_mask, level_weights, np.inf)
        )
        model_dof = variables.sum_by_variable(present_mask) - 1
        return self._run_f_test(explained_squares, weights @ y_centered**2, model_dof)

    def _run_f_test(
        self, explained_squares: Array, total_squares: Array, model_dof: Array | int
    ) -> tuple[Array, Array]:
        """Return R² and the p-value, from sums of squares and the model's degrees of freedom."""
        denominator = np.where(total_squares > 1e-12 * explained_squares, total_squares, np.inf)
        r_squared = np.clip(explained_squares / denominator, 0, 1)
        model_dof = np.maximum(model_dof, 1)
        residual_dof = np.maximum(self.weights.size - model_dof - 1, 1)
        f_statistic = r_squared / np.maximum(1 - r_squared, 1e-16) * residual_dof / model_dof
        return r_squared, fdtrc(model_dof, residual_dof, f_statistic)

    def _run_chi_square_test(self) -> tuple[Array, Array]:
        """Return the square of Cramér's V, and the p-value."""
        variables = self._categorical_variables
        observed, expected = variables.compute_contingency_table(self.y, self.weights)
        terms = (observed - expected) ** 2 / np.where(
            expected > _MIN_LEVEL_WEIGHT, expected, np.inf
        )
        level_counts = variables.sum_by_variable(observed.sum(axis=1) > _MIN_LEVEL_WEIGHT)
        level_dof = np.maximum(level_counts - 1, 1)
        class_dof = max(np.unique(self.y).size - 1, 1)
        chi_square = variables.sum_by_variable(terms.sum(axis=1))
        squared_cramers_v = chi_square / self.weights.size / np.minimum(level_dof, class_dof)
        return squared_cramers_v, chdtrc(level_dof * class_dof, chi_square)


def _rerank_by_conditional_information(
    scorer: _VariableScorer, order: Array, scores: Array
) -> Array:
    """Reorder the top variables by conditional mutual information maximization (CMIM).

    Each step selects the variable with the largest minimum of I(variable; y | selected variable).
    That minimum replaces the variable's entry of `scores`, in place.
    """
    candidates = np.sort(order[:_MAX_GREEDY_CANDIDATES])
    strata = scorer.strata
    weights = scorer.weights
    variables = scorer.discretized_variables.select_variables(candidates)
    selected = [int(np.searchsorted(candidates, order[0]))]
    min_gains = np.full(candidates.size, np.inf)
    for _ in range(min(_MAX_GREEDY_STEPS, candidates.size - 1)):
        condition_codes = variables.get_codes(selected[-1])
        _, joint_codes = np.unique(
            condition_codes * (strata.max() + 1) + strata, return_inverse=True
        )
        joint_information = variables.compute_mutual_information(joint_codes, weights)
        gains = joint_information - variables.compute_mutual_information(condition_codes, weights)
        remaining = np.setdiff1d(np.arange(candidates.size), selected)
        min_gains[remaining] = np.minimum(min_gains, np.maximum(gains, 0))[remaining]
        selected.append(int(remaining[min_gains[remaining].round(12).argmax()]))
    remaining = np.setdiff1d(np.arange(candidates.size), selected)
    scores[candidates] = np.where(np.isinf(min_gains), scores[candidates], min_gains)
    remaining = remaining[np.argsort(-min_gains[remaining], kind="stable")]
    return np.concatenate((candidates[[*selected, *remaining]], order[_MAX_GREEDY_CANDIDATES:]))
