"""What can be done with a results folder's stored runs outside the workflow: reading them, and pruning them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.array_files import DAMAGED, stored_facts
from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import Declined, UserError, unknown
from driftstudy.base.files import remove
from driftstudy.evaluation.decisions import decided
from driftstudy.evaluation.scoring import scored_rows
from driftstudy.reporting.csv_files import Predicted
from driftstudy.reporting.layout import read_provenance
from driftstudy.streams.storage import load_replicate
from driftstudy.study.overwrite import refusal_to_overwrite
from driftstudy.study.reading import read_study
from driftstudy.study.schema.study import Study
from driftstudy.study.workflow.fingerprint import fingerprint_of
from driftstudy.study.workflow.plan import LearnerJob, Plan, digest_in
from driftstudy.study.workflow.planning import make_plan, results_folder
from driftstudy.study.workflow.run_store import RunStore
from driftstudy.study.workflow.startup import lock_study, unlock_study

COLUMNS = ("stream", "labels", "method", "replicate", "truth", "scored")


@dataclass(frozen=True)
class _ListedRun:
    identity: dict[str, Any]
    stream: Path
    store: Path
    entry: str
    decide: Any


class StoredPredictions:
    """The predictions behind a results folder's scores.

    `wanted` maps `stream`, `labels`, `method` or `replicate` to the values to keep; none keeps all.
    """

    def __init__(self, folder: Path, wanted: Mapping[str, Collection[Any]]) -> None:
        try:
            runs = list(_listed_runs(folder))
        except (FileNotFoundError, *DAMAGED):
            runs = []
        if not runs or not all(run.store.exists() for run in runs):
            raise UserError(f"{folder} holds no stored runs. Run the study first, without from_archive.")
        self._runs = runs
        for key, values in wanted.items():
            known = dict.fromkeys(run.identity[key] for run in runs)
            if stray := [value for value in values if value not in known]:
                raise unknown("labelling" if key == "labels" else key, stray[0], known)
            if values:
                self._runs = [run for run in self._runs if run.identity[key] in values]
        facts = read_provenance(folder)["streams"]
        streams = dict.fromkeys(run.identity["stream"] for run in self._runs)
        self.classes = list(dict.fromkeys(name for stream in streams for name in facts[stream]["classes"]))
        indexes = (load_replicate(path, 0).index for path in dict.fromkeys(run.stream for run in self._runs))
        self.indexes = list(dict.fromkeys(filter(None, indexes)))

    def __iter__(self) -> Iterator[Predicted]:
        """A run that was declined has no rows."""
        for listed in self._runs:
            stream = load_replicate(listed.stream, listed.identity["replicate"])
            with RunStore(listed.store) as store:
                run = store.load(listed.entry)
            try:
                predictions = decided(run, stream, listed.decide)
            except Declined:
                continue
            truth = ["" if code == UNLABELLED else stream.classes[code] for code in stream.y.tolist()]
            scored = np.isin(np.arange(len(stream)), scored_rows(stream, run.initial_rows)).tolist()
            columns = listed.identity | {"truth": truth, "scored": scored}
            yield Predicted(stream, predictions, run.probabilities, columns)


def _listed_runs(folder: Path) -> Iterator[_ListedRun]:
    collected, work = _collected(folder), folder / "work"
    for source in stored_facts(collected) if collected else []:
        listed = stored_facts(work / "run" / f"{source['run']}.npz")
        stream, store = work / "stream" / f"{source['stream']}.npz", folder / "runs" / source["shelf"]
        for identity, entry in zip(listed["runs"], listed["entries"], strict=True):
            yield _ListedRun(identity, stream, store, entry, source["decide"])


def _collected(folder: Path) -> Path | None:
    """The output of the job that wrote the folder's scores."""
    return next(folder.glob("work/collect/[!.]*.npz"), None)


@dataclass(frozen=True)
class Pruned:
    folder: Path
    runs: int
    files: int
    bytes: int


def prune(study_file: Path, dry_run: bool = False) -> Pruned:
    """Deletes the runs, job outputs and logs that a study no longer needs.

    Only an up-to-date study is pruned: its runs are then the very ones behind its scores.
    """
    study = read_study([study_file], {})
    folder = results_folder(study)
    if refusal := refusal_to_overwrite(folder, study, study_file):
        raise UserError(refusal)
    if folder.exists():
        lock_study(folder)
    try:
        return _prune(_current_plan(study, study_file, folder), dry_run)
    finally:
        unlock_study(folder)


def _current_plan(study: Study, study_file: Path, folder: Path) -> Plan:
    if collected := _collected(folder):
        plan = make_plan(study, study_file, in_conda=bool(fingerprint_of(collected).environment))
        if plan.record not in plan.pending:
            return plan
    raise UserError(
        f"The scores in {folder} are not up to date, so it is not known which runs they need. "
        f"First run: driftstudy run {study_file} scores"
    )


def _prune(plan: Plan, dry_run: bool) -> Pruned:
    folder, runs, size = plan.folder, 0, 0
    needed = {job.store(folder): set(stored_facts(job.output(folder))["entries"]) for job in plan.all_of(LearnerJob)}
    for path in {*needed, *(stored.with_suffix(".zip") for stored in folder.glob("runs/*"))}:
        with RunStore(path) as store:
            spare = store.runs() - needed.get(path, set())
            runs, size = runs + len(spare), size + sum(map(store.size, spare))
            if not dry_run:
                store.pack(keep=needed.get(path, ()))
        if not dry_run and path not in needed:
            remove(path)
    of_jobs = [path for path in (*folder.glob("work/*/*"), *folder.glob("logs/*/*")) if path.stem != path.parent.name]
    outputs = [path for path in of_jobs if digest_in(path) not in plan.jobs]
    size += sum(path.stat().st_size for path in outputs)
    if not dry_run:
        for path in outputs:
            remove(path)
    return Pruned(folder, runs, len(outputs), size)
