"""Boundary plots agree with the model that they show."""

import numpy as np
import pytest

from svm_engine.plot_data.density import MAX_SCATTER_POINTS
from svm_engine.plot_data.histogram import build_projection_histogram
from svm_engine.svm.multiclass import OneVsOne
from tests.engine.plot_data.plot_data_support import build_plot, get_pixel_centers
from tests.support import (
    make_gaussian_classes,
    make_numeric_table,
    make_sine_regression,
    run_analysis,
)


def fit_classifier(X, y):
    return run_analysis(make_numeric_table(X, y), C=4, gamma=4)


def get_finite_points(polyline):
    points = polyline[np.isfinite(polyline[:, 0])]
    assert len(points)
    return points


@pytest.mark.parametrize("class_count", [2, 3])
def test_plane_matches_model_with_two_inputs(class_count):
    X, y = make_gaussian_classes(150, 2, class_count, cluster_std=0.6, seed=1)
    result = fit_classifier(X, y)
    plot_data = build_plot(result)
    model = result.final_fit.model
    strategy = OneVsOne(class_count)
    surface = plot_data.surface
    expected_regions = strategy.predict(model.decision_function(get_pixel_centers(surface)))
    np.testing.assert_array_equal(surface.class_regions.ravel(), expected_regions)
    boundary_values = model.decision_function(get_finite_points(surface.boundary_line))
    assert np.abs(boundary_values).min(axis=1).max() < 0.02
    margin_values = model.decision_function(get_finite_points(surface.margin_lines))
    assert np.abs(np.abs(margin_values) - 1).min(axis=1).max() < 0.02
    np.testing.assert_array_equal(plot_data.points.xy, X)
    assert set(plot_data.points.support_mask.nonzero()[0]) == set(model.svm.support_indices)
    y_pred = strategy.predict(model.decision_function(X))
    np.testing.assert_array_equal(plot_data.points.error_mask, y_pred != y)


def test_curve_matches_model_with_one_input():
    result = fit_classifier(*make_gaussian_classes(80, 1))
    plot_data = build_plot(result)
    curve = plot_data.surface.curve
    expected = result.final_fit.model.decision_function(curve[:, :1])
    np.testing.assert_allclose(curve[:, 1:], expected, atol=1e-9)
    assert plot_data.plot_type == "curve"
    assert set(get_finite_points(plot_data.surface.margin_lines)[:, 1]) == {-1, 1}


@pytest.mark.parametrize(("anchor_index", "expected_caption"), [(None, "medians"), (7, "row 8")])
def test_slice_fixes_other_inputs_at_reference_row(anchor_index, expected_caption):
    X, y = make_gaussian_classes(150, 4)
    result = fit_classifier(X, y)
    plot_data = build_plot(
        result, is_sliced=True, x_column="x4", y_column="x2", anchor_row_index=anchor_index
    )
    regions = plot_data.surface.class_regions
    reference_row = np.median(X, axis=0) if anchor_index is None else X[anchor_index]
    X_grid = np.tile(reference_row, (regions.size, 1))
    X_grid[:, [3, 1]] = get_pixel_centers(plot_data.surface)
    expected = result.final_fit.model.decision_function(X_grid)[:, 0] > 0
    np.testing.assert_array_equal(regions.ravel(), expected)
    assert expected_caption in plot_data.caption


def test_slice_defaults_to_most_relevant_inputs():
    X = np.random.default_rng(0).normal(size=(90, 5))
    y = np.arange(90) % 3
    X[:, 3] += 4 * y
    X[:, 1] += 2 * y
    plot_data = build_plot(fit_classifier(X, y))
    assert plot_data.plot_type == "slice"
    assert plot_data.x_axis.label == "x4"
    assert plot_data.y_axis.label == "x2"


