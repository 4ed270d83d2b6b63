"""Relay, this project's own method for any level of label availability.

Its parts come first: the relayed opinions, the combiner and its guard, the compiled loop, the models, the wait for
slow labels and the trial of the tracker. `Relay`, at the end, joins them.
"""

import copy
import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import compiled, kernel
from driftstudy.base.errors import unknown
from driftstudy.methods import keep_pickled_paths
from driftstudy.methods.learner import Categories, CheckedInput
from driftstudy.methods.numerics.boosted_trees import boosted_probabilities, fit_boosted
from driftstudy.methods.numerics.distances import columns_of
from driftstudy.methods.numerics.forest import LEAF, NODE, add_votes, grow_forest
from driftstudy.methods.numerics.random_state import new_random_state
from driftstudy.methods.renewal import RenewalForest
from driftstudy.methods.tracker import MixtureTracker, OverlapWarning

# The opinions that carry labels on through unlabelled rows.
# A row's belief is its label if that is known, and else the prediction that was made for it.

RELAYED = ("last_label", "previous", "neighbours", "recent_models", "usual_models")
LAST_LABEL, PREVIOUS, NEIGHBOURS, RECENT_MODELS, USUAL_MODELS = range(len(RELAYED))
KEPT_ROWS, NEIGHBOURS_USED = 200, 8
LABEL_FADING, RECENT_RATE, USUAL_RATE = 0.98, 0.15, 0.01
_LONG_AGO = -(2**40)  # The row of the last label, before there is one.


class Trail(NamedTuple):
    """The latest rows. Row r is kept in slot r % KEPT_ROWS."""

    columns: Array  # (features, slots)
    beliefs: Array  # (slots, classes)
    last_label: Array  # Its row, and its class.
    smoothed: Array  # The models' mean opinion, at the two rates.
    distances: Array


def new_trail(n_classes: int, n_features: int) -> Trail:
    beliefs, smoothed = (np.full((rows, n_classes), 1 / n_classes) for rows in (KEPT_ROWS, 2))
    return Trail(np.zeros((n_features, KEPT_ROWS)), beliefs, np.array([_LONG_AGO, 0]), smoothed, np.empty(KEPT_ROWS))


@kernel
def _relay(trail: Trail, row: int, x: Array, precisions: Array, models: Array, opinions: Array) -> None:
    """Fills `opinions` for this row. `models` has the opinions to smooth, and `precisions` weigh the features."""
    n_classes = opinions.shape[1]
    trust = LABEL_FADING ** float(row - trail.last_label[0])
    for label in range(n_classes):
        opinions[LAST_LABEL, label] = trust * (label == trail.last_label[1]) + (1 - trust) / n_classes
        opinions[PREVIOUS, label] = trail.beliefs[(row - 1) % KEPT_ROWS, label]
        mean = 0.0
        for model in range(len(models)):
            mean += models[model, label] / len(models)
        trail.smoothed[0, label] += RECENT_RATE * (mean - trail.smoothed[0, label])
        trail.smoothed[1, label] += USUAL_RATE * (mean - trail.smoothed[1, label])
        opinions[RECENT_MODELS, label] = trail.smoothed[0, label]
        opinions[USUAL_MODELS, label] = trail.smoothed[1, label]
    _measure(trail, row, x, precisions)
    opinions[NEIGHBOURS, :] = 0
    for _ in range(NEIGHBOURS_USED):
        slot = _take_nearest(trail.distances)
        for label in range(n_classes):
            opinions[NEIGHBOURS, label] += trail.beliefs[slot, label] / NEIGHBOURS_USED


@kernel
def leave_belief(trail: Trail, row: int, x: Array, belief: Array) -> None:
    for feature in range(len(x)):
        trail.columns[feature, row % KEPT_ROWS] = x[feature]
    for label in range(len(belief)):
        trail.beliefs[row % KEPT_ROWS, label] = belief[label]


@kernel
def leave_label(trail: Trail, row: int, label: int, rows_seen: int) -> None:
    if row > trail.last_label[0]:
        trail.last_label[0], trail.last_label[1] = row, label
    if rows_seen - row <= KEPT_ROWS:
        trail.beliefs[row % KEPT_ROWS, :] = 0
        trail.beliefs[row % KEPT_ROWS, label] = 1


