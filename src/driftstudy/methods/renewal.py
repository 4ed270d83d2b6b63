"""The renewal forest, this project's own method for scarce labels."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import compiled, hot_kernel, kernel
from driftstudy.methods import keep_pickled_paths
from driftstudy.methods.detectors import labels_since_change
from driftstudy.methods.learner import Categories, RowLoop, one_of, whole
from driftstudy.methods.numerics.distances import columns_of, deviations, gaussian_kernel
from driftstudy.methods.numerics.forest import LEAF, NODE, add_votes, grow_forest
from driftstudy.methods.numerics.probabilities import to_probabilities
from driftstudy.methods.numerics.random_state import new_random_state
from driftstudy.methods.numerics.vector_math import decay

# The forest's smooth companions: a linear and a Gaussian-kernel ridge classifier on the newest labels.

WIDTH, KERNEL_RIDGE, LINEAR_RIDGE = 1.0, 0.3, 0.5
SHARPNESSES = 5


class Smooth(NamedTuple):
    """Both work on (x - origin) * scale, and give logits."""

    half_life: float  # In labels.
    origin: Array
    scale: Array
    linear: Array  # (classes, features + 1)
    centres: Array  # (features, rows)
    coefficients: Array  # (classes, rows + 1)
    scaled: Array
    similarities: Array


def new_smooth(n_classes: int, d: int, rows: int, half_life: float) -> Smooth:
    shapes = (d, d, (n_classes, d + 1), (d, rows), (n_classes, rows + 1), d, rows)
    return Smooth(float(half_life), *(np.zeros(shape) for shape in shapes))


def fit_smooth(smooth: Smooth, X: Array, y: Array, relevance: Array) -> None:
    """Each feature is standardised and then shrunk by its relevance, so that noise columns do not blur distances."""
    spread = deviations(X, flat=np.inf)
    smooth.origin[:], smooth.scale[:] = X.mean(axis=0), np.sqrt(relevance / relevance.sum()) / spread
    rows = len(smooth.similarities)
    Z, y = (X[-rows:] - smooth.origin) * smooth.scale, y[-rows:]
    staleness = 2.0 ** (np.arange(len(y))[::-1] / smooth.half_life)
    linear = _ridge(Z @ Z.T + 1, LINEAR_RIDGE * staleness, y, len(smooth.linear))
    curved = _ridge(gaussian_kernel(Z, Z, WIDTH) + 1, KERNEL_RIDGE * staleness, y, len(smooth.linear))
    smooth.linear[:, :-1], smooth.linear[:, -1] = linear @ Z, linear.sum(axis=1)
    smooth.centres[:, : len(y)], smooth.coefficients[:] = Z.T, 0
    smooth.coefficients[:, : len(y)], smooth.coefficients[:, -1] = curved, curved.sum(axis=1)


def _ridge(gram: Array, penalties: Array, y: Array, n_classes: int) -> Array:
    """Dual coefficients, scaled so that the softmax of the leave-one-out scores fits the labels best."""
    gram.flat[:: len(y) + 1] += penalties
    root = dpotrf(gram, lower=True, overwrite_a=True)[0]
    inverse_root = dtrtri(root, lower=True, overwrite_c=True)[0]
    coefficients = inverse_root.T @ (inverse_root @ np.eye(n_classes)[y])
    sharpness = _best_sharpness(coefficients, inverse_root.T, y, np.empty(n_classes), np.zeros(SHARPNESSES))
    return np.asarray(sharpness * coefficients.T)


@compiled
def _best_sharpness(coefficients: Array, inverse_root: Array, y: Array, odds: Array, fits: Array) -> float:
    """Of 1, 2, 4, 8 and 16. Each doubling squares the odds."""
    for row in range(len(y)):
        precision = 0.0
        for value in inverse_root[row]:
            precision += value * value
        for label in range(len(odds)):
            odds[label] = math.exp(min(max((label == y[row]) - coefficients[row, label] / precision, -3.0), 3.0))
        for doublings in range(SHARPNESSES):
            own, total = odds[y[row]], 0.0
            for label in range(len(odds)):
                total, odds[label] = total + odds[label], odds[label] * odds[label]
            fits[doublings] += math.log(0.98 * own / total + 0.01)
    best = 0
    for doublings in range(SHARPNESSES):
        best = doublings if fits[doublings] > fits[best] else best
    return float(1 << best)


@kernel
def smooth_probabilities(smooth: Smooth, x: Array, linear: Array, curved: Array) -> None:
    z, similarities = smooth.scaled, smooth.similarities
    similarities[:] = 0
    for k in range(len(x)):
        z[k] = value = (x[k] - smooth.origin[k]) * smooth.scale[k]
        for i in range(len(similarities)):
            similarities[i] += (smooth.centres[k, i] - value) ** 2
    for i in range(len(similarities)):
        similarities[i] = decay(similarities[i] * (0.5 / WIDTH**2))
    _softmax(smooth.linear, z, linear)
    _softmax(smooth.coefficients, similarities, curved)


@kernel
def _softmax(weights: Array, inputs: Array, out: Array) -> None:
    highest, total = -np.inf, 0.0
    for label in range(len(out)):
        logit = weights[label, -1]
        for i in range(len(inputs)):
            logit += weights[label, i] * inputs[i]
        out[label], highest = logit, max(highest, logit)
    for label in range(len(out)):
        out[label] = math.exp(out[label] - highest)
        total += out[label]
    for label in range(len(out)):
        out[label] /= total


# The members' vote, weighted by how well each has predicted the recent labels.

# The members; one more follows for each earlier concept.
FOREST, LINEAR, KERNEL, BRIEF_LINEAR, BRIEF_KERNEL, FIRST_RECALLED = range(6)
SCORE_FADING, TEMPERATURE, MAPPING_FADING = 0.97, 0.5, 0.98
LABEL_NOISE = 0.04  # Assumed in scoring, so that one bad label cannot sink a member.
COUNTS = np.dtype([(name, np.int64) for name in ("labels", "until_refit", "until_brief", "changed", "recalled")])


class Committee(NamedTuple):
    counts: Array
    X: Array  # The labelled rows since the last change.
    y: Array
    errors: Array  # Whether the long-memory members had got each wrong. The brief ones would hide a change.
    forests: Array  # The current forest, then those of earlier concepts.
    smooth: Smooth
    brief: Smooth  # The same with a short memory, for drift that never stops.
    mappings: Array  # Per earlier forest, faded counts of (its vote, the true class).
    votes: Array  # Per earlier forest, for the last row.
    scores: Array  # Per member, its faded log-likelihood.
    weights: Array
    opinions: Array  # Per member, class probabilities for the last row.


@compiled
def run_rows(
    committee: Committee, X: Array, y: Array, step_ends: Array, predictions: Array, probabilities: Array, start: int
) -> int:
    """Returns the next row to do, which is short of the end if the members must be refitted first."""
    counts = committee.counts[0]
    for row in range(start, len(X)):
        for ahead in range(row, step_ends[row]):
            _consult(committee, X[ahead])
            predictions[ahead] = _decide(committee, FIRST_RECALLED + counts.recalled)
            if probabilities.shape[1]:
                for label in range(probabilities.shape[1]):
                    probabilities[ahead, label] = _support(committee, FIRST_RECALLED + counts.recalled, label)
                to_probabilities(probabilities[ahead], predictions[ahead])
        if y[row] != UNLABELLED:
            if step_ends[row] != row + 1:  # Otherwise the opinions on this row are at hand.
                _consult(committee, X[row])
            for k in range(X.shape[1]):
                committee.X[counts.labels, k] = X[row, k]
            committee.y[counts.labels] = y[row]
            committee.errors[counts.labels] = _decide(committee, BRIEF_LINEAR) != y[row]
            _reward(committee, y[row])
            counts.labels += 1
            counts.until_refit -= 1
            counts.until_brief -= 1
            counts.changed = labels_since_change(committee.errors[: counts.labels])
            if counts.changed or counts.until_refit == 0 or counts.until_brief == 0:
                return row + 1
    return len(X)


@compiled
def rescore_members(committee: Committee) -> None:
    """After a change, score the earlier forests on the labels that followed it. The others start as if guessing."""
    committee.mappings[:] = 0
    standing = committee.scores[:FIRST_RECALLED].copy()
    committee.scores[:] = 0
    guessing = 0.0
    for row in range(committee.counts[0].labels):
        _consult(committee, committee.X[row])
        _reward(committee, committee.y[row])
        guessing = SCORE_FADING * guessing - math.log(committee.opinions.shape[1])
    for member in range(FIRST_RECALLED):
        committee.scores[member] = guessing + standing[member]
    _set_weights(committee)


@kernel
def _consult(committee: Committee, x: Array) -> None:
    """An earlier forest's vote is read through what it has meant lately, so it also serves if classes have swapped."""
    opinions, n_classes = committee.opinions, committee.opinions.shape[1]
    smooth_probabilities(committee.smooth, x, opinions[LINEAR], opinions[KERNEL])
    smooth_probabilities(committee.brief, x, opinions[BRIEF_LINEAR], opinions[BRIEF_KERNEL])
    for forest in range(committee.counts[0].recalled + 1):
        opinion = opinions[FIRST_RECALLED + forest - 1 if forest else FOREST]
        opinion[:] = 0
        add_votes(committee.forests[forest], x, opinion)
        if forest:
            vote, total = 0, 1.0
            for label in range(n_classes):
                vote = label if opinion[label] > opinion[vote] else vote
            meanings, committee.votes[forest - 1] = committee.mappings[forest - 1, vote], vote
            for count in meanings:
                total += count
            for label in range(n_classes):
                opinion[label] = (meanings[label] + 1 / n_classes) / total


