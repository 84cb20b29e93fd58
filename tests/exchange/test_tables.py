import csv
import io
from datetime import UTC, date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

import tide_lab as tl
from tide_lab.exchange.tables import read_flag, read_table, sheets, write_table
from tide_lab.exchange.tables.cells import CellError
from tide_lab.exchange.tables.dates import read_moments
from tide_lab.exchange.tables.numbers import read_numbers
from tide_lab.exchange.values import moment

ROWS = [
    ["id", "question", "score"],
    ["a", 'Is the café "open", or not?', "0,5"],
    ["b", "two\nlines; here", "1"],
]
CLEAN = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def spelt(rows=ROWS, separator=",", end="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=end, quoting=csv.QUOTE_ALL).writerows(rows)
    return out.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content, *wanted, **options):
        path = tmp_path / "file.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, wanted, **options)

    return read


@pytest.mark.parametrize("wanted", [(), ("Question",)])
@pytest.mark.parametrize(
    "content",
    [
        *(spelt(separator=separator) for separator in ",;\t|"),
        *(spelt().encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")),
        spelt(end="\r"),
        spelt(end="\r\n"),
        "sep=~\n" + spelt(separator="~"),
        "Scores, as of Monday\n\n" + spelt(),
        spelt([["Scores", "", ""], ["", "", ""], *ROWS], ";"),
        spelt([ROWS[0], [], ROWS[1], ["", "", ""], ROWS[2], []]),
        spelt([[*row, ""] for row in ROWS]),
        spelt([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
        spelt([["", *row] for row in ROWS]),
        spelt(ROWS[:2]) + spelt(ROWS[::2]),
    ],
)
def test_every_way_of_saving_reads_as_the_clean_file(read, content, wanted):
    assert [row.cells for row in read(content, *wanted).rows] == CLEAN


def test_a_workbook_is_known_by_content_and_its_numbers_are_not_ambiguous(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read", "me"])
    for row in [["Title"], [], ["When", "Score"], [datetime(2025, 3, 4), 1.234]]:
        (book["Data"] if "Data" in book else book.create_sheet("Data")).append(row)
    book.save(tmp_path / "scores.csv")
    table = read_table(tmp_path / "scores.csv", ["score"])
    assert (table.dates("when"), table.numbers("score")) == ([date(2025, 3, 4)], [Decimal("1.234")])
    assert (table.rows[0].number, table.above) == (4, [["Title"]])


def test_one_column_keeps_its_commas(read):
    assert read("question\nHi, there\nWell, yes, no\n", "question").texts("question") == [
        "Hi, there",
        "Well, yes, no",
    ]


def test_columns_are_found_whatever_their_spelling(read):
    table = read("Human Label,judge,judge\npass,0,1\n")
    assert table.column("human_label") == "Human Label" and len(table.columns) == 3
    with pytest.raises(tl.TideError, match="did you mean 'judge'"):
        table.column("jugde")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n3,4\n1,2,5\n", "row 4 has 3 cells under a header of 2"),
        ('a,b\n1,"open\n3,4\n', "row 2: a quotation mark is never closed"),
        (b"PK\x03\x04junk", "not a whole xlsx"),
        (b"\xd0\xcf\x11\xe0", "old or password-protected"),
    ],
)
def test_a_broken_file_gets_its_cause(read, content, said):
    with pytest.raises(tl.TideError, match=said):
        read(content)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS"])
def test_limits(read, monkeypatch, limit):
    monkeypatch.setattr(sheets, limit, 2)
    with pytest.raises(tl.TideError, match="over the limit"):
        read(spelt())


def test_flags(read):
    assert {read_flag(text) for text in ("Pass", "PASS ", "yes", "y", "1", "1.0", "1,0", "TRUE")} == {True}
    assert {read_flag(text) for text in ("Fail", "no", "N", "0", "0.0", "false")} == {False}
    assert read_flag(" ") is None
    with pytest.raises(tl.TideError, match=r"row 3, column 'ok': '0\.5' is neither"):
        read("id,ok\na,1\nb,0.5\n").flags("OK")


@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["1,234", "2.50", ""], ["1234", "2.5", None]),
        (["1,234", "2,50"], ["1.234", "2.5"]),
        (["1.000", "0.735"], ["1", "0.735"]),
        (["1.234,56 €", "−5", "1 000,5", "7,00-"], ["1234.56", "-5", "1000.5", "-7"]),
        (
            ["($1,234.50)", "$(2.00)", "-$3", "$-4", "USD 5", "1'000.25"],
            ["-1234.5", "-2", "-3", "-4", "5", "1000.25"],
        ),
        (["12.5%", "1e-3", "1,23,456.00"], ["0.125", "0.001", "123456"]),
    ],
)
def test_a_column_settles_how_its_numbers_are_spelt(texts, values):
    assert read_numbers(texts, None, None) == [value and Decimal(value) for value in values]


