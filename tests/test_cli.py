import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

import driftstudy
from driftstudy.methods.registry import METHODS

DATA = "when,x,kind\n3,0.1,-1\n1,0.9,=1+1\n2,0.8,\n4,0.2,-1\n"
CRASHES = """
class Crashes:
    def predict(self, X):
        print("noise")
        return 1 / 0

    def learn(self, X, y): ...
"""


def test_evaluate_prints_score_rows(cli):
    command = "evaluate SINE1 sea1 --method htnb --method dp --set dp.trees=3 --labels uniform:0.1"
    done = cli(*command.split(), "--delay", 5, "--replicates", 2, "--json")
    rows = json.loads(done.stdout)
    assert len(rows) == 8
    assert {key: rows[0][key] for key in ("stream", "labels", "method", "replicate", "rows")} == {
        "stream": "sine1",
        "labels": "uniform:0.1+delay:5",
        "method": "htnb",
        "replicate": 0,
        "rows": 12000,
    }
    assert len({row["accuracy"] for row in rows}) > 4


def test_adding_a_method_changes_no_other_number(cli):
    alone, together = (
        json.loads(
            cli("evaluate", "sine1", *methods, "--method", "ozabag", "--labels", "nonuniform:0.1", "--json").stdout
        )[-1]
        for methods in ([], ["--method", "ddd"])
    )
    assert alone | {"seconds": 0} == together | {"seconds": 0}


def test_predictions_carry_the_files_row_numbers_and_class_names(cli, tmp_path):
    (tmp_path / "d.csv").write_text(DATA)
    with pytest.warns(UserWarning, match="formula"):
        cli(*["evaluate", "d.csv", "--method", "no_change", "--read", "time=when", "--predictions", "p.csv"])
    assert (tmp_path / "p.csv").read_text() == "row,prediction\n1,-1\n2,=1+1\n0,=1+1\n3,-1\n"


def test_inspect(cli, tmp_path):
    (tmp_path / "d.csv").write_text(DATA)
    report = json.loads(cli("inspect", "d.csv", "--json").stdout)
    assert [report[key] for key in ("rows", "features", "classes", "unlabelled", "missing")] == [
        4,
        2,
        {"-1": 2, "=1+1": 1},
        1,
        0,
    ]
    assert "(no label)" in cli("inspect", "d.csv").stdout


def test_rank_reads_anyones_table(cli, tmp_path):
    rows = [
        (f"s{i}", name, f"{10 * i + lead + (i * lead) % 2 / 5}".replace(".", ","))
        for i in range(6)
        for name, lead in (("NA", 3), ("007", 0))
    ]
    pd.DataFrame(rows, columns=["stream", "method", "auc"]).to_csv(tmp_path / "s.csv", sep=";", index=False)
    assert json.loads(cli("rank", "s.csv", "--metric", "auc", "--json").stdout) == {"NA": 1, "007": 2}
    assert json.loads(cli("rank", "s.csv", "--metric", "auc", "--no-blocks", "--json").stdout) == {"NA": 1, "007": 1}
    (tmp_path / "one.csv").write_text("stream,method,prequential_accuracy\ns,a,1\ns,b,2\n")
    assert "not tested" in cli("rank", "one.csv").stdout


def test_list(cli):
    listed = json.loads(cli("list", "--json").stdout)
    assert set(listed["methods"]) == set(METHODS)
    assert listed["methods"]["osnn"]["parameters"]["centres"] == 100
    assert listed["streams"]["1CSurr"]["batch"] == 600


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate sine9 --method dp", "Did you mean"),
        ("evaluate absent.csv --method dp", "no file absent.csv"),
        ("evaluate sine1 --method osn", "Did you mean 'osnn'"),
        ("evaluate sine1 --method osnn --set centers=3", "Did you mean 'centres'"),
        ("evaluate sine1 --method osnn --set centres=-3", "centres must be a whole number"),
        ("evaluate sine1 --method dp --labels uniform:10", "at most 1"),
        ("evaluate sine1 --method dp --target y", "only to a stream with `file`"),
        ("evaluate d.csv --method dp --predictions d.csv", "overwrite the data"),
        ("evaluate UG_2C_5D --method dp", "DRIFTSTUDY_DATA"),
        ("inspect absent.csv", "There is no file"),
        ("inspect d.csv --target kinds", "Did you mean 'kind'"),
        ("rank d.csv", "column 'stream'"),
        ("check absent.py:Mine", "does not exist"),
        ("run absent.yaml", "no study file"),
    ],
)
def test_a_mistake_gets_status_2_and_one_message(cli, tmp_path, monkeypatch, command, message):
    (tmp_path / "d.csv").write_text(DATA)
    monkeypatch.setenv("DRIFTSTUDY_DATA", str(tmp_path))
    monkeypatch.setattr("driftstudy.streams.downloads.cache_folder", lambda: tmp_path)
    done = cli(*command.split())
    assert (done.returncode, done.stdout, done.stderr.count("Error:")) == (2, "", 1)
    assert message in done.stderr


