"""What the workflow does as it is read: plan the study, lock it and check it."""

import errno
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from driftstudy.base.errors import UserError
from driftstudy.base.files import PARTIAL, remove
from driftstudy.base.messages import plain_warnings
from driftstudy.study.locations import find_study
from driftstudy.study.lock import lock_study
from driftstudy.study.plan import Plan
from driftstudy.study.preflight import preflight
from driftstudy.study.schema.study import merged, read_keys


def start(config: Mapping[str, Any], files: Sequence[Path], overrides: Mapping[str, Any], mode: str) -> Plan:
    """A mistake ends the process with status 2 and a message, where Snakemake would print a traceback.

    Args:
        config: Snakemake's merged configuration, which is the study when the workflow is used as a module.
        files: The --configfile arguments.
        overrides: The --config arguments.
        mode: "run"; "dry run"; or "job", when a cluster node reads the workflow to find its job.
    """
    # Jobs use this interpreter unless Snakemake activates another environment, and this source in any case.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    os.environ.update(PATH=path, DRIFTSTUDY_JOB=str(Path(__file__).with_name("launch.py")))
    plain_warnings()
    try:
        plan = _plan(config, files, overrides)
        if mode == "run":
            lock_study(plan.folder)
            for pattern in ("", "work/*/"):
                for leftover in plan.folder.glob(f"{pattern}{PARTIAL}*"):
                    remove(leftover)
        if mode != "job":
            preflight(plan, dry_run=mode == "dry run")
    except UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        remedy = "The disk is full. Free some space" if error.errno == errno.ENOSPC else f"{error}. Correct that"
        sys.exit(f"Error: {remedy}, then run the same command again.")
    return plan


def _plan(config: Mapping[str, Any], files: Sequence[Path], overrides: Mapping[str, Any]) -> Plan:
    if not files and "streams" in config:
        return Plan(config)
    files = files or [find_study("demo")]
    # Read again, strictly: Snakemake lets a repeated key pass, and gives nested --config values as text.
    keys: dict[str, Any] = {}
    for layer in [*(read_keys(Path(file)) for file in files), _typed(overrides)]:
        keys = merged(keys, layer)
    return Plan({"name": Path(files[0]).stem} | keys, Path(files[0]))


def _typed(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    is_plain = isinstance(value, str) and value.replace(".", "").replace("-", "").isalnum()
    return parsed if is_plain and isinstance(parsed := yaml.safe_load(value), int | float) else value
