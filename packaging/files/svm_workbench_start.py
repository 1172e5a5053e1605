"""Entry point of every launcher: isolates the environment and selects the precompiled solver."""

import os
import sys
from importlib import import_module
from pathlib import Path

# These variables configure other installations of the bundled libraries. The launchers start
# Python in isolated mode, which ignores its own variables.
_IGNORED_VARIABLE_PREFIXES = (
    "NUMBA_",
    "PYQTGRAPH_",
    "PYSIDE",
    "QT_PLUGIN_PATH",
    "QT_QPA_PLATFORM_PLUGIN_PATH",
)


def select_cpu_name() -> str:
    """Select the fastest precompiled variant of the solver that this CPU supports.

    Returns
    -------
    str
        One of the `cpu_names` in `packaging/targets.py`.
    """
    if sys.platform == "darwin":
        return "apple-m1"
    cpu_features = import_module("numpy._core._multiarray_umath").__cpu_features__
    return "x86-64-v3" if cpu_features["X86_V3"] else "x86-64-v2"


def main() -> int:
    """Prepare the process and run the command-line interface.

    Returns
    -------
    int
        Exit status.
    """
    for name in list(os.environ):
        if name.startswith(_IGNORED_VARIABLE_PREFIXES):
            del os.environ[name]
    os.environ.update(NUMBA_CPU_NAME=select_cpu_name(), NUMBA_CPU_FEATURES="")
    if sys.platform == "win32":
        # Subprocesses must start the interpreter, but the default is the launcher's path.
        sys.executable = str(Path(sys.prefix, "python.exe"))
    if sys.stdout is None or sys.stderr is None:  # A Windows process without a console.
        null_stream = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
        sys.stdout = null_stream
        sys.stderr = null_stream
    from svm_workbench.cli.main import main as run_command

    return run_command()


if __name__ == "__main__":
    sys.exit(main())
