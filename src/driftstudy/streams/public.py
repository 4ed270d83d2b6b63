"""Recipes that turn the bytes of public files into the papers' streams."""

import io
import tarfile
from collections.abc import Sequence

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.stream import Stream

_CIFAR_RECORD = 3073
_CIFAR_AUTOMOBILE, _CIFAR_DOG = 1, 5


def labelled_text(content: bytes) -> Stream:
    """Souza's archive: comma-separated, with the label last."""
    table = _numbers(content, ",")
    return _stream(table[:, :-1], table[:, -1])


def elec(content: bytes) -> Stream:
    table = np.delete(_numbers(content, ","), [167, 216, 2956], axis=0)  # These rows had a missing value.
    features = ("day", "period", "nswprice", "nswdemand", "vicprice", "vicdemand", "transfer")
    return Stream("", table[:, :-1], table[:, -1].astype(np.int64), ("DOWN", "UP"), features)


def noaa(data: bytes, labels: bytes) -> Stream:
    return Stream("", _numbers(data, ","), _numbers(labels)[:, 0].astype(np.int64), ("no rain", "rain"))


def power_supply(content: bytes, day_starts: int = 6) -> Stream:
    """Twelve hours of day against twelve of night. The paper does not give the hours."""
    table = _arff_numbers(content, columns=3)
    day = (table[:, 2] - day_starts) % 24 < 12
    return Stream("", table[:, :2], day.astype(np.int64), ("night", "day"))


def sensor(content: bytes) -> Stream:
    table = _arff_numbers(content, columns=6)
    return _stream(table[:, :5], table[:, 5], keep=(29, 31))


def outdoor(data: bytes, labels: bytes) -> Stream:
    return _stream(_numbers(data), _numbers(labels)[:, 0], keep=(0, 19))


def rialto(data: bytes, labels: bytes) -> Stream:
    return _stream(_numbers(data), _numbers(labels)[:, 0], keep=(0, 4))


def cifar(content: bytes) -> Stream:
    """Automobiles against dogs in grey, 16 by 16, from the official archive or a file of its records."""
    note = "Stand-in: its row order differs from the official download's."
    if content.startswith(b"\x1f\x8b"):
        content, note = _cifar_batches(content), ""
    records = np.frombuffer(content, dtype=np.uint8).reshape(-1, _CIFAR_RECORD)
    records = records[np.isin(records[:, 0], (_CIFAR_AUTOMOBILE, _CIFAR_DOG))]
    halved = records[:, 1:].reshape(-1, 3, 16, 2, 16, 2).mean(axis=(3, 5)).reshape(-1, 3, 256)
    grey = 0.299 * halved[:, 0] + 0.587 * halved[:, 1] + 0.114 * halved[:, 2]
    return Stream("", grey, (records[:, 0] == _CIFAR_DOG).astype(np.int64), ("automobile", "dog"), note=note)


def rotated_mnist(images: bytes, labels: bytes) -> Stream:
    """Digits 0 and 1 of the training set, each turned by a fixed random angle, 16 by 16."""
    from PIL import Image

    digits = np.frombuffer(labels, dtype=np.uint8, offset=8)
    pictures = np.frombuffer(images, dtype=np.uint8, offset=16).reshape(-1, 28, 28)[digits < 2]
    angles = np.random.default_rng(0).uniform(0, 360, len(pictures))
    smooth = Image.Resampling.BILINEAR
    turned = [
        Image.fromarray(p).rotate(a, smooth).resize((16, 16), smooth) for p, a in zip(pictures, angles, strict=True)
    ]
    X = np.array([np.asarray(picture).ravel() for picture in turned], dtype=float)
    note = "Stand-in: MNIST's training digits rotated here, as the paper's file is unknown."
    return Stream("", X, digits[digits < 2].astype(np.int64), ("0", "1"), note=note)


def _cifar_batches(archive: bytes) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        batches = {m.name: file.read() for m in tar if m.name.endswith(".bin") and (file := tar.extractfile(m))}
    return b"".join(batches[name] for name in sorted(batches))  # data_batch_1..5, then test_batch


def _numbers(content: bytes, delimiter: str | None = None) -> Array:
    return np.loadtxt(io.BytesIO(content), delimiter=delimiter, ndmin=2)


def _arff_numbers(content: bytes, columns: int) -> Array:
    rows = content[content.lower().index(b"@data") + len(b"@data") :].strip().replace(b"?", b"nan")
    return np.loadtxt(io.BytesIO(rows), delimiter=",", comments="%", usecols=range(columns), ndmin=2)


def _stream(X: Array, labels: Array, keep: Sequence[int] | None = None) -> Stream:
    if len(X) != len(labels):
        raise UserError(f"The data have {len(X):,} rows but {len(labels):,} labels. Download both files again.")
    rows = slice(None) if keep is None else np.isin(labels, keep)
    classes, y = np.unique(labels[rows].astype(int), return_inverse=True)
    return Stream("", X[rows], y, tuple(str(name) for name in classes))
