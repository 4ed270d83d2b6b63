"""A table as text, before it takes any format."""

import re
from dataclasses import dataclass, field, replace

from driftstudy.base.files import slug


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


@dataclass
class Table:
    """`best` lists the (row, column) of each cell to mark. The first `text_columns` align left.

    In a `grouped` table the first column names a group of rows, and is shown once per group. A line is drawn
    above each group, and above each row in `rules`.

    `notes` are caveats, and `comments` say how the table compares with the published one. `published` holds the
    published figure of a cell, and `links` the id of what a cell points at, each as (row, column, text). A `trivial`
    table, such as one of nothing but rank 1, is written to its files and left out of the documents.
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

    def shown_rows(self) -> list[list[str]]:
        return [row if self.opens_group(i) or not self.grouped else ["", *row[1:]] for i, row in enumerate(self.rows)]

    def opens_group(self, row: int) -> bool:
        return self.grouped and (row == 0 or self.rows[row][0] != self.rows[row - 1][0])

    def ruled(self, row: int) -> bool:
        return self.opens_group(row) or row in self.rules

    def widths(self) -> list[int]:
        """The longest text in each column."""
        return [max(len(cell) for cell in column) for column in zip(self.header, *self.rows, strict=True)]
