"""A run that goes on a step at a time: it holds the learner, and tells it each label when the clock says."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined, LearnerError, UserError
from driftstudy.evaluation.decisions import Decider
from driftstudy.evaluation.driver import Step, StepDriver, checked_codes, checked_probabilities
from driftstudy.evaluation.task import guarded
from driftstudy.methods.adapters.base import Adapter
from driftstudy.model.pending import Pending
from driftstudy.model.samples import Journal, Samples
from driftstudy.streams.clock import NO_TELLINGS, Clock, Tellings
from driftstudy.streams.preprocessing import Preparation


class NewRows(NamedTuple):
    """A step's rows as they were read, in order of time. `times` is None if the rows have none."""

    X: Array
    codes: Array
    times: Array | None
    costs: Array | None
    logged: dict[str, Array]


class NewLabels(NamedTuple):
    """Those that a step's rows bring, and the time at which each arrives. The `withheld` are not to be told."""

    y: Array
    arrivals: Array
    withheld: Array


class _Learning(NamedTuple):
    """All that labels change and that a prediction depends on."""

    learner: Any
    preparation: Preparation
    decider: Decider


@dataclass(eq=False, kw_only=True)
class LiveRun:
    """Makes the calls that a study makes, in the same order.

    A label that is due before the next step's first row comes with its own step. So while one may yet turn out to
    be, the latest step is `open`: predicted, but not learnt.

    Attributes:
        dated: Whether its times are dates, which a learner is told.
        arrivals_given: Whether labels come with the time of their arrival.
        step_times: Those of the latest step's rows or, without a time column, their numbers.
    """

    method: str
    learner: Any
    preparation: Preparation
    decider: Decider
    pending: Pending
    samples: Samples
    journal: Journal
    dated: bool
    arrivals_given: bool
    rows: int
    step_times: Array
    open: bool = False
    _ahead: tuple[list[int], _Learning] | None = None  # Copies that have been told the labels of these rows.

    def state(self) -> dict[str, Any]:
        """All but the learner, as JSON's types and arrays."""
        parts = {name: getattr(self, name).state() for name in _PARTS}
        return {name: getattr(self, name) for name in _FACTS} | parts | {"decider": vars(self.decider)}

    @classmethod
    def from_state(cls, state: dict[str, Any], learner: Any) -> Self:
        parts = {name: kind.from_state(state[name]) for name, kind in _PARTS.items()}
        facts = {name: state[name] for name in _FACTS}
        return cls(learner=learner, decider=Decider(**state["decider"]), **parts, **facts)

    @property
    def now(self) -> float:
        return float(self.step_times[-1])

    def predict(self, rows: NewRows, probabilities: bool, decide: bool = True) -> tuple[Array, Array | None]:
        """The classes that these rows would get as the next step, and their probabilities if asked for."""
        by_rule, sizes = decide and self.decider.rule != "own", [len(rows.X)]
        with self._guarded():
            driver, step, decider = self._rehearsal(rows)
            answer, belief = driver.predict(step, probabilities or by_rule)
            codes = checked_codes([answer], sizes, decider.n_classes).astype(np.int64)
            if belief is None:
                return codes, None
            beliefs = checked_probabilities([belief], sizes, decider.n_classes)
        if by_rule:
            codes = decider.decide(beliefs, codes, self._costs(rows))
        return codes, beliefs

    def utilities(self, rows: NewRows) -> Array:
        """How much the label of each of these rows would be wanted."""
        with self._guarded():
            driver, step, decider = self._rehearsal(rows)
            return driver.utilities(step.X, driver.predict(step, probabilities=True)[1], decider.n_classes)[0]

    def step(self, rows: NewRows, labels: NewLabels) -> None:
        """A row that comes out of turn is given the present time, as the clock never runs backwards."""
        self._costs(rows)
        self._hand_over(self.pending.due(self._clock_before(rows.times)))
        numbers = self.rows + np.arange(len(rows.X))
        times = None if rows.times is None else np.maximum(rows.times, self.now)
        preparation = self.preparation.copy()  # The learner may yet refuse the rows.
        prepared = rows._replace(X=preparation.step(rows.X, rows.codes), times=times)
        answers = self.predict_step(prepared)
        self.preparation = preparation
        self.samples.add(numbers, rows.X, np.full(len(numbers), UNLABELLED), times, rows.codes)
        self.end_step(prepared, labels, *answers)

    def predict_step(self, prepared: NewRows) -> tuple[Array, Array | None]:
        """The learner's own classes for the next step, and its probabilities if it has any."""
        step, sizes = Step(prepared.X, prepared.times if self.dated else None, prepared.logged), [len(prepared.X)]
        with self._guarded():
            answer, belief = StepDriver(self.learner).predict(step, hasattr(self.learner, "predict_proba"))
            codes = checked_codes([answer], sizes, self.decider.n_classes).astype(np.int64)
            try:
                return codes, None if belief is None else checked_probabilities([belief], sizes, self.decider.n_classes)
            except LearnerError:  # As in a study, faulty probabilities stop only what needs them.
                if self.decider.rule != "own":
                    raise
                return codes, None

    def end_step(
        self, prepared: NewRows, labels: NewLabels, classes: Array, probabilities: Array | None, scored: bool = True
    ) -> None:
        """Records the step just predicted and tells those of its labels that are due. It stays open if more may be."""
        pending, numbers = self.pending, self.rows + np.arange(len(classes))
        if self.decider.rule != "own":
            assert probabilities is not None
            classes = self.decider.decide(probabilities, classes, prepared.costs)
            self.decider.observe(probabilities, prepared.costs)
        if scored:
            self.journal.add(numbers, classes, probabilities, prepared.times, prepared.costs)
        self.step_times = (numbers if prepared.times is None else prepared.times).astype(float)
        self.rows, self.open, self._ahead = self.rows + len(numbers), True, None
        places = pending.add(numbers, prepared.X, prepared.codes, self.step_times, *labels)
        clock = Clock(self.rows, self.step_times, None if prepared.times is None else self.now)
        self._settle(pending.due(clock, places))
        untold = (pending.kept["told"][places] == UNLABELLED) & ~labels.withheld
        if not (self.arrivals_given or pending.timing.otherwise):
            untold &= labels.y != UNLABELLED
        if not untold.any():
            self._hand_over(NO_TELLINGS)
        pending.forget_beyond_limit()

    def take_labels(self, places: Array, labels: NewLabels, now: Array) -> None:
        """Labels for the pending rows at `places`. Those at the places `now` are told at once, if they are mature."""
        for name, values in zip(("label", "arrival", "withheld"), labels, strict=True):
            self.pending.kept[name][places] = values
        self._ahead = None
        due = self.pending.due(Clock(self.rows, self.step_times), now)
        if len(due.rows):
            self._hand_over(due)

    def try_out(self) -> None:
        """Takes a copy of the learner through the latest rows again, which raises whatever it cannot do."""
        driver, kept = StepDriver(copy.deepcopy(self.learner)), self.pending.kept
        X, y, times = (kept[name][-len(self.step_times) :] for name in ("X", "told", "time"))
        if len(X):
            with suppress(Declined):
                driver.predict(Step(X, times if self.dated else None))
                driver.learn(X, y)

    def _rehearsal(self, rows: NewRows) -> tuple[StepDriver, Step, Decider]:
        """Copies of the learner and the rule as they would meet these rows, and the rows as they would be seen."""
        times = np.full(len(rows.X), self.now) if rows.times is None else np.maximum(rows.times, self.now)
        learner, preparation, decider = self._caught_up(self.pending.due(self._clock_before(rows.times)))
        X = preparation.copy().step(rows.X, rows.codes)
        return StepDriver(_expendable(learner)), Step(X, times if self.dated else None, rows.logged), decider

    def _caught_up(self, due: Tellings) -> _Learning:
        learning = _Learning(self.learner, self.preparation, self.decider)
        if not (len(due.rows) or self.open):
            return learning
        if not self._ahead or self._ahead[0] != due.rows.tolist():
            copies = copy.deepcopy(learning)
            self._teach(copies.learner, copies.preparation, due)
            _tell_decider(copies.decider, due)
            self._ahead = due.rows.tolist(), copies
        return self._ahead[1]

    def _hand_over(self, due: Tellings) -> None:
        if len(due.rows) or self.open:
            with self._guarded():
                self._teach(self.learner, self.preparation, due)
            self.open, self._ahead = False, None
            self._settle(due)

    def _teach(self, learner: Any, preparation: Preparation, due: Tellings) -> None:
        """First the open step, with those of the labels that are its own, and then the late ones."""
        driver, kept = StepDriver(learner), self.pending.kept
        if self.open:
            step, first = slice(-len(self.step_times), None), self.rows - len(self.step_times)
            y, own = kept["told"][step].copy(), due.rows >= first
            y[due.rows[own] - first] = due.labels[own]
            driver.learn(kept["X"][step], y)
            preparation.learn(kept["codes"][step][y != UNLABELLED], y[y != UNLABELLED])
            due = due.take(~own)
        if len(due.rows):
            places = self.pending.places(due.rows)
            driver.reveal(kept["X"][places], due.labels, due.rows)
            preparation.learn(kept["codes"][places], due.labels)

    def _settle(self, told: Tellings) -> None:
        if len(told.rows):
            self.pending.settle(told)
            self.samples.reveal(told.rows, told.labels)
            self.journal.reveal(told.rows, told.labels, self.rows)
            _tell_decider(self.decider, told)

    def _clock_before(self, times: Array | None) -> Clock:
        """The clock just before rows with these times."""
        if times is None or times[0] < self.now:
            return Clock(self.rows, self.step_times)
        return Clock(self.rows, self.step_times, float(times[0]))

    def _costs(self, rows: NewRows) -> Array | None:
        if self.decider.rule == "cost" and rows.costs is None:
            raise UserError("The rows lack a column that `costs` names, which `decide: cost` needs. Add it.")
        return rows.costs

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with guarded(self.method, type(self.learner), f"after {self.rows:,} rows"):
                yield
        except Declined as reason:
            raise UserError(f"The method {self.method!r} cannot take these rows: {reason}.") from reason


_FACTS = ("method", "dated", "arrivals_given", "rows", "step_times", "open")
_PARTS: dict[str, Any] = {"preparation": Preparation, "pending": Pending, "samples": Samples, "journal": Journal}


def _expendable(learner: Any) -> Any:
    """A copy for `predict` to change. It shares what is known to stay as it is, such as a library's model."""
    is_ours = type(learner).__module__.startswith("driftstudy.methods.")  # A user's subclass may do anything.
    shares = isinstance(learner, Adapter) or (is_ours and getattr(learner, "predicts_without_change", False))
    return copy.copy(learner) if shares else copy.deepcopy(learner)


def _tell_decider(decider: Decider, told: Tellings) -> None:
    if decider.rule != "own":
        decider.tell(told.rows, told.labels, told.replaced)
