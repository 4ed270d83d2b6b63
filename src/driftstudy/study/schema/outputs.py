"""The keys of a study file that say what to report: rankings, tables, figures, published figures, claims, outline."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from driftstudy.base.errors import unknown
from driftstudy.base.validation import Count, Keys, Name, Names, listed


@dataclass(frozen=True)
class Kind:
    """`target` is `module:function` within reporting. `needs` are the keys that an entry of this kind must have."""

    target: str
    needs: tuple[str, ...] = ()

    def load(self) -> Any:
        module, _, function = self.target.partition(":")
        return getattr(import_module(f"driftstudy.reporting.{module}"), function)


TABLE_KINDS = {
    "scores": Kind("tables.scores:scores_table"),
    "means": Kind("tables.scores:means_table"),
    "ranks": Kind("tables.scores:ranks_table"),
    "wilcoxon": Kind("tables.differences:wilcoxon_table", ("methods",)),
    "versus": Kind("tables.differences:versus_table"),
    "sweep": Kind("tables.scores:sweep_table", ("sweeps",)),
    "streams": Kind("tables.setup:streams_table"),
    "severity": Kind("tables.setup:severity_table"),
    "spaces": Kind("tables.setup:spaces_table"),
    "speed": Kind("tables.scores:speed_table"),
    "thresholds": Kind("operating_points:thresholds_table"),
}
FIGURE_KINDS = {
    "curves": Kind("figures.lines:curves", ("stream",)),
    "steps": Kind("figures.lines:steps", ("stream",)),
    "sweep": Kind("figures.lines:sweep", ("stream", "sweeps")),
    "trace": Kind("figures.lines:trace", ("stream",)),
    "snapshots": Kind("figures.scatter:snapshots", ("stream",)),
    "animation": Kind("figures.scatter:animation", ("stream",)),
    "critical_difference": Kind("figures.overview:critical_difference"),
    "availability": Kind("figures.overview:availability"),
    "standings": Kind("figures.overview:standings"),
    "budget": Kind("figures.overview:budget"),
    "drift": Kind("figures.drift:drift", ("stream",)),
    "performance": Kind("figures.drift:performance", ("stream",)),
    "differences": Kind("figures.overview:differences"),
    "precision_recall": Kind("operating_points:precision_recall", ("stream",)),
    "agreement": Kind("figures.overview:agreement"),
}


Column = Literal[
    "stream", "labels", "family", "drift", "group", "labelling", "label_share", "delay", "delay_time", "mature"
]
Where = dict[Column, Annotated[list[str | float], BeforeValidator(listed)]]
Texts = Annotated[list[str], BeforeValidator(listed)]


class Selection(Keys):
    """`stand_ins` maps a method to another, whose scores take the place of its own on the streams that it ran."""

    where: Where = Field(default={})
    methods: Names | None = None
    stand_ins: dict[Name, Name] = Field(default={})

    def filters(self) -> dict[str, list[Any]]:
        """The values that each column of a chosen score may have."""
        return dict(self.where.items())

    def narrowed(self, methods: list[str] | None = None, **columns: list[Any]) -> "Selection":
        return Selection.model_construct(
            where=self.filters() | columns, methods=methods or self.methods, stand_ins=self.stand_ins
        )


class RankSet(Selection):
    name: Name
    by: list[Column] = Field(default=["labels", "drift"])


class Ranking(Keys):
    """`metrics` is empty where the study leaves them to be chosen for its streams."""

    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    blocks: bool = True
    unit: Literal["stream", "stream_and_labelling"] = "stream"
    test: Literal["classical", "bootstrap"] = "classical"
    metrics: Annotated[list[Name], BeforeValidator(listed)] = Field(default=[])
    sets: Annotated[list[RankSet], Field(min_length=1)] = Field(default=[RankSet(name="all")])


class Output(Selection):
    """`text` is the study's own remark, which follows the computed sentences below the table or figure."""

    kinds: ClassVar[Mapping[str, Kind]]
    noun: ClassVar[str]

    name: Name
    kind: str
    caption: str | None = None
    text: str | None = None
    metric: Name | None = None
    sweeps: Names | None = None

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.kind not in self.kinds:
            raise unknown(f"kind of {self.noun}", self.kind, self.kinds)
        if absent := [key for key in self.kinds[self.kind].needs if not getattr(self, key)]:
            raise ValueError(f"a {self.kind} {self.noun} needs {' and '.join(absent)}")
        return self


