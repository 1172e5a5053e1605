"""Opening workbooks, pasted tables and text files, and the file options dialog."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support import make_gaussian_classes, require_shared_dataset, write_csv, write_workbook
from tests.workbench.gui.gui_support import (
    assert_unbiased_estimate,
    attach_test_file,
    get_estimate,
    get_feature_names,
    get_row_texts,
    get_training_predictions,
    get_training_samples,
    write_farm_csv,
)
from tests.workbench.gui.window_driver import wait_until

X, Y = make_gaussian_classes(60, 3)
ROWS = [
    ["a", "b", "c", "y"],
    *([*row, "uv"[class_index]] for row, class_index in zip(X.tolist(), Y, strict=True)),
]


def paste_text(driver, text):
    QApplication.clipboard().setText(text)
    QTest.keyClick(driver.window, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    driver.wait_until_idle()


def test_workbook_opens_without_a_dialog_and_its_sheet_can_be_changed(driver, tmp_path):
    data_panel = driver.window.sidebar.data_panel
    driver.drop_files(write_workbook(tmp_path / "a.xlsx", Spring=ROWS, Autumn=ROWS[:31]))
    assert driver.active_dialog is None
    assert_unbiased_estimate(driver)
    driver.select_kernel("Linear")
    driver.select_item(data_panel.sheet_combo, "Autumn")
    assert data_panel.table_size_label.text().startswith("30 rows")
    assert len(get_training_predictions(driver).y_true) == 30
    assert driver.fitted_model.params.kernel == "linear"


def test_another_sheet_can_be_the_test_set(driver, tmp_path, monkeypatch):
    path = write_workbook(tmp_path / "a.xlsx", Train=ROWS[:41], Test=[ROWS[0], *ROWS[41:]])
    driver.drop_files(path)
    attach_test_file(driver, path, monkeypatch)
    driver.select_item(driver.active_dialog.option_combos["sheet"], "Test")
    driver.click_widget(driver.active_dialog.accept_button)
    driver.show_test_result()
    assert "on the 20 test rows" in driver.method_text


def test_pasting_opens_a_table_and_rejects_other_text(driver):
    wait_until(driver.window.isActiveWindow)
    paste_text(driver, "a word")
    assert "holds no table" in driver.banner_text
    paste_text(driver, "\r\n".join("\t".join(map(str, row)) for row in ROWS))
    assert_unbiased_estimate(driver)
    assert not driver.window.message_banner.isVisible()
    np.testing.assert_allclose(get_training_samples(driver).X_raw, X)


def test_ambiguous_dates_open_the_file_options_dialog(driver, tmp_path):
    lines = [f"{index % 12 + 1}/{index // 12 + 2}/2024,{'uv'[index % 2]}" for index in range(40)]
    path = tmp_path / "visits.csv"
    path.write_text("\n".join(["seen,y", *lines]))
    driver.drop_files(path)
    dialog = driver.active_dialog
    assert driver.document.tables is None
    assert "1/2/2024 is read as 2024-01-02" in dialog.warnings_label.text()
    assert "--" not in dialog.warnings_label.text()
    assert not dialog.option_combos["sheet"].isVisible()

    driver.select_item(dialog.option_combos["date_order"], "Day first")
    assert get_row_texts(dialog.table_view, 0) == ["2024-02-01", "u"]
    assert not dialog.warnings_label.isVisible()

    driver.click_widget(dialog.accept_button)
    assert driver.active_dialog is None
    assert get_row_texts(driver.window.table_panel.table_view, 0) == ["2024-02-01", "u"]
    date_axis = driver.boundary_plot.plot_item.getAxis("bottom")
    assert date_axis.tickStrings([19_754], 1, 1) == ["2024-02-01"]


def test_parse_error_can_be_fixed_in_the_file_options_dialog(driver, tmp_path):
    lines = ['"5 inch,u', *(f"size {index % 3},{'uv'[index % 2]}" for index in range(20))]
    path = tmp_path / "nails.csv"
    path.write_text("\n".join(["size,y", *lines]))
    driver.drop_files(path)
    driver.click_widget(driver.window.message_banner.file_options_button)
    dialog = driver.active_dialog
    assert not dialog.accept_button.isEnabled()
    driver.select_item(dialog.option_combos["quote"], "None")
    driver.click_widget(dialog.accept_button)
    assert get_row_texts(driver.window.table_panel.table_view, 0) == ['"5 inch', "u"]
    assert not driver.window.message_banner.isVisible()


def test_file_options_apply_on_accept_and_not_on_cancel(driver, tmp_path):
    file_options_button = driver.window.sidebar.data_panel.file_options_button
    driver.drop_files(write_farm_csv(tmp_path / "a.csv"))
    driver.click_widget(file_options_button)
    dialog = driver.active_dialog
    driver.type_text(dialog.header_row_spin_box.lineEdit(), "0")
    assert get_row_texts(dialog.table_view, 0)[2] == "soil"
    driver.click_widget(dialog.cancel_button)
    assert driver.document.training_table.row_count == 80

    driver.click_widget(file_options_button)
    dialog = driver.active_dialog
    driver.type_text(dialog.missing_codes_edit, "peat; 21")
    driver.click_row(dialog.table_view, 0, 4)
    driver.select_item(dialog.column_type_combo, "Categorical")
    driver.click_widget(dialog.accept_button)
    assert {"zone = 3", "soil = sand"} < set(get_feature_names(driver))
    assert "soil = peat" not in get_feature_names(driver)
    assert get_row_texts(driver.window.table_panel.table_view, 1)[1] == ""


def test_suggested_action_declares_a_missing_value_code(driver, tmp_path):
    is_missing = np.arange(60)[:, None] % 10 == np.arange(3)
    driver.drop_files(write_csv(tmp_path / "air.csv", np.where(is_missing, -200, X), Y))
    button = driver.window.model_page.summary_panel.suggested_actions.action_buttons[0]
    assert driver.warnings_text.startswith("-200 stands out")
    driver.click_widget(button)
    assert np.isnan(get_training_samples(driver).X_raw).sum() == 18
    assert not button.isVisible()


def test_text_in_a_numeric_column_is_reported_and_marked(driver, tmp_path):
    rows = [row.copy() for row in ROWS]
    rows[8][1] = "<b>lost</b>"
    driver.drop_files(write_workbook(tmp_path / "a.xlsx", Data=rows))
    assert "'b' holds numbers, but also '<b>lost</b>' (row 9)" in driver.warnings_text
    cell = driver.window.table_panel.table_view.model().index(7, 1)
    assert cell.data() == "<b>lost</b>"
    assert "&lt;b&gt;" in cell.data(Qt.ItemDataRole.ToolTipRole)


def test_dropped_directory_of_recordings_is_validated_by_group(driver):
    driver.drop_files(require_shared_dataset("seeds/eeg"))
    driver.type_text(driver.active_dialog.settings_form.number_edits["rate"], "173.61")
    driver.click_widget(driver.active_dialog.accept_button)
    driver.run_search()
    assert "'recording' kept whole" in driver.method_text
    assert get_estimate(driver).error <= 0.15
