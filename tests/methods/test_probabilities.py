"""The built-in methods' probabilities, against formulas and plain references."""

import copy

import numpy as np
import pytest
from plain import trees as plain
from plain.osnn import PlainOSNN
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_t
from sklearn.metrics import roc_auc_score
from sklearn.semi_supervised import LabelPropagation
from support import hide

from driftstudy import UserError, make_learner, read_stream
from driftstudy.evaluation.checks import turning_stream
from driftstudy.evaluation.driver import _takes_many_steps
from driftstudy.methods.numerics.distances import nearest_label
from driftstudy.methods.numerics.probabilities import Answer
from driftstudy.methods.numerics.random_state import new_random_state, poisson

SMALL = {"centres": 15, "window": 60}
IN_ONE_LOOP = {
    **{name: {} for name in ("htnb", "ozabag", "frozen", "majority", "renewal_forest")},
    "osnn": SMALL,
    "osnn_supervised": SMALL,
    "oaue": {"window": 40},
    "rcd": {"test_period": 7, "buffer": 40},
    "ddd": {"trees": 3},
    "dp": {"trees": 1, "buffer": 30},
}
IN_BATCHES = {
    **{name: {} for name in ("level_iw", "compose", "fast_compose", "mclassification", "apt", "mixture_tracker")},
    "scargc": {"pool": 50},
}
METHODS = IN_ONE_LOOP | IN_BATCHES
THREE = turning_stream(3)


def answers(learner, X, y, size):
    predictions, probabilities = [], []
    for start in range(0, len(X), size):
        rows = slice(start, start + size)
        predictions.append(learner.predict(X[rows]))
        probabilities.append(learner.predict_proba(X[rows]))
        learner.learn(X[rows], y[rows])
    return np.concatenate(predictions), np.concatenate(probabilities)


def shares(support):
    return support / support.sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("size", [9, 120])
@pytest.mark.parametrize("method", METHODS)
def test_the_prediction_is_a_most_probable_class(method, size):
    predictions, p = answers(make_learner(method, 3, 3, **METHODS[method]), THREE.X, hide(THREE.y, 0.7), size)
    assert p.sum(axis=1) == pytest.approx(1, abs=1e-12)
    assert np.array_equal(p[np.arange(len(p)), predictions], p.max(axis=1))


@pytest.mark.parametrize("method", sorted(METHODS.keys() - {"majority"}))
def test_probabilities_rank_rows_better_than_predictions_do(method):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 900)
    X = rng.normal(size=(900, 2)) + 2 * y[:, None] * [1, 0]
    predictions, p = answers(make_learner(method, 2, 2, **METHODS[method]), X, y, 150)
    assert roc_auc_score(y[150:], p[150:, 1]) > roc_auc_score(y[150:], predictions[150:]) + 0.02


@pytest.mark.parametrize("method", METHODS)
def test_asking_about_other_rows_changes_nothing(method):
    X, y = THREE.X, hide(THREE.y, 0.7)
    asked = make_learner(method, 3, 3, **METHODS[method])
    answers(asked, X[:330], y[:330], 30)
    left_alone = copy.deepcopy(asked)
    assert asked.predict_proba(X[::-3]).shape == (240, 3)
    assert asked.predict_proba(X[:0]).shape == (0, 3)
    for ours, theirs in zip(*(answers(each, X[330:], y[330:], 30) for each in (asked, left_alone)), strict=True):
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("method", IN_ONE_LOOP)
def test_the_loop_takes_many_steps_at_once_and_checks_the_array_to_fill(method):
    learner = make_learner(method, 3, 3, **METHODS[method])
    assert _takes_many_steps(learner, True)
    for wrong in (np.empty((4, 3)), np.empty((5, 2)), np.empty((5, 3), np.float32), np.empty((3, 5)).T):
        with pytest.raises(UserError, match="probabilities must be"):
            learner.run_steps(THREE.X[:5], THREE.y[:5], np.arange(6), wrong)


def test_support_is_scaled_and_never_contradicts_the_prediction():
    p = Answer(np.array([1, 0, 2]), np.array([[1.0, 3, 0], [0, 0, 0], [4, 2, 1]])).probabilities()
    assert p == pytest.approx(np.array([[0.25, 0.75, 0], [1 / 3] * 3, [0.4, 0.2, 0.4]]), abs=1e-6)
    assert p.astype(np.float32).argmax(axis=1).tolist() == [1, 0, 2]


def test_the_floors():
    _, p = answers(make_learner("majority", 3, 1), np.zeros((4, 1)), np.array([1, -1, 2, 0]), 1)
    assert p == pytest.approx(shares(np.array([[1, 1, 1], [1, 2, 1], [1, 2, 1], [1, 2, 2]])))
    assert not hasattr(make_learner("no_change", 3, 1), "predict_proba")


