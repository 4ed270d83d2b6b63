"""Storage for a learner's Hoeffding trees: one pool of nodes, from which all its trees take and return."""

from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import hot_kernel, kernel

NONE = -1
MEAN, SQUARES, LOW, HIGH, PRECISION = range(5)  # Rows of `Grove.gaussians`.
FIRST_FREE, USED, RETURNED = range(3)  # Places in `Grove.pool`.

_NODE = np.dtype(
    [
        ("feature", np.int64),
        ("threshold", np.float64),
        ("child", np.int64),
        ("sibling", np.int64),
        ("tried", np.float64),
    ]
)
# `weight` includes what a leaf inherited, `observed` does not. `log_scale` is NaN when it is out of date.
_CLASS = np.dtype([("weight", np.float64), ("observed", np.float64), ("log_scale", np.float64)])


class Grove(NamedTuple):
    """Rows hold the numeric features, then a code for each nominal one."""

    roots: Array
    due: Array  # Per tree, the leaf that has seen enough to try a split, or NONE.
    pool: Array
    nodes: Array
    classes: Array  # (nodes, classes)
    gaussians: Array  # (nodes, classes, 5, numeric features)
    category_counts: Array  # (nodes, classes, categories of all nominal features)
    category_starts: Array  # Where each nominal feature begins in `category_counts`, and where the last ends.
    votes: Array  # The last tree's votes.
    branches: Array  # (2, most branches, classes): class weights under the split being tried, and under the best.


def new_grove(trees: int, n_classes: int, n_numeric: int, category_sizes: list[int]) -> Grove:
    most_branches = max([2, *category_sizes])
    capacity = 2 * trees * (most_branches + 1)
    grove = Grove(
        roots=np.arange(trees),
        due=np.full(trees, NONE),
        pool=np.array([NONE, trees, 0]),
        nodes=np.zeros(capacity, _NODE),
        classes=np.zeros((capacity, n_classes), _CLASS),
        gaussians=np.zeros((capacity, n_classes, 5, n_numeric)),
        category_counts=np.zeros((capacity, n_classes, sum(category_sizes))),
        category_starts=np.cumsum([0, *category_sizes]),
        votes=np.zeros(n_classes),
        branches=np.zeros((2, most_branches, n_classes)),
    )
    grove.nodes["child"] = grove.nodes["sibling"] = NONE
    return grove


def enlarged(grove: Grove) -> Grove:
    arrays = {name: getattr(grove, name) for name in ("nodes", "classes", "gaussians", "category_counts")}
    return grove._replace(**{name: np.concatenate([old, np.zeros_like(old)]) for name, old in arrays.items()})


@hot_kernel
def has_room(grove: Grove) -> bool:
    """Whether every tree could split once more."""
    free = len(grove.nodes) - grove.pool[USED] + grove.pool[RETURNED]
    return bool(free >= len(grove.roots) * grove.branches.shape[1])


@kernel
def new_leaf(grove: Grove) -> int:
    index = grove.pool[FIRST_FREE]
    if index == NONE:
        index = grove.pool[USED]
        grove.pool[USED] += 1
    else:
        grove.pool[FIRST_FREE] = grove.nodes[index].sibling
        grove.pool[RETURNED] -= 1
    node = grove.nodes[index]
    node.child, node.sibling, node.tried = NONE, NONE, 0.0
    for label in range(len(grove.votes)):
        grove.classes[index, label].weight = grove.classes[index, label].observed = 0.0
        for category in range(grove.category_counts.shape[2]):
            grove.category_counts[index, label, category] = 0.0
    return int(index)


@kernel
def clear_tree(grove: Grove, tree: int) -> None:
    """Return a tree's nodes to the pool and start it afresh. The sibling links serve as the list of nodes to visit."""
    waiting = grove.roots[tree]
    while waiting != NONE:
        index, node = waiting, grove.nodes[waiting]
        waiting, child = node.sibling, node.child
        while child != NONE:
            following = grove.nodes[child].sibling
            grove.nodes[child].sibling = waiting
            waiting, child = child, following
        node.sibling = grove.pool[FIRST_FREE]
        grove.pool[FIRST_FREE] = index
        grove.pool[RETURNED] += 1
    grove.roots[tree], grove.due[tree] = new_leaf(grove), NONE
