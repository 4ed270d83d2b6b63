"""How much the rule differs between periods of any stream, as an estimate of the OSNN paper's Eq. 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from driftstudy.base.arrays import Array
from driftstudy.metrics.balance import rare_class

FEWEST_LABELS = 150  # In each period.
FEWEST_OF_OTHER_CLASSES = 15  # Beside the commonest, in the two together.
_MOST_ROWS = 24_000  # Of a period.
_STRETCHES = 30
_THIRDS = range(3)
_SHARED = 0.05  # Inputs are shared where each period has at least this part of the two densities.
_LEAST_SHARED, _LEAST_AGREEMENT = 0.1, 0.3
_WIDEST_INTERVAL = 30  # In points. A wider one says nothing.
_CERTAIN = 0.8  # The share of a rare class's rows that the models must name, for it to have a rule of its own.
_CONFIRMED = 4  # In standard errors; high, as the same rows suggested the change.


@dataclass(frozen=True)
class Severity:
    """In percent, or else with the `reason` why there is none. `remark` says what the figure could hide.

    Attributes:
        moved: For a rare class, the percentage of its rows that lie where the other period's rule does not expect them.
        loss: How many more rows in a hundred a model of the earlier rule gets wrong later than one of the later rule.
    """

    percent: float | None = None
    interval: tuple[float, float] | None = None
    remark: str = ""
    reason: str = ""
    moved: float | None = None
    loss: float = 0.0

    @property
    def size(self) -> float:
        """The best figure that there is of how much changed."""
        return next(value for value in (self.moved, self.percent, self.loss) if value is not None)

    def detail(self, rare: str) -> str:
        """`rare` names the rarest class."""
        parts = []
        if self.moved is not None:
            parts.append(f"about {self.moved:.0f}% of the cases of {rare!r} moved")
        elif self.reason and self.loss:
            parts.append(f"a model from before it loses {self.loss:.1f} points of accuracy")
        if self.reason:
            parts.append(f"there is no severity, with {self.reason}")
        return "; ".join([*parts, self.remark] if self.remark else parts)


class Periods:
    """Models of each period's rule, and of which period a row is from.

    Each period is dealt into thirds, in stretches, and no model is judged on the third that it was fitted to.
    """

    def __init__(self, X: Array, y: Array, spans: Sequence[tuple[int, int]]) -> None:
        rng = np.random.default_rng(0)
        rows = [start + np.sort(rng.permutation(stop - start)[:_MOST_ROWS]) for start, stop in spans]
        self._sizes = np.array([len(own) for own in rows])
        self._period = np.repeat(np.arange(len(rows)), self._sizes)
        self._stretch = np.concatenate([np.arange(size) * _STRETCHES // size for size in self._sizes])
        self._third = self._stretch % 3
        X, self._y = X[np.concatenate(rows)], np.unique(y[np.concatenate(rows)], return_inverse=True)[1]
        self._rules = [
            [_chances(X, self._y, (self._period == period) & (self._third == third), 40) for third in _THIRDS]
            for period in range(len(rows))
        ]
        self._origin = np.empty((len(X), len(rows)))
        for third in _THIRDS:
            held = self._third == third
            self._origin[held] = _chances(X, self._period, ~held, 12, held)

    def differ(self, a: int, b: int) -> bool:
        """Whether the class depends on the period, given the inputs: a weighted generalised covariance measure.

        It multiplies the surprise in a row's class by that in its period. The latter is nil where only one period
        has rows, so that a change of inputs does not pass for a change of rule.
        """
        rows = np.flatnonzero(np.isin(self._period, (a, b)))
        later = self._origin[rows, b] / self._origin[rows][:, [a, b]].sum(axis=1)
        old, new = (np.mean(self._held_out(period, rows), axis=0) for period in (a, b))
        surprise = np.eye(old.shape[1])[self._y[rows]] - old - later[:, None] * (new - old)
        terms = np.sum(surprise * (new - old), axis=1) * ((self._period[rows] == b) - later)
        terms *= self._shared(a, b, rows)
        sums = np.bincount(self._stretch[rows] + _STRETCHES * (self._period[rows] == b), terms, 2 * _STRETCHES)
        variance = max(_STRETCHES * sums.reshape(2, -1).var(axis=1, ddof=1).sum(), terms @ terms)
        return bool(sums.sum() > _CONFIRMED * np.sqrt(variance))

    def severity(self, a: int, b: int) -> Severity:
        rows = np.flatnonzero(np.isin(self._period, (a, b)))
        counts = np.bincount(self._y[rows])
        later = np.flatnonzero(self._period == b)
        stale, fresh = (np.mean(self._held_out(period, later).argmax(axis=2) != self._y[later]) for period in (a, b))
        found = Severity(loss=round(100 * max(float(stale - fresh), 0.0), 2))
        if self._sizes[[a, b]].min() < FEWEST_LABELS or len(rows) - counts.max() < FEWEST_OF_OTHER_CLASSES:
            return replace(found, reason="too few labels")
        rows = rows[self._shared(a, b, rows)]
        compared = np.sum(1 / self._sizes[self._period[rows]]) / 2
        if compared < _LEAST_SHARED or len(set(self._stretch[rows])) < _STRETCHES / 2:
            return replace(found, reason="too few inputs that both periods have")
        if compared < 0.8:
            found = replace(found, remark=f"judged on the {compared:.0%} of rows whose like both periods have")
        rare = rare_class(counts.tolist())
        if rare is not None:
            found = replace(found, moved=self._moved(a, b, rows, rare))
            if self._recall(a, b, rows, rare) < _CERTAIN:
                return replace(found, reason="a rare class that the inputs do not settle")
        return self._with_disagreement(found, a, b, rows, by_chance=1 - 1 / np.count_nonzero(counts))

    def _with_disagreement(self, found: Severity, a: int, b: int, rows: Array, by_chance: float) -> Severity:
        """Disagreement across the periods, less that between two models of one period, which is only their error.

        That is right for errors that fall anywhere. Errors along the boundary add nothing across the periods, so the
        interval reaches to the plain disagreement too.
        """
        weights = 1 / self._sizes[self._period[rows]]
        old, new = (self._held_out(period, rows).argmax(axis=2) for period in (a, b))
        across = np.mean(old[:, None] != new[None], axis=(0, 1))
        within = np.mean([old[0] != old[1], new[0] != new[1]], axis=0)
        if 1 - np.average(within, weights=weights) / by_chance < _LEAST_AGREEMENT:
            return replace(found, reason="too few labels to learn the rule")

        def estimate(kept: Array | slice) -> float:
            c, w = (np.average(values[kept], weights=weights[kept]) for values in (across, within))
            return float(100 * (c - w) / max(1 - w / by_chance, _LEAST_AGREEMENT))

        # Other rows would give other estimates, and so would other models, which differ between the thirds.
        without = [estimate(self._stretch[rows] != stretch) for stretch in range(_STRETCHES)]
        thirds = [estimate(self._third[rows] == third) for third in set(self._third[rows])]
        margin = 2 * np.sqrt((_STRETCHES - 1) * np.var(without) + np.var(thirds, ddof=1))
        percent, plain = estimate(slice(None)), 100 * np.average(across, weights=weights)
        ends = [percent, min(percent, plain) - margin, max(percent, plain) + margin]
        percent, low, high = np.clip(ends, 0, 100).round(2).tolist()
        if high - low > _WIDEST_INTERVAL:
            return replace(found, reason="labels too few or too noisy to learn the rule")
        return replace(found, percent=percent, interval=(low, high))

    def _recall(self, a: int, b: int, rows: Array, rare: int) -> float:
        """Of the rare class, by the models of each row's own period, in the period where it is lower."""
        recalls = []
        for period in (a, b):
            cases = rows[(self._period[rows] == period) & (self._y[rows] == rare)]
            if len(cases):
                recalls.append(np.mean(self._held_out(period, cases).argmax(axis=2) == rare))
        return float(min(recalls, default=0))

    def _moved(self, a: int, b: int, rows: Array, rare: int) -> float | None:
        """Of the cases that a period's own models expect, the share that the other's do not; the larger of the two."""
        expected = {}
        for period in (a, b):
            usual = np.mean(self._y[self._period == period] == rare)
            expected[period] = self._held_out(period, rows)[:, :, rare].mean(axis=0) > usual
        shares = []
        for own, other in ((a, b), (b, a)):
            cases = (self._period[rows] == own) & (self._y[rows] == rare)
            if expected[own][cases].sum() >= FEWEST_OF_OTHER_CLASSES:
                shares.append(1 - expected[other][cases].sum() / expected[own][cases].sum())
        return round(100 * max(float(max(shares)), 0.0), 2) if shares else None

    def _shared(self, a: int, b: int, rows: Array) -> Array:
        density = self._origin[rows][:, [a, b]] / self._sizes[[a, b]]
        return density.min(axis=1) > _SHARED * density.sum(axis=1)

    def _held_out(self, period: int, rows: Array) -> Array:
        """(2, rows, classes), from the period's two models that were not fitted to each row's third."""
        chances = np.array([model[rows] for model in self._rules[period]])
        return np.array([chances[(self._third[rows] + shift) % 3, np.arange(len(rows))] for shift in (1, 2)])


def _chances(X: Array, y: Array, fitted: Array, rounds: int, asked: Array | slice = slice(None)) -> Array:
    seen = np.unique(y[fitted])
    chances = np.full((len(X[asked]), y.max() + 1), 1e-9, dtype=np.float32)
    if len(seen) < 2:
        chances[:, seen] = 1
        return chances
    model = HistGradientBoostingClassifier(
        learning_rate=0.3,
        max_iter=rounds,
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(fitted.sum() // 40, 3, 20)),
        l2_regularization=1,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )
    chances[:, seen] += model.fit(X[fitted], y[fitted]).predict_proba(X[asked])
    return chances
