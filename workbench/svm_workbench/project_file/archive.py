"""The zip archive of a project: its members, checksums and size limits."""

import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError, JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import truncate_middle
from svm_engine.io.writing import write_atomically
from svm_workbench.document.project import Project
from svm_workbench.project_file.components import UnknownTypeError
from svm_workbench.project_file.converters.project import decode_project, encode_project
from svm_workbench.project_file.json_text import parse_json
from svm_workbench.project_file.migrations import migrate_body
from svm_workbench.project_file.records import DTYPES, RecordReader, RecordWriter
from svm_workbench.project_file.schema import FORMAT_VERSION, ProjectRecord

MAX_TOTAL_BYTES = 16 * 2**30
MAX_JSON_BYTES = 2**31

_FORMAT_NAME = "svmproj"
_HEADER_MEMBER = "format.json"
_BODY_MEMBER = "project.json"
_MAX_HEADER_BYTES = 2**21
_CHUNK_BYTES = 2**21


def save_project(project: Project, path: Path) -> None:
    """Write a project atomically, in the current format version.

    Parameters
    ----------
    project : Project
        The contents to write.
    path : Path
        The file to create or replace.

    Raises
    ------
    InputError
        If the project exceeds the size limits or `path` cannot be written. An existing file is
        then unchanged.
    """
    writer = RecordWriter()
    root = writer.add(project, encode_project)
    lines = ",\n".join(writer.lines)
    body = f'{{"root":{root},"records":[\n{lines}\n]}}'.encode()
    array_bytes = sum(array.nbytes for arrays in writer.arrays.values() for array in arrays)
    advice = "Delete some models from the history."
    _check_size(array_bytes + len(body), len(body), path.name, advice)
    with write_atomically(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_BODY_MEMBER, body, zipfile.ZIP_DEFLATED, 1)
        for dtype, arrays in writer.arrays.items():
            with archive.open(f"{dtype}.npy", "w", force_zip64=True) as member:
                _write_arrays(member, dtype, arrays)
        checksums = _get_checksums(archive)
        header = {"format": _FORMAT_NAME, "version": FORMAT_VERSION, "crc32": checksums}
        archive.writestr(_HEADER_MEMBER, json.dumps(header))


def load_project(path: Path, monitor: ProgressMonitor | None = None) -> Project:
    """Read a project of the current or any earlier format version.

    Parameters
    ----------
    path : Path
        The file to read.
    monitor : ProgressMonitor, optional
        Checked for cancellation while the arrays are read.

    Returns
    -------
    Project
        The contents of the file.

    Raises
    ------
    InputError
        If the file is unreadable, damaged, too large, or needs a newer version of the program.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            version = _validate_archive(archive, path.name)
            member_names = set(archive.namelist())
            arrays = {
                dtype: _read_array(archive, dtype, monitor or ProgressMonitor())
                for dtype in DTYPES
                if f"{dtype}.npy" in member_names
            }
            body = parse_json(archive.read(_BODY_MEMBER))
        body = migrate_body(body, version)
        reader = RecordReader(body["records"], arrays)
        return reader.get(int(body["root"]), ProjectRecord, decode_project)
    except _ArchiveError, JobCancelledError, MemoryError:
        raise
    except UnknownTypeError as error:
        reason = f"it uses the {error.category} '{truncate_middle(error.key)}'"
        raise _build_version_error(path.name, reason) from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except Exception as error:  # corrupt input can raise almost any exception
        raise _build_damage_error(path.name) from error


class _ArchiveError(InputError):
    """An error about the whole file, unlike an `InputError` from a domain class's validation."""


def _build_damage_error(file_name: str) -> _ArchiveError:
    return _ArchiveError(
        f"{file_name} is damaged or was altered, or is no project of SVM Workbench. "
        "Use another copy."
    )


def _build_version_error(file_name: str, reason: str) -> _ArchiveError:
    return _ArchiveError(
        f"{file_name} needs a newer version of SVM Workbench: {reason}. Update this one to open it."
    )


def _check_size(total_bytes: int, json_bytes: int, file_name: str, advice: str) -> None:
    if total_bytes > MAX_TOTAL_BYTES or json_bytes > MAX_JSON_BYTES:
        raise _ArchiveError(
            f"{file_name} is past the limits of 16 GB in all and 2 GB of text. {advice}"
        )


def _get_checksums(archive: zipfile.ZipFile) -> dict[str, int]:
    members = archive.infolist()
    return {info.filename: info.CRC for info in members if info.filename != _HEADER_MEMBER}


def _validate_archive(archive: zipfile.ZipFile, file_name: str) -> int:
    """Return the format version.

    `zipfile` checks each member against the zip's CRC; this checks that against the header's.
    """
    if archive.getinfo(_HEADER_MEMBER).file_size > _MAX_HEADER_BYTES:
        raise _build_damage_error(file_name)
    header: dict[str, Any] = json.loads(archive.read(_HEADER_MEMBER))
    version = header["version"]
    if header["format"] != _FORMAT_NAME:
        raise _build_damage_error(file_name)
    if version > FORMAT_VERSION:
        raise _build_version_error(file_name, f"it has format version {version}")
    total_bytes = sum(info.file_size for info in archive.infolist())
    json_bytes = archive.getinfo(_BODY_MEMBER).file_size
    _check_size(total_bytes, json_bytes, file_name, "It cannot be a sound project.")
    if version not in range(1, FORMAT_VERSION + 1) or header["crc32"] != _get_checksums(archive):
        raise _build_damage_error(file_name)
    return int(version)


def _write_arrays(member: IO[bytes], dtype: str, arrays: Sequence[Array]) -> None:
    little_endian = np.dtype(dtype).newbyteorder("<")
    shape = (sum(array.size for array in arrays),)
    np.lib.format.write_array_header_1_0(
        member, {"descr": little_endian.str, "fortran_order": False, "shape": shape}
    )
    for array in arrays:
        member.write(np.ascontiguousarray(array, little_endian).reshape(-1).view(np.uint8).data)


def _read_array(archive: zipfile.ZipFile, dtype: str, monitor: ProgressMonitor) -> Array:
    info = archive.getinfo(f"{dtype}.npy")
    with archive.open(info) as member:
        np.lib.format.read_magic(member)
        (element_count,), _, stored_dtype = np.lib.format.read_array_header_1_0(member)
        data_bytes = info.file_size - member.tell()
        if stored_dtype.name != dtype or element_count * stored_dtype.itemsize != data_bytes:
            raise ValueError(f"The header of {info.filename} does not match its name or size.")
        array = np.empty(element_count, stored_dtype)
        for start in range(0, array.nbytes, _CHUNK_BYTES):
            monitor.raise_if_cancelled()
            chunk = np.frombuffer(member.read(_CHUNK_BYTES), np.uint8)
            array.view(np.uint8)[start : start + _CHUNK_BYTES] = chunk
    return array
