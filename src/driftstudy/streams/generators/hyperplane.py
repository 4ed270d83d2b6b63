"""The rotating hyperplane (Hulten, Spencer and Domingos 2001), as MOA defines it."""

from typing import Annotated, Any

import numpy as np
from numpy.random import Generator as Random
from pydantic import Field

from driftstudy.base.arrays import Array
from driftstudy.base.validation import Count
from driftstudy.streams.generators.base import Generator, Probability, Whole, numbered
from driftstudy.streams.stream import Stream


class Hyperplane(Generator):
    """MOA's inputs x lie in [0, 1], with class 1 if w.x >= sum(w) / 2. Ours are 2x - 1, so the rule is w.x >= 0."""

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
