"""HTNB: a single Hoeffding tree."""

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled_kernel, inlined
from driftstudy.methods.learner import Categories
from driftstudy.methods.trees.base import Rows, TreeLearner, run_rows
from driftstudy.methods.trees.grove import Grove
from driftstudy.methods.trees.tree import classify_with_support, train


@inlined
def _predict(tree: int, grove: Grove, x: Array, support: Array) -> int:
    return classify_with_support(grove, tree, x, support)


@inlined
def _learn(tree: int, grove: Grove, x: Array, label: int) -> None:
    train(grove, tree, x, label, 1.0)


@compiled_kernel
def _run(tree: int, grove: Grove, rows: Rows, start: int) -> int:
    return run_rows(_predict, _learn, tree, grove, rows, start)


class HTNB(TreeLearner):
    """A Hoeffding tree whose leaves predict by naive Bayes. It has no answer to drift.

    A leaf gathers statistics of its labelled rows, and splits once the Hoeffding bound shows which feature is best
    (Domingos and Hulten 2000). The other tree methods are built on this tree, which follows MOA's.

    Args:
        nominal: Treat each one-hot coded category as one nominal feature. The OSNN paper's trees did not.

    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(500, 2))
    >>> tree = HTNB(n_classes=2, n_features=2)
    >>> tree.learn(X, (X[:, 0] > 0).astype(int))
    >>> tree.predict(np.array([[-1.0, 0.0], [1.0, 0.0]])).tolist()
    [0, 1]
    """

    _run = _run

    def __init__(self, n_classes: int, n_features: int, categories: Categories = (), nominal: bool = True) -> None:
        super().__init__(n_classes, n_features, 1, categories, nominal)
        self._model = 0
