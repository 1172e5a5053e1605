"""Band powers, against SciPy's periodogram and analytic values."""

import numpy as np
import pytest
from scipy.signal import periodogram

from svm_engine.config.signal_config import BANDS_BY_PRESET, WINDOW_START_COLUMN
from tests.engine.signals.signals_support import get_column_values, import_recordings, join_warnings
from tests.recordings import (
    make_edf_signal,
    make_sine_wave,
    make_white_noise,
    write_edf,
    write_samples_csv,
)


@pytest.mark.parametrize(("rate", "window", "overlap"), [(256, 20, 50), (173.61, 3.3, 75)])
def test_band_powers_match_scipy_periodogram(tmp_path, monkeypatch, rate, window, overlap):
    monkeypatch.setattr("svm_engine.signals.band_power._BATCH_SAMPLES", 4000)
    samples = 50 + make_white_noise(61, rate)
    bands = ((0, 2), *BANDS_BY_PRESET["eeg50"][:6])
    path = write_samples_csv(tmp_path / "a.csv", Cz=samples)
    table = import_recordings(
        path, rate=rate, window=window, overlap=overlap, bands=bands, power_scale="power"
    )
    starts = np.arange(0, samples.size / rate - window, window * (1 - overlap / 100))
    assert get_column_values(table, WINDOW_START_COLUMN) == pytest.approx(starts)
    for row_index, start in enumerate(starts):
        window_samples = samples[int(start * rate) :][: int(window * rate)]
        frequencies, density = periodogram(window_samples, rate, "hann")
        bin_width = frequencies[1]
        expected = [
            density[(low <= frequencies) & (frequencies < high)].sum() * bin_width
            for low, high in bands
        ]
        actual = [column.values[row_index] for column in table.columns[2:]]
        assert actual == pytest.approx([*expected, sum(expected)])


def test_sine_power_is_half_the_squared_amplitude_on_every_scale(tmp_path):
    samples = make_sine_wave(10, amplitude=6) + make_sine_wave(40) + make_sine_wave(50)
    path = write_edf(tmp_path / "a.edf", make_edf_signal("Cz", samples))
    table = import_recordings(path, power_scale="power")
    assert table.group_column == "recording"
    assert table.ignored_column_names == (WINDOW_START_COLUMN,)
    assert table.target is None
    assert len(table.columns) == 2 + 9
    assert not table.warnings
    assert get_column_values(table, "Cz 8-13 Hz (power)") == pytest.approx(18, rel=1e-3)

    table = import_recordings(path, power_scale="log")
    assert get_column_values(table, "Cz total (log)") == pytest.approx(np.log10(18.5), rel=1e-3)

    table = import_recordings(path, power_scale="share")
    assert get_column_values(table, "Cz 30-47 Hz (share)") == pytest.approx(0.5 / 18.5, rel=1e-3)

    table = import_recordings(path, power_scale="power", bands=BANDS_BY_PRESET["eeg60"])
    assert get_column_values(table, "Cz 30-57 Hz (power)") == pytest.approx(1, rel=1e-3)


def test_constant_and_missing_samples_give_missing_values(tmp_path):
    samples = make_white_noise(80)
    samples[: 20 * 256] = 0.1
    samples[-1] = np.nan
    path = write_samples_csv(tmp_path / "a.csv", Cz=samples, Pz=make_white_noise(80))
    table = import_recordings(path, rate=256, overlap=0)
    assert np.isnan(get_column_values(table, "Cz total (log)")).tolist() == [
        True,
        False,
        False,
        True,
    ]
    assert "lacks samples: 2." in join_warnings(table)
