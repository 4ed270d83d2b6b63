"""COMPOSE (Dyer, Capo and Polikar 2014) and FAST COMPOSE (Umer and Polikar 2020)."""

import math
import warnings

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined
from driftstudy.methods.batch.base import BatchLearner, votes_by_cluster
from driftstudy.methods.learner import one_of, positive, whole
from driftstudy.methods.numerics.distances import columns_of, kmeans, nearest, nearest_label
from driftstudy.methods.numerics.mixtures import fit_mixture, mahalanobis
from driftstudy.methods.numerics.probabilities import Answer
from driftstudy.methods.numerics.random_state import new_random_state

_ATTEMPTS = 100
_NEIGHBOURS = 10


class FastCompose(BatchLearner):
    """Labels each batch by semisupervised learning from the whole of the batch before.

    Args:
        k: The number of clusters; by default, of classes.
        labeller: "cluster" gives each k-means cluster its majority label; "propagation" spreads labels over a graph
            of ten nearest neighbours.
        starts: k-means keeps the best of this many starts.
        batch: Smaller steps are buffered to this many rows.
        start_from: "spread" draws first centres by k-means++, which favours outliers; "uniform" favours no row.
        standardise: Measure each feature in standard deviations of the labelled rows that it starts from.
    """

    _remembers_first_labels = False
    _spread_starts = True  # For learners that were pickled without it.

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        k: int | None = None,
        labeller: str = "cluster",
        starts: int = 5,
        batch: int = 100,
        start_from: str = "spread",
        standardise: bool = False,
    ) -> None:
        super().__init__(n_classes, n_features, batch, standardise)
        self._spread_starts = one_of("start_from", start_from, "spread", "uniform") == "spread"
        self._k, self._starts = n_classes if k is None else whole("k", k), whole("starts", starts)
        self._clustering = one_of("labeller", labeller, "cluster", "propagation") == "cluster"
        self._random = new_random_state(seed)

    def _extract(self, X: Array, labels: Array) -> tuple[Array, Array]:
        return X, labels

    def _start(self, X: Array, y: Array) -> None:
        self._supports, self._support_labels = X, y
        self._label_batch(X[:0])
        own = self._classify(X).labels
        self._supports, self._support_labels = X[:0], y[:0]
        # A class that wins no cluster keeps its true rows, or it would be lost before the stream begins.
        self._supports, self._support_labels = self._extract(X, np.where(np.isin(y, own), own, y))

    def _label_batch(self, X: Array) -> Answer:
        rows = np.concatenate([self._supports, X])
        if self._clustering:
            self._prototypes, self._prototype_labels = self._cluster(rows)
            return self._classify(X)
        labels, support = self._propagate(rows)
        self._prototypes, self._prototype_labels = rows, labels
        return Answer(labels[len(self._supports) :], support[len(self._supports) :])

    def _classify(self, X: Array) -> Answer:
        return nearest_label(X, self._prototypes, self._prototype_labels, self.n_classes)

    def _advance(self, X: Array, labels: Array, known: Array) -> None:
        if known.any() and self._clustering:  # Where a cluster holds true labels, they alone decide it.
            clusters = nearest(X, self._prototypes)
            votes = votes_by_cluster(clusters[known], labels[known], len(self._prototypes), self.n_classes)
            self._prototype_labels = np.where(votes.any(axis=1), votes.argmax(axis=1), self._prototype_labels)
            labels = np.where(known, labels, self._prototype_labels[clusters])
        elif known.any():
            self._prototypes, self._prototype_labels = X, labels
        self._supports, self._support_labels = self._extract(X, labels)

    def _cluster(self, rows: Array) -> tuple[Array, Array]:
        """Cluster until every cluster holds a labelled row, lowering k after each hundred failures."""
        n_supports = len(self._supports)
        highest = min(self._k, n_supports)
        for k in range(highest, min(self.n_classes, highest) - 1, -1):
            for _ in range(_ATTEMPTS):
                centres, clusters = kmeans(rows, k, self._starts, self._random, self._spread_starts)
                votes = votes_by_cluster(clusters[:n_supports], self._support_labels, len(centres), self.n_classes)
                if votes.any(axis=1).all():
                    return centres, votes.argmax(axis=1)
        nearest_support = self._support_labels[nearest(centres, self._supports)]
        return centres, np.where(votes.any(axis=1), votes.argmax(axis=1), nearest_support)

    def _propagate(self, rows: Array) -> Answer:
        """A row that no label reaches follows its nearest support."""
        from sklearn.semi_supervised import LabelPropagation

        given = np.append(self._support_labels, np.full(len(rows) - len(self._supports), UNLABELLED))
        if len(rows) == len(self._supports):
            return Answer(given, np.eye(self.n_classes)[given])
        with warnings.catch_warnings(action="ignore"):  # The labels settle long before the probabilities converge.
            model = LabelPropagation("knn", n_neighbors=min(_NEIGHBOURS, len(rows)), max_iter=100).fit(rows, given)
        reached = model.label_distributions_.sum(axis=1) > 0
        labels, support = nearest_label(rows, self._supports, self._support_labels, self.n_classes)
        labels[reached], support[reached] = model.transduction_[reached], 0
        support[np.ix_(reached, model.classes_)] = model.label_distributions_[reached]
        return Answer(labels, support)