def test_projection_plots_decision_values_against_uncorrelated_direction():
    X, y = make_gaussian_classes(200, 6, cluster_std=2)
    result = fit_classifier(X, y)
    points = build_plot(result).points
    decision_values = result.final_fit.model.decision_function(X)[:, 0]
    np.testing.assert_allclose(points.xy[:, 0], decision_values, atol=1e-9)
    np.testing.assert_array_equal(points.error_mask, (decision_values > 0) != y)
    assert abs(np.corrcoef(points.xy.T)[0, 1]) < 1e-6


def test_density_replaces_points_only_when_many_are_in_view():
    X, y = make_gaussian_classes(MAX_SCATTER_POINTS + 1, 2)
    result = fit_classifier(X, y)
    full_plot = build_plot(result)
    assert full_plot.density.row_count == len(X)
    assert "2,501 rows in view" in full_plot.caption
    np.testing.assert_array_equal(full_plot.all_points.xy, X[full_plot.all_points.row_indices])
    zoomed_plot = build_plot(result, extent=(-1, 1, 0, 2))
    visible_indices = (np.abs(X - (0, 1)) <= 1).all(axis=1).nonzero()[0]
    assert "density" not in zoomed_plot.caption
    assert zoomed_plot.points.row_indices.tolist() == visible_indices.tolist()
    expected_support = set(visible_indices) & set(result.final_fit.model.svm.support_indices)
    assert set(visible_indices[zoomed_plot.points.support_mask]) == expected_support


def test_regression_surface_maps_back_to_target_units():
    X, y = make_sine_regression()
    result = run_analysis(make_numeric_table(X, 100 * y), C=100, epsilon=10, gamma=4)
    plot_data = build_plot(result)
    surface = plot_data.surface
    low, high = surface.value_range
    y_pred = result.final_fit.model.decision_function(get_pixel_centers(surface))[:, 0]
    actual = low + surface.color_values.ravel() * (high - low)
    np.testing.assert_allclose(actual, y_pred.clip(low, high), atol=1e-3)
    np.testing.assert_allclose(low + plot_data.points.labels * (high - low), 100 * y)


@pytest.mark.parametrize(
    ("strategy", "row_count"), [("one-vs-one", 75), ("one-vs-all", 150), ("dag", 75)]
)
@pytest.mark.parametrize("probability", [False, True])
def test_regions_follow_decision_rule(strategy, row_count, probability):
    X, y = make_gaussian_classes(150, 2, 4)
    result = run_analysis(
        make_numeric_table(X, y),
        C=4,
        gamma=4,
        validation_folds=2,
        strategy=strategy,
        probability=probability,
        class_costs=(("1", 5),),
    )
    plot_data = build_plot(result)
    model = result.final_fit.model
    grid_values = model.decision_function(get_pixel_centers(plot_data.surface))
    expected_regions = model.decision_rule.predict(grid_values)
    np.testing.assert_array_equal(plot_data.surface.class_regions.ravel(), expected_regions)
    y_pred = model.decision_rule.predict(model.decision_function(X))
    np.testing.assert_array_equal(plot_data.points.error_mask, y_pred != y)
    class_sizes = build_projection_histogram(result, 2).bands[0].bin_counts.sum(axis=1)
    assert class_sizes.sum() == row_count
    assert class_sizes[1] == 37


def test_extreme_decision_values_are_clipped_from_view():
    X, y = make_gaussian_classes(200, 3)
    X[:2] *= 300
    result = run_analysis(make_numeric_table(X, y), kernel="linear", C=1, scale="none")
    decision_values = result.final_fit.training_predictions.decision_values[:, 0]
    plot_data = build_plot(result)
    histogram = build_projection_histogram(result, 0)
    assert np.abs(decision_values[:2]).min() > 100
    assert np.ptp(plot_data.surface.extent[:2]) + np.ptp(histogram.bin_edges) < 100
    assert "2 of the rows" in plot_data.caption
    assert histogram.is_clipped
    assert histogram.bands[0].bin_counts.sum() == 200
