"""From understood columns to a stream of numeric rows."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.streams.io.coding import Coding
from driftstudy.streams.io.dataset import Dataset, read_dataset
from driftstudy.streams.io.files import Files, stream_name
from driftstudy.streams.io.inspection import suspicions
from driftstudy.streams.stream import Stream


class DataWarning(UserWarning):
    """Something in the data was set aside, merged or looks suspicious."""


def file_stream(file: Files, **options: Any) -> Stream:
    return encode(read_dataset(file, **options), Path(file).name if isinstance(file, str) else stream_name(file))


def encode(dataset: Dataset, name: str) -> Stream:
    """Gaps in numbers are filled, and large categories coded, as the rows are run."""
    for note in [*dataset.notes, *suspicions(dataset)]:
        warnings.warn(f"{name}: {note}", DataWarning, stacklevel=2)
    coding, order = Coding(dataset), dataset.order
    features = [c.categories.codes if c.categories else np.asarray(c.values) for c in dataset.features]
    X, codes = coding.apply(features, order)
    return Stream(
        name,
        X,
        dataset.labels.codes[order],
        tuple(dataset.labels.names),
        coding.names,
        categories=coding.spans,
        arrival=None if dataset.arrival is None else dataset.arrival[order],
        file_rows=order,
        scaling="standard",
        checksums=dataset.checksums,
        times=None if dataset.times is None else dataset.times[order],
        arrival_times=None if dataset.arrival_times is None else dataset.arrival_times[order],
        dated=dataset.dated,
        large_categories=coding.large,
        codes=codes if coding.large else None,
        described=coding.columns,
    )
