"""From a study to its plan."""

import os
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.files import sha256, short_path, slug
from driftstudy.methods.registry import METHODS, lacks
from driftstudy.reporting.layout import RECORD_FILES, TEMPLATES, record_files
from driftstudy.streams.labelling import Labelling
from driftstudy.study.expansion import check_selections, expand, metric_specs, stream_specs
from driftstudy.study.locations import ARCHIVES, CONDA_ENVIRONMENT, RESULTS, find_archive
from driftstudy.study.overwrite import file_identity, refusal_to_overwrite, require_same_computation
from driftstudy.study.schema.methods import MethodEntry
from driftstudy.study.schema.study import Study
from driftstudy.study.specs import Bundle, StreamSpec
from driftstudy.study.workflow import plan as kinds
from driftstudy.study.workflow.fingerprint import file_name
from driftstudy.study.workflow.plan import AnyJob, Needs, Plan, Settings, Stage


def results_folder(study: Study) -> Path:
    return RESULTS / (f"{study.name}-archived" if study.from_archive else study.name)


def make_plan(study: Study, study_file: Path | None = None, folder: Path | None = None, in_conda: bool = False) -> Plan:
    """`folder` is the results folder, where a module's prefix has moved it. Nothing is written or downloaded."""
    return _Planner(study, study_file, Plan(folder or results_folder(study)), in_conda).finished_plan()


def file_label(name: str) -> str:
    """A stream's or a method's name, as it appears in the names of files and so in wildcards."""
    return slug(name.replace(" ", "_"))


