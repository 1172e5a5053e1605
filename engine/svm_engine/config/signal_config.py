"""Options for converting signal recordings to table rows, shared by the dialog and the command."""

import re
from dataclasses import dataclass
from pathlib import Path

from svm_engine.config.parameters import Choice, Parameter, index_by_name, validate_choice
from svm_engine.core.errors import InputError

type FrequencyBand = tuple[float, float]  # The half-open interval [low, high), in Hz.

EDF_SUFFIXES = (".edf", ".rec", ".bdf")  # BDF is listed so that it gets a specific error message.
RECORDING_COLUMN = "recording"
WINDOW_START_COLUMN = "window start (s)"
LABEL_COLUMN = "label"


def _build_parameter(
    *, name: str, flag: str, symbol: str, help: str, default: float, limits: tuple[float, float]
) -> Parameter:
    return Parameter(
        name=name,
        symbol=symbol,
        flag=flag,
        help=help,
        default=default,
        limits=limits,
        slider_range=limits,
        search_range=None,
        is_log_scale=False,
    )


# Each key is also a field of `SignalSettings`.
SIGNAL_PARAMETERS = {
    parameter.name: parameter
    for parameter in (
        _build_parameter(
            name="window",
            flag="--window",
            symbol="The window length",
            help="The seconds of recording that make one row. Longer windows give steadier values, "
            "and fewer rows.",
            default=20.0,
            limits=(0.1, 3600),
        ),
        _build_parameter(
            name="overlap",
            flag="--overlap",
            symbol="The overlap",
            help="How much of a window, in percent, is also part of the next one.",
            default=50.0,
            limits=(0, 95),
        ),
        _build_parameter(
            name="rate",
            flag="--rate",
            symbol="The sampling rate",
            help="Samples per second, for columns of samples that have no time column.",
            default=256.0,
            limits=(0.001, 1e7),
        ),
        _build_parameter(
            name="warning_minutes",
            flag="--ahead",
            symbol="The warning time",
            help="Windows in this many minutes before the onset of an event are the ones to "
            "warn of.",
            default=5.0,
            limits=(0.01, 1e4),
        ),
        _build_parameter(
            name="event_distance_minutes",
            flag="--distance",
            symbol="The distance from events",
            help="Windows at least this many minutes from every event are the ones not to warn of.",
            default=60.0,
            limits=(0.01, 1e5),
        ),
    )
}

BAND_PRESETS = index_by_name(
    Choice("eeg50", "EEG, 50 Hz mains", "Eight bands and their total, avoiding 50 and 100 Hz."),
    Choice("eeg60", "EEG, 60 Hz mains", "Eight bands and their total, avoiding 60 and 120 Hz."),
)

_EEG_RHYTHM_BANDS = ((0.5, 4), (4, 8), (8, 13), (13, 30))  # Delta, theta, alpha and beta.
BANDS_BY_PRESET: dict[str, tuple[FrequencyBand, ...]] = {
    "eeg50": (*_EEG_RHYTHM_BANDS, (30, 47), (53, 75), (75, 97), (103, 128)),
    "eeg60": (*_EEG_RHYTHM_BANDS, (30, 57), (63, 90), (90, 117), (123, 128)),
}

POWER_SCALES = index_by_name(
    Choice("log", "Logarithm of power", "Keeps a few very strong windows from swamping the rest."),
    Choice("power", "Power", "In the signal's unit, squared. Voltages from EDF are in microvolts."),
    Choice("share", "Share of the total", "Ignores how strong a channel is as a whole."),
)

LABELING_METHODS = index_by_name(
    Choice("folder", "The folder's name", "Each recording is labelled by the folder it lies in."),
    Choice("annotation", "Annotations", "The annotations in EDF+ files label their windows."),
    Choice(
        "intervals",
        "A table of intervals",
        "A file with the columns recording, start, end and label. Times are in seconds.",
    ),
    Choice("none", "No labels", "For predicting, or for outlier detection."),
)

# The labeling methods that provide event times.
TIMED_LABELING_METHODS = ("annotation", "intervals")
WARNING_LABELS_HELP = (
    "Label the minutes before each event, and the time far from any. Other windows are left out."
)

EVENT_HELP = "The annotation or label that marks the event. The others are ignored."


@dataclass(frozen=True)
class Recordings:
    """Recording files and directories whose windows are to be predicted."""

    paths: tuple[Path, ...]

    @property
    def name(self) -> str:
        suffix = f" and {len(self.paths) - 1:,} more" if len(self.paths) > 1 else ""
        return self.paths[0].name + suffix


