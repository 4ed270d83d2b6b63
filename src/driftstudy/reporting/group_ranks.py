"""ranks.csv: Scott-Knott ranks for each set of scores, group and metric."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.metrics.base import Metric
from driftstudy.reporting.caveats import stream_caveats
from driftstudy.reporting.evidence import rank_rows
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.wording import group_name
from driftstudy.study.schema.outputs import RankSet, Selection

COLUMNS = [
    *("set", "by", "group", "metric", "method", "rank", "mean", "blocks", "missing", "test", "note", "unit", "remarks"),
]
NOT_RANKED = "not ranked"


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
