"""Background import of the engine, and compilation of the solver on first launch."""

import atexit
import gc
import subprocess
import sys
import time
from importlib import import_module
from threading import Event, Lock, Thread, main_thread

from svm_engine.core.progress import ProgressMonitor
from svm_engine.solver.compiled_cache import get_ready_marker_path

# One thread imports them all, because concurrent imports can see a partially initialized package.
_ENGINE_MODULES = (
    "svm_engine.io.loading",
    "svm_engine.datasets",
    "svm_engine.signals",
    "svm_engine.signals.import_summary",
    "svm_engine.signals.prediction_input",
    "svm_engine.pipeline.analysis_pipeline",
    "svm_engine.plot_data.boundary",
    "svm_engine.plot_data.residuals",
    "svm_engine.reporting.summary_text",
    "svm_engine.reporting.diagnostics",
    "svm_engine.pipeline.threshold",
    "svm_engine.inspection.evaluation",
    "svm_engine.inspection.permutation_importance",
    "svm_engine.inspection.learning_curve",
    "svm_engine.inspection.slack",
    "svm_engine.plot_data.feature_map_demo",
    "svm_engine.inspection.validation_curve",
    "svm_engine.prediction.batch_prediction",
)
# These import scikit-learn, which is slow to import and not needed for the first model.
_DEFERRED_MODULES = (
    "sklearn.datasets",
    "svm_engine.comparison.method_comparison",
    "svm_workbench.project_file.archive",
)
_DEFERRED_IMPORT_DELAY_SECONDS = 0.15  # Lets the first fit run before imports compete for the GIL.
_POLL_INTERVAL_SECONDS = 0.02

_start_lock = Lock()  # Acquired by the first call of start_engine_loading, and never released.
_engine_imported = Event()
_deferred_imported = Event()
_compiler_started = Event()
_solver_ready = Event()


def start_engine_loading() -> None:
    """Start the loader thread, unless it has been started before."""
    if _start_lock.acquire(blocking=False):
        Thread(target=_load_engine, name="svm-start-up", daemon=True).start()


def wait_for_engine(monitor: ProgressMonitor, *, include_deferred: bool = False) -> None:
    """Block until the engine is imported. Comparisons and project files need `include_deferred`."""
    start_engine_loading()
    event = _deferred_imported if include_deferred else _engine_imported
    while not event.wait(_POLL_INTERVAL_SECONDS):
        monitor.raise_if_cancelled()


def wait_for_solver(monitor: ProgressMonitor) -> None:
    """Block until the solver is compiled and loaded."""
    start_engine_loading()
    while not _solver_ready.wait(_POLL_INTERVAL_SECONDS):
        monitor.raise_if_cancelled()
        if _compiler_started.is_set():
            stage = "Building the solver for this computer (first launch only)"
            monitor.create_subtask(0, 0, stage).report_progress(0)


def _load_engine() -> None:
    """Set all the events even on failure, so that the job that needs the module reports it."""
    try:
        compiler = None if get_ready_marker_path().exists() else _start_compiler()
        _import_modules(_ENGINE_MODULES, _engine_imported)
        if compiler:
            _import_modules(_DEFERRED_MODULES, _deferred_imported)
            compiler.wait()
        import_module("svm_engine.solver.warm_up").warm_up()
        _solver_ready.set()
        time.sleep(_DEFERRED_IMPORT_DELAY_SECONDS)
        _import_modules(_DEFERRED_MODULES, _deferred_imported)
    except RuntimeError:
        # Importing `concurrent.futures` raises this if the application has already quit.
        if main_thread().is_alive():
            raise
    finally:
        for event in (_engine_imported, _solver_ready, _deferred_imported):
            event.set()


def _import_modules(module_names: tuple[str, ...], finished: Event) -> None:
    for name in module_names:
        import_module(name)
        gc.freeze()  # Otherwise every full collection would stall the GUI to scan these objects.
    finished.set()


def _start_compiler() -> subprocess.Popen[bytes]:
    """Compile in a subprocess, because compiling holds the GIL that the GUI thread needs."""
    _compiler_started.set()
    command = [sys.executable, "-P", "-m", "svm_engine.solver.warm_up"]
    compiler = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    atexit.register(compiler.kill)
    return compiler
