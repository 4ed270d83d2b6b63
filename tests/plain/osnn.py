"""OSNN in plain NumPy, written straight from the paper's equations."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from scipy.special import expit


class PlainOSNN:
    def __init__(
        self,
        n_classes,
        n_features,
        seed=0,
        centres=100,
        window=500,
        unlabelled_weight=0.5,
        alpha=0.3,
        beta=1.5,
        gamma=1.0,
        supervised=False,
        pseudo_labels="recomputed",
    ):
        self.H, self.N, self.supervised = centres, window, supervised
        self.lam, self.alpha, self.beta, self.gamma = unlabelled_weight, alpha, beta, gamma
        self.recompute, self.learning_rates = pseudo_labels == "recomputed", []
        self.positives = [1] if n_classes == 2 else list(range(n_classes))
        self.w = np.random.default_rng(seed).normal(0, 0.1, (len(self.positives), centres))
        self.C, self.widths = np.empty((0, n_features)), np.empty(0)
        self.X, self.y = np.empty((0, n_features)), np.empty(0, dtype=int)

    def phi(self, X):
        return np.exp(-cdist(X, self.C, "sqeuclidean") / (2 * self.widths**2))

    def predict(self, X):
        z = self.phi(X) @ self.w[:, : len(self.C)].T
        return (z[:, 0] > 0).astype(int) if len(self.w) == 1 else z.argmax(axis=1)

    def predict_proba(self, X):
        f = expit(self.phi(X) @ self.w[:, : len(self.C)].T)
        return np.hstack([1 - f, f]) if len(self.w) == 1 else f / f.sum(axis=1, keepdims=True)

    def learn(self, X, y):
        for x, label in zip(X, y, strict=True):
            self.X, self.y = np.vstack([self.X, x])[-self.N :], np.append(self.y, label)[-self.N :]
            if len(self.C) < self.H:
                self.C = np.vstack([self.C, x])
            else:
                self.move_centres()
            self.set_widths()
            if any(kind.any() for kind in self.kinds()):
                for w, positive in zip(self.w, self.positives, strict=True):
                    self.learning_rates.append(self.step(w[: len(self.C)], positive))

    def kinds(self):
        return self.y >= 0, (self.y < 0) & (not self.supervised)

    def shares(self):
        """1/L on the labelled rows, and 1/U on the unlabelled ones."""
        return [kind / max(kind.sum(), 1) for kind in self.kinds()]

    def move_centres(self):
        """Eq. 6."""
        per_labelled, per_unlabelled = self.shares()
        region = cdist(self.X, self.C, "sqeuclidean").argmin(axis=1)
        member = region == np.arange(self.H)[:, None]
        counts = member @ (self.y[:, None] == np.arange(max(self.positives) + 1)).astype(int)
        outnumbers = 2 * counts.max(axis=1) > counts.sum(axis=1)
        sign = np.where(self.y == counts.argmax(axis=1)[region], 1, -1) * outnumbers[region]
        weights = member * (sign * per_labelled + per_unlabelled)
        moves = weights.any(axis=1)
        self.C[moves] = weights[moves] @ self.X / weights[moves].sum(axis=1, keepdims=True)

    def set_widths(self):
        """Eq. 7."""
        widths = self.beta * cdist(self.C, self.C).mean(axis=1)
        self.widths = np.where(widths < 1e-12, 1.0, widths)

    def graph(self):
        """phi at every vertex, and S (Eq. 1) from each unlabelled row to every vertex."""
        vertices = np.vstack([self.X, self.C])
        distances = cdist(self.X[self.kinds()[1]], vertices, "sqeuclidean")
        nearest_other = np.partition(distances, 1, axis=1)[:, 1:2]
        return self.phi(vertices), np.exp(-distances / np.maximum(2 * self.gamma**2 * nearest_other, 1e-18))

    def targets(self, w, positive, graph):
        """y for the labelled rows and u (Eq. 8) for the others."""
        (labelled, unlabelled), (phi, S) = self.kinds(), graph
        t = expit(phi @ w)
        t[np.flatnonzero(labelled)] = self.y[labelled] == positive
        targets = t[: len(self.X)].copy()
        targets[unlabelled] = S @ t / S.sum(axis=1)
        return targets

    def loss(self, w, phi, targets):
        """Eq. 2."""
        per_labelled, per_unlabelled = self.shares()
        z = phi @ w
        cross_entropy = np.logaddexp(0, z) - targets * z
        return (per_labelled + self.lam * per_unlabelled) @ cross_entropy + self.alpha / (2 * self.N) * w @ w

    def derivatives(self, w, phi, targets):
        """Eq. 9, whose M has no lambda."""
        per_labelled, per_unlabelled = self.shares()
        f, ridge = expit(phi @ w), self.alpha / self.N
        g = phi.T @ ((per_labelled + self.lam * per_unlabelled) * (f - targets)) + ridge * w
        M = phi.T * ((per_labelled + per_unlabelled) * f * (1 - f)) @ phi + ridge * np.eye(len(w))
        return g, M

    def step(self, w, positive):
        graph = self.graph()
        phi, targets = graph[0][: len(self.X)], self.targets(w, positive, graph)
        g, M = self.derivatives(w, phi, targets)
        p, before = cho_solve(cho_factor(M), g), self.loss(w, phi, targets)
        for eta in 0.5 ** np.arange(27):  # Down to the supplement's 1e-8.
            if self.recompute:
                targets = self.targets(w - eta * p, positive, graph)
            if self.loss(w - eta * p, phi, targets) < before:
                w -= eta * p
                return eta
        return 0.0
