"""The outline that the paper and the report both render. It is all data, so no name can become markup in either.

A document is a title and a flat list of sections, each of which has blocks: paragraphs, tables and figures. A
paragraph is a run of parts, each with its text and perhaps a link. Every link points at an id in the document.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import count
from typing import Any

from driftstudy.base.errors import UserError, unknown
from driftstudy.base.files import slug
from driftstudy.ranking.blocks import count_of
from driftstudy.reporting import agreement, references
from driftstudy.reporting.claims import claim_caveats, claim_metric
from driftstudy.reporting.findings import summarise
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.agreement import claim_id, claims_with_readings
from driftstudy.reporting.tables.table import PROSE, Table, figure_id, is_number, table_id
from driftstudy.reporting.wording import capitalised, listing, rule_notes
from driftstudy.streams.labelling import Labelling
from driftstudy.study.schema import outputs

Item = dict[str, Any]

# Where a table or figure goes, by its category, unless the study's outline places it.
SECTIONS = {
    "summary": "Summary",
    "verdicts": "Verdicts on the claims",
    "ranks": "Ranks and differences",
    "scores": "Scores",
    "curves": "Along the streams",
    "drift": "Drift",
    "sensitivity": "Sensitivity to parameters",
    "cost": "Cost",
    "comparison": "Comparison with the published figures",
}
APPENDICES = {"setup": "Setup", "tuning": "Tuning", "long": "Long tables"}
LONG = 60  # A table with more rows goes to an appendix, or out of the paper if the study did not ask for it.
MOST_DIAGNOSES = 3  # Those of more streams are left to the report, unless the outline places them.
MOST_LINKS = 4  # From a caveat to what it qualifies.


@dataclass
class Section:
    id: str
    title: str
    blocks: list[Item] = field(default_factory=list)
    number: str = ""
    level: int = 1
    appendix: bool = False
    printed: bool = True


def document(results: Results, tables: list[Item], figures: list[Item]) -> Item:
    """`tables` and `figures` are what their writers returned."""
    items = [_table_block(Table(**table).shown()) for table in tables if _is_shown(results, table)]
    items += [_figure_block(results, figure) for figure in figures]
    sections = _arranged(results, {item["id"]: item for item in items})
    _number_items(sections)
    _share_notes(sections, said=_common_rule(results))
    _share_reasons(sections)
    sections = [section for section in sections if section.blocks or section.id.startswith("section-")]
    _number_sections(sections)
    _resolve_links(sections)
    return {"title": results.study.title or results.study.name, "sections": [vars(section) for section in sections]}


def paragraph(text: str, lead: str = "", see: Iterable[str] = (), anchor: str = "") -> Item:
    """`lead` is a few bold words to open it, and `see` the ids of its evidence, which follow it as links."""
    return {"type": "paragraph", "id": anchor, "lead": lead, "parts": [_part(text)], "see": list(see)}


def _part(text: str, link: str = "") -> Item:
    return {"text": text, "link": link}


def _table_block(table: Table) -> Item:
    widths, rows = table.widths(), []
    for line, row in zip(table.lines(), table.rows, strict=True):
        rows.append({"opens": line.ruled, "first": row[0], "cells": [asdict(cell) for cell in line.cells]})
    shown = {key: getattr(table, key) for key in ("name", "caption", "category", "header", "text_columns", "grouped")}
    return shown | {
        "type": "table",
        "id": table_id(table.name),
        "file": slug(table.name),
        "rows": rows,
        "widths": widths,
        "prose": [width > PROSE for width in widths],
        "comments": [paragraph(" ".join(table.comments))] if table.comments else [],
        "misses": table.misses,
        "notes": table.notes,
    }


def _figure_block(results: Results, figure: Item) -> Item:
    entry = next((entry for entry in results.study.figures or [] if entry.name == figure["name"]), None)
    comments = []
    if entry and figure["file"]:
        comments = [*agreement.figure_comments(results, entry), *filter(None, [entry.text])]
    return figure | {
        "type": "figure",
        "id": figure_id(figure["name"]),
        "comments": [paragraph(" ".join(comments))] if comments else [],
        "notes": figure.get("notes", []),
    }


def _is_shown(results: Results, table: Item) -> bool:
    placed = (section.tables or [] for section in outputs.all_sections(results.study.outline))
    return not table["trivial"] or any(table["name"] in names for names in placed)


def _arranged(results: Results, items: dict[str, Item]) -> list[Section]:
    """Each item is taken from `items` by the first section that wants it."""
    outlined = list(_outlined(results.study.outline, items))
    replicates = bool(outlined and results.study.published)
    summary = _replication_summary(results, items, outlined) if replicates else _summary(results, items)
    unprinted = _unprinted(results, items, replicates)
    usual = _usual_sections(results, items, with_drift=not any(s.id == "drift" for s in unprinted))
    for section in usual.values():
        section.appendix = bool(outlined) or section.id in APPENDICES
    printed = [
        Section("summary", "Summary", summary),
        *(section for section in outlined if not section.appendix),
        usual.pop("verdicts"),
        *(section for section in outlined if section.appendix),
        *(section for section in usual.values() if section.id not in APPENDICES),
        Section("caveats", "Caveats", appendix=bool(outlined)),
        *(usual[category] for category in APPENDICES),
        Section("provenance", "Provenance", _provenance(results, unprinted), appendix=True),
    ]
    return [*printed, _references(results, printed), *unprinted]


def _unprinted(results: Results, items: dict[str, Item], replicates: bool) -> list[Section]:
    """What the report has beyond the paper. A replication's paper is about its claims, and not about who leads."""
    findings, drift = _findings(results, items) if replicates else [], []
    of_drift = [item for item in items.values() if item["category"] == "drift"]
    crowded = len(results.diagnoses) > MOST_DIAGNOSES or results.study.outline
    if crowded and not any(_is_listed(results, item) for item in of_drift):
        drift = [*_drift(results), *_take(items, "drift")]
    spare = [item for item in items.values() if _is_spare(results, item)]
    further = [items.pop(item["id"]) for item in spare]
    sections = [
        ("findings", "Which method leads", findings),
        ("drift", SECTIONS["drift"], drift),
        ("further", "Further tables and figures", further),
    ]
    return [Section(*section, appendix=True, printed=False) for section in sections if section[2]]


