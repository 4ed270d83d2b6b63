"""From a study to its plan."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.files import short_path
from driftstudy.methods.registry import METHODS, lacks
from driftstudy.reporting.layout import ADDED_IN_FORMAT_2, RECORD_FILES, TEMPLATES
from driftstudy.streams.labelling import Labelling
from driftstudy.study.expansion import check_selections, expand, metric_specs, stream_specs
from driftstudy.study.locations import ARCHIVES, RESULTS, find_archive
from driftstudy.study.overwrite import file_identity, refusal_to_overwrite, require_same_computation
from driftstudy.study.schema.study import Study
from driftstudy.study.specs import Bundle, StreamSpec
from driftstudy.study.workflow import job as jobs
from driftstudy.study.workflow.fingerprint import file_name
from driftstudy.study.workflow.plan import Plan


def results_folder(study: Study) -> Path:
    return RESULTS / (f"{study.name}-archived" if study.from_archive else study.name)


def make_plan(study: Study, study_file: Path | None = None, folder: Path | None = None, environment: str = "") -> Plan:
    """`folder` is the results folder, where a module's prefix has moved it."""
    plan, base = Plan(folder or results_folder(study), environment), study_file.parent if study_file else Path()
    settings, add = _settings(study, base), plan.add
    record = _restore(plan, study, settings) if study.from_archive else _compute(plan, study, study_file, settings)
    published = tuple(entry["path"] for entry in settings["published"].values())
    rank = add(jobs.RankJob(label="rank", settings=settings, record=record, data=published))
    tables = add(jobs.TablesJob(label="tables", settings=settings, rank=rank))
    figures = add(jobs.FiguresJob(label="figures", settings=settings, rank=rank))
    templates = tuple(file_name(path) for path in sorted(TEMPLATES.rglob("*")) if path.is_file())
    for document in (jobs.PaperJob, jobs.ReportJob):
        add(document(label=document.kind, settings=settings, tables=tables, figures=figures, data=templates))
    archive = ARCHIVES / study.name
    refusal = refusal_to_overwrite(archive, study, study_file)
    add(jobs.ArchiveJob(label="archive", settings={}, record=record, archive=str(archive), refusal=refusal))
    return plan


def _restore(plan: Plan, study: Study, settings: dict[str, Any]) -> jobs.Stage:
    archive = find_archive(study.name)
    require_same_computation(archive, study)
    files = tuple(name for name in RECORD_FILES if name not in ADDED_IN_FORMAT_2 or (archive / name).exists())
    data = tuple(file_name(archive.absolute() / name) for name in files)
    return plan.add(
        jobs.RestoreJob(label="restore", settings=settings, archive=short_path(archive), data=data, files=files)
    )


def _compute(plan: Plan, study: Study, study_file: Path | None, settings: dict[str, Any]) -> jobs.Stage:
    base = study_file.parent if study_file else Path()
    streams, omitted = _available_streams(study, base)
    plan.remarks += [f"Omitted {name}: {facts['reason']}." for name, facts in omitted.items()]
    bundles, own_metrics, scores = expand(study, streams, base), tuple(metric_specs(study, base).values()), []
    check_selections(study, base, {labels for bundle in bundles for labels in bundle.labels})
    absent = {
        m.name: why for m in study.methods if m.name in (study.omit_unavailable or ()) and (why := lacks(m.method))
    }
    plan.remarks += [f"Omitted {name}: {reason}." for name, reason in absent.items()]
    bundles = [bundle for bundle in bundles if bundle.method.name not in absent]
    for spec in streams:
        stream = _stream_job(plan, spec, study.seed, study.replicates)
        runs = tuple(_run_job(plan, bundle, stream, study) for bundle in bundles if bundle.stream is spec)
        steps = _sampled_steps(study, spec.name)
        score = jobs.ScoreJob(
            label=spec.name, stream=stream, runs=runs, own_metrics=own_metrics, fading=study.fading, sample_steps=steps
        )
        scores.append(plan.add(score))
    measured = {found.name: found for spec in streams if (found := spec.severity_stream())}
    collect = jobs.CollectJob(
        label="collect",
        settings=settings,
        files=RECORD_FILES,
        scores=tuple(scores),
        tuning=tuple(dict.fromkeys(run.tune for score in scores for run in score.runs if run.tune)),
        severity=tuple(plan.add(jobs.SeverityJob(label=s.name, spec=s, seed=study.seed)) for s in measured.values()),
        drift=tuple(plan.add(jobs.DriftJob(label=s.label, stream=s.stream)) for s in scores if s.stream.spec.is_real),
        omitted=omitted,
        omitted_methods=absent,
        study_file=file_identity(study_file),
    )
    return plan.add(collect)


