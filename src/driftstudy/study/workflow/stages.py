"""The jobs after scoring."""

import platform
import shutil
from pathlib import Path
from typing import Any

from driftstudy.base.array_files import save_facts
from driftstudy.base.errors import UserError
from driftstudy.base.files import atomic, remove
from driftstudy.base.import_digests import IMPORT_ROOT, files_digest
from driftstudy.study.specs import all_metrics, grouping_columns
from driftstudy.study.workflow.fingerprint import OURS, installed
from driftstudy.study.workflow.jobs import Context
from driftstudy.study.workflow.plan import (
    ArchiveJob,
    CollectJob,
    FiguresJob,
    PaperJob,
    RankJob,
    ReportJob,
    RestoreJob,
    TablesJob,
)

# Beside the libraries that the jobs loaded.
_ALWAYS_NAMED = ("driftstudy", "numpy", "scipy", "numba", "scikit-learn", "pandas", "matplotlib", "snakemake", "river")


def collect_job(job: CollectJob, context: Context) -> None:
    """Gather all streams' scores into the study's record."""
    from driftstudy.metrics.registry import score_columns
    from driftstudy.reporting.record import write_record

    parts = [context.facts(scored) for scored in job.scores]
    streams = {
        scored.label: {"name": scored.label, **scored.stream.spec.facts(), **part["stream"]}
        for scored, part in zip(job.scores, parts, strict=True)
    }
    rows = {key: [row for part in parts for row in part[key]] for key in ("scores", "periods", "curves", "samples")}
    rows["scores"] = [row | grouping_columns(streams[row["stream"]], row["labels"]) for row in rows["scores"]]
    rows["tuning"] = [row for tune in job.tuning for row in context.facts(tune)["tuning"]]
    rows["severity"] = [row for severity in job.severity for row in context.facts(severity)]
    rows["drift"] = [{"stream": drift.label, **context.facts(drift)} for drift in job.drift]

    used = context.fingerprint(job)
    versions = {name: installed(name) for name in _ALWAYS_NAMED if installed(name) != "absent"} | used.libraries
    provenance = {
        "study": job.settings["study"],
        "study_file": job.study_file,
        "versions": dict(sorted(versions.items())) | {"python": platform.python_version()},
        "machine": platform.machine(),
        "source_digest": files_digest(sorted((IMPORT_ROOT / "driftstudy").rglob("*.py")), IMPORT_ROOT, "driftstudy"),
        "own_code": sorted(
            [name.rpartition("/")[2], state.split()[0]]
            for name, state in used.code.items()
            if not name.startswith(OURS)
        ),
        "data_checksums": {name: facts.pop("checksums") for name, facts in streams.items()},
        "streams": streams,
        "omitted_streams": job.omitted,
        "omitted_methods": job.omitted_methods,
    }
    write_record(context.folder, provenance, rows, score_columns(all_metrics(job.scores[0].own_metrics)))
    sources = [
        {
            "stream": run.stream.name,
            "run": run.name,
            "shelf": run.store(context.folder).name,
            "decide": run.bundle.method.decide,
        }
        for scored in job.scores
        for run in scored.runs
        if not run.bundle.sweep
    ]
    save_facts(context.output, sources)  # Where `driftstudy predictions` finds the runs behind these scores.


def restore_job(job: RestoreJob, context: Context) -> None:
    """Take the study's record from its archive, in place of running any learner."""
    from driftstudy.reporting.layout import RECORD_FILES, read_provenance, write_provenance

    for name in RECORD_FILES:
        remove(context.folder / name)
    for name in job.files:
        with atomic(context.folder / name) as copy:
            shutil.copyfile(Path(job.archive) / name, copy)
    write_provenance(context.folder, read_provenance(Path(job.archive)) | {"from_archive": True})
    save_facts(context.output, None)


def archive_job(job: ArchiveJob, context: Context) -> None:
    """Copy the study's record to results/archive, to be committed."""
    if job.refusal:
        raise UserError(job.refusal)
    with atomic(Path(job.archive)) as archive:
        archive.mkdir()
        for name in job.record.files:
            shutil.copyfile(context.folder / name, archive / name)
    save_facts(context.output, None)


def rank_job(job: RankJob, context: Context) -> None:
    """Rank the methods, compare with the published figures, and judge the claims."""
    from driftstudy.reporting.conclusions import write_conclusions
    from driftstudy.reporting.results import Results

    write_conclusions(Results(context.folder, job.settings))
    save_facts(context.output, None)


def tables_job(job: TablesJob, context: Context) -> None:
    """Write the tables."""
    from driftstudy.reporting.document import table_content
    from driftstudy.reporting.results import Results
    from driftstudy.reporting.tables.contents import build_tables
    from driftstudy.reporting.tables.formats import write_table

    results = Results(context.folder, job.settings | {"method_defaults": _defaults(job.settings["study"])})
    contents = []
    with atomic(context.folder / "tables") as tables:
        tables.mkdir()
        for table in build_tables(results):
            write_table(table, tables, results.latex_titles)
            contents.append(table_content(table))
    save_facts(context.output, contents)


def _defaults(study: dict[str, Any]) -> dict[str, dict[str, Any]]:
    """Only a table of search spaces shows these, and finding them imports the compiler."""
    from driftstudy.methods.loading import load_class, parameters
    from driftstudy.methods.registry import METHODS

    if not any(table["kind"] == "spaces" for table in study["tables"] or []):
        return {}
    built_in = (method for method in study["methods"] if method["method"] in METHODS)
    return {method["name"]: parameters(load_class(METHODS[method["method"]].target)) for method in built_in}


def figures_job(job: FiguresJob, context: Context) -> None:
    """Draw the figures."""
    from driftstudy.reporting.figures.contents import draw_figures
    from driftstudy.reporting.results import Results

    with atomic(context.folder / "figures") as figures:
        figures.mkdir()
        save_facts(context.output, list(draw_figures(Results(context.folder, job.settings), figures)))


def paper_job(job: PaperJob, context: Context) -> None:
    """Typeset paper.pdf."""
    from driftstudy.reporting.paper import write_paper
    from driftstudy.reporting.results import Results

    write_paper(Results(context.folder, job.settings), context.facts(job.tables), context.facts(job.figures))
    save_facts(context.output, None)


def report_job(job: ReportJob, context: Context) -> None:
    """Write report.html, with its pictures and its plotting library inside it."""
    from driftstudy.reporting.report import write_report
    from driftstudy.reporting.results import Results

    write_report(Results(context.folder, job.settings), context.facts(job.tables), context.facts(job.figures))
    save_facts(context.output, None)
