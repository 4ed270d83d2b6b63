"""Tables of ranks and paired tests, and the summary that opens a report."""

from driftstudy.ranking.ranks import NOT_TESTED
from driftstudy.reporting.claims import p_text, paired_difference
from driftstudy.reporting.comparison import rows_per_second
from driftstudy.reporting.published import read_published
from driftstudy.reporting.results import DEFAULT_METRIC, METRIC_TITLES, Results, Spec, scope
from driftstudy.reporting.tables.table import Table


def ranks_table(results: Results, spec: Spec) -> Table:
    sets, design = results.study["ranking"]["sets"], results.study["ranking"]
    chosen_set = next(entry for entry in sets if entry["name"] == (spec.get("set") or sets[0]["name"]))
    metric, chosen = spec.get("metric") or design["metrics"][0], results.select(chosen_set, ranked_only=True)
    ranks = results.read("ranks")
    ranks = ranks[(ranks["set"] == chosen_set["name"]) & (ranks["metric"] == metric)]
    published = read_published(results.settings["published"])["ranks"]
    published = published[(published["set"] == chosen_set["name"]) & (published["metric"] == metric)]
    printed = published.set_index(["group", "method"])["published"].to_dict()
    methods, best = list(chosen["method"].unique()), []
    rows: list[list[str]] = []
    for (by, group), block in ranks.groupby(["by", "group"], sort=False):
        ours, tested = block.set_index("method")["rank"].to_dict(), block["test"].iloc[0] != NOT_TESTED
        cells = [
            str(ours.get(m, "–"))
            + (f" ({printed[group, m]})" if printed.get((group, m)) not in (None, ours.get(m)) else "")
            for m in methods
        ]
        best += [(len(rows), 3 + j) for j, method in enumerate(methods) if tested and ours.get(method) == 1]
        name = results.stream_title(group) if by == "stream" else group
        rows.append(
            [by.replace("_", " "), name, f"{block['blocks'].iloc[0]}" + ("" if tested else f", {NOT_TESTED}"), *cells]
        )
    test = next((test for test in ranks["test"] if test != NOT_TESTED), "ordered by mean, not tested")
    caption = (
        f"Ranks by {METRIC_TITLES[metric]}{scope(chosen_set)}: {test}. Rank 1 is best and bold. A block is a stream "
        "under one labelling, with replicates averaged."
        + (" A published rank that differs follows in brackets." if printed else "")
    )
    missing = ranks[(ranks["by"] == "all") & (ranks["missing"] > 0)]
    notes = [
        f"{results.method_title(row.method)} has no score in {row.missing} of {row.blocks} blocks."
        for row in missing.itertuples()
    ]
    header = ["Grouped by", "Group", "Blocks", *map(results.method_title, methods)]
    return Table(caption, header, rows, "ranks", results.caveats(chosen_set, chosen) + notes, best, 2, grouped=True)


def wilcoxon_table(results: Results, spec: Spec) -> Table:
    chosen, metric, (method, other) = results.select(spec), spec.get("metric") or DEFAULT_METRIC, spec["methods"]
    alpha, rows = results.study["ranking"]["alpha"], []
    kinds = [
        (f"all {kind}", block)
        for kind, block in chosen.groupby("labelling", sort=False)
        if block["labels"].nunique() > 1
    ]
    for name, block in [*chosen.groupby("labels", sort=False), *kinds]:
        test = paired_difference(block, method, other, metric)
        if test.pairs:
            higher = results.method_title(method if test.direction > 0 else other) if test.p < alpha else "neither"
            rows.append(
                [name, str(test.pairs), f"{test.mean:+.2f}", str(test.wins), str(test.losses), p_text(test.p), higher]
            )
    caption = (
        f"{results.method_title(method)} minus {results.method_title(other)} in {METRIC_TITLES[metric]}{scope(spec)}: "
        f"Wilcoxon signed-rank test, two-sided, alpha {alpha:g}."
    )
    header = ["Labels", "Blocks", "Mean difference", "Higher in", "Lower in", "Test", "Significantly higher"]
    return Table(caption, header, rows, "ranks", results.caveats(spec, chosen))


def summary_table(results: Results, spec: Spec) -> Table:
    chosen, metric = results.select({}, ranked_only=True), results.study["ranking"]["metrics"][0]
    rows, tests = [], []
    for labels in chosen.sort_index()["labels"].unique():
        block = chosen[chosen["labels"] == labels]
        if not (ranking := results.rank(block, metric)):
            continue
        leader, *others = ranking.ranks
        first = ", ".join(results.method_title(method) for method, rank in ranking.ranks.items() if rank == 1)
        lead = (
            f"{abs(ranking.means[leader] - ranking.means[others[0]]):.1f} over {results.method_title(others[0])}"
            if others
            else "–"
        )
        cost = 1e6 / rows_per_second(results, block[block["method"] == leader]).median()
        tests += [ranking.test] * (ranking.test != NOT_TESTED)
        first += f" ({NOT_TESTED})" * (ranking.test == NOT_TESTED)
        rows.append(
            [
                labels,
                first,
                results.method_title(leader),
                f"{ranking.means[leader]:.1f}",
                lead,
                f"{cost:,.1f}",
                str(ranking.blocks),
            ]
        )
    caption = (
        f"Which methods rank first in {METRIC_TITLES[metric]} under each labelling"
        + (f" ({tests[0]})" if tests else "")
        + ". Mean, lead and cost are those of the method with the best mean."
    )
    header = ["Labels", "Rank 1", "Best mean", "Mean", "Lead", "CPU µs per row", "Streams"]
    return Table(caption, header, rows, "summary", results.caveats({}, chosen), text_columns=3)
