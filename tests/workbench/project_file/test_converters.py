"""Every field of every stored domain class survives saving and loading."""

import dataclasses

import pytest

from svm_engine.config.parameters import PARAMETERS
from svm_engine.data.table import SparseColumn
from svm_engine.metrics.scoring import SyntheticOutlierError
from svm_workbench.project_file.archive import load_project, save_project
from svm_workbench.project_file.schema import FORMAT_VERSION
from tests.workbench.project_file.support import assert_deep_equal, get_sample_path, iter_objects
from tests.workbench.projects.generate import SAMPLE_BUILDERS
from tests.workbench.projects.samples import get_sample_paths, read_json_member


def has_default_value(instance, field):
    has_factory = field.default_factory is not dataclasses.MISSING
    default = field.default_factory() if has_factory else field.default
    value = getattr(instance, field.name)
    return type(value) is type(default) and repr(value) == repr(default)


def test_every_field_has_non_default_value_in_some_sample():
    """A field without a converter is loaded with its default value, and so fails this."""
    all_fields = set()
    assigned_fields = set()
    for path in get_sample_paths(FORMAT_VERSION):
        for instance in filter(dataclasses.is_dataclass, iter_objects(load_project(path))):
            for field in dataclasses.fields(instance):
                all_fields.add(field)
                if not has_default_value(instance, field):
                    assigned_fields.add(field)
    # The one exception is a plot's density, which its converter rejects.
    unassigned_fields = [field.name for field in all_fields - assigned_fields]
    assert unassigned_fields == ["density"]


@pytest.mark.parametrize("name", SAMPLE_BUILDERS)
@pytest.mark.slow
def test_newly_trained_project_round_trips(name, tmp_path):
    project, _ = SAMPLE_BUILDERS[name]()
    save_project(project, tmp_path / "a.svmproj")
    assert_deep_equal(load_project(tmp_path / "a.svmproj"), project)


def test_sparse_column_statistics_are_not_recomputed(monkeypatch):
    table = load_project(get_sample_path("sparse-dag")).state.tables.training
    column = table.get_column("x4")  # a single 1 among zeros
    monkeypatch.setattr(SparseColumn, "values", None)
    assert (column.distinct_count, column.is_integer, column.zero_count, column.missing_count) == (
        2,
        True,
        44,
        0,
    )


def test_subclass_without_converter_is_not_saved_as_its_base_class(project_path):
    project = load_project(project_path)
    predictor = dataclasses.replace(project.predictor, metric=SyntheticOutlierError(0.1))
    with pytest.raises(KeyError, match=SyntheticOutlierError.__name__):
        save_project(dataclasses.replace(project, predictor=predictor), project_path)


def test_parameter_help_text_is_not_stored(project_path):
    save_project(load_project(project_path), project_path)
    text = str(read_json_member(project_path, "project.json"))
    assert "'parameter': 'C'" in text
    assert PARAMETERS["C"].help not in text
    assert "slider" not in text
