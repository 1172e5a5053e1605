"""Rows of one group stay on one side of the validation, search and calibration splits."""

import numpy as np
import pytest

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.core.errors import InputError
from svm_engine.data.role_inference import apply_default_roles
from tests.support import parse_table_from_columns, run_analysis

UNGROUPED_ROLES = ColumnRoles("y", ignored_columns=("Patient Number",))


def make_patient_table(patient_count=30, visit_count=6):
    """Return near-duplicate visits per patient, with labels that are independent of the inputs."""
    rng = np.random.default_rng(0)
    patient_ids = np.arange(patient_count).repeat(visit_count)
    X = rng.normal(size=(patient_count, 5))[patient_ids]
    X += 0.02 * rng.normal(size=(patient_ids.size, 5))
    inputs = {f"x{index}": X[:, index] for index in range(5)}
    return parse_table_from_columns(
        **{"Patient Number": patient_ids + 100}, **inputs, y=patient_ids % 2
    )


@pytest.mark.parametrize(
    "options",
    [pytest.param({}, marks=pytest.mark.slow), {"C": 10, "gamma": 10, "probability": True}],
)
def test_validation_folds_keep_each_patient_in_one_fold(options):
    table = make_patient_table()
    ungrouped = run_analysis(table, UNGROUPED_ROLES, **options).validation.estimate
    roles = apply_default_roles(table, ColumnRoles("y"))
    grouped = run_analysis(table, roles, **options).validation.estimate
    lower, upper = grouped.interval
    assert ungrouped.error < 0.05
    assert lower < 0.5 < upper
    assert upper - lower > 0.3
    assert "'Patient Number' kept whole" in grouped.method_description


@pytest.mark.slow
def test_search_folds_keep_each_patient_in_one_fold():
    table = make_patient_table()
    ungrouped = run_analysis(table, UNGROUPED_ROLES).search
    grouped = run_analysis(table, apply_default_roles(table, ColumnRoles("y"))).search
    assert ungrouped.candidate_scores[ungrouped.best_params].score < 0.05
    assert grouped.candidate_scores[grouped.best_params].score > 0.2


def test_calibration_folds_keep_each_patient_in_one_fold():
    table = make_patient_table()

    def get_highest_probability(roles):
        result = run_analysis(table, roles, C=10, gamma=10, probability=True)
        return result.final_fit.training_predictions.scores.max()

    assert get_highest_probability(UNGROUPED_ROLES) > 0.95
    assert get_highest_probability(apply_default_roles(table, ColumnRoles("y"))) < 0.8


def test_single_group_cannot_be_validated():
    table = parse_table_from_columns(site=["a"] * 20, x=np.arange(20) / 3, y="ab" * 10)
    with pytest.raises(InputError, match="Too few groups"):
        run_analysis(table, ColumnRoles("y", group="site"), C=1, gamma=1)
