"""A study's comparisons. Every sentence, table, figure and verdict about who beats whom is made from these.

A pair of methods on given streams and labellings has one result, whoever asks for it, so no two statements can
disagree.
"""

from dataclasses import replace

import pandas as pd

from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import Blocks, Unit
from driftstudy.ranking.comparison import Comparison, comparison_of
from driftstudy.ranking.paired import (
    JACKKNIFE,
    PERIODS,
    REPLICATES,
    SIGN_FLIP,
    AcrossStreams,
    OneStream,
    fewest_streams,
)
from driftstudy.reporting.group_ranks import why_undivided
from driftstudy.reporting.results import Results, in_order, matching, parts_of
from driftstudy.streams.labelling import Labelling
from driftstudy.study.schema.outputs import Selection

TEST_NOTES = {
    SIGN_FLIP: "Differences over streams have the sign-flip test, with each stream's runs averaged.",
    REPLICATES: "Differences on one generated stream have the paired t-test over replicates, which have fresh rows.",
    JACKKNIFE: "Differences on one stream have the jackknife test, which counts the noise of its rows and of the "
    "replicates. It speaks only of that stream.",
    PERIODS: "Differences on one stream that lack three replicates or a jackknife have the wider t-test over its "
    "periods, which counts a change of regime as noise. It speaks only of that stream.",
}


def comparisons(results: Results, metric: Metric | None = None) -> list[Comparison]:
    """One for each ranking set and labelling that has scores, by default in the leading metric."""
    metric = metric or results.leading_metric
    if metric.name not in results.memo:
        found = []
        for chosen in results.study.ranking.sets:
            for labels in in_order(results.select(chosen), "labels"):
                comparison = compared(results, chosen.narrowed(labels=[labels]), metric)
                if comparison is not None:
                    found.append(_named(comparison, chosen.name, labels))
        results.memo[metric.name] = found
    return list(results.memo[metric.name])


def settings(results: Results, metric: Metric | None = None) -> list[Comparison]:
    """The same, but where the streams are too few for a test over them, each has its own."""
    return [one for whole in comparisons(results, metric) for one in whole.each_stream.values() or [whole]]


def place(results: Results, comparison: Comparison) -> str:
    """What tells one of a study's comparisons from the others, as a title."""
    parts = []
    if comparison.stream is not None and len(results.streams) > 1:
        parts.append(results.stream_title(comparison.stream))
    if comparison.labels is not None:
        parts.append(results.labels_title(comparison.labels))
    prefix = f"{comparison.set}: " if comparison.set and len(results.study.ranking.sets) > 1 else ""
    return prefix + ", ".join(parts)


def contenders(results: Results, selection: Selection) -> list[str]:
    """The methods that a selection names, or else the ranked ones and every floor."""
    usual = [method.name for method in results.study.methods if method.ranked or method.name in results.floors]
    return selection.methods or usual


def compared(results: Results, selection: Selection, metric: Metric, twins_once: bool = False) -> Comparison | None:
    """The comparison of a selection's contenders, or None if none has a score."""
    rows = results.select(selection.narrowed(contenders(results, selection))).dropna(subset=metric.name)
    if rows.empty:
        return None
    key = metric.name, twins_once, tuple(zip(rows.index, rows["method"], strict=True))
    if key not in results.memo:
        results.memo[key] = _compare(results, rows, metric, twins_once)
    comparison: Comparison = results.memo[key]
    return comparison


def pair(
    results: Results, selection: Selection, method: str, other: str, metric: Metric, twins_once: bool = False
) -> Comparison | None:
    """The comparison that judges two methods on a selection's streams, or None if they share no score there.

    It is among the contenders of the first ranking set that holds both and those streams, and otherwise of the two
    alone. A pair that the study itself names was not picked from many, so it too is alone, except in a setting of the
    summary, which has judged it already.
    """
    shared = _shared_runs(results, selection, method, other, metric)
    if shared.empty:
        return None
    labels, streams = list(shared["labels"].unique()), list(shared["stream"].unique())
    family = [entry.name for entry in results.study.methods if entry.name in (method, other)]
    for chosen in results.study.ranking.sets:
        methods = contenders(results, chosen)
        if {method, other} <= set(methods) and len(matching(shared, chosen.filters())) == len(shared):
            whole = _shared_runs(results, chosen.narrowed(labels=labels), method, other, metric)
            is_setting = len(labels) == 1 and len(streams) in (1, whole["stream"].nunique())
            if is_setting or not _is_named(results, method, other):
                family = methods
            break
    narrowed = selection.narrowed(family, labels=labels)
    if len(streams) < fewest_streams(results.study.ranking.alpha):
        narrowed = narrowed.narrowed(stream=streams)
    return compared(results, narrowed, metric, twins_once)


