"""The record of what one learner did on one task, and its file. Every score derives from it."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import IO

import numpy as np

from driftstudy.base.array_files import array_writer, as_array
from driftstudy.base.arrays import Array
from driftstudy.streams.clock import NEVER, Tellings


@dataclass
class Run:
    """Arrays have an entry for each row of the stream, and are empty if the learner declined.

    Attributes:
        bounds: Step s held the rows bounds[s]:bounds[s + 1].
        reveal_at: Each label was revealed after the step that holds this row, if there is one.
        initial_rows: The rows of the unscored initial step, or 0.
        probabilities: A column for each class, or None for the reason in `no_probabilities`.
        seconds: CPU time inside the learner's methods, without compiling.
        model_bytes: The size of the learner's pickle at the end, if it has one.
        first_batch: The learner's fitted labels for the initial step, if it offers them.
        told, corrected_at: As in the run's `Schedule`.
        alarms: The rows at which the learner signalled a drift, if it has `alarms`.
    """

    predictions: Array
    bounds: Array
    reveal_at: Array
    initial_rows: int = 0
    probabilities: Array | None = None
    no_probabilities: str = ""
    seconds: float = 0.0
    model_bytes: int | None = None
    first_batch: Array | None = None
    trace: dict[str, Array] = field(default_factory=dict)
    declined: str = ""
    caveat: str = ""
    told: Array | None = None
    corrected_at: Array | None = None
    alarms: Array | None = None

    def tellings(self, y: Array) -> Tellings:
        """The labels that the learner got, on the stream whose truth is `y`."""
        return Tellings.before(len(y), y, self.reveal_at, self.told, self.corrected_at)

    def add_caveat(self, text: str) -> None:
        if text:
            self.caveat = "; ".join(part.rstrip(".") for part in (self.caveat, text) if part)


def pack_probabilities(probabilities: Array) -> Array:
    """Single precision. Of two classes only the less likely is kept, negated for class 0, so both tails stay exact."""
    if probabilities.shape[1] != 2:
        return probabilities.astype(np.float32)
    first, second = probabilities.T
    return np.where(first < second, -np.abs(first), np.abs(second)).astype(np.float32)


def unpack_probabilities(packed: Array) -> Array:
    if packed.ndim == 2:
        return packed.astype(np.float64)
    smaller, is_first = np.abs(packed.astype(np.float64)), np.signbit(packed)
    return np.column_stack([np.where(is_first, smaller, 1 - smaller), np.where(is_first, 1 - smaller, smaller)])


RUN_FORMAT = 1
_OPTIONAL_ARRAYS = ("first_batch", "told", "corrected_at", "alarms")
_ARRAYS = ("predictions", "bounds", "reveal_at", "probabilities", "trace", *_OPTIONAL_ARRAYS)


def save_run(path: Path, run: Run) -> None:
    """Step sizes and waits are stored in place of row numbers, and floats a byte at a time, as those compress."""
    facts = {field.name: getattr(run, field.name) for field in fields(run) if field.name not in _ARRAYS}
    with array_writer(path) as write:
        write("facts", as_array({"format": RUN_FORMAT, "run": facts, "traces": list(run.trace)}))
        write("predictions", run.predictions)
        write("steps", np.diff(run.bounds, prepend=0).astype(np.int32))
        write("waits", np.where(run.reveal_at >= NEVER, NEVER, run.reveal_at - np.arange(len(run.reveal_at))))
        if run.probabilities is not None:
            write("probabilities", _byte_planes(pack_probabilities(run.probabilities)))
        for name in _OPTIONAL_ARRAYS:
            if getattr(run, name) is not None:
                write(name, getattr(run, name))
        for position, values in enumerate(run.trace.values()):
            write(f"trace{position}", values)


def load_run(file: Path | IO[bytes]) -> Run:
    with np.load(file) as stored:
        facts, waits, planes = json.loads(stored["facts"].item()), stored["waits"], stored.get("probabilities")
        return Run(
            predictions=stored["predictions"],
            bounds=np.cumsum(stored["steps"], dtype=np.int64),
            reveal_at=np.where(waits == NEVER, NEVER, waits + np.arange(len(waits))),
            probabilities=None if planes is None else unpack_probabilities(_from_byte_planes(planes)),
            trace={name: stored[f"trace{position}"] for position, name in enumerate(facts["traces"])},
            **{name: stored.get(name) for name in _OPTIONAL_ARRAYS},
            **facts["run"],
        )


def _byte_planes(values: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(values.astype("<f4")[..., None].view(np.uint8), -1, 0))


def _from_byte_planes(planes: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(planes, 0, -1)).view("<f4")[..., 0]
