"""Test, then train. This is the only place that hands rows and labels to a learner."""

import inspect
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numba.core import entrypoints, event

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined, LearnerError
from driftstudy.evaluation.run import Run, pack_probabilities, unpack_probabilities
from driftstudy.methods.learner import Learner
from driftstudy.streams.active import QueryStrategy
from driftstudy.streams.clock import NEVER
from driftstudy.streams.labelling import Schedule


class Stopwatch(event.Listener):
    """Adds up the time inside each `with` block of it. It notices compiling only while `listening`."""

    def __init__(self) -> None:
        self.seconds, self._pauses = 0.0, 1

    def listening(self) -> AbstractContextManager[Any]:
        entrypoints.init_all()  # numba would search every package for plug-ins in the first compiled call.
        return event.install_listener("numba:compiler_lock", self)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.on_start(None)
        yield
        self.on_end(None)

    def __enter__(self) -> None:
        self.on_end(None)

    def __exit__(self, *_: object) -> None:
        self.on_start(None)

    def on_start(self, _: Any) -> None:
        if self._pauses == 0:
            self.seconds += time.process_time()
        self._pauses += 1

    def on_end(self, _: Any) -> None:
        self._pauses -= 1
        if self._pauses == 0:
            self.seconds -= time.process_time()


def checked_codes(answers: list[Array], sizes: list[int], n_classes: int) -> Array:
    """The answers to consecutive steps, as one array of class codes."""
    for answer, rows in zip(answers, sizes, strict=True):
        if answer.shape != (rows,):
            found = "None" if answer.shape == () and answer.item() is None else f"the shape {answer.shape}"
            raise LearnerError(f"it returned {found} for {rows} row(s); return one class code per row, shape ({rows},)")
    codes = np.concatenate(answers)
    whole = codes.dtype.kind in "iub" or (codes.dtype.kind == "f" and bool((codes == np.round(codes)).all()))
    if not whole or codes.min() < 0 or codes.max() >= n_classes:
        raise LearnerError(
            f"it predicted {np.unique(codes.astype(str))[:5].tolist()}; return codes 0 to {n_classes - 1}"
        )
    return codes


def checked_probabilities(answers: list[Any], sizes: list[int], n_classes: int) -> Array:
    """The same for `predict_proba`, where an answer may be the exception that it raised."""
    for answer, rows in zip(answers, sizes, strict=True):
        if isinstance(answer, Exception):
            raise LearnerError(f"predict_proba failed ({type(answer).__name__}: {answer})")
        if answer.shape != (rows, n_classes):
            raise LearnerError(f"predict_proba returned the shape {answer.shape}, not {(rows, n_classes)}")
    probabilities = np.concatenate(answers)
    furthest = np.abs(probabilities @ np.ones(n_classes) - 1).max(initial=0)  # `sum` is slow along short rows.
    if not ((probabilities >= 0).all() and furthest <= 0.01):
        raise LearnerError("predict_proba returned rows that are not probabilities summing to 1")
    if furthest < 1e-10:
        return probabilities
    sums = probabilities.sum(axis=1, keepdims=True)
    return np.where(np.abs(sums - 1) < 1e-9, probabilities, probabilities / sums)


def checked_alarms(answer: Any, rows: int) -> Array:
    alarms = np.asarray(answer)
    if alarms.ndim != 1 or (
        len(alarms) and (alarms.dtype.kind not in "iu" or alarms.min() < 0 or alarms.max() >= rows)
    ):
        raise LearnerError(f"alarms must return a list of row numbers from 0 to {rows - 1}, not {answer!r:.60}")
    return np.sort(alarms).astype(np.int64)


class Step(NamedTuple):
    """The rows of one step or of several, with what a learner may be told of them before it predicts."""

    X: Array
    times: Array | None = None
    logged: Mapping[str, Array] = {}

    def rows(self, start: int, stop: int) -> "Step":
        times = None if self.times is None else self.times[start:stop]
        return Step(self.X[start:stop], times, {name: values[start:stop] for name, values in self.logged.items()})


Late = tuple[Array, Array, Array]  # Earlier rows, their labels and their numbers.
Belief = Array | Exception | None  # What `predict_proba` returned or raised, if it was called.


