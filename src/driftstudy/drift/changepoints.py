"""Where the means of some signals move by more than chance: suddenly at a row, or steadily over a span of rows.

Adjacent windows of many widths are compared, as in a multiscale moving-sum test. A difference is judged against the
largest of three variances: that of independent rows, that of the stretches on either side, and that which is usual for
the signal over such distances, anywhere in the stream. The thresholds were set by simulation.
"""

from bisect import bisect, insort
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import fft, special

from driftstudy.base.arrays import Array
from driftstudy.drift.signals import BATCHES, Source
from driftstudy.ranking import autocorrelation

MOST_BLOCKS = 4096
MOST_SWINGS = 16  # A column that jumps more often is taken to have a cycle, or long runs.
RESTLESS = 10  # Times the variance of independent rows.
_CHUNK = 2**15
MEDIAN_SQUARE = 0.455  # Of a standard normal.
_SLOW, _FASTER = slice(1, 4), slice(7, 25)  # In half-waves per period.
_TINY = 1e-9
FALSE_ALARMS = 0.01  # For the jumps of one search, and again for its trends.
FEWEST_ROWS = 8 * BATCHES
SHORTEST = 3 * BATCHES  # The rows that a change must last.
_CLEAR_JUMP = 5  # In standard errors.
_BETTER_FIT = 4  # In residual variances.
_LARGEST_CORRELATION = 0.95
_TESTS_PER_WINDOW = 4  # Windows that overlap by three quarters count as separate tests.
_NEARLY_STRONGEST = 0.7  # Signals with this share of the strongest one's statistic move with it.
_WANDERING = 0.7  # The correlation of neighbouring windows' medians.
_WINDOWS = 128  # At most, in which a sharp move is looked for.


@dataclass(frozen=True)
class Hit:
    """Rows within which some signals of a source move. `strength` is the statistic over its threshold."""

    strength: float
    start: int
    stop: int
    source: int
    signals: tuple[int, ...]


