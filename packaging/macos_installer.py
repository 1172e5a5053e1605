"""Build the .app bundle and its disk image, signed with SVM_SIGN_IDENTITY or else ad hoc."""

import os
import plistlib
import shutil
from pathlib import Path
from typing import Any

from build_config import APP_VERSION, FILES_DIRECTORY, MIN_MACOS_VERSION, PYTHON_VERSION
from bundle_assembly import assemble_bundle, precompile_bundle
from file_operations import remove_path
from icons import render_icns
from subprocesses import run_command
from targets import Bundle

APP_DIRECTORY_NAME = "SVM Workbench.app"
_BUNDLE_IDENTIFIER = "svm-workbench.app"
_MACH_O_UNIVERSAL_MAGIC = b"\xca\xfe\xba\xbe"
_MACH_O_THIN_MAGIC = b"\xcf\xfa\xed\xfe"


def build_macos_installers(bundle: Bundle, *, quick: bool) -> list[Path]:
    """Build the macOS installer.

    Parameters
    ----------
    bundle : Bundle
        Paths of the build.
    quick : bool
        Whether to compress with zlib instead of LZMA.

    Returns
    -------
    list of Path
        One element, the .dmg image.
    """
    assemble_bundle(bundle)
    # The interpreter is arm64 only, so the x86-64 slices are never loaded.
    for path in _find_binaries(bundle.root_directory, _MACH_O_UNIVERSAL_MAGIC):
        run_command("lipo", path, "-thin", "arm64", "-output", path)
    precompile_bundle(bundle)
    volume_directory = bundle.build_directory / "volume"
    app_directory = volume_directory / APP_DIRECTORY_NAME
    remove_path(volume_directory)
    create_app_directory(bundle, app_directory)
    _compile_launcher(bundle, app_directory / "Contents/MacOS/svm-workbench")
    _sign_paths(*_find_binaries(app_directory / "Contents/Resources", _MACH_O_THIN_MAGIC))
    _sign_paths(app_directory)
    (volume_directory / "Applications").symlink_to("/Applications")
    image_path = bundle.target.get_installer_path(".dmg")
    image_format = "UDZO" if quick else "ULMO"
    run_command(
        *("hdiutil", "create", "-ov", "-volname", "SVM Workbench", "-fs", "HFS+"),
        *("-srcfolder", volume_directory, "-format", image_format, image_path),
    )
    _sign_paths(image_path)
    return [image_path]


def create_app_directory(bundle: Bundle, app_directory: Path) -> None:
    """Create the .app directory with its resources and Info.plist, but without the launcher.

    Parameters
    ----------
    bundle : Bundle
        An assembled bundle, which is copied to ``Contents/Resources``.
    app_directory : Path
        Directory to create.
    """
    shutil.copytree(bundle.root_directory, app_directory / "Contents/Resources", symlinks=True)
    (app_directory / "Contents/MacOS").mkdir()
    (app_directory / "Contents/Resources/icon.icns").write_bytes(render_icns())
    (app_directory / "Contents/Info.plist").write_bytes(plistlib.dumps(_create_info_plist()))


def _create_info_plist() -> dict[str, Any]:
    project_type_identifier = f"{_BUNDLE_IDENTIFIER}.project"
    return {
        "CFBundleName": "SVM Workbench",
        "CFBundleIdentifier": _BUNDLE_IDENTIFIER,
        "CFBundleExecutable": "svm-workbench",
        "CFBundleIconFile": "icon.icns",
        "CFBundlePackageType": "APPL",
        "CFBundleVersion": APP_VERSION,
        "CFBundleShortVersionString": APP_VERSION,
        "LSMinimumSystemVersion": MIN_MACOS_VERSION,
        "NSHighResolutionCapable": True,
        "NSPrincipalClass": "NSApplication",
        "CFBundleDocumentTypes": [
            {
                "CFBundleTypeName": "SVM Workbench project",
                "CFBundleTypeRole": "Editor",
                "LSHandlerRank": "Owner",
                "LSItemContentTypes": [project_type_identifier],
            }
        ],
        "UTExportedTypeDeclarations": [
            {
                "UTTypeIdentifier": project_type_identifier,
                "UTTypeDescription": "SVM Workbench project",
                "UTTypeConformsTo": ["public.data", "public.content"],
                "UTTypeTagSpecification": {"public.filename-extension": ["svmproj"]},
            }
        ],
    }


def _compile_launcher(bundle: Bundle, output_path: Path) -> None:
    run_command(
        *("cc", "-O2", f"-mmacosx-version-min={MIN_MACOS_VERSION}"),
        FILES_DIRECTORY / "macos/launcher.c",
        *("-I", bundle.conda_prefix / f"include/python{PYTHON_VERSION}"),
        f'-DINTERPRETER_PATH="{bundle.target.interpreter_path}"',
        *("-L", bundle.runtime_directory / "lib", f"-lpython{PYTHON_VERSION}"),
        "-Wl,-rpath,@executable_path/../Resources/runtime/lib",
        *("-o", output_path),
    )


def _find_binaries(directory: Path, magic_number: bytes) -> list[Path]:
    def has_magic_number(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(len(magic_number)) == magic_number

    regular_files = (path for path in directory.rglob("*") if path.is_file(follow_symlinks=False))
    return list(filter(has_magic_number, regular_files))


def _sign_paths(*paths: Path) -> None:
    identity = os.environ.get("SVM_SIGN_IDENTITY")
    options = ["--force", "--sign", identity or "-"]
    if identity:
        # Notarization requires the hardened runtime, in which Numba's JIT needs an entitlement.
        entitlements_path = FILES_DIRECTORY / "macos/entitlements.plist"
        options += ["--timestamp", "--options=runtime", f"--entitlements={entitlements_path}"]
    run_command("codesign", *options, *paths)
