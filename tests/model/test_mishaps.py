"""What goes wrong in a daily job, and what the learner is then told."""

import numpy as np
import pandas as pd
import pytest
from made_logs import Diary

import driftstudy
from driftstudy import DataWarning, UserError
from driftstudy.model import pending, register

KEYS = {"target": "y", "time": "when", "index": "id"}


def log(start, stop, share=0.5):
    """A row an hour. `share` of them are of the class b."""
    rows, rng = np.arange(start, stop), np.random.default_rng(start)
    when = pd.Timestamp("2025-01-01") + pd.to_timedelta(rows, "h")
    y = np.where(rng.random(len(rows)) < share, "b", "a")
    return pd.DataFrame({"id": [f"A{row}" for row in rows], "when": when, "x": rng.normal(size=len(rows)), "y": y})


def codes(rows, first):
    return {row: [int(label == "b")] for row, label in enumerate(rows["y"], first)}


def told_since(model, first):
    return {row: labels for row, labels in model.learner.told.items() if row >= first}


HISTORY, MONDAY, TUESDAY = log(0, 300), log(300, 324), log(324, 348)


@pytest.fixture
def model():
    return driftstudy.train(HISTORY, Diary, **KEYS)


@pytest.mark.parametrize("columns", [["id", "when"], ["id"], ["when"], []])
@pytest.mark.parametrize("own_index", [False, True])
def test_a_job_that_runs_twice_or_overlaps_teaches_each_row_once(columns, own_index):
    def rows(*frames):
        frame = pd.concat(frames)
        return frame.set_axis(frame["id"].tolist() if own_index else range(len(frame)))[[*columns, "x", "y"]]

    model = driftstudy.train(
        rows(HISTORY), Diary, **{key: name for key, name in KEYS.items() if name in [*columns, "y"]}
    )
    assert model.learn(rows(MONDAY).drop(columns="y")) == (24, 0, 0)
    assert model.learn(rows(MONDAY).drop(columns="y")) == (0, 0, 0)
    assert model.learn(rows(MONDAY[10:], TUESDAY)) == (24, 38, 0)
    assert model.learn(rows(MONDAY)) == (0, 10, 0)
    assert model.learn(rows(HISTORY[:50])) == model.learn(rows(MONDAY)) == (0, 0, 0)
    assert model.learner.told == codes(pd.concat([HISTORY, MONDAY, TUESDAY]), 0)


def test_rows_that_are_merely_equal_stay():
    rng = np.random.default_rng(0)
    coins = pd.DataFrame({"x": rng.integers(0, 3, 800), "y": rng.choice(["a", "b"], 800)})
    model = driftstudy.train(coins[:200], Diary)
    for start in range(200, 600, 10):
        model.learn(coins[start : start + 10].reset_index(drop=True))
    for row in coins[600:630].to_dict("records"):
        model.learn(row)
    assert model.rows == 630


def test_mondays_labels_never_reach_tuesdays_rows():
    model = driftstudy.train(HISTORY[["x", "y"]], Diary)
    model.learn(MONDAY[["x"]])
    with pytest.raises(UserError, match="wrong rows"):
        model.reveal(HISTORY["y"])
    model.reveal(MONDAY["y"])
    assert model.reveal(MONDAY["y"]).labels == 0
    model.learn(TUESDAY[["x"]])
    with pytest.raises(UserError, match="wrong rows"):
        model.reveal(MONDAY["y"])
    model.learn(TUESDAY[["x", "y"]])
    assert told_since(model, 300) == codes(pd.concat([MONDAY, TUESDAY]), 300)


def test_labels_that_have_lost_their_index_do_not_rewrite_the_history():
    model = driftstudy.train(HISTORY[["x", "y"]], Diary)
    model.learn(MONDAY[["x"]].set_axis(range(300, 324)))
    with pytest.raises(UserError, match="numbered from 0"):
        model.reveal(MONDAY["y"])


def test_the_label_of_a_row_that_was_set_aside_reaches_no_other():
    model = driftstudy.train(HISTORY[["x", "y"]], Diary)
    model.learn(MONDAY[["x"]])
    model.learn(TUESDAY[["x"]].astype(object).mask(TUESDAY["id"] == "A327", "ERR", axis=0))
    with pytest.raises(UserError, match="wrong rows"):
        model.reveal({3: "a"})


