"""Which tables a study gets, and writing them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from driftstudy.ranking.paired import fewest_streams
from driftstudy.reporting.agreement import rank_comments
from driftstudy.reporting.operating_points import with_operating_points
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables import agreement, setup
from driftstudy.reporting.tables.differences import leads_table, summary_table
from driftstudy.reporting.tables.setup import drift_table
from driftstudy.reporting.tables.table import Table, write_table
from driftstudy.study.schema.outputs import TABLE_KINDS, Column, TableEntry

# Added to every study that has something to put in them.
_ALWAYS: dict[str, Callable[[Results], Table]] = {
    "summary": summary_table,
    "leads": leads_table,
    "drift": drift_table,
    "methods": setup.methods_table,
    "tuning": setup.tuning_table,
    "agreement": agreement.agreement_table,
    "limits": agreement.limits_table,
    "rank-agreement": agreement.rank_agreement_table,
    "comparison": agreement.cells_table,
    "claims": agreement.claims_table,
    "verdicts": agreement.verdicts_table,
}


def write_tables(results: Results, folder: Path) -> list[dict[str, Any]]:
    """Writes each as CSV, Markdown and LaTeX, and returns them as JSON, for the paper and the report."""
    tables = list(build_tables(results))
    for table in tables:
        write_table(table, folder, results.latex_titles)
    return [asdict(table) for table in tables]


def build_tables(results: Results) -> Iterator[Table]:
    """A table that the study lists is written even if it is empty, with the notes that say why."""
    listed = results.study.tables
    entries = {entry.name: entry for entry in (_default_tables(results) if listed is None else listed)}
    for name, build in _ALWAYS.items():
        if name not in entries and (table := build(results)).rows:
            yield replace(table, name=name)
    for name, entry in entries.items():
        table = TABLE_KINDS[entry.kind].load()(results, entry)
        if not table.rows and listed is not None:
            table = Table(table.caption, ["Result"], [["There is nothing to show."]], table.category, table.notes)
        if table.rows:
            caption = " ".join(filter(None, [entry.caption, table.caption]))
            comments = [*table.comments, *_rank_comments(results, entry), *filter(None, [entry.text])]
            yield replace(table, name=name, caption=caption, comments=comments)


def _rank_comments(results: Results, entry: TableEntry) -> list[str]:
    if entry.kind != "ranks":
        return []
    chosen_set = entry.set or results.study.ranking.sets[0].name
    return rank_comments(results, chosen_set, results.metric(entry.metric or results.leading_metric.name).name)


def _default_tables(results: Results) -> Iterator[TableEntry]:
    design, metrics = results.study.ranking, [metric.name for metric in results.ranked_metrics]
    yield from (TableEntry(name=kind, kind=kind) for kind in ("streams", "severity", "speed"))
    # Too few streams cannot be tested together, but each can be on its own.
    by: list[Column] = ["labels"]
    if 1 < len(results.streams) < fewest_streams(design.alpha):
        by.append("stream")
    yield TableEntry(name="versus", kind="versus", by=by)
    yield from (TableEntry(name=metric, kind="scores", metric=metric, spread="replicates") for metric in metrics)
    # Made without validation, as a name that joins two others may be longer than a user's can be.
    for stream, labels in with_operating_points(results):
        name = f"thresholds-{stream}-{re.sub('[:+]', '-', labels)}"
        yield TableEntry.model_construct(name=name, kind="thresholds", where={"stream": [stream], "labels": [labels]})
    for chosen in design.sets:
        for metric in metrics:
            name = f"ranks-{chosen.name}-{metric}" if len(design.sets) > 1 else f"ranks-{metric}"
            yield TableEntry.model_construct(name=name, kind="ranks", set=chosen.name, metric=metric)
    for sweep in results.study.sweeps:
        yield TableEntry.model_construct(
            name=f"sweep-{sweep.name}", kind="sweep", sweeps=[sweep.name], metric=metrics[0], spread="replicates"
        )
