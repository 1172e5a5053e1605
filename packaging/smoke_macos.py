"""Smoke test of the macOS disk image."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from macos_installer import APP_DIRECTORY_NAME
from subprocesses import run_command, run_with_pipes
from targets import Bundle


def run_macos_smoke_test(bundle: Bundle) -> None:
    """Copy the app out of the disk image, run its self-test and verify its signature.

    Parameters
    ----------
    bundle : Bundle
        Paths of the build whose installer is tested.
    """
    image_path = bundle.target.get_installer_path(".dmg")
    with TemporaryDirectory(suffix=" Zoë") as temporary_directory:
        mount_point = Path(temporary_directory, "volume")
        app_directory = Path(temporary_directory, APP_DIRECTORY_NAME)
        run_command("hdiutil", "attach", "-nobrowse", "-mountpoint", mount_point, image_path)
        try:
            shutil.copytree(mount_point / APP_DIRECTORY_NAME, app_directory, symlinks=True)
        finally:
            run_command("hdiutil", "detach", mount_point)
        launcher_path = app_directory / "Contents/MacOS/svm-workbench"
        for qt_platform in ("cocoa", "offscreen"):
            run_with_pipes([launcher_path, "--self-test"], {"QT_QPA_PLATFORM": qt_platform})
        # Fails if running the app added or modified a file in it.
        run_command("codesign", "--verify", "--deep", "--strict", app_directory)
