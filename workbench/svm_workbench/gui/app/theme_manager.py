"""Switching between the light and dark themes, by the user's choice or the system's."""

from dataclasses import asdict
from string import Template

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

import svm_resources
from svm_workbench.gui.widgets.settings import read_setting, write_setting
from svm_workbench.plots.base import Plot
from svm_workbench.plots.style import GRAY
from svm_workbench.plots.theme import DARK_THEME, LIGHT_THEME, Theme

_ColorScheme = Qt.ColorScheme
_ColorRole = QPalette.ColorRole
THEME_CHOICES = {"": "As the &system", "light": "&Light", "dark": "&Dark"}
_COLOR_SCHEMES = {"light": _ColorScheme.Light, "dark": _ColorScheme.Dark}
# Font sizes, relative to the system font.
_HEADLINE_FONT_SCALE = 1.35
_BANNER_FONT_SCALE = 2.2


class ThemeManager(QObject):
    """Applies the theme to the palette, and to the style sheet and plots of `window`.

    Attributes
    ----------
    theme_choice : str
        A key of `THEME_CHOICES`. "" follows the system.
    theme : Theme or None
        The active theme, or None before `restore_theme`.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._style_hints = QApplication.styleHints()
        self.theme_choice = ""
        self.theme: Theme | None = None
        self._style_hints.colorSchemeChanged.connect(self._update_theme)

    def restore_theme(self) -> None:
        """Apply the saved choice."""
        choice = read_setting("theme")
        self._apply_choice(choice if choice in THEME_CHOICES else "")

    def select_theme(self, choice: str) -> None:
        """Save and apply `choice`, a key of `THEME_CHOICES`."""
        write_setting("theme", choice)
        self._apply_choice(choice)

    def _apply_choice(self, choice: str) -> None:
        self.theme_choice = choice
        # The title bar follows the style hints, not the palette.
        self._style_hints.setColorScheme(_COLOR_SCHEMES.get(choice, _ColorScheme.Unknown))
        self._update_theme(self._style_hints.colorScheme())

    def _update_theme(self, system_color_scheme: Qt.ColorScheme) -> None:
        color_scheme = _COLOR_SCHEMES.get(self.theme_choice, system_color_scheme)
        theme = DARK_THEME if color_scheme == _ColorScheme.Dark else LIGHT_THEME
        if theme == self.theme:
            return
        self.theme = theme
        point_size = QApplication.font().pointSizeF()
        palette = _build_palette(theme)
        QApplication.setPalette(palette)
        QToolTip.setPalette(palette)
        style_sheet = Template(svm_resources.read_style_sheet()).substitute(
            asdict(theme),
            headline_size=round(_HEADLINE_FONT_SCALE * point_size),
            banner_size=round(_BANNER_FONT_SCALE * point_size),
        )
        self._window.setStyleSheet(style_sheet)
        for plot in self._window.findChildren(Plot):
            plot.apply_theme(theme)


def _build_palette(theme: Theme) -> QPalette:
    palette = QPalette(QColor(theme.button_color), QColor(theme.window_color))
    text_roles = (_ColorRole.WindowText, _ColorRole.Text, _ColorRole.ButtonText)
    for roles, color in (
        ((*text_roles, _ColorRole.ToolTipText), theme.text_color),
        ((_ColorRole.Base, _ColorRole.ToolTipBase), theme.base_color),
        ((_ColorRole.AlternateBase,), theme.window_color),
        ((_ColorRole.Link, _ColorRole.LinkVisited), theme.accent_color),
        ((_ColorRole.Highlight, _ColorRole.Accent), "#0a72b0"),
        ((_ColorRole.HighlightedText,), "white"),
        ((_ColorRole.PlaceholderText,), GRAY),
    ):
        for role in roles:
            palette.setColor(role, QColor(color))
    for role in text_roles:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(GRAY))
    return palette
