"""The `signals` subcommand: converts recordings to a CSV file with one row per time window."""

import argparse
from pathlib import Path

from svm_engine.config.signal_config import (
    BAND_PRESETS,
    EVENT_HELP,
    LABELING_METHODS,
    POWER_SCALES,
    SIGNAL_PARAMETERS,
    WARNING_LABELS_HELP,
    SignalSettings,
    parse_bands,
)
from svm_engine.core.progress import ProgressMonitor
from svm_engine.io.writing import check_not_input_file, write_table


def add_signal_options(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of the `signals` subcommand to `parser`."""
    parser.add_argument(
        "recordings", type=Path, nargs="+", metavar="RECORDINGS", help="files or folders"
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="TABLE.csv", help="the table to write"
    )
    for name, parameter in SIGNAL_PARAMETERS.items():
        help_text = parameter.help
        if default := getattr(SignalSettings, name):
            help_text += f" (default: {default:g})"
        parser.add_argument(parameter.flag, dest=name, type=float, metavar="X", help=help_text)
    preset_names = " or ".join(BAND_PRESETS)
    parser.add_argument(
        "--bands",
        default="eeg50",
        help=f"{preset_names} by mains frequency (default: eeg50), or such as 1-4,4-8",
    )
    parser.add_argument(
        "--form",
        choices=POWER_SCALES,
        default=SignalSettings.power_scale,
        help="default: %(default)s",
    )
    parser.add_argument(
        "--label",
        choices=LABELING_METHODS,
        help="default: folder if several, else annotation if any",
    )
    parser.add_argument(
        "--intervals", type=Path, metavar="FILE", help=LABELING_METHODS["intervals"].help
    )
    parser.add_argument("--event", metavar="TEXT", help=EVENT_HELP)
    parser.add_argument(
        "--warn",
        action="store_true",
        help=f"{WARNING_LABELS_HELP} Implied by --ahead and --distance.",
    )


def run_signals_command(args: argparse.Namespace) -> str:
    """Write the band-power table of `args.recordings` to `args.out`; return the text to print."""
    settings = _build_signal_settings(args)

    import numpy as np

    from svm_engine.io.table_rows import iter_output_rows
    from svm_engine.signals import build_window_table
    from svm_engine.signals.file_discovery import find_recording_files
    from svm_engine.signals.import_summary import format_import_summary

    recording_files = find_recording_files(args.recordings, None, ProgressMonitor())
    input_paths = [recording_file.path for recording_file in recording_files]
    if settings.intervals_path:
        input_paths.append(settings.intervals_path)
    check_not_input_file(args.out, input_paths)
    table = build_window_table(args.recordings, settings, ProgressMonitor())
    write_table(iter_output_rows(table.columns, np.arange(table.row_count)), args.out)
    warning_lines = (f"Note: {warning}" for warning in table.warnings)
    return "\n".join([*format_import_summary(table), *warning_lines, f"Written to {args.out}"])


def _build_signal_settings(args: argparse.Namespace) -> SignalSettings:
    values = {name: getattr(args, name) for name in SIGNAL_PARAMETERS}
    specified_values = {name: value for name, value in values.items() if value is not None}
    has_warning_times = args.warning_minutes is not None or args.event_distance_minutes is not None
    return SignalSettings(
        bands=parse_bands(args.bands),
        power_scale=args.form,
        labeling_method=args.label,
        intervals_path=args.intervals,
        event_label=args.event,
        use_warning_labels=args.warn or has_warning_times,
        **specified_values,
    )
