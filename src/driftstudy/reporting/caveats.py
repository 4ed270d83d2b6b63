"""All that a reader must be told about some scores, in sentences that state a fact and give no advice.

A caveat is worded for the whole study, whichever of its rows call for it, so that a document can give it once.
"""

import re
from collections import defaultdict
from functools import cache

import pandas as pd

from driftstudy.metrics.balance import common_positive_warning
from driftstudy.metrics.base import Metric
from driftstudy.metrics.prequential import MOST_WEIGHT_OF_FIRST_TENTH, weight_of_start
from driftstudy.metrics.registry import read_reasons
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import capitalised, listing, rule_notes, settings_text
from driftstudy.study.schema.outputs import Selection

FEW_STREAMS = 3  # More that share the usual positive class are called "the rest".
_ADVICE = re.compile(r"(?:; |\. )(?:set|try|use|add|name|give|pass) [^;]*?(?=; |\. [A-Z]|\.?$)", re.IGNORECASE)
_PARTICULARS = re.compile(r"'[^']*'|\d+|\band\b|\bmore\b|\W")


def caveats(results: Results, selection: Selection, rows: pd.DataFrame, metric: Metric | None = None) -> list[str]:
    notes = [*stream_caveats(results, selection, rows), *run_caveats(results, rows)]
    return [*notes, *metric_caveats(results, rows, metric)] if metric else notes


def stream_caveats(results: Results, selection: Selection, rows: pd.DataFrame) -> list[str]:
    omitted = map(results.stream_title, results.omitted(selection))
    notes = [f"Omitted, as the data were not available: {title}." for title in omitted]
    for note in dict.fromkeys(results.streams[name].note for name in rows["stream"].unique()):
        if note:
            titles = listing(facts.title for facts in results.streams.values() if facts.note == note)
            notes.append(f"{titles}. {fact(note)}")
    return notes


def run_caveats(results: Results, rows: pd.DataFrame) -> list[str]:
    absent = results.provenance.get("omitted_methods", {})
    declined = rows[rows["declined"] != ""].drop_duplicates(["method", "declined"])
    notes = [f"{results.method_title(run.method)} declined: {fact(run.declined)}" for run in declined.itertuples()]
    for reason in dict.fromkeys(absent.values()):
        titles = listing(results.method_title(method) for method in absent if absent[method] == reason)
        notes.append(f"Omitted, as {reason}: {titles}.")
    notes += _warnings(results, rows)
    tuned = [method.name for method in results.ran.methods if method.tune]
    if results.ran.tuning.oracle and rows["method"].isin(tuned).any():
        notes.append("Tuned methods were tuned with an oracle, which scores trials on hidden labels too.")
    return notes


def metric_caveats(results: Results, rows: pd.DataFrame, metric: Metric) -> list[str]:
    notes, scored = empty_cells(results, rows, metric), rows.dropna(subset=metric.name)
    if metric.of_positive and len(scored):
        notes += positive_classes(results, list(scored["stream"].unique()))
    if "sweep" not in rows or all(results.sweep(name).parameter != "decide" for name in rows["sweep"].unique()):
        notes += rule_notes(results, scored["method"], metric)
    if metric.faded:
        notes += _short_streams(results, set(scored["stream"]))
    return notes


def empty_cells(results: Results, rows: pd.DataFrame, metric: Metric) -> list[str]:
    """Why runs that were not declined have no value."""
    if metric.name not in results.recorded:
        return [f"{capitalised(metric.title)} was not recorded in these results."]
    every, shown, notes = _whole(results, rows), set(_empty(rows, metric)["reason"]), []
    for reason, runs in _empty(every, metric).groupby("reason", sort=False):
        place = ""
        if set(runs["method"]) != set(every["method"]):
            place += f" for {listing(map(results.method_title, runs['method']))}"
        if set(runs["stream"]) != set(every["stream"]):
            place += f" on {listing(map(results.stream_title, runs['stream']))}"
        if reason in shown:
            notes.append(f"Empty cells of {metric.title}{place}: {str(reason).rstrip('.')}.")
    return notes


