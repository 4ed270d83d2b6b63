"""The mixture tracker, this project's own method for labels that stop."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.methods import keep_pickled_paths
from driftstudy.methods.batch.base import BatchLearner
from driftstudy.methods.detectors import labels_since_change
from driftstudy.methods.learner import one_of
from driftstudy.methods.numerics.distances import columns_of, deviations
from driftstudy.methods.numerics.mixtures import Mixture, fit_mixture, mahalanobis, moments, normalise
from driftstudy.methods.numerics.probabilities import Answer
from driftstudy.methods.numerics.random_state import new_random_state

# The units that the mixture tracker works in, so that a feature's scale never matters and its skew matters less.

WORTHWHILE_GAIN = 0.1  # In log-likelihood per row.
FEWEST_ROWS_TO_COMPRESS, MOSTLY_POSITIVE = 50, 0.8
# These keep x / knee, and squared distances, finite.
_SMALLEST_KNEE, _FARTHEST = 1e-200, 1e50


class Units(NamedTuple):
    """Features with a `knee` above 0 pass through asinh(x / knee), a logarithm that also takes 0 and below."""

    knee: Array
    origin: Array
    deviation: Array

    def apply(self, X: Array) -> Array:
        return np.clip((_compress(X, self.knee) - self.origin) / self.deviation, -_FARTHEST, _FARTHEST)


def choose_units(X: Array, y: Array) -> Units:
    """Compress mostly positive features, such as durations, that a logarithm makes clearly more Gaussian."""
    eligible = (np.mean(X > 0, axis=0) >= MOSTLY_POSITIVE) & (len(y) >= FEWEST_ROWS_TO_COMPRESS)
    knee = np.where(eligible, np.median(X, axis=0) / 2, 0.0)
    knee[knee < _SMALLEST_KNEE] = 0
    if knee.any():
        compressed, gain = _compress(X, knee), -np.log(np.where(knee > 0, np.hypot(X, knee), 1.0)).mean(axis=0)
        for label in np.unique(y):
            before, after = (deviations(rows[y == label], flat=0.0) for rows in (X, compressed))
            varies = (before > 0) & (after > 0)
            gain += np.mean(y == label) * np.log(np.where(varies, before, 1) / np.where(varies, after, 1))
            knee[~varies] = 0
        knee[gain < WORTHWHILE_GAIN] = 0
    X = _compress(X, knee)
    return Units(knee, X.mean(axis=0), deviations(X, flat=1.0))


def _compress(X: Array, knee: Array) -> Array:
    return np.where(knee > 0, np.arcsinh(X / np.where(knee > 0, knee, 1.0)), X) if knee.any() else X


# How many components a class needs, by the Bayesian information criterion.

RIDGE = 0.001
MOST_COMPONENTS, STARTS = 12, 3
ROWS_PER_FEATURE = 10  # That a component needs.
SMALLEST_HALF = 0.2  # Of a class that splits.
_SIGNIFICANT = 4.0  # Standard errors.


def structured_features(Z: Array, y: Array) -> Array:
    """A mask of the features that are more than independent Gaussian noise; of all, if none is.

    Judging components on these alone keeps the penalty for noise columns from hiding a curved or many-peaked class.
    """
    found = np.zeros(Z.shape[1], dtype=bool)
    for label in np.unique(y):
        rows = Z[y == label]
        limit, spread = _SIGNIFICANT / math.sqrt(len(rows)), rows.std(axis=0) + 1e-9
        scores = (rows - rows.mean(axis=0)) / spread
        squares = (scores**2 - 1) / ((scores**2).std(axis=0) + 1e-9)
        others = 1 - np.eye(Z.shape[1])
        linked = np.maximum(np.abs(scores.T @ scores) * others, np.abs(scores.T @ squares) * others) > limit * len(rows)
        shaped = np.abs(np.mean(scores**4, axis=0) - 3) > limit * math.sqrt(24)
        found |= (np.abs(rows.mean(axis=0)) > limit) | shaped | linked.any(axis=0) | linked.any(axis=1)
    return found if found.any() and len(found) > 3 else np.ones_like(found)


def choose_components(rows: Array, random: Array) -> Array:
    """Each row's responsibilities under the best Gaussian mixture, a row per component."""
    n, d = rows.shape
    most = max(min(MOST_COMPONENTS, n // (ROWS_PER_FEATURE * d)), 1)
    fits = (fit_mixture(rows, k, RIDGE, random) for k in range(1, most + 1) for _ in range(STARTS if k > 1 else 1))
    best = max(fits, key=lambda fit: 2 * fit.log_likelihood - len(fit.weights) * _parameters(d) * math.log(n))
    distances, log_roots = mahalanobis(columns_of(rows), best.means, best.covariances)
    responsibilities = (np.log(best.weights) - log_roots)[:, None] - distances / 2
    normalise(responsibilities)
    return np.asarray(responsibilities)


def best_split(rows: Array, random: Array) -> Mixture | None:
    """Two components, if both are large and they beat one by twice BIC's margin."""
    n, d = rows.shape
    if n < ROWS_PER_FEATURE * d:
        return None
    one, two = (fit_mixture(rows, k, RIDGE, random) for k in (1, 2))
    worthwhile = (
        two.log_likelihood - one.log_likelihood > _parameters(d) * math.log(n) and two.weights.min() > SMALLEST_HALF
    )
    return two if worthwhile and len(two.weights) == 2 else None


def _parameters(d: int) -> float:
    """Of one component: its weight, mean and covariance."""
    return 1 + d + d * (d + 1) / 2


# A Student-t mixture for each class, and one batch's worth of warm-started EM on them all.

FREEDOMS = (8.0, 4.0, 2.5)  # The Student-t degrees of freedom to choose from.
ROUNDS = 10
SHARE_RATE = 0.9  # How much of a change in a class's share one batch can bring about.
FROZEN_SHARES_OVERLAP = 0.5
LEAST_SHARE, LEAST_WEIGHT = 0.01, 1e-4  # Of a class, and of a component, so that either can come back.
SPREAD_RATE, WEIGHT_RATE = 0.6, 0.3  # A batch's say in a component's covariance, and in its weight within its class.
BARRED = 1e4  # Taken from the log density of a labelled row in the components of other classes.
LEAST_EIGENVALUE = 0.02  # Of a matrix of correlations.


class Options(NamedTuple):
    split: bool
    follow_shares: bool


@dataclass(frozen=True, eq=False)
class ClassMixtures:
    """All classes' components, in the `units` chosen from the first labels.

    `overlaps` holds each class's worst overlap with another in the last batch: 0 when apart, 1 when identical.
    """

    options: Options
    units: Units
    classes: Array
    weights: Array
    means: Array
    covariances: Array
    overlaps: Array
    freedom: float = FREEDOMS[0]

    @classmethod
    def fit(cls, X: Array, y: Array, n_classes: int, options: Options, random: Array) -> "ClassMixtures":
        """Components by BIC, and then the weight of their tails by likelihood."""
        units = choose_units(X, y)
        Z, present = units.apply(X), np.unique(y)
        features, memberships = structured_features(Z, y), []
        for label in present:
            own = choose_components(Z[y == label][:, features], random)
            memberships.append(np.zeros((len(own), len(y))))
            memberships[-1][:, y == label] = own
        r, classes = np.concatenate(memberships), np.repeat(present, [len(own) for own in memberships])
        start = cls(options, units, classes, r.mean(axis=1), *_estimate(columns_of(Z), r, 1.0), np.zeros(n_classes))
        fits = [replace(start, freedom=freedom)._refined(columns_of(Z), r) for freedom in FREEDOMS]
        model = max(fits, key=lambda fit: fit[1])[0]
        return replace(model, overlaps=model._overlaps(model._posteriors(X)))

    def classify(self, X: Array) -> Answer:
        posteriors = self._posteriors(X)
        return Answer(posteriors.argmax(axis=0), posteriors.T)

    def followed(self, X: Array, y: Array) -> "ClassMixtures":
        """EM on a new batch, pulled towards where the components were. A labelled row stays within its class."""
        columns, (n, d), model = self._columns(X), X.shape, self
        barred = (y != UNLABELLED) & (y != self.classes[:, None]) if (y != UNLABELLED).any() else None
        shares = np.bincount(self.classes, self.weights)
        # Where classes overlap, the data cannot tell a change in shares from a shift, so shares hold still.
        apart = np.clip(1 - self.overlaps[: len(shares)] / FROZEN_SHARES_OVERLAP, 0, 1)
        share_rate = SHARE_RATE if self.options.follow_shares else 0.0
        for _ in range(ROUNDS):
            r, u = model._responsibilities(columns, barred)
            counts = r.sum(axis=1)
            centres, scatters = _estimate(columns, r, u)
            trust = (SPREAD_RATE * counts / (SPREAD_RATE * counts + (1 - SPREAD_RATE) * self.weights * n + d))[
                :, None, None
            ]
            found = np.maximum(np.bincount(self.classes, counts) / n, LEAST_SHARE)
            new_shares = shares + share_rate * apart * (found - shares)
            weights = (1 - WEIGHT_RATE) * self.weights + WEIGHT_RATE * counts / n + LEAST_WEIGHT
            weights *= new_shares[self.classes] / np.bincount(self.classes, weights)[self.classes]
            model = replace(
                self,
                weights=weights / weights.sum(),
                means=centres + (self.means - centres) / (counts[:, None] + 1),
                covariances=self.covariances + trust * (scatters - self.covariances),
            )
        return model

    def settled(self, X: Array, random: Array) -> "ClassMixtures":
        """After a batch: measure the overlaps, and split any class of one component that has come apart."""
        posteriors, rows = self._posteriors(X), self._columns(X).T
        model, draws = replace(self, overlaps=self._overlaps(posteriors)), np.random.default_rng(random).random(len(X))
        if not self.options.split:
            return model
        for label in np.flatnonzero(np.bincount(self.classes) == 1):
            if halves := best_split(rows[draws < posteriors[label]], random):
                others = model.classes != label
                model = replace(
                    model,
                    classes=np.append(model.classes[others], [label, label]),
                    weights=np.append(model.weights[others], halves.weights * model.weights[~others]),
                    means=np.concatenate([model.means[others], halves.means]),
                    covariances=np.concatenate([model.covariances[others], halves.covariances]),
                )
        return model

    def _refined(self, columns: Array, r: Array) -> tuple["ClassMixtures", float]:
        """Refit with outliers discounted and the memberships fixed; and the log-likelihood reached."""
        model, d, freedom = self, len(columns), self.freedom
        for _ in range(ROUNDS):
            means, covariances = _estimate(columns, r, model._responsibilities(columns)[1])
            model = replace(model, means=means, covariances=covariances)
        constant = math.lgamma((freedom + d) / 2) - math.lgamma(freedom / 2) - d / 2 * math.log(freedom)
        distances, log_roots = mahalanobis(columns, model.means, model.covariances)
        return model, float(
            np.sum(r * (constant - log_roots[:, None] - (freedom + d) / 2 * np.log1p(distances / freedom)))
        )

    def _columns(self, X: Array) -> Array:
        return columns_of(self.units.apply(X))

    def _responsibilities(self, columns: Array, barred: Array | None = None) -> tuple[Array, Array]:
        """r, and u = (freedom + d) / (freedom + squared distance), which discounts outliers."""
        distances, log_roots = mahalanobis(columns, self.means, self.covariances)
        u = (self.freedom + len(columns)) / (self.freedom + distances)
        r = (np.log(self.weights) - log_roots)[:, None] + (self.freedom + len(columns)) / 2 * np.log(u)
        if barred is not None:
            r[barred] -= BARRED
        normalise(r)
        return r, u

    def _posteriors(self, X: Array) -> Array:
        of_class = self.classes == np.arange(len(self.overlaps))[:, None]
        return np.asarray(of_class @ self._responsibilities(self._columns(X))[0])

    @staticmethod
    def _overlaps(posteriors: Array) -> Array:
        inverse_counts = 1 / (posteriors.sum(axis=1) + 1e-9)
        pairs = posteriors @ posteriors.T * (inverse_counts[:, None] + inverse_counts)
        np.fill_diagonal(pairs, 0)
        return np.asarray(pairs.max(axis=1))


def _estimate(columns: Array, r: Array, u: Array | float) -> tuple[Array, Array]:
    """The M step's means and covariances. Correlations shrink by how easily chance could have made them."""
    d, counts = len(columns), r.sum(axis=1)[:, None, None] + 1e-9
    totals, means, scatters = moments(columns, r * u)
    scatters = scatters * totals[:, None, None] / counts + RIDGE * np.eye(d)
    variances = scatters * np.eye(d)
    deviations = np.sqrt(variances.sum(axis=2, keepdims=True))
    evidence = counts * (scatters / deviations / deviations.transpose(0, 2, 1)) ** 2
    kept = evidence / (evidence + 4 * math.log(d + 1)) * counts / (counts + 2 * d)
    covariances = variances + (scatters - variances) * kept
    # Uneven shrinking can leave a matrix indefinite, and a component of very few rows cannot know its spread.
    lowest = np.linalg.eigvalsh(covariances / deviations / deviations.transpose(0, 2, 1))[:, :1, None]
    return means, covariances + np.maximum(LEAST_EIGENVALUE - lowest, 0) * variances + np.eye(d) / (1 + counts**2)


# The mixture tracker learner: what it does with labels, and its warning.

RISKY_OVERLAP = 0.6
DECISIVE_LEAD, LEAD_FADING = 4, 0.99  # In errors that a fresh fit would have avoided; and per label.
REMEMBERED, TRIAL = 300, 20  # Labels kept for a fresh fit, and needed to compare it with the tracked one.
# The record that a new fit starts with, so that doing worse than guessing counts as a change.
_GUESSING = np.arange(20) % 2 == 0


class OverlapWarning(UserWarning):
    """Two classes have overlapped so far that the tracker may come out with them swapped."""


class MixtureTracker(BatchLearner):
    """Fits Student-t mixtures to each class of the first labels, and follows them through later batches by EM.

    This is driftstudy's own method, for labels that stop, and is meant to run untuned. Later labels anchor their rows,
    and restart it when a fresh fit to them predicts better. It warns, once, with `OverlapWarning`.

    Args:
        split: Whether a class of one component may split in two.
        follow_shares: Whether the classes' shares may change.
        batch: Smaller steps are buffered to this many rows.

    Only the first batch has labels here, and then class 0 moves to where class 1 began:

    >>> random, y = np.random.default_rng(0), np.arange(200) % 2
    >>> tracker = MixtureTracker(n_classes=2, n_features=2)
    >>> for shift in range(9):
    ...     X = random.normal(size=(200, 2)) + np.outer(8 * y + shift, [1, 0])
    ...     tracker.learn(X, y if shift == 0 else np.full(200, UNLABELLED))
    >>> tracker.predict(np.array([[8.0, 0.0], [16.0, 0.0]])).tolist()
    [0, 1]
    """

    _remembers_first_labels = False

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        split: bool = True,
        follow_shares: bool = True,
        batch: int = 100,
    ) -> None:
        super().__init__(n_classes, n_features, batch)
        self._options = Options(
            one_of("split", split, False, True), one_of("follow_shares", follow_shares, False, True)
        )
        self._random, self.caveat = new_random_state(seed), ""

    def _start(self, X: Array, y: Array) -> None:
        self._model = self._challenger = self._fit(X, y)
        self._X, self._y, self._errors = X[:0], y[:0], _GUESSING
        self._lead, self._untried = 0.0, 0

    def _classify(self, X: Array) -> Answer:
        return self._model.classify(X)

    def _label_batch(self, X: Array) -> Answer:
        self._followed = self._model.followed(X, np.full(len(X), UNLABELLED))
        return self._followed.classify(X)

    def _advance(self, X: Array, labels: Array, known: Array) -> None:
        if known.any():
            self._take_labels(X[known], labels[known])
            self._followed = self._model.followed(X, np.where(known, labels, UNLABELLED))
        self._model = self._followed.settled(X, self._random)
        if self._model.overlaps.max() > RISKY_OVERLAP and not (self.caveat or known.any()):
            self.caveat = "two classes overlap so far that it may swap them"
            warnings.warn(
                f"mixture_tracker: by row {self._seen:,} {self.caveat}. A few new labels would settle that.",
                OverlapWarning,
                stacklevel=2,
            )

    def _take_labels(self, X: Array, y: Array) -> None:
        """Restart from the remembered labels after a change, for a new class, or if a fit to them is doing better."""
        errors = self._followed.classify(X).labels != y
        self._lead = (
            LEAD_FADING ** len(y) * self._lead + errors.sum() - np.sum(self._challenger.classify(X).labels != y)
        )
        kept = max(REMEMBERED, len(y))
        self._X, self._y, self._errors = (
            np.concatenate(pair)[-kept:] for pair in ((self._X, X), (self._y, y), (self._errors, errors))
        )
        self._untried += len(y)
        to_last_error = np.trim_zeros(self._errors, "b")
        since_change = labels_since_change(to_last_error)
        if since_change:
            since_change += len(self._errors) - len(to_last_error)
            self._X, self._y = self._X[-since_change:], self._y[-since_change:]
        new_class = not np.isin(y, self._model.classes).all()
        restart = (since_change or self._lead > DECISIVE_LEAD or new_class) and np.ptp(self._y) > 0
        if restart or self._untried >= TRIAL:
            self._challenger, self._untried = self._fit(self._X, self._y), 0
        if restart:
            self._model, self._errors, self._lead = self._challenger, _GUESSING, 0.0

    def _fit(self, X: Array, y: Array) -> ClassMixtures:
        return ClassMixtures.fit(X, y, self.n_classes, self._options, self._random)


keep_pickled_paths(__name__, "tracker.class_mixtures", "tracker.model", "tracker.units")
