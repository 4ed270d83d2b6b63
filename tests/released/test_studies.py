"""The study files, results folders and archives of both releases. The first study has every key of its release."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import yaml
from support import run_in_process, snakemake

from driftstudy.reporting.layout import read_provenance
from driftstudy.study.overwrite import recorded_study
from released.usage import FIXTURES, STUDY

RUN = ["stream", "labels", "method", "replicate"]
KEYS = {
    "scores.csv": RUN,
    "sweeps.csv": [*RUN, "sweep", "setting"],
    "tuning.csv": ["method", "tuned_on", "labels"],
    "severity.csv": ["generator", "concept_a", "concept_b"],
}
# A timing; the size of a pickle; and the wording of messages.
MAY_DIFFER = ["seconds", "model_bytes", "caveat", "undefined"]
OUTPUTS = {
    # The first release drew neither the animation, of three features, nor the difference, of two methods.
    "first": (
        ("accuracy", "ranks", "pair", "noise", "streams", "severity", "spaces", "speed"),
        ("curves", "steps", "sweep", "trace", "snapshots", "availability"),
    ),
    "second": (("summary", "versus", "streams", "speed"), ("standings", "curves")),
}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(params=OUTPUTS)
def name(request, tmp_path, monkeypatch):
    """The working folder holds that release's study as it left it, and released/ another copy of its results."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("driftstudy.streams.downloads.PublicFile.local_path", lambda self: None)
    if request.param == "first":
        shutil.copytree(STUDY, tmp_path, dirs_exist_ok=True)
    with tarfile.open(FIXTURES / ("results.tar.xz" if request.param == "first" else "results-2.tar.xz")) as packed:
        packed.extractall(filter="data")
    shutil.copytree(f"results/{request.param}", "released")
    return request.param


def assert_same_record(results):
    """Rows and columns may have been added."""
    for file, keys in KEYS.items():
        old, new = (
            pd.read_csv(Path(folder, file)).drop_duplicates().set_index(keys) for folder in ("released", results)
        )
        # The first release called the drift of any user's file "real", which nobody had measured.
        if "drift" in old and not read_provenance(results).get("from_archive"):
            old["drift"] = old["drift"].replace("real", "unknown")
        old = old.drop(columns=MAY_DIFFER, errors="ignore")
        assert len(old) > 0
        pd.testing.assert_frame_equal(
            new.loc[old.index, old.columns], old, check_exact=True, check_dtype=False, obj=file
        )


def test_a_run_on_top_of_released_results_gives_the_same_scores_under_the_former_defaults(name):
    results = Path("results", name)
    keys = recorded_study(read_provenance(results)).model_dump(mode="json")
    Path("study.yaml").write_text(yaml.safe_dump(keys))
    if name == "first":
        run_in_process(last="collect")
    else:
        snakemake(Path(), "scores", "archive")
        assert read_provenance(Path("results/archive", name)) == read_provenance(results)
    assert "defaults_version" in read_provenance(results), "or the scores were merely left alone"
    assert_same_record(results)


def test_a_released_archive_gives_every_output_beside_its_unchanged_study_file(name):
    shutil.rmtree(f"results/{name}")
    results, (tables, figures) = run_in_process(from_archive=True), OUTPUTS[name]
    assert_same_record(results)
    expected = [
        *("report.html", "paper.pdf", "provenance.json", "curves.parquet", "samples.parquet"),
        *(f"tables/{table}.{kind}" for table in tables for kind in ("csv", "md", "tex")),
        *(f"figures/{figure}.{kind}" for figure in figures for kind in ("pdf", "png")),
    ]
    assert [file for file in expected if not (results / file).is_file()] == []
    for file in ("ranks.csv", "comparison.csv", "verdicts.csv"):
        old, new = pd.read_csv(Path("released", file)), pd.read_csv(results / file)
        assert set(old.columns) <= set(new.columns), file
        assert new.empty == old.empty, file


def test_a_released_archive_is_verified_exactly(name, cli):
    count = len(pd.read_csv("released/scores.csv"))
    done = cli("verify", "study.yaml", "--cells", count)
    rows = [line.split() for line in done.stdout.splitlines()[2:]]
    assert (done.returncode, len(rows)) == (0, count), done.stdout + done.stderr
    assert [row[-3] for row in rows] == [row[-2] for row in rows]


def test_verify_notices_a_changed_learner(name, cli):
    Path("learner.py").write_text(Path("learner.py").read_text().replace("argmin", "argmax"))
    done = cli("verify", "study.yaml", "--method", "means", "--cells", "1", "--seed", "0")
    assert (done.returncode, done.stdout.split()[-1]) == (1, "NO")


@pytest.mark.parametrize("name", ["second"], indirect=True)
def test_released_stored_runs_give_the_same_predictions_and_are_not_pruned_away(name, cli):
    assert cli("predictions", "study.yaml", "--out", "today.csv").returncode == 0
    old, new = (pd.read_csv(file, dtype=str) for file in ("predictions.csv", "today.csv"))
    shares = new.columns[new.columns.str.startswith("p_")]
    new[shares] = new[shares].map(lambda p: f"{float(p):.9g}", na_action="ignore")  # The release wrote nine digits.
    pd.testing.assert_frame_equal(new[old.columns], old, check_exact=True)
    assert "not up to date" in cli("prune", "study.yaml").stderr
