"""Build the .deb package and the portable archive, which contain the same bundle."""

import shutil
from pathlib import Path

import svm_resources
from build_config import FILES_DIRECTORY, MIN_GLIBC_VERSION
from bundle_assembly import assemble_bundle, precompile_bundle
from file_operations import remove_path, render_template
from icons import render_png
from licences import add_component_licences
from subprocesses import run_command
from targets import Bundle

_LINUX_FILES_DIRECTORY = FILES_DIRECTORY / "linux"
_PNG_ICON_SIZES = (48, 256)

# Qt requires these, many desktops lack them, and users of the archive may not have root access.
_XCB_LIBRARIES_BY_PACKAGE = {
    "libxcb-cursor0": "libxcb-cursor.so.0",
    "libxcb-icccm4": "libxcb-icccm.so.4",
    "libxcb-image0": "libxcb-image.so.0",
    "libxcb-keysyms1": "libxcb-keysyms.so.1",
    "libxcb-render-util0": "libxcb-render-util.so.0",
    "libxcb-util1": "libxcb-util.so.1",
}


def build_linux_installers(bundle: Bundle, *, quick: bool) -> list[Path]:
    """Build both Linux installers.

    Parameters
    ----------
    bundle : Bundle
        Paths of the build.
    quick : bool
        Whether to use the lowest compression level.

    Returns
    -------
    list of Path
        The .deb package and the .tar.xz archive.
    """
    assemble_bundle(bundle)
    _copy_xcb_libraries(bundle)
    shutil.copy(_LINUX_FILES_DIRECTORY / "svm-workbench", bundle.root_directory)
    precompile_bundle(bundle)
    package_root = _create_package_tree(bundle)
    xz_level = 0 if quick else 9
    deb_path = bundle.target.get_installer_path(".deb")
    archive_path = bundle.target.get_installer_path(".tar.xz")
    run_command(
        "dpkg-deb", "--root-owner-group", "-Zxz", f"-z{xz_level}", "--build", package_root, deb_path
    )
    run_command(
        *("tar", "--create", "--file", archive_path, "--owner=0", "--group=0", "--sort=name"),
        f"--use-compress-program=xz -T0 -{xz_level}",
        *("-C", package_root / "usr/lib", "svm-workbench"),
    )
    return [deb_path, archive_path]


def _copy_xcb_libraries(bundle: Bundle) -> None:
    library_directory = bundle.runtime_directory / "lib/x11"
    library_directory.mkdir()
    for package_name, library_name in _XCB_LIBRARIES_BY_PACKAGE.items():
        shutil.copy(Path("/usr/lib/x86_64-linux-gnu", library_name), library_directory)
        copyright_path = Path("/usr/share/doc", package_name, "copyright")
        add_component_licences(bundle, package_name, "", {"copyright": copyright_path})


def _create_package_tree(bundle: Bundle) -> Path:
    """Return the root of the file system tree that the .deb installs."""
    package_root = bundle.build_directory / "deb"
    remove_path(package_root)
    shutil.copytree(bundle.root_directory, package_root / "usr/lib/svm-workbench", symlinks=True)
    for relative_path, content in _generate_share_files(bundle).items():
        destination = package_root / "usr/share" / relative_path
        destination.parent.mkdir(parents=True, exist_ok=True)
        destination.write_bytes(content)
    (package_root / "usr/bin").mkdir()
    (package_root / "usr/bin/svm-workbench").symlink_to("../lib/svm-workbench/svm-workbench")
    size_bytes = sum(path.lstat().st_size for path in package_root.rglob("*"))
    render_template(
        "linux/control",
        package_root / "DEBIAN/control",
        installed_size_kib=size_bytes // 1024,
        min_glibc_version=MIN_GLIBC_VERSION,
    )
    run_command("chmod", "-R", "u=rwX,go=rX", package_root)  # Independent of the umask.
    return package_root


def _generate_share_files(bundle: Bundle) -> dict[str, bytes]:
    """Return file contents, keyed by path relative to /usr/share."""
    desktop_entry = (_LINUX_FILES_DIRECTORY / "svm-workbench.desktop").read_bytes()
    licence_text = (bundle.licence_directory / "LICENSE.txt").read_bytes()
    notice = b"\nThe licences of the bundled components are in /usr/lib/svm-workbench/licences.\n"
    contents = {
        "applications/svm-workbench.desktop": desktop_entry,
        "mime/packages/svm-workbench.xml": (_LINUX_FILES_DIRECTORY / "mime.xml").read_bytes(),
        "doc/svm-workbench/copyright": licence_text + notice,
        "icons/hicolor/scalable/apps/svm-workbench.svg": svm_resources.ICON_PATH.read_bytes(),
    }
    for size in _PNG_ICON_SIZES:
        contents[f"icons/hicolor/{size}x{size}/apps/svm-workbench.png"] = render_png(size)
    return contents
