"""Detection of files with one free text per line."""

from dataclasses import replace

import pytest

from svm_engine.config.file_options import FileOptions, PastedText
from svm_engine.core.progress import ProgressMonitor
from svm_engine.io.batch_reading import iter_batches
from svm_engine.io.parsing.read_context import ReadContext
from tests.engine.io.io_support import format_csv_text, get_cell_texts
from tests.support import (
    make_review_texts,
    parse_table_text,
    require_shared_dataset,
    write_workbook,
)

SENTENCES = [
    "Are we still on for lunch tomorrow?",
    "Call me now",
    "You have won a prize so ring today",
]
COMMA_SENTENCES = [
    "You have won a prize, so ring us today",
    "Are we still on for lunch tomorrow?",
    "Sorry to be so late, the bus broke down, and it rained",
]
TEXTS = {
    "spaces": SENTENCES,
    "commas": COMMA_SENTENCES,
    "semicolons": [text.replace(",", ";") for text in COMMA_SENTENCES],
    "many": [f"{text} {number}" for number in range(9) for text in COMMA_SENTENCES],
    "few commas": [*SENTENCES, "Late again, sorry, so sorry, really", *SENTENCES[::-1]],
    "one": ["is this one cross"],
    "equal word counts": ["call me now", "see you soon"],
    "equal comma counts": ["fine, see you", "late again, sorry"],
    "unmatched quote": ['"Free entry, he said', *COMMA_SENTENCES],
}


def make_training_table(*column_names):
    texts, labels = make_review_texts(60)
    rows = list(zip(labels, texts, strict=True))
    if column_names:
        rows.insert(0, column_names)
    return parse_labeled_text("\n".join(map("\t".join, rows)))


def parse_labeled_text(text):
    table = parse_table_text(text)
    return replace(table, target=table.columns[0].name)


def read_single_batch(source, reference_table):
    """Return the column names and the raw rows."""
    if isinstance(source, str):
        source = PastedText(source)
    (batch,) = iter_batches(ReadContext(source, FileOptions(), ProgressMonitor(), reference_table))
    return list(batch.column_names), [list(row) for row in batch.raw_rows]


@pytest.mark.parametrize("texts", TEXTS.values(), ids=TEXTS)
def test_prediction_texts_are_not_split_with_or_without_header(texts):
    rows = [[text] for text in texts]
    named_table = make_training_table("label", "note")
    for content in ("\n".join(texts), format_csv_text(rows)):
        assert read_single_batch(content, make_training_table()) == (["column 2"], rows)
        assert read_single_batch(content, named_table) == (["note"], rows)
        assert read_single_batch(f"note\n{content}", named_table) == (["note"], rows)


def test_workbook_of_texts_needs_no_header(tmp_path):
    rows = [[text] for text in TEXTS["many"]]
    path = write_workbook(tmp_path / "new.xlsx", Sheet=rows)
    assert read_single_batch(path, make_training_table()) == (["column 2"], rows)


@pytest.mark.slow
def test_sms_messages_are_not_split_at_any_offset():
    content = require_shared_dataset("messy/SMSSpamCollection").read_text("utf-8")
    reference_table = parse_labeled_text(content)
    texts = [line.partition("\t")[2].strip() for line in content.splitlines()]
    for start in range(0, 5500, 50):
        rows = [[text] for text in texts[start : start + 1 + start % 60]]
        assert read_single_batch(format_csv_text(rows), reference_table) == (["column 2"], rows)


@pytest.mark.parametrize("name", ["spaces", "commas", "semicolons", "few commas"])
def test_sentences_are_one_column_without_a_reference_table(name):
    table = parse_table_text("\n".join(["note", *TEXTS[name]]))
    assert table.columns[0].name == "note"
    assert get_cell_texts(table) == [[text] for text in TEXTS[name]]


def test_texts_beside_other_columns_are_split():
    unnamed_table = make_training_table()
    rows = [["cross", text] for text in COMMA_SENTENCES]
    assert read_single_batch(format_csv_text(rows), unnamed_table) == (
        ["column 1", "column 2"],
        rows,
    )

    _, rows = read_single_batch("cross, so late\npleased, on time", unnamed_table)
    assert rows[1] == ["pleased", "on time"]

    column_names, _ = read_single_batch(
        "who, note\nme, so late", make_training_table("label", "note")
    )
    assert column_names == ["who", "note"]

    rows = [
        [f"{text}\n{SENTENCES[index]}, and {text}", str(index)]
        for index, text in enumerate(COMMA_SENTENCES)
    ]
    assert len(parse_table_text(format_csv_text(rows)).columns) == 2


def test_space_separated_numbers_are_split():
    column_names, _ = read_single_batch("1 2 3\n4 5 6\n7 8 9", make_training_table("label", "note"))
    assert len(column_names) == 3
