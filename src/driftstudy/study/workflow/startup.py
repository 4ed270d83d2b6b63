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
from driftstudy.base.files import PARTIAL, remove
from driftstudy.reporting.layout import FINDINGS
from driftstudy.study.locations import find_study
from driftstudy.study.overwrite import refusal_to_overwrite
from driftstudy.study.reading import read_study, study_of
from driftstudy.study.schema.study import Study
from driftstudy.study.workflow.plan import Plan, load_plan
from driftstudy.study.workflow.planning import make_plan, results_folder

_LAUNCHER = Path(__file__).with_name("launch.py")
_LINE_WIDTH = 120

# With one of these Snakemake runs no job. Only the command line says so by the time that the workflow is read.
_LOOKING_OPTIONS = frozenset(
    {
        *("--dag", "--rulegraph", "--filegraph", "--d3dag", "--summary", "-S", "--detailed-summary", "-D"),
        *("--lint", "--list-rules", "--list", "-l", "--list-target-rules", "--lt", "--list-untracked", "--lu"),
        *("--list-changes", "--lc", "--list-input-changes", "--li", "--list-params-changes", "--lp"),
        *("--report", "--reporter", "--list-conda-envs", "--conda-create-envs-only", "--containerize", "--unlock"),
    }
)

_locks: dict[Path, BaseFileLock] = {}


def start(
    config: Mapping[str, Any],
    files: Sequence[Path],
    overrides: Mapping[str, Any],
    dry_run: bool,
    on_node: bool,
    in_conda: bool,
    prefixed: Callable[[str], str],
) -> tuple[Plan, Path]:
    """The plan, and the results folder as rules name it. A mistake ends the process with status 2 and a message.

    Args:
        config: Snakemake's merged configuration, which is the study when the workflow is used as a module.
        files: The --configfile arguments, unless it is used as a module.
        overrides: The --config arguments.
        on_node: Whether a cluster's node is reading the workflow, to find its job.
        in_conda: Whether jobs run in conda environments.
        prefixed: Where Snakemake puts a path that a rule names, which differs in a module with a prefix.
    """
    # Jobs use this interpreter unless Snakemake activates another environment, and this source in any case.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.environ.update(PATH=path, DRIFTSTUDY_JOB=str(_LAUNCHER))
    plain_warnings()
    try:
        study, study_file = _read(config, files, overrides)
        folder = Path(prefixed(str(results_folder(study))))
        if on_node:
            return load_plan(folder), results_folder(study)
        if refusal := refusal_to_overwrite(folder, study, study_file):
            raise UserError(refusal)
        looking = only_looks(sys.argv[1:])
        if not (looking or dry_run):
            _take_over(folder)
        plan = make_plan(study, study_file, folder, in_conda)
        if not looking:
            _check(plan, study, dry_run)
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        remedy = "The disk is full. Free some space" if error.errno == errno.ENOSPC else f"{error}. Correct that"
        sys.exit(f"Error: {remedy}, then run the same command again.")
    return plan, results_folder(study)


def only_looks(arguments: Sequence[str]) -> bool:
    """Whether Snakemake's command line asks about the workflow, and runs none of it.

    >>> only_looks(["paper", "--dag=mermaid-js"]), only_looks(["--report", "r.html", "--report-after-run"])
    (True, False)
    """
    options = {argument.partition("=")[0] for argument in arguments}
    return "--report-after-run" not in options and not options.isdisjoint(_LOOKING_OPTIONS)


def closing_message(plan: Plan) -> str:
    """The findings, and where the results are."""
    expected = [name for stage in plan.stages.values() if stage.kind != "bundle" for name in stage.files]
    absent = [name for name in expected if not (plan.folder / name).exists()]
    lines = []
    if FINDINGS not in absent:
        paragraphs = (plan.folder / FINDINGS).read_text(encoding="utf-8").splitlines()
        lines += [textwrap.fill(printable(paragraph), _LINE_WIDTH) + "\n" for paragraph in paragraphs]
    results = "Results from archived scores" if "restore" in plan.stages else "Results"
    if absent:
        lines.append(f"{results} are in {plan.folder}.")
        lines.append(f"Not made for these scores: {', '.join(absent)}. Run without a target to make them.")
    else:
        lines.append(f"{results} are in {plan.folder}: start with report.html or paper.pdf.")
    bundles = (plan.folder / name for name in plan.stages["bundle"].files)
    lines += [f"{bundle} reproduces them." for bundle in bundles if bundle.exists()]
    return "\n".join([*lines, *plan.remarks])


def lock_study(folder: Path) -> None:
    """One run of a study at a time. The operating system holds the lock, so it dies with its process."""
    folder = folder.resolve()
    if folder in _locks:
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
    _locks[folder] = lock
    holder.write_text(f"process {os.getpid()} on {platform.node()}", encoding="utf-8")


def unlock_study(folder: Path) -> None:
    if lock := _locks.pop(folder.resolve(), None):
        lock.release()


def _read(config: Mapping[str, Any], files: Sequence[Path], overrides: Mapping[str, Any]) -> tuple[Study, Path | None]:
    """Files are read again, as Snakemake knows nothing of `extends` and lets a repeated key pass."""
    if not files and ("streams" in config or "against" in config):
        return study_of(config, "The study"), None
    files = files or [find_study("demo")]
    return read_study(files, overrides), Path(files[0])


def _take_over(folder: Path) -> None:
    lock_study(folder)
    for pattern in ("", "work/", "work/*/", "runs/", "runs/*/"):
        for leftover in folder.glob(f"{pattern}{PARTIAL}*"):
            remove(leftover)


def _check(plan: Plan, study: Study, dry_run: bool) -> None:
    """In another process, which a user's code may crash, end or move to another folder without harm to this one."""
    checked = subprocess.run([sys.executable, "-P", _LAUNCHER], input=pickle.dumps((plan, study, dry_run)), check=False)
    if checked.returncode:
        sys.exit(checked.returncode)