def test_a_correction_is_taken_once_and_a_repeat_does_not_undo_it(model):
    model.learn(MONDAY.assign(y="a"))
    assert model.reveal({"A305": "b"}).labels == 1
    assert model.reveal({"A305": "b"}).labels == 0
    with pytest.warns(DataWarning, match="'A305'.*corrected since"):
        model.learn(MONDAY.assign(y="a"))
    assert model.learner.told[305] == [0, 1]


def test_a_label_that_is_still_held_is_replaced():
    model = driftstudy.train(HISTORY, Diary, labels="given+mature:1d", **KEYS)
    model.learn(MONDAY.assign(y="a"))
    model.reveal({"A305": "b"})
    model.learn(TUESDAY)
    model.learn(log(348, 350))
    assert model.learner.told[305] == [1]


def test_bad_labels_are_named_and_the_rest_go_through(model):
    model.learn(MONDAY.drop(columns="y"))
    labels = pd.Series(["a", "a", "b", "lost", "b"], ["A9999", "A300", "A300", "A301", "A302"])
    with pytest.warns(DataWarning) as caught:
        model.reveal(labels)
    assert all(name in " ".join(str(warning.message) for warning in caught) for name in ("A9999", "A300", "lost"))
    assert told_since(model, 300) == {302: [1]}
    with pytest.raises(UserError, match="has not seen"):
        model.reveal(TUESDAY.set_index("id")["y"])


@pytest.mark.parametrize(
    ("column", "value"),
    [
        *(("x", "ERR"), ("when", None), ("id", "A7")),
        *(("when", pd.Timestamp(day)) for day in ("2052-01-13", "2025-02-13", "2015-01-13")),
    ],
)
def test_a_bad_row_is_named_and_the_rest_go_through(column, value):
    model, day = driftstudy.train(HISTORY, Diary, labels="given+mature:5h", **KEYS), MONDAY.astype({"x": object})
    day.loc[5, column] = value
    for new_rows in (23, 0):
        with pytest.warns(DataWarning, match=day["id"][5]):
            assert model.learn(day) == (new_rows, new_rows, 1)
    model.learn(TUESDAY)
    model.learn(log(348, 349))
    assert codes(MONDAY.drop(index=5), 300).items() <= model.learner.told.items()
    assert 340 in model.learner.told  # The clock has gone on.


def test_a_bad_row_gets_no_prediction(model):
    day = MONDAY.astype({"x": object})
    day.loc[5, "x"] = "ERR"
    assert model.predict(day).drop("A305").tolist() == model.predict(MONDAY).drop("A305").tolist()
    assert pd.isna(model.predict(day)["A305"])
    assert model.predict_proba(day).loc["A305"].isna().all()


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (MONDAY.drop(columns="x"), "lack"),
        (MONDAY.assign(x="much"), "'x'"),
        (MONDAY.assign(x=np.nan), "'x'"),
        (MONDAY.assign(when=None), "when"),
        (MONDAY.assign(id=HISTORY["id"]), "identifiers of earlier rows"),
        (MONDAY.assign(when=MONDAY["when"] + pd.DateOffset(years=1)), "resume"),
        (MONDAY.assign(when=MONDAY["when"] - pd.DateOffset(years=1)), "part of the history"),
    ],
)
def test_a_frame_that_is_wrong_as_a_whole_is_refused_and_changes_nothing(model, frame, message):
    calls = list(model.learner.calls)
    with pytest.raises(UserError, match=message):
        model.learn(frame)
    assert (model.rows, model.learner.calls) == (300, calls)


def test_a_job_can_go_on_after_a_pause(model):
    assert model.learn(log(2000, 2024)).rows == 24
    assert model.learn(log(20_000, 20_024), resume=True).rows == 24


def test_a_mistyped_year_in_the_history_does_not_set_the_clock():
    history = HISTORY.assign(when=HISTORY["when"].mask(HISTORY.index == 9, pd.Timestamp("2052-01-01")))
    with pytest.warns(DataWarning, match="'A9'.*2052"):
        model = driftstudy.train(history, Diary, labels="given+mature:5h", **KEYS)
    model.learn(MONDAY)
    model.learn(TUESDAY)
    assert 305 in model.learner.told


def test_rows_with_no_label_in_sight_are_bounded_and_no_others_are():
    model = driftstudy.train(HISTORY, Diary, pending=10, **KEYS)
    model.learn(MONDAY.drop(columns="y"))
    assert model.pending == 10
    with pytest.warns(DataWarning, match="forgotten"):
        assert model.learn(MONDAY) == (0, 10, 14)
    held = driftstudy.train(HISTORY, Diary, labels="given+mature:2d", pending=10, **KEYS)
    assert held.pending >= 48


