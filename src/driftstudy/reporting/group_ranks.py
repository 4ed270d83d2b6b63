"""Scott-Knott ranks from a study's scores, on the blocks that those can support, and ranks.csv."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.metrics.base import Metric
from driftstudy.ranking.autocorrelation import FEWEST_PERIODS
from driftstudy.ranking.blocks import Blocks, Unit
from driftstudy.ranking.ranks import DEPENDENT_BLOCKS, NOT_TESTED, Ranking, rank_blocks
from driftstudy.reporting.caveats import stream_caveats
from driftstudy.reporting.results import Results, in_order, parts_of
from driftstudy.reporting.wording import group_name
from driftstudy.study.schema import outputs
from driftstudy.study.schema.outputs import RankSet, Selection

COLUMNS = [
    *("set", "by", "group", "metric", "method", "rank", "mean", "blocks", "missing", "test", "note", "unit", "remarks"),
]
NOT_RANKED = "not ranked"
UNITS: dict[Unit, str] = {
    "stream": "A block is a stream, with its labellings and replicates averaged.",
    "stream_and_labelling": f"The design is the study's own choice, to follow a paper. {DEPENDENT_BLOCKS}",
    "replicate": "On one generated stream a block is a replicate, which has fresh rows.",
    "period": "Where blocks are periods, one stream is cut into consecutive parts, each scored from its own rows "
    "without fading, and the test allows for their autocorrelation. That speaks only of this stream.",
}


def independent(results: Results) -> outputs.Ranking:
    """The design of verdicts and findings, whatever the study asks of its tables."""
    return outputs.Ranking(alpha=results.study.ranking.alpha)


def blocks_of(results: Results, rows: pd.DataFrame, metric: Metric, unit: Unit = "stream") -> Blocks:
    """One stream is divided: into replicates if they have fresh rows, and otherwise into periods."""
    blocks, scored = Blocks.of(rows, metric.name, unit), rows.dropna(subset=metric.name)
    if len(blocks) != 1:
        return blocks
    if results.streams[scored["stream"].iloc[0]].generated and scored["replicate"].nunique() > 1:
        return Blocks.of(rows, metric.name, "replicate")
    periods = parts_of(scored, results.periods, metric)
    if periods["period"].nunique() >= FEWEST_PERIODS and set(periods["method"]) == set(scored["method"]):
        return Blocks.of(periods, metric.name, "period")
    return replace(blocks, unit="stream")


def rank_rows(results: Results, rows: pd.DataFrame, metric: Metric, design: outputs.Ranking) -> Ranking | None:
    """None if there is no score. Raises `UserError` if the methods cannot be compared."""
    if rows[metric.name].isna().all():
        return None
    blocks, lower = blocks_of(results, rows, metric, design.unit), not metric.higher_is_better
    ranking = rank_blocks(blocks, design.alpha, design.blocks, design.test, lower)
    if ranking.test == NOT_TESTED and ranking.blocks == 1:
        return replace(ranking, remarks=(*ranking.remarks, why_undivided(results, metric)))
    if ranking.unit == "period":  # Readers know the scores of whole runs, so those are the means to show.
        whole = rank_blocks(Blocks.of(rows, metric.name), lower_is_better=lower).means
        order = sorted(whole, key=ranking.ranks.__getitem__)
        return replace(ranking, ranks={m: ranking.ranks[m] for m in order}, means={m: whole[m] for m in order})
    return ranking


def why_undivided(results: Results, metric: Metric) -> str:
    if results.provenance["format_version"] == 1:
        reason = "these results were recorded without scores per period"
    elif metric.per_period is None:
        reason = f"{metric.title} has no value per period"
    else:
        reason = f"it has too few rows, or too few of a rare class, for {FEWEST_PERIODS} periods"
    return f"A single stream is not tested here, as {reason}."


def group_ranks(results: Results) -> pd.DataFrame:
    """`note` is about the streams, and `remarks` about the test."""
    tabled = (table.metric for table in results.study.tables or [] if table.kind == "ranks" and table.metric)
    metrics, ranks = dict.fromkeys([*results.ranked_metrics, *map(results.metric, tabled)]), []
    for chosen in results.study.ranking.sets:
        for by, group, selection, rows in _groups(results, chosen):
            note = " ".join(stream_caveats(results, selection, rows))
            for metric in metrics:
                place = {"set": chosen.name, "by": by, "group": group, "metric": metric.name, "note": note}
                ranks += [place | row for row in _rank_group(results, rows, metric)]
    return pd.DataFrame(ranks, columns=COLUMNS).astype(dict.fromkeys(("rank", "blocks", "missing"), "Int64"))


def _rank_group(results: Results, rows: pd.DataFrame, metric: Metric) -> list[dict[str, Any]]:
    try:
        ranking = rank_rows(results, rows, metric, results.study.ranking)
    except UserError as error:
        return [{"method": method, "test": NOT_RANKED, "remarks": str(error)} for method in rows["method"].unique()]
    if ranking is None:
        return []
    shared = {
        "blocks": ranking.blocks,
        "test": ranking.test,
        "unit": ranking.unit,
        "remarks": " ".join(ranking.remarks),
    }
    return [
        shared | {"method": name, "rank": rank, "mean": ranking.means[name], "missing": ranking.missing.get(name, 0)}
        for name, rank in ranking.ranks.items()
    ]


def _groups(results: Results, chosen: RankSet) -> Iterator[tuple[str, str, Selection, pd.DataFrame]]:
    rows = results.select(chosen, ranked_only=True)
    for by in chosen.by:
        for value in in_order(rows, by):
            yield by, group_name(by, value), chosen.narrowed(None, **{by: [value]}), rows[rows[by] == value]
    yield "all", "all", chosen, rows
