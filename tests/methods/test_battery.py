"""Every registered method meets the battery of checks, and the battery catches what it is meant to."""

import pickle
import re

import numpy as np
import pytest
from support import hide, step_through

from driftstudy import UserError, check, make_learner, read_stream
from driftstudy.evaluation.checks import Battery
from driftstudy.evaluation.driver import run_learner
from driftstudy.methods.registry import METHODS

VARIANTS = [
    ("osnn", {"centres": 8, "window": 20, "update_on": "labels"}),
    ("osnn", {"centres": 9, "window": 20, "pseudo_labels": "recomputed", "precision": "float64"}),
    ("dp", {"trees": 1, "buffer": 10, "detector": "eddm"}),
    ("rcd", {"trees": 1, "test_period": 5, "buffer": 1, "detector": "eddm"}),
    ("ddd", {"trees": 1, "detector": "adwin"}),
    ("level_iw", {"flattening": 1, "centres": 20, "batch": 300}),
    ("compose", {"extractor": "alpha_shape", "reuse_supports": True}),
    ("compose", {"labeller": "propagation"}),
]
LEARNING = [name for name in METHODS if name != "logged"]  # That one needs a log to replay.
SMALL = {
    "osnn": {"centres": 20, "window": 60},
    "osnn_supervised": {"centres": 20, "window": 60},
    "boosting": {"max_iter": 2},
}
toys_overflow = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class ToyBatchLearner:
    """Class means, moved by each step's own rows: it uses the whole step, and changes state in predict."""

    def __init__(self, n_classes, n_features):
        self.means, self.known = np.zeros((n_classes, n_features)), np.zeros(n_classes, dtype=bool)

    def predict(self, X):
        labels = np.where(self.known, ((X[:, None] - self.means) ** 2).sum(axis=2), np.inf).argmin(axis=1)
        for label in np.unique(labels):
            self.means[label] += 0.3 * (X[labels == label].mean(axis=0) - self.means[label])
        return labels

    def learn(self, X, y):
        for label in np.unique(y[y >= 0]):
            self.means[label], self.known[label] = X[y == label].mean(axis=0), True


class Peeks(ToyBatchLearner):
    def run_steps(self, X, y, bounds):
        return np.maximum(y, 0)


class IgnoresSeed(ToyBatchLearner):
    def predict(self, X):
        return np.random.default_rng().integers(0, 2, len(X))


class Scribbles(ToyBatchLearner):
    def learn(self, X, y):
        X *= 2


class TwoClassesOnly(ToyBatchLearner):
    def learn(self, X, y):
        np.zeros(2)[y]


class Weighs(ToyBatchLearner):
    def predict_proba(self, X):
        closeness = 1 / (1 + np.abs(X.clip(-9, 9)[:, None] - self.means.clip(-9, 9)).sum(axis=2))
        return np.nan_to_num(closeness, nan=1) / np.nan_to_num(closeness, nan=1).sum(axis=1, keepdims=True)


class OneColumn(Weighs):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, 1]


class Unscaled(Weighs):
    def predict_proba(self, X):
        return 2 * super().predict_proba(X)


class Overflows(Weighs):
    def predict_proba(self, X):
        return super().predict_proba(X) + 0 * (X**2).sum()


class MovesWhenAsked(Weighs):
    def predict_proba(self, X):
        self.means += 0.2
        return super().predict_proba(X)


class Wavers(Weighs):
    asked = 0

    def predict_proba(self, X):
        self.asked += 1
        return np.roll(super().predict_proba(X), self.asked, axis=1)


class PeeksForProbabilities(Weighs):
    def run_steps(self, X, y, bounds, probabilities=None):
        if probabilities is not None:
            probabilities[:] = np.eye(len(self.means))[y]
        return np.zeros(len(X), dtype=int)


class Clocked(ToyBatchLearner):
    """Predicts by the hour, and refuses a stream without dates."""

    times = None

    def tell_times(self, times):
        self.times = times

    def predict(self, X):
        if self.times is None:
            raise UserError("It needs dates.")
        return self.times // 3600 % 2


class TripsOnEqualTimes(Clocked):
    def tell_times(self, times):
        self.times = times + sum(1 / gap for gap in np.diff(times).tolist()) * 0


