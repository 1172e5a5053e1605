"""Deep comparison of domain objects, and editing of project files."""

import dataclasses
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from scipy.sparse import issparse

from svm_workbench.project_file.schema import FORMAT_VERSION
from tests.workbench.projects.samples import SAMPLE_DIRECTORY, read_json_member


def get_sample_path(name, version=FORMAT_VERSION):
    return SAMPLE_DIRECTORY / f"version-{version}-{name}.svmproj"


def get_children(value):
    """Return the parts of `value` by name, or None if it has none."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return dict(enumerate(value.items()))
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if issparse(value):
        return dict(enumerate((value.shape, value.data, value.indices, value.indptr)))
    return None


def iter_objects(value):
    yield value
    for child in (get_children(value) or {}).values():
        yield from iter_objects(child)


def normalize_leaf(value):
    if isinstance(value, np.generic):
        return value.item()
    return value.absolute() if isinstance(value, Path) else value


def assert_deep_equal(actual, expected, location="project", counterparts=None):
    """Assert equal types and values, and that what `expected` shares, `actual` shares too."""
    counterparts = {} if counterparts is None else counterparts
    actual = normalize_leaf(actual)
    expected = normalize_leaf(expected)
    assert type(actual) is type(expected), location
    has_identity = dataclasses.is_dataclass(expected) and type(expected).__eq__ is object.__eq__
    if has_identity or isinstance(expected, np.ndarray):
        # Storing `expected` keeps it alive, so that its id is not reused.
        _, counterpart = counterparts.setdefault(id(expected), (expected, actual))
        assert actual is counterpart, f"{location} is not shared"
    expected_children = get_children(expected)
    if expected_children is not None:
        actual_children = get_children(actual)
        assert actual_children.keys() == expected_children.keys(), location
        for name, child in expected_children.items():
            assert_deep_equal(actual_children[name], child, f"{location}.{name}", counterparts)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, err_msg=location, strict=True)
    else:
        assert repr(actual) == repr(expected), location  # as text, NaN equals itself


def edit_member(path, member_name, edit_bytes):
    """Rewrite one member of an archive, without updating the header's checksums."""
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, edit_bytes(content) if name == member_name else content)


def write_body(path, body):
    """Replace the `project.json` of an archive, and update its checksum."""
    edit_member(path, "project.json", lambda _: json.dumps(body))
    header = read_json_member(path, "format.json")
    with zipfile.ZipFile(path) as archive:
        header["crc32"]["project.json"] = archive.getinfo("project.json").CRC
    edit_member(path, "format.json", lambda _: json.dumps(header))


def find_records(body, tag):
    return [record for record in body["records"] if record["record"] == tag]
