"""The generating distribution of synthetic data, which determines the Bayes-optimal boundary."""

from dataclasses import dataclass

import numpy as np

from svm_engine.core.array_types import Array


@dataclass(frozen=True, eq=False)
class BinaryGaussianMixture:
    """Two equiprobable classes, each a mixture of isotropic Gaussians in the first two columns."""

    centers: Array  # Shape (2, component_count, 2): class, component, coordinate.
    standard_deviation: float

    def draw_samples(self, row_count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return `X` of shape (row_count, 2) and alternating labels `y` of shape (row_count,)."""
        y = np.arange(row_count) % 2
        component_indices = rng.integers(self.centers.shape[1], size=row_count)
        noise = rng.normal(0, self.standard_deviation, (row_count, 2))
        return self.centers[y, component_indices] + noise, y

    def compute_log_odds(self, x_values: Array, y_values: Array) -> Array:
        """Compute the log odds of class 1 on a grid.

        Parameters
        ----------
        x_values, y_values : ndarray of shape (width,) and (height,)
            The grid coordinates in the first and the second column.

        Returns
        -------
        ndarray of shape (height, width)
            NaN where the density of both classes is negligible.
        """
        x_factors, y_factors = (
            np.exp(-0.5 * ((values - self.centers[:, :, [axis]]) / self.standard_deviation) ** 2)
            for axis, values in enumerate((x_values, y_values))
        )
        densities = y_factors.transpose(0, 2, 1) @ x_factors
        log_densities = np.log(np.maximum(densities, 1e-300))
        return np.where(densities.max(axis=0) > 1e-100, log_densities[1] - log_densities[0], np.nan)
