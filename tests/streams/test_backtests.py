"""What keeps a backtest of an export honest: its order, its repeats, and what is known of its labels, and when."""

import numpy as np
import pandas as pd
import pytest
import yaml
from made_logs import orders

from driftstudy import UserError, evaluate, read_stream
from driftstudy.streams.clock import NEVER
from driftstudy.streams.io.history import read_history
from driftstudy.streams.io.inspection import giveaways
from driftstudy.study.starter import write_starter

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")
TIMED = {"time": "when", "arrival": "known"}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days").mkdir()


def saved(frame, name="log.csv", **options):
    frame.to_csv(name, index=False, **options)
    return name


def counted(rows=None, **columns):
    """A log whose only feature says where each row belongs."""
    rows = rows or len(next(iter(columns.values())))
    return pd.DataFrame(columns | {"x": np.arange(rows) + 0.5, "y": np.resize(["a", "b"], rows)})


def order_of(stream):
    return stream.X[:, -1].astype(int).tolist()


def identified(rows=600):
    log = orders(rows)
    log.insert(0, "order", [f"A{number}" for number in range(rows)])
    return log


HOURS = pd.date_range("2025-01-13", periods=72, freq="h")


@pytest.mark.parametrize("keys", [{}, {"time": "ts"}], ids=["found", "named"])
@pytest.mark.parametrize("times", [HOURS, HOURS.floor("D"), HOURS.as_unit("s").asi8], ids=["times", "days", "epoch"])
def test_a_log_that_is_newest_first_is_read_oldest_first(times, keys):
    assert order_of(read_stream(saved(counted(ts=times)[::-1]), **keys)) == list(range(72))


def test_files_that_are_each_newest_first_or_sorted_by_something_else_are_put_in_order():
    log = counted(placed=HOURS)
    for day in range(3):
        saved(log[24 * day : 24 * (day + 1)][::-1], f"days/{day}.csv")
    assert order_of(read_stream("days")) == list(range(72))
    shuffled = log.sample(frac=1, random_state=0)
    assert order_of(read_stream(shuffled.rename(columns={"placed": "timestamp"}))) == list(range(72))
    assert order_of(read_stream(shuffled.rename(columns={"placed": "born"}))) == shuffled.index.tolist()


@pytest.mark.parametrize("time", [None, "date", "time", ["date", "time"]], ids=str)
def test_a_date_and_a_time_of_day_in_two_columns_are_one_time(time):
    log = counted(date=HOURS.strftime("%d/%m/%Y"), time=HOURS.strftime("%H:%M")).sample(frac=1, random_state=0)
    stream = read_stream(saved(log), time=time)
    assert (order_of(stream), stream.times.tolist()) == (list(range(72)), HOURS.as_unit("s").asi8.tolist())


def test_a_time_of_day_that_passes_midnight_needs_its_date():
    with pytest.raises(UserError, match=r"'00:00' on line 26.*which day"):
        read_stream(saved(counted(time=HOURS.strftime("%H:%M"))), time="time")
    with pytest.raises(UserError, match=r"time: \[start, time\]"):
        read_stream(counted(start=HOURS.date, end=HOURS.date, time=HOURS.strftime("%H:%M")), time="time")


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("Europe/Berlin", "2025-10-25 23:00"),
        ("America/New_York", "2025-11-02 04:00"),
        ("Australia/Sydney", "2025-04-05 14:00"),
    ],
)
def test_the_hour_that_comes_twice_keeps_its_order(zone, start, step):
    local = pd.date_range(start, periods=24, freq="10min", tz="UTC").tz_convert(zone).tz_localize(None)
    assert local.has_duplicates
    stream = read_stream(saved(counted(when=local)[::step]), time="when")
    assert order_of(stream) == list(range(24))
    assert (np.diff(stream.times) >= 0).all()


def test_on_any_other_night_a_step_back_is_sorted():
    times = pd.to_datetime(["2025-10-21 02:10", "2025-10-21 02:50", "2025-10-21 02:20", "2025-10-21 03:00"])
    assert order_of(read_stream(counted(when=times), time="when")) == [0, 2, 1, 3]


@pytest.mark.parametrize("keys", [{"ignore": "order"}, {"index": "order"}, {"ignore": ["order", "when"]}], ids=str)
def test_overlapping_exports_give_each_row_once_with_its_latest_label(keys):
    log = identified().drop(columns="known")
    saved(log[:400].assign(outcome=log["outcome"].where(log.index < 350)), "days/1.csv")
    saved(log[300:], "days/2.csv", sep=";", float_format="%.3f", date_format="%Y/%m/%d %H:%M:%S")
    saved(log[:400].assign(outcome=None), "days/3.csv")
    stream, whole = read_stream("days", **keys), read_stream(saved(log, "whole.csv"), **keys)
    np.testing.assert_array_equal(stream.X, whole.X)
    assert (stream.y.tolist(), stream.features) == (whole.y.tolist(), whole.features)


