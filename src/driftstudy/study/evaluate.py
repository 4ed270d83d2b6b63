"""Evaluation in this process, without the workflow. It executes the same specs, so it gives a study's very numbers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from driftstudy.base.errors import LearnerError, UserError
from driftstudy.base.seeds import USER_DATA, Seeds
from driftstudy.base.supervision import announce
from driftstudy.base.validation import listed, validated
from driftstudy.evaluation.driver import Progress
from driftstudy.evaluation.run import Run
from driftstudy.evaluation.scoring import Scores, class_counts, score, scoring_warnings
from driftstudy.evaluation.task import Task
from driftstudy.methods.loading import check_method, method_name, share_settings
from driftstudy.methods.logged import logged_columns
from driftstudy.methods.nesting import locate_nested
from driftstudy.methods.registry import resolve_method
from driftstudy.metrics.balance import leading_metric
from driftstudy.metrics.base import Metric
from driftstudy.metrics.registry import METRICS, with_own
from driftstudy.streams.labelling import Labelling, step_bounds
from driftstudy.streams.stream import UNKNOWN, Stream
from driftstudy.study.execution import execute, prepare
from driftstudy.study.schema.streams import StreamEntry
from driftstudy.study.schema.study import RunningKeys
from driftstudy.study.specs import MethodSpec, RunSpec, StreamSpec, grouping_columns, resolve_stream

_USUALLY_SHOWN = ("accuracy", "balanced_accuracy", "plain_f_score", "seconds")


@dataclass(frozen=True)
class Result:
    spec: RunSpec
    task: Task
    run: Run
    scores: Scores

    @property
    def row(self) -> dict[str, Any]:
        """The columns of scores.csv, and the stream's note if it has one."""
        note = {"note": self.task.stream.note} if self.task.stream.note else {}
        facts = self.spec.stream.facts()
        return self.spec.identity | self.scores.columns() | grouping_columns(facts, self.spec.labels) | note


def method_specs(methods: Sequence[Any], settings: Mapping[str, Any]) -> list[MethodSpec]:
    """A setting goes to every method that has that parameter, or, as `method.parameter`, to one."""
    names, targets = [method_name(method) for method in methods], [find_method(method) for method in methods]
    shared = share_settings(targets, names, locate_nested(dict(settings), Path()))
    return [
        MethodSpec(method if names.count(name) > 1 and isinstance(method, str) else name, target, params)
        for method, name, target, params in zip(methods, names, targets, shared, strict=True)
    ]


def find_method(method: Any) -> Any:
    return resolve_method(method) if isinstance(method, str) else method


def find_stream(stream: str | Mapping[str, Any], **options: Any) -> StreamSpec:
    """`stream` is written as in a study file, and `options` are further keys for it."""
    entry = validated(StreamEntry, stream if isinstance(stream, str) else dict(stream), "Stream")
    if options:
        entry = validated(StreamEntry, entry.model_dump(exclude_none=True) | options, f"The stream {entry.name}")
    return resolve_stream(entry)


def with_logged(keys: Mapping[str, Any], columns: list[str]) -> dict[str, Any]:
    """A stream's keys, with these columns among those that are `logged`."""
    if not columns:
        return dict(keys)
    return {**keys, "logged": sorted({*listed(keys.get("logged", [])), *columns})}


