"""Handing labels to a live model's learner by the same calls as a study makes."""

from typing import Any, NamedTuple

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.model.pending import Waiting
from driftstudy.streams.preprocessing import Preparation

Labelled = list[tuple[Waiting, int]]


class OpenStep(NamedTuple):
    """A step that has been predicted but not yet learnt.

    In a study, a label that is due before the next step's first row comes with its own step. So a step that has held
    labels stays open until that row's time is known.
    """

    first: int
    X: Array
    codes: Array
    y: Array


def hand_over(step: OpenStep | None, due: Labelled, learner: Any, preparation: Preparation) -> None:
    """First the open step, with those of the labels that are its own, and then the late ones."""
    if step:
        y = step.y.copy()
        for entry, label in due:
            if entry.row >= step.first:
                y[entry.row - step.first] = label
        learner.learn(step.X.copy(), y.copy())
        preparation.learn(step.codes[y != UNLABELLED], y[y != UNLABELLED])
        due = [(entry, label) for entry, label in due if entry.row < step.first]
    if due:
        X, codes, rows = (np.array([getattr(entry, part) for entry, _ in due]) for part in ("prepared", "codes", "row"))
        y = np.array([label for _, label in due])
        if hasattr(learner, "reveal"):
            learner.reveal(X, y.copy(), rows)
        else:
            learner.learn(X, y.copy())
        preparation.learn(codes, y)
