import csv
import gzip
import io
import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftstudy import UserError, read_stream
from driftstudy.streams.io import formats, table
from driftstudy.streams.io.history import read_history
from driftstudy.streams.io.inspection import describe

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")

CLEAN = "flow,site,load,state\n1.5,Köln,1200.25,ok\n-2.25,Oslo,,fault\n3.5,Köln,7,\n0.5,Oslo,8.5,ok\n4,Oslo,9,fault\n"
X = [[1.5, 1, 0, 1200.25], [-2.25, 0, 1, np.nan], [3.5, 1, 0, 7], [0.5, 0, 1, 8.5], [4, 0, 1, 9]]
Y = [1, 0, -1, 1, 0]
FRAME = pd.read_csv(io.StringIO(CLEAN))
BODY = CLEAN.split("\n", 1)[1]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF_HEADER = """% a comment
@RELATION 'pump log'
@attribute flow real
@attribute 'the site' {Oslo, 'Köln'}
@attribute load NUMERIC
@attribute state {ok,fault}
@data

"""


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


FORMS = {
    "clean": CLEAN,
    "no header": BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "whitespace": CLEAN.replace(",,", ",NA,").replace(",\n", ",?\n").replace(",", "   "),
    "semicolons and decimal commas": GERMAN,
    "the same without a header": GERMAN.split("\n", 1)[1],
    "grouped digits": GERMAN.replace("1200", "1.200"),
    "quoted grouped digits": CLEAN.replace("1200.25", '"$1,200.25"'),
    "Excel's hint": "sep=;\n" + GERMAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n"),
    "a title": "Pump log, 2026\n\n" + CLEAN,
    "a padded title": "Pump log,,,\nExported,Monday,,\n,,,\n" + CLEAN,
    "a row of units": CLEAN.replace("state\n", "state\n(l/s),,[kW],-\n"),
    "comments": "# Pump log\n# " + CLEAN + "# end\n",
    "padded cells": CLEAN.replace(",", " , "),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "a repeated header": CLEAN.replace("0.5", "flow,site,load,state\n0.5"),
    "NA spellings": CLEAN.replace(",,", ",-,").replace(",\n", ",N/A\n"),
    "label case": CLEAN.replace("9,fault", "9,FAULT"),
    "a saved index": FRAME.to_csv(),
    "gzip": gzip.compress(CLEAN.encode()),
    "Parquet": saved(FRAME.to_parquet),
    "gzipped Parquet": gzip.compress(saved(FRAME.to_parquet)),
    "xlsx": saved(lambda file: FRAME.to_excel(file, index=False, startrow=2, startcol=1)),
    "ARFF": ARFF_HEADER + BODY.replace(",,", ",?,").replace(",\n", ",?\n").replace("\n", " % note\n"),
    "MOA's ARFF": ARFF_HEADER + BODY.replace(",,", ",?,").replace(",\n", ",?\n").replace("\n", ",\n"),
    "sparse ARFF": ARFF_HEADER
    + "{0 1.5,1 'Köln',2 1200.25}\n{0 -2.25,2 ?,3 fault}\n{0 3.5,1 Köln,2 7,3 ?}\n{0 0.5,2 8.5}\n{0 4, 2 9, 3 fault}\n",
}


@pytest.fixture
def read(tmp_path):
    def read(content, reader=read_stream, **options):
        (tmp_path / "data").write_bytes(content if isinstance(content, bytes) else content.encode())
        return reader(tmp_path / "data", **options)

    return read


def in_pieces_of_one_line(monkeypatch):
    monkeypatch.setattr(formats, "_AT_ONCE", 1)
    monkeypatch.setattr(formats, "_PIECE", 1)


