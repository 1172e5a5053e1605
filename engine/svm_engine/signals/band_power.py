"""Band powers of sliding windows, from periodograms with a Hann taper."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import rfft

from svm_engine.config.signal_config import FrequencyBand, SignalSettings
from svm_engine.core.array_types import Array
from svm_engine.core.progress import ProgressMonitor
from svm_engine.signals.recording import TIME_TOLERANCE, Channel

_BATCH_SAMPLES = 2**18  # A few milliseconds of work between cancellation checks.


def _count_window_samples(sampling_rate: float, settings: SignalSettings) -> int:
    """Round down, as for the start indices, so that no window extends past its end time."""
    return int(settings.window * sampling_rate + TIME_TOLERANCE)


def compute_band_slices(
    sampling_rate: float, settings: SignalSettings
) -> dict[FrequencyBand, slice]:
    """Map each band to its periodogram bins.

    Parameters
    ----------
    sampling_rate : float
        In Hz.
    settings : SignalSettings

    Returns
    -------
    dict of FrequencyBand to slice
        Bands are truncated at the Nyquist frequency. Those without a bin are omitted.
    """
    sample_count = _count_window_samples(sampling_rate, settings)
    if sample_count <= 1:
        return {}
    nyquist_frequency = float(f"{sampling_rate / 2:.3g}")
    band_slices = {}
    for low, high in settings.bands:
        band = (low, min(high, nyquist_frequency))
        start, stop = (
            math.ceil(min(edge / sampling_rate, 0.5) * sample_count - TIME_TOLERANCE)
            for edge in band
        )
        if start < stop:
            band_slices[band] = slice(start, stop)
    return band_slices


def compute_band_powers(
    channel: Channel, storage_offsets: Array, settings: SignalSettings, monitor: ProgressMonitor
) -> dict[FrequencyBand, Array]:
    """Compute the power of one channel in each band and window.

    Parameters
    ----------
    channel : Channel
    storage_offsets : ndarray of shape (window_count,)
        The ascending window starts, in seconds of stored samples, which exclude pauses.
    settings : SignalSettings
    monitor : ProgressMonitor

    Returns
    -------
    dict of FrequencyBand to ndarray of shape (window_count,)
        In the channel's unit, squared.
    """
    band_slices = compute_band_slices(channel.sampling_rate, settings)
    sample_count = _count_window_samples(channel.sampling_rate, settings)
    window_count = storage_offsets.size
    powers = {band: np.empty(window_count) for band in band_slices}
    if not band_slices or not window_count:
        return powers
    taper = np.hanning(sample_count + 1)[:-1]
    taper *= math.sqrt(2 / (sample_count * (taper**2).sum()))
    start_indices = (storage_offsets * channel.sampling_rate + TIME_TOLERANCE).astype(np.int64)
    batch_ids = start_indices // int(_BATCH_SAMPLES * settings.step_seconds / settings.window)
    batch_starts = np.flatnonzero(np.diff(batch_ids)) + 1
    for window_indices in np.split(np.arange(window_count), batch_starts):
        monitor.raise_if_cancelled()
        monitor.report_progress(window_indices[0] / window_count)
        spectra = _compute_spectra(channel, start_indices[window_indices], taper)
        for band, bin_slice in band_slices.items():
            powers[band][window_indices] = spectra[:, bin_slice].sum(axis=1)
    return powers


def _compute_spectra(channel: Channel, start_indices: Array, taper: Array) -> Array:
    samples = channel.read_samples(int(start_indices[0]), int(start_indices[-1]) + taper.size)
    windows = sliding_window_view(samples, taper.size)[start_indices - start_indices[0]]
    windows -= windows[:, :1].copy()  # Makes a constant window exactly zero, with no round-off.
    windows -= windows.mean(axis=1, keepdims=True)
    windows *= taper
    transform = rfft(windows, overwrite_x=True)
    spectra = transform.real**2 + transform.imag**2
    spectra[:, 0] /= 2  # The DC bin has no negative-frequency counterpart.
    return spectra
