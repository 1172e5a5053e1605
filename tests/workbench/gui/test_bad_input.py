"""Unreadable files, degenerate tables, invalid parameters and markup in the user's text."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import assert_unbiased_estimate

X, Y = make_gaussian_classes(60, 3)


def test_unreadable_file_keeps_the_open_document(driver, tmp_path):
    message_label = driver.window.message_banner.message_label
    driver.open_example("xor")
    expected_headline = driver.headline_text
    empty_path = tmp_path / "empty.csv"
    empty_path.touch()
    driver.drop_files(empty_path)
    assert "empty.csv is empty" in driver.banner_text
    assert message_label.isVisible()
    assert driver.headline_text == expected_headline
    assert driver.boundary_plot.isVisible()

    driver.drop_files(write_csv(tmp_path / "valid.csv", X, Y))
    driver.answer_prompt("Open as new data")
    assert not message_label.isVisible()


@pytest.mark.parametrize(
    ("inputs", "targets", "expected_message", "has_model"),
    [
        (X, ["a"] * 60, "only 'a'", False),
        (X[:4], X[:4, 0], "at least 5 rows", False),
        (0 * X, Y, "no predictor", False),
        (X * [1, 1, 0], Y, "never changes: 'x3'", True),
        (np.where(X > 2, np.inf, X), Y, "infinite", True),
        (X, (np.arange(60) < 3).astype(int), "'1' (3)", True),
        (X[:4], Y[:4], "(2)", True),
    ],
)
def test_degenerate_table_is_reported_and_the_next_file_opens(
    driver, tmp_path, inputs, targets, expected_message, has_model
):
    driver.drop_files(write_csv(tmp_path / "degenerate.csv", inputs, targets))
    for _ in range(2):
        assert expected_message in driver.headline_text + driver.warnings_text
        driver.run_search()
    assert (driver.document.result is not None) == has_model

    driver.drop_files(write_csv(tmp_path / "valid.csv", X, Y))
    if has_model:
        driver.answer_prompt("Open as new data")
    driver.discard_changes()
    assert_unbiased_estimate(driver)


def test_infeasible_nu_is_reported_until_it_is_lowered(driver):
    driver.open_example("breast-cancer")
    driver.select_model_type("SVM with ν")
    driver.type_parameter("nu", "0.9")
    assert "'malignant'" in driver.headline_text
    assert "at most 0.745" in driver.headline_text
    assert not driver.boundary_plot.isVisible()

    driver.type_parameter("nu", "0,5")
    assert_unbiased_estimate(driver)
    assert driver.boundary_plot.isVisible()


def test_unconverged_fit_shows_a_warning(driver):
    driver.open_example("xor")
    driver.select_kernel("Linear")
    driver.select_model_type("SVM with ν")
    assert "did not converge" in driver.warnings_text


def test_non_numeric_parameter_is_rejected(driver):
    driver.open_example("xor")
    value_edit = driver.window.sidebar.model_panel.parameter_sliders["C"].value_edit
    driver.type_text(value_edit, "lots")
    assert "C must be a number" in driver.banner_text
    assert value_edit.text() == "1"


def test_markup_in_a_file_is_shown_as_plain_text(driver, tmp_path):
    column_names = ["<h1>a</h1>", "<img src=x>", "<b>y</b>"]
    targets = np.array(["<u>no</u>", "&lt;"])[Y]
    driver.drop_files(write_csv(tmp_path / "<i>.csv", X[:, :2], targets, column_names))
    for label in driver.window.findChildren(QLabel):
        if label.textFormat() != Qt.TextFormat.PlainText:
            assert not any(markup in label.text() for markup in [*column_names, "<u>", "<i>"])
    assert "&lt;u&gt;no" in driver.window.model_page.boundary_card.legend_label.text()
    axis_label = driver.boundary_plot.plot_item.getAxis("bottom").label
    assert axis_label.toPlainText().strip() == column_names[0]
