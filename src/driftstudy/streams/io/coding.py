"""Where each feature goes among a stream's columns. Studies and live models share this, so they code rows alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.streams.io.dataset import Dataset
from driftstudy.streams.io.table import check_size
from driftstudy.streams.stream import GAP_LEVEL, Column

GAP = -1


@dataclass(frozen=True)
class _Place:
    """`levels` is None for a number. A large category has no `width`."""

    start: int
    width: int
    levels: int | None


class Coding:
    """A number gets a column. A category gets one for each level, and one for gaps if it has any, unless it is large.

    Attributes:
        names: Of the columns of `Stream.X`.
        spans: The start and stop column of each one-hot coded category.
        large: The names of the categories with over `one_hot_limit` levels, which `Preparation` codes.
    """

    def __init__(self, dataset: Dataset) -> None:
        names: list[str] = []
        large, columns, self._places = [], [], []
        for column in dataset.features:
            levels = column.categories.names if column.categories else None
            if levels is None:
                own = [column.name]
                columns.append(Column(column.name, len(names), len(names) + 1))
            elif len(levels) > dataset.one_hot_limit:
                own = []
                columns.append(Column(column.name, len(large), len(large) + 1, (GAP_LEVEL, *levels), large=True))
                large.append(column.name)
            else:
                shown = (*levels, GAP_LEVEL) if column.missing else tuple(levels)
                own = [f"{column.name}={level}" for level in shown]
                columns.append(Column(column.name, len(names), len(names) + len(own), shown))
            self._places.append(_Place(len(names), len(own), None if levels is None else len(levels)))
            names += own
        self.names, self.large, self.columns = tuple(names), tuple(large), tuple(columns)
        self.spans = tuple((p.start, p.start + p.width) for p in self._places if p.levels is not None and p.width)

    def apply(self, features: Sequence[Array], order: Array) -> tuple[Array, Array]:
        """`Stream.X` and `Stream.codes`, from each feature's numbers or levels. A new level sets no one-hot column."""
        check_size(len(order), len(self.names), "Lower `one_hot_limit`, or keep fewer rows or columns.")
        X, codes = np.zeros((len(order), len(self.names))), [np.empty((len(order), 0), dtype=np.int64)]
        for place, feature in zip(self._places, features, strict=True):
            values = feature[order]
            if place.levels is None:
                X[:, place.start] = values
            elif not place.width:
                codes.append(values[:, None] - GAP)
            else:
                offsets = np.where(values == GAP, place.levels, values)
                rows = np.flatnonzero((values < place.levels) & (offsets < place.width))
                X[rows, place.start + offsets[rows]] = 1.0
        return X, np.hstack(codes)
