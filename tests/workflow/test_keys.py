"""What the keys that shape a study's runs do to its scores. One study, through real Snakemake."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import run_in_process, snakemake, write_study

from driftstudy import evaluate, read_stream

PROBE = """
import os
import numpy as np
from threadpoolctl import threadpool_info

class Probe:
    '''Always answers `answer`, or the opposite if `flip`. With `echo`, it answers the last label that it was given.'''

    def __init__(self, answer=0, flip=False, echo=False):
        self.answer, self.echo = answer ^ flip, echo

    def predict(self, X):
        return np.full(len(X), self.answer)

    def learn(self, X, y):
        if self.echo and (y >= 0).any():
            self.answer = y[y >= 0][-1]

class Greedy(Probe):
    def learn(self, X, y):
        threads = {pool["num_threads"] for pool in threadpool_info()}
        self.caveat = f"{threads} threads, {os.environ['DRIFTSTUDY_MEM_MB']} MB"
"""
SEA = {"name": "sea", "generator": "sea", "concepts": [1, 2], "rows_per_concept": 400}
MOVING = {"name": "moving", "steps": 3, "clusters": [{"label": c, "path": [[x, 0]]} for x, c in enumerate("ab")]}
RUNS = {"name": "runs", "file": "runs.csv", "score_from": 40, "batch": 1}
ON_RUNS = {"method": "probe.py:Probe", "streams": ["runs"], "labels": "given"}
CHOICE = {"answer": {"choice": [0, 1]}}
STUDY = {
    "streams": [SEA, MOVING, RUNS, RUNS | {"name": "twin"}],
    "labels": "nonuniform:0.2",
    "delays": [0, 3],
    "batch": 7,
    "replicates": 2,
    "tuning": {"trials": 8, "metric": "accuracy"},
    "methods": [
        {"name": "ozabag", "streams": ["sea"]},
        {"name": "majority", "streams": ["moving"], "labels": "given"},
        {"name": "echo", **ON_RUNS, "params": {"echo": True}},
        {"name": "fixed", **ON_RUNS, "streams": ["runs", "twin"], "per_stream": {"twin": {"params": {"answer": 1}}}},
        {"name": "tuned", **ON_RUNS, "tune": CHOICE},
        {"name": "misled", **ON_RUNS, "tune": CHOICE, "tune_params": {"flip": True}},
        {"name": "greedy", **ON_RUNS, "method": "probe.py:Greedy", "threads": 2, "resources": {"mem_mb": 77, "gpu": 1}},
    ],
    "extra_runs": [{"labels": "uniform:0.5", "streams": "runs", "methods": "fixed", "replicates": 1}],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    (folder / "probe.py").write_text(PROBE)
    (folder / "runs.csv").write_text("x,y\n" + ("1,a\n" * 5 + "2,b\n" * 15) * 10)
    write_study(folder, **STUDY)
    snakemake(folder, "scores")
    return folder / "results/s"


def column(results, name, query):
    return pd.read_csv(results / "scores.csv").query(query)[name].tolist()


def test_a_study_and_evaluate_agree_on_a_seeded_ensemble_under_nonuniform_late_labels_in_batches(results):
    study = pd.read_csv(results / "scores.csv").query("method == 'ozabag' and delay == 3")
    direct = evaluate(SEA, "ozabag", "nonuniform:0.2+delay:3", replicates=2, batch=7)
    numbers = direct.select_dtypes("number").columns.drop("seconds")
    assert study["accuracy"].nunique() == 2
    np.testing.assert_allclose(study[numbers].astype(float), direct[numbers], atol=1e-4)


def test_a_methods_own_labels_keep_the_studys_delays(results):
    # In each 20 rows the class changes twice, and the echo is wrong until the first new label comes.
    assert column(results, "accuracy", "method == 'echo' and replicate == 0") == [
        100 * (1 - 2 / 20),
        100 * (1 - 8 / 20),
    ]


def test_per_stream_parameters_hold_on_that_stream_alone(results):
    assert column(results, "accuracy", "method == 'fixed' and labels == 'given' and replicate == 0") == [25, 75]


def test_extra_runs_go_to_their_streams_methods_and_replicates_alone(results):
    extra = pd.read_csv(results / "scores.csv").query("labels == 'uniform:0.5'")
    assert extra[["stream", "method", "replicate"]].to_numpy().tolist() == [["runs", "fixed", 0]]


def test_tune_params_hold_while_tuning_and_not_after(results):
    chosen = pd.read_csv(results / "tuning.csv").query("labels == 'given'").set_index("method")["chosen"]
    assert chosen.map(json.loads).to_dict() == {"tuned": {"answer": 1}, "misled": {"answer": 0}}
    assert set(column(results, "accuracy", "method == 'tuned'")) == {75}
    assert set(column(results, "accuracy", "method == 'misled'")) == {25}


def test_a_studys_batch_leaves_the_rows_of_moving_clusters_alone(results):
    assert json.loads((results / "provenance.json").read_text())["streams"]["moving"]["rows"] == 3 * 300


def test_a_method_gets_its_own_threads_and_memory(results):
    assert set(column(results, "caveat", "method == 'greedy'")) == {"{2} threads, 77 MB"}


def test_the_provenance_has_the_values_behind_a_methods_defaults(results):
    defaults = json.loads((results / "provenance.json").read_text())["method_defaults"]
    assert defaults["echo"] == {"answer": 0, "flip": False, "echo": False}


def test_a_logged_column_is_replayed_by_its_method_seen_by_no_other_and_named_rows_are_exported(cli):
    """The column equals the label in three rows of four, and `Peek` would copy it."""
    rows = [(f"r{row}", int(row % 2 != (row % 4 == 0)), "ny"[row % 2]) for row in range(200)]
    pd.DataFrame(rows, columns=["id", "old", "y"]).assign(x=1.0).to_csv("log.csv", index=False)
    Path("peek.py").write_text(PROBE + "\nclass Peek(Probe):\n    def predict(self, X): return X.any(axis=1) * 1\n")
    stream = {"file": "log.csv", "target": "y", "index": "id", "scaling": "standard"}
    write_study(Path(), streams=[stream], methods=[{"name": "logged", "params": {"column": "old"}}, "peek.py:Peek"])
    results = run_in_process(last="collect")
    assert column(results, "accuracy", "replicate == 0") == [75, 50]
    assert cli("predictions", "study.yaml", "--out", "p.csv", "--method", "logged").returncode == 0
    assert pd.read_csv("p.csv")["id"].tolist() == [row[0] for row in rows]


def test_runs_share_no_parameter_objects():
    from river.naive_bayes import GaussianNB

    X = np.random.default_rng(0).normal(size=(600, 8))
    stream, model = read_stream(X, X.sum(axis=1) > 0), GaussianNB()
    method = {"m": ("river.drift:DriftRetrainingClassifier", {"model": model})}
    alone, second = (
        evaluate(stream, method, labels)["accuracy"] for labels in ("uniform:0.02", ["given", "uniform:0.02"])
    )
    assert alone.iloc[0] == second.iloc[1] < second.iloc[0]
    assert not model.class_counts


def test_a_labellings_function_lies_beside_the_study_and_an_edit_to_it_reruns(tmp_path):
    (tmp_path / "sub").mkdir()
    write_study(tmp_path / "sub", streams=[SEA], methods="majority", labels="own.py:every+delay:1")
    for step, used in ((2, 400), (4, 200)):
        code = f"import numpy as np\ndef every(stream, rng): return np.arange(len(stream)) % {step} == 0\n"
        (tmp_path / "sub/own.py").write_text(code)
        snakemake(tmp_path, "scores", file="sub/study.yaml")
        assert pd.read_csv(tmp_path / "results/s/scores.csv")["labels_used"].tolist() == [used]


THRESHOLD = """
import numpy as np

