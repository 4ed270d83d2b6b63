"""Which tables a study gets."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from driftstudy.ranking.paired import fewest_blocks
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables import agreement, setup
from driftstudy.reporting.tables.drift import drift_table
from driftstudy.reporting.tables.summary import summary_table
from driftstudy.reporting.tables.table import Table
from driftstudy.study.schema.outputs import TABLE_KINDS, Column, TableEntry

# Added to every study that has something to put in them.
_ALWAYS: dict[str, Callable[[Results], Table]] = {
    "summary": summary_table,
    "drift": drift_table,
    "methods": setup.methods_table,
    "tuning": setup.tuning_table,
    "limits": agreement.limits_table,
    "agreement": agreement.agreement_table,
    "rank-agreement": agreement.rank_agreement_table,
    "comparison": agreement.cells_table,
    "verdicts": agreement.verdicts_table,
}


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
            yield replace(table, name=name, caption=" ".join(filter(None, [entry.caption, table.caption])))


def _default_tables(results: Results) -> Iterator[TableEntry]:
    design, metrics = results.study.ranking, [metric.name for metric in results.ranked_metrics]
    yield from (TableEntry(name=kind, kind=kind) for kind in ("streams", "severity", "speed"))
    # Too few streams cannot be tested together, but each can be on its own.
    by: list[Column] = (
        ["labels", "stream"] if len(results.streams) < fewest_blocks("stream", design.alpha) else ["labels"]
    )
    yield TableEntry(name="versus", kind="versus", by=by)
    yield from (TableEntry(name=metric, kind="scores", metric=metric, spread="replicates") for metric in metrics)
    # Made without validation, as a name that joins two others may be longer than a user's can be.
    for chosen in design.sets:
        for metric in metrics:
            name = "-".join(["ranks", *[chosen.name] * (len(design.sets) > 1), metric])
            yield TableEntry.model_construct(name=name, kind="ranks", set=chosen.name, metric=metric)
    for sweep in results.study.sweeps:
        yield TableEntry.model_construct(
            name=f"sweep-{sweep.name}", kind="sweep", sweeps=[sweep.name], metric=metrics[0], spread="replicates"
        )
