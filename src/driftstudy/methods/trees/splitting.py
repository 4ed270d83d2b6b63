"""When and where a Hoeffding leaf splits (Domingos and Hulten 2000), with MOA's constants."""

import math

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import hot_kernel, kernel
from driftstudy.methods.trees.grove import HIGH, LOW, MEAN, NONE, SQUARES, Grove, new_leaf

_CONFIDENCE = 1e-7
_TIE_THRESHOLD = 0.05
_THRESHOLDS = 10
_SMALLEST_BRANCH = 0.01


@kernel
def try_split(grove: Grove, leaf: int) -> None:
    present, weight = 0, grove.nodes[leaf].tried
    for label in range(len(grove.votes)):
        present += grove.classes[leaf, label].weight > 0
    if present < 2:
        return
    n_numeric, trial, kept = grove.gaussians.shape[3], grove.branches[0], grove.branches[1]
    best = second = math.inf  # Entropies after the split. The entropy before it is common to all, so it cancels.
    chosen, chosen_threshold, chosen_branches = NONE, 0.0, 0
    for feature in range(n_numeric + len(grove.category_starts) - 1):
        if feature < n_numeric:
            (threshold, entropy), branches = _best_threshold(grove, leaf, feature), 2
        else:
            threshold, branches = 0.0, _divide_by_category(grove, leaf, feature - n_numeric)
            entropy = _entropy_after(trial, branches)
        if entropy <= best:  # As in MOA, the last of equally good features wins.
            second, best = best, entropy
            chosen, chosen_threshold, chosen_branches = feature, threshold, branches
            if feature < n_numeric:
                _divide_at(grove, leaf, feature, threshold)
            for branch in range(branches):
                for label in range(len(grove.votes)):
                    kept[branch, label] = trial[branch, label]
        else:
            second = min(second, entropy)
    bound = math.log2(len(grove.votes)) * math.sqrt(math.log(1 / _CONFIDENCE) / (2 * weight))
    if best < math.inf and (second - best > bound or bound < _TIE_THRESHOLD):
        _split(grove, leaf, chosen, chosen_threshold, chosen_branches)


@kernel
def _best_threshold(grove: Grove, leaf: int, feature: int) -> tuple[float, float]:
    """The best of ten evenly spaced thresholds, and its entropy; infinities if none is usable."""
    low, high = math.inf, -math.inf
    for label in range(len(grove.votes)):
        if grove.classes[leaf, label].observed > 0:
            low = min(low, grove.gaussians[leaf, label, LOW, feature])
            high = max(high, grove.gaussians[leaf, label, HIGH, feature])
    best = chosen = math.inf
    for part in range(1, _THRESHOLDS + 1 if low < high else 0):
        threshold = low + (high - low) / (_THRESHOLDS + 1) * part
        _divide_at(grove, leaf, feature, threshold)
        entropy = _entropy_after(grove.branches[0], 2)
        if entropy < best:
            best, chosen = entropy, threshold
    return chosen, best


@hot_kernel
def _divide_at(grove: Grove, leaf: int, feature: int, threshold: float) -> None:
    for label in range(len(grove.votes)):
        observed, gaussian = grove.classes[leaf, label].observed, grove.gaussians[leaf, label]
        if observed == 0 or threshold < gaussian[LOW, feature]:
            left = 0.0
        elif threshold >= gaussian[HIGH, feature]:
            left = observed
        else:
            deviation = math.sqrt(gaussian[SQUARES, feature] / (observed - 1))
            left = observed * 0.5 * math.erfc((gaussian[MEAN, feature] - threshold) / (deviation * math.sqrt(2)))
        grove.branches[0, 0, label], grove.branches[0, 1, label] = left, observed - left


@kernel
def _divide_by_category(grove: Grove, leaf: int, nominal: int) -> int:
    start, stop = grove.category_starts[nominal], grove.category_starts[nominal + 1]
    for branch in range(stop - start):
        for label in range(len(grove.votes)):
            grove.branches[0, branch, label] = grove.category_counts[leaf, label, start + branch]
    return int(stop - start)


@hot_kernel
def _entropy_after(weights: Array, branches: int) -> float:
    """The branches' weighted entropy in bits; infinity unless two of them hold over 1% of the weight."""
    total = 0.0
    for branch in range(branches):
        for weight in weights[branch]:
            total += weight
    entropy, substantial = 0.0, 0
    for branch in range(branches):
        branch_weight = 0.0
        for weight in weights[branch]:
            branch_weight += weight
        substantial += branch_weight > _SMALLEST_BRANCH * total
        for weight in weights[branch]:
            if weight > 0:
                entropy -= weight * math.log2(weight / branch_weight)
    return entropy / total if substantial >= 2 else math.inf


@kernel
def _split(grove: Grove, leaf: int, feature: int, threshold: float, branches: int) -> None:
    """Children inherit the estimated class weights, and start with empty feature statistics."""
    node = grove.nodes[leaf]
    node.feature, node.threshold = feature, threshold
    for branch in range(branches - 1, -1, -1):
        child = new_leaf(grove)
        for label in range(len(grove.votes)):
            grove.classes[child, label].weight = grove.branches[1, branch, label]
            grove.nodes[child].tried += grove.branches[1, branch, label]
        grove.nodes[child].sibling = node.child
        node.child = child
