"""Jobs that read data files and examples."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from svm_engine.config.analysis_config import AnalysisConfig, ColumnRoles
from svm_engine.config.file_options import FileOptions, TableSource
from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.jobs import preload
from svm_workbench.jobs.runner import ResultEmitter

if TYPE_CHECKING:
    from svm_engine.data.table import DataSplits, Table

type SplitRole = Literal["validation", "test"]
# "again" reads the open training file with other options.
type ReadPurpose = Literal["new", "again", "validation", "test"]


@dataclass(frozen=True, kw_only=True)
class ReadRequest:
    """A file to read. `reference_table` supplies the column types for a second file."""

    source: TableSource
    options: FileOptions
    purpose: ReadPurpose
    reference_table: Table | None = None


@dataclass(frozen=True)
class ReadResult:
    """The table that a request produced, or the reason why it failed."""

    request: ReadRequest
    table: Table | None
    error_message: str = ""

    @property
    def is_ambiguous(self) -> bool:
        """Whether the user should confirm the detected file options."""
        source_info = self.table.source_info if self.table else None
        if source_info is None or self.request.purpose == "again":
            return False
        # A second file may be another sheet of the training workbook.
        needs_sheet_choice = bool(self.request.reference_table) and len(source_info.sheet_names) > 1
        return bool(source_info.ambiguities) or needs_sheet_choice


@dataclass(frozen=True, kw_only=True)
class TablesOpened:
    """Tables to start an analysis with, and their default column roles."""

    tables: DataSplits
    roles: ColumnRoles
    is_reload: bool = False
    example_name: str = ""


@dataclass(frozen=True)
class TableAttached:
    """A validation or test table that is compatible with the training table."""

    role: SplitRole
    table: Table


def run_read_job(
    request: ReadRequest, monitor: ProgressMonitor, emit_result: ResultEmitter
) -> None:
    """Read a file and emit a `ReadResult`, also if the file is invalid."""
    monitor = monitor.create_subtask(0, 1, "Reading")
    monitor.report_progress(0)
    preload.wait_for_engine(monitor)
    from svm_engine.io.loading import read_table

    read_file = partial(
        read_table,
        request.source,
        request.options,
        monitor,
        reference_table=request.reference_table,
    )
    try:
        emit_result(ReadResult(request, run_cancellable(read_file, monitor)))
    except InputError as error:
        emit_result(ReadResult(request, None, str(error)))


def open_table(table: Table, monitor: ProgressMonitor, emit_result: ResultEmitter) -> None:
    """Emit `TablesOpened` with `table` as the training table."""
    from svm_engine.data.table import DataSplits

    emit_result(run_cancellable(lambda: _assign_default_roles(DataSplits(table)), monitor))


def open_split_files(
    paths: Mapping[str, Path], monitor: ProgressMonitor, emit_result: ResultEmitter
) -> None:
    """Read the files and emit `TablesOpened`. The keys of `paths` are fields of `DataSplits`."""
    monitor = monitor.create_subtask(0, 1, "Reading")
    monitor.report_progress(0)
    preload.wait_for_engine(monitor)
    from svm_engine.data.table import DataSplits
    from svm_engine.io.loading import read_table

    def read_all_files() -> TablesOpened:
        training = read_table(paths["training"], FileOptions(), monitor)
        other_tables = {
            role: read_table(
                path, FileOptions(), monitor.without_progress(), reference_table=training
            )
            for role, path in paths.items()
            if role != "training"
        }
        return _assign_default_roles(DataSplits(training, **other_tables))

    emit_result(run_cancellable(read_all_files, monitor))


def reopen_tables(
    table: Table, old_tables: DataSplits, monitor: ProgressMonitor, emit_result: ResultEmitter
) -> None:
    """Emit `TablesOpened` with `table` as the new training table, keeping the row edits.

    The other files are read again, because they use its column types and category codes.
    """
    from svm_engine.data.table import DataSplits
    from svm_engine.io.loading import read_table

    def reread_table(old_table: Table | None) -> Table | None:
        if not old_table or not old_table.source_info:
            return old_table
        source_info = old_table.source_info
        return read_table(
            source_info.source,
            source_info.requested_options,
            monitor.without_progress(),
            reference_table=table,
        )

    old_edits = old_tables.training.edits
    edits = old_edits.transfer_to_table(table) if old_edits else None
    tables = DataSplits(
        training=edits.build_table() if edits else table,
        validation=reread_table(old_tables.validation),
        test=reread_table(old_tables.test),
    )
    emit_result(replace(_assign_default_roles(tables), is_reload=True))


def attach_table(
    table: Table,
    role: SplitRole,
    tables: DataSplits,
    config: AnalysisConfig,
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Emit `TableAttached` if `table` matches the training table.

    A mismatch raises InputError here, before the document has discarded its result.
    """
    from svm_engine.data.dataset import build_dataset

    new_tables = (
        replace(tables, test=table) if role == "test" else replace(tables, validation=table)
    )
    run_cancellable(
        lambda: build_dataset(new_tables, config.roles, config.preprocessing, monitor), monitor
    )
    emit_result(TableAttached(role, table))


def open_example(name: str, monitor: ProgressMonitor, emit_result: ResultEmitter) -> None:
    """Emit `TablesOpened` for the example dataset `name`."""
    monitor.create_subtask(0, 0, "Opening").report_progress(0)
    preload.wait_for_engine(monitor)
    from svm_engine.datasets import EXAMPLE_FACTORIES

    tables = EXAMPLE_FACTORIES[name]()
    emit_result(replace(_assign_default_roles(tables), example_name=name))


def _assign_default_roles(tables: DataSplits) -> TablesOpened:
    from svm_engine.data.role_inference import apply_default_roles, get_task, suggest_target

    roles = apply_default_roles(tables.training, ColumnRoles(suggest_target(tables.training)))
    get_task(tables.training, roles)  # Fills the target column's caches for the GUI thread.
    return TablesOpened(tables=tables, roles=roles)
