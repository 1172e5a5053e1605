"""Base class of the tabs that run a background job for the current result."""

from typing import TYPE_CHECKING

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.jobs.runner import JobFunction

if TYPE_CHECKING:
    from svm_engine.pipeline.result import AnalysisResult

COMPUTING_MESSAGE = "Working it out…"
NO_MODEL_MESSAGE = "This appears once there is a model."


class ResultTab(QWidget):
    """A tab whose job runs only while the tab is visible.

    Subclasses implement `create_job` and `show_job_result`.
    """

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self._last_request_key: object = None
        controller.tab_result_received.connect(self._on_tab_result_received)
        controller.plot_data_computed.connect(self._request_update_if_stale)
        self._document.add_listener(self._request_update_if_stale, "result")

    def create_job(self, result: AnalysisResult | None) -> JobFunction | None:
        """Return the job to run for `result`, or display the reason and return None."""
        raise NotImplementedError

    def show_job_result(self, job_result: object) -> None:
        """Display a value that a tab job emitted. Values of other types must be ignored."""
        raise NotImplementedError

    def request_update(self) -> None:
        """Submit a new job if the tab is visible."""
        self._last_request_key = self._request_key
        if self.isVisible():
            self._controller.submit_tab_job(self.create_job(self._document.result))

    def showEvent(self, event: QShowEvent) -> None:
        self.request_update()

    def hideEvent(self, event: QHideEvent) -> None:
        self._controller.submit_tab_job(None)

    @property
    def _request_key(self) -> object:
        """The state that a job depends on."""
        return (
            self._document.result,
            self._document.view.submodel_index,
            self._document.error_message,
        )

    def _on_tab_result_received(self, job_result: object) -> None:
        if self.isVisible():
            self.show_job_result(job_result)

    def _request_update_if_stale(self) -> None:
        if self._request_key != self._last_request_key:
            self.request_update()
