"""Each built-in example is opened, and the claim in its hint is verified by following the hint."""

from unittest.mock import patch

import numpy as np
import pytest
from scipy.special import logsumexp

import svm_resources
from svm_engine.comparison import method_comparison
from svm_engine.config.parameters import KERNELS
from svm_engine.datasets import EXAMPLE_FACTORIES
from svm_engine.inspection.submodel_details import compute_margin_width
from tests.workbench.gui.gui_support import (
    assert_unbiased_estimate,
    count_drawn_points,
    get_estimate,
    get_training_predictions,
    get_validation_predictions,
)
from tests.workbench.gui.window_driver import get_drawn_points


def get_error(driver):
    return get_estimate(driver).error


def count_training_errors(driver):
    predictions = get_training_predictions(driver)
    return int((predictions.y_pred != predictions.y_true).sum())


def count_support_vectors(driver):
    return count_drawn_points(driver.boundary_plot.support_vector_markers)


def run_comparison(driver):
    """Run the comparison of methods, and return its entries by name."""
    driver.show_tab(driver.window.compare_panel)
    driver.click_widget(driver.window.compare_panel.compare_button)
    return {entry.name: entry for entry in driver.document.comparison.entries}


def verify_canvas(driver):
    plot = driver.boundary_plot
    driver.click_in_plot(plot, 3, 4)
    assert driver.fitted_model.decision_function(np.array([[3.0, 4.0]]))[0, 0] < 0
    original_boundary = get_drawn_points(plot.boundary_line)
    driver.click_widget(driver.window.model_page.boundary_card.tool_buttons["move"])
    driver.drag_in_plot(plot, (3, 4), (1, 4))
    assert count_training_errors(driver) == 0
    assert not np.array_equal(get_drawn_points(plot.boundary_line), original_boundary)


def verify_outlier(driver):
    hard_margin_width = compute_margin_width(driver.fitted_model, 0)
    assert count_training_errors(driver) == 0
    driver.select_model_type("SVM with C")
    assert count_training_errors(driver) == 1
    assert compute_margin_width(driver.fitted_model, 0) > 4 * hard_margin_width


def verify_role_of_c(driver):
    driver.type_parameter("C", 0.01)
    small_c_width = compute_margin_width(driver.fitted_model, 0)
    assert count_support_vectors(driver) > 50
    driver.type_parameter("C", 100)
    assert count_support_vectors(driver) < 30
    assert compute_margin_width(driver.fitted_model, 0) < small_c_width / 2


def verify_line_hard(driver):
    assert count_training_errors(driver) >= 12
    driver.select_kernel("Polynomial")
    driver.type_parameter("degree", 2)
    decision_values = get_drawn_points(driver.boundary_plot.prediction_line)[:, 1]
    assert count_training_errors(driver) == 0
    assert np.count_nonzero(np.diff(decision_values > 0)) == 2


def verify_line_harder(driver):
    for degree in (2, 3, 4):
        driver.type_parameter("degree", degree)
        assert (count_training_errors(driver) == 0) == (degree == 4)


def verify_xor(driver):
    driver.select_kernel("Linear")
    assert get_error(driver) > 0.33
    driver.select_kernel("Polynomial")
    driver.type_parameter("degree", 2)
    assert get_error(driver) < 0.1


def verify_hyperbolas(driver):
    driver.run_search()
    assert "2,000 test rows" in driver.method_text
    assert get_error(driver) < 0.02
    driver.type_parameter("gamma", 0.01)
    assert count_training_errors(driver) > 10


def verify_mixture(driver):
    centers = driver.document.training_table.generating_mixture.centers
    dataset = driver.document.context.dataset

    def compute_log_odds(X):
        squared_distances = ((X[:, None, None] - centers) ** 2).sum(axis=3)
        return np.diff(logsumexp(-2.5 * squared_distances, axis=2))[:, 0]

    bayes_boundary = get_drawn_points(driver.boundary_plot.bayes_line)
    assert len(bayes_boundary) > 200
    assert np.median(np.abs(compute_log_odds(bayes_boundary))) < 0.01
    assert "Bayes" in driver.window.model_page.boundary_card.legend_label.text()
    is_class_b = np.array(dataset.class_names)[dataset.test.y] == "B"
    bayes_error = np.mean((compute_log_odds(dataset.test.X_raw) > 0) != is_class_b)

    driver.run_search()
    tuned_error = get_error(driver)
    tuned_training_error_count = count_training_errors(driver)
    assert bayes_error < tuned_error < bayes_error + 0.04

    driver.type_parameter("gamma", 2000)
    driver.show_test_result()
    assert count_training_errors(driver) < tuned_training_error_count
    assert get_error(driver) > tuned_error + 0.03


