"""The layout and Info.plist of the macOS app."""

import plistlib

from macos_installer import APP_DIRECTORY_NAME, create_app_directory
from targets import MACOS, Bundle


def test_info_plist_declares_project_type_and_existing_icon(tmp_path, create_files):
    bundle = Bundle(MACOS, tmp_path)
    app_directory = tmp_path / APP_DIRECTORY_NAME
    create_files(bundle.site_packages, "a.py")
    create_app_directory(bundle, app_directory)
    info_plist = plistlib.loads((app_directory / "Contents/Info.plist").read_bytes())
    [exported_type] = info_plist["UTExportedTypeDeclarations"]
    [document_type] = info_plist["CFBundleDocumentTypes"]
    assert exported_type["UTTypeTagSpecification"]["public.filename-extension"] == ["svmproj"]
    assert document_type["LSItemContentTypes"] == [exported_type["UTTypeIdentifier"]]
    assert (app_directory / "Contents/Resources" / info_plist["CFBundleIconFile"]).exists()
