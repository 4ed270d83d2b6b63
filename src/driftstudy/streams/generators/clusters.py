"""Streams of Gaussian clusters that move a little at every step."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from driftstudy.base.arrays import Array
from driftstudy.base.validation import Count, Keys, Name, listed
from driftstudy.streams.generators.base import Generator, Size, Whole, choose, numbered
from driftstudy.streams.stream import Stream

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