@kernel
def _measure(trail: Trail, row: int, x: Array, precisions: Array) -> None:
    """Squared distances to the kept rows, stretched by their age."""
    distances = trail.distances
    distances[:] = 1e-9  # So that age decides between equal rows.
    for feature in range(len(x)):
        for slot in range(KEPT_ROWS):
            distances[slot] += precisions[feature] * (trail.columns[feature, slot] - x[feature]) ** 2
    for slot in range(KEPT_ROWS):
        age = (row - 1 - slot) % KEPT_ROWS
        distances[slot] = distances[slot] * (1 + age / KEPT_ROWS) if slot < row else np.inf


@kernel
def _take_nearest(distances: Array) -> int:
    nearest = 0
    for slot in range(len(distances)):
        if distances[slot] < distances[nearest]:
            nearest = slot
    distances[nearest] = np.inf
    return nearest


# A softmax of the weighted log opinions. Each label makes one Newton step on the weights.

FADING, PRIOR = 0.005, 5.0
SHARES_MEMORY = 0.999
BALANCED, SLOWEST_FADING = 0.25, 0.02  # Below that share of uncommon labels the fading slows, to this fraction at most.
SURPRISE = 0.25  # The share of g g' in the curvature. Without it, one label of a rare class upsets all the weights.


class Combiner(NamedTuple):
    weights: Array
    curvature: Array
    shares: Array  # Faded counts of the classes.
    belief: Array
    means: Array
    system: Array  # The curvature, with the gradient as a last column.


def new_combiner(weights: Array, n_classes: int, firmness: float = PRIOR) -> Combiner:
    k = len(weights)
    scratch = np.empty(n_classes), np.empty(k), np.empty((k, k + 1))
    return Combiner(weights, firmness * np.eye(k), np.ones(n_classes), *scratch)


@kernel
def combine(weights: Array, evidence: Array, belief: Array) -> None:
    """`evidence` is (opinions, classes), of logarithms."""
    highest, total = -np.inf, 0.0
    for label in range(len(belief)):
        belief[label] = 0.0
        for k in range(len(weights)):
            belief[label] += weights[k] * evidence[k, label]
        highest = max(highest, belief[label])
    for label in range(len(belief)):
        belief[label] = math.exp(belief[label] - highest)
        total += belief[label]
    for label in range(len(belief)):
        belief[label] /= total


@kernel
def next_fading(shares: Array, label: int) -> float:
    """Counts the label. Where one class is nearly all, most labels say little, so the past fades more slowly."""
    total = commonest = 0.0
    for other in range(len(shares)):
        shares[other] = SHARES_MEMORY * shares[other] + (other == label)
        total, commonest = total + shares[other], max(commonest, shares[other])
    return FADING * min(1.0, max((1 - commonest / total) / BALANCED, SLOWEST_FADING))


@kernel
def newton_step(combiner: Combiner, evidence: Array, label: int, fading: float) -> None:
    """For the row's gradient g and Hessian H: A ← (1 - f) A + (1 - s) H + s g g' + f PRIOR I, then w ← w + A⁻¹ g."""
    A, system, p, means = combiner.curvature, combiner.system, combiner.belief, combiner.means
    combine(combiner.weights, evidence, p)
    n = len(means)
    for k in range(n):
        means[k] = 0.0
        for other in range(len(p)):
            means[k] += p[other] * evidence[k, other]
        system[k, n] = evidence[k, label] - means[k]
    for j in range(n):
        for k in range(n):
            hessian = 0.0
            for other in range(len(p)):
                hessian += p[other] * (evidence[j, other] - means[j]) * (evidence[k, other] - means[k])
            added = (1 - SURPRISE) * hessian + SURPRISE * system[j, n] * system[k, n]
            system[j, k] = A[j, k] = (1 - fading) * A[j, k] + added + fading * PRIOR * (j == k)
    _solve(system)
    for k in range(n):
        combiner.weights[k] += system[k, n]


@kernel
def _solve(system: Array) -> None:
    """Gauss-Jordan elimination, which needs no pivoting on this matrix. The last column becomes the answer."""
    n = len(system)
    for pivot in range(n):
        for column in range(n, pivot - 1, -1):
            system[pivot, column] /= system[pivot, pivot]
        for row in range(n):
            if row != pivot:
                for column in range(n, pivot - 1, -1):
                    system[row, column] -= system[row, pivot] * system[pivot, column]


# A guard on the combiner, which late labels can lead astray: it competes with each model on what they really said.
# Candidate k has the log opinion evidence[k - 1]. So the first is the combiner's own, which is stored last.