def test_rows_with_one_identifier_that_differ_are_refused_with_both_places():
    log = identified(50)
    assert read_stream(pd.concat([log, log[:5]]), index="order").ids.tolist() == log["order"].tolist()
    with pytest.raises(UserError, match=r"'A0' is on both line 2 and line 52, which differ in 'channel'"):
        read_stream(saved(pd.concat([log, log[:1].assign(channel="post")])), index="order")


def test_without_an_identity_equal_rows_stay_but_a_copied_stretch_is_refused():
    rng = np.random.default_rng(0)
    for machine in "12":  # The same hours and row numbers, and by chance often the same readings.
        readings = {"hour": HOURS, "no": range(72), "on": rng.integers(0, 2, 72), "y": rng.choice(["a", "b"], 72)}
        saved(pd.DataFrame(readings), f"days/{machine}.csv")
    assert len(read_stream("days", time="hour")) == 144
    saved(counted(100), "days/1.csv")
    saved(counted(150)[70:], "days/2.csv")
    with pytest.raises(UserError, match=r"line 2 of days/2\.csv on repeat those from line 72 of days/1\.csv"):
        read_stream("days")


def test_nothing_in_a_file_of_labels_is_a_feature_or_a_cost():
    log = identified()
    labels = log[["order", "known"]].assign(refund=(log["outcome"] == "refund") * 9.5, outcome=log["outcome"])
    keys = TIMED | {"label_file": saved(labels, "labels.csv"), "label_key": "order"}
    rows = saved(log.drop(columns=["known", "outcome"]))
    assert read_stream(rows, **keys).features == read_stream(log, index="order", **TIMED).features
    with pytest.raises(UserError, match="'refund' is known only with the label"):
        read_stream(rows, costs={"miss": "refund", "false_alarm": 1}, **keys)


@pytest.mark.parametrize("usual", [0, np.nan])
def test_a_column_that_is_filled_in_for_one_class_gives_the_label_away(usual):
    log, rng = orders(), np.random.default_rng(0)
    paid = (log["outcome"] == "refund") & (rng.random(len(log)) < 0.7)
    log.insert(0, "paid", np.where(paid, rng.lognormal(3, 1, len(log)), usual))
    assert list(giveaways(read_history(log, **TIMED))) == ["paid"]


class AlwaysKept:
    def predict(self, X):
        return np.zeros(len(X), dtype=int)

    def learn(self, X, y):
        pass


@pytest.mark.parametrize("export", ["blank", "left out", "no arrivals"])
def test_rows_too_young_for_the_slower_label_are_not_scored(export):
    log = orders()
    assert read_stream(log, **TIMED).score_until is None
    waiting = log["known"] > log["when"].max()
    old_enough = int((log["when"] <= log["when"].max() - pd.Timedelta(days=3)).sum())
    log.loc[waiting, ["known", "outcome"]] = None
    log, keys = {
        "blank": (log, TIMED),
        "left out": (log[~waiting], TIMED),
        "no arrivals": (log.drop(columns="known"), {"time": "when"}),
    }[export]
    stream = read_stream(log, **keys)
    assert old_enough - 5 <= stream.score_until + 1 <= old_enough
    assert stream.too_young == len(log) - stream.score_until - 1
    kept = log["outcome"][: stream.score_until + 1]
    assert evaluate(stream, AlwaysKept)["accuracy"].item() == pytest.approx(100 * np.mean(kept == "kept"))
    assert read_stream(log, score_until="end", **keys).score_until is None
    assert read_stream(log, score_until=99, **keys).score_until == 99


@pytest.mark.parametrize("columns", [["order", "known", "outcome"], ["order", "known"]])
def test_a_file_of_positives_is_enough_with_otherwise(columns):
    log = identified()
    refunded = (log["outcome"] == "refund").to_numpy()
    keys = TIMED | {"label_file": saved(log.loc[refunded, columns], "refunds.csv"), "label_key": "order"}
    rows = saved(log.drop(columns=["known", "outcome"]))
    stream = read_stream(rows, otherwise={"label": "kept", "after": "3d"}, positive="refund", **keys)
    now = max(log["when"].max(), log["known"][refunded].max())
    old = (log["when"] <= now - pd.Timedelta(days=3)).to_numpy()
    assert (stream.classes, stream.otherwise, stream.too_young) == (("kept", "refund"), (0, "3d"), (~old).sum())
    assert stream.y.tolist() == np.select([refunded, old], [1, 0], -1).tolist()
    assert (stream.arrival[~refunded] == NEVER).all()
    assert np.array_equal(stream.arrival_times[refunded], stream.times[refunded] + 86_400)


