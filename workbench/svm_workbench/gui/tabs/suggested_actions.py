"""Buttons that apply the remedies recommended by the result's warnings."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QPushButton, QWidget

from svm_engine.config.analysis_config import MIN_COST_THRESHOLD
from svm_engine.core.text import format_name_list
from svm_engine.data.role_inference import TARGET_LEAKAGE
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import set_help

if TYPE_CHECKING:
    from svm_engine.pipeline.result import AnalysisResult

type _Suggestion = tuple[str, Callable[[], None]]  # (button text, callback)

_MAX_BUTTON_COUNT = 4


class SuggestedActions(QWidget):
    """A row of buttons for the current suggestions. It is hidden while there are none."""

    shifts_requested = Signal()
    comparison_requested = Signal()

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self._callbacks: list[Callable[[], None]] = []
        self.action_buttons = [QPushButton() for _ in range(_MAX_BUTTON_COUNT)]
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for index, button in enumerate(self.action_buttons):
            button.clicked.connect(lambda _, index=index: self._callbacks[index]())
            layout.addWidget(button)
        layout.addStretch()
        self._document.add_listener(self._update_widgets, "result")

    def _iter_suggestions(self) -> Iterator[_Suggestion]:
        table = self._document.training_table
        if table and table.source_info:
            for candidate in table.source_info.missing_code_candidates:
                yield (
                    f"Treat {candidate.code} as missing",
                    partial(self._controller.table_loader.treat_as_missing, candidate),
                )
        if result := self._document.result:
            yield from self._iter_data_suggestions(result)
            yield from self._iter_model_suggestions(result)

    def _iter_data_suggestions(self, result: AnalysisResult) -> Iterator[_Suggestion]:
        if result.context.dataset.distribution_shifts:
            yield "Show the dataset shift", self.shifts_requested.emit
        roles = self._document.config.roles
        overridden_names = (*roles.included_columns, *roles.ignored_columns)
        leaking_names = [
            name
            for name, reason in (self._document.exclusion_reasons or {}).items()
            if reason is TARGET_LEAKAGE and name not in overridden_names
        ]
        if leaking_names:
            included_columns = (*roles.included_columns, *leaking_names)
            yield (
                f"Put {format_name_list(leaking_names, 2)} back",
                partial(self._controller.edit_roles, included_columns=included_columns),
            )

    def _iter_model_suggestions(self, result: AnalysisResult) -> Iterator[_Suggestion]:
        # Imported lazily for a fast startup; a background job has already loaded it.
        from svm_engine.reporting import diagnostics

        controller = self._controller
        document = self._document
        if isinstance(document.config.threshold, float) and not document.is_unbiased:
            yield (
                "Use the minimum-cost threshold",
                partial(controller.edit_and_retune, threshold=MIN_COST_THRESHOLD),
            )
        if diagnostics.is_tuned_on_wide_data(result):
            yield (
                "Use the widest margin",
                partial(controller.edit_and_retune, model="c-svc", kernel=None, search_ranges=()),
            )
        if not diagnostics.is_no_better_than_baseline(result):
            return
        if document.config.metric == "error":
            yield (
                "Use the balanced error",
                partial(controller.edit_and_retune, metric="balanced-error"),
            )
        elif not document.is_search_result:
            yield "Search for a better model", controller.find_best_model
        elif result.context.dataset.task != "novelty":
            yield "Try other methods", self.comparison_requested.emit

    def _update_widgets(self) -> None:
        callbacks_by_text = dict(self._iter_suggestions())
        texts = list(callbacks_by_text)
        self._callbacks = list(callbacks_by_text.values())
        for index, button in enumerate(self.action_buttons):
            is_used = index < len(texts)
            text = texts[index] if is_used else ""
            button.setVisible(is_used)
            set_help(button, text, "Do what the note above advises.")
            button.setText(text.replace("&", "&&"))  # A single & marks a mnemonic.
        self.setVisible(bool(texts))
