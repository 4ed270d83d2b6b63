"""Relay's parts against their formulas, and the whole on streams that are built to need each."""

import pickle

import numpy as np
import pytest
from numba import njit
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from support import hide

from driftstudy import Stream, evaluate, make_learner
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.task import make_task
from driftstudy.methods import relay
from driftstudy.methods.numerics.boosted_trees import boosted_probabilities, fit_boosted
from driftstudy.methods.relay import LabelMaturity, Relay

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")


def accuracies(stream, labels, **methods):
    return evaluate(stream, methods, labels).set_index("method")["accuracy"]


def test_the_newton_step_follows_its_formula():
    rng = np.random.default_rng(0)
    evidence, weights = rng.normal(size=(4, 3)), rng.normal(size=4)
    p = softmax(weights @ evidence)
    g, H = evidence[:, 1] - evidence @ p, evidence @ (np.diag(p) - np.outer(p, p)) @ evidence.T
    A = relay.PRIOR * np.eye(4) + (1 - relay.SURPRISE) * H + relay.SURPRISE * np.outer(g, g)
    state = relay.new_combiner(weights.copy(), 3)
    njit(lambda state, evidence: relay.newton_step(state, evidence, 1, 0.01))(state, evidence)
    assert state.weights == pytest.approx(weights + np.linalg.solve(A, g))


def test_its_boosting_is_as_good_as_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 5))
    y = (rng.random(6000) < 1 / (1 + np.exp(2 - 3 * X[:, 0] * (X[:, 1] > 0)))).astype(np.int64)
    boosted_probabilities(fit_boosted(X[:3000], y[:3000]), X[3000:], ours := np.empty((3000, 2)))
    peer = HistGradientBoostingClassifier(max_iter=50, max_depth=4, l2_regularization=5).fit(X[:3000], y[:3000])
    assert log_loss(y[3000:], ours) < 1.03 * log_loss(y[3000:], peer.predict_proba(X[3000:]))


def test_labels_wait_for_the_slowest_class_and_only_then():
    def arrive(maturity, now, *labels):
        rows, y = np.array(labels).T
        maturity.note_late(rows, y, now)
        return maturity.mature(rows[:, None].astype(float), y, now)[0].ravel().tolist()

    skewed, even = LabelMaturity(2, 1), LabelMaturity(2, 1)
    assert arrive(skewed, 12, (10, 1)) == []
    assert arrive(skewed, 100, (0, 0), (98, 1)) == [0]
    assert arrive(skewed, 111, (11, 0)) == [10, 11]
    assert arrive(even, 100, (0, 0)) + arrive(even, 101, (1, 1)) + arrive(even, 102, (2, 1)) == [0, 1, 2]


def runs_of_one_class():
    rng = np.random.default_rng(0)
    y = np.repeat(rng.integers(0, 3, 40), 150)
    return Stream("runs", np.eye(3)[y] + rng.normal(size=(len(y), 3)), y, ("a", "b", "c"))


def test_labels_travel_through_runs_of_one_class_and_late_ones_cause_no_collapse():
    prompt = accuracies(runs_of_one_class(), "uniform:0.05", relay="relay", forest="renewal_forest")
    late = accuracies(runs_of_one_class(), "uniform:0.05+delay:500", relay="relay", forest="renewal_forest")
    assert prompt["relay"] > prompt["forest"] + 5
    assert late["relay"] > late["forest"] - 1.5


def test_it_follows_the_tracker_when_labels_stop():
    clusters = [{"label": "a", "path": [[4, 0]], "turns": 0.75}, {"label": "b", "path": [[-4, 0]], "turns": 0.75}]
    stream = {"name": "orbit", "steps": 30, "clusters": clusters}
    scores = accuracies(stream, "initial", relay="relay", tracker="mixture_tracker")
    assert scores["relay"] == pytest.approx(scores["tracker"], abs=0.5)
    assert scores["relay"] > 99


def test_quick_labels_of_a_rare_class_cause_no_burst_of_alarms():
    """The rare class is confirmed 50 rows late, and the other 1,000. Two of the rare one come in a row at row 3,000."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 3))
    y = (rng.random(5000) < np.where(X[:, 0] > 1.8, 0.6, 0.005)).astype(np.int64)
    y[3000:3002] = 1
    stream = Stream("rare", X, y, ("usual", "rare"), arrival=np.arange(5000) + np.where(y, 50, 1000), batch=50)
    alarms = make_task(stream, "given", Seeds(1, "rare", 0)).run("relay", Relay, {}).predictions[2000:]
    assert alarms.reshape(-1, 200).mean(axis=1).max() < 0.1
    assert alarms[X[2000:, 0] > 2].mean() > 0.3


def test_rare_labels_that_come_within_their_batch_wait_like_the_late_ones():
    """Half the rare class is confirmed at once, and the usual one 2,000 rows late. The rare one's true share is 0.1."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(6000, 3)), (rng.random(6000) < 0.1).astype(np.int64)
    delays = np.where(y, rng.choice([0, 100], 6000), 2000)
    stream = Stream("rare", X, y, ("usual", "rare"), arrival=np.arange(6000) + delays, batch=50)
    outcome = make_task(stream, "given", Seeds(1, "rare", 0)).run("relay", Relay, {})
    assert outcome.probabilities[3000:, 1].mean() == pytest.approx(0.1, abs=0.03)


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(relay, "FOREST_LABELS", 200)
    monkeypatch.setattr(relay, "BOOSTED_LABELS", 200)
    rng, learner, sizes = np.random.default_rng(0), make_learner("relay", 2, 3), []
    for _ in range(3):
        X = rng.normal(size=(3000, 3))
        learner.run_steps(X, hide((X[:, 0] > 0).astype(int), 0.2), np.arange(0, 3001, 50))
        sizes.append(len(pickle.dumps(learner)))
    assert max(sizes) - min(sizes) < 5000
