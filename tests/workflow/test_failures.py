"""What `driftstudy run` prints, and learners or machines that misbehave. Through real Snakemake."""

import errno
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest
from small_studies import SIGNS, scores, signed, write_signs
from snakemake.jobs import GroupJob, Job
from support import write_study

from driftstudy.cli.workflow_log import LogHandler
from driftstudy.study.workflow.startup import lock_study


def driftstudy(folder, *arguments, status=0, **environment):
    command = [sys.executable, "-m", "driftstudy", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def prepare(folder, **learner):
    write_signs(folder)
    (folder / "mine.py").write_text(signed(**learner))
    write_study(folder, streams=[SIGNS], methods=["mine.py:Signed"], replicates=2)
    return folder


@pytest.mark.parametrize("command", [("run", "study.yaml"), ("evaluate", "signs.csv", "--method", "mine.py:Signed")])
@pytest.mark.parametrize(("ending", "message"), [("sys.exit(0)", "exit"), ("os._exit(0)", "ended the process")])
def test_a_learner_that_exits_on_import_is_an_error(tmp_path, command, ending, message):
    assert message in driftstudy(prepare(tmp_path, prelude=f"import os, sys\n{ending}"), *command, status=2)


def test_a_learner_that_crashes_is_named_with_the_signal(tmp_path):
    prepare(tmp_path, first_step="import ctypes; ctypes.string_at(0)")
    message = "The learner 'Signed', on 'signs' under given, was killed by SIGSEGV"
    assert message in driftstudy(tmp_path, "evaluate", "signs.csv", "--method", "mine.py:Signed", status=2)
    printed = driftstudy(tmp_path, "run", "study.yaml", "scores", status=1)
    assert message in printed
    assert "1 job(s) failed" in printed


def test_a_study_survives_chdir_and_a_home_that_cannot_be_written_and_says_little(tmp_path):
    prepare(tmp_path, prelude="import os\nSIGN = 1\nos.chdir('away')", first_step="os.chdir('away')")
    (tmp_path / "away/away").mkdir(parents=True)
    home = str(tmp_path / "signs.csv" / "home")  # Under a file, so that not even root can write there.
    elsewhere = {"HOME": home, "XDG_CACHE_HOME": "", "DRIFTSTUDY_CACHE": str(tmp_path / "cache")}
    printed = driftstudy(tmp_path, "run", "study.yaml", "scores", **elsewhere)
    assert scores(tmp_path)["accuracy"].tolist() == [100, 100]
    assert not list((tmp_path / "away").rglob("results"))
    assert "jobs done" in printed
    assert "rule run:" not in printed
    assert "rule run:" in next(tmp_path.glob(".snakemake/log/*")).read_text()
    assert "rule scores:" in driftstudy(tmp_path, "run", "study.yaml", "scores", "--force", "--full-log", **elsewhere)


def test_a_file_system_without_locks_gets_a_warning(tmp_path, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.warns(UserWarning, match="cannot be locked"):
        lock_study(tmp_path)


def test_a_group_that_the_cluster_ends_is_reported_with_the_reason_and_the_clusters_log(monkeypatch, capsys):
    """Snakemake's own logging of the error, on stand-ins for its jobs."""

    class Member(SimpleNamespace):
        log_error, get_log_error_info = Job.log_error, Job.get_log_error_info

    no_conda = SimpleNamespace(deployment_settings=SimpleNamespace(deployment_method=set()))
    shared = {"rule": SimpleNamespace(name="score"), "dag": SimpleNamespace(jobid=id, workflow=no_conda)}
    shared |= {"input": [], "output": [], "log": [], "container_img": None, "shellcmd": ""}
    handler = LogHandler(SimpleNamespace(dryrun=False), None)
    monkeypatch.setattr("snakemake.logging.logger.handlers", [handler])
    group = SimpleNamespace(groupid="scoring", jobs=[Member(**shared), Member(**shared)])
    GroupJob.log_error(group, "Slurm says OUT_OF_MEMORY.", aux_logs=["slurm/12.log"])
    handler.close()
    assert capsys.readouterr().err.splitlines()[:2] == [
        "2 job(s) failed. The others' results are kept.",
        "  A group of score jobs: Slurm says OUT_OF_MEMORY. (see slurm/12.log)",
    ]
