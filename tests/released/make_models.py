"""Makes fixtures/models.tar.xz. Run it with the Python of a checkout of 668abea:

    python make_models.py

It saves three models that have rows pending, and records what that release goes on to predict with each.
"""

import json
import platform
import sys
import tarfile
import tempfile
import warnings
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import pandas as pd

import driftstudy

FIXTURE = Path(__file__).resolve().parent / "fixtures" / "models.tar.xz"
SAVED_ON_DAY = 9
OWN_FILES = {
    "distances.py": "def squared(X, means):\n    return ((X[:, None] - means) ** 2).sum(axis=2)\n",
    "means.py": """
import numpy as np
from distances import squared

class Means:
    def __init__(self, n_classes, n_features):
        self.means = np.zeros((n_classes, n_features))

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X):
        weights = 1 / (1 + squared(X, self.means))
        return weights / weights.sum(axis=1, keepdims=True)

    def learn(self, X, y):
        for row, label in zip(X[y >= 0], y[y >= 0]):
            self.means[label] += 0.1 * (row - self.means[label])
""",
}
DATED = {"time": "when", "batch": "1d", "one_hot_limit": 10}
MODELS = {
    "relay": ("relay", DATED | {"index": "order", "arrival": "known", "scaling": "robust"}),
    "boosting": (
        "boosting",
        DATED
        | {"index": "order", "ignore": "known", "labels": "given+mature:2d"}
        | {"params": {"max_iter": 5, "refit_every": "1d"}},
    ),
    "own": ("means.py:Means", {"ignore": ["order", "when", "known"], "scaling": "none", "one_hot_limit": 10}),
}


def read_log(folder):
    log = pd.read_csv(folder / "log.csv", parse_dates=["when", "known"])
    return log, log["when"].dt.day


def take_day(model, log, days, day):
    """Every third row comes without its label, which is revealed two days later."""
    rows = log[days == day]
    model.learn(rows.assign(outcome=rows["outcome"].mask(rows.index % 3 == 0)))
    late = log[(days == day - 2) & (log.index % 3 == 0)]
    model.reveal(late.set_index(model.index)["outcome"] if model.index else late["outcome"])


def go_on(model, log, days):
    """For each day after it was saved: its rows, how many of them wait, and the day's classes and probabilities."""
    seen = []
    for day in range(SAVED_ON_DAY + 1, days.max() + 1):
        rows = log[days == day]
        answers = model.predict(rows).tolist(), model.predict_proba(rows)["refund"].round(9).tolist()
        seen.append([model.rows, model.pending, *answers])
        take_day(model, log, days, day)
    return seen


def make(folder):
    sys.path.insert(0, str(FIXTURE.parents[2]))
    from made_logs import orders

    orders(rows=780, days=13).rename_axis("order").add_prefix("A", axis=0).to_csv("log.csv")
    log, days = read_log(folder)
    for name, text in OWN_FILES.items():
        Path(name).write_text(text)
    expected = {"python": platform.python_version(), "scikit-learn": version("scikit-learn")}
    for name, (method, keys) in MODELS.items():
        model = driftstudy.train(log[days <= SAVED_ON_DAY - 2], method, target="outcome", **keys)
        for day in (SAVED_ON_DAY - 1, SAVED_ON_DAY):
            take_day(model, log, days, day)
        model.save(f"{name}.model")
        expected[name] = go_on(driftstudy.load(f"{name}.model"), log, days)
    Path("expected.json").write_text(json.dumps(expected))
    with tarfile.open(FIXTURE, "w:xz") as archive:
        for name in ("log.csv", "expected.json", *(f"{name}.model" for name in MODELS)):
            archive.add(name, filter=lambda entry: entry.replace(uname="", gname="", deep=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), warnings.catch_warnings(action="ignore"):
        make(Path(scratch))
