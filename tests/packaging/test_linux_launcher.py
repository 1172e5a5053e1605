"""The shell script that starts the bundled interpreter on Linux."""

import shutil
import subprocess
import sys

import pytest

from build_config import FILES_DIRECTORY
from targets import LINUX


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux")
def test_launcher_resolves_symlink_and_forwards_arguments(tmp_path):
    install_directory = tmp_path / "Zoë’s tools"
    fake_interpreter = install_directory / "runtime" / LINUX.interpreter_path
    fake_interpreter.parent.mkdir(parents=True)
    fake_interpreter.write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    fake_interpreter.chmod(0o755)
    launcher_path = shutil.copy(FILES_DIRECTORY / "linux/svm-workbench", install_directory)
    symlink_path = tmp_path / "link"
    symlink_path.symlink_to(launcher_path)
    output = subprocess.check_output([symlink_path, "a b.csv"], cwd="/", text=True)
    arguments = output.splitlines()
    assert "-I" in arguments
    assert arguments[-1] == "a b.csv"
