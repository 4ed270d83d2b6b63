import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pandas as pd
import pytest
from support import ROOT, public_stream, skip_without

import driftstudy
from driftstudy.streams.catalogue import CATALOGUE
from driftstudy.study.reading import read_study
from driftstudy.study.workflow.plan import RunJob, TuneJob
from driftstudy.study.workflow.planning import make_plan

PAGES = [*ROOT.glob("*.md"), ROOT / "config" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?:Save [\w ]+ as `(?P<file>[^`]+)`[^\n]*\n\n)?```(?P<language>\w+)\n(?P<code>.*?)```", re.DOTALL)


def blocks(page):
    return BLOCK.finditer((ROOT / "docs" / page).read_text(encoding="utf-8"))


def follow(page, folder):
    """Saves the page's files and runs its commands. Returns what they printed."""
    environment = os.environ | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])}
    printed = ""
    for block in blocks(page):
        if block["file"]:
            (folder / block["file"]).write_text(block["code"])
        elif block["language"] == "sh":
            printed += subprocess.check_output(["sh", "-ec", block["code"]], cwd=folder, env=environment, text=True)
    return printed


def test_the_tutorial_goes_from_a_messy_file_to_ranked_tables(tmp_path):
    shutil.copy(ROOT / "docs" / "pumps.csv", tmp_path)
    printed = follow("tutorial.md", tmp_path)
    for promised in ("2,000 rows", "'Fault', 'fault'", "'Reading' looks like an identifier", "All checks passed"):
        assert promised in printed
    assert re.search(r"\|.*mine.*\|", printed)
    ranks = pd.read_csv(tmp_path / "results/pumps/ranks.csv").query("by == 'all' and metric == 'accuracy'")
    ranks = ranks.set_index("method")["rank"]
    assert ranks["mine"] < ranks["no_change"]
    log = pd.read_csv(tmp_path / "pumps.csv", sep=";", skiprows=2).dropna(how="all")
    assert set(pd.read_csv(tmp_path / "results/pumps/scores.csv")["rows"]) == {log["State"][400:].notna().sum()}


def test_the_log_tutorial_goes_from_daily_files_to_a_daily_job(tmp_path):
    printed = follow("tutorial-log.md", tmp_path)
    (found,) = json.loads((tmp_path / "results/orders/findings.json").read_text())
    assert (found["metric"], found["leader"], found["tied"]) == ("average_precision", "relay", [])
    assert set(found["means"]) == {"relay", "production", "majority"}
    assert "Use Relay." in printed
    today = pd.read_csv(tmp_path / "today.csv").merge(pd.read_csv(tmp_path / "alerts.csv"), on="order")
    flagged = today[today["prediction"] == "returned"]
    assert 0.02 < len(flagged) / len(today) < 0.1
    assert ((flagged["items"] == 6) & (flagged["price"] < 20)).mean() > 0.5


def test_the_monitor_sees_the_changed_rule_of_its_page(tmp_path, cli):
    printed = follow("monitoring.md", tmp_path)
    assert "That is clearly worse than its usual" in printed
    assert cli("init", "log.csv").returncode == 0  # The README goes on to ask whether to replace that model.
    assert {"column": "risk_score"} in [method.params for method in read_study([Path("study.yaml")], {}).methods]


def test_the_third_tutorial_compares_a_learner_with_the_field(tmp_path):
    for name in ("defects-brackets", "gas", "keystroke", "noaa", "outdoor-full", "ozone"):
        public_stream(name, rows=10)
    printed = follow("tutorial-rivals.md", tmp_path)
    assert re.search(r"\| Centroids \| Relay \|.*\| SRP \|", printed)
    assert {path.name.partition("_on_")[0] for path in (tmp_path / "results/rivals/runs").iterdir()} == {"Centroids"}
    scores = pd.read_csv(tmp_path / "results/rivals/scores.csv").query("replicate == 0")
    assert scores.groupby("stream")[["rows", "labels_used"]].nunique().to_numpy().tolist() == [[1, 1]] * 6


@pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")
@pytest.mark.parametrize(
    ("page", "outcome"),
    [
        ("methods.md", lambda names: driftstudy.rank(names["scores"]).ranks["floor"] > 1),
        ("drift.md", lambda names: len(names["severities"]) == 3),
        ("results.md", lambda names: (names["result"].leader, names["result"].tied) == ("forest", [])),
        ("models.md", lambda names: names["model"].rows == 202),
    ],
)
def test_the_python_examples_run(page, outcome, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (code,), names = (block["code"] for block in blocks(page) if block["language"] == "python"), {}
    exec(code, names)
    assert outcome(names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def table_after(page, header):
    """The cells of a page's table, by the first of each row."""
    text = (ROOT / page).read_text(encoding="utf-8")
    lines = text[text.index(header) :].split("\n\n")[0].splitlines()[2:]
    rows = ([cell.strip(" `*") for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: row[1:] for row in rows}


@pytest.fixture(scope="module")
def frontier():
    scores = pd.read_csv(ROOT / "results/archive/frontier/scores.csv")
    cells = scores.pivot_table("accuracy", ["labels", "stream"], "method")
    winners = cells.loc["uniform:0.05"].idxmax(axis=1)
    real = set(scores.loc[scores["group"] != "generated", "stream"]) - set(winners.index[winners == "clock"])
    assert len(real) == 14
    labellings = ["uniform:0.05", "uniform:0.01", "nonuniform:0.05", "uniform:0.05+delay:500", "initial:400"]
    return [cells.loc[labels].loc[sorted(real)] for labels in labellings]


def best_peer(cells):
    peer = cells.mean().drop(["relay", "renewal_forest", "mixture_tracker"]).idxmax()
    return peer, cells["relay"] - cells[peer]


def test_the_tables_of_the_field_are_the_archives(frontier):
    means = {method: [f"{cells[method].mean():.1f}".replace("nan", "") for cells in frontier] for method in frontier[0]}
    assert table_after("docs/choosing.md", "| Method | 5% |") == means
    columns = [
        (peer, f"{lead.mean():.1f}", f"{lead.median():.1f}", str((lead > 0).sum()))
        for peer, lead in map(best_peer, frontier)
    ]
    shown = table_after("docs/choosing.md", "| Relay against the best peer |")
    assert list(zip(*shown.values(), strict=True)) == columns


def test_the_readmes_headline_is_the_archives(frontier):
    cells, readme = frontier[0], " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    peer, lead = best_peer(cells)
    assert f"averages {cells['relay'].mean():.1f}% on fourteen real streams" in readme
    assert f"{peer}, averages {cells[peer].mean():.1f}%, and relay's median lead is {lead.median():.1f}." in readme


def test_the_size_of_the_full_study_is_its_plans():
    file = ROOT / "config/osnn-full.yaml"
    study = read_study([file], {})
    for name in {entry.name for entry in study.streams if entry.name in CATALOGUE} - set(study.omit_unavailable):
        skip_without(name)
    plan = make_plan(study, file)
    jobs, searches = list(plan.all_of(RunJob)), list(plan.all_of(TuneJob))
    runs = sum(len(list(job.bundle.specs(defaultdict(dict)))) for job in jobs)
    stated = f"{runs:,} scored runs in {len(jobs)} `run` jobs, after {len(searches)} `tune` jobs"
    assert stated in (ROOT / "docs/clusters.md").read_text(encoding="utf-8")
