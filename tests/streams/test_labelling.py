from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter, ValidationError
from scipy import stats

from driftstudy import Stream, UserError, evaluate, read_stream, train
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.task import make_task
from driftstudy.evaluation.tuning import judged_stream
from driftstudy.streams.labelling import NEVER, Labelling, make_schedule, step_bounds
from driftstudy.study.schema.common import Batch, Delay

SINE = read_stream("sine1")


def task(labels, stream=SINE, batch=None):
    return make_task(stream, labels, Seeds(1, "sine1", 0), batch)


def test_uniform_labels_have_their_share_and_a_delay_keeps_the_same_rows():
    prompt, late = (task(labels).schedule.reveal_at for labels in ("uniform:0.1", "uniform:0.10+delay:7"))
    rows = np.flatnonzero(prompt < NEVER)
    assert len(rows) == pytest.approx(1200, abs=100)
    assert np.array_equal(prompt[rows], rows)
    assert np.array_equal(np.flatnonzero(late < NEVER), rows)
    assert np.array_equal(late[rows], rows + 7)


@pytest.mark.parametrize("kind", ["nonuniform", "nonuniform-earliest"])
def test_nonuniform_labels_exhaust_one_region_before_the_next(kind):
    labelled = task(f"{kind}:0.3")
    revealed, regions = labelled.schedule.reveal_at < NEVER, labelled.stream.regions
    for segment in range(3):
        for label in (0, 1):
            rows = (SINE.segment == segment) & (SINE.y == label)
            assert revealed[rows].sum() == round(0.3 * rows.sum())
            by_region = [revealed[rows & (regions == region)] for region in range(5)]
            (partial,) = [mask for mask in by_region if 0 < mask.mean() < 1]
            assert partial[: partial.sum()].all() == (kind == "nonuniform-earliest")


@pytest.mark.parametrize(
    ("labels", "own_batch", "batch", "bounds"),
    [
        ("initial:400", None, None, [0, 400, 800]),
        ("initial:50", 300, None, [0, 50, 350]),
        ("initial:50", 300, 7, [0, 50, 57]),
        ("initial", 300, None, [0, 300, 600]),
        ("given", None, None, [0, 1, 2]),
        ("uniform:0.5", 300, None, [0, 300, 600]),
    ],
)
def test_steps(labels, own_batch, batch, bounds):
    schedule = task(labels, replace(SINE, batch=own_batch), batch).schedule
    assert schedule.bounds[:3].tolist() == bounds
    assert schedule.bounds[-1] == len(SINE)
    if labels.startswith("initial"):
        assert np.array_equal(np.flatnonzero(schedule.reveal_at < NEVER), np.arange(bounds[1]))


@pytest.mark.parametrize(
    "spec",
    [
        *("uniform", "uniform:5", "uniform:0", "initial:0.5", "given:1", "some:0.1", "given+delay:-1"),
        *("given+delay:7m", "given+delay:1+delay:2", "given+mature", "given+", "uniform:1e"),
    ],
)
def test_a_bad_labelling_is_refused(spec):
    with pytest.raises(UserError, match="Cannot read the labelling"):
        Labelling.parse(spec)


@pytest.mark.parametrize(("labels", "message"), [("initial", "no batch size"), ("initial:12000", "no labelled row")])
def test_a_labelling_that_does_not_fit_the_stream_is_refused(labels, message):
    with pytest.raises(UserError, match=message):
        task(labels)


HOUR, MIDNIGHT = 3600.0, 20_000 * 86_400.0
HOURS = np.array([22, 23, 24, 24, 30, 47, 48, 100, 101, 130])
LOG = Stream("log", np.zeros((10, 1)), np.arange(10) % 2, ("a", "b"), times=MIDNIGHT + HOUR * HOURS, dated=True)
CONFIRMED = replace(
    LOG,
    arrival_times=MIDNIGHT + HOUR * np.array([22, 46, np.inf, 25, 99, 47, 48, 100, 129, 200]),
    arrival=np.array([0, 4, NEVER, 3, 6, 5, 6, 7, 8, 9]),
)
NO = 10


@pytest.mark.parametrize(
    ("stream", "labels", "reveal_at"),
    [
        (LOG, "given+delay:2h", [3, 3, 3, 3, 4, 6, 6, 8, 8, NO]),
        (LOG, "given+mature:1d", [4, 5, 6, 6, 6, 6, 6, 8, 8, NO]),
        (LOG, "given+mature:3+delay:1", [3, 4, 5, 6, 7, 8, 9, NO, NO, NO]),
        # A delay adds to the label's own arrival. Maturity only holds back the labels that would come sooner.
        (CONFIRMED, "given+delay:2", [2, 6, NO, 5, 8, 7, 8, 9, NO, NO]),
        (CONFIRMED, "given+delay:2h", [3, 6, NO, 3, 8, 6, 6, 8, NO, NO]),
        (CONFIRMED, "given+mature:2", [2, 4, NO, 5, 6, 7, 8, 9, NO, NO]),
        (CONFIRMED, "given+mature:8h", [4, 4, NO, 4, 6, 6, 6, 8, 8, NO]),
        (CONFIRMED, "given+delay:2h+mature:8h", [4, 6, NO, 4, 8, 6, 6, 8, NO, NO]),
    ],
)
def test_when_labels_come(stream, labels, reveal_at):
    assert np.minimum(make_schedule(stream, Labelling.parse(labels), 0).reveal_at, NO).tolist() == reveal_at