@pytest.mark.parametrize("n_classes", [2, 3])
def test_osnn_gives_its_outputs(n_classes):
    stream = turning_stream(n_classes)
    X, y = stream.X[:150], hide(stream.y[:150], 0.5)
    ours, reference = make_learner("osnn", n_classes, 3, **SMALL), PlainOSNN(n_classes, 3, **SMALL)
    for learner in (ours, reference):
        learner.learn(X, y)
    assert ours.predict_proba(stream.X) == pytest.approx(reference.predict_proba(stream.X), abs=1e-3)


@pytest.mark.filterwarnings("ignore:overflow")  # SplitMix64 wraps around, and run as Python says so.
@pytest.mark.parametrize(("method", "params"), [("htnb", {}), ("ozabag", {"trees": 4}), ("ddd", {"trees": 1})])
def test_trees_give_the_mean_of_their_naive_bayes_posteriors(method, params):
    stream, random = read_stream("sine1"), new_random_state(0)
    X, y, later = stream.X[:150], stream.y[:150], stream.X[150:200]
    learner, trees = make_learner(method, 2, 4, **params), [plain.Tree(2) for _ in range(params.get("trees", 1))]
    learner.learn(X, y)
    for x, label in zip(X, y, strict=True):
        for tree in trees:
            if copies := 1 if method == "htnb" else poisson(random, 1.0):
                tree.train(x, label, copies)
        if method == "ddd":  # Its ensemble of high diversity draws next, and does not vote.
            poisson(random, 0.1)
    expected = [np.mean([tree.votes(x) for tree in trees], axis=0) for x in later]
    assert learner.predict_proba(later) == pytest.approx(np.array(expected), abs=1e-9)


def test_oaue_weighs_its_members_posteriors():
    learner, reference = make_learner("oaue", 3, 3, trees=3, window=40), plain.OAUE(3, 3, 40)
    learner.learn(THREE.X[:190], THREE.y[:190])
    for x, label in zip(THREE.X[:190], THREE.y[:190], strict=True):
        reference.train(x, label)
    expected = [sum(each["weight"] * each["tree"].votes(x) for each in reference.members) for x in THREE.X[190:220]]
    assert learner.predict_proba(THREE.X[190:220]) == pytest.approx(shares(np.array(expected)), abs=1e-9)


def test_rcd_keeps_the_probabilities_of_a_step_in_which_it_recalls_a_tree():
    stream = read_stream("sine1")
    X, y = stream.X[3000:5000].copy(), stream.y[3000:5000]
    X[1500:, 3] += 3
    learner = make_learner("rcd", 2, 4, test_period=150, buffer=60)
    learner.learn(X[:1500], y[:1500])
    foreseen = learner.predict_proba(X[1500:])
    predictions = learner.predict(X[1500:])
    assert learner._model.counts["recalls"].item() > 0
    assert np.array_equal(learner.predict_proba(X[1500:]), foreseen)
    assert np.array_equal(foreseen.argmax(axis=1), predictions)


def test_nearest_neighbours_weigh_classes_by_inverse_squared_distance():
    rng = np.random.default_rng(0)
    points, labels, X = rng.integers(0, 5, (12, 2)) * 1.0, rng.integers(1, 4, 12), rng.integers(0, 5, (60, 2)) + 0.5
    answer, distances = nearest_label(X, points, labels, 4), cdist(X, points, "sqeuclidean")
    assert np.array_equal(answer.labels, labels[distances.argmin(axis=1)])  # The grid makes many ties.
    nearest = np.column_stack([np.where(labels == label, distances, np.inf).min(axis=1) for label in range(4)])
    assert answer.probabilities() == pytest.approx(shares(1 / nearest), abs=1e-6)


def test_mclassification_measures_a_row_before_absorbing_it():
    learner = make_learner("mclassification", 2, 1)
    learner.learn(np.array([[0.0], [4.0]]), np.array([0, 1]))
    _, p = answers(learner, np.array([[1.0], [3.0]]), np.array([-1, -1]), 2)
    assert p == pytest.approx(shares(np.array([[1 / 1, 1 / 9], [1 / 4, 1 / 1]])))


def test_propagation_gives_the_spread_labels():
    X, y = THREE.X[:240], np.where(np.arange(240) < 120, 2 * (THREE.y[:240] > 0), -1)
    _, p = answers(make_learner("fast_compose", 3, 3, labeller="propagation"), X, y, 120)
    expected = LabelPropagation("knn", n_neighbors=10, max_iter=100).fit(X, y).label_distributions_
    assert p[120:] == pytest.approx(np.insert(expected[120:], 1, 0, axis=1))


def test_the_tracker_gives_the_posterior_of_its_student_t_mixtures():
    learner = make_learner("mixture_tracker", 3, 3)
    learner.learn(THREE.X[:200], THREE.y[:200])
    model, X, densities = learner._model, THREE.X[200:250], np.zeros((50, 3))
    for label, weight, mean, shape in zip(model.classes, model.weights, model.means, model.covariances, strict=True):
        densities[:, label] += weight * multivariate_t(mean, shape, model.freedom).pdf(model.units.apply(X))
    assert learner.predict_proba(X) == pytest.approx(shares(densities), abs=1e-9)
