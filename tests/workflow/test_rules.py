"""The workflow as a user of Snakemake meets it."""

import re
import subprocess
import sys

import pytest
from small_studies import SIGNS, signed, write_signs
from support import ROOT, snakemake, write_study

from driftstudy.study.workflow.startup import lock_study, unlock_study

HOST = """
configfile: "study.yaml"

rule mine:
    input: "inner/results/s/scores.csv"
    output: touch("mine.txt")

module drift:
    snakefile: "{root}/Snakefile"
    config: config
    prefix: "inner"

use rule * from drift as drift_*
"""


@pytest.fixture
def folder(tmp_path):
    write_signs(tmp_path)
    (tmp_path / "mine.py").write_text(signed())
    write_study(tmp_path, streams=[SIGNS], methods=[{"name": "mine", "method": "mine.py:Signed"}])
    return tmp_path


@pytest.mark.parametrize(("option", "shown"), [("--dag", "method: mine"), ("--summary", "results/s/paper.pdf")])
def test_looking_neither_waits_for_a_live_run_nor_writes(folder, option, shown):
    lock_study(folder / "results/s")
    before = sorted(folder.glob("results/**/*"))
    printed = snakemake(folder, "all", option)
    unlock_study(folder / "results/s")
    assert shown in printed
    assert sorted(folder.glob("results/**/*")) == before


def test_a_dry_run_shows_files_flowing_and_what_each_method_asks_for(folder):
    neural = {"name": "neural", "method": "mine.py:Signed", "threads": 2, "resources": {"mem_mb": 8000, "queue": "gpu"}}
    write_study(folder, streams=[SIGNS], methods=["majority", neural])
    printed = snakemake(folder, "-n", "--cores", "2", "--default-resources", "queue=main")
    blocks = re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", printed, re.MULTILINE)
    jobs = {rule: dict(line.strip().split(": ", 1) for line in lines.splitlines()) for rule, lines in blocks}

    def files(rule, key):
        return set(jobs[rule][key].split(", "))

    assert files("stream", "input") == {"signs.csv"}
    assert files("run_neural", "input") == {"mine.py", *files("stream", "output")}
    assert files("run", "wildcards") > {"method=majority", "stream=signs"}
    assert "results/s/scores.csv" in files("scores", "output") & files("rank", "input")
    assert "results/s/ranks.csv" in files("rank", "output") & files("tables", "input")
    assert "results/s/tables" in files("tables", "output") & files("paper", "input")
    assert files("run", "resources") > {"mem_mb=1000", "queue=main"}
    assert files("run_neural", "resources") > {"mem_mb=8000", "queue=gpu"}
    assert jobs["run_neural"]["threads"] == "2"


def test_the_workflow_is_lint_clean(tmp_path):
    command = [sys.executable, "-m", "snakemake", "--lint", "-s", ROOT / "Snakefile"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "results").exists()


def test_as_a_module_it_serves_the_hosts_own_first_rule(folder):
    (folder / "Snakefile").write_text(HOST.format(root=ROOT))
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "1"], cwd=folder, check=True)
    assert (folder / "mine.txt").exists()
    assert "signs,given,mine,0,80,100.0," in (folder / "inner/results/s/scores.csv").read_text()
    assert not (folder / "inner/results/s/ranks.csv").exists()


def test_the_conda_environment_is_what_the_lock_gives():
    written = subprocess.check_output([sys.executable, ROOT / "scripts" / "conda_environment.py"], text=True)
    assert written == (ROOT / "envs" / "driftstudy.yaml").read_text(), "run `make lock`"
