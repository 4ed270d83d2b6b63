"""The keys that say what to report: rankings, tables, figures, published figures and claims."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from driftstudy.study.schema.common import Column, Count, Keys, Metric, Name, Names, Where


class Selection(Keys):
    where: Where = {}
    methods: Names | None = None


class RankSet(Selection):
    name: Name
    by: list[Column] = ["labels", "drift"]


class Ranking(Keys):
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    blocks: bool = True
    test: Literal["classical", "bootstrap"] = "classical"
    metrics: Annotated[list[Metric], Field(min_length=1)] = [
        "prequential_accuracy",
        "f_score",
        "precision",
        "recall",
        "kappa",
    ]
    sets: Annotated[list[RankSet], Field(min_length=1)] = [RankSet(name="all")]


class Output(Selection):
    name: Name
    caption: str | None = None
    metric: Metric | Literal["accuracy_with_first_batch"] | None = None
    sweeps: Names | None = None


class TableEntry(Output):
    kind: Literal["scores", "ranks", "wilcoxon", "sweep", "streams", "severity", "spaces", "speed"]
    spread: Literal["time", "replicates", "range"] = "time"
    set: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "wilcoxon" and len(self.methods or ()) != 2:
            raise ValueError("a wilcoxon table needs exactly two methods")
        if self.kind == "sweep" and not self.sweeps:
            raise ValueError("a sweep table needs sweeps")
        return self


class FigureEntry(Output):
    kind: Literal["curves", "steps", "sweep", "trace", "snapshots", "animation", "critical_difference", "availability"]
    stream: Name | None = None
    labels: Name | None = None
    steps: Annotated[list[Count], Field(min_length=1, max_length=12)] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind not in ("critical_difference", "availability") and not self.stream:
            raise ValueError(f"a {self.kind} figure needs a stream")
        if self.kind == "sweep" and not self.sweeps:
            raise ValueError("a sweep figure needs sweeps")
        return self


class Limit(Selection):
    title: Name
    tables: Names | None = None
    measure: Literal["mean_absolute_difference", "difference_of_means"] = "mean_absolute_difference"
    limit: Annotated[float, Field(ge=0)]


class Published(Keys):
    citation: Name
    scores: Name | None = None
    ranks: Name | None = None
    severity: Name | None = None
    average: Literal["mean", "median"] = "mean"
    limits: list[Limit] = []


_CLAIM_NEEDS = {
    "ranks_first": ("method",),
    "beats": ("method", "other"),
    "robust": ("sweep", "within"),
    "less_sensitive": ("sweep", "other"),
    "peaks_at_drifts": ("method", "trace"),
}


class Claim(Selection):
    claim: str
    test: Literal["ranks_first", "beats", "robust", "less_sensitive", "peaks_at_drifts"]
    method: Name | None = None
    other: Name | None = None
    sweep: Name | None = None
    trace: Name | None = None
    within: Annotated[float, Field(ge=0)] | None = None
    metric: Metric | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if absent := [key for key in _CLAIM_NEEDS[self.test] if getattr(self, key) is None]:
            raise ValueError(f"the test {self.test} needs {' and '.join(absent)}")
        return self
