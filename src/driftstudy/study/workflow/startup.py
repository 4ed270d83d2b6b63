"""What the workflow does as it is read: lock the study, plan it and check it."""

import errno
import os
import pickle
import platform
import subprocess
import sys
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from driftstudy.base.errors import UserError, plain_warnings, printable
from driftstudy.base.files import PARTIAL, remove, sha256
from driftstudy.base.validation import validated
from driftstudy.reporting.layout import FINDINGS
from driftstudy.study.locations import WORKFLOW, find_study
from driftstudy.study.overwrite import refusal_to_overwrite
from driftstudy.study.schema.files import read_study
from driftstudy.study.schema.study import Study
from driftstudy.study.workflow.plan import Plan, load_plan
from driftstudy.study.workflow.planning import make_plan, results_folder

_held: dict[Path, BaseFileLock] = {}


def lock_study(folder: Path) -> None:
    folder = folder.resolve()
    if folder in _held:
        return
    folder.mkdir(parents=True, exist_ok=True)
    # A soft lock is a mere file, which would outlive a killed run.
    lock, holder = FileLock(folder / ".lock", thread_local=False, fallback_to_soft=False), folder / ".lock-holder"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "just started"
        raise UserError(
            f"Another run of this study ({who}) is already writing to {folder}. Wait for it to finish, or stop it."
        ) from None
    except (NotImplementedError, OSError) as error:
        warnings.warn(f"{folder} cannot be locked ({error}). Do not run this study twice at once.", stacklevel=2)
        return
    _held[folder] = lock
    holder.write_text(f"process {os.getpid()} on {platform.node()}", encoding="utf-8")


def unlock_study(folder: Path) -> None:
    if lock := _held.pop(folder.resolve(), None):
        lock.release()


_CONDA_ENVIRONMENT = WORKFLOW / "envs" / "driftstudy.yaml"
_LAUNCHER = Path(__file__).with_name("launch.py")


def start(
    config: Mapping[str, Any],
    files: Sequence[Path],
    overrides: Mapping[str, Any],
    mode: str,
    in_conda: bool,
    prefixed: Callable[[str], str],
) -> tuple[Plan, Path]:
    """The plan, and the results folder as rules name it. A mistake ends the process with status 2 and a message.

    Args:
        config: Snakemake's merged configuration, which is the study when the workflow is used as a module.
        files: The --configfile arguments.
        overrides: The --config arguments.
        mode: "run"; "dry run"; or "job", when a cluster node reads the workflow to find its job.
        in_conda: Whether jobs run in the conda environment.
        prefixed: Where Snakemake puts a path that a rule names, which differs in a module with a prefix.
    """
    # Jobs use this interpreter unless Snakemake activates another environment, and this source in any case.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.environ.update(PATH=path, DRIFTSTUDY_JOB=str(_LAUNCHER))
    plain_warnings()
    try:
        study_file = Path(files[0]) if files else None if "streams" in config else find_study("demo")
        study = read_study(files or [study_file], overrides) if study_file else validated(Study, config, "The study")
        folder = Path(prefixed(str(results_folder(study))))
        if mode == "job":
            return load_plan(folder), results_folder(study)
        if refusal := refusal_to_overwrite(folder, study, study_file):
            raise UserError(refusal)
        if mode == "run":
            _take_over(folder)
        plan = make_plan(study, study_file, folder, sha256(_CONDA_ENVIRONMENT)[:16] if in_conda else "")
        _check(plan, dry_run=mode == "dry run")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        remedy = "The disk is full. Free some space" if error.errno == errno.ENOSPC else f"{error}. Correct that"
        sys.exit(f"Error: {remedy}, then run the same command again.")
    return plan, results_folder(study)


def closing_message(plan: Plan) -> str:
    source = " from archived scores" if "restore" in plan.stages else ""
    absent = [name for stage in plan.stages.values() for name in stage.files if not (plan.folder / name).exists()]
    lines = [f"Results{source} are in {plan.folder}{'' if absent else ': start with report.html or paper.pdf'}."]
    if absent:
        lines.append(f"Not made for these scores: {', '.join(absent)}. Run without a target to make them.")
    found = (plan.folder / FINDINGS).read_text(encoding="utf-8").splitlines() if FINDINGS not in absent else []
    paragraphs = (textwrap.fill(printable(paragraph), 120) + "\n" for paragraph in found)
    return "\n".join([*paragraphs, *lines, *plan.remarks])


def _take_over(folder: Path) -> None:
    lock_study(folder)
    for pattern in ("", "work/", "work/*/", "runs/", "runs/*/"):
        for leftover in folder.glob(f"{pattern}{PARTIAL}*"):
            remove(leftover)


def _check(plan: Plan, dry_run: bool) -> None:
    """In another process, which a user's code may crash, end or move to another folder without harm to this one."""
    checked = subprocess.run([sys.executable, "-P", _LAUNCHER], input=pickle.dumps((plan, dry_run)), check=False)
    if checked.returncode:
        sys.exit(checked.returncode)
