"""Importing recordings through the signal import dialog."""

import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from svm_workbench.gui.dialogs.signal_import import SignalImportDialog
from tests.recordings import (
    get_column_texts,
    make_edf_signal,
    make_white_noise,
    write_edf,
    write_samples_csv,
)
from tests.workbench.gui.window_driver import (
    LEFT_BUTTON,
    NO_MODIFIER,
    WindowDriver,
    process_pending_events,
    wait_until,
)


class DialogDriver(WindowDriver):
    """A driver for the signal import dialog, without a main window."""

    active_dialog = None

    def __init__(self):
        self.imported_tables = []

    def open_dialog(self, *paths):
        self.active_dialog = SignalImportDialog(None, paths)
        self.active_dialog.table_imported.connect(self.imported_tables.append)
        self.active_dialog.open()
        return self.active_dialog

    def wait_until_idle(self):
        wait_until(lambda: not self.active_dialog.runner.is_busy)
        process_pending_events()


@pytest.fixture
def driver(qtbot, capfd):
    yield DialogDriver()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("svm-signals")]
    assert "Traceback" not in capfd.readouterr().err


def test_directories_of_sample_files_are_imported_once_a_rate_is_set(driver, tmp_path, monkeypatch):
    for name in ("ill/1", "ill/2", "<b>well/1", "<b>well/2"):
        write_samples_csv(tmp_path / f"{name}.txt", Cz=make_white_noise(30, 100))
    dialog = driver.open_dialog()
    form = dialog.settings_form
    preview = dialog.preview_panel
    assert not dialog.accept_button.isEnabled()
    assert not form.number_edits["rate"].isVisible()

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    driver.click_widget(dialog.add_directory_button)
    assert "sampling rate" in preview.warnings_label.text()
    assert not dialog.accept_button.isEnabled()
    assert form.labeling_combo.current_value == "folder"
    assert not form.warn_checkbox.isVisible()

    driver.type_text(form.number_edits["rate"], "100")
    assert preview.headline_label.text() == "8 windows of 4 recordings"
    assert "<b>well: 4 windows" in preview.details_label.text()
    assert preview.details_label.textFormat() == Qt.TextFormat.PlainText
    assert "nothing above 50 Hz" in preview.warnings_label.text()

    driver.type_text(form.number_edits["window"], "ten")
    assert "must be a number" in preview.warnings_label.text()
    assert not dialog.accept_button.isEnabled()

    driver.type_text(form.number_edits["window"], "10")
    driver.select_item(form.bands_combo, "My own")
    driver.type_text(form.custom_bands_edit, "1-4, 4-8")
    driver.click_widget(dialog.accept_button)
    (table,) = driver.imported_tables
    assert table.row_count == 20
    assert len(table.columns) == 6
    assert not dialog.isVisible()


def test_pre_event_windows_are_labeled_from_annotations_or_intervals(driver, tmp_path, monkeypatch):
    annotations = [(0, None, "start"), (300, 10, "fit"), (900, 10, "fit")]
    signal = make_edf_signal("Cz", make_white_noise(1200))
    dialog = driver.open_dialog(write_edf(tmp_path / "a.edf", signal, annotations=annotations))
    form = dialog.settings_form
    driver.wait_until_idle()
    assert form.labeling_combo.current_value == "annotation"
    assert not form.number_edits["warning_minutes"].isVisible()

    driver.click_widget(form.warn_checkbox)
    driver.type_text(form.number_edits["warning_minutes"], "1")
    driver.type_text(form.number_edits["event_distance_minutes"], "2")
    assert form.event_combo.current_value == "fit"
    assert "before event: 10 windows" in dialog.preview_panel.details_label.text()

    driver.select_item(form.labeling_combo, "A table")
    assert "Choose the table" in dialog.preview_panel.warnings_label.text()
    intervals_path = tmp_path / "intervals.csv"
    intervals_path.write_text("start,end,label\n100,110,cough\n600,610,fall\n")
    driver.select_file(form.intervals_button, intervals_path, monkeypatch)
    driver.select_item(form.event_combo, "fall")
    assert dialog.width() <= 1366
    assert dialog.height() <= 700

    driver.click_widget(dialog.accept_button)
    (table,) = driver.imported_tables
    windows = zip(
        get_column_texts(table, "window start (s)"), get_column_texts(table, "label"), strict=True
    )
    pre_event_starts = [start for start, label in windows if label == "before event"]
    assert pre_event_starts[::4] == ["540", "580"]


def test_corrupt_file_is_removed_and_the_dialog_is_cancelled_while_busy(
    driver, tmp_path, monkeypatch
):
    valid_path = write_edf(tmp_path / "good.edf", make_edf_signal("Cz", make_white_noise()))
    corrupt_path = tmp_path / "bad.edf"
    corrupt_path.write_text("0 nonsense")
    dialog = driver.open_dialog()
    file_names = [str(corrupt_path), str(valid_path)]
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (file_names, ""))
    driver.click_widget(dialog.add_files_button)
    assert "bad.edf is damaged" in dialog.preview_panel.warnings_label.text()

    position = dialog.file_list.visualItemRect(dialog.file_list.item(0)).center()
    QTest.mouseClick(dialog.file_list.viewport(), LEFT_BUTTON, NO_MODIFIER, position)
    driver.click_widget(dialog.remove_button)
    assert dialog.preview_panel.headline_label.text() == "5 windows of good.edf"

    QTest.keyClicks(dialog.settings_form.number_edits["window"], ".5")
    assert dialog.preview_panel.progress_bar.isVisible()
    assert not dialog.accept_button.isEnabled()
    driver.click_widget(dialog.cancel_button)
    assert not driver.imported_tables
    assert not dialog.isVisible()
