"""What each job up to scoring does, and how a job's output comes to be stored.

A job imports what it needs itself: libraries take seconds to load, and all that is loaded goes into its fingerprint.
"""

import hashlib
import inspect
import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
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
from driftstudy.evaluation.run import RUN_FORMAT, Run, save_run
from driftstudy.streams.storage import load_replicate, save_replicates
from driftstudy.streams.stream import Stream
from driftstudy.study.specs import MetricSpec, RunSpec, all_metrics, load_metric
from driftstudy.study.workflow import plan as kinds
from driftstudy.study.workflow.fingerprint import (
    OURS,
    Fingerprint,
    ImportTracker,
    attach_fingerprint,
    file_name,
    fingerprint_of,
)
from driftstudy.study.workflow.plan import Job, Plan, Stage
from driftstudy.study.workflow.run_store import DamagedRunError, RunStore

if TYPE_CHECKING:
    from driftstudy.evaluation.task import Task


@dataclass
class Context:
    """What a running job has besides its own description.

    Attributes:
        folder: The results folder.
        output: The .npz file to write.
        forced: The job was up to date, and Snakemake was told to run it all the same.
        inherited: The fingerprints of its inputs, and of the stored runs that it uses.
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
        whole = self.tracker.confirm(self.tracker.loaded(job.data))
        for part in self.inherited:
            whole = whole.including(self.tracker.confirm(part))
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


def stream_job(job: kinds.StreamJob, context: Context) -> None:
    seeds = (Seeds(job.seed, job.spec.seed_name, replicate) for replicate in range(job.replicates))
    save_replicates(context.output, (job.spec.load(seed.rows) for seed in seeds))


def regions_job(job: kinds.RegionsJob, context: Context) -> None:
    from driftstudy.streams.regions import find_regions

    with array_writer(context.output) as write:
        for replicate in range(job.replicates):
            seeds = Seeds(job.stream.seed, job.stream.spec.seed_name, replicate)
            write(str(replicate), find_regions(load_replicate(context.path(job.stream), replicate), seeds.regions))


def severity_job(job: kinds.SeverityJob, context: Context) -> None:
    save_facts(context.output, job.spec.severities(job.seed))


def drift_job(job: kinds.DriftJob, context: Context) -> None:
    """It looks at the whole stream, so no learner's job reads the result."""
    from driftstudy.study.drift_record import drift_record

    save_facts(context.output, drift_record(load_replicate(context.path(job.stream), 0)))


def tune_job(job: kinds.TuneJob, context: Context) -> None:
    """Searches once for each labelling. The trials are stored runs like any other."""
    from driftstudy.evaluation.tuning import best_trial, draw_setting, fitting_metric, judged_rows, judged_stream
    from driftstudy.study.execution import prepare

    search, stream = job.search, load_replicate(context.path(job.stream), 0)
    tasks = {labels: prepare(search.spec(labels, {}), stream) for labels in search.labels}
    settings = {
        labels: [draw_setting(search.space, task.seed, trial) for trial in range(search.trials)]
        for labels, task in tasks.items()
    }
    with RunStore(job.store(context.folder)) as store:
        runner = _Runner(job, context, store)
        entries = {
            labels: [runner.entry(search.spec(labels, setting), task) for setting in settings[labels]]
            for labels, task in tasks.items()
        }
        # Only now, so that no trial rests on the metrics' code.
        from driftstudy.evaluation.scoring import score_rows

        rows = []
        for labels, task in tasks.items():
            judged, runs = judged_rows(task, search.oracle), [store.load(entry) for entry in entries[labels]]
            known = judged_stream(task, search.oracle)
            probabilities = all(run.declined or run.probabilities is not None for run in runs)
            metric = load_metric(search.objective or MetricSpec(fitting_metric(known, judged, probabilities)))
            trials = [
                (setting, score_rows(run, known, judged, metric, search.fading, search.method.decide))
                for setting, run in zip(settings[labels], runs, strict=True)
                if not run.declined
            ]
            where = f"{search.method.name} on {stream.name!r} under {labels} by {metric.name}"
            chosen, score = best_trial(trials, metric.higher_is_better, where)
            identity = {"method": search.method.name, "tuned_on": stream.name, "labels": labels}
            rows.append(identity | {"score": score, "chosen": chosen, "metric": metric.name})
        store.pack()
    save_facts(context.output, {"entries": [entry for names in entries.values() for entry in names], "tuning": rows})


