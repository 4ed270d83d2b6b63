"""How people write that a value is missing. Spellings are compared in lower case."""

from collections.abc import Collection

import pandas as pd

MISSING_TEXT = frozenset({"", "?", "na", "n/a", "n.a.", "nan", "null", "#n/a", "<na>", "\\n", "nat"})
# These can be a category or a class, such as the fault "none", so they count as missing only among numbers.
MISSING_NUMBER = MISSING_TEXT | {"none", "nil", "missing", "unknown", "-", "--", "–", "—", "."}


def without(cells: pd.Series, spellings: Collection[str]) -> pd.Series:
    return cells.mask(cells.str.lower().isin(list(spellings)))
