"""Build the installers of one platform into dist/. See docs/releasing.md."""

import argparse
import sys

from build_config import DIST_DIRECTORY
from cli_arguments import exit_on_tool_error, parse_bundle_arguments
from linux_installer import build_linux_installers
from macos_installer import build_macos_installers
from targets import LINUX, MACOS, WINDOWS
from windows_installer import build_windows_installers

_BUILD_FUNCTIONS = {
    LINUX: build_linux_installers,
    WINDOWS: build_windows_installers,
    MACOS: build_macos_installers,
}
_MAX_INSTALLER_SIZE_MB = 150


def main() -> None:
    """Build the installers, print their sizes and enforce the size limit."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="use minimal compression and skip the size limit"
    )
    bundle, arguments = parse_bundle_arguments(parser)
    with exit_on_tool_error():
        bundle.build_directory.mkdir(parents=True, exist_ok=True)
        DIST_DIRECTORY.mkdir(exist_ok=True)
        installer_paths = _BUILD_FUNCTIONS[bundle.target](bundle, quick=arguments.quick)
    sizes_mb = {path: path.stat().st_size / 1e6 for path in installer_paths}
    for path, size_mb in sizes_mb.items():
        print(f"{path}: {size_mb:.1f} MB")
    largest_mb = max(sizes_mb.values())
    if largest_mb > _MAX_INSTALLER_SIZE_MB and not arguments.quick:
        sys.exit(
            f"Installer size must be at most {_MAX_INSTALLER_SIZE_MB} MB, got {largest_mb:.1f} MB."
        )


if __name__ == "__main__":
    main()
