"""Reading and writing the result tables, in which a name such as `NA`, `007` or `=1+1` must stay that name."""

from pathlib import Path

import pandas as pd

from driftstudy.base.files import atomic
from driftstudy.base.spreadsheets import guard, unguard

NUMERIC = frozenset(
    {
        *("replicate", "rows", "accuracy", "prequential_accuracy", "prequential_std", "f_score", "precision", "recall"),
        *("kappa", "seconds", "accuracy_with_first_batch", "label_share", "delay", "concept_a", "concept_b", "percent"),
        *("score", "rank", "mean", "blocks", "missing", "published", "ours", "low", "high", "difference", "tolerance"),
    }
)


def write_csv(path: Path, table: pd.DataFrame) -> None:
    digits = {column: 6 if column in ("seconds", "label_share") else 4 for column in table}
    guarded = table.round(digits).map(lambda value: guard(value) if isinstance(value, str) else value)
    with atomic(path) as temporary:
        guarded.to_csv(temporary, index=False, lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    for column in table:
        table[column] = pd.to_numeric(table[column]) if column in NUMERIC else table[column].map(unguard).astype(str)
    return table
