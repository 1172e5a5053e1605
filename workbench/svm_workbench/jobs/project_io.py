"""Jobs that save and load projects, write exports, and predict new rows."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from svm_engine.config.file_options import (
    FileOptions,
    FileSignature,
    PastedText,
    TableSource,
    get_file_signature,
)
from svm_engine.config.signal_config import Recordings
from svm_engine.core.array_types import Array
from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import pluralize
from svm_workbench.document.output_files import export_model, write_files
from svm_workbench.document.state import DocumentSnapshot
from svm_workbench.jobs import preload
from svm_workbench.jobs.runner import ResultEmitter

if TYPE_CHECKING:
    from svm_engine.data.dataset_shift import DistributionShift
    from svm_engine.data.table import Table
    from svm_engine.pipeline.result import AnalysisResult, FinalFit
    from svm_engine.prediction.batch_prediction import PredictionStream
    from svm_engine.prediction.predictor import Predictor
    from svm_workbench.document.project import Project

PredictionSource = TableSource | Recordings

_MAX_PREVIEW_CELLS = 1_000_000


@dataclass(frozen=True)
class ProjectSaved:
    """The project file that `snapshot` was written to."""

    path: Path
    file_signature: FileSignature | None
    snapshot: DocumentSnapshot


@dataclass(frozen=True, kw_only=True)
class ProjectLoaded:
    """A project and the file that it was read from."""

    path: Path
    file_signature: FileSignature | None
    project: Project
    has_source_changed: bool  # The training file exists, and has changed since it was read.


@dataclass(frozen=True)
class FilesWritten:
    """Status messages about finished output files."""

    messages: list[str]


@dataclass(frozen=True, kw_only=True)
class PredictionsReady:
    """A preview of the output rows, and summaries of all of them."""

    source: PredictionSource | None  # None for a sample typed into the form.
    preview_rows: list[Any]  # The header, then the first rows.
    added_column_count: int  # The prediction columns, which are the last ones.
    row_count: int = 1
    messages: list[str] = field(default_factory=list)
    shifts: list[DistributionShift] = field(default_factory=list)
    class_count_text: str = ""  # The counts of the most frequently predicted classes.


def run_save_job(
    snapshot: DocumentSnapshot,
    path: Path,
    tab: str,
    saved_as: str,
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Save a project and emit `ProjectSaved`. It is not cancellable: closing waits for it."""
    preload.wait_for_engine(ProgressMonitor(), include_deferred=True)
    from svm_workbench.document.project import Project
    from svm_workbench.project_file.archive import save_project

    save_project(Project.from_snapshot(snapshot, tab, saved_as), path)
    emit_result(ProjectSaved(path, get_file_signature(path), snapshot))


def run_load_job(path: Path, monitor: ProgressMonitor, emit_result: ResultEmitter) -> None:
    """Load a project and emit `ProjectLoaded`."""
    monitor.create_subtask(0, 0, "Opening").report_progress(0)
    preload.wait_for_engine(monitor, include_deferred=True)
    from svm_workbench.project_file.archive import load_project

    file_signature = get_file_signature(path)
    project = load_project(path, monitor)
    source_info = project.state.tables.training.source_info
    has_source_changed = False
    if source_info is not None:
        source_signature = get_file_signature(source_info.source)
        has_source_changed = source_signature not in (None, source_info.file_signature)
    emit_result(
        ProjectLoaded(
            path=path,
            file_signature=file_signature,
            project=project,
            has_source_changed=has_source_changed,
        )
    )


