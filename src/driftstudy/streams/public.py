"""From the files of a catalogue entry to its stream."""

import hashlib
import io
import re
import tarfile
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from driftstudy.base.arrays import Array
from driftstudy.base.errors import UserError
from driftstudy.streams.downloads import PublicFile
from driftstudy.streams.io.arff import read_arff
from driftstudy.streams.io.history import read_history
from driftstudy.streams.io.values import plain_numbers
from driftstudy.streams.stream import Stream

# From the files of a catalogue entry to its stream.


def public_stream(loader: str, files: Sequence[Mapping[str, Any]], **options: Any) -> Stream:
    """`loader` names a function below. It gets the bytes of each file, then the options."""
    contents = {file["name"]: PublicFile(**file).read() for file in files}
    stream = globals()[loader](*contents.values(), **options)
    return replace(stream, checksums={name: hashlib.sha256(data).hexdigest() for name, data in contents.items()})


# The plain formats of public files. Their bytes are pinned, so nothing needs to be detected.


def unzipped(archive: bytes, member: str | None = None) -> bytes:
    """By default the largest member."""
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        return files.read(member or max(files.infolist(), key=lambda info: info.file_size))


def numbers(content: bytes, delimiter: str | None = None) -> Array:
    return np.loadtxt(io.BytesIO(content), delimiter=delimiter, ndmin=2)


def arff_frame(content: bytes) -> pd.DataFrame:
    """Columns of numbers wherever every value is one, and else of text, whatever the header declares."""
    table, columns = read_arff([content.replace(b"\r\n", b"\n")], strict=False), []
    for cells in table.columns:
        values = plain_numbers(pa.array(cells.array))
        columns.append(cells if values is None else pd.Series(values))
    return pd.concat(columns, axis="columns", keys=table.names)


def arff_numbers(content: bytes) -> Array:
    return np.ascontiguousarray(arff_frame(content), dtype=float)


def labelled(X: Array, labels: Array, keep: Sequence[int] | None = None) -> Stream:
    """A stream whose labels are whole numbers; with `keep`, only the rows of those classes."""
    if len(X) != len(labels):
        raise UserError(f"The data have {len(X):,} rows but {len(labels):,} labels. Download both files again.")
    rows = slice(None) if keep is None else np.isin(labels, keep)
    classes, y = np.unique(labels[rows].astype(int), return_inverse=True)
    return Stream("", X[rows], y, tuple(str(name) for name in classes))


# Loaders of the streams of the OSNN and LEVEL_IW papers.

_CIFAR_RECORD = 3073
_CIFAR_AUTOMOBILE, _CIFAR_DOG = 1, 5


def labelled_text(content: bytes) -> Stream:
    """Souza's archive: comma-separated, with the label last."""
    table = numbers(content, ",")
    return labelled(table[:, :-1], table[:, -1])


def elec(content: bytes) -> Stream:
    table = np.delete(numbers(content, ","), [167, 216, 2956], axis=0)  # These rows had a missing value.
    features = ("day", "period", "nswprice", "nswdemand", "vicprice", "vicdemand", "transfer")
    return Stream("", table[:, :-1], table[:, -1].astype(np.int64), ("DOWN", "UP"), features)


def noaa(data: bytes, labels: bytes) -> Stream:
    return Stream("", numbers(data, ","), numbers(labels)[:, 0].astype(np.int64), ("no rain", "rain"))


def power_supply(content: bytes, day_starts: int = 6) -> Stream:
    """Twelve hours of day against twelve of night. The paper does not give the hours."""
    table = arff_numbers(content)
    day = (table[:, 2] - day_starts) % 24 < 12
    return Stream("", table[:, :2], day.astype(np.int64), ("night", "day"))


def sensor(content: bytes) -> Stream:
    table = arff_numbers(content)
    return labelled(table[:, :5], table[:, 5], keep=(29, 31))


def outdoor(data: bytes, labels: bytes) -> Stream:
    return labelled(numbers(data), numbers(labels)[:, 0], keep=(0, 19))


def rialto(data: bytes, labels: bytes | None = None) -> Stream:
    """From the authors' two files, or from one zipped ARFF file."""
    if labels is not None:
        return labelled(numbers(data), numbers(labels)[:, 0], keep=(0, 4))
    table = arff_numbers(unzipped(data))
    return labelled(table[:, :-1], table[:, -1], keep=(0, 4))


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


# Loaders of benchmark streams whose columns are all numbers.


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


