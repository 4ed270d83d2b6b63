"""The OSNN learner: the sliding window, the order of an update's steps, and prediction."""

import math

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.compiled import compiled_kernel, inlined, kernel
from driftstudy.methods.learner import CheckedInput, number, one_of, positive, whole
from driftstudy.methods.numerics.probabilities import to_probabilities
from driftstudy.methods.osnn import update
from driftstudy.methods.osnn.state import CENTRES, ENTERED, SEEN, Settings, State, new_state

_NONE_LATE = np.empty(0, dtype=np.int64)


class OSNN(CheckedInput):
    """Online semisupervised radial basis function network (Soares and Minku, doi 10.1109/TNNLS.2021.3132584).

    Each row enters a sliding window. The centres then move by semisupervised vector quantisation, a graph over window
    and centres gives pseudo-labels to the unlabelled rows, and the weights take one Newton step. With more than two
    classes, each class has its own output on the shared centres.

    Args:
        centres: H, the number of basis functions.
        window: N, the rows remembered, labelled or not.
        unlabelled_weight: lambda, the weight of the pseudo-labels in the loss.
        alpha: The penalty on the weights.
        beta: A basis function's width, relative to its mean distance from the centres.
        gamma: The graph's width, relative to a row's distance from its nearest neighbour.
        smallest_step: Where the line search gives up. The default is the supplement's; at the article's 2^-8, saturated
            outputs can stop learning for good.
        update_every: Update after every k-th row. 1 is the paper's method; more is a faster approximation.
        update_on: "labels" updates only when a label arrives, another approximation.
        precision: "float32" or "float64".
        keep_trace: Record each row's learning rate and centre movement for `trace()`.
        pseudo_labels: Within the line search, "recomputed" derives them from each candidate's own weights, as the
            article's Algorithm 1 does. "frozen" keeps them as they were before the step, and is faster.
        window_of: "labels" ignores unlabelled rows altogether, so that the window holds N labelled rows and the first
            H of them become the centres. It is another reading of the supervised variant.

    One row in five has a label here, and the others shape the centres and the graph:

    >>> random = np.random.default_rng(0)
    >>> truth = random.integers(0, 2, 300)
    >>> X = random.normal(size=(300, 2)) + 4 * truth[:, None]
    >>> osnn = OSNN(n_classes=2, n_features=2, centres=10, window=100)
    >>> osnn.learn(X, np.where(np.arange(300) % 5 == 0, truth, UNLABELLED))
    >>> osnn.predict(np.array([[0.0, 0.0], [4.0, 4.0]])).tolist()
    [0, 1]
    """

    _supervised = False
    predicts_without_change = True
    _largest = 1e30  # Rows, and centres that are pushed beyond them, must stay finite in float32.

    def __init__(
        self,
        n_classes: int,
        n_features: int,
        seed: int = 0,
        centres: int = 100,
        window: int = 500,
        unlabelled_weight: float = 0.5,
        alpha: float = 0.3,
        beta: float = 1.5,
        gamma: float = 1.0,
        smallest_step: float = 1e-8,
        update_every: int = 1,
        update_on: str = "rows",
        precision: str = "float32",
        keep_trace: bool = False,
        pseudo_labels: str = "recomputed",
        window_of: str = "rows",
    ) -> None:
        super().__init__(n_classes, n_features)
        settings = Settings(
            centres=whole("centres", centres, most=10_000),
            window=whole("window", window, most=10_000),
            unlabelled_weight=number("unlabelled_weight", unlabelled_weight),
            alpha=positive("alpha", alpha),
            beta=positive("beta", beta),
            gamma=positive("gamma", gamma, most=1e6),
            smallest_step=positive("smallest_step", smallest_step, most=0.5),
            supervised=self._supervised,
            update_every=whole("update_every", update_every),
            on_labels_only=one_of("update_on", update_on, "rows", "labels") == "labels",
            recompute_pseudo_labels=one_of("pseudo_labels", pseudo_labels, "frozen", "recomputed") == "recomputed",
            window_of_labels=one_of("window_of", window_of, "rows", "labels") == "labels",
        )
        real = one_of("precision", precision, "float32", "float64")
        self._state = new_state(settings, n_classes, n_features, real, seed)
        self._traces: list[Array] | None = [] if one_of("keep_trace", keep_trace, False, True) else None

    def predict(self, X: Array) -> Array:
        X = self._rows(X)
        predictions = np.empty(len(X), dtype=np.int64)
        _predict(self._state, X, predictions, self._probabilities(None, len(X)))
        return predictions

    def predict_proba(self, X: Array) -> Array:
        X, probabilities = self._rows(X), np.empty((len(X), self.n_classes))
        _predict(self._state, X, np.empty(len(X), dtype=np.int64), probabilities)
        return probabilities

    def learn(self, X: Array, y: Array) -> None:
        self._run(X, y, np.zeros(len(X), dtype=np.int64))

    def run_steps(self, X: Array, y: Array, bounds: Array, probabilities: Array | None = None) -> Array:
        return self._run(X, y, self._step_ends(bounds, len(X)), probabilities=probabilities)

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        """Label each row where it stands in the window, or enter it again if it has left."""
        rows = np.array(rows, dtype=np.int64).reshape(len(X))
        self._run(X, y, np.zeros(len(X), dtype=np.int64), rows)

    def trace(self) -> dict[str, Array]:
        """Per row: the accepted step eta (0 if none; NaN without an update) and the distance that centres moved."""
        if not self._traces:
            return {}
        learning_rate, centre_movement = np.concatenate(self._traces).T
        return {"learning_rate": learning_rate, "centre_movement": centre_movement}

    def _run(
        self, X: Array, y: Array, step_ends: Array, late_rows: Array = _NONE_LATE, probabilities: Array | None = None
    ) -> Array:
        X, y, probabilities = self._rows(X), self._labels(y, len(X)), self._probabilities(probabilities, len(X))
        predictions, trace = np.empty(len(X), dtype=np.int64), np.empty((len(X), 2), dtype=np.float32)
        _run(self._state, X, y, step_ends, late_rows, predictions, probabilities, trace)
        if self._traces is not None and not len(late_rows):
            self._traces.append(trace)
        return predictions


