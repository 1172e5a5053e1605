"""Damaged, oversized and newer files are rejected, and a failed save changes nothing."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from svm_engine.core.errors import InputError
from svm_workbench.project_file import archive
from svm_workbench.project_file.archive import load_project, save_project
from svm_workbench.project_file.schema import FORMAT_VERSION
from tests.workbench.project_file.support import edit_member, find_records, write_body
from tests.workbench.projects.generate import make_visits_csv
from tests.workbench.projects.samples import predict_rows, read_json_member


@pytest.mark.parametrize(
    ("version", "message"), [(FORMAT_VERSION + 1, "needs a newer version"), (0, "damaged")]
)
def test_unknown_format_version_is_rejected(project_path, version, message):
    header = read_json_member(project_path, "format.json") | {"version": version}
    edit_member(project_path, "format.json", lambda _: json.dumps(header))
    with pytest.raises(InputError, match=message):
        load_project(project_path)


@pytest.mark.parametrize(
    ("member_name", "edit_bytes"),
    [
        ("project.json", lambda content: content.replace(b'"scale"', b'"sc"')),
        ("project.json", lambda content: content.replace(b"pleased", b"pleasea")),
        ("float64.npy", lambda content: content[:-1] + b"1"),
    ],
)
def test_altered_member_is_rejected(project_path, member_name, edit_bytes):
    edit_member(project_path, member_name, edit_bytes)
    with pytest.raises(InputError, match="altered"):
        load_project(project_path)


@pytest.mark.parametrize(
    ("tag", "changes"),
    [
        ("project", {"notes": 3}),
        ("project", {"extra_field": 3}),
        ("project", {"state": 0}),
        ("project", {"state": -2}),
        ("project", {"state": 10**6}),
        ("array", {"start": 10**9}),
        ("config", {"search_fold_count": 1}),
    ],
)
def test_invalid_record_with_valid_checksum_is_rejected(project_path, tag, changes):
    body = read_json_member(project_path, "project.json")
    write_body(project_path, body)
    assert load_project(project_path).notes
    find_records(body, tag)[0].update(changes)
    write_body(project_path, body)
    with pytest.raises(InputError, match="damaged"):
        load_project(project_path)


def test_reference_cycle_is_rejected(project_path):
    body = read_json_member(project_path, "project.json")
    edited_table_index = find_records(body, "data_splits")[0]["training"]
    find_records(body, "table_edits")[0]["original_table"] = edited_table_index
    write_body(project_path, body)
    with pytest.raises(InputError, match="damaged"):
        load_project(project_path)


def test_truncated_or_corrupted_file_loads_unchanged_or_is_rejected(project_path):
    content = project_path.read_bytes()
    rows = make_visits_csv(4, 1)
    expected = predict_rows(load_project(project_path), rows)
    rejected_count = 0
    for offset in np.random.default_rng(0).integers(len(content), size=60).tolist():
        corrupted = bytearray(content)
        corrupted[offset] ^= 4
        for damaged in (content[:offset], corrupted):
            project_path.write_bytes(damaged)
            try:
                assert predict_rows(load_project(project_path), rows) == expected
            except InputError as error:
                rejected_count += "damaged" in str(error)
    assert rejected_count > 110


@pytest.mark.parametrize("limit_name", ["MAX_TOTAL_BYTES", "MAX_JSON_BYTES"])
def test_size_limits_apply_to_loading_and_saving(project_path, monkeypatch, limit_name):
    project = load_project(project_path)
    monkeypatch.setattr(archive, limit_name, 1000)
    with pytest.raises(InputError, match="limits"):
        load_project(project_path)
    with pytest.raises(InputError, match="limits"):
        save_project(project, project_path)


@pytest.mark.skipif(sys.platform == "win32", reason="requires RLIMIT_FSIZE")
def test_full_disk_or_read_only_directory_keeps_old_file(project_path):
    import resource

    project = load_project(project_path)
    save_project(project, project_path)
    content = project_path.read_bytes()
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    for max_bytes in (0, 500, len(content) // 2, len(content) - 30):
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, hard_limit))
        try:
            with pytest.raises(InputError, match="cannot be written"):
                save_project(project, project_path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))
    directory = project_path.parent
    # Root can write to a read-only directory, but not to a missing one.
    unwritable_path = project_path if os.getuid() else directory / "missing" / project_path.name
    directory.chmod(0o555)
    try:
        with pytest.raises(InputError, match="cannot be written"):
            save_project(project, unwritable_path)
    finally:
        directory.chmod(0o755)
    assert list(directory.iterdir()) == [project_path]
    assert project_path.read_bytes() == content


# Like a kill, os._exit runs no `finally` block and flushes no buffer.
EXIT_DURING_SAVE = """
import dataclasses, os, pathlib, sys, zipfile
from svm_workbench.project_file.archive import load_project, save_project

path = pathlib.Path(sys.argv[1])
project = dataclasses.replace(load_project(path), notes="new")
{function} = lambda *args, **kwargs: os._exit(9)
save_project(project, path)
"""


@pytest.mark.parametrize(
    ("function", "is_replaced"),
    [
        pytest.param("zipfile.ZipFile.infolist", False, id="while-writing"),
        pytest.param("pathlib.Path.replace", False, id="before-rename"),
        pytest.param("pathlib.Path.unlink", True, id="after-rename"),
    ],
)
@pytest.mark.slow
def test_process_exit_during_save_leaves_complete_project(project_path, function, is_replaced):
    old_notes = load_project(project_path).notes
    script = EXIT_DURING_SAVE.format(function=function)
    process = subprocess.run([sys.executable, "-c", script, project_path], capture_output=True)
    assert process.returncode == 9, process.stderr
    assert load_project(project_path).notes == ("new" if is_replaced else old_notes)
    temporary_files = list(project_path.parent.glob(".*.tmp"))
    assert len(temporary_files) == (0 if is_replaced else 1)
