"""Two things that would derail a model in silence: a time that cannot be right, and labels of only one class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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
_REPORTED = 1 / 3  # No news means the other class only if at least this share of the expected cases are reported.
_WAITS_KEPT, _WAITED_FOR = 200, 0.9  # It does so at the age by which this share of the latest reports had come.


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
        if times[-1] - now <= min(self.gap, self.pause):  # As nearly always.
            return len(times)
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

    If there are two classes and most cases of the one seem to be reported, no news evidently means the other. If not,
    nothing can be learnt from such labels, and they are withheld.

    Attributes:
        usual: The labels of each class that came by the row `since`.
        run: Those that have come from then on, nearly all of one class.
        waits: How many rows late the last of those came.
        complete: Whether no news evidently means the other class.
    """

    usual: list[int]
    run: list[int]
    since: int = 0
    waits: list[int] = field(default_factory=list)
    one_sided: bool = False
    complete: bool = False

    @property
    def withholds(self) -> bool:
        return self.one_sided and not self.complete

    @property
    def otherwise(self) -> tuple[int, int] | None:
        """The class to assume, and the age in rows at which to."""
        if not self.complete:
            return None
        return int(np.argmin(self.run)), math.ceil(np.quantile(self.waits, _WAITED_FOR))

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
        flow = flow.after(y[rows], arrival[rows] - rows, int(arrival[rows[-1]]) + 1)
        return replace(flow, complete=False), rows  # A history need not say how long its reports took.

    def after(self, y: Array, waits: Array, rows: int) -> "LabelFlow":
        """With further labels, which came so many rows late, and when there had been so many rows."""
        run, usual = self.run + np.bincount(y, minlength=len(self.run)), np.array(self.usual)
        label = run.argmax()
        share = (usual[label] + 1) / (usual.sum() + len(usual))
        if run[label] < _ONE_SIDED * run.sum() or share > _COMMON:
            return LabelFlow((usual + run).tolist(), [0] * len(run), rows)
        rate, usual_rate = run.sum() / max(rows - self.since, 1), usual.sum() / self.since if self.since else 1
        scarcer = rate < usual_rate * (1 + share) / 2  # Nearer to what that class alone would give.
        one_sided = bool(scarcer and run[label] * math.log(share) < math.log(_CHANCE))
        complete = bool(one_sided and len(run) == 2 and usual.any() and rate >= _REPORTED * share)
        latest = [*self.waits, *waits[-_WAITS_KEPT:].tolist()][-_WAITS_KEPT:]
        return LabelFlow(self.usual, run.tolist(), self.since, latest, one_sided, complete)

    def note(self, classes: Sequence[str]) -> str:
        """For the user, while it is one-sided."""
        name, other = classes[int(np.argmax(self.run))], "CLASS"
        outcome = "they are held back"
        if self.otherwise:
            other = classes[self.otherwise[0]]
            outcome = f"a row with no label after {self.otherwise[1]:,} more rows is taken for {other!r}"
        return (
            f"Of the last {sum(self.run):,} labels, {max(self.run):,} are {name!r}, and the other rows have none. "
            f"So that the model does not come to call every row {name!r}, {outcome} until another class's labels come. "
            f"If no news is a label, say so: train with `otherwise: {{label: {other}, after: AGE}}`."
        )
