"""One stream's part of a study's record: its runs' scores, and the series that figures need."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.evaluation.decisions import Rule
from driftstudy.evaluation.run import Run
from driftstudy.evaluation.scoring import (
    POINTS,
    constant_scores,
    over_replicates,
    period_scores,
    period_starts,
    pseudo_values,
    run_series,
    sample_rows,
    score,
    stretch_count,
)
from driftstudy.metrics.base import Metric
from driftstudy.streams.labelling import Labelling
from driftstudy.streams.stream import Stream


def score_stream(
    load: Callable[[int], Stream],
    replicates: int,
    runs: Iterable[tuple[dict[str, Any], Run, Rule]],
    metrics: Sequence[Metric],
    fading: float,
    sample_steps: Any,
) -> dict[str, Any]:
    """`load` gives each of the stream's `replicates`. A run comes with its identity and its decision rule."""

    @cache
    def truth(replicate: int) -> Stream:
        return replace(load(replicate), X=np.empty((0, 0)))

    first = load(0)
    sampled = sample_rows(first, sample_steps)
    first_rows, n_stretches = period_starts(first), stretch_count(first)
    rows, periods, stretches, constants, series = [], [], [], {}, defaultdict(list)
    digests: dict[str, set[str]] = defaultdict(set)
    for identity, run, decide in runs:
        stream, is_swept = truth(identity["replicate"] % replicates), "sweep" in identity
        scores = score(run, stream, metrics, fading, decide)
        rows.append(identity | scores.columns())
        if not (run.declined or Labelling.parse(identity["labels"]).is_active):
            digests[identity["labels"]].add(_label_digest(run, stream))
        if replicates == 1 and not is_swept:  # Else the replicates' fresh rows are the evidence.
            periods += [identity | period for period in period_scores(scores, first_rows)]
            stretches += [identity | stretch for stretch in pseudo_values(scores, n_stretches)]
        if identity["labels"] not in constants and not scores.declined:
            constants[identity["labels"]] = constant_scores(scores)
        key = tuple(identity.get(column, "") for column in ("labels", "method", "sweep", "setting"))
        drawn = sampled if identity["replicate"] == 0 and not is_swept else sampled[:0]
        for name, points in run_series(run, stream, scores, drawn).items():
            series[(*key, name)].append(points)
    curves = [
        [first.name, *key, name, positions.tolist(), values.tolist()]
        for (*key, measured), points in series.items()
        for name, (positions, values) in over_replicates(measured, points).items()
    ]
    facts = stream_facts(first) | {"period_starts": first_rows.tolist(), "constant_scores": constants}
    facts["label_digests"] = {labels: sorted(found) for labels, found in digests.items()}
    tables = {"scores": rows, "periods": periods, "stretches": stretches, "curves": curves}
    return {"stream": facts, **tables, "samples": _samples(first, sampled)}


def _label_digest(run: Run, stream: Stream) -> str:
    """Of the truth and of what was told when, by which a later study shows that it met the same labels."""
    told = run.tellings(stream.y)
    values = np.concatenate([[run.initial_rows], stream.y, told.rows, told.labels, told.at])
    return hashlib.sha256(values.astype("<i8").tobytes()).hexdigest()[:8]


def stream_facts(stream: Stream) -> dict[str, Any]:
    copied = ("name", "classes", "drifts", "batch", "score_from", "scaling", "note", "checksums", "dated", "too_young")
    counts = np.bincount(stream.y[stream.y != UNLABELLED], minlength=len(stream.classes))
    marks = np.unique(np.linspace(0, len(stream) - 1, POINTS).astype(int))
    dates = [[int(row), float(stream.times[row])] for row in marks] if stream.dated and stream.times is not None else []
    return {key: getattr(stream, key) for key in copied} | {
        "rows": len(stream),
        "features": stream.X.shape[1],
        "axes": stream.features[:2],
        "positive": stream.classes[stream.positive] if len(stream.classes) == 2 else None,
        "class_counts": dict(zip(stream.classes, counts.tolist(), strict=True)),
        "dates": dates,
    }


def _samples(stream: Stream, rows: Array) -> list[list[Any]]:
    return [[stream.name, int(row), *np.nan_to_num(stream.X[row, :2]).tolist(), int(stream.y[row])] for row in rows]
