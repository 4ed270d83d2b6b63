"""Tables that say what was run: streams and their drift, severities, methods and tuning."""

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from driftstudy.drift.findings import HEADER
from driftstudy.methods.registry import METHODS
from driftstudy.reporting.agreement import severity_comments
from driftstudy.reporting.caveats import stream_caveats
from driftstudy.reporting.record import StreamFacts, read_tuning
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import directed, listing, number, rule_text, settings_text
from driftstudy.study.schema.methods import Law, MethodEntry
from driftstudy.study.schema.outputs import TableEntry

MOST_SHARES = 4  # Of more classes, only the largest and the smallest share are shown.
_UNRECORDED_DEFAULTS = "The defaults were not recorded, so those shown are of the version that made this table."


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
    notes = stream_caveats(results, entry, chosen)
    if credits:
        notes.append(f"Sources: {credits}.")
    if "Class shares" not in header:
        notes.append("Class shares were not recorded in these results.")
    caption = "The streams. Features are counted after categories are coded."
    return Table(caption, header, rows, "setup", notes, text_columns=header.index("Rows") if rows else 1)


def _shares(stream: StreamFacts) -> str:
    shares = {
        name: f"{share:.1%}" if share >= 0.001 else f"{100 * share:.1g}%" for name, share in stream.shares.items()
    }
    if len(shares) > 1 and len(set(shares.values())) == 1:
        return f"{next(iter(shares.values()))} each"
    if len(shares) > MOST_SHARES:
        largest, *_, smallest = shares.values()
        return f"from {smallest} to {largest}"
    return ", ".join(f"{name}: {share}" for name, share in shares.items())


def severity_table(results: Results, entry: TableEntry) -> Table:
    """Of a generator's concepts, only those that the chosen streams use."""
    severity, published = results.read("severity"), results.published["severity"]
    rows: list[list[str]] = []
    streams = [results.streams[name] for name in in_order(results.select(entry), "stream")]
    for generator, pairs in severity.groupby("generator", sort=False):
        used = {concept for stream in streams if stream.family == generator for concept in stream.concepts}
        if used and not len(published):
            severity = severity.drop(pairs.index[~(pairs["concept_a"].isin(used) & pairs["concept_b"].isin(used))])
    earlier, beside = sorted(severity["concept_a"].unique()), []
    theirs = published.set_index(["generator", "concept_a", "concept_b"])["published"].to_dict()
    for generator, pairs in severity.groupby("generator", sort=False):
        for later, block in pairs.groupby("concept_b"):
            percents = {row.concept_a: f"{row.percent:.1f}" for row in block.itertuples()}
            for column, concept in enumerate(earlier, 2):
                if (generator, concept, later) in theirs:
                    beside.append((len(rows), column, f"{theirs[generator, concept, later]:.1f}"))
            rows.append([generator, str(later), *(percents.get(concept, "") for concept in earlier)])
    caption = "Drift severity: the percentage of a million random inputs on which two concepts disagree."
    if beside:
        caption += " Published figures are in brackets."
    header, comments = ["Generator", "Concept", *map(str, earlier)], severity_comments(results)
    return Table(caption, header, rows, "setup", text_columns=2, grouped=True, comments=comments, published=beside)


def methods_table(results: Results) -> Table:
    """A second entry of an implementation gives only the defaults that no earlier one has."""
    rows: list[list[str]] = []
    given: set[tuple[str, str]] = set()
    owners: dict[str, str] = {}
    for method in results.ran.methods:
        varied = _per_stream(results, method)
        owner = owners.setdefault(varied, method.name)
        chosen = {*method.params, *method.tune}
        defaults = {name: value for name, value in _defaults(results, method.name).items() if name not in chosen}
        fresh = {name: value for name, value in defaults.items() if (method.method, name) not in given}
        given |= {(method.method, name) for name in fresh}
        parts = {
            "Set": settings_text(method.params),
            "Tuned": ", ".join(method.tune),
            "Set per stream": f"as {results.method_title(owner)}" if varied and owner != method.name else varied,
            "Decision rule": "" if method.decide == "own" else rule_text(method.decide),
            "Defaults": ", ".join(filter(None, [settings_text(fresh), "" if fresh == defaults else "as above"])),
        }
        settings = " ".join(f"{title}: {text}." for title, text in parts.items() if text)
        if not settings:
            settings = "It has no parameters." if method.method in METHODS else "Its defaults."
        replicates = method.replicates or results.ran.replicates
        rows.append([results.method_title(method.name), method.method.rsplit("/", 1)[-1], settings, str(replicates)])
    notes = [] if "method_defaults" in results.provenance else [_UNRECORDED_DEFAULTS]
    header = ["Method", "Implementation", "Settings", "Replicates"]
    return Table("The methods, and the value of each parameter.", header, rows, "setup", notes, text_columns=3)


