"""Tables of paired differences: two methods against each other, and one against all the others."""

import math
from collections.abc import Iterator

import pandas as pd

from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.paired import TESTS, Difference, holm
from driftstudy.reporting.caveats import caveats
from driftstudy.reporting.evidence import UNITS, compare_rows, independent, interval, level, why_untested
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import NOTHING, directed, group_name, group_title, listing, number, scope
from driftstudy.study.schema.outputs import TableEntry

INCONCLUSIVE = "inconclusive"


def wilcoxon_table(results: Results, entry: TableEntry) -> Table:
    chosen, metric, (method, other) = results.select(entry), results.metric(entry.metric), list(entry.methods or ())
    groups = [(results.labels_title(labels), rows) for labels, rows in chosen.groupby("labels", sort=False)]
    kinds = chosen.groupby("labelling", sort=False)
    groups += [(f"all {kind}", rows) for kind, rows in kinds if rows["labels"].nunique() > 1]
    design, title = results.study.ranking, results.method_title
    compared = ((name, compare_rows(results, rows, method, other, metric, design)) for name, rows in groups)
    tests = [(name, test) for name, test in compared if test.pairs]
    rows = [
        [name, *_cells(test, metric, test.p), _outcome(results, test, test.p, title(method), title(other))]
        for name, test in tests
    ]
    differences = [test for _, test in tests]
    caption = f"{title(method)} minus {title(other)} in {directed(metric)}{scope(results, entry)}"
    notes = _untested(results, differences, metric) + caveats(results, entry, chosen, metric)
    header = ["Labels", *_header(results), "p", "Better"]
    return Table(f"{caption}{_design(results, differences)}", header, rows, "ranks", notes)


def versus_table(results: Results, entry: TableEntry) -> Table:
    """By default the first method is the one compared, as picking the best would favour it."""
    metric = results.metric(entry.metric or results.ranked_metrics[0].name)
    names = entry.methods or [method.name for method in results.study.methods if method.ranked]
    method = entry.method or next(iter(names), "")
    others = [name for name in names if name != method]
    chosen, design = results.select(entry.narrowed([method, *others])), independent(results)
    rows: list[list[str]] = []
    differences: list[Difference] = []
    best = []
    for group, runs in _groups(results, entry, chosen):
        compared = ((other, compare_rows(results, runs, method, other, metric, design)) for other in others)
        tests = {other: test for other, test in compared if test.pairs}
        for (other, test), p in zip(tests.items(), holm([test.p for test in tests.values()]), strict=True):
            outcome = _outcome(results, test, p, "better", "worse")
            best += [(len(rows), 7)] * (outcome != INCONCLUSIVE)
            rows.append([group, results.method_title(other), *_cells(test, metric, p), outcome])
        differences += tests.values()
    caption = (
        f"{results.method_title(method)} minus each other method in {directed(metric)}{scope(results, entry)}"
        f"{_design(results, differences)} Within a group, p is adjusted by Holm's method; the intervals are not."
    )
    notes = _untested(results, differences, metric) + caveats(results, entry, chosen, metric)
    header = ["Group", "Against", *_header(results), "Holm's p", "Outcome"]
    return Table(caption, header, rows, "ranks", notes, best, text_columns=2, grouped=True)


def _groups(results: Results, entry: TableEntry, chosen: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """A column with a single value makes no groups, as they would repeat the last."""
    for by in (column for column in entry.by if chosen[column].nunique(dropna=False) > 1):
        for value in in_order(chosen, by):
            yield group_title(results, by, group_name(by, value)), chosen[chosen[by] == value]
    yield "all", chosen


def _header(results: Results) -> list[str]:
    return ["Blocks", "Difference", f"{level(results)} interval", "Wins/ties/losses"]


def _cells(test: Difference, metric: Metric, p: float) -> list[str]:
    return [
        count_of(test.pairs, test.unit),
        number(test.mean, metric, finer=True, signed=True),
        interval(test, metric),
        f"{test.wins}/{test.ties}/{test.losses}",
        NOTHING if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}",
    ]


def _outcome(results: Results, test: Difference, p: float, first: str, second: str) -> str:
    if p < results.study.ranking.alpha:
        return first if test.direction > 0 else second
    return INCONCLUSIVE


def _design(results: Results, differences: list[Difference]) -> str:
    units = list(dict.fromkeys(test.unit for test in differences)) or ["stream"]
    return (
        f": {listing(TESTS[unit] for unit in units)}, two-sided, alpha {results.study.ranking.alpha:g}. "
        f"{' '.join(UNITS[unit] for unit in units)} The interval is Student's, for the mean difference."
    )


def _untested(results: Results, differences: list[Difference], metric: Metric) -> list[str]:
    return [why_untested(results, test, metric) for test in differences if math.isnan(test.p)]
