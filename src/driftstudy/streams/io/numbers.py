"""Numbers as people write them: with either decimal mark, grouped digits, a currency or a percent sign."""

import re
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftstudy.base.arrays import Array
from driftstudy.streams.io.missing import MISSING_NUMBER, without, without_plain

MARKS = (".", ",")
_TRIAL = 500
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


def matches(cells: pa.Array, mark: str) -> Array:
    """Which cells are numbers when `mark` is the decimal mark; missing cells count as numbers."""
    return np.asarray(pc.match_substring_regex(cells, f"^{PATTERNS[mark]}$").fill_null(True))


def holds(cells: pa.Array, mark: str) -> Array:
    return np.asarray(pc.match_substring(cells, mark).fill_null(False))


def plain_numbers(cells: pa.Array, mark: str = ".", gaps: frozenset[str] = frozenset()) -> Array | None:
    """The fast path: None unless every cell is a number as a program writes it, or one of `gaps`."""
    if len(cells) > _TRIAL and plain_numbers(cells[:_TRIAL], mark, gaps) is None:  # Arrow is slow to fail.
        return None
    if not gaps:
        return _cast(cells, mark)
    # Gaps are looked for only if there may be some: a cell is no number, or a number such as -999 means a gap.
    values = None if _has_number(gaps) else plain_numbers(cells, mark)
    return _cast(without_plain(cells, gaps), mark) if values is None else values


def _cast(cells: pa.Array, mark: str) -> Array | None:
    if mark == "," and holds(cells, ".").any():
        return None
    try:
        return np.asarray(pc.cast(pc.replace_substring(cells, ",", ".") if mark == "," else cells, pa.float64()))
    except pa.ArrowInvalid:
        return None


@lru_cache
def _has_number(spellings: frozenset[str]) -> bool:
    return any(map(is_number, spellings))


def is_surely_text(sample: pa.Array) -> bool:
    """Whether a sample has so few numbers that the rest of its column need not be looked at."""
    known = sample.drop_null()
    return len(known) >= 200 and np.logical_or(*(matches(known, mark) for mark in MARKS)).mean() < 0.05


def to_numbers(cells: pa.Array, mark: str) -> Array:
    """For cells that all match under `mark`. A percentage keeps its face value."""
    bare = pc.replace_substring_regex(cells, f"{_GAP}|{_DRESSING}|[{MARKS[mark == '.']})]|^[+]", "")
    values = plain_numbers(pc.replace_substring(pc.replace_substring_regex(bare, "[−(]", "-"), "--", ""), mark)
    assert values is not None
    return values


def find_marks(samples: Iterable[pa.Array]) -> set[str]:
    """The decimal marks that some column can be read with and no other way."""
    marks: set[str] = set()
    for sample in samples:
        plain = plain_numbers(sample, gaps=MISSING_NUMBER) is not None
        if not plain or ("." not in marks and holds(sample, ".").any()):  # Plain numbers can show only the point.
            cells = without(sample, MISSING_NUMBER)
            complete = [mark for mark in MARKS if matches(cells, mark).all()]
            marks |= set(complete) if len(complete) == 1 else set()
    return marks
