"""The text summary of a window table."""

from svm_engine.signals.import_summary import format_import_summary
from tests.engine.signals.signals_support import import_recordings
from tests.recordings import make_edf_signal, make_white_noise, write_edf


def test_summary_counts_predictors_groups_and_labels(tmp_path):
    write_edf(tmp_path / "x/a.edf", make_edf_signal("Cz", make_white_noise(20)))
    write_edf(tmp_path / "y/a.edf", make_edf_signal("Cz", make_white_noise(60)))
    assert format_import_summary(import_recordings(tmp_path)) == [
        "6 windows of 2 recordings",
        "9 predictors from 1 channel: 'Cz'",
        "2 groups, each kept whole when rows are held out",
        "",
        "y: 5 windows",
        "x: 1 window",
    ]
