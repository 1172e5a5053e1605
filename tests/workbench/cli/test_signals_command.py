"""The `signals` subcommand."""

import argparse

import numpy as np
import pytest

from svm_engine.core.errors import InputError
from svm_workbench.cli.signals_command import add_signal_options, run_signals_command
from tests.recordings import (
    make_edf_signal,
    make_sine_wave,
    make_white_noise,
    write_edf,
    write_samples_csv,
)
from tests.workbench.cli.cli_support import parse_csv_rows


def build_parser():
    parser = argparse.ArgumentParser()
    add_signal_options(parser)
    return parser


def run_signals(*arguments):
    return run_signals_command(build_parser().parse_args(map(str, arguments)))


def test_help_names_the_unit_of_the_overlap():
    assert "percent" in build_parser().format_help()


def test_output_escapes_formulas_but_not_numbers(tmp_path):
    channels = {"@C z": make_sine_wave(10, 30, amplitude=0.2)}
    for directory_name in ("=1+1", "-1"):
        write_samples_csv(tmp_path / "in" / directory_name / "a.csv", **channels)
    output_path = tmp_path / "out.csv"
    summary = run_signals(
        tmp_path / "in", "--rate", 256, "--bands", "8-13,100-200", "--out", output_path
    )
    rows = parse_csv_rows(output_path.read_text("utf-8"))
    assert [row["label"] for row in rows] == ["-1", "-1", "'=1+1", "'=1+1"]
    assert rows[1]["recording"] == "'-1/a.csv"
    assert rows[1]["window start (s)"] == "10"
    assert float(rows[0]["'@C z 8-13 Hz (log)"]) == pytest.approx(np.log10(0.02))
    assert summary.startswith(
        "4 windows of 2 recordings\n3 predictors from 1 channel: '@C z'\n2 groups"
    )
    assert "-1: 2 windows" in summary
    assert "Cut short: 100-128 Hz" in summary


def test_warning_times_imply_warning_labels(tmp_path):
    signal = make_edf_signal("Cz", make_white_noise(400))
    path = write_edf(tmp_path / "a.edf", signal, annotations=[(300, 5, "fit")])
    summary = run_signals(path, "--ahead", 1, "--distance", 2, "--out", tmp_path / "out.csv")
    assert "before event: 5 windows" in summary
    assert "far from event: 17 windows" in summary


def test_cell_limit_of_row_export_does_not_apply(tmp_path, monkeypatch):
    monkeypatch.setattr("svm_engine.io.table_rows._MAX_CELLS", 1)
    path = write_samples_csv(tmp_path / "a.csv", Cz=make_white_noise(30))
    output_path = tmp_path / "out.csv"
    run_signals(path, "--rate", 256, "--out", output_path)
    rows = parse_csv_rows(output_path.read_text("utf-8"))
    assert [row["window start (s)"] for row in rows] == ["0", "10"]


def test_input_files_are_not_overwritten(tmp_path):
    path = write_samples_csv(tmp_path / "in/a.csv", Cz=make_white_noise(30))
    intervals_path = tmp_path / "t.csv"
    intervals_path.write_text("start,end\n0,10\n")
    original_recording = path.read_bytes()
    original_intervals = intervals_path.read_bytes()
    for output_path in (path, tmp_path / "in/../t.csv"):
        with pytest.raises(InputError, match="one of the files that are read"):
            run_signals(
                path.parent, "--rate", 256, "--intervals", intervals_path, "--out", output_path
            )
    assert path.read_bytes() == original_recording
    assert intervals_path.read_bytes() == original_intervals


def test_missing_output_directory_is_rejected(tmp_path):
    path = write_samples_csv(tmp_path / "in/a.csv", Cz=make_white_noise(30))
    with pytest.raises(InputError, match="cannot be written"):
        run_signals(path, "--rate", 256, "--out", tmp_path / "nowhere/out.csv")


def test_missing_recording_is_rejected(tmp_path):
    with pytest.raises(InputError, match="cannot be found"):
        run_signals(tmp_path / "b.edf", "--out", tmp_path / "out.csv")
