"""Interruptions and failures, through real Snakemake."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest
from support import snakemake, snakemake_command, write_study

LEARNER = """
import errno, os, time
from pathlib import Path
import numpy as np
from threadpoolctl import threadpool_info

class Fickle:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        if Path("crash").exists():
            raise KeyError("a slip of mine")
        if Path("full").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        while Path("hold").exists():
            Path("holding").touch()
            time.sleep(0.05)

    def predict(self, X):
        return self.rng.integers(0, 2, len(X))

    def learn(self, X, y): ...
"""
STUDY = {
    "streams": [{"name": "small", "generator": "sine", "concepts": [1, 2], "rows_per_concept": 200}],
    "labels": ["nonuniform:0.3"],
    "replicates": 2,
    "methods": ["no_change", "mine.py:Fickle"],
}


def prepare(folder):
    (folder / "mine.py").write_text(LEARNER)
    write_study(folder, **STUDY)
    return folder


def scores(folder):
    return pd.read_csv(folder / "results/s/scores.csv").drop(columns="seconds")


def finished_runs(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("results/s/runs/[!.]*")}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = prepare(tmp_path_factory.mktemp("undisturbed"))
    snakemake(folder, "scores", "--cores", "1", env=os.environ | {"OPENBLAS_NUM_THREADS": "2"})
    return scores(folder)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill -9", "Ctrl-C"])
def test_an_interrupted_run_resumes_to_the_same_scores_and_locks_only_while_it_lives(tmp_path, undisturbed, how):
    (prepare(tmp_path) / "hold").touch()
    with (tmp_path / "first.log").open("w") as log:
        command = [sys.executable, "-m", "driftstudy", "run", "study.yaml", "scores", "--cores", "2"]
        restore_ctrl_c = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
        first = subprocess.Popen(command, cwd=tmp_path, stderr=log, start_new_session=True, preexec_fn=restore_ctrl_c)
    try:
        deadline = time.monotonic() + 120
        while not ((tmp_path / "holding").exists() and any(tmp_path.glob("results/s/work/run/no_change*"))):
            assert first.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.1)
        kept = finished_runs(tmp_path)
        assert f"Another run of this study (process {first.pid} " in snakemake(tmp_path, "scores", status=2)
    finally:
        os.killpg(first.pid, how)
        first.wait(timeout=60)
    if how == signal.SIGINT:
        printed = (tmp_path / "first.log").read_text()
        assert (first.returncode, printed.splitlines()[-1][:12]) == (130, "Interrupted.")
        assert "failed" not in printed
        assert "Traceback" not in printed
    (tmp_path / "hold").unlink()
    snakemake(tmp_path, "scores", "--cores", "2")
    pd.testing.assert_frame_equal(scores(tmp_path), undisturbed)
    assert len(kept) == 1
    assert kept.items() < finished_runs(tmp_path).items()
    assert not list(tmp_path.rglob(".partial-*"))


@pytest.mark.parametrize(
    ("fault", "message"), [("crash", "The learner 'Fickle' failed on 'small'"), ("full", "The disk is full")]
)
def test_a_failing_job_is_explained_and_leaves_the_others_results(tmp_path, fault, message):
    (prepare(tmp_path) / fault).touch()
    printed = snakemake(tmp_path, "scores", status=1)
    assert f"Error: {message}" in printed
    assert "mine.py" in (tmp_path / printed.split("  Log: ")[1].splitlines()[0]).read_text()
    assert [name.split("_on_")[0] for name in finished_runs(tmp_path)] == ["no_change"]


def test_a_really_full_disk_leaves_nothing_half_written(tmp_path):
    (prepare(tmp_path) / "results").mkdir()
    in_small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mount -t tmpfs -o size=24k tmpfs results"
    if (
        not shutil.which("unshare")
        or subprocess.run([*in_small_disk, mount], cwd=tmp_path, capture_output=True).returncode
    ):
        pytest.skip("this system does not let a user mount a small private disk")
    script = f'{mount} && "$@"; find results -type f -name "*.npz" > left.txt'
    done = subprocess.run(
        [*in_small_disk, script, "sh", *snakemake_command("scores")], cwd=tmp_path, capture_output=True, text=True
    )
    assert "The disk is full" in done.stderr
    assert not [name for name in (tmp_path / "left.txt").read_text().split() if "small-" in name or ".partial" in name]


def test_bad_data_stop_the_study_before_any_job(tmp_path):
    (prepare(tmp_path) / "bad.csv").write_text("x,y\n1,a\n2,b\n3?,a\n")
    write_study(tmp_path, **STUDY | {"streams": [*STUDY["streams"], "bad.csv"]})
    printed = snakemake(tmp_path, status=2)
    assert "line 4, column 'x'" in printed
    assert "Traceback" not in printed
    assert not list(tmp_path.glob("results/s/logs/*/*"))


WITNESS = """
import json, os, sys
import numpy as np

class Witness:
    def __init__(self, name):
        self.name = name

    def predict(self, X):
        if not os.path.exists(self.name):
            started_as = open("/proc/self/cmdline").read().split("\\0")
            seen = "--serve" in started_as, os.environ["OMP_NUM_THREADS"], np.random.random(), hasattr(sys, "mark")
            json.dump(seen, open(self.name, "w"))
            sys.mark = True
        return np.zeros(len(X), int)

    def learn(self, X, y): ...
"""


@pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")
def test_forked_jobs_share_no_state_and_one_with_more_threads_starts_afresh(tmp_path):
    (tmp_path / "mine.py").write_text(WITNESS)
    threads = {"a": 1, "b": 1, "c": 2}
    methods = [{"name": n, "method": "mine.py:Witness", "params": {"name": n}, "threads": threads[n]} for n in threads]
    write_study(tmp_path, streams=STUDY["streams"], methods=methods)
    with tempfile.TemporaryDirectory() as sockets:  # A socket's path must be short.
        snakemake(tmp_path, "scores", "--cores", "2", env=os.environ | {"TMPDIR": sockets})
        assert not list(Path(sockets).glob("driftstudy-*"))
    forked, given, drawn, marked = zip(*(json.loads((tmp_path / n).read_text()) for n in threads), strict=True)
    assert forked == (True, True, False)
    assert given == ("1", "1", "2")
    assert len(set(drawn)) == 3
    assert not any(marked)
