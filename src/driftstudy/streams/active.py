"""Active labelling: which rows' labels to ask for, as the rows come, within a hard budget."""

from collections import deque

import numpy as np

from driftstudy.base.arrays import Array

RANKED_AMONG = 200
MOST_SAVED = 6  # Unspent labels: twice the usual credit.
_ADJUSTMENT, _EXPLORED = 0.01, 0.1


class Buyer:
    """By row t, counted from 1, it has asked for at most `budget` times t labels."""

    def __init__(self, budget: float, seed: int) -> None:
        self._budget, self._rng, self._rows, self._bought = budget, np.random.default_rng(seed), 0, 0

    def choose(self, wants: Array, confidences: Array, for_sale: Array) -> Array:
        """A mask over a step's rows. A row that has no label to give costs nothing."""
        chosen = np.zeros(len(wants), dtype=bool)
        for i, (want, confidence) in enumerate(zip(wants.tolist(), confidences.tolist(), strict=True)):
            self._rows += 1
            credit = self._budget * self._rows - self._bought
            self._notice(want)
            chosen[i] = credit >= 1 and self._asks(confidence, credit) and for_sale[i]
            self._bought += int(chosen[i])
        return chosen

    def _notice(self, want: float) -> None:
        """Called for every row, affordable or not."""

    def _asks(self, confidence: float, credit: float) -> bool:
        raise NotImplementedError


class ByRank(Buyer):
    """Asks at random, favouring the rows most wanted of late. Even intervals could lock on to a stream's cycle."""

    def __init__(self, budget: float, seed: int) -> None:
        super().__init__(budget, seed)
        self._wants: deque[float] = deque(maxlen=RANKED_AMONG)

    def _notice(self, want: float) -> None:
        self._wants.append(want)

    def _asks(self, confidence: float, credit: float) -> bool:
        wants = np.array(self._wants)
        rank = (np.sum(wants < wants[-1]) + self._rng.random() * np.sum(wants == wants[-1])) / len(wants)
        chance = 3 * rank**2 * min(1, self._budget * credit / 3)
        # A learner that grows steadily surer ranks each new row last, and would never get the label that corrects it.
        least = self._budget if credit > MOST_SAVED else 0
        return bool(self._rng.random() < max(chance, least))


class VariableUncertainty(Buyer):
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


def most_wanted(wants: Array, count: int, seed: int) -> Array:
    """The positions of `count` rows, drawn without replacement by the square of their rank, as `ByRank` draws."""
    rng = np.random.default_rng(seed)
    ranks = 1 + np.argsort(np.lexsort((rng.random(len(wants)), wants)))
    return np.argsort(rng.exponential(size=len(wants)) / ranks**2.0)[:count]
