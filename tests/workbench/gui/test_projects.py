"""Saving and opening projects, undo, prediction, export and crash recovery."""

import csv
import html
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from svm_engine.pipeline.training_context import TrainingContext
from svm_workbench.project_file.archive import load_project
from tests.support import REPOSITORY_ROOT, make_gaussian_classes, write_csv
from tests.workbench.gui import crash_during_search
from tests.workbench.gui.gui_support import (
    assert_unbiased_estimate,
    get_cell_texts,
    get_column_cells,
    get_row_texts,
    get_training_predictions,
)
from tests.workbench.gui.window_driver import process_pending_events, wait_until

X, Y = make_gaussian_classes(120, 3, cluster_std=1.2)


@pytest.fixture
def project_path(driver, tmp_path, set_save_path):
    """Tune a model on a.csv in `driver`, and save the project."""
    driver.drop_files(write_csv(tmp_path / "a.csv", X[:80], Y[:80]))
    assert not driver.window.isWindowModified()
    driver.run_search()
    assert driver.window.isWindowModified()
    set_save_path(tmp_path / "project")
    driver.trigger_menu_action("Save")
    assert not driver.window.isWindowModified()
    assert "project.svmproj" in driver.window.windowTitle()
    return tmp_path / "project.svmproj"


@pytest.fixture
def second_driver(driver, create_driver):
    return create_driver()


def test_project_is_restored_without_its_source_file_or_a_refit(
    driver, project_path, second_driver, monkeypatch
):
    history_panel = driver.window.history_panel
    driver.select_item(driver.window.model_page.boundary_card.view_mode_combo, "Slice")
    driver.show_tab(history_panel)
    history_panel.notes_edit.setPlainText('a "b" 温度')
    driver.trigger_menu_action("Save")
    project_path.with_name("a.csv").unlink()
    monkeypatch.setattr(TrainingContext, "fit", None)  # Any refit raises TypeError.

    second_driver.drop_files(project_path)
    window = second_driver.window
    assert second_driver.headline_text == driver.headline_text
    assert not second_driver.prompt_text
    assert not window.isWindowModified()
    assert window.history_panel.notes_edit.isVisible()
    assert second_driver.document.notes == driver.document.notes
    expected_history = get_cell_texts(history_panel.history_table)
    assert get_cell_texts(window.history_panel.history_table) == expected_history
    assert second_driver.document.search.candidate_scores == driver.document.search.candidate_scores
    np.testing.assert_array_equal(
        second_driver.boundary_plot.region_image.image, driver.boundary_plot.region_image.image
    )

    second_driver.trigger_menu_action("New")
    assert window.welcome_panel.isVisible()
    window.menus.recent_menu.aboutToShow.emit()
    second_driver.trigger_menu_action(str(project_path))
    assert second_driver.headline_text == driver.headline_text


def test_changed_source_file_prompts_for_a_reload(driver, project_path, second_driver):
    write_csv(project_path.with_name("a.csv"), X, Y)
    second_driver.drop_files(project_path)
    assert "a.csv has changed" in second_driver.prompt_text
    assert second_driver.document.training_table.row_count == 80
    second_driver.answer_prompt("Reload")
    assert len(get_training_predictions(second_driver).y_true) == 120
    assert second_driver.window.isWindowModified()
    second_driver.trigger_menu_action("Undo")
    assert second_driver.headline_text == driver.headline_text


def test_unsaved_changes_prompt_before_opening_or_closing(driver, project_path):
    driver.type_parameter("C", 77)
    driver.trigger_menu_action("Iris, by three strategies")
    driver.answer_prompt("Cancel")
    driver.window.close()
    driver.answer_prompt("Cancel")
    assert driver.window.isVisible()
    assert driver.fitted_model.params.regularization == 77

    driver.window.close()
    driver.answer_prompt("Save")
    wait_until(lambda: not driver.window.isVisible())
    assert load_project(project_path).predictor.model.params.regularization == 77