class Evaluation:
    """Everything is read and checked on construction; iterating runs the learners."""

    def __init__(
        self,
        streams: Sequence[StreamSpec | Stream],
        methods: Sequence[MethodSpec],
        labels: Sequence[str],
        metrics: Sequence[Metric] = (),
        **keys: Any,
    ) -> None:
        """`metrics` are those that the user named, built in or not. `keys` are those of `RunningKeys`."""
        own_metrics = [metric for metric in metrics if metric is not METRICS.get(metric.name)]
        self._keys = given = validated(RunningKeys, keys, "evaluate")
        for what, names in (
            ("stream", [s.name for s in streams]),
            ("method", [m.name for m in methods]),
            ("labelling", labels),
            ("metric", [m.name for m in own_metrics]),
        ):
            repeated = [name for name in names if names.count(name) > 1]
            if repeated:
                raise UserError(f"The {what} {repeated[0]!r} is given twice. Remove or rename one.")
        labellings = [Labelling.parse(spec) for spec in labels]
        for method in methods:
            announce(f"The learner {method.name!r}, as it was loaded,")
            check_method(method.target, method.params)
        announce("Reading the streams")
        self._methods = [replace(method, batch=given.batch, decide=given.decide) for method in methods]
        self._labels, self._named, self._metrics = labels, metrics, with_own(own_metrics)
        logged = logged_columns((method.target, method.params) for method in methods)
        self._streams = [self._open(stream, logged) for stream in streams]
        self._starts = [(s, step_bounds(s, how, given.batch)[1]) for _, s in self._streams for how in labellings]
        self.runs = len(streams) * len(methods) * len(labels) * given.replicates
        self.total_rows = sum(len(stream) for _, stream in self._streams) * self.runs // max(len(streams), 1)

    def shown_metrics(self) -> list[Metric]:
        """Those that the user named, or else the plain ones that suit the streams."""
        if self._named:
            return list(self._named)
        streams = [stream for _, stream in self._streams]
        balance = [(class_counts(stream), stream.positive) for stream in streams]
        lead = leading_metric(balance, probabilities=True, costs=all(stream.costs is not None for stream in streams))
        return [METRICS[name] for name in dict.fromkeys([lead, *_USUALLY_SHOWN])]

    def warnings(self) -> list[str]:
        """What would make the shown metrics misleading."""
        shown = self.shown_metrics()
        found = (scoring_warnings(stream, initial, shown, self._keys.fading) for stream, initial in self._starts)
        return list(dict.fromkeys(warning for warnings in found for warning in warnings))

    def results(self, progress: Progress | None = None) -> Iterator[Result | LearnerError]:
        """A learner that crashes yields its error and sits out the rest, so that the others' work is not lost."""
        failed = set()
        for spec, task in self._work():
            if spec.method.name not in failed:
                try:
                    run = execute(spec, task, progress)
                except LearnerError as error:
                    failed.add(spec.method.name)
                    yield error
                else:
                    scores = score(run, task.stream, self._metrics, self._keys.fading, spec.method.decide, curves=False)
                    yield Result(spec, task, run, scores)

    def _work(self) -> Iterator[tuple[RunSpec, Task]]:
        for described, stream in self._streams:
            for replicate in range(self._keys.replicates):
                if replicate and described.is_random:
                    stream = described.load(Seeds(self._keys.seed, described.seed_name, replicate).rows)
                for labels in self._labels:
                    task = None
                    for method in self._methods:
                        spec = RunSpec(described, labels, replicate, method, self._keys.seed)
                        task = task or prepare(spec, stream)
                        yield spec, task

    def _open(self, stream: StreamSpec | Stream, logged: list[str]) -> tuple[StreamSpec, Stream]:
        if isinstance(stream, Stream):
            unread = [column for column in logged if column not in stream.logged]
            if unread:
                raise UserError(
                    f"`logged` replays {unread[0]!r}, which the stream {stream.name!r} does not hold apart from its "
                    f"features. Read it with read_stream(..., logged={unread!r})."
                )
            spec = StreamSpec(stream.name, stream.name, stream.name, UNKNOWN, stream.seed_name or USER_DATA, {})
            return spec, replace(stream, regions=None)
        if logged and "file" not in stream.recipe:
            raise UserError(f"`logged` replays a column of your own data, and {stream.name!r} is not read from a file.")
        stream = replace(stream, recipe=with_logged(stream.recipe, logged))
        return stream, stream.load(Seeds(self._keys.seed, stream.seed_name, 0).rows)
