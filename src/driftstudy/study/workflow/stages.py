"""What each job after scoring does. As in `jobs`, each imports what it needs itself."""

import platform
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from driftstudy.base.array_files import save_facts
from driftstudy.base.errors import UserError
from driftstudy.base.files import atomic, remove
from driftstudy.base.import_digests import IMPORT_ROOT, files_digest
from driftstudy.metrics.registry import score_columns
from driftstudy.reporting.layout import RECORD_FILES, read_provenance, write_provenance
from driftstudy.study.specs import all_metrics, grouping_columns
from driftstudy.study.workflow import plan as kinds
from driftstudy.study.workflow.fingerprint import OURS, fingerprint_of, installed
from driftstudy.study.workflow.jobs import Context

if TYPE_CHECKING:
    from driftstudy.reporting.results import Results

DEFAULTS_VERSION = 3  # A record without one was made before version 0.3 changed some defaults.

# Beside the libraries that the jobs loaded.
_ALWAYS_NAMED = ("driftstudy", "numpy", "scipy", "numba", "scikit-learn", "pandas", "matplotlib", "snakemake", "river")


def collect_job(job: kinds.CollectJob, context: Context) -> None:
    """Its output says where `driftstudy predictions` finds the runs behind these scores."""
    from driftstudy.reporting.record import write_record

    parts = [context.facts(scored) for scored in job.scores]
    streams = {}
    for scored, part in zip(job.scores, parts, strict=True):
        spec = scored.stream.spec
        streams[spec.name] = {"name": spec.name, **spec.facts(), **part["stream"]}
    rows = {key: [row for part in parts for row in part[key]] for key in parts[0] if key != "stream"}
    rows["scores"] = [row | grouping_columns(streams[row["stream"]], row["labels"]) for row in rows["scores"]]
    rows["tuning"] = [row for tune in job.tuning for row in context.facts(tune)["tuning"]]
    rows["severity"] = [row for severity in job.severity for row in context.facts(severity)]
    rows["drift"] = [{"stream": drift.stream.spec.name, **context.facts(drift)} for drift in job.drift]
    runs = [run for scored in job.scores for run in scored.runs if not run.bundle.sweep]

    provenance = _provenance(job, context, streams, {run.method.name: run for run in runs})
    archived = _archived_part(job, provenance, rows) if job.rivals else {}
    write_record(context.folder, provenance, rows, score_columns(all_metrics(job.scores[0].own_metrics)), archived)
    sources = [
        {"stream": r.stream.name, "run": r.name, "shelf": r.store(context.folder).name, "decide": r.method.decide}
        for r in runs
    ]
    save_facts(context.output, sources)


def _archived_part(job: kinds.CollectJob, provenance: dict[str, Any], rows: dict[str, list[Any]]) -> dict[str, Any]:
    """The rivals' rows of each of the record's tables. What else the archive knows is added to the other two."""
    from driftstudy.reporting.record import archived_rows, read_drift
    from driftstudy.study.overwrite import require_same_runs, require_same_stream

    archive, study = Path(str(job.rivals)), job.settings["study"]
    theirs, streams = read_provenance(archive), provenance["streams"]
    for name, facts in streams.items():
        require_same_stream(study["against"], theirs, facts | {"checksums": provenance["data_checksums"][name]})
    methods = [method["name"] for method in study["methods"] if method["archived"]]
    # A column that either study defines for itself is not the same metric in both.
    unlike = [metric["name"] for keys in (study, theirs["study"]) for metric in keys.get("own_metrics", ())]
    tables = archived_rows(archive, list(streams), study["labels"], methods, unlike, rows["samples"])
    require_same_runs(study["against"], tables["scores.csv"].to_dict("records"), rows["scores"])
    rows["drift"] += [entry for name, entry in read_drift(archive).items() if name in streams]
    provenance["method_defaults"] |= {name: theirs.get("method_defaults", {}).get(name, {}) for name in methods}
    provenance["against"] = {key: theirs[key] for key in ("source_digest", "versions")}
    return tables


