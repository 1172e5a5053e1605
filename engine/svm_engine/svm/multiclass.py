"""Decomposition of a task into binary submodels, and prediction from their decision values.

`y` holds class indices or regression targets. `decision_values` always has the shape
(row_count, submodel_count).
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from svm_engine.core.array_types import Array, FeatureMatrix

REST_CLASS_INDEX = -1  # stands for all the other classes in one-vs-rest

_MAX_CLASSES_FOR_DENSE_CODES = 30


@dataclass(frozen=True)
class MulticlassStrategy(ABC):
    """Assignment of classes to submodels. In regression, all rows form one class."""

    class_count: int

    name: ClassVar[str] = ""  # empty unless the user can select the strategy

    @property
    @abstractmethod
    def code_matrix(self) -> Array:
        """Each class's label (±1, or 0 if unused), of shape (submodel_count, class_count)."""

    @abstractmethod
    def predict(self, decision_values: Array) -> Array:
        """Predict class indices or regression targets.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (row_count,)
        """

    def compute_min_margins(self, decision_values: Array) -> Array:
        """Compute each class's smallest signed decision value among its submodels.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (class_count, row_count)
        """
        return np.array(
            [
                (decision_values[:, codes != 0] * codes[codes != 0]).min(axis=1)
                for codes in self.code_matrix.T
            ]
        )

    def compute_class_margins(self, decision_values: Array) -> Array:
        """Compute margins that are positive where a class wins against every other class.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (class_count, row_count)
        """
        return self.compute_min_margins(decision_values)

    @property
    def submodel_count(self) -> int:
        return len(self.code_matrix)

    @cached_property
    def coefficient_row_indices(self) -> Array:
        """Each submodel's index among those that use a class, in the shape of `code_matrix`."""
        return (self.code_matrix != 0).cumsum(axis=0, dtype=np.int16) - 1

    def get_class_indices(self, y: Array) -> Array:
        """Return each row's column in `code_matrix`.

        Parameters
        ----------
        y : ndarray of shape (row_count,)
        """
        return y

    def group_rows_by_class(self, y: Array, weights: Array) -> list[Array]:
        """Return the row indices of each class.

        Parameters
        ----------
        y, weights : ndarray of shape (row_count,)
            Rows with zero weight are omitted.
        """
        class_indices = np.where(weights > 0, self.get_class_indices(y), -1)
        return [(class_indices == index).nonzero()[0] for index in range(self.class_count)]

    def get_training_subset(
        self, submodel_index: int, rows_by_class: list[Array], y: Array
    ) -> tuple[Array, Array]:
        """Return the training set of one submodel.

        Parameters
        ----------
        submodel_index : int
        rows_by_class : list of ndarray
            From `group_rows_by_class`.
        y : ndarray of shape (row_count,)

        Returns
        -------
        row_indices, encoded_y : ndarray of shape (subset_size,)
        """
        class_indices = self.code_matrix[submodel_index].nonzero()[0]
        row_indices = np.concatenate([rows_by_class[index] for index in class_indices])
        return row_indices, self.encode_targets(submodel_index, y[row_indices])

    def encode_targets(self, submodel_index: int, y: Array) -> Array:
        """Convert `y` to one submodel's targets.

        Parameters
        ----------
        submodel_index : int
        y : ndarray of shape (row_count,)

        Returns
        -------
        ndarray of shape (row_count,)
            ±1, or 0 for a class that the submodel ignores or that is absent from training.
        """
        return np.append(self.code_matrix[submodel_index], 0.0)[y]

    def get_constant_decision(self, encoded_y: Array) -> float | None:
        """Return the decision value of a submodel that cannot be trained, or else None.

        Parameters
        ----------
        encoded_y : ndarray of shape (row_count,)
            From `encode_targets`. If one label is absent, the submodel votes for the other.
        """
        min_label = encoded_y.min(initial=0)
        max_label = encoded_y.max(initial=0)
        return None if min_label < 0 < max_label else float(min_label + max_label)

    def get_class_pair(self, submodel_index: int) -> tuple[int, int]:
        """Return a submodel's negative class (or `REST_CLASS_INDEX`) and its positive class."""
        codes = self.code_matrix[submodel_index]
        negative_classes = (codes == -1).nonzero()[0]
        positive_classes = (codes == 1).nonzero()[0]
        negative_class = negative_classes[0] if negative_classes.size == 1 else REST_CLASS_INDEX
        return int(negative_class), int(positive_classes[0])


