import pickle

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.semi_supervised import LabelSpreading
from support import hide, step_through

from driftstudy import UserError, make_learner
from driftstudy.evaluation.driver import run_learner
from driftstudy.streams.labelling import Schedule

HOUR = 3600.0
RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 3))
Y = (X[:, 0] + X[:, 1] > 0).astype(int)
FITS = []


class Recorder:
    """Column 0 holds each row's number."""

    def fit(self, X, y):
        FITS.append(X[:, 0].astype(int).tolist())
        return self

    def predict(self, X):
        return np.full(len(X), len(FITS) % 2)


def run(learner, X=X, y=Y, delay=0, hours=True, **options):
    rows = np.arange(len(y))
    schedule = Schedule(bounds=np.arange(len(y) + 1), reveal_at=rows + delay, initial_rows=0)
    return run_learner(learner, X, y, schedule, 2, times=rows * HOUR if hours else None, **options)


def fits(delay=0, **params):
    FITS.clear()
    result = run(make_learner(Recorder, 2, 1, **params), np.arange(600.0)[:, None], np.arange(600) % 2, delay)
    return list(FITS), result


def test_windows_and_intervals_in_rows_count_labels():
    seen, _ = fits(window=100, refit_every=100)
    assert [rows[-1] + 1 for rows in seen] == [2, 4, 8, 16, 32, 64, 128, 228, 328, 428, 528]
    assert seen[-1] == list(range(428, 528))


def test_windows_and_intervals_in_time_go_by_the_rows_own_dates():
    seen, result = fits(delay=10, window="2d", refit_every="1w")
    assert [rows[-1] + 1 for rows in seen] == [2, 4, 8, 16, 32, 64, 128, 256, 423]  # A week on, less that hour's.
    assert seen[-1] == list(range(423 + 11 - 48, 423))  # The last 11 of the 48 hours have no labels yet.
    assert not result.caveat


def test_a_fit_at_the_end_of_a_batch_has_the_late_labels_of_that_batch():
    FITS.clear()
    rows, learner = np.arange(240), make_learner(Recorder, 2, 1, window="30d", refit_every="1d")
    schedule = Schedule(np.arange(0, 241, 24), rows + 5)
    run_learner(learner, rows[:, None] * 1.0, rows % 2, schedule, 2, times=rows * HOUR)
    assert sorted(FITS[-1]) == list(range(235))


def test_a_label_that_is_later_than_the_window_is_long_stays_for_half_of_it():
    seen, result = fits(delay=30, window="1d")
    assert seen[-1] == list(range(seen[-1][-1] - 11, seen[-1][-1] + 1))
    assert not result.caveat
    seen, result = fits(delay=30, window="1d", allow_for_delay=False)
    assert seen == []
    assert "570 label(s) came after their rows had left the window" in result.caveat


