"""The content that the paper and the report share. It is all data, so no name can become markup in either."""

from dataclasses import asdict
from typing import Any

from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.formats import PROSE
from driftstudy.reporting.tables.table import Table

SECTIONS = {
    "summary": "Summary",
    "verdicts": "Verdicts on the claims",
    "setup": "Setup",
    "scores": "Scores",
    "ranks": "Ranks",
    "curves": "Along the streams",
    "sensitivity": "Sensitivity to parameters",
    "cost": "Cost",
    "comparison": "Comparison with the published figures",
    "tuning": "Tuning",
    "provenance": "Provenance",
}
_LABELLINGS = {
    "uniform": "uniform:p reveals each label with probability p",
    "nonuniform": "nonuniform:p reveals a share p of each class, one region of the input space after another",
    "nonuniform-earliest": "nonuniform-earliest:p goes region by region, and takes the earliest rows of the last",
    "initial": "initial reveals only the first batch, which is not scored",
    "given": "given reveals the labels that the data have",
}


def table_content(table: Table) -> dict[str, Any]:
    rows = [
        {
            "opens": table.opens_group(i),
            "cells": [{"text": text, "best": (i, j) in table.best} for j, text in enumerate(row)],
        }
        for i, row in enumerate(table.shown_rows())
    ]
    return asdict(table) | {
        "rows": rows,
        "widths": table.widths(),
        "prose": [width > PROSE for width in table.widths()],
    }


def document(results: Results, tables: list[dict[str, Any]], figures: list[dict[str, Any]]) -> dict[str, Any]:
    texts = {"summary": _summary(results), "setup": _setup(results), "provenance": _provenance(results)}
    sections = [
        {
            "id": category,
            "title": title,
            "text": texts.get(category, []),
            "tables": [table for table in tables if table["category"] == category],
            "figures": [figure for figure in figures if figure["category"] == category],
        }
        for category, title in SECTIONS.items()
    ]
    filled = [section for section in sections if section["text"] or section["tables"] or section["figures"]]
    return {"title": results.study["title"] or results.study["name"], "sections": filled}


def _summary(results: Results) -> list[str]:
    scores = results.scores
    counts = [
        _count(scores[column].nunique(), noun)
        for column, noun in (("method", "method"), ("stream", "stream"), ("labels", "labelling"))
    ]
    runs = _count(int(scores["accuracy"].count()), "run")
    size = f"This study ran {counts[0]} on {counts[1]} under {counts[2]}: {runs}."
    archived = "These results were rebuilt from archived scores; no learner was run." * bool(
        results.provenance.get("from_archive")
    )
    return [" ".join(filter(None, [size, archived])), *results.study["notes"]]


def _setup(results: Results) -> list[str]:
    ran, scores = results.provenance["study"], results.scores
    labellings = "; ".join(_LABELLINGS[kind] for kind in scores["labelling"].unique())
    delay = " With +delay:n, each label arrives n rows late." * bool(scores["delay"].any())
    return [
        "Each step of a stream is predicted first and learnt afterwards, and a learner receives only the labels that "
        "have been revealed. Every row with a known class is scored, whether or not its label was revealed. "
        "All methods see the same rows and labels within a replicate.",
        f"A prequential metric is a curve over the scored rows, with a fading factor of {ran['fading']:g}; tables give "
        "its mean over time. With two classes, precision, recall and F-score are those of the positive class; "
        "with more, their macro averages.",
        f"Labellings: {labellings}.{delay}",
    ]


def _provenance(results: Results) -> list[str]:
    provenance = results.provenance
    versions = ", ".join(f"{name} {version}" for name, version in provenance["versions"].items())
    seconds = results.scores["seconds"].sum() + results.sweeps["seconds"].sum()
    return [
        f"Study seed {provenance['study']['seed']}; source digest {provenance['source_digest'][:12]}; {versions}. "
        f"The learners took {seconds:,.0f} CPU seconds, tuning aside. provenance.json holds the resolved study and the "
        "data's checksums."
    ]


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
