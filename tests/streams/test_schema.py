"""Later rows, read by the schema that was fitted to a history."""

import json
from dataclasses import asdict
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from made_logs import orders

from driftstudy import UserError
from driftstudy.streams.io.schema import FittedSchema
from driftstudy.streams.io.values import NotPlain, identities

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")
LOG = orders(300).assign(order=range(100, 400))
KEYS = {"target": "outcome", "time": "when", "arrival": "known", "index": "order", "one_hot_limit": 10}
LONG = 1_234_567_890_123_456_780


@pytest.fixture
def write(tmp_path):
    def write(text, name="rows.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def schema():
    return FittedSchema.fit(LOG, **KEYS)[0]


def fitted(column, labels=None, **keys):
    return FittedSchema.fit(pd.DataFrame({"c": column, "y": labels or np.resize(["a", "b"], len(column))}), **keys)[0]


@pytest.mark.parametrize("carrier", ["pandas", "Polars", "dict", "records", "CSV", "German CSV", "Parquet"])
def test_the_history_comes_back_as_the_same_numbers_whatever_carries_it(tmp_path, carrier):
    schema, stream = FittedSchema.fit(LOG, costs={"miss": "order", "false_alarm": 1}, **KEYS)
    schema = FittedSchema.from_dict(json.loads(json.dumps(schema.to_dict())))
    later, path = LOG[LOG.columns[::-1]], tmp_path / "rows"
    source = {
        "pandas": lambda: later,
        "Polars": lambda: pl.from_pandas(later),
        "dict": lambda: later.to_dict("list"),
        "records": lambda: later.to_dict("records"),
        "CSV": lambda: later.to_csv(path, index=False) or path,
        "German CSV": lambda: later.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y %X") or path,
        "Parquet": lambda: later.to_parquet(path) or path,
    }[carrier]()
    rows = schema.transform(source, to_learn=True)
    for own, expected in zip(
        (rows.X, rows.codes, rows.y, rows.times, rows.arrivals, rows.costs, rows.index),
        (stream.X, stream.codes, stream.y, stream.times, stream.arrival_times, stream.costs, stream.ids),
        strict=True,
    ):
        np.testing.assert_array_equal(own, expected)
    assert (schema.columns, rows.notes) == (stream.columns, [])


def test_columns_are_described_whatever_their_names_hold():
    frame = pd.DataFrame({"size>=10": ["a=b", None, "c"], "shop": ["S7", "S8", "S9"], "y": [0, 1, 0]})
    stream = FittedSchema.fit(frame, one_hot_limit=2)[1]
    small, large = stream.columns
    assert (small.name, small.levels, small.stop) == ("size>=10", ("a=b", "c", "(missing)"), 3)
    assert [large.levels[code] for code in stream.codes[:, large.start]] == ["S7", "S8", "S9"]


@pytest.mark.parametrize(
    ("history", "later"),
    [
        ([False, True], [0, 1]),
        ([False, True], ["f", "t"]),
        (["no", "yes"], [False, True]),
        ([0, 1], [False, True]),
        (["7.0", "8.0", "OTHER"], [7, 8]),
        (["7", "8", "OTHER"], [7.0, 8.0]),
        (["007", "008", "OTHER"], [7, 8]),
        ([7, 8], [Decimal("7.00"), Decimal(8)]),
        ([LONG, LONG + 1], [LONG, LONG + 1, None]),
    ],
    ids=str,
)
def test_a_level_matches_in_any_type(history, later):
    schema = fitted(history, nominal=["c"])
    for source in ({"c": later}, pl.DataFrame({"c": later}), [{"c": value} for value in later]):
        assert schema.transform(source).X[:2, :2].tolist() == [[1, 0], [0, 1]]


def test_a_flag_is_a_number_but_no_other_level_and_rounded_identifiers_match_nothing():
    assert fitted([0, 1]).transform({"c": [True, False]}).X.tolist() == [[1], [0]]
    assert fitted(["F", "M"]).transform({"c": 0}).X.tolist() == [[0, 0]]
    with pytest.raises(UserError, match="lost its last digits"):
        fitted([LONG, LONG + 1], nominal=["c"]).transform(pd.DataFrame({"c": [float(LONG)]}))


@pytest.mark.parametrize("labels", [[True, False], [3, -1], [0.5, 2.0], ["1", "0"], ["x", "Y"]], ids=str)
def test_labels_come_back_in_their_own_type(labels):
    schema = fitted([0.5, 1.5], labels, nominal=["y"])
    decoded = schema.decode(schema.transform_labels(pd.Series(labels)).y).tolist()
    assert [(type(label), label) for label in decoded] == [(type(label), label) for label in labels]


POINT, COMMA = "v,y\n0.5,a\n2.25,b\n", "v;y\n0,5;a\n2,25;b\n"


@pytest.mark.parametrize(
    ("history", "later", "value"),
    [
        (POINT, "v,z\n1.250,1\n", 1.25),
        (POINT, "v;z\n1,250;1\n0,5;1\n", 1.25),
        (POINT, "v;z\n1,250;1\n", None),
        (COMMA, "v;z\n1,250;1\n", 1.25),
        (COMMA, "v,z\n1.250,1\n0.5,1\n", 1.25),
        (COMMA, "v,z\n1.250,1\n", None),
        (COMMA, "v;z\n1.250;1\n", None),
        (COMMA + "1.000,5;a\n", "v;z\n1.250;1\n", 1250),
        (COMMA, {"v": "1.250"}, None),
        (COMMA, {"v": Decimal("1.250")}, 1.25),
    ],
)
def test_a_decimal_mark_is_never_guessed(write, history, later, value):
    schema, source = (
        FittedSchema.fit(write(history, "history.csv"))[0],
        write(later) if isinstance(later, str) else later,
    )
    if value is None:
        with pytest.raises(UserError, match="decimal mark"):
            schema.transform(source)
    else:
        assert schema.transform(source).X[0, 0] == value


def test_later_dates_keep_the_order_of_day_and_month_and_may_be_iso(write):
    schema = FittedSchema.fit(write("t;v;y\n13/01/2025 10:00;1;a\n14/01/2025 10:00;2;b\n"), time="t", delimiter=";")[0]
    for date in ("04/03/2025 00:00", "4/3/25", "2025-03-04", "4 Mar 2025"):
        assert schema.transform(write(f"t,v\n{date},1\n")).times.tolist() == [pd.Timestamp("2025-03-04").timestamp()]
    with pytest.raises(UserError, match="another order"):
        schema.transform(write("t,v\n" + "03/12/2025 23:00,1\n" * 3 + "03/13/2025 00:00,1\n"))


def test_bad_rows_are_set_aside_by_name_and_a_bad_label_costs_only_itself(schema, write):
    day = LOG[:20].astype(object)
    for row, (column, cell) in enumerate(
        {"amount": "ERR", "when": "soon", "order": None, "known": "2001-01-01"}.items()
    ):
        day.loc[row, column] = cell
    day.loc[4, "outcome"] = "stolen"
    rows = schema.transform(write(day.to_csv(index=False) + "2025-01-09,S1\n"), to_learn=True)
    assert (list(rows.set_aside), rows.order.tolist(), rows.y[0]) == ([0, 1, 2, 3, 20], list(range(4, 20)), -1)
    np.testing.assert_array_equal(rows.X, schema.transform(LOG[4:20]).X)
    for named in ("'ERR' on line 2, column 'amount'", "'soon' on line 3", "Line 22 has 2 cells", "'stolen' on line 6"):
        assert named in " ".join(rows.notes)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda day: day.assign(amount=np.nan, channel=None), "'channel', 'amount' are empty in all 50 rows"),
        (lambda day: day.drop(columns="amount"), "lack the column.*'amount'"),
        (lambda day: day.assign(amount="many"), "50 of 50 rows cannot be used"),
        (lambda day: day.assign(outcome="lost"), "50 of 50 labels cannot be used"),
        (lambda day: day.assign(when=range(50)), "holds numbers"),
    ],
)
def test_rows_that_are_wrong_as_a_whole_are_refused(schema, change, message):
    with pytest.raises(UserError, match=message):
        schema.transform(change(LOG[:50]), to_learn=True)


