"""The light and dark themes, color contrast, and class styles under color vision deficiency."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from svm_workbench.plots.plot_exporter import PlotExporter
from svm_workbench.plots.style import get_class_style, to_rgb
from svm_workbench.plots.theme import DARK_THEME, LIGHT_THEME
from tests.workbench.gui.window_driver import process_pending_events

LUMINANCE_WEIGHTS = (0.2126, 0.7152, 0.0722)
# Simulation matrices for linear RGB, from Viénot, Brettel and Mollon (1999).
PROTANOPIA = np.array([[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]])
DEUTERANOPIA = np.array([[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]])


def get_background_lightness(widget):
    return widget.grab().toImage().pixelColor(3, 3).lightness()


def to_linear_rgb(color):
    channels = np.array(to_rgb(QColor(color))) / 255
    return np.where(channels > 0.04045, ((channels + 0.055) / 1.055) ** 2.4, channels / 12.92)


def compute_contrast_ratio(*colors):
    darker, lighter = sorted(to_linear_rgb(color) @ LUMINANCE_WEIGHTS for color in colors)
    return (lighter + 0.05) / (darker + 0.05)


def get_class_styles(class_count):
    """Return the color and symbol of each class."""
    return [get_class_style(index, class_count)[:2] for index in range(class_count)]


def test_theme_follows_the_system_unless_one_is_selected(driver):
    window = driver.window
    plot = driver.boundary_plot
    style_hints = QApplication.styleHints()
    driver.open_example("xor")
    light_export = PlotExporter(plot).to_image()
    style_hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    process_pending_events()
    assert get_background_lightness(plot) < 80
    assert get_background_lightness(window.sidebar) < 80
    assert plot.region_image.image.mean() < 80
    assert plot.boundary_line.opts["pen"].color() == QColor(DARK_THEME.text_color)
    assert PlotExporter(plot).to_image() == light_export
    assert plot.theme is DARK_THEME
    driver.show_tab(window.evaluation_panel)
    assert get_background_lightness(window.evaluation_panel.roc_plot) < 80

    driver.trigger_menu_action("Light")
    style_hints.colorSchemeChanged.emit(Qt.ColorScheme.Dark)
    assert get_background_lightness(window.evaluation_panel.roc_plot) > 220
    assert get_background_lightness(window.sidebar) > 220


@pytest.mark.parametrize("theme", [LIGHT_THEME, DARK_THEME])
def test_text_and_first_class_colors_meet_wcag_contrast(theme):
    for background in (theme.base_color, theme.window_color):
        for foreground in (theme.text_color, theme.muted_color, theme.warning_color):
            assert compute_contrast_ratio(foreground, background) >= 4.5
    for color, _ in get_class_styles(4):
        assert compute_contrast_ratio(color, theme.base_color) >= 3


@pytest.mark.parametrize("simulation", [PROTANOPIA, DEUTERANOPIA], ids=["protan", "deutan"])
def test_class_colors_are_distinct_under_color_vision_deficiency(simulation):
    simulated_colors = [
        (simulation @ to_linear_rgb(color)).clip(0) ** (1 / 2.2) for color, _ in get_class_styles(6)
    ]
    for first, second in combinations(simulated_colors, 2):
        assert np.linalg.norm(first - second) > 0.12


def test_class_symbols_and_styles_are_unique():
    assert len({symbol for _, symbol in get_class_styles(6)}) == 6
    assert len({(color.name(), symbol) for color, symbol in get_class_styles(40)}) == 40
