"""Persistence of the window geometry, splitter positions and expanded sections."""

from PySide6.QtCore import QByteArray, QMargins, QSize
from PySide6.QtWidgets import QSplitter, QWidget

from svm_workbench.gui.widgets.controls import CollapsibleSection
from svm_workbench.gui.widgets.settings import read_setting, write_setting

_DEFAULT_WINDOW_SIZE = QSize(1360, 820)
_REFERENCE_FONT_HEIGHT = 17  # Pixels. A taller font scales the default size up.
_WINDOW_FRAME_MARGINS = QMargins(3, 30, 3, 6)


class WindowLayoutStore:
    """Saves and restores the layout of `window`. Only splitters with an object name are saved."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._splitters = [
            splitter for splitter in window.findChildren(QSplitter) if splitter.objectName()
        ]
        self._sections = window.findChildren(CollapsibleSection)
        self._default_splitter_states = [splitter.saveState() for splitter in self._splitters]

    def restore_layout(self) -> None:
        """Restore the saved layout. Qt rejects corrupt data and moves an off-screen window back."""
        if not self._window.restoreGeometry(_read_layout_state("window")):
            self._apply_default_size()
        for splitter in self._splitters:
            splitter.restoreState(_read_layout_state(splitter.objectName()))
        expanded_names = read_setting("layout/unfolded").splitlines()
        for section in self._sections:
            section.toggle_button.setChecked(section.objectName() in expanded_names)

    def save_layout(self) -> None:
        states = {splitter.objectName(): splitter.saveState() for splitter in self._splitters}
        states["window"] = self._window.saveGeometry()
        for name, state in states.items():
            write_setting(f"layout/{name}", bytes(state.data()).hex())
        expanded_names = (
            section.objectName() for section in self._sections if section.toggle_button.isChecked()
        )
        write_setting("layout/unfolded", "\n".join(expanded_names))

    def reset_layout(self) -> None:
        self._window.showNormal()
        self._apply_default_size()
        for splitter, state in zip(self._splitters, self._default_splitter_states, strict=True):
            splitter.restoreState(state)
        for section in self._sections:
            section.toggle_button.setChecked(False)

    def _apply_default_size(self) -> None:
        available_size = self._window.screen().availableSize().shrunkBy(_WINDOW_FRAME_MARGINS)
        font_scale = max(self._window.fontMetrics().height() / _REFERENCE_FONT_HEIGHT, 1)
        self._window.resize(available_size.boundedTo(_DEFAULT_WINDOW_SIZE * font_scale))


def _read_layout_state(name: str) -> QByteArray:
    return QByteArray.fromHex(read_setting(f"layout/{name}").encode())
