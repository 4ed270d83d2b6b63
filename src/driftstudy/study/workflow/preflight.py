"""Checks that run before any job starts, on the work that is still to do. They get a process of their own."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from driftstudy.base.import_digests import IMPORT_ROOT
from driftstudy.base.seeds import Seeds
from driftstudy.base.supervision import announce
from driftstudy.metrics.registry import METRICS
from driftstudy.streams.labelling import Labelling, step_bounds
from driftstudy.streams.storage import load_replicate
from driftstudy.streams.stream import Stream
from driftstudy.study.specs import MethodSpec
from driftstudy.study.workflow.fingerprint import Fingerprint, ImportTracker, code_state, data_states, file_name
from driftstudy.study.workflow.jobs import storing, stream_job
from driftstudy.study.workflow.plan import LearnerJob, Plan, RankJob, RunJob, ScoreJob, StreamJob, TuneJob


def preflight(plan: Plan, dry_run: bool) -> None:
    """Unless it is a dry run, this ends by storing the plan, with the state of the code and data that it checked."""
    if not dry_run:
        ours = {file_name(path): code_state(path.read_bytes()) for path in (IMPORT_ROOT / "driftstudy").rglob("*.py")}
        data = data_states({name for job in plan.pending for name in job.data})
        plan.planned = replace(plan.planned, code=ours, data=data)
    tracker = ImportTracker(plan.planned)
    check_streams(plan, None if dry_run else tracker)
    check_settings(plan)
    if not dry_run:
        plan.planned |= Fingerprint(tracker.loaded().code, environment=plan.planned.environment)
        plan.save()


def check_settings(plan: Plan) -> None:
    from driftstudy.methods.loading import check_method

    checked = set()
    for job in plan.pending_of(LearnerJob):
        for method in _settings(job):
            if (setting := json.dumps([method.target, method.params], sort_keys=True)) not in checked:
                checked.add(setting)
                announce(f"The learner {method.name!r}, as it was loaded,")
                check_method(method.target, method.params)
    for function in {metric.function for job in plan.pending_of(ScoreJob) for metric in job.own_metrics}:
        from driftstudy.metrics.custom import check_own

        announce(f"The metric {function}, as it was loaded,")
        check_own(function)
    for rank in plan.pending_of(RankJob):
        if rank.settings["published"]:
            from driftstudy.reporting.published import read_published

            read_published(rank.settings["published"], [own["name"] for own in rank.settings["study"]["own_metrics"]])


def _settings(job: LearnerJob) -> Iterator[MethodSpec]:
    """The job's method with each swept value, or with the extremes of the search space."""
    from driftstudy.evaluation.tuning import probe_settings

    if isinstance(job, TuneJob):
        yield from map(job.search.method.with_params, probe_settings(job.search.space))
    elif isinstance(job, RunJob):
        tuned: dict[str, Any] = probe_settings(job.tune.search.space)[0] if job.tune else {}
        yield from (method for _, method in job.bundle.variants(tuned))


def check_streams(plan: Plan, tracker: ImportTracker | None = None) -> None:
    """Without a `tracker` nothing is stored, and public data are left alone, as reading them may mean a download."""
    users: dict[StreamJob, list[LearnerJob]] = {}
    for job in plan.pending_of(LearnerJob):
        users.setdefault(job.stream, []).append(job)
    for source in sorted(users, key=lambda job: job.spec.is_random):  # Files first, before any user's code is loaded.
        stored = source.output(plan.folder)
        fading = plan.stages["collect"].settings["study"]["fading"]
        announce(f"Reading the stream {source.label!r}")
        if tracker and not (source.spec.is_random or stored.exists() or plan.planned.environment):
            with storing(source, plan, tracker) as context:  # In place of its job, which would read the file again.
                stream_job(source, context)
        if stored.exists():
            _check_labellings(load_replicate(stored, 0), users[source], fading)
        elif tracker or not source.spec.is_public:
            _check_labellings(
                source.spec.load(Seeds(source.seed, source.spec.seed_name, 0).rows), users[source], fading
            )


def _check_labellings(stream: Stream, jobs: list[LearnerJob], fading: float) -> None:
    from driftstudy.evaluation.scoring import scoring_warnings
    from driftstudy.evaluation.tuning import judged_rows
    from driftstudy.study.execution import prepare

    bundles, searches = (
        [j.bundle for j in jobs if isinstance(j, RunJob)],
        [j.search for j in jobs if isinstance(j, TuneJob)],
    )
    cautions: dict[str, None] = {}
    for labels, batch in dict.fromkeys((labels, bundle.method.batch) for bundle in bundles for labels in bundle.labels):
        _, initial_rows = step_bounds(stream, Labelling.parse(labels), batch)
        cautions |= dict.fromkeys(scoring_warnings(stream, initial_rows, METRICS.values(), fading))
    for caution in cautions:
        warnings.warn(caution, stacklevel=2)
    for (labels, _), search in {(labels, s.method.batch): s for s in searches for labels in s.labels}.items():
        judged_rows(prepare(search.spec(labels, {}), stream), search.oracle)
