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

    def check(self, predictions, step):
        """Relay has other parts now. One that had lost its state would agree on under three quarters of the rows."""
        if self.entry["method"] == "relay":
            agreed = [ours == theirs for ours, theirs in zip(predictions, self.predictions_from(step), strict=True)]
            assert sum(agreed) > 0.9 * len(agreed)
        else:
            assert predictions == self.predictions_from(step)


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
    ours, theirs = replay.run(learner), released.predictions_from(0)
    if method == "relay":  # Its faults were mended, and no key brings them back.
        hits = [sum(int(said) == label for said, label in zip(run, replay.y, strict=True)) for run in (ours, theirs)]
        assert hits[0] > hits[1] - 0.02 * len(ours)
    else:
        assert ours == theirs


def test_a_learner_pickled_between_steps_carries_on(released):
    learner, step = pickle.loads(released.after_learn), released.replay.pickled_at
    released.check(released.replay.run(learner, step), step)


def test_a_learner_pickled_within_a_step_carries_on(released):
    learner, step = pickle.loads(released.after_predict), released.replay.pickled_at
    released.replay.learn(learner, step)
    learner = pickle.loads(pickle.dumps(learner))
    released.check(released.replay.run(learner, step + 1), step + 1)
