"""The Python interface: read a stream, evaluate methods on it, and make a learner for live data."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import LearnerError, UserError
from driftstudy.base.seeds import Seeds
from driftstudy.drift.findings import Diagnosis
from driftstudy.evaluation.checks import Battery, Outcome
from driftstudy.methods import loading
from driftstudy.methods.learner import Learner
from driftstudy.metrics.base import FADING
from driftstudy.streams.io.dataset import read_dataset
from driftstudy.streams.io.features import DataWarning, encode
from driftstudy.streams.io.memory import is_files, listed_streams
from driftstudy.streams.loading import configure
from driftstudy.streams.stream import Stream
from driftstudy.study.evaluate import Evaluation, find_method, find_stream, method_specs
from driftstudy.study.schema.streams import reading_keys
from driftstudy.study.specs import MethodSpec, StreamSpec, named_metric


def read_stream(source: Any, y: ArrayLike | None = None, **options: Any) -> Stream:
    """A stream from files or from data in memory.

    Args:
        source: A file, a folder, a pattern or a list of files; a catalogue name; a DataFrame or an array of rows; a
            River data set, or (dict, label) pairs.
        y: The labels, if `source` does not hold them. None or NaN is no label; -1 is a class like any other.
        options: A study file's keys for a stream, such as `target`, `time`, `ignore` and `name`.
    """
    return _read(source, y, True, options)


def diagnose(source: Any, y: ArrayLike | None = None, labelled: bool | None = None, **options: Any) -> Diagnosis:
    """Whether a stream has drifted: when, in which columns, and how severely.

    Args:
        source, y, options: As for `read_stream`. `source` may also be a `Stream`.
        labelled: False if there is no label column. By default the last column is the label if it holds classes.
    """
    from driftstudy.drift.diagnosis import diagnose_stream

    return diagnose_stream(source if isinstance(source, Stream) else _read(source, y, labelled, options))


def evaluate(
    streams: Any,
    methods: Any,
    labels: str | Sequence[str] = "given",
    *,
    replicates: int = 1,
    seed: int = 1,
    batch: int | str | None = None,
    fading: float = FADING,
    decide: str | float = "own",
    metrics: Any = (),
) -> pd.DataFrame:
    """A row of scores per stream, labelling, method and replicate, with the columns of scores.csv.

    Args:
        streams: One or a list of: a `Stream`, anything that `read_stream` takes, or a study file's entry for a stream.
        methods: One or a list of: a built-in name, "module:Class", a class, an object, or a function that makes one.
            To name them or set parameters, give a mapping such as {"small": ("osnn", {"centres": 20})}.
        labels: Labellings, such as "uniform:0.1" or "initial:400+delay:50".
        decide: How probabilities become classes: "own", "balanced", "alerts:0.01", "cost", or a threshold.
        metrics: Your own, as functions or "file.py:function". The built-in ones are always there.
    """
    listed = listed_streams(streams)
    found = [_stream(s, "data" if len(listed) == 1 else f"data-{n}") for n, s in enumerate(listed, start=1)]
    chosen = list(map(named_metric, [metrics] if isinstance(metrics, str) or callable(metrics) else metrics))
    evaluation = Evaluation(
        found,
        _methods(methods),
        [labels] if isinstance(labels, str) else list(labels),
        chosen,
        replicates=replicates,
        seed=seed,
        batch=batch,
        fading=fading,
        decide=decide,
    )
    rows, cautions = [], evaluation.warnings()
    for result in evaluation.results():
        if isinstance(result, LearnerError):
            raise result
        rows.append(result.row)
        if caveat := result.task.preparation.caveat:
            cautions.append(f"{result.spec.stream.name}: {caveat}.")
    for caution in dict.fromkeys(cautions):
        warnings.warn(caution, DataWarning, stacklevel=2)
    return pd.DataFrame([{key: np.nan if cell is None else cell for key, cell in row.items()} for row in rows])


def make_learner(method: Any, n_classes: int, n_features: int, seed: int = 0, **params: Any) -> Learner:
    """A learner for live data: call `predict` and `learn` in turn, and pickle it at any time. It does no scaling."""
    categories = params.pop("categories", ())
    return loading.make_learner(
        find_method(method), params, n_classes=n_classes, n_features=n_features, seed=seed, categories=categories
    )


def check(method: Any, **params: Any) -> list[Outcome]:
    """The outcome of each check in the battery."""
    return list(Battery(find_method(method), params).outcomes())


def _read(source: Any, y: ArrayLike | None, labelled: bool | None, options: dict[str, Any]) -> Stream:
    if is_files(source):
        if y is not None:
            raise UserError("A file holds its own labels. Name their column with `target`, and leave y out.")
        found = find_stream(source if isinstance(source, str) else {"file": source}, **options)
        if "file" in found.recipe:
            found = replace(found, recipe=found.recipe | {"labelled": labelled})
        stream = replace(found.load(Seeds(1, found.seed_name, 0).rows), seed_name=found.seed_name)
        return replace(stream, y=np.full(len(stream), UNLABELLED)) if labelled is False else stream
    keys, common = reading_keys("read_stream", options)
    return configure(encode(read_dataset(source, y, labelled=labelled, **keys), options.get("name", "data")), **common)


def _stream(stream: Any, name: str) -> Stream | StreamSpec:
    """`name` is for data that have none of their own."""
    if isinstance(stream, Stream):
        return stream
    if isinstance(stream, Mapping) and "file" in stream and not is_files(stream["file"]):
        return read_stream(stream["file"], **{"name": name} | {k: v for k, v in stream.items() if k != "file"})
    if isinstance(stream, str | Mapping):
        return find_stream(stream)
    return find_stream({"file": stream}) if is_files(stream) else read_stream(stream, name=name)


def _methods(methods: Any) -> list[MethodSpec]:
    if loading.is_method(methods):
        return method_specs([methods], {})
    if not isinstance(methods, Mapping):
        return method_specs(list(methods), {})
    pairs = {name: entry if isinstance(entry, tuple) else (entry, {}) for name, entry in methods.items()}
    return [MethodSpec(name, find_method(method), params) for name, (method, params) in pairs.items()]
