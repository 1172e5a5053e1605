"""The command-line arguments and error handling that `build.py` and `smoke.py` share."""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from build_config import REPOSITORY_ROOT
from targets import TARGETS_BY_NAME, Bundle


def parse_bundle_arguments(parser: argparse.ArgumentParser) -> tuple[Bundle, argparse.Namespace]:
    """Add the shared arguments to `parser`, and parse the command line.

    Parameters
    ----------
    parser : argparse.ArgumentParser
        Parser that already has the script's own arguments.

    Returns
    -------
    bundle : Bundle
        Paths of the selected target's build.
    arguments : argparse.Namespace
        All parsed arguments.
    """
    parser.add_argument("system", choices=TARGETS_BY_NAME, help="target platform")
    parser.add_argument(
        "--scratch",
        type=Path,
        default=REPOSITORY_ROOT / ".build",
        metavar="DIRECTORY",
        help="directory for intermediate files (default: .build)",
    )
    arguments = parser.parse_args()
    target = TARGETS_BY_NAME[arguments.system]
    if sys.platform not in target.host_platforms:
        expected = " or ".join(target.host_platforms)
        parser.error(f"target {target.name} requires host platform {expected}, got {sys.platform}")
    return Bundle(target, arguments.scratch.resolve() / target.name), arguments


@contextmanager
def exit_on_tool_error() -> Iterator[None]:
    """Exit with a message instead of a traceback if an external tool is missing or fails."""
    try:
        yield
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\nThe required tools are listed in docs/releasing.md.")
