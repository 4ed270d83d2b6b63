"""The tables of a study's comparisons: the answer in each setting, and the leader's lead over each method."""

from driftstudy.ranking.comparison import Comparison
from driftstudy.reporting.answers import Answer
from driftstudy.reporting.caveats import caveats
from driftstudy.reporting.comparisons import comparisons, notes_on_tests, place, settings
from driftstudy.reporting.results import EVERYTHING, Results
from driftstudy.reporting.tables.differences import difference_cells, difference_header
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import NOTHING, directed, interval, level, listing, number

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
    metric, rows, best = results.leading_metric, [], []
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
