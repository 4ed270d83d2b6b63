"""Commits of software projects, labelled by whether they brought a defect (Cabral and others 2019)."""

from dataclasses import replace

import pandas as pd

from driftstudy.streams.public.parsing import arff_frame
from driftstudy.streams.public.tables import table_stream
from driftstudy.streams.stream import Stream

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
