"""Detection of dataset shift between the training and the test table."""

import numpy as np
import pytest
from scipy import stats

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.data.dataset import build_dataset
from svm_engine.data.table import DataSplits
from svm_engine.reporting import diagnostics
from tests.engine.pipeline.pipeline_support import make_patient_table
from tests.support import make_gaussian_classes, make_numeric_table, run_analysis


def test_input_that_is_mostly_missing_in_the_test_set_is_a_shift():
    X, y = make_gaussian_classes(300)
    X[160:, 2] = np.nan
    tables = DataSplits(
        make_numeric_table(X[:150], y[:150]), test=make_numeric_table(X[150:], y[150:])
    )
    (shift,) = build_dataset(tables, ColumnRoles("y")).distribution_shifts["made"]
    assert shift.column.name == "x3"
    assert round(shift.bin_fractions[1].sum(), 2) == 0.07


def test_shifts_are_sorted_by_distance_and_match_scipy():
    tables = DataSplits(
        make_patient_table(0), test=make_patient_table(1, age_shift=12, town_fraction=0.8)
    )
    result = run_analysis(tables, C=1, gamma=1)
    age_shift, residence_shift = result.context.dataset.distribution_shifts["t.csv"]
    training_ages = tables.training.get_column("age").values
    test_ages = tables.test.get_column("age").values
    out_of_range_mask = (test_ages > training_ages.max()) | (test_ages < training_ages.min())
    assert age_shift.distance == pytest.approx(stats.ks_2samp(training_ages, test_ages).statistic)
    assert age_shift.out_of_range_fraction == np.mean(out_of_range_mask)
    assert residence_shift.bin_fractions[1, 1] > 0.7
    assert "in 'age', 'residence'" in diagnostics.collect_warnings(result)[0]


@pytest.mark.slow
def test_samples_of_one_population_rarely_report_a_shift():
    false_alarm_count = 0
    for seed in range(50):
        test = make_patient_table(100 + seed, row_count=20 + 10 * seed)
        dataset = build_dataset(DataSplits(make_patient_table(seed), test=test), ColumnRoles("y"))
        false_alarm_count += bool(dataset.distribution_shifts)
    assert false_alarm_count <= 1
