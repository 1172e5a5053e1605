"""The context menu that copies or saves any plot, and copies any table."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QTableView, QWidget
from shiboken6 import isValid

from svm_engine.core.errors import InputError
from svm_workbench.document.output_files import write_files
from svm_workbench.gui.files.table_copy import TableCopyTask
from svm_workbench.gui.widgets.plot_card import PlotCard
from svm_workbench.gui.widgets.prompts import PromptService
from svm_workbench.plots.base import Plot
from svm_workbench.plots.legends import format_static_caption
from svm_workbench.plots.plot_exporter import PlotExporter

MAX_COPIED_CELLS = 100_000
_PLOT_FILE_TYPES = {".png": "PNG picture", ".svg": "SVG drawing", ".pdf": "PDF document"}
_PLOT_RENDERERS = {
    ".png": PlotExporter.to_png,
    ".svg": PlotExporter.to_svg,
    ".pdf": PlotExporter.to_pdf,
}


class CopyExportMenu(QObject):
    """Filters the context-menu events that propagate to the window, so plots need no wiring.

    Parameters
    ----------
    window : QWidget
        The top-level window.
    report_error : callable
        Displays an error message.
    check_output_path : callable
        Returns whether a path may be written, and reports the error if not.
    prompt_service : PromptService
        Shows the save dialog.
    """

    def __init__(
        self,
        window: QWidget,
        report_error: Callable[[str], None],
        check_output_path: Callable[[Path], bool],
        prompt_service: PromptService,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._report_error = report_error
        self._check_output_path = check_output_path
        self._prompt_service = prompt_service
        self._last_directory = Path()
        self._copy_task: TableCopyTask | None = None
        window.installEventFilter(self)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._on_focus_changed)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QContextMenuEvent) and isinstance(watched, QWidget):
            is_keyboard_event = event.reason() == QContextMenuEvent.Reason.Keyboard
            widget = watched.focusWidget() if is_keyboard_event else watched.childAt(event.pos())
            return self._show_context_menu(widget, event.globalPos())
        if event.type() == QEvent.Type.KeyPress and isinstance(watched, QTableView):
            assert isinstance(event, QKeyEvent)
            if event.matches(QKeySequence.StandardKey.Copy):
                self.copy_table(watched)
                return True
        return False

    def copy_table(self, table: QTableView) -> None:
        """Start copying all of `table` to the clipboard."""
        cell_count = table.model().rowCount() * table.model().columnCount()
        if cell_count > MAX_COPIED_CELLS:
            self._report_error(
                f"This table has {cell_count:,} cells, "
                f"and at most {MAX_COPIED_CELLS:,} can be copied."
            )
            return
        self._cancel_table_copy()
        self._copy_task = TableCopyTask(table, self._report_error)

    def copy_plot(self, plot: Plot) -> None:
        """Copy `plot` to the clipboard as an image."""
        self._cancel_table_copy()
        QApplication.clipboard().setImage(_create_exporter(plot).to_image())

    def save_plot(self, plot: Plot, path: Path) -> None:
        """Save `plot` in the format of the suffix of `path`: .png, .svg or .pdf."""
        if not self._check_output_path(path):
            return
        render = _PLOT_RENDERERS[path.suffix.lower()]
        try:
            write_files(path.parent, {path.name: [render(_create_exporter(plot))]}, input_paths=())
        except InputError as error:
            self._report_error(str(error))

    def _cancel_table_copy(self) -> None:
        if self._copy_task and isValid(self._copy_task):
            self._copy_task.close()

    def _on_focus_changed(self, _previous: QWidget | None, widget: QWidget | None) -> None:
        if isinstance(widget, QTableView) and self._window in _iter_widget_and_ancestors(widget):
            widget.installEventFilter(self)  # Qt's own Copy takes only one cell.
            widget.window().installEventFilter(self)  # A dialog is a separate top-level window.

    def _show_context_menu(self, widget: QWidget | None, global_position: QPoint) -> bool:
        candidates = _iter_widget_and_ancestors(widget)
        target = next(
            (candidate for candidate in candidates if isinstance(candidate, Plot | QTableView)),
            None,
        )
        if target is None:
            return False
        menu = QMenu(target.window())
        if isinstance(target, Plot):
            menu.addAction("Copy", partial(self.copy_plot, target))
            menu.addAction("Save as…", partial(self._save_plot_as, target))
        else:
            menu.addAction("Copy table", partial(self.copy_table, target))
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(global_position)
        return True

    def _save_plot_as(self, plot: Plot) -> None:
        default_path = self._last_directory / re.sub(r"\W+", " ", _get_plot_title(plot)).strip()
        if path := self._prompt_service.prompt_for_save_path(
            "Save the plot", str(default_path), _PLOT_FILE_TYPES
        ):
            self._last_directory = path.parent
            self.save_plot(plot, path)


def _iter_widget_and_ancestors(widget: QWidget | None) -> Iterator[QWidget]:
    while widget is not None:
        yield widget
        widget = widget.parentWidget()


def _find_card(plot: Plot) -> PlotCard | None:
    return next(
        (widget for widget in _iter_widget_and_ancestors(plot) if isinstance(widget, PlotCard)),
        None,
    )


def _get_plot_title(plot: Plot) -> str:
    card = _find_card(plot)
    return card.title_label.text() if card else plot.accessibleName()


def _create_exporter(plot: Plot) -> PlotExporter:
    """Include a boundary plot's caption, which says whether the plot is only a slice."""
    card = _find_card(plot)
    plot_data = getattr(plot, "plot_data", None)
    legend = card.legend_label.text() if card else ""
    caption = format_static_caption(plot_data) if plot_data and legend else ""
    return PlotExporter(plot, _get_plot_title(plot), legend, caption)