@pytest.mark.parametrize(
    ("window", "arrival"),
    [("3d", np.arange(600) + 100), ("1d", np.arange(600) // 100 * 100 + 100), (30, np.arange(600) // 100 * 100 + 100)],
    ids=["slower than the window", "in bulk, between windows", "in bulk, filling the window"],
)
def test_no_window_holds_one_class_because_the_others_labels_are_slower(window, arrival):
    """Class 1 is a fifth of the rows, and is confirmed within the hour."""
    y = (X[:, 0] > 0.84).astype(int)
    schedule = Schedule(np.arange(601), np.where(y, np.arange(600) + 1, arrival))

    def accuracy(**keys):
        learner = make_learner("sklearn.tree:DecisionTreeClassifier", 2, 3, window=window, refit_every=5, **keys)
        return np.mean(
            run_learner(learner, X, y, schedule, 2, times=np.arange(600) * HOUR).predictions[250:] == y[250:]
        )

    assert accuracy() > 0.93
    assert accuracy(allow_for_delay=False) < 0.93


@pytest.mark.parametrize("delay", [0, 10])
def test_a_true_run_of_one_class_is_followed(delay):
    y = np.where(np.arange(600) < 300, Y, 1)
    learner = make_learner("sklearn.tree:DecisionTreeClassifier", 2, 3, window=50)
    assert run(learner, y=y, delay=delay).predictions[400:].all()


def test_a_corrected_label_replaces_the_first():
    learner = make_learner("sklearn.neighbors:KNeighborsClassifier", 2, 3, n_neighbors=1, refit_every=1)
    learner.learn(X[:20], Y[:20])
    learner.reveal(X[:1], 1 - Y[:1], np.array([0]))
    assert (learner.model.n_samples_fit_, learner.predict(X[:1]).item()) == (20, 1 - Y[0])


def test_a_fit_that_fails_for_another_reason_than_few_rows_stops_the_run():
    class Broken(Recorder):
        def fit(self, X, y):
            raise ValueError("no such objective")

    with pytest.raises(ValueError, match="no such objective"):
        make_learner(Broken, 2, 3).learn(X[:4], np.array([0, 1, 0, 1]))


def test_an_estimator_that_waits_for_more_labels_says_so_if_that_takes_long():
    def caveat(neighbours):
        learner = make_learner("sklearn.neighbors:KNeighborsClassifier", 2, 3, n_neighbors=neighbours)
        return run(learner, y=hide(Y, 0.15)).caveat

    assert not caveat(3)
    assert "too few labels to fit" in caveat(40)
    assert "n_neighbors = 40" in caveat(40)


@pytest.mark.parametrize("params", [{"window": "7d"}, {"refit_every": "1d"}])
def test_a_duration_needs_dates(params):
    with pytest.raises(UserError, match="needs the rows' dates"):
        run(make_learner("boosting", 2, 3, **params), hours=False)


def test_boosting_is_scikit_learns_on_the_window():
    learner = make_learner("boosting", 2, 3, window=200, max_iter=10)
    learner.learn(X[:500], Y[:500])
    peer = HistGradientBoostingClassifier(
        max_iter=10, learning_rate=0.08, max_leaf_nodes=15, min_samples_leaf=10, l2_regularization=5
    ).fit(X[300:500], Y[300:500])
    assert np.array_equal(learner.predict(X[500:]), peer.predict(X[500:]))
    assert np.allclose(learner.predict_proba(X[500:]), peer.predict_proba(X[500:]))


def test_boosting_learns_from_few_labels_and_refits_as_they_grow():
    y = hide(Y, 0.1)
    sized, fixed = (
        np.mean(run(make_learner("boosting", 2, 3, max_iter=10, **keys), y=y).predictions[300:] == Y[300:])
        for keys in ({}, {"min_samples_leaf": 40, "refit_every": 500})
    )
    assert sized > 0.75 > 0.6 > fixed
    learner = make_learner("boosting", 2, 3, max_iter=1)
    learner.learn(np.tile(X, (2, 1)), np.tile(Y, 2))
    first = learner.model
    assert first.min_samples_leaf == 40
    learner.learn(X[:171], Y[:171])
    assert learner.model is first
    learner.learn(X[:1], Y[:1])  # An eighth of 1,372.
    assert learner.model is not first


@pytest.mark.parametrize("delay", [0, 7])
@pytest.mark.parametrize(
    ("method", "params"),
    [
        ("boosting", {"window": "3d", "refit_every": "2d", "max_iter": 3, "min_samples_leaf": 5}),
        ("sklearn.naive_bayes:GaussianNB", {}),
        ("sklearn.neighbors:KNeighborsClassifier", {"n_neighbors": 4}),
        ("river.tree:HoeffdingTreeClassifier", {}),
    ],
)
def test_predicting_in_bulk_equals_single_steps(method, params, delay):
    bulk, single = (
        run(make_learner(method, 2, 3, **params), X[:200], Y[:200], delay, stepwise=stepwise)
        for stepwise in (False, True)
    )
    assert np.array_equal(bulk.predictions, single.predictions)
    assert np.allclose(bulk.probabilities, single.probabilities, atol=1e-4)


def test_rows_between_refits_take_one_call():
    class Counted(Recorder):
        def predict(self, X):
            calls.append(len(X))
            return super().predict(X)

    calls = []
    run(make_learner(Counted, 2, 3, refit_every=200))
    assert len(calls) < 25


def test_a_warm_start_does_not_keep_the_old_concept():
    flipped = np.where(np.arange(600) < 300, Y, 1 - Y)
    learner = make_learner("sklearn.ensemble:RandomForestClassifier", 2, 3, warm_start=True, n_estimators=5, window=100)
    result = run(learner, y=flipped)
    assert (result.predictions == flipped)[450:].mean() > 0.8
    assert "warm_start has no effect" in result.caveat


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("sklearn.linear_model:SGDClassifier", {"window": 100}, "partial_fit .* would ignore `window`"),
        ("sklearn.naive_bayes:GaussianNB", {"refit_every": "1d"}, "would ignore `refit_every`"),
        ("sklearn.svm:SVC", {"unlabelled": 10}, "labelled rows only"),
        ("river.naive_bayes:GaussianNB", {"window": 10}, "Unknown parameter"),
        ("boosting", {"window": "a week"}, "window is a number of labelled rows, or a duration"),
        ("boosting", {"refit_every": "0d"}, "longer than 0d"),
        ("boosting", {"window": 0.5}, "whole number"),
    ],
)
def test_useless_options_are_refused(method, params, message):
    with pytest.raises(UserError, match=message):
        make_learner(method, 2, 3, **params)


def test_a_semi_supervised_estimator_gets_the_unlabelled_rows():
    y = hide(Y[:300], 0.1)
    learner = make_learner("sklearn.semi_supervised:LabelSpreading", 2, 3, gamma=2)
    learner.learn(X[:300], y)
    learner.predict(X[300:])
    assert np.allclose(learner.predict_proba(X[300:]), LabelSpreading(gamma=2).fit(X[:300], y).predict_proba(X[300:]))


def test_unlabelled_rows_are_bounded_refresh_the_model_and_give_way_to_their_late_labels():
    learner = make_learner("sklearn.semi_supervised:LabelSpreading", 2, 3, unlabelled=40)
    learner.learn(X[:10], Y[:10])
    learner.learn(X[10:200], np.full(190, -1))
    assert np.array_equal(learner.model.X_, X[[*range(10), *range(160, 200)]])
    learner.reveal(X[190:200], Y[190:200], np.arange(190, 200))
    assert np.array_equal(learner.model.X_, X[[*range(10), *range(190, 200), *range(160, 190)]])


def test_memory_is_bounded_by_the_window():
    def size(rows):
        learner = make_learner(Recorder, 2, 3, window="1d", refit_every="1d")
        run(learner, np.tile(X, (5, 1))[:rows], np.arange(rows) % 2)
        return len(pickle.dumps(learner))

    assert size(3000) < 2 * size(300)


def test_undefined_probabilities_are_a_caveat():
    constant = np.column_stack([X[:100, :2], np.ones(100)])
    assert (
        "no valid probabilities" in run(make_learner("sklearn.naive_bayes:GaussianNB", 2, 3), constant, Y[:100]).caveat
    )


def test_a_pickled_window_carries_on():
    learner = make_learner("sklearn.tree:DecisionTreeClassifier", 2, 3, window=100)
    step_through(learner, X[:230], Y[:230], 10)
    twin = pickle.loads(pickle.dumps(learner))
    assert np.array_equal(step_through(learner, X[230:], Y[230:], 10), step_through(twin, X[230:], Y[230:], 10))
