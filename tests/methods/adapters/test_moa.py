"""The adapter against CapyMOA's own results. These need the extra `moa` and Java; .ci/run has both."""

import importlib.util
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from made_runs import made
from support import hide, step_through

from driftstudy import Declined, UserError, check, make_learner
from driftstudy.evaluation.scoring import score
from driftstudy.methods.loading import accepts, load_class
from driftstudy.metrics.registry import METRICS

pytestmark = pytest.mark.skipif(
    not (importlib.util.find_spec("capymoa") and shutil.which("java")), reason="needs the extra moa, and Java"
)
ARF, SLEADE = "capymoa.classifier:AdaptiveRandomForestClassifier", "capymoa.ssl:SLEADE"
SRP, BAGGING = "capymoa.classifier:StreamingRandomPatches", "capymoa.classifier:LeveragingBagging"
SAM = "capymoa.classifier:SAMkNN"

RNG = np.random.default_rng(0)
ROWS, LEVELS = 500, RNG.integers(0, 4, 500)
NUMBERS = RNG.normal(size=(ROWS, 2)).round(3)
Y = np.where(LEVELS == 2, 2, (NUMBERS.sum(axis=1) > 0) ^ (np.arange(ROWS) > 250))
X = np.column_stack([NUMBERS[:, 0], np.eye(4)[LEVELS], NUMBERS[:, 1]])


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # CapyMOA's evaluation package makes a folder for data sets.


def arff_stream():
    from capymoa.stream import ARFFStream

    header = "@relation r\n@attribute p numeric\n@attribute c {a,b,c,d}\n@attribute q numeric\n@attribute y {u,v,w}\n"
    rows = (f"{p},{'abcd'[c]},{q},{'uvw'[y]}\n" for (p, q), c, y in zip(NUMBERS, LEVELS, Y, strict=True))
    Path("rows.arff").write_text(header + "@data\n" + "".join(rows))
    return ARFFStream("rows.arff")


def ours(method, y=Y, seed=7, **params):
    learner, probabilities = make_learner(method, 3, 6, seed, categories=((1, 5),), **params), np.empty((ROWS, 3))
    return learner.run_steps(X, y, np.arange(ROWS + 1), probabilities), probabilities


def small(method):
    return {"ensemble_size": 4} if accepts(load_class(method), "ensemble_size") else {}


@pytest.mark.parametrize("method", [ARF, SRP, BAGGING, SAM, SLEADE])
def test_predictions_equal_capymoas_own_evaluation_of_an_arff_file(method):
    cls = load_class(method)
    from capymoa.evaluation import prequential_evaluation

    stream = arff_stream()
    model = cls(schema=stream.get_schema(), random_seed=7, **small(method))
    theirs = prequential_evaluation(stream, model, store_predictions=True, optimise=False).predictions()
    answered = [row for row, code in enumerate(theirs) if code is not None and code >= 0]
    assert len(answered) > 0.9 * ROWS  # MOA abstains now and then, above all at the start.
    assert ours(method, **small(method))[0][answered].tolist() == [theirs[row] for row in answered]


def test_sleade_gets_the_unlabelled_rows_and_gives_its_own_probabilities():
    cls, y = load_class(SLEADE), hide(Y, 0.2)
    from capymoa.core import Instance

    def direct(unlabelled):
        stream, beliefs = arff_stream(), []
        model = cls(stream.get_schema(), 7, ensemble_size=4)
        for instance, label in zip(stream, y, strict=True):
            hidden = Instance.from_array(stream.get_schema(), instance.x)
            beliefs.append(model.predict_proba(hidden))
            if label >= 0:
                model.train(instance)
            elif unlabelled:
                model.train_on_unlabeled(hidden)
        return np.array([np.full(3, np.nan) if belief is None else belief for belief in beliefs])

    probabilities, theirs, supervised = ours(SLEADE, y, ensemble_size=4)[1], direct(True), direct(False)
    answered = ~np.isnan(theirs + supervised).any(axis=1)
    assert answered.mean() > 0.8
    assert np.allclose(probabilities[answered], theirs[answered])
    assert not np.allclose(probabilities[answered], supervised[answered])


