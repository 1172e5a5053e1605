"""The histogram of projections."""

import numpy as np

from svm_engine.plot_data.histogram import build_projection_histogram
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


def test_histogram_counts_each_row_on_its_side_of_zero():
    X, y = make_gaussian_classes(150, 3, 3)
    result = run_analysis(make_numeric_table(X, y), C=1, gamma=1)
    histogram = build_projection_histogram(result, 1)
    assert histogram.class_pair == (0, 2)
    assert 0 in histogram.bin_edges
    splits = (result.final_fit.training_predictions, result.validation.predictions)
    for band, predictions in zip(histogram.bands, splits, strict=True):
        assert band.bin_counts.sum(axis=1).tolist() == [50, 50]
        positive_count = band.bin_counts[0, histogram.bin_edges[:-1] >= 0].sum()
        assert positive_count == np.sum(predictions.decision_values[predictions.y_true == 0, 1] > 0)
