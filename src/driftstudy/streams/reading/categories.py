"""Coding a column of names, where spellings that differ only in case, spacing or number format are one name."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from driftstudy.base.arrays import Array

_PLAIN_NUMBER = re.compile(r"[+\-−]?[0-9]+([.,][0-9]*)?([eE][+-]?[0-9]{1,3})?")


@dataclass
class Categories:
    """`codes` index the sorted `names`, with -1 for a gap. `merged` lists the groups of spellings taken as one."""

    codes: Array
    names: list[str]
    merged: list[list[str]]
    numeric: bool


def categorise(cells: pd.Series, exact: bool = False) -> Categories:
    """Names sort by value if all are numbers, and else alphabetically. Each keeps its commonest spelling."""
    raw_codes, uniques = pd.factorize(cells)
    spellings = [str(value) for value in uniques]
    counts = np.bincount(raw_codes[raw_codes >= 0], minlength=len(spellings))
    numeric = all(_PLAIN_NUMBER.fullmatch(spelling) for spelling in spellings)
    groups = defaultdict(list)
    for index, spelling in enumerate(spellings):
        folded = " ".join(unicodedata.normalize("NFKC", spelling).casefold().split())
        key = Decimal(spelling.replace(",", ".").replace("−", "-")) if numeric else folded
        groups[key, spelling * exact].append(index)
    codes, names, merged = np.full(len(spellings) + 1, -1), [], []
    for code, (_, members) in enumerate(sorted(groups.items())):
        codes[members] = code
        name = spellings[min(members, key=lambda index: (-counts[index], spellings[index]))]
        names.append(re.sub(r"[.,]0*$", "", name) if numeric and not exact else name)
        merged += [sorted(spellings[index] for index in members)] * (len(members) > 1 and not numeric)
    return Categories(codes[raw_codes], names, merged, numeric)
