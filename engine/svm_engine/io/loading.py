"""Format detection by content, and dispatch to the format's reader."""

from collections import deque

from svm_engine.config.file_options import FileOptions, TableSource
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.data.table import Table
from svm_engine.io.formats.arff import is_arff_format, read_arff
from svm_engine.io.formats.delimited import read_delimited_text
from svm_engine.io.formats.libsvm import is_libsvm_format, read_libsvm
from svm_engine.io.formats.workbooks import is_workbook_format, read_workbook
from svm_engine.io.parsing.file_content import DecodedText, iter_chunks
from svm_engine.io.parsing.read_context import ReadContext

_RAW_READ_PROGRESS = 0.05


def read_table(
    source: TableSource,
    options: FileOptions | None = None,
    monitor: ProgressMonitor | None = None,
    *,
    reference_table: Table | None = None,
) -> Table:
    """Read a workbook, or ARFF, LIBSVM or delimited text, whatever the file's suffix.

    Parameters
    ----------
    source : Path or PastedText
        A file may be compressed with gzip.
    options : FileOptions, optional
        Overrides for the detected options.
    monitor : ProgressMonitor, optional
    reference_table : Table, optional
        The training table, which resolves ambiguities in a validation or test file.

    Returns
    -------
    Table

    Raises
    ------
    InputError
        If the source is unreadable, empty, malformed or over a size limit.
    """
    monitor = monitor or ProgressMonitor()
    options = options or FileOptions()
    context = ReadContext(
        source, options, monitor.create_subtask(_RAW_READ_PROGRESS, 1), reference_table
    )
    chunks = deque(iter_chunks(source, monitor.create_subtask(0, _RAW_READ_PROGRESS)))
    if chunks and is_workbook_format(chunks[0]):
        return read_workbook(chunks, context)
    text = DecodedText(
        chunks, source.name, options.encoding, context.monitor.create_subtask(0, 0.9)
    )
    if not text.head.strip():
        raise InputError(f"{source.name} is empty. Choose a file with one row for each case.")
    context.update_detected_options(encoding=text.encoding)
    if is_arff_format(text.head):
        return read_arff(text, context)
    if options.separator is None and is_libsvm_format(text.head):
        return read_libsvm(text, context)
    return read_delimited_text(text, context)
