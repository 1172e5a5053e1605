"""The top of the feature ranking, and the largest word coefficients of a linear model."""

from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.bag_of_words import WordColumn
from svm_engine.pipeline.fitted_pipeline import PreprocessedData
from svm_engine.pipeline.result import FinalFit


@dataclass(frozen=True, eq=False, kw_only=True)
class RankedInputs:
    """The best inputs on all training rows, then any always-included ones that rank lower."""

    method: str
    input_names: list[str]
    scores: Array
    selected_mask: Array  # Kept by feature selection.
    forced_mask: Array  # Always included.
    total_input_count: int


@dataclass(frozen=True, eq=False)
class TopWordWeights:
    """Words by decreasing weight. A positive weight favors the submodel's positive class."""

    words: list[str]
    weights: Array


def get_top_ranked_inputs(
    data: PreprocessedData, selected_feature_count: int | None, max_count: int
) -> RankedInputs:
    """Return the top of the feature ranking.

    Parameters
    ----------
    data : PreprocessedData
        All the training rows.
    selected_feature_count : int or None
        The number of inputs that the model keeps; None for all.
    max_count : int
        The limit on top-ranked inputs, and separately on always-included ones.
    """
    ranking = data.feature_ranking
    dataset = data.dataset
    forced_mask = np.isin(ranking.input_indices, dataset.pinned_input_indices)
    top_mask = np.arange(forced_mask.size) < max_count
    listed_mask = top_mask | (forced_mask & (forced_mask.cumsum() <= max_count))
    input_indices = ranking.input_indices[listed_mask]
    selected_inputs = data.select_features(selected_feature_count).preprocessor.input_indices
    return RankedInputs(
        method=dataset.preprocessing.ranking_method,
        input_names=[dataset.input_columns[index].name for index in input_indices],
        scores=ranking.scores[listed_mask],
        selected_mask=np.isin(input_indices, selected_inputs),
        forced_mask=forced_mask[listed_mask],
        total_input_count=forced_mask.size,
    )


def get_selected_input_names(fit: FinalFit) -> list[str]:
    """Return the names of the inputs that a model uses, in column order.

    Parameters
    ----------
    fit : FinalFit
        The fitted model.
    """
    columns = fit.preprocessed.dataset.input_columns
    return [columns[index].name for index in np.unique(fit.model.preprocessor.input_indices)]


def find_top_word_weights(
    fit: FinalFit, submodel_index: int, max_count_per_sign: int
) -> TopWordWeights | None:
    """Find the words with the largest positive and negative coefficients.

    Parameters
    ----------
    fit : FinalFit
        The fitted model.
    submodel_index : int
        The submodel whose coefficients are read.
    max_count_per_sign : int
        The limit on positive words, and on negative ones.

    Returns
    -------
    TopWordWeights or None
        None unless the model is linear and has word features.
    """
    dataset = fit.preprocessed.dataset
    params = fit.model.params
    input_indices = fit.model.preprocessor.input_indices
    word_mask = dataset.word_input_mask[input_indices]
    if params.kernel != "linear" or params.model_spec.is_instance_based or not word_mask.any():
        return None
    weights = fit.model.svm.compute_hyperplane(submodel_index)[0] * word_mask
    order = np.argsort(-weights, kind="stable")
    highest = order[:max_count_per_sign]
    lowest = order[-max_count_per_sign:]
    feature_indices = np.concatenate((highest[weights[highest] > 0], lowest[weights[lowest] < 0]))
    columns = [dataset.input_columns[index] for index in input_indices[feature_indices]]
    words = [column.word for column in columns if isinstance(column, WordColumn)]
    return TopWordWeights(words, weights[feature_indices])
