"""A workbook is edited, and what it shows is what other formats get."""

import csv
import io
import json
import re
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from openpyxl.worksheet.formula import ArrayFormula
from PIL import Image

from orderguard.errors import InvalidInputError
from orderguard.tables.formats import xlsx_editing
from orderguard.tables.formats.number_formats import EPOCH_1900, EPOCH_1904, formatted
from orderguard.tables.reading import open_tables, read_table
from orderguard.tables.table import Answered
from tests.support.tables import with_answers

TYPES = "[Content_Types].xml"


def report():
    """Three sheets with a chart, an image, a table object, merged cells, links and formulas across them."""
    out, picture = io.BytesIO(), io.BytesIO()
    Image.new("RGB", (8, 8), "red").save(picture, "png")
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        summary, sheet, rates = map(book.add_worksheet, ["Summary", "Tickets", "Rates"])
        rates.write("A1", 2)
        summary.write_formula("A1", "=SUM(Tickets!D4:D6)", None, 12)
        chart = book.add_chart({"type": "column"})
        chart.add_series({"values": "=Tickets!$D$4:$D$6"})
        summary.insert_chart("C2", chart)
        sheet.insert_image("K2", "logo.png", {"image_data": picture})
        sheet.merge_range("B1:F1", "Tickets of May", book.add_format({"bold": True}))
        names = ["zip", "text", "cost", "when"]
        sheet.add_table("B3:E6", {"name": "Cases", "columns": [{"header": name} for name in names]})
        for row, text in enumerate(["a & <b>", "=one", "line\ntwo"], 3):
            sheet.write(row, 1, 2108, book.add_format({"num_format": "00000"}))
            sheet.write_string(row, 2, text)
            sheet.write_formula(row, 3, f"={row - 2}*Rates!$A$1", None, 2 * (row - 2))
        sheet.write("E4", date(2024, 5, 1), book.add_format({"num_format": "d mmm yyyy"}))
        sheet.write_formula("E5", "=NA()", None, "#N/A")
        sheet.write_url("E6", "https://example.org/", string="link")
        sheet.write_comment("B4", "checked")
        sheet.set_column("C:C", 40)
        sheet.set_column("D:D", 9, None, {"hidden": True})
    return out.getvalue()


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repacked(data, name, change):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for part, content in parts(data).items():
            archive.writestr(part, change(content.decode()) if part == name else content)
    return out.getvalue()


def saved(fill):
    book, out = openpyxl.Workbook(), io.BytesIO()
    fill(book.active)
    book.save(out)
    return out.getvalue()


def values(data):
    return list(openpyxl.load_workbook(io.BytesIO(data)).active.values)


def test_only_the_new_cells_change():
    before, after = parts(data := report()), parts(out := with_answers(data, ".xlsx"))
    edited = ["xl/worksheets/sheet2.xml", "xl/tables/table1.xml"]
    assert list(before) == list(after) and {n for n in before if before[n] != after[n]} == set(edited)
    hints = rb' spans="[^"]*"|<dimension [^>]*>'
    new_cells = rb'<c r="[FG][3-6]".*?</c>'
    assert re.sub(hints + b"|" + new_cells, b"", after[edited[0]], flags=re.S) == re.sub(
        hints, b"", before[edited[0]]
    )
    sheet = openpyxl.load_workbook(io.BytesIO(out))["Tickets"]
    answers = ["answer", "A & <B>", "=ONE", "LINE\nTWO"]
    assert [(cell.value, cell.data_type) for (cell,) in sheet["F3:F6"]] == [(each, "s") for each in answers]
    table = sheet.tables["Cases"]
    assert (table.ref, table.autoFilter.ref, table.column_names[-2:]) == (
        "B3:G6",
        "B3:G6",
        ["answer", "error"],
    )


def test_a_csv_file_gets_what_the_sheet_shows_and_json_its_values():
    rows = list(csv.reader(io.StringIO(with_answers(report(), ".csv").decode())))
    assert [row[:4] for row in rows[1:3]] == [
        ["02108", "a & <b>", "2", "1 May 2024"],
        ["02108", "'=one", "4", "#N/A"],
    ]
    first = json.loads(with_answers(report(), ".jsonl").splitlines()[0])
    assert (first["zip"], first["when"]) == (2108, "2024-05-01")


