"""How the fixtures were made with the first release, and so how the tests use today's code."""

import inspect
import os
import zlib
from pathlib import Path

import numpy as np

STUDY = Path(__file__).with_name("study")
FIXTURES = Path(__file__).with_name("fixtures")
STEP, PICKLED_AT = 10, 730  # Within a batch method's batch, and between two drifts.

INSPECT = ["inspect", "book.xlsx", "--target", "fault", "--read", "sheet=readings", "--json"]
EVALUATE = [
    *("evaluate", "book.xlsx", "--target", "fault", "--read", "sheet=readings"),
    *("--method", "learner.py:Means", "--set", "noise=0.5", "--labels", "uniform:0.5", "--delay", "3", "--batch", "2"),
    *("--replicates", "2", "--seed", "3", "--predictions", "predictions.csv", "--json"),
]


def offline(folder):
    """An environment in which no public file is at hand."""
    others = {name: value for name, value in os.environ.items() if name != "DRIFTSTUDY_DATA"}
    return others | {"DRIFTSTUDY_OFFLINE": "1", "DRIFTSTUDY_CACHE": str(folder / "cache")}


def steps(learner, X, y):
    """A digit for each row's prediction."""
    digits = ""
    for start in range(0, len(X), STEP):
        digits += "".join(map(str, learner.predict(X[start : start + STEP])))
        learner.learn(X[start : start + STEP], y[start : start + STEP])
    return digits


def parameters_of(function):
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def fingerprint(stream):
    return zlib.crc32(np.column_stack([stream.X * 1e4, stream.y]).round().astype("<i8").tobytes())


class Replay:
    """Feeds hourly rows to a bare learner in steps, with each label in the step that holds its row of `arrival`."""

    def __init__(self, X, y, arrival=None, first_step=STEP):
        self.X, self.y = np.array(X), np.array(y)
        self.arrival = np.arange(len(y)) if arrival is None else np.array(arrival)
        self.bounds = [0, *range(first_step, len(y) + 1, STEP)]
        self.n_classes, self.pickled_at = int(self.y.max()) + 1, self.bounds.index(PICKLED_AT)

    def run(self, learner, start=0, stop=None):
        """A digit for each row's prediction, from step `start` up to step `stop`."""
        digits = ""
        for step in range(len(self.bounds) - 1)[start:stop]:
            digits += self.predict(learner, step)
            self.learn(learner, step)
        return digits

    def predict(self, learner, step):
        rows = np.arange(*self.bounds[step : step + 2])
        if hasattr(learner, "tell_times"):
            learner.tell_times(3600.0 * rows)
        return "".join(map(str, learner.predict(self.X[rows])))

    def learn(self, learner, step):
        start, stop = self.bounds[step : step + 2]
        learner.learn(self.X[start:stop], np.where(self.arrival[start:stop] < stop, self.y[start:stop], -1))
        late = np.flatnonzero((self.arrival[:start] >= start) & (self.arrival[:start] < stop))
        if len(late):
            learner.reveal(self.X[late], self.y[late], late)