def verify_iris(driver):
    def evaluate_strategies():
        errors = []
        for strategy in ("One-vs-rest", "DAGSVM", "One-vs-one"):
            driver.select_item(driver.window.sidebar.model_panel.strategy_combo, strategy)
            errors.append(get_error(driver))
        return errors

    assert np.ptp(evaluate_strategies()) < 0.015
    driver.select_kernel("Linear")
    one_vs_rest_error, *pairwise_errors = evaluate_strategies()
    assert one_vs_rest_error > max(pairwise_errors) + 0.03


def verify_hulls(driver):
    def compute_nonlinearity():
        """Return the RMS distance of the drawn boundary from the line that fits it best."""
        points = get_drawn_points(driver.boundary_plot.boundary_line)
        singular_values = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
        return singular_values[1] / len(points) ** 0.5

    assert count_training_errors(driver) == 0
    assert compute_nonlinearity() > 0.05
    driver.select_model_type("Hard margin")
    assert count_training_errors(driver) == 0
    assert compute_nonlinearity() < 1e-3


def verify_sinc_50(driver):
    driver.type_parameter("epsilon", 0.05)
    assert count_support_vectors(driver) > 35
    driver.type_parameter("epsilon", 0.4)
    assert count_support_vectors(driver) < 15
    driver.click_widget(driver.window.sidebar.model_panel.analytic_button)
    assert driver.fitted_model.params.values_by_name["epsilon"] == pytest.approx(0.168, rel=0.35)


def verify_sinc_200(driver):
    driver.run_search()
    assert get_error(driver) == pytest.approx(0.2, abs=0.025)
    driver.click_widget(driver.window.sidebar.model_panel.analytic_button)
    assert driver.fitted_model.params.values_by_name["epsilon"] == pytest.approx(0.098, rel=0.2)


def verify_novelty(driver):
    for nu in (0.05, 0.3):
        driver.type_parameter("nu", nu)
        false_positive_rate, false_negative_rate = get_estimate(driver).class_errors
        assert false_negative_rate == 0
        assert false_positive_rate == pytest.approx(nu, abs=0.03)


def verify_digits(driver):
    driver.run_search()
    assert driver.document.result.validation.uses_test_set
    assert get_error(driver) < 0.03


def verify_digits_20(driver):
    magnitudes = np.abs(get_training_predictions(driver).decision_values)
    assert magnitudes.min() > 0.99
    assert np.mean(magnitudes < 1.01) >= 0.5
    driver.show_test_result()
    is_inside_margin = np.abs(get_validation_predictions(driver).decision_values) < 1
    assert is_inside_margin.mean() > 0.4
    assert get_error(driver) < 0.1


def verify_breast_cancer(driver):
    driver.run_search()
    initial_fpr, initial_fnr = get_estimate(driver).class_errors
    assert get_error(driver) == pytest.approx(0.03, abs=0.012)
    driver.window.model_page.histogram_card.plot.threshold_dragged.emit(-0.8)
    driver.wait_until_idle()
    fpr, fnr = get_estimate(driver).class_errors
    assert fpr > initial_fpr
    assert fnr < initial_fnr


def verify_marketing(driver):
    entries = run_comparison(driver)
    assert entries["Logistic regression"].is_comparable_to_best
    assert not entries["Majority rule"].is_comparable_to_best


def verify_clinics(driver):
    cross_validation_error = get_error(driver)
    driver.show_test_result()
    (shifts,) = driver.document.context.dataset.distribution_shifts.values()
    assert 1.6 < get_error(driver) / cross_validation_error < 2.6
    assert "age" in [shift.column.name for shift in shifts]
    assert driver.window.tab_widget.is_page_visible(driver.window.shift_panel)


def verify_seizure(driver):
    sidebar = driver.window.sidebar
    assert "'recording' kept whole" in driver.method_text
    initial_fpr, initial_fnr = get_estimate(driver).class_errors
    driver.click_widget(sidebar.class_cost_section.toggle_button)
    driver.type_text(sidebar.class_cost_panel.cost_edits["before a seizure"], " ")
    fpr, fnr = get_estimate(driver).class_errors
    assert fpr < initial_fpr / 1.5
    assert fnr > 1.5 * initial_fnr


