"""Parsing and formatting of typed numbers in the user's locale."""

import numpy as np
import pytest
from PySide6.QtCore import QLocale


@pytest.fixture
def locale(request):
    QLocale.setDefault(QLocale(request.param))
    yield
    QLocale.setDefault(QLocale.system())


@pytest.mark.parametrize(
    ("locale", "typed_text", "expected_value", "expected_text"),
    [
        ("de_DE", "1,234", 1.234, "1,234"),
        ("de_DE", "1.234,5", 1234.5, "1234"),
        ("de_DE", "0.125", 0.125, "0,125"),
        ("fr_FR", "2.5", 2.5, "2,5"),
        ("en_US", "1,234", 1234, "1234"),
        ("en_US", "0,125", 0.125, "0.125"),
    ],
    indirect=["locale"],
)
def test_parameters_and_costs_follow_the_locale(
    locale, driver, typed_text, expected_value, expected_text
):
    sidebar = driver.window.sidebar
    driver.open_example("role-of-c")
    driver.type_parameter("C", typed_text)
    assert driver.fitted_model.params.regularization == expected_value
    assert sidebar.model_panel.parameter_sliders["C"].value_edit.text() == expected_text
    driver.click_widget(sidebar.class_cost_section.toggle_button)
    driver.type_text(sidebar.class_cost_panel.cost_edits["A"], typed_text)
    assert driver.document.config.class_costs == (("A", expected_value),)


@pytest.mark.parametrize("locale", ["de_DE"], indirect=True)
def test_sample_form_and_bin_edges_follow_the_locale(locale, driver):
    predict_panel = driver.window.predict_panel
    editor = driver.window.columns_panel.column_editor
    driver.open_example("sinc-50")
    driver.show_tab(predict_panel)
    driver.type_text(predict_panel.sample_form.field_widgets["x"], "1,250")
    expected = driver.fitted_model.decision_function(np.array([[1.25]]))[0, 0]
    assert float(predict_panel.prediction_label.text()) == pytest.approx(expected, rel=1e-4)

    driver.show_tab(driver.window.columns_panel)
    driver.select_item(editor.bins_combo, "At my own")
    for typed_text, expected_edges in (("0,5", (0.5,)), ("-1,5, 2; 3", (-1.5, 2, 3))):
        driver.type_text(editor.bin_edges_edit, typed_text)
        assert driver.document.config.preprocessing.bins == (("x", expected_edges),)
    assert editor.bin_edges_edit.text() == "-1,5; 2; 3"
