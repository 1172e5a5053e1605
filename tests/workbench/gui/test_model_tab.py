"""The boundary plot and histogram of the Model tab, and the sidebar controls that change them."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import (
    assert_unbiased_estimate,
    compute_boundary_deviations,
    count_drawn_points,
    get_row_texts,
    get_training_predictions,
    get_training_samples,
    get_validation_predictions,
)
from tests.workbench.gui.window_driver import (
    LEFT_BUTTON,
    NO_MODIFIER,
    get_drawn_points,
    get_tick_labels,
    map_data_to_pixel,
    move_mouse,
)

MAX_SLIDER_MOVE_COUNT = 2000


def test_dragging_a_slider_redraws_continuously_and_ends_on_the_last_value(driver):
    driver.open_example("xor")
    control = driver.window.sidebar.model_panel.parameter_sliders["gamma"]
    plot = driver.boundary_plot
    drawn_params = set()
    driver.window.controller.plot_data_computed.connect(
        lambda update: drawn_params.add(update.result.final_fit.model.params)
    )
    start = driver.press_slider_handle(control.slider)
    for move_index in range(MAX_SLIDER_MOVE_COUNT):
        # The pointer never rests, so the redraws cannot be due to a pause in the drag.
        move_mouse(control.slider, start + QPoint(1 + move_index % 20, 0))
        if len(drawn_params) > 1:
            break
    assert control.slider.isSliderDown()
    assert len(drawn_params) > 1

    end = start + QPoint(20, 0)
    move_mouse(control.slider, end)
    QTest.mouseRelease(control.slider, LEFT_BUTTON, NO_MODIFIER, end)
    driver.wait_until_idle()
    model = driver.fitted_model
    gamma = model.params.values_by_name["gamma"]
    assert gamma == pytest.approx(2 ** (control.slider.value() / 20))
    assert gamma > 16
    assert float(control.value_edit.text()) == pytest.approx(gamma, rel=1e-3)
    assert compute_boundary_deviations(model, plot).max() < 0.05
    drawn_vectors = get_drawn_points(plot.support_vector_markers)
    expected_vectors = get_training_samples(driver).X_raw[model.svm.support_indices]
    assert set(map(tuple, drawn_vectors)) == set(map(tuple, expected_vectors))


def test_region_pixels_have_the_color_of_the_predicted_class(driver):
    driver.open_example("xor")
    plot = driver.boundary_plot
    for item in (
        *plot.scatter_items,
        plot.support_vector_markers,
        plot.error_markers,
        plot.margin_lines,
    ):
        item.hide()
    image = plot.viewport().grab().toImage()
    for x, y in ((1, 1), (-1, 1), (1, -1), (-1, -1)):
        color = image.pixelColor(map_data_to_pixel(plot, x, y))
        assert (color.red() > color.blue()) == (x * y < 0)  # The positive class is orange.


@pytest.mark.parametrize(
    ("kernel", "parameter_names"),
    [
        ("Linear", ["C"]),
        ("RBF", ["C", "gamma"]),
        ("Polynomial", ["C", "gamma", "degree", "coef0"]),
        ("Sigmoid", ["C", "gamma", "coef0"]),
    ],
)
def test_only_the_kernel_parameters_are_shown_and_each_is_applied(driver, kernel, parameter_names):
    driver.open_example("xor")
    sliders = driver.window.sidebar.model_panel.parameter_sliders
    driver.select_kernel(kernel)
    assert [name for name, slider in sliders.items() if slider.isVisible()] == parameter_names
    for name in parameter_names:
        driver.type_parameter(name, 2)
    assert driver.fitted_model.params.values_by_name == dict.fromkeys(parameter_names, 2)


def test_zooming_reevaluates_the_model_on_the_visible_range(driver):
    driver.open_example("xor")
    plot = driver.boundary_plot
    left, right = plot.plot_data.surface.extent[:2]
    driver.scroll_wheel(plot, 6)
    image_rect = plot.region_image.mapRectToParent(plot.region_image.boundingRect())
    assert (image_rect.left(), image_rect.right()) == pytest.approx(plot.view_box.viewRange()[0])
    assert image_rect.width() < (right - left) / 2
    assert compute_boundary_deviations(driver.fitted_model, plot).max() < 0.005
    driver.click_widget(driver.window.model_page.boundary_card.reset_view_button)
    assert plot.view_box.viewRange()[0] == pytest.approx((left, right))


def test_many_predictors_are_shown_as_a_projection_or_a_slice(driver):
    driver.open_example("breast-cancer")
    card = driver.window.model_page.boundary_card
    plot = card.plot
    assert "All predictors at once" in card.caption_label.text()
    assert not card.x_axis_combo.isVisible()
    false_negative_count = (get_drawn_points(plot.scatter_items[1])[:, 0] < 0).sum()
    false_positive_count = (get_drawn_points(plot.scatter_items[0])[:, 0] > 0).sum()
    assert false_negative_count + false_positive_count == count_drawn_points(plot.error_markers)

    driver.select_item(card.view_mode_combo, "Slice")
    driver.select_item(card.x_axis_combo, "mean area")
    areas = driver.document.tables.training.get_column("mean area").values
    assert get_drawn_points(plot.scatter_items[1])[:, 0].max() == areas.max()
    assert "medians" in card.caption_label.text()
    driver.click_in_plot(plot, *plot.plot_data.points.xy[areas.argmax()])
    assert f"row {areas.argmax() + 1}." in card.caption_label.text()


def test_multiclass_model_draws_each_class_and_pairwise_histograms(driver):
    driver.open_example("iris")
    plot = driver.boundary_plot
    card = driver.window.model_page.histogram_card
    assert [count_drawn_points(item) for item in plot.scatter_items] == [50, 50, 50]
    assert len(np.unique(plot.region_image.image.reshape(-1, 3), axis=0)) == 3
    driver.select_item(card.submodel_combo, "setosa | versicolor")
    assert {"-1", "0", "+1"} <= set(get_tick_labels(card.plot, "bottom"))
    for bar_item, sign in zip(card.plot.bar_items[0], (-1, 1), strict=True):
        edges, heights = bar_item.getData()
        bin_centers = (edges[:-1] + edges[1:]) / 2
        assert (sign * bin_centers[heights > heights.min()] > 0).all()


def test_selecting_one_no_and_all_predictors_updates_the_plot(driver):
    driver.open_example("xor")
    panel = driver.window.sidebar.data_panel
    plot = driver.boundary_plot
    driver.click_widget(panel.inputs_section.toggle_button)
    item_rect = panel.input_list_view.visualRect(panel.input_list_model.index(0))
    checkbox_position = QPoint(10, item_rect.center().y())
    QTest.mouseClick(panel.input_list_view.viewport(), LEFT_BUTTON, NO_MODIFIER, checkbox_position)
    driver.wait_until_idle()
    curve = get_drawn_points(plot.prediction_line)
    expected = driver.fitted_model.decision_function(curve[:, :1])
    np.testing.assert_allclose(curve[:, 1:], expected, atol=1e-9)
    assert panel.inputs_section.toggle_button.text() == "Predictors: 1 of 2"

    driver.click_widget(panel.select_none_button)
    assert "no predictor" in driver.headline_text
    assert not plot.isVisible()

    driver.click_widget(panel.select_all_button)
    assert_unbiased_estimate(driver)
    assert count_drawn_points(plot.prediction_line) == 0


def test_target_positive_class_and_scaling_are_applied(driver, tmp_path):
    panel = driver.window.sidebar.data_panel
    X, y = make_gaussian_classes(90, class_count=3)
    inputs = np.column_stack((X, X[:, 0] > 0.5))
    driver.drop_files(write_csv(tmp_path / "two.csv", inputs, np.array(list("abc"))[y]))
    driver.select_item(panel.target_combo, "x5")
    class_names = driver.document.context.dataset.class_names
    assert class_names[-1] == panel.positive_class_combo.currentText()[0]
    assert not panel.inferred_target_label.isVisible()

    original_values = get_training_predictions(driver).decision_values
    driver.select_item(panel.positive_class_combo, class_names[0])
    actual_values = get_training_predictions(driver).decision_values
    np.testing.assert_allclose(actual_values, -original_values, atol=0.01)

    driver.select_item(panel.scaling_combo, "Standardize")
    np.testing.assert_allclose(driver.document.context.training_data.X.std(axis=0), 1)


def test_validation_method_seed_and_metric_are_applied(driver):
    driver.open_example("xor")
    panel = driver.window.sidebar.validation_options_panel
    driver.click_widget(driver.window.sidebar.validation_section.toggle_button)
    driver.select_item(panel.method_combo, "5-fold CV")
    assert "5-fold" in driver.method_text
    original_values = get_validation_predictions(driver).decision_values
    driver.type_text(panel.seed_spin_box, "7")
    assert not np.array_equal(get_validation_predictions(driver).decision_values, original_values)
    driver.select_item(panel.metric_combo, "Balanced")
    assert "balanced error" in driver.headline_text


def test_table_shows_the_rows_and_column_roles(driver, tmp_path):
    path = tmp_path / "soil.csv"
    path.write_text("depth,soil,site,crop\n" + "1.5,clay,A,rye\n,sand,A,oat\n3,clay,A,oat\n" * 4)
    driver.drop_files(path)
    view = driver.window.table_panel.table_view
    assert view.model().rowCount() == 12
    assert get_row_texts(view, 1) == ["", "sand", "A", "oat"]
    headers = [view.model().headerData(column, Qt.Orientation.Horizontal) for column in range(4)]
    roles = [header.split(", ")[1] for header in headers]
    assert roles == ["predictor", "predictor", "ignored", "target"]
    assert get_tick_labels(driver.boundary_plot, "left") == ["clay", "sand"]