def test_gaps_are_gaps_in_a_few_rows_or_where_the_history_had_as_many(schema):
    assert np.isnan(schema.transform(LOG[:3].assign(amount=None)).X[:, -1]).all()
    assert np.isnan(fitted([1.5, *[None] * 30, 2.5]).transform({"c": [None] * 40}).X).all()
    assert schema.transform(LOG[:0], to_learn=True).X.shape == (0, 4)


def test_new_levels_of_a_large_category_keep_their_codes_once_learnt():
    schema = fitted(["a", "b"], one_hot_limit=1)
    rows = schema.transform({"c": ["x", "b", "X", None]})
    assert (rows.codes.ravel().tolist(), schema.transform({"c": "z"}).codes.item()) == ([3, 2, 3, 0], 3)
    schema.keep_levels(rows)
    assert schema.transform({"c": ["z", "x"]}).codes.ravel().tolist() == [4, 3]


def test_late_labels_come_as_a_mapping_a_table_or_a_list_of_positives(schema, write):
    labels = schema.transform_labels({101: "Refund", 102: "stolen", 103: None, 104: "kept"})
    assert (labels.index.tolist(), labels.y.tolist(), labels.set_aside) == ([101, 104], [1, 0], 1)
    listed = write("order,known\n101,2025-02-01\n")
    with pytest.raises(UserError, match="'outcome'"):
        schema.transform_labels(listed)
    assuming = FittedSchema.fit(LOG, otherwise={"label": "kept", "after": "3d"}, **KEYS)[0]
    labels = assuming.transform_labels(listed)
    assert (labels.index.tolist(), labels.y.tolist(), labels.arrivals.tolist()) == ([101], [1], [1_738_368_000])
    with pytest.raises(UserError, match="'outcome'"):  # A day's rows are no list of positives.
        assuming.transform_labels(LOG.drop(columns="outcome"))


