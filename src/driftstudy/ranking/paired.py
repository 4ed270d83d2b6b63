"""The tests of one method against another. Each gives a difference, its interval and its p, which therefore agree.

A pair is tested within a family of methods, and the test allows for its having been picked from all their pairs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy.special import stdtr, stdtrit

from driftstudy.base.arrays import Array
from driftstudy.ranking.autocorrelation import FEWEST_PERIODS, period_inflation
from driftstudy.ranking.blocks import ROUNDING, Blocks, Unit

SIGN_FLIP = "the sign-flip test over streams"
REPLICATES = "the paired t-test over replicates"
JACKKNIFE = "the jackknife test over rows and replicates"
PERIODS = "the t-test over periods, corrected for autocorrelation"
UNTESTED = ""

MOST_FLIPS = 2**15  # All there are for 16 streams. More streams get a fixed sample of them.
MANY_STREAMS, FLIPS_OF_MANY = 128, 2**11  # To bound the memory.
FEWEST_REPLICATES = 3  # With two, the jackknife test trusts a variance that is too often small by chance.


@dataclass(frozen=True)
class Difference:
    """The first method's score minus the second's, in the metric's units.

    Attributes:
        low, high: The interval, which leaves out 0 exactly when `p` is below alpha. NaN if there was no test.
        p: Two-sided. NaN if there was no test.
        wins, ties, losses: The number of `unit`s in which the first is better, equal and worse.
        outcome: 1 if the first is shown to be better, -1 if it is shown to be worse, and otherwise 0.
        test: Its name, or "" if there was none.
    """

    mean: float
    wins: int
    ties: int
    losses: int
    unit: Unit
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan
    outcome: int = 0
    test: str = UNTESTED

    @property
    def pairs(self) -> int:
        return self.wins + self.ties + self.losses

    def as_gain(self, lower_is_better: bool) -> "Difference":
        """With the sign that makes it positive where the first is better."""
        return replace(self, mean=-self.mean, low=-self.high, high=-self.low) if lower_is_better else self

    def reversed(self) -> "Difference":
        """The second method minus the first."""
        turned = replace(self, mean=-self.mean, low=-self.high, high=-self.low, outcome=-self.outcome)
        return replace(turned, wins=self.losses, losses=self.wins)


def fewest_streams(alpha: float) -> int:
    """With fewer, no result is significant: over n streams, the sign-flip test's p is at least 2^(1 - n).

    >>> fewest_streams(0.05)
    6
    """
    return math.floor(1 - math.log2(alpha)) + 1


def sign_flip_test(
    differences: Array, alpha: float = 0.05, lower_is_better: bool = False, largest_t: Array | float = 0.0
) -> Difference:
    """Fisher's randomisation test of a mean difference over streams, with the interval that inverts it.

    If the true difference is d, each stream was as likely to fall on the other side of d. Flipping some streams about
    d gives a mean as far from d as the real one exactly when d lies between the mean of those streams and the mean of
    the rest (Hartigan 1969). So each flip accepts an interval of d, and p is the share of flips that accept 0.

    Args:
        differences: One for each stream, with NaN where there is none.
        largest_t: For each flip, the largest t in a family of pairs. A flip also accepts any d whose t is no larger.

    >>> found = sign_flip_test(np.array([1.0, 2, 3, 4, 5, 6]))
    >>> found.mean, found.low, found.high, found.p
    (3.5, 1.0, 6.0, 0.03125)
    """
    seen = ~np.isnan(differences)
    known = differences[seen]
    counted = _counted(float(known.mean()) if len(known) else math.nan, known, "stream", lower_is_better)
    if len(known) < fewest_streams(alpha):
        return counted
    flipped = _flips(len(differences))
    sums, sizes = flipped @ np.nan_to_num(differences), flipped @ seen
    parted = (sizes > 0) & (sizes < len(known))  # Any other flip changes nothing, and so accepts every d.
    with np.errstate(invalid="ignore", divide="ignore"):
        one_side, other_side = sums / sizes, (known.sum() - sums) / (len(known) - sizes)
    reach = largest_t * known.std(ddof=1) / math.sqrt(len(known))
    lows = np.where(parted, np.minimum(np.minimum(one_side, other_side), counted.mean - reach), -np.inf)
    highs = np.where(parted, np.maximum(np.maximum(one_side, other_side), counted.mean + reach), np.inf)
    for ends in (lows, highs):
        ends[np.abs(ends) <= 100 * ROUNDING * np.abs(known).max()] = 0.0
    place = math.ceil(alpha * len(flipped)) - 1
    low, high = np.partition(lows, place)[place], np.partition(highs, -1 - place)[-1 - place]
    return _tested(counted, low, high, float(np.mean((lows <= 0) & (highs >= 0))), SIGN_FLIP, lower_is_better)


class AcrossStreams:
    """Tests whose noise is that of the streams, and which so speak of other streams like them."""

    def __init__(self, blocks: Blocks, alpha: float, lower_is_better: bool) -> None:
        self.blocks, self.alpha, self.lower_is_better = blocks, alpha, lower_is_better

    def test(self, method: str, rivals: Sequence[str]) -> dict[str, Difference]:
        """`method` against each rival. Every pair of the family is flipped together (Westfall and Young 1993)."""
        largest_t = self._largest_t([method, *rivals]) if len(rivals) > 1 else 0.0
        return {
            rival: sign_flip_test(self.blocks.differences(method, rival), self.alpha, self.lower_is_better, largest_t)
            for rival in rivals
        }

    def _largest_t(self, family: list[str]) -> Array:
        flipped = _flips(len(self.blocks))
        largest = np.zeros(len(flipped))
        for pair in combinations(family, 2):
            differences = self.blocks.differences(*pair)
            count, values = np.count_nonzero(~np.isnan(differences)), np.nan_to_num(differences)
            if count >= fewest_streams(self.alpha) and values.any():
                explained = (values.sum() - 2 * (flipped @ values)) ** 2 / (count * (values @ values))
                largest = np.maximum(largest, (count - 1) * explained / np.maximum(1 - explained, ROUNDING))
        return np.sqrt(largest)


@dataclass(frozen=True)
class OneStream:
    """Tests whose noise is that of one stream's rows and of the replicates, and which so speak of that stream alone.

    Attributes:
        whole: The scores that are shown, as one block.
        replicates: Each replicate's scores.
        fresh_rows: Whether the replicates hold all the noise that is to be counted, as a generated stream's do.
        periods: The scores of consecutive periods, with the replicates averaged.
        stretches: The jackknife pseudo-values of consecutive stretches, with the replicates averaged.
        unseeded: The methods whose runs are known to depend on no seed, so that one replicate is enough.
    """

    whole: Blocks
    replicates: Blocks
    alpha: float
    lower_is_better: bool
    fresh_rows: bool = True
    periods: Blocks | None = None
    stretches: Blocks | None = None
    unseeded: frozenset[str] = frozenset()

    def test(self, method: str, rivals: Sequence[str]) -> dict[str, Difference]:
        """`method` against each rival, with Bonferroni's allowance for the pairs of the family."""
        pairs = math.comb(len(rivals) + 1, 2)
        return {rival: self._test(method, rival, pairs) for rival in rivals}

    def _test(self, method: str, other: str, pairs: int) -> Difference:
        mean = float(self.whole.differences(method, other)[0])
        runs, periods, stretches = (
            _shared(blocks, method, other) for blocks in (self.replicates, self.periods, self.stretches)
        )
        unit: Unit = "period"
        if self.fresh_rows and len(runs) > 1:
            test, parts, unit, noise = REPLICATES, runs, "replicate", self._replicate_noise(method, other)
        elif self.stretches and len(stretches) == len(self.stretches) and self._seeds_are_known(method, other):
            test, parts, noise = JACKKNIFE, periods, [_row_noise(stretches), *self._replicate_noise(method, other)]
            if not len(periods):
                parts, unit = stretches, "stretch"
        elif len(periods) >= FEWEST_PERIODS:
            variance = period_inflation(periods - periods.mean()) * periods.var(ddof=1) / len(periods)
            test, parts, noise = PERIODS, periods, [(variance, len(periods) - 1)]
        else:
            return _counted(mean, _shared(self.whole, method, other), "stream", self.lower_is_better)
        low, high, p = _welch(mean, noise, self.alpha / pairs)
        counted = _counted(mean, parts, unit, self.lower_is_better)
        return _tested(counted, low, high, min(pairs * p, 1.0), test, self.lower_is_better)

    def _seeds_are_known(self, *methods: str) -> bool:
        """Whether we know how much each one's score depends on the seed."""
        for method in methods:
            runs = self._runs(method)
            copies = len(runs) > 1 and np.ptp(runs) == 0
            if not (len(runs) >= FEWEST_REPLICATES or copies or method in self.unseeded):
                return False
        return True

    def _runs(self, method: str) -> Array:
        scores = self.replicates.scores(method)
        return np.asarray(scores[~np.isnan(scores)])

    def _replicate_noise(self, method: str, other: str) -> list[tuple[float, float]]:
        """Replicates are paired, as they share their labels. A method's further ones only steady its own mean."""
        paired, own, others = _shared(self.replicates, method, other), self._runs(method), self._runs(other)
        samples = [paired] if len(paired) == len(own) == len(others) else [own, others]
        return [(sample.var(ddof=1) / len(sample), len(sample) - 1) for sample in samples if len(sample) > 1]


