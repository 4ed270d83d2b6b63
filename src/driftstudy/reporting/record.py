"""A study's record: the files that every report is made from, and that an archive holds."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.base.files import atomic, write_text
from driftstudy.reporting.csv_files import write_csv

FORMAT_VERSION = 1

SCORE_COLUMNS = [
    *("stream", "labels", "method", "replicate", "rows", "accuracy", "prequential_accuracy", "prequential_std"),
    *("f_score", "precision", "recall", "kappa", "seconds", "accuracy_with_first_batch", "declined", "caveat"),
    *("family", "drift", "group", "labelling", "label_share", "delay"),
]
_CURVE_KEYS = ["stream", "labels", "method", "sweep", "setting", "series"]


def write_record(folder: Path, provenance: dict[str, Any], rows: dict[str, list[Any]]) -> None:
    scores = pd.DataFrame(rows["scores"], columns=["sweep", "setting", *SCORE_COLUMNS])
    write_csv(folder / "scores.csv", scores.loc[scores["sweep"].isna(), SCORE_COLUMNS])
    write_csv(folder / "sweeps.csv", scores[scores["sweep"].notna()])
    tuning = [row | {"chosen": json.dumps(row["chosen"])} for row in rows["tuning"]]
    write_csv(folder / "tuning.csv", pd.DataFrame(tuning, columns=["method", "tuned_on", "labels", "score", "chosen"]))
    write_csv(
        folder / "severity.csv",
        pd.DataFrame(rows["severity"], columns=["generator", "concept_a", "concept_b", "percent"]),
    )
    curves = pd.DataFrame(rows["curves"], columns=[*_CURVE_KEYS, "x", "value"]).explode(["x", "value"])
    _write_parquet(folder / "curves.parquet", curves.astype({"x": np.int32, "value": np.float32}))
    samples = pd.DataFrame(rows["samples"], columns=["stream", "row", "x1", "x2", "truth"])
    _write_parquet(
        folder / "samples.parquet",
        samples.astype({"stream": str, "row": np.int32, "x1": np.float32, "x2": np.float32, "truth": np.int16}),
    )
    text = json.dumps({"format_version": FORMAT_VERSION, **provenance}, indent=1, ensure_ascii=False)
    write_text(folder / "provenance.json", text + "\n")


def read_provenance(folder: Path) -> dict[str, Any]:
    provenance: dict[str, Any] = json.loads((folder / "provenance.json").read_text(encoding="utf-8"))
    if provenance.get("format_version") != FORMAT_VERSION:
        raise UserError(
            f"{folder} is in format {provenance.get('format_version')}, and this driftstudy reads format "
            f"{FORMAT_VERSION}. Upgrade driftstudy."
        )
    return provenance


def _write_parquet(path: Path, table: pd.DataFrame) -> None:
    floats = [column for column in table if table[column].dtype == np.float32]
    others = [column for column in table if column not in floats]
    with atomic(path) as temporary:
        table.to_parquet(
            temporary, index=False, compression="zstd", use_byte_stream_split=floats, use_dictionary=others
        )