class StepDriver:
    """The calls of a step, in their order. Studies, `train` and live models all go through it.

    The learner gets copies, so it can neither change the stream nor reach beyond its step through a view.

    >>> from driftstudy.methods.floors import Majority
    >>> driver, step = StepDriver(Majority(n_classes=2, n_features=1)), Step(np.zeros((2, 1)))
    >>> driver.predict(step)[0].tolist()
    [0, 0]
    >>> driver.learn(step.X, np.array([1, UNLABELLED]))
    >>> driver.predict(step)[0].tolist()
    [1, 1]
    """

    def __init__(self, learner: Any) -> None:
        self.learner = learner
        self._takes_times, self._takes_logged = hasattr(learner, "tell_times"), hasattr(learner, "tell_logged")

    def predict(self, step: Step, probabilities: bool = False) -> tuple[Array, Belief]:
        """The answers are copies, as a learner may reuse its arrays. They are not yet checked."""
        self._announce(step)
        answer = np.array(self.learner.predict(step.X.copy()))
        if not probabilities:
            return answer, None
        try:
            return answer, np.array(self.learner.predict_proba(step.X.copy()), dtype=np.float64)
        except Exception as error:
            return answer, error

    def utilities(self, X: Array, belief: Belief, n_classes: int) -> tuple[Array, Array]:
        """How much the label of each row just predicted is wanted, and how sure the learner is of its class.

        Without `ask`, the utility is 1 minus the margin of the probabilities.
        """
        asked = None
        if hasattr(self.learner, "ask"):
            asked = np.asarray(self.learner.ask(X.copy()), dtype=np.float64)
            if asked.shape != (len(X),) or np.isnan(asked).any():
                raise LearnerError(f"ask must return a number for each of the {len(X)} row(s)")
            if isinstance(belief, Exception):
                return asked, 1 - asked.clip(0, 1)
        ordered = np.sort(checked_probabilities([belief], [len(X)], n_classes))
        margins = ordered[:, -1] - ordered[:, -2]
        return 1 - margins if asked is None else asked, ordered[:, -1]

    def learn(self, X: Array, y: Array) -> None:
        """The rows just predicted, with the labels that come within their own step."""
        self.learner.learn(X.copy(), y.copy())

    def reveal(self, X: Array, y: Array, rows: Array) -> None:
        """The labels of earlier steps that come within this one."""
        if hasattr(self.learner, "reveal"):
            self.learner.reveal(X.copy(), y.copy(), rows.copy())
        else:
            self.learner.learn(X.copy(), y.copy())

    def run_steps(self, steps: Step, y: Array, bounds: Array, **options: Any) -> Array:
        """The fast path: the learner makes those same calls itself."""
        self._announce(steps)
        return np.asarray(self.learner.run_steps(steps.X.copy(), y.copy(), bounds, **options))

    def _announce(self, step: Step) -> None:
        if self._takes_times and step.times is not None:
            self.learner.tell_times(step.times.copy())
        if self._takes_logged:
            self.learner.tell_logged({name: values.copy() for name, values in step.logged.items()})


Progress = Callable[[int], None]
# These bound the copies made ahead of a learner's calls, and let a progress bar move and Ctrl-C arrive.
_ROWS_PER_CALL = 4096
_ROWS_PER_STRETCH = 256


