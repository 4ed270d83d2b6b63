"""Typeset paper.pdf."""

import json
from typing import Any

import typst

from driftstudy.base.files import atomic
from driftstudy.reporting.document import document
from driftstudy.reporting.layout import TEMPLATES
from driftstudy.reporting.results import Results


def write_paper(results: Results, tables: list[dict[str, Any]], figures: list[dict[str, Any]]) -> None:
    content = document(results, tables, figures)
    template, inputs = (TEMPLATES / "paper.typ").read_bytes(), {"paper": json.dumps(content)}
    with atomic(results.folder / "paper.pdf") as pdf:
        pdf.write_bytes(typst.compile(template, root=str(results.folder), sys_inputs=inputs))  # type: ignore[type-var]