def test_waiting_changes_when_labels_come_but_not_which():
    dated = replace(SINE, times=np.arange(len(SINE)) * HOUR, dated=True)
    by_rows, by_time = (task(f"uniform:0.1+{wait}", dated).schedule.reveal_at for wait in ("delay:48", "mature:2d"))
    assert np.array_equal(np.minimum(by_rows, len(SINE)), np.minimum(by_time, len(SINE)))


@pytest.mark.parametrize(
    ("labels", "batch", "bounds", "initial_rows"),
    [
        ("given", "1d", [0, 2, 6, 7, 9, 10], 0),
        ("given", "1w", [0, 10], 0),
        ("initial", "2d", [0, 6, 7, 10], 6),
        ("initial:3", "1d", [0, 3, 6, 7, 9, 10], 3),
    ],
)
def test_a_batch_that_is_a_duration_follows_the_calendar(labels, batch, bounds, initial_rows):
    schedule = make_schedule(LOG, Labelling.parse(labels), 0, batch)
    assert (schedule.bounds.tolist(), schedule.initial_rows) == (bounds, initial_rows)


@pytest.mark.parametrize(("labels", "batch"), [("given+delay:7d", None), ("given+mature:7d", None), ("given", "7d")])
@pytest.mark.parametrize(("stream", "cause"), [(SINE, "no time column"), (replace(LOG, dated=False), "plain numbers")])
def test_a_duration_needs_dates(labels, batch, stream, cause):
    with pytest.raises(UserError, match=f"{cause}.* so 7d cannot be measured"):
        step_bounds(stream, Labelling.parse(labels), batch)


@pytest.mark.parametrize(
    ("spec", "title", "columns"),
    [
        ("given", "all labels", ["given", None, 0, "", ""]),
        ("uniform:0.05+delay:7d", "5% of labels, 7 days late", ["uniform", 0.05, None, "7d", ""]),
        ("initial:1000+delay:1", "labels for the first 1,000 rows only, 1 row late", ["initial", None, 1, "", ""]),
        ("initial", "labels for the first batch only", ["initial", None, 0, "", ""]),
        ("uniform:.007+mature:90min", "0.7% of labels, held until 90 minutes old", ["uniform", 0.007, 0, "", "90min"]),
    ],
)
def test_names_and_columns(spec, title, columns):
    labelling = Labelling.parse(spec)
    assert (labelling.title, list(labelling.columns().values())) == (title, columns)


def test_a_study_s_delays_and_batches_are_rows_or_durations():
    assert TypeAdapter(list[Delay]).validate_python([0, "5", 2.0, "1.5h"]) == [0, 5, 2, "1.5h"]
    for value in (0, 1.5, "0d", "7 days", "3m"):
        with pytest.raises(ValidationError, match="at least 1, or a duration such as 7d"):
            TypeAdapter(Batch).validate_python(value)


def test_a_row_without_news_is_told_the_assumed_label_and_later_the_real_one():
    never = NEVER
    y, arrival = np.array([0, 1, 1, 0, 0, 0, -1, -1]), np.array([never, 2, 6, 7, never, never, never, never])
    stream = Stream("s", np.zeros((8, 1)), y, ("legit", "fraud"), arrival=arrival, otherwise=(0, 2))
    told = make_schedule(stream, Labelling.parse("given"), 0).tellings(y)
    assert list(zip(told.at.tolist(), told.rows.tolist(), told.labels.tolist(), strict=True)) == [
        *[(2, 0, 0), (2, 1, 1), (4, 2, 0), (5, 3, 0)],
        *[(6, 2, 1), (6, 4, 0), (7, 5, 0)],
    ]
    assert told.replaced.tolist() == [-1, -1, -1, -1, 0, -1, -1]


def test_a_trickle_follows_a_labelled_start_which_no_delay_holds_back():
    started, plain = (task(labels).schedule for labels in ("initial:200+uniform:0.05+delay:9", "uniform:0.05+delay:9"))
    assert started.reveal_at[:200].tolist() == list(range(200))
    assert np.array_equal(started.reveal_at[200:], plain.reveal_at[200:])
    assert (started.initial_rows, started.bounds[:4].tolist()) == (200, [0, 200, 201, 202])


def test_a_labelled_start_is_no_part_of_a_budget():
    (scores,) = evaluate(SINE.head(1200), "majority", "initial:200+active:0.05").to_dict("records")
    assert 200 + 40 <= scores["labels_used"] <= 200 + 50
    assert (scores["rows"], scores["labelling"], scores["label_share"]) == (1000, "initial+active", 0.05)


