"""One Hoeffding tree with naive Bayes leaves (Domingos and Hulten 2000), with MOA's constants."""

import math

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import hot_kernel, kernel
from driftstudy.methods.learner import NO_LEVEL
from driftstudy.methods.trees.grove import HIGH, LOW, MEAN, NONE, PRECISION, SQUARES, Grove, new_leaf

# The weight that a leaf gains between tries at a split, less a hair, as inherited weights are not whole numbers.
GRACE_PERIOD = 200 - 1e-6
# Stands for 1 / (2 variance) at zero variance, where the density is 1 at the mean and 0 elsewhere.
_SPIKE = 1e280
_VANISHING = 1e200  # Only a spike makes an exponent this large, and the density is then 0.
_LEAST_SQUARES = 1e-200  # A smaller sum of squares counts as zero, as dividing by it could overflow.


@hot_kernel
def classify(grove: Grove, tree: int, x: Array) -> int:
    _log_votes(grove, tree, x)
    return winner(grove.votes)


@hot_kernel
def classify_with_support(grove: Grove, tree: int, x: Array, support: Array) -> int:
    prediction = classify(grove, tree, x)
    if len(support):
        _scale_votes(grove.votes)
        add_scaled(support, 1.0, grove.votes)
    return prediction


@hot_kernel
def vote(grove: Grove, tree: int, x: Array) -> None:
    """Set `grove.votes` to votes that sum to 1, or to zeros if the tree abstains."""
    _log_votes(grove, tree, x)
    _scale_votes(grove.votes)


@hot_kernel
def _scale_votes(votes: Array) -> None:
    """From logarithms to shares."""
    best = winner(votes)
    highest, total = votes[best], 0.0
    if highest == -math.inf:
        votes[:] = 0.0
        return
    for label in range(len(votes)):
        votes[label] = 1.0 if label == best else math.exp(votes[label] - highest)
        total += votes[label]
    for label in range(len(votes)):
        votes[label] /= total


@hot_kernel
def add_vote(grove: Grove, tree: int, x: Array, weight: float, ballot: Array) -> None:
    vote(grove, tree, x)
    add_scaled(ballot, weight, grove.votes)


@hot_kernel
def add_scaled(ballot: Array, weight: float, votes: Array) -> None:
    for label in range(len(ballot)):
        ballot[label] += weight * votes[label]


@hot_kernel
def winner(votes: Array) -> int:
    """Ties go to the lowest class."""
    best = 0
    for label in range(1, len(votes)):
        if votes[label] > votes[best]:
            best = label
    return best


@hot_kernel
def train(grove: Grove, tree: int, x: Array, label: int, weight: float) -> None:
    leaf = _find_leaf(grove, tree, x)
    tally, gaussian = grove.classes[leaf, label], grove.gaussians[leaf, label]
    n_numeric = gaussian.shape[1]
    if tally.observed == 0:
        for k in range(n_numeric):
            gaussian[MEAN, k] = gaussian[LOW, k] = gaussian[HIGH, k] = x[k]
            gaussian[SQUARES, k] = 0.0
    tally.weight += weight
    tally.observed += weight
    tally.log_scale = math.nan
    share = weight / tally.observed
    for k in range(n_numeric):
        offset = x[k] - gaussian[MEAN, k]
        gaussian[MEAN, k] += share * offset
        gaussian[SQUARES, k] += weight * (1 - share) * offset * offset
        gaussian[LOW, k], gaussian[HIGH, k] = min(gaussian[LOW, k], x[k]), max(gaussian[HIGH, k], x[k])
    for nominal in range(len(x) - n_numeric):
        level = int(x[n_numeric + nominal])
        if level != NO_LEVEL:
            grove.category_counts[leaf, label, grove.category_starts[nominal] + level] += weight
    total = 0.0
    for other in range(len(grove.votes)):
        total += grove.classes[leaf, other].weight
    if total - grove.nodes[leaf].tried >= GRACE_PERIOD and grove.nodes[leaf].child == NONE:
        grove.nodes[leaf].tried, grove.due[tree] = total, leaf


@hot_kernel
def _find_leaf(grove: Grove, tree: int, x: Array) -> int:
    """A row whose level has no branch stops at the split, which still has the statistics that it had as a leaf."""
    index, n_numeric = grove.roots[tree], grove.gaussians.shape[3]
    while grove.nodes[index].child != NONE:
        node = grove.nodes[index]
        branch = int(x[node.feature] > node.threshold) if node.feature < n_numeric else int(x[node.feature])
        if branch == NO_LEVEL:
            break
        index = node.child
        for _ in range(branch):
            index = grove.nodes[index].sibling
    return int(index)


@hot_kernel
def _log_votes(grove: Grove, tree: int, x: Array) -> None:
    """The log of each class's weight times its densities. A leaf that has observed nothing has only its weights."""
    leaf, observed, n_numeric = _find_leaf(grove, tree, x), 0.0, grove.gaussians.shape[3]
    for label in range(len(grove.votes)):
        observed += grove.classes[leaf, label].observed
    for label in range(len(grove.votes)):
        tally, gaussian = grove.classes[leaf, label], grove.gaussians[leaf, label]
        if tally.observed == 0:
            grove.votes[label] = math.log(tally.weight) if observed == 0 and tally.weight > 0 else -math.inf
            continue
        if math.isnan(tally.log_scale):
            tally.log_scale = _refresh(gaussian, tally.observed, tally.weight)
        exponent = 0.0
        for k in range(n_numeric):
            offset = x[k] - gaussian[MEAN, k]
            exponent += offset * offset * gaussian[PRECISION, k]
        for nominal in range(len(x) - n_numeric):
            level = int(x[n_numeric + nominal])
            if level != NO_LEVEL:
                start, stop = grove.category_starts[nominal], grove.category_starts[nominal + 1]
                count = grove.category_counts[leaf, label, start + level]
                exponent -= math.log((count + 1) / (tally.observed + stop - start))
        grove.votes[label] = tally.log_scale - exponent if exponent < _VANISHING else -math.inf


@hot_kernel
def _refresh(gaussian: Array, observed: float, weight: float) -> float:
    """Set 1 / (2 variance) per feature, and return ln(weight / product of sqrt(2 pi variance))."""
    for k in range(gaussian.shape[1]):
        squares = gaussian[SQUARES, k]
        gaussian[PRECISION, k] = 0.5 * (observed - 1) / squares if squares > _LEAST_SQUARES else _SPIKE
    logarithm, product = 0.0, weight * weight
    for k in range(gaussian.shape[1]):
        if gaussian[SQUARES, k] > _LEAST_SQUARES:
            product *= gaussian[PRECISION, k] * (1 / math.pi)
            if not 1e-100 < product < 1e100:
                logarithm, product = logarithm + math.log(product), 1.0
    return 0.5 * (logarithm + math.log(product))


# When and where a Hoeffding leaf splits (Domingos and Hulten 2000), with MOA's constants.

_CONFIDENCE = 1e-7  # The delta of the Hoeffding bound.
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
    if low >= high:
        return chosen, best
    for part in range(1, _THRESHOLDS + 1):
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
