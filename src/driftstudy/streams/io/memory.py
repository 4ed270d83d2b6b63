"""Data that a program holds: frames, arrays, River's data sets and (dict, label) pairs."""

from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.streams.io.table import check_size

_ACCEPTED = "Give a file, a DataFrame, an array with a row per example, or (dict, label) pairs."


def is_files(source: object) -> bool:
    """A path, or a list of them."""
    entries = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(entry, str | PurePath) for entry in entries)


def listed_streams(streams: Any) -> list[Any]:
    """Where one stream or several may be given, as a list. A collection is several streams, unless it holds pairs."""
    if not isinstance(streams, Iterator | list | tuple | Set | ValuesView):
        return [streams]
    items = iter(streams)
    first = list(islice(items, 1))
    return [chain(first, items)] if first and _is_pair(first[0]) else [*first, *items]


def to_frame(source: Any, y: Any = None) -> tuple[pd.DataFrame, bool]:
    """The data as one frame, and whether labels that came separately are now its last column."""
    if _is_endless(source):
        raise UserError(f"{type(source).__name__} may never end. Give a part of it, such as `dataset.take(10_000)`.")
    if isinstance(source, Iterator | list | tuple) or _is_river_dataset(source):
        items = iter(source)
        first = list(islice(items, 1))
        if first and _is_pair(first[0]):
            if y is not None:
                raise UserError("Pairs hold their own labels. Leave y out.")
            source, y = _unzip(chain(first, items), zeros=_is_river_dataset(source) and source.sparse)
        else:
            source = [*first, *items]
    frame = _table(source)
    if y is None:
        return frame, False
    labels = _table(y)
    if labels.shape[1] != 1:
        raise UserError(f"y has {labels.shape[1]} columns, but each row needs one label. Give a column of classes.")
    if len(labels) != len(frame):
        raise UserError(f"There are {len(frame):,} rows but {len(labels):,} labels.")
    name = "label (y)" if "label" in map(str, frame.columns) else "label"
    parts = [frame.reset_index(drop=True), labels.iloc[:, 0].reset_index(drop=True).rename(name)]
    return pd.concat(parts, axis="columns").set_axis(frame.index), True


def _table(source: Any) -> pd.DataFrame:
    if hasattr(type(source), "to_pandas"):  # Arrow and Polars.
        source = source.to_pandas()
    elif hasattr(type(source), "toarray"):  # SciPy's sparse matrices.
        check_size(source.shape[0], source.shape[-1])
        source = source.toarray()
    elif isinstance(source, Mapping) and not any(map(pd.api.types.is_list_like, source.values())):
        source = pd.Series(source)
    try:
        return pd.DataFrame(source)
    except (TypeError, ValueError) as error:
        raise UserError(f"Cannot make a table of this {type(source).__name__} ({error}). {_ACCEPTED}") from None


def _is_pair(item: object) -> bool:
    return isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], Mapping)


def _is_river_dataset(source: object) -> bool:
    """Known by its shape, as River need not be installed."""
    return not isinstance(source, pd.DataFrame) and all(hasattr(source, name) for name in ("take", "n_samples"))


def _is_endless(source: Any) -> bool:
    return _is_river_dataset(source) and source.n_samples in (None, np.inf)


def _unzip(pairs: Iterable[Any], zeros: bool) -> tuple[pd.DataFrame, pd.Series]:
    """A feature that a row does not mention is a gap, or 0 in a data set that calls itself sparse."""
    rows, labels, names = [], [], set()
    for number, pair in enumerate(pairs):
        if not _is_pair(pair):
            raise UserError(f"Item {number} is not a (dict, label) pair like the first.")
        rows.append(dict(pair[0]))  # A generator may use one dictionary for every row.
        labels.append(pair[1])
        names.update(pair[0])
        check_size(len(rows), len(names))
    if zeros:
        nothing = dict.fromkeys(chain.from_iterable(rows), 0)
        rows = [nothing | row for row in rows]
    return pd.DataFrame(rows), pd.Series(labels)
