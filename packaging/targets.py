"""The target platforms, and the directory layout of a build for one of them."""

from dataclasses import dataclass
from pathlib import Path

from build_config import APP_VERSION, DIST_DIRECTORY, MIN_GLIBC_VERSION, PYTHON_VERSION


@dataclass(frozen=True, kw_only=True)
class Target:
    """An operating system and architecture that has an installer.

    Attributes
    ----------
    name : str
        Name on the command line and in installer file names.
    host_platforms : tuple of str
        Values of `sys.platform` on which the installer can be built and tested.
    conda_platform : str
        Value for ``micromamba --platform``.
    wheel_platform : str
        Value for ``uv --python-platform``.
    interpreter_path : str
        Python executable, relative to the runtime directory.
    stdlib_path : str
        Standard library, relative to the runtime directory.
    cpu_names : tuple of str
        LLVM CPU names to compile the solver for. `files/svm_workbench_start.py` selects one.
    """

    name: str
    host_platforms: tuple[str, ...]
    conda_platform: str
    wheel_platform: str
    interpreter_path: str
    stdlib_path: str
    cpu_names: tuple[str, ...]

    def get_installer_path(self, suffix: str) -> Path:
        """Return the path of one of this target's installers.

        Parameters
        ----------
        suffix : str
            End of the file name, such as ``".deb"``.

        Returns
        -------
        Path
            A path in `DIST_DIRECTORY`.
        """
        return DIST_DIRECTORY / f"svm-workbench-{APP_VERSION}-{self.name}{suffix}"


_X86_CPU_NAMES = ("x86-64-v2", "x86-64-v3")

LINUX = Target(
    name="linux",
    host_platforms=("linux",),
    conda_platform="linux-64",
    wheel_platform=f"x86_64-manylinux_{MIN_GLIBC_VERSION.replace('.', '_')}",
    interpreter_path=f"bin/python{PYTHON_VERSION}",
    stdlib_path=f"lib/python{PYTHON_VERSION}",
    cpu_names=_X86_CPU_NAMES,
)
WINDOWS = Target(
    name="windows",
    host_platforms=("win32", "linux"),
    conda_platform="win-64",
    wheel_platform="x86_64-pc-windows-msvc",
    interpreter_path="python.exe",
    stdlib_path="Lib",
    cpu_names=_X86_CPU_NAMES,
)
MACOS = Target(
    name="macos",
    host_platforms=("darwin",),
    conda_platform="osx-arm64",
    wheel_platform="aarch64-apple-darwin",
    interpreter_path=f"bin/python{PYTHON_VERSION}",
    stdlib_path=f"lib/python{PYTHON_VERSION}",
    cpu_names=("apple-m1",),
)
TARGETS_BY_NAME = {target.name: target for target in (LINUX, WINDOWS, MACOS)}


@dataclass(frozen=True)
class Bundle:
    """The directory tree that an installer contains, and the paths used to build it.

    Attributes
    ----------
    target : Target
        Platform that the bundle runs on.
    build_directory : Path
        Directory for the intermediate files of this target only.
    """

    target: Target
    build_directory: Path

    @property
    def root_directory(self) -> Path:
        """The top of the installed tree."""
        return self.build_directory / "bundle"

    @property
    def conda_prefix(self) -> Path:
        """The complete conda environment, of which the runtime is a subset."""
        return self.build_directory / "conda"

    @property
    def runtime_directory(self) -> Path:
        """The prefix of the bundled Python."""
        return self.root_directory / "runtime"

    @property
    def interpreter_path(self) -> Path:
        """The bundled Python executable."""
        return self.runtime_directory / self.target.interpreter_path

    @property
    def stdlib_directory(self) -> Path:
        """The bundled standard library."""
        return self.runtime_directory / self.target.stdlib_path

    @property
    def site_packages(self) -> Path:
        """The directory that the wheels are installed in."""
        return self.stdlib_directory / "site-packages"

    @property
    def licence_directory(self) -> Path:
        """The directory with one subdirectory of licence files per component."""
        return self.root_directory / "licences"