def twin_names(results: Results) -> dict[str, str]:
    """For each stream, the first that has the same generator and concepts, which may be itself."""
    first: dict[object, str] = {}
    return {
        name: first.setdefault((facts.family, str(facts.concepts)) if facts.concepts else name, name)
        for name, facts in results.streams.items()
    }


def notes_on_tests(found: list[Comparison]) -> list[str]:
    """What the tests behind these comparisons are, and what limits them."""
    used = {lead.test for comparison in found for lead in comparison.leads.values()}
    notes = [note for test, note in TEST_NOTES.items() if test in used]
    if any(len(comparison.means) > 2 and comparison.tested for comparison in found):
        notes.append("Where a pair is picked from several methods, its p and its interval allow for that.")
    return notes + [remark for comparison in found for remark in comparison.remarks]


def _shared_runs(results: Results, selection: Selection, method: str, other: str, metric: Metric) -> pd.DataFrame:
    rows = results.select(selection.narrowed([method, other])).dropna(subset=metric.name)
    return rows[rows.groupby(["stream", "labels"])["method"].transform("nunique") == 2]


def _is_named(results: Results, *methods: str) -> bool:
    """Whether a claim or a `wilcoxon` table asks about this very pair."""
    study = results.study
    named = [{claim.method, claim.other} for claim in study.claims if claim.test == "beats"]
    named += [set(table.methods or ()) for table in study.tables or [] if table.kind == "wilcoxon"]
    firsts = [claim.method for claim in study.claims if claim.test == "ranks_first"]
    return set(methods) in named or any(method in firsts for method in methods)


def _compare(results: Results, rows: pd.DataFrame, metric: Metric, twins_once: bool) -> Comparison:
    alpha, streams = results.study.ranking.alpha, in_order(rows, "stream")
    if len(streams) == 1:
        return _on_one_stream(results, rows, metric)
    counted = rows.assign(stream=rows["stream"].map(twin_names(results))) if twins_once else rows
    blocks = Blocks.of(counted, metric.name)
    found = comparison_of(metric.name, blocks, AcrossStreams(blocks, alpha, not metric.higher_is_better))
    if len(blocks) >= fewest_streams(alpha):
        return found
    each = {name: _on_one_stream(results, rows[rows["stream"] == name], metric) for name in streams}
    return replace(found, each_stream=each)


def _on_one_stream(results: Results, rows: pd.DataFrame, metric: Metric) -> Comparison:
    def blocks_of(parts: pd.DataFrame, unit: Unit) -> Blocks | None:
        own = parts_of(rows, parts, metric)
        return Blocks.of(own, metric.name, unit) if len(own) else None

    unseeded = set()
    if not any(Labelling.parse(spec).is_seeded for spec in rows["labels"].unique()):
        unseeded = {*results.floors, *(entry.name for entry in results.ran.methods if entry.method == "logged")}
    whole = Blocks.of(rows, metric.name)
    evidence = OneStream(
        whole,
        Blocks.of(rows, metric.name, "replicate"),
        results.study.ranking.alpha,
        lower_is_better=not metric.higher_is_better,
        fresh_rows=results.streams[rows["stream"].iloc[0]].generated,
        periods=blocks_of(results.periods, "period"),
        stretches=blocks_of(results.stretches, "stretch"),
        unseeded=frozenset(unseeded),
    )
    found = comparison_of(metric.name, whole, evidence)
    if found.leads and not found.tested:
        return replace(found, remarks=(*found.remarks, why_undivided(results, metric)))
    return found


def _named(comparison: Comparison, name: str, labels: str) -> Comparison:
    each = {stream: _named(one, name, labels) for stream, one in comparison.each_stream.items()}
    return replace(comparison, set=name, labels=labels, each_stream=each)
