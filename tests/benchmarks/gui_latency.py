"""Time launches, interactions and searches in the window. Needs a display, such as Xvfb's.

uv run python -m tests.benchmarks.gui_latency
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication

from svm_workbench.jobs import preload
from svm_workbench.plots.selectable_plot import StrokePoint
from tests.benchmarks.markdown_table import print_header, print_row
from tests.benchmarks.stall_monitor import StallMonitor
from tests.support import SHARED_DATA_DIRECTORY, write_csv
from tests.workbench.gui.window_driver import WindowDriver, wait_until

# Runs the real entry point. Prints the times of the first paint and of the first model, and the
# longest stall between them.
LAUNCH_PROGRAM = """
import sys, time
from itertools import pairwise

from PySide6.QtCore import QTimer

from svm_workbench.cli.main import main
from svm_workbench.gui.app.main_window import MainWindow

tick_times = []

def on_paint(window, event):
    if tick_times:
        return
    tick_times.append(time.time())

    def on_tick():
        tick_times.append(time.time())
        if window.model_page.boundary_card.plot.plot_data:
            longest_stall = max(end - start for start, end in pairwise(tick_times))
            print(tick_times[0], tick_times[-1], longest_stall)
            timer.stop()
            window.close()

    timer = QTimer(window, interval=2, timeout=on_tick)
    timer.start()

