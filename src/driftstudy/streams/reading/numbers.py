"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a percent sign."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.arrays import Array

MARKS = (".", ",")
_GAP = "[ '’\u00a0\u202f]"  # noqa: RUF001
_DRESSING = "[$€£¥%]"


def _pattern(mark: str) -> str:
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:{other}|{_GAP})[0-9]{{3}})+)"
    plain = rf"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][+-]?[0-9]+)?"
    dressed = rf"(?:{_DRESSING}{_GAP}?-?)?{plain}(?:{_GAP}?{_DRESSING})?"
    return rf"(?:[+\-−]?(?:{dressed}|(?i:inf|infinity))|\({dressed}\))"


PATTERNS = {mark: _pattern(mark) for mark in MARKS}
_ANY = re.compile("|".join(PATTERNS.values()))


def is_number(cell: str | None) -> bool:
    return bool(cell and _ANY.fullmatch(cell.strip()))


def matches(cells: pd.Series, mark: str) -> Array:
    """Which cells are numbers when `mark` is the decimal mark; missing cells count as numbers."""
    return np.asarray(cells.str.fullmatch(PATTERNS[mark]).fillna(True), dtype=bool)


def plain_numbers(cells: pd.Series) -> Array | None:
    """The fast path: None unless every cell is a number as a program writes it."""
    try:
        return np.asarray(pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid:
        return None


def to_numbers(cells: pd.Series, mark: str) -> Array:
    """For cells that all match under `mark`. A percentage keeps its face value."""
    bare = cells.str.replace(f"{_GAP}|{_DRESSING}|[{MARKS[mark == '.']})]|^[+]", "", regex=True)
    values = plain_numbers(bare.str.replace("[−(]", "-", regex=True).str.replace("--", "").str.replace(",", "."))
    assert values is not None
    return values