def elec_full(content: bytes) -> Stream:
    frame = arff_frame(content)
    X, y = frame.iloc[:, :-1].to_numpy(dtype=float), (frame.iloc[:, -1] == "UP").to_numpy(dtype=np.int64)
    return Stream("", X, y, ("DOWN", "UP"), tuple(frame.columns[:-1]))


def outdoor_full(data: bytes, labels: bytes) -> Stream:
    return labelled(numbers(data), numbers(labels)[:, 0])


# Loaders of benchmark streams with categories or times, which are read as a user's table would be.

_LATE_MINUTES = 15


def table_stream(source: pd.DataFrame | Path, **keys: Any) -> Stream:
    """The reader's advice is for the owner of a file, so it is not shown. Published labels are complete."""
    return replace(read_history(source, **keys).stream(""), file_rows=None, score_until=None, too_young=0)


def zipped_table(archive: bytes, published: list[int], **keys: Any) -> Stream:
    """A zipped table in any format, with the label last. `published` is its number of rows and of classes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(unzipped(archive))
        stream = table_stream(path, **keys)
    if [len(stream), len(stream.classes)] == published:
        return stream
    note = f"This copy has {len(stream):,} rows and {len(stream.classes)} classes, "
    return replace(stream, note=note + f"where the published stream has {published[0]:,} and {published[1]}.")


def occupancy(*files: bytes) -> Stream:
    """Each line opens with a row name that the header leaves out, and that pandas therefore takes as the index."""
    frame = pd.concat([pd.read_csv(io.BytesIO(file)) for file in files], ignore_index=True)
    return table_stream(frame.assign(date=pd.to_datetime(frame["date"])), time="date")


def bank_marketing(archive: bytes) -> Stream:
    """A call's duration is known only once its outcome is."""
    content = unzipped(archive, "bank-additional/bank-additional-full.csv")
    return table_stream(pd.read_csv(io.BytesIO(content), sep=";").drop(columns="duration"))


def airlines_2007(content: bytes, **keys: Any) -> Stream:
    """Only what is known before departure, for flights that arrived. Late is 15 minutes or more."""
    flights = arff_frame(content).dropna(subset="ArrDelay")
    flights["late"] = (flights.pop("ArrDelay") >= _LATE_MINUTES).astype(int)
    known = flights.drop(columns=["Year", "Month", "DayofMonth", "ActualElapsedTime", "Diverted"])
    stream = table_stream(known, nominal=["DayofWeek", "UniqueCarrier", "Origin", "Dest"], **keys)
    return replace(stream, note="This is not MOA's Airlines: it has the flights of 1 to 3 January 2007.")


# Commits of software projects, labelled by whether they brought a defect (Cabral and others 2019).

CLEAN_AFTER = pd.Timedelta(days=90)
_ANNOUNCEMENT = 3  # The `commit_type` of a row that repeats a commit's features when its defect is found.
_NOTE = (
    "Each label arrives once, and is true. In the source paper, a defect that is found after 90 days is first "
    "reported as clean."
)


def commits(content: bytes) -> Stream:
    *earlier, last = content.rstrip().rsplit(b"\n", 2)
    if last.count(b",") < earlier[-1].count(b","):  # Most files end mid-line.
        content = b"\n".join(earlier)
    table = arff_frame(content)
    features = list(table.columns[:-3])
    table["fix"] = (table["fix"] == "True").astype(int)
    table["contains_bug"] = (table["contains_bug"] == "True").astype(bool)
    table["time"] = pd.to_datetime(table["author_date_unix_timestamp"], unit="s")
    made = table[table["commit_type"] != _ANNOUNCEMENT]
    found = _discoveries(table, features).reindex(made.index)
    frame = made[[*features, "time"]].assign(
        arrival=found.where(made["contains_bug"], made["time"] + CLEAN_AFTER),
        label=made["contains_bug"].map({False: "clean", True: "defect"}),
    )
    return replace(table_stream(frame, time="time", arrival="arrival"), note=_NOTE)


def _discoveries(table: pd.DataFrame, features: list[str]) -> pd.Series:
    """When each defect was announced. An announcement belongs to the earliest open defect with the same features."""
    open_defects: dict[tuple[float, ...], list[int]] = {}
    announced = {}
    defects = table[table["contains_bug"]]
    for row, kind, time, *values in defects[["commit_type", "time", *features]].itertuples(name=None):
        alike = open_defects.setdefault(tuple(values), [])
        if kind != _ANNOUNCEMENT:
            alike.append(row)
        elif alike:
            announced[alike.pop(0)] = time
    return pd.Series(announced, dtype=table["time"].dtype)
