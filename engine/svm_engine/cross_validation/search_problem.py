"""The preprocessed data, splits, metric and feature selector on which candidates are scored."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from svm_engine.core.array_types import Array, FeatureMatrix
from svm_engine.cross_validation.folds import Fold
from svm_engine.cross_validation.path_fitter import FoldScorer, PathFitter
from svm_engine.cross_validation.per_fold_path_fitter import PerFoldPathFitter
from svm_engine.data.splits import TrainTestSplit
from svm_engine.feature_selection.ranking import FeatureRanking, compute_feature_ranking
from svm_engine.metrics.scoring import Metric
from svm_engine.parallel.solver_options import SolverOptions
from svm_engine.preprocessing import Preprocessor
from svm_engine.svm.multiclass import MulticlassStrategy

_MAX_CANDIDATE_COUNTS = 10


@dataclass(frozen=True, eq=False)
class FeatureSelector:
    """Selects the inputs at `forced_input_indices` and the best-ranked of the others."""

    preprocessor: Preprocessor
    method: str
    forced_input_indices: Array

    def rank_inputs(self, X: FeatureMatrix, y: Array, weights: Array) -> FeatureRanking:
        """Rank the input columns by `method`.

        Parameters
        ----------
        X : matrix of shape (row_count, feature_count)
            The output of `preprocessor`.
        y, weights : ndarray of shape (row_count,)
            Targets and sample weights.
        """
        return compute_feature_ranking(X, self.preprocessor, y, weights, self.method)

    def get_feature_mask(self, ranking: FeatureRanking, selected_count: int) -> Array:
        """Return the mask of the features of the forced and the `selected_count` best inputs."""
        optional_mask = ~np.isin(ranking.input_indices, self.forced_input_indices)
        best_indices = ranking.input_indices[optional_mask][:selected_count]
        selected_indices = np.concatenate((best_indices, self.forced_input_indices))
        return np.isin(self.preprocessor.input_indices, selected_indices)

    def list_candidate_counts(self) -> list[int]:
        """List the input counts to search: powers of 2 (of 4 for very many inputs), and all."""
        optional_indices = np.setdiff1d(self.preprocessor.input_indices, self.forced_input_indices)
        input_count = max(optional_indices.size, 1)
        powers = [2**exponent for exponent in range((input_count - 1).bit_length())]
        stride = len(powers) // _MAX_CANDIDATE_COUNTS + 1
        return [*powers[::stride], input_count]


@dataclass(frozen=True, eq=False, kw_only=True)
class SearchProblem:
    """The data of a cross-validated search. `splits` index the rows of `X`, `y` and `weights`."""

    X: FeatureMatrix
    y: Array
    weights: Array
    splits: Sequence[TrainTestSplit]
    strategy: MulticlassStrategy
    metric: Metric
    feature_selector: FeatureSelector | None = None
    _rankings: dict[Fold, FeatureRanking] = field(default_factory=dict)

    def build_folds(self) -> list[Fold]:
        """Attach the training weights to each split."""
        return [
            Fold(train_indices, self.compute_training_weights(train_indices), test_indices)
            for train_indices, test_indices in self.splits
        ]

    def compute_training_weights(self, row_indices: Array) -> Array:
        """Compute the weights, class weights included, of a fit on some of the rows.

        Parameters
        ----------
        row_indices : ndarray of shape (training_row_count,)
            The rows of the fit. The result is aligned with them.
        """
        return self.metric.compute_training_weights(self.y[row_indices], self.weights[row_indices])

    def get_fold_matrix(self, fold: Fold, selected_count: int | None) -> FeatureMatrix:
        """Return all rows of `X`, with the features selected on the fold's training rows only."""
        selector = self.feature_selector
        if selector is None or selected_count is None:
            return self.X
        if fold not in self._rankings:
            indices = fold.train_indices
            self._rankings[fold] = selector.rank_inputs(
                self.X[indices], self.y[indices], self.weights[indices]
            )
        feature_mask = selector.get_feature_mask(self._rankings[fold], selected_count)
        return select_matrix_columns(self.X, feature_mask)

    def build_path_fitter(
        self, folds: Sequence[Fold], solver_options: SolverOptions, fold_scorer: FoldScorer
    ) -> PathFitter | PerFoldPathFitter:
        """Build a fitter that shares its kernel matrices, unless the folds select features."""
        if self.feature_selector is None:
            return PathFitter(self.X, self.y, self.strategy, folds, solver_options, fold_scorer)
        return PerFoldPathFitter(
            get_fold_matrix=self.get_fold_matrix,
            y=self.y,
            strategy=self.strategy,
            folds=folds,
            solver_options=solver_options,
            fold_scorer=fold_scorer,
        )


def select_matrix_columns(X: FeatureMatrix, feature_mask: Array) -> FeatureMatrix:
    """Return the selected columns of a dense or sparse matrix.

    Parameters
    ----------
    X : matrix of shape (row_count, feature_count)
    feature_mask : ndarray of bool of shape (feature_count,)
    """
    if isinstance(X, np.ndarray):
        return np.compress(feature_mask, X, axis=1)
    return X[:, feature_mask]
