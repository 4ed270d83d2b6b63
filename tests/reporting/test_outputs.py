"""One study with awkward names, an omitted stream, a declining method, tuning and a sweep, and all that it writes."""

import csv
import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import snakemake, write_study

from driftstudy.reporting.csv_files import read_csv
from driftstudy.reporting.layout import FORMAT_VERSION

STREAM, METHOD = "=1+1 a/b $(touch hacked) {x} 泵", '_<b>"it\'s" 50% & $x^2$ #1|[\\'
CLASSES = ["<script>alert(1)</script>", "$\\frac$ #panic()"]
LEARNER = """
import numpy as np
from driftstudy import Declined

class Cut:
    def __init__(self, n_features, at=0.0):
        self.at, self.caveat = at, "it reads one column"
        if n_features > 2:
            raise Declined("too many features")

    def predict(self, X):
        return (X[:, 0] > self.at).astype(int)

    def learn(self, X, y): ...
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder")
    (folder / "my learner.py").write_text(LEARNER)
    x = np.tile([-1.0, 1.0, -2.0, 2.0], 100)
    pd.DataFrame({"x_1": x, "x 2": np.arange(400) % 7, "y": np.where(x > 0, *CLASSES)}).to_csv(
        folder / "my $data.csv", index=False
    )
    pd.DataFrame({"stream": [STREAM, "sensor"], "method": METHOD, "published": 98.5, "tolerance": 1}).to_csv(
        folder / "p.csv", index=False
    )
    write_study(
        folder,
        title=METHOD,
        streams=[
            {"name": STREAM, "file": "my $data.csv", "batch": 20, "score_from": 0.25, "scaling": "none"},
            {"name": "NA", "generator": "sine", "concepts": [1, 2], "rows_per_concept": 300},
            {"name": "twin", "file": "my $data.csv", "score_from": 0.5, "scaling": "none"},
            {"name": "sensor", "score_from": 0.1},
        ],
        omit_unavailable=["sensor"],
        labels=["uniform:0.5", "initial:40"],
        tuning={"trials": 8, "oracle": True},
        methods=[
            {"name": METHOD, "method": "my learner.py:Cut", "tune": {"at": {"choice": [0.0, 1.5]}}},
            {"name": "majority", "latex_title": "$\\hat{y}_{mode}$"},
            "frozen",
            "no_change",
        ],
        sweeps=[{"name": "at", "method": METHOD, "parameter": "at", "values": [0, 1.5, 3], "streams": STREAM}],
        published={"citation": "A paper", "scores": "p.csv", "limits": [{"title": "Overall", "limit": 2}]},
        claims=[{"claim": "Steady.", "test": "robust", "sweep": "at", "within": 5}],
    )
    snakemake(folder, env={key: value for key, value in os.environ.items() if key != "DRIFTSTUDY_DATA"})
    return folder / "results" / "s"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_tuning_and_sweeps_give_the_known_answers(results):
    scores, sweeps = read_csv(results / "scores.csv"), read_csv(results / "sweeps.csv")
    mine = scores[scores["method"] == METHOD].set_index("stream")
    assert mine.loc[STREAM, ["rows", "accuracy"]].to_numpy().tolist() == [[300, 100], [300, 100]]
    assert mine.loc["NA", "declined"].tolist() == ["too many features"] * 2
    assert sweeps["accuracy"].tolist() == [100, 75, 50] * 2
    assert read_csv(results / "tuning.csv")["chosen"].tolist()[:2] == ['{"at": 0.0}'] * 2


def test_the_comparison_and_verdicts(results):
    comparison = read_csv(results / "comparison.csv")
    assert (comparison["difference"][0], comparison["agreement"].tolist()) == (1.5, ["miss", "omitted"])
    assert "| 1.50 | 2 | met |" in (results / "tables/limits.md").read_text()
    assert read_csv(results / "verdicts.csv")["verdict"].tolist() == ["contradicted"]


@pytest.mark.parametrize(
    "file", ["tables/prequential_accuracy.md", "tables/ranks-accuracy.tex", "tables/summary.csv", "report.html"]
)
def test_outputs_state_the_omission_the_oracle_and_the_refusal(results, file):
    text = (results / file).read_text()
    for caveat in ("not available: Sensor", "oracle", "declined: too many features", "it reads one column"):
        assert caveat in text


def test_provenance(results):
    provenance = json.loads((results / "provenance.json").read_text())
    assert (provenance["format_version"], list(provenance["omitted_streams"])) == (FORMAT_VERSION, ["sensor"])
    assert list(provenance["data_checksums"][STREAM]) == ["my $data.csv"]
    assert "Sensor" in read_csv(results / "ranks.csv")["note"].iloc[-1]


def test_names_stay_text_in_files_spreadsheets_and_html(results):
    assert not list(results.parents[1].rglob("hacked"))
    assert all(re.fullmatch(r"[\w.-]+", path.name, re.ASCII) for path in results.rglob("*"))
    for path in results.rglob("*.csv"):
        assert not [cell for row in csv.reader(path.read_text().splitlines()) for cell in row if cell.startswith("=")]
    page = (results / "report.html").read_text()
    page, scripts = re.subn(r"<script.*?</script>", "", page, flags=re.DOTALL)
    assert scripts == 3
    assert all(name in html.unescape(page) for name in (STREAM, METHOD, CLASSES[0]))
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    lines = [line for line in (results / "tables/accuracy.md").read_text().splitlines() if line.startswith("|")]
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in lines} == {7}


def test_every_kind_of_default_figure_is_drawn(results):
    kinds = {path.name.split("-")[0].removesuffix(".png") for path in (results / "figures").glob("*.png")}
    assert kinds == {
        "agreement",
        "availability",
        "critical",
        "differences",
        "drift",
        "curves",
        "animation",
        "sweep",
    }
    assert len(list((results / "figures").glob("*.pdf"))) == len(list((results / "figures").glob("*.png")))
    with Image.open(next((results / "figures").glob("*.gif"))) as animation:
        assert animation.n_frames == 19


@needs("pdftotext")
def test_the_paper_shows_names_and_computed_numbers(results):
    text = "".join(subprocess.check_output(["pdftotext", results / "paper.pdf", "-"], text=True).split())
    assert all("".join(part.split()) in text for part in (METHOD, STREAM[:-1], "100.0", "Scott-Knott"))


@needs("pdflatex")
def test_the_latex_tables_compile_with_booktabs_alone(results, tmp_path):
    tables = "\\clearpage\n".join(path.read_text() for path in (results / "tables").glob("*.tex"))
    assert r"& $\hat{y}_{mode}$ &" in tables
    (tmp_path / "t.tex").write_text(
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{tables}\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL
    )
    assert done.returncode == 0, done.stdout[-1500:]
