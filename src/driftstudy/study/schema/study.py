"""The whole study file, and the checks that span its parts."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from driftstudy.base.errors import unknown
from driftstudy.base.validation import Keys, Name, Names, listed
from driftstudy.metrics.base import FADING, Metric
from driftstudy.metrics.registry import find_metric
from driftstudy.streams.labelling import with_delay
from driftstudy.study.schema.common import Batch, Decide, Delay, Labels, OwnMetric, require_unique
from driftstudy.study.schema.methods import ExtraRun, MethodEntry, Sweep, Tuning
from driftstudy.study.schema.outputs import Claim, FigureEntry, Output, Published, Ranking, Section, TableEntry
from driftstudy.study.schema.streams import StreamEntry

Fading = Annotated[float, Field(gt=0, le=1)]


class RunningKeys(Keys):
    """What `evaluate` takes besides streams, methods, labellings and metrics."""

    seed: int = 1
    replicates: Annotated[int, Field(ge=1)] = 1
    fading: Fading = FADING
    batch: Batch | None = None
    decide: Decide = "own"


class Study(Keys):
    version: Literal[1] = 1
    name: Name
    title: Name | None = None
    notes: Annotated[list[str], BeforeValidator(listed)] = []
    against: Name | None = None
    seed: int = 1
    replicates: Annotated[int, Field(ge=1, le=1000)] = 1
    fading: Fading = FADING
    streams: Annotated[list[StreamEntry], BeforeValidator(listed), Field(min_length=1)]
    omit_unavailable: Names | None = None
    labels: Labels = ["given"]
    delays: Annotated[list[Delay], BeforeValidator(listed), Field(min_length=1)] = [0]
    label_titles: dict[Name, Name] = {}
    batch: Batch | None = None
    methods: Annotated[list[MethodEntry], BeforeValidator(listed), Field(min_length=1)]
    tuning: Tuning = Tuning()
    sweeps: list[Sweep] = []
    extra_runs: list[ExtraRun] = []
    own_metrics: Annotated[list[OwnMetric], BeforeValidator(listed)] = []
    ranking: Ranking = Ranking()
    tables: list[TableEntry] | None = None
    figures: list[FigureEntry] | None = None
    published: Published | None = None
    claims: list[Claim] = []
    outline: list[Section] = []
    from_archive: bool = False
    overwrite: bool = False
    bundle_data: bool = False

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if name.casefold() == "archive" or not re.fullmatch(r"\w[\w .+-]*", name) or len(name.encode()) > 200:
            raise ValueError(
                "it names a folder in results/, so use letters, digits, spaces and . + - _, and not 'archive'; "
                "any other text can go in `title`"
            )
        return name

    @model_validator(mode="after")
    def _check(self) -> Self:
        named: dict[str, Any] = {
            "stream": self.streams,
            "method": self.methods,
            "sweep": self.sweeps,
            "metric": self.own_metrics,
            "ranking set": self.ranking.sets,
            "table": self.tables or [],
            "figure": self.figures or [],
        }
        known = {what: [entry.name for entry in entries] for what, entries in named.items()}
        for what, names in known.items():
            require_unique(what, names)
        if not self.against and any(method.archived for method in self.methods):
            raise ValueError("a method can be `archived` only in a study that is `against` an archive")
        if self.delays != [0] and any("+delay" in spec for spec in self.labels):
            raise ValueError("give delays in `delays` or in the labellings, not in both")
        require_unique("labelling", self.labellings())
        if self.tuning.metric:
            self._metric(self.tuning.metric)
        self.named_metrics()
        for what, name in self._references():
            if name not in known[what]:
                raise unknown(f"{what} of this study:", name, known[what])
        archived = {method.name for method in self.methods if method.archived}
        rerun = {sweep.method for sweep in self.sweeps}.union(*(run.methods or () for run in self.extra_runs))
        if archived & rerun:
            raise ValueError(f"{min(archived & rerun)} is archived, and is not run; add your own copy under `methods`")
        parts: list[Any] = [*self.methods, *self.sweeps, *self.extra_runs]
        if any((part.replicates or 0) > self.replicates for part in parts):
            raise ValueError(
                f"no method, sweep or extra run can have more replicates than the study's {self.replicates}"
            )
        return self

    def labellings(self, labels: list[str] | None = None) -> list[str]:
        """The study's `labels` or a part's own, each under every one of `delays` unless it names its own delay.

        >>> Study(name="s", streams="sine1", methods="majority", labels="uniform:0.1", delays=[0, 50]).labellings()
        ['uniform:0.1', 'uniform:0.1+delay:50']
        """
        delayed = (
            spec if "+delay" in spec else with_delay(spec, delay)
            for spec in labels or self.labels
            for delay in self.delays
        )
        return list(dict.fromkeys(delayed)) if labels else list(delayed)

    def own_part(self) -> Self:
        """The study without the methods whose scores come from an archive."""
        return self.model_copy(update={"methods": [method for method in self.methods if not method.archived]})

    def all_labellings(self) -> list[str]:
        """The study's, and those that any part of it adds."""
        overrides = [override for method in self.methods for override in method.per_stream.values()]
        parts: list[Any] = [*self.methods, *overrides, *self.sweeps]
        added = [spec for part in parts if part.labels for spec in self.labellings(part.labels)]
        return list(
            dict.fromkeys([*self.labellings(), *added, *(spec for run in self.extra_runs for spec in run.labels)])
        )

    def named_metrics(self) -> list[Metric]:
        """Those that the study itself asks to rank, show, judge or tune by."""
        parts: list[Output | Claim] = [*(self.tables or []), *(self.figures or []), *self.claims]
        names = [*self.ranking.metrics, *(part.metric for part in parts if part.metric)]
        if self.tuning.metric and any(method.tune for method in self.methods):
            names.append(self.tuning.metric)
        return [self._metric(name) for name in dict.fromkeys(names)]

    def _metric(self, name: str) -> Metric:
        return find_metric(name, [entry.metric() for entry in self.own_metrics])

    def _references(self) -> Iterator[tuple[str, str]]:
        """Every name of a stream, method, sweep or ranking set that another part of the file uses."""
        limits = [*self.published.limits, *self.published.reasons] if self.published else []
        outputs: list[Any] = [*(self.tables or []), *(self.figures or []), *self.ranking.sets, *limits, *self.claims]
        for part in [*self.methods, *self.sweeps, *self.extra_runs, *outputs]:
            keys = part.model_dump()
            other = "sweep" if keys.get("test") in ("less_sensitive", "better_at_best") else "method"
            uses: dict[str, Iterable[Any]] = {
                "stream": [keys.get("stream"), *(keys.get("streams") or []), *keys.get("per_stream", [])],
                "method": [None if isinstance(part, MethodEntry) else keys.get("method"), *(keys.get("methods") or [])],
                "sweep": [keys.get("sweep"), *(keys.get("sweeps") or [])],
                "ranking set": [keys.get("set")],
            }
            yield from ((what, name) for what, names in uses.items() for name in names if name is not None)
            yield from (("method", name) for pair in keys.get("stand_ins", {}).items() for name in pair)
            yield from ((other, name) for name in [keys.get("other")] if name is not None)
        if self.published:
            yield from (("method", name) for pair in self.published.readings.items() for name in pair)
        methods = {method.name for method in self.methods}
        yield from (("stream", name) for name in self.omit_unavailable or [] if name not in methods)
