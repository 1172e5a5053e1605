"""Regression, outlier detection, class costs, probabilities and each model type."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from svm_engine.config.model_specs import MODELS
from svm_engine.config.parameters import TASKS
from tests.support import format_libsvm_text, make_gaussian_classes, make_sine_regression, write_csv
from tests.workbench.gui.gui_support import (
    assert_biased_estimate,
    assert_unbiased_estimate,
    compute_boundary_deviations,
    count_drawn_points,
    get_estimate,
    get_training_predictions,
)
from tests.workbench.gui.window_driver import (
    LEFT_BUTTON,
    NO_MODIFIER,
    get_drawn_points,
    get_tick_labels,
)


def get_columns_by_header(view):
    model = view.model()
    return {
        column.header: [model.index(row, column_index).data() for row in range(model.rowCount())]
        for column_index, column in enumerate(model.columns)
    }


def show_details_tab(driver):
    driver.show_tab(driver.window.details_panel)
    return driver.window.details_panel


def count_positive_predictions(driver):
    return get_training_predictions(driver).y_pred.sum()


def test_regression_draws_its_curve_tube_support_vectors_and_residuals(driver):
    page = driver.window.model_page
    plot = driver.boundary_plot
    driver.open_example("sinc-200")
    driver.type_parameter("epsilon", 0.3)
    model = driver.fitted_model
    curve = get_drawn_points(plot.boundary_line)
    np.testing.assert_allclose(curve[:, 1:], model.decision_function(curve[:, :1]), atol=1e-9)
    tube_height = plot.tube_item.path().boundingRect().height()
    assert tube_height == pytest.approx(np.ptp(curve[:, 1]) + 0.6)

    points = get_drawn_points(plot.scatter_items[0])
    distances = np.abs(points[:, 1] - model.decision_function(points[:, :1])[:, 0])
    is_support = np.isin(points[:, 0], get_drawn_points(plot.support_vector_markers)[:, 0])
    assert distances[~is_support].max() < 0.301
    assert distances[is_support].min() > 0.299

    predicted, actual = get_drawn_points(page.residual_card.actual_vs_predicted_plot.scatter_item).T
    residuals = get_drawn_points(page.residual_card.residual_plot.scatter_item)[:, 1]
    np.testing.assert_allclose(residuals, actual - predicted)
    assert f"off by about {np.sqrt(np.mean(residuals**2)):.3g}" in driver.headline_text
    assert page.residual_card.row_set_label.text() == "Held out rows"
    assert not page.histogram_card.isVisible()


def test_analytic_button_sets_c_and_epsilon_until_one_is_edited(driver):
    panel = driver.window.sidebar.model_panel
    driver.open_example("sinc-50")
    y = driver.document.tables.training.columns[1].values
    driver.type_parameter("gamma", 22)
    driver.click_widget(panel.analytic_button)
    displayed_c = float(panel.parameter_sliders["C"].value_edit.text())
    assert displayed_c == pytest.approx(y.mean() + 3 * y.std(), rel=1e-3)
    assert driver.fitted_model.params.values_by_name["gamma"] == 22
    assert_unbiased_estimate(driver)

    driver.type_parameter("gamma", 30)
    assert not panel.analytic_button.isEnabled()
    driver.type_parameter("C", 9)
    assert panel.analytic_button.isEnabled()
    assert driver.fitted_model.params.regularization == 9


def test_clicking_a_cell_of_the_epsilon_grid_fits_its_candidate(driver):
    card = driver.window.model_page.search_card
    driver.open_example("sinc-50")
    driver.run_search()
    driver.select_item(card.grid_combo, "C and ε")
    expected_params = driver.document.search.tube_grid.list_candidates()[10]
    assert len(get_tick_labels(card.plot, "left")) == 7
    assert "%" not in card.legend_label.text()
    driver.click_in_plot(card.plot, *card.plot.get_position(expected_params).toTuple())
    assert driver.fitted_model.params == expected_params
    assert_biased_estimate(driver)

    driver.select_item(card.grid_combo, "C and kernel")
    driver.click_in_plot(card.plot, *get_drawn_points(card.plot.best_marker)[0])
    assert driver.fitted_model.params == driver.document.search.best_params
    assert_unbiased_estimate(driver)


def test_continuous_target_selects_regression_and_the_task_can_be_changed(driver, tmp_path):
    data_panel = driver.window.sidebar.data_panel
    X, y = make_sine_regression()
    driver.drop_files(write_csv(tmp_path / "prices.csv", X, 1e5 * y))
    assert data_panel.task_combo.currentText() == "Regression"
    assert driver.boundary_plot.region_image.isVisible()
    assert get_estimate(driver).error < 0.4e5
    for model_type in ("SVR with ν", "Least-squares"):
        driver.select_model_type(model_type)
        assert get_estimate(driver).error < 0.6e5

    driver.select_item(data_panel.task_combo, "Outlier detection")
    assert data_panel.target_combo.currentText().startswith("None")
    assert "flagged as unusual" in driver.headline_text
    driver.select_item(data_panel.task_combo, "Regression")
    assert data_panel.target_combo.currentText() == "y"
    assert "off by about" in driver.headline_text


def test_outliers_are_ranked_and_the_search_keeps_nu(driver, tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[41] = 6
    driver.drop_files(write_csv(tmp_path / "rows.csv", X[:, :1], X[:, 1]))
    driver.select_item(driver.window.sidebar.data_panel.target_combo, "None (outlier detection)")
    driver.type_parameter("nu", 0.1)
    driver.run_search()
    model = driver.fitted_model
    assert model.params.regularization == 0.1
    assert driver.window.model_page.search_card.plot.isVisible()
    assert compute_boundary_deviations(model, driver.boundary_plot).max() < 0.05
    outliers = get_drawn_points(driver.boundary_plot.scatter_items[1])
    assert (model.decision_function(outliers) < 0).all()
    assert 10 <= len(outliers) <= 20
    columns = get_columns_by_header(show_details_tab(driver).training_rows_table)
    assert columns["Rank"][0] == "1"
    assert columns["Row"][0] == "42"
    assert columns["Predicted"][0] == "unusual"


def test_one_class_model_trains_on_the_normal_class_and_validates_on_the_rest(driver):
    data_panel = driver.window.sidebar.data_panel
    driver.open_example("iris")
    driver.select_item(data_panel.task_combo, "Outlier detection")
    driver.select_item(data_panel.normal_class_combo, "versicolor")
    assert "of 100 'not versicolor' cases" in driver.headline_text
    assert set(driver.fitted_model.svm.support_indices) <= set(range(50, 100))


def test_hard_margin_reports_inseparable_classes(driver):
    panel = driver.window.sidebar.model_panel
    driver.open_example("xor")
    driver.select_kernel("Linear")
    driver.select_model_type("Hard margin")
    assert "cannot be separated" in driver.headline_text
    assert not panel.parameter_sliders["C"].isVisible()

    driver.select_kernel("Automatic")
    assert panel.kernel_combo.currentText() == "Automatic (now RBF)"
    driver.run_search()
    assert_unbiased_estimate(driver)
    assert count_drawn_points(driver.boundary_plot.error_markers) == 0


def test_each_submodel_of_each_multiclass_strategy_has_a_histogram(driver):
    strategy_combo = driver.window.sidebar.model_panel.strategy_combo
    card = driver.window.model_page.histogram_card
    driver.open_example("iris")
    driver.select_item(strategy_combo, "One-vs-rest")
    driver.select_item(card.submodel_combo, "the rest | setosa")
    edges, heights = card.plot.bar_items[0][1].getData()
    assert edges[:-1][heights > heights.min()].min() > 0
    assert "the&nbsp;rest" in card.legend_label.text()
    driver.select_item(strategy_combo, "DAGSVM")
    assert card.submodel_combo.itemText(0) == "setosa | versicolor"


def test_class_costs_and_priors_change_the_predictions_and_the_metric(driver):
    panel = driver.window.sidebar.class_cost_panel
    driver.open_example("breast-cancer")
    driver.click_widget(driver.window.sidebar.class_cost_section.toggle_button)
    unweighted_count = count_positive_predictions(driver)
    driver.type_text(panel.cost_edits["malignant"], "$20")
    assert "weighted error" in driver.headline_text
    assert count_positive_predictions(driver) > unweighted_count

    driver.type_text(panel.prior_edits["malignant"], "0,5 %")
    assert driver.document.config.class_priors == (("malignant", 0.005),)
    assert count_positive_predictions(driver) < unweighted_count
    assert panel.prior_edits["benign"].placeholderText() in ("99%", "100%")

    driver.type_text(panel.prior_edits["benign"], "lots")
    assert "must be a number" in driver.banner_text
    assert not panel.prior_edits["benign"].text()

    for line_edit in (panel.cost_edits["malignant"], panel.prior_edits["malignant"]):
        driver.type_text(line_edit, " ")
    assert count_positive_predictions(driver) == unweighted_count
    assert get_estimate(driver).metric_name == "error"
    assert_unbiased_estimate(driver)


def test_weight_column_is_removed_from_the_inputs_and_weights_the_fit(driver, tmp_path):
    sidebar = driver.window.sidebar
    X, y = make_gaussian_classes(100, 2, cluster_std=2)
    weights = 1 + 2 * y + np.arange(100) % 3
    inputs = np.column_stack((X, weights))
    driver.drop_files(write_csv(tmp_path / "survey.csv", inputs, y, ["a", "b", "count", "y"]))
    driver.click_widget(sidebar.class_cost_section.toggle_button)
    driver.select_item(sidebar.class_cost_panel.weight_combo, "count")
    assert driver.boundary_plot.plot_data.plot_type == "plane"
    assert "Rows count by 'count'" in driver.method_text
    assert get_training_predictions(driver).y_pred.mean() > 0.6


def test_predicted_labels_agree_with_the_displayed_probability_and_threshold(driver):
    sidebar = driver.window.sidebar
    histogram = driver.window.model_page.histogram_card.plot
    driver.open_example("breast-cancer")
    driver.click_widget(sidebar.model_panel.probability_checkbox)
    driver.click_widget(sidebar.class_cost_section.toggle_button)
    driver.type_text(sidebar.class_cost_panel.cost_edits["malignant"], "9")
    assert "probability is above 10%" in driver.facts_text
    threshold = histogram.threshold_line.value()
    decision_values, heights = histogram.probability_line.getData()
    assert np.interp(threshold, decision_values, heights / 2) == pytest.approx(0.1, abs=0.005)
    assert get_drawn_points(driver.boundary_plot.boundary_line)[0, 0] == threshold
    columns = get_columns_by_header(show_details_tab(driver).training_rows_table)
    is_positive = np.array(columns["Predicted"]) == "malignant"
    np.testing.assert_array_equal(is_positive, np.array(columns["P(malignant)"], float) > 0.1)


@pytest.mark.parametrize(
    "model_type", ["Support hyperplanes", "Nearest convex hull, hard", "Soft nearest"]
)
def test_instance_based_boundary_is_refined_progressively(driver, model_type):
    plot = driver.boundary_plot
    driver.open_example("hyperbolas")
    previous_model_name = driver.fitted_model.params.model
    resolutions = []

    def record_resolution(update):
        # The previous model may be drawn once more before the new one.
        if update.result.final_fit.model.params.model != previous_model_name:
            resolutions.append(len(plot.region_image.image))

    driver.window.controller.plot_data_computed.connect(record_resolution)
    driver.select_model_type(model_type)
    assert resolutions[0] == 16
    assert resolutions == sorted(resolutions)
    assert resolutions[-1] >= 128
    assert compute_boundary_deviations(driver.fitted_model, plot).mean() < 0.01
    assert not driver.window.model_page.boundary_card.refining_label.isVisible()
    assert count_drawn_points(plot.support_vector_markers) == 0


def test_details_tab_shows_weights_and_keeps_its_sort_order_after_a_refit(driver, tmp_path):
    X, y = make_gaussian_classes(60, 2, cluster_std=1.5)
    X = X * [1, 100]
    driver.drop_files(write_csv(tmp_path / "two.csv", X, y))
    driver.select_kernel("Linear")
    panel = show_details_tab(driver)
    weight_columns = get_columns_by_header(panel.weights_table)
    weights = dict(zip(weight_columns["Predictor"], map(float, weight_columns["w"]), strict=True))
    intercept = float(panel.formula_label.text().split("b = ")[1].split(",")[0])
    row_columns = get_columns_by_header(panel.training_rows_table)
    decision_values = np.array(row_columns["Decision value"], float)
    expected = X @ [weights["x1"], weights["x2"]] + intercept
    np.testing.assert_allclose(expected, decision_values, atol=5e-3)

    header = panel.training_rows_table.horizontalHeader()
    section_left = header.sectionViewportPosition(list(row_columns).index("Slack"))
    QTest.mouseClick(header.viewport(), LEFT_BUTTON, NO_MODIFIER, QPoint(section_left + 20, 8))
    driver.type_parameter("C", 30)
    slack = np.array(get_columns_by_header(panel.training_rows_table)["Slack"], float)
    assert (np.diff(slack) >= 0).all()
    assert slack[-1] > 1


def test_wide_sparse_file_gets_a_linear_model_on_its_informative_features(driver, tmp_path):
    card = driver.window.model_page.boundary_card
    rng = np.random.default_rng(0)
    y = np.arange(300) % 2
    probabilities = 0.005 + 0.3 * np.outer(y, np.arange(5000) < 20)
    X = (rng.random((300, 5000)) < probabilities).astype(float)
    path = tmp_path / "words"
    path.write_text(format_libsvm_text(X, y))
    driver.drop_files(path)
    driver.run_search()
    assert driver.facts_text.startswith("Linear")
    assert_unbiased_estimate(driver)
    driver.select_item(card.view_mode_combo, "Slice")
    assert int(card.x_axis_combo.currentText()[1:]) <= 20
    top_feature = get_columns_by_header(show_details_tab(driver).weights_table)["Predictor"][0]
    assert int(top_feature[1:]) <= 20


def test_search_without_hyperparameters_shows_a_hint_and_an_unbiased_estimate(driver):
    driver.open_example("xor")
    driver.run_search()
    driver.select_model_type("Nearest neighbour, hard")
    driver.select_kernel("Linear")
    driver.run_search()
    assert_unbiased_estimate(driver)
    assert "nothing to search" in driver.window.model_page.search_card.hint_label.text()


def test_cost_fields_of_the_previous_file_are_removed_after_an_input_error(driver, tmp_path):
    sidebar = driver.window.sidebar
    driver.open_example("iris")
    driver.click_widget(sidebar.class_cost_section.toggle_button)
    driver.drop_files(write_csv(tmp_path / "prices.csv", *make_sine_regression(1100)))
    driver.select_item(sidebar.data_panel.task_combo, "Classification")
    assert "the limit is 1,000" in driver.headline_text
    assert not sidebar.class_cost_panel.cost_edits


def test_uncommitted_cost_is_discarded_when_another_file_opens(driver, tmp_path):
    panel = driver.window.sidebar.class_cost_panel
    driver.open_example("iris")
    driver.click_widget(driver.window.sidebar.class_cost_section.toggle_button)
    line_edit = panel.cost_edits["virginica"]
    line_edit.setFocus()
    QTest.keyClicks(line_edit, "7")

    driver.drop_files(write_csv(tmp_path / "other.csv", *make_gaussian_classes(60, 2, 3)))

    assert [edit.text() for edit in panel.cost_edits.values()] == ["", "", ""]
    QTest.keyClick(line_edit, Qt.Key.Key_Return)
    driver.wait_until_idle()
    assert driver.document.config.class_costs == ()


def test_uncommitted_search_range_is_discarded_when_another_file_opens(driver, tmp_path):
    driver.open_example("iris")
    driver.click_widget(driver.window.sidebar.search_section.toggle_button)
    _, line_edit = driver.window.sidebar.search_options_panel.range_edits["C"]
    line_edit.setFocus()
    line_edit.selectAll()
    QTest.keyClicks(line_edit, "77")

    driver.drop_files(write_csv(tmp_path / "other.csv", *make_gaussian_classes(60, 2, 3)))

    assert driver.document.config.search_ranges == ()
    assert line_edit.text() == "32768"


@pytest.mark.parametrize("model_name", MODELS)
def test_every_model_type_is_selected_searched_and_drawn(driver, tmp_path, model_name):
    spec = MODELS[model_name]
    plot = driver.boundary_plot
    X, y = make_sine_regression(60, noise_std=0.05)
    if spec.task != "regression":
        y = (X[:, 0] > X[:, 1]).astype(int)
    driver.drop_files(write_csv(tmp_path / "rows.csv", X, y))
    driver.select_item(driver.window.sidebar.data_panel.task_combo, TASKS[spec.task].label)
    driver.select_model_type(spec.label)
    driver.run_search()
    model = driver.fitted_model
    assert model.params == driver.document.search.best_params
    assert model.params.model == model_name
    assert_unbiased_estimate(driver)
    assert count_drawn_points(driver.window.model_page.search_card.plot.best_marker) == 1
    if spec.task == "regression":  # Contour levels are at eighths of the target's range.
        contour_values = model.decision_function(get_drawn_points(plot.prediction_line))[:, 0]
        eighths = 8 * (contour_values - y.min()) / np.ptp(y)
        assert np.abs(eighths - np.rint(eighths)).max() < 0.02
    else:
        mean_magnitude = np.abs(model.decision_function(X)).mean()
        assert compute_boundary_deviations(model, plot).mean() < 0.02 * mean_magnitude
