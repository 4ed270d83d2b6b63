"""Test, then train. This is the only place that hands rows and labels to a learner."""

import inspect
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import pairwise
from typing import Any

import numpy as np
from numba.core import event

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined, LearnerError
from driftstudy.evaluation.run import Run, pack_probabilities, unpack_probabilities
from driftstudy.methods.learner import Learner
from driftstudy.streams.labelling import NEVER, Schedule


class Stopwatch(event.Listener):
    """Adds up the time inside each `with` block of it. It notices compiling only while `listening`."""

    def __init__(self) -> None:
        self.seconds, self._pauses = 0.0, 1

    def listening(self) -> AbstractContextManager[Any]:
        return event.install_listener("numba:compiler_lock", self)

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
    sums = probabilities.sum(axis=1, keepdims=True)
    if not ((probabilities >= 0).all() and (np.abs(sums - 1) <= 0.01).all()):
        raise LearnerError("predict_proba returned rows that are not probabilities summing to 1")
    return np.where(np.abs(sums - 1) < 1e-9, probabilities, probabilities / sums)


def probabilities_or_error(learner: Any, X: Array) -> Array | Exception:
    try:
        return np.array(learner.predict_proba(X), dtype=np.float64)
    except Exception as error:
        return error


def wants_of(learner: Any, X: Array, probabilities: Array | Exception, n_classes: int) -> tuple[Array, Array]:
    """How much each row's label is wanted, and how sure the learner is. Without `ask`, the want is 1 - the margin."""
    wants = np.asarray(learner.ask(X.copy()), dtype=np.float64) if hasattr(learner, "ask") else None
    if wants is not None:
        if wants.shape != (len(X),) or np.isnan(wants).any():
            raise LearnerError(f"ask must return a number for each of the {len(X)} row(s)")
        if isinstance(probabilities, Exception):
            return wants, 1 - wants.clip(0, 1)
    ordered = np.sort(checked_probabilities([probabilities], [len(X)], n_classes))
    return 1 - (ordered[:, -1] - ordered[:, -2]) if wants is None else wants, ordered[:, -1]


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
) -> Run:
    """The learner gets copies, so it can neither change the stream nor reach beyond its step through a view.

    Args:
        stepwise: Do not use the learner's `run_steps`.
        times: Each row's time in seconds, for a learner with `tell_times`.
        probabilities: Record them, if the learner has `predict_proba`.
    """
    loop = (_BuyingLoop if schedule.budget else _Loop)(learner, X, y, schedule, n_classes, times, probabilities)
    run, optional, bounds = loop.run, loop.learner, schedule.bounds
    many_steps = not (stepwise or schedule.budget) and _takes_many_steps(learner, run.probabilities is not None)
    stops_for_late = many_steps and not loop.takes_late
    with loop.stopwatch.listening():
        for first, last in _stretches(schedule, many_steps, loop.late if stops_for_late else ()):
            (loop.steps_at_once if many_steps else loop.step_by_step)(first, last)
            if bounds[last] == schedule.initial_rows and hasattr(learner, "fitted_labels"):
                fitted = np.asarray(optional.fitted_labels())
                run.first_batch = checked_codes([fitted], [schedule.initial_rows], n_classes).astype(np.int16)
            if late := loop.late_labels(last - 1):
                with loop.stopwatch:
                    loop.reveal(*late)
            if progress:
                progress(int(bounds[last] - bounds[first]))
    run.seconds, run.caveat, lost = loop.stopwatch.seconds, str(getattr(learner, "caveat", None) or ""), run.caveat
    run.add_caveat(lost)
    if run.probabilities is not None:  # As stored, so that a score is the same whether its run is fresh or not.
        run.probabilities = unpack_probabilities(pack_probabilities(run.probabilities))
    if hasattr(learner, "trace"):
        run.trace = {str(name): np.asarray(values, dtype=np.float32) for name, values in optional.trace().items()}
    return run


