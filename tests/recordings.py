"""Synthetic recordings for the tests of signal import."""

import numpy as np
from edfio import Edf, EdfAnnotation, EdfSignal


def make_sine_wave(frequency, seconds=60, sampling_rate=256, amplitude=1.0):
    sample_indices = np.arange(round(seconds * sampling_rate))
    return amplitude * np.sin(2 * np.pi * frequency * sample_indices / sampling_rate)


def make_white_noise(seconds=60, sampling_rate=256, seed=0):
    return np.random.default_rng(seed).normal(size=round(seconds * sampling_rate))


def make_edf_signal(name, samples, sampling_rate=256, unit="uV"):
    return EdfSignal(samples, sampling_rate, label=name, physical_dimension=unit)


def write_edf(path, *signals, annotations=None):
    """Write an EDF file. Each of `annotations` is (onset, duration, text)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if annotations is not None:
        annotations = [EdfAnnotation(*annotation) for annotation in annotations]
    Edf(signals, annotations=annotations).write(path)
    return path


def write_samples_csv(path, **columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.column_stack(list(columns.values()))
    np.savetxt(path, samples, "%.12g", ",", header=",".join(columns), comments="")
    return path


def write_seizure_recording(path, hours, onsets, sampling_rate=256):
    """Write six channels of noise. Two have a 20 Hz rhythm for five minutes before each onset."""
    signals = []
    for channel_index in range(6):
        samples = make_white_noise(3600 * hours, sampling_rate, seed=channel_index)
        if channel_index < 2:
            for onset in onsets:
                preictal_slice = slice((onset - 300) * sampling_rate, onset * sampling_rate)
                samples[preictal_slice] += make_sine_wave(20, 300, sampling_rate)
        signals.append(make_edf_signal(f"E{channel_index + 1}", samples, sampling_rate))
    annotations = [(0, None, "Lights off"), *((onset, 60, "Seizure") for onset in onsets)]
    return write_edf(path, *signals, annotations=annotations)


def get_column_texts(table, name):
    return [table.get_column(name).format_cell(index) for index in range(table.row_count)]
