"""Warnings about user choices that bias the displayed error estimate."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from svm_workbench.document.document_base import DocumentBase

_MANUAL_TUNING_WARNING = "Choosing parameters by this estimate would bias it."
_EDITED_ROWS_WARNING = "That may bias it: only a test file gives an unbiased estimate now."
_RANGES_AFTER_SEARCH_WARNING = (
    "Ranges typed after a search bias it: go back to automatic ones for an unbiased estimate."
)
_PARAMS_AFTER_SEARCH_WARNING = (
    "The search saw these rows, which biases it: search again for an unbiased estimate."
)
_MANUAL_THRESHOLD_WARNING = "The threshold was chosen with these rows in view, which biases it."


def get_bias_sources(document: DocumentBase) -> str:
    """Return why an estimate from held-out training rows is biased, or "" if it is not."""
    if document.training_table and document.training_table.edits:
        return _EDITED_ROWS_WARNING
    if document.has_ranges_after_search and document.result and document.result.search:
        return _RANGES_AFTER_SEARCH_WARNING
    if document.has_params_after_search and not document.is_search_result:
        return _PARAMS_AFTER_SEARCH_WARNING
    return _MANUAL_THRESHOLD_WARNING if isinstance(document.config.threshold, float) else ""


def format_bias_warning(document: DocumentBase) -> str:
    """Return the warning to display with the estimate, or "" for an unbiased search result."""
    if not document.is_unbiased:
        return get_bias_sources(document)
    if document.is_search_result:
        return ""
    if document.has_params_after_search:
        return _MANUAL_TUNING_WARNING
    return f"Not tuned yet. {_MANUAL_TUNING_WARNING}"
