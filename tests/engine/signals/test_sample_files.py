"""Time columns of tabular recordings."""

import numpy as np
import pytest

from svm_engine.config.signal_config import WINDOW_START_COLUMN
from tests.engine.signals.signals_support import get_column_values, import_recordings, join_warnings
from tests.recordings import make_sine_wave, write_samples_csv


@pytest.mark.parametrize(
    ("column_name", "units_per_second"), [("Time", 1), ("time (ms)", 1000), ("x", 1)]
)
def test_time_column_sets_the_rate_and_is_not_a_channel(tmp_path, column_name, units_per_second):
    times = np.round(np.arange(30 * 256) / 256, 3) * units_per_second
    path = write_samples_csv(
        tmp_path / "a.csv", **{column_name: times}, Cz=make_sine_wave(10, 30, amplitude=2)
    )
    table = import_recordings(path, power_scale="power", rate=100, window=8)
    assert len(table.columns) == 2 + 9
    assert "not 100 Hz" in join_warnings(table)
    assert get_column_values(table, "Cz 8-13 Hz (power)") == pytest.approx(2, rel=1e-3)


def format_time_of_day(seconds):
    return f"{seconds // 3600 % 24:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:05.2f}"


def test_times_of_day_wrap_at_midnight_and_reveal_pauses(tmp_path):
    seconds = np.arange(5000) / 100
    seconds[2500:] += 100
    times = map(format_time_of_day, seconds + 86_390)
    samples = make_sine_wave(10, 50, sampling_rate=100, amplitude=2)
    lines = (f"{time},{sample}" for time, sample in zip(times, samples, strict=True))
    (tmp_path / "a.csv").write_text("\n".join(["when,Cz", *lines]))
    table = import_recordings(tmp_path, power_scale="power")
    assert get_column_values(table, WINDOW_START_COLUMN) == pytest.approx([0, 125])
    assert get_column_values(table, "Cz 8-13 Hz (power)") == pytest.approx(2)
