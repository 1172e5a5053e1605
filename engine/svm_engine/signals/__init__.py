"""Conversion of recordings to a table with one row of band powers per sliding window."""

from svm_engine.signals.window_table import build_window_table

__all__ = ["build_window_table"]
