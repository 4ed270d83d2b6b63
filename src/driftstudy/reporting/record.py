"""A study's record: the files that every report is made from, and that an archive holds.

What an older record lacks is made up here, on reading, so that no report needs to know its format.
"""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from driftstudy.base.arrays import Array
from driftstudy.base.files import atomic, write_text
from driftstudy.metrics.balance import is_imbalanced
from driftstudy.metrics.base import CURVE_PREFIX
from driftstudy.metrics.registry import DEFAULT_METRIC, METRICS, TEXT_COLUMNS
from driftstudy.reporting.csv_files import read_csv, write_csv
from driftstudy.reporting.layout import ADDED_SINCE_FORMAT_1, read_provenance, write_provenance
from driftstudy.streams.labelling import LABELLING_COLUMNS

# What a record says of its streams.


class OmittedStream(BaseModel):
    title: str
    family: str = ""
    drift: str = ""
    group: str = ""


class StreamFacts(OmittedStream):
    """A fact that an older record lacks has its default.

    Attributes:
        too_young: The last rows that are not scored, as the slowest class's labels could not yet have come.
        period_starts: The first row of each period in periods.csv.
        constant_scores: By labelling, class and metric, the score of always answering that class.
    """

    rows: int
    features: int
    classes: list[str]
    positive: str | None = None
    credit: str = ""
    note: str = ""
    concepts: list[Any] = Field(default=[])
    drifts: list[int] = Field(default=[])
    batch: int | str | None = None
    score_from: int = 0
    class_counts: dict[str, int] = Field(default={})
    generated: bool = False
    dated: bool = False
    dates: list[tuple[int, float]] | None = None
    too_young: int = 0
    period_starts: list[int] = Field(default=[])
    constant_scores: dict[str, dict[str, dict[str, float]]] = Field(default={})

    @property
    def imbalanced(self) -> bool:
        return is_imbalanced(self.class_counts.values())

    @property
    def shares(self) -> dict[str, float]:
        """Of the classes that occur, the commonest first."""
        counts = sorted(self.class_counts.items(), key=lambda item: -item[1])
        return {name: count / sum(self.class_counts.values()) for name, count in counts if count}

    def positions(self, rows: ArrayLike) -> Array:
        """Where rows lie on an axis. A record keeps the dates of a few hundred, and those between are interpolated."""
        if not (self.dated and self.dates):
            return np.asarray(rows)
        known, seconds = np.array(self.dates).T
        return (1000 * np.interp(np.asarray(rows, dtype=float), known, seconds)).astype("datetime64[ms]")


_RUN_KEYS = ["stream", "labels", "method", "replicate"]
_CURVE_KEYS = ["stream", "labels", "method", "sweep", "setting", "series"]


def write_record(
    folder: Path,
    provenance: dict[str, Any],
    rows: dict[str, list[Any]],
    measured: list[str],
    archived: Mapping[str, pd.DataFrame] | None = None,
) -> None:
    """`measured` names the columns that scoring fills, and `archived` holds further rows, by file."""

    def joined(file: str, table: pd.DataFrame) -> pd.DataFrame:
        further = (archived or {}).get(file)
        if further is None or further.empty:
            return table
        # A table of periods has only the metrics that some method has.
        added = [column for column in measured if column in further and column not in table and column in METRICS]
        kept = [*table.columns, *further[added].dropna(axis="columns", how="all")]
        return (pd.concat([table, further], ignore_index=True) if len(table) else further).reindex(columns=kept)

    columns = [*_RUN_KEYS, *measured, "family", "drift", "group", *LABELLING_COLUMNS]
    scores = pd.DataFrame(rows["scores"], columns=["sweep", "setting", *columns])
    own_scores = scores.loc[scores["sweep"].isna(), columns].infer_objects()
    write_csv(folder / "scores.csv", joined("scores.csv", own_scores))
    write_csv(folder / "sweeps.csv", scores[scores["sweep"].notna()])
    write_csv(folder / "periods.csv", joined("periods.csv", _over_replicates(rows["periods"], "period")))
    stretches = joined("stretches.parquet", _over_replicates(rows.get("stretches", []), "stretch"))
    _write_parquet(folder / "stretches.parquet", stretches.astype(dict.fromkeys(stretches.select_dtypes(float), "f4")))
    tuning = [row | {"chosen": json.dumps(row["chosen"], sort_keys=True)} for row in rows["tuning"]]
    searches = pd.DataFrame(tuning, columns=["method", "tuned_on", "labels", "score", "chosen", "metric"])
    write_csv(folder / "tuning.csv", joined("tuning.csv", searches))
    write_csv(
        folder / "severity.csv",
        pd.DataFrame(rows["severity"], columns=["generator", "concept_a", "concept_b", "percent"]),
    )
    curves = pd.DataFrame(rows["curves"], columns=[*_CURVE_KEYS, "x", "value"]).explode(["x", "value"])
    curves = joined("curves.parquet", curves.astype({"x": np.int32, "value": np.float32}))
    _write_parquet(folder / "curves.parquet", curves)
    samples = pd.DataFrame(rows["samples"], columns=["stream", "row", "x1", "x2", "truth"])
    _write_parquet(
        folder / "samples.parquet",
        samples.astype({"stream": str, "row": np.int32, "x1": np.float32, "x2": np.float32, "truth": np.int16}),
    )
    write_text(folder / "drift.json", json.dumps(rows["drift"], ensure_ascii=False) + "\n")
    write_provenance(folder, provenance)