class PeeksAtTimes(Clocked):
    def run_steps(self, X, y, bounds):
        return self.times > self.times.mean()


class AssumesDates(Clocked):
    def predict(self, X):
        return self.times // 3600 % 2


class SinglePrecision(ToyBatchLearner):
    def learn(self, X, y):
        int(np.float32(X.max()))


def failures(outcomes):
    return [f"{outcome.check}: {outcome.detail}" for outcome in outcomes if not outcome.passed]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    ("method", "params"), [*((name, SMALL.get(name, {})) for name in LEARNING), *VARIANTS], ids=str
)
def test_every_method_passes(method, params):
    outcomes = check(method, **params)
    assert failures(outcomes) == []
    assert not any(outcome.detail for outcome in outcomes), "no check may pass by being declined"


@toys_overflow
@pytest.mark.parametrize("learner", [ToyBatchLearner, Weighs, Clocked])
def test_a_sound_toy_passes_the_checks_of_what_it_offers(learner):
    outcomes = check(learner)
    assert failures(outcomes) == []
    assert any("probabilities" in outcome.check for outcome in outcomes) == (learner is Weighs)
    assert any("needs dates" in outcome.detail for outcome in outcomes) == (learner is Clocked)


@toys_overflow
@pytest.mark.parametrize(
    ("learner", "expected"),
    [
        (Peeks, ["its own or later labels", "many steps"]),
        (IgnoresSeed, ["same seed"]),
        (Scribbles, ["not modified"]),
        (TwoClassesOnly, ["three classes"]),
        (OneColumn, ["sum to 1: .* shape"]),
        (Unscaled, ["sum to 1: .* not probabilities"]),
        (Overflows, ["huge outliers: .* not probabilities"]),
        (MovesWhenAsked, ["changes nothing: .* prediction"]),
        (Wavers, ["changes nothing: asked twice"]),
        (PeeksForProbabilities, ["later labels: .* probabilities changed"]),
        (TripsOnEqualTimes, ["ZeroDivisionError"]),
        (PeeksAtTimes, ["later rows"]),
        (AssumesDates, ["without dates"]),
        (SinglePrecision, ["huge outliers: OverflowError"]),
    ],
)
def test_a_faulty_learner_fails(learner, expected):
    found = "\n".join(failures(check(learner)))
    assert all(re.search(pattern, found) for pattern in expected), found


@toys_overflow
@pytest.mark.parametrize("leak", ["hidden labels", "later rows"])
def test_a_leaking_run_fails(leak):
    def leaking(learner, X, y, schedule, n_classes, **options):
        if leak == "hidden labels":
            learner.learn(X[:200], y[:200])
        return run_learner(
            learner, X / X.std(axis=0) ** (3 * (leak == "later rows")), y, schedule, n_classes, **options
        )

    assert any(leak in text for text in failures(Battery(ToyBatchLearner, runner=leaking).outcomes()))


@pytest.mark.parametrize("method", LEARNING)
def test_live_use_survives_pickling_and_bad_input(method):
    stream = read_stream("sine1")
    X, y = stream.X[3400:4600], hide(stream.y[3400:4600], 0.5)
    learner = make_learner(method, 2, 4, **SMALL.get(method, {}))
    step_through(learner, X[:550], y[:550], 10)
    copy = pickle.loads(pickle.dumps(learner))
    with pytest.raises(UserError, match="class codes"):
        learner.learn(X[:1], np.array([2]))
    if method not in ("majority", "no_change", "clock"):  # These never read X.
        with pytest.raises(UserError, match="NaN"):
            learner.learn(np.full((1, 4), np.nan), np.array([1]))
        with pytest.raises(UserError, match="shape"):
            learner.predict(X[:1, :3])
    assert np.array_equal(step_through(learner, X[550:], y[550:], 10), step_through(copy, X[550:], y[550:], 10))


@pytest.mark.parametrize(
    "method",
    [
        "ozabag",
        "ddd",
        "level_iw",
        "compose",
        "river.forest:ARFClassifier",
        "sklearn.linear_model:SGDClassifier",
    ],
)
def test_a_random_learner_follows_its_seed(method):
    stream = read_stream("sea1")
    first, again, other = (
        step_through(make_learner(method, 2, 3, seed), stream.X[:600], stream.y[:600], 300) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