@pytest.mark.parametrize("pieces", ["one piece", "many"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_the_same(read, form, pieces, monkeypatch):
    if pieces == "many":
        in_pieces_of_one_line(monkeypatch)
    stream = read(FORMS[form])
    np.testing.assert_array_equal(stream.X, X)
    assert (stream.y.tolist(), [name.lower() for name in stream.classes]) == (Y, ["fault", "ok"])


def test_frames_and_arrays():
    np.testing.assert_array_equal(read_stream(FRAME).X, X)
    stream = read_stream(np.eye(4), [-1, 1, np.nan, -1])
    assert (stream.classes, stream.y.tolist()) == (("-1", "1"), [0, 1, -1, 0])


@pytest.mark.parametrize("target", ["state", "STATE", 0, "0", -3])
def test_the_label_by_name_or_position(read, target):
    assert read("state,a,b\nx,1,2\ny,3,4\n", target=target).X.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("cells", "classes", "codes"),
    [
        ("-1 1 -1.0 +1 -1 1 1", ("-1", "1"), [0, 1, 0, 1, 0, 1, 1]),
        ("10 9 None 10", ("9", "10"), [1, 0, -1, 1]),
        ("none leak ? none", ("leak", "none"), [1, 0, -1, 1]),
        ("+ - + -", ("+", "-"), [0, 1, 0, 1]),
    ],
)
def test_labels(read, cells, classes, codes):
    stream = read("x,y\n" + "".join(f"{row}.5,{cell}\n" for row, cell in enumerate(cells.split())))
    assert (stream.classes, stream.y.tolist()) == (classes, codes)


def test_missing_replaces_the_usual_spellings(read):
    stream = read("x,region\n1,NA\n-999,EU\n2,NA\n", missing=["-999"])
    assert (stream.classes, np.isnan(stream.X[:, 0]).tolist()) == (("EU", "NA"), [False, True, False])


def test_time_orders_the_rows_and_is_no_feature_and_arrivals_follow_it(read):
    rows = "13/01/2026,1,a,20/01/2026\n02/01/2026,2,b,14/01/2026\n15/01/2026,3,a,\n"
    stream = read("when,x,y,known\n" + rows, time="when", arrival="known")
    assert (stream.X.tolist(), stream.file_rows.tolist(), stream.arrival[:2].tolist()) == (
        [[2], [1], [3]],
        [1, 0, 2],
        [1, 2],
    )
    assert stream.arrival[2] > len(stream)
    assert read("when,x,y,known\n" + rows, target="y", ignore="when").X.tolist() == [[1], [2], [3]]


def test_an_arff_date_is_no_feature(read):
    text = "@relation r\n@attribute t date 'yyyy-MM-dd'\n@attribute x real\n"
    text += "@attribute y {a,b}\n@data\n2026-02-01,1,a\n2026-01-01,2,b\n"
    assert read(text, time="t").X.tolist() == [[2], [1]]


MANY = "".join(f"{row},{row / 7}\n" for row in range(100))
ROUNDED = "".join(f"{row},{flow:.0f}\n" for row, flow in enumerate(np.random.default_rng(0).normal(120, 9, 2000)))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "no rows"),
        ("x,y\n", {}, "no rows"),
        ("x,y\n1,a\n2,b\n3x,a\n4,b\n", {}, "'3x' on line 4, column 'x'"),
        ("x,y\n1,a\n\n2,b\ninf,a\n", {}, "line 5, column 'x' is too large"),
        ("x,z,y\n1,1,a\n2,b\n3,3,a\n4,4,b\n", {}, "Line 3 has 2 cells"),
        ("1,a\n2,2,b\n3,3,a\n4,4,b\n", {}, "Line 1 has 2 cells"),
        ("x,y\n1,a\n2,b,c\n3,a\n4,b\n5,a\n", {}, "Line 3 has 3 cells"),
        ('x,y\n1,a\n2,"b\n3,a\n4,b\n', {"delimiter": ","}, "Line 3 opens a quotation"),
        ('x,y\n1,a\n2, "b\n3,a\n4,b\n', {"delimiter": ","}, "Line 3 opens a quotation"),
        ('x,y\n"1,234",a\n"2,345",b\n', {}, "line 2, column 'x' may have a decimal mark"),
        ("t,x,y\n01/02/2026,1,a\n02/01/2026,2,b\n", {"time": "t"}, "day or its month first"),
        ("x,known,y\n1,0,a\n2,0,b\n", {"arrival": "known"}, "line 3, column 'known' arrives before"),
        ("x;y\n1.234;a\n987;b\n", {}, "line 2, column 'x' may have a decimal mark"),
        ("site,x,y\nA,1,a\nB,2,b\nTotal,3,\n", {}, "'Total' on line 4"),
        ("x,y\n" + MANY, {}, "looks continuous. Bin it"),
        pytest.param("x,y\n" + ROUNDED, {}, "looks continuous. Bin it", id="a rounded measurement"),
        ("x,y\n1,a\n2,a\n", {}, "two are needed"),
        (CLEAN, {"target": "sate"}, "Did you mean 'state'"),
        ("y,y\n1,a\n2,b\n", {"target": "y"}, "by position"),
        (ARFF_HEADER + "1,Rome,2,ok\n", {}, "'Rome' on line 9, column 'the site'"),
        (ARFF_HEADER + "1,Oslo,2,ok,{3}\n", {}, "Line 9 has 5 values"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "damaged or cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), {}, "not text"),
        (",".join(["1"] * 20001), {}, "limit is 20,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 and "\n" not in value else "",
)
def test_doubtful_files_are_refused_with_the_place(read, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **options)


def test_the_size_limit_applies_after_decompression(read, monkeypatch):
    monkeypatch.setattr(table, "MOST_BYTES", 10_000)
    with pytest.raises(UserError, match="unpacked"):
        read(gzip.compress(b"1,a\n2,b\n" * 10_000))


def test_inspection_warns_of_identifiers_and_leaks_only():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 300)
    columns = {"id": np.arange(300), "serial": [f"s{i}" for i in range(300)], "honest": y + rng.normal(size=300)}
    columns |= {
        "cost": y + rng.random(300),
        "ticket": np.array(list("abc"))[y],
        "y": np.where(np.arange(300) < 150, y, np.nan),
    }
    report = describe(read_history(pd.DataFrame(columns)))
    warned = {warning.split("'")[1]: warning for warning in report["warnings"]}
    assert set(warned) == {"id", "serial", "cost", "ticket"}
    assert ["identifier" in warned[name] for name in ("id", "serial", "cost", "ticket")] == [True, True, False, False]
    assert (report["unlabelled"], report["coverage"]) == (150, [100] * 5 + [0] * 5)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("labor.arff", (57, 16, {"good": 37, "bad": 20}, 326)),
        ("stream9-abrupt-first2000.arff", (2000, 3, {"true": 1000, "false": 1000}, 0)),
        ("sparseDataSet-test.arff", (61, 504, {"0": 45, "1": 16}, 0)),
        ("chessweka.csv", (503, 8, {"1": 305, "0": 198}, 0)),
    ],
)
def test_other_tools_files(name, counts):
    path = Path(os.environ.get("DRIFTSTUDY_DATA", "")) / "formats" / name
    if not path.is_file():
        pytest.skip(f"formats/{name} is not in DRIFTSTUDY_DATA")
    report = describe(read_history(path))
    assert tuple(report[key] for key in ("rows", "features", "classes", "missing")) == counts