def run_learner(
    learner: Learner,
    X: Array,
    y: Array,
    schedule: Schedule,
    n_classes: int,
    progress: Progress | None = None,
    stepwise: bool = False,
    times: Array | None = None,
    probabilities: bool = True,
    logged: Mapping[str, Array] | None = None,
) -> Run:
    """Drives a learner through all the steps of a schedule.

    Args:
        stepwise: Do not use the learner's `run_steps`.
        times: Each row's time in seconds, for a learner with `tell_times`.
        probabilities: Record them, if the learner has `predict_proba`.
        logged: `Stream.logged`, for a learner with `tell_logged`.
    """
    replay = _Replay(learner, Step(X, times, logged or {}), y, schedule, n_classes, probabilities)
    run, optional, bounds = replay.run, replay.driver.learner, schedule.bounds
    many_steps = not (stepwise or schedule.budget) and _takes_many_steps(learner, run.probabilities is not None)
    stops_for_late = many_steps and not replay.takes_late
    with replay.stopwatch.listening():
        for first, last in _stretches(schedule, many_steps, replay.late if stops_for_late else ()):
            if many_steps:
                replay.steps_at_once(first, last)
            else:
                replay.step_by_step(first, last)
            if bounds[last] == schedule.initial_rows and hasattr(learner, "fitted_labels"):
                fitted = np.asarray(optional.fitted_labels())
                run.first_batch = checked_codes([fitted], [schedule.initial_rows], n_classes).astype(np.int16)
            if late := replay.late_labels(last - 1):
                with replay.stopwatch:
                    replay.driver.reveal(*late)
            if progress:
                progress(int(bounds[last] - bounds[first]))
    lost_probabilities = run.caveat
    run.seconds, run.caveat = replay.stopwatch.seconds, str(getattr(learner, "caveat", None) or "")
    run.add_caveat(lost_probabilities)
    if run.corrected_at is not None:
        run.corrected_at = np.where(run.reveal_at < NEVER, run.corrected_at, NEVER)
    if run.probabilities is not None:  # As stored, so that a score is the same whether its run is fresh or not.
        run.probabilities = unpack_probabilities(pack_probabilities(run.probabilities))
    if hasattr(learner, "alarms"):
        run.alarms = checked_alarms(optional.alarms(), int(bounds[-1]))
    if hasattr(learner, "trace"):
        run.trace = {str(name): np.asarray(values, dtype=np.float32) for name, values in optional.trace().items()}
    return run


class _Replay:
    """Feeds a schedule to a driver and records the run. Rows are cut and answers checked outside the stopwatch.

    With a budget, it hands over only those of the schedule's labels that were asked for.
    """

    def __init__(
        self, learner: Any, stream: Step, y: Array, schedule: Schedule, n_classes: int, probabilities: bool
    ) -> None:
        self.driver, self.stream, self.y, self.n_classes = StepDriver(learner), stream, y, n_classes
        self.bounds, self.offered_at = schedule.bounds, schedule.reveal_at
        self.prompt, self.late = _split_labels(y, schedule)
        self.takes_late = _names(learner, "late")
        self.stopwatch = Stopwatch()
        self.run = Run(np.empty(len(y), dtype=np.int16), schedule.bounds, schedule.reveal_at, schedule.initial_rows)
        self.run.told, self.run.corrected_at = schedule.told, schedule.corrected_at
        if probabilities and hasattr(learner, "predict_proba"):
            self.run.probabilities = np.empty((len(y), n_classes))
        else:
            self.run.no_probabilities = "the method gives no probabilities"
        self.strategy = schedule.budget.strategy() if schedule.budget else None
        if self.strategy:
            if not (hasattr(learner, "ask") or hasattr(learner, "predict_proba")):
                raise Declined("it gives no probabilities and has no `ask`, so it cannot choose its labels")
            self.run.reveal_at = np.full(len(y), NEVER)

    def steps_at_once(self, first: int, last: int) -> None:
        """Here and in `step_by_step`, the last step's late labels are left to the caller."""
        start, stop = self.bounds[first], self.bounds[last]
        steps, bounds = self.stream.rows(start, stop), self.bounds[first : last + 1] - start
        options: dict[str, Any] = {}
        if self.run.probabilities is not None:
            options["probabilities"] = np.full((stop - start, self.n_classes), np.nan)
        if self.takes_late:
            options["late"] = {
                step - first: self.late_labels(step) for step in range(first, last - 1) if step in self.late
            }
        with self.stopwatch:
            answer = self.driver.run_steps(steps, self.prompt[start:stop], bounds, **options)
        self._record(start, [int(stop - start)], [answer], [options.get("probabilities")])

    def step_by_step(self, first: int, last: int) -> None:
        driver, bounds = self.driver, self.bounds[first : last + 1].tolist()
        probabilities = self.run.probabilities is not None or self.strategy is not None
        steps = [(self.stream.rows(start, stop), self.prompt[start:stop]) for start, stop in pairwise(bounds)]
        answers, beliefs = [], []
        with self.stopwatch:
            for number, (step, y) in enumerate(steps, first):
                answer, belief = driver.predict(step, probabilities)
                answers.append(answer)
                beliefs.append(belief)
                if self.strategy:
                    y = np.where(self._ask(self.strategy, number, step.X, belief), y, UNLABELLED)
                driver.learn(step.X, y)
                if number < last - 1 and (late := self.late_labels(number)):
                    driver.reveal(*late)
        self._record(bounds[0], np.diff(bounds).tolist(), answers, beliefs)

    def late_labels(self, step: int) -> Late | None:
        if step not in self.late:
            return None
        rows, labels = self.late[step]
        if self.strategy:
            asked = self.run.reveal_at[rows] != NEVER
            rows, labels = rows[asked], labels[asked]
        return (self.stream.X[rows], labels, rows) if len(rows) else None

    def _ask(self, strategy: QueryStrategy, step: int, X: Array, belief: Belief) -> Array:
        """A mask of the step's rows whose labels are asked for. A label is paid for even if it never comes."""
        rows = slice(*self.bounds[step : step + 2])
        if rows.stop <= self.run.initial_rows:  # A labelled start is no part of the budget.
            self.run.reveal_at[rows] = self.offered_at[rows]
            return np.ones(len(X), dtype=bool)
        utilities, confidences = self.driver.utilities(X, belief, self.n_classes)
        with self.stopwatch.paused():
            asked = strategy.choose(utilities, confidences, self.y[rows] != UNLABELLED)
            self.run.reveal_at[rows] = np.where(asked, np.minimum(self.offered_at[rows], NEVER - 1), NEVER)
        return asked

    def _record(self, start: int, sizes: list[int], answers: list[Array], beliefs: list[Any]) -> None:
        run, rows = self.run, slice(start, start + sum(sizes))
        run.predictions[rows] = checked_codes(answers, sizes, self.n_classes)
        if run.probabilities is not None:
            try:
                run.probabilities[rows] = checked_probabilities(beliefs, sizes, self.n_classes)
            except LearnerError as fault:
                run.probabilities, run.no_probabilities = None, str(fault)
                run.add_caveat(f"{fault}, so the run has no probabilities")


