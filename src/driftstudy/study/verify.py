"""Rerunning a random sample of an archive's scores, to see that today's code still gives them."""

import json
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from driftstudy.base.errors import UserError, unknown
from driftstudy.evaluation.scoring import score
from driftstudy.methods.registry import lacks
from driftstudy.metrics.registry import DEFAULT_METRIC, METRICS
from driftstudy.reporting.csv_files import read_csv
from driftstudy.reporting.layout import read_provenance
from driftstudy.streams.io.files import files_by_key
from driftstudy.study.execution import execute, prepare
from driftstudy.study.expansion import declared_files, expand, stream_specs
from driftstudy.study.locations import find_archive
from driftstudy.study.overwrite import recorded_study
from driftstudy.study.schema.files import read_keys
from driftstudy.study.schema.methods import MethodEntry
from driftstudy.study.schema.streams import StreamEntry
from driftstudy.study.schema.study import Study
from driftstudy.study.specs import Bundle, RunSpec, resolve_stream

TOLERANCE = 0.5  # Between machines. A score whose replicates range wider than CHAOTIC may fall anywhere in that range.
CHAOTIC = 1.0


@dataclass(frozen=True)
class Recheck:
    stream: str
    labels: str
    method: str
    replicate: int
    archived: float
    rerun: float
    agrees: bool


def recheck(study_file: Path, count: int, seed: int | None, methods: list[str]) -> Iterator[Recheck]:
    """Uses the study as it was archived, with its tuned values. What cannot run here is named, and is not drawn."""
    archive, base = find_archive(read_keys(study_file).get("name", study_file.stem)), study_file.parent
    study = recorded_study(read_provenance(archive)).own_part()
    bundles = {(b.stream.name, b.method.name): b for b in _runnable(study, base, methods) if not b.sweep}
    scores = read_csv(archive / "scores.csv").dropna(subset=DEFAULT_METRIC)
    scores = scores.loc[[key in bundles for key in zip(scores["stream"], scores["method"], strict=True)]]
    if scores.empty:
        raise UserError(f"{archive} has no score to rerun for these methods and the data at hand.")
    tuned = read_csv(archive / "tuning.csv").set_index(["tuned_on", "labels", "method"])["chosen"].to_dict()
    ranges = scores.groupby(["stream", "labels", "method"])[DEFAULT_METRIC].agg(["min", "max"])
    for row in scores.sample(min(count, len(scores)), random_state=seed).to_dict("records"):
        key = row["stream"], row["labels"], row["method"]
        bundle, replicate, archived = bundles[row["stream"], row["method"]], int(row["replicate"]), row[DEFAULT_METRIC]
        chosen = json.loads(tuned[bundle.search.stream.name, *key[1:]]) if bundle.search else {}
        spec = RunSpec(bundle.stream, row["labels"], replicate, bundle.method.with_params(chosen), study.seed)
        value, (low, high) = _rerun(spec, study.fading), ranges.loc[key]
        agrees = abs(value - archived) <= TOLERANCE or (high - low > CHAOTIC and low <= value <= high)
        yield Recheck(*key, replicate, archived, value, bool(agrees))


def _runnable(study: Study, base: Path, chosen: list[str]) -> list[Bundle]:
    """The runs of the `chosen` methods, or of all, that have their data and libraries here."""
    names = [method.name for method in study.methods]
    if stray := [name for name in chosen if name not in names]:
        raise unknown("method", stray[0], names)
    streams = [stream for stream in study.streams if _has_data(stream, base)]
    methods = [method for method in study.methods if method.name in (chosen or names) and _can_run(method, base)]
    absent = [stream.name for stream in study.streams if stream not in streams]
    absent += [name for name in chosen or names if name not in [method.name for method in methods]]
    if absent:
        warnings.warn(f"not rerun, for want of their data or libraries: {', '.join(absent)}.", stacklevel=2)
    specs = stream_specs(study.model_copy(update={"streams": streams}), base)  # Which knows of every logged column.
    return expand(study.model_copy(update={"methods": methods}), specs, base)


def _has_data(stream: StreamEntry, base: Path) -> bool:
    try:
        files_by_key(stream.recipe(), base)
    except UserError:
        return False
    return not resolve_stream(stream, base).unavailable_file()


def _can_run(method: MethodEntry, base: Path) -> bool:
    try:
        declared_files(method, base)
    except UserError:
        return False
    return not lacks(method.method)


def _rerun(spec: RunSpec, fading: float) -> float:
    task = prepare(spec)
    scores = score(execute(spec, task), task.stream, [METRICS[DEFAULT_METRIC]], fading, spec.method.decide, False)
    value = scores.values[DEFAULT_METRIC]
    return float("nan") if value is None else value