def archived_rows(
    archive: Path, streams: list[str], labels: list[str], methods: list[str], unlike: list[str], samples: list[Any]
) -> dict[str, pd.DataFrame]:
    """An archive's rows of these methods, by file, to join the record of a study that is against it.

    Args:
        unlike: The metrics whose archived values are left out.
        samples: The rows that the study's figures draw, each beginning with its stream and its number.
    """

    def chosen(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["stream"].isin(streams) & table["labels"].isin(labels) & table["method"].isin(methods)]

    files = ("scores.csv", "periods.csv", "stretches.parquet")
    tables = {file: chosen(read_scores(archive, file, ())).drop(columns=unlike, errors="ignore") for file in files}
    curves = chosen(pd.read_parquet(archive / "curves.parquet"))
    kept = (curves["sweep"] == "") & ~curves["series"].str.endswith(tuple(CURVE_PREFIX + name for name in unlike))
    drawn = pd.read_parquet(archive / "samples.parquet")
    unsampled = {(stream, row) for stream, row, *_ in samples} - set(zip(drawn["stream"], drawn["row"], strict=True))
    kept &= (curves["series"] != "prediction") | ~curves["stream"].isin({stream for stream, _ in unsampled})
    tuning = read_tuning(archive)
    tuned = tuning["method"].isin(methods) & tuning["labels"].isin(labels)
    return tables | {"curves.parquet": curves[kept], "tuning.csv": tuning[tuned]}


def read_tuning(folder: Path) -> pd.DataFrame:
    """An older record names the metric of its searches only in its study."""
    table = read_csv(folder / "tuning.csv")
    if "metric" not in table:
        table["metric"] = read_provenance(folder)["study"]["tuning"].get("metric", DEFAULT_METRIC)
    return table


def read_scores(folder: Path, file: str, own_metrics: Collection[str]) -> pd.DataFrame:
    """One of the record's tables of scores, with today's columns. A file that it lacks is an empty table."""
    path = folder / file
    if not path.exists() and file in ADDED_SINCE_FORMAT_1:
        table = pd.DataFrame(columns=["stream", "labels", "method", "period", "stretch"])
    else:
        table = pd.read_parquet(path) if path.suffix == ".parquet" else read_csv(path, own_metrics)
    blanks = dict.fromkeys([*METRICS, *own_metrics], np.nan) | dict.fromkeys(
        [*TEXT_COLUMNS, "delay_time", "mature"], ""
    )
    return table.assign(**{column: blank for column, blank in blanks.items() if column not in table})


def read_streams(provenance: dict[str, Any]) -> dict[str, StreamFacts]:
    """Format 1 does not say which streams are generated, but those were the ones with concepts or clusters."""
    of_clusters = {entry["name"] for entry in provenance["study"]["streams"] if entry.get("clusters")}
    return {
        name: StreamFacts.model_validate({"generated": bool(facts.get("concepts")) or name in of_clusters} | facts)
        for name, facts in provenance["streams"].items()
    }


def read_drift(folder: Path) -> dict[str, dict[str, Any]]:
    """drift.json by stream."""
    path = folder / "drift.json"
    return {entry["stream"]: entry for entry in json.loads(path.read_bytes())} if path.exists() else {}


def _over_replicates(rows: list[dict[str, Any]], part: str) -> pd.DataFrame:
    keys = ["stream", "labels", "method", part]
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
