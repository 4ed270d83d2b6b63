"""ranks.csv: Scott-Knott ranks for each set of scores, group and metric."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.reporting.results import Results, Spec, group_title

COLUMNS = ["set", "by", "group", "metric", "method", "rank", "mean", "blocks", "missing", "test", "note"]


def group_ranks(results: Results) -> pd.DataFrame:
    ranks = []
    for spec in results.study["ranking"]["sets"]:
        for by, group, narrowed, rows in _groups(results, spec):
            note = " ".join(results.stream_caveats(narrowed, rows))
            for metric in results.study["ranking"]["metrics"]:
                try:
                    ranking = results.rank(rows, metric)
                except UserError as error:
                    raise UserError(f"Cannot rank the group {group!r}: {error} Set `ranked: false` on some.") from None
                if ranking:
                    ranks += [
                        [
                            spec["name"],
                            by,
                            group,
                            metric,
                            method,
                            rank,
                            ranking.means[method],
                            ranking.blocks,
                            ranking.missing.get(method, 0),
                            ranking.test,
                            note,
                        ]
                        for method, rank in ranking.ranks.items()
                    ]
    return pd.DataFrame(ranks, columns=COLUMNS)


def _groups(results: Results, spec: Spec) -> Iterator[tuple[str, str, dict[str, Any], pd.DataFrame]]:
    rows = results.select(spec, ranked_only=True)
    for by in spec["by"]:
        for value in rows.sort_index()[by].dropna().unique():
            yield by, group_title(by, value), {"where": spec["where"] | {by: [value]}}, rows[rows[by] == value]
    yield "all", "all", dict(spec), rows
