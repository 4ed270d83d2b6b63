"""Two things that would derail a model in silence: a time that cannot be right, and labels of only one class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import seconds_of
from driftstudy.base.errors import UserError
from driftstudy.model.register import listed

FEW_ROWS = 3
_FEW_SHARE = 0.05
_ODD_GAP, _ODD_PAUSE = seconds_of("3d"), seconds_of("300d")  # Beyond a weekend; short of a mistyped year.
_GAPS_IN_ODD_GAP, _GAPS_IN_ODD_PAUSE = 3, 10
_SPANS_IN_ODD_PAUSE = 100  # Where times are plain numbers.

_ONE_SIDED = 0.9  # Of the labels, from this share of one class on.
_COMMON = 2 / 3  # A run of a class that is commoner than this cannot be told from a lull in the others.
_CHANCE = 1e-6


@dataclass(frozen=True)
class Pace:
    """What the history says of the times to expect.

    Attributes:
        start: The time of its first row.
        gap: A few rows that lie further than this beyond the others are mistimed.
        pause: So are any that lie further than this beyond the last.
    """

    start: float
    gap: float
    pause: float
    dated: bool

    @classmethod
    def of(cls, times: Array, dated: bool) -> Self:
        ends = int(_FEW_SHARE * len(times))  # A mistyped time is sorted to one of them.
        middle = times[ends : len(times) - ends]
        if dated:
            longest = float(np.diff(middle).max(initial=0))
            gap, pause = max(_GAPS_IN_ODD_GAP * longest, _ODD_GAP), max(_GAPS_IN_ODD_PAUSE * longest, _ODD_PAUSE)
            return cls(float(times[0]), gap, pause, dated)
        span = float(np.ptp(middle)) or float(np.finfo(np.float32).max)
        return cls(float(times[0]), span, _SPANS_IN_ODD_PAUSE * span, dated)

    def plausible(self, times: Array, now: float, resume: bool = False) -> int:
        """How many of these times, which are in order, come before the first that lies too far ahead."""
        gaps = np.diff(np.maximum(times, now), prepend=now)
        too_far = _among_last_few(len(times)) & (gaps > self.gap)
        if not resume:
            too_far |= gaps > self.pause
        return int(np.append(too_far, True).argmax())

    def mistimed(
        self, times: Array, ids: pd.Index, new: Array, now: float, horizon: float | None, resume: bool, notes: list[str]
    ) -> Array:
        """A mask of the `new` rows whose times cannot be right. Raises `UserError` if that is the whole frame.

        Rows up to the `horizon` are set aside too, as they may be repeats of forgotten ones.
        """
        early = new & (times < self.start if horizon is None else times <= horizon)
        ahead = new & (np.arange(len(times)) >= self.plausible(times, now, resume))
        mistimed: Array = early | ahead
        if ahead.all() or (mistimed.all() and horizon is None):
            remedy = "train on them as part of the history"
            if ahead.all():
                remedy = "if there really was such a pause, give `learn` resume=True (--resume on the command line)"
            raise UserError(
                f"The model's rows run from {self._moment(self.start)} to {self._moment(now)}, but these begin at "
                f"{self._moment(times[0])}. Correct their times, or {remedy}."
            )
        if ahead.any():
            notes.append(self.ahead_note(ids[ahead], times[ahead]))
        if early.any():
            notes.append(f"Set aside the rows {listed(ids[early])}: they are older than any that the model remembers.")
        stale = new & ~early & (times < now - self.gap)
        if stale.any():
            notes.append(f"The rows {listed(ids[stale])} came out of turn, and are learnt as of {self._moment(now)}.")
        return mistimed

    def plausible_history(self, times: Array) -> int:
        """A history holds its own pauses, so only a few last rows can be too far ahead."""
        too_far = _among_last_few(len(times)) & (np.diff(times, prepend=times[0]) > self.pause)
        return int(np.append(too_far, True).argmax())

    def ahead_note(self, ids: pd.Index, times: Array) -> str:
        return f"Set aside the rows {listed(ids)}: at {self._moment(times[0])}, they lie far ahead of all others."

    def _moment(self, time: float) -> str:
        return str(np.datetime64(int(time), "s")).replace("T", " ") if self.dated else f"{time:.15g}"


def _among_last_few(rows: int) -> Array:
    return np.arange(rows, 0, -1) <= min(max(FEW_ROWS, _FEW_SHARE * rows), rows / 2)


@dataclass(frozen=True)
class LabelFlow:
    """Notices when only one class's labels are still being sent, as when nothing but chargebacks is.

    Their run is then too long for chance, and labels have become scarcer. If the class had really taken over, they
    would come as often as before.

    Attributes:
        usual: The labels of each class that came by the row `since`.
        run: Those that have come from then on, nearly all of one class.
    """

    usual: list[int]
    run: list[int]
    since: int = 0
    one_sided: bool = False

    @classmethod
    def of(cls, y: Array, arrival: Array, n_classes: int) -> tuple["LabelFlow", Array]:
        """The flow at the end of a history, and the rows of its last run of one class."""
        flow, rows = cls([0] * n_classes, [0] * n_classes), np.flatnonzero(y != UNLABELLED)
        if not len(rows):
            return flow, rows
        rows = rows[np.argsort(arrival[rows], kind="stable")]
        others = np.flatnonzero(y[rows] != y[rows[-1]])
        if len(others):
            before, rows = np.split(rows, [others[-1] + 1])
            flow = cls(np.bincount(y[before], minlength=n_classes).tolist(), flow.run, int(arrival[before[-1]]) + 1)
        return flow.after(y[rows], int(arrival[rows[-1]]) + 1), rows

    def after(self, y: Array, rows: int) -> "LabelFlow":
        """With further labels, which came when there had been so many rows."""
        run, usual = self.run + np.bincount(y, minlength=len(self.run)), np.array(self.usual)
        label = run.argmax()
        share = (usual[label] + 1) / (usual.sum() + len(usual))
        if run[label] < _ONE_SIDED * run.sum() or share > _COMMON:
            return LabelFlow((usual + run).tolist(), [0] * len(run), rows)
        rate, usual_rate = run.sum() / max(rows - self.since, 1), usual.sum() / self.since if self.since else 1
        scarcer = rate < usual_rate * (1 + share) / 2  # Nearer to what that class alone would give.
        too_long = run[label] * math.log(share) < math.log(_CHANCE)
        return LabelFlow(self.usual, run.tolist(), self.since, bool(scarcer and too_long))


def one_sided_note(flow: LabelFlow, classes: Sequence[str]) -> str:
    name = classes[int(np.argmax(flow.run))]
    return (
        f"Of the last {sum(flow.run):,} labels, {max(flow.run):,} are {name!r}, and the rows around them have none. "
        f"They are held back until another class's come, or the model would learn that every row is {name!r}. If no "
        "news means another class, train with `otherwise: {label: CLASS, after: 30d}`."
    )
