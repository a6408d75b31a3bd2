"""What only a workbook has: merged cells, Strict OOXML, and cells that are not text."""

import datetime
import io
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from lib.corpora.reading import read_rows, write_rows


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def test_a_merged_label_fills_the_rows_under_it(read):
    book = workbook(["Tickets"], ["label", "text"], ["a", "one"], [None, "two"], ["b", "three"], [None, "four"])
    book.active.append([None, "unlabelled"])
    for cells in ("A1:B1", "A3:A4", "A5:A6"):
        book.active.merge_cells(cells)
    rows, report = read(book.save, "a.xlsx")
    assert rows == [["one", "a"], ["two", "a"], ["three", "b"], ["four", "b"]]
    assert report["skipped"] == {"above the table": [1], "no label": [7]}


def test_strict_ooxml(read):
    book = workbook(["text", "label"], ["one", "a"], [datetime.date(2024, 1, 2), "b"])
    book.iso_dates = True
    book.save(usual := io.BytesIO())
    with zipfile.ZipFile(usual) as old, zipfile.ZipFile(strict := io.BytesIO(), "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode().replace("<workbook ", '<workbook conformance="strict" ')
            for part in ("spreadsheetml", "officeDocument", "drawingml"):
                xml = xml.replace(f"schemas.openxmlformats.org/{part}/2006/", f"purl.oclc.org/ooxml/{part}/")
            new.writestr(name, xml)
    assert read(strict.getvalue(), "a.xlsx")[0] == [["one", "a"], ["2024-01-02", "b"]]


def test_a_workbook_is_handed_back_with_its_numbers_dates_and_formats(tmp_path):
    values = [7, 645, 0.125, datetime.datetime(2024, 1, 2, 3, 4), datetime.time(9, 30), True, "008"]
    book = workbook(["id", "text", "share", "when", "at", "seen", "code"], values)
    book.active["A2"].number_format, book.active["C2"].number_format = "000", "0.0%"
    book.save(tmp_path / "a.xlsx")
    table = read_rows(tmp_path / "a.xlsx", quiet=True).table
    assert table.iloc[0].tolist() == ["007", "645", "0.125", "2024-01-02 03:04:00", "09:30:00", "TRUE", "008"]
    write_rows(table.assign(prediction="a"), tmp_path / "b.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "b.xlsx").active[2]
    assert [cell.value for cell in cells] == [*values, "a"]
    assert [cell.data_type for cell in cells] == [*"nnnddbss"]
    assert (cells[0].number_format, cells[2].number_format) == ("000", "0.0%")


@pytest.mark.skipif(sys.platform == "win32", reason="it limits the size of files to stand in for a full disk")
def test_a_full_disk_gives_one_line_and_leaves_nothing(tmp_path):
    code = f"""
import resource, sys, pandas
from lib.corpora.reading import write_rows
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
try:
    write_rows(pandas.DataFrame({{"text": list(map(str, range(2000)))}}), {str(tmp_path / "a.xlsx")!r})
except OSError as error:
    sys.exit(error)
"""
    errors = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True, check=False).stderr
    assert errors.splitlines() == [f"{tmp_path / 'a.xlsx'} could not be written: File too large."]
    assert list(tmp_path.iterdir()) == []
