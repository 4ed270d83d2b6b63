"""Generators whose streams are concepts, one after another, with abrupt or gradual drift between them."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.random import Generator as Random
from pydantic import Field, model_validator

from driftstudy.base.arrays import Array
from driftstudy.base.validation import Count
from driftstudy.streams.generators.base import Generator, Probability, Whole, numbered, one_message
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
        widths = np.broadcast_to(self.drift_width, len(ends) - 1)
        segment = _segments(rng, ends, widths)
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
        stream = Stream(
            self.title, X, y, numbered("", classes, 0), features, categories, drifts=drifts, segment=segment
        )
        if self.shares_drift() and not drifts:  # One concept, but not a stream that never changes.
            return stream
        return replace(stream, drift_widths=tuple(widths.tolist()))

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


class Sine(RuleSequence):
    """As MOA 2018.6 defines it. Only the first two of its four inputs matter."""

    title = "Sine"
    inputs = tuple(Input(f"x{i}", 0, 1) for i in (1, 2, 3, 4))
    all_concepts = range(1, 5)

    @staticmethod
    def draw(rng: Random, count: int) -> Array:
        return rng.random((count, 4))

    @staticmethod
    def classify(concept: int, raw: Array) -> Array:
        x1, x2 = raw[:, 0], raw[:, 1]
        boundary = np.sin(x1) if concept <= 2 else 0.5 + 0.3 * np.sin(3 * np.pi * x1)
        return (x2 >= boundary) if concept % 2 else (x2 < boundary)


class Sea(RuleSequence):
    """As MOA 2018.6 defines it, with Chiu and Minku's fifth threshold."""

    title = "SEA"
    inputs = tuple(Input(f"x{i}", 0, 10) for i in (1, 2, 3))
    all_concepts = range(1, 6)

    label_noise: Probability = 0.1

    @staticmethod
    def draw(rng: Random, count: int) -> Array:
        return 10 * rng.random((count, 3))

    @staticmethod
    def classify(concept: int, raw: Array) -> Array:
        return raw[:, 0] + raw[:, 1] > (8, 9, 7, 9.5, 4)[concept - 1]


class Stagger(RuleSequence):
    """As MOA 2018.6 defines it."""

    title = "STAGGER"
    inputs = (Input("size", 0, 2), Input("colour", 0, 2, unordered=True), Input("shape", 0, 2, unordered=True))
    all_concepts = range(1, 4)

    @staticmethod
    def draw(rng: Random, count: int) -> Array:
        return rng.integers(0, 3, (count, 3)).astype(float)

    @staticmethod
    def classify(concept: int, raw: Array) -> Array:
        size, colour, shape = raw.T
        small, red, green, circle = size == 0, colour == 0, colour == 2, shape == 0
        return (small & red, green | circle, ~small)[concept - 1]


class Agrawal(RuleSequence):
    """As MOA 2018.6 defines it."""

    title = "Agrawal"
    inputs = (
        Input("salary", 20, 150),
        Input("commission", 0, 75),
        Input("age", 20, 80),
        Input("elevel", 0, 4),
        Input("car", 0, 19, unordered=True),
        Input("zipcode", 0, 8, unordered=True),
        Input("hvalue", 0, 135),
        Input("hyears", 1, 30),
        Input("loan", 0, 500),
    )
    all_concepts = range(1, 11)

    @staticmethod
    def draw(rng: Random, count: int) -> Array:
        """Money is in thousands."""
        salary = rng.uniform(20, 150, count)
        commission = np.where(salary >= 75, 0.0, rng.uniform(10, 75, count))
        limits = ((20, 80), (0, 4), (0, 19), (0, 8))
        age, elevel, car, zipcode = (rng.integers(low, high + 1, count) for low, high in limits)
        hvalue = (9 - zipcode) * 100 * rng.uniform(0.5, 1.5, count)
        hyears, loan = rng.integers(1, 31, count), rng.uniform(0, 500, count)
        return np.array([salary, commission, age, elevel, car, zipcode, hvalue, hyears, loan]).T

    @staticmethod
    def classify(concept: int, raw: Array) -> Array:
        salary, commission, age, elevel, _, _, hvalue, hyears, loan = raw.T

        def by_age(values: Array, *ranges: tuple[int, int]) -> Array:
            young, middle, old = ((low <= values) & (values <= high) for low, high in ranges)
            return np.where(age < 40, young, np.where(age < 60, middle, old))

        def earns(pay: Array) -> Array:
            return by_age(pay, (50, 100), (75, 125), (25, 75))

        def educated() -> Array:
            return by_age(elevel, (0, 1), (1, 3), (2, 4))

        income = 2 * (salary + commission) / 3
        class_zero: dict[int, Callable[[], Array]] = {
            1: lambda: (age < 40) | (age >= 60),
            2: lambda: earns(salary),
            3: educated,
            4: lambda: np.where(educated(), by_age(salary, (25, 75), (50, 100), (50, 100)), earns(salary)),
            5: lambda: np.where(
                earns(salary),
                by_age(loan, (100, 300), (200, 400), (300, 500)),
                by_age(loan, (200, 400), (300, 500), (100, 300)),
            ),
            6: lambda: earns(salary + commission),
            7: lambda: income - loan / 5 - 20 > 0,
            8: lambda: income - 5 * elevel - 20 > 0,
            9: lambda: income - 5 * elevel - loan / 5 - 10 > 0,
            10: lambda: income - 5 * elevel + hvalue * np.maximum(hyears - 20, 0) / 50 - 10 > 0,
        }
        return ~class_zero[concept]()

    def perturb(self, rng: Random, raw: Array) -> Array:
        salary, commission, age, elevel, car, zipcode, hvalue, hyears, loan = raw.T

        def shake(values: Array, low: float, high: float, span: Array | None = None) -> Array:
            width = high - low if span is None else span
            return np.clip(values + 0.05 * width * rng.uniform(-1, 1, len(values)), low, high)

        columns = [
            shake(salary, 20, 150),
            np.where(commission > 0, shake(commission, 10, 75), 0.0),
            np.round(shake(age, 20, 80)),
            elevel,
            car,
            zipcode,
            # MOA's cap of 135 flattens most house values. The paper's source streams have it, so it stays.
            shake(hvalue, 0, 135, span=(9 - zipcode) * 100),
            np.round(shake(hyears, 1, 30)),
            shake(loan, 0, 500),
        ]
        return np.column_stack(columns)


SEGMENTS, COLUMNS = 7, 24
_DIGITS = ("1110111", "0010010", "1011101", "1011011", "0111010", "1101011", "1101111", "1010010", "1111111", "1111011")


class Led(ConceptSequence):
    """The LED display of Breiman and others (1984), with MOA's drift. The class is the digit shown.

    Concept d has its first d segments swapped with the first d irrelevant bits.
    """

    title = "LED"
    inputs = tuple(Input(f"x{i + 1}", 0, 1) for i in range(COLUMNS))
    all_concepts = range(SEGMENTS + 1)

    segment_noise: Probability = 0.1

    def n_classes(self) -> int:
        return len(_DIGITS)

    def draw_class(self, concept: int, label: int, count: int, rng: Random) -> Array:
        lit = np.array([segment == "1" for segment in _DIGITS[label]])
        bits = rng.random((count, COLUMNS)) < 0.5
        columns = np.arange(SEGMENTS) + SEGMENTS * (np.arange(SEGMENTS) < concept)
        bits[:, columns] = lit ^ (rng.random((count, SEGMENTS)) < self.segment_noise)
        return bits
