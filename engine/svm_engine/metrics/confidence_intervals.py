"""95% confidence intervals for weighted, grouped and repeated predictions.

Unequal weights reduce the effective sample size by Kish's formula, and so do correlated errors
within groups. `design_effect` is the number of rows that are worth one independent row, as when
each row is predicted in several repeats.
"""

import numpy as np
from scipy.special import chdtri, stdtrit

from svm_engine.core.array_types import Array

_Z = 1.959964  # The 97.5% quantile of the standard normal distribution.

type IntervalEstimate = tuple[float, float, float]  # Value, lower bound, upper bound.


def compute_wilson_interval(event_counts: Array, sample_sizes: Array) -> tuple[Array, Array]:
    """Compute Wilson's score interval for binomial proportions.

    Parameters
    ----------
    event_counts, sample_sizes : ndarray
        The numerators and the denominators. They may be fractional.

    Returns
    -------
    lower, upper : ndarray
        The bounds, in [0, 1].
    """
    proportion = event_counts / sample_sizes
    center = proportion + _Z**2 / (2 * sample_sizes)
    half_width = _Z * np.sqrt(
        proportion * (1 - proportion) / sample_sizes + _Z**2 / (4 * sample_sizes**2)
    )
    denominator = 1 + _Z**2 / sample_sizes
    lower = (center - half_width) / denominator
    upper = (center + half_width) / denominator
    return np.clip(lower, 0, proportion), np.clip(upper, proportion, 1)


def estimate_stratified_proportion(
    event_mask: Array,
    weights: Array,
    strata: Array,
    groups: Array | None = None,
    design_effect: float = 1,
) -> IntervalEstimate:
    """Estimate a weighted proportion, combining the strata's Wilson intervals in quadrature.

    Parameters
    ----------
    event_mask : ndarray of shape (row_count,), dtype bool
        The rows to count, such as the misclassified ones.
    weights, strata : ndarray of shape (row_count,)
        The sample weights, and the stratum indices.
    groups : ndarray of shape (row_count,), optional
        Group ids. Rows of one group may be correlated.
    design_effect : float, default=1
        The divisor of the effective sample size.
    """
    weights = weights / weights.max()
    present_strata = np.unique(strata)
    weight_sums, squared_weight_sums, event_sums = (
        np.bincount(strata, values)[present_strata]
        for values in (weights, weights**2, weights * event_mask)
    )
    proportions = np.minimum(event_sums / weight_sums, 1)
    stratum_fractions = weight_sums / weight_sums.sum()
    effective_sizes = weight_sums**2 / squared_weight_sums / design_effect
    if groups is not None:
        stratum_masks = (strata == stratum for stratum in present_strata)
        grouped_sizes = [
            _estimate_grouped_sample_size(event_mask[mask], weights[mask], groups[mask])
            for mask in stratum_masks
        ]
        effective_sizes = np.minimum(effective_sizes, grouped_sizes)
    proportion = float(stratum_fractions @ proportions)
    lower_margin, upper_margin = (
        float(np.linalg.norm(stratum_fractions * (bounds - proportions)))
        for bounds in compute_wilson_interval(proportions * effective_sizes, effective_sizes)
    )
    return proportion, max(proportion - lower_margin, 0.0), min(proportion + upper_margin, 1.0)


def _estimate_grouped_sample_size(event_mask: Array, weights: Array, groups: Array) -> float:
    """Return the number of independent rows that would give the between-group variance."""
    group_ids = np.unique(groups, return_inverse=True)[1]
    weights = weights / weights.sum()
    proportion = weights @ event_mask
    group_count = group_ids.max() + 1
    min_size = float(1 / (np.bincount(group_ids, weights) ** 2).sum())
    if group_count < 2 or event_mask.all() or not event_mask.any():
        return min_size
    group_residuals = np.bincount(group_ids, weights * (event_mask - proportion))
    variance = (group_residuals**2).sum() * group_count / (group_count - 1)
    t_correction = (_Z / stdtrit(group_count - 1, 0.975)) ** 2  # `variance` is itself an estimate.
    return max(
        float(t_correction * proportion * (1 - proportion) / max(variance, 1e-300)), min_size
    )


def estimate_mean_squared_error(
    residuals: Array, weights: Array, groups: Array | None = None, design_effect: float = 1
) -> IntervalEstimate:
    """Estimate the weighted mean squared error, with a scaled χ² interval.

    The degrees of freedom match the empirical variance of the squared residuals, and are at most
    those of normally distributed residuals.

    Parameters
    ----------
    residuals, weights : ndarray of shape (row_count,)
        The prediction errors, and the sample weights.
    groups : ndarray of shape (row_count,), optional
        Group ids. Rows of one group may be correlated.
    design_effect : float, default=1
        The divisor of the effective sample size.
    """
    normalized_weights = weights / weights.sum()
    squared_residuals = residuals**2
    mse = float(normalized_weights @ squared_residuals)
    if mse == 0:
        return 0.0, 0.0, 0.0
    influences = normalized_weights * (squared_residuals / mse - 1)
    influences = (
        influences * design_effect**0.5 if groups is None else np.bincount(groups, influences)
    )
    normal_variance = 2 * design_effect * float(normalized_weights @ normalized_weights)
    dof = 2 / max(float(influences @ influences), normal_variance)
    return mse, mse * dof / chdtri(dof, 0.025), mse * dof / chdtri(dof, 0.975)


def compute_interval_half_width(influences: Array, unit_ids: Array) -> float:
    """Compute the half-width of a cluster-robust t interval.

    Parameters
    ----------
    influences : ndarray of shape (row_count,)
        Each row's additive contribution to the statistic's sampling error.
    unit_ids : ndarray of shape (row_count,)
        Non-negative ids of the independent sampling units.
    """
    unit_count = np.count_nonzero(np.bincount(unit_ids))
    standard_error = np.linalg.norm(np.bincount(unit_ids, influences))
    return float(stdtrit(max(unit_count - 1, 1), 0.975) * standard_error)
