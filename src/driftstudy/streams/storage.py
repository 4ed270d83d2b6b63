"""All replicates of a stream in one file, which every method then reads."""

import json
from collections.abc import Iterable
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.array_files import array_writer, as_array
from driftstudy.streams.stream import ROW_ARRAYS, Column, Stream

FORMAT = 2  # Format 1 had no number, and kept only the first replicate's facts.


def save_replicates(path: Path, replicates: Iterable[Stream]) -> None:
    """An array that a replicate shares with the first is stored once."""
    with array_writer(path) as write:
        write("format", np.array(FORMAT))
        first = None
        for index, stream in enumerate(replicates):
            facts = {field.name: getattr(stream, field.name) for field in fields(stream)}
            for name in ROW_ARRAYS:
                if facts[name] is not None:
                    if first is None or facts[name] is not getattr(first, name):
                        write(f"{name}{index}", facts[name])
                    del facts[name]
            facts["described"] = [astuple(column) for column in stream.described]
            facts["logged"] = list(stream.logged)
            if first is None:  # Only files have logged columns, and their replicates share them.
                for position, probabilities in enumerate(stream.logged.values()):
                    write(f"logged{position}", probabilities)
            write(f"facts{index or ''}", as_array(facts))
            first = stream if first is None else first


def load_replicate(path: Path, replicate: int) -> Stream:
    """A replicate that was not stored is the first."""
    with np.load(path) as stored:
        text = stored[f"facts{replicate}" if f"facts{replicate}" in stored else "facts"].item()
        facts = {key: _tuples(value) for key, value in json.loads(text).items()}
        for name in ROW_ARRAYS:
            if key := next((key for key in (f"{name}{replicate}", f"{name}0") if key in stored), None):
                facts.setdefault(name, stored[key])
        facts["logged"] = {name: stored[f"logged{position}"] for position, name in enumerate(facts.get("logged", ()))}
    facts["described"] = tuple(Column(*column) for column in facts.get("described", ()))
    return Stream(**facts)


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
