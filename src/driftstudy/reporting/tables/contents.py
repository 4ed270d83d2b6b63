"""Which tables a study gets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from driftstudy.reporting.results import Results, Spec
from driftstudy.reporting.tables import agreement, ranks, scores, setup
from driftstudy.reporting.tables.table import Table

Builder = Callable[[Results, Spec], Table]
_BUILDERS: dict[str, Builder] = {
    "scores": scores.scores_table,
    "sweep": scores.sweep_table,
    "speed": scores.speed_table,
    "ranks": ranks.ranks_table,
    "wilcoxon": ranks.wilcoxon_table,
    "streams": setup.streams_table,
    "severity": setup.severity_table,
    "spaces": setup.spaces_table,
}
# Added to every study that has something to put in them.
_ALWAYS: dict[str, Builder] = {
    "summary": ranks.summary_table,
    "methods": setup.methods_table,
    "tuning": setup.tuning_table,
    "limits": agreement.limits_table,
    "agreement": agreement.agreement_table,
    "rank-agreement": agreement.rank_agreement_table,
    "comparison": agreement.cells_table,
    "verdicts": agreement.verdicts_table,
}


def build_tables(results: Results) -> Iterator[Table]:
    listed = _default_tables(results) if results.study["tables"] is None else results.study["tables"]
    wanted: dict[str, tuple[Builder, Spec]] = {name: (build, {}) for name, build in _ALWAYS.items()}
    wanted |= {spec["name"]: (_BUILDERS[spec["kind"]], spec) for spec in listed}
    for name, (build, spec) in wanted.items():
        table = build(results, spec)
        if not table.rows and spec and results.study["tables"] is not None:
            table = replace(
                table, header=["Result"], rows=[["There is nothing to show."]], text_columns=1, grouped=False
            )
        if table.rows:
            yield replace(table, name=name, caption=" ".join(filter(None, [spec.get("caption"), table.caption])))


def _default_tables(results: Results) -> list[dict[str, Any]]:
    sets, metrics = results.study["ranking"]["sets"], results.study["ranking"]["metrics"]
    return [
        *({"name": kind, "kind": kind} for kind in ("streams", "severity", "speed")),
        *({"name": metric, "kind": "scores", "metric": metric} for metric in metrics),
        *(
            {
                "name": "-".join(["ranks", *[s["name"]] * (len(sets) > 1), metric]),
                "kind": "ranks",
                "set": s["name"],
                "metric": metric,
            }
            for s in sets
            for metric in metrics
        ),
        *({"name": f"sweep-{s['name']}", "kind": "sweep", "sweeps": [s["name"]]} for s in results.study["sweeps"]),
    ]
