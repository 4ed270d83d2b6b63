"""Rules that turn probabilities into classes, from nothing but earlier rows and the labels told so far."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined
from driftstudy.evaluation.run import Run, pack_probabilities, unpack_probabilities
from driftstudy.streams.clock import Tellings
from driftstudy.streams.stream import Stream

Rule = str | float  # own, balanced, cost, alerts:SHARE, or a threshold on the positive class.

_TIE = 1e-6  # Just above the rounding of a stored probability, so that a vote of 7 in 10 reaches 0.7.
_RENEWALS = 10  # A threshold is renewed whenever a tenth of the rows behind it are new.
_ALERTS_BEHIND_THRESHOLD = 50  # Their count then varies by about a seventh.
_FEWEST_ROWS_BEHIND_THRESHOLD = 1000
_ROWS_AWAITING_LABELS = 200_000
_LABELS_BEHIND_THRESHOLD = 20_000
_MATURE_SHARE = 0.95  # A row is mature at the age by which this share of each class's labels have come.
_STANDARD_ERRORS = 3  # The best of many thresholds beats the right one by two quite often.
_LEAST_ODDS = 1e-300

# The columns of `Decider.recent`. The rule `alerts` keeps only the first.
_SCORE, _MISS, _FALSE_ALARM, _LABEL, _WAIT = range(5)


@dataclass
class Decider:
    """One rule, a step at a time: `decide`, then `observe` the same rows, and `tell` labels as they come.

    Its fields are its whole state.

    >>> decider = Decider("alerts:0.25", n_classes=2, positive=1)
    >>> decider.observe(np.array([[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.6, 0.4]]))
    >>> decider.decide(np.array([[0.75, 0.25], [0.55, 0.45]]), own=np.array([0, 0])).tolist()
    [0, 1]

    Attributes:
        rows: The rows observed, which also numbers them.
        counts: The labels told of each class.
        threshold: The score above which `alerts` and `cost` flag a row. It was last renewed at row `renewed`.
        recent: What those two rules remember of the latest rows.
    """

    rule: Rule
    n_classes: int
    positive: int
    rows: int = 0
    counts: list[int] = field(default_factory=list)
    threshold: float = 0.0
    renewed: int = -1
    recent: Array = field(default_factory=lambda: np.empty((0, 0)))

    def __post_init__(self) -> None:
        self.counts = self.counts or [0] * self.n_classes
        if self.rule not in ("own", "balanced") and self.n_classes != 2:
            raise Declined(f"`decide: {self.rule}` is a threshold for two classes, but the stream has {self.n_classes}")

    @classmethod
    def for_stream(cls, rule: Rule, stream: Stream) -> Self:
        """Raises `Declined` if the rule does not fit the stream."""
        decider = cls(rule, len(stream.classes), stream.positive)
        if rule == "cost" and stream.costs is None:
            raise Declined("`decide: cost` needs the stream's `costs`")
        return decider

    def decide(self, probabilities: Array, own: Array, costs: Array | None = None) -> Array:
        """The classes of the next step's rows, given the learner's `own`. It changes nothing."""
        if self.rule == "own":
            return own
        if self.rule == "balanced":
            return _balanced(_as_stored(probabilities), own, np.broadcast_to(self.counts, probabilities.shape))
        scores = self._scores(probabilities, costs)
        if isinstance(self.rule, str):
            flagged = scores > self._current_threshold()
        else:
            flagged = scores >= self.rule - _TIE * min(self.rule, 1 - self.rule)
        return np.where(flagged, self.positive, 1 - self.positive).astype(own.dtype)

    def observe(self, probabilities: Array, costs: Array | None = None) -> None:
        """Takes in a step's rows, once they are decided."""
        if self._learns_threshold:
            if self.rows >= self._next_renewal:
                self.threshold, self.renewed = self._current_threshold(), self.rows
            columns = [self._scores(probabilities, costs)]
            if self.rule == "cost":
                assert costs is not None
                columns += [*costs.T, np.full(len(costs), UNLABELLED), np.zeros(len(costs))]
            new = np.column_stack(columns)
            # A long step is kept whole, as its last rows may be unlike its first.
            kept = max(self._memory, self.rows + len(new) - self.renewed)
            self.recent = np.concatenate([self.recent.reshape(-1, len(columns)), new])[-kept:]
        self.rows += len(probabilities)

    def tell(self, rows: Array, labels: Array, corrected: Array | None = None, at: Array | None = None) -> None:
        """Takes the labels of rows that it has observed.

        Args:
            corrected: Labels that were told before, and that these replace. `UNLABELLED` is none.
            at: How many rows had been observed when each label came, if not all of them.
        """
        counts = np.add(self.counts, np.bincount(labels, minlength=self.n_classes))
        if corrected is not None:
            counts -= np.bincount(corrected[corrected != UNLABELLED], minlength=self.n_classes)
        self.counts = counts.tolist()
        if self.rule == "cost" and len(rows):
            places, waits = rows - (self.rows - len(self.recent)), (self.rows if at is None else at) - rows
            remembered = places >= 0
            self.recent[places[remembered], _LABEL] = labels[remembered]
            self.recent[places[remembered], _WAIT] = waits[remembered]

    def replay(self, run: Run, stream: Stream) -> Array:
        """The classes of a whole run, as if it had come step by step. The decider can then carry on from its end."""
        if self.rule == "own":
            self.rows = len(stream)
            return run.predictions
        if run.probabilities is None:
            raise Declined(f"`decide: {self.rule}` needs probabilities, but {run.no_probabilities}")
        told = run.tellings(stream.y)
        at = run.bounds[np.searchsorted(run.bounds, told.at, side="right")]  # The end of each one's step.
        if self.rule == "balanced":
            self.observe(run.probabilities)
            self.tell(told.rows, told.labels, told.replaced)
            return _balanced(run.probabilities, run.predictions, _counts_before(told, at, stream))
        classes = np.empty_like(run.predictions)
        while self.rows < len(stream):
            steps = slice(self.rows, self._end_of_threshold(run.bounds))
            costs = None if stream.costs is None else stream.costs[steps]
            classes[steps] = self.decide(run.probabilities[steps], run.predictions[steps], costs)
            self.observe(run.probabilities[steps], costs)
            came = slice(*np.searchsorted(at, [steps.start, steps.stop], side="right"))
            self.tell(told.rows[came], told.labels[came], told.replaced[came], at[came])
        return classes

    @property
    def _learns_threshold(self) -> bool:
        return self.rule == "cost" or str(self.rule).startswith("alerts:")

    @property
    def _share(self) -> float:
        return float(str(self.rule).removeprefix("alerts:"))

    @property
    def _memory(self) -> int:
        if self.rule == "cost":
            return _ROWS_AWAITING_LABELS
        return max(math.ceil(_ALERTS_BEHIND_THRESHOLD / self._share), _FEWEST_ROWS_BEHIND_THRESHOLD)

    @property
    def _next_renewal(self) -> int:
        return self._renewal_after(self.renewed)

    def _renewal_after(self, row: int) -> int:
        behind = min(row, _LABELS_BEHIND_THRESHOLD if self.rule == "cost" else self._memory)
        return row + max(behind // _RENEWALS, 1)

    def _end_of_threshold(self, bounds: Array) -> int:
        """The end of the steps, from the next one on, that share a threshold."""
        if not self._learns_threshold:
            return int(bounds[-1])
        renewal = self._renewal_after(self.rows) if self.rows >= self._next_renewal else self._next_renewal
        return int(bounds[np.searchsorted(bounds, min(renewal, bounds[-1]))])

    def _current_threshold(self) -> float:
        if self.rows < self._next_renewal:
            return self.threshold
        if self.rule == "cost":
            return _cheapest_threshold(self.recent, self.positive)
        return _threshold_for_share(self.recent.ravel(), self._share)

    def _scores(self, probabilities: Array, costs: Array | None) -> Array:
        """The positive class's probability or, for `cost`, the log of the risk of passing over that of flagging."""
        probabilities = _as_stored(probabilities)
        if self.rule != "cost":
            return probabilities[:, self.positive]
        assert costs is not None
        risks = np.maximum(probabilities[:, [self.positive, 1 - self.positive]] * costs, _LEAST_ODDS)
        scores: Array = np.log(risks[:, 0]) - np.log(risks[:, 1])
        return scores


def decided(run: Run, stream: Stream, rule: Rule) -> Array:
    """A class for every row. Raises `Declined` if the learner did, or if the rule does not fit the run."""
    if run.declined:
        raise Declined(run.declined)
    return Decider.for_stream(rule, stream).replay(run, stream)


def _as_stored(probabilities: Array) -> Array:
    """A live model then decides on the very numbers that a study does."""
    return unpack_probabilities(pack_probabilities(probabilities))


def _counts_before(told: Tellings, at: Array, stream: Stream) -> Array:
    """For each row, how many labels of each class had been told when it was predicted."""
    counts = np.zeros((len(stream) + 1, len(stream.classes)), dtype=np.int32)
    np.add.at(counts, (at, told.labels), 1)
    corrects = told.replaced != UNLABELLED
    np.subtract.at(counts, (at[corrects], told.replaced[corrects]), 1)
    return np.cumsum(counts[:-1], axis=0, dtype=np.int32)


def _balanced(probabilities: Array, own: Array, counts: Array) -> Array:
    """A class without a label yet has no share to divide by, and is passed over. A tie keeps the learner's answer."""
    lifts = np.divide(probabilities, counts, out=np.zeros(counts.shape), where=counts > 0)
    tied = lifts[np.arange(len(own)), own] >= lifts.max(axis=1) * (1 - _TIE)
    return np.where(tied, own, lifts.argmax(axis=1)).astype(own.dtype)


def _threshold_for_share(scores: Array, share: float) -> float:
    """The score that a share nearest to `share` of these exceed. None does until the budget holds one alert."""
    wanted = share * len(scores)
    if wanted < 1:
        return 1.0
    values, counts = np.unique(scores, return_counts=True)
    above = len(scores) - np.cumsum(counts)
    return float(values[np.abs(above - wanted).argmin()])


def _cheapest_threshold(recent: Array, positive: int) -> float:
    """0, which is right for calibrated probabilities, unless another was clearly cheaper on the mature rows."""
    mature = _mature(recent)
    if not len(mature):
        return 0.0
    mature = mature[np.argsort(-mature[:, _SCORE], kind="stable")]
    scores = mature[:, _SCORE]
    savings = np.where(mature[:, _LABEL] == positive, mature[:, _MISS], -mature[:, _FALSE_ALARM])
    saved = np.append(0, np.cumsum(savings))  # By flagging the first so many.
    cuts = np.flatnonzero(np.append(scores, -np.inf) < np.append(np.inf, scores))
    best, usual = cuts[saved[cuts].argmax()], int(np.sum(scores > 0))
    between = savings[min(best, usual) : max(best, usual)]
    if saved[best] - saved[usual] <= _STANDARD_ERRORS * np.sqrt(np.sum(between**2)):
        return 0.0
    return float(scores[best]) if best < len(scores) else float(np.nextafter(scores[-1], -np.inf))


def _mature(recent: Array) -> Array:
    """The latest labelled rows that are old enough for either class's label. Younger ones favour the quicker class."""
    if not len(recent):
        return recent
    waits = [recent[recent[:, _LABEL] == label, _WAIT] for label in (0, 1)]
    if not all(map(len, waits)):
        return recent[:0]
    maturity = max(int(np.quantile(of_class, _MATURE_SHARE)) for of_class in waits)
    old = recent[: max(len(recent) - maturity + 1, 0)]
    return old[old[:, _LABEL] != UNLABELLED][-_LABELS_BEHIND_THRESHOLD:]
