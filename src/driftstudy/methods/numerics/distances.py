"""Distances between rows, and what rests on them: k-means, the nearest-neighbour rule and the Gaussian kernel.

Rows are transposed inside, so that loops run along them and vectorise.
"""

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, hot_kernel, kernel
from driftstudy.methods.numerics.probabilities import Answer
from driftstudy.methods.numerics.random_state import uniform
from driftstudy.methods.numerics.vector_math import decay

MOST_ITERATIONS = 100


def columns_of(X: Array) -> Array:
    return np.array(X.T, order="C")


def nearest(X: Array, points: Array) -> Array:
    """For each row, the index of the nearest of `points`, the first among equals."""
    return _nearest(columns_of(X), np.ascontiguousarray(points))


def kmeans(X: Array, k: int, starts: int, random: Array, spread: bool = True) -> tuple[Array, Array]:
    """The centres and each row's cluster, from the best of several starts: k-means++ if `spread`, else uniform.

    There are fewer than k centres if there are fewer than k distinct rows.
    """
    columns = columns_of(X)
    runs = (_lloyd(columns, _draw_centres(columns, min(k, len(X)), random, spread)) for _ in range(starts))
    return min(runs, key=lambda run: run[2])[:2]


def kmeans_from(X: Array, centres: Array) -> tuple[Array, Array]:
    return _lloyd(columns_of(X), np.array(centres, order="C"))[:2]


@compiled
def _nearest(columns: Array, points: Array) -> Array:
    n = columns.shape[1]
    assigned = np.zeros(n, dtype=np.int64)
    _assign(columns, points, assigned, np.empty(n), np.empty(n))
    return assigned


@compiled
def _draw_centres(columns: Array, k: int, random: Array, spread: bool) -> Array:
    """Distinct rows. `spread` draws each by its squared distance from those so far (Arthur and Vassilvitskii 2007)."""
    d, n = columns.shape
    centres, least, distances = np.empty((k, d)), np.ones(n), np.empty(n)
    for centre in range(k):
        total = 0.0
        for i in range(n):
            total += least[i]
        if total == 0:
            return centres[:centre]
        remaining, row = uniform(random) * total, 0
        while remaining >= least[row] and row < n - 1:
            remaining -= least[row]
            row += 1
        for feature in range(d):
            centres[centre, feature] = columns[feature, row]
        distances_to(columns, centres[centre], distances)
        for i in range(n):
            chance = distances[i] if spread or distances[i] == 0 else 1.0
            least[i] = min(least[i], chance) if centre else chance
    return centres


@compiled
def _lloyd(columns: Array, centres: Array) -> tuple[Array, Array, float]:
    """Moves `centres` until no row changes cluster. One that loses all its rows stays where it is."""
    (k, d), n = centres.shape, columns.shape[1]
    assigned, previous, least, scratch = np.zeros(n, np.int64), np.full(n, -1), np.empty(n), np.empty(n)
    sums, counts = np.zeros((k, d)), np.zeros(k)
    for iteration in range(MOST_ITERATIONS + 1):
        _assign(columns, centres, assigned, least, scratch)
        if _move_rows(columns, assigned, previous, sums, counts) == 0 or iteration == MOST_ITERATIONS:
            break
        for centre in range(k):
            if counts[centre]:
                for feature in range(d):
                    centres[centre, feature] = sums[centre, feature] / counts[centre]
    error = 0.0
    for i in range(n):
        error += least[i]
    return centres, assigned, error


@kernel
def _move_rows(columns: Array, assigned: Array, previous: Array, sums: Array, counts: Array) -> int:
    """Update the clusters' sums for the rows that changed cluster, and return their number."""
    moved = 0
    for i in range(len(assigned)):
        if assigned[i] != previous[i]:
            for cluster, sign in ((assigned[i], 1.0), (previous[i], -1.0)):
                if cluster >= 0:
                    counts[cluster] += sign
                    for feature in range(len(columns)):
                        sums[cluster, feature] += sign * columns[feature, i]
            previous[i] = assigned[i]
            moved += 1
    return moved


@kernel
def _assign(columns: Array, points: Array, assigned: Array, least: Array, distances: Array) -> None:
    least[:] = np.inf
    for index in range(len(points)):
        distances_to(columns, points[index], distances)
        keep_nearer(index, distances, assigned, least)


@hot_kernel
def keep_nearer(index: int, distances: Array, assigned: Array, least: Array) -> None:
    """Assign to point `index` the rows that are nearer to it than to any point so far."""
    for i in range(len(distances)):
        # Arithmetic, where a conditional store would not vectorise well.
        assigned[i] += (index - assigned[i]) & -np.int64(distances[i] < least[i])
    for i in range(len(distances)):
        least[i] = min(distances[i], least[i])


@kernel
def distances_to(columns: Array, point: Array, out: Array) -> None:
    out[:] = 0.0
    for feature in range(len(point)):
        column, value = columns[feature], point[feature]
        for i in range(len(out)):
            out[i] += (column[i] - value) ** 2


# The nearest-neighbour rule, with a degree of support for every class.


def nearest_label(X: Array, points: Array, labels: Array, n_classes: int) -> Answer:
    """Each row takes the label of its nearest point, the first among equals."""
    return Answer(*_nearest_label(columns_of(X), np.ascontiguousarray(points), labels, n_classes))


@hot_kernel
def closeness(squared_distance: float) -> float:
    """A class's support, given its nearest point: the fuzzy nearest prototype rule (Keller, Gray and Givens 1985)."""
    return 1 / (squared_distance + 1e-300)


@compiled
def _nearest_label(columns: Array, points: Array, labels: Array, n_classes: int) -> tuple[Array, Array]:
    n = columns.shape[1]
    nearest, least, distances = np.zeros((n_classes, n), np.int64), np.full((n_classes, n), np.inf), np.empty(n)
    for index in range(len(points)):
        distances_to(columns, points[index], distances)
        keep_nearer(index, distances, nearest[labels[index]], least[labels[index]])
    chosen, support = np.empty(n, np.int64), np.empty((n, n_classes))
    for i in range(n):
        best = 0
        for label in range(n_classes):
            support[i, label] = closeness(least[label, i])
            tied = least[label, i] == least[best, i]
            if least[label, i] < least[best, i] or (tied and nearest[label, i] < nearest[best, i]):
                best = label
        chosen[i] = labels[nearest[best, i]]
    return chosen, support


def gaussian_kernel(X: Array, centres: Array, sigma: float) -> Array:
    """K[i, l] = exp(-|x_i - c_l|^2 / (2 sigma^2))"""
    return _gaussian(np.ascontiguousarray(X), columns_of(centres), 0.5 / sigma**2)


@compiled
def _gaussian(X: Array, centre_columns: Array, exponent: float) -> Array:
    K = np.empty((len(X), centre_columns.shape[1]))
    for i in range(len(X)):
        row = K[i]
        row[:] = 0.0
        for feature in range(X.shape[1]):
            column, value = centre_columns[feature], X[i, feature]
            for centre in range(len(row)):
                row[centre] += (column[centre] - value) ** 2
        for centre in range(len(row)):
            row[centre] = decay(row[centre] * exponent)
    return K


def deviations(values: Array, flat: float, axis: int = 0, ddof: int = 0) -> Array:
    """Standard deviations that are safe to divide by: `flat` stands in where the values vary too little to square."""
    found = values.std(axis=axis, ddof=ddof)
    # Rounding in the mean can give equal values a deviation above 0.
    return np.where((np.ptp(values, axis=axis) > 0) & (found > 0), found, flat)
