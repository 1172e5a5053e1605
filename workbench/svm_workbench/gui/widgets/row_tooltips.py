"""Row tooltips: the column values, the training details, and the image for pixel data."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from itertools import chain, islice

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from svm_engine.config.row_selection import TableName
from svm_engine.core.array_types import Array
from svm_engine.core.text import truncate_middle
from svm_engine.data.table import Table
from svm_workbench.jobs.plot_data import ModelPlotData
from svm_workbench.plots.plot_exporter import encode_png

_MAX_COLUMN_COUNT = 8
_IMAGE_SIZE = 96  # pixels
_TRAINING_DETAIL_KEYS = ("predicted", "decision", "residual", "alpha", "slack", "position")


def create_grayscale_image(pixels: Array, image_size: int) -> QImage:
    """Create an enlarged image without interpolation, so that each pixel remains a square.

    Parameters
    ----------
    pixels : ndarray of shape (source_size, source_size)
        Gray levels, as contiguous uint8.
    image_size : int
        Width and height of the result, in pixels.
    """
    source_size = len(pixels)
    image = QImage(
        pixels.data, source_size, source_size, source_size, QImage.Format.Format_Grayscale8
    )
    return image.copy().scaled(
        image_size, image_size, mode=Qt.TransformationMode.FastTransformation
    )


def format_row_tooltip(model_data: ModelPlotData, table_name: TableName, row_index: int) -> str:
    """Return the HTML tooltip of a table row, or an empty string if the row does not exist."""
    table: Table | None = getattr(model_data.result.context.dataset.tables, table_name)
    if table is None or row_index >= table.row_count:
        return ""
    title = "Row" if table_name == "training" else f"{table_name.capitalize()} row"
    fragments = [f"<b>{title} {row_index + 1:,}</b>"]
    if model_data.images:
        pixels = model_data.images.render_row(table, row_index)
        png_bytes = encode_png(create_grayscale_image(pixels, _IMAGE_SIZE))
        fragments.append(f'<br><img src="data:image/png;base64,{b64encode(png_bytes).decode()}">')
    fragments.append(_format_html_table(_iter_column_values(model_data, table, row_index)))
    if table_name == "training":
        details_html = _format_html_table(_iter_training_details(model_data, row_index))
        if details_html:
            fragments.append(f"<hr><b>In training</b>{details_html}")
    return "".join(fragments)


def _iter_column_values(
    model_data: ModelPlotData, table: Table, row_index: int
) -> Iterator[tuple[str, str]]:
    """Yield (column name, formatted value), starting with the target and the axis columns."""
    pixel_column_names = set(model_data.images.pixel_column_names if model_data.images else ())
    leading_names = (
        model_data.result.context.dataset.target.name or "",
        model_data.plot_data.x_axis.label,
        model_data.plot_data.y_axis.label,
    )
    leading_columns = filter(None, map(table.find_column, leading_names))
    other_columns = (
        column
        for column in table.columns
        if column.name not in pixel_column_names and not table.omits_zeros
    )
    columns = chain(leading_columns, islice(other_columns, _MAX_COLUMN_COUNT))
    for column in islice(dict.fromkeys(columns), _MAX_COLUMN_COUNT):
        value = column.get_value(row_index)
        if column.column_type == "number" and abs(value) < 1e6:
            yield column.name, f"{value:.6g}"
        else:
            yield column.name, column.format_cell(row_index) or "(missing)"


def _iter_training_details(model_data: ModelPlotData, row_index: int) -> Iterator[tuple[str, str]]:
    """Yield (header, formatted value) if the displayed submodel was trained on the row."""
    training_indices = model_data.result.final_fit.training_predictions.row_indices
    details = model_data.submodel_details
    sample_index = int(np.searchsorted(training_indices, row_index))
    is_in_submodel = (
        sample_index < training_indices.size
        and training_indices[sample_index] == row_index
        and sample_index in details.row_table.row_order
    )
    if not is_in_submodel:
        return
    if details.name:
        yield "Binary classifier", details.name
    for column in details.row_table.columns:
        if column.key in _TRAINING_DETAIL_KEYS:
            yield column.header, column.format_cell(sample_index)


def _format_html_table(items: Iterator[tuple[str, str]]) -> str:
    escaped_items = (
        (escape(truncate_middle(name, 28)), escape(truncate_middle(text, 60)))
        for name, text in items
    )
    rows_html = "".join(
        f"<tr><td>{name}&nbsp;&nbsp;</td><td>{text}</td></tr>" for name, text in escaped_items
    )
    return f'<table style="white-space: nowrap">{rows_html}</table>' if rows_html else ""
