"""Starts a job: python launch.py OUTPUT LOG. Or, with no arguments, checks the plan that is on standard input.

It imports driftstudy from beside itself, so a job in a conda environment runs the very source that was planned.
With --serve NAME SOCKET it is a server of `fork_server`.
"""

import errno
import gc
import importlib
import importlib.util
import os
import pickle
import signal
import socket
import sys
import traceback
from pathlib import Path


def import_package() -> None:
    spec = importlib.util.spec_from_file_location("driftstudy", Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules["driftstudy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["driftstudy"])


def supervise_job(output: Path, log: Path) -> None:
    from driftstudy.base.supervision import supervise

    supervise(lambda: run_job(output, log), f"The job {output.stem}", 1, f"\n  Log: {log}")


def run_job(output: Path, log: Path) -> None:
    """All that the job prints goes to its log. Only a failure's one line reaches the terminal."""
    terminal = os.fdopen(os.dup(2), "w")
    try:
        with log.open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        from driftstudy.study.workflow.fingerprint import ImportTracker
        from driftstudy.study.workflow.jobs import storing
        from driftstudy.study.workflow.plan import Stage, digest_in, load_plan

        plan = load_plan(output.parents[2])
        job = plan.jobs[digest_in(output)]
        with storing(job, plan, ImportTracker(plan.planned, job.environment)) as context:
            module = "stages" if isinstance(job, Stage) else "jobs"
            getattr(importlib.import_module(f"driftstudy.study.workflow.{module}"), f"{job.kind}_job")(job, context)
    except (Exception, SystemExit) as error:
        over_the_bar = "\r\033[K" if terminal.isatty() else ""
        print(f"{over_the_bar}Error: {_cause(error)}\n  Log: {log}", file=terminal, flush=True)
        traceback.print_exc()
        sys.exit(1)


def check_plan() -> None:
    from driftstudy.base.errors import UserError, plain_warnings
    from driftstudy.study.workflow.preflight import preflight

    plain_warnings()
    os.dup2(2, 1)  # What a learner prints must not spoil Snakemake's own output, such as a DAG.
    try:
        preflight(*pickle.load(sys.stdin.buffer))
    except (UserError, OSError) as error:
        print(f"Error: {_cause(error)}", file=sys.stderr)
        sys.exit(2 if isinstance(error, UserError) else 1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


def _cause(error: BaseException) -> str:
    from driftstudy.base.errors import LearnerError, UserError

    if _disk_is_full(error):
        return "The disk is full. Free some space and run the same command again; finished runs are kept."
    return str(error) if isinstance(error, UserError | LearnerError) else f"{type(error).__name__}: {error}"


def _disk_is_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return error is not None and _disk_is_full(error.__cause__ or error.__context__)


if __name__ == "__main__":
    # Most jobs are short, and would spend a fifth of their time searching the imported libraries for garbage.
    gc.set_threshold(100_000)
    import_package()
    from driftstudy.base.supervision import supervise
    from driftstudy.study.workflow.fork_server import hand_over, serve

    match sys.argv[1:]:
        case ["--serve", name, listener]:
            serve(name, socket.socket(fileno=int(listener)), supervise_job)
        case [output, log]:
            if (status := hand_over(Path(output), Path(log))) is not None:
                sys.exit(status)
            supervise_job(Path(output), Path(log))
        case _:
            supervise(check_plan, "The check of the study", 2)
    gc.freeze()
