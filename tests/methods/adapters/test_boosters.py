"""XGBoost, LightGBM and CatBoost against their own fits. Each is skipped where it is absent; .ci/run has all three."""

import pickle
from pkgutil import resolve_name

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from driftstudy import UserError, make_learner

pytestmark = pytest.mark.filterwarnings("error")
XGBOOST, LIGHTGBM, CATBOOST = "xgboost:XGBClassifier", "lightgbm:LGBMClassifier", "catboost:CatBoostClassifier"
RANDOMISED = {
    XGBOOST: {"n_estimators": 4, "subsample": 0.5},
    LIGHTGBM: {"n_estimators": 4, "subsample": 0.5, "subsample_freq": 1, "min_child_samples": 5},
    CATBOOST: {"iterations": 4},
}
MANY_CLASSES = {
    XGBOOST: {"objective": "multi:softprob", "num_class": 3},
    LIGHTGBM: {"objective": "multiclass", "num_class": 3},
    CATBOOST: {"loss_function": "MultiClass"},
}
THREADS = {XGBOOST: "n_jobs", LIGHTGBM: "n_jobs", CATBOOST: "thread_count"}
X = np.random.default_rng(0).normal(size=(300, 3))
Y = np.digitize(X[:, 0], [-0.5, 0.5])


@pytest.fixture(params=RANDOMISED)
def method(request, tmp_path, monkeypatch):
    pytest.importorskip(request.param.partition(":")[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    return request.param


def trained(method, y=Y, n_classes=3, seed=1, **params):
    learner = make_learner(method, n_classes, 3, seed, **params)
    learner.learn(X[:200], y[:200])
    return learner


@pytest.mark.parametrize("n_classes", [2, 3])
def test_it_gives_its_own_answers_in_silence_and_leaves_no_file(method, n_classes, tmp_path, capfd):
    y = Y.clip(0, n_classes - 1)
    learner = pickle.loads(pickle.dumps(trained(method, y, n_classes, random_state=3, **RANDOMISED[method])))
    predictions, probabilities = learner.predict(X[200:]), learner.predict_proba(X[200:])
    assert (capfd.readouterr().out, list(tmp_path.iterdir())) == ("", [])
    peer = resolve_name(method)(random_state=3, **{THREADS[method]: 1}, **RANDOMISED[method]).fit(X[:200], y[:200])
    assert np.array_equal(predictions, peer.predict(X[200:]).ravel())
    assert probabilities == pytest.approx(peer.predict_proba(X[200:]), abs=1e-6)


@pytest.mark.parametrize("stated", [False, True], ids=["its own objective", "an objective of many classes"])
@pytest.mark.parametrize("absent", [0, 1])
def test_a_class_may_be_absent_from_the_window(method, absent, stated):
    y = np.where(X[:, 0] > 0, 2, 1 - absent)
    learner = trained(method, y, **RANDOMISED[method], **(MANY_CLASSES[method] if stated else {}))
    predictions, probabilities = learner.predict(X[200:]), learner.predict_proba(X[200:])
    assert np.mean(predictions == y[200:]) > 0.9
    assert np.array_equal(probabilities.argmax(axis=1), predictions)
    assert not probabilities[:, absent].any()


def test_it_learns_from_the_first_labels_on(method):
    learner = make_learner(method, 3, 3, **RANDOMISED[method])
    assert np.mean(learner.run_steps(X, Y, np.arange(301))[150:] == Y[150:]) > 0.8
    assert not learner.caveat


@pytest.mark.parametrize("form", ["name", "object", "pipeline"])
def test_it_follows_the_runs_seed(method, form):
    given, params = method, RANDOMISED[method]
    if form != "name":
        given, params = resolve_name(method)(**params), {}
    if form == "pipeline":
        given = make_pipeline(StandardScaler(), given)
    first, again, other = (trained(given, seed=seed, **params).predict_proba(X) for seed in (2**32 - 1, 2**32 - 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_it_keeps_to_the_threads_that_it_is_given(method):
    name = THREADS[method]
    assert make_learner(method, 2, 3).model.get_params()[name] == 1
    assert make_learner(method, 2, 3, **{name: 2}).model.get_params()[name] == 2


def test_a_misspelt_parameter_is_refused_and_an_alias_is_not(method):
    with pytest.raises(UserError, match="Did you mean 'max_depth'"):
        make_learner(method, 2, 3, max_detph=2)
    with pytest.raises(UserError, match="Did you mean 'window'"):
        make_learner(method, 2, 3, widow=5)
    assert make_learner(method, 2, 3, eta=0.2).model.get_params()["eta"] == 0.2


def test_a_wrong_value_stops_the_first_fit(method):
    learner = make_learner(method, 2, 3, objective="nonsense")
    with pytest.raises(Exception, match="nonsense"):
        learner.learn(X[:6], np.arange(6) % 2)


def test_a_regressor_is_refused(method):
    with pytest.raises(UserError, match="not a classifier"):
        make_learner(method.replace("Classifier", "Regressor"), 2, 3)
