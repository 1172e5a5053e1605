"""The boundary plot draws many rows as a density image."""

from xml.etree import ElementTree

import numpy as np
import pytest

from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import count_drawn_points
from tests.workbench.gui.window_driver import get_drawn_points, map_data_to_pixel


def count_scatter_points(plot):
    return sum(map(count_drawn_points, plot.scatter_items))


def test_density_is_drawn_saved_clicked_and_replaced_by_points_on_zoom(
    driver, tmp_path, set_save_path
):
    X, y = make_gaussian_classes(6000, 3, 3, cluster_std=0.3)
    driver.drop_files(write_csv(tmp_path / "large.csv", X, y))
    card = driver.window.model_page.boundary_card
    plot = card.plot
    assert plot.density_image.isVisible()
    assert "6,000 rows in view" in card.caption_label.text()
    assert "many" in card.legend_label.text()
    assert "support" not in card.legend_label.text()
    assert 0 < count_scatter_points(plot) < 600
    assert count_drawn_points(plot.support_vector_markers) == 0

    axes = (plot.plot_data.x_axis, plot.plot_data.y_axis)
    points = X[:, [int(axis.label.removeprefix("x")) - 1 for axis in axes]]
    class_center = points[y == 0].mean(axis=0)
    color = plot.grab().toImage().pixelColor(map_data_to_pixel(plot, *class_center))
    assert color.red() < 90
    assert color.blue() > 160

    svg_path = set_save_path(tmp_path / "large.svg")
    driver.trigger_context_menu_action(plot, "Save as…")
    assert len(ElementTree.parse(svg_path).findall(".//{*}image")) == 2

    driver.click_in_plot(plot, *class_center)
    assert points[driver.document.view.anchor_row_index] == pytest.approx(class_center, abs=0.1)

    while plot.density_image.isVisible():
        driver.scroll_wheel(plot, 2)
    left, right, bottom, top = plot.plot_data.surface.extent
    is_in_view = ((points >= (left, bottom)) & (points <= (right, top))).all(axis=1)
    assert count_scatter_points(plot) == is_in_view.sum()
    assert count_drawn_points(plot.support_vector_markers) > 0
    assert "support" in card.legend_label.text()
    assert "density" not in card.caption_label.text()


def test_density_peaks_are_marked_when_class_colors_repeat(driver, tmp_path):
    y = np.arange(3000) % 10
    X = np.column_stack((y, y % 3)) + np.random.default_rng(0).normal(0, 0.1, (3000, 2))
    driver.drop_files(write_csv(tmp_path / "ten.csv", X, y))
    markers = driver.boundary_plot.class_peak_markers
    labels = [int(name) for name in driver.document.context.dataset.class_names]
    expected_peaks = np.array([(label, label % 3) for label in labels])
    assert get_drawn_points(markers) == pytest.approx(expected_peaks, abs=0.15)
    assert len({(spot.symbol(), spot.brush().color().name()) for spot in markers.points()}) == 10