SHARPNESS, HEAD_START = 0.1, 2.0  # Per unit of log loss; and the combiner's, as a log weight.


@kernel
def blend(losses: Array, evidence: Array, belief: Array) -> None:
    """The candidates' mean, weighted by the exponential of their losses."""
    least, total = math.inf, 0.0
    for loss in losses:
        least = min(least, loss)
    belief[:] = 0
    for k in range(len(losses)):
        handicap = HEAD_START if k > 0 else 0.0
        weight = math.exp(SHARPNESS * (least - losses[k]) - handicap)
        for label in range(len(belief)):
            part = weight * math.exp(evidence[k - 1, label])
            belief[label], total = belief[label] + part, total + part
    for label in range(len(belief)):
        belief[label] /= total


@kernel
def charge(losses: Array, evidence: Array, label: int, fading: float) -> None:
    for k in range(len(losses)):
        total = 0.0
        for other in range(evidence.shape[1]):
            total += math.exp(evidence[k - 1, other])
        losses[k] = (1 - fading) * losses[k] + math.log(total) - evidence[k - 1, label]


# The compiled loop: each row's opinions are gathered and combined, and its belief is left for the rows after it.

CONTEXT_RATE = 0.01
LASTING_VARIANCE = (
    0.1  # The share of a slower variance that keeps a feature which has gone quiet from ruling distances.
)
_OWN_FLOOR = 1e-4  # For the logarithm of the combiner's own opinion.


class Chain(NamedTuple):
    trail: Trail
    combiner: Combiner
    floors: Array  # Added to each opinion before its logarithm is taken, so that none can veto a class.
    used: Array  # The opinions that reach the combiner, by their place among the models' and then the relays'.
    opinions: Array
    losses: Array  # The faded log loss of the combiner, and of each model.


@compiled
def add_context(moments: Array, first_row: int, X: Array, Z: Array, precisions: Array) -> None:
    """A row of `Z` is the features, their distance from their running means, and the row number."""
    d = X.shape[1]
    for i in range(len(X)):
        rate = max(CONTEXT_RATE, 1 / (first_row + i + 1))
        for k in range(d):
            gap = X[i, k] - moments[0, k]
            moments[0, k] += rate * gap
            moments[1, k] = (1 - rate) * (moments[1, k] + rate * gap * gap)
            moments[2, k] += max(CONTEXT_RATE / 10, 1 / (first_row + i + 1)) * (moments[1, k] - moments[2, k])
            Z[i, k], Z[i, d + k] = X[i, k], X[i, k] - moments[0, k]
            precisions[i, k] = 1 / (moments[1, k] + LASTING_VARIANCE * moments[2, k] + 1e-30)
        Z[i, 2 * d] = first_row + i


@compiled
def run_chain(
    chain: Chain,
    first_row: int,
    X: Array,
    precisions: Array,
    models: Array,
    y: Array,
    bounds: Array,
    evidence: Array,
    beliefs: Array,
) -> None:
    """Fills `evidence` and `beliefs`. A step's labels are taken after all its rows have been predicted."""
    for step in range(len(bounds) - 1):
        for i in range(bounds[step], bounds[step + 1]):
            _gather(chain, first_row + i, X[i], precisions[i], models[i], evidence[i])
            _decide(chain, evidence[i], beliefs[i])
            leave_belief(chain.trail, first_row + i, X[i], beliefs[i])
        for i in range(bounds[step], bounds[step + 1]):
            if y[i] != UNLABELLED:
                _take_label(chain, first_row + i, y[i], evidence[i], first_row + bounds[step + 1])


@compiled
def take_labels(chain: Chain, rows: Array, y: Array, evidence: Array, rows_seen: int) -> None:
    """`evidence` is what each row had when it was predicted."""
    for i in range(len(y)):
        _take_label(chain, rows[i], y[i], evidence[i], rows_seen)


@kernel
def _gather(chain: Chain, row: int, x: Array, precisions: Array, models: Array, evidence: Array) -> None:
    opinions, n_models = chain.opinions, len(models)
    for model in range(n_models):
        for label in range(opinions.shape[1]):
            opinions[model, label] = models[model, label]
    _relay(chain.trail, row, x, precisions, models, opinions[n_models:])
    for k in range(len(chain.used)):
        for label in range(opinions.shape[1]):
            evidence[k, label] = math.log(opinions[chain.used[k], label] + chain.floors[k])


