"""Coverage of confidence intervals for grouped rows."""

import numpy as np

from svm_engine.metrics.confidence_intervals import estimate_stratified_proportion


def test_grouped_proportion_interval_has_nominal_coverage():
    rng = np.random.default_rng(0)
    groups = np.arange(20).repeat(25)
    strata = np.zeros_like(groups)
    covered_count = 0
    for _ in range(300):
        error_mask = rng.random(500) < rng.beta(1, 4, 20)[groups]
        _, lower, upper = estimate_stratified_proportion(error_mask, np.ones(500), strata, groups)
        covered_count += lower <= 0.2 <= upper
    assert 0.92 < covered_count / 300 < 0.995
