"""From a stream's recipe, which is plain data, to the stream."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from driftstudy.base.errors import UserError, unknown
from driftstudy.streams.preprocessing import to_unit_range
from driftstudy.streams.stream import SCALINGS, Stream

COMMON_KEYS = ("batch", "score_from", "positive", "scaling", "rows", "drifts")


def kind_of(recipe: Mapping[str, Any]) -> str:
    return next(kind for kind in _MAKE if kind in recipe)


def is_random(recipe: Mapping[str, Any]) -> bool:
    """Whether each replicate draws new rows."""
    return "generator" in recipe or "validation" in recipe


def own_keys(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """The keys for whatever makes the rows. A generator may need to know `rows`, too."""
    kind = kind_of(recipe)
    others = {kind, *COMMON_KEYS} - ({"rows"} if kind == "generator" else set())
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
) -> Stream:
    """Apply the settings that every kind of stream has. `score_from` below 1 is a share of the rows that are kept."""
    if score_from < 0 or (isinstance(batch, int) and batch < 1):
        raise UserError("score_from cannot be negative, and a batch needs at least one row.")
    if scaling not in (None, *SCALINGS):
        raise unknown("scaling", scaling, SCALINGS)
    if scaling == "range":
        stream, scaling = replace(stream, X=to_unit_range(stream.X)), "none"
    if positive is not None:
        folded = [name.casefold() for name in stream.classes]
        if str(positive).casefold() not in folded:
            raise unknown(f"positive class of {stream.name!r}:", positive, stream.classes)
        stream = replace(stream, positive=folded.index(str(positive).casefold()))
    if drifts is not None:
        # A generator that made just `rows` rows might have gone on to a later drift.
        if max(drifts, default=0) >= len(stream) and len(stream) != rows:
            raise UserError(
                f"The stream {stream.name!r} has {len(stream):,} rows, so it cannot drift at row {max(drifts):,}. "
                "`drifts` are row numbers from 0, in time order."
            )
        stream = replace(stream, drifts=tuple(sorted(set(drifts))))
    if rows is not None:
        stream = stream.head(rows)
    return replace(
        stream,
        X=np.ascontiguousarray(stream.X, dtype=np.float64),
        y=np.ascontiguousarray(stream.y, dtype=np.int64),
        batch=batch or stream.batch,
        score_from=round(score_from * len(stream)) if score_from < 1 else int(score_from),
        scaling=scaling or stream.scaling,
    )


# Each imports only its own code, which is then all that the stream depends on.
def _generated(generator: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.generators.registry import generate

    return generate(generator, seed, **keys)


def _validation(generator: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.generators.registry import generator_class

    return generator_class(generator).validation_stream(seed, **keys)


def _public(loader: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.public.loading import public_stream

    return public_stream(loader, **keys)


def _file(file: str, seed: int, keys: dict[str, Any]) -> Stream:
    from driftstudy.streams.io.features import file_stream

    return file_stream(file, **keys)


_MAKE = {"generator": _generated, "validation": _validation, "public": _public, "file": _file}
