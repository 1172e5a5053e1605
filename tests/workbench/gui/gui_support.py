"""Assertions and accessors that several GUI test modules share."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QComboBox,
    QDialogButtonBox,
    QHeaderView,
    QLineEdit,
    QMenuBar,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from svm_engine.reporting.summary_text import format_headline
from svm_workbench.gui.widgets.controls import CollapsibleSection
from tests.workbench.gui.window_driver import get_drawn_points, process_pending_events

CONTROL_TYPES = (
    QAbstractButton | QComboBox | QSlider | QAbstractSpinBox | QLineEdit | QPlainTextEdit
)
_COMPOSITE_TYPES = (
    QComboBox
    | QAbstractSpinBox
    | QLineEdit
    | QAbstractItemView
    | QTabBar
    | QDialogButtonBox
    | QMenuBar
)


def assert_unbiased_estimate(driver):
    """Assert that the headline shows an unbiased estimate. test_headline.py checks its wording."""
    _assert_estimate_is_shown(driver, is_unbiased=True)


def assert_biased_estimate(driver):
    """Assert that the headline shows an estimate that is labeled as biased."""
    _assert_estimate_is_shown(driver, is_unbiased=False)


def _assert_estimate_is_shown(driver, *, is_unbiased):
    result = driver.document.result
    assert result is not None, driver.headline_text
    assert driver.document.is_unbiased == is_unbiased
    if result.validation.uses_test_set:
        assert not result.context.dataset.test_overlaps_training
    assert driver.headline_text == format_headline(result, is_unbiased=is_unbiased)


def get_estimate(driver):
    return driver.document.result.validation.estimate


def get_validation_predictions(driver):
    return driver.document.result.validation.predictions


def get_training_predictions(driver):
    return driver.document.result.final_fit.training_predictions


def get_training_samples(driver):
    return driver.document.context.training_data.samples


def get_feature_names(driver):
    return driver.document.result.final_fit.preprocessed.feature_names


def count_drawn_points(item):
    return len(get_drawn_points(item))


def compute_boundary_deviations(model, plot):
    """Return the absolute decision values of `model` along the boundary drawn in `plot`."""
    return np.abs(model.decision_function(get_drawn_points(plot.boundary_line)))


def get_row_texts(view, row):
    model = view.model()
    return [model.index(row, column).data() for column in range(model.columnCount())]


def get_cell_texts(view):
    return [get_row_texts(view, row) for row in range(view.model().rowCount())]


def get_column_cells(view, column):
    return [row_texts[column] for row_texts in get_cell_texts(view)]


def get_confusion_matrix(evaluation_panel):
    rows = get_cell_texts(evaluation_panel.confusion_table)
    return [[int(cell.split()[0]) for cell in row] for row in rows]


def find_suggested_action(driver, text):
    """Return the visible suggested action whose label contains `text`, or None."""
    buttons = driver.window.model_page.summary_panel.suggested_actions.action_buttons
    matches = (button for button in buttons if button.isVisible() and text in button.text())
    return next(matches, None)


def attach_test_file(driver, path, monkeypatch):
    sidebar = driver.window.sidebar
    driver.click_widget(sidebar.validation_section.toggle_button)
    browse_button = sidebar.validation_options_panel.test_file_picker.browse_button
    driver.select_file(browse_button, path, monkeypatch)


def find_widgets(window, widget_types):
    """Return the descendants of `widget_types`, except the parts that Qt itself creates."""
    return [
        widget
        for widget in window.findChildren(QWidget)
        if isinstance(widget, widget_types) and not _is_qt_internal(widget)
    ]


def _is_qt_internal(widget):
    return (
        widget.window().windowType() == Qt.WindowType.Popup
        or isinstance(widget.parent(), _COMPOSITE_TYPES)
        or isinstance(widget, QHeaderView)
    )


def iter_views(driver, example):
    """Show the welcome screen and each tab, and yield their names.

    All sections are expanded and rows are selected. For "line-hard" a comparison is run too.
    """
    window = driver.window
    tab_widget = window.tab_widget
    yield "Welcome"
    driver.open_example(example)
    for section in window.findChildren(CollapsibleSection):
        section.toggle_button.setChecked(True)
    driver.trigger_menu_action("Select the support vectors")
    for index in filter(tab_widget.isTabVisible, range(tab_widget.count())):
        tab_widget.setCurrentIndex(index)
        driver.wait_until_idle()
        if window.compare_panel.isVisible() and example == "line-hard":
            driver.click_widget(window.compare_panel.compare_button)
        process_pending_events()
        yield tab_widget.tabText(index)


def write_farm_csv(path):
    """Write 80 rows with an identifier, a missing age, and numeric and categorical columns."""
    rng = np.random.default_rng(0)
    soils = ("clay", "loam", "sand", "peat")
    lines = ["n,age,soil,farm,zone,ill"]
    for index in range(80):
        age = "" if index == 3 else 20 + index % 50
        label = "ny"[rng.integers(2)]
        lines.append(f"{index + 1},{age},{soils[index % 4]},{index // 4},{index % 5},{label}")
    path.write_text("\n".join(lines))
    return path