def _usual_sections(results: Results, items: dict[str, Item], with_drift: bool) -> dict[str, Section]:
    for item in items.values():
        long = item["type"] == "table" and len(item["rows"]) > LONG
        if long and item["category"] not in APPENDICES and not is_number(item["name"]):
            item["category"] = "long"
    titles = {category: title for category, title in (SECTIONS | APPENDICES).items() if category != "summary"}
    sections = {category: Section(category, title, _take(items, category)) for category, title in titles.items()}
    sections["verdicts"].blocks += _verdicts(results)
    sections["setup"].blocks[:0] = _setup(results)
    if with_drift:
        sections["drift"].blocks[:0] = _drift(results)
    return sections


def _outlined(outline: Sequence[outputs.Section], items: dict[str, Item]) -> Iterator[Section]:
    known = {kind: [item["name"] for item in items.values() if item["type"] == kind] for kind in ("table", "figure")}
    ids = set()
    for top in outline:
        for section in (top, *top.sections):
            blocks = [paragraph(text) for text in section.text]
            for kind, names, key in (("table", section.tables, table_id), ("figure", section.figures, figure_id)):
                for name in names or []:
                    if name not in known[kind]:
                        raise unknown(f"{kind} in the outline:", name, known[kind])
                    if key(name) not in items:
                        raise UserError(f"The outline has the {kind} {name!r} twice. Remove one.")
                    blocks.append(items.pop(key(name)))
            anchor = "section-" + slug(section.title if section is top else f"{top.title} {section.title}")
            while anchor in ids:
                anchor += "-again"
            ids.add(anchor)
            level = 1 if section is top else 2
            yield Section(anchor, section.title, blocks, section.number or "", level, top.appendix)


def _take(items: dict[str, Item], category: str, kinds: Sequence[str] = ("table", "figure")) -> list[Item]:
    """Tables first, and wide figures last, so that the narrow ones can stand side by side."""
    taken = [item for item in items.values() if item["category"] == category and item["type"] in kinds]
    return [items.pop(item["id"]) for item in sorted(taken, key=lambda i: (i["type"] != "table", i.get("wide", False)))]