@kernel
def _decide(chain: Chain, evidence: Array, belief: Array) -> None:
    combine(chain.combiner.weights, evidence, belief)
    for label in range(len(belief)):
        evidence[-1, label] = math.log(belief[label] + _OWN_FLOOR / len(belief))
    blend(chain.losses, evidence, belief)


@kernel
def _take_label(chain: Chain, row: int, label: int, evidence: Array, rows_seen: int) -> None:
    fading = next_fading(chain.combiner.shares, label)
    newton_step(chain.combiner, evidence, label, fading)
    charge(chain.losses, evidence, label, fading)
    leave_label(chain.trail, row, label, rows_seen)


# The opinions that come from models refitted on stored labels. Each sees a row's features and its context.

TREES, TURNS = 24, 3  # A refit regrows one turn's share of the trees.
FOREST_LABELS, BOOSTED_LABELS, MOST_CELLS = 2000, 14_000, 1_000_000
LEAST_ROOM = 200  # Labels, however wide the rows are.
RENEWED_EVERY = 16  # A model is fitted anew by the time that its labels have grown by one part in this many.


class Refitted:
    """Stores labelled rows, and refits once `due` more have come. The last column of `Z` is the row number."""

    def __init__(self, n_classes: int, width: int, most_labels: int) -> None:
        self.n_classes, self.due = n_classes, 1
        self._room = max(min(most_labels, MOST_CELLS // width), LEAST_ROOM)
        self._stored: list[tuple[Array, Array]] = []

    def run_steps(self, Z: Array, y: Array, bounds: Array) -> Array:
        """The opinions on many steps, each as it stood before that step's labels."""
        opinions, labelled, start = np.empty((len(Z), self.n_classes)), np.flatnonzero(y != UNLABELLED), 0
        while start < len(Z):
            stop = len(Z)
            if len(labelled) >= self.due:
                stop = bounds[np.searchsorted(bounds, labelled[self.due - 1], "right")]
            opinions[start:stop] = self.opinions(Z[start:stop])
            now, labelled = np.split(labelled, [np.searchsorted(labelled, stop)])
            self.add(Z[now], y[now])
            start = stop
        return opinions

    def add(self, Z: Array, y: Array) -> None:
        """Labelled rows alone."""
        if len(y):
            self._stored.append((Z, y))
            self.due -= len(y)
        if self.due <= 0:
            Z, y = (np.concatenate(parts) for parts in zip(*self._stored, strict=True))
            if len(y) > self._room:
                kept = self._kept(y)
                Z, y = Z[kept], y[kept]
            self._stored, self.due = [(Z, y)], self._refit(Z, y)

    def opinions(self, Z: Array) -> Array:
        raise NotImplementedError

    def _kept(self, y: Array) -> Array:
        return np.arange(len(y) - self._room, len(y))

    def _refit(self, Z: Array, y: Array) -> int:
        """Returns the labels to wait for."""
        raise NotImplementedError


class LastingForest(Refitted):
    """Extra trees on all labels so far, trying each column of `Z` by its `odds`.

    When the store is full, the commonest classes lose their oldest rows, so that a rare one keeps all of its own.
    """

    def __init__(self, n_classes: int, odds: Array, seed: int) -> None:
        super().__init__(n_classes, len(odds), FOREST_LABELS)
        self._odds, self._random, self._turn = np.cumsum(odds), new_random_state(seed), 0
        self._trees = np.zeros((0, 0), NODE)

    def opinions(self, Z: Array) -> Array:
        votes = np.zeros((len(Z), self.n_classes))
        _add_all_votes(self._trees, Z, votes)
        return votes

    def _kept(self, y: Array) -> Array:
        later_of_class = np.empty(len(y), dtype=np.int64)
        for label in np.unique(y):
            later_of_class[y == label] = np.arange(np.sum(y == label))[::-1]
        return np.sort(np.argsort(later_of_class, kind="stable")[: self._room])

    def _refit(self, Z: Array, y: Array) -> int:
        outgrown = self._trees.shape[1] < 2 * len(y)
        overdue = self.due < -len(y) // 8  # Many labels came at once.
        if outgrown:
            self._trees = np.zeros((TREES, min(3 * len(y), 2 * self._room)), NODE)
            self._trees["feature"][:, 0] = LEAF
        self._turn = (self._turn + 1) % TURNS
        regrown = self._trees if outgrown or overdue else np.split(self._trees, TURNS)[self._turn]
        grow_forest(regrown, columns_of(Z), y, self.n_classes, self._odds, self._random, False)
        return 1 + len(y) // (RENEWED_EVERY * TURNS)


class Boosted(Refitted):
    """Boosting on the latest labels, for two classes."""

    def __init__(self, n_features: int) -> None:
        super().__init__(2, n_features, BOOSTED_LABELS)
        self._n_features = n_features
        self._trees: Array | None = None

    def opinions(self, Z: Array) -> Array:
        probabilities = np.full((len(Z), 2), 0.5)
        if self._trees is not None:
            boosted_probabilities(self._trees, Z, probabilities)
        return probabilities

    def _refit(self, Z: Array, y: Array) -> int:
        self._trees = fit_boosted(Z[:, : self._n_features], y)
        return 10 + len(y) // RENEWED_EVERY


@compiled
def _add_all_votes(trees: Array, Z: Array, votes: Array) -> None:
    for row in range(len(Z)):
        add_votes(trees, Z[row], votes[row])


# Where one class's labels come sooner than another's, the newest labels are a biased sample. They wait here.

MOST_HELD = 5000
BIASING_GAP = 200  # Rows by which one class's labels outrun another's.


class LabelMaturity:
    """A class's lag is the age of the latest row that is known to be of it, taken whenever one of its labels comes.

    A label is mature once its row is as old as the longest lag. So if all classes are equally late, none waits.
    While labels of only one class have come, the others' lags are unknown, and all wait.
    """

    def __init__(self, n_classes: int, width: int) -> None:
        self._latest, self._lags = np.full(n_classes, -np.inf), np.zeros(n_classes)
        self._Z, self._y = np.empty((0, width)), np.empty(0, dtype=np.int64)
        self.biased = False  # Whether the lags have ever been further apart than BIASING_GAP.

    @property
    def holds_prompt_labels(self) -> bool:
        """A label that comes within its own batch is then just the quickest of a biased sample."""
        return self.biased or self.sole_class is not None

    @property
    def sole_class(self) -> int | None:
        """The class of the waiting labels, if no other has been heard of."""
        return int(self._y[0]) if len(self._y) and np.sum(self._latest >= 0) == 1 else None

    def note_prompt(self, rows: Array, y: Array) -> None:
        """Labels that came with their rows."""
        self._latest[y], self._lags[y] = rows, 0

    def note_late(self, rows: Array, y: Array, now: int) -> None:
        np.maximum.at(self._latest, y, rows)
        self._lags[y] = now - self._latest[y]
        lags = self._lags[self._latest >= 0]
        self.biased |= bool(len(lags) and np.ptp(lags) > BIASING_GAP)

    def mature(self, Z: Array, y: Array, now: int) -> tuple[Array, Array]:
        """Of these labels and the waiting ones, in the order of their rows. `Z` ends with the row number."""
        Z, y = np.concatenate([self._Z, Z]), np.concatenate([self._y, y])
        order = np.argsort(Z[:, -1], kind="stable")
        lag = self._lags.max() if np.sum(self._latest >= 0) > 1 else np.inf
        count = max(int(np.sum(Z[:, -1] <= now - lag)), len(y) - MOST_HELD)
        self._Z, self._y = Z[order[count:]], y[order[count:]]
        return Z[order[:count]], y[order[:count]]


# Where a first batch is wholly labelled and labels may then stop, the mixture tracker can answer in relay's place.

FEWEST_TRIAL_ROWS, MOST_FEATURES, FREE_RUNS = 40, 100, 5
ALLOWANCE = 0.05  # The tracker may be this much less accurate than a forest at first, as it will follow drift.
FURTHER_LABELS = 30  # After so many, the other opinions have caught up.


@dataclass
class Follower:
    tracker: MixtureTracker
    labels: int = 0

    def beliefs(self, X: Array) -> Array:
        self.tracker.predict(X)
        return self.tracker.predict_proba(X)

    def after(self, X: Array, y: Array) -> "Follower | None":
        """None once labels have resumed."""
        self.labels += int(np.sum(y != UNLABELLED))
        if self.labels >= FURTHER_LABELS:
            return None
        self.tracker.learn(X, y)
        return self


def validate_tracker(X: Array, y: Array, n_classes: int, seed: int) -> Follower | None:
    """Fits both to half of the batch. The tracker then runs free on the other half, and must not stray."""
    if len(y) < FEWEST_TRIAL_ROWS or X.shape[1] > MOST_FEATURES or (y == UNLABELLED).any():
        return None
    taught, judged = np.array_split(np.random.default_rng(seed).permutation(len(y)), 2)
    forest = RenewalForest(n_classes, X.shape[1], seed, recall=0)
    trial = MixtureTracker(n_classes, X.shape[1], seed, batch=len(judged))
    with warnings.catch_warnings(action="ignore", category=OverlapWarning):
        for learner in (forest, trial):
            learner.learn(X[taught], y[taught])
        for _ in range(FREE_RUNS):
            answers = trial.predict(X[judged])
            trial.learn(X[judged], np.full(len(judged), UNLABELLED))
    if np.mean(answers == y[judged]) < np.mean(forest.predict(X[judged]) == y[judged]) - ALLOWANCE:
        return None
    tracker = MixtureTracker(n_classes, X.shape[1], seed)
    tracker.predict(X)
    tracker.learn(X, y)
    return Follower(tracker)


# The relay learner: which opinions it has, and how rows and labels reach them.

PENDING_ROWS, FEWEST_PENDING_ROWS, PENDING_CELLS = 30_000, 1000, 2_000_000
_HINT = 0.01  # The lead of the only class heard of, whose labels may just be the quickest.
_FIRMNESS, _HANDICAP = 500.0, 50.0  # Once labels come biased: the combiner's curvature, and the other models' loss.
_FIRST_WEIGHTS = {"renewal": 0.5, "lasting": 0.2, "context": 0.2, "boosted": 0.1}
_FLOORS, _USUAL_FLOOR = {"last_label": 0.3, "boosted": 0.002}, 0.05
_OPTIONAL = ("lasting", "context", "boosted", *RELAYED, "tracker")
_FEATURES_PER_ROW_NUMBER = 6  # The context forest tries the row number as often as one in so many of the features.


class _Step(NamedTuple):
    """A step as it was predicted, and the state that learning it will adopt."""

    X: Array
    Z: Array
    evidence: Array
    beliefs: Array
    chain: Chain
    moments: Array


class Relay(CheckedInput):
    """Forests and boosting, stacked with beliefs that are relayed through unlabelled rows.

    This is driftstudy's own method for labels that are scarce, late or gone, and is meant to run untuned. It gathers
    several opinions q_k on each row, and believes softmax(sum_k w_k log q_k). Each label moves the weights w by one
    Newton step. A row without a label still passes its belief on to the next rows, which often resemble it.

    Args:
        n_classes: 2 or more.
        n_features: The columns of a row, with each indicator of a category counted.
        seed: For the forests and the tracker.
        categories: The start and stop column of each one-hot coded category.
        without: One name or several to leave out, for an ablation. The renewal forest's vote is always used.

            - "lasting": extra trees on the labels so far, which do not forget at a change.
            - "context": the same, also given the row number and each feature's distance from its running mean.
            - "boosted": boosted trees, which are used for two classes only.
            - "last_label": the latest label, fading with its age.
            - "previous": the belief about the row before.
            - "neighbours": the beliefs about the recent rows that are nearest to this one.
            - "recent_models", "usual_models": the models' mean opinion, over a short and a long past.
            - "tracker": the mixture tracker, which may answer alone if labels stop after a first batch.

    One row in ten has a label here, and the rule is reversed half way:

    >>> X = np.random.default_rng(0).normal(size=(2000, 2))
    >>> truth = np.where(np.arange(2000) < 1000, X[:, 0] > 0, X[:, 0] < 0).astype(int)
    >>> y = np.where(np.arange(2000) % 10 == 0, truth, UNLABELLED)
    >>> relay, hits = Relay(n_classes=2, n_features=2), []
    >>> for rows in np.split(np.arange(2000), 100):
    ...     hits.extend(relay.predict(X[rows]) == truth[rows])
    ...     relay.learn(X[rows], y[rows])
    >>> print(np.mean(hits[-500:]) > 0.85)
    True
    """

    _follower: Follower | None
    _largest = 1e18  # Squares must fit the float32 of the pending rows.

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        categories: Categories = (),
        without: Sequence[str] = (),
    ) -> None:
        super().__init__(n_classes, n_features)
        without = [without] if isinstance(without, str) else without
        for name in without:
            if name not in _OPTIONAL:
                raise unknown("opinion", name, _OPTIONAL)
        self._seed, self._seen, self._may_track = seed, 0, "tracker" not in without
        self._renewal = RenewalForest(n_classes, n_features, seed, categories)
        models = {
            name: m for name, m in _models(n_classes, n_features, seed, categories).items() if name not in without
        }
        self._models, self._follower = list(models.values()), None
        self._maturity, self._judged_from = LabelMaturity(n_classes, 2 * n_features + 1), 0
        names = ["renewal", *models, *RELAYED]
        self._used = used = [name for name in names if name not in without]
        self._chain = Chain(
            new_trail(n_classes, n_features),
            new_combiner(np.array([_FIRST_WEIGHTS.get(name, 0.0) for name in used]), n_classes),
            np.array([_FLOORS.get(name, _USUAL_FLOOR) / n_classes for name in used]),
            np.array([names.index(name) for name in used]),
            np.empty((len(names), n_classes)),
            np.zeros(2 + len(models)),
        )
        self._moments = np.zeros((3, n_features))
        rows = min(PENDING_ROWS, max(PENDING_CELLS // (len(used) * n_classes + n_features), FEWEST_PENDING_ROWS))
        self._past_evidence = np.zeros((rows, len(used) + 1, n_classes), np.float32)
        self._past_context = np.zeros((rows, n_features), np.float32)
        self._step: _Step | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if "_ripening" in state:  # Pickled by version 0.2.
            self._maturity = vars(self).pop("_ripening")

    @property
    def caveat(self) -> str:
        return self._follower.tracker.caveat if self._follower else ""

    @property
    def predicts_without_change(self) -> bool:
        return self._follower is None

    def predict(self, X: Array) -> Array:
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X: Array) -> Array:
        return self._predicted(self._rows(X)).beliefs.copy()

    def learn(self, X: Array, y: Array) -> None:
        X, y = self._rows(X), self._labels(y, len(X))
        step, first = self._predicted(X), self._seen
        self._chain, self._moments = step.chain, step.moments
        self._remember(step.Z, step.evidence)
        known = np.flatnonzero(y != UNLABELLED)
        if len(known):
            must_wait = self._maturity.holds_prompt_labels
            self._maturity.note_prompt(first + known, y[known])
            if must_wait:
                self._take_mature(step.Z[known], y[known])
            else:
                take_labels(self._chain, first + known, y[known], step.evidence[known], self._seen)
                self._teach(step.Z[known], y[known])
        if self._follower:
            self._follower = self._follower.after(X, y)
        elif first == 0 and self._may_track:
            self._follower = validate_tracker(X, y, self.n_classes, self._seed)

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        X, y, rows = self._rows(X), self._labels(y, len(X)), np.asarray(rows, dtype=np.int64)
        if self._follower:
            self._follower = self._follower.after(X, y)
        context = np.where(self._is_remembered(rows)[:, None], self._past_context[rows % len(self._past_context)], 0)
        Z, y = np.column_stack([X, context, rows])[y != UNLABELLED], y[y != UNLABELLED]
        self._maturity.note_late(Z[:, -1], y, self._seen - 1)
        if self._maturity.biased and not self._judged_from and "boosted" in self._used:
            self._lead_with_boosting()
        self._take_mature(Z, y)

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        X, y, bounds = self._rows(X), self._labels(y, len(X)), np.asarray(bounds, dtype=np.int64)
        self._step_ends(bounds, len(X))
        if probabilities is None:
            probabilities = np.empty((len(X), self.n_classes))
        beliefs = self._probabilities(probabilities, len(X))
        must_wait = self._maturity.holds_prompt_labels and np.any(y != UNLABELLED)
        while len(bounds) > 1 and (
            must_wait or self._seen == 0 or self._follower or self._maturity.sole_class is not None
        ):
            step, bounds = slice(*bounds[:2]), bounds[1:]
            beliefs[step] = self.predict_proba(X[step])
            self.learn(X[step], y[step])
        if len(bounds) > 1:
            self._many_steps(X[bounds[0] :], y[bounds[0] :], bounds - bounds[0], beliefs[bounds[0] :])
        return beliefs.argmax(axis=1)

    def _many_steps(self, X: Array, y: Array, bounds: Array, beliefs: Array) -> None:
        """The models do not depend on the beliefs, so each can run ahead through all the steps."""
        Z, precisions = self._with_context(self._moments, X)
        renewal = np.empty_like(beliefs)
        self._renewal.run_steps(X, y, bounds, renewal)
        models = np.stack([renewal, *(model.run_steps(Z, y, bounds) for model in self._models)], axis=1)
        evidence = np.empty((len(X), *self._past_evidence.shape[1:]), np.float32)
        run_chain(self._chain, self._seen, X, precisions, models, y, bounds, evidence, beliefs)
        self._maturity.note_prompt(self._seen + np.flatnonzero(y != UNLABELLED), y[y != UNLABELLED])
        self._remember(Z, evidence)

    def _predicted(self, X: Array) -> _Step:
        """Works on copies of what a row changes, so that predicting commits to nothing."""
        if self._step and np.array_equal(self._step.X, X):
            return self._step
        chain = self._chain._replace(trail=Trail(*map(copy.copy, self._chain.trail)))
        moments = self._moments.copy()
        Z, precisions = self._with_context(moments, X)
        models = np.stack([self._renewal.predict_proba(X), *(model.opinions(Z) for model in self._models)], axis=1)
        evidence = np.empty((len(X), *self._past_evidence.shape[1:]), np.float32)
        beliefs, hidden = np.empty((len(X), self.n_classes)), np.full(len(X), UNLABELLED)
        run_chain(chain, self._seen, X, precisions, models, hidden, np.array([0, len(X)]), evidence, beliefs)
        if self._follower:
            beliefs = self._follower.beliefs(X)
        elif self._maturity.sole_class is not None:
            beliefs[:] = 1 / (self.n_classes + _HINT)
            beliefs[:, self._maturity.sole_class] = (1 + _HINT) / (self.n_classes + _HINT)
        self._step = _Step(X.copy(), Z, evidence, beliefs, chain, moments)
        return self._step

    def _take_mature(self, Z: Array, y: Array) -> None:
        """These labels join the waiting ones, and all that are mature are learnt."""
        Z, y = self._maturity.mature(Z, y, self._seen - 1)
        rows = Z[:, -1].astype(np.int64)
        kept = self._is_remembered(rows) & (rows >= self._judged_from)
        evidence = self._past_evidence[rows[kept] % len(self._past_evidence)]
        take_labels(self._chain, rows[kept], y[kept], evidence, self._seen)
        self._teach(Z, y)

    def _lead_with_boosting(self) -> None:
        """The combiner will hear of its opinions only after the longest lag. Boosting needs the least correction."""
        self._judged_from, leads = self._seen, np.array(self._used) == "boosted"
        self._chain = self._chain._replace(combiner=new_combiner(leads.astype(float), self.n_classes, _FIRMNESS))
        losses = self._chain.losses
        losses[0], losses[1:] = 0, np.where(leads[: len(losses) - 1], 0, _HANDICAP)

    def _is_remembered(self, rows: Array) -> Array:
        return (rows < self._seen) & (rows >= self._seen - len(self._past_evidence))

    def _with_context(self, moments: Array, X: Array) -> tuple[Array, Array]:
        Z, precisions = np.empty((len(X), 2 * self.n_features + 1)), np.empty_like(X)
        add_context(moments, self._seen, X, Z, precisions)
        return Z, precisions

    def _remember(self, Z: Array, evidence: Array) -> None:
        """A late label is weighed against the opinions that its row had when it was predicted."""
        room = len(self._past_evidence)
        slots = np.arange(self._seen, self._seen + len(Z))[-room:] % room
        self._past_evidence[slots], self._past_context[slots] = evidence[-room:], Z[-room:, self.n_features : -1]
        self._seen, self._step = self._seen + len(Z), None

    def _teach(self, Z: Array, y: Array) -> None:
        self._renewal.learn(Z[:, : self.n_features], y)
        for model in self._models:
            model.add(Z, y)
        self._step = None


def _models(n_classes: int, d: int, seed: int, categories: Categories) -> dict[str, Refitted]:
    odds = np.ones(d)  # The indicators of one category share one feature's chance, and have no useful context.
    context_odds = odds.copy()
    for start, stop in categories:
        odds[start:stop], context_odds[start:stop] = 1 / (stop - start), 0
    models: dict[str, Refitted] = {
        "lasting": LastingForest(n_classes, odds, seed + 1),
        "context": LastingForest(
            n_classes, np.concatenate([odds, context_odds, [max(odds.sum() / _FEATURES_PER_ROW_NUMBER, 1)]]), seed + 2
        ),
    }
    if n_classes == 2:
        models["boosted"] = Boosted(d)
    return models


Ripening = LabelMaturity  # Its name in pickles of version 0.2.
keep_pickled_paths(
    __name__,
    *(f"relay.{name}" for name in ("chain", "combiner", "first_batch", "model", "models", "relays", "ripening")),
)
