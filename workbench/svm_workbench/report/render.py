"""Rendering of a report as HTML or PDF, from one template. It must run on the GUI thread."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from jinja2 import Environment, StrictUndefined
from PySide6.QtCore import QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QPageSize, QPainter, QTextDocument

import svm_resources
from svm_workbench.plots.plot_exporter import (
    create_pdf_writer,
    create_text_document,
    open_buffer,
    open_painter,
)
from svm_workbench.plots.theme import LIGHT_THEME
from svm_workbench.report.contents import ReportContents
from svm_workbench.report.plots import BackgroundTask, RenderSteps, render_figures

_BODY_RECT = QRectF(62, 60, 670, 990)  # On an A4 page of 794 by 1123 pixels.
_SECTION_SPACING = 14
_FOOTER_HEIGHT = 36


@dataclass(frozen=True)
class _SectionFragment:
    """The part of a section that is on one page."""

    section: QTextDocument
    page_offset: float  # From the top of the page's body.
    section_offset: float  # From the top of the section.


def render_report(contents: ReportContents, suffix: str) -> bytes:
    """Run all of `iter_report_steps` in one blocking call, and return the file's content."""
    steps = iter_report_steps(contents, suffix)
    while True:
        outcome = run_next_step(steps)
        if isinstance(outcome, bytes):
            return outcome
        outcome()


def run_next_step(steps: RenderSteps[bytes]) -> bytes | BackgroundTask:
    """Run one step. Return the task to run before the next, or after the last the content."""
    try:
        task = next(steps)
    except StopIteration as stop:
        return stop.value
    return (lambda: None) if task is None else task


def iter_report_steps(contents: ReportContents, suffix: str) -> RenderSteps[bytes]:
    """Render a report in short steps: as PDF if `suffix` is ".pdf", otherwise as HTML."""
    figures = yield from render_figures(contents)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(svm_resources.read_report_template())
    html = template.render(report=contents, figures=figures, today=date.today())
    if suffix.lower() == ".pdf":
        return (yield from _render_pdf(html, contents.title))
    return html.encode()


def _render_pdf(html: str, title: str) -> RenderSteps[bytes]:
    sections = []
    for section in _iter_sections(html):
        yield None
        section.size()  # Forces the layout, so that it happens in this step.
        sections.append(section)
    pages = _paginate_sections(sections)
    buffer = open_buffer()
    writer = create_pdf_writer(buffer, QPageSize(QPageSize.PageSizeId.A4), title)
    with open_painter(writer) as painter:
        for page_number, fragments in enumerate(pages, 1):
            if page_number > 1:
                writer.newPage()
            for fragment in fragments:
                yield None
                _paint_fragment(painter, fragment)
            _paint_footer(painter, f"{page_number} of {len(pages)}")
        yield None
    return bytes(buffer.data().data())


def _iter_sections(html: str) -> Iterator[QTextDocument]:
    """Yield a document per section, because Qt cannot keep a heading on its table's page."""
    head, _, body = html.partition("<body>")
    for section in re.findall(r"<section>(.*?)</section>", body, re.DOTALL):
        yield create_text_document(
            f"{head}<body>{section.strip()}</body></html>", _BODY_RECT.width()
        )


def _paginate_sections(sections: list[QTextDocument]) -> list[list[_SectionFragment]]:
    """Assign the sections to pages, splitting only those that are longer than a page."""
    pages: list[list[_SectionFragment]] = [[]]
    page_offset = 0.0
    page_height = _BODY_RECT.height()
    for section in sections:
        section_height = section.size().height()
        if page_offset and page_offset + section_height > page_height:
            pages.append([])
            page_offset = 0
        pages[-1].append(_SectionFragment(section, page_offset, 0))
        page_offset += section_height + _SECTION_SPACING
        if section_height > page_height:
            section.setPageSize(QSizeF(_BODY_RECT.width(), page_height))
            for page_index in range(1, section.pageCount()):
                pages.append([_SectionFragment(section, 0, page_index * page_height)])
            last_block = section.documentLayout().blockBoundingRect(section.lastBlock())
            page_offset = (
                last_block.bottom() - (section.pageCount() - 1) * page_height + _SECTION_SPACING
            )
    return pages


def _paint_fragment(painter: QPainter, fragment: _SectionFragment) -> None:
    painter.save()
    painter.translate(
        _BODY_RECT.left(), _BODY_RECT.top() + fragment.page_offset - fragment.section_offset
    )
    clip_rect = QRectF(0, fragment.section_offset, _BODY_RECT.width(), _BODY_RECT.height())
    fragment.section.drawContents(painter, clip_rect)
    painter.restore()


def _paint_footer(painter: QPainter, text: str) -> None:
    font = QFont()
    font.setPixelSize(11)
    painter.setFont(font)
    painter.setPen(QColor(LIGHT_THEME.muted_color))
    alignment = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
    painter.drawText(_BODY_RECT.adjusted(0, 0, 0, _FOOTER_HEIGHT), alignment, text)
