"""Starts a job: python launch.py OUTPUT LOG INPUT... with the job's text on standard input.

It imports driftstudy from beside itself, so a job in a conda environment runs the very source that was digested.
"""

import errno
import gc
import importlib
import importlib.util
import json
import os
import sys
import traceback
from pathlib import Path


def import_package() -> None:
    spec = importlib.util.spec_from_file_location("driftstudy", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    sys.modules["driftstudy"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["driftstudy"])


def run_job(output: Path, log: Path, inputs: list[Path]) -> None:
    """All that the job prints goes to its log. Only a failure's one line reaches the terminal."""
    from driftstudy.base.errors import LearnerError, UserError

    job, terminal = json.load(sys.stdin), os.fdopen(os.dup(2), "w")
    try:
        with log.open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        importlib.import_module(f"driftstudy.study.jobs.{job['kind']}").main(job["spec"], inputs, output)
    except Exception as error:
        if _disk_is_full(error):
            cause = "The disk is full. Free some space and run the same command again; finished jobs are kept."
        else:
            cause = str(error) if isinstance(error, UserError | LearnerError) else f"{type(error).__name__}: {error}"
        print(f"Error: {cause}\n  Log: {log}", file=terminal, flush=True)
        traceback.print_exc()
        sys.exit(1)


def _disk_is_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    return error is not None and _disk_is_full(error.__cause__ or error.__context__)


if __name__ == "__main__":
    # Most jobs are short, and would spend a fifth of their time searching the imported libraries for garbage.
    gc.set_threshold(100_000)
    import_package()
    run_job(Path(sys.argv[1]), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
    gc.freeze()
