"""Render the application icon in the image format of each platform."""

import struct
from pathlib import Path

from PySide6.QtCore import QBuffer, QRectF
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

import svm_resources

_ICO_SIZES = (16, 20, 24, 32, 40, 48, 64, 256)
_ICO_ENTRY = struct.Struct("<4B2H2I")
_ICNS_SIZES = {b"ic11": 32, b"ic12": 64, b"ic07": 128, b"ic08": 256, b"ic09": 512, b"ic10": 1024}
_ICNS_HEADER = struct.Struct(">4sI")
_DOCK_MARGIN_FRACTION = 0.1


def render_png(size: int, margin_fraction: float = 0) -> bytes:
    """Render the icon as a square PNG image with a transparent background.

    Parameters
    ----------
    size : int
        Width and height in pixels.
    margin_fraction : float, default=0
        Margin on each side, as a fraction of `size`.

    Returns
    -------
    bytes
        Content of the PNG file.
    """
    margin = size * margin_fraction
    icon_size = size - 2 * margin
    image = _render_image(size, size, QRectF(margin, margin, icon_size, icon_size), "transparent")
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def render_ico() -> bytes:
    """Render the icon for Windows.

    Returns
    -------
    bytes
        Content of the ICO file: a header, one directory entry per size, then the PNG images.
    """
    header = struct.pack("<3H", 0, 1, len(_ICO_SIZES))
    offset = len(header) + _ICO_ENTRY.size * len(_ICO_SIZES)
    entries = []
    images = []
    for size in _ICO_SIZES:
        image = render_png(size)
        encoded_size = size % 256  # The format stores 256 as 0.
        entries.append(_ICO_ENTRY.pack(encoded_size, encoded_size, 0, 0, 1, 32, len(image), offset))
        images.append(image)
        offset += len(image)
    return b"".join([header, *entries, *images])


def render_icns() -> bytes:
    """Render the icon for macOS, with the standard margin of Dock icons.

    Returns
    -------
    bytes
        Content of the ICNS file.
    """
    blocks = [
        _pack_icns_block(type_code, render_png(size, _DOCK_MARGIN_FRACTION))
        for type_code, size in _ICNS_SIZES.items()
    ]
    return _pack_icns_block(b"icns", b"".join(blocks))


def write_sidebar_bitmap(output_path: Path) -> None:
    """Write the image of the NSIS welcome and finish pages, at twice the default resolution.

    Parameters
    ----------
    output_path : Path
        The BMP file to write.
    """
    image = _render_image(328, 628, QRectF(68, 100, 192, 192), "#0072b2")
    image.convertToFormat(QImage.Format.Format_RGB888).save(str(output_path))


def _pack_icns_block(type_code: bytes, payload: bytes) -> bytes:
    return _ICNS_HEADER.pack(type_code, _ICNS_HEADER.size + len(payload)) + payload


def _render_image(width: int, height: int, icon_rect: QRectF, background_color: str) -> QImage:
    image = QImage(width, height, QImage.Format.Format_ARGB32)
    image.fill(QColor(background_color))
    with QPainter(image) as painter:
        QSvgRenderer(str(svm_resources.ICON_PATH)).render(painter, icon_rect)
    return image
