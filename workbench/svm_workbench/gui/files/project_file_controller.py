"""The New, Open and Save actions, crash recovery, and the prompts about unsaved work."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal

from svm_engine.config.file_options import FileSignature, get_file_signature
from svm_engine.core.errors import InputError
from svm_engine.io.writing import check_not_input_file
from svm_workbench.document.output_files import PROJECT_SUFFIX, get_source_paths
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.files.autosave import AutosaveService
from svm_workbench.gui.widgets.prompts import PromptActions, PromptService
from svm_workbench.gui.widgets.settings import read_setting, write_setting
from svm_workbench.jobs import project_io
from svm_workbench.jobs.runner import JobFailure, JobRunner

type Continuation = Callable[[], object]

_MAX_RECENT_PROJECTS = 8


class ProjectFileController(QObject):
    """Loads and saves project files, and owns the autosave service."""

    project_opened = Signal(str)  # The key of the project's selected tab.

    def __init__(
        self,
        controller: DocumentController,
        prompt_service: PromptService,
        get_tab_key: Callable[[], str],
    ) -> None:
        super().__init__(controller)
        self._controller = controller
        self._document = controller.document
        self._prompt_service = prompt_service
        self.runner = JobRunner("saves", self)
        self._get_tab_key = get_tab_key
        self.autosave = AutosaveService(self._document, get_tab_key, self)
        # Of the project file at its last load or save, to detect changes by other programs.
        self._file_signature: FileSignature | None = None
        self._pending_callback: Continuation | None = None  # Runs after the current save succeeds.
        self._recovery_path: Path | None = None
        controller.confirm_discard = self.confirm_discard
        controller.table_loader.runner.message_received.connect(self._on_job_message)
        self.runner.message_received.connect(self._on_job_message)
        self.autosave.save_failed.connect(controller.error_reported)

    @property
    def recent_paths(self) -> list[Path]:
        return [Path(line) for line in read_setting("recent").splitlines()]

    def confirm_discard(self, callback: Continuation) -> None:
        """Call `callback`, after offering to save any unsaved work. The user may cancel."""
        if not self._document.is_modified:
            callback()
            return
        actions: PromptActions = {
            "Save": partial(self.save_project, callback),
            "Don’t save": callback,
        }
        self._prompt_service.show_prompt(
            f"Save your work on {self._document.display_name} first?", actions
        )

    def create_project(self) -> None:
        self.confirm_discard(self._controller.clear_project)

    def open_project(self, path: Path) -> None:
        self._controller.table_loader.submit(partial(project_io.run_load_job, path))

    def offer_recovery(self) -> None:
        """Offer to recover the newest autosaved copy that a crashed window left behind."""
        orphaned_paths = self.autosave.find_orphaned_files()
        if not orphaned_paths:
            return
        newest_path = orphaned_paths[0]
        actions = {
            "Recover it": partial(self._recover_project, newest_path),
            "Delete it": partial(_delete_file, newest_path),
        }
        text = "SVM Workbench ended before some work was saved. A copy of that work was kept."
        self._prompt_service.show_prompt(text, actions, dismiss_text="Later")

    def save_project(self, callback: Continuation | None = None) -> None:
        """Save to the document's file, and call `callback` on success."""
        path = self._document.path
        if path is None:
            self.save_project_as(callback)
        elif get_file_signature(path) in (None, self._file_signature):
            self._start_save(path, callback)
        else:
            actions = {
                "Save as…": partial(self.save_project_as, callback),
                "Replace it": partial(self._start_save, path, callback),
            }
            self._prompt_service.show_prompt(
                f"{path.name} was changed since you opened it, perhaps in another window.", actions
            )

    def save_project_as(self, callback: Continuation | None = None) -> None:
        """Prompt for a path, save to it, and call `callback` on success."""
        default_path = self._document.path or self.suggest_output_path(PROJECT_SUFFIX)
        if path := self._prompt_service.prompt_for_save_path(
            "Save the project", str(default_path), {PROJECT_SUFFIX: "Project"}
        ):
            self._start_save(path, callback)

    def suggest_output_path(self, suffix: str, *input_paths: Path) -> Path:
        """Return the first of `input_paths`, or else the open file, with its suffixes replaced."""
        candidates = (*input_paths, *self.input_paths)
        base_path = candidates[0] if candidates else Path(self._document.display_name)
        stem, _, _ = base_path.name.partition(".")
        return base_path.with_name(stem + suffix)

    @property
    def input_paths(self) -> list[Path]:
        """The project file and the source files of its tables, which no export may overwrite."""
        document = self._document
        paths = [document.path] if document.path else []
        if document.tables:
            paths.extend(get_source_paths(document.tables))
        return paths

    def check_output_path(self, path: Path, *other_input_paths: Path) -> bool:
        """Return whether `path` is not an input file, and report an error if it is one."""
        try:
            check_not_input_file(path, [*self.input_paths, *other_input_paths])
        except InputError as error:
            self._controller.error_reported.emit(str(error))
            return False
        return True

    def close(self) -> None:
        self.runner.close()
        self.autosave.close()

    def _recover_project(self, orphaned_path: Path) -> None:
        self._recovery_path = orphaned_path
        self.open_project(orphaned_path)

    def _start_save(self, path: Path, callback: Continuation | None) -> None:
        if self.runner.is_busy:  # A new job would discard the running save's result.
            self._pending_callback = partial(self._start_save, path, callback)
        else:
            self._pending_callback = callback
            snapshot = self._document.create_snapshot()
            original_path = ""  # Only an autosaved copy has one.
            self.runner.submit(
                partial(project_io.run_save_job, snapshot, path, self._get_tab_key(), original_path)
            )

    def _on_job_message(self, message: object) -> None:
        match message:
            case project_io.ProjectSaved(path, file_signature, snapshot):
                if self._document.mark_saved(path, snapshot):
                    self._record_project_file(path, file_signature)
                self.runner.became_idle.connect(
                    self._run_pending_callback, Qt.ConnectionType.SingleShotConnection
                )
            case project_io.ProjectLoaded():
                self.confirm_discard(partial(self._apply_loaded_project, message))
            case JobFailure(error_message) if self.sender() is self.runner:
                self._pending_callback = None
                self._controller.error_reported.emit(error_message)

    def _run_pending_callback(self) -> None:
        callback = self._pending_callback
        self._pending_callback = None
        if callback:
            callback()

    def _apply_loaded_project(self, message: project_io.ProjectLoaded) -> None:
        project = message.project
        is_recovered = message.path == self._recovery_path
        if is_recovered:
            project_path = Path(project.original_path) if project.original_path else None
            self._file_signature = None  # Makes Save prompt if the original file still exists.
            self.autosave.claim_orphaned_file(message.path)
        else:
            project_path = message.path
            self._record_project_file(message.path, message.file_signature)
        self._controller.load_project(project, project_path, is_saved=not is_recovered)
        self.project_opened.emit(project.selected_tab)
        if message.has_source_changed:
            name = project.state.tables.training.name
            text = (
                f"{name} has changed since it was read into this project. Read it again, and refit?"
            )
            self._prompt_service.show_prompt(
                text,
                {"Reload": self._controller.table_loader.reload_table},
                dismiss_text="Keep the saved rows",
            )

    def _record_project_file(self, path: Path, file_signature: FileSignature | None) -> None:
        self._file_signature = file_signature
        paths = dict.fromkeys((path.absolute(), *self.recent_paths))
        write_setting("recent", "\n".join(map(str, list(paths)[:_MAX_RECENT_PROJECTS])))


def _delete_file(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