def test_noise_changes_what_is_told_evenly_and_nothing_else():
    stream = read_stream("led", rows=20_000)
    noisy, clean = task("uniform:0.5+noise:0.2", stream).schedule, task("uniform:0.5", stream).schedule
    assert np.array_equal(noisy.reveal_at, clean.reveal_at)
    shifts = np.bincount((noisy.told - stream.y) % 10)
    assert stats.chisquare(shifts, np.array([0.8, *[0.2 / 9] * 9]) * 20_000).pvalue > 0.01


def test_noisy_labels_are_learnt_and_clean_ones_scored():
    stream = Stream("s", np.zeros((4000, 1)), np.zeros(4000, dtype=int), ("a", "b"))
    accuracy = evaluate(stream, ["no_change", "majority"], "given+noise:0.3")["accuracy"]
    assert accuracy.tolist() == [pytest.approx(70, abs=2.5), pytest.approx(100, abs=0.5)]  # 58 against noisy labels.


def test_tuning_without_an_oracle_knows_only_the_noisy_labels():
    noisy = task("given+noise:0.3")
    assert np.array_equal(judged_stream(noisy, oracle=False).y, noisy.schedule.told)
    assert np.array_equal(judged_stream(noisy, oracle=True).y, SINE.y)


@pytest.mark.parametrize(
    ("delay", "law"), [("10-29", stats.randint(10, 30)), ("~5", stats.geom(1 / 6, loc=-1))], ids=["uniform", "mean"]
)
def test_a_random_delay_follows_its_law_and_keeps_the_rows(delay, law):
    late, prompt = task(f"uniform:0.5+delay:{delay}").schedule.reveal_at, task("uniform:0.5").schedule.reveal_at
    assert np.array_equal(late < NEVER, prompt < NEVER)
    waits = (late - prompt)[late < NEVER]
    assert waits.mean() == pytest.approx(law.mean(), abs=3 * law.std() / np.sqrt(len(waits)))
    assert [np.mean(waits <= rows) for rows in range(40)] == pytest.approx(law.cdf(range(40)), abs=0.02)


def test_a_random_duration_goes_by_the_dates():
    hourly = replace(SINE, times=3600.0 * np.arange(len(SINE)), dated=True)
    waits = (task("given+delay:1d-2d", hourly).schedule.reveal_at - np.arange(len(SINE)))[:-48]
    assert set(waits) == set(range(24, 48))
    with pytest.raises(UserError, match="no time column"):
        task("given+delay:~1d")


@pytest.mark.parametrize(
    "spec",
    [
        *("given+noise:1", "given+noise:0.1+noise:0.2", "uniform:0.1+initial:9", "initial:9+initial:8"),
        *("given+delay:9-3", "given+delay:3-2d", "given+delay:~", "uniform:half", "noise:high"),
    ],
)
def test_a_wrong_combination_is_refused(spec):
    with pytest.raises(UserError, match=r"Cannot read the labelling|shorter delay first"):
        Labelling.parse(spec)


OWN = """
import numpy as np
def positives(stream, rng):
    chosen, stream.y[:] = stream.y == 1, 0
    return chosen
def slow_negatives(stream, rng): return np.where(np.arange(len(stream)) % 2, np.inf, 30 * (stream.y == 0))
def ones(stream, rng): return stream.y
def short(stream, rng): return [True]
def early(stream, rng): return -stream.y
def broken(stream): ...
"""


def test_a_users_function_chooses_rows_or_gives_their_delays(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    rows, truth = np.arange(len(SINE)), SINE.y.copy()
    chosen = task(f"{tmp_path}/own.py:positives").schedule.reveal_at
    assert np.array_equal(SINE.y, truth)
    assert np.array_equal(chosen, np.where(truth == 1, rows, NEVER))
    late = task(f"{tmp_path}/own.py:slow_negatives+delay:2").schedule.reveal_at
    assert np.array_equal(late, np.where(rows % 2, NEVER, rows + 2 + 30 * (truth == 0)))
    for name, fault in {"ones": "zeros and ones", "short": "12,000 rows", "early": "waits", "broken": "rng"}.items():
        with pytest.raises(UserError, match=fault):
            task(f"{tmp_path}/own.py:{name}")


def test_a_model_takes_a_labelled_start_and_no_simulated_fault():
    history = pd.DataFrame({"x": np.sin(np.arange(50)), "y": ["a"] * 20 + ["b"] * 30})
    for labels, answer in {"initial:20": "a", "initial:20+given": "b"}.items():
        assert train(history, "majority", labels=labels, target="y").predict({"x": 1}).tolist() == [answer]
    for labels in ("given+noise:0.1", "given+delay:~3", "own.py:positives", "initial:20+uniform:0.5"):
        with pytest.raises(UserError, match="simulates"):
            train(history, "majority", labels=labels, target="y")
