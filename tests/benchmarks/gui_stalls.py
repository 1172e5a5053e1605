"""Measure each job's GUI-thread stalls and cancellation latency. Needs a display, such as Xvfb's.

uv run python -m tests.benchmarks.gui_stalls [numeric] [mixed] [sparse] [images] [million]
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QApplication

from svm_engine.comparison import method_comparison
from svm_engine.core.progress import ProgressMonitor
from svm_workbench.gui.files.copy_export_menu import MAX_COPIED_CELLS
from svm_workbench.jobs import preload
from tests.benchmarks.command_timing import measure_command
from tests.benchmarks.file_reading import make_mixed_frame
from tests.benchmarks.job_timer import JobTimer
from tests.benchmarks.markdown_table import print_header, print_row
from tests.support import SHARED_DATA_DIRECTORY, make_gaussian_classes
from tests.workbench.gui.window_driver import wait_until

ROW_COUNT = 100_000
MIXED_COLUMN_COUNT = 10


def make_separated_frame(row_count, feature_count, shift=0.0):
    """Return well-separated classes, so that the solver's time does not dominate."""
    X, y = make_gaussian_classes(row_count, feature_count, cluster_std=feature_count**0.5 / 5)
    return pd.DataFrame((X + shift).round(4)).add_prefix("x").assign(y=y)


def make_incomplete_frame(row_count):
    """Return well-separated classes with categories, dates and missing values."""
    frame = make_mixed_frame(row_count)
    frame["x0"] += 8 * (frame["y"] == "yes")
    frame["town"] = frame["town"].str[:6]
    return frame.assign(x1=frame["x1"].where(frame["x2"] < 1.5))


def get_tab_title(window, page):
    return window.tab_widget.tabText(window.tab_widget.pages.index(page))


def time_zoom(timer, label):
    view_box = timer.window.model_page.boundary_card.plot.view_box

    def zoom_in(_):
        view_box.scaleBy((0.85, 0.85))
        view_box.sigRangeChangedManually.emit([True, True])

    timer.time_gesture(f"{label}: zoom", zoom_in, range(20))


def time_tabs_and_views(timer, label):
    window = timer.window
    controller = timer.controller
    for page in (
        window.evaluation_panel,
        window.explain_panel,
        window.details_panel,
        window.features_panel,
        window.columns_panel,
        window.table_panel,
        window.history_panel,
    ):
        timer.time_tab(f"{label}: {get_tab_title(window, page)} tab", page)
    window.tab_widget.show_page(window.evaluation_panel)
    thresholds = np.linspace(-1, 1, 30)
    timer.time_gesture(f"{label}: drag the threshold", controller.set_threshold, thresholds)
    window.tab_widget.show_page(window.model_page)
    timer.time_job(f"{label}: undo", controller.document.undo_stack.undo)
    timer.time_job(f"{label}: slice", partial(controller.set_view, is_sliced=True))
    time_zoom(timer, label)
    timer.time_job(
        f"{label}: all predictors at once", partial(controller.set_view, is_sliced=False)
    )


def time_selection_actions(timer, label):
    """Select a quadrant of the boundary plot, and time the jobs that involve the selection."""
    window = timer.window
    row_actions = window.row_actions
    pinned_card = window.model_page.pinned_card
    plot = window.model_page.boundary_card.plot
    viewport_rect = plot.viewport().rect()

    def select_quadrant():
        selection = plot.find_rows_between(viewport_rect.center(), viewport_rect.topRight())
        plot.rows_selected.emit(selection, False)

    timer.time_job(f"{label}: box selection", select_quadrant)
    for page in (window.table_panel, window.details_panel, window.evaluation_panel):
        timer.time_tab(f"{label}: {get_tab_title(window, page)} tab, with the selection", page)
    timer.time_write(
        f"{label}: export the selection", row_actions.export_selected_action.trigger, "selected.csv"
    )
    window.tab_widget.show_page(window.model_page)
    timer.time_job(f"{label}: exclude the selection", row_actions.exclude_action.trigger)
    timer.time_job(f"{label}: include the selection", row_actions.include_action.trigger)
    timer.time_job(f"{label}: pin the model", pinned_card.pin_model)
    timer.time_gesture(
        f"{label}: dark theme, then light", window.theme_manager.select_theme, ("dark", "light")
    )
    pinned_card.unpin_model()
    row_actions.clear_selection_action.trigger()
    timer.time_tab(f"{label}: Demonstrations tab", window.demos_panel)
    window.tab_widget.show_page(window.model_page)


