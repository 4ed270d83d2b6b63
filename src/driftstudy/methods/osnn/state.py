"""OSNN's state. Centres and window rows are all vertices of one graph, centres first."""

import math
from typing import NamedTuple

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.methods.osnn.blas import ARGUMENTS

FAR = 1e30  # The squared distance to a vertex that does not exist yet: its kernel values are all zero.
OUTDATED = -1.0  # In place of a squared distance.
EMPTY = UNLABELLED - 1  # The label of an unfilled window slot.
SEEN, ENTERED, CENTRES = range(3)  # Places in `State.counts`.


class Settings(NamedTuple):
    centres: int
    window: int
    unlabelled_weight: float
    alpha: float
    beta: float
    gamma: float
    smallest_step: float
    supervised: bool
    update_every: int
    on_labels_only: bool
    recompute_pseudo_labels: bool = False  # Also the value for learners that were pickled without it.
    window_of_labels: bool = False


class Graph(NamedTuple):
    first_slot: int  # The vertex of window slot 0.
    points: Array  # (vertices, features), float64, so that a region's mean does not wander by rounding.
    coordinates: Array  # The same transposed, in the working precision, with zeros up to a multiple of 4.
    absent: Array  # FAR or 0 for each vertex.
    stale: Array  # Vertices whose distances are out of date.
    queue: Array  # Working space to list those.
    distances: Array  # Squared, between all vertices.
    labels: Array  # Per window slot.
    stream_rows: Array  # Per window slot, the row of the stream that it holds.


class Edges(NamedTuple):
    """The graph's weights, from each window slot to every vertex."""

    similarities: Array  # (slots, vertices): S.
    nearest: Array  # Per slot: d_i^2, or OUTDATED if its row of S must be computed again.
    exponents: Array  # Per slot: 1 / (2 (gamma d_i)^2).
    moved: Array  # Vertices whose column of S is out of date.
    column: Array


class Regions(NamedTuple):
    """Working space for SLVQ."""

    nearest: Array
    class_counts: Array
    unlabelled_counts: Array
    majority: Array
    labelled_sums: Array
    unlabelled_sums: Array


class Fit(NamedTuple):
    """Working space for one output's pseudo-labels, Newton step and line search."""

    phi: Array  # (centres, vertices)
    z: Array  # Per vertex.
    outputs: Array  # Per vertex: f.
    values: Array  # Per vertex: t, the label if there is one, else f.
    targets: Array  # Per slot: y or u.
    kind_weights: Array  # 1/L and lambda/U.
    loss_weights: Array  # Per slot: one of those, or 0.
    residuals: Array
    roots: Array
    used_slots: Array
    R: Array
    M: Array
    gradient: Array
    direction: Array
    dual: Array
    slope: Array  # Per slot: p'phi, by which z falls per unit of eta.
    integers: Array
    one_zero: Array
    centre_slope: Array = np.zeros(0, np.float32)  # Learners that were pickled without it never read it.


class State(NamedTuple):
    settings: Settings
    counts: Array
    weights: Array  # (outputs, centres)
    exponents: Array  # Per centre, 1 / (2 width^2).
    class_scores: Array  # Working space for a prediction.
    graph: Graph
    edges: Edges
    regions: Regions
    fit: Fit


def _rounded_up(size: int, multiple: int) -> int:
    return math.ceil(size / multiple) * multiple


def new_state(settings: Settings, n_classes: int, n_features: int, real: str, seed: int) -> State:
    def zeros(*shape: int) -> Array:
        return np.zeros(shape, dtype=real)

    # Rounded up to whole SIMD registers, so that no loop ends in scalar code.
    H, N = _rounded_up(settings.centres, 8), _rounded_up(settings.window, 8)
    V, smallest = H + N, min(H, N)
    outputs = 1 if n_classes == 2 else n_classes
    # A weight takes effect only when its centre appears, so all can be drawn now.
    weights = np.random.default_rng(seed).normal(0, 0.1, (outputs, settings.centres))
    graph = Graph(
        first_slot=H,
        points=np.zeros((V, n_features)),
        coordinates=zeros(_rounded_up(n_features, 4), V),
        absent=np.full(V, FAR, dtype=real),
        stale=np.zeros(V, dtype=bool),
        queue=np.zeros(V, dtype=np.int64),
        distances=np.full((V, V), FAR, dtype=real),
        labels=np.full(N, EMPTY),
        stream_rows=np.full(N, -1),
    )
    edges = Edges(zeros(N, V), np.full(N, OUTDATED, dtype=real), zeros(N), np.zeros(V, dtype=bool), zeros(N))
    regions = Regions(
        nearest=np.zeros(N, dtype=np.int32),
        class_counts=np.zeros((H, n_classes), dtype=np.int64),
        unlabelled_counts=np.zeros(H, dtype=np.int64),
        majority=np.zeros(H, dtype=np.int64),
        labelled_sums=np.zeros((H, n_features)),
        unlabelled_sums=np.zeros((H, n_features)),
    )
    fit = Fit(
        phi=zeros(H, V),
        z=zeros(V),
        outputs=zeros(V),
        values=zeros(V),
        targets=zeros(N),
        kind_weights=np.zeros(2),
        loss_weights=np.zeros(N),
        residuals=zeros(N),
        roots=zeros(N),
        used_slots=np.zeros(N, dtype=np.int64),
        R=zeros(H, N),
        M=zeros(smallest, smallest),
        gradient=zeros(H),
        direction=zeros(H),
        dual=zeros(N),
        slope=zeros(N),
        integers=np.zeros(ARGUMENTS, dtype=np.int32),
        one_zero=np.array([1, 0], dtype=real),
        centre_slope=zeros(H),
    )
    return State(
        settings, np.zeros(3, dtype=np.int64), weights, zeros(H), np.zeros(n_classes), graph, edges, regions, fit
    )
