"""Only missing runs are computed, through real Snakemake."""

import os
import shutil
import zipfile

import pandas as pd
import pytest
from small_studies import SIGNS, runs_since_asked, scores, signed, write_signs
from support import ROOT, snakemake, write_study

from driftstudy.base.array_files import stored_facts

TUNED = {"name": "mine", "method": "mine.py:Signed", "tune": {"note": {"uniform": [0, 1]}}}
SWEEP = {"name": "notes", "method": "mine", "parameter": "note", "values": [1, 2], "labels": "given"}
STUDY = {"streams": [SIGNS], "labels": ["given"], "replicates": 2, "methods": [TUNED], "sweeps": [SWEEP]}
STUDY |= {"tuning": {"trials": 3}}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "mine.py").write_text(signed(first_step="exec(open('fate.txt').read())"))
    (folder / "fate.txt").write_text("")
    write_signs(folder)
    assert computed(folder) == 3 + 2 + 2 * 2
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def computed(folder, status=0, **changes):
    write_study(folder, **STUDY | changes)
    snakemake(folder, "scores", status=status, env=os.environ | {"PYTHONPATH": str(folder / "src")})
    return runs_since_asked(folder)


def test_a_study_that_grows_computes_only_what_is_new_and_shrinks_by_pruning(folder, cli, monkeypatch):
    before = scores(folder)
    grown = {"replicates": 3, "labels": ["given", "uniform:0.5"], "sweeps": [SWEEP | {"values": [1, 2, 3]}]}
    new_trials, new_runs, new_swept = 3, 2 * 3 - 2, 3 * 3 - 2 * 2
    assert computed(folder, **grown) == new_trials + new_runs + new_swept
    pd.testing.assert_frame_equal(
        scores(folder).query("labels == 'given' and replicate < 2").reset_index(drop=True), before
    )
    assert len(list(folder.glob("results/s/runs/*"))) == 3, "one file for each of the tuning, the method and the sweep"

    monkeypatch.chdir(folder)
    write_study(folder, **STUDY)
    assert "not up to date" in cli("prune", "study.yaml").stderr
    assert computed(folder) == 0
    assert "Would delete 12 run(s)" in cli("prune", "study.yaml", "--dry-run").stdout
    assert "Deleted 12 run(s)" in cli("prune", "study.yaml").stdout
    assert computed(folder, replicates=3) == 1 + 2


def test_comments_docstrings_and_new_metrics_rerun_no_learner(folder):
    for path in (folder / "mine.py", folder / "src/driftstudy/evaluation/driver.py"):
        path.write_text(f'"""Another docstring."""\n# A comment.\n{path.read_text()}')
    registry = folder / "src/driftstudy/metrics/registry.py"
    registry.write_text(registry.read_text() + "\nA_FURTHER_LINE = 1\n")
    (folder / "own.py").write_text("def wrong(truth, predictions):\n    return float((truth != predictions).sum())\n")
    assert computed(folder, own_metrics=[{"function": "own.py:wrong", "higher_is_better": False}]) == 0
    assert scores(folder)["wrong"].tolist() == [0, 0]


def test_a_killed_job_is_named_and_resumes_after_its_last_finished_run(folder):
    fate = (
        "import os\nif os.path.exists('ran.txt') and len(open('ran.txt').read().split()) == 2: os.kill(os.getpid(), 9)"
    )
    (folder / "fate.txt").write_text(fate)
    assert computed(folder, status=1, replicates=7, sweeps=[]) == 2
    (folder / "fate.txt").write_text("")
    assert computed(folder, replicates=7, sweeps=[]) == 7 - 2 - 2


def test_the_stored_predictions_are_those_behind_the_scores(folder, cli, monkeypatch):
    monkeypatch.chdir(folder)
    assert cli("predictions", "study.yaml", "--out", "p.csv", "--replicate", 1).returncode == 0
    assert pd.read_csv("p.csv")["prediction"].tolist() == pd.read_csv("signs.csv")["y"].tolist()
    assert "would overwrite the data" in cli("predictions", "study.yaml", "--out", "signs.csv").stderr
    assert runs_since_asked(folder) == 0


def test_a_sweep_of_the_decision_rule_reruns_no_learner(folder):
    rules = {"name": "rules", "method": "mine", "parameter": "decide", "values": ["own", 0.5]}
    assert computed(folder, sweeps=[SWEEP, rules]) == 0
    swept = pd.read_csv(folder / "results/s/sweeps.csv").query("sweep == 'rules' and replicate == 0")
    assert swept["setting"].tolist() == ["own", "0.5"]
    assert swept["accuracy"].iloc[0] == 100
    assert "`decide: 0.5` needs probabilities" in swept["declined"].iloc[1]


def test_the_runs_of_a_store_that_was_cut_short_are_computed_again(folder, cli, monkeypatch):
    (store,) = folder.glob("results/s/runs/notes_on_*.zip")
    store.write_bytes(store.read_bytes()[:-100])
    monkeypatch.chdir(folder)
    assert "not up to date" in cli("prune", "study.yaml").stderr
    assert computed(folder) == 2 * 2


def test_one_damaged_run_is_named_and_alone_computed_again(folder, cli, monkeypatch):
    (source,) = stored_facts(next(folder.glob("results/s/work/collect/*")))
    store = folder / "results/s/runs" / source["shelf"]
    with zipfile.ZipFile(store) as packed:
        run = packed.read(next(name for name in packed.namelist() if name.endswith(".npz")))
    store.write_bytes(store.read_bytes().replace(run, bytes(len(run))))
    monkeypatch.chdir(folder)
    assert f"{store.name} is damaged" in cli("predictions", "study.yaml", "--out", "p.csv").stderr
    shutil.rmtree(folder / "results/s/work/score")
    shutil.rmtree(folder / "results/s/work/collect")
    assert computed(folder, status=1) == 0, "scoring finds the damage"
    assert computed(folder) == 1
