"""From a study to the runs that it asks for, and the check of what its outputs select."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from driftstudy.base.errors import UserError, unknown
from driftstudy.base.files import short_path
from driftstudy.base.user_code import locate
from driftstudy.methods.nesting import locate_nested
from driftstudy.methods.registry import resolve_method
from driftstudy.metrics.registry import METRICS
from driftstudy.streams.labelling import Labelling
from driftstudy.streams.stream import selected_values
from driftstudy.study.schema.methods import MethodEntry, StreamOverride, Sweep
from driftstudy.study.schema.study import Study
from driftstudy.study.specs import (
    Bundle,
    MethodSpec,
    MetricSpec,
    Search,
    StreamSpec,
    SweepSpec,
    grouping_columns,
    resolve_stream,
)

_LOGGED = ("logged", "driftstudy.methods.logged:logged")


def expand(study: Study, streams: Sequence[StreamSpec], folder: Path) -> list[Bundle]:
    """The runs of each method and sweep on each stream. `folder` is what the study's paths are relative to.

    >>> study = Study(name="s", streams=["sine1", "sea1"], methods=["dp", {"name": "majority", "streams": "sea1"}])
    >>> [(bundle.method.name, bundle.stream.name) for bundle in expand(study, stream_specs(study, Path()), Path())]
    [('dp', 'sine1'), ('dp', 'sea1'), ('majority', 'sea1')]
    """
    bundles = [
        bundle
        for stream in streams
        for entry in study.methods
        if _covers(entry.streams, stream.name)
        for bundle in _bundles(study, stream, entry, folder)
    ]
    return _with_shared_searches(bundles)


def stream_specs(study: Study, folder: Path) -> list[StreamSpec]:
    """The study's streams. The column that a `logged` method replays is read apart, and is a feature for no method."""
    specs = []
    for entry in study.streams:
        spec = resolve_stream(entry, folder, study.batch)
        for method in study.methods:
            if method.method.lower() in _LOGGED and _covers(method.streams, spec.name):
                spec = _with_logged_columns(spec, method, study.sweeps)
        specs.append(spec)
    return specs


def _with_logged_columns(stream: StreamSpec, method: MethodEntry, sweeps: list[Sweep]) -> StreamSpec:
    if "file" not in stream.recipe:
        raise UserError(
            f"{method.name} replays a column of your own file, but the stream {stream.name!r} is not read from one. "
            "List the streams that have the column under the method's `streams`."
        )
    params = method.params | method.per_stream.get(stream.name, StreamOverride()).params
    columns = [params.get("column")]
    for sweep in sweeps:
        if sweep.method == method.name and _covers(sweep.streams, stream.name):
            columns.append(sweep.params.get("column"))
            if sweep.parameter == "column":
                columns += sweep.per_stream.get(stream.name, sweep.values) or []
    named = [column for column in columns if isinstance(column, str)]  # The learner refuses anything else.
    return replace(stream, recipe=stream.recipe | {"logged": sorted({*stream.recipe.get("logged", ()), *named})})


def metric_specs(study: Study, folder: Path) -> dict[str, MetricSpec]:
    """The study's own metrics, by name."""
    specs = (
        MetricSpec(own.metric().name, locate(own.function, folder), own.higher_is_better, own.title or "")
        for own in study.own_metrics
    )
    return {spec.name: spec for spec in specs}


