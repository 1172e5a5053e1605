"""Data generators and accessors for the tests that run whole analyses."""

import numpy as np

from svm_engine.reporting.diagnostics import collect_warnings
from tests.support import parse_table_from_columns


def join_warnings(result):
    return " ".join(collect_warnings(result))


def make_patient_table(seed, row_count=200, age_shift=0, town_fraction=0.5):
    """Return a numeric, a categorical and eight noise inputs, none of which predicts y."""
    rng = np.random.default_rng(seed)
    noise_columns = {f"x{index}": rng.normal(size=row_count) for index in range(8)}
    residence = np.where(rng.random(row_count) < town_fraction, "town", "farm")
    age = rng.normal(50 + age_shift, 10, row_count)
    return parse_table_from_columns(
        age=age, residence=residence, **noise_columns, y=np.arange(row_count) % 2
    )
