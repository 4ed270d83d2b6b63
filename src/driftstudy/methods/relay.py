"""Relay, this project's own method for any level of label availability.

Its parts come first: the combiner, the compiled loop, the models and the trial of the tracker. `Relay` joins them.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import compiled, kernel
from driftstudy.base.errors import unknown
from driftstudy.methods import former_relay, keep_pickled_paths
from driftstudy.methods.learner import Categories, CheckedInput
from driftstudy.methods.maturity import LabelMaturity, SoleClass
from driftstudy.methods.numerics.boosted_trees import boosted_probabilities, fit_boosted
from driftstudy.methods.numerics.forest import CANDIDATES, new_online_forest, run_online
from driftstudy.methods.numerics.random_state import new_random_state
from driftstudy.methods.renewal import RenewalForest
from driftstudy.methods.tracker import MixtureTracker, OverlapWarning

# The combiner is a softmax of the weighted log opinions. Its weights leave their first values only as far as the labels
# are independent evidence, and only for as long as labels keep coming.

FADING, PRIOR = 0.005, 10.0
SHARES_MEMORY = 0.999
BALANCED, SLOWEST_FADING = 0.25, 0.02  # Below that share of uncommon labels the fading slows, to this fraction at most.
SURPRISE = 0.25  # The share of g g' in the curvature. Without it, one label of a rare class upsets all the weights.
MEMORY = 0.98  # Per label, of the residuals' correlation; and per arrival, of the usual wait.
PATIENCE = 10  # After so many usual waits without a label, the weights are half way back.
SHARPNESS, HEAD_START = 0.1, 2.0  # In `_blend`: per unit of log loss; and the combiner's, as a log weight.
UNPROVEN = 20.0  # The log loss that a model without a first weight starts with.
RECORD = np.dtype(
    [(name, np.int64) for name in ("heard_at", "last_row", "last_label")]
    + [(name, np.float64) for name in ("waited", "arrivals", "products", "squares")]
)


class Combiner(NamedTuple):
    """What it has learnt from labels, and then scratch space."""

    first_weights: Array
    weights: Array
    curvature: Array
    losses: Array  # The faded log loss of the combiner, and of each model.
    shares: Array  # Faded counts of the classes.
    residual: Array  # The last label, less what had been predicted for it.
    record: Array  # The rows seen when a label last came, the newest labelled row, and faded sums.
    belief: Array
    means: Array
    system: Array  # The curvature, with the gradient as a last column.


def new_combiner(weights: Array, n_models: int, n_classes: int) -> Combiner:
    k = len(weights)
    losses = np.r_[0, np.where(weights[:n_models] > 0, 0, UNPROVEN)]
    learnt = weights.copy(), PRIOR * np.eye(k), losses, np.ones(n_classes), np.zeros(n_classes)
    return Combiner(weights, *learnt, np.zeros(1, RECORD), np.zeros(n_classes), np.zeros(k), np.zeros((k, k + 1)))


@kernel
def _combine(weights: Array, evidence: Array, belief: Array) -> None:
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
def _take_label(combiner: Combiner, row: int, label: int, evidence: Array, rows_seen: int) -> None:
    """`evidence` is what the row had when it was predicted. It ends with the combiner's own log opinion."""
    record = combiner.record[0]
    worth = _worth(combiner, row, label, evidence[-1])
    fading = worth * _next_fading(combiner.shares, label)
    newton_step(combiner, evidence, label, fading, worth)
    for k in range(len(combiner.losses)):
        total = 0.0
        for other in range(evidence.shape[1]):
            total += math.exp(evidence[k - 1, other])
        combiner.losses[k] = (1 - fading) * combiner.losses[k] + worth * (math.log(total) - evidence[k - 1, label])
    if rows_seen > record.heard_at:
        record.waited = MEMORY * record.waited + rows_seen - record.heard_at
        record.arrivals, record.heard_at = MEMORY * record.arrivals + 1, rows_seen
    if row >= record.last_row:
        record.last_row, record.last_label = row, label


