"""What reruns and what does not, through real Snakemake."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, snakemake, write_study

from driftstudy import evaluate

LEARNER = """
import numpy as np
from helper import ANSWER

class Mine:
    def __init__(self, low=0, high=0):
        self.answer = ANSWER * (high > low)

    def predict(self, X):
        return np.full(len(X), self.answer)

    def learn(self, X, y): ...
"""
MINE = {"name": "mine", "method": "mine.py:Mine", "params": {"low": 1, "high": 2}}
SMALL = {"name": "small", "generator": "sine", "concepts": [1, 2], "rows_per_concept": 200}
STUDY = {
    "streams": [SMALL, {"name": "own", "file": "own.csv"}],
    "labels": "uniform:0.5",
    "methods": ["majority", MINE],
    "figures": [{"name": "curves", "kind": "curves", "stream": "small"}],
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A finished study, run from a copy of the source that tests may edit."""
    folder = tmp_path_factory.mktemp("finished")
    shutil.copytree(ROOT / "src", folder / "src", ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "mine.py").write_text(LEARNER)
    (folder / "helper.py").write_text("ANSWER = 1\n")
    (folder / "own.csv").write_text("x,y\n" + "1,a\n2,b\n3,b\n4,b\n" * 25)
    write_study(folder, **STUDY)
    assert "Results are in results/s" in run(folder)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def run(folder, *arguments, **options):
    return snakemake(folder, *arguments, env=os.environ | {"PYTHONPATH": str(folder / "src")}, **options)


def planned(folder):
    """The streams and runs that Snakemake would make."""
    printed = run(folder, "--dry-run")
    return sorted(
        re.findall(r"^    output: results/s/work/(?:run|stream)/(\S+)-\w{12}-\d+\.npz$", printed, re.MULTILINE)
    )


def edit(path, old, new):
    """Keeps the file's time, so that only its content can trigger a rerun."""
    before, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_a_second_run_does_nothing_even_after_a_touch_and_a_move(folder):
    for name in ("mine.py", "own.csv", "study.yaml"):
        (folder / name).touch()
    assert "Nothing to be done" in run(folder)


def test_snakemakes_own_report_holds_every_table_and_figure(folder):
    run(folder, "--report", "report.zip")
    made = {path.name for path in (*folder.glob("results/s/tables/*.csv"), *folder.glob("results/s/figures/*.png"))}
    assert {Path(name).suffix for name in made} == {".csv", ".png"}
    with zipfile.ZipFile(folder / "report.zip") as report:
        assert {Path(name).name for name in report.namelist()} > made | {"paper.pdf"}


def test_a_study_gives_the_numbers_of_evaluate(finished):
    scores = pd.read_csv(finished / "results/s/scores.csv").query("method == 'majority'")
    direct = evaluate([SMALL, finished / "own.csv"], "majority", "uniform:0.5")
    assert list(scores) == list(direct)
    assert scores["prequential_accuracy"].tolist() == pytest.approx(direct["prequential_accuracy"].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("helper.py", "1", "0", ["mine_on_own", "mine_on_small"]),
        ("src/driftstudy/methods/floors.py", "memory = 1.0", "memory = 0.9", ["majority_on_own", "majority_on_small"]),
        ("study.yaml", "high: 2\n    low: 1", "high: 1\n    low: 2", ["mine_on_own", "mine_on_small"]),
        ("own.csv", "2,b", "2,a", ["majority_on_own", "mine_on_own", "own"]),
        ("study.yaml", "- majority", "- dp\n- majority", ["dp_on_own", "dp_on_small"]),
        ("study.yaml", "streams:", "streams:\n- sea1", ["majority_on_sea1", "mine_on_sea1", "sea1"]),
    ],
    ids=["a user's source", "our source", "swapped settings", "a data file", "a new method", "a new stream"],
)
def test_only_the_affected_work_reruns(folder, file, old, new, expected):
    edit(folder / file, old, new)
    assert planned(folder) == expected


def test_restyling_or_a_new_metric_or_another_methods_source_reruns_no_learner(folder):
    for package in ("reporting/figures", "methods/osnn"):
        for path in folder.glob(f"src/driftstudy/{package}/*.py"):
            path.write_text(f"{path.read_text()}\nA_FURTHER_LINE = 1\n")
    write_study(folder, **STUDY, fading=0.99)
    assert set(re.findall(r"^(?:local)?rule (\w+):", run(folder, "--dry-run"), re.MULTILINE)) == {
        *("score", "scores", "rank", "tables", "figures", "paper", "report", "all")
    }


def test_results_without_metadata_are_not_mistaken_for_current(folder):
    for high, accuracy in ((0, 25), (2, 75)):  # Changed, and then back to settings whose runs are still there.
        shutil.rmtree(folder / ".snakemake")
        write_study(folder, **STUDY | {"methods": ["majority", MINE | {"params": {"low": 1, "high": high}}]})
        log = run(folder, "scores")
        assert pd.read_csv(folder / "results/s/scores.csv")["accuracy"].iloc[-1] == accuracy
    assert "rule score" in log
    assert "rule run:" not in log


def test_an_edit_to_a_kernel_in_another_file_is_never_hidden_by_the_cache(folder):
    methods = folder / "src/driftstudy/methods"
    (methods / "inner.py").write_text(
        "from driftstudy.base.compiled import kernel\n@kernel\ndef answer():\n    return 1\n"
    )
    (methods / "outer.py").write_text(
        "from driftstudy.base.compiled import compiled\nfrom driftstudy.methods.inner import answer\n"
        "@compiled\ndef cached():\n    return answer()\n"
        "class Outer:\n    def predict(self, X):\n        return [cached()]\n    def learn(self, X, y): ...\n"
    )
    write_study(folder, streams=STUDY["streams"][1:], labels="uniform:0.5", methods=["driftstudy.methods.outer:Outer"])
    accuracies = []
    for answer in (1, 0):
        edit(methods / "inner.py", "return 1", f"return {answer}")
        shutil.rmtree(methods / "__pycache__", ignore_errors=True)  # Python's own cache goes by size and time.
        run(folder, "scores")
        accuracies.append(pd.read_csv(folder / "results/s/scores.csv")["accuracy"].item())
        if answer:
            code = "from driftstudy.methods.outer import cached; cached(); print(sum(cached.stats.cache_hits.values()))"
            assert subprocess.check_output([sys.executable, "-c", code], cwd=folder / "src", text=True).strip() == "1"
    assert accuracies == [75, 25]


def test_an_archive_rebuilds_the_reports_without_data_or_learners_and_can_be_verified(folder, cli, monkeypatch):
    run(folder, "archive")
    monkeypatch.chdir(folder)
    assert cli("verify", "study.yaml").stdout.count("yes") == 4
    edit(folder / "own.csv", "1,a\n2,b\n3,b\n4,b\n" * 9, "")
    edit(folder / "own.csv", "1,a\n2,b\n3,b\n4,b\n" * 9, "1,a\n" * 36)
    assert cli("verify", "study.yaml").returncode == 1
    for name in ("own.csv", "mine.py"):
        (folder / name).unlink()
    assert "from archived scores" in run(folder, "--config", "from_archive=true")
    rebuilt = folder / "results/s-archived"
    assert (rebuilt / "ranks.csv").read_text() == (folder / "results/s/ranks.csv").read_text()
    assert "rebuilt from archived scores" in (rebuilt / "report.html").read_text()
