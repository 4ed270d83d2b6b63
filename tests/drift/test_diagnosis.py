"""Streams whose changes are known by construction. benchmarks/drift.py measures the rates over many more."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special
from support import hide, public_stream

from driftstudy import Stream, diagnose, read_stream
from driftstudy.study.drift_record import responsible_columns, severity_map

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


def weeks_of_load(weeks, seed=0):
    """Lower at weekends, and higher around noon."""
    when = pd.date_range("2024-01-01", periods=weeks * 1400, freq="432s")
    load = np.random.default_rng(seed).normal(size=len(when)) - 2 * (when.day_of_week > 4) + (abs(when.hour - 12) < 4)
    return pd.DataFrame({"when": when, "load": load, "steady": np.random.default_rng(seed + 1).random(len(when))})


@pytest.mark.parametrize("weeks", [4, 8])
def test_cycles_are_named_and_are_no_changes(weeks):
    found = diagnose(weeks_of_load(weeks), time="when", labelled=False)
    assert not found.changes
    assert "a daily cycle in load." in str(found)
    assert "a weekly cycle in load." in str(found)


@pytest.mark.parametrize(("weeks", "row"), [(4, 3300), (8, 6100), (8, 9500)])
def test_a_step_under_a_cycle_is_one_change(weeks, row):
    log = weeks_of_load(weeks)
    log.loc[row:, "load"] += 1.5
    (change,) = diagnose(log, time="when", labelled=False).changes
    assert (abs(change.row - row) < 100, change.columns, change.until) == (True, ("load",), None)


def test_a_trend_is_no_cycle():
    log = weeks_of_load(5).assign(load=lambda rows: rows["steady"] + np.linspace(0, 3, len(rows)))
    assert "cycle" not in str(diagnose(log, time="when", labelled=False))


def test_a_change_too_small_to_matter_is_left_out_and_any_other_has_its_size():
    noise, late = np.random.default_rng(0).normal(100, 1, 300_000), np.arange(300_000) >= 150_000
    assert not diagnose(pd.DataFrame({"level": noise + 0.04 * late}), labelled=False).changes
    (change,) = diagnose(pd.DataFrame({"level": noise + 0.3 * late}), labelled=False).changes
    assert change.size == pytest.approx(100 * (2 * special.ndtr(0.15) - 1), abs=1)
    assert change.detail == "the median of level went from 100 to 100.3"


@pytest.mark.parametrize("seed", range(3))
def test_a_sharp_fall_in_a_wandering_level_is_dated(seed):
    rng = np.random.default_rng(seed)
    wander = signal.lfilter([1], [1, -0.98], rng.normal(0, 0.012, 8000))
    level = np.interp(np.arange(8000), [0, 2000, 4000, 6000, 6100, 8000], [20, 25, 80, 110, 50, 55])
    changes = diagnose(pd.DataFrame({"price": level * np.exp(wander)}), labelled=False).changes
    (fall,) = (change for change in changes if abs(change.row - 6050) < 60 and change.until is None)
    before, after = map(float, re.findall(r"[\d.]+", fall.detail))
    assert before / after == pytest.approx(2.2, rel=0.2)


def shops(numbers):
    return pd.DataFrame({"shop": [f"S{number}" for number in numbers]})


@pytest.mark.parametrize("levels", [500, 1500])
def test_replacing_every_level_of_a_category_is_a_change(levels):
    numbers = np.random.default_rng(0).integers(0, levels, ROWS) + 9000 * LATE
    (change,) = diagnose(shops(numbers), labelled=False).changes
    assert (abs(change.row - 3500) < 100, change.size > 75) == (True, True)


def test_a_level_of_a_large_category_has_its_name_and_a_column_keeps_its_own():
    rng = np.random.default_rng(0)
    numbers = np.where(LATE & (rng.random(ROWS) < 0.3), 7, rng.integers(0, 1500, ROWS))
    assert "'S7'" in diagnose(shops(numbers), labelled=False).changes[0].detail
    sizes = pd.DataFrame({"size>=10": np.where(rng.random(ROWS) < 0.3 + 0.4 * LATE, "yes", "no")})
    assert diagnose(sizes, labelled=False).changes[0].columns == ("size>=10",)


@pytest.mark.parametrize("noise", [0.1, 0.25])
def test_under_noisy_labels_a_severity_s_interval_covers_the_truth_or_there_is_none(noise):
    for seed in range(2):
        rows, flipped = frame(seed), np.random.default_rng(seed + 9).random(ROWS) < noise
        high = rows["a"] + rows["b"] > np.where(LATE, 1.3, 0.9)
        truth = 100 * (1 - 0.7**2 / 2 - 0.9**2 / 2)
        change = only(diagnose(rows.assign(y=np.where(high ^ flipped, "high", "low"))), "rule")
        assert change.size > 0
        assert change.severity is None or change.interval[0] <= truth <= change.interval[1]


def test_for_a_rare_class_the_share_of_its_cases_that_moved_is_given_with_the_columns():
    rows = frame()
    risky = np.where(LATE, rows["b"] < 0.08, rows["a"] > 0.92)
    returned = np.random.default_rng(1).random(ROWS) < np.where(risky, 0.6, 0.01)
    stream = read_stream(rows.assign(y=np.where(returned, "returned", "kept")))
    found = diagnose(stream)
    change = only(found, "rule")
    assert (change.severity, change.size > 75, set(change.columns)) == (None, True, {"a", "b"})
    assert re.search(r"the rule changed in [ab], [ab]: about \d+% of the cases of 'returned' moved", change.sentence)
    assert {(own["column"], own["class"]) for own in responsible_columns(stream, found)} == {
        ("a", "returned"),
        ("b", "returned"),
    }
