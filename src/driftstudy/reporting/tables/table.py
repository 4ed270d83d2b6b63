"""A table as text, before it takes any format, and how it is cut to fit a page."""

import re
import textwrap
from dataclasses import dataclass, field, replace
from itertools import groupby

from driftstudy.base.files import slug

PROSE = 45  # A column with longer cells wraps.
PROSE_ROOM = 30  # The characters that such a column takes at least.
HEADING_LINE = 11  # A heading may be this much wider than its cells before it wraps.
GAP = 2  # The room between two columns, in characters.
SMALL_GROUP = 2  # Groups of more rows get a heading of their own on paper, which saves a column.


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
        """For a text column of a table with no marked cell."""
        index = self.header.index(title)
        header, *rows = ([*row[:index], *row[index + 1 :]] for row in (self.header, *self.rows))
        return replace(self, header=header, rows=rows, text_columns=self.text_columns - 1)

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
