"""Generators whose concept moves a little at every row or step: the hyperplane, RBF, and Gaussian clusters."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from numpy.random import Generator as Random
from pydantic import BeforeValidator, Field, model_validator

from driftstudy.base.arrays import Array
from driftstudy.base.validation import Count, Keys, Name, listed
from driftstudy.streams.generators.base import Generator, Probability, Size, Whole, choose, numbered
from driftstudy.streams.stream import Stream


class Hyperplane(Generator):
    """The rotating hyperplane (Hulten, Spencer and Domingos 2001), as MOA defines it.

    MOA's inputs x lie in [0, 1], with class 1 if w.x >= sum(w) / 2. Ours are 2x - 1, so the rule is w.x >= 0.
    """

    title = "Hyperplane"
    severity = "per stream"

    rows: Count = 100_000
    features: Annotated[int, Field(ge=2, le=1000)] = 10
    drifting: Whole = 2
    magnitude: Probability = 0.001
    reversal: Probability = 0.1
    label_noise: Probability = 0.05

    def make(self, seed: int) -> Stream:
        # A source for each purpose, so that a shorter stream is the start of a longer one.
        plane, inputs, classes, noise = np.random.default_rng(seed).spawn(4)
        X = inputs.uniform(-1, 1, (self.rows, self.features))
        y = (np.einsum("ij,ij->i", self.weights(plane), X) >= 0).astype(np.int64)
        if self.class_shares is not None:
            wanted = self.draw_classes(classes, self.rows, 2)
            X[y != wanted] *= -1  # The mirror image is just as likely, and of the other class.
            y = wanted
        return Stream(self.title, X, self.add_noise(noise, y, 2), ("0", "1"), numbered("x", self.features))

    def weights(self, rng: Random) -> Array:
        """The plane of each row. After a row, each drifting weight takes a step, and may then turn round."""
        weights = np.tile(rng.random(self.features), (self.rows, 1))
        turned = rng.random((self.rows - 1, min(self.drifting, self.features))) < self.reversal
        directions = 1 - 2 * ((np.cumsum(turned, axis=0) - turned) % 2)
        weights[1:, : self.drifting] += self.magnitude * np.cumsum(directions, axis=0)
        return weights

    @classmethod
    def concept_labels(cls, seed: int, draws: int, **keys: Any) -> dict[int, Array]:
        """Concepts 1 to 5 are the planes of this seed's stream at its start, its quarters and its end."""
        generator, (plane, inputs) = cls(**keys), np.random.default_rng(seed).spawn(2)
        planes = generator.weights(plane)[np.linspace(0, generator.rows - 1, 5).round().astype(int)]
        sizes = np.diff([*range(0, draws, 10_000), draws])
        labels = np.vstack([inputs.uniform(-1, 1, (size, generator.features)) @ planes.T >= 0 for size in sizes])
        return dict(enumerate(labels.T, start=1))

    def shape(self) -> tuple[int, int]:
        return self.rows, self.features

    def drift(self) -> str:
        return "incremental" if (self.drifting and self.magnitude) or self.shares_drift() else "none"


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
    """Moving radial basis functions (Bifet and others 2009), as MOA's RandomRBFGeneratorDrift defines them.

    The centres move in MOA's unit cube, which is mapped to [-1, 1]. Rows can lie outside it.
    """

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


Sizes = Annotated[list[Size], BeforeValidator(listed), Field(min_length=1)]


class Cluster(Keys):
    """A class's `label`, and a `path` of points that the centre follows at an even pace.

    `spread` is one deviation, or one per dimension, and `share` a weight, or weights along the way. It `turns` about
    the origin and `spin`s about its own centre, both in the first two dimensions; `bend` curves it into a crescent.
    """

    label: Name
    path: Annotated[list[Annotated[list[float], Field(min_length=1)]], Field(min_length=1)]
    spread: Sizes = Field(default=[1.0])
    share: Sizes = Field(default=[1.0])
    turns: float = 0
    spin: float = 0
    bend: float = 0

    def place(self, noise: Array, progress: Array) -> Array:
        offsets = noise * np.asarray(self.spread)
        if self.bend:
            offsets[:, 1] += self.bend * (noise[:, 0] ** 2 - 1)
        centres = _along(np.asarray(self.path), progress)
        return _rotate(centres + _rotate(offsets, self.spin * progress), self.turns * progress)