def _takes_many_steps(learner: Any, probabilities: bool) -> bool:
    """An inherited `run_steps` would bypass the methods that a subclass has written for itself."""
    if not hasattr(learner, "run_steps"):
        return False
    for cls in type(learner).__mro__:
        if "run_steps" in vars(cls):
            break
        if {"predict", "predict_proba", "learn"} & set(vars(cls)) and hasattr(type(learner), "run_steps"):
            return False
    return not probabilities or _names(learner, "probabilities")


def _names(learner: Any, parameter: str) -> bool:
    return hasattr(learner, "run_steps") and parameter in inspect.signature(learner.run_steps).parameters


def _split_labels(y: Array, schedule: Schedule) -> tuple[Array, dict[int, tuple[Array, Array]]]:
    """The labels that come with their own step, and for each step the earlier rows and labels that come in it."""
    told, prompt = schedule.tellings(y), np.full(len(y), UNLABELLED)
    step_of = np.repeat(np.arange(len(schedule.bounds) - 1), np.diff(schedule.bounds))
    step = step_of[told.at]
    is_late = step > step_of[told.rows]
    prompt[told.rows[~is_late]] = told.labels[~is_late]
    late = told.take(is_late)
    steps, firsts = np.unique(step[is_late], return_index=True)
    spans = zip(steps.tolist(), pairwise([*firsts, len(late.rows)]), strict=True)
    return prompt, {step: (late.rows[start:stop], late.labels[start:stop]) for step, (start, stop) in spans}


def _stretches(schedule: Schedule, many_steps: bool, last_steps: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Runs of steps to take in one go. One ends with the initial step, and with each of `last_steps`."""
    bounds, rows = schedule.bounds, _ROWS_PER_CALL if many_steps else _ROWS_PER_STRETCH
    regular = np.searchsorted(bounds, [*range(0, bounds[-1], rows), schedule.initial_rows, bounds[-1]])
    return pairwise(sorted({*regular.tolist(), *(step + 1 for step in last_steps)}))
