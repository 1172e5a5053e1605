"""Synthetic datasets with one or two predictors, for which a plot shows the entire model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.data.gaussian_mixture import BinaryGaussianMixture
from svm_engine.data.table import DataSplits, Table
from svm_engine.datasets.array_tables import (
    make_categorical_column,
    make_example_table,
    make_numeric_columns,
)

_CLASS_NAMES = ("A", "B")


def _make_2d_table(
    name: str,
    X: Array,
    y: Array,
    target_name: str = "class",
    class_names: Sequence[str] = _CLASS_NAMES,
) -> Table:
    input_columns = make_numeric_columns({"x1": X[:, 0], "x2": X[:, 1]})
    target_column = make_categorical_column(target_name, y, class_names)
    return make_example_table(name, *input_columns, target_column)


def _sample_mixture_table(
    name: str, mixture: BinaryGaussianMixture, row_count: int, seed: int
) -> Table:
    X, y = mixture.draw_samples(row_count, np.random.default_rng(seed))
    return replace(_make_2d_table(name, X, y), generating_mixture=mixture)


def make_canvas_example() -> DataSplits:
    """Return a minimal set of widely spaced rows, to which the user can add by drawing."""
    X = np.array([(-4.5, -4.5), (-4, 1), (-1.5, -2.5), (4.5, 4.5), (4, -1), (1.5, 2.5)])
    return DataSplits(_make_2d_table("Your own rows (synthetic)", X, np.arange(6) // 3))


def make_outlier_example() -> DataSplits:
    """Generate two separated clusters, and one row of the second class next to the first."""
    mixture = BinaryGaussianMixture(np.array([[[-1.5, -1.0]], [[1.5, 1.0]]]), 0.45)
    X, y = mixture.draw_samples(40, np.random.default_rng(3))
    X_first_class = X[y == 0]
    outlier = X_first_class[X_first_class.sum(axis=1).argmax()] + 0.2
    return DataSplits(
        _make_2d_table("One outlier (synthetic)", np.vstack((X, outlier)), np.append(y, 1))
    )


def make_overlap_example() -> DataSplits:
    """Generate two overlapping Gaussian classes."""
    mixture = BinaryGaussianMixture(np.array([[[-0.8, -0.6]], [[0.8, 0.6]]]), 0.8)
    return DataSplits(_sample_mixture_table("Overlapping classes (synthetic)", mixture, 80, seed=0))


def make_line_example(name: str, inner_magnitudes: tuple[int, int]) -> DataSplits:
    """Generate one predictor, with four rows near each integer from -4 to 4.

    Parameters
    ----------
    name : str
        The prefix of the table's name.
    inner_magnitudes : tuple of int
        The absolute values of the integers in the first class.
    """
    centers = np.arange(-4, 5).repeat(4)
    x = centers + np.tile([-0.15, -0.05, 0.05, 0.15], 9)
    y = ~np.isin(np.abs(centers), inner_magnitudes)
    columns = (*make_numeric_columns({"x": x}), make_categorical_column("class", y, _CLASS_NAMES))
    return DataSplits(make_example_table(f"{name} 1-D set (synthetic)", *columns))


def make_hyperbolas_example(seed: int = 0) -> DataSplits:
    """Generate Cherkassky's interlocking arcs: 100 training, 100 validation and 2,000 test rows.

    Parameters
    ----------
    seed : int, default=0
    """
    rng = np.random.default_rng(seed)
    noise_std = 0.03

    def sample_table(name: str, row_count: int) -> Table:
        y = np.arange(row_count) % 2
        X = _compute_arc_points(y, rng.uniform(-0.2, 0.2, row_count))
        X += rng.normal(0, noise_std, (row_count, 2))
        return _make_2d_table(name, X, y, "arc", ("cup", "cap"))

    offsets = np.linspace(-0.198, 0.198, 100)
    centers = np.array([_compute_arc_points(np.full(100, label), offsets) for label in (0, 1)])
    mixture = BinaryGaussianMixture(centers, noise_std)
    training = replace(sample_table("Hyperbolas (synthetic)", 100), generating_mixture=mixture)
    validation = sample_table("validation rows", 100)
    test = sample_table("test rows", 2000)
    return DataSplits(training, validation, test)


def _compute_arc_points(y: Array, offsets: Array) -> Array:
    """Return the points at horizontal `offsets` from the apex of each class's arc."""
    heights = np.where(y, 0.775 - 9 * offsets**2, 0.225 + 9 * offsets**2)
    return np.column_stack((np.where(y, 0.6, 0.4) + offsets, heights))


def make_xor_example(seed: int = 0, row_count: int = 200) -> DataSplits:
    """Generate four clusters at (±1, ±1), labeled by whether the signs agree.

    Parameters
    ----------
    seed : int, default=0
    row_count : int, default=200
    """
    noise_std = 0.5
    corners = np.array([(1, 1), (1, -1), (-1, -1), (-1, 1)], float)
    noise = np.random.default_rng(seed).normal(0, noise_std, (row_count, 2))
    X = corners[np.arange(row_count) % 4] + noise
    y = np.arange(row_count) % 2
    table = _make_2d_table("XOR (synthetic)", X, y, "signs", ("agree", "differ"))
    mixture = BinaryGaussianMixture(np.array([corners[::2], corners[1::2]]), noise_std)
    return DataSplits(replace(table, generating_mixture=mixture))


def make_mixture_example() -> DataSplits:
    """Generate ten Gaussian components per class, with randomly drawn centers."""
    centers = np.random.default_rng(3).normal(size=(2, 10, 2)) + np.eye(2)[:, None]
    mixture = BinaryGaussianMixture(centers, 0.2**0.5)
    return DataSplits(
        _sample_mixture_table("Mixture (synthetic)", mixture, 600, seed=0),
        test=_sample_mixture_table("test rows", mixture, 5000, seed=1),
    )


def make_convex_hulls_example() -> DataSplits:
    """Generate a compact class and a dispersed one, which are linearly separable."""
    rng = np.random.default_rng(2)
    y = np.arange(24) % 2
    X = np.where(y[:, None], (2.0, 0), (-1.0, 0))
    X += rng.uniform(-1, 1, (24, 2)) * np.where(y[:, None], (1.0, 3.0), (0.6, 0.6))
    return DataSplits(_make_2d_table("A tight and a wide class (synthetic)", X, y))


def make_sinc_example(row_count: int, seed: int = 0) -> DataSplits:
    """Generate sin(x)/x on [-10, 10], with Gaussian noise of standard deviation 0.2.

    Parameters
    ----------
    row_count : int
    seed : int, default=0
    """
    rng = np.random.default_rng(seed)
    x = rng.uniform(-10, 10, row_count)
    y = np.sinc(x / np.pi) + rng.normal(0, 0.2, row_count)
    columns = make_numeric_columns({"x": x, "y": y})
    return DataSplits(make_example_table(f"Sinc, {row_count} rows (synthetic)", *columns))
