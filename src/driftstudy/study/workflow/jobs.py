"""The jobs up to scoring."""

import hashlib
import inspect
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from driftstudy.base.array_files import array_writer, save_facts, stored_facts
from driftstudy.base.files import atomic, remove
from driftstudy.base.import_digests import imported_files
from driftstudy.base.seeds import Seeds
from driftstudy.streams.storage import load_replicate, save_replicates
from driftstudy.streams.stream import Stream
from driftstudy.study.specs import RunSpec, all_metrics
from driftstudy.study.workflow.fingerprint import Fingerprint, ImportTracker, file_name
from driftstudy.study.workflow.plan import (
    DriftJob,
    Job,
    LearnerJob,
    Plan,
    RegionsJob,
    RunJob,
    ScoreJob,
    SeverityJob,
    Stage,
    StreamJob,
    TuneJob,
    attach_fingerprint,
    fingerprint_of,
)
from driftstudy.study.workflow.run_store import RunStore

if TYPE_CHECKING:
    from driftstudy.evaluation.run import Run
    from driftstudy.evaluation.task import Task


@dataclass
class Context:
    """`output` is the .npz file to write.

    Attributes:
        folder: The results folder.
        forced: The job was up to date, and Snakemake was told to run it all the same.
        inherited: The fingerprint of its inputs, and of the stored runs that it uses.
    """

    folder: Path
    output: Path
    tracker: ImportTracker
    forced: bool
    inherited: list[Fingerprint] = field(default_factory=list)

    def path(self, job: Job) -> Path:
        return job.output(self.folder)

    def facts(self, job: Job) -> Any:
        return stored_facts(self.path(job))

    def fingerprint(self, job: Job) -> Fingerprint:
        """All that the job rests on so far. It is an error if any of that has changed."""
        whole = Fingerprint()
        for part in [*self.inherited, self.tracker.loaded(job.data)]:
            whole |= self.tracker.confirm(part)
        return whole


@contextmanager
def storing(job: Job, plan: Plan, tracker: ImportTracker) -> Iterator[Context]:
    """The output appears only if the job's code and data were as planned both before and after its work."""
    with atomic(job.output(plan.folder)) as temporary:
        inherited = [fingerprint_of(needed.output(plan.folder)) for needed in job.inputs]
        context = Context(plan.folder, temporary, tracker, job not in plan.pending, inherited)
        context.fingerprint(job)
        if isinstance(job, Stage):
            _withdraw(job, plan)
        yield context
        attach_fingerprint(temporary, context.fingerprint(job))


def _withdraw(stage: Stage, plan: Plan) -> None:
    """A stage's files have fixed names. So no older output may vouch for them, and what was made from them goes."""
    later = list(plan.stages_after(stage))
    for outdated in (stage, *later):
        for output in (plan.folder / "work" / outdated.kind).glob("[!.]*.npz"):
            remove(output)
    for name in {name for outdated in later for name in outdated.files}:
        remove(plan.folder / name)


def code_that_runs_learners() -> set[str]:
    """Of the code loaded before the learner, only this can change a run. The rest acts through the task's digest."""
    from driftstudy.evaluation.run import save_run
    from driftstudy.evaluation.task import Task
    from driftstudy.methods.learner import Learner

    entry_points = [Path(inspect.getfile(part)) for part in (Task.run, save_run)]
    learners = Path(inspect.getfile(Learner)).parent.rglob("*.py")
    return {file_name(path) for path in (*imported_files(entry_points), *learners)}


class StoredRuns:
    def __init__(self, job: LearnerJob, context: Context, store: RunStore) -> None:
        self.store, self._job, self._context = store, job, context
        self._irrelevant: set[str] | None = None
        self._held: dict[str, bool] = {}
        self._fresh: set[str] = set()

    def entry(self, spec: RunSpec, task: "Task") -> str:
        """The run's name on the store, once it is there."""
        from driftstudy.evaluation.run import RUN_FORMAT
        from driftstudy.study.execution import execute

        method, tracker = spec.method, self._context.tracker
        inputs = [RUN_FORMAT, task.digest, method.target, method.params, method.files, spec.probabilities]
        key = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:24]
        stored = self.store.find(key, self._holds)
        if stored and (stored in self._fresh or not self._context.forced):
            return stored
        if isinstance(self._job, RunJob) and self._job.lender:
            with closing(RunStore(self._job.lender.store(self._context.folder))) as lent:
                if stored := lent.find(key, self._holds):
                    self._fresh.add(self.store.add(key, lent.load(stored), lent.fingerprint(stored)))
                    return stored
        if self._irrelevant is None:
            self._irrelevant = set(tracker.loaded().code) - code_that_runs_learners()
        run = execute(spec, task)
        entry = self.store.add(key, run, tracker.confirm(tracker.loaded(self._job.data, self._irrelevant)))
        self._fresh.add(entry)
        return entry

    def _holds(self, fingerprint: Fingerprint) -> bool:
        if fingerprint.text not in self._held:
            self._held[fingerprint.text] = not any(fingerprint.changes(self._context.tracker.planned.environment))
            self._context.inherited += [fingerprint] * self._held[fingerprint.text]
        return self._held[fingerprint.text]


@contextmanager
def stored_runs(job: LearnerJob, context: Context) -> Iterator[StoredRuns]:
    with closing(RunStore(job.store(context.folder))) as store:
        yield StoredRuns(job, context, store)
        store.pack()