numbers = st.one_of(st.floats(-1e9, 1e9), st.integers(-(10**6), 10**6).map(float), st.just(np.nan))
names = st.text("abé泵 ,;\"'%=_", min_size=1, max_size=6).map(lambda text: f"c{text}z")


@given(
    rows=st.lists(st.tuples(numbers, numbers), max_size=30),
    classes=st.lists(names, min_size=2, max_size=3, unique_by=lambda name: " ".join(name.split())),
    dialect=st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), ("|", ".")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n"]),
    gap=st.sampled_from(["", "NA", "?", "null"]),
)
def test_what_the_csv_module_writes_comes_back(tmp_path_factory, rows, classes, dialect, encoding, newline, gap):
    rows, path = [(0.5, 1.25), (2.5, -1.5), (3.5, 4.5), *rows], tmp_path_factory.getbasetemp() / "property.csv"
    labels = [classes[row % len(classes)] for row in range(len(rows))]
    with path.open("w", encoding=encoding, newline="") as file:
        cells = ([gap if np.isnan(value) else repr(value).replace(".", dialect[1]) for value in row] for row in rows)
        writer = csv.writer(file, delimiter=dialect[0], lineterminator=newline)
        writer.writerows([["a", "b", "label"], *([*row, label] for row, label in zip(cells, labels, strict=True))])
    stream = read_stream(path)
    np.testing.assert_array_equal(stream.X, rows)
    assert [stream.classes[code] for code in stream.y] == labels


@given(form=st.sampled_from(sorted(set(FORMS) - {"xlsx"})), place=st.integers(0, 400), damage=st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path_factory, form, place, damage):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    place, path = place % len(content), tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:place] + damage + content[place + 2 :])
    try:
        stream = read_stream(path)
    except UserError as error:
        assert str(path.name) in str(error)
    else:
        assert len(stream.X) == len(stream.y) >= 2
        assert not np.isinf(stream.X).any()


cells = st.sampled_from(["1", "", '5" nail', '"a\nb"', ' "a\n"', '"\n""\nb"', '""', '"a,"', '"a""b"', '"open', "a,b"])


