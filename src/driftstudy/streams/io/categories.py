"""Coding a column of names, where spellings that differ only in case, spacing or number format are one name."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pandas as pd

from driftstudy.base.arrays import Array

_PLAIN_NUMBER = re.compile(r"[+\-−]?[0-9]+([.,][0-9]*)?([eE][+-]?[0-9]{1,3})?")
_EMPTY_FRACTION = re.compile(r"[.,]0*$")
Meaning = Decimal | str


@dataclass
class Categories:
    """`codes` index the sorted `names`, with -1 for a gap.

    Attributes:
        merged: The groups of spellings that were taken as one.
        numeric: Whether every name is a number.
        exact: Whether the format declared the names, so that every spelling is one of its own.
        apart: The meanings that several names share, such as the value of the versions 1.1 and 1.10.
    """

    codes: Array
    names: list[str]
    merged: list[list[str]]
    numeric: bool
    exact: bool = False
    apart: frozenset[Meaning] = frozenset()

    def key(self, spelling: str) -> tuple[Meaning, str]:
        """Equal for the spellings of one name, including those that the column did not hold."""
        meaning = _meaning(spelling, self.numeric)
        return meaning, _detail(spelling, self.exact) if meaning in self.apart else ""


def categorise(cells: pd.Series, exact: bool = False, nominal: bool = False) -> Categories:
    """Names sort by value if all are numbers, and else alphabetically. Each keeps its commonest spelling.

    `nominal` says that digits are names, so that 1.1 is not 1.10 and 7 is not 007. 7 is still 7.0, which is how
    programs write a column of whole numbers that has gaps.
    """
    raw_codes, uniques = pd.factorize(cells)
    spellings = [str(value) for value in uniques]
    counts = np.bincount(raw_codes[raw_codes >= 0], minlength=len(spellings))
    numeric = all(_PLAIN_NUMBER.fullmatch(spelling) for spelling in spellings)
    groups, detailed = defaultdict(list), exact or (nominal and numeric)
    for index, spelling in enumerate(spellings):
        groups[_meaning(spelling, numeric), _detail(spelling, exact) if detailed else ""].append(index)
    keys = sorted(groups)
    apart = frozenset(key[0] for key, following in pairwise(keys) if key[0] == following[0])
    codes, names, merged = np.full(len(spellings) + 1, -1), [], []
    for code, members in enumerate(groups[key] for key in keys):
        codes[members] = code
        name = spellings[min(members, key=lambda index: (-counts[index], spellings[index]))]
        names.append(_EMPTY_FRACTION.sub("", name) if numeric and not (exact or apart) else name)
        merged += [sorted(spellings[index] for index in members)] * (len(members) > 1)
    return Categories(codes[raw_codes], names, merged, numeric, exact, apart)


def _meaning(spelling: str, numeric: bool) -> Meaning:
    if numeric and _PLAIN_NUMBER.fullmatch(spelling):
        return Decimal(_plain(spelling))
    return " ".join(unicodedata.normalize("NFKC", spelling).casefold().split())


def _detail(spelling: str, exact: bool) -> str:
    return spelling if exact else _EMPTY_FRACTION.sub("", _plain(spelling))


def _plain(number: str) -> str:
    return number.replace(",", ".").replace("−", "-").removeprefix("+")
