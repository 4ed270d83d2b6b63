"""A live model must be the study's run, carried on."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from made_logs import KEYS, Diary, orders

import driftstudy
from driftstudy import UserError
from driftstudy.base.seeds import USER_DATA, Seeds
from driftstudy.evaluation.decisions import decided
from driftstudy.evaluation.task import make_task
from driftstudy.methods.registry import METHODS
from driftstudy.study.evaluate import find_method

LOG = orders(rows=600, days=12).rename_axis("order").add_prefix("A", axis=0).reset_index()
DAY = LOG["when"].dt.day
TIMED = KEYS | {"index": "order", "arrival": "known", "batch": "1d", "positive": "refund"}
OTHERWISE = {"otherwise": {"label": "kept", "after": "2d"}}
# Labels come within minutes or after days, so that some come within their step and some after they were assumed.
SPREAD = LOG.assign(known=LOG["when"] + pd.to_timedelta(LOG.index % 11 * 7, "h"), price=LOG["amount"].fillna(20))
REFUNDS_ONLY = SPREAD.assign(**SPREAD[["known", "outcome"]].where(LOG["outcome"] == "refund"))


def studied(frame, method, labels="given", params=None, decide="own", **keys):
    stream = driftstudy.read_stream(frame, **keys)
    run = make_task(stream, labels, Seeds(1, USER_DATA, 0)).run("method", find_method(method), params or {})
    return np.array(stream.classes)[decided(run, stream, decide)], run.probabilities


def reloaded(model):
    model.save("saved.model")
    return driftstudy.load("saved.model")


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"logged"}))
def test_every_built_in_method_gives_the_studys_predictions(method):
    starts_from_a_batch = METHODS[method].path.startswith(("batch", "tracker")) or method == "frozen"
    params = {"boosting": {"max_iter": 3, "window": "7d", "refit_every": "2d"}}.get(method, {})
    log, keys, labels = LOG[DAY <= 8], TIMED, "given"
    if starts_from_a_batch:
        log, keys, labels = log.drop(columns="known"), KEYS | {"index": "order", "batch": "1d"}, "initial:100"
    names, probabilities = studied(log, method, labels, params, **keys)
    model = driftstudy.train(log[log["when"].dt.day <= 5], method, params=params, labels=labels, **keys)
    for number in (6, 7, 8):
        day = log[log["when"].dt.day == number]
        model.predict(day[::-3].assign(amount=1e3))  # Rows that never come must leave no trace.
        assert model.predict(day).tolist() == names[day.index].tolist()
        if probabilities is not None:
            assert model.predict_proba(day).to_numpy() == pytest.approx(probabilities[day.index], abs=1e-6)
        model.learn(day.drop(columns="outcome") if starts_from_a_batch else day)
        model = reloaded(model) if number == 6 else model


SETTINGS = {
    "as they arrive": (SPREAD, "given", "own", {}),
    "held until mature": (SPREAD, "given+mature:2d", "balanced", {}),
    "held for some rows": (SPREAD, "given+mature:70", "alerts:0.1", {}),
    "refunds alone": (REFUNDS_ONLY, "given", "cost", OTHERWISE | {"costs": {"miss": "price", "false_alarm": 5}}),
    "refunds alone, held": (REFUNDS_ONLY, "given+mature:1d", "balanced", OTHERWISE),
}


@cache
def study_of(setting):
    log, labels, decide, keys = SETTINGS[setting]
    return studied(log, Diary, labels, decide=decide, **TIMED, **keys)


@settings(max_examples=15, phases=[Phase.generate])
@given(st.sampled_from(list(SETTINGS)), st.integers(0, 2**32))
def test_any_mix_of_repeats_overlaps_saves_and_loads_gives_the_studys_predictions(setting, seed):
    (log, labels, decide, keys), rng = SETTINGS[setting], np.random.default_rng(seed)
    names, probabilities = study_of(setting)
    first_day = rng.integers(5, 9)
    model = driftstudy.train(log[first_day > DAY], Diary, labels=labels, decide=decide, **TIMED, **keys)
    inputs, news = log.drop(columns=["known", "outcome"]), log[["order", "known", "outcome"]].dropna()

    def some(rows):
        return rows.sample(frac=rng.random(), random_state=rng)

    for number in range(first_day, first_day + 4):
        today, so_far = number == DAY, number >= DAY
        table = model.predictions(inputs[today].iloc[::-1, ::-1]).iloc[::-1]
        assert table["prediction"].tolist() == names[today].tolist()
        assert table[["p_kept", "p_refund"]].to_numpy() == pytest.approx(probabilities[today], abs=1e-6)
        step = pd.concat([some(log[number > DAY]), log[today], some(log[today])])
        model.learn(step if rng.random() < 0.5 else step.drop(columns=["known", "outcome"]))
        arrived = news[so_far[news.index] & ~(news["known"] >= log["when"][~so_far].min())]
        repeats = [
            lambda model, so_far=so_far: model.learn(some(log[so_far])),
            lambda model, so_far=so_far: model.learn(some(inputs[so_far])),
            lambda model, arrived=arrived: model.reveal(some(arrived)),
            lambda model: model.predict(some(inputs)),
        ]
        calls = [*rng.choice(repeats, rng.integers(4)), lambda model, arrived=arrived: model.reveal(arrived)]
        for call in rng.permutation(calls):
            call(model)
            model = reloaded(model) if rng.random() < 0.3 else model
        assert model.rows == so_far.sum()


def test_labels_revealed_by_index_are_those_of_a_delay():
    plain, keys = LOG.drop(columns=["known", "order"]), KEYS | {"batch": "1d"}
    names, _ = studied(plain, Diary, "given+delay:80", **keys)
    history = plain.assign(known=plain["when"].shift(-80))[DAY <= 8]
    history = history.assign(outcome=history["outcome"].where(history.index < len(history) - 80))
    model = driftstudy.train(history, Diary, arrival="known", **keys)
    for _, day in plain[DAY > 8].groupby(DAY):
        assert model.predict(day).tolist() == names[day.index].tolist()
        model.learn(day.drop(columns="outcome"))
        model.reveal(plain["outcome"][day.index - 80])


@pytest.mark.parametrize("grain", ["s", "h"])  # By the hour, many rows share a time.
def test_row_by_row_a_label_that_is_due_before_the_next_row_comes_with_its_own_step(grain):
    when = LOG["when"].dt.floor(grain)
    log = LOG.assign(when=when, known=when + pd.to_timedelta(LOG.index % 5 * 15, "min"))[:140]
    keys = KEYS | {"index": "order", "arrival": "known"}
    _, probabilities = studied(log, Diary, **keys)
    model = driftstudy.train(log[:120], Diary, **keys)
    for row in range(120, 140):
        assert model.predict_proba(log[row : row + 1]).to_numpy()[0] == pytest.approx(probabilities[row], abs=1e-6)
        model.learn(log[row : row + 1])
    assert {y == [-1] for kind, _, y in model.learner.calls[-30:] if kind == "learn"} == {True, False}


def test_a_logged_model_is_served_from_its_column():
    log = LOG.assign(score=np.linspace(0, 1, len(LOG)))
    model = driftstudy.train(log[:300], "logged", params={"column": "score"}, **TIMED)
    assert model.predict_proba(log[300:])["refund"].tolist() == pytest.approx(log["score"][300:].tolist())
    with pytest.raises(UserError, match="score"):
        model.predict(LOG[300:])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"decide": "alerts:2"}, "alerts:SHARE"),
        ({"decide": "cost"}, "needs the stream's `costs`"),
        ({"labels": "uniform:0.5"}, "simulates"),
    ],
)
def test_what_a_model_cannot_do_is_refused(keys, message):
    with pytest.raises(UserError, match=message):
        driftstudy.train(LOG, "majority", **TIMED, **keys)


def test_it_asks_for_rows_that_it_is_unsure_of():
    model, later = (
        driftstudy.train(LOG[:300], "htnb", **TIMED),
        LOG[300:].set_index("order", drop=False).rename_axis(None),
    )
    asked, confidence = model.ask(later, 40), model.predict_proba(later).max(axis=1).rank(pct=True)
    assert len(set(asked)) == 40
    assert confidence[asked].mean() < 0.37  # Drawing by the squared rank gives about 0.25, and blindly 0.5.
