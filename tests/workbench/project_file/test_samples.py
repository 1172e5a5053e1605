"""A project that any released version saved opens whole and predicts as it did."""

import json

import numpy as np
import pytest

from svm_engine.core.progress import ProgressMonitor
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_workbench.document.result_restoration import restore_result
from svm_workbench.project_file.archive import load_project, save_project
from svm_workbench.project_file.schema import FORMAT_VERSION, Record
from tests.workbench.project_file.support import assert_deep_equal
from tests.workbench.projects.samples import (
    SAMPLE_DIRECTORY,
    SAMPLE_PATHS,
    get_sample_paths,
    predict_rows,
    read_expected,
    read_json_member,
    summarize_project,
)

for_each_sample = pytest.mark.parametrize("path", SAMPLE_PATHS, ids=lambda path: path.stem)


def assert_predictions_match(actual_rows, expected_rows):
    for actual, expected in zip(actual_rows, expected_rows, strict=True):
        assert actual == pytest.approx(expected, abs=2e-6)


def collect_record_types(version, tag_field):
    return {
        record[tag_field]
        for path in get_sample_paths(version)
        for record in read_json_member(path, "project.json")["records"]
    }


@for_each_sample
def test_sample_has_recorded_state_and_predictions(path):
    project = load_project(path)
    expected = read_expected(path)
    assert summarize_project(project) == expected["summary"]
    if expected["rows"] is None:
        assert project.predictor is None
    else:
        assert_predictions_match(predict_rows(project, expected["rows"]), expected["predictions"])


@for_each_sample
def test_sample_round_trips_through_current_version(path, tmp_path):
    project = load_project(path)
    copy_path = tmp_path / "copy.svmproj"
    save_project(project, copy_path)
    assert read_json_member(copy_path, "format.json")["version"] == FORMAT_VERSION
    assert_deep_equal(load_project(copy_path), project)


@for_each_sample
def test_stored_model_matches_stored_training_data(path):
    project = load_project(path)
    state = project.state
    pipeline = AnalysisPipeline()
    context = pipeline.build_context(state.tables, state.config)
    if project.stored_fit is None:
        assert len(context.training_data.samples) == state.tables.training.row_count
        return
    result = restore_result(pipeline, context, state, project.stored_fit, ProgressMonitor())
    decision_values = result.final_fit.model.decision_function(context.training_data.samples.X_raw)
    np.testing.assert_allclose(
        decision_values, result.final_fit.training_predictions.decision_values, atol=1e-6
    )


@pytest.mark.parametrize("version", [1, 2, 3])
def test_first_sample_of_version_matches_values_recorded_at_release(version):
    project = load_project(SAMPLE_DIRECTORY / f"version-{version}.svmproj")
    expected = json.loads((SAMPLE_DIRECTORY / f"version-{version}.json").read_text())
    assert_predictions_match(predict_rows(project, expected["rows"]), expected["answers"])
    assert project.history.entries[0].estimate.error == expected["error"]
    assert "<b>ward" in project.notes
    assert project.state.is_tuned
    assert project.state.search.best_params == project.state.params
    assert len(project.state.comparison.entries) == 2
    assert project.selected_tab == "evaluation"


def test_samples_cover_every_record_type_of_version_3():
    class_names = json.loads((SAMPLE_DIRECTORY / "version-3.json").read_text())["schema"]
    assert collect_record_types(3, "is") == {*class_names, "array", "csr", "csc"}


def test_samples_cover_every_record_type_of_current_version():
    tags = {record_type.__struct_config__.tag for record_type in Record.__subclasses__()}
    assert collect_record_types(FORMAT_VERSION, "record") == tags
