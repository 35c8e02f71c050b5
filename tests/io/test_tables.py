import gzip

import openpyxl
import pandas as pd
import pytest

from hierviz.errors import InputError
from hierviz.io.tables import (
    first_row_is_header,
    header_key,
    parse_table,
    read_lines,
    read_table,
    sniff_layout,
)

ROWS = [("id", "name"), ("007", "barn owl"), ("12", "NA"), ("30", "jay")]
CSV = "id,name\n007,barn owl\n12,NA\n30,jay\n"


@pytest.mark.parametrize(
    "text",
    [
        *(CSV.replace(",", separator) for separator in [",", ";", "\t", "|", " , ", "\t|\t"]),
        'id name\n007  "barn owl"\n12\tNA\n30 jay',
        '"id","name"\n"007","barn owl"\n"12","NA"\n"30","jay"\n',
        "sep=;\n" + CSV.replace(",", ";"),
        "# made today\n\n" + CSV.replace("\n12", "\n,\n# a note\n12") + "\n\n",
        "# " + CSV,
        "".join(f",{line},,\n" for line in CSV.splitlines()),
        "| id | name |\n|---|---|\n| 007 | barn owl |\n| 12 | NA |\n| 30 | jay |\n",
    ],
)
def test_ways_of_saving_one_table(text):
    table = parse_table(text)
    assert (list(table.rows), table.warnings) == (ROWS, ())


@pytest.mark.parametrize("title", ["Our birds\n", "Our birds,\n,\n", "Our birds\nMay 2020\n\n"])
def test_a_title_is_skipped_with_a_warning(title):
    table = parse_table(title + CSV)
    assert (list(table.rows), table.lines[0]) == (ROWS, title.count("\n") + 1)
    assert "'Our birds'" in table.warnings[0]


@pytest.mark.parametrize("corner", [",", "Unnamed: 0,", ""], ids=["pandas", "pandas twice", "R"])
def test_an_index_column_is_set_aside(corner):
    table = parse_table(f"{corner}id,name\n1,007,barn owl\n2,12,NA\n3,30,jay\n")
    assert (list(table.rows), table.below().index) == (ROWS, ["1", "2", "3"])


def test_quotes_hold_separators_and_line_breaks():
    table = parse_table('a,"b, ""c"""\nd,"e\nf"\ng,h\n')
    assert (table.column(1), table.lines) == (['b, "c"', "e\nf", "h"], [1, 2, 4])


def test_decimal_commas_do_not_split_cells():
    assert parse_table("0,5;0,25\n0,1;0,75\n").rows[0] == ("0,5", "0,25")


def test_a_stated_separator_wins():
    assert parse_table("a,b;c\nd,e;f\n", separator="semicolon").rows[0] == ("a,b", "c")


def test_short_rows_are_filled_in_columns():
    assert parse_table("a,b,c\na,d\na,e,f\n").column(2) == ["c", "", "f"]


def test_whole_lines(tmp_path):
    (tmp_path / "a").write_text("# classes\nowl, barn\n\n#1 jay\n", encoding="utf-8")
    assert read_lines(tmp_path / "a").column(0) == ["owl, barn", "#1 jay"]


def test_a_workbook_gives_its_longest_sheet_or_the_named_one(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("birds")
    for row in [ROWS[0], ROWS[1], (), (12.0, "NA"), (30, " jay ")]:
        sheet.append(row)
    book.save(path := tmp_path / "a")
    table = read_table(path)
    assert (table.rows, table.lines) == (ROWS, [1, 2, 4, 5])
    assert "'birds'" in table.warnings[0]
    assert read_table(path, sheet="Sheet").rows == [("Read me",)]
    with pytest.raises(InputError, match="no sheet 'fish', only 'Sheet', 'birds'"):
        read_table(path, sheet="fish")


def test_parquet_values_are_as_they_would_be_typed(tmp_path):
    frame = pd.DataFrame({"x": [1.0, None, 2.5], "y": ["NA", "b", None]}, index=[7, 3, 5])
    frame.to_parquet(tmp_path / "a")
    table = read_table(tmp_path / "a")
    assert table.rows == [("x", "y"), ("1", "NA"), ("", "b"), ("2.5", "")]
    assert first_row_is_header(table)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK\x03\x04 cut short", "an Excel workbook"),
        (b"PAR1\x15 cut short", "a Parquet file"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
        (b"# nothing\n\n", "empty"),
        (b'a,b\nc,"d\ne,f\n', "Line 2 opens a quote"),
    ],
)
def test_refusals(tmp_path, data, message):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(InputError, match=f"^a: .*{message}"):
        read_table(tmp_path / "a")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("owl,jay\n0.1,0.9\n", True),
        ("parent,child\nbird,owl\n", True),
        ("0,1\n0.1,0.9\n", False),
        ("bird,owl\nbird,jay\n", False),
        ("bird,owl\nfish,cod\n", None),
    ],
)
def test_telling_a_header(text, verdict):
    assert first_row_is_header(parse_table(text)) is verdict


def test_header_keys():
    assert set(map(header_key, ["parentID", "Parent_Id", "# parent id", "PARENT-ID"])) == {"parent id"}


@pytest.mark.parametrize(
    "data",
    [
        b"owl,jay\n0.25,0.75\n0.5,0.5\n",
        b"owl jay\n0.25   0.75\n0.5 0.5\n",
        gzip.compress(b",owl,jay\n0,0.25,0.75\n1,0.5,0.5\n"),
        "Scores\r\n\r\nowl;jay\r\n0,25;0,75\r\n0,5;0,5\r\n".encode("utf-16"),
    ],
    ids=["plain", "spaces", "gzipped with an index", "from Excel"],
)
def test_a_layout_lets_pandas_read_the_same_table(tmp_path, data):
    (tmp_path / "a").write_bytes(data)
    layout = sniff_layout(tmp_path / "a")
    frame = pd.read_csv(tmp_path / "a", **layout.pandas_options(header=True))
    assert (layout.sample.rows[0], frame.to_numpy().tolist()) == (("owl", "jay"), [[0.25, 0.75], [0.5, 0.5]])