MOMENT = pd.Timestamp("2025-03-01 12:30:45.123457")
ODD_CELLS = {
    "amount": [3, np.int64(3), np.float32(0.1), -0.0, np.nan, None, "2,5", True, np.inf, 1e101],
    "price": [0, -1.0, np.nan],
    "channel": ["WEB", " web", "fax", "NA", "", None, np.nan, pd.NA, 1],
    "shop": ["S7", "S99", None],
    "outcome": ["Refund", "lost", None, np.nan, "none"],
    "order": [7.0, "7", "A-7", "7.0", " A7", "", None, LONG, True],
    "when": [
        *(MOMENT, MOMENT.as_unit("ns"), MOMENT.tz_localize("Asia/Tokyo"), datetime(2025, 3, 1, 1), pd.NaT, 5),
        *("2025-03-01", "2025-03-01 12:30:45", "2025-03-01T12:30:45", "2025-02-30", "01/03/2025"),
    ],
    "Amount": [1.0],
    "known": [MOMENT],
}


@pytest.mark.parametrize("to_learn", [False, True])
def test_the_fast_path_for_one_row_gives_what_the_usual_one_does(to_learn):
    log = LOG.assign(price=2.5)
    schema = FittedSchema.fit(log, **KEYS, costs={"miss": "price", "false_alarm": 1})[0]
    usual = log.drop(columns="known").iloc[0].to_dict()
    rows = [usual | {name: cell} for name, cells in ODD_CELLS.items() for cell in cells]
    rows += [{name: cell for name, cell in usual.items() if name != absent} for absent in usual]
    frame, taken = pd.DataFrame([usual], index=[5]), []
    frames = [frame, frame.set_index("order"), frame.set_index("when"), frame.astype({"shop": "category"})]
    for source in [usual, *frames, *rows, *(pd.DataFrame([row], index=["r"]) for row in rows)]:
        try:
            fast = asdict(schema._plain_row(source, to_learn))
        except NotPlain:
            continue
        plain = asdict(schema._any_rows(source, to_learn))
        assert identities(fast["index"]) == identities(fast["index"].tolist())
        pd.testing.assert_index_equal(fast.pop("index"), plain.pop("index"), exact=True)
        np.testing.assert_equal(fast, plain)
        taken.append(id(source))
    assert taken[:5] == list(map(id, [usual, *frames]))
    assert len(taken) > 40