def test_memory_is_bounded_and_a_forgotten_row_is_still_not_learnt_twice(monkeypatch):
    monkeypatch.setattr(register, "REMEMBERED", 60)
    monkeypatch.setattr(pending, "USUAL_LIMIT", 30)
    model = driftstudy.train(HISTORY, Diary, pending=30, **KEYS)
    days = [log(start, start + 24) for start in range(300, 540, 24)]
    for day in days:
        model.learn(day)
    assert max(len(model._register.seen), len(model._run.pending.kept)) < 100
    assert model.learn(pd.concat([HISTORY, *days, log(540, 545)])).rows == 5


RARE = log(0, 600, share=0.1)


def positives(rows):
    return rows.set_index("id")["y"].loc[lambda y: y == "b"]


def test_where_only_positives_are_reported_no_news_is_taken_for_the_other_class():
    model, days = (
        driftstudy.train(RARE, Diary, **KEYS),
        [log(start, start + 100, 0.1) for start in range(600, 1000, 100)],
    )
    for day in days:
        model.learn(day.drop(columns="y"))
        with pytest.warns(DataWarning, match="otherwise: {label: a"):
            model.reveal(positives(day))
    assert codes(pd.concat(days[:2]), 600).items() <= model.learner.told.items()
    model.reveal(days[-1].set_index("id")["y"])  # Both classes are reported again.
    for start in (1000, 1100, 1200):
        model.learn(log(start, start + 100).drop(columns="y"))
    assert told_since(model, 1000) == {}


def test_a_few_labels_of_one_class_alone_are_held_back_until_the_others_come():
    model, later = driftstudy.train(RARE, Diary, **KEYS), log(600, 1000, 0.1)
    model.learn(later.drop(columns="y"))
    with pytest.warns(DataWarning, match="held back.*otherwise"):
        model.reveal(positives(later)[:8])
    assert told_since(model, 600) == {}
    model.reveal(later.set_index("id")["y"][200:])
    assert len(told_since(model, 600)) == 208


def test_a_class_that_really_takes_over_is_learnt():
    model = driftstudy.train(RARE, Diary, **KEYS)
    model.learn(log(600, 700, share=1).drop(columns="y"))
    model.reveal(positives(log(600, 700, share=1)))
    assert len(told_since(model, 600)) == 100


def test_a_history_that_ends_with_one_class_alone_does_not_teach_it():
    only_positives = RARE["y"].where(RARE["y"] == "b")
    with pytest.warns(DataWarning, match="otherwise"):
        model = driftstudy.train(RARE.assign(y=RARE["y"].where(RARE.index < 300, only_positives)), Diary, **KEYS)
    assert told_since(model, 300) == {}
    with pytest.raises(UserError, match="otherwise"):
        driftstudy.train(RARE.assign(y=only_positives), Diary, classes=["a", "b"], **KEYS)


def test_under_otherwise_no_news_is_a_label_and_late_news_corrects_it():
    history = RARE.assign(y=RARE["y"].where(RARE["y"] == "b"))
    model = driftstudy.train(history, Diary, otherwise={"label": "a", "after": "1d"}, pending=5, **KEYS)
    model.learn(log(600, 624).drop(columns="y"))
    model.reveal({"A601": "b"})
    for start in (624, 648):
        model.learn(log(start, start + 24).drop(columns="y"))
    model.reveal({"A602": "b"})
    assert [model.learner.told[row] for row in (600, 601, 602)] == [[0], [1], [0, 1]]


@pytest.mark.parametrize("y", [[False, True], [0, 1], [-1.5, 2.5], ["007", "x"]])
def test_labels_come_back_in_their_own_type(y):
    history = pd.DataFrame({"x": np.tile([0.1, 0.9], 50) + np.arange(100) / 1e4, "y": y * 50})
    driftstudy.train(history, "htnb").save("saved.model")
    model = driftstudy.load("saved.model")
    assert [repr(label) for label in model.predict(history).tolist()] == [repr(label) for label in y * 50]
    assert model.predict_proba(history).columns.tolist() == list(model.classes) == y


def test_a_declared_class_can_be_learnt():
    model = driftstudy.train(HISTORY, "no_change", classes=["a", "b", "c"], **KEYS)
    model.learn(MONDAY.assign(y="c"))
    assert set(model.predict(TUESDAY)) == {"c"}
