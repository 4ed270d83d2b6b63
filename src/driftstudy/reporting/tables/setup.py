"""Tables that say what was run: streams, severities, methods and tuning."""

import json
from collections.abc import Callable
from typing import Any

from driftstudy.reporting.caveats import stream_caveats
from driftstudy.reporting.facts import StreamFacts
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import directed, number, settings_text
from driftstudy.study.schema.outputs import TableEntry

MOST_SHARES = 4  # Of more classes, only the largest and the smallest share are shown.


def streams_table(results: Results, entry: TableEntry) -> Table:
    chosen = results.select(entry)
    columns: dict[str, Callable[[StreamFacts], str]] = {
        "Stream": lambda s: s.title,
        "Group": lambda s: s.group,
        "Drift": lambda s: s.drift,
        "Concepts": lambda s: " → ".join(map(str, s.concepts)),
        "Positive class": lambda s: s.positive or "",
        "Class shares": _shares,
        "Rows": lambda s: f"{s.rows:,}",
        "Features": lambda s: str(s.features),
        "Classes": lambda s: str(len(s.classes)),
        "Batch": lambda s: f"{s.batch:,}" if isinstance(s.batch, int) else s.batch or "",
        "Scored from": lambda s: f"{s.score_from:,}" if s.score_from else "",
    }
    streams = [results.streams[name] for name in in_order(chosen, "stream")]
    header = [title for title, cell in columns.items() if any(cell(stream) for stream in streams)]
    rows = [[columns[title](stream) for title in header] for stream in streams]
    credits = "; ".join(dict.fromkeys(stream.credit for stream in streams if stream.credit))
    notes = stream_caveats(results, entry, chosen) + [f"Sources: {credits}."] * bool(credits)
    notes += ["Class shares were not recorded in these results."] * ("Class shares" not in header)
    caption = "The streams. Features are counted after categories are coded."
    return Table(caption, header, rows, "setup", notes, text_columns=header.index("Rows") if rows else 1)


def _shares(stream: StreamFacts) -> str:
    shares = {
        name: f"{share:.1%}" if share >= 0.001 else f"{100 * share:.1g}%" for name, share in stream.shares.items()
    }
    if len(shares) > MOST_SHARES:
        largest, *_, smallest = shares.values()
        return f"from {smallest} to {largest}"
    return ", ".join(f"{name}: {share}" for name, share in shares.items())


def severity_table(results: Results, entry: TableEntry) -> Table:
    """Of a generator's concepts, only those that the chosen streams use."""
    severity, published, rows = results.read("severity"), results.published["severity"], []
    streams = [results.streams[name] for name in in_order(results.select(entry), "stream")]
    for generator, pairs in severity.groupby("generator", sort=False):
        used = {concept for stream in streams if stream.family == generator for concept in stream.concepts}
        if used and not len(published):
            severity = severity.drop(pairs.index[~(pairs["concept_a"].isin(used) & pairs["concept_b"].isin(used))])
    earlier = sorted(severity["concept_a"].unique())
    for generator, pairs in severity.groupby("generator", sort=False):
        for later, block in pairs.groupby("concept_b"):
            percents = {row.concept_a: f"{row.percent:.1f}" for row in block.itertuples()}
            rows.append([generator, str(later), *(percents.get(concept, "") for concept in earlier)])
    notes = []
    if len(published) and len(both := severity.merge(published)):
        gap = (both["percent"] - both["published"]).abs().max()
        notes.append(f"The largest difference from the {len(both)} published values is {gap:.2f}.")
    caption = "Drift severity: the percentage of a million random inputs on which two concepts disagree."
    return Table(caption, ["Generator", "Concept", *map(str, earlier)], rows, "setup", notes, [], 2, grouped=True)


def methods_table(results: Results) -> Table:
    rows = []
    for method in results.ran.methods:
        varied = dict.fromkeys(name for override in method.per_stream.values() for name in override.params)
        parts = [
            settings_text(method.params),
            f"tuned: {', '.join(method.tune)}" * bool(method.tune),
            f"set per stream: {', '.join(varied)}" * bool(varied),
            f"decide: {method.decide}" * (method.decide not in (None, "own")),
        ]
        settings, replicates = "; ".join(filter(None, parts)) or "defaults", method.replicates or results.ran.replicates
        rows.append([results.method_title(method.name), method.method.rsplit("/", 1)[-1], settings, str(replicates)])
    return Table("The methods.", ["Method", "Implementation", "Settings", "Replicates"], rows, "setup", text_columns=3)


def spaces_table(results: Results, entry: TableEntry) -> Table:
    rows = []
    for method in results.ran.methods:
        if method.name in (entry.methods or [method.name]):
            title, defaults = (
                results.method_title(method.name),
                results.settings["method_defaults"].get(method.name, {}),
            )
            rows += [[title, name, _law(law)] for name, law in method.tune.items()]
            fixed = {name: value for name, value in (defaults | method.params).items() if name not in method.tune}
            rows += [[title, name, f"fixed at {value}"] for name, value in fixed.items()]
    caption = "Each method's parameters: the distribution that random search drew from, or the fixed value."
    return Table(caption, ["Method", "Parameter", "Distribution"], rows, "setup", text_columns=3, grouped=True)


def tuning_table(results: Results) -> Table:
    search, objective = results.ran.tuning, results.metric(results.ran.tuning.metric)
    rows = [
        [
            results.method_title(row.method),
            results.stream_title(row.tuned_on),
            results.labels_title(row.labels),
            settings_text(json.loads(row.chosen)) or "declined",
            number(row.score, objective),
        ]
        for row in results.read("tuning").sort_values("method", kind="stable").itertuples()
    ]
    labels = "all labels, hidden ones too (an oracle)" if search.oracle else "revealed labels only"
    caption = (
        f"The settings chosen by {search.trials} trials of random search, scored by {directed(objective)} on {labels}. "
        "Generated streams are tuned on a separate validation stream, and others on their rows before scoring starts."
    )
    notes = [
        f"{results.method_title(method.name)}'s trials ran with {settings_text(method.tune_params)}."
        for method in results.ran.methods
        if method.tune and method.tune_params
    ]
    header = ["Method", "Tuned on", "Labels", "Chosen", "Score"]
    return Table(caption, header, rows, "tuning", notes, text_columns=4, grouped=True)


def _law(law: dict[str, Any]) -> str:
    kind, values = next((kind, values) for kind, values in law.items() if values is not None)
    if kind == "choice":
        return f"one of {', '.join(map(str, values))}"
    if kind == "exponential":
        return f"exponential with mean {values:g}"
    return f"{'whole numbers' if kind == 'integer' else kind.replace('_', '-')} from {values[0]:g} to {values[1]:g}"
