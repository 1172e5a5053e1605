"""Reading of discontinuous, damaged and annotated EDF files."""

import numpy as np
import pytest

from svm_engine.config.signal_config import WINDOW_START_COLUMN
from svm_engine.core.errors import InputError
from tests.engine.signals.signals_support import get_column_values, import_recordings
from tests.recordings import (
    get_column_texts,
    make_edf_signal,
    make_sine_wave,
    make_white_noise,
    write_edf,
)
from tests.support import require_shared_dataset


def test_no_window_spans_a_pause(tmp_path):
    samples = np.concatenate(
        [make_sine_wave(10, 35, amplitude=2), make_sine_wave(10, 25, amplitude=4)]
    )
    path = write_edf(
        tmp_path / "a.edf", make_edf_signal("Cz", samples), annotations=[(0, 30, "calm")]
    )
    content = path.read_bytes().replace(b"EDF+C", b"EDF+D")
    for second in range(59, 34, -1):  # Delays the last 25 records by 40 seconds.
        content = content.replace(b"+%d\x14\x14" % second, b"+%d\x14\x14" % (second + 40))
    path.write_bytes(content)
    table = import_recordings(path, power_scale="power")
    assert get_column_values(table, WINDOW_START_COLUMN).tolist() == [0, 10, 75]
    assert get_column_values(table, "Cz total (power)") == pytest.approx([2, 2, 8], rel=1e-3)
    assert get_column_texts(table, "label") == ["calm", "calm", "unmarked"]


def test_damaged_header_gives_a_table_or_input_error(tmp_path):
    signal = make_edf_signal("Cz", make_white_noise(21, 32), 32)
    path = write_edf(tmp_path / "a.edf", signal, annotations=[(1, 2, "x")])
    content = path.read_bytes()
    handled_count = 0
    for offset in [0, 184, 236, 244, 252, *range(464, 528, 8), 688, 696, 768 + 64]:
        width = 4 if offset == 252 else 8
        for value in (b"0", b"-1", b"nan", b"abc", b"", b"1e99", b"99999999"):
            path.write_bytes(
                content[:offset] + value.ljust(width)[:width] + content[offset + width :]
            )
            try:
                handled_count += import_recordings(path).row_count > 0
            except InputError as error:
                handled_count += "damaged" in str(error)
    assert handled_count > 80


def test_utf8_annotations_of_a_public_file_label_windows():
    table = import_recordings(require_shared_dataset("seeds/eeg/test_utf8.edf"))
    starts = get_column_values(table, WINDOW_START_COLUMN)
    label_by_start = dict(zip(starts, get_column_texts(table, "label"), strict=True))
    assert label_by_start[100] == "中文测试八个字"
    assert label_by_start[110] == "中文测试八个字"
    assert label_by_start[120] == "unmarked"
    assert label_by_start[580] == "XLSpike"
    assert 0 not in label_by_start  # Two annotations overlap the first window.
