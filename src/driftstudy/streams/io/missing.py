"""How people write that a value is missing. Spellings are compared in lower case."""

from collections.abc import Collection
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

MISSING_TEXT = frozenset({"", "?", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n", "nat"})
# These can be a category or a class, such as the fault "none", so they count as missing only among numbers.
MISSING_NUMBER = MISSING_TEXT | {"none", "nil", "missing", "unknown", "-", "--", "–", "—", "."}


def chosen(spellings: Collection[str]) -> frozenset[str]:
    return frozenset({"", *(str(spelling).strip().lower() for spelling in spellings)})


def without(cells: pa.Array, spellings: frozenset[str]) -> pa.Array:
    """Trimmed, with the missing values as nulls."""
    trimmed = pc.utf8_trim_whitespace(cells)
    return _blanked(trimmed, pc.is_in(pc.utf8_lower(trimmed), _cases(spellings)))


def without_plain(cells: pa.Array, spellings: frozenset[str]) -> pa.Array:
    """The fast path, which finds only the missing values that are unpadded and in one of the usual letter cases."""
    return _blanked(cells, pc.is_in(cells, _cases(spellings)))


def _blanked(cells: pa.Array, gaps: pa.Array) -> pa.Array:
    return pc.if_else(gaps, pa.scalar(None, cells.type), cells) if pc.any(gaps).as_py() else cells


@lru_cache
def _cases(spellings: frozenset[str]) -> pa.Array:
    return pa.array(sorted({case(text) for text in spellings for case in (str, str.upper, str.title)}))
