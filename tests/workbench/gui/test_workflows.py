"""Six end-to-end workflows on public data, and the number of user actions that each takes.

A drop, a click, a list or menu selection, a typed value and a chosen file each count as one.
"""

import csv
import re
import shutil
import subprocess
from unittest.mock import Mock

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from tests.support import require_shared_dataset
from tests.workbench.gui.gui_support import get_cell_texts, get_column_cells, get_confusion_matrix
from tests.workbench.gui.window_driver import get_drawn_points, get_tick_labels


class CountingUser:
    """Count the actions of a workflow. Calls made directly on the driver are not counted."""

    def __init__(self, driver, monkeypatch):
        self._monkeypatch = monkeypatch
        self._spies = []
        self.drop_files = self._create_spy(driver.drop_files)
        self.click_widget = self._create_spy(driver.click_widget)
        self.run_search = self._create_spy(driver.run_search)
        self.type_text = self._create_spy(driver.type_text)
        self.trigger_menu_action = self._create_spy(driver.trigger_menu_action)
        self.show_tab = self._create_spy(driver.show_tab)

    @property
    def action_count(self):
        return sum(spy.call_count for spy in self._spies)

    def set_save_path(self, path):
        """Return `path` from the save dialog, and count each time that the dialog opens."""
        spy = self._create_spy(lambda *_: (str(path), ""))
        self._monkeypatch.setattr(QFileDialog, "getSaveFileName", spy)
        return path

    def _create_spy(self, function):
        spy = Mock(side_effect=function)
        self._spies.append(spy)
        return spy


@pytest.fixture
def user(driver, monkeypatch):
    return CountingUser(driver, monkeypatch)


def parse_first_number(text):
    return float(re.search(r"\d+(\.\d+)?", text)[0])


