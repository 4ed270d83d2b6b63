"""What every generator has: keys that check themselves, label noise, class shares and a limit on its size."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator as Random
from pydantic import Field, ValidationError, WrapValidator, model_validator

from driftstudy.base.arrays import Array
from driftstudy.base.validation import Keys
from driftstudy.streams.stream import Stream

MOST_ROWS = 20_000_000
MOST_CELLS = 500_000_000


def one_message(expected: str) -> WrapValidator:
    """For a key with several forms, where pydantic would complain once for each."""

    def validate(value: Any, handler: Any) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"give {expected}, not {value!r:.60}") from None

    return WrapValidator(validate)


Whole = Annotated[int, Field(ge=0)]
Size = Annotated[float, Field(ge=0)]
Probability = Annotated[float, Field(ge=0, le=1)]
Weights = Annotated[list[Size], Field(min_length=2)]
ClassShares = Annotated[
    Weights | Annotated[list[Weights] | dict[Whole, Weights], Field(min_length=1)],
    one_message("a share for each class, such as [0.9, 0.1]; a list of such lists; or a mapping from rows to them"),
]


class Generator(Keys):
    """A generator's fields are its keys in a study file."""

    title: ClassVar[str] = ""
    # Whether its concepts are rules that Eq. 1 can compare, and if so whether all its streams have the same ones.
    severity: ClassVar[Literal["shared", "per stream"] | None] = None
    # Whether its streams all tune on the one that `validation_stream` makes, not each on a second draw of itself.
    shares_validation: ClassVar[bool] = False

    label_noise: Probability = 0.0
    class_shares: ClassShares | None = None

    @abstractmethod
    def make(self, seed: int) -> Stream: ...

    @abstractmethod
    def shape(self) -> tuple[int, int]:
        """The rows and columns that `make` holds in memory."""

    @abstractmethod
    def drift(self) -> str:
        """The kind of drift, which tables are grouped by."""

    def n_classes(self) -> int | None:
        """None if only the rows can tell."""
        return 2

    @classmethod
    def concept_labels(cls, seed: int, draws: int, **keys: Any) -> dict[int, Array]:
        """The class that each concept gives to the same random inputs, for a generator that has a `severity`."""
        return {}

    @classmethod
    def validation_stream(cls, seed: int, **keys: Any) -> Stream:
        raise NotImplementedError(f"{cls.__name__} sets shares_validation, so it must make that stream.")

    def shares_drift(self) -> bool:
        return len({tuple(np.round(np.divide(shares, sum(shares)), 12)) for shares in self.listed_shares()}) > 1

    def listed_shares(self) -> list[list[float]]:
        if isinstance(self.class_shares, dict):
            return [self.class_shares[row] for row in sorted(self.class_shares)]
        shares: list[Any] = self.class_shares or []
        return [shares] if shares and not isinstance(shares[0], list) else shares

    def draw_classes(self, rng: Random, rows: int, n_classes: int) -> Array:
        """Each row's class by `class_shares`, or evenly. Shares change linearly between those that are listed."""
        if self.class_shares is None:
            return rng.integers(0, n_classes, rows)
        listed = np.array(self.listed_shares())
        at = sorted(self.class_shares) if isinstance(self.class_shares, dict) else np.linspace(0, rows - 1, len(listed))
        limits = np.cumsum(listed / listed.sum(axis=1, keepdims=True), axis=1)
        draws, classes = rng.random(rows), np.zeros(rows, dtype=np.int64)
        for limit in limits.T[:-1]:
            classes += draws >= np.interp(np.arange(rows), at, limit)
        return classes

    def add_noise(self, rng: Random, y: Array, n_classes: int) -> Array:
        """With probability `label_noise`, a label becomes one of the other classes."""
        draws = rng.random(len(y))
        changed = draws < self.label_noise
        noisy = y.copy()
        # Given that it is below the limit, a draw is uniform there, so it also chooses the other class.
        noisy[changed] += 1 + (draws[changed] / self.label_noise * (n_classes - 1)).astype(np.int64)
        return noisy % n_classes

    @model_validator(mode="after")
    def _check_shares(self) -> Self:
        if listed := self.listed_shares():
            classes = self.n_classes() or len(listed[0])
            if any(len(shares) != classes or not sum(shares) > 0 for shares in listed):
                raise ValueError(f"class_shares needs {classes} shares at a time, one for each class, and not all 0")
        return self

    def check_size(self) -> None:
        rows, columns = self.shape()
        if rows > MOST_ROWS or rows * columns > MOST_CELLS:
            raise ValueError(
                f"it would have {rows:,} rows of {columns:,} columns, and a generated stream is limited to "
                f"{MOST_ROWS:,} rows and {MOST_CELLS:,} cells; ask for fewer"
            )


def numbered(prefix: str, count: int, first: int = 1) -> tuple[str, ...]:
    return tuple(f"{prefix}{number}" for number in range(first, first + count))


def choose(weights: Array, draws: Array) -> Array:
    """For each uniform draw, an index by weight. `weights` has one row in all, or one for each draw."""
    cumulative = np.cumsum(weights, axis=-1)
    if cumulative.ndim == 1:
        return np.searchsorted(cumulative, draws * cumulative[-1], side="right")
    return (draws[:, None] * cumulative[:, -1:] >= cumulative).sum(axis=1)
