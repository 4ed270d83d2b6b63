"""Writing a table as CSV, Markdown and LaTeX. Every cell is escaped, unless the study gives its LaTeX."""

import csv
import re
import unicodedata
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

from driftstudy.base.files import slug
from driftstudy.reporting.csv_files import guard
from driftstudy.reporting.tables.table import Table, is_number

ROWS_PER_FLOAT = 40  # A longer table would run off the page, and booktabs alone cannot break one.
PROSE = 45  # A column with longer cells wraps.
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "→": r"$\rightarrow$", "–": r"\textendash{}"},
}


def write_table(table: Table, folder: Path, latex_titles: Mapping[str, str]) -> None:
    stem = slug(table.name)
    with (folder / f"{stem}.csv").open("w", encoding="utf-8", newline="") as file:
        notes = [[f"Note: {note}", *[""] * (len(table.header) - 1)] for note in table.notes]
        rows = ([guard(cell) for cell in row] for row in [table.header, *table.rows, *notes])
        csv.writer(file, lineterminator="\n").writerows(rows)
    (folder / f"{stem}.md").write_text(markdown(table), encoding="utf-8")
    (folder / f"{stem}.tex").write_text(latex(table, latex_titles), encoding="utf-8")


def markdown(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    alignment = ["---" if column < table.text_columns else "--:" for column in range(len(table.header))]
    rows = [
        line(
            [
                f"**{markdown_text(cell)}**" if (i, j) in table.best else markdown_text(cell)
                for j, cell in enumerate(row)
            ]
        )
        for i, row in enumerate(table.shown_rows())
    ]
    body = "\n".join([line([markdown_text(cell) for cell in table.header]), line(alignment), *rows])
    notes = (f"Note: {markdown_text(note)}" for note in table.notes)
    return (
        "\n\n".join([markdown_text(f"Table {table.name}. " * is_number(table.name) + table.caption), body, *notes])
        + "\n"
    )


def markdown_text(text: str) -> str:
    entities = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#$~])", r"\\\1", entities)


def latex(table: Table, titles: Mapping[str, str]) -> str:
    """One float per `ROWS_PER_FLOAT` rows. It needs only the booktabs package, and leaves the size to the document."""

    def cell_text(cell: str) -> str:
        return titles.get(cell) or latex_text(cell)

    widths = table.widths()
    prose = sum(width for width in widths if width > PROSE)
    columns = "".join(
        rf"p{{{0.65 * width / prose:.2f}\linewidth}}" if width > PROSE else "l" if index < table.text_columns else "r"
        for index, width in enumerate(widths)
    )
    floats, shown = [], table.shown_rows()
    for start in range(0, len(table.rows), ROWS_PER_FLOAT):
        caption = latex_text(table.caption) + (" (continued)" if start else "")
        lines = [r"\begin{table}[htbp]", r"\centering", rf"\caption{{{caption}}}"]
        lines += [rf"\label{{tab:{slug(table.name)}}}"] * (not start)
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", " & ".join(map(cell_text, table.header)) + r" \\"]
        for i in range(start, min(start + ROWS_PER_FLOAT, len(table.rows))):
            cells = [cell_text(cell) for cell in (table.rows if i == start else shown)[i]]
            cells = [rf"\textbf{{{cell}}}" if (i, j) in table.best else cell for j, cell in enumerate(cells)]
            lines += [r"\midrule"] * (i == start or table.ruled(i)) + [" & ".join(cells) + r" \\"]
        lines += [r"\bottomrule", r"\end{tabular}"]
        lines += [rf"\par\smallskip {latex_text(note)}" for note in table.notes]
        floats.append("\n".join([*lines, r"\end{table}", ""]))
    return "\n".join(floats)


def latex_text(text: str) -> str:
    """Characters that pdfLaTeX cannot set are kept for XeLaTeX and LuaLaTeX, and shown by code point otherwise."""
    parts = []
    for settable, characters in groupby(unicodedata.normalize("NFC", " ".join(text.split())), _pdflatex_can_set):
        run = "".join(character for character in characters if character.isprintable())
        if settable:
            parts.append(re.sub(r"-(?=-)", "-{}", "".join(_LATEX.get(character, character) for character in run)))
        else:
            codes = " ".join(f"U+{ord(character):04X}" for character in run)
            parts.append(rf"{{\ifdefined\Umathcode {run}\else({codes})\fi}}")
    return "".join(parts)


def _pdflatex_can_set(character: str) -> bool:
    parts = unicodedata.normalize("NFD", character)
    accented = parts[0].isascii() and ord(character) < 0x17F and "\u0328" not in parts  # No ogonek in the default font.
    return accented or character in _LATEX or character in "ßæÆøØłŁœŒ°µ"
