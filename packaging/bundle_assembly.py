"""The steps that all installers share: install Python and the locked wheels, then precompile."""

import json
import shutil
from pathlib import Path

from build_config import (
    FILES_DIRECTORY,
    MIN_GLIBC_VERSION,
    MIN_MACOS_VERSION,
    PYTHON_VERSION,
    PYTHON_VERSION_NODOT,
    REPOSITORY_ROOT,
)
from file_operations import remove_path
from licences import CondaRecord, collect_licences
from pruning import EXCLUDED_CONDA_PACKAGES, prune_bundle
from subprocesses import CommandRunner, run_command, run_with_pipes
from targets import Bundle

# The build string selects the interpreter with the GIL. Free-threaded builds end in "t".
_PYTHON_MATCH_SPEC = f"python={PYTHON_VERSION}.*=*_cp{PYTHON_VERSION_NODOT}"


def assemble_bundle(bundle: Bundle) -> None:
    """Create the bundle's directory tree. No target code runs, so this works on any host.

    Parameters
    ----------
    bundle : Bundle
        Bundle to create. An existing tree is replaced.
    """
    remove_path(bundle.root_directory)
    conda_records = [
        record
        for record in _create_conda_environment(bundle)
        if record["name"] not in EXCLUDED_CONDA_PACKAGES
    ]
    for record in conda_records:
        _copy_conda_package(bundle, record)
    _install_wheels(bundle)
    shutil.copy(FILES_DIRECTORY / "svm_workbench_start.py", bundle.site_packages)
    collect_licences(bundle, conda_records)
    prune_bundle(bundle)


def precompile_bundle(bundle: Bundle, runner: CommandRunner = run_with_pipes) -> None:
    """Write the bytecode and Numba caches, which the read-only installation cannot write.

    Parameters
    ----------
    bundle : Bundle
        An assembled bundle.
    runner : callable, default=run_with_pipes
        Runs a target executable, given the command and extra environment variables.
    """

    def run_module(*arguments: str | Path, **extra_env: str) -> None:
        runner([bundle.interpreter_path, "-I", "-B", "-m", *arguments], extra_env)

    # Installers do not preserve modification times, which would invalidate default bytecode.
    options = ("-qf", "-j0", "--invalidation-mode=unchecked-hash")
    run_module("compileall", *options, "-s", bundle.root_directory, bundle.stdlib_directory)
    cache_directory = bundle.site_packages / "svm_engine/solver/compiled"
    cache_directory.mkdir()
    for cpu_name in bundle.target.cpu_names:
        # The solver treats its cache as read-only while this marker file exists.
        (cache_directory / "ready").unlink(missing_ok=True)
        run_module("svm_engine.solver.warm_up", NUMBA_CPU_NAME=cpu_name, NUMBA_CPU_FEATURES="")


def _create_conda_environment(bundle: Bundle) -> list[CondaRecord]:
    """Return the metadata record of each installed package."""
    remove_path(bundle.conda_prefix)
    run_command(
        *("micromamba", "create", "--quiet", "--yes", "--prefix", bundle.conda_prefix),
        *("--override-channels", "--channel", "conda-forge"),
        *("--platform", bundle.target.conda_platform),
        # Libraries read configuration under this prefix, so only root may be able to create it.
        *("--relocate-prefix", "/usr/lib/svm-workbench/runtime"),
        _PYTHON_MATCH_SPEC,
        extra_env={
            "CONDA_OVERRIDE_GLIBC": MIN_GLIBC_VERSION,
            "CONDA_OVERRIDE_OSX": MIN_MACOS_VERSION,
        },
    )
    record_paths = sorted(bundle.conda_prefix.glob("conda-meta/*.json"))
    return [json.loads(path.read_bytes()) for path in record_paths]


def _copy_conda_package(bundle: Bundle, record: CondaRecord) -> None:
    for relative_path in record["files"]:
        source = bundle.conda_prefix / relative_path
        destination = bundle.runtime_directory / relative_path
        if source.is_file():
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, destination, follow_symlinks=False)


def _install_wheels(bundle: Bundle) -> None:
    requirements_path = bundle.build_directory / "requirements.txt"
    wheel_directory = bundle.build_directory / "wheel"
    run_command(
        *("uv", "export", "-q", "--locked", "--no-dev", "--no-emit-project"),
        *("-o", requirements_path),
        cwd=REPOSITORY_ROOT,
    )
    run_command(
        "uv", "build", "-q", "--wheel", "--clear", "--out-dir", wheel_directory, cwd=REPOSITORY_ROOT
    )
    _run_pip_install(bundle, "--require-hashes", "-r", requirements_path)
    _run_pip_install(bundle, *wheel_directory.glob("*.whl"))


def _run_pip_install(bundle: Bundle, *arguments: str | Path) -> None:
    run_command(
        *("uv", "pip", "install", "-q", "--no-deps", "--no-compile-bytecode", *arguments),
        *("--target", bundle.site_packages, "--link-mode", "copy"),
        *("--python-version", PYTHON_VERSION, "--python-platform", bundle.target.wheel_platform),
        extra_env={"MACOSX_DEPLOYMENT_TARGET": MIN_MACOS_VERSION},
    )
