"""A live model must be the study's run, carried on."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from made_logs import KEYS, orders

import driftstudy
from driftstudy import UserError
from driftstudy.base.seeds import USER_DATA, Seeds
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.task import make_task
from driftstudy.methods.registry import resolve_method

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.streams.io.features.DataWarning")
LOG = orders()
PLAIN, DAY = LOG.drop(columns="known"), LOG["when"].dt.day
HISTORY, LATER = PLAIN[DAY <= 10], PLAIN[DAY > 10]
MEANS = """
import numpy as np

class Means:
    def __init__(self, n_classes, n_features):
        self.means = np.zeros((n_classes, n_features))

    def predict(self, X):
        return ((X[:, None] - self.means) ** 2).sum(axis=2).argmin(axis=1)

    def learn(self, X, y):
        for row, label in zip(X[y >= 0], y[y >= 0]):
            self.means[label] += 0.1 * (row - self.means[label])
"""


def studied(frame, method, labels="given", params=None, **keys):
    stream = driftstudy.read_stream(frame, batch="1d", **KEYS, **keys)
    run = make_task(stream, labels, Seeds(1, USER_DATA, 0)).run(method, resolve_method(method), params or {})
    return np.array(stream.classes)[run.predictions], run.probabilities


@pytest.fixture(scope="module")
def trained():
    return driftstudy.train(HISTORY, "htnb", **KEYS)


@pytest.mark.parametrize("labels", ["given", "given+mature:3d"])
@pytest.mark.parametrize(
    ("method", "params"), [("relay", {}), ("boosting", {"window": "7d", "refit_every": "2d", "max_iter": 5})]
)
def test_fed_day_by_day_and_reloaded_it_gives_the_studys_predictions(tmp_path, method, params, labels):
    names, probabilities = studied(LOG, method, labels, params, arrival="known")
    model = driftstudy.train(LOG[DAY <= 8], method, params=params, labels=labels, batch="1d", arrival="known", **KEYS)
    for _, day in LOG[DAY > 8].groupby(DAY):
        inputs = day.drop(columns=["outcome", "known"]).iloc[::-1, ::-1]
        assert model.predict(inputs).sort_index().tolist() == names[day.index].tolist()
        assert model.predict_proba(inputs).sort_index().to_numpy() == pytest.approx(probabilities[day.index], abs=1e-6)
        model.learn(day)
        model.save(tmp_path / "model")
        model = driftstudy.load(tmp_path / "model")


def test_labels_revealed_by_index_are_those_of_a_delay():
    names, _ = studied(PLAIN, "htnb", "given+delay:150")
    history = HISTORY.assign(outcome=HISTORY["outcome"].where(HISTORY.index < len(HISTORY) - 150))
    late = PLAIN.assign(known=PLAIN["when"].shift(-150))[: len(HISTORY)].assign(outcome=history["outcome"])
    model = driftstudy.train(late, "htnb", batch="1d", arrival="known", **KEYS)
    for _, day in LATER.groupby(DAY):
        assert model.predict(day).tolist() == names[day.index].tolist()
        model.learn(day.drop(columns="outcome"))
        model.reveal(PLAIN["outcome"][day.index - 150])


def test_a_users_file_travels_with_the_model_to_a_new_process(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(MEANS)
    model = driftstudy.train(HISTORY, "mine.py:Means", **KEYS)
    model.save("model")
    LATER.to_csv("later.csv", index=False)
    (tmp_path / "mine.py").unlink()
    code = "import driftstudy; print(*driftstudy.load('model').predict('later.csv'))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == model.predict(LATER).tolist()


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (LATER.drop(columns="amount"), "lack the column"),
        (LATER.assign(amount="much"), "amount"),
        (LATER.assign(outcome="lost"), "none of the model's classes"),
        (LATER.assign(when=None), "when"),
    ],
)
def test_a_bad_frame_is_refused_and_changes_nothing(trained, frame, message):
    before = trained.predict_proba(LATER), trained.rows
    with pytest.raises(UserError, match=message):
        trained.learn(frame)
    assert trained.predict_proba(LATER).equals(before[0])
    assert trained.rows == before[1]


def test_new_categories_are_no_error(trained):
    assert trained.predict_proba(LATER.assign(shop="new", channel="post")).sum(axis=1).to_numpy() == pytest.approx(1)


def test_pending_rows_are_bounded():
    model = driftstudy.train(HISTORY, "majority", pending=100, **KEYS)
    model.learn(LATER.drop(columns="outcome"))
    assert model.pending == 100
    with pytest.warns(UserWarning, match="forgotten"):
        model.reveal(LATER["outcome"])
    assert model.pending == 0


def test_a_file_of_another_format_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as file:
        file.writestr("manifest.json", json.dumps({"format": 99, "driftstudy": "9"}))
        file.writestr("model.pickle", b"")
    with pytest.raises(UserError, match="format 99"):
        driftstudy.load(tmp_path / "model")


def test_it_asks_for_rows_that_it_is_unsure_of(trained):
    asked, confidence = trained.ask(LATER, 40), trained.predict_proba(LATER).max(axis=1).rank(pct=True)
    assert len(set(asked)) == 40
    assert confidence[asked].mean() < 0.35  # Drawing by the squared rank gives 0.25, and blindly 0.5.


def test_it_sees_drift_without_labels(trained):
    inputs = LATER.drop(columns="outcome")
    assert trained.drift(inputs).changes == []
    moved = inputs.assign(amount=3 * inputs["amount"], channel=inputs["channel"].replace("app", "post"))
    (change,) = trained.drift(moved).changes
    assert (change.kind, set(change.columns)) == ("inputs", {"amount", "channel"})
    assert "too few rows" in str(trained.drift())
    assert isinstance(trained.predict(moved), pd.Series)


class Diary:
    """Records every call that teaches it."""

    def __init__(self):
        self.calls = []

    def predict(self, X):
        return np.zeros(len(X), dtype=int)

    def learn(self, X, y):
        self.calls.append(("learn", len(X), y.tolist()))

    def reveal(self, X, y, rows):
        self.calls.append(("reveal", rows.tolist(), y.tolist()))


def test_a_label_that_is_due_before_the_next_row_comes_with_its_own_step():
    days = LOG[DAY <= 2].assign(known=LOG["when"] + pd.to_timedelta(LOG.index % 5 * 7, "min"))
    keys, studied_diary = KEYS | {"arrival": "known"}, Diary()
    stream = driftstudy.read_stream(days, **keys)
    task, calls = make_task(stream, "given", Seeds(1, USER_DATA, 0)), studied_diary.calls
    run_learner(studied_diary, task.X, stream.y, task.schedule, 2)
    assert 0 < np.mean([y != [-1] for kind, _, y in calls if kind == "learn"]) < 1
    for history in range(100, 105):
        model = driftstudy.train(days[:history], Diary, **keys)
        for row in range(history, history + 20):
            model.learn(days[row : row + 1])
        assert len(model.learner.calls) > history + 20
        assert model.learner.calls == calls[: len(model.learner.calls)]
