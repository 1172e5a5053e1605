"""The format-independent representation of a recording."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from svm_engine.core.array_types import Array

TIME_TOLERANCE = 1e-6  # For comparing times and fractional sample indices.


class Annotation(NamedTuple):
    """A labeled interval, in seconds from the recording's first sample."""

    start: float
    end: float
    text: str


class Segment(NamedTuple):
    """A continuous part of a recording. All fields are in seconds."""

    start: float
    storage_offset: float  # The start within the stored samples, which exclude pauses.
    duration: float


@dataclass(frozen=True, kw_only=True)
class Channel:
    """One signal, whose samples are read on demand."""

    name: str
    sampling_rate: float  # In Hz.
    unit: str
    read_samples: Callable[[int, int], Array]  # Takes the start and stop sample indices.


@dataclass(frozen=True, kw_only=True)
class Recording:
    """Simultaneous channels, with their continuous segments and annotations."""

    channels: tuple[Channel, ...]
    segments: tuple[Segment, ...]
    annotations: tuple[Annotation, ...] = ()
    warnings: tuple[str, ...] = ()


def split_into_segments(
    record_starts: Array, pause_indices: Iterable[int], record_duration: float
) -> tuple[Segment, ...]:
    """Group records (or single samples) into continuous segments.

    Parameters
    ----------
    record_starts : ndarray of shape (record_count,)
        In seconds.
    pause_indices : iterable of int
        The records that are followed by a pause.
    record_duration : float
        In seconds.
    """
    boundaries = [0, *(int(index) + 1 for index in pause_indices), record_starts.size]
    return tuple(
        Segment(
            start=float(record_starts[start] - record_starts[0]),
            storage_offset=start * record_duration,
            duration=(stop - start) * record_duration,
        )
        for start, stop in pairwise(boundaries)
    )
