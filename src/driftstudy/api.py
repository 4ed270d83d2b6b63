"""The Python interface: read a stream, evaluate methods on it, and make a learner for live data."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import DataWarning, LearnerError, UserError
from driftstudy.base.seeds import Seeds
from driftstudy.drift.findings import Diagnosis
from driftstudy.evaluation.checks import Battery, CheckResult
from driftstudy.methods import loading
from driftstudy.methods.learner import Learner
from driftstudy.methods.logged import logged_columns
from driftstudy.metrics.base import FADING
from driftstudy.streams.io.schema import FittedSchema
from driftstudy.streams.io.sources import is_files, listed_streams
from driftstudy.streams.loading import configure
from driftstudy.streams.stream import Stream
from driftstudy.study.evaluate import Evaluation, find_method, find_stream, method_specs, with_logged
from driftstudy.study.schema.streams import reading_keys
from driftstudy.study.specs import MethodSpec, StreamSpec, named_metric

if TYPE_CHECKING:
    from driftstudy.evaluation.performance import Performance


def read_stream(source: Any, y: ArrayLike | None = None, **options: Any) -> Stream:
    """A stream from files or from data in memory.

    Args:
        source: A file, a folder, a pattern or a list of files; a catalogue name; a DataFrame or an array of rows; a
            River data set, or (dict, label) pairs.
        y: The labels, if `source` does not hold them. None or NaN is no label; -1 is a class like any other.
        options: A study file's keys for a stream, such as `target`, `time`, `ignore` and `name`.

    >>> stream = read_stream(pd.DataFrame({"load": [0.2, 0.9, 0.4, 0.7], "state": ["ok", "fault", "ok", "ok"]}))
    >>> len(stream), stream.features, stream.classes[stream.positive]
    (4, ('load',), 'fault')
    """
    return _read(source, y, True, options)


def diagnose(source: Any, y: ArrayLike | None = None, labelled: bool | None = None, **options: Any) -> Diagnosis:
    """Whether a stream has drifted: when, in which columns, and how severely.

    Args:
        source, y, options: As for `read_stream`. `source` may also be a `Stream`.
        labelled: False if there is no label column. By default the last column is the label if it holds classes.

    >>> load = np.random.default_rng(0).normal(size=2000) + np.repeat([0, 3], 1000)
    >>> [round(change.row, -2) for change in diagnose(pd.DataFrame({"load": load}), labelled=False).changes]
    [1000]
    """
    from driftstudy.drift.diagnosis import diagnose_stream

    return diagnose_stream(source if isinstance(source, Stream) else _read(source, y, labelled, options))


def monitor(
    log: Any,
    score: str | None = None,
    prediction: str | None = None,
    period: int | str | None = None,
    metric: str | None = None,
    *,
    threshold: float = 0.5,
    limit: float | None = None,
    **keys: Any,
) -> "Performance":
    """How good a production model has been in each period, estimated from whatever labels its log has.

    Args:
        log, keys: As `source` and `options` for `read_stream`.
        score: The column with the model's probability of the positive class.
        prediction: The column with its class. Without one, it flags a row whose score reaches `threshold`.
        period: A number of rows, or a duration such as "1d".
        metric: accuracy, precision, recall, f_score or cost. By default, the one that suits the log.
        limit: The worst acceptable value, which the result's `alert` is judged by.

    >>> log = pd.DataFrame({"risk": [0.9, 0.2, 0.7, 0.1] * 2, "label": [1, 0, 1, 0, 1, 0, 0, 0]})
    >>> monitor(log, score="risk", period=4).periods["estimate"].tolist()
    [100.0, 75.0]
    """
    from driftstudy.evaluation.performance import Answers

    columns = [column for column in (score, prediction) if column is not None]
    if not columns:
        raise UserError("Name the column that holds the model's answers: its `score`, or its `prediction`.")
    if not 0 < threshold < 1:
        raise UserError(f"The threshold must be above 0 and below 1, not {threshold}.")
    stream = _read(log, None, None, with_logged(keys, columns))
    return Answers.logged(stream, score, prediction, threshold).performance(period, metric, limit)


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

    >>> scores = evaluate("sine1", ["htnb", "majority"], "uniform:0.1")
    >>> scores.sort_values("accuracy")["method"].tolist()
    ['majority', 'htnb']
    """
    listed, specs = listed_streams(streams), _methods(methods)
    logged = logged_columns((spec.target, spec.params) for spec in specs)
    found = [_stream(s, "data" if len(listed) == 1 else f"data-{n}", logged) for n, s in enumerate(listed, start=1)]
    chosen = list(map(named_metric, [metrics] if isinstance(metrics, str) or callable(metrics) else metrics))
    evaluation = Evaluation(
        found,
        specs,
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
        if result.task.preparation.caveat:
            cautions.append(f"{result.spec.stream.name}: {result.task.preparation.caveat}.")
    for caution in dict.fromkeys(cautions):
        warnings.warn(caution, DataWarning, stacklevel=2)
    return pd.DataFrame([{key: np.nan if cell is None else cell for key, cell in row.items()} for row in rows])


def make_learner(method: Any, n_classes: int, n_features: int, seed: int = 0, **params: Any) -> Learner:
    """A bare learner, which takes arrays and class codes and does no scaling. For raw rows, and to save, use `train`.

    >>> learner = make_learner("majority", n_classes=2, n_features=1)
    >>> learner.learn(np.zeros((3, 1)), np.array([1, 1, UNLABELLED]))
    >>> learner.predict(np.zeros((2, 1))).tolist()
    [1, 1]
    """
    categories = params.pop("categories", ())
    return loading.make_learner(
        find_method(method), params, n_classes=n_classes, n_features=n_features, seed=seed, categories=categories
    )


def check(method: Any, **params: Any) -> list[CheckResult]:
    """The outcome of each check in the battery, which every learner should pass.

    >>> [outcome.check for outcome in check("majority") if not outcome.passed]
    []
    """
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
    _, stream = FittedSchema.fit(source, y, name=options.get("name", "data"), labelled=labelled, **keys)
    return configure(stream, **common)


def _stream(stream: Any, name: str, logged: list[str]) -> Stream | StreamSpec:
    """`name` is for data that have none of their own."""
    if isinstance(stream, Stream):
        return stream
    if isinstance(stream, Mapping) and "file" in stream and not is_files(stream["file"]):
        keys = with_logged({"name": name, **stream}, logged)
        return read_stream(keys.pop("file"), **keys)
    if isinstance(stream, str | Mapping):
        return find_stream(stream)
    if is_files(stream):
        return find_stream({"file": stream})
    return read_stream(stream, **with_logged({"name": name}, logged))


def _methods(methods: Any) -> list[MethodSpec]:
    if loading.is_method(methods):
        return method_specs([methods], {})
    if not isinstance(methods, Mapping):
        return method_specs(list(methods), {})
    pairs = {name: entry if isinstance(entry, tuple) else (entry, {}) for name, entry in methods.items()}
    return [MethodSpec(name, find_method(method), params) for name, (method, params) in pairs.items()]