class Threshold:
    def __init__(self, above=0.0):
        self.above = above

    def predict(self, X):
        return (X[:, 0] > self.above).astype(int)

    def learn(self, X, y): ...
"""


@pytest.mark.parametrize(
    ("stream", "tuning", "metric", "above"),
    [
        ({}, {}, "balanced_accuracy", 0.5),
        ({"costs": {"miss": 100, "false_alarm": 1}}, {}, "cost", 0.5),
        ({}, {"metric": "accuracy"}, "accuracy", 2),
    ],
)
def test_tuning_does_not_learn_to_overlook_a_rare_class(tmp_path, monkeypatch, stream, tuning, metric, above):
    """A quarter of the rows with x = 1 are faults, so never flagging one is the most accurate."""
    row = np.arange(400)
    log = pd.DataFrame({"x": (row % 5 == 0) * 1.0, "y": np.where(row % 20 == 0, "worn", "ok")})
    log.to_csv(tmp_path / "log.csv", index=False)
    (tmp_path / "threshold.py").write_text(THRESHOLD)
    write_study(
        tmp_path,
        streams=[{"name": "log", "file": "log.csv", "scaling": "none", "score_from": 200, **stream}],
        methods=[{"name": "t", "method": "threshold.py:Threshold", "tune": {"above": {"choice": [0.5, 2]}}}],
        tuning={"trials": 10, **tuning},
    )
    monkeypatch.chdir(tmp_path)
    (search,) = pd.read_csv(run_in_process(last="collect") / "tuning.csv").itertuples()
    assert (search.metric, json.loads(search.chosen)) == (metric, {"above": above})
