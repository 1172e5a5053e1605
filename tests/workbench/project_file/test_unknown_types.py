"""A component that only a later release has is reported by name, and never as damage."""

import shutil

import pytest

from svm_engine.core.errors import InputError
from svm_workbench.project_file.archive import load_project
from tests.workbench.project_file.support import find_records, get_sample_path, write_body
from tests.workbench.projects.samples import read_json_member


def assert_needs_newer_version(path, category):
    with pytest.raises(InputError, match=f"needs a newer version.* {category} 'future'") as raised:
        load_project(path)
    assert "damaged" not in str(raised.value)


def iter_components(value):
    if isinstance(value, dict):
        if "type" in value:
            yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from iter_components(item)


@pytest.mark.parametrize(
    ("tag", "keys", "category"),
    [
        ("config", ["kernel"], "kernel"),
        ("config", ["model"], "model"),
        ("config", ["scaler"], "scaler"),
        ("config", ["metric"], "metric"),
        ("config", ["multiclass_strategy"], "multiclass strategy"),
        ("config", ["preprocessing", "ranking"], "ranking"),
        ("hyperparameters", ["kernel"], "kernel"),
        ("hyperparameters", ["model"], "model"),
        ("fitted_model", ["model"], "model"),
        ("fitted_model", ["model", "state", "kernel"], "kernel"),
        ("fitted_model", ["model", "state", "multiclass_strategy"], "multiclass strategy"),
        ("calibration", ["multiclass_strategy"], "multiclass strategy"),
        ("preprocessor", ["transformers", 0], "transformer"),
        ("error_estimate", ["metric"], "metric"),
        ("comparison", ["metric"], "metric"),
        ("project", ["predictor", "metric"], "metric"),
    ],
)
def test_unknown_type_is_named(project_path, tag, keys, category):
    body = read_json_member(project_path, "project.json")
    owner = find_records(body, tag)[-1]
    for key in keys[:-1]:
        owner = owner[key]
    owner[keys[-1]] = {"type": "future", "params": {"knots": [1, 2]}, "state": {"table": 0}}
    write_body(project_path, body)
    assert_needs_newer_version(project_path, category)


def test_unknown_type_is_found_in_search_and_history(tmp_path):
    path = shutil.copyfile(get_sample_path("all-fields"), tmp_path / "a.svmproj")
    body = read_json_member(path, "project.json")
    candidate_index, _ = find_records(body, "search_result")[-1]["candidates"][-1]
    history_state = body["records"][find_records(body, "history_entry")[-1]["state"]]
    records = [body["records"][candidate_index], body["records"][history_state["config"]]]
    components = list(iter_components(records))
    assert len(components) == 5
    for component in components:
        known_type = component["type"]
        component["type"] = "future"
        write_body(path, body)
        assert_needs_newer_version(path, "[a-z ]+")
        component["type"] = known_type


@pytest.mark.parametrize("tag", ["config", "hyperparameters"])
def test_unknown_parameter_of_known_kernel_is_named(project_path, tag):
    body = read_json_member(project_path, "project.json")
    find_records(body, tag)[0]["kernel"]["params"] = {"future": 1.0}
    write_body(project_path, body)
    assert_needs_newer_version(project_path, "parameter")


def test_unknown_kernel_is_named_before_its_parameter(project_path):
    body = read_json_member(project_path, "project.json")
    config = find_records(body, "config")[0]
    config["kernel"] = {"type": "future"}
    config["search_ranges"] = [["length_scale", 1.0, 2.0]]
    write_body(project_path, body)
    assert_needs_newer_version(project_path, "kernel")