@given(rows=st.lists(st.tuples(cells, cells, cells), max_size=12), delimiter=st.sampled_from(",§"))
def test_cells_and_lines_do_not_depend_on_where_a_large_file_is_cut(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "cut.csv"
    text = "\n".join(["a,b,c", *["1,2,3"] * 30, *map(",".join, rows)])
    path.write_text(text.replace(",", delimiter), encoding="utf-8")

    def outcome():
        try:
            read = formats.read_file(path, delimiter=delimiter, encoding="utf-8", lenient=True)
        except UserError as error:
            return str(error)
        return read.lines.tolist(), read.damaged, [column.tolist() for column in read.columns]

    whole = outcome()
    with pytest.MonkeyPatch.context() as monkeypatch:
        in_pieces_of_one_line(monkeypatch)
        assert outcome() == whole


@pytest.mark.parametrize("written", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-be"])
def test_a_named_wide_encoding_follows_the_byte_order_mark_if_there_is_one(read, written):
    mark = "\ufeff" if written.endswith("be") else ""
    np.testing.assert_array_equal(read((mark + CLEAN).encode(written), encoding=written[:6]).X, X)


def test_a_first_letter_is_not_taken_for_a_byte_order_mark(read):
    np.testing.assert_array_equal(read(f"ÿ{CLEAN}".encode("utf-16"), encoding="utf-16").X, X)


def test_a_wrong_encoding_is_shown_where_it_fails(read):
    with pytest.raises(UserError, match=r"1\.5,K\\xf6ln"):
        read(CLEAN.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_far_into_a_large_file_is_read(tmp_path, encoding):
    start = "x,state\n" + "1,ok\n" * 600_000
    padding = "0" * (3 * 2**20 - 1 - len(start) - len("1,f"))  # So that UTF-8's two bytes fall in different blocks.
    rows = padding[: len(padding) % 5] + "1,ok\n" * (len(padding) // 5) + "1,fäult\n"
    (tmp_path / "log.csv").write_bytes((start + rows).encode(encoding))
    assert read_stream(tmp_path / "log.csv").classes == ("fäult", "ok")


@pytest.mark.parametrize(
    "form",
    [
        *("%m/%d/%Y %I:%M:%S %p", "%m/%d/%Y %I:%M %P", "%Y-%m-%d %I:%M %p", "%m/%d/%y %H:%M", "%d.%m.%y %H:%M"),
        *("%d %b %Y %H:%M", "%d-%b-%y %H:%M", "%B %d, %Y %I:%M%p", "%a, %d %b %Y %H:%M GMT", "%Y-%m-%d %H:%M:%S UTC"),
    ],
)
def test_whether_dates_are_read_does_not_depend_on_the_first_row(form):
    for start in ("2024-04-13 00:00", "2024-05-13 12:00", "2024-05-01 21:00"):
        times = pd.date_range(start, periods=40, freq="25h")
        cells = [time.strftime(form.replace("%P", time.strftime("%p").lower())) for time in times]
        stream = read_stream(pd.DataFrame({"t": cells, "x": 0.5, "y": ["a", "b"] * 20}), time="t")
        assert stream.times.tolist() == times.as_unit("s").asi8.tolist()


def test_a_short_year_that_may_come_first_is_not_guessed(read):
    text = "t,x,y\n24-01-13,1,a\n24-01-14,2,b\n24-01-15,3,a\n"
    with pytest.raises(UserError, match="time_format"):
        read(text, time="t")
    assert np.diff(read(text, time="t", time_format="%y-%m-%d").times).tolist() == [86_400] * 2


@pytest.mark.parametrize("mean", [8, 100])
def test_a_count_is_no_label_but_many_numbered_classes_are(mean):
    rng = np.random.default_rng(0)
    X = rng.random((4000, 1))
    with pytest.raises(UserError, match="looks continuous"):
        read_stream(X, rng.geometric(1 / mean, 4000))
    assert len(read_stream(X, rng.choice(40, 4000, p=np.arange(44, 4, -1) / 980)).classes) == 40


def test_one_series_is_an_input_where_labels_are_optional(read):
    text = "when,cpu\n" + "".join(f"2024-01-{day:02},{day % 3}\n" for day in range(1, 29))
    for keys in ({}, {"time": "when"}):
        history = read(text, read_history, labelled=None, **keys)
        assert (history.schema.classes, [feature.name for feature in history.schema.features]) == ((), ["cpu"])


def test_an_encoding_that_is_not_unicode_is_named_with_its_key(read):
    russian, japanese = "x,y\n0.5,норма\n1.5,сбой\n", "x,y\n0.5,正常\n1.5,故障\n"
    assert re.search("Windows-1252.*`encoding`", read(russian.encode("cp1251"), read_history).notes[0])
    with pytest.raises(UserError, match=r"Windows-1252.*`encoding`"):
        read(japanese.encode("shift_jis"))
    assert read(russian.encode("cp1251"), encoding="cp1251").classes == ("норма", "сбой")


def test_a_lack_of_memory_is_named_with_its_remedy(read, monkeypatch):
    history = read(CLEAN, read_history)

    def no_memory(*_):
        raise MemoryError

    monkeypatch.setattr(np, "zeros", no_memory)
    with pytest.raises(UserError, match=r"5 rows of 4 columns.*one_hot_limit"):
        history.stream("data")


def test_lines_are_counted_through_cells_that_hold_line_breaks(read):
    text = 'x, note, y\n1, "a, b\nc", a\n\n2, "d", b\n3x, e, a\n4, e, b\n'
    with pytest.raises(UserError, match="'3x' on line 6"):
        read(text)
    assert read(text.replace("3x", "3").replace(",", "¦"), delimiter="¦").features[1] == "note=a¦ b\nc"
