"""Band-power columns for the channels and bands that all recordings have."""

from collections import Counter, defaultdict

import numpy as np

from svm_engine.config.signal_config import FrequencyBand, SignalSettings, format_band
from svm_engine.core.array_types import Array
from svm_engine.core.errors import InputError
from svm_engine.core.progress import ProgressMonitor
from svm_engine.core.text import format_name_list
from svm_engine.data.table import Column
from svm_engine.signals.feature_extraction import ChannelBandPowers, RecordingFeatures


def filter_compatible_recordings(
    recordings: list[RecordingFeatures], warnings: list[str]
) -> list[RecordingFeatures]:
    """Drop the recordings that have no channel of the most common channel set.

    Parameters
    ----------
    recordings : list of RecordingFeatures
    warnings : list of str
        Receives a warning that names the dropped recordings.
    """
    channel_set_counts = Counter(frozenset(recording.channels) for recording in recordings)
    modal_channels = channel_set_counts.most_common(1)[0][0]
    dropped_names = [
        recording.name for recording in recordings if modal_channels.isdisjoint(recording.channels)
    ]
    if dropped_names:
        warnings.append(
            f"{format_name_list(dropped_names)}: Left out, as no channel is named like those of "
            "the others."
        )
    return [
        recording for recording in recordings if not modal_channels.isdisjoint(recording.channels)
    ]


def build_band_power_columns(
    recordings: list[RecordingFeatures],
    window_mask: Array,
    settings: SignalSettings,
    warnings: list[str],
    monitor: ProgressMonitor,
) -> list[Column]:
    """Build one column per common channel and band.

    Parameters
    ----------
    recordings : list of RecordingFeatures
    window_mask : ndarray of bool of shape (window_count,)
        Selects among the concatenated windows of all recordings.
    settings : SignalSettings
    warnings : list of str
        Receives warnings about dropped channels, dropped bands and missing values.
    monitor : ProgressMonitor

    Raises
    ------
    InputError
        If no channel or no band is common to all recordings.
    """
    columns: list[Column] = []
    channel_names_by_warning: dict[str, list[str]] = defaultdict(list)
    channel_groups = _group_common_channels(recordings, warnings)
    for channels in channel_groups:
        monitor.raise_if_cancelled()
        channel_name = channels[0].name
        bands = [
            band
            for band in channels[0].band_powers
            if all(band in channel.band_powers for channel in channels)
        ]
        if warning := _describe_dropped_bands(channels, bands, settings):
            channel_names_by_warning[warning].append(channel_name)
        powers = {}
        for band in bands:
            values = np.concatenate([channel.band_powers[band] for channel in channels])
            powers[f"{format_band(band)} Hz"] = values[window_mask]
        columns += _build_scaled_columns(channel_name, powers, settings.power_scale)
    warnings += [
        warning if len(names) == len(channel_groups) else f"{format_name_list(names)}: {warning}"
        for warning, names in channel_names_by_warning.items()
    ]
    if not columns:
        first_warning = next(iter(channel_names_by_warning))
        raise InputError(
            f"No band can be measured. {first_warning} Check the sampling rate (a time "
            "column is in seconds unless named like 'time (ms)'), or type other bands."
        )
    if incomplete_count := np.any([np.isnan(column.values) for column in columns], axis=0).sum():
        warnings.append(
            "Windows with missing values, where a channel is flat or lacks samples: "
            f"{incomplete_count:,}."
        )
    return columns


def _group_common_channels(
    recordings: list[RecordingFeatures], warnings: list[str]
) -> list[list[ChannelBandPowers]]:
    """For each channel that all recordings have in one unit, list its powers by recording."""
    channel_groups = []
    missing_names = []
    mixed_unit_names = []
    for key in dict.fromkeys(key for recording in recordings for key in recording.channels):
        channels = [
            recording.channels[key] for recording in recordings if key in recording.channels
        ]
        if len(channels) < len(recordings):
            missing_names.append(channels[0].name)
        elif len({channel.unit for channel in channels} - {""}) > 1:
            mixed_unit_names.append(channels[0].name)
        else:
            channel_groups.append(channels)
    if not channel_groups:
        raise InputError(
            "No channel is in every recording under one name and in one unit. Name the channels "
            "alike, or import fewer recordings. "
            f"They have {format_name_list(missing_names + mixed_unit_names)}."
        )
    for names, reason in (
        (missing_names, "some recordings lack them"),
        (mixed_unit_names, "their units differ"),
    ):
        if names:
            warnings.append(f"Channels left out because {reason}: {format_name_list(names)}.")
    return channel_groups


def _describe_dropped_bands(
    channels: list[ChannelBandPowers], bands: list[FrequencyBand], settings: SignalSettings
) -> str:
    """Describe how `bands` differs from `settings.bands`; empty if they are equal."""
    rate = min(channel.sampling_rate for channel in channels)
    truncated_bands = [band for band in bands if band not in settings.bands]
    truncated_lows = {low for low, _ in truncated_bands}
    dropped_bands = [
        band for band in settings.bands if band not in bands and band[0] not in truncated_lows
    ]
    high_bands = [band for band in dropped_bands if band[1] > rate / 2]
    narrow_bands = [band for band in dropped_bands if band not in high_bands]
    sentences = []
    if truncated_bands or high_bands:
        sentences.append(f"Sampling at {rate:g} Hz shows nothing above {rate / 2:.3g} Hz.")
    if truncated_bands:
        sentences.append(f"Cut short: {_format_bands(truncated_bands)}.")
    if high_bands:
        sentences.append(f"Left out: {_format_bands(high_bands)}.")
    if narrow_bands:
        sentences.append(
            f"Too narrow for windows this short, and left out: {_format_bands(narrow_bands)}."
        )
    return " ".join(sentences)


def _format_bands(bands: list[FrequencyBand]) -> str:
    return f"{', '.join(map(format_band, bands))} Hz"


def _build_scaled_columns(
    channel_name: str, powers: dict[str, Array], power_scale: str
) -> list[Column]:
    """Apply `power_scale`. Zero power has no logarithm or fraction, so it gives NaN."""
    total = np.sum(list(powers.values()), axis=0)
    if power_scale == "share":
        denominator = np.where(total > 0, total, np.nan)
        powers = {band: values / denominator for band, values in powers.items()}
    elif len(powers) > 1:
        powers = {**powers, "total": total}
    if power_scale == "log":
        powers = {
            band: np.log10(np.where(values > 0, values, np.nan)) for band, values in powers.items()
        }
    return [
        Column(name=f"{channel_name} {band} ({power_scale})", column_type="number", values=values)
        for band, values in powers.items()
    ]
