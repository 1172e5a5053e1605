"""Copying and saving plots, and copying tables."""

import csv
import io
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QTableView, QVBoxLayout

from svm_workbench.gui.files.copy_export_menu import MAX_COPIED_CELLS
from svm_workbench.gui.tabs.compare_tab import BoundaryThumbnail
from svm_workbench.gui.widgets.text_table import TextCell, TextTable
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.window_driver import process_pending_events, wait_until

X, Y = make_gaussian_classes(60, 2, cluster_std=2)
COLUMN_NAMES = ["<b>x</b>", "温度", "kind"]


@pytest.fixture(autouse=True)
def clear_clipboard(qapp):
    yield
    qapp.clipboard().clear()


@pytest.fixture
def error_messages(driver):
    messages = []

    def record_message(message):
        if message:  # An empty message clears the banner.
            messages.append(message)

    driver.window.controller.error_reported.connect(record_message)
    return messages


@pytest.fixture
def plot(driver, tmp_path):
    targets = [("<i>", "yes")[class_index] for class_index in Y]
    driver.drop_files(write_csv(tmp_path / "rows.csv", X, targets, COLUMN_NAMES))
    return driver.boundary_plot


@pytest.fixture
def save_plot(driver, plot, tmp_path, set_save_path):
    def save_plot(file_name, name_filter=""):
        path = set_save_path(tmp_path / file_name, name_filter)
        driver.trigger_context_menu_action(plot, "Save as…")
        return path

    return save_plot


def is_copy_running():
    tables = (widget for widget in QApplication.allWidgets() if isinstance(widget, QTableView))
    return any(timer.isActive() for table in tables for timer in table.findChildren(QTimer))


def read_clipboard_rows():
    wait_until(lambda: not is_copy_running())
    return list(csv.reader(io.StringIO(QApplication.clipboard().text()), "excel-tab"))


def test_plot_is_copied_and_saved_with_its_title_and_legend(
    driver, plot, save_plot, error_messages
):
    original_image = plot.grab().toImage()
    driver.trigger_context_menu_action(plot, "Copy")
    copied_image = QApplication.clipboard().image()
    saved_image = QImage(str(save_plot("a.png")))
    assert saved_image.width() == 2 * plot.viewport().width()
    assert saved_image.height() > 2 * plot.height()
    assert copied_image.convertToFormat(saved_image.format()) == saved_image

    svg = ElementTree.parse(save_plot("a", "SVG drawing (*.svg)").with_suffix(".svg"))
    svg_text = " ".join("".join(element.itertext()) for element in svg.findall(".//{*}text"))
    for expected in ("Decision boundary", "<b>x</b>", "温度", "<i>", "support\xa0vector"):
        assert expected in svg_text
    assert len(svg.findall(".//{*}image")) == 1
    assert len(svg.findall(".//{*}path")) > 60
    assert save_plot("a.PDF").read_bytes().startswith(b"%PDF")
    assert plot.grab().toImage() == original_image
    assert not error_messages


def test_saving_a_plot_does_not_overwrite_an_input_file(save_plot, error_messages, tmp_path):
    input_path = tmp_path / "rows.csv"
    expected_content = input_path.read_bytes()
    (tmp_path / "link.png").hardlink_to(input_path)
    assert save_plot("link.png").read_bytes() == expected_content
    assert len(error_messages) == 1
    assert "files that are read" in error_messages[0]


def test_saving_a_plot_handles_bad_suffixes_and_paths(driver, save_plot, error_messages):
    gif_path = save_plot("a.gif")
    assert not gif_path.exists()
    assert gif_path.with_name("a.gif.png").exists()

    assert not save_plot("missing/a.png").exists()
    assert "cannot be written" in error_messages.pop()

    existing_path = save_plot("existing.png")
    existing_path.write_text("original")
    save_plot("existing")
    assert existing_path.read_text() == "original"
    assert "exists already" in driver.prompt_text
    driver.answer_prompt("OK")


def test_plot_added_after_startup_has_the_context_menu(driver, plot):
    thumbnail = BoundaryThumbnail()
    driver.window.tab_widget.add_page("added", "Added", thumbnail, "")
    thumbnail.plot.show_plot_data(plot.plot_data, 2, reset_view=True)
    thumbnail.show_plot([])
    driver.window.tab_widget.show_page(thumbnail)
    process_pending_events()
    driver.trigger_context_menu_action(thumbnail.plot, "Copy")
    assert QApplication.clipboard().image().width() == 2 * thumbnail.plot.viewport().width()


def test_copying_a_table_includes_all_rows_and_headers(driver, plot):
    window = driver.window
    table_view = window.table_panel.table_view
    driver.show_tab(window.table_panel)
    driver.click_row(table_view, 3)
    QTest.keyClick(table_view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    headers, *rows = read_clipboard_rows()
    assert [header.split("\n")[0] for header in headers] == COLUMN_NAMES
    assert [float(row[0]) for row in rows] == pytest.approx(X[:, 0])

    driver.show_tab(window.evaluation_panel)
    driver.trigger_context_menu_action(window.evaluation_panel.confusion_table, "Copy table")
    headers, *rows = read_clipboard_rows()
    assert headers[0] == ""
    assert sorted(row[0] for row in rows) == ["Actual <i>", "Actual yes"]
    assert sum(int(cell.split()[0]) for row in rows for cell in row[1:]) == 60


def test_long_table_is_copied_incrementally_and_a_change_aborts_the_copy(driver, error_messages):
    table = TextTable("Generated")
    row_count = MAX_COPIED_CELLS // 2
    for prefix in ("first", "second"):
        table.show_cells(
            ["a"], [""] * row_count, lambda row, _, prefix=prefix: TextCell(f"{prefix} {row}")
        )
        driver.window.copy_export_menu.copy_table(table)
        assert not QApplication.clipboard().text()
    assert read_clipboard_rows()[1:] == [[f"second {row}"] for row in range(row_count)]
    assert len(error_messages) == 1
    assert "changed while" in error_messages[0]


def test_table_in_a_dialog_escapes_formulas_and_has_a_size_limit(driver, error_messages):
    dialog = QDialog(driver.window)
    table = TextTable("Generated")
    QVBoxLayout(dialog).addWidget(table)
    literals = ["a\tb", 'a"b', "a\nb", "-1", "-0.5", "+1e-05", "-1,200", "-3.5%"]
    formulas = [f"{prefix}1+A1" for prefix in "=+-@"]
    table.show_rows(["=h"], [[TextCell(text)] for text in (*literals, *formulas)])
    dialog.show()
    dialog.activateWindow()
    table.setFocus()
    wait_until(table.hasFocus, 5)
    driver.trigger_context_menu_action(table, "Copy table")
    escaped_formulas = [f"'{formula}" for formula in formulas]
    expected = [[text] for text in ("'=h", *literals, *escaped_formulas)]
    assert read_clipboard_rows() == expected

    table.show_cells(["a"], [""] * (MAX_COPIED_CELLS + 1), lambda row, column: TextCell("x"))
    driver.trigger_context_menu_action(table, "Copy table")
    assert read_clipboard_rows() == expected
    assert f"{MAX_COPIED_CELLS:,}" in error_messages.pop()
