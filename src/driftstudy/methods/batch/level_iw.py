"""LEVEL_IW (Umer, Frederickson and Polikar), on the importance-weighted least-squares probabilistic classifier."""

from itertools import product

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.methods.batch.base import BatchLearner
from driftstudy.methods.batch.ulsif import importance_weights, solve_ridge
from driftstudy.methods.learner import number, one_of, positive, whole
from driftstudy.methods.numerics.distances import deviations, gaussian_kernel
from driftstudy.methods.numerics.probabilities import Answer

# In order of preference among equals: the widest kernel, and the least weighting.
IWCV_SIGMAS, IWCV_FLATTENINGS, IWCV_FOLDS = (2.0, 1.0, 0.5, 0.2), (0.0, 0.5, 1.0), 5


class LevelIW(BatchLearner):
    """Trains a kernel classifier on the last batch, with its predicted labels, to label the next.

    The default is the form that reproduces the published figures: flattening 0, which switches importance weighting
    off. The form that the paper describes is flattening 1.

    Args:
        sigma: The kernel's width, in standard deviations of the two batches pooled.
        flattening: nu; each training row weighs its uLSIF density ratio to this power.
        ridge: lambda.
        centres: The most kernel centres, drawn from the new batch.
        ulsif_folds: uLSIF chooses its own width and ridge by this many folds; 0 is leave-one-out, which is slower.
        iwcv: Choose sigma and flattening at every step by importance-weighted cross-validation.
        batch: Smaller steps are buffered to this many rows.

    Only the first batch has labels here, and then class 0 moves to where class 1 began:

    >>> random, y = np.random.default_rng(0), np.arange(200) % 2
    >>> learner = LevelIW(n_classes=2, n_features=2)
    >>> for shift in range(9):
    ...     X = random.normal(size=(200, 2)) + np.outer(8 * y + shift, [1, 0])
    ...     learner.learn(X, y if shift == 0 else np.full(200, -1))
    >>> learner.predict(np.array([[8.0, 0.0], [16.0, 0.0]])).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        sigma: float = 1.0,
        flattening: float = 0.0,
        ridge: float = 0.1,
        centres: int = 200,
        ulsif_folds: int = 5,
        iwcv: bool = False,
        batch: int = 100,
    ) -> None:
        super().__init__(n_classes, n_features, batch)
        self._sigma, self._flattening = positive("sigma", sigma), number("flattening", flattening, most=1)
        self._ridge, self._n_centres = positive("ridge", ridge), whole("centres", centres)
        self._folds = whole("ulsif_folds", ulsif_folds, least=2 if ulsif_folds else 0)
        self._iwcv, self._rng = one_of("iwcv", iwcv, False, True), np.random.default_rng(seed)

    def _start(self, X: Array, y: Array) -> None:
        self._X, self._y = X, y
        self._fit(X, weighted=False)

    def _label_batch(self, X: Array) -> Answer:
        self._fit(X, weighted=self._iwcv or self._flattening > 0)
        return self._classify(X)

    def _advance(self, X: Array, labels: Array, known: Array) -> None:
        self._X, self._y = X, labels
        if known.any():  # Small steps are predicted from the last fit, which should know these labels.
            self._fit(X, weighted=False)

    def _classify(self, X: Array) -> Answer:
        K = gaussian_kernel((X - self._mean) / self._deviation, self._centres, self._sigma)
        return _decide(K @ self._theta)

    def _fit(self, new: Array, weighted: bool) -> None:
        pooled = np.concatenate([self._X, new]).T.copy()
        self._mean = pooled.mean(axis=1)
        self._deviation = deviations(pooled, flat=1.0, axis=1, ddof=1)
        train, test = ((rows - self._mean) / self._deviation for rows in (self._X, new))
        self._centres = test[self._rng.choice(len(test), min(self._n_centres, len(test)), replace=False)]
        weights = importance_weights(train, test, self._rng, self._folds) if weighted else None
        if self._iwcv and weights is not None and len(train) >= IWCV_FOLDS:
            self._sigma, self._flattening = self._cross_validate(train, weights)
        K = gaussian_kernel(train, self._centres, self._sigma)
        self._theta = self._solve(K, self._y, None if weights is None else weights**self._flattening)

    def _solve(self, K: Array, y: Array, weights: Array | None) -> Array:
        """Theta = (K'WK / n + lambda I)^-1 K'WY / n"""
        Y = np.eye(self.n_classes)[y]
        if weights is not None:
            K, Y = K * np.sqrt(weights)[:, None], Y * np.sqrt(weights)[:, None]
        return solve_ridge(K.T @ K / len(K), (Y.T @ K).T / len(K), self._ridge)

    def _cross_validate(self, train: Array, weights: Array) -> tuple[float, float]:
        """The setting whose held-out mistakes have the least total weight, unflattened."""
        fold = self._rng.permutation(len(train)) % IWCV_FOLDS
        losses = dict.fromkeys(product(IWCV_SIGMAS, IWCV_FLATTENINGS), 0.0)
        for sigma in IWCV_SIGMAS:
            K = gaussian_kernel(train, self._centres, sigma)
            for flattening, held in product(IWCV_FLATTENINGS, fold == np.arange(IWCV_FOLDS)[:, None]):
                theta = self._solve(K[~held], self._y[~held], weights[~held] ** flattening)
                losses[sigma, flattening] += weights[held] @ (_decide(K[held] @ theta).labels != self._y[held])
        return min(losses, key=losses.__getitem__)


def _decide(scores: Array) -> Answer:
    """The posterior clips scores at 0, so where none is positive all classes tie and the lowest wins."""
    support = np.maximum(scores, 0)
    return Answer(support.argmax(axis=1), support)
