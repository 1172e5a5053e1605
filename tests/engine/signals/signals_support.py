"""Helpers for the tests of signal import."""

from svm_engine.config.signal_config import SignalSettings
from svm_engine.core.progress import ProgressMonitor
from svm_engine.signals import build_window_table


def import_recordings(*paths, **options):
    return build_window_table(paths, SignalSettings(**options), ProgressMonitor())


def get_column_values(table, name):
    return table.get_column(name).values


def join_warnings(table):
    return " ".join(table.warnings)