class Compose(FastCompose):
    """Labels each batch by semisupervised learning from core supports: the central rows of each class before.

    Args:
        k: The number of clusters; by default, of classes.
        labeller: "cluster" or "propagation", as for FAST COMPOSE.
        extractor: "mixture" keeps the rows nearest to a Gaussian mixture; "alpha_shape" peels the class's outline,
            and declines above four dimensions.
        keep: p, the share of each class kept; by default 0.4 for a mixture and 0.2 for an alpha shape.
        components: Of each class's mixture. Dyer's program has 10.
        alpha: The largest circumradius within an alpha shape.
        reuse_supports: Old core supports stay eligible, as in Dyer's program.
        starts: k-means keeps the best of this many starts. Dyer's program has 1.
        batch: Smaller steps are buffered to this many rows.
        start_from: "spread" draws first centres by k-means++, which favours outliers; "uniform" favours no row.
        standardise: Measure each feature in standard deviations of the labelled rows that it starts from.

    Only the first batch has labels here, and then class 0 moves to where class 1 began:

    >>> random, y = np.random.default_rng(0), np.arange(200) % 2
    >>> learner = Compose(n_classes=2, n_features=2)
    >>> for shift in range(9):
    ...     X = random.normal(size=(200, 2)) + np.outer(8 * y + shift, [1, 0])
    ...     learner.learn(X, y if shift == 0 else np.full(200, UNLABELLED))
    >>> learner.predict(np.array([[8.0, 0.0], [16.0, 0.0]])).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        k: int | None = None,
        labeller: str = "cluster",
        extractor: str = "mixture",
        keep: float | None = None,
        components: int = 3,
        alpha: float = 2.0,
        reuse_supports: bool = False,
        starts: int = 5,
        batch: int = 100,
        start_from: str = "spread",
        standardise: bool = False,
    ) -> None:
        super().__init__(n_classes, n_features, seed, k, labeller, starts, batch, start_from, standardise)
        self._by_mixture = one_of("extractor", extractor, "mixture", "alpha_shape") == "mixture"
        self._keep = (0.4 if self._by_mixture else 0.2) if keep is None else positive("keep", keep, most=1)
        self._components, self._alpha = whole("components", components), positive("alpha", alpha)
        self._reuse = one_of("reuse_supports", reuse_supports, False, True)
        if not self._by_mixture and n_features > MOST_ALPHA_DIMENSIONS:
            raise Declined(
                f"alpha shapes need a triangulation, whose size explodes above {MOST_ALPHA_DIMENSIONS} dimensions; "
                "use the mixture extractor"
            )

    def _extract(self, X: Array, labels: Array) -> tuple[Array, Array]:
        if self._reuse:
            X = np.concatenate([self._supports, X])
            labels = np.concatenate([self._classify(self._supports).labels, labels])
        classes = np.flatnonzero(np.bincount(labels))
        cores = [self._core(X[labels == label]) for label in classes]
        return np.concatenate(cores), np.repeat(classes, [len(core) for core in cores])

    def _core(self, X: Array) -> Array:
        if self._by_mixture:
            return mixture_core(X, self._keep, self._components, self._random)
        return alpha_core(X, self._keep, self._alpha)


# COMPOSE's core supports: the rows in the middle of a class, which will still be inside it after it has drifted.

MOST_ALPHA_DIMENSIONS = 4


def mixture_core(X: Array, keep: float, components: int, random: Array) -> Array:
    """The share `keep` of the rows that lie nearest to any component, by Mahalanobis distance."""
    count, d = X.shape
    columns = columns_of(X)
    mixture = fit_mixture(X, max(min(components, count // (d + 1)), 1), 1e-6 * columns.var(axis=1).mean(), random)
    distances = mahalanobis(columns, mixture.means, mixture.covariances)[0].min(axis=0)
    kept = max(round(keep * count), 1)
    return X[np.sort(np.argpartition(distances, kept - 1)[:kept])]


def alpha_core(X: Array, keep: float, alpha: float) -> Array:
    """Peel the alpha shape, layer by layer, until fewer than the share `keep` of the rows remain."""
    from scipy.spatial import Delaunay, QhullError

    X = np.unique(X, axis=0)
    points = X[:, np.ptp(X, axis=0) > 0]
    if points.shape[1] < 2 or len(points) < points.shape[1] + 2:
        return X
    try:
        mesh = Delaunay(points)
    except QhullError:  # The rows lie in a flat, and enclose nothing.
        return X
    kept = circumradii(points[mesh.simplices]) < alpha
    if not kept.any():
        return X
    while len(vertices := np.unique(mesh.simplices[kept])) >= math.ceil(keep * len(X)):
        inner = kept & np.append(kept, False)[mesh.neighbors].all(axis=1)  # A missing neighbour is numbered -1.
        if not inner.any():
            break
        kept = inner
    return X[vertices]


def circumradii(simplices: Array) -> Array:
    """The circumcentre c, from the first vertex, solves 2 e.c = |e|^2 for each edge e. Flat simplices get infinity."""
    edges = simplices[:, 1:] - simplices[:, :1]
    solid, radii = np.linalg.det(edges) != 0, np.full(len(edges), np.inf)
    centres = np.linalg.solve(2 * edges[solid], (edges[solid] ** 2).sum(axis=2, keepdims=True))
    radii[solid] = np.linalg.norm(centres[..., 0], axis=1)
    return radii
