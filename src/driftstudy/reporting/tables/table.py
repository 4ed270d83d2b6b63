"""A table as text, and as CSV, Markdown and LaTeX. Every cell is escaped, unless the study gives its LaTeX."""

import csv
import re
import textwrap
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from driftstudy.base.files import slug
from driftstudy.reporting.csv_files import guard

PROSE = 45  # A column with longer cells wraps.
PROSE_ROOM = 30  # The characters that such a column takes at least.
HEADING_LINE = 11  # A heading may be this much wider than its cells before it wraps.
GAP = 2  # The room between two columns, in characters.
SMALL_GROUP = 2  # Groups of more rows get a heading of their own on paper, which saves a column.
LINES_PER_FLOAT = 48  # A longer table would run off the page, and booktabs alone cannot break one.
ONE_COLUMN, TWO_COLUMNS = 62, 112  # The characters that fit across a journal's column, and across its page.
_LEAST_PROSE_SHARE = 0.3
_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", '"': r"\texttt{\char34}", "`": r"\textasciigrave{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "→": r"$\rightarrow$", "–": r"\textendash{}"},
    **{"†": r"$\dagger$", "“": "``", "”": "''", "\u2019": "'", "×": r"$\times$", "—": r"\textemdash{}"},
}
# Without graphicx a table keeps its size, so that booktabs alone is enough.
_FIT = r"\providecommand{\resizebox}[3]{#3}\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def table_id(name: str) -> str:
    """What a link to a table points at, in the paper and the report.

    >>> table_id("versus"), figure_id("7")
    ('table-versus', 'figure-7')
    """
    return f"table-{slug(name)}"


def figure_id(name: str) -> str:
    return f"figure-{slug(name)}"


def is_number(name: str) -> bool:
    """A table or figure called `7` or `XIII` keeps that number, as in the paper that it regenerates."""
    return bool(re.fullmatch(r"[0-9]{1,4}|[IVXL]+", name))


@dataclass(frozen=True)
class Cell:
    text: str
    best: bool = False
    published: str = ""
    link: str = ""

    def __str__(self) -> str:
        return f"{self.text} [{self.published}]" if self.published else self.text


@dataclass(frozen=True)
class Line:
    """A row as it is printed. `heading` names the group that it opens, where groups have headings."""

    cells: list[Cell]
    ruled: bool
    heading: str = ""


@dataclass(frozen=True)
class Sheet:
    """As many of a table's columns as fit across a page. `widths` are in characters."""

    header: list[str]
    lines: list[Line]
    widths: list[int]
    text_columns: int

    @property
    def prose(self) -> list[bool]:
        return [width > PROSE for width in self.widths]

    @property
    def width(self) -> int:
        return sum(width + GAP for width in self.widths)

    def header_lines(self, column: int) -> list[str]:
        return _wrapped(self.header[column], self.widths[column])


