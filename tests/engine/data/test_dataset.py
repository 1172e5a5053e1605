"""Input selection, target encoding and table matching in `build_dataset`."""

import numpy as np
import pytest

from svm_engine.config.analysis_config import ColumnRoles
from svm_engine.core.errors import InputError
from svm_engine.data.dataset import build_dataset
from svm_engine.data.table import DataSplits
from tests.support import parse_table_from_columns, parse_table_text

ILL = ["no"] * 20 + ["yes"] * 10

DOSE = np.random.default_rng(0).normal(size=30).round(3)


def get_input_names(dataset):
    return [column.name for column in dataset.input_columns]


def test_leaking_and_identifier_columns_are_excluded_unless_included():
    table = parse_table_from_columns(
        n=range(1, 31),
        PatientID=range(500, 800, 10),
        name=[f"p{index}" for index in range(30)],
        site=["A"] * 30,
        flag=[int(label == "yes") for label in ILL],
        age=range(20, 80, 2),
        marker=DOSE + 100 * (np.array(ILL) == "yes"),
        ill=ILL,
    )
    dataset = build_dataset(DataSplits(table), ColumnRoles("ill"))
    assert get_input_names(dataset) == ["age", "marker"]
    for name in ("n", "PatientID", "name", "site", "flag"):
        assert f"'{name}'" in " ".join(dataset.warnings)
    roles = ColumnRoles("ILL", ignored_columns=("Age",), included_columns=("flag", "site"))
    assert get_input_names(build_dataset(DataSplits(table), roles)) == ["flag", "marker"]


@pytest.mark.parametrize(
    "counter", [range(1001, 1031), [*range(1, 9), *range(10, 32)], np.arange(30) * 7 % 30]
)
def test_row_counter_is_excluded_under_any_name(counter):
    table = parse_table_from_columns(tube=counter, dose=DOSE, ill=ILL)
    assert get_input_names(build_dataset(DataSplits(table), ColumnRoles("ill"))) == ["dose"]


def test_copied_rows_are_detected_in_test_and_validation_tables():
    table = parse_table_from_columns(dose=DOSE, ill=ILL)
    assert build_dataset(DataSplits(table, test=table), ColumnRoles("ill")).test_overlaps_training
    with pytest.raises(InputError, match="repeats rows"):
        build_dataset(DataSplits(table, validation=table), ColumnRoles("ill"))


def test_chance_duplicates_are_not_reported_as_overlap():
    table = parse_table_from_columns(smokes=["y", "n"] * 15, ill=ILL)
    dataset = build_dataset(DataSplits(table, test=table), ColumnRoles("ill"))
    assert not dataset.test_overlaps_training


def test_only_input_is_not_excluded():
    table = parse_table_from_columns(n=range(30), ill=ILL)
    assert get_input_names(build_dataset(DataSplits(table), ColumnRoles("ill"))) == ["n"]


def test_positive_class_defaults_to_rarest_class():
    tables = DataSplits(parse_table_from_columns(dose=DOSE, ill=ILL))
    assert build_dataset(tables, ColumnRoles("ill")).class_names == ("no", "yes")
    dataset = build_dataset(tables, ColumnRoles("ill", positive_class="NO"))
    assert dataset.class_names == ("yes", "no")
    assert dataset.training.y[0] == 1


def test_unlabeled_rows_and_singleton_classes_are_excluded():
    table = parse_table_from_columns(dose=DOSE, ill=["", "yse", *ILL[2:]])
    dataset = build_dataset(DataSplits(table), ColumnRoles("ill"))
    assert dataset.training.row_indices.tolist() == list(range(2, 30))
    assert "set aside: 1" in dataset.warnings[0]
    assert "'yse'" in dataset.warnings[1]


@pytest.mark.parametrize(
    ("columns", "roles", "message_pattern"),
    [
        ({"dose": DOSE, "ill": ["no"] * 30}, ColumnRoles("ill"), "only 'no'"),
        ({"dose": DOSE, "ill": ["no"] * 29 + ["yes"]}, ColumnRoles("ill"), "just one row of 'yes'"),
        ({"dose": DOSE, "ill": [""] * 30}, ColumnRoles("ill"), "no values"),
        (
            {"dose": DOSE, "ill": ILL},
            ColumnRoles("dose", task="novelty"),
            "looks like a measurement",
        ),
        ({"dose": DOSE, "ill": ILL}, ColumnRoles("ill", task="regression"), "must hold numbers"),
        ({"dose": [2] * 30, "ill": ILL}, ColumnRoles("dose", task="regression"), "is always 2"),
        ({"dose": DOSE, "ill": ILL}, ColumnRoles("dose", positive_class="yes"), "needs classes"),
        ({"dose": DOSE, "ill": ILL}, ColumnRoles("ill", normal_class="no"), "outlier detection"),
        (
            {"dose": DOSE, "ill": ILL},
            ColumnRoles("ill", positive_class="no", task="novelty", normal_class="no"),
            "not the positive class",
        ),
        ({"dose": DOSE, "ill": ILL}, ColumnRoles("dose", weight="ill"), "must hold numbers"),
        (
            {"dose": DOSE, "w": [1] * 29 + [-2], "ill": ILL},
            ColumnRoles("ill", weight="w"),
            "row 30 has -2",
        ),
        ({"dose": DOSE, "w": [0] * 30, "ill": ILL}, ColumnRoles("ill", weight="w"), "all are zero"),
        ({"dose": DOSE, "ill": ILL}, ColumnRoles("sick"), "no column 'sick'.*'dose', 'ill'"),
        (
            {"dose": DOSE, "ill": ILL},
            ColumnRoles("ill", positive_class="maybe"),
            "no class 'maybe'",
        ),
        ({"dose": [1] * 30, "ill": ILL}, ColumnRoles("ill"), "no predictor.*never changes"),
        ({"ill": ILL}, ColumnRoles("ill"), "no predictor"),
    ],
)
def test_unusable_table_raises_error_with_cause(columns, roles, message_pattern):
    with pytest.raises(InputError, match=message_pattern):
        build_dataset(DataSplits(parse_table_from_columns(**columns)), roles)


def test_test_table_is_matched_by_column_name_and_label():
    training = parse_table_from_columns(dose=DOSE, soil=["clay", "sand", "3"] * 10, ill=ILL)
    test = parse_table_from_columns(
        ILL=["YES", "no", "unsure"], extra=[1, 2, 3], Soil=["Sand", "peat", "3.0"], dose=[1, 2, ""]
    )
    dataset = build_dataset(DataSplits(training, test=test), ColumnRoles("ill"))
    np.testing.assert_array_equal(dataset.test.X_raw, [[1, 2], [2, 3], [np.nan, 0]])
    assert dataset.test.y.tolist() == [1, 0, 2]
    assert "count as errors: 1" in dataset.warnings[1]
    assert "'peat', which training lacks (row 3)" in dataset.warnings[0]
    incomplete_test = parse_table_from_columns(dose=DOSE, ill=ILL)
    with pytest.raises(InputError, match="no column 'soil'"):
        build_dataset(DataSplits(training, test=incomplete_test), ColumnRoles("ill"))


@pytest.mark.parametrize(("text", "expected"), [("1 1:7\n", [7, 0]), ("1 2:7 3:9\n", [0, 7])])
def test_libsvm_test_file_may_have_fewer_or_more_features(text, expected):
    training = parse_table_text("1 1:1 2:5\n1 1:2\n0 2:1\n0 1:4\n", "train")
    tables = DataSplits(training, test=parse_table_text(text, "test"))
    assert build_dataset(tables, ColumnRoles("label")).test.X_raw.tolist() == [expected]