class _Planner:
    def __init__(self, study: Study, study_file: Path | None, plan: Plan, in_conda: bool) -> None:
        self.study, self.study_file, self.plan, self.in_conda = study, study_file, plan, in_conda
        self.base = study_file.parent if study_file else Path()
        self.settings = _settings(study, self.base)
        self.environment = self._environment(CONDA_ENVIRONMENT)

    def finished_plan(self) -> Plan:
        record = self._restore() if self.study.from_archive else self._collect()
        published = tuple(entry["path"] for entry in self.settings["published"].values())
        rank = self._add_stage(kinds.RankJob, record, data=published)
        tables, figures = self._add_stage(kinds.TablesJob, rank), self._add_stage(kinds.FiguresJob, rank)
        templates = tuple(file_name(path) for path in sorted(TEMPLATES.rglob("*")) if path.is_file())
        self._add_stage(kinds.PaperJob, tables, figures, data=templates)
        self._add_stage(kinds.ReportJob, tables, figures, data=templates)

        archive = ARCHIVES / self.study.name
        refusal = refusal_to_overwrite(archive, self.study, self.study_file)
        self._add_stage(kinds.ArchiveJob, record, archive=str(archive), refusal=refusal)
        study_file = short_path(self.study_file) if self.study_file else None
        self._add_stage(
            kinds.BundleJob, record, study_file=study_file, with_data=self.study.bundle_data, environment=""
        )
        return self.plan

    def _add(self, kind: type[AnyJob], name: str, **fields: Any) -> AnyJob:
        fields = {"label": file_label(name), "environment": self.environment} | fields
        return self.plan.add(kind(**fields))

    def _add_stage(self, kind: type[Stage], *sources: Stage, **fields: Any) -> Stage:
        return self._add(kind, kind.kind, settings=self.settings, sources=sources, **fields)

    def _restore(self) -> Stage:
        archive = find_archive(self.study.name)
        require_same_computation(archive, self.study)
        files, data = record_files(archive), _archived_files(archive)
        return self._add_stage(kinds.RestoreJob, archive=short_path(archive), data=data, files=files)

    def _collect(self) -> Stage:
        study = self.study
        streams, omitted = self._available_streams()
        bundles = expand(study.own_part(), streams, self.base)
        rivals = find_archive(study.against) if study.against else None
        labellings = {labels for bundle in bundles for labels in bundle.labels}
        check_selections(study, self.base, labellings.union(study.labels if rivals else ()))
        omitted_methods = self._unavailable_methods()
        bundles = [bundle for bundle in bundles if bundle.method.name not in omitted_methods]
        scores = tuple(self._score(spec, [b for b in bundles if b.stream is spec]) for spec in streams)

        measured = {spec.name: spec for spec in (stream.severity_stream() for stream in streams) if spec}
        real = [scored.stream for scored in scores if scored.stream.spec.is_real]
        if rivals and (rivals / "drift.json").exists():  # The archive has their diagnoses.
            real = []
        return self._add_stage(
            kinds.CollectJob,
            files=RECORD_FILES,
            scores=scores,
            tuning=tuple(self.plan.all_of(kinds.TuneJob)),
            severity=tuple(self._add(kinds.SeverityJob, s.name, spec=s, seed=study.seed) for s in measured.values()),
            drift=tuple(self._add(kinds.DriftJob, stream.spec.name, stream=stream) for stream in real),
            omitted=omitted,
            omitted_methods=omitted_methods,
            rivals=short_path(rivals) if rivals else None,
            data=_archived_files(rivals) if rivals else (),
            study_file=file_identity(self.study_file),
        )

    def _score(self, spec: StreamSpec, bundles: list[Bundle]) -> kinds.ScoreJob:
        stream = self._stream(spec, self.study.replicates)
        runs: list[kinds.RunJob] = []
        for bundle in bundles:
            runs.append(self._run(bundle, stream, runs))
        return self._add(
            kinds.ScoreJob,
            spec.name,
            stream=stream,
            runs=tuple(runs),
            own_metrics=tuple(metric_specs(self.study, self.base).values()),
            fading=self.study.fading,
            sample_steps=_sampled_steps(self.study, spec.name),
        )

    def _stream(self, spec: StreamSpec, replicates: int) -> kinds.StreamJob:
        return self._add(
            kinds.StreamJob,
            spec.name,
            spec=spec,
            seed=self.study.seed,
            replicates=replicates if spec.is_random else 1,
            data=tuple(map(short_path, spec.data_files())),
        )

    def _run(self, bundle: Bundle, stream: kinds.StreamJob, earlier: list[kinds.RunJob]) -> kinds.RunJob:
        method, sweep = bundle.method, bundle.sweep
        regions = tune = unswept = None
        if any(Labelling.parse(labels).needs_regions for labels in bundle.labels):
            regions = self._add(kinds.RegionsJob, stream.spec.name, stream=stream, replicates=self.study.replicates)
        if bundle.search:
            tuned_on = self._stream(bundle.search.stream, replicates=1)
            tune = self.plan.add(kinds.TuneJob(search=bundle.search, **self._learner(bundle, method.name, tuned_on)))
        if sweep and sweep.of_decisions:
            unswept = next(job for job in earlier if job.method.name == method.name and not job.bundle.sweep)
        shared = self._learner(bundle, sweep.name if sweep else method.name, stream)
        return self.plan.add(kinds.RunJob(bundle=bundle, regions=regions, tune=tune, unswept=unswept, **shared))

    def _learner(self, bundle: Bundle, name: str, stream: kinds.StreamJob) -> dict[str, Any]:
        """The fields that every job which runs a learner has."""
        entry = next(entry for entry in self.study.methods if entry.name == bundle.method.name)
        conda, others = self._conda_file(entry), dict(entry.resources)
        mem_mb = int(others.pop("mem_mb")) if "mem_mb" in others else None
        return {
            "label": f"{file_label(name)}_on_{stream.label}",
            "stream": stream,
            "data": bundle.method.files,
            "environment": self._environment(conda) if conda else self.environment,
            "needs": Needs(entry.minutes, mem_mb, others, str(conda) if conda else None),
        }

    def _conda_file(self, entry: MethodEntry) -> Path | None:
        if entry.conda is None:
            return None
        path = (self.base / Path(entry.conda).expanduser()).absolute()
        if not path.is_file():
            raise UserError(
                f"{entry.name} names the conda file {path}, which does not exist. Paths are relative to the study file."
            )
        return path

    def _environment(self, conda_file: Path) -> str:
        return sha256(conda_file)[:16] if self.in_conda else ""

    def _unavailable_methods(self) -> dict[str, str]:
        """The methods that are left out, each with what it lacks. One in its own environment lacks nothing here."""
        omitted = {}
        for method in self.study.own_part().methods:
            if method.conda and self.in_conda:
                continue
            reason = lacks(method.method) if method.name in (self.study.omit_unavailable or ()) else ""
            if reason:
                omitted[method.name] = reason
                self.plan.remarks.append(f"Omitted {method.name}: {reason}.")
            elif method.conda:
                self.plan.remarks.append(f"{method.name} ran without {method.conda}, which needs `--sdm conda`.")
        return omitted

    def _available_streams(self) -> tuple[list[StreamSpec], dict[str, dict[str, Any]]]:
        """The streams that can be had, and the facts of those that are left out."""
        streams, omitted = [], {}
        for spec in stream_specs(self.study, self.base):
            missing = spec.unavailable_file()
            if not missing:
                streams.append(spec)
            elif spec.name in (self.study.omit_unavailable or ()):
                reason = f"{missing.name} was not available"
                omitted[spec.name] = {"name": spec.name, **spec.facts(), "reason": reason}
                self.plan.remarks.append(f"Omitted {spec.name}: {reason}.")
            else:
                raise UserError(f"{missing.missing()} To go on without it, list {spec.name} under omit_unavailable.")
        if not streams:
            raise UserError("Every stream of this study is unavailable. Set DRIFTSTUDY_DATA, or allow downloads.")
        return streams, omitted


def _archived_files(archive: Path) -> tuple[str, ...]:
    return tuple(file_name(archive.absolute() / name) for name in record_files(archive))


def _sampled_steps(study: Study, stream: str) -> list[int] | None:
    if study.figures is None:
        return []
    drawn = [f for f in study.figures if f.stream == stream and f.kind in ("snapshots", "animation")]
    return sorted({step for figure in drawn for step in figure.steps or []}) if drawn else None


def _settings(study: Study, base: Path) -> Settings:
    published = {}
    for key in ("scores", "ranks", "severity"):
        if name := getattr(study.published, key, None):
            path = base / name
            if not path.is_file():
                raise UserError(f"published.{key}: there is no file {path}. Paths are relative to the study file.")
            published[key] = {"path": os.path.relpath(path)}
    keys = study.model_dump(mode="json", exclude={"overwrite", "bundle_data"})
    return {"study": keys, "method_titles": {m.name: _title(m) for m in study.methods}, "published": published}


def _title(method: MethodEntry) -> str:
    if method.title:
        return method.title
    return METHODS[method.name].title if method.name == method.method and method.name in METHODS else method.name