class Evidence:
    """`level` is the chance of a false alarm that each signal is allowed."""

    def __init__(self, source: Source, index: int, rows: int, level: float, may_cycle: bool) -> None:
        self._index, self._level = index, level
        self._edges = np.linspace(0, rows, min(rows // 2, MOST_BLOCKS) + 1).round().astype(int)
        self._blocks, self._size = len(self._edges) - 1, rows / (len(self._edges) - 1)
        means, squares = block_means(source, self._edges)
        self._sums, self._squares = running(means), running(squares)
        widest = self._blocks // (2 * BATCHES)
        self._widths = np.unique(np.geomspace(1, widest, 1 + round(2 * np.log2(widest))).round().astype(int))
        spreads = [self._spread(width * BATCHES) for width in self._widths]
        self._usual = np.array([np.median(spread, axis=0) / MEDIAN_SQUARE for spread in spreads])
        found = [self._jumps(scale) for scale in range(len(self._widths))]
        self.cycles = may_cycle and max(map(_separate, found)) > MOST_SWINGS
        if self.cycles:
            self._usual = np.maximum(self._usual, np.max([spread.mean(axis=0) for spread in spreads], axis=0))
            found = [self._jumps(scale) for scale in range(len(self._widths))]
        self.jumps = [hit for hits in found for hit in hits]

    @property
    def restless(self) -> bool:
        return self.cycles or bool(np.any(self._usual > RESTLESS * self._independent(0, self._blocks)))

    def trend(self, start: int, stop: int) -> Hit | None:
        """Whether the slowest waves within these rows are far larger than faster ones."""
        first, last = int(self._edges.searchsorted(start)) + 1, int(self._edges.searchsorted(stop)) - 1
        if last - first < 2 * BATCHES:
            return None
        cuts = np.linspace(first, last, 2 * BATCHES + 1).round().astype(int)
        means = np.diff(self._sums[cuts], axis=0) / np.diff(cuts)[:, None]
        power = fft.dct(means, axis=0, norm="ortho") ** 2 * (last - first) / (2 * BATCHES)
        scale = np.searchsorted(self._widths[:-1] * BATCHES, (last - first) / 8)
        noise = np.max([power[_FASTER].mean(axis=0), self._usual[scale], self._independent(first, last)], axis=0)
        limit = special.fdtri(len(power[_SLOW]), len(power[_FASTER]), 1 - self._level * (last - first) / self._blocks)
        strengths = np.sqrt(power[_SLOW].mean(axis=0) / noise / limit)
        return self._hit(strengths, start, stop) if strengths.max() > 1 else None

    def _jumps(self, scale: int) -> list[Hit]:
        width = self._widths[scale]
        cuts = np.arange(self._blocks % width // 2, self._blocks + 1, width)
        means = np.diff(self._sums[cuts], axis=0) / width
        level = _moving(means, BATCHES) / BATCHES
        scatter = _moving(means**2, BATCHES) - BATCHES * level**2
        steps = _moving(np.diff(means, axis=0) ** 2, BATCHES - 1)
        scatter, steps = (both[:-BATCHES] + both[BATCHES:] for both in (scatter, steps))
        local = scatter / (2 * BATCHES - 2) * width * inflation(scatter, steps)
        starts, stops = cuts[: -2 * BATCHES], cuts[2 * BATCHES :]
        noise = np.maximum(np.maximum(local, self._usual[scale]), self._independent(starts, stops))
        tests = len(self._widths) * (1 + _TESTS_PER_WINDOW * len(starts) / BATCHES)
        limit = -special.stdtrit(2 * BATCHES - 2, self._level / tests / 2)
        strengths = abs(level[BATCHES:] - level[:-BATCHES]) / np.sqrt(2 * noise / (BATCHES * width)) / limit
        over = np.flatnonzero(strengths.max(axis=1) > 1)
        return [self._hit(strengths[i], self._edges[starts[i]], self._edges[stops[i]]) for i in over]

    def _hit(self, strengths: Array, start: int, stop: int) -> Hit:
        signals = tuple(np.flatnonzero(strengths > _NEARLY_STRONGEST * strengths.max()).tolist())
        return Hit(float(strengths.max()), int(start), int(stop), self._index, signals)

    def _spread(self, span: int) -> Array:
        """Squared differences of adjacent stretches, as variances of a block. Long ones would be too few to judge."""
        span = max(1, min(span, self._blocks // BATCHES))
        at = np.arange(span, self._blocks - span + 1, max(1, span // 4))
        return (self._sums[at + span] - 2 * self._sums[at] + self._sums[at - span]) ** 2 / (2 * span)

    def _independent(self, first: Array | int, last: Array | int) -> Array:
        """The variance of a block's mean, if the rows between these blocks were shuffled."""
        blocks = np.asarray(last - first)[..., None]
        mean, square = ((sums[last] - sums[first]) / blocks for sums in (self._sums, self._squares))
        return np.maximum(square - mean**2, _TINY) / self._size


def inflation(scatter: Array, steps: Array) -> Array:
    """By how much autocorrelation widens a mean's variance, from sums of squared residuals and of their steps."""
    return autocorrelation.inflation(scatter, steps, _LARGEST_CORRELATION)


def block_means(source: Source, edges: Array) -> tuple[Array, Array]:
    """The means of the signals, and of their squares, between each edge and the next."""
    means, squares = [], []
    count = max(1, _CHUNK * (len(edges) - 1) // int(edges[-1] - edges[0]))
    for first in range(0, len(edges) - 1, count):
        own = edges[first : first + count + 1]
        values, sizes = source.read(slice(own[0], own[-1])).astype(float), np.diff(own)[:, None]
        means.append(np.add.reduceat(values, own[:-1] - own[0]) / sizes)
        squares.append(np.add.reduceat(values**2, own[:-1] - own[0]) / sizes)
    return np.vstack(means), np.vstack(squares)


def running(values: Array) -> Array:
    return np.vstack([np.zeros(values.shape[1]), np.cumsum(values, axis=0)])


def _moving(values: Array, count: int) -> Array:
    sums = running(values)
    return sums[count:] - sums[:-count]


def _separate(hits: list[Hit]) -> int:
    """How many of these windows, which are in order, are centred outside the one before."""
    count, reached = 0, 0
    for hit in hits:
        if hit.start + hit.stop >= 2 * reached:
            count, reached = count + 1, hit.stop
    return count


@dataclass(frozen=True)
class Movement:
    """`until` is None for a sudden one. `columns` are those that move, the clearest first.

    A `sharp` one is a fast move of a level that wanders, so only the rows near it show its size.
    """

    row: int
    until: int | None
    columns: tuple[str, ...]
    sharp: bool = False


@dataclass(frozen=True)
class Search:
    """`restless` names the sources that keep moving to and fro, apart from those that drift steadily."""

    movements: list[Movement]
    restless: list[str | None]


def search(sources: list[Source], rows: int, may_cycle: bool = True) -> Search:
    level = FALSE_ALARMS / sum(source.read(slice(0, 1)).shape[1] for source in sources)
    evidence = [Evidence(source, index, rows, level, may_cycle) for index, source in enumerate(sources)]
    hits = sorted((hit for own in evidence for hit in own.jumps), key=lambda hit: -hit.strength)
    found = _lasting(sources, _separate_changes(sources, hits, rows), rows)
    sudden = {
        row: _moving_at(row, start, stop, hits, found[row])
        for start, row, stop in _with_neighbours(sorted(found), rows)
        if _jumps(sources, found[row], start, row, stop)
    }
    sharp, reach = _sharp_moves(sources, rows), _window(rows)
    # What the windows found at a sharp move is that move, and so is what they found near it in the same columns.
    for row, names in sharp.items():
        for near in [at for at, hit in found.items() if abs(at - row) <= 2 * reach]:
            if near in sudden and abs(near - row) > reach // 4 and not set(_names(sources, sudden[near])) <= set(names):
                continue
            sharp[row] = tuple(dict.fromkeys([*sharp[row], *_names(sources, sudden.pop(near, []))]))
            del found[near]
    movements = [Movement(row, None, _names(sources, own)) for row, own in sudden.items()]
    movements += [Movement(row, None, names, sharp=True) for row, names in sharp.items()]
    for start, stop in pairwise(sorted({0, *sudden, *sharp, rows})):
        # A sharp move takes some rows on either side.
        start, stop = start + (reach if start in sharp else 0), stop - (reach if stop in sharp else 0)
        trends = (own.trend(start, stop) for own in evidence)
        slow = [hit for hit in trends if hit] + [hit for row, hit in found.items() if start < row < stop]
        if slow:
            movements.append(_slow_movement(sources, sorted(slow, key=lambda hit: -hit.strength), start, stop))
    steady = {name for movement in movements if movement.until for name in (None, *movement.columns)}
    restless = [source.name for source, own in zip(sources, evidence, strict=True) if own.restless]
    return Search(sorted(movements, key=lambda m: m.row), [name for name in restless if name not in steady])


def _window(rows: int) -> int:
    return max(SHORTEST, rows // _WINDOWS)


def _sharp_moves(sources: list[Source], rows: int) -> dict[int, tuple[str, ...]]:
    """Where a number that wanders moves much faster than it does elsewhere, and the columns that do so."""
    found: dict[int, tuple[str, ...]] = {}
    for source in sources:
        if source.numbers is not None and source.name is not None:
            for row in _sharp_rows(source.numbers, _window(rows), FALSE_ALARMS / len(sources)):
                same = next((at for at in found if abs(at - row) <= _window(rows)), row)
                found[same] = (*found.get(same, ()), source.name)
    return found


def _sharp_rows(numbers: Array, window: int, level: float) -> list[int]:
    """The medians of two windows, with a third between them for the move itself, are set against the usual gap."""
    stride = window // 4
    if len(numbers) < BATCHES * window or not np.isfinite(numbers).mean() > 0.5:
        return []
    known = np.flatnonzero(np.isfinite(numbers))
    values = np.interp(np.arange(len(numbers)), known, numbers[known])
    if values.min() > 0:  # Prices and counts move by factors.
        values = np.log(values)
    medians = np.median(np.lib.stride_tricks.sliding_window_view(values, window)[::stride], axis=1)
    gaps = medians[8:] - medians[:-8]
    usual = np.sqrt(np.median(gaps**2) / MEDIAN_SQUARE)
    if not usual > 0 or np.corrcoef(medians[4:], medians[:-4])[0, 1] < _WANDERING:
        return []
    windows = len(values) // window
    strengths = np.abs(gaps) / usual / -special.stdtrit(windows // 2, level / windows / 2)
    found: list[int] = []
    while strengths.max() > 1 and len(found) <= MOST_SWINGS:
        at = int(strengths.argmax())
        around = values[at * stride : at * stride + 3 * window]
        found.append(at * stride + _best_cut((around - around.mean())[:, None]))
        strengths[max(at - 8, 0) : at + 9] = 0
    # Where the level stands still between steps, the windows' own search finds those, and weighs both sides whole.
    still = usual < 2 * np.sqrt(np.median(np.diff(values) ** 2) / MEDIAN_SQUARE * np.pi / 2 / window)
    return [] if still or len(found) > MOST_SWINGS else found


def _separate_changes(sources: list[Source], hits: list[Hit], rows: int) -> dict[int, Hit]:
    """The strongest window gives a change, then the strongest that holds none yet, and so on."""
    cuts, found = [0, rows], {}
    for hit in hits:
        if cuts[bisect(cuts, hit.start)] >= hit.stop:
            row = hit.start + _best_cut(_read(sources, hit, hit.start, hit.stop))
            insort(cuts, row)
            found[row] = hit
    return found


def _lasting(sources: list[Source], found: dict[int, Hit], rows: int) -> dict[int, Hit]:
    """Drops excursions, one change at a time: a change that is soon undone, or whose two periods do not differ."""
    while found:
        contrasts = {
            row: _contrast(_read(sources, found[row], start, stop), row - start)
            if min(row - start, stop - row) >= SHORTEST
            else 0
            for start, row, stop in _with_neighbours(sorted(found), rows)
        }
        weakest = min(found, key=lambda row: (contrasts[row], found[row].strength))
        if contrasts[weakest] > _CLEAR_JUMP:
            break
        del found[weakest]
    return found


def _contrast(values: Array, cut: int) -> float:
    """The step at the cut, in standard errors that allow for the autocorrelation of batches."""
    series, at = _batched(values, cut)
    residuals = _residuals(series, at > cut)
    scatter = residuals @ residuals
    noise = scatter / max(len(series) - 2, 1) * inflation(scatter, np.sum(np.diff(residuals) ** 2))
    # A slope inflates that noise, but is no excursion.
    slope = (_error(series) - _error(series, at)) / max(_error(series, at) / len(series), 1e-18)
    return float(np.sqrt(max((_error(series) - scatter) / max(noise, 1e-18), slope / _BETTER_FIT, 0)))


def _jumps(sources: list[Source], hit: Hit, start: int, row: int, stop: int) -> bool:
    """A column that slides steadily leaves its lower tail at some row. So where its level moves too, that decides."""
    level = replace(hit, signals=(0,))
    if set(hit.signals) <= set(sources[hit.source].follow_level):
        hit = level if _contrast(_read(sources, level, start, stop), row - start) > _CLEAR_JUMP else hit
    return _is_sudden(sources, hit, start, row, stop)


def _with_neighbours(cuts: list[int], rows: int) -> list[tuple[int, int, int]]:
    return list(zip([0, *cuts], cuts, [*cuts, rows][1:], strict=False))


def _moving_at(row: int, start: int, stop: int, hits: list[Hit], first: Hit) -> list[Hit]:
    """The windows that are centred near the row and hold no other change."""
    inside = (hit for hit in hits if start <= hit.start and hit.stop <= stop)
    return [first, *(hit for hit in inside if abs(hit.start + hit.stop - 2 * row) < (hit.stop - hit.start) / 4)]


def _slow_movement(sources: list[Source], hits: list[Hit], start: int, stop: int) -> Movement:
    """A step that was too small for the windows, or else a drift over the rows in which its signals move."""
    values, names = _read(sources, hits[0], start, stop), _names(sources, hits)
    cut = _best_cut(values)
    series, at = _batched(values, cut)
    count, ends = len(series), np.arange(0, len(series) + 1, 2)
    ramps = [(a, b) for a in ends for b in ends if b - a >= count / 8]
    errors = np.array([_error(series, np.clip((at / len(values) * count - a) / (b - a), 0, 1)) for a, b in ramps])
    smooth = _error(series, *(np.cos(np.pi * waves * at / len(values)) for waves in range(1, 7)))
    noise = max(min(errors.min(), smooth) / count, 1e-18)
    if _error(series, at > cut) < min(errors.min(), smooth + 3 * _BETTER_FIT * noise):
        return Movement(start + cut, None, names)
    if errors.min() > smooth + 3 * _BETTER_FIT * noise:  # It turns on the way.
        return Movement(start, stop, names)
    plausible = np.array(ramps)[errors <= errors.min() + _BETTER_FIT * noise]
    first, last = (start + int(end) * len(values) // count for end in (plausible.min(), plausible.max()))
    return Movement(first, last, names)


def _is_sudden(sources: list[Source], hit: Hit, start: int, row: int, stop: int) -> bool:
    """Whether a step fits better than a slope, or stands out even beside one."""
    for first, last in ((start, stop), (max(start, hit.start), min(stop, hit.stop))):
        series, at = _batched(_read(sources, hit, first, last), row - first)
        step = at > row - first
        residuals = _residuals(series, at, step)
        scatter = residuals @ residuals
        noise = scatter / max(len(series) - 3, 1) * inflation(scatter, np.sum(np.diff(residuals) ** 2))
        if _error(series, at) - scatter > _CLEAR_JUMP**2 * noise:
            return True
        if (first, last) == (start, stop) and _error(series, at) - _error(series, step) > _BETTER_FIT * noise:
            return True
    return False


def _read(sources: list[Source], hit: Hit, start: int, stop: int) -> Array:
    parts = (slice(first, min(first + _CHUNK, stop)) for first in range(start, stop, _CHUNK))
    values = np.vstack([sources[hit.source].read(part)[:, hit.signals] for part in parts]).astype(float)
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)


def _best_cut(centred: Array) -> int:
    before = np.arange(1, len(centred))
    return 1 + int(np.argmax(np.sum(np.cumsum(centred, axis=0)[:-1] ** 2, axis=1) / (before * before[::-1])))


def _batched(values: Array, cut: int) -> tuple[Array, Array]:
    """The means of batches, along the direction in which the signals move at the cut, and the batches' middles."""
    before = int(np.clip(round(2 * BATCHES * cut / len(values)), 1, 2 * BATCHES - 1))
    sides = np.linspace(0, cut, before + 1), np.linspace(cut, len(values), 2 * BATCHES - before + 1)
    edges = np.unique(np.concatenate(sides).round().astype(int))
    means = np.diff(running(values)[edges], axis=0) / np.diff(edges)[:, None]
    return means @ values[cut:].mean(axis=0), (edges[:-1] + edges[1:]) / 2


def _residuals(series: Array, *shapes: Array) -> Array:
    design = np.column_stack([np.ones(len(series)), *shapes])
    return series - design @ np.linalg.lstsq(design, series)[0]


def _error(series: Array, *shapes: Array) -> float:
    return float(np.sum(_residuals(series, *shapes) ** 2))


def _names(sources: list[Source], hits: list[Hit]) -> tuple[str, ...]:
    names = (sources[hit.source].name for hit in hits)
    return tuple(dict.fromkeys(name for name in names if name is not None))