def test_corrupt_project_or_failed_save_keeps_the_open_project(driver, project_path, set_save_path):
    expected_headline = driver.headline_text
    corrupt_path = project_path.with_name("corrupt.svmproj")
    corrupt_path.write_bytes(project_path.read_bytes()[:-99])
    driver.drop_files(corrupt_path)
    assert "damaged" in driver.banner_text
    assert driver.headline_text == expected_headline

    driver.type_parameter("C", 77)
    set_save_path(project_path.parent / "missing" / "b.svmproj")
    driver.trigger_menu_action("Save as…")
    assert "cannot be written" in driver.banner_text
    assert driver.window.isWindowModified()
    assert driver.document.path == project_path


def test_saving_over_changes_from_another_window_prompts_first(driver, project_path, second_driver):
    second_driver.drop_files(project_path)
    second_driver.type_parameter("C", 5)
    second_driver.trigger_menu_action("Save")
    driver.type_parameter("C", 77)
    driver.trigger_menu_action("Save")
    assert "another window" in driver.prompt_text
    assert load_project(project_path).state.params.regularization == 5
    driver.answer_prompt("Replace it")
    assert load_project(project_path).state.params.regularization == 77


def test_every_edit_is_undone_and_redone(driver, project_path):
    controller = driver.window.controller
    data_panel = driver.window.sidebar.data_panel
    history_panel = driver.window.history_panel

    def capture_state():
        document = driver.document
        return (
            driver.headline_text,
            document.config,
            document.params,
            document.notes,
            [entry.name for entry in document.history.entries][:2],
            document.training_table.columns[1].column_type,
        )

    def select_first_entry():
        driver.show_tab(history_panel)
        driver.click_row(history_panel.history_table, 0)

    def rename_first_entry():
        select_first_entry()
        driver.type_text(history_panel.name_edit, "first")

    def delete_first_entry():
        select_first_entry()
        driver.click_widget(history_panel.delete_button)

    states = [capture_state()]
    for apply_edit in (
        lambda: driver.type_parameter("C", 77),
        lambda: controller.set_threshold(0.3),
        lambda: driver.select_item(data_panel.scaling_combo, "Standardize"),
        lambda: controller.edit_preprocessing(bins=(("x1", 3),)),
        lambda: controller.table_loader.reload_table(column_types=(("x2", "text"),)),
        lambda: driver.select_item(data_panel.target_combo, "x3"),
        lambda: history_panel.notes_edit.setPlainText("a note"),
        rename_first_entry,
        delete_first_entry,
    ):
        apply_edit()
        driver.wait_until_idle()
        states.append(capture_state())
    for expected in reversed(states[:-1]):
        driver.trigger_menu_action("Undo")
        assert capture_state() == expected
    for expected in states[1:]:
        driver.trigger_menu_action("Redo")
        assert capture_state() == expected


def test_rows_dropped_on_a_project_are_predicted_scored_and_saved(
    driver, project_path, tmp_path, set_save_path
):
    panel = driver.window.predict_panel
    input_path = write_csv(tmp_path / "new.csv", X[80:, ::-1], Y[80:], ["X3", "x2", "x1", "y"])
    driver.drop_files(input_path)
    model = driver.fitted_model
    expected = model.decision_rule.predict(model.decision_function(X[80:]))
    expected_labels = list(map(str, expected))
    assert panel.isVisible()
    assert get_column_cells(panel.predictions_table, 0) == expected_labels
    error_percent = round(100 * np.mean(expected != Y[80:]))
    assert f"40 rows with a known target: {error_percent} errors" in panel.warnings_label.text()

    set_save_path(input_path)
    driver.click_widget(panel.save_button)
    assert "files that are read" in driver.banner_text
    output_path = set_save_path(tmp_path / "out.csv")
    driver.click_widget(panel.save_button)
    with output_path.open(encoding="utf-8-sig") as file:
        assert [row["prediction"] for row in csv.DictReader(file)] == expected_labels

    driver.drop_files(write_csv(tmp_path / "incomplete.csv", X[:, :2], Y))
    assert "no column 'x3'" in panel.title_label.text()
    assert not panel.save_button.isEnabled()

    driver.drop_files(write_csv(tmp_path / "shifted.csv", X + np.array([0, 4, 0]), Y))
    assert "training rows in 'x2'" in panel.warnings_label.text()
    assert "x2 is above" in "".join(get_column_cells(panel.predictions_table, 2))
    assert get_row_texts(driver.window.shift_panel.shift_table, 0)[:2] == ["x2", "shifted.csv"]


