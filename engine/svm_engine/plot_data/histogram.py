"""The histogram of projections: decision values by class and data split, on one axis."""

from dataclasses import dataclass

import numpy as np

from svm_engine.config.row_selection import RowPositions, TableName
from svm_engine.core.array_types import Array
from svm_engine.metrics.prediction_set import PredictionSet
from svm_engine.pipeline.result import AnalysisResult
from svm_engine.plot_data.boundary_types import compute_clip_limit
from svm_engine.plot_data.grid_evaluator import get_threshold_and_margin_levels

_BIN_COUNT = 50


@dataclass(frozen=True, eq=False, kw_only=True)
class HistogramBand:
    """The histogram of one data split."""

    name: str
    bin_counts: Array | None  # Shape (2, bin_count): the negative class, then the positive.
    unavailable_reason: str = ""  # Why `bin_counts` is None.
    row_positions: RowPositions | None = None  # x: decision value; y: band index from the bottom.


@dataclass(frozen=True, eq=False, kw_only=True)
class ProjectionHistogram:
    """The histograms of one submodel, with common bins."""

    class_pair: tuple[int, int]
    bin_edges: Array
    bands: tuple[HistogramBand, ...]
    decision_thresholds: list[float]
    margin_levels: list[float]
    probabilities: Array | None  # Of the positive class, at each bin edge.
    is_clipped: bool  # Whether the outer bins also count the rows beyond them.


def build_projection_histogram(result: AnalysisResult, submodel_index: int) -> ProjectionHistogram:
    """Bin one submodel's decision values, for each data split.

    Parameters
    ----------
    result : AnalysisResult
        A classification or outlier detection result.
    submodel_index : int
        The binary classifier. Rows of classes that it was not trained on are left out.
    """
    strategy = result.context.strategy
    model = result.final_fit.model
    splits = get_predictions_by_split(result)
    available = {name: split for name, split in splits.items() if split is not None}
    signs = {
        name: _get_class_signs(result, split, submodel_index) for name, split in available.items()
    }
    values = {
        name: split.decision_values[signs[name] != 0, submodel_index]
        for name, split in available.items()
    }
    thresholds, margins = get_threshold_and_margin_levels(model)
    limit = compute_clip_limit(np.concatenate(list(values.values())), [*thresholds, *margins])
    values = {name: split_values.clip(-limit, limit) for name, split_values in values.items()}
    edges = _compute_bin_edges(np.concatenate(list(values.values())), margins)

    def build_band(name: str, baseline: int) -> HistogramBand:
        if name not in available:
            reason = "hidden until you ask" if name == "Test" else "not validated yet"
            return HistogramBand(name=name, bin_counts=None, unavailable_reason=reason)
        band_values = values[name]
        included_mask = signs[name] != 0
        band_signs = signs[name][included_mask]
        counts = [np.histogram(band_values[band_signs == sign], edges)[0] for sign in (-1, 1)]
        xy = np.column_stack((band_values, np.full(band_values.size, baseline)))
        row_indices = available[name].row_indices[included_mask]
        return HistogramBand(
            name=name,
            bin_counts=np.array(counts),
            row_positions=RowPositions(get_split_table_name(name), row_indices, xy),
        )

    calibration = model.calibration if strategy.class_count == 2 else None
    return ProjectionHistogram(
        class_pair=strategy.get_class_pair(submodel_index),
        bin_edges=edges,
        bands=tuple(build_band(name, len(splits) - 1 - index) for index, name in enumerate(splits)),
        decision_thresholds=thresholds,
        margin_levels=margins,
        probabilities=calibration.predict_proba(edges[:, None])[:, 1] if calibration else None,
        is_clipped=limit < np.inf,
    )


def _get_class_signs(
    result: AnalysisResult, predictions: PredictionSet, submodel_index: int
) -> Array:
    """Return ±1 for each row, or 0 for a row of neither of the submodel's classes."""
    if result.context.dataset.task == "novelty":
        return 1 - 2 * predictions.y_true
    return result.context.strategy.encode_targets(submodel_index, predictions.y_true)


def get_split_table_name(split_name: str) -> TableName:
    """Return the table that a split's rows come from.

    Parameters
    ----------
    split_name : str
        A key of `get_predictions_by_split`.
    """
    match split_name:
        case "Test":
            return "test"
        case "Validation":
            return "validation"
        case _:
            return "training"


def get_predictions_by_split(result: AnalysisResult) -> dict[str, PredictionSet | None]:
    """Collect the predictions of each data split, from the most biased to the least.

    Parameters
    ----------
    result : AnalysisResult
        A result, validated or not.

    Returns
    -------
    dict
        By display name. None stands for predictions that are not available yet.
    """
    dataset = result.context.dataset
    test_predictions = None
    cv_validation = result.cv_validation
    if result.validation and result.validation.uses_test_set:
        test_predictions = result.validation.predictions
    elif result.validation:
        cv_validation = result.validation
    splits: dict[str, PredictionSet | None] = {"Training": result.final_fit.training_predictions}
    if dataset.validation is not None:
        splits["Validation"] = result.final_fit.validation_predictions
    if dataset.validation is None or dataset.test is None:
        splits["Held out"] = cv_validation.predictions if cv_validation else None
    if dataset.test is not None:
        splits["Test"] = test_predictions
    return splits


def _compute_bin_edges(values: Array, margins: list[float]) -> Array:
    """Put an edge at 0, so that no bin spans it, and bin centers at ±1, where rows accumulate."""
    values = values[np.isfinite(values)]
    min_half_range = 1.5 if margins else 0.0
    low = values.min(initial=-min_half_range)
    high = values.max(initial=min_half_range)
    width = (high - low) / _BIN_COUNT or 1.0
    if margins and width < 1:
        width = 1 / (np.floor(1 / width) + 0.5)
    return width * np.arange(np.floor(low / width), np.floor(high / width) + 2)
