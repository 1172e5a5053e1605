"""Location of the disk cache of compiled code. Does not import Numba, so it loads quickly."""

import hashlib
import sys
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

# Only an installer's build creates this directory.
BUNDLED_CACHE_DIRECTORY = Path(__file__).with_name("compiled")


def get_cache_directory() -> Path:
    """Return the bundled cache, or else a user directory keyed by every solver source file.

    Numba checks only the file that defines a function, and would run stale code after a change
    to one of its callees.
    """
    if BUNDLED_CACHE_DIRECTORY.is_dir():
        return BUNDLED_CACHE_DIRECTORY
    source_paths = sorted(Path(__file__).parent.glob("*.py"))
    modification_times = [(str(path), path.stat().st_mtime_ns) for path in source_paths]
    key = repr((modification_times, sys.version, version("numba"))).encode()
    digest = hashlib.sha256(key).hexdigest()[:16]
    return user_cache_path("svm-workbench", appauthor=False) / "solver" / digest


def get_ready_marker_path() -> Path:
    """Return the path of the file that exists once every function has been compiled."""
    return get_cache_directory() / "ready"
