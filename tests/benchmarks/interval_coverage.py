"""Simulate the bias of the error estimate and the coverage of its confidence interval.

uv run python -m tests.benchmarks.interval_coverage

Each data set is drawn from a known population, so the final model's true error can be measured on
new rows. All analysis options have their defaults. The table is in docs/evaluation.md.
"""

from itertools import product

import numpy as np

from svm_engine.config.analysis_config import ColumnRoles
from tests.benchmarks.markdown_table import print_header, print_row
from tests.support import make_numeric_table, run_analysis

# Row count -> number of data sets for each population and positive fraction.
TRIAL_COUNTS = {40: 40, 100: 40, 300: 25, 1000: 10, 3000: 6}
POSITIVE_FRACTIONS = (0.5, 0.12)
MIN_POSITIVE_COUNT = 3
TEST_ROW_COUNT = 20_000


def sample_gaussians(rng, y):
    return rng.normal(size=(y.size, 8)) + np.outer(y, [1.2, 1, 0.8, 0, 0, 0, 0, 0])


def sample_rings(rng, y):
    return rng.normal(size=(y.size, 3)) * (1 + np.outer(y, [1.8, 1.8, 0]))


def sample_noise(rng, y):
    return rng.normal(size=(y.size, 5))


def sample_labels(rng, row_count, positive_fraction):
    while True:
        y = (rng.random(row_count) < positive_fraction).astype(int)
        if y.sum() >= MIN_POSITIVE_COUNT:
            return y


def run_trial(sample_features, row_count, positive_fraction, seed):
    """Return the reported error, the bounds of its interval, and the true error."""
    rng = np.random.default_rng([row_count, seed])
    y = sample_labels(rng, row_count, positive_fraction)
    table = make_numeric_table(sample_features(rng, y), y)
    result = run_analysis(table, ColumnRoles("y", positive_class="1"), seed=seed)
    estimate = result.validation.estimate
    model = result.final_fit.model

    y_test = np.arange(TEST_ROW_COUNT) % 2
    decision_values = model.decision_function(sample_features(rng, y_test))
    is_misclassified = model.decision_rule.predict(decision_values) != y_test
    false_positive_rate = is_misclassified[y_test == 0].mean()
    false_negative_rate = is_misclassified[y_test == 1].mean()
    # The balanced error weights both classes equally.
    positive_weight = positive_fraction if estimate.metric_name == "error" else 0.5
    true_error = (1 - positive_weight) * false_positive_rate + positive_weight * false_negative_rate
    return estimate.error, *estimate.interval, true_error


def print_summary(label, trials):
    reported_errors, lower_bounds, upper_bounds, true_errors = np.array(trials).T
    bias_points = 100 * (reported_errors - true_errors)
    standard_error = bias_points.std() / len(trials) ** 0.5
    coverage = np.mean((lower_bounds <= true_errors) & (true_errors <= upper_bounds))
    print_row(
        label,
        f"{len(trials):,}",
        f"{true_errors.mean():.1%}",
        f"{bias_points.mean():+.1f} ± {standard_error:.1f}",
        f"{coverage:.1%}",
    )


def main():
    print_header("Data", "Sets", "True error", "Reported less true, points", "Covered")
    all_trials = []
    for row_count, positive_fraction in product(TRIAL_COUNTS, POSITIVE_FRACTIONS):
        trials = [
            run_trial(sample_features, row_count, positive_fraction, seed)
            for sample_features in (sample_gaussians, sample_rings, sample_noise)
            for seed in range(TRIAL_COUNTS[row_count])
        ]
        print_summary(f"{row_count:,} rows, {positive_fraction:.0%} positive", trials)
        all_trials += trials
    print_summary("All", all_trials)


if __name__ == "__main__":
    main()
