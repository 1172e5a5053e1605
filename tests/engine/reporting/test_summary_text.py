"""The wording of error estimates."""

import numpy as np
import pytest

from svm_engine.metrics.scoring import BalancedErrorRate, ErrorRate
from svm_engine.reporting.summary_text import format_estimate_sentence

CLASS_NAMES = ("No", "Yes")


def make_estimate(class_sizes, error_counts, metric):
    y_true = np.repeat([0, 1], class_sizes)
    error_mask = np.concatenate(
        [np.arange(size) < count for size, count in zip(class_sizes, error_counts, strict=True)]
    )
    return metric.estimate_error(y_true, y_true ^ error_mask, np.ones(y_true.size), 0, "")


@pytest.mark.parametrize(
    ("class_sizes", "error_counts", "expected"),
    [
        (
            (164, 139),
            (20, 28),
            "16 errors in 100 new cases (12 to 21). Always answering 'No' would make 46.",
        ),
        (
            (1000, 1000),
            (4, 8),
            "6 errors in 1,000 new cases (3 to 11). Always answering 'No' would make 500.",
        ),
        (
            (60, 40),
            (0, 0),
            "0 errors in 100 new cases (0 to 4). Always answering 'No' would make 40.",
        ),
        (
            (60, 40),
            (0, 1),
            "1 error in 100 new cases (0 to 6). Always answering 'No' would make 40.",
        ),
    ],
)
def test_error_rate_is_stated_as_a_natural_frequency(class_sizes, error_counts, expected):
    estimate = make_estimate(class_sizes, error_counts, ErrorRate())
    assert format_estimate_sentence(estimate, CLASS_NAMES) == f"Expect about {expected}"


def test_balanced_error_sentence_states_both_class_errors():
    estimate = make_estimate((1000, 100), (150, 9), BalancedErrorRate())
    sentence = format_estimate_sentence(estimate, CLASS_NAMES)
    assert "finds 91 of 100 'Yes' cases, and wrongly flags 15 of 100 others" in sentence


@pytest.mark.parametrize("metric", [ErrorRate(), BalancedErrorRate()])
def test_labeled_estimate_makes_no_claim_about_new_cases(metric):
    estimate = make_estimate((100, 100), (5, 5), metric)
    sentence = format_estimate_sentence(estimate, CLASS_NAMES, "Tuning score")
    assert sentence.startswith("Tuning score")
    assert "Expect" not in sentence
