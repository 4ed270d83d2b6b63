"""A trained model as its users meet it: raw rows in, classes out, and nothing taken twice or for the wrong row."""

import copy
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import DataWarning, UserError
from driftstudy.methods.learner import whole
from driftstudy.model.guards import FEW_ROWS, LabelFlow, Pace
from driftstudy.model.register import UNKNOWN, Register, is_positional, listed, marks_of
from driftstudy.model.steps import LiveRun, NewLabels, NewRows
from driftstudy.model.storage import Revisions, State, read_model, write_model
from driftstudy.streams.active import most_wanted
from driftstudy.streams.io.schema import FittedSchema, Rows

if TYPE_CHECKING:
    from driftstudy.drift.findings import Diagnosis
    from driftstudy.evaluation.performance import Performance


class Intake(NamedTuple):
    """What a call added: the `rows` and the `labels` that were new. Those `set_aside` are named in a warning."""

    rows: int = 0
    labels: int = 0
    set_aside: int = 0


@dataclass(eq=False, repr=False)
class Model:
    """Made by `train`. Rows are a DataFrame, files, or one row as a dict, with the history's columns in any order.

    A few bad rows are set aside, and named in a warning. A frame that is refused, with a `UserError`, leaves the
    model as it was.

    >>> import driftstudy
    >>> history = pd.DataFrame({"id": range(100), "load": [0.2, 0.9] * 50, "fault": [False, True] * 50})
    >>> model = driftstudy.train(history, "htnb", target="fault", index="id")
    >>> model.predict({"load": 0.9}).tolist()
    [True]
    >>> model.learn({"id": 100, "load": 0.9})
    Intake(rows=1, labels=0, set_aside=0)
    >>> model.reveal({100: True}).labels, model.reveal({100: True}).labels
    (1, 0)
    """

    _schema: FittedSchema
    _run: LiveRun
    _register: Register
    _pace: Pace | None
    _flow: LabelFlow
    _revisions: Revisions = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Model: {self.method} for {self.target!r}, after {self.rows:,} rows, of which {self.pending:,} wait>"

    @property
    def method(self) -> str:
        """The method's name."""
        return self._run.method

    @property
    def learner(self) -> Any:
        """The method's own object."""
        return self._run.learner

    @property
    def classes(self) -> tuple[Any, ...]:
        """The classes, in the type that the history's labels had."""
        return tuple(self._schema.decode(np.arange(len(self._schema.classes))).tolist())

    @property
    def target(self) -> str:
        """The label column."""
        return self._schema.target

    @property
    def index(self) -> str | None:
        """The column that identifies rows, if their own index does not."""
        return self._schema.index

    @property
    def rows(self) -> int:
        """How many it has had, those of its history included."""
        return self._run.rows

    @property
    def pending(self) -> int:
        """How many rows it remembers whose labels it has yet to learn."""
        return len(self._run.pending)

    def predict(self, frame: Any) -> pd.Series:
        """A class for each row, on the frame's index, or a gap for a row that is set aside. It changes nothing."""
        rows = self._read(frame)
        return pd.Series(self._answers(rows, probabilities=False)[0], rows.index, name=self.target)

    def predict_proba(self, frame: Any) -> pd.DataFrame:
        """A column for each class, on the frame's index. It changes nothing."""
        if not hasattr(self.learner, "predict_proba"):
            raise UserError(f"The method {self.method!r} gives no probabilities. Use `predict`, or another method.")
        rows = self._read(frame)
        return pd.DataFrame(self._answers(rows, probabilities=True, decide=False)[1], rows.index, list(self.classes))

    def predictions(self, frame: Any) -> pd.DataFrame:
        """Each row's time, `prediction` and `p_CLASS` for each class, on the frame's index. It changes nothing."""
        schema, rows, has_probabilities = self._schema, self._read(frame), hasattr(self.learner, "predict_proba")
        classes, probabilities = self._answers(rows, has_probabilities)
        table = pd.DataFrame({"prediction": classes}, rows.index)
        if has_probabilities:
            table[[f"p_{name}" for name in schema.classes]] = probabilities
        if rows.times is not None and schema.time != schema.index:
            times = _as_given(rows, rows.times, np.nan)
            column = pd.to_datetime(times, unit="s").round("us") if schema.dated else times
            table.insert(0, schema.time, column, allow_duplicates=True)
        return table

    def learn(self, frame: Any, resume: bool = False) -> Intake:
        """Takes the next rows as one step, with their labels where the frame has them. The others wait for `reveal`.

        Of a row that it has had before, it takes only a label that is new.

        Args:
            resume: The rows really do follow a pause of most of a year, or longer.
        """
        rows, register, run = self._schema.transform(frame, to_learn=True), self._register, self._run
        notes, ids = _notes_on(rows), rows.index[rows.order]
        marks = marks_of(ids, rows.X, rows.codes, rows.times, register.indexed)
        entries, firsts, clashes = register.recognise(marks, is_positional(rows.index))
        if clashes.any():
            notes.append(_clash_note(ids, clashes))
        new = (entries == UNKNOWN) & (firsts == np.arange(len(ids)))
        mistimed = np.zeros(len(ids), dtype=bool)
        if self._pace and rows.times is not None and new.any():
            mistimed = self._pace.mistimed(rows.times, ids, new, run.now, register.horizon, resume, notes)
        new &= ~mistimed
        if new.any():
            self._step(rows, new, notes)
            register.reserve(rows.index, marks, rows.order, entries, new)
            numbers = np.arange(run.rows - new.sum(), run.rows)
            entries[new] = register.add(marks.take(new), numbers, run.step_times, rows.y[new])
        entries = entries[firsts]
        taken, repeated = Intake(), (rows.y != UNLABELLED) & ~(new | clashes | mistimed[firsts])
        if repeated.any():
            arrivals = np.full(len(ids), np.nan) if rows.arrivals is None else rows.arrivals
            taken = self._receive(ids[repeated], entries[repeated], rows.y[repeated], arrivals[repeated], notes)
        register.forget_oldest(at_least=max(len(run.pending.kept), len(ids)))
        _warn(notes)
        set_aside = len(rows.set_aside) + int(np.sum(clashes | mistimed)) + taken.set_aside
        return Intake(int(new.sum()), taken.labels + int(np.sum(rows.y[new] != UNLABELLED)), set_aside)

    def reveal(self, labels: Any) -> Intake:
        """Takes late labels and corrections: a Series or a dict on the index of rows that it has had, or a table.

        A table may have the `arrival` column. Without it, the labels come now.
        """
        given = self._schema.transform_labels(labels)
        notes, ids, y = list(given.notes), given.index, given.y
        has_index = isinstance(labels, pd.Series | pd.DataFrame)
        positional = is_positional(labels.index) if has_index else not isinstance(labels, Mapping)
        entries = self._register.find(ids, y, positional)
        known, arrivals = entries != UNKNOWN, np.full(len(y), np.nan)
        if not known.any() and len(y) > FEW_ROWS and self._register.horizon is None:
            raise UserError(
                f"All {len(y):,} labels are for rows that the model has not seen: {listed(ids)}. "
                "Give rows to `learn` before their labels to `reveal`, on the same index."
            )
        if not known.all():
            notes.append(f"Set aside the labels of {listed(ids[~known])}: the model knows of no such rows.")
        if given.arrivals is not None:
            arrivals = np.where(np.isinf(given.arrivals), np.nan, given.arrivals)
        taken = self._receive(ids[known], entries[known], y[known], arrivals[known], notes)
        _warn(notes)
        return taken._replace(set_aside=taken.set_aside + given.set_aside + int(np.sum(~known)))

    def ask(self, frame: Any, n: int) -> pd.Index:
        """The index of the `n` rows to send for labelling. It changes nothing.

        They are drawn at random, favouring those whose labels are most wanted, as under the labelling `active`.
        """
        if not (hasattr(self.learner, "ask") or hasattr(self.learner, "predict_proba")):
            raise UserError(f"The method {self.method!r} gives no probabilities, so it cannot choose its labels.")
        n, rows = whole("n", n, 0, 10**9), self._read(frame)
        if not len(rows.order):
            return rows.index[:0]
        return rows.index[rows.order[most_wanted(self._run.utilities(self._to_predict(rows)), n, self.rows)]]

    def drift(self, frame: Any = None) -> "Diagnosis":
        """Compares `frame`, or else the latest rows that `learn` has had, with the history. It needs no labels."""
        schema, later = self._schema, None
        if frame is not None:
            rows, schema = self._read(frame), copy.deepcopy(schema)
            schema.keep_levels(rows)
            later = self.rows + np.arange(len(rows.y)), rows.X, rows.y, rows.times, rows.codes
        return self._run.samples.drift(schema.columns, schema.classes, schema.dated, later)

    def performance(
        self, period: int | str | None = None, metric: str | None = None, limit: float | None = None
    ) -> "Performance":
        """How good its own predictions have been in each period, estimated from the labels that have come."""
        schema, run = self._schema, self._run
        return run.journal.performance(schema.classes, run.decider.positive, schema.dated, period, metric, limit)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model whole or not at all. The file holds rows of your data, and code that runs on loading.

        It refuses to overwrite a file that is no model, or one that another writer has saved since this model did.
        """
        write_model(Path(path), self._state(), self.learner, self._revisions)

    def _state(self) -> State:
        return {
            "schema": self._schema.to_dict(),
            "run": self._run.state(),
            "register": self._register.state(),
            "pace": self._pace and vars(self._pace),
            "flow": vars(self._flow),
        }

    @classmethod
    def _from_state(cls, state: State, learner: Any) -> Self:
        schema, run = FittedSchema.from_dict(state["schema"]), LiveRun.from_state(state["run"], learner)
        pace = state["pace"] and Pace(**state["pace"])
        return cls(schema, run, Register.from_state(state["register"]), pace, LabelFlow(**state["flow"]))

    def _read(self, frame: Any) -> Rows:
        rows = self._schema.transform(frame)
        _warn(_notes_on(rows), stacklevel=4)
        return rows

    def _to_predict(self, rows: Rows) -> NewRows:
        """A mistimed row is predicted too, as of the last time that can be right."""
        times = rows.times
        if self._pace and times is not None and (plausible := self._pace.plausible(times, self._run.now)):
            times = np.minimum(times, times[plausible - 1])
        return NewRows(rows.X, rows.codes, times, rows.costs, rows.logged)

    def _answers(self, rows: Rows, probabilities: bool, decide: bool = True) -> tuple[Array, Array]:
        """The classes and the probabilities in the frame's own order. The latter are gaps unless asked for."""
        codes, beliefs = rows.y, None
        if len(rows.order):
            codes, beliefs = self._run.predict(self._to_predict(rows), probabilities, decide)
        if beliefs is None:
            beliefs = np.full((len(codes), len(self._schema.classes)), np.nan)
        return self._schema.decode(_as_given(rows, codes, UNLABELLED)), _as_given(rows, beliefs, np.nan)

    def _step(self, rows: Rows, new: Array, notes: list[str]) -> None:
        run, y, caveat = self._run, rows.y[new], self._run.preparation.caveat
        times, costs = (None if values is None else values[new] for values in (rows.times, rows.costs))
        logged = {name: values[new] for name, values in rows.logged.items()}
        arrivals = np.full(len(y), -np.inf) if rows.arrivals is None else rows.arrivals[new]
        labelled = np.flatnonzero(y != UNLABELLED)
        flow = self._flow_after(y[labelled], run.rows + labelled, run.rows + len(y), notes)
        labels = NewLabels(y, arrivals, (y != UNLABELLED) & flow.withholds)
        run.step(NewRows(rows.X[new], rows.codes[new], times, costs, logged), labels)
        self._schema.keep_levels(rows)
        self._follow(flow)
        if run.preparation.caveat != caveat:
            notes.append(f"The model's {run.preparation.caveat}.")

    def _receive(self, ids: pd.Index, entries: Array, y: Array, arrivals: Array, notes: list[str]) -> Intake:
        """Labels for rows that it has had. One whose arrival is NaN comes now, and the others when the clock says."""
        register, run, timed = self._register, self._run, ~np.isnan(arrivals)
        places, had = run.pending.places(register.seen["row"][entries]), register.has_had(entries, y)
        arrivals = np.where(timed, arrivals, run.now)
        news, outdated, conflicting = run.pending.weigh(places, y, arrivals, timed, had)
        forgotten = (places == UNKNOWN) & ~had
        for mask, reason in (
            (forgotten, f"their rows are forgotten. The model keeps {run.pending.limit:,}; `pending` sets that"),
            (conflicting, "each is given two different ones"),
            (outdated, "each had that label before, and has been corrected since"),
        ):
            if mask.any():
                notes.append(f"Set aside the labels of {listed(ids[mask].unique())}: {reason}.")
        accepted = ~(forgotten | conflicting)
        register.note(entries[accepted], y[accepted])
        if news.any():
            flow = self._flow_after(y[news], run.pending.kept["row"][places[news]], run.rows, notes)
            released = np.setdiff1d(self._follow(flow), places[news])
            labels = NewLabels(y[news], arrivals[news], np.full(news.sum(), flow.withholds))
            run.take_labels(places[news], labels, now=np.concatenate([released, places[news & ~timed]]))
        return Intake(0, int(news.sum()), int(np.sum(~accepted | outdated)))

    def _flow_after(self, y: Array, rows: Array, now: int, notes: list[str]) -> LabelFlow:
        """With the labels of these rows. Under `otherwise`, those of one class are all that is expected."""
        if self._schema.otherwise or not len(y):
            return self._flow
        flow = self._flow.after(y, now - rows, now)
        if flow.one_sided:
            notes.append(flow.note(self._schema.classes))
        return flow

    def _follow(self, flow: LabelFlow) -> Array:
        """Returns the places of the pending labels that are no longer withheld."""
        pending, self._flow = self._run.pending, flow
        pending.timing = replace(pending.timing, otherwise=self._schema.otherwise or flow.otherwise)
        return np.empty(0, dtype=np.int64) if flow.withholds else pending.release()


