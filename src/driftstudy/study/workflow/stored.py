"""Reading and pruning a study's stored runs."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.array_files import stored_facts
from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import Declined, UserError, unknown
from driftstudy.base.files import remove
from driftstudy.evaluation.decisions import decided
from driftstudy.evaluation.scoring import scored_rows
from driftstudy.reporting.layout import read_provenance
from driftstudy.reporting.predictions import Predicted
from driftstudy.streams.storage import load_replicate
from driftstudy.study.overwrite import refusal_to_overwrite
from driftstudy.study.schema.files import read_study
from driftstudy.study.schema.study import Study
from driftstudy.study.workflow.plan import LearnerJob, Plan, fingerprint_of
from driftstudy.study.workflow.planning import make_plan, results_folder
from driftstudy.study.workflow.run_store import RunStore
from driftstudy.study.workflow.startup import lock_study, unlock_study

COLUMNS = ("stream", "labels", "method", "replicate", "truth", "scored")


class StoredPredictions:
    """`wanted` maps `stream`, `labels`, `method` or `replicate` to the values to keep; none keeps all."""

    def __init__(self, folder: Path, wanted: Mapping[str, Collection[Any]]) -> None:
        self._folder, collected = folder, next(folder.glob("work/collect/[!.]*.npz"), None)
        try:
            sources = stored_facts(collected) if collected else []
            listed = [(source, stored_facts(folder / "work" / "run" / f"{source['run']}.npz")) for source in sources]
        except FileNotFoundError:
            listed = []
        runs = [(source, *run) for source, facts in listed for run in zip(facts["runs"], facts["entries"], strict=True)]
        if not runs or not all((folder / "runs" / source["shelf"]).exists() for source, _ in listed):
            raise UserError(f"{folder} holds no stored runs. Run the study first, without from_archive.")
        for key, values in wanted.items():
            known = dict.fromkeys(identity[key] for _, identity, _ in runs)
            if stray := [value for value in values if value not in known]:
                raise unknown("labelling" if key == "labels" else key, stray[0], known)
        self._runs = [run for run in runs if all(not values or run[1][key] in values for key, values in wanted.items())]
        facts = read_provenance(folder)["streams"]
        self.classes = list(dict.fromkeys(name for _, run, _ in self._runs for name in facts[run["stream"]]["classes"]))

    def __iter__(self) -> Iterator[Predicted]:
        """A run that was declined has no rows."""
        for source, identity, entry in self._runs:
            stream = load_replicate(self._folder / "work" / "stream" / f"{source['stream']}.npz", identity["replicate"])
            with closing(RunStore(self._folder / "runs" / source["shelf"])) as store, suppress(Declined):
                predictions = decided(run := store.load(entry), stream, source["decide"])
                truth = ["" if code == UNLABELLED else stream.classes[code] for code in stream.y.tolist()]
                scored = np.isin(np.arange(len(stream)), scored_rows(stream, run.initial_rows)).tolist()
                yield Predicted(stream, predictions, run.probabilities, identity | {"truth": truth, "scored": scored})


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
    plan = make_plan(study, study_file, environment=fingerprint_of(collected).environment if collected else "")
    if not collected or plan.stages["collect"] in plan.pending:
        raise UserError(
            f"The scores in {folder} are not up to date, so it is not known which runs they need. "
            f"First run: driftstudy run {study_file} scores"
        )
    runs, size = 0, 0
    needed = {
        job.store(folder): set(stored_facts(job.output(folder))["entries"])
        for jobs in plan.jobs.values()
        for job in jobs.values()
        if isinstance(job, LearnerJob)
    }
    for path in {*needed, *(stored.with_suffix(".zip") for stored in folder.glob("runs/*"))}:
        with closing(RunStore(path)) as store:
            spare = store.runs() - needed.get(path, set())
            runs, size = runs + len(spare), size + sum(map(store.size, spare))
            if not dry_run:
                store.pack(keep=needed.get(path, ()))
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
