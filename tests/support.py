"""Helpers that several test files share."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from driftstudy import read_stream
from driftstudy.reporting.csv_files import read_csv
from driftstudy.streams.catalogue import CATALOGUE

ROOT = Path(__file__).parents[1]


def skip_without(name):
    for file in CATALOGUE[name].chosen_files():
        if not file.local_path():
            pytest.skip(f"{file.name} is not in DRIFTSTUDY_DATA")


def public_stream(name, **options):
    skip_without(name)
    return read_stream(name, **options)


def published(name):
    return read_csv(ROOT / "config" / "published" / f"{name}.csv")


def hide(y, share, seed=0):
    return np.where(np.random.default_rng(seed).random(len(y)) < share, y, -1)


def step_through(learner, X, y, size=1):
    predictions = []
    for start in range(0, len(X), size):
        predictions.append(learner.predict(X[start : start + size]))
        learner.learn(X[start : start + size], y[start : start + size])
    return np.concatenate(predictions)


def write_study(folder, **keys):
    (folder / "study.yaml").write_text(yaml.safe_dump({"name": "s", **keys}, allow_unicode=True), encoding="utf-8")


def snakemake_command(*arguments, file="study.yaml"):
    return [sys.executable, "-m", "snakemake", *arguments, "-s", str(ROOT / "Snakefile"), "--configfile", file]


def snakemake(folder, *arguments, status=0, file="study.yaml", **options):
    """Runs the real workflow on folder/study.yaml, and returns all that it printed."""
    done = subprocess.run(
        snakemake_command(*arguments, file=file),
        cwd=folder,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        **options,
    )
    assert done.returncode == status, done.stdout
    return done.stdout


def run_in_process(file="study.yaml", last="report", **overrides):
    """The study's checks and jobs up to the stage `last`, in the working folder. Returns the results folder.

    It saves starting Snakemake and a process for each job, and so tracks no code: it cannot test what reruns.
    """
    from driftstudy.study.reading import read_study
    from driftstudy.study.workflow import jobs, stages
    from driftstudy.study.workflow.fingerprint import Fingerprint
    from driftstudy.study.workflow.planning import make_plan
    from driftstudy.study.workflow.preflight import check_settings

    study = read_study([file], overrides)
    plan = make_plan(study, Path(file))
    check_settings(plan, study)
    untracked = SimpleNamespace(loaded=lambda *_: Fingerprint(), confirm=lambda fingerprint: fingerprint)
    for job in plan.jobs.values():
        with jobs.storing(job, plan, untracked) as context:
            getattr(stages if job.kind in plan.stages else jobs, f"{job.kind}_job")(job, context)
        if job.kind == last:
            return plan.folder
    raise ValueError(f"The study has no stage {last}.")
