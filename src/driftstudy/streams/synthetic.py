"""Streams made of a generator's concepts, one after another, with abrupt or gradual drift between them."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator as Random

from driftstudy.base.arrays import Array
from driftstudy.streams.concepts import GENERATORS, Generator
from driftstudy.streams.scaling import to_unit_range
from driftstudy.streams.stream import Stream


def concept_stream(
    generator: str,
    concepts: Sequence[int],
    seed: int,
    rows_per_concept: int | Sequence[int] = 4000,
    drift_width: int | Sequence[int] = 0,
) -> Stream:
    """Balanced classes, with every column scaled to [-1, 1] by the generator's fixed limits."""
    source, rng = GENERATORS[generator], np.random.default_rng(seed)
    ends = np.cumsum(np.broadcast_to(rows_per_concept, len(concepts)))
    segment = _segments(rng, ends, np.broadcast_to(drift_width, len(concepts) - 1))
    # A coin, where MOA alternates, so that the class cannot be read off the row number.
    y = rng.integers(0, 2, len(segment))
    raw = np.empty((len(y), len(source.inputs)))
    for index, concept in enumerate(concepts):
        for label in (0, 1):
            rows = (segment == index) & (y == label)
            raw[rows] = _draw_class(source, concept, label, int(rows.sum()), rng)
    y ^= rng.random(len(y)) < source.label_noise
    X, features, categories = _encode(source, source.perturb(rng, raw))
    drifts = tuple(int(end) for end in ends[:-1])
    return Stream(generator, X, y, ("0", "1"), features, categories, drifts=drifts, segment=segment)


def validation_stream(generator: str, seed: int) -> Stream:
    """A stream to tune on: three different concepts, with drifts of random position and width."""
    rng = np.random.default_rng(seed)
    concepts = rng.choice(GENERATORS[generator].n_concepts, 3, replace=False) + 1
    lengths, widths = rng.integers(1500, 2501, 3), rng.integers(1, 401, 2)
    return concept_stream(generator, concepts.tolist(), int(rng.integers(2**32)), lengths.tolist(), widths.tolist())


def _segments(rng: Random, ends: Array, widths: Array) -> Array:
    """Row t follows a boundary t0 with probability 1 / (1 + exp(-4 (t - t0) / width))."""
    time = np.arange(ends[-1])
    segment = np.zeros(len(time), dtype=np.int32)
    for index, (boundary, width) in enumerate(zip(ends[:-1], widths, strict=True)):
        # The same sigmoid through tanh, which cannot overflow at small widths.
        later = time >= boundary if width <= 1 else 0.5 + 0.5 * np.tanh(2 * (time - boundary) / width)
        segment[(rng.random(len(time)) < later) & (segment == index)] = index + 1
    return segment


def _draw_class(source: Generator, concept: int, label: int, count: int, rng: Random) -> Array:
    found, missing, size = [np.empty((0, len(source.inputs)))], count, 2 * count
    while missing > 0:
        raw = source.draw(rng, size)
        found.append(raw[source.classify(concept, raw) == label])
        missing -= len(found[-1])
        size = min(2 * size, 65_536)  # One Agrawal class covers only 0.23% of the inputs.
    return np.concatenate(found)[:count]


def _encode(source: Generator, raw: Array) -> tuple[Array, tuple[str, ...], tuple[tuple[int, int], ...]]:
    blocks, categories = [], []
    names: list[str] = []
    for spec, values in zip(source.inputs, raw.T, strict=True):
        if spec.unordered:
            levels = np.arange(int(spec.high) + 1)
            categories.append((len(names), len(names) + len(levels)))
            blocks.append(np.where(values[:, None] == levels, 1.0, -1.0))
            names += [f"{spec.name}={level}" for level in levels]
        else:
            blocks.append(to_unit_range(values[:, None], np.array(spec.low), np.array(spec.high)))
            names.append(spec.name)
    return np.hstack(blocks), tuple(names), tuple(categories)
