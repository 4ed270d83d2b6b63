"""The CPU time of a run through driftstudy's loop and adapter, over that of driving the same model directly.

Both sides get the same rows and 10% of the labels, and keep each row's probabilities. The median of three runs counts.
"""

import time

import numpy as np
from capymoa import classifier
from capymoa.core import Instance, LabeledInstance
from capymoa.stream import Schema
from river import forest, tree

from driftstudy import read_stream
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.task import make_task

STREAM = read_stream("sea1").head(10_000)
TASK = make_task(STREAM, "uniform:0.1", Seeds(1, "sea1", 0))
LABELS = np.where(TASK.schedule.reveal_at < len(STREAM), STREAM.y, -1).tolist()
SCHEMA = Schema.from_custom(["a", "b", "c", "class"], "class", {"class": ["0", "1"]})


def drive_river(cls, params):
    model, answers = cls(**params), []
    for values, label in zip(TASK.X.tolist(), LABELS, strict=True):
        answers.append(model.predict_proba_one(row := dict(enumerate(values))))
        if label >= 0:
            model.learn_one(row, label)


def drive_moa(cls, params):
    model, answers = cls(schema=SCHEMA, **params), []
    for row, label in zip(TASK.X, LABELS, strict=True):
        answers.append(model.predict_proba(Instance.from_array(SCHEMA, row)))
        if label >= 0:
            model.train(LabeledInstance.from_array(SCHEMA, row, label))


def seconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


if __name__ == "__main__":
    for cls, params, drive in (
        (tree.HoeffdingTreeClassifier, {}, drive_river),
        (forest.ARFClassifier, {}, drive_river),
        (classifier.HoeffdingTree, {}, drive_moa),
        (classifier.AdaptiveRandomForestClassifier, {"ensemble_size": 10}, drive_moa),
    ):
        _, *runs = ((seconds(TASK.run, "m", cls, params), seconds(drive, cls, params)) for _ in range(4))
        ours, direct = np.median(runs, axis=0)
        print(f"{cls.__module__.partition('.')[0]} {cls.__name__}: {ours / direct:.2f} times")
