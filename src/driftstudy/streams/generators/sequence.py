"""Generators whose streams are concepts, one after another, with abrupt or gradual drift between them."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.random import Generator as Random
from pydantic import Field, model_validator

from driftstudy.base.arrays import Array
from driftstudy.base.validation import Count
from driftstudy.streams.generators.base import Generator, Whole, numbered, one_message
from driftstudy.streams.preprocessing import to_unit_range
from driftstudy.streams.stream import Stream


@dataclass(frozen=True)
class Input:
    """A raw input and its fixed limits. An unordered one takes the whole numbers from `low` to `high`."""

    name: str
    low: float
    high: float
    unordered: bool = False


class ConceptSequence(Generator):
    """Every column is scaled to [-1, 1] by the generator's fixed limits."""

    shares_validation = True
    inputs: ClassVar[tuple[Input, ...]]
    all_concepts: ClassVar[range]

    concepts: Annotated[list[int], Field(max_length=10_000)] = Field(default_factory=list)
    rows_per_concept: Annotated[Count | list[Count], one_message("a number of rows, or one for each concept")] = 4000
    drift_width: Annotated[Whole | list[Whole], one_message("a number of rows, or one for each drift")] = 0

    @abstractmethod
    def draw_class(self, concept: int, label: int, count: int, rng: Random) -> Array:
        """Raw inputs of one class under one concept."""

    def perturb(self, rng: Random, raw: Array) -> Array:
        return raw

    def n_classes(self) -> int:
        return 2

    def make(self, seed: int) -> Stream:
        rng, classes = np.random.default_rng(seed), self.n_classes()
        ends = np.cumsum(self._lengths())
        segment = _segments(rng, ends, np.broadcast_to(self.drift_width, len(ends) - 1))
        # Drawn, where MOA alternates, so that the class cannot be read off the row number.
        y = self.draw_classes(rng, len(segment), classes)
        raw = np.empty((len(y), len(self.inputs)))
        for index, concept in enumerate(self.concepts):
            for label in range(classes):
                rows = (segment == index) & (y == label)
                raw[rows] = self.draw_class(concept, label, int(rows.sum()), rng)
        y = self.add_noise(rng, y, classes)
        X, features, categories = _encode(self.inputs, self.perturb(rng, raw))
        drifts = tuple(int(end) for end in ends[:-1])
        return Stream(self.title, X, y, numbered("", classes, 0), features, categories, drifts=drifts, segment=segment)

    @classmethod
    def validation_stream(cls, seed: int, **keys: Any) -> Stream:
        """Three different concepts, with drifts of random position and width."""
        rng = np.random.default_rng(seed)
        concepts = rng.choice(cls.all_concepts, 3, replace=False).tolist()
        lengths, widths = rng.integers(1500, 2501, 3).tolist(), rng.integers(1, 401, 2).tolist()
        return cls(concepts=concepts, rows_per_concept=lengths, drift_width=widths, **keys).make(
            int(rng.integers(2**32))
        )

    def shape(self) -> tuple[int, int]:
        return sum(self._lengths()), sum(int(spec.high) + 1 if spec.unordered else 1 for spec in self.inputs)

    def drift(self) -> str:
        return "gradual" if np.max(self.drift_width, initial=0) > 1 else "abrupt"

    def _lengths(self) -> list[int]:
        lengths = self.rows_per_concept
        return lengths if isinstance(lengths, list) else [lengths] * len(self.concepts)

    @model_validator(mode="after")
    def _check_concepts(self) -> Self:
        known = self.all_concepts
        if not self.concepts or not set(self.concepts) <= set(known):
            raise ValueError(f"list its concepts, each from {known[0]} to {known[-1]}, such as `concepts: [1, 2]`")
        for key, count in (("rows_per_concept", len(self.concepts)), ("drift_width", len(self.concepts) - 1)):
            if isinstance(value := getattr(self, key), list) and len(value) != count:
                raise ValueError(f"{key} is one number, or a list of {count}")
        return self


class RuleSequence(ConceptSequence):
    """Each concept is a rule that gives the class of the inputs, whose distribution never changes."""

    severity = "shared"

    @staticmethod
    @abstractmethod
    def draw(rng: Random, count: int) -> Array: ...

    @staticmethod
    @abstractmethod
    def classify(concept: int, raw: Array) -> Array: ...

    def draw_class(self, concept: int, label: int, count: int, rng: Random) -> Array:
        found, missing, size = [np.empty((0, len(self.inputs)))], count, 2 * count
        while missing > 0:
            raw = self.draw(rng, size)
            found.append(raw[self.classify(concept, raw) == label])
            missing -= len(found[-1])
            size = min(2 * size, 65_536)  # One Agrawal class covers only 0.23% of the inputs.
        return np.concatenate(found)[:count]

    @classmethod
    def concept_labels(cls, seed: int, draws: int, **keys: Any) -> dict[int, Array]:
        raw = cls.draw(np.random.default_rng(seed), draws)
        return {concept: cls.classify(concept, raw) for concept in cls.all_concepts}


def _segments(rng: Random, ends: Array, widths: Array) -> Array:
    """Row t follows a boundary t0 with probability 1 / (1 + exp(-4 (t - t0) / width))."""
    time = np.arange(ends[-1])
    segment = np.zeros(len(time), dtype=np.int32)
    for index, (boundary, width) in enumerate(zip(ends[:-1], widths, strict=True)):
        # The same sigmoid through tanh, which cannot overflow at small widths.
        later = time >= boundary if width <= 1 else 0.5 + 0.5 * np.tanh(2 * (time - boundary) / width)
        segment[(rng.random(len(time)) < later) & (segment == index)] = index + 1
    return segment


def _encode(inputs: tuple[Input, ...], raw: Array) -> tuple[Array, tuple[str, ...], tuple[tuple[int, int], ...]]:
    blocks, categories = [], []
    names: list[str] = []
    for spec, values in zip(inputs, raw.T, strict=True):
        if spec.unordered:
            levels = np.arange(int(spec.high) + 1)
            categories.append((len(names), len(names) + len(levels)))
            blocks.append(np.where(values[:, None] == levels, 1.0, -1.0))
            names += [f"{spec.name}={level}" for level in levels]
        else:
            blocks.append(to_unit_range(values[:, None], np.array(spec.low), np.array(spec.high)))
            names.append(spec.name)
    return np.hstack(blocks), tuple(names), tuple(categories)
