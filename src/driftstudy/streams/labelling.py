"""Label availability as data: for each row, the row at which its label is revealed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.random import Generator as Random

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import DURATION, seconds_of
from driftstudy.base.errors import UserError
from driftstudy.streams.active import ByRank, QueryStrategy, Split, VariableUncertainty
from driftstudy.streams.clock import NEVER, Clock, Span, Tellings, Timing
from driftstudy.streams.regions import by_region, find_regions
from driftstudy.streams.stream import Stream

__all__ = ["NEVER", "Labelling", "Schedule", "Span", "find_regions", "make_schedule", "step_bounds", "with_delay"]

_DAY = 86_400


def step_starts(stream: Stream, batch: Span, first: int = 0) -> Array:
    """The first row of each step from row `first` on. Durations are counted from UTC midnight on the first day."""
    if not isinstance(batch, str):
        return np.arange(first, len(stream), batch)
    times = dates_for(stream, batch)
    if not seconds_of(batch):
        raise UserError(f"A batch cannot last {batch}. Give a longer duration, or a number of rows.")
    period = (times[first:] - times[0] // _DAY * _DAY) // seconds_of(batch)
    return first + np.flatnonzero(np.diff(period, prepend=-1))


def dates_for(stream: Stream, duration: str) -> Array:
    if not stream.dated or stream.times is None:
        cause = "has no time column" if stream.times is None else "has plain numbers in its time column, not dates"
        raise UserError(
            f"The stream {stream.name!r} {cause}, so {duration} cannot be measured on it. Give a number of rows "
            "instead, or name a column of dates with --time, or `time` in a study file."
        )
    return stream.times


def span_in_words(span: Span) -> str:
    """Such as `500 rows` or `7 days`."""
    if isinstance(span, str):
        number = span.rstrip("sminhdw")
        unit = {"s": "second", "min": "minute", "h": "hour", "d": "day", "w": "week"}[span.removeprefix(number)]
    else:
        number, unit = f"{span:,}", "row"
    return f"{number} {unit}{'' if number == '1' else 's'}"


@dataclass(frozen=True)
class LabellingKind:
    """One way to choose the rows that get a label.

    Attributes:
        choose: From the stream, the amount and a seeded generator, a mask of the rows that get a label.
        amount: What follows the colon: a share of the rows, the rows of an unscored initial step, or nothing.
        title: How it reads in a table, with {} for the amount.
        strategy: If the method chooses its labels as it goes, what asks for them among the rows that `choose` offers.
    """

    name: str
    choose: Callable[[Stream, float, Random], Array]
    amount: Literal["SHARE", "ROWS", ""]
    title: str
    needs_regions: bool = False
    strategy: type[QueryStrategy] | None = None


def _all_rows(stream: Stream, amount: float, rng: Random) -> Array:
    return np.ones(len(stream), dtype=bool)


def _at_random(stream: Stream, share: float, rng: Random) -> Array:
    return rng.random(len(stream)) < share


def _first_rows(stream: Stream, rows: float, rng: Random) -> Array:
    return np.arange(len(stream)) < rows


_earliest = partial(by_region, earliest=True)
_BUILT_IN = (
    LabellingKind("given", _all_rows, "", "all labels"),
    LabellingKind("uniform", _at_random, "SHARE", "{} of labels"),
    LabellingKind("nonuniform", by_region, "SHARE", "{} of labels, by region", needs_regions=True),
    LabellingKind(
        "nonuniform-earliest", _earliest, "SHARE", "{} of labels, by region, earliest first", needs_regions=True
    ),
    LabellingKind("initial", _first_rows, "ROWS", "labels for the first {} only"),
    LabellingKind("active", _all_rows, "SHARE", "{} of labels, chosen", strategy=ByRank),
    LabellingKind(
        "active-variable", _all_rows, "SHARE", "{} of labels, chosen by uncertainty", strategy=VariableUncertainty
    ),
    LabellingKind("active-split", _all_rows, "SHARE", "{} of labels, chosen by the split rule", strategy=Split),
)
KINDS = {kind.name: kind for kind in _BUILT_IN}


LABELLING_COLUMNS = ("labelling", "label_share", "delay", "delay_time", "mature")
_CHOICE = re.compile(r"(?P<kind>[a-z-]+)(:(?P<amount>[0-9.e-]+))?")
_WAIT = re.compile(rf"(?P<name>delay|mature):((?P<rows>\d{{1,12}})|(?P<duration>{DURATION}))")


@dataclass(frozen=True)
class Labelling:
    """`amount` is a share of the rows or, for `initial`, a number of them.

    Each label comes `delay` after it otherwise would, and in any case not before its row is `mature` old.

    >>> Labelling.parse("uniform:0.05+delay:7d").title
    '5% of labels, 7 days late'
    """

    kind: str
    amount: float | None = None
    delay: Span = 0
    mature: Span = 0

    @classmethod
    def parse(cls, spec: str) -> "Labelling":
        first, *rest = spec.split("+")
        choice, matches = _CHOICE.fullmatch(first), [_WAIT.fullmatch(part) for part in rest]
        waits: dict[str, Span] = {wait["name"]: wait["duration"] or int(wait["rows"]) for wait in matches if wait}
        if not choice or len(waits) < len(rest) or not _fits(choice["kind"], choice["amount"]):
            forms = ", ".join(f"{kind.name}:{kind.amount}".rstrip(":") for kind in KINDS.values())
            raise UserError(
                f"Cannot read the labelling {spec!r}. Write one of {forms} or initial; a share is above 0 and at most "
                "1, such as 0.05. Add +delay:N, +mature:N or both, where N is a count of rows or a duration, like 7d."
            )
        return cls(choice["kind"], float(choice["amount"]) if choice["amount"] else None, **waits)

    @property
    def seed_name(self) -> str:
        """Leaves out delay and maturity, so that a late run reveals the same rows as a prompt one."""
        return f"{self.kind}:{self.amount}"

    @property
    def needs_regions(self) -> bool:
        return KINDS[self.kind].needs_regions

    @property
    def share(self) -> float | None:
        return self.amount if KINDS[self.kind].amount == "SHARE" else None

    @property
    def title(self) -> str:
        """Such as `5% of labels, 7 days late`."""
        rows = span_in_words(int(self.amount)) if self.amount else "batch"
        parts = [KINDS[self.kind].title.format(f"{100 * self.share:g}%" if self.share else rows)]
        if self.delay:
            parts.append(f"{span_in_words(self.delay)} late")
        if self.mature:
            parts.append(f"held until {span_in_words(self.mature)} old")
        return ", ".join(parts)

    def columns(self) -> dict[str, Any]:
        """The cells of `LABELLING_COLUMNS`. `delay` is in rows, so a duration goes in `delay_time` instead."""
        delays = (None, self.delay) if isinstance(self.delay, str) else (self.delay, "")
        return dict(zip(LABELLING_COLUMNS, (self.kind, self.share, *delays, str(self.mature or "")), strict=True))


@dataclass(frozen=True)
class Budget:
    kind: type[QueryStrategy]
    share: float
    seed: int

    def strategy(self) -> QueryStrategy:
        return self.kind(self.share, self.seed)


@dataclass(frozen=True, eq=False)
class Schedule:
    """Step s holds the rows bounds[s]:bounds[s + 1]. A label is revealed after the step that holds row `reveal_at`.

    With a `budget`, that is so only of the labels that are asked for, and the run records which those were.

    Attributes:
        told: The label that each row is revealed to have, or None if that is always the truth.
        corrected_at: For a row that was told a wrong label, the row at which the truth follows, if it does.
    """

    bounds: Array
    reveal_at: Array
    initial_rows: int = 0
    budget: Budget | None = None
    told: Array | None = None
    corrected_at: Array | None = None

    def tellings(self, y: Array) -> Tellings:
        """The labels that come within the stream whose truth is `y`. With a budget, those on offer."""
        return Tellings.before(len(y), y, self.reveal_at, self.told, self.corrected_at)

    @property
    def certain(self) -> Array:
        """`reveal_at` as far as it is known before the run, for whatever is prepared beforehand."""
        return np.full_like(self.reveal_at, NEVER) if self.budget else self.reveal_at


def with_delay(spec: str, delay: Span) -> str:
    return f"{spec}+delay:{delay}" if delay else spec


def make_schedule(stream: Stream, labelling: Labelling, seed: int, batch: Span | None = None) -> Schedule:
    """The stream's steps, and what is told of each row and when.

    >>> stream = Stream("s", np.zeros((4, 1)), np.array([0, 1, 0, 1]), ("a", "b"))
    >>> make_schedule(stream, Labelling.parse("given+delay:2"), seed=0).reveal_at.tolist()
    [2, 3, 4, 5]
    """
    bounds, initial_rows = step_bounds(stream, labelling, batch)
    kind, rows = KINDS[labelling.kind], np.arange(len(stream))
    chosen = kind.choose(stream, labelling.share or initial_rows, np.random.default_rng(seed))
    times = rows if stream.times is None else stream.times
    arrival = rows if stream.arrival is None else stream.arrival
    arrival_times = times if stream.arrival_times is None else stream.arrival_times
    timing, clock = Timing(labelling.delay, labelling.mature, stream.otherwise), Clock(len(stream), times)
    reveal_at, told, corrected_at = timing.plan(clock, bounds, rows, times, stream.y, arrival, arrival_times)
    if corrected_at is not None:
        corrected_at = np.where(chosen, corrected_at, NEVER)
    budget = Budget(kind.strategy, labelling.share or 0, seed) if kind.strategy else None
    return Schedule(bounds, np.where(chosen, reveal_at, NEVER), initial_rows, budget, told, corrected_at)


def step_bounds(stream: Stream, labelling: Labelling, batch: Span | None) -> tuple[Array, int]:
    """Where steps begin and end, and the rows of the unscored initial step (0 if there is none).

    Refuses a labelling or a batch that does not fit the stream.
    """
    batch, initial_rows = batch or stream.batch, 0
    for span in (labelling.delay, labelling.mature, stream.otherwise[1] if stream.otherwise else 0):
        if isinstance(span, str):
            dates_for(stream, span)
    if KINDS[labelling.kind].amount == "ROWS":
        initial_rows = int(labelling.amount or _first_batch(stream, batch))
    first_scored = max(initial_rows, stream.score_from)
    if not (stream.y[first_scored:] != UNLABELLED).any():
        raise UserError(
            f"The stream {stream.name!r} ({len(stream):,} rows) has no labelled row to score after its first "
            f"{first_scored:,}. Use fewer initial rows or a lower score_from."
        )
    if stream.score_until is not None and not (stream.y[first_scored : stream.score_until + 1] != UNLABELLED).any():
        cause = "Raise `score_until`."
        if stream.too_young:
            cause = (
                f"Its last {stream.too_young:,} rows are too young for every class's label to have come. "
                "Use a longer log, or set `score_until: end` to score them all the same."
            )
        raise UserError(
            f"The stream {stream.name!r} has no labelled row to score from row {first_scored:,} on. {cause}"
        )
    starts = step_starts(stream, batch or initial_rows or 1, initial_rows)
    if initial_rows:
        starts = np.append(0, starts)
    return np.append(starts, len(stream)), initial_rows


def _first_batch(stream: Stream, batch: Span | None) -> int:
    if not batch:
        raise UserError(
            f"The stream {stream.name!r} has no batch size, so `initial` does not say how many rows are labelled. "
            "Write initial:ROWS, or set a batch size."
        )
    return int(np.append(step_starts(stream, batch), len(stream))[1])


def _fits(kind: str, text: str | None) -> bool:
    if kind not in KINDS:
        return False
    takes = KINDS[kind].amount
    if text is None:
        return takes != "SHARE"
    try:
        amount = float(text)
    except ValueError:
        return False
    return 0 < amount <= 1 if takes == "SHARE" else takes == "ROWS" and amount >= 1 and amount.is_integer()
