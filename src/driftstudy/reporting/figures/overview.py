"""Figures across streams: the critical-difference diagram, and accuracy against label availability."""

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from driftstudy.ranking.paired import friedman_nemenyi
from driftstudy.ranking.ranks import LOWER_IS_BETTER, NOT_TESTED, block_scores
from driftstudy.reporting.claims import p_text
from driftstudy.reporting.figures.style import BLACK, COLUMN, MARKERS, PAGE, Drawing, add_legend, method_looks
from driftstudy.reporting.results import DEFAULT_METRIC, METRIC_TITLES, Results, Spec, scope


def critical_difference(results: Results, spec: Spec) -> Drawing | None:
    import scikit_posthocs

    metric, alpha = spec.get("metric") or DEFAULT_METRIC, results.study["ranking"]["alpha"]
    table = block_scores(results.select(spec, ranked_only=True), metric)
    test = friedman_nemenyi(-table if metric in LOWER_IS_BETTER else table)
    if test is None:
        return None
    methods, looks = test.average_ranks.index, method_looks(results)
    figure = Figure(figsize=(COLUMN if len(methods) < 9 else PAGE, 0.8 + 0.16 * len(methods)))
    axes = figure.subplots()
    # Nemenyi's test follows only a significant Friedman test; otherwise one bar joins all.
    joined = (test.pairwise_p >= alpha) | (test.p >= alpha)
    parts = scikit_posthocs.critical_difference_diagram(
        test.average_ranks,
        joined.astype(float),
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={method: looks[method]["color"] for method in methods},
        crossbar_props={"color": BLACK, "linewidth": 1.6},
        text_h_margin=0.05,
    )
    for label in parts["labels"]:
        method = label.get_text()
        label.set(text=f" {results.method_title(method)} ({test.average_ranks[method]:.1f}) ", color=BLACK, fontsize=7)
    axes.spines["top"].set_visible(True)
    axes.set_title("Average rank")
    caption = (
        f"Average ranks by {METRIC_TITLES[metric]}{scope(spec)} over the {test.blocks} blocks that all methods ran "
        f"(Friedman, {p_text(test.p)}). A bar joins methods that Nemenyi's test does not separate at alpha {alpha:g}."
    )
    return Drawing(figure, caption, "ranks")


def availability(results: Results, spec: Spec) -> Drawing | None:
    """Means above, and below them the rank of each method under each labelling."""
    rows, metric = results.select(spec, ranked_only=True), spec.get("metric") or DEFAULT_METRIC
    ranked = {
        labels: results.rank(rows[rows["labels"] == labels], metric) for labels in rows.sort_index()["labels"].unique()
    }
    rankings = {labels: ranking for labels, ranking in ranked.items() if ranking}
    if len(rankings) < 2:
        return None
    methods = sorted(
        {method for ranking in rankings.values() for method in ranking.ranks},
        key=lambda method: (
            sum(r.ranks.get(method, len(r.ranks)) for r in rankings.values()),
            sum(list(r.means).index(method) for r in rankings.values() if method in r.means),
            method,
        ),
    )
    figure = Figure(figsize=(PAGE, 3.3 + 0.15 * len(methods)))
    above, below = figure.subplots(2, sharex=True, height_ratios=[2.8, 0.15 * len(methods)])
    looks, handles = method_looks(results), []
    for row, method in enumerate(methods):
        means = [ranking.means.get(method, float("nan")) for ranking in rankings.values()]
        handles += above.plot(means, marker=MARKERS[row % len(MARKERS)], zorder=len(methods) + 2 - row, **looks[method])
        for column, ranking in enumerate(rankings.values()):
            first = ranking.ranks.get(method) == 1 and ranking.test != NOT_TESTED
            text = f"{ranking.ranks[method]}  ({ranking.means[method]:.1f})" if method in ranking.ranks else "–"
            below.text(column, row, text, ha="center", va="center", fontsize=6.5, weight="bold" if first else "normal")
            if first:
                below.add_patch(Rectangle((column - 0.48, row - 0.48), 0.96, 0.96, color="#dcebf8", linewidth=0))
    above.set(ylabel=f"Mean {METRIC_TITLES[metric]}", xlim=(-0.5, len(rankings) - 0.5))
    above.grid(axis="y", linewidth=0.3)
    below.set_xticks(
        range(len(rankings)), [labels.replace("+", "\n+").replace("nonuniform", "nonuniform\n") for labels in rankings]
    )
    below.set_yticks(range(len(methods)), [results.method_title(method) for method in methods])
    below.set_ylim(len(methods) - 0.5, -0.5)
    below.tick_params(length=0, labelsize=7)
    below.spines[:].set_visible(False)
    add_legend(figure, handles, [results.method_title(method) for method in methods])
    tests = "; ".join(dict.fromkeys(ranking.test for ranking in rankings.values()))
    caption = (
        f"Mean {METRIC_TITLES[metric]} against label availability{scope(spec)}. "
        f"Below: rank, and mean in brackets ({tests})."
    )
    return Drawing(figure, caption, "summary")