def _entries(results: Results, item: Item) -> Sequence[outputs.Output] | None:
    return results.study.tables if item["type"] == "table" else results.study.figures


def _is_listed(results: Results, item: Item) -> bool:
    return any(entry.name == item["name"] for entry in _entries(results, item) or [])


def _is_spare(results: Results, item: Item) -> bool:
    """Whether the paper can do without it: an animation, or something that the study did not list."""
    if item.get("animated"):
        return True
    if item["name"] == "methods" or _is_listed(results, item):
        return False
    if results.study.outline and _entries(results, item) is not None:
        return True
    return item["type"] == "table" and len(item["rows"]) > LONG


def _summary(results: Results, items: dict[str, Item]) -> list[Item]:
    agreed = [paragraph(text, "Agreement.", [table_id("agreement")]) for text in agreement.overview(results)]
    return [*_findings(results, items), *agreed, paragraph(_size(results)), *map(paragraph, results.study.notes)]


def _findings(results: Results, items: dict[str, Item]) -> list[Item]:
    """The first figure shows the answer, so it follows it."""
    findings = summarise(results)
    blocks = [paragraph(finding.text, see=finding.evidence) for finding in findings]
    answers, figures = sum(finding.kind == "answer" for finding in findings), _take(items, "summary", ["figure"])
    return [*blocks[:answers], *figures[:1], *blocks[answers:], *_take(items, "summary"), *figures[1:]]


def _replication_summary(results: Results, items: dict[str, Item], outlined: list[Section]) -> list[Item]:
    """What was regenerated, what agreed and which claims held."""
    blocks = [*(block for section in outlined for block in section.blocks), *items.values()]
    kinds = [block["type"] for block in blocks if is_number(block.get("name", ""))]
    regenerated = listing(count_of(kinds.count(kind), kind) for kind in ("table", "figure") if kind in kinds)
    source = results.study.published.citation if results.study.published else ""
    opening = f"This report is compared with {source}."
    if regenerated:
        opening = f"This report regenerates {regenerated} of {source}. They keep their numbers; ours are R1, R2, etc."
    omitted = listing(map(results.stream_title, results.omitted_streams))
    absent = f" Omitted, as the data were not available: {omitted}." if omitted else ""
    evidence = [table_id("agreement"), table_id("limits")]
    return [
        paragraph(f"{opening} {_size(results)}{absent}", "What was regenerated."),
        *(paragraph(text, "What agreed.", evidence) for text in agreement.overview(results)),
        *(items.pop(key) for key in (figure_id("agreement"), table_id("claims")) if key in items),
        *map(paragraph, results.study.notes),
    ]


def _verdicts(results: Results) -> Iterator[Item]:
    for number, readings in enumerate(claims_with_readings(results), 1):
        whose = " (our own question)" if readings[0].claim.ours else ""
        yield paragraph("", f"Claim {number}{whose}. {readings[0].claim.claim}", anchor=claim_id(number))
        for claim, verdict, evidence in readings:
            lead = f"{capitalised(claim.reading)}: {verdict}." if claim.reading else f"{capitalised(verdict)}."
            text = " ".join(filter(None, [evidence, claim.text]))
            block = paragraph(text, lead, _evidence(results, claim))
            yield block | {"caveats": claim_caveats(results, claim), "claim": claim_id(number)}


def _evidence(results: Results, claim: outputs.Claim) -> list[str]:
    """What the claim names, or else the tables of its sweeps or its metric."""
    if claim.tables or claim.figures:
        return [*map(table_id, claim.tables or []), *map(figure_id, claim.figures or [])]
    sweeps = [name for name in (claim.sweep, claim.other) if claim.sweep and name]
    metric = claim_metric(results, claim).name
    if results.study.tables is None:
        return [table_id(name) for name in [f"sweep-{sweep}" for sweep in sweeps] or [metric]]
    if sweeps:
        return [table_id(entry.name) for entry in results.study.tables if set(entry.sweeps or []) & set(sweeps)]
    scores = (entry for entry in results.study.tables if entry.kind == "scores")
    return [table_id(entry.name) for entry in scores if results.metric(entry.metric).name == metric][:MOST_LINKS]


