"""A trained model, which goes on as a study's run would: each call of `learn` is one step."""

import copy
import warnings
from collections.abc import Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.drift.findings import Diagnosis
from driftstudy.evaluation.driver import Step, StepDriver, checked_codes, checked_probabilities
from driftstudy.evaluation.task import guarded
from driftstudy.methods.adapters.base import Adapter
from driftstudy.methods.learner import whole
from driftstudy.model.clock import Clock
from driftstudy.model.files import read_model, write_model
from driftstudy.model.handover import Labelled, OpenStep, hand_over
from driftstudy.model.pending import Pending, Waiting
from driftstudy.model.samples import Samples
from driftstudy.streams.active import most_wanted
from driftstudy.streams.io.features import DataWarning
from driftstudy.streams.io.further import FurtherReader, Rows
from driftstudy.streams.io.label_files import key_texts
from driftstudy.streams.preprocessing import Preparation


@dataclass(eq=False, repr=False)
class Model:
    """Made by `train`. Rows are a DataFrame, files, or one row as a dict, with the history's columns in any order.

    Rows that are refused, with a `UserError`, leave the model as it was.

    Attributes:
        method: The method's name.
        classes: The names of the classes, as text.
        target: The label column.
        index: The column that identifies rows, if their own index does not.
        learner: The method's own object.
    """

    method: str
    classes: tuple[str, ...]
    target: str
    index: str | None
    learner: Any
    _reader: FurtherReader
    _preparation: Preparation
    _clock: Clock
    _pending: Pending
    _samples: Samples
    _open: OpenStep | None = None
    _ahead: tuple[list[int], Any, Preparation] | None = None  # Copies that have been taught the labels of these rows.

    def __repr__(self) -> str:
        return f"<Model: {self.method} for {self.target!r}, after {self.rows:,} rows, of which {self.pending:,} wait>"

    @property
    def rows(self) -> int:
        """How many it has had, those of its history included."""
        return self._clock.rows

    @property
    def pending(self) -> int:
        """How many rows it remembers whose labels it has yet to learn."""
        return len(self._pending)

    def predict(self, frame: Any) -> pd.Series:
        """A class name for each row, on the frame's index. It changes nothing."""
        rows = self._reader.rows(frame, to_learn=False)
        codes = self._rehearse(rows)[2] if len(rows.y) else rows.y
        names = np.array(self.classes, dtype=object)[codes[np.argsort(rows.order)]]
        return pd.Series(names, rows.index, name=self.target)

    def predict_proba(self, frame: Any) -> pd.DataFrame:
        """A column for each class, on the frame's index. It changes nothing."""
        if not hasattr(self.learner, "predict_proba"):
            raise UserError(f"The method {self.method!r} gives no probabilities. Use `predict`, or another method.")
        rows, probabilities = self._reader.rows(frame, to_learn=False), np.empty((0, len(self.classes)))
        if len(rows.y):
            learner, X, _ = self._rehearse(rows)
            with self._guarded():
                answer = np.array(learner.predict_proba(X), dtype=np.float64)
                probabilities = checked_probabilities([answer], [len(X)], len(self.classes))
        return pd.DataFrame(probabilities[np.argsort(rows.order)], rows.index, list(self.classes))

    def learn(self, frame: Any) -> None:
        """Take the next rows, with their labels where the frame has them. The other rows wait for `reveal`."""
        rows = self._reader.rows(frame, to_learn=True)
        if not (count := len(rows.y)):
            return
        self._teach(self._due(rows))
        preparation, times = copy.deepcopy(self._preparation), self._clock.times_of(rows.times, count)
        X, clock = preparation.step(rows.X, rows.codes), self._clock.after(times)
        arrivals = np.full(count, -np.inf) if rows.arrivals is None else rows.arrivals
        maturities = self._clock.maturities(times)
        y = np.where(clock.has_reached(arrivals, maturities), rows.y, UNLABELLED)
        step, stays_open = OpenStep(self.rows, X, rows.codes, y), (y != rows.y).any()
        with self._guarded():
            self._predict(self.learner, X, rows)
            if not stays_open:
                hand_over(step, [], self.learner, preparation)
        caveat = "" if preparation.caveat == self._preparation.caveat else preparation.caveat
        self._reader.keep_levels(rows)
        self._samples.add(self.rows + np.arange(count), rows.X, y, times, rows.codes)
        self._open, self._preparation, self._clock = step if stays_open else None, preparation, clock
        self._remember(rows, step.first, X, y, arrivals, maturities)
        if caveat:
            warnings.warn(f"The model's {caveat}.", DataWarning, stacklevel=2)

    def reveal(self, labels: Any) -> None:
        """Late labels: a Series on the index of rows that `train` or `learn` has had, or a table of them."""
        index, y = self._reader.labels(labels)
        given = [(key, label) for key, label in zip(self._keys(index), y.tolist(), strict=True) if label != UNLABELLED]
        matched = self._pending.match(given)
        now = self._clock.time
        ripe = self._clock.has_reached(np.array(now), np.array([entry.mature for entry, _ in matched]))
        if ripe.any():
            self._teach([pair for pair, due in zip(matched, ripe, strict=True) if due])
        for (entry, label), due in zip(matched, ripe, strict=True):
            if not due:
                self._pending.hold(entry, label, now)

    def ask(self, frame: Any, n: int) -> pd.Index:
        """The index of the `n` rows to send for labelling. It changes nothing.

        They are drawn at random, favouring those whose labels are most wanted, as under the labelling `active`.
        """
        if not (hasattr(self.learner, "ask") or hasattr(self.learner, "predict_proba")):
            raise UserError(f"The method {self.method!r} gives no probabilities, so it cannot choose its labels.")
        n, rows = whole("n", n, 0, 10**9), self._reader.rows(frame, to_learn=False)
        if not len(rows.y):
            return rows.index
        learner, X, _ = self._rehearse(rows)
        with self._guarded():
            driver = StepDriver(learner)
            wants, _ = driver.utilities(X, driver.predict(Step(X), True)[1], len(self.classes))
        return rows.index[rows.order[most_wanted(wants, n, self.rows)]]

    def drift(self, frame: Any = None) -> Diagnosis:
        """Compare `frame`, or else the latest rows that `learn` has had, with the history. It needs no labels."""
        from driftstudy.drift.two_samples import compare

        latest = self._samples.latest
        if frame is not None:
            rows = self._reader.rows(frame, to_learn=False)
            numbers, codes = self.rows + np.arange(len(rows.y)), None if latest.codes is None else rows.codes
            latest = replace(latest, X=rows.X, y=rows.y, times=rows.times, codes=codes, file_rows=numbers)
        return compare(self._samples.training, latest)

    def save(self, path: str | PathLike[str]) -> None:
        """The file holds rows of your data, and code that runs when it is loaded."""
        self._ahead = None
        write_model(self, Path(path))

    def _rehearse(self, rows: Rows) -> tuple[Any, Array, Array]:
        """A copy of the learner that has just predicted these rows, the rows as it saw them, and its answer."""
        learner, preparation = self._caught_up(self._due(rows))
        X = copy.deepcopy(preparation).step(rows.X, rows.codes)
        with self._guarded():
            # `predict` may change a learner. A library's model is not changed by it, and may be costly to copy.
            learner = (copy.copy if isinstance(learner, Adapter) else copy.deepcopy)(learner)
            return learner, X, self._predict(learner, X, rows)

    def _caught_up(self, due: Labelled) -> tuple[Any, Preparation]:
        if not (due or self._open):
            return self.learner, self._preparation
        if not self._ahead or self._ahead[0] != [entry.row for entry, _ in due]:
            with self._guarded():
                copies = copy.deepcopy((self.learner, self._preparation))
                hand_over(self._open, due, *copies)
            self._ahead = [entry.row for entry, _ in due], *copies
        return self._ahead[1:]

    def _predict(self, learner: Any, X: Array, rows: Rows) -> Array:
        if self._samples.training.dated and hasattr(learner, "tell_times"):
            times = np.full(len(X), self._clock.time) if rows.times is None else rows.times
            learner.tell_times(self._clock.times_of(times, len(X)))
        return checked_codes([np.array(learner.predict(X.copy()))], [len(X)], len(self.classes)).astype(np.int64)

    def _remember(self, rows: Rows, first: int, X: Array, learnt: Array, arrivals: Array, maturities: Array) -> None:
        keys, answered = self._keys(rows.index[rows.order]), learnt != UNLABELLED
        waiting = (
            Waiting(keys[i], first + i, X[i].copy(), rows.codes[i].copy(), int(rows.y[i]), arrivals[i], maturities[i])
            for i in np.flatnonzero(~answered).tolist()
        )
        self._pending.add(waiting, ((keys[i], int(learnt[i])) for i in np.flatnonzero(answered).tolist()))

    def _due(self, rows: Rows) -> Labelled:
        """The held labels that come before these rows. Only the next row's time can tell which those are."""
        held = sorted(self._pending.held(), key=lambda entry: entry.row)
        arrivals, maturities = np.array([entry.arrival for entry in held]), np.array([entry.mature for entry in held])
        at = self._clock.handover_rows(arrivals, maturities, -np.inf if rows.times is None else rows.times[0])
        return [(held[i], held[i].label) for i in np.argsort(at, kind="stable")[: np.isfinite(at).sum()]]

    def _teach(self, late: Labelled) -> None:
        with self._guarded():
            hand_over(self._open, late, self.learner, self._preparation)
        self._ahead = self._open = None
        if late:
            self._samples.reveal(np.array([entry.row for entry, _ in late]), np.array([label for _, label in late]))
        for entry, label in late:
            self._pending.settle(entry, label)

    def _keys(self, index: pd.Index) -> list[Hashable]:
        """A column of identifiers is text in a file and may be numbers in a frame, so it is matched as text."""
        return list(key_texts(pd.Series(index.to_flat_index())) if self.index else index)

    def _guarded(self) -> AbstractContextManager[None]:
        return guarded(self.method, type(self.learner), f"after {self.rows:,} rows")


def load(path: str | PathLike[str]) -> Model:
    """A model that `Model.save` wrote. Loading runs code from the file, so load only a file that you trust."""
    model: Model = read_model(Path(path))
    return model