def run_job(job: kinds.RunJob, context: Context) -> None:
    """Its output lists the runs: each one's identity, its entry in the run store, and its decision rule."""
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
    with RunStore(job.store(context.folder)) as store:
        runner = _Runner(job, context, store)
        for (replicate, _), alike in groupby(job.bundle.specs(tuned), lambda run: (run[1].replicate, run[1].labels)):
            variants = list(alike)
            task = prepare(variants[0][1], stream_of(replicate))
            for setting, spec in variants:
                entries.append(runner.entry(spec, task))
                runs.append(spec.identity | ({"sweep": sweep.name, "setting": setting} if sweep else {}))
                rules.append(spec.method.decide)
        store.pack()
    defaults = _defaults(job.method.target)
    save_facts(context.output, {"entries": entries, "runs": runs, "rules": rules, "defaults": defaults})


def score_job(job: kinds.ScoreJob, context: Context) -> None:
    from driftstudy.study.scoring import score_stream

    load, metrics = partial(load_replicate, context.path(job.stream)), all_metrics(job.own_metrics)
    part = score_stream(load, job.stream.replicates, _runs(job, context), metrics, job.fading, job.sample_steps)
    part["stream"]["generated"] = job.stream.spec.is_random
    save_facts(context.output, part)


def code_that_runs_learners() -> set[str]:
    """Of our code that is loaded before the learner, only this can change a run. The rest acts through its key."""
    from driftstudy.evaluation.task import Task
    from driftstudy.methods.learner import Learner
    from driftstudy.study.execution import execute

    driving = imported_files([Path(inspect.getfile(part)) for part in (Task.run, save_run)])
    learners = Path(inspect.getfile(Learner)).parent.rglob("*.py")
    return {file_name(path) for path in (Path(inspect.getfile(execute)), *driving, *learners)}


class _Runner:
    """Runs a spec only if the store has no run with the same inputs and code."""

    def __init__(self, job: kinds.LearnerJob, context: Context, store: RunStore) -> None:
        self._job, self._context, self._store = job, context, store
        self._made: set[str] = set()
        self._held: dict[str, bool] = {}
        self._irrelevant: set[str] | None = None
        # For a learner that must size its own memory, as Java does. Snakemake's default limits nothing off a cluster.
        if mem_mb := os.environ.get("SLURM_MEM_PER_NODE") or job.needs.mem_mb:
            os.environ["DRIFTSTUDY_MEM_MB"] = str(mem_mb)

    def entry(self, spec: RunSpec, task: "Task") -> str:
        """The run's name in the store, once it is there."""
        method = spec.method
        given = [method.target, method.params, method.files, method.threads, spec.probabilities]
        key = hashlib.sha256(json.dumps([RUN_FORMAT, task.digest, *given], sort_keys=True).encode()).hexdigest()[:24]
        entry = self._store.find(key, self._holds)
        if entry is None or (self._context.forced and entry not in self._made):
            entry = self._store.add(key, *(self._taken_over(key) or self._computed(spec, task)))
            self._made.add(entry)
        return entry

    def _taken_over(self, key: str) -> tuple[Run, Fingerprint] | None:
        if not isinstance(self._job, kinds.RunJob) or not self._job.unswept:
            return None
        with RunStore(self._job.unswept.store(self._context.folder)) as store:
            entry = store.find(key, self._holds)
            return (store.load(entry), store.fingerprint(entry)) if entry else None

    def _computed(self, spec: RunSpec, task: "Task") -> tuple[Run, Fingerprint]:
        from driftstudy.study.execution import execute

        tracker = self._context.tracker
        if self._irrelevant is None:
            relevant = code_that_runs_learners()
            self._irrelevant = {name for name in tracker.loaded().code if name.startswith(OURS)} - relevant
        run = execute(spec, task)
        return run, tracker.confirm(tracker.loaded(self._job.data, self._irrelevant))

    def _holds(self, fingerprint: Fingerprint) -> bool:
        if fingerprint.text not in self._held:
            environment = self._job.environment
            holds = fingerprint.environment == environment and not any(fingerprint.changes(environment))
            self._held[fingerprint.text] = holds
            if holds:
                self._context.inherited.append(fingerprint)
        return self._held[fingerprint.text]


def _runs(job: kinds.ScoreJob, context: Context) -> Iterator[tuple[dict[str, Any], Run, Any]]:
    for source in job.runs:
        listed = context.facts(source)
        with RunStore(source.store(context.folder)) as store:
            try:
                for identity, entry, rule in zip(listed["runs"], listed["entries"], listed["rules"], strict=True):
                    yield identity, store.load(entry), rule
            except DamagedRunError:
                store.pack(keep=store.runs())  # So that the next plan sees what is lost.
                raise


def _defaults(target: str) -> dict[str, Any]:
    """The values that a method's parameters have where the study gives none."""
    from driftstudy.methods.loading import load_class, parameters

    return {name: _plain(value) for name, value in parameters(load_class(target)).items()}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))