def _size(results: Results) -> str:
    scores = results.scores
    methods, streams, labellings = (
        count_of(scores[column].nunique(), noun)
        for column, noun in (("method", "method"), ("stream", "stream"), ("labels", "labelling"))
    )
    size = f"The study ran {methods} on {streams} under {labellings}: {count_of(scores['accuracy'].count(), 'run')}."
    if results.provenance.get("from_archive"):
        return f"{size} These results were rebuilt from archived scores; no learner was run."
    return size


def _drift(results: Results) -> list[Item]:
    found = results.diagnoses.items()
    return [paragraph(" ".join(diagnosis.sentences()), f"{results.stream_title(name)}.") for name, diagnosis in found]


def _setup(results: Results) -> list[Item]:
    specs = results.scores["labels"].unique()
    labellings = "The labellings are " + "; ".join(f"{spec} ({results.labels_title(spec)})" for spec in specs) + "."
    if any(spec.startswith("nonuniform") and Labelling.parse(spec).needs_regions for spec in specs):
        labellings += " By region, each class's share is revealed in one region of the input space after another."
    texts = [
        "Each step of a stream is predicted first and learnt afterwards, and a learner receives only the labels that "
        "have been revealed. A row with a known class is scored whether or not its label was revealed. All methods "
        "see the same rows within a replicate, and the same labels unless they choose their own.",
        f"A prequential metric is a curve over the scored rows, with a fading factor of {results.ran.fading:g}; tables "
        "give its mean over time. With two classes, precision, recall and F-score are those of the positive class; "
        "with more, their macro averages.",
        " ".join([labellings, *_common_rule(results)]),
    ]
    return [paragraph(text) for text in texts]


def _common_rule(results: Results) -> list[str]:
    """The note on decision rules, where no method has one and so it is the same everywhere."""
    if any(method.decide != "own" for method in results.ran.methods):
        return []
    return rule_notes(results, results.scores["method"], results.metric("accuracy"))


def _provenance(results: Results, unprinted: list[Section]) -> list[Item]:
    provenance = results.provenance
    versions = ", ".join(f"{name} {version}" for name, version in provenance["versions"].items())
    seconds = results.scores["seconds"].sum() + results.sweeps["seconds"].sum()
    text = (
        f"Study seed {results.ran.seed}; source digest {provenance['source_digest'][:12]}; {versions}. "
        f"The learners took {seconds:,.0f} CPU seconds, tuning aside. provenance.json holds the resolved study and the "
        "data's checksums."
    )
    names = [item["name"] for item in _items(unprinted) if item["type"] == "table"]
    if names:
        text += f" The folder tables/ and report.html also have these tables: {listing(names, len(names))}."
    return [paragraph(text)]


def _references(results: Results, sections: list[Section]) -> Section:
    """Who is cited for each method, stream and test, and then the works, numbered as they are first cited."""
    works: dict[str, references.Work] = {}
    blocks, text = [], json.dumps([section.blocks for section in sections], ensure_ascii=False)
    for kind, sources in references.cited(results, text).items():
        parts = []
        for subject, work in sources:
            works.setdefault(work.key, work)
            number = list(works).index(work.key) + 1
            parts += [_part(f"{subject} "), _part(f"[{number}]", f"reference-{work.key}"), _part("; ")]
        if parts:
            blocks.append(paragraph("", f"{kind}.") | {"parts": [*parts[:-1], _part(".")]})
    for number, work in enumerate(works.values(), 1):
        blocks.append(paragraph(f"[{number}] {work}", anchor=f"reference-{work.key}"))
    return Section("references", "Sources", blocks, appendix=True)


def _items(sections: list[Section]) -> Iterator[Item]:
    return (block for section in sections for block in section.blocks if block["type"] != "paragraph")


def _number_items(sections: list[Section]) -> None:
    """In the order of reading. Beside a regenerated paper's own numbers, the others are R1, R2 and so on."""
    items = list(_items(sections))
    prefix = "R" if any(is_number(item["name"]) for item in items) else ""
    numbers = {"table": count(1), "figure": count(1)}
    for item in items:
        item["number"] = item["name"] if is_number(item["name"]) else f"{prefix}{next(numbers[item['type']])}"


