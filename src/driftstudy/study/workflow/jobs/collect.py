"""Gather all streams' scores into the study's record."""

import platform

from driftstudy.base.array_files import save_facts
from driftstudy.base.import_digests import IMPORT_ROOT, files_digest
from driftstudy.metrics.registry import score_columns
from driftstudy.reporting.record import write_record
from driftstudy.study.specs import all_metrics, grouping_columns
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.dependence import OURS, installed
from driftstudy.study.workflow.job import CollectJob

# Beside the libraries that the jobs loaded.
_ALWAYS_NAMED = ("driftstudy", "numpy", "scipy", "numba", "scikit-learn", "pandas", "matplotlib", "snakemake", "river")


def main(job: CollectJob, context: Context) -> None:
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

    used = context.dependence(job)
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
            "shelf": run.shelf(context.folder).name,
            "decide": run.bundle.method.decide,
        }
        for scored in job.scores
        for run in scored.runs
        if not run.bundle.sweep
    ]
    save_facts(context.output, sources)  # Where `driftstudy predictions` finds the runs behind these scores.
