"""A study's record: the files that every report is made from, and that an archive holds."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.files import atomic, write_text
from driftstudy.reporting.csv_files import write_csv
from driftstudy.reporting.layout import write_provenance
from driftstudy.streams.labelling import LABELLING_COLUMNS

_RUN_KEYS = ["stream", "labels", "method", "replicate"]
_CURVE_KEYS = ["stream", "labels", "method", "sweep", "setting", "series"]


def write_record(folder: Path, provenance: dict[str, Any], rows: dict[str, list[Any]], measured: list[str]) -> None:
    """`measured` names the columns that scoring fills."""
    columns = [*_RUN_KEYS, *measured, "family", "drift", "group", *LABELLING_COLUMNS]
    scores = pd.DataFrame(rows["scores"], columns=["sweep", "setting", *columns])
    write_csv(folder / "scores.csv", scores.loc[scores["sweep"].isna(), columns])
    write_csv(folder / "sweeps.csv", scores[scores["sweep"].notna()])
    write_csv(folder / "periods.csv", _mean_periods(rows["periods"]))
    tuning = [row | {"chosen": json.dumps(row["chosen"], sort_keys=True)} for row in rows["tuning"]]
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
    write_text(folder / "drift.json", json.dumps(rows["drift"], ensure_ascii=False) + "\n")
    write_provenance(folder, provenance)


def _mean_periods(rows: list[dict[str, Any]]) -> pd.DataFrame:
    keys = ["stream", "labels", "method", "period"]
    if not rows:
        return pd.DataFrame(columns=[*keys, "rows"])
    return pd.DataFrame(rows).drop(columns="replicate").groupby(keys, sort=False, as_index=False).mean()


def _write_parquet(path: Path, table: pd.DataFrame) -> None:
    floats = [column for column in table if table[column].dtype == np.float32]
    others = [column for column in table if column not in floats]
    with atomic(path) as temporary:
        table.to_parquet(
            temporary, index=False, compression="zstd", use_byte_stream_split=floats, use_dictionary=others
        )
