"""A study that is `against` an archive gives what running everybody would, or is refused."""

import json
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, public_stream, run_in_process, snakemake, write_study

from driftstudy import UserError
from driftstudy.study.reading import read_study, study_of

SEA = {"name": "sea", "generator": "sea", "concepts": [1, 2], "rows_per_concept": 150, "group": "made"}
SIGNS = {"name": "signs", "file": "signs.csv", "score_from": 40, "group": "read"}
RIVALS = ["majority", {"name": "frozen", "tune": {"labels": {"integer": [5, 50]}}}]
FIELD = {
    "seed": 7,
    "replicates": 2,
    "streams": [SEA, SIGNS],
    "labels": ["uniform:0.5", "initial:20+uniform:0.5+noise:0.1"],
    "tuning": {"trials": 2},
    "ranking": {"metrics": ["accuracy"], "sets": [{"name": g, "where": {"group": g}} for g in ("made", "read")]},
}


def write_signs(folder):
    x, noise = np.random.default_rng(0).normal(size=(2, 600)).round(2)
    pd.DataFrame({"x": x, "y": np.where(x + noise > 0, "up", "down")}).to_csv(folder / "signs.csv", index=False)


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    folder = tmp_path_factory.mktemp("field")
    write_signs(folder)
    with chdir(folder):
        write_study(folder, name="field", **FIELD, methods=[*RIVALS, {"name": "clock", "ranked": False}])
        shutil.copytree(run_in_process(last="collect"), "results/archive/field", ignore=lambda *_: ["work", "runs"])
    return folder


@pytest.fixture
def here(field, tmp_path, monkeypatch):
    shutil.copytree(field / "results/archive", tmp_path / "results/archive")
    write_signs(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def table(path, keys=("stream", "labels", "method")):
    found = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    found = found.drop(columns="seconds", errors="ignore")
    return found.sort_values([key for key in keys if key in found], kind="stable", ignore_index=True)


def test_its_record_and_ranks_are_those_of_running_everybody(here):
    write_study(here, name="all", **FIELD, methods=["no_change", *RIVALS])
    whole = run_in_process(last="rank")
    write_study(here, against="field", methods=["no_change"])
    joined = run_in_process(last="rank")
    assert {path.name.partition("_on_")[0] for path in (joined / "runs").iterdir()} == {"no_change"}
    for name in ("scores.csv", "periods.csv", "stretches.parquet", "curves.parquet", "tuning.csv", "ranks.csv"):
        assert len(table(whole / name))
        pd.testing.assert_frame_equal(table(joined / name), table(whole / name), check_like=True)
    for name in ("findings.txt", "findings.json", "drift.json"):
        assert (joined / name).read_text() == (whole / name).read_text()


def test_it_may_take_some_streams_labels_and_replicates_and_reads_its_own_result(here):
    write_study(here, against="field", methods="no_change", streams="sea", labels="uniform:0.50", replicates=1)
    scores = pd.read_csv(run_in_process(last="rank") / "scores.csv")
    assert scores.groupby(["stream", "labels", "method"]).size().to_dict() == {
        ("sea", "uniform:0.5", name): runs for name, runs in {"no_change": 1, "majority": 2, "frozen": 2}.items()
    }
    study = read_study(["study.yaml"], {})
    assert study_of(study.model_dump(mode="json", exclude_defaults=True), "again") == study


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"seed": 1}, "another `seed`"),
        ({"fading": 0.9}, "another `fading`"),
        ({"batch": 10}, "another `batch`"),
        ({"tuning": {"trials": 50}}, "another `tuning`"),
        ({"replicates": 3}, "2 replicate"),
        ({"labels": "given"}, "no scores under given"),
        ({"delays": 5}, r"no scores under uniform:0.5\+delay:5"),
        ({"extra_runs": [{"labels": "given"}]}, "leaves out given"),
        ({"methods": [{"name": "no_change", "labels": "given"}]}, "leaves out given"),
        ({"streams": [{"name": "sea", "rows": 100}]}, "another `rows` for sea"),
        ({"streams": "sine1"}, "stream of the archive field"),
        ({"methods": "majority"}, "another `name`"),
        ({"sweeps": [{"name": "w", "method": "frozen", "parameter": "labels", "values": [1]}]}, "frozen is archived"),
        ({"name": "field"}, "against itself"),
        ({"against": "feild"}, "Did you mean 'field'"),
    ],
)
def test_keys_that_would_not_be_paired_are_refused(here, keys, cause):
    with pytest.raises(UserError, match=cause):
        study_of({"name": "s", "against": "field", "methods": "no_change"} | keys, "study.yaml")


def test_other_data_are_refused_before_any_learner_runs(here):
    write_study(here, against="field", methods="no_change")
    pd.read_csv("signs.csv").iloc[::-1].to_csv("signs.csv", index=False)
    assert "signs has other 'checksums' here" in snakemake(here, status=2)
    assert not (here / "results/s/runs").exists()


@pytest.mark.parametrize(
    ("has_digests", "cause"), [(True, "gets other labels here"), (False, "as `labels_used`, not")], ids=["new", "older"]
)
def test_labels_that_are_drawn_otherwise_are_refused(here, monkeypatch, has_digests, cause):
    if not has_digests:
        path = Path("results/archive/field/provenance.json")
        provenance = json.loads(path.read_text())
        del provenance["streams"]["signs"]["label_digests"]
        path.write_text(json.dumps(provenance))
    monkeypatch.setattr("driftstudy.base.seeds.Seeds.labelling", lambda self, name: 3)
    write_study(here, against="field", methods="no_change", streams="signs")
    with pytest.raises(UserError, match=cause):
        run_in_process(last="collect")


def test_an_older_archive_lends_the_defaults_of_its_day(here):
    path = Path("results/archive/field/provenance.json")
    provenance = json.loads(path.read_text())
    del provenance["defaults_version"]
    path.write_text(json.dumps(provenance))
    keys = {"name": "s", "against": "field", "methods": "no_change"}
    assert study_of(keys, "s").streams[1].scaling == "standard"
    with pytest.raises(UserError, match="another `scaling` for signs"):
        study_of(keys | {"streams": [{"name": "signs", "scaling": "robust"}]}, "s")


def test_a_bundle_holds_the_rivals_archive(here):
    write_study(here, against="field", methods="no_change", streams="sea")
    snakemake(here, "bundle")
    with zipfile.ZipFile("results/s/bundle.zip") as bundle:
        assert "s/results/archive/field/scores.csv" in bundle.namelist()


def test_a_papers_method_meets_its_own_archived_score(tmp_path, monkeypatch):
    public_stream("1CDT")
    monkeypatch.chdir(tmp_path)
    again = {"name": "again", "method": "level_iw", "params": {"sigma": 2}}
    write_study(tmp_path, against="level-iw", streams="1CDT", methods=[again], replicates=1)
    accuracy = pd.read_csv(run_in_process(last="rank") / "scores.csv").query("replicate == 0").set_index("method")
    archived = pd.read_csv(ROOT / "results/archive/level-iw/scores.csv").query("stream == '1CDT' and replicate == 0")
    expected = archived.set_index("method")["accuracy"]
    assert accuracy["accuracy"]["compose"] == expected["compose"]
    assert accuracy["accuracy"]["again"] == pytest.approx(expected["level_iw"], abs=1e-4)