def _number_sections(sections: list[Section]) -> None:
    own_numbers = any(section.number for section in sections if not section.appendix)
    numbers, letters = count(1), count()
    for section in sections[1:]:
        if section.level > 1 or section.number:
            continue
        if section.appendix:
            rounds, letter = divmod(next(letters), 26)
            section.number = chr(ord("A") + letter) * (rounds + 1)
        elif not own_numbers:
            section.number = str(next(numbers))


def _share_notes(sections: list[Section], said: list[str]) -> None:
    """A caveat of one table or figure stands below it. Any other stands once, among the caveats, and is cited.

    What the setup has `said` is left out.
    """
    users: dict[str, list[str]] = defaultdict(list)
    for block in (block for section in sections if section.printed for block in section.blocks):
        for note in dict.fromkeys(block.get("notes") or block.get("caveats") or []):
            if note not in said:
                users[note].append(block["id"] or block["claim"])
    shared = {
        note: f"caveat-{hashlib.sha256(note.encode()).hexdigest()[:8]}"
        for note, ids in users.items()
        if len(ids) > 1 or ids[0].startswith("claim-")
    }
    for block in (block for section in sections for block in section.blocks):
        if block["type"] == "paragraph":
            notes, _ = block.pop("caveats", []), block.pop("claim", "")
            block["see"] += [anchor for note, anchor in shared.items() if note in notes]
            continue
        cited = [anchor for note, anchor in shared.items() if note in block["notes"]]
        block["notes"] = [paragraph(note) for note in block["notes"] if note not in [*shared, *said]]
        if cited:
            block["notes"].append(paragraph("Caveats:", see=cited))
    caveats = next(section for section in sections if section.id == "caveats")
    for number, (note, anchor) in enumerate(shared.items(), 1):
        caveats.blocks.append(paragraph(note, f"C{number}.", users[note], anchor))


def _share_reasons(sections: list[Section]) -> None:
    """A reason is given at its first miss, and later misses point there."""
    first: dict[str, str] = {}
    for item in _items(sections):
        for missed, reason in item.pop("misses", []):
            if reason != agreement.NO_REASON and first.setdefault(reason, item["id"]) != item["id"]:
                item["comments"].append(paragraph(f"{missed} The reason is the same as in", "Miss.", [first[reason]]))
            else:
                item["comments"].append(paragraph(f"{missed} {reason}", "Miss."))


def _resolve_links(sections: list[Section]) -> None:
    """Turns each paragraph's `see` into links, and drops those to anything that the document lacks."""
    labels, printed = {}, set()
    for section in sections:
        labels[section.id] = section.title
        for block in section.blocks:
            if block["type"] != "paragraph":
                labels[block["id"]] = f"{capitalised(block['type'])} {block['number']}"
            elif block["id"].startswith("claim-"):
                labels[block["id"]] = block["id"].replace("claim-", "Claim ")
            elif block["id"].startswith("caveat-"):
                labels[block["id"]] = block["lead"].rstrip(".")
            if section.printed:
                printed |= {section.id, block["id"]}
    for section in sections:
        for block in section.blocks:
            for text in [block] if block["type"] == "paragraph" else [*block["comments"], *block["notes"]]:
                targets = [t for t in dict.fromkeys(text.pop("see")) if t in labels]
                _add_links(text, {t: labels[t] for t in targets if t in printed or not section.printed})


def _add_links(text: Item, labels: dict[str, str]) -> None:
    """They end an unfinished sentence, and follow a finished one in brackets."""
    if not labels:
        return
    opening, closing = (" (", ")") if text["parts"][-1]["text"].rstrip(")").endswith((".", "?", "!")) else (" ", ".")
    shown = list(labels)[:MOST_LINKS] if text["id"].startswith("caveat-") else list(labels)
    if len(shown) < len(labels):
        closing = f" and {len(labels) - len(shown)} more{closing}"
    links = [part for target in shown for part in (_part(", "), _part(labels[target], target))]
    text["parts"] += [_part(opening), *links[1:], _part(closing)]
