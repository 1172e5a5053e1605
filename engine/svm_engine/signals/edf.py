"""The reader for EDF and EDF+ recordings, which loads samples on demand."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from edfio import Edf, EdfSignal, read_edf

from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list
from svm_engine.data.labels import normalize_label
from svm_engine.signals.recording import Annotation, Channel, Recording, split_into_segments

_MICROVOLTS_PER_UNIT = {"v": 1e6, "mv": 1e3, "uv": 1.0, "μv": 1.0, "nv": 1e-3}
# The groups are the onset, the duration and the texts.
_ANNOTATION_PATTERN = re.compile(
    rb"([+-]\d+(?:\.\d*)?)(?:\x15(\d+(?:\.\d*)?)?)?\x14+([^\x00\x14][^\x00]*)"
)
_RECORDS_PER_BATCH = 2048
_MIN_PAUSE_SECONDS = 1e-3  # Writers round the start times of data records.


def read_edf_recording(path: Path, monitor: ProgressMonitor) -> Recording:
    """Read the header and annotations of an EDF or EDF+ file.

    Parameters
    ----------
    path : Path
    monitor : ProgressMonitor

    Returns
    -------
    Recording
        Voltages are converted to microvolts.

    Raises
    ------
    InputError
        If the file cannot be opened, is damaged or has no signals.
    """
    record_starts: Array = np.empty(0)
    annotations: tuple[Annotation, ...] = ()
    try:
        with path.open("rb") as file:
            if file.read(1) != b"0":
                raise _make_damaged_file_error(path)
        with warnings.catch_warnings(record=True, action="always") as caught_warnings:
            edf = read_edf(path, header_encoding="latin-1")
        channels, messages = _build_channels(edf)
        if channels:
            record_starts, annotations = _read_record_starts_and_annotations(edf, monitor)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from error
    except (ValueError, ArithmeticError, LookupError, UnboundLocalError) as error:
        # edfio does not validate the header, so it fails with arbitrary exception types.
        raise _make_damaged_file_error(path) from error
    if not record_starts.size:
        raise InputError(f"{path.name} holds no signals. Choose the recording itself.")
    pause_durations = np.diff(record_starts) - edf.data_record_duration
    if (pause_durations < -_MIN_PAUSE_SECONDS).any():
        raise _make_damaged_file_error(path)
    if any("record" in str(warning.message) for warning in caught_warnings or ()):
        messages.append("The file's length is not what its header says. What is there was read.")
    pause_indices = np.flatnonzero(pause_durations > _MIN_PAUSE_SECONDS)
    segments = split_into_segments(record_starts, pause_indices, edf.data_record_duration)
    return Recording(
        channels=channels, segments=segments, annotations=annotations, warnings=tuple(messages)
    )


def _make_damaged_file_error(path: Path) -> InputError:
    return InputError(f"{path.name} is damaged, or is not an EDF file. Export it as EDF again.")


def _build_channels(edf: Edf) -> tuple[tuple[Channel, ...], list[str]]:
    """Return the channels that have a valid scale, and a warning about the others."""
    channels = []
    unscaled_names = []
    name_counts: Counter[str] = Counter()
    for number, signal in enumerate(edf.signals, 1):
        name = signal.label.strip() or f"channel {number}"
        key = normalize_label(name)
        name_counts[key] += 1
        if name_counts[key] > 1:
            name += f" ({name_counts[key]})"
        if not 0 < signal.sampling_frequency < np.inf or edf.data_record_duration <= 0:
            raise ValueError(
                f"{name} has sampling_frequency={signal.sampling_frequency} and "
                f"data_record_duration={edf.data_record_duration}; both must be positive."
            )
        if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
            unscaled_names.append(name)
        else:
            channels.append(_build_channel(name, signal))
    messages = []
    if unscaled_names:
        messages.append(
            f"Left out, as the header gives no scale: {format_name_list(unscaled_names)}."
        )
    return tuple(channels), messages


def _build_channel(name: str, signal: EdfSignal) -> Channel:
    rate = signal.sampling_frequency
    unit = normalize_label(signal.physical_dimension)
    unit_factor = _MICROVOLTS_PER_UNIT.get(unit, 1.0)
    gain = (signal.physical_max - signal.physical_min) / (signal.digital_max - signal.digital_min)

    def read_samples(start: int, stop: int) -> Array:
        # The physical offset is omitted, since each window's mean is subtracted.
        return signal.get_digital_slice(start / rate, stop / rate) * (gain * unit_factor)

    return Channel(
        name=name,
        sampling_rate=rate,
        unit="uv" if unit in _MICROVOLTS_PER_UNIT else unit,
        read_samples=read_samples,
    )


def _read_record_starts_and_annotations(
    edf: Edf, monitor: ProgressMonitor
) -> tuple[Array, tuple[Annotation, ...]]:
    """Parse the bytes of the annotation signals.

    edfio reports whether there are pauses but not where, and parses all annotations in one
    call that cannot be cancelled.
    """
    is_discontinuous = edf.reserved.startswith("EDF+D")
    record_starts: list[float] = []
    matches: list[tuple[bytes, bytes, bytes]] = []
    for signal_index, signal in enumerate(edf._annotation_signals):
        for records in _iter_record_batches(edf, signal, monitor):
            matches += _ANNOTATION_PATTERN.findall(records.tobytes())
            if signal_index == 0 and (is_discontinuous or not record_starts):
                record_starts += [
                    float(record.tobytes().partition(b"\x14")[0]) for record in records
                ]
    origin = record_starts[0] if record_starts else 0.0
    annotations = tuple(
        Annotation(float(onset) - origin, float(onset) - origin + float(duration or 0), text)
        for onset, duration, texts in matches
        for text in map(str.strip, texts.decode(errors="replace").split("\x14"))
        if text
    )
    if is_discontinuous and record_starts:
        return np.array(record_starts), annotations
    return np.arange(edf.num_data_records) * edf.data_record_duration, annotations


def _iter_record_batches(edf: Edf, signal: EdfSignal, monitor: ProgressMonitor) -> Iterator[Array]:
    duration = edf.data_record_duration
    for start in range(0, edf.num_data_records, _RECORDS_PER_BATCH):
        monitor.raise_if_cancelled()
        stop = min(start + _RECORDS_PER_BATCH, edf.num_data_records)
        yield signal.get_digital_slice(start * duration, stop * duration).reshape(stop - start, -1)