def _bundles(study: Study, stream: StreamSpec, entry: MethodEntry, folder: Path) -> Iterator[Bundle]:
    override = entry.per_stream.get(stream.name, StreamOverride())
    method = MethodSpec(
        entry.name,
        resolve_method(entry.method, folder),
        locate_nested(entry.params | override.params, folder),
        override.batch or entry.batch,
        declared_files(entry, folder),
        entry.decide,
        entry.threads,
    )
    labels, replicates = study.labellings(override.labels or entry.labels), entry.replicates or study.replicates
    rounds = [(tuple(labels), replicates)]
    for extra in study.extra_runs:
        if _covers(extra.streams, stream.name) and _covers(extra.methods, entry.name):
            if repeated := {spec for earlier, _ in rounds for spec in earlier} & set(extra.labels):
                raise UserError(f"extra_runs repeats {min(repeated)} for {entry.name} on {stream.name}. Remove it.")
            rounds.append((tuple(extra.labels), extra.replicates or replicates))
    search = _search(study, stream, entry, method, folder) if entry.tune else None
    yield Bundle(stream, method, tuple(rounds), study.seed, search=search, folder=_labelling_folder(study, folder))
    for sweep in study.sweeps:
        values = sweep.per_stream.get(stream.name, sweep.values)
        if sweep.method == entry.name and values and _covers(sweep.streams, stream.name):
            only = (tuple(study.labellings(sweep.labels) if sweep.labels else labels), sweep.replicates or replicates)
            swept = SweepSpec(
                sweep.name, sweep.parameter, tuple(locate_nested(values, folder)), locate_nested(sweep.params, folder)
            )
            yield Bundle(stream, method, (only,), study.seed, swept, search, _labelling_folder(study, folder))


def _labelling_folder(study: Study, folder: Path) -> str:
    """Empty unless a labelling is the user's own, so that moving any other study's file reruns nothing."""
    return short_path(folder.absolute()) if any(Labelling.parse(spec).is_own for spec in study.all_labellings()) else ""


def declared_files(entry: MethodEntry, folder: Path) -> tuple[str, ...]:
    """Every file under a method's `files`."""
    files = []
    for name in entry.files:
        path = folder / Path(name).expanduser()
        if not path.exists():
            raise UserError(
                f"{entry.name} declares {path}, which does not exist. Paths are relative to the study file."
            )
        files += [short_path(file) for file in sorted([path, *path.rglob("*")]) if file.is_file()]
    return tuple(files)


def _search(study: Study, stream: StreamSpec, entry: MethodEntry, method: MethodSpec, folder: Path) -> Search:
    if not stream.can_tune:
        raise UserError(
            f"{entry.name} is tuned, but the stream {stream.name!r} sets no rows aside for that. Give it "
            "`score_from: 0.1`: tuning then reads the first 10%, and no method is scored there."
        )
    name = study.tuning.metric
    return Search(
        stream.tuning_stream(),
        method.with_params(locate_nested(entry.tune_params, folder)),
        labels=(),
        seed=study.seed,
        space={
            parameter: locate_nested(law.model_dump(exclude_none=True), folder) for parameter, law in entry.tune.items()
        },
        trials=study.tuning.trials,
        oracle=study.tuning.oracle,
        objective=metric_specs(study, folder).get(name, MetricSpec(name)) if name else None,
        fading=study.fading,
        probabilities=entry.decide != "own" or name not in METRICS or METRICS[name].needs_probabilities,
        folder=_labelling_folder(study, folder),
    )


def _with_shared_searches(bundles: list[Bundle]) -> list[Bundle]:
    """Bundles that tune alike, such as a generator's streams, share one search over all their labellings."""
    wanted: dict[str, dict[str, None]] = {}
    for bundle in bundles:
        wanted.setdefault(repr(bundle.search), {}).update(dict.fromkeys(bundle.labels))
    return [
        replace(bundle, search=bundle.search and replace(bundle.search, labels=tuple(wanted[repr(bundle.search)])))
        for bundle in bundles
    ]


def _covers(names: list[str] | None, name: str) -> bool:
    return names is None or name in names


def check_selections(study: Study, folder: Path, labellings: set[str]) -> None:
    streams = [resolve_stream(entry, folder) for entry in study.streams]
    rows = [
        {"stream": stream.name, "labels": labels, **grouping_columns(stream.facts(), labels)}
        for stream in streams
        for labels in labellings
    ]
    limits = [*study.published.limits, *study.published.reasons] if study.published else []
    for part in [*(study.tables or []), *(study.figures or []), *study.ranking.sets, *limits, *study.claims]:
        for column, values in part.filters().items():
            known = {row[column] for row in rows}
            if stray := [value for value in values if known.isdisjoint(selected_values(column, [value]))]:
                raise UserError(f"In `where`: {unknown(column, stray[0], sorted(map(str, known)))}")
