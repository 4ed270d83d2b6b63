"""Moving radial basis functions (Bifet and others 2009), as MOA's RandomRBFGeneratorDrift defines them."""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator as Random
from pydantic import Field, model_validator

from driftstudy.base.arrays import Array
from driftstudy.base.validation import Count
from driftstudy.streams.generators.base import Generator, Probability, Whole, choose, numbered
from driftstudy.streams.stream import Stream


@dataclass(frozen=True)
class Centroids:
    """A row for each. `velocity` is the step that its centre takes before every row of the stream."""

    start: Array
    velocity: Array
    label: Array
    deviation: Array
    weight: Array

    def centres(self, member: Array, steps: Array) -> Array:
        """Where each of these centroids is after so many steps. A coordinate that leaves [0, 1] stops and reverses."""
        start, steps = self.start[member], steps[:, None]
        pace = np.maximum(self.velocity[member], 1e-100)  # One that stands still never reaches a wall.
        since_wall = steps - (np.floor((1 - start) / pace) + 1)
        crossings, along = np.divmod(since_wall, np.floor(1 / pace) + 1)
        return np.where(since_wall < 0, start + steps * pace, np.where(crossings % 2, along * pace, 1 - along * pace))


class MovingRbf(Generator):
    """The centres move in MOA's unit cube, which is mapped to [-1, 1]. Rows can lie outside it."""

    title = "RBF"

    rows: Count = 100_000
    features: Annotated[int, Field(ge=1, le=1000)] = 10
    classes: Annotated[int, Field(ge=2, le=1000)] = 2
    centroids: Annotated[int, Field(ge=2, le=10_000)] = 50
    drifting: Whole | None = None
    speed: Probability = 0.0001

    def make(self, seed: int) -> Stream:
        model, rows = np.random.default_rng(seed).spawn(2)
        return self.sample(self.place(model), rows)

    def place(self, rng: Random) -> Centroids:
        start, heading = rng.random((2, self.centroids, self.features))
        velocity = self.speed * _unit(heading)
        if self.drifting is not None:
            velocity[self.drifting :] = 0
        label = rng.integers(0, self.classes, self.centroids)
        if len(np.unique(label)) < self.classes:  # MOA would leave a class without rows.
            label[: self.classes] = np.arange(self.classes)
        return Centroids(start, velocity, label, *rng.random((2, self.centroids)))

    def sample(self, centroids: Centroids, rng: Random) -> Stream:
        # A source for each purpose, so that a shorter stream is the start of a longer one.
        classes, members, directions, radii, noise = rng.spawn(5)
        draws = members.random(self.rows)
        member = choose(centroids.weight, draws)
        if self.class_shares is not None:
            wanted = self.draw_classes(classes, self.rows, self.classes)
            for label in range(self.classes):
                member[wanted == label] = choose(centroids.weight * (centroids.label == label), draws[wanted == label])
        radius = radii.standard_normal(self.rows) * centroids.deviation[member]
        offsets = radius[:, None] * _unit(directions.uniform(-1, 1, (self.rows, self.features)))
        X = 2 * (centroids.centres(member, np.arange(1, self.rows + 1)) + offsets) - 1
        y = self.add_noise(noise, centroids.label[member], self.classes)
        return Stream(self.title, X, y, numbered("", self.classes, 0), numbered("x", self.features))

    def n_classes(self) -> int:
        return self.classes

    def shape(self) -> tuple[int, int]:
        return self.rows, self.features

    def drift(self) -> str:
        return "incremental" if (self.speed and self.drifting != 0) or self.shares_drift() else "none"

    @model_validator(mode="after")
    def _check_centroids(self) -> Self:
        if self.classes > self.centroids:
            raise ValueError(f"{self.classes} classes need at least as many centroids")
        return self


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
