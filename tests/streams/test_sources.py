"""Streams from several files, from other tools' formats, and from objects in memory."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from made_logs import KEYS, orders

from driftstudy import UserError, evaluate, read_stream
from driftstudy.base.errors import DataWarning
from driftstudy.streams.io.formats import read_file

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")
ARFF = "@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return write


@pytest.mark.parametrize("source", ["days", "days/*.csv", [f"days/{day}.csv" for day in (1, 2, 10)]], ids=str)
def test_several_files_are_one_stream_in_natural_order(write, source):
    for day in (10, 2, 1):
        write(f"days/{day}.csv", f"x,y\n{day}.5,a\n{day}.75,b\n")
    assert read_stream(source).X.ravel().tolist() == [1.5, 1.75, 2.5, 2.75, 10.5, 10.75]


def test_a_time_column_orders_the_files_and_other_columns_are_named(write):
    write("days/a.csv", "t,x,y\n2025-01-02,2.5,a\n")
    write("days/b.csv", "t,x,y\n2025-01-01,1.5,b\n")
    assert read_stream("days", time="t").X.ravel().tolist() == [1.5, 2.5]
    write("days/c.csv", "t,z,y\n2025-01-03,1.5,b\n")
    with pytest.raises(UserError, match=r"c\.csv"):
        read_stream("days", time="t")


@pytest.mark.parametrize(
    ("text", "X"),
    [
        ("1 1:0.5 2:2\n-1 2:3\n1 1:1.5\n", [[0.5, 2], [0, 3], [1.5, 0]]),
        ('"x","z","y"\n"1",0.5,2,"b"\n"2",0,3,"a"\n"3",1.5,0,"b"\n', [[0.5, 2], [0, 3], [1.5, 0]]),
        (
            ARFF.replace(" numeric", "\tnumeric") + "0.5\tb\n0\ta % a remark, with a comma\n1.5\tb\n",
            [[0.5], [0], [1.5]],
        ),
    ],
    ids=["LIBSVM", "R's row names", "ARFF with tabs and a comment"],
)
def test_other_tools_formats_plain_or_zipped(write, text, X):
    with zipfile.ZipFile("packed.zip", "w") as packed:
        packed.write(write("table.dat", text))
    for stream in map(read_stream, ("table.dat", "packed.zip")):
        assert (stream.X.tolist(), stream.y.tolist()) == (X, [1, 0, 1])


def test_arff_escapes_and_declared_dates(write):
    header = (
        "@relation r\n@attribute t date ddMMyyyy\n@attribute x numeric\n@attribute y {'a\\tb',atb,'it\\'s'}\n@data\n"
    )
    stream = read_stream(
        write("d.arff", header + "01022025,2.5,atb\n31012025,1.5,'a\\tb'\n02022025,3.5,'it\\'s'\n"), time="t"
    )
    assert [stream.classes[code] for code in stream.y] == ["a\tb", "atb", "it's"]


def test_labels_in_a_second_file_by_order_or_by_key(write):
    write("rows.csv", "id,x\nk1,0.5\nk2,1.5\nk3,2.5\n")
    assert read_stream("rows.csv", label_file=write("y.txt", "1\n0\n1\n"), ignore="id").y.tolist() == [1, 0, 1]
    assert read_stream("rows.csv", label_file=write("y.csv", "id,y\nk3,a\nk1,b\n"), label_key="id").y.tolist() == [
        1,
        -1,
        0,
    ]


def test_pairs_and_river_data_sets_equal_their_arrays():
    phishing = pytest.importorskip("river.datasets").Phishing()
    rows = np.array([list(x.values()) for x, _ in phishing])
    for source in (phishing, list(phishing)):
        assert np.array_equal(read_stream(source).X, rows)


def test_parquet_keeps_a_time_index_and_durations_and_refuses_lists(write):
    frame = pd.DataFrame({"wait": pd.to_timedelta([2, 1, 3], unit="min"), "y": list("aba")})
    frame.set_axis(pd.to_datetime(["2025-01-02", "2025-01-01", "2025-01-03"]).rename("t")).to_parquet("d.parquet")
    assert read_stream("d.parquet", time="t").X.ravel().tolist() == [60, 120, 180]
    frame.assign(wait=[[1], [2, 3], []]).to_parquet("lists.parquet")
    with pytest.raises(UserError, match=r"'wait'.*list"):
        read_stream("lists.parquet")


def test_formulas_without_values_are_named(write):
    book = openpyxl.Workbook()
    for row in (["x", "z", "y"], [1, "=A2*2", "a"], [2, "=A3*2", "b"]):
        book.active.append(row)
    book.save("d.xlsx")
    with pytest.raises(UserError, match="formula"):
        read_stream("d.xlsx")


def test_versions_are_different_classes_but_whole_numbers_merge(write):
    write("d.csv", "x,y\n0.5,1.1\n1.5,1.10\n2.5,2\n3.5,2.0\n4.5,2\n")
    with pytest.warns(DataWarning) as warned:
        stream = read_stream("d.csv")
    assert (stream.classes, stream.y.tolist()) == (("1.1", "1.10", "2"), [0, 1, 2, 2, 2])
    assert any("'2', '2.0' are read as one class" in str(warning.message) for warning in warned)


def test_one_message_lists_every_mixed_column(write):
    rows = "".join(f"{i},{i},{'ab'[i % 2]}\n" for i in range(20))
    with pytest.raises(UserError, match=r"(?s)'first'.*'second'"):
        read_stream(write("d.csv", f"first,second,y\nK0,K1,a\n{rows}"))


@pytest.mark.parametrize("name", ["\ufffd", "a泵z"])
def test_valid_utf_8_is_read_as_that_however_odd(write, name):
    assert name in read_stream(write("d.csv", f"x,y\n0.5,{name}\n1.5,b\n")).classes


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_column_of_digits_is_not_taken_for_another_script(tmp_path, encoding):
    (tmp_path / "x.csv").write_bytes(("x\n" + "0.5\n1.5\n" * 30).encode(encoding))
    assert read_file(tmp_path / "x.csv").names == ["x"]


def test_a_large_category_is_learnt_from():
    log = orders(3000).drop(columns="known").assign(outcome=lambda log: log["shop"].str[-1] < "5")
    assert read_stream(log, **KEYS).large_categories == ("shop",)
    assert evaluate(read_stream(log, **KEYS), "htnb")["accuracy"].item() > 95
