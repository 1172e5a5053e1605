"""Export of a plot as an image, SVG or PDF, with an optional title, legend and caption."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSize, QSizeF
from PySide6.QtGui import (
    QColor,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QTextDocument,
)
from PySide6.QtSvg import QSvgGenerator

from svm_workbench.plots.base import Plot, scale_pen_widths
from svm_workbench.plots.theme import LIGHT_THEME

DPI = 96  # Makes one page unit equal to one screen pixel.
_IMAGE_PIXEL_RATIO = 2
_TEXT_MARGIN = 8


def open_buffer() -> QBuffer:
    """Return an in-memory device that is open for writing."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    return buffer


def write_to_bytes(write: Callable[[QBuffer], object]) -> bytes:
    """Call `write` with an open buffer, and return what it wrote."""
    buffer = open_buffer()
    write(buffer)
    return bytes(buffer.data().data())


def encode_png(image: QImage) -> bytes:
    """Return the image as the content of a PNG file."""
    return write_to_bytes(lambda buffer: image.save(buffer, "PNG"))  # type: ignore[call-overload]


def create_pdf_writer(buffer: QBuffer, page_size: QPageSize, title: str) -> QPdfWriter:
    """Create a PDF writer at `DPI`, without page margins."""
    writer = QPdfWriter(buffer)
    writer.setResolution(DPI)
    writer.setPageSize(page_size)
    writer.setPageMargins(QMarginsF())
    writer.setTitle(title)
    writer.setCreator("SVM Workbench")
    return writer


@contextmanager
def open_painter(device: QPaintDevice) -> Iterator[QPainter]:
    """Open a painter with antialiasing and lossless images."""
    with QPainter(device) as painter:
        hints = QPainter.RenderHint
        painter.setRenderHints(hints.Antialiasing | hints.LosslessImageRendering)
        yield painter


def create_text_document(html: str, width: float, margin: float = 0) -> QTextDocument:
    """Create a rich-text document that wraps at `width`."""
    document = QTextDocument()
    document.setUseDesignMetrics(True)  # Otherwise glyphs are spaced for screen pixels.
    document.setDocumentMargin(margin)
    document.setHtml(html)
    document.setTextWidth(width)
    return document


class PlotExporter:
    """Renders a plot at its current size, in the light theme.

    Parameters
    ----------
    plot : Plot
        The plot to render.
    title : str
        Plain text above the plot.
    legend : str
        Rich text below the plot, made of `format_legend_entry` results.
    caption : str
        Plain text below the legend.
    """

    def __init__(self, plot: Plot, title: str = "", legend: str = "", caption: str = "") -> None:
        self._plot = plot
        self._title = title
        self._plot_rect = plot.viewport().rect()
        header_style = f"color:{LIGHT_THEME.text_color}; font-weight:600"
        self._header = self._create_text_block(escape(title), header_style)
        footer_html = "<br>".join(filter(None, (legend, escape(caption))))
        self._footer = self._create_text_block(footer_html, f"color:{LIGHT_THEME.muted_color}")
        self._header_height = _get_text_height(self._header)
        text_height = self._header_height + _get_text_height(self._footer)
        self.size = self._plot_rect.size() + QSize(0, text_height)

    def to_image(self) -> QImage:
        image = QImage(self.size * _IMAGE_PIXEL_RATIO, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_IMAGE_PIXEL_RATIO)
        with (
            self._use_light_theme(),
            scale_pen_widths(self._plot.scene().items(), _IMAGE_PIXEL_RATIO),
        ):
            self._paint_on_device(image)
        image.setDevicePixelRatio(1)
        return image

    def to_png(self) -> bytes:
        return encode_png(self.to_image())

    def to_svg(self) -> bytes:
        def write_svg(buffer: QBuffer) -> None:
            generator = QSvgGenerator()  # pyqtgraph's SVGExporter fails with this Qt version.
            generator.setOutputDevice(buffer)
            generator.setResolution(self._plot.logicalDpiY())
            generator.setSize(self.size)
            generator.setViewBox(QRect(0, 0, self.size.width(), self.size.height()))
            generator.setTitle(self._title)
            self._paint_on_device(generator)

        return write_to_bytes(write_svg)

    def to_pdf(self) -> bytes:
        match_policy = QPageSize.SizeMatchPolicy.ExactMatch
        page_size = QPageSize(QSizeF(self.size) / DPI, QPageSize.Unit.Inch, "", match_policy)
        return write_to_bytes(
            lambda buffer: self._paint_on_device(create_pdf_writer(buffer, page_size, self._title))
        )

    def _create_text_block(self, html: str, style: str) -> QTextDocument:
        return create_text_document(
            f'<div style="{style}">{html}</div>', self._plot_rect.width(), _TEXT_MARGIN
        )

    def _paint_on_device(self, device: QPaintDevice) -> None:
        with open_painter(device) as painter, self._use_light_theme(), self._use_export_mode():
            painter.fillRect(
                0, 0, self.size.width(), self.size.height(), QColor(LIGHT_THEME.base_color)
            )
            self._header.drawContents(painter)
            target_rect = QRectF(self._plot_rect.translated(0, self._header_height))
            self._plot.render(painter, target_rect, self._plot_rect)
            painter.translate(0, self._header_height + self._plot_rect.height())
            self._footer.drawContents(painter)

    @contextmanager
    def _use_light_theme(self) -> Iterator[None]:
        """Switch to the light theme, because an export is meant for a white page."""
        theme = self._plot.theme
        self._plot.apply_theme(LIGHT_THEME)
        try:
            yield
        finally:
            self._plot.apply_theme(theme)

    @contextmanager
    def _use_export_mode(self) -> Iterator[None]:
        """Make pyqtgraph draw scatter symbols as vector shapes instead of pixmaps."""
        items = [item for item in self._plot.scene().items() if hasattr(item, "setExportMode")]
        for item in items:
            item.setExportMode(True, {"antialias": True})
        try:
            yield
        finally:
            for item in items:
                item.setExportMode(False)


def _get_text_height(document: QTextDocument) -> int:
    return 0 if document.isEmpty() else round(document.size().height())
