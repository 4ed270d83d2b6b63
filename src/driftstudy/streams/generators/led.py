"""The LED generator (Breiman and others 1984), with MOA's drift: segments change places with irrelevant bits."""

import numpy as np
from numpy.random import Generator as Random

from driftstudy.base.arrays import Array
from driftstudy.streams.generators.base import Probability
from driftstudy.streams.generators.sequence import ConceptSequence, Input

SEGMENTS, COLUMNS = 7, 24
_DIGITS = ("1110111", "0010010", "1011101", "1011011", "0111010", "1101011", "1101111", "1010010", "1111111", "1111011")


class Led(ConceptSequence):
    """The class is the digit shown. Concept d has its first d segments swapped with the first d irrelevant bits."""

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
