"""Window labels and groups, from annotations and from tables of intervals."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from svm_engine.config.signal_config import WINDOW_START_COLUMN
from svm_engine.core.errors import InputError
from tests.engine.signals.signals_support import get_column_values, import_recordings
from tests.recordings import get_column_texts, make_edf_signal, make_white_noise, write_edf

RECORDING_SECONDS = 1200
WINDOW_SECONDS = 20
OVERLAPS = st.sampled_from([0, 50, 75])
INTERVALS = st.tuples(st.integers(0, RECORDING_SECONDS - 1), st.integers(1, 90))
WARNING_OPTIONS = {"use_warning_labels": True, "warning_minutes": 1, "event_distance_minutes": 2}


def write_recording(path, annotations=None, seconds=RECORDING_SECONDS):
    signal = make_edf_signal("Cz", make_white_noise(seconds, 4), 4)
    return write_edf(path, signal, annotations=annotations)


def import_windows(*paths, **options):
    return import_recordings(*paths, bands=((0.5, 2),), **options)


def index_by_window_start(table, column_name):
    starts = get_column_values(table, WINDOW_START_COLUMN).astype(int).tolist()
    return dict(zip(starts, get_column_texts(table, column_name), strict=True))


def list_window_starts(overlap):
    step = WINDOW_SECONDS * (100 - overlap) // 100
    return range(0, RECORDING_SECONDS - WINDOW_SECONDS + 1, step)


def make_second_set(start, duration):
    return set(range(start, start + duration))


def assert_labels_and_groups(table, expected_labels, background_label):
    """Splits may drop only a few background windows, and overlapping windows share a group."""
    labels = index_by_window_start(table, "label")
    groups = index_by_window_start(table, "recording")
    assert labels.items() <= expected_labels.items()
    dropped_labels = [expected_labels[start] for start in expected_labels.keys() - labels.keys()]
    assert set(dropped_labels) <= {background_label}
    assert len(dropped_labels) <= 4 * len(set(groups.values())) + 8
    for first, second in combinations(groups, 2):
        if abs(first - second) < WINDOW_SECONDS:
            assert groups[first] == groups[second]


@pytest.mark.slow
@given(st.lists(INTERVALS, min_size=1, max_size=3), OVERLAPS)
def test_event_proximity_labels_match_brute_force(tmp_path_factory, events, overlap):
    annotations = [(*event, "fit") for event in events]
    path = write_recording(tmp_path_factory.getbasetemp() / "w.edf", annotations)
    event_seconds = set().union(*(make_second_set(*event) for event in events))
    onsets = [second for second in event_seconds if second - 1 not in event_seconds]
    expected = {}
    for start in list_window_starts(overlap):
        precedes_onset = any(onset - 60 <= start <= onset - WINDOW_SECONDS for onset in onsets)
        if precedes_onset and not make_second_set(start, WINDOW_SECONDS) & event_seconds:
            expected[start] = "before event"
        elif not make_second_set(start - 120, WINDOW_SECONDS + 240) & event_seconds:
            expected[start] = "far from event"
    table = import_windows(path, **WARNING_OPTIONS, overlap=overlap)
    assert_labels_and_groups(table, expected, "far from event")
    groups = index_by_window_start(table, "recording")
    for onset in onsets:
        assert (
            len(
                {groups[start] for start in groups if onset - 60 <= start <= onset - WINDOW_SECONDS}
            )
            <= 1
        )


@pytest.mark.slow
@given(INTERVALS, INTERVALS, OVERLAPS)
def test_annotation_labels_match_brute_force(tmp_path_factory, first, second, overlap):
    annotations = [(*first, "a"), (*second, "b")]
    expected = {}
    for start in list_window_starts(overlap):
        window = make_second_set(start, WINDOW_SECONDS)
        intersections = [
            (len(window & make_second_set(onset, duration)), duration, text)
            for onset, duration, text in annotations
        ]
        match [intersection for intersection in intersections if intersection[0] > 0]:
            case []:
                expected[start] = "unmarked"
            case [(seconds, duration, text)] if 2 * seconds >= min(duration, WINDOW_SECONDS):
                expected[start] = text
    path = write_recording(tmp_path_factory.getbasetemp() / "a.edf", annotations)
    assert_labels_and_groups(import_windows(path, overlap=overlap), expected, "unmarked")


def test_far_windows_are_grouped_with_the_nearest_event(tmp_path):
    path = write_recording(tmp_path / "a.edf", [(300, None, "fit"), (900, None, "Fit")])
    table = import_windows(path, **WARNING_OPTIONS)
    groups = index_by_window_start(table, "recording")
    assert {groups[start] for start in (0, 240, 550)} == {"a.edf, event 1"}
    assert {groups[start] for start in (570, 880, 1180)} == {"a.edf, event 2"}
    assert 560 not in groups
    assert not table.warnings
    assert "shorten that distance" in import_windows(path, use_warning_labels=True).warnings[-1]


def test_groups_are_stages_in_one_recording_and_files_in_several(tmp_path):
    annotations = [(30 * epoch, 30, "sleep" if epoch // 10 % 2 else "wake") for epoch in range(40)]
    path = write_recording(tmp_path / "a.edf", annotations)
    table = import_windows(path)
    labels = index_by_window_start(table, "label")
    groups = index_by_window_start(table, "recording")
    assert len({(labels[start], groups[start]) for start in labels}) == 4
    assert len(labels) == 4 * 29

    table = import_windows(path, write_recording(tmp_path / "b.edf", annotations))
    assert table.get_column("recording").levels == ("a.edf", "b.edf")


def test_label_in_a_single_group_is_reported(tmp_path):
    table = import_windows(write_recording(tmp_path / "c.edf", [(100, 60, "fit")]))
    assert "Only one recording or event" in table.warnings[-1]


def test_interval_table_labels_the_named_recordings(tmp_path):
    for name in ("007.edf", "8.edf"):
        write_recording(tmp_path / name, seconds=120)
    intervals_path = tmp_path / "events.csv"
    intervals_path.write_text("File,Onset (min),Duration,Type\n007,1,60,x\n8,0,60,y\n9,0,60,y\n")
    table = import_windows(tmp_path, intervals_path=intervals_path, window=60, overlap=0)
    assert get_column_texts(table, "label") == ["unmarked", "x", "y", "unmarked"]
    assert "not chosen: '9'" in table.warnings[0]


def test_interval_times_are_relative_to_the_recording_start(tmp_path):
    path = write_recording(tmp_path / "a.edf")
    intervals_path = tmp_path / "t"
    intervals_path.write_text("start,end\n00:10:30,00:11:10\n")
    labels = index_by_window_start(import_windows(path, intervals_path=intervals_path), "label")
    assert [start for start in labels if labels[start] == "event"] == [620, 630, 640, 650, 660]

    intervals_path.write_text("start,end\n2024-10-04 00:10:30,2024-10-04 00:11:10\n")
    with pytest.raises(InputError, match="since the start"):
        import_windows(path, intervals_path=intervals_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,when\nx/a,1\n", "no column 'start'"),
        ("start,end\n1,2\n", "which recording"),
        ("file,start,end\nx/a,5,2\n", "ends before it starts"),
        ("file,start,end\nx/a,soon,2\n", "in seconds"),
        ("file,start,end\na,1,2\n", "could be 'x/a.edf', 'y/a.edf'"),
        ("file,start,end\nb,1,2\n", "Use the names of the files"),
    ],
)
def test_invalid_interval_table_error_names_the_cause(tmp_path, content, message):
    paths = [write_recording(tmp_path / directory / "a.edf", seconds=30) for directory in "xy"]
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        import_windows(*paths, intervals_path=tmp_path / "t.csv")