def load(path: str | PathLike[str]) -> Model:
    """A model that `Model.save` wrote. Loading runs code from the file, so load only a file that you trust.

    >>> import driftstudy
    >>> driftstudy.train(pd.DataFrame({"x": [1.0, 2.0], "y": ["a", "b"]}), "majority").save("first.model")
    >>> load("first.model")
    <Model: majority for 'y', after 2 rows, of which 0 wait>
    """
    state, learner, revisions = read_model(Path(path), _try_out)
    model = Model._from_state(state, learner)
    model._revisions = revisions
    return model


def _try_out(state: State, learner: Any) -> None:
    LiveRun.from_state(state["run"], learner).try_out()


def _as_given(rows: Rows, values: Array, gap: float) -> Array:
    """From the order of time to that of the frame, with `gap` for the rows that were set aside."""
    placed = np.full((len(rows.index), *values.shape[1:]), gap)
    placed[rows.order] = values
    return placed


def _notes_on(rows: Rows) -> list[str]:
    """The first names the rows that are set aside by their position, and now also by their identifiers."""
    notes = list(rows.notes)
    if rows.set_aside and not is_positional(rows.index):
        notes[0] += f" Their identifiers: {listed(rows.index[list(rows.set_aside)])}."
    return notes


def _clash_note(ids: pd.Index, clashes: Array) -> str:
    """Raises `UserError` instead if that is most of the frame."""
    cause = "have the identifiers of earlier rows, but another time or other inputs"
    if clashes.sum() > max(len(ids) / 2, FEW_ROWS):
        raise UserError(f"The rows {listed(ids[clashes])} {cause}. `index` must name a column that never repeats.")
    return f"Set aside the rows {listed(ids[clashes])}: they {cause}."


def _warn(notes: Iterable[str], stacklevel: int = 3) -> None:
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=stacklevel)
