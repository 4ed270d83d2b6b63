"""Rerunning a random sample of an archive's scores, to see that today's code still gives them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from driftstudy.base.errors import UserError
from driftstudy.base.validation import validated
from driftstudy.evaluation.scoring import score
from driftstudy.metrics.registry import DEFAULT_METRIC, METRICS
from driftstudy.reporting.csv_files import read_csv
from driftstudy.reporting.layout import read_provenance
from driftstudy.study.execution import execute, prepare
from driftstudy.study.expansion import expand, stream_specs
from driftstudy.study.locations import find_archive
from driftstudy.study.schema.files import read_keys
from driftstudy.study.schema.study import Study
from driftstudy.study.specs import RunSpec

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
    """Uses the study as it was archived, with its tuned values. Streams whose data are absent are not drawn."""
    archive = find_archive(read_keys(study_file).get("name", study_file.stem))
    study = validated(Study, read_provenance(archive)["study"], f"The study in {archive}")
    streams = [stream for stream in stream_specs(study, study_file.parent) if not stream.unavailable_file()]
    bundles = {(b.stream.name, b.method.name): b for b in expand(study, streams, study_file.parent) if not b.sweep}
    scores = read_csv(archive / "scores.csv").dropna(subset=DEFAULT_METRIC)
    scores = scores[
        scores["stream"].isin([stream.name for stream in streams]) & scores["method"].isin(methods or scores["method"])
    ]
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


def _rerun(spec: RunSpec, fading: float) -> float:
    task = prepare(spec)
    scores = score(execute(spec, task), task.stream, [METRICS[DEFAULT_METRIC]], fading, spec.method.decide, False)
    return float("nan") if (value := scores.values[DEFAULT_METRIC]) is None else value
