"""Preview models, successive halving and searching on a Dask cluster."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from svm_engine.config.model_specs import MODELS
from svm_workbench.gui.controllers import plot_scheduler
from svm_workbench.plots.heat_map import SearchHeatMap
from tests.dask_cluster import LoopbackCluster
from tests.support import make_gaussian_classes, write_csv
from tests.workbench.gui.gui_support import assert_unbiased_estimate
from tests.workbench.gui.window_driver import process_pending_events, wait_until


@pytest.fixture
def large_file(tmp_path, monkeypatch):
    """Write 2,400 rows, and lower the limits for previews and successive halving to match."""
    monkeypatch.setattr(plot_scheduler, "MIN_PREVIEW_ROW_COUNT", 2400)
    monkeypatch.setitem(MODELS, "c-svc", replace(MODELS["c-svc"], search_max_rows=1000))
    return write_csv(tmp_path / "large.csv", *make_gaussian_classes(2400, 2, cluster_std=0.25))


def get_caption(driver):
    return driver.window.model_page.boundary_card.caption_label.text()


def set_scheduler_address(driver, address, *, expected_status=None):
    """Enter `address` in the preferences. With `expected_status`, test the connection too."""
    driver.trigger_menu_action("Preferences…")
    dialog = QApplication.activeModalWidget()
    dialog.address_edit.clear()
    QTest.keyClicks(dialog.address_edit, address)
    if expected_status is not None:
        driver.click_widget(dialog.test_connection_button)
        wait_until(lambda: not dialog.runner.is_busy)
        assert expected_status in dialog.status_label.text()
    driver.click_widget(dialog.button_box.button(QDialogButtonBox.StandardButton.Ok))


def test_preview_is_drawn_until_the_fit_ends_and_is_not_the_result(driver, large_file, fit_blocker):
    fit_blocker.released.clear()
    driver.window.controller.table_loader.open_source(large_file)
    wait_until(lambda: get_caption(driver).startswith("A preview, fitted to 2,000 of the rows"))
    assert len(driver.boundary_plot.plot_data.points.xy) == 2000
    assert driver.document.result is None
    assert driver.headline_text == "Fitting a model…"

    fit_blocker.released.set()
    driver.wait_until_idle()
    assert "preview" not in get_caption(driver)
    assert len(driver.boundary_plot.plot_data.points.xy) == 2400


def test_cancelling_removes_the_preview(driver, large_file, fit_blocker):
    cancel_button = driver.window.activity_bar.cancel_button
    fit_blocker.released.clear()
    driver.window.controller.table_loader.open_source(large_file)
    wait_until(lambda: "preview" in get_caption(driver))
    wait_until(cancel_button.isVisible)
    driver.click_widget(cancel_button)
    assert driver.boundary_plot.plot_data is None
    assert driver.headline_text == "No model yet."


def test_successive_halving_shows_the_best_candidate_and_cancel_keeps_it(
    driver, large_file, fit_blocker
):
    cancel_button = driver.window.activity_bar.cancel_button
    driver.drop_files(large_file)
    fit_blocker.released.clear()
    driver.click_widget(driver.window.sidebar.search_button, wait=False)
    wait_until(fit_blocker.entered.is_set)
    process_pending_events()  # Deliver the search results that the job posted before it blocked.
    best_params = driver.document.search.best_params
    wait_until(lambda: "preview" in get_caption(driver))
    wait_until(lambda: driver.headline_text == f"Best so far: {best_params}", 20)
    assert "no estimate of the error" in driver.method_text

    wait_until(cancel_button.isVisible)
    driver.click_widget(cancel_button, wait=False)
    fit_blocker.released.set()
    driver.wait_until_idle()
    assert driver.fitted_model.params == best_params
    assert "preview" not in get_caption(driver)


def test_heat_map_fades_eliminated_candidates_and_explains_them(driver, large_file):
    driver.drop_files(large_file)
    driver.run_search()
    card = driver.window.model_page.search_card
    plot = card.plot
    search = driver.document.search
    alphas = {params: brush.color().alpha() for params, _, brush in plot.tiles_item.tiles}
    eliminated_params = [
        params
        for params, candidate in search.candidate_scores.items()
        if candidate.score and candidate.round_index == 0
    ]
    assert {alphas[params] for params in eliminated_params} == {SearchHeatMap.ELIMINATED_ALPHA}
    assert alphas[search.best_params] == 255

    position = plot.view_box.mapViewToScene(QPointF(plot.get_position(eliminated_params[0])))
    plot.scene().sigMouseMoved.emit(position)
    assert f"learning from {search.round_row_counts[0]:,} rows; then dropped" in plot.toolTip()
    assert_unbiased_estimate(driver)
    assert "dropped" in card.legend_label.text()


def test_search_runs_on_the_cluster_in_the_preferences(driver, tmp_path):
    cluster_button = driver.window.cluster_button
    driver.drop_files(write_csv(tmp_path / "small.csv", *make_gaussian_classes(150, 3)))
    driver.run_search()
    local_result = driver.document.result
    assert not cluster_button.isVisible()
    with LoopbackCluster(worker_count=1) as cluster:
        set_scheduler_address(driver, cluster.address, expected_status="ready")
        initial_task_count = cluster.count_executed_tasks()
        driver.run_search()
        cluster_result = driver.document.result
        assert cluster.count_executed_tasks() > initial_task_count + 10
        assert cluster.address in cluster_button.text()
        assert cluster_result is not local_result
        assert cluster_result.search == local_result.search
        np.testing.assert_array_equal(
            cluster_result.validation.predictions.decision_values,
            local_result.validation.predictions.decision_values,
        )
        set_scheduler_address(driver, "")
    assert not cluster_button.isVisible()


def test_invalid_scheduler_address_is_reported_stored_and_removable(
    driver, create_driver, tmp_path
):
    expected_status = "'<b>server' is not a valid scheduler address"
    set_scheduler_address(driver, "<b>server", expected_status=expected_status)
    next_driver = create_driver()
    next_driver.close()
    assert next_driver.window.cluster_button.text() == "Cluster: <b>server"
    driver.drop_files(write_csv(tmp_path / "small.csv", *make_gaussian_classes(60)))
    assert "is not a valid scheduler address" in driver.headline_text
    set_scheduler_address(driver, "")
    assert_unbiased_estimate(driver)