@dataclass(frozen=True, kw_only=True)
class SignalSettings:
    """Validated options for windowing, band powers and window labels.

    Attributes
    ----------
    window, overlap : float
        The window length in seconds, and the overlap of consecutive windows in percent.
    rate : float or None
        The sampling rate in Hz, for files without a time column.
    bands : tuple of FrequencyBand
        The bands whose power is computed.
    power_scale : str
        A key of `POWER_SCALES`.
    labeling_method : str or None
        A key of `LABELING_METHODS`. None detects it from the files.
    intervals_path : Path or None
        The table of labeled intervals.
    event_label : str or None
        The annotation or label that marks an event. None accepts all.
    use_warning_labels : bool
        Whether windows are labeled "before event" and "far from event".
    warning_minutes, event_distance_minutes : float
        The maximum time to an onset for the first of those labels, and the minimum distance from
        every event for the second.
    """

    window: float = SIGNAL_PARAMETERS["window"].default
    overlap: float = SIGNAL_PARAMETERS["overlap"].default
    rate: float | None = None
    bands: tuple[FrequencyBand, ...] = BANDS_BY_PRESET["eeg50"]
    power_scale: str = "log"
    labeling_method: str | None = None
    intervals_path: Path | None = None
    event_label: str | None = None
    use_warning_labels: bool = False
    warning_minutes: float = SIGNAL_PARAMETERS["warning_minutes"].default
    event_distance_minutes: float = SIGNAL_PARAMETERS["event_distance_minutes"].default

    def __post_init__(self) -> None:
        for name, parameter in SIGNAL_PARAMETERS.items():
            if name != "rate" or self.rate is not None:
                parameter.validate_value(getattr(self, name))
        if not self.bands or not all(0 <= low < high for low, high in self.bands):
            band_list = ", ".join(map(format_band, self.bands))
            raise InputError(
                "Each band must run from a lower to a higher frequency, such as 8-13, "
                f"got '{band_list}'."
            )
        validate_choice("The power scale (--form)", self.power_scale, POWER_SCALES)
        if self.labeling_method:
            validate_choice("The labelling (--label)", self.labeling_method, LABELING_METHODS)
        self._check_labeling_options()

    def _check_labeling_options(self) -> None:
        method = self.labeling_method
        if method == "intervals" and self.intervals_path is None:
            raise InputError(
                "The labelling 'intervals' needs a file (--intervals). "
                "Choose the table of intervals, or label the windows in another way."
            )
        if self.intervals_path and method not in (None, "intervals"):
            raise InputError(
                "A table of intervals (--intervals) labels the windows. "
                f"Choose no other labelling, got '{method}'."
            )
        needs_event_times = self.use_warning_labels or bool(self.event_label)
        if needs_event_times and method not in (None, *TIMED_LABELING_METHODS):
            raise InputError(
                f"Events need times, which the labelling '{method}' lacks. "
                "Label by annotations or by a table of intervals."
            )
        if self.use_warning_labels and self.event_distance_minutes < self.warning_minutes:
            raise InputError(
                f"A window {self.warning_minutes:g} minutes before an event would also count as "
                "far from it. Make the distance from events at least "
                f"{self.warning_minutes:g} minutes, not {self.event_distance_minutes:g}."
            )

    @property
    def step_seconds(self) -> float:
        """The seconds from one window's start to the next."""
        return self.window * (1 - self.overlap / 100)


def parse_bands(text: str) -> tuple[FrequencyBand, ...]:
    """Parse frequency bands, dropping duplicates.

    Parameters
    ----------
    text : str
        A key of `BANDS_BY_PRESET`, or ranges in Hz such as "0.5-4, 4-8" or "0,5-4; 4-8".

    Raises
    ------
    InputError
        If `text` is neither.
    """
    if text in BANDS_BY_PRESET:
        return BANDS_BY_PRESET[text]
    number_pattern = r"(\d+(?:[.,]\d+)?|\.\d+)"
    # The lookahead makes the comma in "1-4,4-8" a separator: no band is followed by a dash.
    band_pattern = rf"(?i){number_pattern}\s*[-–]\s*{number_pattern}(?![\d.]|\s*[-–])(?:\s*hz)?"
    matches = re.findall(band_pattern, text)
    if not matches or re.sub(band_pattern, "", text).strip(" ,;"):
        raise InputError(f"Type the bands in Hz, such as 0.5-4, 4-8, 8-13, and not '{text}'.")
    edges = ((low.replace(",", "."), high.replace(",", ".")) for low, high in matches)
    return tuple(dict.fromkeys((float(low), float(high)) for low, high in edges))


def format_band(band: FrequencyBand) -> str:
    """Format a band as "low-high".

    Parameters
    ----------
    band : FrequencyBand
        The band edges in Hz.
    """
    return f"{band[0]:g}-{band[1]:g}"
