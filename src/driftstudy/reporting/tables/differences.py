"""Tables of a study's comparisons: paired differences, the answer in each setting, and the leader against floors."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.comparison import Comparison
from driftstudy.ranking.paired import Difference
from driftstudy.reporting.answers import Answer
from driftstudy.reporting.caveats import caveats
from driftstudy.reporting.comparisons import comparisons, notes_on_tests, pair, place, settings
from driftstudy.reporting.results import EVERYTHING, Results, in_order
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import (
    NOTHING,
    directed,
    group_name,
    group_title,
    interval,
    level,
    listing,
    number,
    scope,
)
from driftstudy.study.schema.outputs import Selection, TableEntry

INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class _Line:
    group: str
    method: str
    other: str
    comparison: Comparison

    def cells(self, metric: Metric, better: str, worse: str) -> list[str]:
        outcome = {1: better, 0: INCONCLUSIVE, -1: worse}[self.comparison.outcome(self.method, self.other)]
        if self.comparison.each_stream and outcome != INCONCLUSIVE:
            outcome += " on each"
        return [*difference_cells(self.comparison.between(self.method, self.other), metric), outcome]


def wilcoxon_table(results: Results, entry: TableEntry) -> Table:
    """Two methods under each labelling, and under each kind of labelling."""
    metric, (method, other) = _metric(results, entry), list(entry.methods or ())
    chosen, title = results.select(entry), results.method_title
    groups = [(results.labels_title(labels), entry.narrowed(labels=[labels])) for labels in in_order(chosen, "labels")]
    for kind, runs in chosen.groupby("labelling", sort=False):
        if runs["labels"].nunique() > 1:
            groups.append((f"all {kind}", entry.narrowed(labelling=[kind])))
    lines = list(_lines(results, groups, method, [other], metric))
    rows = [[line.group, *line.cells(metric, title(method), title(other))] for line in lines]
    caption = f"{title(method)} minus {title(other)} in {directed(metric)}{scope(results, entry)}."
    notes = notes_on_tests([line.comparison for line in lines]) + caveats(results, entry, chosen, metric)
    return Table(caption, ["Labels", *difference_header(results), "Better"], rows, "ranks", notes)


def versus_table(results: Results, entry: TableEntry) -> Table:
    """By default the first ranked method against every other, ranked or not."""
    metric, entries = _metric(results, entry), results.study.methods
    names = entry.methods or [method.name for method in sorted(entries, key=lambda method: not method.ranked)]
    method = entry.method or names[0]
    others = [name for name in names if name != method]
    chosen, groups = results.select(entry.narrowed([method, *others])), []
    for by in entry.by:
        if chosen[by].nunique(dropna=False) > 1:  # A single value would only repeat the last group.
            for value in in_order(chosen, by):
                groups.append((group_title(results, by, group_name(by, value)), entry.narrowed(None, **{by: [value]})))
    lines = list(_lines(results, [*groups, ("all", entry)], method, others, metric))
    rows = [[line.group, results.method_title(line.other), *line.cells(metric, "better", "worse")] for line in lines]
    header = ["Group", "Against", *difference_header(results), "Outcome"]
    best = [(i, len(header) - 1) for i, row in enumerate(rows) if row[-1] != INCONCLUSIVE]
    caption = f"{results.method_title(method)} minus each other method in {directed(metric)}{scope(results, entry)}."
    notes = notes_on_tests([line.comparison for line in lines]) + caveats(results, entry, chosen, metric)
    return Table(caption, header, rows, "ranks", notes, best, text_columns=2, grouped=True)


def difference_header(results: Results, name: str = "Difference") -> list[str]:
    return ["Over", name, f"{level(results.study.ranking.alpha)} interval", "Wins/ties/losses", "p"]


def difference_cells(difference: Difference, metric: Metric) -> list[str]:
    p = NOTHING
    if difference.test:
        p = "< 0.001" if difference.p < 0.001 else f"{difference.p:.3f}"
    return [
        count_of(difference.pairs, difference.unit),
        number(difference.mean, metric, finer=True, signed=True),
        interval(difference, metric),
        f"{difference.wins}/{difference.ties}/{difference.losses}",
        p,
    ]


def _metric(results: Results, entry: TableEntry) -> Metric:
    return results.metric(entry.metric) if entry.metric else results.leading_metric


def _lines(
    results: Results, groups: list[tuple[str, Selection]], method: str, others: list[str], metric: Metric
) -> Iterator[_Line]:
    for group, selection in groups:
        for other in others:
            comparison = pair(results, selection, method, other, metric)
            if comparison is not None:
                yield _Line(group, method, other, comparison)


# The tables of a study's comparisons: the answer in each setting, and the leader's lead over each method.

_MOST_NAMED = 3


def summary_table(results: Results) -> Table:
    metric, title, rows = results.leading_metric, results.method_title, []
    for comparison in settings(results):
        answer = Answer(results, comparison)
        tied = listing(map(title, comparison.tied), most=_MOST_NAMED) or "none"
        rival = next(iter(comparison.leads), None)
        lead = [NOTHING, NOTHING]
        if rival is not None:
            gain = comparison.leads[rival].as_gain(comparison.lower_is_better)
            lead = [number(gain.mean, metric, finer=True, signed=True), interval(gain, metric)]
        rows.append(
            [
                place(results, comparison),
                title(comparison.leader),
                tied if comparison.tested else "not tested",
                answer.beats_floors or NOTHING,
                NOTHING if rival is None else title(rival),
                number(comparison.means[comparison.leader], metric),
                *lead,
                str(len(comparison.means)),
                str(comparison.streams),
            ]
        )
    caption = f"The method with the best {directed(metric)} in each setting, and its lead over the next."
    header = ["Setting", "Best", "Not shown worse", "Beats floors", "Next", "Score", "Lead"]
    header += [f"{level(results.study.ranking.alpha)} interval", "Methods", "Streams"]
    table = Table(caption, header, rows, "summary", _notes(results), text_columns=5)
    return table.without("Beats floors") if all(row[3] == NOTHING for row in rows) else table


def leads_table(results: Results) -> Table:
    metric, best = results.leading_metric, []
    rows: list[list[str]] = []
    header = ["Setting", "Method", "Score", *difference_header(results, "Leader's lead"), "Outcome"]
    for comparison in settings(results):
        if not comparison.leads:
            continue
        for method, mean in comparison.means.items():
            cells = [NOTHING] * len(difference_header(results))
            if method != comparison.leader:
                cells = difference_cells(comparison.leads[method].as_gain(comparison.lower_is_better), metric)
            if method == comparison.leader or (method in comparison.tied and comparison.leads[method].test):
                best.append((len(rows), header.index("Score")))
            score = number(mean, metric) + ("*" if method in comparison.missing else "")
            rows.append(
                [place(results, comparison), results.method_title(method), score, *cells, _outcome(comparison, method)]
            )
    caption = f"How far each method trails the leader in {directed(metric)}. Bold scores are not shown to be worse."
    if any(comparison.missing for comparison in settings(results)):
        caption += " A star marks a method that lacks some streams."
    return Table(caption, header, rows, "ranks", _notes(results), best, text_columns=2, grouped=True)


def _outcome(comparison: Comparison, method: str) -> str:
    if method == comparison.leader:
        return "leader"
    lead = comparison.leads[method]
    return {1: "worse", 0: "too close", -1: "better where it ran"}[lead.outcome] if lead.test else "not tested"


def _notes(results: Results) -> list[str]:
    notes = notes_on_tests([*settings(results), *comparisons(results)])
    return notes + caveats(results, EVERYTHING, results.select(ranked_only=True), results.leading_metric)
