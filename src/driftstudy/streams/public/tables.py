"""Loaders of benchmark streams with categories or times, which are read as a user's table would be."""

import io
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from driftstudy.streams.io.history import read_history
from driftstudy.streams.public.parsing import arff_frame, unzipped
from driftstudy.streams.stream import Stream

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