@pytest.mark.parametrize("obstacle", ["note", "merged", "hidden"])
def test_new_columns_pass_what_stands_beside_the_table(obstacle):
    def fill(sheet):
        sheet["A1"], sheet["A2"], sheet["A4"] = "text", "a", "b"
        if obstacle == "note":
            sheet["C4"] = '=""'
        elif obstacle == "merged":
            sheet.merge_cells("B2:C2")
        else:
            sheet.column_dimensions["C"].hidden = True

    out = values(with_answers(saved(fill), ".xlsx"))
    assert [row[3] for row in out] == ["answer", "A", None, "B"]


@pytest.mark.parametrize(("before", "bottom"), [("A1:A2", 2), ("A1:B2", 2), ("A:A", 2**20)])
def test_a_filter_grows_to_sort_the_answers_with_their_rows(before, bottom):
    def fill(sheet):
        sheet.title = "Q&A's"
        sheet["A1"], sheet["A2"], sheet.auto_filter.ref = "text", "a", before

    out = with_answers(saved(fill), ".xlsx")
    assert openpyxl.load_workbook(io.BytesIO(out)).active.auto_filter.ref == f"A1:C{bottom}"
    assert f"!$A$1:$C${bottom}<" in parts(out)["xl/workbook.xml"].decode()


def test_a_cell_with_no_value_is_an_error_in_its_row():
    data = saved(lambda sheet: [sheet.append(row) for row in [["text", "n"], ["=B2"], ["#N/A"], ["a", "=1"]]])
    _, unsaved, error, sound = values(with_answers(data, ".xlsx"))
    assert unsaved[0] == "=B2" and "formula with no saved value" in unsaved[-1] and "#N/A" in error[-1]
    assert sound == ("a", "=1", "A", None)
    assert b"a,,,a cell is a formula with no saved value" in with_answers(data, ".csv")


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: xml.replace("><", ">\n<").replace('"', "'"),
    ],
    ids=["no positions", "prefixes", "spaced"],
)
def test_sheets_as_other_programs_spell_them(change):
    data = saved(lambda sheet: [sheet.append(row) for row in [["id", "text"], [1, "a"], [2, "b"]]])
    out = with_answers(repacked(data, "xl/worksheets/sheet1.xml", change), ".xlsx")
    assert values(out) == [("id", "text", "answer", "error"), (1, "a", "A", None), (2, "b", "B", None)]