class MovingClusters(Generator):
    """`irrelevant` appends columns of noise, and `scales` then multiplies each column."""

    clusters: Annotated[list[Cluster], Field(min_length=2)]
    steps: Annotated[int, Field(ge=2)] = 40
    rows_per_step: Count = 300
    irrelevant: Whole = 0
    scales: Sizes | None = None

    def make(self, seed: int) -> Stream:
        rng = np.random.default_rng(seed)
        classes, codes = np.unique([cluster.label for cluster in self.clusters], return_inverse=True)
        progress = np.repeat(np.linspace(0, 1, self.steps), self.rows_per_step)
        shares = np.hstack([_along(np.reshape(cluster.share, (-1, 1)), progress) for cluster in self.clusters])
        if self.class_shares is not None:
            shares *= self.draw_classes(rng, len(progress), len(classes))[:, None] == codes
        member = choose(shares, rng.random(len(progress)))
        X = np.empty((len(progress), self._dimensions()))
        for index, cluster in enumerate(self.clusters):
            rows = member == index
            X[rows] = cluster.place(rng.standard_normal(X[rows].shape), progress[rows])
        X = np.hstack([X, rng.standard_normal((len(X), self.irrelevant))]) * np.asarray(self.scales or 1.0)
        y = self.add_noise(rng, codes[member], len(classes))
        return Stream("clusters", X, y, tuple(classes.tolist()), numbered("x", X.shape[1]), batch=self.rows_per_step)

    def n_classes(self) -> int:
        return len({cluster.label for cluster in self.clusters})

    def shape(self) -> tuple[int, int]:
        return self.steps * self.rows_per_step, max(self._dimensions() + self.irrelevant, len(self.clusters))

    def drift(self) -> str:
        return "incremental"

    def _dimensions(self) -> int:
        return len(self.clusters[0].path[0])

    @model_validator(mode="after")
    def _check_clusters(self) -> Self:
        clusters, dimensions = self.clusters, self._dimensions()
        if any(len(point) != dimensions for cluster in clusters for point in cluster.path):
            raise ValueError(f"every point of every path needs {dimensions} coordinates, like the first")
        if any(len(cluster.spread) not in (1, dimensions) for cluster in clusters):
            raise ValueError(f"a spread is one number, or {dimensions}")
        if dimensions < 2 and any(cluster.turns or cluster.spin or cluster.bend for cluster in clusters):
            raise ValueError("turns, spin and bend need two dimensions")
        if self.n_classes() < 2:
            raise ValueError("the clusters need at least two different labels")
        lasting = {cluster.label for cluster in clusters if min(cluster.share) > 0}
        if not lasting:
            raise ValueError("at least one cluster's share must stay above 0")
        if self.class_shares is not None and len(lasting) < self.n_classes():
            raise ValueError("with class_shares, each class needs a cluster whose share stays above 0")
        if self.scales and len(self.scales) != dimensions + self.irrelevant:
            raise ValueError(f"scales needs {dimensions + self.irrelevant} numbers, one per column")
        return self


def _along(points: Array, progress: Array) -> Array:
    stops = np.linspace(0, 1, len(points))
    return np.column_stack([np.interp(progress, stops, coordinate) for coordinate in points.T])


def _rotate(points: Array, turns: Array) -> Array:
    if not turns.any():
        return points
    plane = (points[:, 0] + 1j * points[:, 1]) * np.exp(2j * np.pi * turns)
    return np.column_stack([plane.real, plane.imag, points[:, 2:]])
