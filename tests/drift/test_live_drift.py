"""`Model.drift()`, on rows whose change is known by construction."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from driftstudy import train

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")


def sites(rng, count, shift=0.0, north=0.5):
    site = np.where(rng.random(count) < north, "north", "south")
    return pd.DataFrame({"load": rng.normal(shift, 1, count), "site": site})


def trained(history, **keys):
    labels = np.random.default_rng(99).choice(["ok", "fault"], len(history))
    return train(history.assign(state=labels), "majority", target="state", **keys)


@pytest.mark.parametrize(("history", "day"), [(6000, 500), (100_000, 500), (2000, 24)])
def test_a_jump_alarms_on_its_first_day_and_is_dated(history, day):
    rng = np.random.default_rng(0)
    model = trained(sites(rng, history))
    for number in range(13):
        first = history + number * day
        model.learn(sites(rng, day, shift=10 if number == 12 else 0).set_axis(range(first, first + day)))
        changes = model.drift().changes
        assert bool(changes) == (number == 12)
    assert (changes[0].row, changes[0].columns) == (first, ("load",))


def test_the_order_of_a_frame_hides_nothing():
    rng = np.random.default_rng(0)
    model, skewed = trained(sites(rng, 6000)), sites(rng, 2000, north=0.9)
    half = pd.concat([sites(rng, 1000), sites(rng, 1000, shift=10)], ignore_index=True)
    for frame, column in ((half, "load"), (half[::-1], "load"), (skewed, "site"), (skewed.sort_values("site"), "site")):
        assert model.drift(frame).changes[0].columns == (column,)


def test_summer_is_not_january():
    hours = np.arange(24 * 200)
    weather = signal.lfilter([1], [1, -0.98], np.random.default_rng(0).normal(0, 0.7, len(hours)))
    year = pd.DataFrame({"temperature": 15 - 12 * np.cos(hours / 1395) + 3 * np.sin(hours / 24 * 2 * np.pi) + weather})
    assert trained(year[: 24 * 31]).drift(year[-24 * 31 :]).changes


@pytest.mark.parametrize("history", [3000, 60_000])
def test_correlated_rows_and_a_daily_cycle_are_no_change(history):
    alarms = 0
    for seed in range(40):
        X = signal.lfilter([1], [1, -0.9], np.random.default_rng(seed).normal(size=(history + 2000, 3)), axis=0)
        rows = pd.DataFrame(X, columns=list("abc")).assign(hour=np.arange(len(X)) // 10 % 24)
        alarms += bool(trained(rows[:history]).drift(rows[history:]).changes)
    assert alarms <= 1


def shops(numbers):
    return pd.DataFrame({"shop": [f"S{number}" for number in numbers], "amount": np.arange(len(numbers)) % 7})


def test_a_long_tail_is_no_change_but_new_levels_are():
    rng = np.random.default_rng(0)
    assert not any(trained(shops(rng.zipf(1.5, 3000))).drift(shops(rng.zipf(1.5, 3000))).changes for _ in range(5))
    for levels in (20, 500, 1500):
        model = trained(shops(rng.integers(0, levels, 3000)))
        (change,) = model.drift(shops(rng.integers(0, levels, 3000) + 9000)).changes
        assert (change.columns, change.size > 75) == (("shop",), True)


def test_single_precision_is_no_change():
    history = pd.DataFrame({"rate": np.random.default_rng(0).choice([0.1, 0.2, 0.3], 3000)})
    assert not trained(history).drift(history.astype("float32")).changes


def test_a_rule_that_changed_among_the_latest_rows_is_found():
    rows = pd.DataFrame(np.random.default_rng(0).random((8000, 2)), columns=["a", "b"])
    rows["y"] = np.where(np.where(rows.index < 7400, rows["a"], rows["b"]) > 0.5, "high", "low")
    model = train(rows[:3000], "majority", target="y")
    model.learn(rows[3000:7400])
    assert not model.drift().changes
    model.learn(rows[7400:])
    assert [change.kind for change in model.drift().changes] == ["rule"]
