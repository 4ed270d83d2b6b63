"""Makes fixtures/learners-2.tar.xz. It must run on the code of the second release, commit 668abea:

    git worktree add ../second-release 668abea
    PYTHONPATH=../second-release/src .venv/bin/python tests/released/make_learner_fixtures.py

Never make it with later code: it shows that the learners which users have pickled still carry on.
"""

import io
import json
import pickle
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

import numpy as np

import driftstudy
from driftstudy.methods.registry import METHODS

sys.path.insert(0, str(Path(__file__).parents[1]))
from released.usage import FIXTURES, Replay

ROWS, NEVER = 900, 10**6
SMALL = {
    "osnn": {"centres": 10, "window": 50},
    "osnn_supervised": {"centres": 10, "window": 50},
    "oaue": {"trees": 3, "window": 60},
    "rcd": {"test_period": 100, "buffer": 50},
    "renewal_forest": {"trees": 4, "memory": 200},
    "scargc": {"pool": 100},
    "boosting": {"max_iter": 4},
}
# The stream, the method and its parameters. Between them they hold every class that a learner's state can.
CASES = {name: ("three", name, SMALL.get(name, {})) for name in METHODS} | {
    "htnb_nominal": ("three", "htnb", {"nominal": True}),
    "compose_standardised": ("three", "compose", {"standardise": True, "start_from": "uniform"}),
    "river": ("three", "river.forest:ARFClassifier", {"n_models": 2}),
    "river_one_vs_rest": ("three", "river.linear_model:LogisticRegression", {}),
    "sklearn_partial_fit": ("three", "sklearn.naive_bayes:GaussianNB", {}),
    "sklearn_refitted": ("three", "sklearn.tree:DecisionTreeClassifier", {"window": 100}),
    "sklearn_unlabelled": ("three", "sklearn.semi_supervised:LabelSpreading", {"window": 60, "unlabelled": 60}),
    "relay_late": ("late", "relay", {}),
    "osnn_late": ("late", "osnn", SMALL["osnn"]),
    "self_training_late": ("late", "self_training", {}),
    "boosting_late": ("late", "boosting", {"max_iter": 4, "window": "15d", "refit_every": "4d", "min_samples_leaf": 5}),
    "relay_tracking": ("first batch", "relay", {}),
}


def streams():
    """All have a category in columns 2 and 3. `arrival` is the row with which each label comes."""
    random, rows = np.random.default_rng(2), np.arange(ROWS)

    def stream(y, centres, arrival, first_step=10):
        category = np.eye(2)[(random.random(ROWS) < 0.3 + 0.2 * y).astype(int)]
        X = np.column_stack([(centres + random.normal(0, 0.2, (ROWS, 2))).round(3), category])
        return {"X": X.tolist(), "y": y.tolist(), "arrival": arrival.tolist(), "first_step": first_step}

    three, two = random.integers(0, 3, ROWS), (random.random(ROWS) < 0.3).astype(int)
    places = np.array([[0, 0], [0.6, 0], [0, 0.6]])
    drifted = places[(three + (rows >= 400) + (rows >= 820)) % 3]
    moving = 2 * places[two] + np.outer(rows / ROWS, [1.2, 0])
    return {
        "three": stream(three, drifted, np.where((random.random(ROWS) < 0.6) | (rows < 100), rows, NEVER)),
        "late": stream(two, places[two], rows + np.where(two, 15, 260)),
        "first batch": stream(two, moving, np.where(rows < 100, rows, NEVER), first_step=100),
    }


def main():
    data, files, learners = streams(), {}, {}
    for name, (stream, method, params) in CASES.items():
        replay = Replay(**data[stream])
        learner = driftstudy.make_learner(method, replay.n_classes, 4, seed=5, categories=((2, 4),), **params)
        predictions = replay.run(learner, stop=replay.pickled_at)
        files[f"{name}.after_learn.pickle"] = pickle.dumps(learner)
        predictions += replay.predict(learner, replay.pickled_at)
        files[f"{name}.after_predict.pickle"] = pickle.dumps(learner)
        replay.learn(learner, replay.pickled_at)
        predictions += replay.run(learner, start=replay.pickled_at + 1)
        learners[name] = {"stream": stream, "method": method, "params": params, "predictions": predictions}
    libraries = {name: version(name) for name in ("river", "scikit-learn")}
    files["record.json"] = json.dumps({"streams": data, "learners": learners, "libraries": libraries}).encode()
    with tarfile.open(FIXTURES / "learners-2.tar.xz", "w:xz") as bundle:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            bundle.addfile(entry, io.BytesIO(content))


if __name__ == "__main__":
    main()
