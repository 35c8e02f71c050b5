import gzip

import openpyxl
import pandas as pd
import pytest

from hierviz import InputError, read_as
from hierviz.io.formats.headers import has_header
from hierviz.io.formats.roles import words_of
from hierviz.io.hierarchies.source import Source
from hierviz.io.scores import load_scores

ROWS = [("id", "name"), ("007", "barn owl"), ("12", "NA"), ("30", "jay")]
CSV = "id,name\n007,barn owl\n12,NA\n30,jay\n"


@pytest.fixture
def table_of(tmp_path):
    def read(content=None, separator=None, **settings):
        if content is not None:
            (tmp_path / "a").write_bytes(content if isinstance(content, bytes) else content.encode("utf-8"))
        return Source(tmp_path / "a", read_as("", separator=separator, **settings).reading).table()

    return read


def rows(table):
    header = [tuple(table.names[column] for column in table.columns)] if table.has_header else []
    return header + list(zip(*map(table.texts, table.columns), strict=True))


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
def test_ways_of_saving_one_table(table_of, text):
    table = table_of(text)
    assert (rows(table), table.choices.warnings()) == (ROWS, ())


@pytest.mark.parametrize("title", ["Our birds\n", "Our birds,\n,\n", "Our birds\nMay 2020\n\n"])
def test_a_title_is_skipped_with_a_warning(table_of, title):
    table = table_of(title + CSV)
    assert (rows(table), table.place(0)) == (ROWS, f"line {title.count(chr(10)) + 2}")
    assert "'Our birds'" in table.choices.warnings()[0]


def test_stated_lines_are_skipped_and_named(table_of):
    table = table_of("a,b\nc,d\n" + CSV, skip=2)
    assert (rows(table), table.choices.warnings(), table.choices.left_out) == (ROWS, (), ["lines 1 to 2"])


def test_comments_are_named_and_can_be_stated_to_be_data(table_of):
    assert table_of(CSV + "# 5,kite\n").choices.left_out == ["1 comment, from line 5"]
    assert rows(table_of(CSV + "# 5,kite\n", comments=False)) == [*ROWS, ("# 5", "kite")]


@pytest.mark.parametrize("corner", [",", "Unnamed: 0,", ""], ids=["pandas", "pandas twice", "R"])
def test_an_index_column_is_set_aside(table_of, corner):
    table = table_of(f"{corner}id,name\n1,007,barn owl\n2,12,NA\n3,30,jay\n")
    assert (rows(table), table.texts(table.index)) == (ROWS, ["1", "2", "3"])


def test_quotes_hold_separators_and_line_breaks(table_of):
    table = table_of('a,"b, ""c"""\nd,"e\nf"\ng,h\n')
    assert (table.texts(1), list(table.lines)) == (['b, "c"', "e\nf", "h"], [1, 2, 4])


def test_decimal_commas_do_not_split_cells(table_of):
    assert rows(table_of("0,5;0,25\n0,1;0,75\n"))[0] == ("0,5", "0,25")


def test_a_stated_separator_wins(table_of):
    assert rows(table_of("a,b;c\nd,e;f\n", separator="semicolon"))[0] == ("a,b", "c")


def test_short_rows_are_filled_in_columns(table_of):
    assert table_of("a,b,c\na,d\na,e,f\n").texts(2) == ["c", "", "f"]


def test_whole_lines(table_of):
    assert table_of("# classes\nowl, barn\n\n#1 jay\n", separator="none").texts(0) == ["owl, barn", "#1 jay"]


def test_a_workbook_gives_its_longest_sheet_as_a_guess_or_the_stated_one(table_of, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("birds")
    for row in [ROWS[0], ROWS[1], (), (12.0, "NA"), (30, " jay ")]:
        sheet.append(row)
    book.save(tmp_path / "a")
    table = table_of()
    assert (rows(table), list(table.lines)) == (ROWS, [2, 4, 5])
    assert "'birds', was read, and not 'Sheet'" in table.choices.reading().guesses[0]
    assert table_of(key="birds").choices.reading().guesses == ()
    assert rows(table_of(key="Sheet")) == [("Read me",)]
    with pytest.raises(InputError, match=r"no sheet 'fish'\. Choose from: Sheet, birds"):
        table_of(key="fish")


def test_parquet_values_are_as_they_would_be_typed(table_of, tmp_path):
    pd.DataFrame({"x": [1.0, None, 2.5], "y": ["NA", "b", None]}, index=[7, 3, 5]).to_parquet(tmp_path / "a")
    assert rows(table_of()) == [("x", "y"), ("1", "NA"), ("", "b"), ("2.5", "")]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PK\x03\x04 cut short", "a zip archive, as it is damaged or cut short"),
        (b"PAR1\x15 cut short", "a Parquet file"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
        (b"# nothing\n\n", "empty"),
        (b'a,b\nc,"d\ne,f\n', "Line 2 opens a quote"),
    ],
)
def test_refusals(table_of, data, message):
    with pytest.raises(InputError, match=message):
        table_of(data)


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("owl,jay\n0.1,0.9\n", True),
        ("parent,child\nbird,owl\n", True),
        ("0.5,0.5\n0.1,0.9\n", False),
        ("bird,owl\nbird,jay\n", False),
        ("bird,owl\nfish,cod\n", None),
    ],
)
def test_telling_a_header(text, verdict):
    assert has_header([tuple(line.split(",")) for line in text.split()]) is verdict


def test_header_keys():
    names = ["parentID", "Parent_Id", "# parent id", "PARENT-ID", "Parent ID (int)"]
    assert set(map(words_of, names)) == {"parent id"}


@pytest.mark.parametrize(
    "data",
    [
        b"owl,jay\n0.25,0.75\n0.5,0.5\n",
        b"owl jay\n0.25   0.75\n0.5 0.5\n",
        b"# owl,jay\n2.5e-01,7.5e-01\n5.0e-01,5.0e-01\n",
        gzip.compress(b",owl,jay\n0,0.25,0.75\n1,0.5,0.5\n"),
        "Scores\r\n\r\nowl;jay\r\n0,25;0,75\r\n0,5;0,5\r\n".encode("utf-16"),
    ],
    ids=["plain", "spaces", "from savetxt", "gzipped with an index", "from Excel"],
)
def test_a_streamed_table_is_split_as_any_other(tmp_path, animals, data):
    (tmp_path / "a").write_bytes(data)
    scores = load_scores(tmp_path / "a", animals)
    assert (scores.classes, scores.read(0, 2).tolist()) == (("owl", "jay"), [[0.25, 0.75], [0.5, 0.5]])