def stream_job(job: StreamJob, context: Context) -> None:
    """Generate every replicate of a stream, or read it."""
    seeds = (Seeds(job.seed, job.spec.seed_name, replicate) for replicate in range(job.replicates))
    save_replicates(context.output, (job.spec.load(seed.rows) for seed in seeds))


def regions_job(job: RegionsJob, context: Context) -> None:
    """Cluster each replicate of a stream for nonuniform labelling, once for all methods."""
    from driftstudy.streams.regions import find_regions

    with array_writer(context.output) as write:
        for replicate in range(job.replicates):
            seeds = Seeds(job.stream.seed, job.stream.spec.seed_name, replicate)
            write(str(replicate), find_regions(load_replicate(context.path(job.stream), replicate), seeds.regions))


def severity_job(job: SeverityJob, context: Context) -> None:
    """Measure the severity of every drift that one generator can make."""
    save_facts(context.output, job.spec.severities(job.seed))


def drift_job(job: DriftJob, context: Context) -> None:
    """Diagnose the drift of a stream of real data. No learner's job reads the result."""
    from driftstudy.drift.diagnosis import diagnose_stream
    from driftstudy.drift.overview import responsible_columns, severity_map

    stream = load_replicate(context.path(job.stream), 0)
    diagnosis = diagnose_stream(stream)
    pictured = {"map": severity_map(stream, diagnosis), "columns": responsible_columns(stream, diagnosis)}
    save_facts(context.output, diagnosis.to_dict() | pictured)


def tune_job(job: TuneJob, context: Context) -> None:
    """Tune one method on one stream, once for each labelling. The trials are stored runs like any other."""
    from driftstudy.evaluation.tuning import best_trial, draw_setting, judged_rows
    from driftstudy.study.execution import prepare

    search, stream = job.search, load_replicate(context.path(job.stream), 0)
    tasks = {labels: prepare(search.spec(labels, {}), stream) for labels in search.labels}
    settings = {
        labels: [draw_setting(search.space, task.seed, trial) for trial in range(search.trials)]
        for labels, task in tasks.items()
    }
    with stored_runs(job, context) as stored:
        entries = {
            labels: [stored.entry(search.spec(labels, setting), task) for setting in settings[labels]]
            for labels, task in tasks.items()
        }
        # Only now, so that no trial rests on the metrics' code.
        from driftstudy.evaluation.scoring import score_rows
        from driftstudy.study.specs import load_metric

        metric, rows = load_metric(search.objective), []
        for labels, task in tasks.items():
            judged, runs = judged_rows(task, search.oracle), map(stored.store.load, entries[labels])
            trials = [
                (setting, score_rows(run, task.stream, judged, metric, search.fading, search.method.decide))
                for setting, run in zip(settings[labels], runs, strict=True)
                if not run.declined
            ]
            where = f"{search.method.name} on {stream.name!r} under {labels} by {metric.name}"
            chosen, score = best_trial(trials, metric.higher_is_better, where)
            identity = {"method": search.method.name, "tuned_on": stream.name, "labels": labels}
            rows.append(identity | {"score": score, "chosen": chosen})
    save_facts(context.output, {"entries": [entry for names in entries.values() for entry in names], "tuning": rows})


def run_job(job: RunJob, context: Context) -> None:
    """Run one method, or one sweep of it, on one stream, under each labelling and replicate that is not yet stored."""
    from driftstudy.study.execution import prepare

    @lru_cache(maxsize=1)
    def stream_of(replicate: int) -> Stream:
        stream = load_replicate(context.path(job.stream), replicate)
        if not job.regions:
            return stream
        with np.load(context.path(job.regions)) as regions:
            return replace(stream, regions=regions[str(replicate)])

    tuned = {row["labels"]: row["chosen"] for row in context.facts(job.tune)["tuning"]} if job.tune else {}
    entries, runs, rules, sweep = [], [], [], job.bundle.sweep
    with stored_runs(job, context) as stored:
        for (replicate, _), alike in groupby(job.bundle.specs(tuned), lambda run: (run[1].replicate, run[1].labels)):
            variants = list(alike)
            task = prepare(variants[0][1], stream_of(replicate))
            for setting, spec in variants:
                entries.append(stored.entry(spec, task))
                rules.append(spec.method.decide)
                runs.append(spec.identity | ({"sweep": sweep.name, "setting": setting} if sweep else {}))
    save_facts(context.output, {"entries": entries, "runs": runs, "rules": rules})


def score_job(job: ScoreJob, context: Context) -> None:
    """Score the stored runs of every method on one stream, and reduce them to the series that figures draw."""
    from driftstudy.study.scoring import score_stream

    load, metrics = partial(load_replicate, context.path(job.stream)), all_metrics(job.own_metrics)
    part = score_stream(load, job.stream.replicates, _runs(job, context), metrics, job.fading, job.sample_steps)
    part["stream"]["generated"] = job.stream.spec.is_random
    save_facts(context.output, part)


def _runs(job: ScoreJob, context: Context) -> Iterator[tuple[dict[str, Any], "Run", Any]]:

    for source in job.runs:
        listed = context.facts(source)
        with closing(RunStore(source.store(context.folder))) as store:
            for identity, entry, rule in zip(listed["runs"], listed["entries"], listed["rules"], strict=True):
                yield identity, store.load(entry), rule
