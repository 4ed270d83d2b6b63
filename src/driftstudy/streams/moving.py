"""Streams of Gaussian clusters that move a little at every step."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.streams.stream import Stream


def moving_stream(
    clusters: Sequence[Mapping[str, Any]],
    seed: int,
    steps: int = 40,
    batch: int = 300,
    irrelevant: int = 0,
    scales: Sequence[float] | None = None,
) -> Stream:
    """Each cluster has a `label` and a `path` of points that its centre follows at an even pace.

    Optional per cluster: `spread` (one deviation, or one per dimension), `share` (a weight, or weights along the way),
    `turns` about the origin and `spin` about its own centre (both in the first two dimensions), and `bend`, which
    curves it into a crescent. Two clusters of one class whose paths part make a split; two paths that meet, a crossing.
    `irrelevant` appends columns of noise, and `scales` then multiplies each column.
    """
    rng = np.random.default_rng(seed)
    progress = np.repeat(np.linspace(0, 1, steps), batch)
    shares = np.column_stack([_along(np.reshape(cluster.get("share", 1.0), (-1, 1)), progress) for cluster in clusters])
    cumulative = np.cumsum(shares, axis=1)
    member = (rng.random(len(progress))[:, None] * cumulative[:, -1:] >= cumulative).sum(axis=1)
    X = np.empty((len(progress), len(clusters[0]["path"][0])))
    for index, cluster in enumerate(clusters):
        rows = member == index
        X[rows] = _place(cluster, rng.standard_normal(X[rows].shape), progress[rows])
    X = np.hstack([X, rng.standard_normal((len(X), irrelevant))]) * (1.0 if scales is None else np.asarray(scales))
    classes, codes = np.unique([str(cluster["label"]) for cluster in clusters], return_inverse=True)
    features = tuple(f"x{column + 1}" for column in range(X.shape[1]))
    return Stream("moving", X, codes[member], tuple(classes.tolist()), features, batch=batch)


def _place(cluster: Mapping[str, Any], noise: Array, progress: Array) -> Array:
    offsets = noise * np.asarray(cluster.get("spread", 1.0))
    if bend := cluster.get("bend"):
        offsets[:, 1] += bend * (noise[:, 0] ** 2 - 1)
    centres = _along(np.asarray(cluster["path"], dtype=float), progress)
    return _rotate(centres + _rotate(offsets, cluster.get("spin", 0) * progress), cluster.get("turns", 0) * progress)


def _along(points: Array, progress: Array) -> Array:
    stops = np.linspace(0, 1, len(points))
    return np.column_stack([np.interp(progress, stops, coordinate) for coordinate in points.T])


def _rotate(points: Array, turns: Array) -> Array:
    if not turns.any():
        return points
    plane = (points[:, 0] + 1j * points[:, 1]) * np.exp(2j * np.pi * turns)
    return np.column_stack([plane.real, plane.imag, points[:, 2:]])
