"""Reading and writing the result tables, in which any name stays text, even for a spreadsheet."""

import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from driftstudy.base.files import atomic
from driftstudy.metrics.registry import METRICS

_FORMULA = re.compile(r"'*[=+\-@\t\r].", re.DOTALL)
_FIGURES = re.compile(r"[+-]\d[\d.,]*(e[+-]?\d+)?( ± [\d.]+)?")


def looks_like_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _FIGURES.fullmatch(text)


def guard(text: str) -> str:
    """A leading apostrophe, the spreadsheets' own mark for text."""
    return f"'{text}" if looks_like_formula(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and looks_like_formula(text[1:]) else text


_NUMERIC = frozenset(
    {
        *METRICS,
        *("replicate", "rows", "period", "label_share", "delay", "concept_a", "concept_b", "percent", "score", "rank"),
        *("mean", "blocks", "missing", "published", "ours", "low", "high", "difference", "tolerance"),
    }
)
_PERCENTAGES = frozenset({"percent", *(name for name, metric in METRICS.items() if metric.unit == "%")})


def write_csv(path: Path, table: pd.DataFrame) -> None:
    """Percentages keep four decimals. Other numbers may have any size, so the small ones keep six digits."""
    written = table.copy()
    for column in table:
        if table[column].dtype.kind == "f":
            written[column] = table[column].round(4) if column in _PERCENTAGES else table[column].map(_rounded)
        elif table[column].dtype.kind == "O":
            written[column] = table[column].map(lambda value: guard(value) if isinstance(value, str) else value)
    with atomic(path) as temporary:
        written.to_csv(temporary, index=False, lineterminator="\n")


def read_csv(path: Path, own_metrics: Collection[str] = ()) -> pd.DataFrame:
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding="utf-8-sig")
    for column in table:
        numeric = column in _NUMERIC or column in own_metrics
        table[column] = pd.to_numeric(table[column]) if numeric else table[column].map(unguard).astype(str)
    return table


def _rounded(value: float) -> float:
    return round(value, 4) if abs(value) >= 10 else float(f"{value:.6g}")