class SupervisedOSNN(OSNN):
    """OSNN with unlabelled rows left out of the centres and the loss; `unlabelled_weight` and `gamma` do nothing.

    By default the window still spans N rows, and the first H rows still become the centres.
    """

    _supervised = True


@compiled_kernel
def _run(
    state: State,
    X: Array,
    y: Array,
    step_ends: Array,
    late_rows: Array,
    predictions: Array,
    probabilities: Array,
    trace: Array,
) -> None:
    """The rows are new ones, unless `late_rows` says which earlier rows they are."""
    settings, counts = state.settings, state.counts
    for i in range(len(X)):
        end, row, slot = step_ends[i], counts[SEEN], -1
        if end > 0:
            _predict(state, X[i:end], predictions[i:end], probabilities[i:end])
        if len(late_rows):
            row, slot = late_rows[i], _slot_holding(state.graph.stream_rows, late_rows[i])
        else:
            counts[SEEN] += 1
        trace[i, 0], trace[i, 1] = np.nan, 0
        if settings.window_of_labels and y[i] == UNLABELLED:
            continue
        if slot >= 0:
            state.graph.labels[slot] = y[i]
        else:
            _enter(state, X[i], y[i], row)
        if settings.on_labels_only:
            due = y[i] != UNLABELLED
        else:
            due = slot < 0 and counts[ENTERED] % settings.update_every == 0
        if due:
            trace[i, 0], trace[i, 1] = _update(state, counts[ENTERED] > settings.centres)