def verify_fraud(driver):
    # The hint makes no claim about the other kernels, whose searches take most of the time.
    with patch.object(method_comparison, "KERNELS", {"rbf": KERNELS["rbf"]}):
        entries = run_comparison(driver)
    majority_cost, rule_cost, svm_cost = (
        entries[name].validation.estimate.error
        for name in ("Majority rule", "Rule: old rule", "RBF SVM")
    )
    assert majority_cost > rule_cost > 3 * svm_cost


def verify_text(driver):
    driver.show_tab(driver.window.features_panel)
    words = driver.window.features_panel.word_weights_plot.bar_names
    assert {"prize", "winner"} <= set(words[:12])
    assert {"lunch", "dinner"} <= set(words[-12:])


HINT_VERIFIERS = {
    "canvas": verify_canvas,
    "outlier": verify_outlier,
    "role-of-c": verify_role_of_c,
    "line-hard": verify_line_hard,
    "line-harder": verify_line_harder,
    "xor": verify_xor,
    "hyperbolas": verify_hyperbolas,
    "mixture": verify_mixture,
    "iris": verify_iris,
    "hulls": verify_hulls,
    "sinc-50": verify_sinc_50,
    "sinc-200": verify_sinc_200,
    "novelty": verify_novelty,
    "digits": verify_digits,
    "digits-20": verify_digits_20,
    "breast-cancer": verify_breast_cancer,
    "marketing": verify_marketing,
    "clinics": verify_clinics,
    "seizure": verify_seizure,
    "fraud": verify_fraud,
    "text": verify_text,
}


@pytest.mark.parametrize("name", EXAMPLE_FACTORIES)
def test_example_behaves_as_its_hint_claims(driver, name):
    hint_panel = driver.window.example_hint_panel
    driver.open_example(name)
    assert hint_panel.hint_label.text() == svm_resources.load_example_metadata()[name]["hint"]
    assert hint_panel.isVisible()
    assert_unbiased_estimate(driver)
    assert not driver.window.message_banner.isVisible()
    assert driver.fitted_model.svm.has_converged
    HINT_VERIFIERS[name](driver)


def test_welcome_screen_lists_every_example_and_labels_the_synthetic_ones(driver):
    welcome_panel = driver.window.welcome_panel
    assert list(welcome_panel.example_buttons) == list(EXAMPLE_FACTORIES)
    for name, button in welcome_panel.example_buttons.items():
        is_synthetic = not name.startswith(("iris", "digits", "breast"))
        assert ("Synthetic" in button.subtitle_label.text()) == is_synthetic
        assert EXAMPLE_FACTORIES[name]().training.name.endswith("(synthetic)") == is_synthetic
    assert not welcome_panel.verticalScrollBar().isVisible()


def test_class_costs_hide_the_bayes_boundary_and_a_new_project_hides_the_hint(driver):
    sidebar = driver.window.sidebar
    bayes_line = driver.boundary_plot.bayes_line
    driver.open_example("xor")
    distances_to_axes = np.abs(get_drawn_points(bayes_line)).min(axis=1)
    assert distances_to_axes.max() < 0.03
    driver.click_widget(sidebar.class_cost_section.toggle_button)
    driver.type_text(sidebar.class_cost_panel.cost_edits["agree"], "5")
    assert count_drawn_points(bayes_line) == 0
    driver.trigger_menu_action("New")
    driver.discard_changes()
    assert driver.window.example_hint_panel.isHidden()


def test_saved_example_reopens_from_the_welcome_screen(driver, tmp_path, set_save_path):
    first_button, second_button, *_ = driver.window.welcome_panel.recent_buttons
    assert not first_button.isVisible()
    driver.open_example("mixture")
    set_save_path(tmp_path / "<b>x")
    driver.trigger_menu_action("Save")
    expected_headline = driver.headline_text
    expected_boundary = get_drawn_points(driver.boundary_plot.bayes_line)
    driver.trigger_menu_action("New")
    assert first_button.title_label.text() == "<b>x"
    assert not second_button.isVisible()
    driver.click_widget(first_button)
    assert driver.headline_text == expected_headline
    actual_boundary = get_drawn_points(driver.boundary_plot.bayes_line)
    np.testing.assert_array_equal(actual_boundary, expected_boundary)
