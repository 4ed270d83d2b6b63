"""Upgrading a model of format 1, which was one pickle of the whole object, to the state of today's format."""

import io
import pickle
import platform
import re
from collections import namedtuple
from types import CodeType
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.durations import seconds_of
from driftstudy.evaluation.decisions import Decider
from driftstudy.model.guards import LabelFlow, Pace
from driftstudy.model.live import Model
from driftstudy.model.pending import Pending
from driftstudy.model.register import NO_CONTENT, UNKNOWN, Marks, Register, keys_of, marks_of
from driftstudy.model.samples import Journal, Samples
from driftstudy.model.steps import LiveRun
from driftstudy.model.storage import OtherPython
from driftstudy.streams import preprocessing, target_encoding
from driftstudy.streams.clock import Timing
from driftstudy.streams.io.columns import Dialect
from driftstudy.streams.io.schema import Feature, FittedSchema
from driftstudy.streams.io.values import Levels

# The schema of a model that was saved in format 1, which pickled the reader of that time.


def schema_from_released(reader: Any) -> FittedSchema:
    """`reader` and the objects in it are stand-ins that hold the pickled attributes. Labels stay text."""
    coding, features = reader._coding, []
    for (name, known), place in zip(reader._features.items(), coding._places, strict=True):
        if known is None:
            features.append(Feature(name))
            continue
        if place.width:
            indicators = coding.names[place.start : place.start + place.levels]
            names = [indicator.removeprefix(f"{name}=") for indicator in indicators]
        else:  # Of a large category's levels, only what their spellings mean was kept.
            names = [detail or str(meaning) for meaning, detail in sorted(known.numbering, key=known.numbering.get)]
        features.append(Feature(name, place.width, _levels(names, known)))
    return FittedSchema(
        features,
        _levels(reader._class_names, reader._classes),
        reader._target,
        time=reader._time,
        arrival=reader._arrival,
        index=reader._index,
        dated=reader._dated,
        time_formats=dict(reader._time_formats),
        dialect=Dialect(reader._decimal),
        missing=reader._missing,
        layout=dict(reader._layout),
    )


def _levels(names: list[str], known: Any) -> Levels:
    return Levels(tuple(names), known.categories.numeric, known.categories.exact)


_PREPARATION = ("Preparation", "Imputation", "NoScaling", "StandardScaling", "RobustScaling", "_Column")
_SAME_ATTRIBUTES = {
    **{name: getattr(preprocessing, name) for name in _PREPARATION},
    **{name: getattr(target_encoding, name) for name in ("CategoryCoding", "Counts")},
    "OpenStep": namedtuple("OpenStep", ["first", "X", "codes", "y"]),
}
_BYTECODE = 6  # Its position among the arguments of `CodeType`.


def versions_in(data: bytes) -> dict[str, str]:
    """That format recorded none, but scikit-learn writes its own into its pickles."""
    found = re.search(rb"_sklearn_version\x94\x8c.([\w.]+)", data, re.DOTALL)
    return {"scikit-learn": found[1].decode()} if found else {}


def upgraded(data: bytes) -> tuple[dict[str, Any], Any]:
    old = _Unpickler(io.BytesIO(data)).load()
    schema, history, clock = schema_from_released(old._reader), old._samples.training, old._clock
    n_classes = len(old.classes)
    run = LiveRun(
        method=old.method,
        learner=old.learner,
        preparation=old._preparation,
        decider=Decider("own", n_classes, history.positive),
        pending=_pending(old),
        samples=Samples.from_released(history, old._samples.latest),
        journal=Journal.empty(),
        dated=history.dated,
        arrivals_given=schema.arrival is not None,
        rows=clock.rows,
        step_times=clock.step.astype(float),
        open=old._open is not None,
    )
    pace = None if history.times is None else Pace.of(history.times, history.dated)
    return Model(schema, run, _register(old), pace, _flow(old))._state(), old.learner


def _pending(old: Any) -> Pending:
    """The rows that waited, and those of an open step that had their labels."""
    mature, now = old._clock.mature, old._clock.time
    n_codes = len(old._preparation._codings)
    n_features = old._samples.training.X.shape[1] + n_codes * (1 + len(old.classes))
    pending = Pending.empty(old._pending.limit, Timing(mature=mature), n_features, n_codes)
    rows = {}
    for entry in old._pending._waiting.values():
        time = entry.mature - seconds_of(mature) if isinstance(mature, str) else now
        rows[entry.row] = entry.prepared, entry.codes, time, entry.label, entry.arrival, UNLABELLED, False
    if old._open:
        for row, (X, codes, label) in enumerate(zip(*old._open[1:], strict=True), old._open.first):
            rows.setdefault(row, (X, codes, now, label, -np.inf, label, label == UNLABELLED))
    for row in sorted(rows):
        values = zip(("X", "codes", "time", "label", "arrival", "told", "forgotten"), rows[row], strict=True)
        pending.kept.append(1, row=row, withheld=False, **dict(values))
    return pending


def _register(old: Any) -> Register:
    """Of rows that had their labels, only the identifiers were kept."""
    history, answered, waiting = old._samples.training, old._pending._answered, old._pending._waiting.values()
    indexed, count = old.index is not None, len(history.y)
    codes = np.empty((count, 0)) if history.codes is None else history.codes
    sample = marks_of(pd.RangeIndex(count), history.X, codes, history.times, indexed)
    register = Register.like(sample.contents, indexed, history.times is not None)
    keys = keys_of(pd.Index([*answered, *(entry.key for entry in waiting)]))
    rows = np.array([*(UNKNOWN for _ in answered), *(entry.row for entry in waiting)])
    y = np.array([*answered.values(), *(entry.label for entry in waiting)])
    register.add(Marks(keys, np.full_like(keys, NO_CONTENT)), rows, np.full(len(rows), old._clock.time), y)
    if old._pending.forgotten:
        register.horizon = float(old._clock.step[0])
    return register


def _flow(old: Any) -> LabelFlow:
    """The labels so far, as the sample of the history suggests."""
    y, n_classes, rows = old._samples.training.y, len(old.classes), old._clock.rows
    usual = np.bincount(y[y != UNLABELLED], minlength=n_classes) * rows // len(y)
    return LabelFlow(usual.tolist(), [0] * n_classes, rows)


class _Attributes:
    """Stands for one of that release's classes, and takes its attributes."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith(("driftstudy.model.", "driftstudy.streams.")):
            return _SAME_ATTRIBUTES.get(name, _Attributes)
        found = super().find_class(module, name)
        if module.startswith("cloudpickle") and name == "_builtin_type":
            return lambda kind: _checked_code if kind == "CodeType" else found(kind)
        return found


def _checked_code(*arguments: Any) -> CodeType:
    """The user's code was stored as bytecode, which another Python would run as nonsense.

    Each Python starts a function with its own opcode, or leaves its own room after the commonest instructions.
    """
    own, stored = _room_after(_probe.__code__.co_code), _room_after(arguments[_BYTECODE])
    if _probe.__code__.co_code[0] not in stored or any(
        stored.get(opcode, room) != room for opcode, room in own.items()
    ):
        raise OtherPython(
            f"its learner's code is the bytecode of a Python other than this {platform.python_version()}. "
            "Load it under the Python that saved it, with the learner's file where it was, and save it again."
        )
    return CodeType(*arguments)


def _probe() -> Any:
    return np.nan


def _room_after(bytecode: bytes) -> dict[int, int]:
    """For each opcode, the empty slots that follow it."""
    return {run[0]: len(run) - 1 for run in re.findall(rb"[^\0]\0*", bytecode[::2])}
