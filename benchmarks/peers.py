"""Peers that exist in no library: the same algorithms on plain NumPy and scikit-learn."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture


class ScikitCompose:
    """COMPOSE with cluster-and-label and mixture core supports, for labels in the first batch only."""

    def __init__(self, n_classes, k):
        self.n_classes, self.k, self.supports, self.random = n_classes, k, None, np.random.RandomState(0)

    def predict(self, X):
        self.labels = np.zeros(len(X), dtype=int) if self.supports is None else self.cluster_and_label(X)
        return self.labels

    def learn(self, X, y):
        if self.supports is None:
            self.supports, self.support_labels = X, y
            self.labels = self.cluster_and_label(X[:0], all_rows=True)
        classes = np.unique(self.labels)
        cores = [self.core(X[self.labels == label]) for label in classes]
        self.supports, self.support_labels = np.vstack(cores), np.repeat(classes, [len(core) for core in cores])

    def cluster_and_label(self, X, all_rows=False):
        model = KMeans(self.k, n_init=5, max_iter=100, tol=0, random_state=self.random)
        clusters, votes = model.fit_predict(np.vstack([self.supports, X])), np.zeros((self.k, self.n_classes))
        np.add.at(votes, (clusters[: len(self.supports)], self.support_labels), 1)
        return votes.argmax(axis=1)[clusters if all_rows else clusters[len(self.supports) :]]

    def core(self, X):
        mixture = GaussianMixture(3, reg_covar=1e-6 * X.var(axis=0).mean(), random_state=self.random).fit(X)
        whitened = (X - mixture.means_[:, None]) @ mixture.precisions_cholesky_
        return X[np.argsort((whitened**2).sum(axis=2).min(axis=0))[: round(0.4 * len(X))]]
