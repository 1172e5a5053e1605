"""Formatting of error estimates."""

from svm_engine.metrics.scoring import ErrorEstimate


def format_error_estimate(estimate: ErrorEstimate) -> str:
    """Format an error with its confidence interval, such as "4.2% (3.1 to 5.6)".

    Parameters
    ----------
    estimate : ErrorEstimate
        An RMSE is formatted in the target's units, and any other metric as a percentage.
    """
    error = estimate.error
    lower, upper = estimate.interval
    if estimate.metric_name == "rmse":
        return f"{format_amount(error)} ({format_amount(lower)} to {format_amount(upper)})"
    return f"{100 * error:.1f}% ({100 * lower:.1f} to {100 * upper:.1f})"


def format_amount(value: float) -> str:
    """Format a non-negative quantity to three significant digits.

    Parameters
    ----------
    value : float
        From 100 to 1e15, it is written with thousands separators and without an exponent.
    """
    text = f"{value:.3g}"
    return f"{float(text):,.0f}" if 100 <= value < 1e15 else text
