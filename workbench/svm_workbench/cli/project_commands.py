"""The `predict` and `export` subcommands. Imported lazily, because this loads the whole engine."""

import argparse
import os
import sys
from pathlib import Path

from svm_engine.config.file_options import FileOptions
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.io.writing import check_not_input_file, write_csv, write_table
from svm_engine.pipeline.analysis_pipeline import AnalysisPipeline
from svm_engine.prediction.batch_prediction import PredictionStream
from svm_workbench.document.document import Document
from svm_workbench.document.output_files import (
    REPORT_SUFFIXES,
    export_model,
    get_source_paths,
    write_files,
)
from svm_workbench.document.project import Project
from svm_workbench.document.result_restoration import restore_result
from svm_workbench.project_file.archive import load_project


def run_predict_command(args: argparse.Namespace, file_options: FileOptions) -> None:
    """Write the predictions to `args.out` or stdout, and all messages to stderr.

    Parameters
    ----------
    args : argparse.Namespace
        The parsed arguments: the paths `project`, `data` and `out`.
    file_options : FileOptions
        How to parse `args.data`.
    """
    project = _load_fitted_project(args.project)
    assert project.predictor is not None
    predictions = PredictionStream.from_source(
        project.predictor, args.data, file_options, ProgressMonitor()
    )
    if args.out:
        input_paths = (args.project, args.data, *get_source_paths(project.state.tables))
        check_not_input_file(args.out, input_paths)
        write_table(predictions.iter_output_rows(), args.out)
    else:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        write_csv(predictions.iter_output_rows(), sys.stdout)
    for message in predictions.collect_messages(predictions.detect_shifts()):
        print(message, file=sys.stderr)


def run_export_command(args: argparse.Namespace) -> str:
    """Export `args.project` in the format of the suffix of `args.out`; return the text to print."""
    output_path = args.out
    suffix = output_path.suffix.lower()
    if suffix not in (*REPORT_SUFFIXES, ".py", ".model"):
        raise InputError(f"OUT must end in .html, .pdf, .py or .model, got '{output_path.name}'.")
    project = _load_fitted_project(args.project)
    document = _restore_document(project)
    input_paths = (args.project, *get_source_paths(project.state.tables))
    if suffix in REPORT_SUFFIXES:
        report = _render_document_report(document, suffix)
        write_files(output_path.parent, {output_path.name: [report]}, input_paths)
        return f"Written: {output_path.name}."
    assert document.result is not None
    messages = export_model(
        project.state, document.result, output_path, input_paths, ProgressMonitor()
    )
    return "\n".join(messages)


def _load_fitted_project(path: Path) -> Project:
    project = load_project(path)
    if project.predictor is None:
        raise InputError(f"{path.name} has no model yet. Open it, wait for one, and save it again.")
    return project


def _restore_document(project: Project) -> Document:
    document = Document()
    pipeline = AnalysisPipeline()
    state = project.state
    document.load_project(project)
    context = pipeline.build_context(state.tables, state.config)
    result = restore_result(pipeline, context, state, project.stored_fit, ProgressMonitor())
    document.set_result(result, is_tuned=state.is_tuned)
    return document


def _render_document_report(document: Document, suffix: str) -> bytes:
    # Other platforms always have a display, and only their native plugin finds the fonts.
    if sys.platform == "linux":
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    from PySide6.QtWidgets import QApplication

    from svm_workbench.report.contents import build_report_contents
    from svm_workbench.report.render import render_report
    from svm_workbench.report.report_input import ReportInput

    _application = QApplication.instance() or QApplication([])
    contents = build_report_contents(ReportInput.from_document(document), ProgressMonitor())
    return render_report(contents, suffix)