def _stream_job(plan: Plan, spec: StreamSpec, seed: int, replicates: int) -> jobs.StreamJob:
    data, replicates = tuple(map(short_path, spec.data_files())), replicates if spec.is_random else 1
    return plan.add(jobs.StreamJob(label=spec.name, spec=spec, seed=seed, replicates=replicates, data=data))


def _run_job(plan: Plan, bundle: Bundle, stream: jobs.StreamJob, study: Study) -> jobs.RunJob:
    method, regions, tune = bundle.method, None, None
    minutes = next(entry.minutes for entry in study.methods if entry.name == method.name)
    if any(Labelling.parse(labels).needs_regions for labels in bundle.labels):
        regions = plan.add(jobs.RegionsJob(label=stream.label, stream=stream, replicates=study.replicates))
    if search := bundle.search:
        tuned_on = _stream_job(plan, search.stream, study.seed, 1)
        label = f"{method.name} on {tuned_on.label}"
        tune = plan.add(jobs.TuneJob(label=label, search=search, stream=tuned_on, data=method.files, minutes=minutes))
    label, lender = f"{(bundle.sweep or method).name} on {stream.label}", None
    if bundle.sweep and bundle.sweep.of_decisions:
        siblings = (job for job in plan.jobs["run"].values() if isinstance(job, jobs.RunJob) and job.stream is stream)
        lender = next(job for job in siblings if job.bundle.method.name == method.name and not job.bundle.sweep)
    inputs: dict[str, Any] = {"stream": stream, "regions": regions, "tune": tune, "lender": lender}
    return plan.add(jobs.RunJob(label=label, bundle=bundle, data=method.files, minutes=minutes, **inputs))


def _available_streams(study: Study, base: Path) -> tuple[Sequence[StreamSpec], dict[str, dict[str, Any]]]:
    """The streams that can be had, and the facts of those that are left out."""
    streams, omitted = [], {}
    for entry, spec in zip(study.streams, stream_specs(study, base), strict=True):
        if not (file := spec.unavailable_file()):
            streams.append(spec)
        elif entry.name in (study.omit_unavailable or ()):
            omitted[spec.name] = {"name": spec.name, **spec.facts(), "reason": f"{file.name} was not available"}
        else:
            raise UserError(f"{file.missing()} To go on without it, list {entry.name} under omit_unavailable.")
    if not streams:
        raise UserError("Every stream of this study is unavailable. Set DRIFTSTUDY_DATA, or allow downloads.")
    return streams, omitted


def _sampled_steps(study: Study, stream: str) -> list[int] | None:
    if study.figures is None:
        return []
    drawn = [f for f in study.figures if f.stream == stream and f.kind in ("snapshots", "animation")]
    return sorted({step for figure in drawn for step in figure.steps or []}) if drawn else None


def _settings(study: Study, base: Path) -> dict[str, Any]:
    """The resolved study, with what reports need beyond it."""
    published = {}
    for key in ("scores", "ranks", "severity"):
        if name := getattr(study.published, key, None):
            if not (path := base / name).is_file():
                raise UserError(f"published.{key}: there is no file {path}. Paths are relative to the study file.")
            published[key] = {"path": os.path.relpath(path)}
    titles = {
        method.name: method.title
        or (METHODS[method.name].title if method.name == method.method in METHODS else method.name)
        for method in study.methods
    }
    keys = study.model_dump(mode="json", exclude={"overwrite"})
    return {"study": keys, "method_titles": titles, "published": published}