@pytest.mark.parametrize(
    ("declared", "says"),
    [
        ("ms-excel.sheet.macroEnabled.main", "macros cannot be kept"),
        ("package.digital-signature", "signature"),
    ],
)
def test_a_part_that_cannot_be_kept_is_named(declared, says):
    data = repacked(report(), TYPES, lambda xml: xml.replace("sheet.main", declared))
    with pytest.raises(InvalidInputError, match=says):
        with_answers(data, ".xlsx")


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.00001, "General", "0.00001"),
        (-7, "@", "-7"),
        (2108, "00000", "02108"),
        (21081234, "00000-0000", "02108-1234"),
        (5550100199, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(555) 010-0199"),
        (1234567.891, "#,##0.00", "1,234,567.89"),
        (2.675, "0.00", "2.68"),
        (0.5, "#.0#", ".5"),
        (-0.001, "0.0", "0.0"),
        (-0.001, '0" kg"', "0 kg"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($1,234.50)"),
        (-3, "[$€-407] 0.0", "-€ 3.0"),
        (0, '_(* #,##0_);_(* \\(#,##0\\);_(* "-"??_);_(@_)', "-"),
        (0.256, "0.0%", "25.6%"),
        (1250000, '0.0,,"M"', "1.3M"),
        (12345, "0.00E+00", "1.23E+04"),
        (0.00012, "##0.0E+0", "120.0E-6"),
        (1.25, "# ?/?", "1 1/4"),
        (45413.75, "dd/mm/yyyy hh:mm", "01/05/2024 18:00"),
        (45413, "[$-409]dddd, mmmm d", "Wednesday, May 1"),
        (0.5625, "h:mm AM/PM", "1:30 PM"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (61.5 / 86400, "mm:ss.0", "01:01.5"),
        (-1, "yyyy-mm-dd", "-1"),
    ],
)
def test_number_formats(number, code, shown):
    assert formatted(float(number), code, EPOCH_1900).text == shown


def test_dates_and_times_keep_their_types():
    cases = [(45413.0, "yyyy"), (45413.5, "yyyy"), (0.25, "h:mm"), (1.5, "[h]")]
    expected = [date(2024, 5, 1), datetime(2024, 5, 1, 12), time(6), timedelta(hours=36)]
    assert [formatted(*case, EPOCH_1900).value for case in cases] == expected
    assert formatted(43951.0, "yyyy", EPOCH_1904).value == date(2024, 5, 1)


def filled(*rows, **cells):
    def fill(sheet):
        for row in rows:
            sheet.append(row)
        for place, value in cells.items():
            sheet[place] = value

    return saved(fill)


def test_a_type_that_no_part_has_is_no_macro():
    """SheetJS declares this in every workbook."""
    unused = (
        '<Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/>'
    )
    data = repacked(
        filled(["text"], ["a"]), TYPES, lambda xml: xml.replace("<Default", f"{unused}<Default", 1)
    )
    assert values(with_answers(data, ".xlsx"))[1] == ("a", "A", None)


def test_a_workbook_with_macros_keeps_them():
    data = repacked(report(), TYPES, lambda xml: xml.replace("sheet.main", "sheet.macroEnabled.main"))
    assert parts(with_answers(data, ".xlsm"))[TYPES] == parts(data)[TYPES]


def test_links_to_parts_ignore_letter_case():
    data = repacked(
        report(), "xl/_rels/workbook.xml.rels", lambda xml: xml.replace("Strings.xml", "strings.xml")
    )
    assert with_answers(data, ".csv") == with_answers(report(), ".csv")


def test_an_escaped_emoji_reaches_a_csv_file_that_excel_can_open():
    out = with_answers(filled(["text"], ["a_xD83D__xDE00_"]), ".csv")
    assert out == "text,answer,error\na😀,A😀,\n".encode("utf-8-sig")


def test_labels_and_scores_are_not_rounded_by_their_format():
    def fill(sheet):
        sheet.append(["text", "label", "score"])
        sheet.append(["a", 1, 0.256])
        sheet["B2"].number_format, sheet["C2"].number_format = "0.00", "0%"

    [row] = read_table(saved(fill), ["text", "label", "score"])
    assert (row["label"], row["score"]) == ("1", "0.256")


def test_new_columns_pass_the_range_of_an_array_formula():
    data = filled(["id", "text"], [1, "a"], C2=ArrayFormula("C2:E2", "=TRANSPOSE(A2:A4)"))
    assert values(with_answers(data, ".xlsx"))[0][5:] == ("answer", "error")


def test_a_block_that_starts_higher_is_no_title():
    data = filled([], [], ["id", "text"], [1, "a"], F1="Team", G1="Count", F2="Sales", G2=3)
    assert values(with_answers(data, ".xlsx"))[3][:3] == (1, "a", "A")


def test_a_filter_that_cannot_reach_the_answers_is_named():
    def fill(sheet):
        sheet["A1"], sheet["A2"], sheet.auto_filter.ref = "text", "a", "A1:A2"
        sheet.column_dimensions["B"].hidden = True

    with open_tables(io.BytesIO(saved(fill)), ["text"]) as [table]:
        xlsx_editing.write(io.BytesIO(), [Answered(table, {"answer": ""}, [])])
    assert "start in column C, outside a filter" in table.notes[0]


def test_a_sheet_with_no_room_is_refused_before_any_answer():
    def fill(sheet):
        sheet["A1"], sheet["A2"] = "text", "a"
        sheet.column_dimensions.group("B", "XFD", hidden=True)

    with pytest.raises(InvalidInputError, match="unhide some"):
        with_answers(saved(fill), ".xlsx", pytest.fail)