def test_sample_form_predicts_one_row(driver, project_path):
    panel = driver.window.predict_panel
    driver.show_tab(panel)
    fields = panel.sample_form.field_widgets.values()
    for field, text in zip(fields, ("0,5", "-1", "90"), strict=True):
        driver.type_text(field, text)
    decision_value = driver.fitted_model.decision_function(np.array([[0.5, -1, 90]]))[0, 0]
    assert panel.prediction_label.text() == str(int(decision_value >= 0))
    assert "x3 is above" in panel.details_label.text()
    assert f"Decision value: {round(decision_value, 6):.6g}" in panel.details_label.text()


def test_unexpected_exception_offers_its_traceback_and_keeps_the_document(
    driver, project_path, monkeypatch, capfd
):
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)  # Restores the hook after the test.
    driver.window.prompt_service.install_exception_hook()
    with monkeypatch.context() as patch:
        patch.setattr(TrainingContext, "fit", None)
        driver.type_parameter("C", 77)
    driver.answer_prompt("Copy the details")
    assert "TypeError" in QApplication.clipboard().text()
    assert "Traceback" in capfd.readouterr().err
    driver.trigger_menu_action("Undo")
    assert driver.document.is_search_result
    assert_unbiased_estimate(driver)


@pytest.mark.slow
@pytest.mark.parametrize("kill_delay_ms", [0, 8, 150])
def test_autosave_is_recovered_after_a_kill_during_a_search(driver, tmp_path, kill_delay_ms):
    file_controller = driver.window.project_file_controller
    data_path = write_csv(tmp_path / "a.csv", *make_gaussian_classes(400, 3, cluster_std=2))
    arguments = [data_path, "unsaved notes", str(kill_delay_ms)]
    process = subprocess.run(
        [sys.executable, "-m", crash_during_search.__name__, *arguments], cwd=REPOSITORY_ROOT
    )
    assert abs(process.returncode) == crash_during_search.SIGKILL  # Positive on Windows.
    data_path.unlink()

    file_controller.offer_recovery()
    driver.answer_prompt("Recover it")
    assert driver.document.notes == "unsaved notes"
    assert driver.document.training_table.row_count == 400
    assert driver.window.isWindowModified()
    assert driver.document.result.validation
    assert not file_controller.autosave.find_orphaned_files()


def test_autosave_of_an_open_window_is_not_offered_and_is_deleted_on_save(
    driver, project_path, second_driver
):
    autosave_path = driver.window.project_file_controller.autosave.path
    driver.type_parameter("C", 77)
    wait_until(autosave_path.exists)
    second_driver.window.project_file_controller.offer_recovery()
    process_pending_events()
    assert not second_driver.prompt_text
    driver.trigger_menu_action("Save")
    wait_until(lambda: not autosave_path.exists())


def test_file_menu_exports_a_report_a_libsvm_model_and_a_script(
    driver, project_path, tmp_path, set_save_path
):
    for action_text, file_name in (
        ("Report…", "report.html"),
        ("LIBSVM model…", "svm"),
        ("Python script…", "script"),
    ):
        set_save_path(tmp_path / file_name)
        driver.trigger_menu_action(action_text)
    wait_until((tmp_path / "script.py").exists)
    assert driver.headline_text in html.unescape((tmp_path / "report.html").read_text("utf-8"))
    support_count = len(driver.fitted_model.svm.support_indices)
    assert f"total_sv {support_count}\n" in (tmp_path / "svm.model").read_text()
