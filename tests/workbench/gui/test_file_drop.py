"""Dropping several files, and dropping a file while a model is open."""

import numpy as np
import pytest

from svm_engine.config.signal_config import SignalSettings
from svm_engine.core.progress import ProgressMonitor
from svm_engine.signals import build_window_table
from tests.recordings import make_white_noise, write_samples_csv
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import get_column_cells


def write_compatible_files(directory, *names):
    """Write one file of 40 rows per name, all with the same columns."""
    X, _ = make_gaussian_classes(40 * len(names))
    y = np.arange(40) % 2
    return [
        write_csv(directory / name, X[index :: len(names)], y) for index, name in enumerate(names)
    ]


def test_files_named_for_their_splits_open_together(driver, tmp_path):
    driver.drop_files(*write_compatible_files(tmp_path, "a_test.csv", "Latest.csv", "a-valid.csv"))
    tables = driver.document.tables
    assert tables.training.name == "Latest.csv"
    assert tables.validation.name == "a-valid.csv"
    assert tables.test.name == "a_test.csv"
    assert "Test: a_test.csv" in driver.window.sidebar.data_panel.other_files_label.text()


def test_several_files_without_split_names_open_a_prompt(driver, tmp_path):
    driver.drop_files(*write_compatible_files(tmp_path, "may.csv", "june.csv"))
    assert "2 files" in driver.prompt_text
    assert driver.document.training_table is None
    driver.answer_prompt("Use only may.csv")
    assert driver.document.training_table.name == "may.csv"


@pytest.mark.parametrize(
    ("button_text", "has_test_set", "shows_predictions", "training_name"),
    [
        ("Use as the test file", True, False, "may.csv"),
        ("Predict its rows", False, True, "may.csv"),
        ("Open as new data", False, False, "june.csv"),
    ],
)
def test_file_with_the_same_columns_prompts_for_its_purpose(
    driver, tmp_path, button_text, has_test_set, shows_predictions, training_name
):
    predict_panel = driver.window.predict_panel
    for path in write_compatible_files(tmp_path, "may.csv", "june.csv"):
        driver.drop_files(path)
    driver.answer_prompt(button_text)
    assert (driver.document.tables.test is not None) == has_test_set
    assert driver.document.tables.training.name == training_name
    assert predict_panel.isVisible() == shows_predictions
    assert ("Predictions: " in predict_panel.title_label.text()) == shows_predictions


def test_new_recordings_are_predicted_with_the_training_signal_settings(driver, tmp_path):
    predictions_table = driver.window.predict_panel.predictions_table
    for index in range(12):
        class_name, amplitude = ("wild", 10) if index % 2 else ("calm", 1)
        directory = tmp_path / ("new" if index >= 10 else class_name)
        samples = amplitude * make_white_noise(20, 100, seed=index)
        write_samples_csv(directory / f"{index}.txt", Cz=samples)
    settings = SignalSettings(rate=100, window=10, overlap=0)
    table = build_window_table([tmp_path / "calm", tmp_path / "wild"], settings, ProgressMonitor())
    driver.window.controller.table_loader.load_table(table)
    driver.wait_until_idle()
    assert "window start" not in driver.warnings_text

    driver.drop_files(tmp_path / "new")
    driver.answer_prompt("Predict them")
    assert get_column_cells(predictions_table, 0) == ["calm", "calm", "wild", "wild"]
    driver.drop_files(tmp_path / "new" / "11.txt")
    assert get_column_cells(predictions_table, 0) == ["wild", "wild"]


def test_opening_new_data_shows_the_model_tab_and_clears_the_sample_form(driver):
    predict_panel = driver.window.predict_panel
    driver.open_example("xor")
    driver.show_tab(predict_panel)
    driver.type_text(predict_panel.sample_form.field_widgets["x1"], "1")
    driver.trigger_menu_action("The role of C")
    assert driver.window.model_page.isVisible()
    driver.show_tab(predict_panel)
    assert predict_panel.sample_form.field_widgets["x1"].text() == ""