@dataclass
class Table:
    """`best` lists the (row, column) of each cell to mark. The first `text_columns` align left.

    In a `grouped` table the first column names a group of rows, and is shown once per group. A line is drawn
    above each group, and above each row in `rules`.

    `notes` are caveats. `comments` say how the table compares with the published one, and `misses` pairs what was
    missed with its reason. `published` holds the published figure of a cell, and `links` the id of what a cell
    points at, each as (row, column, text). A `trivial` table would add nothing to the documents, as one of nothing
    but rank 1, and is only written to its files.
    """

    caption: str
    header: list[str]
    rows: list[list[str]]
    category: str
    notes: list[str] = field(default_factory=list)
    best: list[tuple[int, int]] = field(default_factory=list)
    text_columns: int = 1
    grouped: bool = False
    name: str = ""
    rules: list[int] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    misses: list[tuple[str, str]] = field(default_factory=list)
    published: list[tuple[int, int, str]] = field(default_factory=list)
    links: list[tuple[int, int, str]] = field(default_factory=list)
    trivial: bool = False

    def __post_init__(self) -> None:
        self.notes = list(dict.fromkeys(self.notes))

    def without(self, title: str) -> "Table":
        """For a text column."""
        index = self.header.index(title)
        header, *rows = ([*row[:index], *row[index + 1 :]] for row in (self.header, *self.rows))
        return replace(
            self,
            header=header,
            rows=rows,
            text_columns=self.text_columns - 1,
            best=[(i, j - 1 if j > index else j) for i, j in self.best if j != index],
            published=[(i, j - 1 if j > index else j, text) for i, j, text in self.published if j != index],
            links=[(i, j - 1 if j > index else j, target) for i, j, target in self.links if j != index],
        )

    def shown(self) -> "Table":
        """As the documents show it: where there is one group, the caption names it in place of a column."""
        groups = {row[0] for row in self.rows}
        if not self.grouped or self.text_columns < 2 or len(groups) != 1:
            return self
        title, group = self.header[0], groups.pop()
        named = group if group.startswith(f"{title.lower()} ") else f"{title}: {group}"
        caption = f"{self.caption} {named[0].upper()}{named[1:]}." if group else self.caption
        return replace(self.without(title), caption=caption, grouped=False)

    def remarks(self) -> list[str]:
        """All that is said below it."""
        return [*self.comments, *(f"{missed} {reason}" for missed, reason in self.misses), *self.notes]

    def lines(self) -> list[Line]:
        """Every row and column, with a group's name in its first row alone."""
        best = {(row, column) for row, column in self.best}
        published = {(row, column): text for row, column, text in self.published}
        links = {(row, column): target for row, column, target in self.links}
        lines = []
        for i, row in enumerate(self.rows):
            opens = self.grouped and (i == 0 or row[0] != self.rows[i - 1][0])
            texts = ["", *row[1:]] if self.grouped and not opens else row
            cells = [
                Cell(text, (i, j) in best, published.get((i, j), ""), links.get((i, j), ""))
                for j, text in enumerate(texts)
            ]
            lines.append(Line(cells, opens or i in self.rules))
        return lines

    def widths(self) -> list[int]:
        """The longest text in each column, with its heading wrapped."""
        columns = zip(self.header, *([str(cell) for cell in line.cells] for line in self.lines()), strict=True)
        widths = []
        for heading, *cells in columns:
            longest = max(map(len, cells), default=0)
            widths.append(max([longest, *map(len, _wrapped(heading, longest))]))
        return widths

    def sheets(self, room: int) -> list[Sheet]:
        """The table in parts of at most `room` characters across, each of which repeats the text columns.

        >>> table = Table("", ["Stream", "A", "B"], [["sea", "81.5 ± 0.2", "79.0 ± 0.3"]], "scores")
        >>> [sheet.header for sheet in table.sheets(24)]
        [['Stream', 'A'], ['Stream', 'B']]
        """
        lines, widths, first = self.lines(), self.widths(), 0
        groups = len(list(groupby(row[0] for row in self.rows)))
        if self.grouped and self.text_columns > 1 and len(self.rows) > SMALL_GROUP * groups:
            lines, first = [replace(line, heading=line.cells[0].text) for line in lines], 1
        needs = [GAP + (PROSE_ROOM if width > PROSE else width) for width in widths]
        texts, figures = list(range(first, self.text_columns)), list(range(self.text_columns, len(widths)))
        left = room - sum(needs[j] for j in texts)
        # Where the text takes most of the room, repeating it would cost more than smaller type.
        parts = _balanced(figures, needs, left) if left >= room / 2 else [figures]
        return [
            Sheet(
                [self.header[j] for j in columns],
                [replace(line, cells=[line.cells[j] for j in columns]) for line in lines],
                [widths[j] for j in columns],
                len(texts),
            )
            for columns in (texts + part for part in parts)
        ]


