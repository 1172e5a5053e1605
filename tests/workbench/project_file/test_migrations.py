"""Each migration step, applied directly to JSON."""

import copy
import json

import pytest

from svm_workbench.project_file.migrations import (
    MIGRATIONS,
    migrate_1_to_2,
    migrate_2_to_3,
    migrate_3_to_4,
    migrate_body,
)
from svm_workbench.project_file.schema import FORMAT_VERSION
from tests.workbench.project_file.support import find_records, get_sample_path
from tests.workbench.projects.samples import SAMPLE_DIRECTORY, read_json_member


def read_first_sample(version):
    return read_json_member(SAMPLE_DIRECTORY / f"version-{version}.svmproj", "project.json")


def find_old_records(body, class_name):
    return [record for record in body["records"] if record["is"] == class_name]


def test_every_earlier_version_has_migration():
    assert len(MIGRATIONS) == FORMAT_VERSION - 1


@pytest.mark.parametrize("version", [1, 2, 3])
def test_migration_does_not_modify_its_argument(version):
    body = read_first_sample(version)
    original = copy.deepcopy(body)
    assert MIGRATIONS[version - 1](body) != original
    assert body == original


@pytest.mark.parametrize("version", [1, 2])
def test_migration_gives_fields_of_next_version(version):
    field_names = json.loads((SAMPLE_DIRECTORY / f"version-{version + 1}.json").read_text())[
        "schema"
    ]
    for record in MIGRATIONS[version - 1](read_first_sample(version))["records"]:
        if record["is"] not in ("array", "csr", "csc", "Outcome"):
            assert record.keys() == {"is", *field_names[record["is"]]}


def test_1_to_2_adds_defaults():
    body = migrate_1_to_2(read_first_sample(1))
    assert find_old_records(body, "Search")[0]["rounds"] == []
    assert find_old_records(body, "Cell")[0]["round"] == 0
    assert find_old_records(body, "Table")[0]["truth"] is None
    assert find_old_records(body, "FileOptions")[0]["percents"] == []
    bayes_index = find_old_records(body, "Field")[0]["bayes"]["record"]
    assert body["records"][bayes_index]["shape"] == [0, 2]


def test_2_to_3_adds_defaults():
    body = migrate_2_to_3(read_first_sample(2))
    table = find_old_records(body, "Table")[0]
    plot = find_old_records(body, "Picture")[0]
    assert [table["signals"], table["edits"], plot["density"], plot["crowd"]] == [None] * 4
    assert find_old_records(body, "View")[0]["slack"] is False


@pytest.mark.parametrize(("version", "field_names"), [(2, {"truth", "bayes"}), (3, {"signals"})])
def test_fields_added_within_version_may_be_absent(version, field_names):
    body = read_first_sample(version)
    body["records"] = [
        {name: value for name, value in record.items() if name not in field_names}
        for record in body["records"]
    ]
    body = migrate_body(body, version)
    table = find_records(body, "table")[0]
    assert table["generating_mixture"] is None
    assert table["signal_settings"] is None
    bayes_index = find_records(body, "decision_surface")[0]["bayes_boundary"]
    assert body["records"][bayes_index]["shape"] == [0, 2]


def test_3_to_4_splits_hyperparameters_between_components():
    values = [["C", 2.0], ["gamma", 0.5], ["degree", 2]]
    record = {"is": "Setting", "model": "c-svc", "kernel": "poly", "values": values, "keep": 3}
    expected = {
        "record": "hyperparameters",
        "model": {"type": "c-svc", "params": {"C": 2.0}},
        "kernel": {"type": "poly", "params": {"gamma": 0.5, "degree": 2}},
        "selected_feature_count": 3,
    }
    body = migrate_3_to_4({"root": {"record": 0}, "records": [record]})
    assert body == {"root": 0, "records": [expected]}


def test_3_to_4_reduces_parameter_to_its_name():
    search = find_records(migrate_3_to_4(read_first_sample(3)), "search_result")[0]
    assert search["coarse_grids"][0]["axes"][0]["parameter"] == "C"


def test_3_to_4_renames_double_resampling_in_method_descriptions_only():
    old_body = read_json_member(get_sample_path("regression", version=3), "project.json")
    find_old_records(old_body, "Project")[0]["notes"] = "double resampling"
    body = migrate_3_to_4(old_body)
    for tag in ("error_estimate", "comparison"):
        assert {record["method_description"] for record in find_records(body, tag)} == {
            "by 2-fold nested cross-validation, which repeats the search without each fold"
        }
    assert body["records"][body["root"]]["notes"] == "double resampling"


@pytest.mark.parametrize(
    ("title", "key"),
    [("", ""), ("History", "history"), ("Ideas", "demonstrations"), ("Shifts", "dataset-shift")],
)
def test_3_to_4_replaces_tab_title_with_key(title, key):
    old_body = read_first_sample(3)
    find_old_records(old_body, "Project")[0]["tab"] = title
    body = migrate_3_to_4(old_body)
    assert body["records"][body["root"]]["selected_tab"] == key