def _per_stream(results: Results, method: MethodEntry) -> str:
    streams = defaultdict(list)
    for stream, override in method.per_stream.items():
        if override.params and stream in results.streams:
            streams[settings_text(override.params)].append(results.stream_title(stream))
    return "; ".join(f"{settings} on {listing(titles, len(titles))}" for settings, titles in streams.items())


def spaces_table(results: Results, entry: TableEntry) -> Table:
    rows = []
    for method in results.ran.methods:
        if method.name in (entry.methods or [method.name]):
            title, values = results.method_title(method.name), _defaults(results, method.name) | method.params
            rows += [[title, name, _law(law)] for name, law in method.tune.items()]
            rows += [[title, name, f"fixed at {value}"] for name, value in values.items() if name not in method.tune]
    caption = "Each method's parameters: the distribution that random search drew from, or the fixed value."
    return Table(caption, ["Method", "Parameter", "Distribution"], rows, "setup", text_columns=3, grouped=True)


def _defaults(results: Results, name: str) -> dict[str, Any]:
    """As they were when the study ran. An older record lacks them, and then gets today's of a built-in method."""
    if "method_defaults" in results.provenance:
        return dict(results.provenance["method_defaults"].get(name, {}))
    from driftstudy.methods.loading import load_class, parameters  # Loading a method imports the compiler.

    method = next(entry.method for entry in results.ran.methods if entry.name == name)
    return parameters(load_class(METHODS[method].target)) if method in METHODS else {}


def tuning_table(results: Results) -> Table:
    search, searches = results.ran.tuning, read_tuning(results.folder)
    objectives = [directed(results.metric(name)) for name in searches["metric"].unique()]
    rows = [
        [
            results.method_title(row.method),
            results.stream_title(row.tuned_on),
            results.labels_title(row.labels),
            settings_text(json.loads(row.chosen)) or "declined",
            results.metric(row.metric).title,
            number(row.score, results.metric(row.metric)),
        ]
        for row in searches.sort_values("method", kind="stable").itertuples()
    ]
    labels = "all labels, hidden ones too (an oracle)" if search.oracle else "revealed labels only"
    caption = (
        f"The settings chosen by {search.trials} trials of random search, scored by {' or '.join(objectives)} "
        f"on {labels}. "
        "Generated streams are tuned on a separate validation stream, and others on their rows before scoring starts."
    )
    notes = [
        f"{results.method_title(method.name)}'s trials ran with {settings_text(method.tune_params)}."
        for method in results.ran.methods
        if method.tune and method.tune_params
    ]
    header = ["Method", "Tuned on", "Labels", "Chosen", "Metric", "Score"]
    return Table(caption, header, rows, "tuning", notes, text_columns=5, grouped=True)


def _law(law: Law) -> str:
    kind, values = law.model_dump(exclude_none=True).popitem()
    if kind == "choice":
        return f"one of {', '.join(map(str, values))}"
    if kind == "exponential":
        return f"exponential with mean {values:g}"
    return f"{'whole numbers' if kind == 'integer' else kind.replace('_', '-')} from {values[0]:g} to {values[1]:g}"


# The changes that were found in the streams of real data.


def drift_table(results: Results) -> Table:
    found = results.diagnoses.items()
    rows = [[results.stream_title(name), *change.cells] for name, diagnosis in found for change in diagnosis.changes]
    caption = (
        "Changes found in the whole of each stream, with all its labels; no method was told of them. Size is the "
        "share of rows that moved, or of a rare class's cases. Severity is the "
        "estimated share of inputs whose class changed, with its 95% interval."
    )
    table = Table(caption, ["Stream", *HEADER], rows, "drift", text_columns=1 + len(HEADER), grouped=True)
    return table if any(row[2] for row in rows) else table.without("Time")
