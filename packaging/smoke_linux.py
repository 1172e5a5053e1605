"""Smoke test of the Linux installers, in a minimal Debian chroot without Python. Requires root."""

import os
from pathlib import Path

from file_operations import remove_path
from subprocesses import Command, run_command, run_with_pipes
from targets import Bundle

_USER_NAME = "Zoë van Dijk"
_USER_ID = 1500
_HOME_DIRECTORY = f"/home/{_USER_NAME}"
_EXTRACTION_DIRECTORY = "/opt/Mes outils préférés"
# Each of these breaks the application unless the launcher ignores it.
_CONFLICTING_VARIABLES = (
    "PYTHONHOME=/nonexistent",
    "PYTHONPATH=/nonexistent",
    "QT_PLUGIN_PATH=/nonexistent",
    "NUMBA_DISABLE_JIT=1",
    "PYQTGRAPH_QT_LIB=PyQt5",
)
_RUN_AS_USER_PREFIX = (
    *("setpriv", f"--reuid={_USER_ID}", f"--regid={_USER_ID}", "--clear-groups"),
    *("env", f"HOME={_HOME_DIRECTORY}", f"USER={_USER_NAME}", "LANG=C.UTF-8"),
    *_CONFLICTING_VARIABLES,
)


def run_linux_smoke_test(bundle: Bundle) -> None:
    """Test the .deb, the archive, and the archive on an emulated CPU without AVX.

    Parameters
    ----------
    bundle : Bundle
        Paths of the build whose installers are tested.
    """
    if os.geteuid() != 0:
        raise SystemExit(f"This test uses chroot and must run as root, got UID {os.geteuid()}.")
    chroot_directory = _create_chroot(bundle.build_directory)
    _test_deb(chroot_directory, bundle.target.get_installer_path(".deb"))
    _test_archive(chroot_directory, bundle.target.get_installer_path(".tar.xz"))
    extraction_directory = _get_host_path(chroot_directory, _EXTRACTION_DIRECTORY)
    runtime_directory = extraction_directory / "svm-workbench/runtime"
    _test_without_avx(runtime_directory / bundle.target.interpreter_path)


def _get_host_path(chroot_directory: Path, guest_path: str) -> Path:
    return chroot_directory / guest_path.removeprefix("/")


def _create_chroot(build_directory: Path) -> Path:
    """Return a new copy of the base system, which is bootstrapped once and then cached."""
    cache_directory = build_directory / "debian"
    chroot_directory = build_directory / "chroot"
    if not cache_directory.exists():
        remove_path(chroot_directory)
        run_command("debootstrap", "--variant=minbase", "bookworm", chroot_directory)
        chroot_directory.rename(cache_directory)
    remove_path(chroot_directory)
    run_command("cp", "--archive", cache_directory, chroot_directory)
    run_command("cp", "--dereference", "/etc/resolv.conf", "/etc/hosts", chroot_directory / "etc")
    with (chroot_directory / "etc/passwd").open("a", encoding="utf-8") as passwd_file:
        print(f"{_USER_NAME}:x:{_USER_ID}:{_USER_ID}::{_HOME_DIRECTORY}:/bin/sh", file=passwd_file)
    home_directory = _get_host_path(chroot_directory, _HOME_DIRECTORY)
    run_command("install", "--directory", f"--owner={_USER_ID}", home_directory)
    run_command("install", "--directory", "--mode=1777", chroot_directory / "dev/shm")
    return chroot_directory


def _get_chroot_prefix(chroot_directory: Path, *unshare_options: str) -> Command:
    """Return a command prefix. Its namespaces ensure that no mount or process outlives it."""
    return [
        *("unshare", "--pid", "--fork", f"--mount-proc={chroot_directory}/proc", *unshare_options),
        *("chroot", chroot_directory),
    ]


def _run_shell_script(chroot_directory: Path, script: str) -> None:
    extra_env = {"DEBIAN_FRONTEND": "noninteractive", "LC_ALL": "C.UTF-8"}
    run_with_pipes([*_get_chroot_prefix(chroot_directory), "sh", "-ec", script], extra_env)


def _test_deb(chroot_directory: Path, deb_path: Path) -> None:
    run_command("cp", deb_path, chroot_directory / "tmp/package.deb")
    _run_shell_script(
        chroot_directory,
        """apt-get update -qq
        desktop_packages="shared-mime-info desktop-file-utils"
        apt-get install -qq --no-install-recommends /tmp/package.deb $desktop_packages >/dev/null
        if command -v python3 || command -v cc; then exit 1; fi
        desktop-file-validate /usr/share/applications/svm-workbench.desktop
        grep 'x-svm-workbench-project:.*svmproj' /usr/share/mime/globs2
        grep x-svm-workbench-project=svm-workbench /usr/share/applications/mimeinfo.cache""",
    )
    # Xvfb runs on the host. In the chroot, its dependencies would mask any that the .deb omits.
    command = [
        *("xvfb-run", "--auto-servernum", "--server-args=-ac -screen 0 1440x900x24"),
        *_get_chroot_prefix(chroot_directory),
        *_RUN_AS_USER_PREFIX,
        *("svm-workbench", "--self-test"),
    ]
    run_with_pipes(command, {"QT_QPA_PLATFORM": "xcb"})
    _run_shell_script(
        chroot_directory, "dpkg --remove svm-workbench; test ! -e /usr/lib/svm-workbench"
    )


def _test_archive(chroot_directory: Path, archive_path: Path) -> None:
    """Run the self-test from a read-only directory, without a display or a network."""
    extraction_directory = _get_host_path(chroot_directory, _EXTRACTION_DIRECTORY)
    extraction_directory.mkdir()
    run_command("tar", "--extract", "--file", archive_path, "-C", extraction_directory)
    command = [
        *_get_chroot_prefix(chroot_directory, "--net"),
        *_RUN_AS_USER_PREFIX,
        *(f"{_EXTRACTION_DIRECTORY}/svm-workbench/svm-workbench", "--self-test"),
    ]
    run_with_pipes(command, {"QT_QPA_PLATFORM": "offscreen"})


def _test_without_avx(interpreter_path: Path) -> None:
    """Run the interpreter directly, because QEMU's emulation ends at the launcher's exec."""
    command: Command = [
        *("qemu-x86_64", "-cpu", "Nehalem"),
        *("-U", "OPENBLAS_CORETYPE"),  # If set, this variable describes the host's CPU.
        interpreter_path,
        *("-IBm", "svm_workbench_start", "--self-test"),
    ]
    run_with_pipes(command, {"QT_QPA_PLATFORM": "offscreen"})