def test_sam_knn_learns_nothing_from_rows_that_it_only_predicts():
    y = hide(Y, 0.6)
    known = np.flatnonzero(y >= 0)
    alone = make_learner(SAM, 3, 6, 7, categories=((1, 5),)).run_steps(X[known], y[known], np.arange(len(known) + 1))
    assert ours(SAM, y)[0][known].tolist() == alone.tolist()


@pytest.mark.parametrize(
    ("method", "seed", "documented"),
    [(ARF, 1, 87.9), (SRP, 0, 89.7), (BAGGING, 1, 87.4), (SAM, 1, 78.6), (SLEADE, 0, 90.2)],
)
def test_the_accuracies_in_capymoas_documentation(method, seed, documented):
    """Each class's example scores the first 1,000 rows of Electricity, without date and day, at its default seed."""
    path = Path(os.environ.get("DRIFTSTUDY_DATA", "."), "elecNorm.arff.gz")
    if not path.is_file():
        pytest.skip(f"{path.name} is not in DRIFTSTUDY_DATA")
    table = pd.read_csv(path, comment="@", header=None, nrows=1000)
    x, y = table.iloc[:, 2:8].to_numpy(float), (table[8] == "UP").to_numpy(int)
    learner, right = make_learner(method, 2, 6, seed), 0
    from capymoa.core import Instance

    for row, label in zip(x[:, None], y[:, None], strict=True):
        # CapyMOA scores an abstention as class 0, where the adapter guesses the commonest class.
        answers = method == SAM or learner.model.predict(Instance.from_array(learner._schema, row[0])) is not None
        right += (learner.predict(row)[0] if answers else 0) == label[0]
        learner.learn(row, label)
    assert right / 10 == pytest.approx(documented)


def test_seeds_nominal_columns_and_nested_parts_have_effect():
    usual = ours(ARF, ensemble_size=4)[1]
    assert np.array_equal(usual, ours(ARF, ensemble_size=4)[1])
    assert not np.allclose(usual, ours(ARF, seed=2**32 - 1, ensemble_size=4)[1])
    assert not np.allclose(usual, ours(ARF, ensemble_size=4, nominal=False)[1])
    detector = {"drift_detection_method": "capymoa.drift.detectors:ADWIN", "drift_detection_method.delta": 0.9}
    assert not np.allclose(usual, ours(ARF, ensemble_size=4, **detector)[1])


def test_sleade_says_that_its_seed_does_nothing_before_a_drift():
    assert np.array_equal(*(ours(SLEADE, seed=seed, ensemble_size=3)[1][:250] for seed in (1, 2)))
    assert "alike under every seed" in make_learner(SLEADE, 2, 2).caveat
    assert not make_learner(ARF, 2, 2).caveat


def test_an_unseen_level_is_a_gap():
    learner = make_learner(ARF, 3, 6, categories=((1, 5),), ensemble_size=2)
    rows = learner._rows(np.array([[7.0, 0, 0, 1, 0, 8], [7.0, 0, 0, 0, 0, 8]]))
    np.testing.assert_array_equal(rows, [[7, 2, 8], [7, np.nan, 8]])


def test_a_model_that_answers_with_a_matrix_of_two_classes_runs_or_declines():
    """CapyMOA's OSNN answers so. It needs PyTorch, so this stands in."""
    load_class(ARF)
    from capymoa.base import ClassifierSSL

    class Matrix(ClassifierSSL):
        labels = 0

        def train(self, instance):
            self.labels += 1

        def train_on_unlabeled(self, instance):
            pass

        def predict_proba(self, instance):
            return np.array([[0.25, 0.75]]) if self.labels else None

        def predict(self, instance):
            return 1 if self.labels else None

    probabilities = np.empty((3, 2))
    assert make_learner(Matrix, 2, 2).run_steps(NUMBERS[:3], Y[:3] % 2, np.arange(4), probabilities).tolist() == [
        0,
        1,
        1,
    ]
    assert probabilities[1:].tolist() == [[0.25, 0.75]] * 2
    with pytest.raises(Declined, match="2 classes, not 3"):
        ours(Matrix)


