"""Every built-in learner and the adapters, as each release pickled them mid-stream and as it predicted."""

import json
import pickle
import tarfile
from importlib import metadata
from typing import NamedTuple

import pytest

import driftstudy
from driftstudy.study.former_defaults import former_params
from released.usage import FIXTURES, Replay

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.methods.tracker.OverlapWarning")
LIBRARIES = {"river": "river", "sklearn": "scikit-learn", "boosting": "scikit-learn"}


class Released(NamedTuple):
    release: int
    entry: dict
    replay: Replay
    after_learn: bytes
    after_predict: bytes

    def predictions_from(self, step):
        return self.entry["predictions"][self.replay.bounds[step] :]


def contents(archive):
    with tarfile.open(FIXTURES / archive) as bundle:
        return {entry.name: bundle.extractfile(entry).read() for entry in bundle}


FILES = {1: contents("learners.tar.xz"), 2: contents("learners-2.tar.xz")}
RECORDS = {release: json.loads(files["record.json"]) for release, files in FILES.items()}


@pytest.fixture(params=[(release, name) for release in RECORDS for name in RECORDS[release]["learners"]], ids=str)
def released(request):
    release, name = request.param
    record, files = RECORDS[release], FILES[release]
    if library := LIBRARIES.get(name.partition("_")[0]):
        if library == "river":
            pytest.importorskip("river")
        if metadata.version(library) != record["libraries"][library]:
            pytest.skip(f"{library} promises its pickles only to the same version, {record['libraries'][library]}")
    entry = record["learners"][name]
    replay = Replay(record["X"], record["y"]) if release == 1 else Replay(**record["streams"][entry["stream"]])
    return Released(release, entry, replay, files[f"{name}.after_learn.pickle"], files[f"{name}.after_predict.pickle"])


def test_a_new_learner_with_the_defaults_of_that_day_predicts_as_released(released):
    method, replay = released.entry["method"], released.replay
    params = former_params(method, released.entry["params"], released.release)
    learner = driftstudy.make_learner(method, replay.n_classes, 4, seed=5, categories=((2, 4),), **params)
    assert replay.run(learner) == released.predictions_from(0)


def test_a_learner_pickled_between_steps_carries_on(released):
    learner, step = pickle.loads(released.after_learn), released.replay.pickled_at
    assert released.replay.run(learner, step) == released.predictions_from(step)


def test_a_learner_pickled_within_a_step_carries_on(released):
    learner, step = pickle.loads(released.after_predict), released.replay.pickled_at
    released.replay.learn(learner, step)
    learner = pickle.loads(pickle.dumps(learner))
    assert released.replay.run(learner, step + 1) == released.predictions_from(step + 1)
