"""Active labelling: which rows' labels to ask for, as the rows come, within a hard budget."""

from collections import deque

import numpy as np

from driftstudy.base.arrays import Array

RANKED_AMONG = 200
USUAL_CREDIT = 3  # Unspent labels, at which `ByRank` spends as fast as it earns.
MOST_SAVED = 2 * USUAL_CREDIT
_ADJUSTMENT, _EXPLORED = 0.01, 0.1


class QueryStrategy:
    """By row t, counted from 1, it has asked for at most `budget` times t labels."""

    def __init__(self, budget: float, seed: int) -> None:
        self._budget, self._rng, self._rows, self._asked = budget, np.random.default_rng(seed), 0, 0

    def choose(self, utilities: Array, confidences: Array, queryable: Array) -> Array:
        """A mask over a step's rows. A row that has no label to give costs nothing."""
        chosen = np.zeros(len(utilities), dtype=bool)
        for i, (utility, confidence) in enumerate(zip(utilities.tolist(), confidences.tolist(), strict=True)):
            self._rows += 1
            credit = self._budget * self._rows - self._asked
            self._notice(utility)
            chosen[i] = credit >= 1 and self._asks(confidence, credit) and queryable[i]
            self._asked += int(chosen[i])
        return chosen

    def _notice(self, utility: float) -> None:
        """Called for every row, affordable or not."""

    def _asks(self, confidence: float, credit: float) -> bool:
        raise NotImplementedError


class ByRank(QueryStrategy):
    """Asks at random, favouring the rows of most utility of late. Even intervals could lock on to a stream's cycle."""

    def __init__(self, budget: float, seed: int) -> None:
        super().__init__(budget, seed)
        self._utilities: deque[float] = deque(maxlen=RANKED_AMONG)

    def _notice(self, utility: float) -> None:
        self._utilities.append(utility)

    def _asks(self, confidence: float, credit: float) -> bool:
        utilities = np.array(self._utilities)
        rank = (np.sum(utilities < utilities[-1]) + self._rng.random() * np.sum(utilities == utilities[-1])) / len(
            utilities
        )
        weight = 3 * rank**2  # Its mean is 1.
        chance = weight * min(1, self._budget * credit / USUAL_CREDIT)
        # A learner that grows steadily surer ranks each new row last, and would never get the label that corrects it.
        least = self._budget if credit > MOST_SAVED else 0
        return bool(self._rng.random() < max(chance, least))


class VariableUncertainty(QueryStrategy):
    """Asks below a threshold of confidence, which then tightens (Žliobaitė, Bifet, Pfahringer and Holmes 2014)."""

    _threshold = 1.0

    def _asks(self, confidence: float, credit: float) -> bool:
        unsure = confidence < self._threshold
        self._threshold = min(self._threshold * (1 - _ADJUSTMENT if unsure else 1 + _ADJUSTMENT), 1 + _ADJUSTMENT)
        return unsure


class Split(VariableUncertainty):
    """The same, but one row in ten is considered blindly, so that drift far from the boundary is seen too."""

    def _asks(self, confidence: float, credit: float) -> bool:
        if self._rng.random() < _EXPLORED:
            return self._rng.random() < self._budget
        return super()._asks(confidence, credit)


def most_wanted(utilities: Array, count: int, seed: int) -> Array:
    """The positions of `count` rows, drawn without replacement by the square of their rank, as `ByRank` draws."""
    rng = np.random.default_rng(seed)
    ranks = 1 + np.argsort(np.lexsort((rng.random(len(utilities)), utilities)))
    return np.argsort(rng.exponential(size=len(utilities)) / ranks**2.0)[:count]
