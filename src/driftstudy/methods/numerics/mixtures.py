"""Mixtures of full-covariance Gaussians. `columns` holds a row per feature, as `kmeans.columns_of` makes it."""

import math
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled, kernel
from driftstudy.methods.numerics.distances import columns_of, kmeans
from driftstudy.methods.numerics.vector_math import decay, smaller

_SMALLEST_GAIN = 0.001  # In log-likelihood per row.
_MOST_ROUNDS = 100


class Mixture(NamedTuple):
    weights: Array
    means: Array
    covariances: Array
    log_likelihood: float


def fit_mixture(X: Array, components: int, ridge: float, random: Array) -> Mixture:
    """EM from a k-means start. `ridge` is added to every variance."""
    centres, clusters = kmeans(X, components, 1, random)
    responsibilities = (clusters == np.arange(len(centres))[:, None]).astype(float)
    return Mixture(*_em(columns_of(X), responsibilities, max(ridge, 1e-100)))


@compiled
def _em(columns: Array, responsibilities: Array, ridge: float) -> tuple[Array, Array, Array, float]:
    (k, n), d, before = responsibilities.shape, len(columns), -np.inf
    for _ in range(_MOST_ROUNDS):
        weights, means, covariances = moments(columns, responsibilities)
        for j in range(k):
            weights[j] /= n
            for a in range(d):
                covariances[j, a, a] += ridge
        responsibilities, log_roots = mahalanobis(columns, means, covariances)
        for j in range(k):
            constant = math.log(weights[j]) - log_roots[j] - d / 2 * math.log(2 * math.pi)
            for i in range(n):
                responsibilities[j, i] = constant - responsibilities[j, i] / 2
        log_likelihood = normalise(responsibilities)
        if log_likelihood - before < _SMALLEST_GAIN * n:
            break
        before = log_likelihood
    return weights, means, covariances, log_likelihood


@compiled
def moments(columns: Array, row_weights: Array) -> tuple[Array, Array, Array]:
    """For each row of `row_weights`: its total, and the weighted mean and covariance."""
    (k, n), d = row_weights.shape, len(columns)
    totals, means, covariances = np.empty(k), np.empty((k, d)), np.empty((k, d, d))
    for j in range(k):
        weights, total = row_weights[j], 1e-300
        for i in range(n):
            total += weights[i]
        totals[j] = total
        for a in range(d):
            first, weighted = columns[a], 0.0
            for i in range(n):
                weighted += weights[i] * first[i]
            means[j, a] = weighted / total
            for b in range(a + 1):
                product = _centred_product(weights, first, means[j, a], columns[b], means[j, b])
                covariances[j, a, b] = covariances[j, b, a] = product / total
    return totals, means, covariances


@compiled
def mahalanobis(columns: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
    """The squared distance of each row from each component, and each component's ln sqrt(det covariance)."""
    (k, d), n = means.shape, columns.shape[1]
    distances, log_roots, whitened, factor = np.zeros((k, n)), np.empty(k), np.empty((d, n)), np.empty((d, d))
    for j in range(k):
        log_roots[j], total = _cholesky(covariances[j], factor), distances[j]
        for a in range(d):
            row, column, mean, scale = whitened[a], columns[a], means[j, a], 1 / factor[a, a]
            for i in range(n):
                row[i] = (column[i] - mean) * scale
            for b in range(a):
                earlier, slope = whitened[b], factor[a, b] * scale
                for i in range(n):
                    row[i] -= slope * earlier[i]
            for i in range(n):
                total[i] += row[i] * row[i]
    return distances, log_roots


@compiled
def normalise(log_densities: Array) -> float:
    """Turn each column into probabilities, in place. Returns the sum over columns of the log of their totals."""
    k, n = log_densities.shape
    negated_peak, totals = np.full(n, 1e300), np.zeros(n)
    for j in range(k):
        row = log_densities[j]
        for i in range(n):
            negated_peak[i] = smaller(-row[i], negated_peak[i])
    for j in range(k):
        row = log_densities[j]
        for i in range(n):
            row[i] = decay(-row[i] - negated_peak[i])
            totals[i] += row[i]
    for j in range(k):
        row = log_densities[j]
        for i in range(n):
            row[i] /= totals[i]
    log_likelihood, product = 0.0, 1.0
    for i in range(n):
        log_likelihood, product = log_likelihood - negated_peak[i], product * totals[i]
        if product > 1e200:
            log_likelihood, product = log_likelihood + math.log(product), 1.0
    return log_likelihood + math.log(product)


@kernel
def _centred_product(weights: Array, a: Array, mean_a: float, b: Array, mean_b: float) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * (a[i] - mean_a) * (b[i] - mean_b)
    return total


@kernel
def _cholesky(matrix: Array, factor: Array) -> float:
    """The lower factor; returns the sum of the logs of its diagonal."""
    log_root = 0.0
    for a in range(len(matrix)):
        for b in range(a + 1):
            rest = matrix[a, b]
            for c in range(b):
                rest -= factor[a, c] * factor[b, c]
            factor[a, b] = rest / factor[b, b] if b < a else math.sqrt(max(rest, 1e-14 * matrix[a, a]))
        log_root += math.log(factor[a, a])
    return log_root