@kernel
def _worth(combiner: Combiner, row: int, label: int, predicted: Array) -> float:
    """A row that was predicted before the last label came may only repeat that label's lesson.

    If successive residuals have the correlation r, it counts as (1 - r) / (1 + r) of an independent one.
    """
    record = combiner.record[0]
    correlation = max(record.products, 0.0) / (record.squares + 1) if row < record.heard_at else 0.0
    product = square = total = 0.0
    for other in range(len(predicted)):
        total += math.exp(predicted[other])
    for other in range(len(predicted)):
        residual = (other == label) - math.exp(predicted[other]) / total
        product, square = product + residual * combiner.residual[other], square + residual * residual
        combiner.residual[other] = residual
    record.squares = MEMORY * record.squares + square
    record.products = min(MEMORY * record.products + product, record.squares)
    return float((1 - correlation) / (1 + correlation))


@kernel
def _next_fading(shares: Array, label: int) -> float:
    """Counts the label. Where one class is nearly all, most labels say little, so the past fades more slowly."""
    total = commonest = 0.0
    for other in range(len(shares)):
        shares[other] = SHARES_MEMORY * shares[other] + (other == label)
        total, commonest = total + shares[other], max(commonest, shares[other])
    return FADING * min(1.0, max((1 - commonest / total) / BALANCED, SLOWEST_FADING))


@kernel
def newton_step(combiner: Combiner, evidence: Array, label: int, fading: float, worth: float) -> None:
    """With the gradient g and Hessian H: A ← (1 - f) A + v ((1 - s) H + s g g') + f PRIOR I, then w ← w + v A⁻¹ g."""
    A, system, p, means = combiner.curvature, combiner.system, combiner.belief, combiner.means
    _combine(combiner.weights, evidence, p)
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
            system[j, k] = A[j, k] = (1 - fading) * A[j, k] + worth * added + fading * PRIOR * (j == k)
    _solve(system)
    for k in range(n):
        combiner.weights[k] += worth * system[k, n]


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


@kernel
def _decide(combiner: Combiner, rows_seen: int, evidence: Array, belief: Array) -> None:
    record, weights, trust = combiner.record[0], combiner.means, 1.0
    if record.arrivals:
        trust = 1 / (1 + ((rows_seen - record.heard_at) * record.arrivals / (PATIENCE * record.waited)) ** 2)
    for k in range(len(weights)):
        weights[k] = combiner.first_weights[k] + trust * (combiner.weights[k] - combiner.first_weights[k])
    _combine(weights, evidence, belief)
    for label in range(len(belief)):
        evidence[-1, label] = math.log(belief[label] + _OWN_FLOOR / len(belief))
    _blend(combiner.losses, trust, evidence, belief)


@kernel
def _blend(losses: Array, trust: float, evidence: Array, belief: Array) -> None:
    """The combiner competes with each model on what they really said, so it cannot fall far behind the best.

    Candidate k has the log opinion evidence[k - 1]. So the first is the combiner's own, which is stored last.
    """
    least, total = math.inf, 0.0
    for loss in losses:
        least = min(least, loss)
    belief[:] = 0
    for k in range(len(losses)):
        weight = math.exp(SHARPNESS * trust * (least - losses[k]))
        if k:
            weight *= trust * math.exp(-HEAD_START)
        for label in range(len(belief)):
            part = weight * math.exp(evidence[k - 1, label])
            belief[label], total = belief[label] + part, total + part
    for label in range(len(belief)):
        belief[label] /= total


# The compiled loop. Four opinions are relayed from row to row, and so carry a label on through rows that have none.

RELAYED = ("last_label", "previous", "recent_models", "usual_models")
LAST_LABEL, PREVIOUS, RECENT_MODELS, USUAL_MODELS = range(len(RELAYED))
LABEL_FADING, RECENT_RATE, USUAL_RATE, CONTEXT_RATE = 0.98, 0.15, 0.01, 0.01  # Per row.
_OWN_FLOOR = 1e-4  # For the logarithm of the combiner's own opinion.


@compiled
def add_context(means: Array, first_row: int, X: Array, Z: Array) -> None:
    """A row of `Z` is the features, their distance from their running means, and the row number."""
    d = X.shape[1]
    for i in range(len(X)):
        rate = max(CONTEXT_RATE, 1 / (first_row + i + 1))
        for k in range(d):
            means[k] += rate * (X[i, k] - means[k])
            Z[i, k], Z[i, d + k] = X[i, k], X[i, k] - means[k]
        Z[i, 2 * d] = first_row + i


