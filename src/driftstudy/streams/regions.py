"""Nonuniform labelling: labels that come from only some regions of each class."""

import numpy as np
from numpy.random import Generator as Random

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.streams.preprocessing import Preparation
from driftstudy.streams.stream import Stream

REGIONS_PER_CLASS = 5


def find_regions(stream: Stream, seed: int) -> Array:
    """Cluster each class of each concept by k-means."""
    import warnings

    from scipy.cluster.vq import kmeans2, vq

    if not stream.X.shape[1]:
        raise UserError(
            f"The stream {stream.name!r} has only categories with many values, among which nonuniform labelling can "
            "find no regions. Use uniform labels."
        )
    rng, regions = np.random.default_rng(seed), np.zeros(len(stream), dtype=np.int8)
    X = Preparation(stream).scale(stream.X)
    for rows in _strata(stream):
        sample = X[rng.permutation(rows)[:10_000]]
        distinct = len(np.unique(np.sum(sample * rng.random(X.shape[1]), axis=1)))
        with warnings.catch_warnings(action="ignore"):  # A cluster that empties is simply never labelled.
            centres, _ = kmeans2(sample, min(REGIONS_PER_CLASS, distinct), iter=20, minit="++", rng=rng)
        regions[rows] = vq(X[rows], centres)[0]
    return regions


def by_region(stream: Stream, share: float, rng: Random, earliest: bool = False) -> Array:
    """Give each class of each concept its quota, exhausting one region before the next."""
    if stream.regions is None:
        raise ValueError("Nonuniform labelling needs the stream's regions; see find_regions.")
    revealed = np.zeros(len(stream), dtype=bool)
    for rows in _strata(stream):
        turn = rng.permutation(REGIONS_PER_CLASS)[stream.regions[rows]]
        within = rows if earliest else rng.random(len(rows))
        revealed[rows[np.lexsort((within, turn))[: round(share * len(rows))]]] = True
    return revealed


def _strata(stream: Stream) -> list[Array]:
    key = stream.y if stream.segment is None else stream.segment * len(stream.classes) + stream.y
    known = stream.y != UNLABELLED
    return [np.flatnonzero(known & (key == value)) for value in np.unique(key[known])]
