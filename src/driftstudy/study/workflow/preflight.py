"""Checks that run before any job starts, on the work that is still to do. They get a process of their own."""

import json
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from driftstudy.base.errors import UserError
from driftstudy.base.seeds import Seeds
from driftstudy.base.supervision import announce
from driftstudy.reporting.layout import read_provenance
from driftstudy.streams.labelling import Labelling, make_schedule, step_bounds
from driftstudy.streams.storage import load_replicate
from driftstudy.streams.stream import Stream
from driftstudy.study.locations import find_archive
from driftstudy.study.overwrite import require_same_stream
from driftstudy.study.schema.study import Study
from driftstudy.study.specs import MethodSpec
from driftstudy.study.workflow.fingerprint import Fingerprint, ImportTracker, data_state, our_code
from driftstudy.study.workflow.jobs import storing, stream_job
from driftstudy.study.workflow.plan import LearnerJob, Plan, RankJob, RunJob, ScoreJob, StreamJob, TuneJob


def preflight(plan: Plan, study: Study, dry_run: bool) -> None:
    """Unless it is a dry run, this ends by storing the plan, with the state of the code and data that it checked."""
    if dry_run:
        ImportTracker(plan.planned)  # So that users' modules are read from their text, as in a job.
        check_streams(plan, study)
        check_settings(plan, study)
        return
    ours = our_code()
    plan.planned = Fingerprint(ours, {name: data_state(name) for job in plan.pending for name in job.data})
    tracker = ImportTracker(plan.planned)
    check_streams(plan, study, tracker)
    check_settings(plan, study)
    plan.planned = replace(plan.planned, code=ours | tracker.loaded().code)
    plan.save()


def check_settings(plan: Plan, study: Study) -> None:
    """Loads the learners and metrics that are about to be used, and the published figures."""
    checked = set()
    for job in plan.pending_of(LearnerJob):
        if job.needs.conda and job.environment:  # Only its own environment can load it.
            continue
        for method in _settings(job):
            setting = json.dumps([method.target, method.params], sort_keys=True)
            if setting not in checked:
                checked.add(setting)
                _check_method(method, job)
    for function in {metric.function for job in plan.pending_of(ScoreJob) for metric in job.own_metrics}:
        from driftstudy.metrics.custom import check_own

        announce(f"The metric {function}, as it was loaded,")
        check_own(function)
    if study.published and plan.pending_of(RankJob):
        from driftstudy.reporting.published import read_published

        read_published(plan.record.settings["published"], [own.metric().name for own in study.own_metrics])


def _check_method(method: MethodSpec, job: LearnerJob) -> None:
    from driftstudy.methods.loading import check_method

    announce(f"The learner {method.name!r}, as it was loaded,")
    try:
        check_method(method.target, method.params)
    except UserError as error:
        if job.needs.conda and isinstance(error.__cause__, ImportError):
            raise UserError(f"{error} Or add `--sdm conda`, to run {method.name} in its own environment.") from error
        raise


def _settings(job: LearnerJob) -> Iterator[MethodSpec]:
    """The job's method with each swept value, or with the extremes of the search space."""
    from driftstudy.evaluation.tuning import probe_settings

    if isinstance(job, TuneJob):
        yield from map(job.method.with_params, probe_settings(job.search.space))
    elif isinstance(job, RunJob):
        tuned = probe_settings(job.tune.search.space)[0] if job.tune else {}
        yield from (method for _, method in job.bundle.variants(tuned))


def check_streams(plan: Plan, study: Study, tracker: ImportTracker | None = None) -> None:
    """Without a `tracker` nothing is stored, and public data are left alone, as reading them may mean a download."""
    users: dict[StreamJob, list[LearnerJob]] = defaultdict(list)
    for job in plan.pending_of(LearnerJob):
        users[job.stream].append(job)
    for source in sorted(users, key=lambda job: job.spec.is_random):  # Files first, before any user's code is loaded.
        stored, spec = source.output(plan.folder), source.spec
        announce(f"Reading the stream {spec.name!r}")
        if tracker and not (spec.is_random or stored.exists() or source.environment):
            with storing(source, plan, tracker) as context:  # In place of its job, which would read the file again.
                stream_job(source, context)
        if stored.exists():
            stream = load_replicate(stored, 0)
        elif tracker or not spec.is_public:
            stream = spec.load(Seeds(source.seed, spec.seed_name, 0).rows)
        else:
            continue
        if study.against and spec.name in (entry.name for entry in study.streams):
            _check_pairing(stream, study.against)
        _check_labellings(stream, users[source], study)


def _check_pairing(stream: Stream, archive: str) -> None:
    """Before any learner runs. Collecting checks this again, and the labels too."""
    from driftstudy.study.scoring import stream_facts

    require_same_stream(archive, read_provenance(find_archive(archive)), stream_facts(stream))


def _check_labellings(stream: Stream, jobs: list[LearnerJob], study: Study) -> None:
    from driftstudy.evaluation.scoring import scoring_warnings
    from driftstudy.evaluation.tuning import judged_rows
    from driftstudy.study.execution import prepare

    bundles = [job.bundle for job in jobs if isinstance(job, RunJob)]
    metrics, cautions = study.named_metrics(), []
    for labels, batch in dict.fromkeys((labels, bundle.method.batch) for bundle in bundles for labels in bundle.labels):
        _, initial_rows = step_bounds(stream, Labelling.parse(labels), batch)
        cautions += scoring_warnings(stream, initial_rows, metrics, study.fading)
    own = {labels: bundle for bundle in bundles for labels in bundle.labels if Labelling.parse(labels).is_own}
    for labels, bundle in own.items():
        announce(f"The labelling {labels}")
        make_schedule(stream, Labelling.parse(labels), study.seed, bundle.method.batch, Path(bundle.folder))
    for caution in dict.fromkeys(cautions):
        warnings.warn(caution, stacklevel=2)
    searches = [job.search for job in jobs if isinstance(job, TuneJob)]
    for (labels, _), search in {(labels, s.method.batch): s for s in searches for labels in s.labels}.items():
        judged_rows(prepare(search.spec(labels, {}), stream), search.oracle)