def test_one_class_alone_names_otherwise_and_classes_may_be_yet_to_come():
    log = counted(4).assign(y=["b", None, "b", None])
    with pytest.raises(UserError, match="otherwise"):
        read_stream(log)
    assert read_stream(log, classes=["c", "b", "a"]).y.tolist() == [1, -1, 1, -1]
    assert read_stream(log, otherwise={"label": "a", "after": 2}).y.tolist() == [1, 0, 1, -1]
    with pytest.raises(UserError, match="'b' on row 0, column 'y' is not among `classes`"):
        read_stream(log, classes=["a", "c"])


def test_the_rare_class_is_positive_and_files_are_scaled_robustly():
    log = counted(100).assign(y=["fraud"] * 25 + ["ok"] * 75)
    assert [(s.positive, s.scaling) for s in (read_stream(log), read_stream(saved(log)))] == [(0, "robust")] * 2
    assert (read_stream(log[:-1]).positive, read_stream(log, positive="OK").positive) == (1, 1)
    assert read_stream("sea1", class_shares=[0.1, 0.9], rows=100).positive == 0


def test_logged_columns_and_costs_follow_the_rows_and_the_positive_class():
    log = pd.DataFrame(
        {"t": [2, 1, 3], "sum": [5, 7, 9.0], "y": list("aba"), "p": [0.25, 1, None], "said": ["b", "A", ""]}
    )
    keys = {"time": "t", "logged": ["p", "said"], "costs": {"miss": "sum", "false_alarm": 2}}
    stream = read_stream(log, positive="a", **keys)
    assert (stream.features, stream.costs.tolist()) == (("sum",), [[7, 2], [5, 2], [9, 2]])
    np.testing.assert_array_equal(stream.logged["p"], [[1, 0], [0.25, 0.75], [np.nan] * 2])
    np.testing.assert_array_equal(stream.logged["said"], [[1, 0], [0, 1], [np.nan] * 2])
    assert read_stream(log, positive="b", **keys).logged["p"][1].tolist() == [0.75, 0.25]
    for change, message in ({"p": [0.5, 70, 0]}, "70.0 on row 1.* between 0 and 1"), ({"sum": [1, -1, 1]}, "negative"):
        with pytest.raises(UserError, match=message):
            read_stream(log.assign(**change), **keys)


def test_a_stream_gets_the_same_labels_by_name_and_as_an_object():
    by_name, read = {"name": "sea1", "rows": 500}, read_stream("sea1", rows=500)
    first, second = (evaluate([stream], "no_change", "uniform:0.1") for stream in (by_name, read))
    assert first[["accuracy", "labels_used"]].equals(second[["accuracy", "labels_used"]])


def drafted(data, **options):
    said = []
    study, _ = write_starter(data, options, said.append)
    return yaml.safe_load(study.read_text(encoding="utf-8")), "\n".join(said)


def test_init_writes_what_it_finds_and_says_so(tmp_path):
    log, rng = identified(), np.random.default_rng(0)
    refunded = log["outcome"] == "refund"
    extra = {"line": range(600), "paid_back": refunded * 1.5, "risk": rng.random(600)}
    extra["prod_score"] = (refunded + 2 * rng.random(600)) / 3
    study, said = drafted(tmp_path / saved(pd.concat([pd.DataFrame(extra), log], axis="columns")[::-1]))
    (stream,) = study["streams"]
    assert stream == {"name": "log", "file": "log.csv", "target": "outcome", "score_from": 0.2} | TIMED | {
        "index": "order",
        "logged": ["prod_score"],
        "ignore": ["line", "paid_back"],
        "positive": "refund",
    }
    assert all(f"  {key}: " in said for key in stream.keys() - {"name", "file", "score_from"})
    assert {"name": "logged prod_score", "method": "logged", "params": {"column": "prod_score"}} in study["methods"]
    assert (study["replicates"], study["methods"][1:3]) == (3, ["relay", "boosting"])


@pytest.mark.parametrize("apart", [True, False], ids=["a file of positives", "dates for positives alone"])
def test_init_assumes_a_label_where_only_one_class_is_reported(tmp_path, apart):
    log = identified()
    refunded = log["outcome"] == "refund"
    if apart:
        options = {"label_file": saved(log.loc[refunded, ["order", "known", "outcome"]], "r.csv"), "label_key": "order"}
        study, _ = drafted(tmp_path / saved(log.drop(columns=["known", "outcome"])), **options)
    else:
        study, _ = drafted(tmp_path / saved(log.assign(known=log["known"].where(refunded))))
    (stream,) = study["streams"]
    assert (stream["arrival"], stream["index"], stream["positive"]) == ("known", "order", "refund")
    assert stream["otherwise"] == {"label": "other" if apart else "kept", "after": "1d"}
