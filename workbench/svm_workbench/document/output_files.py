"""Writing a document's output files without overwriting any of its input files."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.io.writing import check_not_input_file, write_atomically

if TYPE_CHECKING:
    from svm_engine.data.table import DataSplits
    from svm_engine.pipeline.result import AnalysisResult
    from svm_workbench.document.state import DocumentState

PROJECT_SUFFIX = ".svmproj"
REPORT_SUFFIXES = (".html", ".htm", ".pdf")


def get_source_paths(tables: DataSplits) -> list[Path]:
    """Return the paths of the files that the training, validation and test tables came from."""
    all_tables = (tables.training, tables.validation, tables.test)
    sources = (table.source_info.source for table in all_tables if table and table.source_info)
    return [source for source in sources if isinstance(source, Path)]


def write_files(
    output_directory: Path, files: Mapping[str, Iterable[bytes]], input_paths: Iterable[Path]
) -> None:
    """Write several files. No existing file is replaced until all have been written.

    Parameters
    ----------
    output_directory : Path
        The directory to write to.
    files : mapping of str to iterable of bytes
        The chunks of each file, by file name.
    input_paths : iterable of Path
        Files that must not be overwritten.

    Raises
    ------
    InputError
        If an output path is one of `input_paths`, or cannot be written.
    """
    input_paths = list(input_paths)
    for name in files:
        check_not_input_file(output_directory / name, input_paths)
    with ExitStack() as stack:
        for name, chunks in files.items():
            output_file = stack.enter_context(write_atomically(output_directory / name))
            output_file.writelines(chunks)


def export_model(
    state: DocumentState,
    result: AnalysisResult,
    output_path: Path,
    input_paths: Iterable[Path],
    monitor: ProgressMonitor,
) -> list[str]:
    """Export a model as a Python script or in LIBSVM format, with its companion files.

    Parameters
    ----------
    state : DocumentState
        The tables and config that produced `result`.
    result : AnalysisResult
        The fitted model.
    output_path : Path
        The main file. The suffix .py selects a script, and any other suffix LIBSVM format.
    input_paths : iterable of Path
        Files that must not be overwritten.
    monitor : ProgressMonitor
        Checked for cancellation while the files are written.

    Returns
    -------
    list of str
        Messages for the user.

    Raises
    ------
    InputError
        If the export would overwrite an input file or an unrelated file.
    """
    from svm_engine.export.libsvm import export_libsvm_model
    from svm_engine.export.script import export_python_script

    if output_path.suffix.lower() == ".py":
        export = export_python_script(state.tables, state.config, result, output_path.name)
    else:
        export = export_libsvm_model(result, output_path.name)
    existing_names = [name for name in export.files if output_path.with_name(name).exists()]
    # If `output_path` exists, the companion files belong to the export that this one replaces.
    if existing_names and not output_path.exists():
        raise InputError(
            f"{existing_names[0]} would be replaced by this export. Choose another name."
        )
    files = {
        name: map(str.encode, monitor.iter_cancellable(chunks))
        for name, chunks in export.files.items()
    }
    write_files(output_path.parent, files, input_paths)
    return [f"Written: {', '.join(export.files)}.", *export.notes]
