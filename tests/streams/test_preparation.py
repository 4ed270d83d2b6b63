from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from driftstudy import evaluate, read_stream
from driftstudy.streams.clock import Tellings
from driftstudy.streams.labelling import NEVER
from driftstudy.streams.preprocessing import Preparation
from driftstudy.streams.storage import load_replicate, save_replicates
from driftstudy.streams.stream import Stream


def numbers(X, scaling):
    X = np.reshape(X, (len(X), -1))
    return Stream("s", X, np.zeros(len(X), dtype=int), ("a", "b"), scaling=scaling)


def scaled(values, scaling, initial_rows=0):
    stream = numbers(values, scaling)
    return Preparation(stream).scale(stream.X, initial_rows)[:, 0]


def noise(rows, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def shops(rows=600, levels=40, classes=2):
    rng = np.random.default_rng(0)
    codes, y = rng.integers(levels, size=(rows, 1)), rng.integers(classes, size=rows)
    return Stream("s", np.empty((rows, 0)), y, tuple("abc"[:classes]), large_categories=("shop",), codes=codes)


def replayed(stream, reveal_at, batch=1):
    return Preparation(stream).replay(
        stream, np.arange(0, len(stream) + 1, batch), Tellings.before(len(stream), stream.y, reveal_at, None, None)
    )


def test_standard_scaling_is_by_the_rows_so_far_and_then_freezes():
    values = 1e6 + 3 * noise(500)
    for row, seen in ((10, values[:11]), (400, values[:200])):
        assert scaled(values, "standard")[row] == pytest.approx((values[row] - seen.mean()) / seen.std())
    assert scaled(values, "standard", 50) == pytest.approx((values - values[:50].mean()) / values[:50].std())


def test_a_gap_is_the_mean_of_the_earlier_values_or_the_robust_centre():
    values = np.array([np.nan, 2, 4, np.nan, 9, np.nan])
    assert scaled(values, "none").tolist() == [0, 2, 4, 3, 9, 5]
    assert scaled(values, "robust").tolist() == [0, 0, 1, 0, 1, 0]


@pytest.mark.parametrize("scaling", ["standard", "robust"])
@pytest.mark.parametrize("initial_rows", [0, 30])
@pytest.mark.parametrize("start", [np.nan, 5.0])
def test_scaling_uses_no_later_value_and_no_unit(scaling, initial_rows, start):
    values = noise(900)
    values[:300], values[::9] = start, np.nan
    whole = scaled(values, scaling, initial_rows)
    assert np.isfinite(whole).all()
    assert scaled(1000 * values + 7, scaling, initial_rows) == pytest.approx(whole, abs=1e-9)
    for cut in (40, 260, 330, 600):
        changed = np.concatenate([values[:cut], 1e3 * noise(900 - cut, 1)])
        assert np.array_equal(whole[:cut], scaled(changed, scaling, initial_rows)[:cut])


@pytest.mark.parametrize("scaling", ["standard", "robust", "none"])
def test_steps_of_any_size_give_the_very_values_of_a_whole_array(scaling):
    rng = np.random.default_rng(0)
    X = rng.standard_cauchy((1500, 4))
    X[:350, 1], X[:420, 2], X[700:, 3], X[rng.random(X.shape) < 0.1] = 3, np.nan, 1e4 * X[700:, 3], np.nan
    stream = numbers(X, scaling)
    preparation, cuts = Preparation(stream), sorted({*range(30), *rng.integers(1500, size=40), 1500})
    steps = [preparation.scale(X[start:stop]) for start, stop in pairwise(cuts)]
    assert np.array_equal(np.concatenate(steps), Preparation(stream).scale(X))
    preparation, rows = Preparation(stream), []
    for row in X[:, None]:
        preparation.copy().scale(row + 1)  # Which must leave the original as it was.
        rows.append(preparation.scale(row))
    assert np.array_equal(np.concatenate(rows), np.concatenate(steps))


def test_robust_scaling_maps_two_percentiles_to_one_and_damps_the_tails():
    values = np.concatenate([noise(300), [1e100, -1e100]])
    low, high = np.sort(values[:200])[[32, -33]]
    values[247:251] = low, high, low + 1.75 * (high - low), low + 3 * (high - low)
    result = scaled(values, "robust")
    assert result[247:250] == pytest.approx([-1, 1, 2.5])
    assert result[[250, -2, -1]] == pytest.approx([3 + np.log(3), 10, -10])


@pytest.mark.parametrize(
    ("rows", "replacement"),
    [
        (3, 9999),
        (slice(0, 200, 10), 9999),
        (slice(400, 700, 5), -9999),
        (slice(500), 0),
        (slice(500), np.eye(500)[100] / 1000),
        (slice(500), noise(500, 1) / 1000),
    ],
    ids=["early outlier", "early outliers", "a burst", "constant", "constant but once", "idle jitter"],
)
def test_an_odd_start_leaves_the_robust_scale_near_the_true_one(rows, replacement):
    values = noise(1500)
    values[rows] = replacement
    result = scaled(values, "robust")[1000:]
    assert abs(result.mean()) < 0.4
    assert 0.7 < result.std() < 1.4


def test_robust_scaling_keeps_a_rare_flag_and_a_mostly_zero_amount_at_a_usual_size():
    rare = np.random.default_rng(0).random(4000) < 0.03
    assert set(scaled(rare * 1e-6, "robust")[500:].round(9)) == {-1, 1}
    assert 0.5 < scaled(rare * np.exp(10 + noise(4000)), "robust")[rare].std() < 3


def test_standard_scaling_names_a_column_that_it_made_extreme():
    X = noise((400, 2))
    X[250, 1] = 9999
    caveats = {}
    for scaling, rows in (("standard", 250), ("standard", 400), ("robust", 400), ("none", 400)):
        preparation = Preparation(replace(numbers(X, scaling), features=("calm", "odd")))
        preparation.scale(X[:rows])
        caveats[scaling, rows] = preparation.caveat
    warning = caveats.pop(("standard", 400))
    assert ("'odd'" in warning, "calm" in warning, "scaling: robust" in warning) == (True, False, True)
    assert not any(caveats.values())


def test_a_large_category_is_coded_by_its_formula():
    stream = shops(classes=3)
    coded, levels, y = replayed(stream, np.arange(600) + 7), stream.codes[:, 0], stream.y

    def faded(labels, memory):
        return np.bincount(labels, (1 - 1 / memory) ** np.arange(len(labels))[::-1], minlength=3)

    for row in (20, 333, 599):
        known = np.arange(row - 7)
        own, overall = faded(y[known[levels[known] == levels[row]]], 50), faded(y[known], 5000)
        common = ((levels[:row] == levels[row]).sum() + 1) / (row / len(set(levels[:row])) + 1)
        assert coded[row] == pytest.approx(np.log([common, *(own + 1) / (own.sum() * overall / overall.sum() + 1)]))


@pytest.mark.parametrize("batch", [1, 25])
def test_a_label_changes_no_row_until_the_step_after_it_is_revealed(batch):
    stream, rng = shops(), np.random.default_rng(1)
    reveal_at = np.where(rng.random(600) < 0.7, np.arange(600) + rng.choice([0, 3, 60], 600), NEVER)
    coded = replayed(stream, reveal_at, batch)
    for stop in range(50, 601, 25):
        unknown = reveal_at >= stop - batch  # To the last step before `stop`.
        later = np.arange(600)[:, None] >= stop
        other = replace(stream, y=np.where(unknown, 1 - stream.y, stream.y), codes=np.where(later, 99, stream.codes))
        assert np.array_equal(replayed(other, reveal_at, batch)[:stop], coded[:stop])
    flipped = replace(stream, y=np.where(reveal_at < 100, 1 - stream.y, stream.y))
    assert not np.array_equal(replayed(flipped, reveal_at, batch)[100:125], coded[100:125])


def test_the_numbering_of_levels_says_nothing():
    stream, reveal_at = shops(), np.arange(600)
    assert np.array_equal(
        replayed(replace(stream, codes=500 - 3 * stream.codes), reveal_at), replayed(stream, reveal_at)
    )


def test_each_replicate_is_stored_with_its_own_facts(tmp_path):
    first = replace(shops(), times=np.arange(600.0), dated=True, batch="1d", categories=((0, 2),))
    second = replace(first, y=first.y[::-1], classes=("x", "y"), drifts=(5,), times=None)
    save_replicates(tmp_path / "s.npz", [first, second])
    for replicate, stream in enumerate([first, second, first]):
        np.testing.assert_equal(vars(load_replicate(tmp_path / "s.npz", replicate)), vars(stream))


@pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")
def test_under_robust_scaling_one_wild_value_costs_osnn_little():
    rng = np.random.default_rng(0)
    y, X = rng.integers(2, size=3000), rng.normal(size=(3000, 3))
    X[:, 0] += 6 * y
    wild = X.copy()
    wild[250, 1] = 9999
    streams = [read_stream(rows, y, name=name, scaling="robust") for name, rows in (("clean", X), ("wild", wild))]
    clean, spoilt = evaluate(streams, {"osnn": ("osnn", {"update_every": 10})}, "uniform:0.1")["accuracy"]
    assert spoilt > clean - 3 > 90
