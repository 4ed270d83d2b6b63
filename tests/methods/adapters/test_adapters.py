import subprocess
import sys

import numpy as np
import pytest
from river.naive_bayes import GaussianNB
from support import hide, step_through

from driftstudy import UserError, evaluate, make_learner, read_stream

SEA = read_stream("sea1").head(600)
THREE = {
    "name": "three",
    "steps": 10,
    "batch": 60,
    "clusters": [{"label": str(i), "path": [[6 * i, 6 * (i % 2)]]} for i in range(3)],
}


def test_a_river_classifier_sees_labelled_rows_only_and_its_abstentions_count():
    y, model, expected = hide(SEA.y, 0.2), GaussianNB(), []
    for row, label in zip(SEA.X, y, strict=True):
        expected.append(model.predict_one(dict(enumerate(row))) or 0)
        if label >= 0:
            model.learn_one(dict(enumerate(row)), int(label))
    assert step_through(make_learner("river.naive_bayes:GaussianNB", 2, 3), SEA.X, y).tolist() == expected
    assert evaluate(SEA, "river.naive_bayes:GaussianNB", "uniform:0.02")["rows"].item() == 600


@pytest.mark.parametrize(
    "method",
    [
        "river.linear_model:PAClassifier",
        "sklearn.naive_bayes:GaussianNB",
        "sklearn.neighbors:KNeighborsClassifier",
        "sklearn.svm:SVC",
    ],
)
def test_library_classifiers_learn_three_classes_from_the_first_row(method):
    assert evaluate(THREE | {"scaling": "standard"}, method, "uniform:0.5", batch=1)["accuracy"].item() > 85


BAYES, LOGISTIC = "river.naive_bayes:GaussianNB", "river.linear_model:LogisticRegression"
SCALED = {"method": "river.compose:Pipeline", "params": {"steps": ["river.preprocessing:StandardScaler", BAYES]}}
BANDIT = {"metric": "river.metrics:Accuracy", "policy": "river.bandit:EpsilonGreedy", "policy.epsilon": 0.1}


@pytest.mark.parametrize(
    ("method", "params", "wrapped"),
    [
        ("river.model_selection:BanditClassifier", BANDIT | {"models": [BAYES, SCALED]}, False),
        ("river.model_selection:BanditClassifier", BANDIT | {"models": [BAYES, LOGISTIC]}, True),
        ("river.ensemble:BaggingClassifier", {"model": SCALED}, False),
        ("river.ensemble:BaggingClassifier", {"model": LOGISTIC}, True),
    ],
)
def test_a_river_model_goes_one_against_the_rest_only_if_a_member_has_two_classes(method, params, wrapped):
    assert (type(make_learner(method, 3, 2, **params).model).__name__ == "OneVsRestClassifier") == wrapped


def test_a_refitted_classifier_forgets_what_leaves_its_window():
    learner = make_learner("sklearn.tree:DecisionTreeClassifier", 2, 3, window=100, max_depth=None)
    learner.learn(SEA.X[:100], SEA.y[:100])
    learner.learn(SEA.X[:100], 1 - SEA.y[:100])
    assert np.array_equal(learner.predict(SEA.X[:100]), 1 - SEA.y[:100])


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("sklearn.linear_model:Ridge", {}, "not a classifier"),
        ("river.linear_model:LinearRegression", {}, "not a classifier"),
        ("sklearn.svm:SVC", {"kernal": "rbf"}, "Did you mean 'kernel'"),
        ("sklearn.svm:SVM", {}, "Did you mean 'SVR'|Did you mean 'SVC'"),
        ("no_such_package:Model", {}, "Install that package"),
    ],
)
def test_mistakes_are_named(method, params, message):
    with pytest.raises(UserError, match=message):
        make_learner(method, 2, 3, **params)


def test_river_gives_its_probabilities_from_one_call_per_row():
    class Counted(GaussianNB):
        def predict_proba_one(self, x):
            calls.append(x)
            return super().predict_proba_one(x)

    calls, model, learner = [], GaussianNB(), make_learner(Counted, 2, 3)
    learner.learn(SEA.X[:100], SEA.y[:100])
    for row, label in zip(SEA.X[:100], SEA.y[:100], strict=True):
        model.learn_one(dict(enumerate(row)), label)
    expected = [[model.predict_proba_one(dict(enumerate(row)))[code] for code in (0, 1)] for row in SEA.X[100:120]]
    learner.predict(SEA.X[100:120])
    assert np.allclose(learner.predict_proba(SEA.X[100:120]), expected)
    assert len(calls) == 20


def test_probabilities_stand_under_their_own_class_when_the_window_lacks_one():
    learner = make_learner("sklearn.neighbors:KNeighborsClassifier", 3, 1, n_neighbors=1)
    learner.learn(np.array([[0.0], [1.0]]), np.array([0, 2]))
    assert learner.predict_proba(np.array([[0.9], [0.1]])).tolist() == [[0, 0, 1], [1, 0, 0]]


def test_a_model_without_probabilities_offers_none():
    assert not hasattr(make_learner("sklearn.svm:LinearSVC", 2, 3), "predict_proba")
    pairs = make_learner("river.multiclass:OneVsOneClassifier", 3, 3, classifier="river.linear_model:PAClassifier")
    assert not hasattr(pairs, "predict_proba")


@pytest.mark.parametrize("library", ["river", "sklearn"])
def test_naive_bayes_on_counts_asks_for_no_scaling(library):
    y = np.arange(100) % 2
    counts, method = np.random.default_rng(0).poisson(2 + 8 * np.eye(2)[y]), f"{library}.naive_bayes:MultinomialNB"
    with pytest.raises(UserError, match="scaling: none"):
        evaluate(read_stream(counts, y), method)
    assert evaluate(read_stream(counts, y, scaling="none"), method)["accuracy"].item() > 90


def test_without_capymoa_the_message_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "capymoa", None)
    with pytest.raises(UserError, match=r"pip install '\.\[moa\]'"):
        make_learner("capymoa.ssl:SLEADE", 2, 3)


@pytest.mark.parametrize(("given", "expected"), [(None, "-Xmx1050m -Xss10M"), ("-Xmx9g", "-Xmx9g")])
def test_javas_heap_fits_the_job_unless_the_user_has_sized_it(monkeypatch, given, expected):
    environment = {"DRIFTSTUDY_MEM_MB": "2000"} | ({"CAPYMOA_JVM_ARGS": given} if given else {})
    monkeypatch.setattr("os.environ", environment)
    monkeypatch.setitem(sys.modules, "capymoa", None)
    with pytest.raises(UserError, match="the extra `moa`"):
        make_learner("capymoa.ssl:SLEADE", 2, 3)
    assert environment["CAPYMOA_JVM_ARGS"] == expected


def test_a_built_in_learner_imports_no_adapter():
    program = (
        "import sys; from driftstudy.methods.loading import make_learner;"
        "make_learner('driftstudy.methods.floors:Majority', {}, n_classes=2, n_features=1);"
        "print([name for name in sys.modules if 'adapters.' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
