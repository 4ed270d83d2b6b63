"""Outputs never disagree in silence, and one study does not replace another's. Through real Snakemake."""

import shutil

import pytest
from small_studies import SIGNS, scores, write_signs
from support import snakemake, write_study

STUDY = {"streams": [SIGNS], "methods": ["majority", "no_change"]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    write_signs(folder)
    write_study(folder, **STUDY)
    snakemake(folder, "tables", "archive")
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def test_new_scores_take_away_what_was_made_from_the_old_ones(folder):
    assert (folder / "results/s/tables").is_dir()
    write_study(folder, **STUDY | {"methods": ["majority"]})
    assert "Not made for these scores: ranks.csv" in snakemake(folder, "scores")
    assert not (folder / "results/s/ranks.csv").exists()
    assert not (folder / "results/s/tables").exists()


def test_a_file_that_is_asked_for_by_name_is_not_left_stale(folder):
    shutil.rmtree(folder / ".snakemake")
    write_study(folder, **STUDY | {"methods": ["majority"]})
    snakemake(folder, "results/s/scores.csv")
    assert scores(folder)["method"].tolist() == ["majority"]


def test_an_archive_does_not_stand_in_for_another_computation(folder):
    printed = snakemake(folder, "--config", "from_archive=true", "seed=2", "labels=uniform:0.5", status=2)
    assert "was computed with other `seed`, `labels`" in printed


def test_another_study_of_the_same_name_overwrites_only_when_asked(folder):
    (folder / "other.yaml").write_text("name: s\nstreams: [signs.csv]\nmethods: [majority]\n")
    archived = (folder / "results/archive/s/scores.csv").read_text()
    assert "belongs to another study (study.yaml)" in snakemake(folder, "scores", file="other.yaml", status=2)
    assert len(scores(folder)) == 2
    shutil.rmtree(folder / "results/s")
    assert "belongs to another study" in snakemake(folder, "archive", file="other.yaml", status=1)
    assert (folder / "results/archive/s/scores.csv").read_text() == archived
    snakemake(folder, "archive", "--config", "overwrite=true", file="other.yaml")
    assert "no_change" not in (folder / "results/archive/s/scores.csv").read_text()
