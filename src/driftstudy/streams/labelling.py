"""Label availability as data: for each row, the row at which its label is revealed."""

import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.random import Generator as Random

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import DURATION, seconds_of
from driftstudy.base.errors import UserError
from driftstudy.base.seeds import derive_seed
from driftstudy.base.user_code import load_object, locate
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
_FUNCTION = re.compile(r"(.+\.py|[A-Za-z_][\w.]*):[A-Za-z_]\w*")
_SPAN = rf"(?:\d{{1,12}}|{DURATION})"
_ENDING = re.compile(rf"delay:(~?{_SPAN}|{_SPAN}-{_SPAN})|mature:{_SPAN}|noise:0?\.\d+")


@dataclass(frozen=True)
class RandomDelay:
    """Uniform from `low` to `high` or, without `high`, exponential with the mean `low`. Both are rows, or durations."""

    low: Span
    high: Span | None = None

    def __post_init__(self) -> None:
        if self.high is None:
            return
        mixed = self.low and isinstance(self.low, str) != isinstance(self.high, str)
        if mixed or _length(self.low) >= _length(self.high):
            raise UserError(f"In delay:{self}, write the shorter delay first, and both as rows or both as durations.")

    def __str__(self) -> str:
        return f"~{self.low}" if self.high is None else f"{self.low}-{self.high}"

    @property
    def typical(self) -> Span:
        """A span of the same kind."""
        return self.low if self.high is None else self.high

    @property
    def title(self) -> str:
        if self.high is None:
            return f"{span_in_words(self.low)} late on average"
        return f"{span_in_words(self.low) if self.low else 0} to {span_in_words(self.high)} late"

    def draw(self, count: int, rng: Random) -> Array:
        """In seconds, or in whole rows."""
        low, timed = _length(self.low), isinstance(self.typical, str)
        if self.high is None:  # The geometric law is the exponential one for whole numbers.
            return rng.exponential(low, count) if timed else rng.geometric(1 / (low + 1), count) - 1
        high = _length(self.high)
        return rng.uniform(low, high, count) if timed else rng.integers(int(low), int(high) + 1, count)