def time_save(timer, label, file_name):
    """Return the path of the saved project."""
    save_project = timer.window.project_file_controller.save_project_as
    return timer.time_write(label, save_project, file_name, is_cancellable=False)


def time_exports(timer):
    export_report = timer.window.export_controller.export_report
    export_model = timer.window.export_controller.export_model
    timer.time_write("HTML report", export_report, "report.html")
    timer.time_write("PDF report", export_report, "report.pdf")
    timer.time_write("LIBSVM model", partial(export_model, ".model", "Model"), "libsvm.model")
    timer.time_write("Python script, with its data", partial(export_model, ".py", "Script"), "s.py")


def time_prediction(timer, label, input_path, output_name):
    """Return the path of the saved predictions."""
    panel = timer.window.predict_panel
    start_prediction = partial(panel.set_source, input_path)
    timer.time_tab(f"{label}: predict {ROW_COUNT:,} rows", panel, start_prediction)
    save_label = f"{label}: save the predictions as {Path(output_name).suffix}"
    return timer.time_write(save_label, panel.save_button.click, output_name)


def time_predict_command(label, project_path, input_path):
    output_path = input_path.with_name("out.csv")
    _, seconds, peak_megabytes = measure_command(
        "predict", project_path, input_path, "--out", output_path
    )
    print_row(f"`predict`, {label}, in {peak_megabytes:.0f} MB", f"{seconds:.1f}", "", "")


def time_comparison(timer):
    """Cancel during the SVM searches, which take minutes, and then compare without them."""
    window = timer.window
    stages = [""]
    timer.controller.progress_reported.connect(lambda progress: stages.append(progress.stage))
    timer.time_search(
        "Compare, cancelled during an SVM search", window.compare_models, run_to_completion=False
    )
    cancel_triggers = [lambda name=name: name in stages[-1] for name in ("k-NN", "CART", "Neural")]
    with patch.object(method_comparison, "KERNELS", {}):
        timer.time_search(
            "Compare the other methods", window.compare_models, cancel_triggers=cancel_triggers
        )
    show_boundaries = partial(window.compare_panel.tab_widget.setCurrentIndex, 1)
    timer.time_job("Compare: boundaries", show_boundaries)


def copy_table(window):
    QApplication.clipboard().clear()
    window.copy_export_menu.copy_table(window.table_panel.table_view)
    wait_until(QApplication.clipboard().ownsClipboard)


def run_numeric_scenario(timer):
    window = timer.window
    training_path = timer.write_csv("numeric.csv", make_separated_frame(ROW_COUNT, 50))
    timer.time_open(f"Open {ROW_COUNT:,} × 50", training_path)
    time_tabs_and_views(timer, "Numeric")
    time_selection_actions(timer, "Numeric")
    project_path = time_save(timer, "Save the project", "numeric.svmproj")
    open_project = partial(window.project_file_controller.open_project, project_path)
    timer.time_cancellable_job("Open the project", open_project)
    time_exports(timer)
    shifted_path = timer.write_csv("shifted.csv", make_separated_frame(ROW_COUNT, 50, shift=0.5))
    time_prediction(timer, "Numeric", shifted_path, "predictions.csv")
    timer.time_tab("Dataset shift tab", window.shift_panel)
    time_predict_command(f"{ROW_COUNT:,} × 50", project_path, shifted_path)
    window.tab_widget.show_page(window.model_page)
    timer.time_search(
        "Find the best model, cancelled", window.find_best_model, run_to_completion=False
    )
    time_comparison(timer)


