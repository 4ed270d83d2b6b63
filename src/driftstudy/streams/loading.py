"""From a stream's recipe, which is plain data, to the stream."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError, unknown
from driftstudy.metrics.balance import rare_class
from driftstudy.streams.preprocessing import to_unit_range
from driftstudy.streams.stream import COSTS, SCALINGS, Stream, class_code

COMMON_KEYS = ("batch", "score_from", "positive", "scaling", "rows", "drifts", "score_until", "costs", "detect_within")
SHARED_KEYS = ("positive", "costs")  # These are common, but a file's columns cannot be read without them.


def kind_of(recipe: Mapping[str, Any]) -> str:
    return next(kind for kind in _MAKE if kind in recipe)


def is_random(recipe: Mapping[str, Any]) -> bool:
    """Whether each replicate draws new rows."""
    return "generator" in recipe or "validation" in recipe


def own_keys(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """The keys for whatever makes the rows. A generator may need to know `rows`, too."""
    kind = kind_of(recipe)
    others = {kind, *COMMON_KEYS} - set({"generator": ("rows",), "file": SHARED_KEYS}.get(kind, ()))
    return {key: value for key, value in recipe.items() if key not in others}


def load_stream(name: str, recipe: Mapping[str, Any], seed: int) -> Stream:
    kind = kind_of(recipe)
    stream = _MAKE[kind](recipe[kind], seed, own_keys(recipe))
    return configure(replace(stream, name=name), **{key: recipe[key] for key in COMMON_KEYS if key in recipe})


def configure(
    stream: Stream,
    batch: int | str | None = None,
    score_from: float = 0,
    positive: str | None = None,
    scaling: str | None = None,
    rows: int | None = None,
    drifts: Sequence[int] | None = None,
    score_until: float | str | None = None,
    costs: Mapping[str, float | str] | None = None,
    detect_within: int | None = None,
) -> Stream:
    """Apply the settings that every kind of stream has.

    Below 1, `score_from` and `score_until` are shares of the rows that are kept.

    >>> stream = Stream("s", np.zeros((10, 1)), np.arange(10) % 2, ("a", "b"))
    >>> stream = configure(stream, score_from=0.2, score_until=0.9)
    >>> stream.score_from, stream.score_until
    (2, 8)
    """
    if score_from < 0 or (isinstance(batch, int) and batch < 1):
        raise UserError("score_from cannot be negative, and a batch needs at least one row.")
    if scaling not in (None, *SCALINGS):
        raise unknown("scaling", scaling, SCALINGS)
    if costs is not None and stream.costs is None:
        stream = replace(stream, costs=_costs(stream, costs))
    if scaling == "range":
        stream, scaling = replace(stream, X=to_unit_range(stream.X)), "none"
    if positive is not None:
        stream = replace(stream, positive=class_code(stream.classes, positive, f"positive class of {stream.name!r}:"))
    if drifts is not None:
        # A generator that made just `rows` rows might have gone on to a later drift.
        if max(drifts, default=0) >= len(stream) and len(stream) != rows:
            raise UserError(
                f"The stream {stream.name!r} has {len(stream):,} rows, so it cannot drift at row {max(drifts):,}. "
                "`drifts` are row numbers from 0, in time order."
            )
        stream = replace(stream, drifts=tuple(sorted(set(drifts))), drift_widths=(0,) * len(set(drifts)))
    if rows is not None:
        stream = stream.head(rows)
    first = round(score_from * len(stream)) if score_from < 1 else int(score_from)
    if score_until is not None:
        stream = replace(stream, score_until=_last_scored(stream, first, score_until), too_young=0)
    return replace(
        stream,
        X=np.ascontiguousarray(stream.X, dtype=np.float64),
        y=np.ascontiguousarray(stream.y, dtype=np.int64),
        batch=batch or stream.batch,
        score_from=first,
        scaling=scaling or stream.scaling,
        detect_within=detect_within or stream.detect_within,
    )


def _last_scored(stream: Stream, first: int, score_until: float | str) -> int | None:
    if isinstance(score_until, str):
        return None
    last = round(score_until * len(stream)) - 1 if score_until < 1 else int(score_until)
    if last < first:
        raise UserError(
            f"The stream {stream.name!r} is scored from row {first:,}, so `score_until` cannot be row {last:,}."
        )
    return last if last < len(stream) - 1 else None


def _costs(stream: Stream, costs: Mapping[str, float | str]) -> Array:
    """For a stream that is not read from a file, whose only columns are its features."""
    if len(stream.classes) != 2:
        raise UserError(f"`costs` need two classes, and the stream {stream.name!r} has {len(stream.classes)}.")
    numbers = {column.name: stream.X[:, column.start] for column in stream.columns if column.levels is None}
    amounts = np.empty((len(stream), len(COSTS)))
    for position, cost in enumerate(costs[kind] for kind in COSTS):
        if isinstance(cost, str) and cost not in numbers:
            raise unknown("costs column", cost, numbers)
        amounts[:, position] = numbers[cost] if isinstance(cost, str) else cost
        if not (amounts[:, position] >= 0).all():
            raise UserError(f"The cost {cost!r} of the stream {stream.name!r} is missing or negative in some rows.")
    return amounts


# Each imports only its own code, which is then all that the stream depends on.
def _generated(generator: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.generators.registry import build, generate

    stream = generate(generator, seed, **keys)
    if not keys.get("class_shares"):
        return stream
    # By the shares that were asked for, so that every replicate has the same positive class.
    shares = np.array(build(generator, keys).listed_shares())
    rare = rare_class((shares / shares.sum(axis=1, keepdims=True)).mean(axis=0).tolist())
    return replace(stream, positive=1 if rare is None else rare)


def _validation(generator: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.generators.registry import generator_class

    return generator_class(generator).validation_stream(seed, **keys)


def _public(loader: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.public import public_stream

    return public_stream(loader, **keys)


def _file(file: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.io.files import stream_name
    from driftstudy.streams.io.schema import FittedSchema

    return FittedSchema.fit(file, name=Path(file).name if isinstance(file, str) else stream_name(file), **keys)[1]


_MAKE = {"generator": _generated, "validation": _validation, "public": _public, "file": _file}