MainWindow.paintEvent = on_paint
main(sys.argv[1:])
"""
SLIDER_ROW_COUNTS = (1000, 10_000)
DRAG_ROW_COUNTS = (100, 1000, 2400)
SEARCH_DATASETS = (  # (file name, target)
    ("seeds/heart.csv", "AHD"),
    ("seeds/wdbc.csv", "diagnosis"),
    ("seeds/mnist58_train.csv.gz", "digit"),
    ("guide/svmguide1", "label"),
    ("bench/satimage_train.csv", "classes"),
    ("seeds/default.csv", "default"),
    ("bench/concrete.csv", "strength"),
    ("bench/california_housing.csv", "median_house_value"),
    ("bench/reuters_train.dat.gz", "label"),
    ("bench/letter.csv", "lettr"),
    ("bench/a9a.gz", "label"),
    ("bench/ijcnn1.gz", "label"),
)
INSTANCE_BASED_MODELS = ("Support hyperplanes", "Nearest convex hull", "Soft nearest neighbour")
# A longer search is not repeated with `train`, which only adds its start-up time.
MAX_SECONDS_FOR_TRAIN_COMMAND = 5


def time_launch(label, environment):
    start_time = time.time()
    command = [sys.executable, "-c", LAUNCH_PROGRAM, SHARED_DATA_DIRECTORY / "seeds/wdbc.csv"]
    output = subprocess.check_output(command, env={**os.environ, **environment})
    paint_time, model_time, stall_seconds = map(float, output.split())
    print(
        f"{label}: window {paint_time - start_time:.2f} s, "
        f"first model {model_time - start_time:.2f} s, "
        f"longest stall {1000 * stall_seconds:.0f} ms"
    )


def write_rings_csv(directory, row_count):
    X = np.random.default_rng(0).normal(size=(row_count, 2))
    noisy_radii = np.hypot(*X.T) + np.random.default_rng(1).normal(0, 0.25, row_count)
    return write_csv(directory / f"rings{row_count}.csv", X, (noisy_radii > 1.2).astype(int))


def open_data_file(driver, path):
    """Open `path` as File > Open does: a dropped file would raise a prompt for its role."""
    driver.window.import_controller.open_paths([path])
    driver.wait_until_idle()


def print_latencies(label, row_count, latencies_ms):
    median_ms = np.median(latencies_ms)
    print(f"{label}, {row_count:,} rows: median {median_ms:.0f} ms, max {max(latencies_ms):.0f} ms")


def time_sliders(driver, path, row_count):
    """Time from each new slider value until both plots are painted with its model."""
    open_data_file(driver, path)
    window = driver.window
    event_loop = QEventLoop()
    latencies_ms = []

    def on_plot_data(model_plot_data):
        if model_plot_data.result.final_fit.model.params == driver.document.params:
            event_loop.quit()

    window.controller.plot_data_computed.connect(on_plot_data)
    for parameter_name in ("C", "gamma"):
        slider = window.sidebar.model_panel.parameter_sliders[parameter_name].slider
        initial_value = slider.value()
        for offset in range(-60, 120, 6):
            start_time = time.perf_counter()
            slider.setValue(initial_value + offset + 1)
            event_loop.exec()
            QApplication.processEvents()  # Delivers the paint event.
            latencies_ms.append(1000 * (time.perf_counter() - start_time))
        slider.setValue(initial_value)
        driver.wait_until_idle()
    window.controller.plot_data_computed.disconnect(on_plot_data)
    print_latencies("Slider", row_count, latencies_ms)


def time_row_drag(driver, path, row_count):
    """Time from each pointer position until the plot is painted with the refitted model."""
    open_data_file(driver, path)
    controller = driver.window.controller
    card = driver.window.model_page.boundary_card
    event_loop = QEventLoop()
    latencies_ms = []

    def on_plot_data(model_plot_data):
        if model_plot_data.result.context.dataset.tables == driver.document.tables:
            event_loop.quit()

    controller.plot_data_computed.connect(on_plot_data)
    card.set_tool("move")
    card.plot.stroke_point_added.emit(StrokePoint(x=0, y=0, row_index=0, is_first=True))
    for x in np.linspace(-2, 2, 60):
        start_time = time.perf_counter()
        card.plot.stroke_point_added.emit(StrokePoint(x=x, y=0.3, row_index=None, is_first=False))
        event_loop.exec()
        QApplication.processEvents()  # Delivers the paint event.
        latencies_ms.append(1000 * (time.perf_counter() - start_time))
    driver.wait_until_idle()
    controller.plot_data_computed.disconnect(on_plot_data)
    print_latencies("Row drag", row_count, latencies_ms)


def time_train_command(path, target):
    start_time = time.perf_counter()
    command = [sys.executable, "-m", "svm_workbench", "train", path, "--target", target]
    subprocess.check_output(command)
    return time.perf_counter() - start_time


def time_search(driver, path, target):
    """Time "Find the best model" until the tuned model, and until its error estimate."""
    open_data_file(driver, path)
    sidebar = driver.window.sidebar
    driver.select_item(sidebar.data_panel.target_combo, target)
    with StallMonitor() as monitor:
        driver.click_widget(sidebar.search_button, wait=False)
        wait_until(lambda: driver.document.result.search)
        model_seconds = time.perf_counter() - monitor.start_time
        driver.wait_until_idle()
    command_cell = ""
    if monitor.elapsed_seconds < MAX_SECONDS_FOR_TRAIN_COMMAND:
        command_cell = f"{time_train_command(path, target):.1f}"
    print_row(
        path.name.split(".")[0],
        f"{len(driver.document.context.training_data.samples):,}",
        f"{model_seconds:.2g}",
        f"{monitor.elapsed_seconds:.2g}",
        f"{monitor.longest_stall_ms:.0f}",
        command_cell,
    )


def time_progressive_rendering(driver, model_label):
    """Time from selecting an instance-based model until each resolution of its boundary plot."""
    controller = driver.window.controller
    controller.table_loader.open_example("hyperbolas")
    driver.wait_until_idle()
    seconds_by_resolution = {}

    def on_plot_data(model_plot_data):
        if model_plot_data.result.final_fit.model.params.model_spec.is_instance_based:
            resolution = len(model_plot_data.plot_data.surface.class_regions)
            seconds_by_resolution.setdefault(resolution, time.perf_counter() - monitor.start_time)

    controller.plot_data_computed.connect(on_plot_data)
    with StallMonitor() as monitor:
        driver.select_item(driver.window.sidebar.model_panel.model_type_combo, model_label)
    controller.plot_data_computed.disconnect(on_plot_data)
    timings = ", ".join(
        f"{resolution} pixels {seconds:.2f} s"
        for resolution, seconds in seconds_by_resolution.items()
    )
    print(f"{model_label}: {timings}; longest stall {monitor.longest_stall_ms:.0f} ms")


def main(directory):
    os.environ["SVM_WORKBENCH_STATE"] = str(directory / "state")
    for label in ("First launch", "Later launch", "Later launch"):
        time_launch(label, {"XDG_CACHE_HOME": str(directory / "cache")})
    application = QApplication([])
    preload.start_engine_loading()
    driver = WindowDriver()
    # Discard unsaved changes without a prompt.
    driver.window.controller.confirm_discard = lambda on_confirmed: on_confirmed()
    for row_count in SLIDER_ROW_COUNTS:
        time_sliders(driver, write_rings_csv(directory, row_count), row_count)
    for row_count in DRAG_ROW_COUNTS:
        time_row_drag(driver, write_rings_csv(directory, row_count), row_count)
    print()
    print_header(
        "Find the best model",
        "Rows",
        "Model, s",
        "Error estimate, s",
        "Longest stall, ms",
        "`train`, s",
    )
    for file_name, target in SEARCH_DATASETS:
        time_search(driver, SHARED_DATA_DIRECTORY / file_name, target)
    for model_label in INSTANCE_BASED_MODELS:
        time_progressive_rendering(driver, model_label)
    driver.close()
    application.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        main(Path(temporary_directory))
