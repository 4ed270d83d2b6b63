"""A table as text, before it takes any format."""

from dataclasses import dataclass, field


@dataclass
class Table:
    """`best` lists the (row, column) of each cell to mark. The first `text_columns` align left.

    In a `grouped` table the first column names a group of rows, and is shown once per group.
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

    def shown_rows(self) -> list[list[str]]:
        return [row if self.opens_group(i) or not self.grouped else ["", *row[1:]] for i, row in enumerate(self.rows)]

    def opens_group(self, row: int) -> bool:
        return self.grouped and (row == 0 or self.rows[row][0] != self.rows[row - 1][0])

    def widths(self) -> list[int]:
        """The longest text in each column."""
        return [max(len(cell) for cell in column) for column in zip(self.header, *self.rows, strict=True)]