def test_a_crash_is_named_and_logged_and_the_other_scores_survive(cli, tmp_path):
    (tmp_path / "mine.py").write_text(CRASHES)
    done = cli(*["evaluate", "sine1", "--method", "mine.py:Crashes", "--method", "majority", "--json"])
    assert [row["method"] for row in json.loads(done.stdout)] == ["majority"]
    assert (done.returncode, "'Crashes' failed" in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert "return 1 / 0" in (tmp_path / done.stderr.split("Log: ")[1].strip()).read_text()
    assert cli("check", "mine.py:Crashes").returncode == 1


def test_init_writes_a_learner_that_passes_and_overwrites_nothing(cli):
    assert cli("init").returncode == 0
    assert "All checks passed" in cli("check", "my_learner.py:MyLearner").stdout
    assert "would be overwritten" in cli("init").stderr


def test_help_loads_no_heavy_library():
    code = "import sys, driftstudy.cli.app; print(*{'numpy', 'numba', 'pandas', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize(("options", "limit"), [("", None), ("--max-jobs-per-timespan 5/1m", 5)])
def test_run_limits_the_rate_of_jobs_only_if_asked(cli, monkeypatch, options, limit):
    limits = []
    monkeypatch.setattr("snakemake.cli.args_to_api", lambda given, _: not limits.append(given.max_jobs_per_timespan))
    cli("run", "demo", "--full-log", *options.split())
    assert [getattr(given, "max_jobs", None) for given in limits] == [limit]


def test_a_logged_score_is_replayed_and_is_no_feature_for_the_others(cli, tmp_path):
    rng = np.random.default_rng(0)
    fraud = rng.random(1500) < 0.1
    log = pd.DataFrame({"order": [f"A{n}" for n in range(1500)], "noise": rng.random(1500)})
    log = log.assign(score=(0.3 * fraud + 0.5 * rng.random(1500)).round(4), label=np.where(fraud, "fraud", "ok"))
    log.to_csv(tmp_path / "log.csv", index=False)
    methods = ["--method", "logged", "--method", "htnb", "--set", "column=score"]
    done = cli("evaluate", "log.csv", *methods, "--read", "index=order", "--json", "--predictions", "p.csv")
    incumbent, tree = json.loads(done.stdout)
    assert incumbent["average_precision"] == pytest.approx(100 * average_precision_score(fraud, log["score"]))
    assert tree["average_precision"] < 15
    written = pd.read_csv(tmp_path / "p.csv").query("method == 'logged'")
    assert written["order"].tolist() == log["order"].tolist()
    assert (written["prediction"] == "fraud").tolist() == (log["score"] > 0.5).tolist()

    of_frame = driftstudy.evaluate({"file": log, "index": "order"}, {"logged": ("logged", {"column": "score"})})
    assert of_frame["average_precision"][0] == incumbent["average_precision"]
    with pytest.raises(driftstudy.UserError, match="does not hold apart from its features"):
        driftstudy.evaluate(driftstudy.read_stream(log, index="order"), {"logged": ("logged", {"column": "score"})})


CONFIDENT = """
import numpy as np

class Confident:
    def predict(self, X):
        return np.ones(len(X), int)

    def predict_proba(self, X):
        doubt = 1e-12 * np.exp(-X[:, 0])
        return np.column_stack([doubt, 1 - doubt])

    def learn(self, X, y): ...
"""


def test_written_probabilities_keep_a_confident_learners_order(cli, tmp_path):
    x = np.random.default_rng(0).permutation(np.linspace(0, 1, 100))
    pd.DataFrame({"x": x, "y": np.where(x > 0.8, "yes", "no")}).to_csv("log.csv", index=False)
    (tmp_path / "confident.py").write_text(CONFIDENT)
    command = "evaluate log.csv --read scaling=none --method confident.py:Confident --predictions p.csv --probabilities"
    assert cli(*command.split()).returncode == 0
    written = pd.read_csv("p.csv")
    assert written["p_yes"].argsort().tolist() == x.argsort().tolist()


def test_the_slurm_profile_names_the_extra_that_it_needs(cli, monkeypatch):
    monkeypatch.setattr("driftstudy.cli.studies.find_spec", lambda name: None)
    done = cli("run", "demo", "--profile", "slurm")
    assert (done.returncode, "pip install '.[slurm]'" in done.stderr) == (2, True)
