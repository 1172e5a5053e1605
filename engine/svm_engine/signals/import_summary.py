"""The text summary of a window table, for the import dialog and the CLI."""

import numpy as np

from svm_engine.config.signal_config import LABEL_COLUMN, RECORDING_COLUMN
from svm_engine.core.text import format_name_list, pluralize, truncate_middle
from svm_engine.data.table import Table

_MAX_LISTED_LABELS = 12


def format_import_summary(table: Table) -> list[str]:
    """Return a headline followed by detail lines, without the table's warnings.

    Parameters
    ----------
    table : Table
        A result of `build_window_table`.
    """
    input_names = [column.name for column in table.columns[2:] if column.name != LABEL_COLUMN]
    # Each name is `<channel> <band> Hz (<scale>)` or `<channel> total (<scale>)`.
    channel_names = dict.fromkeys(
        name.rsplit(" ", 3)[0] for name in input_names if " Hz (" in name[-12:]
    )
    group_count = len(table.get_column(RECORDING_COLUMN).levels)
    lines = [
        f"{table.row_count:,} {table.name[0].lower()}{table.name[1:]}",
        f"{pluralize(len(input_names), 'predictor')} from "
        f"{pluralize(len(channel_names), 'channel')}: "
        f"{format_name_list(channel_names, max_count=8)}",
        f"{pluralize(group_count, 'group')}, each kept whole when rows are held out",
    ]
    if label_column := table.find_column(LABEL_COLUMN):
        lines.append("")
        window_counts = np.bincount(label_column.values.astype(int))
        for code in np.argsort(-window_counts, kind="stable")[:_MAX_LISTED_LABELS]:
            label = truncate_middle(label_column.levels[code])
            lines.append(f"{label}: {pluralize(int(window_counts[code]), 'window')}")
        omitted_count = window_counts.size - _MAX_LISTED_LABELS
        if omitted_count > 0:
            lines.append(f"and {pluralize(omitted_count, 'more label')}")
    return lines
