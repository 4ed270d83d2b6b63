import pickle
import warnings

import numpy as np
import pytest
from support import hide, step_through

from driftstudy import evaluate, make_learner
from driftstudy.methods.detectors import labels_since_change
from driftstudy.methods.tracker import OverlapWarning
from driftstudy.streams.generators.registry import generate


def test_the_change_test_equals_a_plain_search():
    errors = np.random.default_rng(0).random(620) < np.repeat([0.1, 0.6], [560, 60])

    def evidence(n, k):
        past = errors[: n - k][-300:]
        q1, q0 = (errors[n - k : n].sum() + 0.25) / (k + 0.5), (past.sum() + 1) / (len(past) + 2)
        return k * (q1 * np.log(q1 / q0) + (1 - q1) * np.log((1 - q1) / (1 - q0))) * (q1 > q0)

    found = {n: labels_since_change(errors[:n]) for n in np.flatnonzero(errors)[30:] + 1}
    for n, since in found.items():
        best = max((k for k in range(2, 150) if errors[n - k]), key=lambda k: evidence(n, k))
        assert since == (best if evidence(n, best) > 7 else 0)
    assert 620 - found[max(found)] == pytest.approx(560, abs=8)


def accuracy_after_drift(stream, rows, **params):
    learner = make_learner("renewal_forest", 2, stream.X.shape[1], categories=stream.categories, **params)
    hits = learner.run_steps(stream.X, hide(stream.y, 0.1), np.arange(len(stream) + 1)) == stream.y
    return np.mean([hits[drift : drift + rows] for drift in stream.drifts[1:]])


def test_recall_speeds_recovery_when_a_concept_returns():
    stream = generate("agrawal", concepts=[2, 7, 2, 7, 2], seed=0, rows_per_concept=4000)
    assert accuracy_after_drift(stream, 800) > accuracy_after_drift(stream, 800, recall=0) + 0.02


def test_the_forest_keeps_up_with_classes_that_never_stop_moving():
    """Half a turn takes 125 labels, so a model that remembers that many is wrong as often as right."""
    clusters = [{"label": "a", "path": [[4, 0]], "turns": 4}, {"label": "b", "path": [[-4, 0]], "turns": 4}]
    stream = {"name": "orbit", "clusters": clusters, "steps": 1000, "batch": 10}
    assert evaluate(stream, "renewal_forest", "uniform:0.1")["accuracy"].item() > 98


@pytest.mark.parametrize("method", ["renewal_forest", "mixture_tracker", "mclassification", "osnn_supervised"])
def test_memory_stays_bounded(method):
    stream, sizes = generate("sine", concepts=[1, 2, 3, 4] * 3, seed=0, rows_per_concept=1000), []
    learner = make_learner(method, 2, 4, **{"update_every": 50} if method.startswith("osnn") else {})
    for rows in np.split(np.arange(len(stream)), 3):
        step_through(learner, stream.X[rows], hide(stream.y[rows], 0.2), 200)
        sizes.append(len(pickle.dumps(learner)))
    assert sizes[-1] < 1.3 * sizes[0]


def two_classes(gap):
    clusters = [{"label": "a", "path": [[-5, 0], [5, 0]]}, {"label": "b", "path": [[5, gap], [-5, gap]]}]
    return {"name": "passing", "steps": 30, "clusters": clusters}


def test_the_tracker_warns_only_when_classes_run_into_each_other():
    with pytest.warns(OverlapWarning, match="may swap"):
        assert "may swap" in evaluate(two_classes(0), "mixture_tracker", "initial")["caveat"].item()
    with warnings.catch_warnings(action="error", category=OverlapWarning):
        assert evaluate(two_classes(5), "mixture_tracker", "initial")["accuracy"].item() > 99


def test_a_few_later_labels_settle_a_crossing():
    scores = evaluate(two_classes(0) | {"score_from": 0.75}, "mixture_tracker", "uniform:0.03", replicates=4)
    assert scores["accuracy"].min() > 99


def test_the_tracker_does_not_depend_on_units():
    plain, scaled = (
        evaluate(two_classes(3) | keys, "mixture_tracker", "initial") for keys in ({}, {"scales": [1e-4, 1e5]})
    )
    assert scaled["accuracy"].item() == pytest.approx(plain["accuracy"].item(), abs=0.02)
