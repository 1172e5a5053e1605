"""The icon container formats, decoded by Qt."""

import pytest
from PySide6.QtGui import QImageReader

from icons import render_icns, render_ico


@pytest.mark.parametrize(
    ("file_name", "render_icon", "expected_sizes"),
    [("icon.ico", render_ico, {16, 32, 256}), ("icon.icns", render_icns, {32, 1024})],
)
def test_icon_file_contains_expected_sizes(qapp, tmp_path, file_name, render_icon, expected_sizes):
    icon_path = tmp_path / file_name
    icon_path.write_bytes(render_icon())
    reader = QImageReader(str(icon_path))
    decoded_sizes = set()
    for index in range(reader.imageCount()):
        reader.jumpToImage(index)
        image = reader.read()
        assert image.pixelColor(image.rect().center()).alpha() == 255
        decoded_sizes.add(image.width())
    assert expected_sizes <= decoded_sizes
