"""Reading and writing the result tables, in which any name stays text, even for a spreadsheet."""

import csv
import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import pandas as pd

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.base.files import atomic
from driftstudy.metrics.registry import METRICS
from driftstudy.streams.stream import Stream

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


# Predictions as a tidy CSV file. Class names are written exactly, so that it joins with the user's data.


@dataclass(frozen=True)
class Predicted:
    """One run. `columns` holds further columns: a value for all its rows, or a list with one for each."""

    stream: Stream
    predictions: Array
    probabilities: Array | None
    columns: Mapping[str, Any]


def check_destination(option: str, path: Path, data_files: Iterable[Path]) -> None:
    if path.exists() and any(file.exists() and path.samefile(file) for file in data_files):
        raise UserError(f"{option} {path} would overwrite the data. Choose another name.")
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"{option} needs a file name in a folder that exists, not {path}.")


def write_predictions(
    path: Path, runs: Iterable[Predicted], columns: Sequence[str], classes: Sequence[str], indexes: Sequence[str] = ()
) -> int:
    """Each of `classes` gets a column of probabilities, empty where a run has none. Returns the rows written.

    Each of `indexes`, the streams' identifying columns, is written under its own name unless that is taken.
    """
    written, names = 0, set[str]()
    header = ["row", "prediction", *columns, *(f"p_{name}" for name in classes)]
    header += [f"index_{index}" if index in header else index for index in indexes]
    try:
        with atomic(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(header)
            for run in runs:
                writer.writerows(_rows(run, columns, classes, indexes))
                written, names = written + len(run.predictions), names | set(run.stream.classes)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from error
    if any(map(looks_like_formula, names)):
        warnings.warn(
            f"a spreadsheet would take a class name in {path} for a formula; import it as text.", stacklevel=2
        )
    return written


def _rows(
    run: Predicted, columns: Sequence[str], classes: Sequence[str], indexes: Sequence[str]
) -> Iterable[Sequence[Any]]:
    stream = run.stream
    shares: Iterable[Array] = [] if run.probabilities is None else run.probabilities.T
    # Unrounded, or the rows of a confident learner would tie near 1.
    by_class = {name: map(float, column) for name, column in zip(stream.classes, shares, strict=False)}
    further = [run.columns[key] for key in columns]
    by_index = {} if stream.ids is None else {stream.index: stream.ids.tolist()}
    return zip(
        range(len(stream)) if stream.file_rows is None else stream.file_rows.tolist(),
        (stream.classes[code] for code in run.predictions.tolist()),
        *(value if isinstance(value, list) else repeat(value) for value in further),
        *(by_class.get(name, repeat("")) for name in classes),
        *(by_index.get(name, repeat("")) for name in indexes),
        strict=False,
    )
