"""DDD: diversity for dealing with drifts (Minku and Yao 2012), following Garrido's MOA version."""

import math
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled_kernel, inlined, kernel
from driftstudy.methods.detectors import CHANGE, WARNING, Detector, new_detector, observe
from driftstudy.methods.learner import Categories, number, whole
from driftstudy.methods.trees.base import Rows, TreeLearner, run_rows
from driftstudy.methods.trees.grove import Grove, clear_tree
from driftstudy.methods.trees.ozabag import Bags, classify_bag, new_bags, train_bag
from driftstudy.methods.trees.tree import add_scaled, winner

# Roles: the new and old ensembles of low and high diversity. The first three vote during recovery.
NEW_LOW, OLD_LOW, OLD_HIGH, NEW_HIGH, STANDBY = range(5)
_BAGS, _VOTERS_IN_RECOVERY = 5, 3
_FLAGS = np.dtype([("recovering", np.bool_), ("standby", np.bool_), ("labels", np.int64)])


class Ensembles(NamedTuple):
    old_weight: float
    low_diversity_rate: float
    high_diversity_rate: float
    flags: Array
    roles: Array  # The bag that plays each role.
    hits: Array  # Of the voting roles, since the last change.
    ballot: Array
    detector: Detector
    bags: Bags


@inlined
def _predict(model: Ensembles, grove: Grove, x: Array, support: Array) -> int:
    """Each bag casts its whole weight for one class, but shares its support out as its trees voted."""
    voters = _VOTERS_IN_RECOVERY if model.flags[0].recovering else 1
    untested = model.hits[NEW_LOW] + model.old_weight * model.hits[OLD_LOW] + model.hits[OLD_HIGH] == 0
    model.ballot[:] = 0
    for role in range(voters):
        if untested or voters == 1:
            weight = 1.0
        elif role == OLD_LOW:
            weight = model.hits[role] * model.old_weight
        else:
            weight = float(model.hits[role])
        model.ballot[classify_bag(model.bags, grove, model.roles[role], x, len(support) > 0)] += weight
        add_scaled(support, weight, model.bags.ballot)
    return winner(model.ballot)


@inlined
def _learn(model: Ensembles, grove: Grove, x: Array, label: int) -> None:
    flags, error = model.flags[0], False
    flags.labels += 1
    for role in range(_VOTERS_IN_RECOVERY if flags.recovering else 1):
        hit = classify_bag(model.bags, grove, model.roles[role], x, False) == label
        model.hits[role] += hit
        if role == NEW_LOW:
            error = not hit
    level = observe(model.detector, error)
    if level in (WARNING, CHANGE) and not flags.standby:
        _clear(model, grove, STANDBY)
    flags.standby = level == WARNING
    if level == CHANGE:
        _begin_recovery(model, grove)
    elif flags.recovering:
        _consider_ending_recovery(model)
    for role in (STANDBY, NEW_LOW, NEW_HIGH, OLD_LOW, OLD_HIGH):
        learns = flags.standby if role == STANDBY else flags.recovering or role in (NEW_LOW, NEW_HIGH)
        if learns:
            rate = model.high_diversity_rate if role == NEW_HIGH else model.low_diversity_rate
            train_bag(model.bags, grove, model.roles[role], x, label, rate)


@kernel
def _begin_recovery(model: Ensembles, grove: Grove) -> None:
    flags, roles = model.flags[0], model.roles
    kept, dropped = roles[NEW_LOW], roles[OLD_HIGH]
    if flags.recovering and model.hits[NEW_LOW] <= model.hits[OLD_HIGH]:
        kept, dropped = dropped, kept
    roles[NEW_LOW], roles[STANDBY], roles[OLD_LOW] = roles[STANDBY], roles[OLD_LOW], kept
    roles[OLD_HIGH], roles[NEW_HIGH] = roles[NEW_HIGH], dropped
    _clear(model, grove, NEW_HIGH)
    model.hits[:] = 0
    flags.recovering, flags.labels = True, 0


@kernel
def _consider_ending_recovery(model: Ensembles) -> None:
    flags, roles = model.flags[0], model.roles
    n = flags.labels
    new_low, old_low, old_high = model.hits[NEW_LOW] / n, model.hits[OLD_LOW] / n, model.hits[OLD_HIGH] / n
    if new_low > max(old_low, old_high):
        flags.recovering = False
    elif old_high - _deviation(old_high, n) > max(new_low + _deviation(new_low, n), old_low + _deviation(old_low, n)):
        roles[NEW_LOW], roles[OLD_HIGH] = roles[OLD_HIGH], roles[NEW_LOW]
        flags.recovering = False


@kernel
def _deviation(accuracy: float, n: int) -> float:
    return math.sqrt(accuracy * (1 - accuracy) / n)


@kernel
def _clear(model: Ensembles, grove: Grove, role: int) -> None:
    for tree in range(model.roles[role] * model.bags.size, (model.roles[role] + 1) * model.bags.size):
        clear_tree(grove, tree)


@compiled_kernel
def _run(model: Ensembles, grove: Grove, rows: Rows, start: int) -> int:
    return run_rows(_predict, _learn, model, grove, rows, start)


class DDD(TreeLearner):
    """Bagged ensembles of low and high diversity. After a drift, old and new ones vote until one proves best.

    Args:
        trees: The size of each ensemble.
        old_weight: W, which scales the vote of the old low-diversity ensemble.
        low_diversity_rate: p_l, the Poisson rate of the low-diversity ensembles.
        high_diversity_rate: p_h.
        detector: "ddm", "eddm" or "adwin".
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
        old_weight: float = 0.25,
        low_diversity_rate: float = 1.0,
        high_diversity_rate: float = 0.1,
        detector: str = "ddm",
        nominal: bool = True,
    ) -> None:
        super().__init__(n_classes, n_features, _BAGS * whole("trees", trees, most=1000), categories, nominal)
        self._model = Ensembles(
            old_weight=number("old_weight", old_weight),
            low_diversity_rate=number("low_diversity_rate", low_diversity_rate, most=100),
            high_diversity_rate=number("high_diversity_rate", high_diversity_rate, most=100),
            flags=np.zeros(1, _FLAGS),
            roles=np.arange(_BAGS),
            hits=np.zeros(_VOTERS_IN_RECOVERY, dtype=np.int64),
            ballot=np.zeros(n_classes),
            detector=new_detector(detector),
            bags=new_bags(int(trees), n_classes, seed),
        )
