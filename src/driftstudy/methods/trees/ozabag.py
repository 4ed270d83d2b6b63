"""OzaBag: online bagging (Oza and Russell 2001)."""

from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled_kernel, hot_kernel, inlined, kernel
from driftstudy.methods.learner import Categories, whole
from driftstudy.methods.numerics.random_state import new_random_state, poisson
from driftstudy.methods.trees.base import Rows, TreeLearner, run_rows
from driftstudy.methods.trees.grove import Grove
from driftstudy.methods.trees.tree import add_scaled, add_vote, train, winner


class Bags(NamedTuple):
    """Bag b holds the trees from b * size up to (b + 1) * size."""

    size: int
    random: Array
    ballot: Array


def new_bags(size: int, n_classes: int, seed: int) -> Bags:
    return Bags(size, new_random_state(seed), np.zeros(n_classes))


@kernel
def classify_bag(bags: Bags, grove: Grove, bag: int, x: Array, in_full: bool) -> int:
    """Unless the ballot is wanted `in_full`, voting stops once the rest could not overturn it."""
    bags.ballot[:] = 0
    for voted in range(1, bags.size + 1):
        add_vote(grove, bag * bags.size + voted - 1, x, 1.0, bags.ballot)
        if not in_full and 2 * voted > bags.size and _lead(bags.ballot) > bags.size - voted + 1e-9:
            break
    return winner(bags.ballot)


@hot_kernel
def _lead(ballot: Array) -> float:
    first = second = 0.0
    for votes in ballot:
        first, second = max(first, votes), max(second, min(first, votes))
    return first - second


@kernel
def train_bag(bags: Bags, grove: Grove, bag: int, x: Array, label: int, rate: float) -> None:
    for tree in range(bag * bags.size, (bag + 1) * bags.size):
        copies = poisson(bags.random, rate)
        if copies > 0:
            train(grove, tree, x, label, float(copies))


@inlined
def _predict(bags: Bags, grove: Grove, x: Array, support: Array) -> int:
    prediction = classify_bag(bags, grove, 0, x, len(support) > 0)
    add_scaled(support, 1.0, bags.ballot)
    return prediction


@inlined
def _learn(bags: Bags, grove: Grove, x: Array, label: int) -> None:
    train_bag(bags, grove, 0, x, label, 1.0)


@compiled_kernel
def _run(bags: Bags, grove: Grove, rows: Rows, start: int) -> int:
    return run_rows(_predict, _learn, bags, grove, rows, start)


class OzaBag(TreeLearner):
    """Hoeffding trees that each see a row Poisson(1) times, and vote.

    Args:
        trees: The size of the ensemble.
        nominal: Treat each one-hot coded category as one nominal feature.
    """

    _run = _run

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        categories: Categories = (),
        trees: int = 10,
        nominal: bool = True,
    ) -> None:
        super().__init__(n_classes, n_features, whole("trees", trees, most=1000), categories, nominal)
        self._model = new_bags(int(trees), n_classes, seed)
