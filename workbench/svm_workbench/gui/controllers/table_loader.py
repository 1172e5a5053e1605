"""Background loading of tables from files, the clipboard and the bundled examples."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QObject, Signal

from svm_engine.config.file_options import FileOptions, MissingCodeCandidate, TableSource
from svm_workbench.document.document import Document
from svm_workbench.jobs import file_reading
from svm_workbench.jobs.runner import JobFunction, JobRunner

if TYPE_CHECKING:
    from svm_engine.data.table import Table


class TableLoader(QObject):
    """Runs read jobs, and emits a `ReadResult` if it needs a decision from the user."""

    job_started = Signal()
    ambiguous_table_read = Signal(object)  # The user should confirm the detected file options.
    compatible_table_read = Signal(object)  # A dropped file has all of the model's predictors.
    read_failed = Signal(object)  # Other file options might succeed.

    def __init__(self, document: Document, parent: QObject) -> None:
        super().__init__(parent)
        self._document = document
        self.runner = JobRunner("files", self)
        self._is_source_dropped = False
        self._pending_options: FileOptions | None = None  # Set while the open file is reloaded.
        self.runner.message_received.connect(self._on_job_message)
        self.runner.became_idle.connect(self._clear_pending_options)

    @property
    def current_read_result(self) -> file_reading.ReadResult | None:
        """The training table with a request to reload it, or None if it has no source."""
        table = self._document.training_table
        if table is None or table.source_info is None:
            return None
        request = file_reading.ReadRequest(
            source=table.source_info.source,
            options=self._pending_options or table.source_info.requested_options,
            purpose="again",
        )
        return file_reading.ReadResult(request, table)

    def open_source(
        self,
        source: TableSource,
        role: file_reading.SplitRole | None = None,
        *,
        is_dropped: bool = False,
    ) -> None:
        """Start reading a table.

        Parameters
        ----------
        source : TableSource
            A path, or pasted text.
        role : {"validation", "test"}, optional
            The split to attach the table as. By default it starts a new document.
        is_dropped : bool, default=False
            Whether it was dropped or pasted, in which case it may hold rows to predict.
        """
        self._is_source_dropped = is_dropped
        request = file_reading.ReadRequest(
            source=source,
            options=FileOptions(),
            purpose=role or "new",
            reference_table=self._document.training_table if role else None,
        )
        self.submit(partial(file_reading.run_read_job, request))

    def open_example(self, name: str) -> None:
        self.submit(partial(file_reading.open_example, name))

    def reload_table(self, **changes: Any) -> None:
        """Read the training file again, with `changes` to the fields of its `FileOptions`."""
        if read_result := self.current_read_result:
            self._pending_options = read_result.request.options.with_changes(**changes)
            request = replace(read_result.request, options=self._pending_options)
            self.submit(partial(file_reading.run_read_job, request))

    def treat_as_missing(self, candidate: MissingCodeCandidate) -> None:
        """Reload the training file with the codes of `candidate` as missing values."""
        if read_result := self.current_read_result:
            missing_codes = read_result.request.options.missing_codes + candidate.missing_codes
            self.reload_table(missing_codes=missing_codes)

    def load_table(self, table: Table, purpose: file_reading.ReadPurpose = "new") -> None:
        """Start the job that opens, reopens or attaches a parsed table, according to `purpose`."""
        tables = self._document.tables
        if purpose == "new" or tables is None:
            self.submit(partial(file_reading.open_table, table))
        elif purpose == "again":
            self.submit(partial(file_reading.reopen_tables, table, tables))
        else:
            self.submit(
                partial(file_reading.attach_table, table, purpose, tables, self._document.config)
            )

    def submit(self, job: JobFunction) -> None:
        self.runner.submit(job)
        self.job_started.emit()

    def accept_read_result(self, read_result: file_reading.ReadResult) -> None:
        """Load the table, or emit `ambiguous_table_read` if its file options need confirmation."""
        if read_result.is_ambiguous:
            self.ambiguous_table_read.emit(read_result)
        elif read_result.table:
            self.load_table(read_result.table, read_result.request.purpose)

    def _clear_pending_options(self) -> None:
        self._pending_options = None

    def _is_compatible_with_model(self, table: Table, source: TableSource) -> bool:
        """Return whether `source` is another, dropped file with all of the model's predictors."""
        result = self._document.result
        if not (self._is_source_dropped and result):
            return False
        read_result = self.current_read_result
        if read_result and read_result.request.source == source:
            return False
        # A word column is derived from the text column that the file must have.
        return all(
            table.find_column(getattr(column, "text_column_name", column.name))
            for column in result.context.dataset.input_columns
        )

    def _on_job_message(self, message: object) -> None:
        if not isinstance(message, file_reading.ReadResult):
            return
        request = message.request
        if message.table is None:
            self.read_failed.emit(message)
        elif request.purpose == "new" and self._is_compatible_with_model(
            message.table, request.source
        ):
            self.compatible_table_read.emit(message)
        else:
            self.accept_read_result(message)
