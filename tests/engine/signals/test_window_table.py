"""Assembly of recordings into a window table."""

import tracemalloc
from collections import Counter

import numpy as np
import pytest

from svm_engine.config.signal_config import SignalSettings
from svm_engine.core.errors import InputError, JobCancelledError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.signals import build_window_table
from tests.engine.signals.signals_support import get_column_values, import_recordings, join_warnings
from tests.recordings import (
    get_column_texts,
    make_edf_signal,
    make_sine_wave,
    make_white_noise,
    write_edf,
    write_seizure_recording,
)
from tests.support import require_shared_dataset


def test_channels_are_matched_by_name_across_order_rate_and_unit(tmp_path):
    pz_samples = make_sine_wave(6, sampling_rate=128, amplitude=4)
    write_edf(
        tmp_path / "x/a.edf",
        make_edf_signal("Cz", make_sine_wave(10, amplitude=2)),
        make_edf_signal("Pz", pz_samples, 128),
        make_edf_signal("ECG", make_white_noise()),
        make_edf_signal("Air", make_white_noise(), unit="l/s"),
    )
    write_edf(
        tmp_path / "y/a.edf",
        make_edf_signal("Pz", pz_samples, 128),
        make_edf_signal("Air", make_white_noise(), unit="%"),
        make_edf_signal("CZ", make_sine_wave(10, sampling_rate=200, amplitude=0.002), 200, "mV"),
    )
    table = import_recordings(tmp_path, power_scale="power")
    assert get_column_texts(table, "recording") == ["x/a.edf"] * 5 + ["y/a.edf"] * 5
    assert get_column_texts(table, "label") == ["x"] * 5 + ["y"] * 5
    assert get_column_values(table, "Cz 8-13 Hz (power)") == pytest.approx(2, rel=1e-2)
    assert get_column_values(table, "Pz 4-8 Hz (power)") == pytest.approx(8, rel=1e-2)
    assert table.find_column("Pz 53-64 Hz (power)")
    assert not table.find_column("Cz 103-128 Hz (power)")
    assert "lack them: 'ECG'" in join_warnings(table)
    assert "units differ: 'Air'" in join_warnings(table)


def test_skipped_and_truncated_files_in_a_directory_are_reported(tmp_path):
    path = write_edf(tmp_path / "whole.edf", make_edf_signal("Cz", make_white_noise()))
    content = path.read_bytes()
    (tmp_path / "cut.edf").write_bytes(content[: len(content) // 2 + 500])
    (tmp_path / "broken.edf").write_bytes(content[:300])
    write_edf(tmp_path / "short.edf", make_edf_signal("Cz", make_white_noise(5)))
    table = import_recordings(tmp_path, path)
    assert Counter(get_column_texts(table, "recording")) == {"whole.edf": 5, "cut.edf": 2}
    for message in ("broken.edf is damaged", "'cut.edf': The file's length", "5 s is shorter"):
        assert message in join_warnings(table)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Cz\n1\n5\n2\n", {}, "Give its sampling rate"),
        ("Cz\n1\n5\n2\n", {"rate": 1}, "3 s is shorter than a window"),
        ("Cz\n1\n5\n2\n", {"rate": 0.1}, "No band can be measured"),
        ("Cz\n1\n5\n2\n", {"rate": 0.1, "use_warning_labels": True}, "no annotations"),
        ("time,Cz\n0,1\n2,5\n1,2\n", {}, "do not rise"),
        ("name\nAnn\nBob\n", {}, "no column of samples"),
        ("", {"window": 0}, "window length must be"),
        ("", {"overlap": 100}, "overlap must be"),
        ("", {"bands": ((8, 4),)}, "lower to a higher"),
        ("", {"labeling_method": "intervals"}, "Choose the table"),
        ("", {"labeling_method": "folder", "use_warning_labels": True}, "Events need times"),
        ("", {"use_warning_labels": True, "warning_minutes": 90}, "at least 90 minutes"),
    ],
)
def test_invalid_input_error_names_the_cause(tmp_path, content, options, message):
    (tmp_path / "a.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        import_recordings(tmp_path / "a.csv", **options)


def test_bonn_clips_are_labeled_by_directory_and_truncated_at_nyquist():
    table = import_recordings(require_shared_dataset("seeds/eeg"), rate=173.61)
    assert Counter(get_column_texts(table, "label")) == {"ictal": 20, "interictal": 20}
    assert "Cut short: 75-86.8 Hz. Left out: 103-128 Hz" in join_warnings(table)
    assert "'test_utf8.edf': Left out" in join_warnings(table)
    log_power = get_column_values(table, "column 1 total (log)")
    ictal_mask = get_column_values(table, "label") == 0
    assert np.median(log_power[ictal_mask]) > np.median(log_power[~ictal_mask]) + 1


SEIZURE_SETTINGS = SignalSettings(
    use_warning_labels=True, event_label="seizure", power_scale="power"
)


@pytest.fixture(scope="module")
def seizure_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("seizure") / "night.edf"
    return write_seizure_recording(path, hours=5, onsets=(4500, 13_000), sampling_rate=128)


@pytest.mark.slow
def test_long_recording_is_labeled_in_bounded_memory_with_progress(seizure_path):
    fractions = []
    monitor = ProgressMonitor(listener=lambda progress: fractions.append(progress.fraction))
    tracemalloc.start()
    table = build_window_table([seizure_path], SEIZURE_SETTINGS, monitor)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 16e6  # One channel is 18 MB as float64.
    assert fractions == sorted(fractions)
    assert len(fractions) > 30
    assert fractions[-1] == 1
    preictal_mask = np.array(get_column_texts(table, "label")) == "before event"
    groups = np.array(get_column_texts(table, "recording"))
    assert Counter(groups[preictal_mask]) == {"night.edf, event 1": 29, "night.edf, event 2": 29}
    assert ((get_column_values(table, "E1 13-30 Hz (power)") > 0.5) == preictal_mask).all()
    assert (get_column_values(table, "E3 13-30 Hz (power)") < 0.5).all()


@pytest.mark.slow
def test_import_stops_promptly_when_cancelled(seizure_path):
    fractions = []

    def cancel_midway(progress):
        fractions.append(progress.fraction)
        if progress.fraction > 0.3:
            monitor.cancel()

    monitor = ProgressMonitor(listener=cancel_midway)
    with pytest.raises(JobCancelledError):
        build_window_table([seizure_path], SEIZURE_SETTINGS, monitor)
    assert fractions[-1] < 0.35


@pytest.mark.slow
def test_ambiguous_or_unknown_event_label_is_rejected(seizure_path):
    with pytest.raises(InputError, match="which of 'Lights off', 'Seizure'"):
        import_recordings(seizure_path, use_warning_labels=True)
    with pytest.raises(InputError, match="Nothing is marked 'fit'"):
        import_recordings(seizure_path, event_label="fit")
