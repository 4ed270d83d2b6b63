"""Deleting the stored runs and job outputs that a study no longer needs."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from driftstudy.base.array_files import stored_facts
from driftstudy.base.errors import UserError
from driftstudy.base.files import remove
from driftstudy.study.overwrite import refusal_to_overwrite
from driftstudy.study.schema.files import read_study
from driftstudy.study.schema.study import Study
from driftstudy.study.workflow.job import LearnerJob
from driftstudy.study.workflow.lock import lock_study, unlock_study
from driftstudy.study.workflow.plan import Plan, dependence_of
from driftstudy.study.workflow.planning import make_plan, results_folder
from driftstudy.study.workflow.shelf import Shelf


@dataclass(frozen=True)
class Pruned:
    folder: Path
    runs: int
    files: int
    bytes: int


def prune(study_file: Path, dry_run: bool = False) -> Pruned:
    """Only an up-to-date study is pruned: its runs are then the very ones behind its scores."""
    study = read_study([study_file], {})
    folder = results_folder(study)
    if refusal := refusal_to_overwrite(folder, study, study_file):
        raise UserError(refusal)
    if folder.exists():
        lock_study(folder)
    try:
        return _prune(study, study_file, folder, dry_run)
    finally:
        unlock_study(folder)


def _prune(study: Study, study_file: Path, folder: Path, dry_run: bool) -> Pruned:
    collected = next(folder.glob("work/collect/[!.]*.npz"), None)
    plan = make_plan(study, study_file, environment=dependence_of(collected).environment if collected else "")
    if not collected or plan.stages["collect"] in plan.pending:
        raise UserError(
            f"The scores in {folder} are not up to date, so it is not known which runs they need. "
            f"First run: driftstudy run {study_file} scores"
        )
    runs, size = 0, 0
    needed = {
        job.shelf(folder): set(stored_facts(job.output(folder))["entries"])
        for jobs in plan.jobs.values()
        for job in jobs.values()
        if isinstance(job, LearnerJob)
    }
    for path in {*needed, *(stored.with_suffix(".zip") for stored in folder.glob("runs/*"))}:
        with closing(Shelf(path)) as shelf:
            spare = shelf.runs() - needed.get(path, set())
            runs, size = runs + len(spare), size + sum(map(shelf.size, spare))
            if not dry_run:
                shelf.pack(keep=needed.get(path, ()))
        if not dry_run and path not in needed:
            remove(path)
    outputs = list(_spare_outputs(plan))
    size += sum(path.stat().st_size for path in outputs)
    for path in [] if dry_run else outputs:
        remove(path)
    return Pruned(folder, runs, len(outputs), size)


def _spare_outputs(plan: Plan) -> Iterator[Path]:
    for path in [*plan.folder.glob("work/*/*"), *plan.folder.glob("logs/*/*")]:
        if path.stem != (kind := path.parent.name) and path.stem not in plan.jobs[kind]:
            yield path
