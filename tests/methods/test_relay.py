"""Relay's parts against their formulas, and the whole on streams that are built to need each."""

import pickle

import numpy as np
import pytest
from numba import njit
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.metrics import log_loss
from support import hide

from driftstudy import Stream, evaluate, make_learner
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.task import make_task
from driftstudy.methods import relay
from driftstudy.methods.boosting import Boosting
from driftstudy.methods.maturity import LabelMaturity
from driftstudy.methods.numerics.boosted_trees import boosted_probabilities, fit_boosted
from driftstudy.methods.relay import Relay

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")


def accuracies(stream, labels, **methods):
    return evaluate(stream, methods, labels).set_index("method")["accuracy"]


@pytest.mark.parametrize("worth", [1.0, 0.3])
def test_the_newton_step_follows_its_formula(worth):
    rng = np.random.default_rng(0)
    evidence, weights = rng.normal(size=(4, 3)), rng.normal(size=4)
    p = softmax(weights @ evidence)
    g, H = evidence[:, 1] - evidence @ p, evidence @ (np.diag(p) - np.outer(p, p)) @ evidence.T
    A = relay.PRIOR * np.eye(4) + worth * ((1 - relay.SURPRISE) * H + relay.SURPRISE * np.outer(g, g))
    state = relay.new_combiner(weights.copy(), 2, 3)
    njit(lambda state, evidence: relay.newton_step(state, evidence, 1, 0.01, worth))(state, evidence)
    assert state.weights == pytest.approx(weights + worth * np.linalg.solve(A, g))


def test_its_boosting_is_as_good_as_scikit_learns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(6000, 5))
    y = (rng.random(6000) < 1 / (1 + np.exp(2 - 3 * X[:, 0] * (X[:, 1] > 0)))).astype(np.int64)
    boosted_probabilities(fit_boosted(X[:3000], y[:3000]), X[3000:], ours := np.empty((3000, 2)))
    peer = HistGradientBoostingClassifier(max_iter=50, max_depth=4, l2_regularization=5).fit(X[:3000], y[:3000])
    assert log_loss(y[3000:], ours) < 1.03 * log_loss(y[3000:], peer.predict_proba(X[3000:]))


def test_its_linear_opinion_is_scikit_learns_discriminant():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, 2000)
    X = (np.eye(3)[y] + rng.normal(size=(2000, 3))) @ rng.normal(size=(3, 3))
    ours, opinions = relay.Discriminant(3, 3), np.empty((1000, 3))
    ours.add(X[:1000], y[:1000])
    ours.opine(X[1000:], opinions)
    peer = LinearDiscriminantAnalysis().fit(X[:1000], y[:1000])
    assert log_loss(y[1000:], opinions) < 1.03 * log_loss(y[1000:], peer.predict_proba(X[1000:]))


def test_a_forest_that_takes_labels_one_by_one_is_as_good_as_one_fitted_at_the_end():
    X = np.random.default_rng(0).normal(size=(3000, 4))
    y = (X[:, 0] * X[:, 1] > 0).astype(np.int64)
    ours, opinions = relay.Forest(2, np.ones(4), 3, seed=0), np.zeros((3000, 2))
    for row in range(500):
        ours.add(X[row : row + 1], y[row : row + 1])
    ours.opine(X, opinions)
    peer = ExtraTreesClassifier(relay.TREES, random_state=0).fit(X[:500], y[:500])
    assert (opinions[:500].argmax(axis=1) == y[:500]).all()
    assert np.mean(opinions[500:].argmax(axis=1) == y[500:]) > peer.score(X[500:], y[500:]) - 0.02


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


def test_a_first_batch_whose_classes_come_in_runs_is_learnt_whole():
    rng = np.random.default_rng(0)
    y = np.r_[np.repeat([0, 1, 2, 3], 100), rng.integers(0, 4, 2000)]
    stream = Stream("runs", 3 * np.eye(4)[y] + rng.normal(size=(len(y), 4)), y, tuple("abcd"))
    untracked = ("relay", {"without": "tracker"})
    scores = accuracies(stream, "initial:400", relay=untracked, trees="sklearn.ensemble:ExtraTreesClassifier")
    assert scores["relay"] > scores["trees"] - 3


@pytest.mark.parametrize("method", [Relay, Boosting])
@pytest.mark.parametrize("fraud", [0, 1])
def test_no_day_is_flagged_wholesale_while_only_frauds_are_confirmed(method, fraud):
    """A day has 300 rows. Fraud is confirmed in about two days, and any other payment after seven to eight."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3600, 3))
    is_fraud = rng.random(3600) < np.where(X[:, 0] > 1.3, 0.3, 0.005)
    waits = 300 * np.where(is_fraud, rng.gamma(2, 1, 3600), 7 + rng.random(3600))
    y, arrival = np.where(is_fraud, fraud, 1 - fraud), np.arange(3600) + waits.astype(int)
    stream = Stream("payments", X, y, ("a", "b"), arrival=arrival, batch=20, positive=fraud)
    flagged = make_task(stream, "given", Seeds(1, "payments", 0)).run("method", method, {}).predictions == fraud
    assert flagged.reshape(-1, 300).mean(axis=1).max() < 3 * is_fraud.mean()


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
    monkeypatch.setattr(relay, "LINEAR_LABELS", 200)
    rng, learner, sizes = np.random.default_rng(0), make_learner("relay", 2, 3), []
    for _ in range(3):
        X = rng.normal(size=(3000, 3))
        learner.run_steps(X, hide((X[:, 0] > 0).astype(int), 0.2), np.arange(0, 3001, 50))
        sizes.append(len(pickle.dumps(learner)))
    assert max(sizes) - min(sizes) < 5000
