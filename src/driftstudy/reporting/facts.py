"""What reports read of a study and of its streams. Keys that they do not need are passed over."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from driftstudy.base.arrays import Array
from driftstudy.metrics.balance import is_imbalanced
from driftstudy.study.schema.outputs import Claim, FigureEntry, Published, Ranking, TableEntry


class OmittedStream(BaseModel):
    title: str
    family: str = ""
    drift: str = ""
    group: str = ""


class StreamFacts(OmittedStream):
    """A record in format 1 has none of `class_counts`, `generated`, `dated` and `dates`."""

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
    generated: bool | None = None
    dated: bool = False
    dates: list[tuple[int, float]] | None = None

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


class StreamKeys(BaseModel):
    name: str
    latex_title: str | None = None
    clusters: list[Any] | None = None


class Override(BaseModel):
    params: dict[str, Any] = Field(default={})


class MethodKeys(Override):
    name: str
    method: str
    latex_title: str | None = None
    ranked: bool = True
    replicates: int | None = None
    decide: str | float | None = None
    tune: dict[str, dict[str, Any]] = Field(default={})
    tune_params: dict[str, Any] = Field(default={})
    per_stream: dict[str, Override] = Field(default={})


class SweepKeys(Override):
    name: str
    method: str
    parameter: str
    streams: list[str] | None = None


class ExtraRunKeys(BaseModel):
    labels: list[str]
    streams: list[str] | None = None


class TuningKeys(BaseModel):
    trials: int
    oracle: bool
    metric: str | None = None


class ComputingKeys(BaseModel):
    """What was run. For an archive, this is the study as it then stood."""

    seed: int
    replicates: int
    fading: float
    streams: list[StreamKeys]
    labels: list[str]
    methods: list[MethodKeys]
    tuning: TuningKeys
    sweeps: list[SweepKeys]
    extra_runs: list[ExtraRunKeys]


class StudyKeys(ComputingKeys):
    name: str
    title: str | None
    notes: list[str]
    label_titles: dict[str, str] = Field(default={})
    own_metrics: list[dict[str, Any]] = Field(default=[])
    ranking: Ranking
    tables: list[TableEntry] | None
    figures: list[FigureEntry] | None
    published: Published | None
    claims: list[Claim]
