"""The table of Scott-Knott ranks by group."""

from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.ranks import DEPENDENT_BLOCKS, NOT_TESTED
from driftstudy.reporting.caveats import caveats
from driftstudy.reporting.evidence import UNITS
from driftstudy.reporting.group_ranks import NOT_RANKED
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import NOTHING, directed, group_title, listing, scope
from driftstudy.study.schema.outputs import TableEntry


def ranks_table(results: Results, entry: TableEntry) -> Table:
    sets = results.study.ranking.sets
    chosen_set = next(candidate for candidate in sets if candidate.name == (entry.set or sets[0].name))
    metric = results.metric(entry.metric or results.ranked_metrics[0].name)
    chosen = results.select(chosen_set, ranked_only=True)
    ranks, published = (
        table[(table["set"] == chosen_set.name) & (table["metric"] == metric.name)]
        for table in (results.read("ranks"), results.published["ranks"])
    )
    printed = published.set_index(["group", "method"])["published"].to_dict()
    methods, best = list(chosen["method"].unique()), []
    remarks: dict[str, list[str]] = {}
    rows: list[list[str]] = []
    for (by, group), block in ranks.groupby(["by", "group"], sort=False):
        ours, first = block.set_index("method")["rank"].dropna().astype(int).to_dict(), block.iloc[0]
        cells = [
            str(ours.get(m, NOTHING))
            + (f" ({printed[group, m]})" if printed.get((group, m)) not in (None, ours.get(m)) else "")
            for m in methods
        ]
        untested, name = first["test"] == NOT_TESTED, group_title(results, by, group)
        best += [(len(rows), 3 + j) for j, method in enumerate(methods) if not untested and ours.get(method) == 1]
        blocks = count_of(int(first["blocks"]), first["unit"]) + f", {NOT_TESTED}" * untested if ours else NOT_RANKED
        rows.append([by.replace("_", " "), name, blocks, *cells])
        if remark := first["remarks"].replace(DEPENDENT_BLOCKS, "").strip():
            remarks[remark] = [*remarks.get(remark, []), name]
    tests = [test for test in ranks["test"].unique() if test not in (NOT_TESTED, NOT_RANKED)]
    design = "; ".join(tests) or "ordered by mean, not tested"
    caption = [
        f"Ranks by {directed(metric)}{scope(results, chosen_set)}: {design}.",
        "Rank 1 is best and bold.",
        *(text for unit, text in UNITS.items() if unit in set(ranks["unit"])),
        *["A published rank that differs follows in brackets."] * bool(printed),
    ]
    notes = [
        f"{results.method_title(row.method)} has no score in {row.missing:g} of {count_of(int(row.blocks), row.unit)}."
        for row in ranks[(ranks["by"] == "all") & (ranks["missing"] > 0)].itertuples()
    ]
    notes += [text if len(names) == len(rows) else f"In {listing(names)}: {text}" for text, names in remarks.items()]
    header = ["Grouped by", "Group", "Blocks", *map(results.method_title, methods)]
    notes += caveats(results, chosen_set, chosen, metric)
    return Table(" ".join(caption), header, rows, "ranks", notes, best, 3, grouped=True)