@pytest.mark.parametrize(
    ("texts", "said"),
    [
        (["1,234", "5"], "could be 1.234 or 1234"),
        (["1.50", "2,50"], "does not fit"),
        (["1.2.3"], "not a number"),
    ],
)
def test_numbers_that_cannot_be_settled_are_refused(texts, said):
    with pytest.raises(CellError, match=said):
        read_numbers(texts, None, None)


@pytest.mark.parametrize(
    "texts",
    [
        ["03/04/2025", "03/13/2025"],
        ["4/3/25", "13/3/25"],
        ["04.03.2025"],
        ["2025-03-04T23:10:00-08:00"],
        ["20250304120000[0:GMT]"],
        ["Tue, 4 Mar 2025"],
        ["March 4th, 2025 9:05 PM"],
        ["04-Mar-25"],
        ["4. März 2025"],
        ["45720"],
    ],
)
def test_a_column_settles_how_its_dates_are_spelt(texts):
    assert read_moments(texts, None, None)[0].date() == date(2025, 3, 4)


def test_dates_that_cannot_be_settled_are_refused(read):
    table = read("id,day\na,05/05/2025\nb,03/04/2025\n")
    with pytest.raises(tl.TideError, match=r"row 3.*could be 3 April 2025 or 4 March 2025; say which"):
        table.dates("day", cure="say which")
    assert table.dates("day", "dmy")[1] == date(2025, 4, 3)
    for texts in (["13/01/2025", "01/13/2025"], ["2025-02-30"]):
        with pytest.raises(CellError):
            read_moments(texts, None, None)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_a_formula_stays_text_and_reads_back_the_same(tmp_path, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    texts = ["=1+1", "'=quoted", "@x", "- a list", "+1", "'tis", "é\nx"]
    frame = pd.DataFrame(
        {"=text": texts, "n": -0.5, "at": datetime(2025, 3, 4, 5, tzinfo=UTC), "list": [[1]] * 7}
    )
    path = write_table(tmp_path / f"out.{suffix}", frame)
    table = read_table(path)
    assert table.texts("=text") == texts and table.numbers("n")[0] == -0.5 and table.texts("list")[0] == "[1]"
    assert table.moments("at")[0] == frame["at"][0]
    if suffix == "xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    if suffix == "csv":
        assert "\n'=1+1,-0.5" in path.read_text()


def test_long_cells_are_read_without_changing_the_csv_modules_limit(tmp_path):
    before, long = csv.field_size_limit(), "x" * 200_000
    rows = sheets.streamed(tmp_path, [f"a,{long}\n", "b,c\n"], ",")
    assert next(rows) == (1, ["a", long])
    assert csv.field_size_limit() == before < len(long)


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-31T14:05:00Z",
        "2025/03/31 14:05:00 UTC",
        "20250331T160500+0200",
        "Mon, 31 Mar 2025 16:05:00 +0200",
        "Mon, 31 Mar 2025 10:05:00 EDT",
        "1743429900",
        "1743429900000000000",
    ],
)
def test_a_record_and_a_column_read_a_time_alike(text):
    assert moment(text) == read_moments([text], None, None)[0] == datetime(2025, 3, 31, 14, 5, tzinfo=UTC)
