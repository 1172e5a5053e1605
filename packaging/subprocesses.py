"""Run external commands, and raise an exception if they fail."""

import os
import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

type Command = Sequence[str | Path]
type CommandRunner = Callable[[Command, Mapping[str, str]], None]


def run_command(
    *command: str | Path, cwd: Path | None = None, extra_env: Mapping[str, str] | None = None
) -> None:
    """Run a command that inherits this process's standard streams.

    Parameters
    ----------
    *command : str or Path
        Executable and arguments.
    cwd : Path, optional
        Working directory.
    extra_env : mapping of str to str, optional
        Variables to add to the environment.

    Raises
    ------
    subprocess.CalledProcessError
        If the exit status is not 0.
    """
    subprocess.run(command, cwd=cwd, env={**os.environ, **(extra_env or {})}, check=True)


def run_with_pipes(command: Command, extra_env: Mapping[str, str]) -> None:
    """Run a command with pipes as its standard streams, then print its output.

    Python cannot start under Wine with other kinds of stream.

    Parameters
    ----------
    command : sequence of str or Path
        Executable and arguments.
    extra_env : mapping of str to str
        Variables to add to the environment.

    Raises
    ------
    subprocess.CalledProcessError
        If the exit status is not 0.
    """
    result = subprocess.run(
        command,
        env={**os.environ, **extra_env},
        input="",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    print(result.stdout, end="", flush=True)
    result.check_returncode()
