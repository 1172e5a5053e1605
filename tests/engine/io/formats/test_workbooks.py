"""Reading of Excel and OpenDocument workbooks."""

import zipfile

import pytest
import xlsxwriter

from svm_engine.config.file_options import FileOptions
from svm_engine.core.errors import InputError
from svm_engine.io.loading import read_table
from tests.engine.io.io_support import SHEET_ROWS, get_cell_texts, get_column_types
from tests.support import parse_table_text, write_workbook


def test_sheet_with_title_and_footer_equals_the_csv(tmp_path):
    data_rows = [list(row) for row in SHEET_ROWS]
    data_rows[3][0] = "0,5"  # A number stored as text.
    rows = [["Trial 7"], [], ["by", "hand", "", "typed"], *data_rows, [], ["", "see", "page 2"]]
    table = read_table(write_workbook(tmp_path / "a.bin", Notes=[["Read me"]], Data=rows))
    expected = parse_table_text("\n".join(",".join(map(str, row)) for row in SHEET_ROWS))
    assert get_cell_texts(table) == get_cell_texts(expected)
    assert get_column_types(table) == ["number", "date", "category", "category"]
    assert table.source_info.detected_options.sheet == "Data"
    assert table.source_info.sheet_names == ("Notes", "Data")
    assert table.source_info.detected_options.header_row == 4
    assert "Row 18 " in table.warnings[1]


def test_sheet_is_selected_by_name(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", One=SHEET_ROWS, Empty=[], Two=SHEET_ROWS[:5])
    assert read_table(path, FileOptions(sheet="two")).row_count == 4
    with pytest.raises(InputError, match=r"no sheet 'Empty' with data. It has 'One', 'Two'"):
        read_table(path, FileOptions(sheet="Empty"))


def test_merged_cells_fill_their_rows_in_an_offset_table(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row("C3", ["ward", "dose"])
        sheet.write_column("D4", [1, 2, "lost", 4, 5, 6])
        sheet.merge_range("C4:C6", "A")
        sheet.merge_range("C7:C9", "B")
    table = read_table(tmp_path / "a.xlsx")
    assert [row[0] for row in get_cell_texts(table)] == list("AAABBB")
    assert "(row 6)" in table.warnings[0]


def test_oversized_sheet_is_rejected_before_allocation(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="XFD1048576"):
        read_table(tmp_path / "a.xlsx")


def format_ods_cell(value):
    if isinstance(value, str):
        attributes = 'office:value-type="string"'
    else:
        attributes = f'office:value-type="float" office:value="{value}"'
    return f"<table:table-cell {attributes}><text:p>{value}</text:p></table:table-cell>"


def test_opendocument_sheet_is_read(tmp_path):
    rows = [["a", "y"], [1.5, "u"], [2, "v"], [3, "u"]]
    body = "".join(
        f"<table:table-row>{''.join(map(format_ods_cell, row))}</table:table-row>" for row in rows
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<r><table:table table:name="S">{body}</table:table></r>')
    assert get_cell_texts(read_table(tmp_path / "a.ods")) == [["1.5", "u"], ["2", "v"], ["3", "u"]]
