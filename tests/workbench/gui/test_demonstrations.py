"""Slack, the feature map, the validation curve, the pinned model and the Images tab."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from sklearn.datasets import load_digits
from sklearn.svm import SVC

from tests.workbench.gui.gui_support import (
    assert_biased_estimate,
    assert_unbiased_estimate,
    compute_boundary_deviations,
    count_drawn_points,
    get_training_predictions,
    get_training_samples,
    get_validation_predictions,
)
from tests.workbench.gui.window_driver import get_drawn_points, wait_until


def show_slack(driver, example):
    """Open `example` in place of the current one, and return the end points of its slack lines."""
    driver.window.controller.table_loader.open_example(example)
    driver.wait_until_idle()
    driver.click_widget(driver.window.model_page.boundary_card.slack_checkbox)
    return get_drawn_points(driver.boundary_plot.slack_lines)[1::2]


@pytest.mark.parametrize("scaling", ["None", "Min-max (0 to 1)"])
def test_slack_lines_of_a_linear_model_connect_rows_to_their_margin(driver, scaling):
    driver.open_example("role-of-c")
    driver.select_item(driver.window.sidebar.data_panel.scaling_combo, scaling)
    driver.click_widget(driver.window.model_page.boundary_card.slack_checkbox)
    samples = get_training_samples(driver)
    model = driver.fitted_model
    points = get_drawn_points(driver.boundary_plot.slack_lines)
    starts, ends = points.reshape(-1, 2, 2).swapaxes(0, 1)
    signs = 2 * samples.y - 1
    has_slack = signs * model.decision_function(samples.X_raw)[:, 0] < 0.998
    np.testing.assert_array_equal(starts, samples.X_raw[has_slack])
    np.testing.assert_allclose(model.decision_function(ends)[:, 0], signs[has_slack], atol=1e-5)


def test_slack_is_drawn_in_projection_curve_and_nonlinear_plots(driver):
    card = driver.window.model_page.boundary_card
    for example, decision_axis in (("breast-cancer", 0), ("line-hard", 1)):
        ends = show_slack(driver, example)
        np.testing.assert_allclose(np.abs(ends[:, decision_axis]), 1)

    ends = show_slack(driver, "sinc-50")
    distances = np.abs(ends[:, 1] - driver.fitted_model.decision_function(ends[:, :1])[:, 0])
    np.testing.assert_allclose(distances, driver.fitted_model.svm.epsilons[0], atol=1e-5)

    show_slack(driver, "xor")
    predictions = get_training_predictions(driver)
    slack = 1 - (2 * predictions.y_true - 1) * predictions.decision_values[:, 0]
    marker_sizes = card.plot.slack_markers.data["size"]
    assert not card.plot.slack_lines.isVisible()
    assert "by&nbsp;area" in card.legend_label.text()
    expected_sizes = np.sqrt(slack[slack > 0.002] / slack.max())
    np.testing.assert_allclose(marker_sizes / marker_sizes.max(), expected_sizes, atol=0.03)


@pytest.mark.parametrize(
    ("example", "axis_labels", "max_error_count"),
    [
        ("line-hard", ("x", "x²"), 0),
        ("line-harder", ("x²", "x⁴"), 0),
        ("xor", ("x1", "x1 × x2"), 10),
    ],
)
def test_feature_map_makes_the_classes_linearly_separable(
    driver, example, axis_labels, max_error_count
):
    driver.open_example(example)
    driver.show_tab(driver.window.demos_panel)
    card = driver.window.demos_panel.feature_map_card
    plot = card.plot
    assert count_drawn_points(plot.error_markers) >= 12
    assert "In the original space" in card.caption_label.text()

    driver.click_widget(card.play_button)
    wait_until(lambda: card.frame_slider.value() == card.frame_slider.maximum())
    assert (plot.plot_data.x_axis.label, plot.plot_data.y_axis.label) == axis_labels
    start, end = get_drawn_points(plot.boundary_line)
    normal = (end - start)[::-1] * (1, -1)
    sides = [(get_drawn_points(item) - start) @ normal > 0 for item in plot.scatter_items]
    mismatch_count = sides[0].sum() + (~sides[1]).sum()
    # The sign of `normal` is arbitrary.
    error_count = min(mismatch_count, sum(map(len, sides)) - mismatch_count)
    assert error_count == count_drawn_points(plot.error_markers)
    assert error_count <= max_error_count


def test_validation_curve_matches_sklearn_and_a_click_sets_c(driver):
    driver.open_example("role-of-c")
    driver.show_tab(driver.window.demos_panel)
    card = driver.window.demos_panel.validation_curve_card
    samples = get_training_samples(driver)
    errors = get_drawn_points(card.error_plot.line_items[0])[:6]
    log_margins = get_drawn_points(card.margin_plot.line_items[0])[:, 1]
    for (log2_c, error_percent), log_margin in zip(errors, log_margins, strict=False):
        reference = SVC(kernel="linear", C=2**log2_c, tol=1e-6).fit(samples.X_raw, samples.y)
        assert 10**log_margin == pytest.approx(2 / np.linalg.norm(reference.coef_), rel=0.01)
        expected_percent = 100 * (1 - reference.score(samples.X_raw, samples.y))
        assert error_percent == pytest.approx(expected_percent, abs=1.3)
    assert "tuning&nbsp;score" in card.legend_label.text()
    assert_unbiased_estimate(driver)

    driver.click_in_plot(card.error_plot, -5, errors[0, 1])
    assert driver.fitted_model.params.regularization == 2**-5
    assert card.current_value_lines[0].value() == -5
    assert_biased_estimate(driver)


def test_unavailable_demonstrations_state_their_requirements(driver):
    panel = driver.window.demos_panel
    driver.open_example("novelty")
    driver.show_tab(panel)
    assert "two classes" in panel.feature_map_card.hint_label.text()
    assert "C or ν" in panel.validation_curve_card.hint_label.text()
    assert not driver.window.tab_widget.is_page_visible(driver.window.images_panel)


def test_pinned_model_stays_beside_the_next_model_and_follows_its_zoom(driver):
    driver.open_example("xor")
    page = driver.window.model_page
    pinned_model = driver.fitted_model
    pinned_headline = driver.headline_text
    original_width = page.boundary_card.width()
    driver.click_widget(page.boundary_card.pin_button)
    driver.select_kernel("Linear")
    driver.scroll_wheel(page.boundary_card.plot, 5)
    assert page.pinned_card.plot.view_extent == pytest.approx(page.boundary_card.plot.view_extent)
    for card, model in (
        (page.pinned_card, pinned_model),
        (page.boundary_card, driver.fitted_model),
    ):
        assert card.isVisible()
        assert compute_boundary_deviations(model, card.plot).max() < 0.02
    assert page.pinned_card.score_label.text() == pinned_headline
    assert driver.headline_text != pinned_headline

    driver.click_widget(page.pinned_card.unpin_button)
    assert page.histogram_card.isVisible()
    assert not page.pinned_card.isVisible()
    assert page.boundary_card.width() == pytest.approx(original_width, abs=2)


def test_images_tab_shows_support_vectors_errors_and_selected_digits(driver):
    driver.open_example("digits-20")
    panel = driver.window.images_panel
    list_model = panel.image_list_model
    support_indices = driver.fitted_model.svm.support_indices
    driver.show_tab(panel)
    assert sorted(list_model.row_subset.row_indices) == sorted(support_indices)

    driver.click_row(panel.list_view, 0)
    (row_index,) = driver.document.selection.row_indices
    first_item = list_model.index(0)
    image = first_item.data(Qt.ItemDataRole.DecorationRole).pixmap(56).toImage()
    pixel_centers = range(3, 56, 7)
    gray_levels = [[image.pixelColor(x, y).red() for x in pixel_centers] for y in pixel_centers]
    pixel_columns = driver.document.training_table.columns[:64]
    pixels = np.array([column.get_value(row_index) for column in pixel_columns])
    digits = load_digits()
    expected_image = digits.images[(digits.data == pixels).all(axis=1)][0]
    np.testing.assert_allclose(gray_levels, 255 * (1 - expected_image / 16), atol=1)
    assert "<img" in first_item.data(Qt.ItemDataRole.ToolTipRole)

    driver.select_item(panel.row_filter_combo, "Errors")
    predictions = get_validation_predictions(driver)
    assert list_model.rowCount() == (predictions.y_pred != predictions.y_true).sum()

    driver.select_item(panel.row_filter_combo, "Selected")
    driver.trigger_menu_action("Select the support vectors")
    assert list_model.rowCount() == support_indices.size