def test_every_listed_classifier_runs_or_is_refused_with_the_reason():
    load_class(ARF)
    refused = {}
    for module in ("capymoa.classifier", "capymoa.ssl"):
        for name in importlib.import_module(module).__all__:
            try:
                method = f"{module}:{name}"
                learner = make_learner(method, 2, 2, **small(method))
                assert set(learner.run_steps(NUMBERS[:20], Y[:20] % 2, np.arange(21))) <= {0, 1}
            except UserError as error:
                refused[name] = str(error)
    assert all("PyTorch" in reason for reason in refused.values()), refused


def test_the_battery_passes():
    assert [outcome for outcome in check(SLEADE, ensemble_size=2) if not outcome.passed] == []


def test_a_pickled_forest_carries_on_and_one_that_moa_cannot_save_says_so():
    learner = make_learner(ARF, 3, 6, ensemble_size=4)
    learner.learn(X[:200], Y[:200])
    twin = pickle.loads(pickle.dumps(learner))
    assert np.array_equal(*(each.run_steps(X, Y, np.arange(ROWS + 1)) for each in (learner, twin)))
    patches = make_learner(SRP, 3, 6, ensemble_size=4)
    patches.learn(X[:10], Y[:10])
    with pytest.raises(UserError, match="cannot save or copy"):
        pickle.dumps(patches)


def evaluate_in_a_new_process(**environment):
    command = [sys.executable, "-m", "driftstudy", "evaluate", "rows.csv", "--method", "capymoa.classifier:NaiveBayes"]
    pd.DataFrame(NUMBERS).assign(y=Y).to_csv("rows.csv", index=False)
    inherited = {name: value for name, value in os.environ.items() if name != "JAVA_HOME"}
    return subprocess.run(command, capture_output=True, text=True, env=inherited | environment)


def test_without_java_the_message_says_what_to_install():
    done = evaluate_in_a_new_process(PATH="")
    assert done.returncode == 2
    assert "Install a Java runtime" in done.stderr
    assert "Traceback" not in done.stderr


def test_javas_heap_is_what_the_job_leaves():
    program = (
        "import driftstudy, jpype; driftstudy.make_learner('capymoa.classifier:NaiveBayes', 2, 2);"
        "print(jpype.JClass('java.lang.Runtime').getRuntime().maxMemory() // 2**20)"
    )
    heap = subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"DRIFTSTUDY_MEM_MB": "1000"})
    assert 300 < int(heap) <= 350


def test_a_folder_named_moa_does_no_harm():
    Path("moa").mkdir()
    done = evaluate_in_a_new_process()
    assert done.returncode == 0, done.stderr


def test_alarms_are_scored_as_capymoa_scores_them():
    load_class(ARF)
    from capymoa.drift.eval_detector import EvaluateDriftDetector

    rng, names = np.random.default_rng(0), ("detection_delay", "false_alarms", "missed_drifts")
    for _ in range(200):
        drifts, widths = (1000, 1800, 3000), tuple(2 * rng.integers(0, 200, 3) * rng.integers(2))
        alarms, within = np.unique(rng.integers(1, 4000, rng.integers(1, 12))), int(rng.integers(1, 900))
        run, stream = made(
            np.arange(4000) % 2, np.zeros(4000), drifts=drifts, drift_widths=widths, detect_within=within
        )
        ours = score(replace(run, alarms=alarms), stream, [METRICS[name] for name in names]).values
        spans = [(drift - width // 2, drift + width // 2) for drift, width in zip(drifts, widths, strict=True)]
        theirs = EvaluateDriftDetector(within).calc_performance(np.array(spans), alarms, 4000)
        assert list(ours.values()) == [None if np.isnan(theirs.mdt) else theirs.mdt, theirs.fp, theirs.fn]


def test_capymoas_detector_resets_a_model():
    flipped = (np.arange(1000) >= 500).astype(int)
    learner = make_learner("reset_on_drift", 2, 1, model="majority", detector="capymoa.drift.detectors:ADWIN")
    step_through(learner, np.zeros((1000, 1)), flipped)
    (alarm,) = learner.alarms()
    assert 500 <= alarm < 550