@compiled
def run_chain(
    combiner: Combiner,
    relayed: Array,
    used: Array,
    floors: Array,
    rows_seen: int,
    models: Array,
    rows: Array,
    y: Array,
    bounds: Array,
    evidence: Array,
    beliefs: Array,
) -> None:
    """Each step's rows are predicted, into `evidence` and `beliefs`, and then its labels are taken.

    Without any rows in `beliefs`, the labels are of rows that were predicted earlier, with this `evidence`.

    Args:
        used: The opinions that reach the combiner, by their place among the models' and then the relayed ones.
        floors: Added to each opinion before its logarithm is taken, so that none can veto a class.
        models: (models, rows, classes)
    """
    for step in range(len(bounds) - 1):
        began = rows_seen
        for i in range(bounds[step], min(bounds[step + 1], len(beliefs))):
            _relay(combiner.record, rows_seen, models, i, relayed)
            for k in range(len(used)):
                for label in range(beliefs.shape[1]):
                    opinion = models[k, i, label] if k < len(models) else relayed[used[k] - len(models), label]
                    # Before any label a model's opinion is arbitrary, and the combiner must not learn from it.
                    evidence[i, k, label] = math.log(opinion + floors[k]) if combiner.record[0].arrivals else 0.0
            _decide(combiner, began, evidence[i], beliefs[i])
            for label in range(beliefs.shape[1]):
                relayed[PREVIOUS, label] = beliefs[i, label]
            rows_seen += 1
        for i in range(bounds[step], bounds[step + 1]):
            if y[i] != UNLABELLED:
                _take_label(combiner, rows[i], y[i], evidence[i], rows_seen)
                if rows[i] == rows_seen - 1:
                    for label in range(relayed.shape[1]):
                        relayed[PREVIOUS, label] = label == y[i]


@kernel
def _relay(records: Array, row: int, models: Array, i: int, relayed: Array) -> None:
    record, n_classes = records[0], relayed.shape[1]
    if not record.arrivals:
        return
    trust = LABEL_FADING ** float(row - record.last_row)
    for label in range(n_classes):
        relayed[LAST_LABEL, label] = trust * (label == record.last_label) + (1 - trust) / n_classes
        mean = 0.0
        for model in range(len(models)):
            mean += models[model, i, label] / len(models)
        relayed[RECENT_MODELS, label] += RECENT_RATE * (mean - relayed[RECENT_MODELS, label])
        relayed[USUAL_MODELS, label] += USUAL_RATE * (mean - relayed[USUAL_MODELS, label])


# The models. Each is given rows with their context, and fills in its opinion on each as it stood before that step.

TREES, FOREST_LABELS = 24, 2000
LASTING_CANDIDATES = 3  # Few, so that its trees spread over the features, and outlast a change in the best one.
BOOSTED_LABELS, BOOSTED_RENEWAL = 14_000, 16  # It is refitted once one label in so many is new.
LINEAR_LABELS, LINEAR_HALF_LIFE, LINEAR_RENEWAL, LINEAR_WAIT = 1000, 300, 16, 20  # All in labels.
LINEAR_SHRINKAGE, LINEAR_RIDGE, MOST_LINEAR_FEATURES = 0.1, 0.001, 600
_ROWS_FOR_RATE = 5000  # The latest mature labels, which show what share of rows get one.
_ASSUMED_ROWS = 200  # Taken to have had one, as a class's first labels are only its quickest.
_GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly, and follow no cycle of the stream.
MOST_CELLS, LEAST_ROOM = 1_000_000, 200  # Wide rows leave room for fewer labels, down to this many.


