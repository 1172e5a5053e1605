"""Background export of reports, LIBSVM models and Python scripts."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from svm_engine.core.cancellation import run_cancellable
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.project_file_controller import ProjectFileController
from svm_workbench.gui.widgets.prompts import PromptService
from svm_workbench.jobs import project_io
from svm_workbench.jobs.runner import JobFunction, ResultEmitter
from svm_workbench.report.report_input import ReportInput

if TYPE_CHECKING:
    from svm_workbench.report.contents import ReportContents
    from svm_workbench.report.plots import BackgroundTask, RenderSteps

TABLE_FILE_TYPES = {".xlsx": "Excel", ".csv": "CSV"}
_NO_MODEL_MESSAGE = "There is no model to export yet."


class ExportController(QObject):
    """Prompts for output paths, and runs one export job at a time."""

    def __init__(
        self,
        controller: DocumentController,
        project_file_controller: ProjectFileController,
        prompt_service: PromptService,
    ) -> None:
        super().__init__(controller)
        self._controller = controller
        self._file_controller = project_file_controller
        self._prompt_service = prompt_service
        self.runner = controller.export_runner
        self._render_steps: RenderSteps[bytes] | None = None  # Of the report in progress.
        self.runner.message_received.connect(self._on_job_message)
        self.runner.became_idle.connect(self._close_render_steps)

    def export_report(self) -> None:
        """Prompt for a path, and export the report as PDF or HTML."""
        try:
            report_input = ReportInput.from_document(self._controller.document)
        except InputError as error:
            self._controller.error_reported.emit(str(error))
            return
        file_types = {".pdf": "PDF", ".html": "Web page"}
        if output_path := self.prompt_for_output_path("Save the report", file_types):
            start_rendering = partial(self._start_rendering, output_path)
            self.submit(partial(_run_report_contents_job, report_input, start_rendering))

    def export_model(self, suffix: str, format_name: str) -> None:
        """Prompt for a path, and export the model in the format of `suffix`: .model or .py."""
        snapshot = self._controller.document.create_snapshot()
        if snapshot.result is None:
            self._controller.error_reported.emit(_NO_MODEL_MESSAGE)
        elif output_path := self.prompt_for_output_path(
            f"Export a {format_name}", {suffix: format_name}
        ):
            input_paths = self._file_controller.input_paths
            self.submit(partial(project_io.run_export_job, snapshot, output_path, input_paths))

    def prompt_for_output_path(
        self, title: str, file_types: dict[str, str], *input_paths: Path, stem_suffix: str = ""
    ) -> Path | None:
        """Show a save dialog, and reject a path that would overwrite an input file.

        Parameters
        ----------
        title : str
            The dialog's title.
        file_types : dict of str to str
            The label of each suffix. The first is the default.
        *input_paths : Path
            Files to protect, in addition to the project file and its source files.
        stem_suffix : str, default=""
            Appended to the stem of the suggested file name.

        Returns
        -------
        Path or None
            None if the user cancels, the path is rejected, or another export is running.
        """
        if self.runner.is_busy:
            self._controller.error_reported.emit(
                "The last file is still being written. Try again soon."
            )
            return None
        default_suffix = next(iter(file_types))
        default_path = self._file_controller.suggest_output_path(
            stem_suffix + default_suffix, *input_paths
        )
        output_path = self._prompt_service.prompt_for_save_path(
            title, str(default_path), file_types
        )
        if output_path and self._file_controller.check_output_path(output_path, *input_paths):
            return output_path
        return None

    def submit(self, job: JobFunction) -> None:
        self._controller.error_reported.emit("")
        self.runner.submit(job)
        self._controller.activity_changed.emit()

    def close(self) -> None:
        self.runner.close()
        self._close_render_steps()

    def _close_render_steps(self) -> None:
        """Release an unfinished report here, since its widgets must be freed on the GUI thread."""
        if self._render_steps:
            self._render_steps.close()
            self._render_steps = None

    def _start_rendering(self, output_path: Path, contents: ReportContents) -> None:
        from svm_workbench.report.render import iter_report_steps

        self._render_steps = iter_report_steps(contents, output_path.suffix)
        self._run_render_step(output_path)

    def _run_render_step(self, output_path: Path) -> None:
        """Run one step and schedule the next through the runner, so that Cancel stops the chain."""
        from svm_workbench.report.render import run_next_step

        assert self._render_steps is not None
        step_result = run_next_step(self._render_steps)
        if isinstance(step_result, bytes):
            input_paths = self._file_controller.input_paths
            self.runner.submit(
                partial(project_io.write_output_file, step_result, output_path, input_paths)
            )
        else:
            next_step = partial(self._run_render_step, output_path)
            self.runner.submit(partial(_run_background_task, step_result, next_step))

    def _on_job_message(self, message: object) -> None:
        match message:
            case project_io.FilesWritten(status_lines):
                self._controller.status_reported.emit("\n".join(status_lines))
            case partial():  # A continuation that must run on the GUI thread.
                message()


def _run_background_task(
    task: BackgroundTask,
    continuation: Callable[[], None],
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    run_cancellable(task, monitor)
    emit_result(continuation)


def _run_report_contents_job(
    report_input: ReportInput,
    start_rendering: Callable[[ReportContents], None],
    monitor: ProgressMonitor,
    emit_result: ResultEmitter,
) -> None:
    """Build the contents, then pass `start_rendering` to the GUI thread, which alone may draw."""
    monitor.create_subtask(0, 0, "Making the report").report_progress(0)
    import_module("svm_workbench.report.render")  # Keeps this slow import off the GUI thread.
    from svm_workbench.report.contents import build_report_contents

    build_contents = partial(build_report_contents, report_input, monitor.without_progress())
    contents = run_cancellable(build_contents, monitor)
    emit_result(partial(start_rendering, contents))
