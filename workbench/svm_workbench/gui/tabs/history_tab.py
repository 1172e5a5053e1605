"""The History tab: the list of validated models, and the project's notes."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QVBoxLayout, QWidget

from svm_engine.config.metric_specs import METRICS
from svm_workbench.document.history import HistoryEntry
from svm_workbench.gui.controllers.controller import DocumentController
from svm_workbench.gui.widgets.controls import (
    create_button,
    create_label,
    create_row_widget,
    set_help,
)
from svm_workbench.gui.widgets.text_table import (
    ALIGN_CENTER,
    ALIGN_LEFT,
    HIGHLIGHT_BACKGROUND,
    TextCell,
    TextTable,
)

_HEADERS = ("Name", "Target", "Metric", "Value (95% CI)", "Model", "Validation method")
_ESTIMATE_COLUMN = 3
_CAPTION = (
    "The model on show is yellow. If you pick the lowest of many errors, it is optimistically "
    "biased by having been picked: confirm it on a test file."
)
_NOTES_HELP = "Your notes. They are saved with the project, and go into the report."


class HistoryPanel(QWidget):
    """Renames, restores and deletes history entries, and edits the notes."""

    # The argument is True for an SVM. Other methods are displayed in their comparison.
    entry_restored = Signal(bool)

    def __init__(self, controller: DocumentController) -> None:
        super().__init__()
        self._controller = controller
        self._document = controller.document
        self.history_table = TextTable("Models tried", (24, 12, 15, 23, 36, 18))
        self.history_table.placeholder_text = (
            "Each model is listed here once it has been validated."
        )
        self.name_edit = set_help(QLineEdit(), "Name", "Type a new name for the selected model.")
        self.restore_button = create_button("Restore", "Bring back its settings and result.")
        self.delete_button = create_button("Delete", "Take it off this list.")
        self.notes_edit = set_help(
            QPlainTextEdit(placeholderText=_NOTES_HELP, tabChangesFocus=True), "Notes", _NOTES_HELP
        )
        self._build_layout()
        self.notes_edit.textChanged.connect(self._on_notes_changed)
        self.history_table.selectionModel().currentRowChanged.connect(self._on_selection_changed)
        self.history_table.doubleClicked.connect(self._restore_selected_entry)
        self.restore_button.clicked.connect(self._restore_selected_entry)
        self.delete_button.clicked.connect(self._delete_selected_entry)
        self.name_edit.textEdited.connect(self._rename_selected_entry)
        self._document.add_listener(self._update_widgets, "history", "result")

    def showEvent(self, event: QShowEvent) -> None:
        self._update_widgets()

    @property
    def _selected_entry(self) -> HistoryEntry | None:
        entries = self._document.history.entries
        index = self.history_table.currentIndex().row()
        return entries[index] if 0 <= index < len(entries) else None

    def _build_layout(self) -> None:
        controls_row = create_row_widget(
            create_label("Name", word_wrap=False),
            self.name_edit,
            self.restore_button,
            self.delete_button,
            stretch_index=1,
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 8, 0, 0)
        layout.addWidget(controls_row)
        layout.addWidget(self.history_table, 1)
        layout.addWidget(create_label(_CAPTION, "muted"))
        layout.addWidget(self.notes_edit)
        self.notes_edit.setFixedHeight(6 * self.fontMetrics().height())

    def _update_widgets(self) -> None:
        if self.notes_edit.toPlainText() != self._document.notes:
            self.notes_edit.setPlainText(self._document.notes)
        if not self.isVisible():
            return
        entries = list(self._document.history.entries)
        current_index = self.history_table.currentIndex().row()
        self.history_table.show_cells(
            _HEADERS,
            [""] * len(entries),
            lambda row, column: self._build_cell(entries[row], column),
        )
        last_index = len(entries) - 1
        self.history_table.selectRow(
            min(current_index, last_index) if current_index >= 0 else last_index
        )
        self._on_selection_changed()

    def _build_cell(self, entry: HistoryEntry, column: int) -> TextCell:
        # Imported lazily for a fast startup.
        from svm_engine.metrics.formatting import format_error_estimate
        from svm_engine.reporting.summary_text import get_biased_estimate_label

        estimate = entry.estimate
        config = entry.state.config
        if entry.is_unbiased:
            metric_label = METRICS[estimate.metric_name].label
        else:
            metric_label = get_biased_estimate_label(entry.state.tables.training)
        model_description = entry.note
        if isinstance(config.threshold, float):
            model_description += f", threshold {config.threshold:.3g}"
        if config.probability:
            model_description += ", with probabilities"
        texts = (
            entry.name,
            config.roles.target or "",
            metric_label,
            format_error_estimate(estimate),
            model_description,
            estimate.method_description,
        )
        return TextCell(
            text=texts[column],
            alignment=ALIGN_CENTER if column == _ESTIMATE_COLUMN else ALIGN_LEFT,
            background=HIGHLIGHT_BACKGROUND if entry is self._document.history_entry else None,
        )

    def _on_selection_changed(self) -> None:
        entry = self._selected_entry
        for widget in (self.name_edit, self.restore_button, self.delete_button):
            widget.setEnabled(entry is not None)
        name = entry.name if entry else ""
        if self.name_edit.text() != name:
            self.name_edit.setText(name)

    def _rename_selected_entry(self, name: str) -> None:
        entry = self._selected_entry
        if entry is None:
            return

        def set_name(value: str) -> None:
            entry.name = value

        self._apply_undoable_edit(lambda: entry.name, set_name, name, gesture=entry)

    def _on_notes_changed(self) -> None:
        document = self._document
        text = self.notes_edit.toPlainText()
        if text == document.notes:
            return

        def set_notes(value: str) -> None:
            document.notes = value

        self._apply_undoable_edit(lambda: document.notes, set_notes, text, gesture="notes")

    def _restore_selected_entry(self) -> None:
        if entry := self._selected_entry:
            self._controller.restore_state(entry.state)
            self.entry_restored.emit(entry.state.params is not None)

    def _delete_selected_entry(self) -> None:
        entry = self._selected_entry
        if entry is None:
            return
        entries = self._document.history.entries
        index = entries.index(entry)

        def set_listed(is_listed: bool) -> None:
            entries[:] = [other for other in entries if other is not entry]
            if is_listed:
                entries.insert(index, entry)

        self._apply_undoable_edit(
            lambda: entry in entries, set_listed, new_value=False, gesture=None
        )

    def _apply_undoable_edit[T](
        self,
        get_value: Callable[[], T],
        set_value: Callable[[T], None],
        new_value: T,
        gesture: object,
    ) -> None:
        """Set `new_value`. Rapid edits with the same non-None `gesture` form one undo step."""

        def set_and_notify(value: T) -> None:
            set_value(value)
            self._document.emit_changed("history", "edits")

        self._document.undo_stack.record_edit(get_value(), get_value, set_and_notify, gesture)
        set_and_notify(new_value)
