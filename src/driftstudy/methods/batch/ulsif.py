"""uLSIF: least-squares estimation of a density ratio (Kanamori, Hido and Sugiyama 2009).

K and G hold the kernel vectors of the training and test rows. The ratio is test density over training density.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dposv

from driftstudy.base.arrays import Array
from driftstudy.base.compiled import compiled
from driftstudy.methods.numerics.distances import gaussian_kernel

GRID = tuple(10.0 ** np.arange(-3, 1.1, 0.5))  # For both the width and the ridge.
CENTRES = 100


def importance_weights(train: Array, test: Array, rng: np.random.Generator, folds: int = 0) -> Array:
    """The ratio at each training row. Width and ridge are chosen by k-fold, or with 0 folds by leave-one-out."""
    if min(len(train), len(test)) < max(folds, 2):
        return np.ones(len(train))
    centres = test[rng.choice(len(test), min(CENTRES, len(test)), replace=False)]
    shuffled = rng.permutation(train), rng.permutation(test)
    scores = []
    for width in GRID:
        K, G = (gaussian_kernel(rows, centres, width) for rows in shuffled)
        scores.append(k_fold_scores(K, G, GRID, folds) if folds else leave_one_out_scores(K, G, GRID))
    width, ridge = (GRID[index] for index in np.unravel_index(np.argmin(scores), (len(GRID), len(GRID))))
    K, G = gaussian_kernel(train, centres, width), gaussian_kernel(test, centres, width)
    return K @ coefficients(K.T @ K / len(K), G.mean(axis=0), ridge)


def coefficients(H: Array, h: Array, ridge: float) -> Array:
    """alpha = max(0, (H + lambda I)^-1 h)"""
    return np.maximum(solve_ridge(H, h, ridge), 0)


def solve_ridge(gram: Array, targets: Array, ridge: float) -> Array:
    system = gram.copy()
    system.flat[:: len(system) + 1] += ridge
    _, solution, failed = dposv(system.T, targets, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError(f"A ridge of {ridge:g} is too small for this kernel matrix.")
    return np.asarray(solution)


def leave_one_out_scores(K: Array, G: Array, ridges: Sequence[float]) -> Array:
    """In closed form, leaving out training row i and test row i together."""
    n, m, pairs = len(K), len(G), min(len(K), len(G))
    eigenvalues, vectors = np.linalg.eigh(K.T @ K / n)
    V, K, G, scores = G.sum(axis=0) - G[:pairs], K[:pairs], G[:pairs], []
    for ridge in ridges:
        A = (vectors / (eigenvalues + ridge * (n - 1) / n)) @ vectors.T
        scores.append(_held_out_loss(K, G, V, K @ A, V @ A, n, m))
    return np.array(scores)


def k_fold_scores(K: Array, G: Array, ridges: Sequence[float], folds: int) -> Array:
    parts = list(zip(np.array_split(K, folds), np.array_split(G, folds), strict=True))
    grams, scores = [held.T @ held for held, _ in parts], np.zeros(len(ridges))
    gram, total = sum(grams), G.sum(axis=0)
    for (held_K, held_G), held_gram in zip(parts, grams, strict=True):
        held_total = held_G.sum(axis=0)
        H, h = (gram - held_gram) / (len(K) - len(held_K)), (total - held_total) / (len(G) - len(held_G))
        alphas = np.array([coefficients(H, h, ridge) for ridge in ridges])
        scores += (alphas @ held_gram * alphas).sum(axis=1) / (2 * len(held_K)) - alphas @ held_total / len(held_G)
    return scores / folds


@compiled
def _held_out_loss(K: Array, G: Array, V: Array, U: Array, AV: Array, n: int, m: int) -> float:
    """The mean of (k'alpha)^2 / 2 - g'alpha, where alpha = max(0, (n-1)/(n(m-1)) (Av + u (v'u) / (n - k'u)))."""
    scale, loss = (n - 1) / (n * (m - 1)), 0.0
    for i in range(len(K)):
        vu = ku = on_training = on_test = 0.0
        for j in range(K.shape[1]):
            vu += V[i, j] * U[i, j]
            ku += K[i, j] * U[i, j]
        correction = vu / (n - ku)
        for j in range(K.shape[1]):
            alpha = max(scale * (AV[i, j] + U[i, j] * correction), 0.0)
            on_training += K[i, j] * alpha
            on_test += G[i, j] * alpha
        loss += on_training**2 / 2 - on_test
    return loss / len(K)
