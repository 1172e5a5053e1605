"""Install, exercise and uninstall the installers in dist/. See docs/releasing.md."""

import argparse
import sys

from build_config import REPOSITORY_ROOT
from cli_arguments import exit_on_tool_error, parse_bundle_arguments
from smoke_linux import run_linux_smoke_test
from smoke_macos import run_macos_smoke_test
from subprocesses import run_with_pipes
from targets import LINUX, MACOS, WINDOWS, Bundle
from wine_prefix import WinePrefix


def _run_windows_smoke_test(bundle: Bundle) -> None:
    """Run `smoke_windows.py` in a subprocess, because it requires a Windows interpreter."""
    script_path = REPOSITORY_ROOT / "packaging/smoke_windows.py"
    setup_path = bundle.target.get_installer_path("-setup.exe")
    if sys.platform == "win32":
        run_with_pipes([sys.executable, script_path, setup_path], {})
    else:
        with WinePrefix(bundle) as wine:
            wine.run_command([bundle.interpreter_path, "-B", "-Xutf8", script_path, setup_path], {})


_SMOKE_TESTS = {
    LINUX: run_linux_smoke_test,
    WINDOWS: _run_windows_smoke_test,
    MACOS: run_macos_smoke_test,
}


def main() -> None:
    """Run the smoke test of the selected platform."""
    bundle, _ = parse_bundle_arguments(argparse.ArgumentParser(description=__doc__))
    with exit_on_tool_error():
        bundle.build_directory.mkdir(parents=True, exist_ok=True)
        _SMOKE_TESTS[bundle.target](bundle)
    print("The smoke test passed.")


if __name__ == "__main__":
    main()
