"""The document as a paper: paper.pdf, and paper.tex with references.bib for an author to go on from."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import typst

from driftstudy.base.files import atomic, write_text
from driftstudy.reporting.document import Item, document
from driftstudy.reporting.layout import TEMPLATES
from driftstudy.reporting.references import works
from driftstudy.reporting.results import Results
from driftstudy.reporting.tables.table import Sheet, Table, latex_floats, latex_text

PAPER_FILES = ("paper.pdf", "paper.tex", "references.bib")
PAGE_WIDTH, HALF_WIDTH = 160, 80  # The characters of a table that fit across the page, and across half of it.
_PREAMBLE = r"""% Compile with: pdflatex paper && bibtex paper && pdflatex paper && pdflatex paper
\documentclass[a4paper]{article}
\usepackage[margin=18mm]{geometry}
\usepackage{booktabs,float,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\setlength{\belowcaptionskip}{4pt}
\setlength{\emergencystretch}{3em}
\raggedbottom
"""


def write_paper(results: Results, tables: list[dict[str, Any]], figures: list[dict[str, Any]]) -> None:
    """`tables` and `figures` are what their writers returned."""
    content = document(results, tables, figures)
    sections = [section for section in content["sections"] if section["printed"]]
    by_name = {table["name"]: Table(**table).shown() for table in tables}
    pdf, tex, bib = (results.folder / name for name in PAPER_FILES)
    pages = [section | {"blocks": _abreast(section["blocks"], by_name)} for section in sections]
    template, paper = (TEMPLATES / "paper.typ").read_bytes(), {"title": content["title"], "sections": pages}
    with atomic(pdf) as file:
        inputs = {"paper": json.dumps(paper)}
        file.write_bytes(typst.compile(template, root=str(results.folder), sys_inputs=inputs))  # type: ignore[type-var]
    write_text(tex, "\n\n".join(_manuscript(results, content["title"], sections, by_name)) + "\n")
    ids = [block["id"] for section in sections for block in section["blocks"]]
    entries = [works()[key.removeprefix("reference-")].bibtex() for key in ids if key.startswith("reference-")]
    write_text(bib, "\n\n".join(entries) + "\n")


def _abreast(blocks: list[Item], tables: dict[str, Table]) -> list[list[Item]]:
    """The blocks in rows of one, or of two narrow tables or figures. A table gains its sheets."""
    rows: list[list[Item]] = []
    for block in blocks:
        if block["type"] == "table":
            sheets = tables[block["name"]].sheets(PAGE_WIDTH)
            narrow = len(sheets) == 1 and sheets[0].width <= HALF_WIDTH
            block = block | {"sheets": [_sheet(sheet) for sheet in sheets], "narrow": narrow}
        elif block["type"] == "figure":
            block = block | {"narrow": not block.get("wide")}
        last = rows[-1][-1] if rows else {}
        if block.get("narrow") and last.get("narrow") and last["type"] == block["type"] and len(rows[-1]) == 1:
            rows[-1].append(block)
        else:
            rows.append([block])
    return rows


def _sheet(sheet: Sheet) -> Item:
    header = [sheet.header_lines(column) for column in range(len(sheet.header))]
    return asdict(sheet) | {"header": header, "prose": sheet.prose}


def _manuscript(results: Results, title: str, sections: list[Item], tables: dict[str, Table]) -> Iterator[str]:
    """LaTeX numbers the sections, tables and figures, unless a regenerated paper gives them numbers of its own."""
    blocks = [block for section in sections for block in section["blocks"]]
    own_numbers = any(block.get("number", "").startswith("R") for block in blocks)
    yield _PREAMBLE + rf"\title{{{latex_text(title)}}}" + "\n" + r"\author{}\date{}"
    yield "\\begin{document}\n\\maketitle"
    in_appendix = False
    for section in sections:
        if section["appendix"] and not in_appendix:
            in_appendix = True
            yield r"\appendix"
        yield _heading(section)
        for block in section["blocks"]:
            if block["type"] == "table":
                yield from _table(block, tables[block["name"]], results, own_numbers)
            elif block["type"] == "figure":
                yield _figure(block, own_numbers)
            elif not block["id"].startswith("reference-"):
                yield _paragraph(block)
    if any(block["id"].startswith("reference-") for block in blocks):
        yield "\\bibliographystyle{unsrt}\n\\bibliography{references}"
    yield r"\end{document}"


def _heading(section: Item) -> str:
    command, title = "section" if section["level"] == 1 else "subsection", latex_text(section["title"])
    if section["level"] == 1 and section["number"] and (section["number"].isdecimal() or section["appendix"]):
        return rf"\{command}{{{title}}}"
    number = rf"{latex_text(section['number'])}\quad " if section["number"] else ""
    return rf"\{command}*{{{number}{title}}}"


def _table(block: Item, table: Table, results: Results, own_numbers: bool) -> Iterator[str]:
    number = rf"\renewcommand{{\thetable}}{{{block['number']}}}" if own_numbers else ""
    for body in latex_floats(table, table.sheets(PAGE_WIDTH), results.latex_titles):
        yield f"\\begin{{table}}[H]{number}\n{body}\n\\end{{table}}"
    yield from _remarks(block)


def _figure(block: Item, own_numbers: bool) -> str:
    number = rf"\renewcommand{{\thefigure}}{{{block['number']}}}" if own_numbers else ""
    lines = [rf"\begin{{figure}}[H]{number}", r"\centering"]
    if block["file"]:
        size = r"width=\linewidth,height=0.75\textheight,keepaspectratio" if block.get("wide") else ""
        lines.append(rf"\includegraphics[{size}]{{figures/{block['file']}.pdf}}")
    lines += [rf"\caption{{{latex_text(block['caption'])}}}", rf"\label{{{_label(block['id'])}}}"]
    return "\n".join([*lines, r"\raggedright", *_remarks(block), r"\end{figure}"])


def _remarks(block: Item) -> Iterator[str]:
    yield from (rf"{{\small {_paragraph(comment)}\par}}" for comment in block["comments"])
    if block["notes"]:
        yield rf"{{\footnotesize {' '.join(map(_paragraph, block['notes']))}\par}}"


def _paragraph(block: Item) -> str:
    parts = [rf"\textbf{{{latex_text(block['lead'])}}} "] if block["lead"] else []
    for part in block["parts"]:
        kind, _, name = part["link"].partition("-")
        if kind == "reference":
            parts.append(rf"\cite{{{name}}}")
        elif kind in ("table", "figure"):
            parts.append(rf"{kind.capitalize()}~\ref{{{_label(part['link'])}}}")
        else:
            parts.append(latex_text(part["text"]))
    if not any(part["text"] for part in block["parts"]):
        parts.append(r"\par\nopagebreak")  # It heads the paragraphs that follow.
    return "".join(parts)


def _label(anchor: str) -> str:
    kind, _, name = anchor.partition("-")
    return f"{kind[:3]}:{name}"