def run_mixed_scenario(timer):
    window = timer.window
    import_controller = window.import_controller
    path = timer.write_csv("mixed.csv", make_incomplete_frame(ROW_COUNT))
    window.tab_widget.show_page(window.model_page)
    QApplication.clipboard().setText(path.read_text())
    # With a saved project open, pasted rows would be predicted instead of opened.
    import_controller.is_prediction_mode = lambda: False
    timer.time_cancellable_job(
        f"Paste {ROW_COUNT:,} mixed rows", import_controller.paste_from_clipboard
    )
    time_tabs_and_views(timer, "Mixed")
    workbook_path = time_prediction(timer, "Mixed", path, "predictions.xlsx")
    window.tab_widget.show_page(window.model_page)
    timer.time_open("Open that workbook", workbook_path)
    largest_copyable_frame = make_incomplete_frame(MAX_COPIED_CELLS // MIXED_COLUMN_COUNT)
    import_controller.open_paths([timer.write_csv("copied.csv", largest_copyable_frame)])
    wait_until(timer.is_idle)
    timer.time_job(f"Copy {MAX_COPIED_CELLS:,} cells", partial(copy_table, window))


def run_sparse_scenario(timer):
    timer.time_open("Open sector, 6,412 × 55,197", SHARED_DATA_DIRECTORY / "bench/sector.scale.gz")


def run_images_scenario(timer):
    panel = timer.window.images_panel
    timer.time_open("Open 11,272 digits", SHARED_DATA_DIRECTORY / "seeds/mnist58_all.csv.gz")
    timer.time_tab("Digits: Images tab", panel)
    scroll_bar = panel.list_view.verticalScrollBar()
    timer.time_gesture("Digits: scroll 20 pages", scroll_bar.setValue, range(0, 10_000, 500))


def run_million_scenario(timer):
    window = timer.window
    row_count = 10 * ROW_COUNT
    label = f"{row_count:,} rows"
    large_path = timer.write_csv("million.csv", make_separated_frame(row_count, 10))
    timer.time_open(f"Open {row_count:,} × 10", large_path)
    time_selection_actions(timer, label)
    time_zoom(timer, label)
    window.tab_widget.show_page(window.table_panel)
    scroll_bar = window.table_panel.table_view.verticalScrollBar()
    scroll_positions = np.random.default_rng(0).integers(row_count, size=30).tolist()
    timer.time_gesture(f"{label}: scroll 30 pages", scroll_bar.setValue, scroll_positions)
    time_save(timer, f"{label}: save the project", "million.svmproj")
    timer.time_open("Open 500 × 10", timer.write_csv("small.csv", make_separated_frame(500, 10)))
    project_path = time_save(timer, "500 rows: save the project", "small.svmproj")
    time_predict_command(f"{row_count:,} × 10 with a 500-row model", project_path, large_path)


SCENARIOS = {
    "numeric": run_numeric_scenario,
    "mixed": run_mixed_scenario,
    "sparse": run_sparse_scenario,
    "images": run_images_scenario,
    "million": run_million_scenario,
}


def main(*scenario_names):
    with tempfile.TemporaryDirectory() as directory:
        os.environ["SVM_WORKBENCH_STATE"] = str(Path(directory, "state"))
        application = QApplication.instance() or QApplication([])
        timer = JobTimer(Path(directory))
        preload.wait_for_solver(ProgressMonitor())
        print_header("Job", "Seconds", "Longest stall, ms", "Longest cancellation, ms")
        for name in scenario_names or SCENARIOS:
            SCENARIOS[name](timer)
        timer.driver.close()
        application.quit()


if __name__ == "__main__":
    main(*sys.argv[1:])