@dataclass(frozen=True)
class Labelling:
    """Each label comes `delay` after it otherwise would, and in any case not before its row is `mature` old.

    >>> Labelling.parse("uniform:0.05+delay:7d").title
    '5% of labels, 7 days late'
    >>> Labelling.parse("initial:200+uniform:0.05+delay:10-90+noise:0.1").title
    'labels for the first 200 rows, then 5% of labels, 10 rows to 90 rows late, 10% wrong'

    Attributes:
        kind: One of `KINDS`, or a user's function as `file.py:name` or `module:name`.
        amount: A share of the rows or, for `initial`, a number of them.
        noise: The chance that a label is told wrongly.
        start: The `initial` labelling that this one follows.
    """

    kind: str
    amount: float | None = None
    delay: Span | RandomDelay = 0
    mature: Span = 0
    noise: float = 0.0
    start: "Labelling | None" = None

    @classmethod
    def parse(cls, spec: str) -> "Labelling":
        parts = spec.split("+")
        chosen, start = _choice(parts.pop(0)), None
        if chosen and chosen.kind == "initial" and parts and (later := _choice(parts[0])) and later.kind != "initial":
            chosen, start, parts = later, chosen, parts[1:]
        endings = dict(part.split(":") for part in parts if _ENDING.fullmatch(part))
        if not chosen or len(endings) < len(parts):
            forms = ", ".join(f"{kind.name}:{kind.amount}".rstrip(":") for kind in KINDS.values())
            raise UserError(
                f"Cannot read the labelling {spec!r}. Write one of {forms}, initial or file.py:function; a share is "
                "above 0 and at most 1, such as 0.05. Any other may follow initial:ROWS+. Add any of +delay:N, "
                "+mature:N and +noise:SHARE, where N is a count of rows or a duration, like 7d. A random delay is "
                "+delay:N-N, or +delay:~N with that mean."
            )
        delay, mature = _delay(endings.get("delay", "0")), _span(endings.get("mature", "0"))
        return replace(chosen, delay=delay, mature=mature, noise=float(endings.get("noise", 0)), start=start)

    @property
    def name(self) -> str:
        """Its kind, or its function's name without the file, so that moving that changes no seed."""
        return self.kind.rpartition(":")[2]

    @property
    def seed_name(self) -> str:
        """Leaves out the start and the endings, so that those change nothing else about which rows get a label."""
        return f"{self.name}:{self.amount}"

    @property
    def is_own(self) -> bool:
        return self.kind not in KINDS

    @property
    def is_seeded(self) -> bool:
        """Whether replicates may differ in their labels."""
        return self.kind not in ("given", "initial") or self.noise > 0 or isinstance(self.delay, RandomDelay)

    @property
    def is_active(self) -> bool:
        return not self.is_own and KINDS[self.kind].strategy is not None

    @property
    def needs_regions(self) -> bool:
        return not self.is_own and KINDS[self.kind].needs_regions

    @property
    def share(self) -> float | None:
        return None if self.kind == "initial" else self.amount

    @property
    def title(self) -> str:
        """Such as `5% of labels, 7 days late`."""
        rows = span_in_words(int(self.amount)) if self.amount else "batch"
        wording = f"labels by {self.name}" if self.is_own else KINDS[self.kind].title
        parts = [wording.format(f"{100 * self.share:g}%" if self.share else rows)]
        if self.start:
            parts = [self.start.title.removesuffix(" only"), f"then {parts[0]}"]
        if isinstance(self.delay, RandomDelay):
            parts.append(self.delay.title)
        elif self.delay:
            parts.append(f"{span_in_words(self.delay)} late")
        if self.mature:
            parts.append(f"held until {span_in_words(self.mature)} old")
        if self.noise:
            parts.append(f"{100 * self.noise:g}% wrong")
        return ", ".join(parts)

    def columns(self) -> dict[str, Any]:
        """The cells of `LABELLING_COLUMNS`. `delay` is a fixed number of rows, so any other goes in `delay_time`."""
        delays = (self.delay, "") if isinstance(self.delay, int) else (None, str(self.delay))
        kind = f"initial+{self.name}" if self.start else self.name
        return dict(zip(LABELLING_COLUMNS, (kind, self.share, *delays, str(self.mature or "")), strict=True))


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

    With a `budget`, that is so only of the initial rows' labels and of those that are asked for, as the run records.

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


def make_schedule(
    stream: Stream, labelling: Labelling, seed: int, batch: Span | None = None, folder: Path = Path()
) -> Schedule:
    """The stream's steps, and what is told of each row and when. The file of a user's function lies in `folder`.

    >>> stream = Stream("s", np.zeros((4, 1)), np.array([0, 1, 0, 1]), ("a", "b"))
    >>> make_schedule(stream, Labelling.parse("given+delay:2"), seed=0).reveal_at.tolist()
    [2, 3, 4, 5]
    """
    bounds, initial_rows = step_bounds(stream, labelling, batch)
    rows, rng = np.arange(len(stream)), np.random.default_rng(seed)
    times = rows if stream.times is None else stream.times
    arrival = rows if stream.arrival is None else stream.arrival
    clock, budget = Clock(len(stream), times), None
    late = _delayed(clock, arrival, times if stream.arrival_times is None else stream.arrival_times, labelling, seed)
    if labelling.is_own:
        chosen, waits = _own_choice(locate(labelling.kind, folder), stream, rng)
        late = np.minimum(late + waits, NEVER)
    else:
        kind = KINDS[labelling.kind]
        chosen = kind.choose(stream, labelling.share or initial_rows, rng)
        budget = Budget(kind.strategy, labelling.share or 0, seed) if kind.strategy else None
    if labelling.start:
        chosen[:initial_rows], late[:initial_rows] = True, arrival[:initial_rows]
    timing = Timing(labelling.mature, stream.otherwise)
    reveal_at, told, corrected_at = timing.plan(clock, bounds, rows, times, stream.y, late)
    if corrected_at is not None:
        corrected_at = np.where(chosen, corrected_at, NEVER)
    if labelling.noise:
        # An assumed label is nobody's answer, so it has no noise.
        real = Timing(labelling.mature).plan(clock, bounds, rows, times, stream.y, late)[0]
        noisy = _with_noise(stream, labelling.noise, seed)
        told = noisy if told is None else np.where(reveal_at == real, noisy, told)
    return Schedule(bounds, np.where(chosen, reveal_at, NEVER), initial_rows, budget, told, corrected_at)