def _shared(blocks: Blocks | None, method: str, other: str) -> Array:
    if blocks is None or not {method, other} <= set(blocks.cells.columns):
        return np.empty(0)
    differences = blocks.differences(method, other)
    return np.asarray(differences[~np.isnan(differences)])


def _row_noise(pseudo_values: Array) -> tuple[float, float]:
    """A variance and its degrees of freedom. Successive differences leave a lasting regime out (von Neumann 1941)."""
    count = len(pseudo_values)
    variance = np.sum(np.diff(pseudo_values) ** 2) / (2 * count * (count - 1))
    return variance, 2 * (count - 1) ** 2 / (3 * count - 4)


def _welch(mean: float, noise: list[tuple[float, float]], alpha: float) -> tuple[float, float, float]:
    """Student's interval and p, from independent variances that each come with their degrees of freedom."""
    total = sum(variance for variance, _ in noise)
    if total == 0:
        return mean, mean, float(mean == 0)
    freedom = 1 / sum((variance / total) ** 2 / own for variance, own in noise)
    margin = -stdtrit(freedom, alpha / 2) * math.sqrt(total)
    return mean - margin, mean + margin, 2 * stdtr(freedom, -abs(mean) / math.sqrt(total))


def _counted(mean: float, differences: Array, unit: Unit, lower_is_better: bool) -> Difference:
    gains = -differences if lower_is_better else differences
    return Difference(mean, int((gains > 0).sum()), int((gains == 0).sum()), int((gains < 0).sum()), unit)


def _tested(counted: Difference, low: float, high: float, p: float, test: str, lower_is_better: bool) -> Difference:
    outcome = 0
    if low > 0 or high < 0:
        outcome = 1 if (high < 0) == lower_is_better else -1
    return replace(counted, low=float(low), high=float(high), p=float(p), outcome=outcome, test=test)


@lru_cache(maxsize=8)
def _flips(streams: int) -> Array:
    """A row for each flip, with 1 for the streams that it turns over. The first turns none."""
    if 2 ** (streams - 1) <= MOST_FLIPS:  # Turning all the others gives the same, so the last stream never turns.
        return (np.arange(2 ** (streams - 1))[:, None] >> np.arange(streams) & 1).astype(float)
    count = MOST_FLIPS if streams <= MANY_STREAMS else FLIPS_OF_MANY
    flips = np.random.default_rng(0).integers(0, 2, (count, streams)).astype(float)  # Fixed, so results repeat.
    flips[0] = 0
    return flips
