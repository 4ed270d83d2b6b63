"""Streams whose changes are known by construction. benchmarks/drift.py measures the rates over many more."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from support import hide, public_stream

from driftstudy import Stream, diagnose, read_stream
from driftstudy.drift.overview import severity_map

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")
ROWS = 6000
LATE = np.arange(ROWS) >= 3500


def frame(seed=0):
    rng = np.random.default_rng(seed)
    columns = {name: rng.random(ROWS) for name in "abc"} | {"kind": rng.choice(["u", "v", "w"], ROWS)}
    return pd.DataFrame(columns).assign(y=lambda rows: np.where(rows["a"] > 0.5, "high", "low"))


def only(diagnosis, kind):
    (change,) = (change for change in diagnosis.changes if change.kind == kind)
    return change


@pytest.mark.parametrize(
    ("column", "values", "detail"),
    [
        ("b", lambda rows: rows["b"] + 0.3 * LATE, "median of b"),
        ("b", lambda rows: rows["b"].mask(LATE & (rows["c"] < 0.3)), "gaps in b"),
        ("kind", lambda rows: rows["kind"].mask(LATE & (rows["c"] < 0.2), "z"), "new category 'z'"),
    ],
)
def test_a_change_of_inputs_is_placed_and_explained_and_is_no_change_of_rule(column, values, detail):
    (change,) = diagnose(frame().assign(**{column: values})).changes
    assert (change.kind, change.columns, change.until) == ("inputs", (column,), None)
    assert abs(change.row - 3500) < 100
    assert detail in change.detail


def test_moving_inputs_under_one_rule_change_the_class_shares_but_not_the_rule():
    rows = frame().assign(a=lambda rows: rows["a"] + 0.25 * LATE)
    found = diagnose(rows.assign(y=np.where(rows["a"] > 0.5, "high", "low")))
    assert {change.kind for change in found.changes} == {"inputs", "class shares"}


def test_a_threshold_that_moves_by_a_fifth_has_a_severity_of_twenty():
    rows = frame()
    change = only(diagnose(rows.assign(y=np.where(rows["a"] > 0.5 + 0.2 * LATE, "high", "low"))), "rule")
    assert abs(change.row - 3500) < 100
    assert change.interval[0] <= 20 <= change.interval[1] < 25


def test_steady_drift_is_one_change():
    (change,) = diagnose(frame().assign(b=lambda rows: rows["b"] + np.arange(ROWS) / ROWS)).changes
    assert (change.columns, change.until - change.row > ROWS / 2) == (("b",), True)


def test_correlated_neighbours_are_no_drift():
    alarms = 0
    for seed in range(20):
        X = signal.lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=(3000, 5)), axis=0)
        alarms += bool(diagnose(X, X[:, 0] > 0).changes)
    assert alarms <= 1


def test_sine2_has_the_published_severities_and_its_map_pairs_the_periods():
    stream = read_stream("sine2")
    found = diagnose(stream)
    changes = [change for change in found.changes if change.kind == "rule"]
    assert [change.row for change in changes] == pytest.approx(stream.drifts, abs=100)
    assert [change.severity for change in changes] == pytest.approx([100, 73.2, 100, 73.2], abs=6)
    percents = severity_map(stream, found)["percents"]
    assert percents[-1][0] < 5  # The first concept returns.


def test_insects_changes_near_its_known_row():
    assert any(abs(c.row - 14_028) < 400 for c in diagnose(public_stream("insects-gradual").head(16_000)).changes)


def test_what_cannot_be_known_is_said():
    rows = frame()
    assert "no labels" in str(diagnose(rows[["a", "b", "c"]]))
    assert "no labels" in str(diagnose(rows.assign(y=None), target="y"))
    assert str(diagnose(rows[:50])).startswith("The stream is too short")
    X = rows[["a", "b"]].to_numpy()
    assert "too few" in str(diagnose(Stream("s", X, hide((X[:, 0] > 0.5).astype(int), 0.01), ("0", "1"))))


def test_the_command_gives_rows_and_dates(cli, tmp_path):
    when = pd.date_range("2025-01-01", periods=ROWS, freq="h")
    frame().assign(b=lambda rows: rows["b"] + LATE, when=when).to_csv(tmp_path / "log.csv", index=False)
    (change,) = json.loads(cli("drift", "log.csv", "--read", "time=when", "--json").stdout)["changes"]
    expected = {"row": 3500, "time": "2025-05-26T20:00:00+00:00", "kind": "inputs", "columns": ["b"], "severity": None}
    assert change.items() >= expected.items()
    assert "At row 3,500 the inputs changed" in cli("drift", "log.csv", "--read", "ignore=when", "--no-labels").stdout
