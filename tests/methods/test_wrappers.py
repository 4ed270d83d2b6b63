"""The floor `clock`, and the methods that stand around another."""

import pickle
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from support import step_through

from driftstudy import Stream, UserError, check, evaluate, load, make_learner, read_stream, train
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.task import make_task

TREE = {"method": "sklearn.tree:DecisionTreeClassifier", "params": {"refit_every": 10}}
NOISE = np.random.default_rng(0).normal(size=(3000, 1))
FLIPS = Stream("flips", NOISE, ((NOISE[:, 0] > 0) ^ (np.arange(3000) // 1000 == 1)).astype(int), ("a", "b"))


def run(learner, stream, labels="given", batch=None, **options):
    task = make_task(stream, labels, Seeds(1, "s", 0), batch)
    return run_learner(learner, task.X, stream.y, task.schedule, len(stream.classes), **options)


class Recorder:
    """Always answers class 0. Each row's first feature is its number in the stream."""

    made: ClassVar[list["Recorder"]] = []

    def __init__(self):
        self.predicted, self.rows, self.learnt = {}, [], []
        Recorder.made.append(self)

    def predict(self, X):
        self.predicted |= {int(row[0]): row[1:].tolist() for row in X}
        return np.zeros(len(X), dtype=int)

    def learn(self, X, y):
        self.rows += X[:, 0].astype(int).tolist()
        self.learnt += [(int(row[0]), row[1:].tolist()) for row in X[y >= 0]]

    def reveal(self, X, y, rows):
        assert [self.rows[row] for row in rows] == X[:, 0].tolist()
        self.learnt += [(int(row[0]), row[1:].tolist()) for row in X]


class ThreeInARow:
    def __init__(self):
        self.errors, self.drift_detected, self.warning_detected = 0, False, False

    def update(self, error):
        self.errors = error * (self.errors + 1)
        self.warning_detected, self.drift_detected = self.errors > 0, self.errors == 3


def numbered(y):
    Recorder.made.clear()
    return Stream("numbered", np.arange(len(y), dtype=float)[:, None], np.array(y), ("a", "b"))


@pytest.mark.parametrize("labels", ["uniform:0.1", "uniform:0.1+delay:50"])
def test_the_clock_finds_a_cycle_that_no_feature_shows(labels):
    stream = Stream("cycle", NOISE, np.array([0, 1, 1, 2, 0, 2, 1])[np.arange(3000) % 7], ("a", "b", "c"))
    predictions = run(make_learner("clock", 3, 1), stream, labels).predictions
    assert np.array_equal(predictions[1000:], stream.y[1000:])
    assert (run(make_learner("clock", 3, 1, longest=6), stream, labels).predictions == stream.y).mean() < 0.6


def test_refit_share_refits_once_that_share_of_the_labels_is_new():
    sizes = []

    class Counted(ExtraTreesClassifier):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    learner = make_learner(Counted, 2, 1, n_estimators=1, refit_every=6, refit_share=0.25)
    step_through(learner, NOISE[:34], np.arange(34) % 2)
    assert sizes == [2, 3, 4, 6, 8, 11, 15, 20, 26, 32]


def test_a_late_label_is_learnt_with_the_last_label_that_its_row_was_predicted_with():
    y = np.random.default_rng(1).integers(0, 2, 200)
    stream = numbered(y)
    came = run(make_learner("with_last_label", 2, 1, model=Recorder), stream, "uniform:0.5+delay:0-20").reveal_at
    (model,) = Recorder.made
    for row in range(200):
        known = np.flatnonzero(came < row)
        assert model.predicted[row] == (np.eye(2)[y[known[-1]]].tolist() if len(known) else [0, 0])
    assert len(model.learnt) == np.sum(came < 200) > 80
    assert all(features == model.predicted[row] for row, features in model.learnt)


def test_the_last_label_helps_where_classes_come_in_runs():
    stream = Stream("runs", NOISE[:600], np.arange(600) // 20 % 2, ("a", "b"))
    methods = {"alone": ("htnb", {}), "told": ("with_last_label", {"model": "htnb"})}
    accuracy = evaluate(stream, methods).set_index("method")["accuracy"]
    assert accuracy["alone"] < 60 < 85 < accuracy["told"]


@pytest.mark.parametrize("method", ["with_last_label", "reset_on_drift"])
def test_around_a_refitted_model_they_pass_the_checks_of_order(method):
    fast, slow = (
        run(make_learner(method, 2, 1, model=TREE), FLIPS.head(300), "uniform:0.4+delay:0-30", 3, stepwise=stepwise)
        for stepwise in (False, True)
    )
    assert np.array_equal(fast.probabilities, slow.probabilities)
    assert not hasattr(make_learner(method, 2, 1, model="no_change"), "predict_proba")


def test_a_new_model_starts_from_the_labels_since_the_warning():
    stream = numbered([0, 0, 1, 0, 0, 1, 1, 1, 0, 0])
    assert run(make_learner("reset_on_drift", 2, 1, model=Recorder, detector=ThreeInARow), stream).alarms == [7]
    assert [[row for row, _ in model.learnt] for model in Recorder.made] == [[0, 1, 2, 3, 4, 5, 6], [5, 6, 7, 8, 9]]


def test_late_labels_raise_an_alarm_when_they_come_and_never_for_a_discarded_model():
    stream = numbered([0] * 20 + [1] * 8 + [0] * 12)
    learner = make_learner("reset_on_drift", 2, 1, model=Recorder, detector=ThreeInARow)
    assert run(learner, stream, "given+delay:5").alarms.tolist() == [27]
    assert [row for row, _ in Recorder.made[1].learnt] == list(range(20, 35))


def test_guesses_made_before_any_label_raise_no_alarm():
    learner = make_learner("reset_on_drift", 2, 1, model=Recorder, detector=ThreeInARow)
    assert run(learner, numbered([0] * 5 + [1] * 5 + [0] * 10), "initial:10+given").alarms.tolist() == []


@pytest.mark.parametrize("detector", ["ddm", "adwin", "river.drift:ADWIN", "river.drift.binary:DDM"])
def test_a_detector_finds_both_flips_and_the_reset_pays(detector):
    if ":" in detector:
        pytest.importorskip("river")
    methods = {"alone": ("htnb", {}), "reset": ("reset_on_drift", {"detector": detector})}
    flips = read_stream(FLIPS.X, FLIPS.y, drifts=[1000, 2000])
    scores = evaluate(flips, methods).set_index("method")
    assert scores.loc["reset", "missed_drifts"] == 0
    assert scores.loc["reset", "detection_delay"] < 50
    assert scores.loc["alone", "accuracy"] < 90 < 95 < scores.loc["reset", "accuracy"]
    assert "the method has no `alarms`" in scores.loc["alone", "undefined"]


def test_it_agrees_with_the_loop_that_a_river_user_would_write():
    drift, bayes = pytest.importorskip("river.drift"), pytest.importorskip("river.naive_bayes")
    model, detector, alarms = bayes.GaussianNB(), drift.ADWIN(delta=0.01), []
    for row, (x, label) in enumerate(zip(FLIPS.X[:, 0], FLIPS.y.tolist(), strict=True)):
        if row:
            detector.update(int(model.predict_one({0: x}) != label))
        if detector.drift_detected:
            model, detector, alarms = bayes.GaussianNB(), drift.ADWIN(delta=0.01), [*alarms, row]
        model.learn_one({0: x}, label)
    adwin = {"method": "river.drift:ADWIN", "params": {"delta": 0.01}}
    learner = make_learner("reset_on_drift", 2, 1, model="river.naive_bayes:GaussianNB", detector=adwin)
    assert run(learner, FLIPS).alarms.tolist() == alarms
    assert len(alarms) >= 2


def test_a_saved_model_goes_on_resetting_without_its_detectors_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    file = tmp_path / "detector.py"
    file.write_text(
        "class Any:\n    drift_detected = False\n    def update(self, error): self.drift_detected = error\n"
    )
    history = pd.DataFrame({"x": NOISE[:40, 0], "y": ["a"] * 30 + ["b"] * 10})
    params = {"model": "majority", "detector": "detector.py:Any"}
    train(history, "reset_on_drift", params=params, target="y").save("model")
    file.unlink()
    model = load("model")
    assert model.predict({"x": 0.0}).tolist() == ["b"]
    model.learn(pd.DataFrame({"x": [0.5, 0.6], "y": ["a", "a"]}, index=[100, 101]))
    assert model.predict({"x": 0.1}).tolist() == ["a"]


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        ("dmm", "must be one of ddm, eddm, adwin"),
        ({"method": "ddm", "params": {"level": 3}}, "has no parameters"),
        ("collections:Counter", "is not a detector"),
        (7, "is not a detector"),
    ],
)
def test_a_wrong_detector_is_refused(detector, message):
    with pytest.raises(UserError, match=message):
        make_learner("reset_on_drift", 2, 1, detector=detector)


def test_resets_pass_the_battery_and_survive_pickling():
    assert [outcome for outcome in check("reset_on_drift", detector=ThreeInARow) if not outcome.passed] == []
    learner = make_learner("reset_on_drift", 2, 1)
    step_through(learner, FLIPS.X[:1100], FLIPS.y[:1100], 5)
    assert pickle.loads(pickle.dumps(learner)).alarms() == learner.alarms() != []