class _Loop:
    """Inputs are copied before the stopwatch starts and answers checked after it stops: it times only the learner."""

    def __init__(
        self, learner: Any, X: Array, y: Array, schedule: Schedule, n_classes: int, times: Array | None, wanted: bool
    ) -> None:
        self.learner, self.X, self.y, self.bounds, self.n_classes = learner, X, y, schedule.bounds, n_classes
        self.times = times if hasattr(learner, "tell_times") else None
        self.visible, self.late = _split_labels(y, schedule)
        self.reveal = getattr(learner, "reveal", None) or (lambda X, y, rows: learner.learn(X, y))
        self.takes_late = _names(learner, "late")
        self.stopwatch = Stopwatch()
        self.run = Run(np.empty(len(y), dtype=np.int16), schedule.bounds, schedule.reveal_at, schedule.initial_rows)
        if wanted and hasattr(learner, "predict_proba"):
            self.run.probabilities = np.empty((len(y), n_classes))
        else:
            self.run.no_probabilities = "the method gives no probabilities"

    def steps_at_once(self, first: int, last: int) -> None:
        """Here and in `step_by_step`, the last step's late labels are left to the caller."""
        start, stop = self.bounds[first], self.bounds[last]
        inputs = self.X[start:stop].copy(), self.visible[start:stop].copy(), self.bounds[first : last + 1] - start
        beliefs = [] if self.run.probabilities is None else [np.full((stop - start, self.n_classes), np.nan)]
        options: dict[str, Any] = {"probabilities": beliefs[0]} if beliefs else {}
        if self.takes_late:
            options["late"] = {
                step - first: late for step in range(first, last - 1) if (late := self.late_labels(step))
            }
        with self.stopwatch:
            if self.times is not None:
                self.learner.tell_times(self.times[start:stop].copy())
            answer = self.learner.run_steps(*inputs, **options)
        self._record(start, [int(stop - start)], [np.asarray(answer)], beliefs)

    def step_by_step(self, first: int, last: int) -> None:
        learner, wanted, bounds = self.learner, self.run.probabilities is not None, self.bounds[first : last + 1]
        steps = [
            (
                None if self.times is None else self.times[start:stop].copy(),
                self.X[start:stop].copy(),
                self.X[start:stop].copy() if wanted else None,
                (self.X[start:stop].copy(), self.visible[start:stop].copy()),
                self.late_labels(step) if step < last - 1 else None,
            )
            for step, (start, stop) in enumerate(pairwise(bounds.tolist()), first)
        ]
        answers, beliefs = [], []
        with self.stopwatch:
            for times, to_predict, to_weigh, to_learn, late in steps:
                if times is not None:
                    learner.tell_times(times)
                answers.append(np.array(learner.predict(to_predict)))  # A copy, as a learner may reuse its array.
                if to_weigh is not None:
                    beliefs.append(probabilities_or_error(learner, to_weigh))
                learner.learn(*to_learn)
                if late:
                    self.reveal(*late)
        self._record(bounds[0], np.diff(bounds).tolist(), answers, beliefs)

    def late_labels(self, step: int) -> tuple[Array, Array, Array] | None:
        rows = self.late.get(step)
        return None if rows is None else (self.X[rows], self.y[rows], rows.copy())

    def _record(self, start: int, sizes: list[int], answers: list[Array], beliefs: list[Any]) -> None:
        run, rows = self.run, slice(start, start + sum(sizes))
        run.predictions[rows] = checked_codes(answers, sizes, self.n_classes)
        if run.probabilities is not None:
            try:
                run.probabilities[rows] = checked_probabilities(beliefs, sizes, self.n_classes)
            except LearnerError as fault:
                run.probabilities, run.no_probabilities = None, str(fault)
                run.add_caveat(f"{fault}, so the run has no probabilities")


class _BuyingLoop(_Loop):
    """Of the labels that the schedule offers, it hands over only those that were asked for."""

    def __init__(
        self, learner: Any, X: Array, y: Array, schedule: Schedule, n_classes: int, times: Array | None, wanted: bool
    ) -> None:
        if not (hasattr(learner, "ask") or hasattr(learner, "predict_proba")):
            raise Declined("it gives no probabilities and has no `ask`, so it cannot choose its labels")
        super().__init__(learner, X, y, schedule, n_classes, times, wanted)
        assert schedule.budget
        self.buyer, self.run.reveal_at = schedule.budget.buyer(), np.full(len(y), NEVER)
        self.offered = np.minimum(schedule.reveal_at, NEVER - 1)  # A label is paid for even if it never comes.

    def step_by_step(self, first: int, last: int) -> None:
        learner, bounds, answers, beliefs = self.learner, self.bounds[first : last + 1], [], []
        for step, (start, stop) in enumerate(pairwise(bounds.tolist()), first):
            X = self.X[start:stop]
            with self.stopwatch:
                if self.times is not None:
                    learner.tell_times(self.times[start:stop].copy())
                answers.append(np.array(learner.predict(X.copy())))
                beliefs.append(probabilities_or_error(learner, X.copy()))
                wants, confidences = wants_of(learner, X, beliefs[-1], self.n_classes)
            asked = self.buyer.choose(wants, confidences, self.y[start:stop] != UNLABELLED)
            self.run.reveal_at[start:stop] = np.where(asked, self.offered[start:stop], NEVER)
            visible, late = (
                np.where(asked, self.visible[start:stop], UNLABELLED),
                step < last - 1 and self.late_labels(step),
            )
            with self.stopwatch:
                learner.learn(X.copy(), visible)
                if late:
                    self.reveal(*late)
        self._record(bounds[0], np.diff(bounds).tolist(), answers, beliefs)

    def late_labels(self, step: int) -> tuple[Array, Array, Array] | None:
        rows = self.late.get(step)
        if rows is None or not len(rows := rows[self.run.reveal_at[rows] != NEVER]):
            return None
        return self.X[rows], self.y[rows], rows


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


def _split_labels(y: Array, schedule: Schedule) -> tuple[Array, dict[int, Array]]:
    """The labels that come with their own step, and for each step the earlier rows whose labels arrive in it."""
    step_end = np.repeat(schedule.bounds[1:], np.diff(schedule.bounds))
    prompt = schedule.reveal_at < step_end
    rows = np.flatnonzero(~prompt & (schedule.reveal_at < min(len(y), NEVER)))
    rows = rows[np.argsort(schedule.reveal_at[rows], kind="stable")]
    steps, firsts = np.unique(
        np.searchsorted(schedule.bounds, schedule.reveal_at[rows], "right") - 1, return_index=True
    )
    late = {step: rows[a:b] for step, (a, b) in zip(steps.tolist(), pairwise([*firsts, len(rows)]), strict=True)}
    return np.where(prompt, y, UNLABELLED), late


def _stretches(schedule: Schedule, many_steps: bool, last_steps: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Runs of steps to take in one go. One ends with the initial step, and with each of `last_steps`."""
    bounds, rows = schedule.bounds, _ROWS_PER_CALL if many_steps else _ROWS_PER_STRETCH
    regular = np.searchsorted(bounds, [*range(0, bounds[-1], rows), schedule.initial_rows, bounds[-1]])
    return pairwise(sorted({*regular.tolist(), *(step + 1 for step in last_steps)}))