class TableEntry(Output):
    kinds = TABLE_KINDS
    noun = "table"

    spread: Literal["time", "replicates", "range"] = "time"
    set: Name | None = None
    method: Name | None = None
    by: Annotated[list[Column], BeforeValidator(listed)] = Field(default=["labels"])

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.kind == "wilcoxon" and len(self.methods or ()) != 2:
            raise ValueError("a wilcoxon table needs exactly two methods")
        return self


class FigureEntry(Output):
    kinds = FIGURE_KINDS
    noun = "figure"

    stream: Name | None = None
    labels: Name | None = None
    steps: Annotated[list[Count], Field(min_length=1, max_length=12)] | None = None

    def filters(self) -> dict[str, list[Any]]:
        named = {"stream": self.stream, "labels": self.labels}
        return super().filters() | {column: [value] for column, value in named.items() if value}


class Limit(Selection):
    title: Name
    tables: Names | None = None
    measure: Literal["mean_absolute_difference", "difference_of_means"] = "mean_absolute_difference"
    limit: Annotated[float, Field(ge=0)]


class Reason(Selection):
    """Why the chosen cells of the published `tables` are missed. It is printed only beside a miss."""

    reason: str
    tables: Names | None = None
    settings: Names | None = None


class Published(Keys):
    """`readings` maps a method of the study to the published one of which it is another reading."""

    citation: Name
    scores: Name | None = None
    ranks: Name | None = None
    severity: Name | None = None
    average: Literal["mean", "median"] = "mean"
    readings: dict[Name, Name] = Field(default={})
    limits: list[Limit] = Field(default=[])
    reasons: list[Reason] = Field(default=[])


_CLAIM_NEEDS = {
    "ranks_first": ("method",),
    "beats": ("method", "other"),
    "robust": ("sweep", "within"),
    "less_sensitive": ("sweep", "other"),
    "better_at_best": ("sweep", "other"),
    "peaks_at_drifts": ("method", "trace"),
}


class Claim(Selection):
    """Entries with the same `claim` are readings of one claim. One that is `ours` is not the published paper's.

    Twins are generated streams with the same generator and concepts, such as a stream and its gradual form.
    """

    claim: str
    reading: str | None = None
    ours: bool = False
    text: str | None = None
    tables: Names | None = None
    figures: Names | None = None
    twins: Literal["apart", "once"] = "apart"
    test: Literal["ranks_first", "beats", "robust", "less_sensitive", "better_at_best", "peaks_at_drifts"]
    method: Name | None = None
    other: Name | None = None
    sweep: Name | None = None
    trace: Name | None = None
    within: Annotated[float, Field(ge=0)] | None = None
    metric: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if absent := [key for key in _CLAIM_NEEDS[self.test] if getattr(self, key) is None]:
            raise ValueError(f"the test {self.test} needs {' and '.join(absent)}")
        return self


class Section(Keys):
    """A part of the paper and the report. `number` is its number in the paper that the study regenerates."""

    title: Name
    number: Name | None = None
    text: Texts = Field(default=[])
    tables: Names | None = None
    figures: Names | None = None
    sections: list["Section"] = Field(default=[])
    appendix: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(section.sections for section in self.sections):
            raise ValueError("an outline has two levels at most")
        return self


def all_sections(outline: Sequence[Section]) -> Iterator[Section]:
    for section in outline:
        yield section
        yield from section.sections