def read_displayed_metrics(driver):
    panel = driver.window.evaluation_panel
    driver.show_tab(panel)
    return {name: parse_first_number(text) for name, text, _ in get_cell_texts(panel.metrics_table)}


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def write_rows(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def extract_pdf_text(path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    output = subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout
    return " ".join(output.decode().split())


def load_ketchup_split(split_name):
    rows = np.array(read_rows(require_shared_dataset(f"seeds/ketchup_{split_name}.csv"))[1:])
    return rows[:, :-1].astype(float), rows[:, -1] == "Hunts"


def score_on_ketchup(estimator):
    """Return the balanced error in percent and the AUC of `estimator` on the test split."""
    X_train, y_train = load_ketchup_split("train")
    X_test, y_test = load_ketchup_split("test")
    pipeline = make_pipeline(MinMaxScaler(), estimator).fit(X_train, y_train)
    probabilities = pipeline.predict_proba(X_test)[:, 1]
    error = 1 - metrics.balanced_accuracy_score(y_test, probabilities > y_train.mean())
    return 100 * error, metrics.roc_auc_score(y_test, probabilities)


def test_heart_disease_report_with_roc_curve(driver, user, tmp_path):
    user.drop_files(require_shared_dataset("seeds/heart.csv"))
    user.run_search()
    report_path = user.set_save_path(tmp_path / "heart.pdf")
    user.trigger_menu_action("Report…")
    assert user.action_count == 4

    assert "Always answering 'No' would make 46" in driver.headline_text  # 139 of 303 rows.
    assert "row number" in driver.warnings_text
    displayed_metrics = read_displayed_metrics(driver)
    auc = displayed_metrics["AUC"]
    panel = driver.window.evaluation_panel
    assert np.sum(get_confusion_matrix(panel), axis=1).tolist() == [164, 139]
    assert 13 < displayed_metrics["Error"] < 23
    assert 0.86 < auc < 0.93
    roc_points = get_drawn_points(panel.roc_plot.line_items[-1])
    assert metrics.auc(*roc_points.T) == pytest.approx(auc, abs=1e-3)
    report_text = extract_pdf_text(report_path)
    for expected in (
        driver.headline_text,
        "ROC curve",
        f"AUC {auc:.3f}",
        "303 rows with 13 predictors",
    ):
        assert expected in report_text


def test_ketchup_comparison_matches_sklearn_baselines(driver, user):
    user.drop_files(
        require_shared_dataset("seeds/ketchup_test.csv"),
        require_shared_dataset("seeds/ketchup_train.csv"),
    )
    user.trigger_menu_action("Compare models")
    assert user.action_count == 2

    panel = driver.window.compare_panel
    assert "on the 300 test rows" in panel.caption_label.text()
    rows = {name: cells for name, *cells in get_cell_texts(panel.comparison_table)}
    shrinkage = parse_first_number(rows["QDA"][-1])
    C = parse_first_number(rows["Logistic regression"][-1])
    for name, estimator in (
        ("LDA", LinearDiscriminantAnalysis()),
        ("QDA", QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=shrinkage)),
        ("Logistic regression", LogisticRegression(alpha=1 / C)),
    ):
        expected_error, expected_auc = score_on_ketchup(estimator)
        assert parse_first_number(rows[name][0]) == pytest.approx(expected_error, abs=0.06)
        assert parse_first_number(rows[name][1]) == pytest.approx(expected_auc, abs=1e-3)
    assert parse_first_number(rows["RBF SVM"][0]) < 24
    assert rows["QDA"][2].startswith("Significantly worse")


def test_credit_model_with_costs_is_saved_reopened_and_applied(driver, user, tmp_path):
    window = driver.window
    header, *rows = read_rows(require_shared_dataset("seeds/german_credit.csv"))
    applicant_rows = [row[:-1] for row in (header, *rows[900:])]
    user.drop_files(write_rows(tmp_path / "credit.csv", [header, *rows[:900]]))
    user.click_widget(window.sidebar.class_cost_section.toggle_button)
    user.type_text(window.sidebar.class_cost_panel.cost_edits["bad"], "5")
    user.run_search()
    project_path = user.set_save_path(tmp_path / "credit.svmproj")
    expected_headline = driver.headline_text
    user.trigger_menu_action("Save")
    driver.trigger_menu_action("New")  # Stands in for a later launch.
    assert window.welcome_panel.isVisible()
    user.drop_files(project_path)
    user.drop_files(write_rows(tmp_path / "next month.csv", applicant_rows))
    output_path = user.set_save_path(tmp_path / "predictions.csv")
    user.click_widget(window.predict_panel.save_button)
    assert user.action_count == 10
    assert driver.headline_text == expected_headline

    output_rows = read_rows(output_path)
    assert [row[:20] for row in output_rows] == applicant_rows
    prediction_index = output_rows[0].index("prediction")
    y_pred = [row[prediction_index] for row in output_rows[1:]]
    assert y_pred == get_column_cells(window.predict_panel.predictions_table, 0)
    y_true = [row[-1] for row in rows[900:]]
    (_, fp), (fn, _) = metrics.confusion_matrix(y_true, y_pred, labels=["good", "bad"])
    assert fp + 5 * fn < y_true.count("good")  # The cost of rejecting every applicant.

    cost = read_displayed_metrics(driver)["Expected cost"]
    assert f"cost {cost:.3g} a case" in driver.method_text
    (_, fp), (fn, _) = get_confusion_matrix(window.evaluation_panel)
    assert cost == pytest.approx((fp + 5 * fn) / 900, abs=1e-3)
    assert 0.5 < cost < 0.62


def test_concrete_strength_regression_from_an_xls_workbook(driver, user):
    rows = read_rows(require_shared_dataset("bench/concrete.csv"))[1:]
    strengths = [float(row[-1]) for row in rows]
    user.drop_files(require_shared_dataset("messy/Concrete_Data.xls"))
    user.run_search()
    assert user.action_count == 2

    assert f"the mean would be off by {np.std(strengths):.1f}" in driver.headline_text
    displayed_metrics = read_displayed_metrics(driver)
    rmse = displayed_metrics["RMSE"]
    assert 4.5 < rmse < 7
    assert f"about {rmse:.2f}" in driver.headline_text
    assert displayed_metrics["R²"] == pytest.approx(1 - rmse**2 / np.var(strengths), abs=0.002)


def test_sms_spam_model_classifies_new_messages(driver, user, tmp_path):
    panel = driver.window.predict_panel
    messages = [
        "WINNER! Claim your £900 prize now, call 09061701461",
        "Are we still on for lunch tomorrow?",
        "Sorry, running late, see you at home",
        "Free entry in our weekly draw, text WIN to 87121",
    ]
    messages_path = tmp_path / "new.txt"
    messages_path.write_text("\n".join(messages), "utf-8")
    user.drop_files(require_shared_dataset("messy/SMSSpamCollection"))
    user.run_search()
    assert user.action_count == 2
    assert "Words that most point to 'spam'" in driver.facts_text
    user.show_tab(panel)
    user.drop_files(messages_path)
    assert user.action_count == 4

    assert get_column_cells(panel.predictions_table, 0) == ["spam", "ham", "ham", "spam"]
    assert get_column_cells(panel.predictions_table, -1) == messages
    displayed_metrics = read_displayed_metrics(driver)
    assert displayed_metrics["Error"] < 3
    assert displayed_metrics["Sensitivity"] > 90
    assert displayed_metrics["AUC"] > 0.98


def test_seizure_detection_from_raw_recordings(driver, user):
    window = driver.window
    user.drop_files(
        require_shared_dataset("seeds/eeg/ictal"), require_shared_dataset("seeds/eeg/interictal")
    )
    dialog = driver.active_dialog
    assert "sampling rate" in dialog.preview_panel.warnings_label.text()
    user.type_text(dialog.settings_form.number_edits["rate"], "173.61")
    assert dialog.preview_panel.headline_label.text() == "40 windows of 40 recordings"
    user.click_widget(dialog.accept_button)
    user.run_search()
    assert user.action_count == 4

    assert "each 'recording' kept whole" in driver.method_text
    assert read_displayed_metrics(driver)["Error"] <= 12.5
    assert np.sum(get_confusion_matrix(window.evaluation_panel), axis=1).tolist() == [20, 20]
    driver.show_tab(window.explain_panel)
    tick_labels = get_tick_labels(window.explain_panel.shapley_plot, "left")
    band_names = [label.partition(" = ")[0] for label in tick_labels]
    assert len(band_names) == 8
    assert len(set(band_names)) == 8  # Truncation must not make two names identical.
