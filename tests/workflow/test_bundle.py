"""A bundle reproduces its study somewhere else."""

import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest
from small_studies import signed, write_signs
from support import snakemake

from driftstudy import UserError
from driftstudy.reporting.layout import read_provenance
from driftstudy.study.bundle import write_bundle
from driftstudy.study.reading import read_study

STUDY = """\
name: s  # A comment.
streams:
  - {name: secret, file: ../data/signs.csv, scaling: none, batch: 10}
  - {name: waves, generator: sine, concepts: [1], rows_per_concept: 100, batch: 10}
methods: [{name: mine, method: "code/mine.py:Signed"}]
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The learner imports its neighbour, and a module in the working folder, which is not the study's."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "paper/code").mkdir(parents=True)
    (folder / "data").mkdir()
    write_signs(folder, "data/signs.csv")
    pd.read_csv(folder / "data/signs.csv").assign(z=range(120))[["x", "z", "y"]].to_csv(
        folder / "data/signs.csv", index=False
    )
    (folder / "paper/study.yaml").write_text(STUDY)
    (folder / "paper/code/mine.py").write_text(signed("from helper import SIGN"))
    (folder / "paper/code/helper.py").write_text("from shared_sign import SIGN\n")
    (folder / "shared_sign.py").write_text("SIGN = 1\n")
    (folder / "paper/notes.txt").write_text("No part of the study.")
    snakemake(folder, "bundle", "--config", "bundle_data=true", file="paper/study.yaml")
    return folder


def rebundled(project, folder, monkeypatch, with_data=False, **changes):
    monkeypatch.chdir(project)
    shutil.copytree(project / "results/s", folder)
    code = [project / name for name in ("paper/code/mine.py", "paper/code/helper.py", "shared_sign.py")]
    write_bundle(folder, read_provenance(folder)["study"] | changes, Path("paper/study.yaml"), code, with_data)
    return zipfile.ZipFile(folder / "bundle.zip")


def verified(folder):
    """With the bundle's own copy of driftstudy, by the command in its README."""
    command = re.search(r"^driftstudy (verify \S+)", next(folder.glob("README.md")).read_text(), re.MULTILINE)[1]
    home = next(folder.rglob("software")).parent
    environment = os.environ | {"PYTHONPATH": str(home / "software")}
    line = [sys.executable, "-m", "driftstudy", *command.split()]
    done = subprocess.run(line, cwd=home, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return sorted(row.split()[0] for row in done.stdout.splitlines() if row.endswith("yes")), done.stderr


def test_a_bundle_with_data_is_verified_elsewhere(project, tmp_path):
    with zipfile.ZipFile(project / "results/s/bundle.zip") as bundle:
        bundle.extractall(tmp_path)
        assert not [name for name in bundle.namelist() if str(project).encode() in bundle.read(name)]
    assert verified(tmp_path / "s")[0] == ["secret", "waves"]
    assert (tmp_path / "s/paper/study.yaml").read_text() == STUDY
    assert not (tmp_path / "s/paper/notes.txt").exists()
    pins = (tmp_path / "s/paper/requirements.txt").read_text().split()
    assert {f"{name}=={version(name)}" for name in ("numpy", "snakemake", "llvmlite")} < set(pins)


def test_a_bundle_holds_no_row_of_the_users_data_unless_asked(project, tmp_path, monkeypatch):
    assert not read_study([project / "paper/study.yaml"], {}).bundle_data
    assert set(pd.read_parquet(project / "results/s/samples.parquet")["stream"]) == {"secret", "waves"}
    with rebundled(project, tmp_path / "results", monkeypatch) as bundle:
        bundle.extractall(tmp_path)
        assert not [name for name in bundle.namelist() if name.endswith("signs.csv")]
        samples = pd.read_parquet(io.BytesIO(bundle.read("s/results/archive/s/samples.parquet")))
    assert set(samples["stream"]) == {"waves"}
    assert re.search(r"\b[0-9a-f]{64}  signs.csv", (tmp_path / "s/README.md").read_text())
    streams, warned = verified(tmp_path / "s")
    assert streams == ["waves"]
    assert "not rerun, for want of their data or libraries: secret" in warned


def test_a_bundle_holds_the_study_that_ran_where_the_command_line_changed_it(project, tmp_path, monkeypatch):
    with rebundled(project, tmp_path / "results", monkeypatch, seed=5) as bundle:
        bundled = read_study([bundle.extract("s/study.yaml", tmp_path)], {})
    assert bundled.model_dump() == read_study([project / "paper/study.yaml"], {"seed": 5}).model_dump()


def test_a_path_of_this_machine_is_refused(project, tmp_path, monkeypatch):
    with pytest.raises(UserError, match="relative to the study file"):
        rebundled(project, tmp_path / "results", monkeypatch, methods=[f"{project}/paper/code/mine.py:Signed"])
