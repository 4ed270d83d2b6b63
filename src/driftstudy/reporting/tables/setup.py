"""Tables that say what was run: streams, severities, methods and tuning."""

import json
from typing import Any

from driftstudy.reporting.published import read_published
from driftstudy.reporting.results import Results, Spec, settings_text
from driftstudy.reporting.tables.table import Table


def streams_table(results: Results, spec: Spec) -> Table:
    chosen = results.select(spec)
    columns = {
        "Stream": lambda s: s["title"],
        "Group": lambda s: s["group"],
        "Drift": lambda s: s["drift"],
        "Concepts": lambda s: " → ".join(map(str, s["concepts"])),
        "Positive class": lambda s: s["positive"] or "",
        "Rows": lambda s: f"{s['rows']:,}",
        "Features": lambda s: str(s["features"]),
        "Classes": lambda s: str(len(s["classes"])),
        "Batch": lambda s: f"{s['batch']:,}" if s["batch"] else "",
        "Scored from": lambda s: f"{s['score_from']:,}" if s["score_from"] else "",
    }
    streams = [results.streams[name] for name in chosen.sort_index()["stream"].unique()]
    header = [title for title, cell in columns.items() if any(cell(stream) for stream in streams)]
    rows = [[columns[title](stream) for title in header] for stream in streams]
    credits = "; ".join(dict.fromkeys(stream["credit"] for stream in streams if stream["credit"]))
    notes = results.stream_caveats(spec, chosen) + [f"Sources: {credits}."] * bool(credits)
    caption = "The streams. Features are counted after categories are one-hot coded."
    return Table(caption, header, rows, "setup", notes, text_columns=header.index("Rows") if rows else 1)


def severity_table(results: Results, spec: Spec) -> Table:
    severity = results.read("severity")
    published = read_published(results.settings["published"])["severity"]
    width = int(severity["concept_a"].max()) if len(severity) else 0
    rows = [
        [generator, str(later), *(f"{percent:.1f}" for percent in block["percent"]), *[""] * (width - len(block))]
        for generator, pairs in severity.groupby("generator", sort=False)
        for later, block in pairs.groupby("concept_b")
    ]
    notes = []
    if len(published) and len(both := severity.merge(published)):
        gap = (both["percent"] - both["published"]).abs().max()
        notes.append(f"The largest difference from the {len(both)} published values is {gap:.2f}.")
    caption = "Drift severity: the percentage of a million random inputs on which two concepts disagree."
    header = ["Generator", "Concept", *(str(concept + 1) for concept in range(width))]
    return Table(caption, header, rows, "setup", notes, text_columns=2, grouped=True)


def methods_table(results: Results, spec: Spec) -> Table:
    ran, rows = results.provenance["study"], []
    for method in ran["methods"]:
        tuned = f"tuned: {', '.join(method['tune'])}" * bool(method["tune"])
        varied = dict.fromkeys(name for override in method["per_stream"].values() for name in override["params"])
        parts = [settings_text(method["params"]), tuned, f"set per stream: {', '.join(varied)}" * bool(varied)]
        settings = "; ".join(filter(None, parts)) or "defaults"
        implementation = method["method"].rsplit("/", 1)[-1]
        rows.append(
            [
                results.method_title(method["name"]),
                implementation,
                settings,
                str(method["replicates"] or ran["replicates"]),
            ]
        )
    return Table("The methods.", ["Method", "Implementation", "Settings", "Replicates"], rows, "setup", text_columns=3)


def spaces_table(results: Results, spec: Spec) -> Table:
    rows = []
    for method in results.provenance["study"]["methods"]:
        if method["name"] in (spec.get("methods") or [method["name"]]):
            title = results.method_title(method["name"])
            rows += [[title, name, _law(law)] for name, law in method["tune"].items()]
            defaults = results.settings["method_defaults"].get(method["name"], {})
            fixed = {name: value for name, value in (defaults | method["params"]).items() if name not in method["tune"]}
            rows += [[title, name, f"fixed at {value}"] for name, value in fixed.items()]
    caption = "Each method's parameters: the distribution that random search drew from, or the fixed value."
    return Table(caption, ["Method", "Parameter", "Distribution"], rows, "setup", text_columns=3, grouped=True)


def tuning_table(results: Results, spec: Spec) -> Table:
    tuning, ran = results.read("tuning"), results.provenance["study"]
    rows = [
        [
            results.method_title(row.method),
            results.stream_title(row.tuned_on),
            row.labels,
            settings_text(json.loads(row.chosen)) or "declined",
            f"{row.score:.1f}",
        ]
        for row in tuning.sort_values("method", kind="stable").itertuples()
    ]
    labels = "all labels, hidden ones too (an oracle)" if ran["tuning"]["oracle"] else "revealed labels only"
    caption = (
        f"The settings chosen by {ran['tuning']['trials']} trials of random search, scored on {labels}. Generated "
        "streams are tuned on a separate validation stream, and others on their rows before scoring starts."
    )
    notes = [
        f"{results.method_title(method['name'])}'s trials ran with {settings_text(method['tune_params'])}."
        for method in ran["methods"]
        if method["tune"] and method["tune_params"]
    ]
    return Table(
        caption,
        ["Method", "Tuned on", "Labels", "Chosen", "Score"],
        rows,
        "tuning",
        notes,
        text_columns=4,
        grouped=True,
    )


def _law(law: dict[str, Any]) -> str:
    kind, values = next((kind, values) for kind, values in law.items() if values is not None)
    if kind == "choice":
        return f"one of {', '.join(map(str, values))}"
    if kind == "exponential":
        return f"exponential with mean {values:g}"
    return f"{'whole numbers' if kind == 'integer' else kind.replace('_', '-')} from {values[0]:g} to {values[1]:g}"
