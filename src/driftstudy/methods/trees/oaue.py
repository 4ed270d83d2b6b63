"""OAUE: the online accuracy updated ensemble (Brzezinski and Stefanowski 2014)."""

from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled_kernel, inlined
from driftstudy.methods.learner import Categories, whole
from driftstudy.methods.trees.base import Rows, TreeLearner, run_rows
from driftstudy.methods.trees.grove import Grove, clear_tree
from driftstudy.methods.trees.tree import add_scaled, add_vote, train, vote, winner

_TINY = 1e-300  # Guards a weight's denominator.
_MEMBER = np.dtype([("tree", np.int64), ("age", np.int64), ("error_sum", np.float64), ("weight", np.float64)])
_COUNTS = np.dtype([("labels", np.int64), ("members", np.int64)])


class Ensemble(NamedTuple):
    counts: Array
    members: Array  # The entry after the last member is the candidate.
    errors: Array  # (members, window)
    recent_labels: Array
    class_counts: Array
    ballot: Array


@inlined
def _predict(ensemble: Ensemble, grove: Grove, x: Array, support: Array) -> int:
    ensemble.ballot[:] = 0
    for index in range(ensemble.counts[0].members):
        add_vote(grove, ensemble.members[index].tree, x, ensemble.members[index].weight, ensemble.ballot)
    add_scaled(support, 1.0, ensemble.ballot)
    return winner(ensemble.ballot)


@inlined
def _learn(ensemble: Ensemble, grove: Grove, x: Array, label: int) -> None:
    counts, window = ensemble.counts[0], len(ensemble.recent_labels)
    reference = _reference_error(ensemble, label)
    for index in range(counts.members):
        member = ensemble.members[index]
        vote(grove, member.tree, x)
        error, place = (1 - grove.votes[label]) ** 2, member.age % window
        member.error_sum += error - (ensemble.errors[index, place] if member.age >= window else 0.0)
        ensemble.errors[index, place] = error
        member.age += 1
        member.weight = 1 / (reference + max(member.error_sum, 0.0) / min(member.age, window) + _TINY)
    if counts.labels % window == 0:
        _promote_candidate(ensemble, grove, 1 / (reference + _TINY))
    # The candidate is trained too, except on the label at which it was started.
    learners = counts.members if counts.labels % window == 0 else counts.members + 1
    for index in range(learners):
        train(grove, ensemble.members[index].tree, x, label, 1.0)


@inlined
def _reference_error(ensemble: Ensemble, label: int) -> float:
    """Note the label, and return the squared error of guessing by the recent class shares."""
    counts, window = ensemble.counts[0], len(ensemble.recent_labels)
    if counts.labels >= window:
        ensemble.class_counts[ensemble.recent_labels[counts.labels % window]] -= 1
    ensemble.recent_labels[counts.labels % window] = label
    ensemble.class_counts[label] += 1
    counts.labels += 1
    error = 0.0
    for count in ensemble.class_counts:
        error += count / window * (1 - count / window) ** 2
    return error


@inlined
def _promote_candidate(ensemble: Ensemble, grove: Grove, weight: float) -> None:
    counts, members = ensemble.counts[0], ensemble.members
    candidate = members[counts.members]
    if counts.members < len(members) - 1:
        candidate.weight = weight
        counts.members += 1
        return
    lightest = members[0]
    for index in range(1, counts.members):
        if members[index].weight < lightest.weight:
            lightest = members[index]
    if lightest.weight < weight:
        lightest.tree, candidate.tree = candidate.tree, lightest.tree
        lightest.age, lightest.error_sum, lightest.weight = 0, 0.0, weight
    clear_tree(grove, candidate.tree)


@compiled_kernel
def _run(ensemble: Ensemble, grove: Grove, rows: Rows, start: int) -> int:
    return run_rows(_predict, _learn, ensemble, grove, rows, start)


class OAUE(TreeLearner):
    """Hoeffding trees weighted by their recent error. A new tree competes for a place after every `window` labels.

    Until the first `window` labels have arrived it has no members, and predicts class 0.

    Args:
        trees: The most members.
        window: d, in labelled rows.
        nominal: Treat each one-hot coded category as one nominal feature.
    """

    _run = _run

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        categories: Categories = (),
        trees: int = 10,
        window: int = 180,
        nominal: bool = True,
    ) -> None:
        trees, window = whole("trees", trees, most=1000), whole("window", window)
        super().__init__(n_classes, n_features, trees + 1, categories, nominal)
        members = np.zeros(trees + 1, _MEMBER)
        members["tree"] = np.arange(trees + 1)
        self._model = Ensemble(
            counts=np.zeros(1, _COUNTS),
            members=members,
            errors=np.zeros((trees, window)),
            recent_labels=np.zeros(window, dtype=np.int64),
            class_counts=np.zeros(n_classes, dtype=np.int64),
            ballot=np.zeros(n_classes),
        )