def _provenance(
    job: kinds.CollectJob, context: Context, streams: dict[str, dict[str, Any]], methods: dict[str, kinds.RunJob]
) -> dict[str, Any]:
    used = context.fingerprint(job)
    versions = {name: installed(name) for name in _ALWAYS_NAMED if installed(name) != "absent"} | used.libraries
    own_code = {name: state for name, state in used.code.items() if not name.startswith(OURS)}
    return {
        "defaults_version": DEFAULTS_VERSION,
        "study": job.settings["study"],
        "study_file": job.study_file,
        "versions": dict(sorted(versions.items())) | {"python": platform.python_version()},
        "method_versions": {
            name: fingerprint_of(context.path(run)).libraries
            for name, run in methods.items()
            if run.environment != job.environment
        },
        "method_defaults": {name: context.facts(run)["defaults"] for name, run in methods.items()},
        "machine": platform.machine(),
        "source_digest": files_digest((IMPORT_ROOT / "driftstudy").rglob("*.py")),
        "own_code": sorted([Path(name).name, state.split()[0]] for name, state in own_code.items()),
        "data_checksums": {name: facts.pop("checksums") for name, facts in streams.items()},
        "streams": streams,
        "omitted_streams": job.omitted,
        "omitted_methods": job.omitted_methods,
    }


def restore_job(job: kinds.RestoreJob, context: Context) -> None:
    for name in RECORD_FILES:
        remove(context.folder / name)
    for name in job.files:
        with atomic(context.folder / name) as copy:
            shutil.copyfile(Path(job.archive) / name, copy)
    write_provenance(context.folder, read_provenance(Path(job.archive)) | {"from_archive": True})
    save_facts(context.output, None)


def archive_job(job: kinds.ArchiveJob, context: Context) -> None:
    if job.refusal:
        raise UserError(job.refusal)
    (record,) = job.sources
    with atomic(Path(job.archive)) as archive:
        archive.mkdir()
        for name in record.files:
            shutil.copyfile(context.folder / name, archive / name)
    save_facts(context.output, None)


def bundle_job(job: kinds.BundleJob, context: Context) -> None:
    from driftstudy.study.bundle import write_bundle

    (record,) = job.sources
    code = [Path(name) for name in fingerprint_of(context.path(record)).code if not name.startswith(OURS)]
    study_file = Path(job.study_file) if job.study_file else None
    write_bundle(context.folder, job.settings["study"], study_file, code, job.with_data)
    save_facts(context.output, None)


def rank_job(job: kinds.RankJob, context: Context) -> None:
    from driftstudy.reporting.conclusions import write_conclusions

    write_conclusions(_results(job, context))
    save_facts(context.output, None)


def tables_job(job: kinds.TablesJob, context: Context) -> None:
    """Its output holds the tables as the paper and the report take them."""
    from driftstudy.reporting.tables.contents import write_tables

    with atomic(context.folder / "tables") as tables:
        tables.mkdir()
        save_facts(context.output, write_tables(_results(job, context), tables))


def figures_job(job: kinds.FiguresJob, context: Context) -> None:
    """Its output holds each figure's caption and notes."""
    from driftstudy.reporting.figures.contents import draw_figures

    with atomic(context.folder / "figures") as figures:
        figures.mkdir()
        save_facts(context.output, list(draw_figures(_results(job, context), figures)))


def paper_job(job: kinds.PaperJob, context: Context) -> None:
    from driftstudy.reporting.paper import write_paper

    tables, figures = job.sources
    write_paper(_results(job, context), context.facts(tables), context.facts(figures))
    save_facts(context.output, None)


def report_job(job: kinds.ReportJob, context: Context) -> None:
    from driftstudy.reporting.report import write_report

    tables, figures = job.sources
    write_report(_results(job, context), context.facts(tables), context.facts(figures))
    save_facts(context.output, None)


def _results(job: kinds.Stage, context: Context) -> "Results":
    from driftstudy.reporting.results import Results

    return Results(context.folder, dict(job.settings))