def _room(most_labels: int, width: int) -> int:
    return max(min(most_labels, MOST_CELLS // width), LEAST_ROOM)


class Forest:
    """Extra trees on the labels so far, trying each of the first columns of `Z` by its `odds`."""

    def __init__(self, n_classes: int, odds: Array, candidates: int, seed: int) -> None:
        room = _room(FOREST_LABELS, len(odds))
        self._forest = new_online_forest(TREES, room, n_classes, odds, candidates, new_random_state(seed))

    def run_steps(self, Z: Array, y: Array, bounds: Array, opinions: Array) -> None:
        run_online(self._forest, Z, y, bounds, opinions)

    def opine(self, Z: Array, opinions: Array) -> None:
        run_online(self._forest, Z, np.full(len(Z), UNLABELLED), np.array([0, len(Z)]), opinions)

    def add(self, Z: Array, y: Array) -> None:
        run_online(self._forest, Z, y, np.array([0, len(Z)]), np.empty((0, 0)))


class Refitted:
    """Stores the features of the latest labelled rows, and refits once `due` more have come."""

    def __init__(self, n_features: int, most_labels: int) -> None:
        self._n_features, self._room, self._due = n_features, _room(most_labels, n_features), 1
        self._stored: list[tuple[Array, Array]] = []

    def run_steps(self, Z: Array, y: Array, bounds: Array, opinions: Array) -> None:
        labelled, start = np.flatnonzero(y != UNLABELLED), 0
        while start < len(Z):
            stop = len(Z)
            if len(labelled) >= self._due:
                stop = bounds[bounds.searchsorted(labelled[self._due - 1], "right")]
            self.opine(Z[start:stop], opinions[start:stop])
            taken = labelled.searchsorted(stop)
            self.add(Z[labelled[:taken]], y[labelled[:taken]])
            labelled, start = labelled[taken:], stop

    def add(self, Z: Array, y: Array) -> None:
        """Labelled rows alone."""
        if len(y):
            self._stored.append((Z[:, : self._n_features], y))
            self._due -= len(y)
        if self._due <= 0:
            X, y = (np.concatenate(parts)[-self._room :].copy() for parts in zip(*self._stored, strict=True))
            self._stored, self._due = [(X, y)], self._refit(X, y)

    def opine(self, Z: Array, opinions: Array) -> None:
        raise NotImplementedError

    def _refit(self, X: Array, y: Array) -> int:
        """Returns the labels to wait for."""
        raise NotImplementedError


class Discriminant(Refitted):
    """Linear discriminant analysis, with older labels counting less and the covariance shrunk towards the variances."""

    def __init__(self, n_classes: int, n_features: int) -> None:
        super().__init__(n_features, LINEAR_LABELS)
        self._origin, self._slopes = np.zeros(n_features), np.zeros((n_features, n_classes))
        self._intercepts = np.zeros(n_classes)

    def opine(self, Z: Array, opinions: Array) -> None:
        scores = (Z[:, : self._n_features] - self._origin) @ self._slopes + self._intercepts
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        opinions[:] = odds / odds.sum(axis=1, keepdims=True)

    def _refit(self, X: Array, y: Array) -> int:
        (n, d), n_classes = X.shape, len(self._intercepts)
        weights = np.exp2(np.arange(1 - n, 1) / LINEAR_HALF_LIFE)
        total, shares = weights.sum(), (y == np.arange(n_classes)[:, None]) * weights
        self._origin = X[-1] + weights @ (X - X[-1]) / total  # So that a constant feature becomes exactly 0.
        X = X - self._origin
        spread = np.sqrt(weights @ X**2 / total)
        scale = 1 / np.where(spread > 1e-100, spread, np.inf)
        X, counts = X * scale, shares.sum(axis=1) + 1e-6
        means = shares @ X / counts[:, None]
        residuals, imagined = (X - means[y]) * np.sqrt(weights)[:, None], LINEAR_SHRINKAGE * d
        covariance = residuals.T @ residuals / (total + imagined)
        covariance.flat[:: d + 1] += imagined / (total + imagined) + LINEAR_RIDGE
        slopes = dposv(covariance, means.T)[1]
        self._slopes, self._intercepts = slopes * scale[:, None], np.log(counts) - (means.T * slopes).sum(axis=0) / 2
        return min(1 + n // LINEAR_RENEWAL, LINEAR_WAIT)


class Boosted(Refitted):
    """Boosting on the latest labels, for two classes."""

    def __init__(self, n_features: int) -> None:
        super().__init__(n_features, BOOSTED_LABELS)
        self.trees: Array | None = None

    @property
    def fitted(self) -> tuple[Array, Array]:
        """The rows and labels of `trees`."""
        return self._stored[0]

    def opine(self, Z: Array, opinions: Array) -> None:
        if self.trees is not None:
            boosted_probabilities(self.trees, Z, opinions)

    def _refit(self, X: Array, y: Array) -> int:
        self.trees = fit_boosted(X, y)
        return 10 + len(y) // BOOSTED_RENEWAL


class Early:
    """Boosting that does not wait for the slower class's labels, and so meets a new kind of the quicker class sooner.

    Where the slower class is the commoner, a row that is too young for its label and has none is taken for it.
    Elsewhere its opinion is that of `boosted`.
    """

    def __init__(self, n_features: int, boosted: Boosted, maturity: LabelMaturity, first_row: int) -> None:
        self._boosted, self._maturity, self._first_row = boosted, maturity, first_row
        self._latest = np.zeros((_room(BOOSTED_LABELS, n_features), n_features), np.float32)
        self._mature_rows, self._due_at = np.empty(0, np.int64), 0.0
        self._trees: Array | None = None

    def opine(self, Z: Array, opinions: Array) -> None:
        if self._trees is None:
            self._boosted.opine(Z, opinions)
        else:
            boosted_probabilities(self._trees, Z, opinions)

    def see(self, X: Array, first_row: int) -> None:
        _write_in_ring(self._latest, first_row, X)

    def add(self, Z: Array, y: Array) -> None:
        if self._maturity.biased:
            self._mature_rows = np.append(self._mature_rows, Z[:, -1].astype(np.int64))[-_ROWS_FOR_RATE:]

    def refit(self, rows_seen: int) -> None:
        if rows_seen < self._due_at or len(self._mature_rows) < 2:
            return
        (X, y), (Z, waiting), slower = self._boosted.fitted, self._maturity.waiting, self._maturity.slowest_class
        rate = min((len(self._mature_rows) + _ASSUMED_ROWS) / (np.ptp(self._mature_rows) + 1 + _ASSUMED_ROWS), 1.0)
        self._trees, self._due_at = None, rows_seen + (10 + len(y) // BOOSTED_RENEWAL) / rate
        if np.mean(y == slower) <= 0.5:
            return
        first = max(self._mature_rows.max() + 1, rows_seen - len(self._latest), self._first_row)
        rows, told = np.arange(first, rows_seen), Z[:, -1].astype(np.int64)
        labels = np.where(rows * _GOLDEN % 1 < rate, slower, UNLABELLED)  # As many as would ever get a label.
        young = (told >= first) & (told < rows_seen)
        labels[told[young] - first] = waiting[young]
        X = np.vstack([X, self._latest[rows[labels != UNLABELLED] % len(self._latest)]])
        room = len(self._latest)
        self._trees = fit_boosted(X[-room:], np.append(y, labels[labels != UNLABELLED])[-room:])


def _write_in_ring(ring: Array, first_row: int, values: Array) -> None:
    """Row r is kept in the slot r % len(ring)."""
    ring[np.arange(first_row, first_row + len(values))[-len(ring) :] % len(ring)] = values[-len(ring) :]


# Where a first batch is wholly labelled and labels may then stop, the mixture tracker can answer in relay's place.

FEWEST_TRIAL_ROWS, MOST_FEATURES, FREE_RUNS = 40, 100, 5
# In balanced accuracy. The tracker may trail a forest at first, as it will follow drift, but classes that it cannot
# keep apart are no clusters.
ALLOWANCE, LEAST_ACCURACY = 0.05, 0.8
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
    if len(y) < FEWEST_TRIAL_ROWS or X.shape[1] > MOST_FEATURES or y.min() in (UNLABELLED, y.max()):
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
    rival = _balanced_accuracy(forest.predict(X[judged]), y[judged])
    if _balanced_accuracy(answers, y[judged]) < max(rival - ALLOWANCE, LEAST_ACCURACY):
        return None
    tracker = MixtureTracker(n_classes, X.shape[1], seed)
    tracker.predict(X)
    tracker.learn(X, y)
    return Follower(tracker)


def _balanced_accuracy(answers: Array, y: Array) -> float:
    return float(np.mean([np.mean(answers[y == label] == label) for label in np.unique(y)]))


# The relay learner: which opinions it has, and how rows and labels reach them.

PENDING_ROWS, FEWEST_PENDING_ROWS, PENDING_CELLS = 30_000, 1000, 2_000_000
# Until labels say otherwise, it trusts the forests that never forget.
_FIRST_WEIGHTS = {"lasting": 0.65, "context": 0.35}
_FLOORS, _USUAL_FLOOR = {"last_label": 0.3, "boosted": 0.002, "early": 0.002}, 0.05
_OPTIONAL = ("lasting", "context", "linear", "boosted", "early", *RELAYED, "tracker")
_FEATURES_PER_ROW_NUMBER = 6  # The context forest tries the row number as often as one in so many of the features.


class Predicted(NamedTuple):
    """A step as it was predicted, and the state that learning it will adopt."""

    X: Array
    Z: Array
    evidence: Array
    beliefs: Array
    relayed: Array
    means: Array


class Relay(CheckedInput):
    """Forests, boosting and a linear model, stacked with beliefs that are relayed through unlabelled rows.

    This is driftstudy's own method for labels that are scarce, late or gone, and is meant to run untuned. It gathers
    several opinions q_k on each row, and believes softmax(sum_k w_k log q_k). Each label moves the weights w by one
    Newton step. A row without a label still passes its belief on to the next rows, which often resemble it.
    Late labels that repeat one lesson count as fewer, and if labels stop, the weights return to their first values.

    Args:
        n_classes: 2 or more.
        n_features: The columns of a row, with each indicator of a category counted.
        seed: For the forests and the tracker.
        categories: The start and stop column of each one-hot coded category.
        without: One name or several to leave out, for an ablation. The renewal forest's vote is always used.

            - "lasting": extra trees on the labels so far, which do not forget at a change.
            - "context": the same, also given the row number and each feature's distance from its running mean.
            - "linear": linear discriminant analysis, which is used for up to 600 features.
            - "boosted": boosted trees, which are used for two classes only.
            - "early": the same, not waiting for a slower class's labels. It goes with "boosted".
            - "last_label": the latest label, fading with its age.
            - "previous": the belief about the row before.
            - "recent_models", "usual_models": the models' mean opinion, over a short and a long past.
            - "tracker": the mixture tracker, which may answer alone if labels stop after a first batch.
        positive_class: The class to be detected, which it does not predict before any label has come.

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

    _largest = 1e18  # The context of the pending rows must fit their float32.

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        categories: Categories = (),
        without: Sequence[str] = (),
        positive_class: int = 1,
    ) -> None:
        super().__init__(n_classes, n_features)
        without = [without] if isinstance(without, str) else without
        for name in without:
            if name not in (*_OPTIONAL, "neighbours"):  # Study files of version 0.2 may name that one.
                raise unknown("opinion", name, _OPTIONAL)
        self._seed, self._seen, self._may_track = seed, 0, "tracker" not in without
        self._renewal = RenewalForest(n_classes, n_features, seed, categories)
        self._maturity, self._sole = LabelMaturity(n_classes, 2 * n_features + 1), SoleClass(n_classes, positive_class)
        self._follower: Follower | None = None
        self._means = np.zeros(n_features)
        odds, context_odds = np.ones((2, n_features))
        for start, stop in categories:  # Its indicators share one feature's chance, and have no useful context.
            odds[start:stop], context_odds[start:stop] = 1 / (stop - start), 0
        self._start(odds, np.r_[odds, context_odds, max(odds.sum() / _FEATURES_PER_ROW_NUMBER, 1)], without)

    def _start(self, odds: Array, context_odds: Array, without: Sequence[str]) -> None:
        """The models, the combiner and the memory of pending rows, all empty."""
        n_classes, d = self.n_classes, self.n_features
        models: dict[str, Any] = {
            "lasting": Forest(n_classes, odds, LASTING_CANDIDATES, self._seed + 1),
            "context": Forest(n_classes, context_odds, CANDIDATES, self._seed + 2),
        }
        if d <= MOST_LINEAR_FEATURES:
            models["linear"] = Discriminant(n_classes, d)
        if n_classes == 2 and "boosted" not in without:
            models["boosted"] = Boosted(d)
            models["early"] = Early(d, models["boosted"], self._maturity, self._seen)
        self._models = {name: model for name, model in models.items() if name not in without}
        names = ["renewal", *self._models, *RELAYED]
        used = [name for name in names if name not in without]
        weights = np.array([_FIRST_WEIGHTS.get(name, 0.0) for name in used])
        if not weights.any():
            weights[0] = 1
        self._combiner = new_combiner(weights / weights.sum(), 1 + len(self._models), n_classes)
        self._used = np.array([names.index(name) for name in used])
        self._floors = np.array([_FLOORS.get(name, _USUAL_FLOOR) / n_classes for name in used])
        self._relayed = np.full((len(RELAYED), n_classes), 1 / n_classes)
        rows = min(PENDING_ROWS, max(PENDING_CELLS // (len(used) * n_classes + d), FEWEST_PENDING_ROWS))
        self._past_evidence = np.zeros((rows, len(used) + 1, n_classes), np.float32)
        self._past_context = np.zeros((rows, d), np.float32)
        self._step: Predicted | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_chain" in state:
            former_relay.take_over(self, state)
        else:
            vars(self).update(state)

    @property
    def caveat(self) -> str:
        return self._follower.tracker.caveat if self._follower else ""

    @property
    def predicts_without_change(self) -> bool:
        return self._follower is None

    def predict(self, X: Array) -> Array:
        return self._predicted(self._rows(X)).beliefs.argmax(axis=1)

    def predict_proba(self, X: Array) -> Array:
        return self._predicted(self._rows(X)).beliefs.copy()

    def learn(self, X: Array, y: Array) -> None:
        X, y = self._rows(X), self._labels(y, len(X))
        step, first = self._predicted(X), self._seen
        self._relayed, self._means = step.relayed, step.means
        self._remember(X, step.Z, step.evidence)
        known = np.flatnonzero(y != UNLABELLED)
        if len(known):
            Z, labels, must_wait = step.Z[known], y[known], self._maturity.holds_prompt_labels
            self._sole.hear(first + known, labels)
            self._maturity.note_prompt(first + known, labels)
            if must_wait:
                self._take_mature(Z, labels)
            else:
                self._teach(Z, labels, step.evidence[known])
        if self._follower:
            self._follower = self._follower.after(X, y)
        elif first == 0 and self._may_track:
            self._follower = validate_tracker(X, y, self.n_classes, self._seed)

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        X, y, rows = self._rows(X), self._labels(y, len(X)), np.asarray(rows, dtype=np.int64)
        if self._follower:
            self._follower = self._follower.after(X, y)
        known = y != UNLABELLED
        X, y, rows, self._step = X[known], y[known], rows[known], None
        self._sole.hear(rows, y)
        was_biased = self._maturity.biased
        self._maturity.note_late(rows, y, self._seen - 1)
        if self._maturity.biased and not was_biased:
            self._lead_with_boosting()
        self._take_mature(np.column_stack([X, self._recalled(self._past_context, rows), rows]), y)

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        X, y, bounds = self._rows(X), self._labels(y, len(X)), np.asarray(bounds, dtype=np.int64)
        self._step_ends(bounds, len(X))
        if probabilities is None:
            probabilities = np.empty((len(X), self.n_classes))
        beliefs, labelled = self._probabilities(probabilities, len(X)), np.flatnonzero(y != UNLABELLED)
        step, last = 0, len(bounds) - 1
        while step < last:
            stop = self._plain_until(bounds, step, labelled)
            rows = slice(bounds[step], bounds[max(stop, step + 1)])
            if stop > step:
                self._many_steps(X[rows], y[rows], bounds[step : stop + 1] - bounds[step], beliefs[rows])
            else:
                beliefs[rows] = self._predicted(X[rows]).beliefs
                self.learn(X[rows], y[rows])
            step = max(stop, step + 1)
        return beliefs.argmax(axis=1)

    def _plain_until(self, bounds: Array, step: int, labelled: Array) -> int:
        """The first step from this one on that the compiled loops cannot take by themselves."""
        if self._seen == 0 or self._follower:
            return step
        ahead = labelled[labelled.searchsorted(bounds[step]) :]
        if len(ahead) and (self._maturity.biased or not self._sole.settled):
            return int(bounds.searchsorted(ahead[0], "right")) - 1
        return len(bounds) - 1

    def _many_steps(self, X: Array, y: Array, bounds: Array, beliefs: Array) -> None:
        """The models do not depend on the beliefs, so each can run ahead through all the steps."""
        Z, known = self._with_context(self._means, X), np.flatnonzero(y != UNLABELLED)
        if len(known):
            models = np.zeros((1 + len(self._models), *beliefs.shape))
            self._renewal.run_steps(X, y, bounds, models[0])
            for index, (name, model) in enumerate(self._models.items(), start=1):
                if name == "early":  # No label is waiting.
                    models[index] = models[index - 1]
                else:
                    model.run_steps(Z, y, bounds, models[index])
            self._maturity.note_prompt(self._seen + known, y[known])
        else:
            models = self._opinions(X, Z)
        self._remember(X, Z, self._believe(self._relayed, models, y, bounds, beliefs))

    def _predicted(self, X: Array) -> Predicted:
        """Works on copies of what a row changes, so that predicting commits to nothing."""
        if self._step and np.array_equal(self._step.X, X):
            return self._step
        relayed, means, beliefs = self._relayed.copy(), self._means.copy(), np.empty((len(X), self.n_classes))
        Z, hidden = self._with_context(means, X), np.full(len(X), UNLABELLED)
        evidence = self._believe(relayed, self._opinions(X, Z), hidden, np.array([0, len(X)]), beliefs)
        if self._follower:
            beliefs = self._follower.beliefs(X)
        self._step = Predicted(X.copy(), Z, evidence, beliefs, relayed, means)
        return self._step

    def _opinions(self, X: Array, Z: Array) -> Array:
        models = np.zeros((1 + len(self._models), len(X), self.n_classes))
        models[0] = self._renewal.predict_proba(X)
        for index, model in enumerate(self._models.values(), start=1):
            model.opine(Z, models[index])
        return models

    def _believe(self, relayed: Array, models: Array, y: Array, bounds: Array, beliefs: Array) -> Array:
        """Fills `beliefs` for the next rows, and returns their evidence."""
        evidence = np.empty((len(y), *self._past_evidence.shape[1:]), np.float32)
        rows, chain = np.arange(self._seen, self._seen + len(y)), (self._used, self._floors, self._seen)
        run_chain(self._combiner, relayed, *chain, models, rows, y, bounds, evidence, beliefs)
        if self._sole.belief is not None:
            beliefs[:], evidence[:] = self._sole.belief, 0  # Models of one class have no opinion worth judging.
        return evidence

    def _lead_with_boosting(self) -> None:
        """Where one class is slower, the first weights must last until its labels come, and boosting suits best."""
        combiner = self._combiner
        if "boosted" in self._models and np.allclose(combiner.weights, combiner.first_weights):
            weights = np.zeros(len(combiner.weights))
            weights[1 : 1 + len(self._models)] = [name in ("boosted", "early") for name in self._models]
            self._combiner = new_combiner(weights / weights.sum(), 1 + len(self._models), self.n_classes)
            self._combiner.record[:] = combiner.record

    def _take_mature(self, Z: Array, y: Array) -> None:
        """These labels join the waiting ones, and all that are mature are learnt."""
        Z, y = self._maturity.mature(Z, y, self._seen - 1)
        if len(y):
            self._teach(Z, y, self._recalled(self._past_evidence, Z[:, -1].astype(np.int64)))
        if "early" in self._models:
            self._models["early"].refit(self._seen)

    def _teach(self, Z: Array, y: Array, evidence: Array) -> None:
        rows, chain = Z[:, -1].astype(np.int64), (self._combiner, self._relayed, self._used, self._floors, self._seen)
        run_chain(*chain, np.empty((0, 0, 0)), rows, y, np.array([0, len(y)]), evidence, np.empty((0, 0)))
        self._renewal.learn(Z[:, : self.n_features], y)
        for model in self._models.values():
            model.add(Z, y)

    def _with_context(self, means: Array, X: Array) -> Array:
        Z = np.empty((len(X), 2 * self.n_features + 1))
        add_context(means, self._seen, X, Z)
        return Z

    def _remember(self, X: Array, Z: Array, evidence: Array) -> None:
        """A late label is weighed against the opinions that its row had when it was predicted."""
        _write_in_ring(self._past_evidence, self._seen, evidence)
        _write_in_ring(self._past_context, self._seen, Z[:, self.n_features : -1])
        if "early" in self._models:
            self._models["early"].see(X, self._seen)
        self._sole.see(X)
        self._seen, self._step = self._seen + len(Z), None

    def _recalled(self, past: Array, rows: Array) -> Array:
        """Zeros for a row that is forgotten, which teach the combiner nothing."""
        values: Array = past[rows % len(past)]
        values[(rows >= self._seen) | (rows < self._seen - len(past))] = 0
        return values


_Step = former_relay.Fields  # A name in pickles of version 0.2.
keep_pickled_paths(__name__, "relay.first_batch", "relay.model")