@kernel
def _decide(committee: Committee, members: int) -> int:
    best, highest = 0, -1.0
    for label in range(committee.opinions.shape[1]):
        support = _support(committee, members, label)
        if support > highest:
            best, highest = label, support
    return best


@hot_kernel
def _support(committee: Committee, members: int, label: int) -> float:
    support = 0.0
    for member in range(members):
        support += committee.weights[member] * committee.opinions[member, label]
    return support


@kernel
def _reward(committee: Committee, label: int) -> None:
    recalled, n_classes = committee.counts[0].recalled, committee.opinions.shape[1]
    for member in range(FIRST_RECALLED + recalled):
        likelihood = (1 - LABEL_NOISE) * committee.opinions[member, label] + LABEL_NOISE / n_classes
        committee.scores[member] = SCORE_FADING * committee.scores[member] + math.log(likelihood)
    for forest in range(recalled):
        meanings = committee.mappings[forest, committee.votes[forest]]
        for other in range(n_classes):
            meanings[other] = MAPPING_FADING * meanings[other] + (other == label)
    _set_weights(committee)


@kernel
def _set_weights(committee: Committee) -> None:
    members, highest = FIRST_RECALLED + committee.counts[0].recalled, -np.inf
    for member in range(members):
        highest = max(highest, committee.scores[member])
    for member in range(members):
        committee.weights[member] = math.exp(TEMPERATURE * (committee.scores[member] - highest))


