"""All that a reader must be told about some scores, in sentences."""

from collections import defaultdict

import pandas as pd

from driftstudy.metrics.balance import common_positive_warning
from driftstudy.metrics.base import Metric
from driftstudy.metrics.prequential import short_stream_warning
from driftstudy.metrics.registry import read_reasons
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.wording import capitalised, listing, settings_text
from driftstudy.study.schema.outputs import Selection

ARCHIVED = "Made from archived scores."


def caveats(results: Results, selection: Selection, rows: pd.DataFrame, metric: Metric | None = None) -> list[str]:
    notes = [*stream_caveats(results, selection, rows), *run_caveats(results, rows)]
    notes += metric_caveats(results, rows, metric) if metric else []
    return notes + [ARCHIVED] * bool(results.provenance.get("from_archive"))


def stream_caveats(results: Results, selection: Selection, rows: pd.DataFrame) -> list[str]:
    omitted = ", ".join(results.stream_title(name) for name in results.omitted(selection))
    streams = (results.streams[name] for name in rows["stream"].unique())
    notes = [f"{stream.title}. {stream.note}" for stream in streams if stream.note]
    return [f"Omitted, as the data were not available: {omitted}."] * bool(omitted) + notes


def run_caveats(results: Results, rows: pd.DataFrame) -> list[str]:
    absent = results.provenance.get("omitted_methods", {})
    declined = rows[rows["declined"] != ""].drop_duplicates(["method", "declined"])
    notes = [f"{results.method_title(r.method)} declined: {r.declined.rstrip('.')}." for r in declined.itertuples()]
    for reason in dict.fromkeys(absent.values()):
        notes.append(
            f"Omitted, as {reason}: {listing(results.method_title(m) for m in absent if absent[m] == reason)}."
        )
    warned = defaultdict(list)
    for (method, caveat), runs in rows[rows["caveat"] != ""].groupby(["method", "caveat"], sort=False):
        warned[listing(map(results.stream_title, runs["stream"])), caveat].append(results.method_title(method))
    notes += [f"{listing(who)} warned on {where}: {caveat.rstrip('.')}." for (where, caveat), who in warned.items()]
    tuned = [method.name for method in results.ran.methods if method.tune and (rows["method"] == method.name).any()]
    if tuned and results.ran.tuning.oracle:
        names = ", ".join(map(results.method_title, tuned))
        notes.append(f"Tuned with an oracle, which scores trials on hidden labels too: {names}.")
    return notes


def metric_caveats(results: Results, rows: pd.DataFrame, metric: Metric) -> list[str]:
    notes = empty_cells(results, rows, metric)
    scored = rows.dropna(subset=metric.name)
    if metric.of_positive and len(scored):
        notes += positive_classes(results, in_order(scored, "stream"))
    if metric.faded:
        fewest = scored.groupby("stream", sort=False)["rows"].min().items()
        short = (short_stream_warning(results.stream_title(name), int(n), results.ran.fading) for name, n in fewest)
        notes += filter(None, short)
    return notes


def empty_cells(results: Results, rows: pd.DataFrame, metric: Metric) -> list[str]:
    """Why runs that were not declined have no value."""
    if metric.name not in results.recorded:
        return [f"{capitalised(metric.title)} was not recorded in these results. Run the study afresh to get it."]
    empty = rows[rows[metric.name].isna() & (rows["declined"] == "")].reset_index(drop=True)
    reasons = empty["undefined"].map(lambda text: read_reasons(text).get(metric.name, metric.undefined))
    notes = []
    for reason, runs in empty.groupby(reasons, sort=False):
        methods, streams = (
            "" if set(runs[column]) == set(rows[column]) else f" {word} {listing(map(title, runs[column]))}"
            for column, word, title in (("method", "for", results.method_title), ("stream", "on", results.stream_title))
        )
        notes.append(f"Empty cells of {metric.title}{methods}{streams}: {str(reason).rstrip('.')}.")
    return notes


def positive_classes(results: Results, names: list[str]) -> list[str]:
    """Which class each stream's score speaks of, with a warning where that is a very common one."""
    streams, titles = [results.streams[name] for name in names], defaultdict(list)
    for stream in streams:
        subject = (
            "averaged over the classes" if stream.positive is None else f"of the positive class '{stream.positive}'"
        )
        titles[subject].append(stream.title)
    usual, *others = sorted(titles, key=lambda subject: -len(titles[subject]))
    parts = [f"{subject} on {listing(titles[subject], most=len(streams))}" for subject in others]
    notes = [f"Scores are {'; '.join(parts)}; and {usual} on the rest." if others else f"Scores are {usual}."]
    if others and len(titles[usual]) <= 3:
        notes = [f"Scores are {usual} on {listing(titles[usual])}; {'; '.join(parts)}."]
    for stream in streams:
        if stream.class_counts and stream.positive is not None:
            counts = [stream.class_counts.get(name, 0) for name in stream.classes]
            warning = common_positive_warning(
                stream.title, stream.classes, counts, stream.classes.index(stream.positive)
            )
            notes += [warning] if warning else []
    return notes


def sweep_notes(results: Results, sweeps: list[str]) -> list[str]:
    changed = dict.fromkeys(settings_text(results.sweep(name).params) for name in sweeps)
    return [f"The sweep ran with {text}." for text in changed if text]


def imbalance(results: Results) -> list[str]:
    rare = [facts for facts in results.streams.values() if facts.imbalanced]
    shares = listing(f"{max(facts.shares.values()):.1%} on {facts.title}" for facts in rare)
    return [f"Accuracy overlooks rare classes: always answering the commonest class scores {shares}."] * bool(rare)
