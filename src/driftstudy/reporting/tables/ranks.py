"""The table of Scott-Knott ranks by group."""

import pandas as pd

from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.ranks import DEPENDENT_BLOCKS, NOT_TESTED
from driftstudy.reporting.caveats import caveats
from driftstudy.reporting.group_ranks import NOT_RANKED, UNITS
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import NOTHING, directed, group_title, listing, scope
from driftstudy.study.schema.outputs import TableEntry

GROUPS = (
    "Scott-Knott sorts methods into groups by the error of all of them together. Whether two methods differ is a "
    "question for their own paired test, which the findings and verdicts use."
)
_TEXT_COLUMNS = 3


def ranks_table(results: Results, entry: TableEntry) -> Table:
    sets = results.study.ranking.sets
    chosen_set = next(candidate for candidate in sets if candidate.name == (entry.set or sets[0].name))
    metric = results.metric(entry.metric or results.leading_metric.name)
    chosen = results.select(chosen_set, ranked_only=True)
    ranks, published = (
        table[(table["set"] == chosen_set.name) & (table["metric"] == metric.name)]
        for table in (results.read("ranks"), results.published["ranks"])
    )
    printed = published.set_index(["group", "method"])["published"].to_dict()
    methods, best, differing = list(chosen["method"].unique()), [], []
    remarks: dict[str, list[str]] = {}
    rows: list[list[str]] = []
    for (by, group), block in ranks.groupby(["by", "group"], sort=False):
        ours, first = block.set_index("method")["rank"].dropna().astype(int).to_dict(), block.iloc[0]
        for column, method in enumerate(methods, start=_TEXT_COLUMNS):
            if ours.get(method) == 1 and first["test"] != NOT_TESTED:
                best.append((len(rows), column))
            if printed.get((group, method)) not in (None, ours.get(method)):
                differing.append((len(rows), column, str(printed[group, method])))
        name, blocks = group_title(results, by, group), _blocks(first, with_unit=ranks["unit"].nunique() > 1)
        rows.append([by.replace("_", " "), name, blocks, *(str(ours.get(method, NOTHING)) for method in methods)])
        remark = first["remarks"].replace(DEPENDENT_BLOCKS, "").strip()
        if remark:
            remarks[remark] = [*remarks.get(remark, []), name]
    tests = [test for test in ranks["test"].unique() if test not in (NOT_TESTED, NOT_RANKED)]
    design = "; ".join(tests) or "ordered by mean, not tested"
    where = "" if entry.caption else scope(results, chosen_set)
    caption = f"Ranks by {directed(metric)}{where}: {design}. Rank 1 is best and bold."
    if printed:
        caption += " A published rank that differs follows in brackets."
    notes = [GROUPS, *(text for unit, text in UNITS.items() if unit in set(ranks["unit"]))]
    notes += [
        f"{results.method_title(row.method)} has no score in {row.missing:g} of {count_of(int(row.blocks), row.unit)}."
        for row in ranks[(ranks["by"] == "all") & (ranks["missing"] > 0)].itertuples()
    ]
    notes += [text if len(names) == len(rows) else f"In {listing(names)}: {text}" for text, names in remarks.items()]
    header = ["Grouped by", "Group", "Blocks", *map(results.method_title, methods)]
    notes += caveats(results, chosen_set, chosen, metric)
    trivial = not printed and bool((ranks["rank"].dropna() == 1).all())
    return Table(
        caption, header, rows, "ranks", notes, best, _TEXT_COLUMNS, grouped=True, published=differing, trivial=trivial
    )


def _blocks(ranked: pd.Series, with_unit: bool) -> str:
    if ranked["test"] == NOT_RANKED:
        return NOT_RANKED
    count = count_of(int(ranked["blocks"]), ranked["unit"]) if with_unit else f"{ranked['blocks']:,.0f}"
    return f"{count}, {NOT_TESTED}" if ranked["test"] == NOT_TESTED else count