def run_export_job(
    snapshot: DocumentSnapshot,
    output_path: Path,
    input_paths: list[Path],
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Export the model and emit `FilesWritten`. `input_paths` are never overwritten."""
    assert snapshot.result is not None
    monitor.create_subtask(0, 0, "Writing").report_progress(0)
    messages = export_model(snapshot.state, snapshot.result, output_path, input_paths, monitor)
    emit_result(FilesWritten(messages))


def write_output_file(
    content: bytes,
    output_path: Path,
    input_paths: list[Path],
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Write `content` and emit `FilesWritten`. `input_paths` are never overwritten."""
    write_files(output_path.parent, {output_path.name: [content]}, input_paths)
    emit_result(FilesWritten([f"Written: {output_path.name}."]))


def export_table_rows(
    table: Table,
    row_indices: Array | None,
    output_path: Path,
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Write the rows at `row_indices` with their numbers; if None, all that are not excluded."""
    from svm_engine.io.table_rows import prepare_output_rows

    monitor.create_subtask(0, 0, "Writing").report_progress(0)
    row_count, rows = prepare_output_rows(table, row_indices)
    _write_spreadsheet(rows, output_path, monitor)
    emit_result(FilesWritten([f"Written: {output_path.name}, with {pluralize(row_count, 'row')}."]))


def _write_spreadsheet(rows: Iterable[Any], output_path: Path, monitor: ProgressMonitor) -> None:
    """Write rows as delimited text or a workbook, according to the suffix of `output_path`."""
    from svm_engine.io.writing import write_table

    # Excel detects UTF-8 by the byte order mark. Compressing a workbook does not check `monitor`.
    run_cancellable(
        lambda: write_table(monitor.iter_cancellable(rows), output_path, "utf-8-sig", monitor),
        monitor,
    )


class PredictionService:
    """Prediction jobs. The current model's `Predictor` is cached, so that the form responds fast.

    In each job, `table` is the training table of `result`.
    """

    def __init__(self) -> None:
        self._cached_predictor: tuple[FinalFit, Predictor] | None = None

    def predict_file(
        self,
        result: AnalysisResult,
        table: Table,
        source: PredictionSource,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Predict all the rows of `source`, and emit `PredictionsReady`."""
        stream = self._open_stream(
            result, table, source, monitor.create_subtask(0, 1, "Predicting")
        )
        rows = stream.iter_output_rows()
        header = next(rows)
        preview_rows = [header, *islice(rows, _MAX_PREVIEW_CELLS // len(header))]
        for _ in rows:  # The remaining rows only update the stream's statistics.
            pass
        shifts = stream.detect_shifts()
        emit_result(
            PredictionsReady(
                source=source,
                preview_rows=preview_rows,
                added_column_count=stream.added_column_count,
                row_count=stream.row_count,
                messages=stream.collect_messages(shifts),
                shifts=shifts,
                class_count_text=stream.class_count_text,
            )
        )

    def predict_sample(
        self,
        result: AnalysisResult,
        table: Table,
        values_by_column: dict[str, str | float],
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Predict one sample from the form, and emit `PredictionsReady`."""
        from svm_engine.io.batch_reading import build_typed_batch
        from svm_engine.prediction.batch_prediction import PredictionStream

        stream = PredictionStream.from_source(
            self._get_predictor(result, table),
            PastedText("", "The form"),
            FileOptions(),
            monitor.without_progress(),
        )
        batch = build_typed_batch(
            list(values_by_column), [list(values_by_column.values())], stream.reader
        )
        rows = list(stream.iter_output_rows([batch]))
        emit_result(
            PredictionsReady(
                source=None,
                preview_rows=rows,
                added_column_count=stream.added_column_count,
                messages=stream.reader.ambiguities,
            )
        )

    def write_predictions(
        self,
        result: AnalysisResult,
        table: Table,
        source: PredictionSource,
        output_path: Path,
        monitor: ProgressMonitor,
        emit_result: ResultEmitter,
    ) -> None:
        """Write the rows of `source` with their predictions, and emit `FilesWritten`."""
        stream = self._open_stream(result, table, source, monitor.create_subtask(0, 1, "Writing"))
        _write_spreadsheet(stream.iter_output_rows(), output_path, monitor)
        message = f"Written: {output_path.name}, with {pluralize(stream.row_count, 'row')}."
        emit_result(FilesWritten([message]))

    def _open_stream(
        self,
        result: AnalysisResult,
        table: Table,
        source: PredictionSource,
        monitor: ProgressMonitor,
    ) -> PredictionStream:
        from svm_engine.prediction.batch_prediction import PredictionStream
        from svm_engine.signals.prediction_input import convert_to_table_source

        table_source = convert_to_table_source(
            source, table.signal_settings, monitor.without_progress()
        )
        predictor = self._get_predictor(result, table)
        return PredictionStream.from_source(predictor, table_source, FileOptions(), monitor)

    def _get_predictor(self, result: AnalysisResult, table: Table) -> Predictor:
        from svm_engine.prediction.predictor import Predictor

        # Read once, so that the fit and its predictor match even if another thread replaces them.
        cached = self._cached_predictor
        if cached is not None and cached[0] is result.final_fit:
            return cached[1]
        predictor = Predictor.from_result(result, table)
        self._cached_predictor = (result.final_fit, predictor)
        return predictor