# The renewal forest learner: when its members are refitted, and what it keeps at a change.

LONGEST_WAIT = 50  # Labels between refits.
SMOOTH_ROWS, SMOOTH_HALF_LIFE = 200, 100  # In labels.
BRIEF_ROWS, BRIEF_HALF_LIFE, BRIEF_WAIT = 50, 10, 4  # In labels.
WORTH_KEEPING = 30  # Labels that a concept needs for its forest to be kept.
EXPLORATION = 0.3  # The share of tries that ignore how much a feature has mattered.
RELEVANCE_RATE = 0.4  # The weight of the concept that has just ended, in what the features have meant before.
PAST_GAIN = 5  # The Gini gain, in rows, that this past counts for.
LEAST_RELEVANCE = 0.05  # So that the smooth members lose no feature altogether.
KEPT_STANDING = 0.5  # The share of the members' differences in score that survives a change.


class RenewalForest(RowLoop):
    """A forest refitted on the labels since the last change, with smooth companions and recall of earlier concepts.

    This is driftstudy's own method, for scarce labels, and is meant to run untuned. It ignores unlabelled rows.
    Memory is bounded by `memory` and `recall`.

    Args:
        trees: The size of each forest.
        memory: The most labelled rows kept.
        recall: How many earlier concepts' forests stay in the vote.
        smooth: Whether linear and kernel classifiers, of long and of short memory, join the vote.
        focus: Whether trees favour the features that have mattered before.

    The rule is reversed after 300 labels, and 100 more are enough to follow it:

    >>> X = np.random.default_rng(0).normal(size=(400, 2))
    >>> forest, probes = RenewalForest(n_classes=2, n_features=2), np.array([[-1.0, 0.0], [1.0, 0.0]])
    >>> forest.learn(X[:300], (X[:300, 0] > 0).astype(int))
    >>> forest.predict(probes).tolist()
    [0, 1]
    >>> forest.learn(X[300:], (X[300:, 0] < 0).astype(int))
    >>> forest.predict(probes).tolist()
    [1, 0]
    """

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        categories: Categories = (),
        trees: int = 24,
        memory: int = 1000,
        recall: int = 6,
        smooth: bool = True,
        focus: bool = True,
    ) -> None:
        super().__init__(n_classes, n_features)
        self._memory = whole("memory", memory, least=20, most=100_000)
        recall = whole("recall", recall, least=0, most=100)
        self._smooth, self._focus = one_of("smooth", smooth, False, True), one_of("focus", focus, False, True)
        self._random, self._kept = new_random_state(seed), 0
        self._prior = np.ones(n_features)  # The indicators of one category share one feature's chance.
        for start, stop in categories:
            self._prior[start:stop] /= stop - start
        self._prior /= self._prior.sum()
        self._relevance, self._past_relevance = self._prior, self._prior
        room, members = self._memory + LONGEST_WAIT, FIRST_RECALLED + recall
        self._committee = Committee(
            counts=np.array([(0, 1, 1, 0, 0)], COUNTS),
            X=np.zeros((room, n_features)),
            y=np.zeros(room, dtype=np.int64),
            errors=np.zeros(room, dtype=bool),
            forests=np.zeros((1 + recall, whole("trees", trees, most=1000), 2 * room), NODE),
            smooth=new_smooth(n_classes, n_features, SMOOTH_ROWS, SMOOTH_HALF_LIFE),
            brief=new_smooth(n_classes, n_features, BRIEF_ROWS, BRIEF_HALF_LIFE),
            mappings=np.zeros((recall, n_classes, n_classes)),
            votes=np.zeros(recall, dtype=np.int64),
            scores=np.zeros(members),
            weights=np.ones(members),
            opinions=np.zeros((members, n_classes)),
        )
        self._committee.forests["feature"][:, :, 0] = LEAF

    def _advance(self, X: Array, y: Array, step_ends: Array, probabilities: Array) -> Array:
        X, predictions, row, counts = self._rows(X), np.empty(len(X), dtype=np.int64), 0, self._committee.counts[0]
        while row < len(X):
            row = run_rows(self._committee, X, y, step_ends, predictions, probabilities, row)
            if counts["changed"]:
                self._renew(int(counts["changed"]))
            elif counts["until_refit"] == 0:
                self._refit(min(int(counts["labels"]), self._memory))
            elif counts["until_brief"] == 0:
                self._refit_brief()
        return predictions

    def _renew(self, since_change: int) -> None:
        """Keep a forest of the concept that has ended, in place of the oldest, and restart from the newest labels."""
        committee, counts = self._committee, self._committee.counts[0]
        ended = int(counts["labels"]) - since_change
        if ended >= WORTH_KEEPING:
            self._past_relevance = (1 - RELEVANCE_RATE) * self._past_relevance + RELEVANCE_RATE * self._relevance
            if len(committee.votes):
                self._grow(1 + self._kept % len(committee.votes), ended)
                self._kept += 1
                counts["recalled"] = min(self._kept, len(committee.votes))
        self._relevance, counts["changed"] = self._past_relevance, 0
        self._refit(since_change)
        committee.errors[:since_change] = np.arange(since_change) % 2  # As if guessed by the new members.
        standing = committee.scores[:FIRST_RECALLED]
        standing[:] = KEPT_STANDING * (standing - standing.max())
        rescore_members(committee)

    def _refit(self, kept: int) -> None:
        committee, counts = self._committee, self._committee.counts[0]
        for values in (committee.X, committee.y, committee.errors):
            values[:kept] = values[counts["labels"] - kept : counts["labels"]]
        counts["labels"], counts["until_refit"] = kept, min(1 + kept // 8, LONGEST_WAIT)
        gains = self._grow(0, kept) / committee.forests.shape[1]
        if self._focus:  # A few rows' worth of gain cannot outweigh what earlier concepts showed.
            self._relevance = (gains + PAST_GAIN * self._past_relevance) / (gains.sum() + PAST_GAIN)
        self._fit_smooth(committee.smooth, slice(kept))
        self._refit_brief()

    def _refit_brief(self) -> None:
        counts = self._committee.counts[0]
        counts["until_brief"] = BRIEF_WAIT
        self._fit_smooth(self._committee.brief, slice(max(counts["labels"] - BRIEF_ROWS, 0), counts["labels"]))

    def _fit_smooth(self, smooth: Smooth, rows: slice) -> None:
        if self._smooth:
            fit_smooth(
                smooth,
                self._committee.X[rows],
                self._committee.y[rows],
                self._relevance + LEAST_RELEVANCE * self._prior,
            )

    def _grow(self, forest: int, rows: int) -> Array:
        committee = self._committee
        odds = np.cumsum(EXPLORATION * self._prior + (1 - EXPLORATION) * self._relevance)
        columns, y = columns_of(committee.X[:rows]), committee.y[:rows]
        return grow_forest(committee.forests[forest], columns, y, self.n_classes, odds, self._random)


keep_pickled_paths(__name__, "renewal.committee", "renewal.model", "renewal.smooth")
