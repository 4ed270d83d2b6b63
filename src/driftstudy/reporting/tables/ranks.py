"""The table of Scott-Knott ranks by group."""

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
    methods, best = list(chosen["method"].unique()), []
    remarks: dict[str, list[str]] = {}
    rows: list[list[str]] = []
    for (by, group), block in ranks.groupby(["by", "group"], sort=False):
        ours, first = block.set_index("method")["rank"].dropna().astype(int).to_dict(), block.iloc[0]
        cells = [_cell(ours.get(method), printed.get((group, method))) for method in methods]
        name, blocks = group_title(results, by, group), NOT_RANKED
        if ours:
            blocks = count_of(int(first["blocks"]), first["unit"])
        if first["test"] == NOT_TESTED:
            blocks += f", {NOT_TESTED}"
        else:
            best += [(len(rows), _TEXT_COLUMNS + j) for j, method in enumerate(methods) if ours.get(method) == 1]
        rows.append([by.replace("_", " "), name, blocks, *cells])
        remark = first["remarks"].replace(DEPENDENT_BLOCKS, "").strip()
        if remark:
            remarks[remark] = [*remarks.get(remark, []), name]
    tests = [test for test in ranks["test"].unique() if test not in (NOT_TESTED, NOT_RANKED)]
    design = "; ".join(tests) or "ordered by mean, not tested"
    caption = f"Ranks by {directed(metric)}{scope(results, chosen_set)}: {design}. Rank 1 is best and bold."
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
    return Table(caption, header, rows, "ranks", notes, best, _TEXT_COLUMNS, grouped=True, trivial=trivial)


def _cell(ours: int | None, published: int | None) -> str:
    text = NOTHING if ours is None else str(ours)
    return text if published in (None, ours) else f"{text} ({published})"
