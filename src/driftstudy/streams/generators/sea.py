"""The SEA generator, as MOA 2018.6 defines it, with Chiu and Minku's fifth threshold."""

from numpy.random import Generator as Random

from driftstudy.base.arrays import Array
from driftstudy.streams.generators.base import Probability
from driftstudy.streams.generators.sequence import Input, RuleSequence


class Sea(RuleSequence):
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
