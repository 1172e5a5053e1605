"""The summary card: the headline result, the validation method, the model and the warnings."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QVBoxLayout

from svm_workbench.document.selection_bias import format_bias_warning
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.tabs.suggested_actions import SuggestedActions
from svm_workbench.gui.widgets.controls import (
    create_button,
    create_label,
    create_row_widget,
    format_tooltip,
    strip_cli_hint,
)

if TYPE_CHECKING:
    from svm_engine.pipeline.result import AnalysisResult

_MAX_WARNING_LINES = 4  # including the line that counts the omitted warnings
_MAX_TOOLTIP_WARNINGS = 30
_CANCEL_HINT = "Cancel keeps this model, and fits it to all the rows."


class ResultSummaryPanel(QFrame):
    """Summarizes the current result, or the state of the job that is computing it."""

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self.setProperty("role", "card")
        self.headline_label = create_label(style_role="headline")
        self.method_label = create_label(style_role="muted")
        self.facts_label = create_label(style_role="muted")
        self.warnings_label = create_label(style_role="warning")
        self._labels = (
            self.headline_label,
            self.method_label,
            self.facts_label,
            self.warnings_label,
        )
        self.suggested_actions = SuggestedActions(controller)
        self.show_test_result_button = create_button(
            "Show the test result",
            "Test rows stay hidden while you experiment, to keep their estimate unbiased.",
        )
        self._build_layout()
        for label in self._labels:
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.show_test_result_button.clicked.connect(controller.evaluate_on_test_set)
        self._document.add_listener(self._update_widgets, "result")
        self._document.add_listener(self._on_search_changed, "search")
        controller.activity_changed.connect(self._update_widgets)

    def _build_layout(self) -> None:
        layout = QVBoxLayout(self)
        layout.setContentsMargins(12, 8, 12, 8)
        layout.setSpacing(3)
        layout.addWidget(
            create_row_widget(self.headline_label, self.show_test_result_button, stretch_index=0)
        )
        layout.addWidget(self.method_label)
        layout.addWidget(self.facts_label)
        layout.addWidget(self.warnings_label)
        layout.addWidget(self.suggested_actions)

    def _on_search_changed(self) -> None:
        if self._controller.plot_scheduler.preview_params:
            self._update_widgets()

    def _update_widgets(self) -> None:
        controller = self._controller
        document = self._document
        search = document.search
        params = controller.plot_scheduler.preview_params
        if controller.is_searching and search and params and params in search.candidate_scores:
            self.setMinimumHeight(self.height())
            status = search.format_status(params)
            method = f"{status}. This is no estimate of the error. {_CANCEL_HINT}"
            self._set_texts(f"Best so far: {params}", method)
        elif document.result is None:
            status = "Fitting a model…" if controller.is_busy else "No model yet."
            self._set_texts(document.error_message or status)
            self.show_test_result_button.hide()
            self.setMinimumHeight(0)
        else:
            self._show_result(document.result)

    def _show_result(self, result: AnalysisResult) -> None:
        # Imported lazily for a fast startup; a background job has already loaded them.
        from svm_engine.reporting import diagnostics, summary_text

        document = self._document
        pending_texts = self._get_pending_texts(result)
        # The card keeps its height while a slider moves, so that the plots below do not shift.
        self.setMinimumHeight(self.height() if pending_texts and self._controller.is_busy else 0)
        if pending_texts:
            headline, method = pending_texts
        else:
            headline = summary_text.format_headline(result, is_unbiased=document.is_unbiased)
            validation_method = summary_text.format_validation_method(result)
            method = f"{validation_method} {format_bias_warning(document)}".strip()
        model_summary = summary_text.format_model_summary(result)
        self._set_texts(headline, method, model_summary, diagnostics.collect_warnings(result))
        is_tested = result.validation is not None and result.validation.uses_test_set
        has_unused_test_set = result.context.dataset.test is not None and not is_tested
        self.show_test_result_button.setVisible(
            has_unused_test_set and not self._controller.is_searching
        )

    def _get_pending_texts(self, result: AnalysisResult) -> tuple[str, str] | None:
        """Return (headline, method) if the configured model has no error estimate, else None."""
        controller = self._controller
        if controller.is_searching and result is controller.superseded_result:
            return "Looking for the best model…", "The plots show the last one meanwhile."
        if result.validation is None or self._document.is_outdated:
            method = " "  # An empty text would hide the label and change the card's height.
            if controller.is_busy:
                return "Fitting, and validating on unseen rows…", method
            return "Not validated.", method
        return None

    def _set_texts(
        self, headline: str, method: str = "", model_summary: str = "", warnings: Sequence[str] = ()
    ) -> None:
        warnings = [strip_cli_hint(warning) for warning in warnings]
        warning_lines = warnings
        if len(warnings) > _MAX_WARNING_LINES:
            warning_lines = warnings[: _MAX_WARNING_LINES - 1]
            omitted_count = len(warnings) - len(warning_lines)
            warning_lines.append(f"{omitted_count} more notes: point here to read them.")
        self.warnings_label.setToolTip(
            "".join(map(format_tooltip, warnings[:_MAX_TOOLTIP_WARNINGS]))
        )
        texts = (headline, method, model_summary, "\n".join(warning_lines))
        for label, text in zip(self._labels, texts, strict=True):
            label.setText(text)
            label.setVisible(bool(text))