@compiled_kernel
def _predict(state: State, X: Array, predictions: Array, probabilities: Array) -> None:
    """z = sum_j w_j phi_j(x). With two classes the single output competes with z = 0 for class 0."""
    z = state.class_scores
    first_output = len(z) - len(state.weights)
    for row, x in enumerate(X):
        z[:] = 0
        for j in range(state.counts[CENTRES]):
            distance = 0.0
            for k in range(len(x)):
                distance += (x[k] - state.graph.points[j, k]) ** 2
            phi = math.exp(-distance * state.exponents[j])
            for output in range(len(state.weights)):
                z[first_output + output] += state.weights[output, j] * phi
        predictions[row] = z.argmax()
        if probabilities.shape[1]:
            _set_outputs(z, probabilities[row])
            to_probabilities(probabilities[row], predictions[row])


@kernel
def _set_outputs(z: Array, f: Array) -> None:
    """f = 1 / (1 + exp(-z)) for each class. Of two classes, the first has 1 - f."""
    for label in range(len(z)):
        f[label] = 1 / (1 + math.exp(z[1] if len(z) == 2 and label == 0 else -z[label]))


@kernel
def _slot_holding(stream_rows: Array, row: int) -> int:
    for slot, held in enumerate(stream_rows):
        if row >= 0 and held == row:
            return slot
    return -1


@kernel
def _count_rows(labels: Array, supervised: bool) -> tuple[int, int]:
    """L and U: the window's labelled rows, and the unlabelled ones that take part."""
    L = U = 0
    for label in labels:
        L += label >= 0
        U += label == UNLABELLED and not supervised
    return L, U


@inlined
def _enter(state: State, x: Array, label: int, row: int) -> None:
    """The row takes the oldest slot. The first H rows also become the centres."""
    settings, graph, counts = state.settings, state.graph, state.counts
    slot = counts[ENTERED] % settings.window
    counts[ENTERED] += 1
    update.place_vertex(graph, graph.first_slot + slot, x)
    graph.labels[slot], graph.stream_rows[slot] = label, row
    if counts[CENTRES] < settings.centres:
        update.place_vertex(graph, counts[CENTRES], x)
        counts[CENTRES] += 1
        update.refresh_distances(graph, state.edges)
        update.set_widths(graph, state.exponents, counts[CENTRES], settings.beta)


@inlined
def _update(state: State, move: bool) -> tuple[float, float]:
    """Algorithm 1's steps, once. Returns the mean learning rate of the outputs, and how far the centres moved."""
    settings, graph, fit, H = state.settings, state.graph, state.fit, state.counts[CENTRES]
    L, U = _count_rows(graph.labels, settings.supervised)
    if L + U == 0:
        return np.nan, 0.0
    moved = 0.0
    update.refresh_distances(graph, state.edges)
    if move:
        moved = update.move_centres(graph, state.regions, H, L, U)
    if moved > 0:
        update.refresh_distances(graph, state.edges)
        update.set_widths(graph, state.exponents, H, settings.beta)
    if U > 0:
        update.refresh_edges(graph, state.edges, settings.gamma)
    update.activate(graph, fit.phi, state.exponents, H)
    ridge, outputs, eta = settings.alpha / settings.window, len(state.weights), 0.0
    recompute = settings.recompute_pseudo_labels and U > 0
    for output in range(outputs):
        w = state.weights[output, :H]
        update.set_outputs(graph, fit, w, output if outputs > 1 else 1)
        if U > 0:
            update.set_pseudo_labels(graph, fit, state.edges.similarities)
        update.set_gradient(graph, fit, w, ridge, 1 / max(L, 1), settings.unlabelled_weight / U if U else 0.0)
        update.set_direction(fit, H, update.set_hessian_root(graph, fit, H, L, U), ridge)
        eta += update.search_line(graph, state.edges, fit, w, ridge, settings.smallest_step, recompute) / outputs
    return eta, moved
