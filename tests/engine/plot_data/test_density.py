"""Density maps of classification and regression data."""

import numpy as np
import pytest

from svm_engine.plot_data.density import estimate_density
from svm_engine.plot_data.residuals import build_residual_plots
from tests.engine.plot_data.plot_data_support import build_plot
from tests.support import make_numeric_table, make_sine_regression, run_analysis


def get_pixel_value(density, image, x, y):
    left, right, bottom, top = density.extent
    height, width = density.intensity.shape
    row_index = int((y - bottom) / (top - bottom) * height)
    column_index = int((x - left) / (right - left) * width)
    return image[..., row_index, column_index]


def test_density_keeps_small_classes_and_isolated_rows_visible():
    rng = np.random.default_rng(0)
    sizes = [50_000, 1000, 40, 1]
    centers = [(0, 0), (1.5, 0), (0, 0), (7, -7)]
    scales = [1, 0.2, 0.1, 0]
    xy = np.vstack(
        [
            rng.normal(center, scale, (size, 2))
            for center, scale, size in zip(centers, scales, sizes, strict=True)
        ]
    )
    labels = np.repeat([0, 2, 3, 0], sizes)
    density = estimate_density(xy, labels, (-8, 8, -8, 8))
    assert density.row_count == len(xy)
    assert density.class_indices.tolist() == [0, 2, 3]
    assert get_pixel_value(density, density.class_fractions, -1, 0)[0] > 0.99
    assert get_pixel_value(density, density.class_fractions, 1.5, 0)[1] > 0.7
    np.testing.assert_allclose(density.peak_positions, centers[:3], atol=0.2)
    intensities = [
        float(get_pixel_value(density, density.intensity, x, 0)) for x in (0, -1, -2, -3, -7)
    ]
    assert intensities == sorted(set(intensities), reverse=True)
    assert intensities[-1] == 0
    isolated_indices = density.isolated_indices
    assert set(range(51_000, len(xy))) <= set(isolated_indices)
    assert np.hypot(*xy[isolated_indices[isolated_indices < 50_000]].T).min() > 2.5


def test_regression_densities_show_mean_target_and_outlying_residual():
    X, y = make_sine_regression(4000, noise_std=0.05)
    y[7] += 3
    result = run_analysis(make_numeric_table(X, y), C=1, epsilon=0.2, gamma=8, validation_folds=2)
    density = build_plot(result).density
    for x in (-0.8, 0.8):
        expected = (np.sin(2 * x) - 0.5 - y.min()) / np.ptp(y)
        actual = get_pixel_value(density, density.mean_color_values, x, -1)
        assert actual == pytest.approx(expected, abs=0.03)
    scatter = build_residual_plots(result).residual_scatter
    assert scatter.density.row_count == 4000
    assert scatter.points[:, 1].max() == pytest.approx(3, abs=0.4)