def positive_classes(results: Results, names: list[str]) -> list[str]:
    """Which class each stream's score speaks of, with a warning where that of one of `names` is a very common one."""
    titles = defaultdict(list)
    for stream in results.streams.values():
        averaged = stream.positive is None
        titles["averaged over the classes" if averaged else f"of the positive class '{stream.positive}'"].append(
            stream.title
        )
    usual, *others = sorted(titles, key=lambda subject: -len(titles[subject]))
    parts = "; ".join(f"{subject} on {listing(titles[subject], len(titles[subject]))}" for subject in others)
    if not others:
        notes = [f"Scores are {usual}."]
    elif len(titles[usual]) <= FEW_STREAMS:
        notes = [f"Scores are {usual} on {listing(titles[usual])}; {parts}."]
    else:
        notes = [f"Scores are {parts}; and {usual} on the rest."]
    for stream in (results.streams[name] for name in names):
        if stream.class_counts and stream.positive is not None:
            counts = [stream.class_counts.get(name, 0) for name in stream.classes]
            positive = stream.classes.index(stream.positive)
            notes += filter(None, [common_positive_warning(stream.title, stream.classes, counts, positive)])
    return notes


def sweep_notes(results: Results, sweeps: list[str]) -> list[str]:
    changed = dict.fromkeys(settings_text(results.sweep(name).params) for name in sweeps)
    return [f"The sweep ran with {text}." for text in changed if text]


def fact(message: str) -> str:
    """A message that was written for the terminal, as a sentence without its advice.

    >>> fact("two values were far from the mean; set `scaling: robust`")
    'two values were far from the mean.'
    """
    return _ADVICE.sub("", message).rstrip(".") + "."


def _warnings(results: Results, rows: pd.DataFrame) -> list[str]:
    """Warnings that differ only in their names and numbers are one caveat."""
    every, notes = _whole(results, rows), []
    kinds = {caveat: _PARTICULARS.sub("", caveat) for caveat in every["caveat"].unique()}
    for kind in dict.fromkeys(_PARTICULARS.sub("", caveat) for caveat in rows["caveat"].unique() if caveat):
        warned = every[(every["caveat"] != "") & (every["caveat"].map(kinds) == kind)]
        who = listing(
            f"{results.method_title(method)} ({len(runs)} of {(every['method'] == method).sum()} runs)"
            for method, runs in warned.groupby("method", sort=False)
        )
        where = listing(map(results.stream_title, warned["stream"]))
        if "sweep" in rows:
            where += ", in the sweeps"
        if warned["caveat"].nunique() > 1:
            where += ", in words such as these"
        notes.append(f"{who} warned on {where}: {fact(warned['caveat'].iloc[0])}")
    return notes


def _whole(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    """The table that the rows were chosen from."""
    return results.sweeps if "sweep" in rows else results.scores


def _empty(rows: pd.DataFrame, metric: Metric) -> pd.DataFrame:
    empty = rows[rows[metric.name].isna() & (rows["declined"] == "")]
    return empty.assign(reason=[read_reasons(text).get(metric.name, metric.undefined) for text in empty["undefined"]])


def _short_streams(results: Results, shown: set[str]) -> list[str]:
    fading, short = results.ran.fading, {}
    for name, rows in results.scores.groupby("stream", sort=False)["rows"].min().dropna().astype(int).items():
        weight = _weight_of_first_tenth(rows, fading) if rows else 0
        if weight > MOST_WEIGHT_OF_FIRST_TENTH:
            short[name] = f"{weight:.0%} on {results.stream_title(name)} ({rows:,} scored rows)"
    if not shown & set(short):
        return []
    return [
        f"Some streams are short for a fading factor of {fading:g}. The first tenth of the rows makes up this much of "
        f"a prequential score: {listing(short.values())}."
    ]


@cache
def _weight_of_first_tenth(rows: int, fading: float) -> float:
    return weight_of_start(rows, max(rows // 10, 1), fading)