def _balanced(columns: list[int], needs: list[int], room: int) -> list[list[int]]:
    """The fewest runs of about equal length that each fit. Where no column fits, cutting would not help."""
    for size in (-(-len(columns) // count) for count in range(1, len(columns) + 1)):
        parts = [columns[start : start + size] for start in range(0, len(columns), size)]
        if all(sum(needs[j] for j in part) <= room for part in parts):
            return parts
    return [columns]


def _wrapped(heading: str, width: int) -> list[str]:
    return textwrap.wrap(heading, max(width, HEADING_LINE), break_long_words=False, break_on_hyphens=False) or [""]


def write_table(table: Table, folder: Path, latex_titles: Mapping[str, str]) -> None:
    stem = slug(table.name)
    with (folder / f"{stem}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([guard(cell) for cell in row] for row in _csv_rows(table))
    (folder / f"{stem}.md").write_text(markdown(table), encoding="utf-8")
    (folder / f"{stem}.tex").write_text(latex(table, latex_titles), encoding="utf-8")


def _csv_rows(table: Table) -> list[list[str]]:
    """Published figures follow ours, in columns of their own."""
    published = {(row, column): text for row, column, text in table.published}
    columns = sorted({column for _, column in published})
    header = [*table.header, *(f"{table.header[j]} (published)" for j in columns)]
    rows = [[*row, *(published.get((i, j), "") for j in columns)] for i, row in enumerate(table.rows)]
    return [header, *rows, *([f"Note: {note}", *[""] * (len(header) - 1)] for note in table.remarks())]


def markdown(table: Table) -> str:
    def row(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def cell_text(cell: Cell) -> str:
        ours = f"**{markdown_text(cell.text)}**" if cell.best else markdown_text(cell.text)
        return f"{ours} \\[{markdown_text(cell.published)}\\]" if cell.published else ours

    alignment = ["---" if column < table.text_columns else "--:" for column in range(len(table.header))]
    rows = [row([cell_text(cell) for cell in line.cells]) for line in table.lines()]
    body = "\n".join([row([markdown_text(cell) for cell in table.header]), row(alignment), *rows])
    caption = f"Table {table.name}. {table.caption}" if is_number(table.name) else table.caption
    return "\n\n".join([markdown_text(caption), body, *(f"Note: {markdown_text(n)}" for n in table.remarks())]) + "\n"


def markdown_text(text: str) -> str:
    entities = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"([\\`*_\[\]|#$~])", r"\\\1", entities)


def latex(table: Table, titles: Mapping[str, str]) -> str:
    """Floats to paste into a document of one or two columns. The notes precede them, as comments for the author."""
    sheets = table.sheets(TWO_COLUMNS)
    narrow = all(sheet.width <= ONE_COLUMN for sheet in sheets)
    opening, closing = (r"\begin{table}[htbp]", r"\end{table}") if narrow else (r"\begin{table*}[tp]", r"\end{table*}")
    notes = [f"% Note: {latex_text(note)}\n" for note in table.remarks()]
    floats = (f"{opening}\n{body}\n{closing}\n" for body in latex_floats(table, sheets, titles))
    return "".join(notes) + "\n".join(floats)


def latex_floats(table: Table, sheets: list[Sheet], titles: Mapping[str, str]) -> Iterator[str]:
    """The inside of each float that the table needs. All have the number of the first."""
    pieces = [(sheet, lines) for sheet in sheets for lines in _pages(sheet)]
    for index, (sheet, lines) in enumerate(pieces):
        if index == 0:
            caption = rf"\caption{{{latex_text(table.caption)}}}" + "\n" + rf"\label{{tab:{slug(table.name)}}}"
        else:
            caption = r"\addtocounter{table}{-1}\caption[]{Continued.}"
        style = r"\centering\footnotesize\setlength{\tabcolsep}{4pt}"
        yield "\n".join([caption, style, _FIT, *_tabular(sheet, lines, titles), "}"])


def _pages(sheet: Sheet) -> list[list[Line]]:
    """Whole groups where they fit, and each page starts with the name of its group."""
    groups: list[list[Line]] = []
    for line in sheet.lines:
        if line.heading or not groups:
            groups.append([])
        groups[-1].append(line)
    pages: list[list[Line]] = [[]]
    for group in groups:
        if pages[-1] and _height(pages[-1] + group) > LINES_PER_FLOAT:
            pages.append([])
        for line in group:
            if pages[-1] and _height([*pages[-1], line]) > LINES_PER_FLOAT:
                pages.append([Line(line.cells, line.ruled, group[0].heading)])
            else:
                pages[-1].append(line)
    return pages


def _height(lines: list[Line]) -> int:
    tallest = (max(len(cell.text) for cell in line.cells) // (PROSE + 1) + 1 for line in lines)
    return sum(tallest) + sum(1 for line in lines if line.heading)


def _tabular(sheet: Sheet, lines: list[Line], titles: Mapping[str, str]) -> Iterator[str]:
    def cell_text(cell: Cell, prose: bool) -> str:
        ours = titles.get(cell.text) or (_breakable(cell.text) if prose else latex_text(cell.text))
        ours = rf"\textbf{{{ours}}}" if cell.best else ours
        return rf"{ours} \textit{{{latex_text(f'[{cell.published}]')}}}" if cell.published else ours

    def heading(column: int) -> str:
        title, parts = sheet.header[column], sheet.header_lines(column)
        if title in titles or len(parts) == 1:
            return titles.get(title) or latex_text(title)
        side = "l" if column < sheet.text_columns else "r"
        return rf"\shortstack[{side}]{{" + r"\\".join(map(latex_text, parts)) + "}"

    yield rf"\begin{{tabular}}{{{_columns(sheet)}}}"
    yield r"\toprule"
    yield " & ".join(heading(column) for column in range(len(sheet.header))) + r" \\"
    for index, line in enumerate(lines):
        if index == 0 or line.ruled:
            yield r"\midrule"
        if line.heading:
            name = titles.get(line.heading) or latex_text(line.heading)
            yield rf"\multicolumn{{{len(sheet.header)}}}{{l}}{{\textit{{{name}}}}} \\"
        yield " & ".join(map(cell_text, line.cells, sheet.prose)) + r" \\"
    yield r"\bottomrule"
    yield r"\end{tabular}%"


def _breakable(text: str) -> str:
    """A name such as a class with its module may break after a dot or before a capital, to keep to its column."""
    return r"\allowbreak{}".join(
        map(latex_text, re.split(r"(?<=[a-z][.:])(?=[A-Za-z])|(?<=[a-z])(?=[A-Z][a-z])", text))
    )


def _columns(sheet: Sheet) -> str:
    """Columns of prose share what the others leave of the line."""
    prose = sum(width**0.5 for width in sheet.widths if width > PROSE)
    taken = sum(GAP if width > PROSE else width + GAP for width in sheet.widths)
    left = max(1 - taken / TWO_COLUMNS, _LEAST_PROSE_SHARE)
    columns = []
    for index, width in enumerate(sheet.widths):
        if width > PROSE:
            columns.append(rf"p{{{left * width**0.5 / prose:.2f}\linewidth}}")
        else:
            columns.append("l" if index < sheet.text_columns else "r")
    return "".join(columns)


def latex_text(text: str) -> str:
    r"""Characters that pdfLaTeX cannot set are kept for XeLaTeX and LuaLaTeX, and shown by code point otherwise.

    >>> print(latex_text("5% of LEVEL_IW"))
    5\% of LEVEL\_IW
    """
    parts = []
    for settable, characters in groupby(unicodedata.normalize("NFC", re.sub(r"\s+", " ", text)), _pdflatex_can_set):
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