class OneVsOne(MulticlassStrategy):
    """One submodel for each pair of classes. A decision value >= 0 votes for the second class."""

    name = "one-vs-one"

    @cached_property
    def class_pairs(self) -> Array:
        """Each submodel's negative and positive class, of shape (submodel_count, 2)."""
        return np.array(list(combinations(range(self.class_count), 2)))

    @cached_property
    def code_matrix(self) -> Array:
        codes = np.zeros((len(self.class_pairs), self.class_count), np.int8)
        np.put_along_axis(codes, self.class_pairs, np.array([[-1, 1]], np.int8), axis=1)
        return codes

    def predict(self, decision_values: Array) -> Array:
        if self.class_count == 2:
            return (decision_values[:, 0] >= 0).astype(np.intp)
        return np.asarray(self.compute_vote_scores(decision_values).argmax(axis=1))

    def count_votes(self, decision_values: Array) -> Array:
        """Count the pairs that each class wins.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (row_count, class_count)
        """
        votes_if_all_negative = np.arange(self.class_count)[::-1]
        return (decision_values >= 0).astype(float) @ self._float_codes + votes_if_all_negative

    def compute_vote_scores(self, decision_values: Array) -> Array:
        """Compute the votes, plus a term from the summed decision values that only breaks ties.

        Parameters
        ----------
        decision_values : ndarray of shape (row_count, submodel_count)

        Returns
        -------
        ndarray of shape (row_count, class_count)
        """
        sums = decision_values @ self._float_codes
        return np.asarray(self.count_votes(decision_values) + sums / (3 * (np.abs(sums) + 1)))

    @cached_property
    def _float_codes(self) -> FeatureMatrix:
        if self.class_count <= _MAX_CLASSES_FOR_DENSE_CODES:
            return self.code_matrix.astype(float)
        return csr_array(self.code_matrix, dtype=float)


class DecisionDAG(OneVsOne):
    """DAGSVM: compare the first and last remaining classes, and eliminate the losing one."""

    name = "dag"

    def predict(self, decision_values: Array) -> Array:
        row_indices = np.arange(len(decision_values))
        first = np.zeros_like(row_indices)
        last = np.full_like(row_indices, self.class_count - 1)
        for _ in range(self.class_count - 1):
            # The index of (first, last) in `class_pairs`.
            submodel_indices = first * (2 * self.class_count - first - 3) // 2 + last - 1
            last_wins = decision_values[row_indices, submodel_indices] >= 0
            first = first + last_wins
            last = last - ~last_wins
        return first


class OneVsRest(MulticlassStrategy):
    """One submodel for each class. The largest decision value determines the prediction."""

    name = "one-vs-all"

    @cached_property
    def code_matrix(self) -> Array:
        return 2 * np.eye(self.class_count, dtype=np.int8) - 1

    def predict(self, decision_values: Array) -> Array:
        return np.asarray(decision_values.argmax(axis=1))

    def compute_class_margins(self, decision_values: Array) -> Array:
        return subtract_best_other_score(decision_values)


class OneClassStrategy(MulticlassStrategy):
    """Trains on class 0 (inliers), whose decision values are positive. Class 1 is the outliers."""

    code_matrix = np.array([[1, 0]], np.int8)

    def predict(self, decision_values: Array) -> Array:
        return (decision_values[:, 0] < 0).astype(np.intp)

    def compute_min_margins(self, decision_values: Array) -> Array:
        return np.array((decision_values[:, 0], -decision_values[:, 0]))

    def get_constant_decision(self, encoded_y: Array) -> float | None:
        return None if encoded_y.size else -1.0

    def get_class_pair(self, submodel_index: int) -> tuple[int, int]:
        return 1, 0


class RegressionStrategy(MulticlassStrategy):
    """A single submodel whose decision value is the prediction."""

    code_matrix = np.array([[1]], np.int8)

    def predict(self, decision_values: Array) -> Array:
        return decision_values[:, 0]

    def get_class_indices(self, y: Array) -> Array:
        return np.zeros(y.size, np.intp)

    def encode_targets(self, submodel_index: int, y: Array) -> Array:
        return y

    def get_constant_decision(self, encoded_y: Array) -> float | None:
        return None if encoded_y.size else 0.0


_STRATEGY_CLASSES: dict[str, type[OneVsOne | OneVsRest]] = {
    OneVsOne.name: OneVsOne,
    OneVsRest.name: OneVsRest,
    DecisionDAG.name: DecisionDAG,
}


def subtract_best_other_score(scores: Array) -> Array:
    """Subtract the highest score of the other classes from each class's score.

    Parameters
    ----------
    scores : ndarray of shape (row_count, class_count)

    Returns
    -------
    ndarray of shape (class_count, row_count)
    """
    second_best, best = np.partition(scores, -2, axis=1)[:, -2:].T
    return np.asarray(scores.T - np.where(best == scores.T, second_best, best))


def build_strategy(task: str, class_count: int, name: str = OneVsOne.name) -> MulticlassStrategy:
    """Build the strategy for a task.

    Parameters
    ----------
    task : {"classification", "regression", "novelty"}
    class_count : int
        Used only in classification.
    name : {"one-vs-one", "one-vs-all", "dag"}
        Used only with more than two classes.
    """
    match task:
        case "classification":
            strategy_class = _STRATEGY_CLASSES[name] if class_count > 2 else OneVsOne
            return strategy_class(class_count)
        case "regression":
            return RegressionStrategy(1)
        case _:
            return OneClassStrategy(2)
