import datetime

import numpy as np
import openpyxl
import pytest

from alsr.errors import UserError
from alsr.tables.measurements import Choice, read_measurements
from alsr.tables.symbols import symbols_for
from tests.support import SHARED_DATA

CLEAN = "T (°C),rate,y\n20.5,1200.25,0.5\n31,-3,0.125\n42.75,17,2e-3\n"
VALUES = [[20.5, 1200.25, 0.5], [31, -3, 0.125], [42.75, 17, 0.002]]


def read(space, content, target="y", **options):
    (space / "data").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_measurements(space / "data", target, **options)


def values_of(measurements):
    return np.column_stack([measurements.rows.X, measurements.rows.y]).tolist()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace("-3", "\N{MINUS SIGN}3").replace("0.125", "12.5%"),
        CLEAN.replace(",", "   ").replace("T (°C)", '"T (°C)"'),
        CLEAN.replace("\n", ",,\r\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("y\n", "Y\n(K),(1/s),[m]\n"),
        "Run 7, by the night shift\nGain:,25\n\n" + CLEAN + "Total,1214.25,0.627\n",
        "# a comment\n# " + CLEAN.replace("\n31", "\n# another, 1, 2\n31"),
        ",T (°C),rate,y\n"
        + "".join(f"{n},{line}\n" for n, line in enumerate(CLEAN.splitlines()[1:])),
        CLEAN.replace("-3,", "(3),").replace("17", "\uff11\uff17"),
        "id," + CLEAN.replace("\n", "\n#7,", 3),
        CLEAN + "Measured at dawn\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_files_rows(space, content):
    measurements = read(space, content)
    assert values_of(measurements) == VALUES
    assert [column.name for column in measurements.inputs] == ["T (°C)", "rate"]


def test_a_workbook_reads_from_the_sheet_that_has_the_data(space):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in [
        ["A title"],
        [],
        ["day", "T (°C)", "rate", "y"],
        *([datetime.date(2026, 1, 2), *v] for v in VALUES),
    ]:
        sheet.append(row)
    book.save(space / "book.xlsx")
    measurements = read_measurements(space / "book.xlsx", "y")
    assert values_of(measurements) == VALUES
    assert "Left out column 'day': it holds dates." in measurements.notes


def test_without_a_header_columns_go_by_number(space):
    measurements = read(space, CLEAN.partition("\n")[2], "1")
    assert measurements.symbols == ["x2", "x3"] and measurements.rows.y.tolist() == [
        20.5,
        31,
        42.75,
    ]


def test_everything_left_out_is_said(space):
    measurements = read(
        space, "a,who,same,b,y\n1,Ann,7,2,3\n2,Bo,7,n/a,4\n3,Cy,7,<0.1,5\n4,Di,7,5,\n5,Ed,7,6,7\n"
    )
    assert values_of(measurements) == [[1, 2, 3], [5, 6, 7]]
    assert measurements.unanswered.tolist() == [[4, 5]]
    assert measurements.notes == [
        "Left out column 'who': it holds text.",
        "Left out column 'same': it is constant.",
        "Left out lines 3, 4: 'b' is not a number, as in '<0.1'.",
        "Not fitted: line 5: 'y' is missing.",
    ]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("x;y\n1,234;2\n5,678;3\n", "line 2: '1,234' may have a decimal comma"),
        ("x,y\n1,2\n3,4\n5,5,6\n7,8\n", "line 4 has 3 cells for 2 columns"),
        ("x,why\n1,2\n3,4\n", "no column 'y'"),
        ("x,y,y\n1,2,3\n3,4,5\n", "could be column 2 and 3"),
        ("x,y\n1,a\n2,b\n", "holds text, such as 'a' on line 2"),
        ("1,2\n3,4\n", "no header, so give a number"),
        ("", "no rows"),
        (b"\x89PNG\0\0\0\1", "not a text file"),
        (b"PK\x03\x04junk", "workbook"),
    ],
)
def test_what_cannot_be_read_safely_is_explained(space, content, complaint):
    with pytest.raises(UserError, match=complaint):
        read(space, content)


def test_an_empty_file_is_not_called_undecodable(space, caplog):
    with pytest.raises(UserError, match="no rows"):
        read(space, "")
    assert not caplog.records


def test_the_decimal_mark_can_be_stated(space):
    content = "x;y\n1,234;2\n5,678;3\n"
    assert [read(space, content, decimal=mark).rows.X[0, 0] for mark in ",."] == [1.234, 1234]


def test_error_bars_become_weights_and_no_input(space):
    measurements = read(space, "x,y,dy\n1,2,0.5\n2,3,0.25\n", choice=Choice(errors="dy"))
    assert (measurements.symbols, measurements.rows.weights.tolist()) == (["x"], [2, 4])


def test_names_become_distinct_symbols():
    names = [
        "Temp (°C)",
        "lambda",
        "I",
        "fixed acidity",
        "2nd",
        "sin",
        "T (K)",
        "T (C)",
        "θ",
        "Temp",
        "%",
    ]
    expected = [
        "Temp_C",
        "lambda_",
        "I",
        "fixed_acidity",
        "x2nd",
        "sin_",
        "T_K",
        "T_C",
        "θ",
        "Temp",
        "x",
    ]
    assert symbols_for(names) == expected


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="the public data sets are not at hand")
@pytest.mark.parametrize(
    ("name", "target", "shape"),
    [
        ("ENB2012_data.csv", "Y2", (768, 9)),
        ("airfoil_self_noise.dat", "6", (1503, 5)),
        ("higgs_binary.test", "1", (500, 28)),
        ("higgs_binary.train", "1", (7000, 28)),
        ("magic04.data", "1", (19020, 9)),
        ("winequality-red.csv", "quality", (1599, 11)),
        ("winequality-white-train.csv", "12", (3265, 11)),
        ("winequality-white-test.csv", "12", (1633, 11)),
    ],
)
def test_public_data_sets_load_as_they_are(name, target, shape):
    assert read_measurements(SHARED_DATA / name, target).rows.X.shape == shape