def _delayed(clock: Clock, arrival: Array, arrival_times: Array, labelling: Labelling, seed: int) -> Array:
    """The row by which each label has come and waited out the labelling's delay."""
    delay = labelling.delay
    if not isinstance(delay, RandomDelay):
        later = clock.later(arrival, arrival_times, delay)
    else:
        waits = delay.draw(len(arrival), np.random.default_rng(derive_seed(seed, "delay")))
        later = clock.row_by(arrival_times + waits) if isinstance(delay.typical, str) else arrival + waits
    return np.maximum(arrival, later)


def _with_noise(stream: Stream, noise: float, seed: int) -> Array:
    """Each label, or by that chance one of the other classes. More noise keeps the mistakes of less."""
    rng, classes = np.random.default_rng(derive_seed(seed, "noise")), len(stream.classes)
    chance, other = rng.random((len(stream), 2)).T
    wrong = (chance < noise) & (stream.y != UNLABELLED)
    return np.where(wrong, (stream.y + 1 + (other * (classes - 1)).astype(np.int64)) % classes, stream.y)


def _own_choice(target: str, stream: Stream, rng: Random) -> tuple[Array, Array]:
    """The rows that a user's function gives a label, and how many rows each label waits."""
    function = load_object(target)
    try:
        answer = np.array(function(deepcopy(stream), rng))
    except (Exception, SystemExit) as error:
        raise UserError(
            f"The labelling {target} failed on {stream.name!r}: {type(error).__name__}: {error}. "
            "It is called as function(stream, rng)."
        ) from error
    if answer.shape == (len(stream),) and answer.dtype == bool:
        return answer, np.zeros(len(stream), dtype=np.int64)
    if answer.shape != (len(stream),) or answer.dtype.kind not in "iuf" or (answer < 0).any():
        raise UserError(
            f"The labelling {target} must return a value for each of the {len(stream):,} rows of {stream.name!r}: "
            "True or False for whether it gets a label, or the rows that its label waits, with inf for no label."
        )
    if set(np.unique(answer).tolist()) == {0, 1}:
        raise UserError(
            f"The labelling {target} returned zeros and ones, which could be a choice of rows or their delays. "
            "Return True and False to choose rows."
        )
    chosen = np.isfinite(answer)
    return chosen, np.ceil(np.where(chosen, np.minimum(answer, len(stream)), 0)).astype(np.int64)


def step_bounds(stream: Stream, labelling: Labelling, batch: Span | None) -> tuple[Array, int]:
    """Where steps begin and end, and the rows of the unscored initial step (0 if there is none).

    Refuses a labelling or a batch that does not fit the stream.
    """
    batch, initial_rows = batch or stream.batch, 0
    delay = labelling.delay.typical if isinstance(labelling.delay, RandomDelay) else labelling.delay
    for span in (delay, labelling.mature, stream.otherwise[1] if stream.otherwise else 0):
        if isinstance(span, str):
            dates_for(stream, span)
    first = labelling.start or labelling
    if first.kind == "initial":
        initial_rows = int(first.amount or _first_batch(stream, batch))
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
    usual = initial_rows if labelling.kind == "initial" else 1
    starts = step_starts(stream, batch or usual, initial_rows)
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


def _choice(text: str) -> Labelling | None:
    built_in = _CHOICE.fullmatch(text)
    if built_in and _fits(built_in["kind"], built_in["amount"]):
        return Labelling(built_in["kind"], float(built_in["amount"]) if built_in["amount"] else None)
    if _FUNCTION.fullmatch(text) and text.partition(":")[0] not in (*KINDS, "delay", "mature", "noise"):
        return Labelling(text)
    return None


def _span(text: str) -> Span:
    return int(text) if text.isdecimal() else text


def _length(span: Span) -> float:
    return seconds_of(span) if isinstance(span, str) else span


def _delay(text: str) -> Span | RandomDelay:
    if text.startswith("~") or "-" in text:
        return RandomDelay(*map(_span, text.removeprefix("~").split("-")))
    return _span(text)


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
