"""Loaders of benchmark streams whose columns are all numbers."""

import io
import re
from dataclasses import replace

import numpy as np

from driftstudy.streams.public.parsing import arff_frame, labelled, numbers, unzipped
from driftstudy.streams.stream import Stream


def zipped_arff(archive: bytes, note: str = "") -> Stream:
    """One ARFF file in a zip, with the label last."""
    frame = arff_frame(unzipped(archive))
    table = np.ascontiguousarray(frame, dtype=float)
    return replace(labelled(table[:, :-1], table[:, -1]), features=tuple(frame.columns[:-1]), note=note)


def covertype(content: bytes) -> Stream:
    """Ten measurements, then the indicators of 4 wilderness areas and 40 soil types."""
    names = content[: content.index(b"\n")].decode().split(",")
    table = np.loadtxt(io.BytesIO(content), dtype=np.int16, delimiter=",", skiprows=1)
    stream = labelled(table[:, :-1], table[:, -1])
    return replace(stream, features=tuple(names[:-1]), categories=((10, 14), (14, 54)))


def gas(*batches: bytes) -> Stream:
    """Files in LIBSVM's format that list every column. The sensors are taken to have changed between files."""
    tables = [numbers(re.sub(rb" \d+:", b" ", batch)) for batch in batches]
    table, ends = np.vstack(tables), np.cumsum([len(table) for table in tables])
    return replace(labelled(table[:, 1:], table[:, 0]), drifts=tuple(ends[:-1].tolist()))


def elec(content: bytes) -> Stream:
    frame = arff_frame(content)
    X, y = frame.iloc[:, :-1].to_numpy(dtype=float), (frame.iloc[:, -1] == "UP").to_numpy(dtype=np.int64)
    return Stream("", X, y, ("DOWN", "UP"), tuple(frame.columns[:-1]))


def outdoor(data: bytes, labels: bytes) -> Stream:
    return labelled(numbers(data), numbers(labels)[:, 0])
