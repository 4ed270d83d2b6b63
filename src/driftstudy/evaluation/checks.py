"""The battery of checks that every learner must pass, ours and users' alike."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined, UserError
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.run import Run
from driftstudy.evaluation.task import Task, make_task
from driftstudy.streams.labelling import NEVER
from driftstudy.streams.stream import Stream

ROWS = 720
_HOUR = 3600.0


def turning_stream(n_classes: int = 2) -> Stream:
    """Overlapping classes on a circle that turns slowly, and swaps them half way. Its dates have gaps and ties."""
    rng = np.random.default_rng(0)
    y, progress = rng.integers(0, n_classes, ROWS), np.arange(ROWS) / ROWS
    angle = 2 * np.pi * (y + (progress > 0.5)) / n_classes + progress
    X = np.column_stack([np.cos(angle), np.sin(angle), np.zeros(ROWS)]) + rng.normal(0, 0.5, (ROWS, 3))
    times = 1.7e9 + _HOUR * np.cumsum(rng.choice([0, 1, 2, 60], ROWS, p=[0.3, 0.38, 0.3, 0.02]))
    return Stream("checks", X, y, tuple(map(str, range(n_classes))), times=times, dated=True)


def awkward_streams() -> dict[str, Stream]:
    two, three, early = turning_stream(), turning_stream(3), np.arange(ROWS) < ROWS // 2
    return {
        "three classes": three,
        "a constant column": replace(two, X=np.column_stack([two.X[:, :2], np.full(ROWS, 0.7)])),
        "duplicate rows": replace(two, X=two.X[np.arange(ROWS) % 3]),
        "a class that appears late": replace(three, y=np.where(early, np.maximum(three.y, 1), three.y)),
        "a class that vanishes": replace(three, y=np.where(early, three.y, three.y % 2)),
    }


def extreme_features() -> dict[str, Array]:
    """Finite values for `turning_stream` whose squares, sums or differences leave a float's range or precision."""
    X, rng, largest = turning_stream().X, np.random.default_rng(1), np.finfo(float).max
    outliers, sizes = X.copy(), np.outer([1e20, 1e39, 1e160, largest], [1, -1, 1, -1, 1, -1]).ravel()
    outliers.flat[rng.choice(X.size, len(sizes), replace=False)] = sizes
    tiny = np.column_stack([X[:, 0] * 1e-160, np.abs(X[:, 1]) * 1e-320, X[:, 2] * 1e-200])
    tiny[-ROWS // 4 :] = X[-ROWS // 4 :]
    return {
        "huge outliers": outliers,
        "tiny values": tiny,
        "huge offsets": X * [1, 1e290, 1] + [1e15, -1e300, 1.7e18],
    }


# Labellings and step sizes: single rows, small steps with late labels, and whole batches.
SETTINGS = (("uniform:0.5", 1), ("uniform:0.5+delay:25", 8), ("initial:120", 120))
BUDGET = 0.2
ACTIVE_SETTINGS = ((f"active:{BUDGET}", 4), (f"active-split:{BUDGET}+delay:25", 8))
_ROUNDING = 1e-6  # Probabilities that differ by no more are the same.


@dataclass(frozen=True)
class CheckResult:
    check: str
    passed: bool
    detail: str = ""


class _Failure(Exception):
    pass


class _NotOffered(Exception):
    """The learner lacks the optional method that a check is about."""


class Battery:
    """`runner` is the loop under test together with the learner."""

    def __init__(
        self, target: str | type, params: Mapping[str, Any] | None = None, runner: Callable[..., Run] = run_learner
    ) -> None:
        self._target, self._params, self._runner = target, params or {}, runner
        self._tasks = _tasks(turning_stream())
        self._baselines: dict[str, Run] = {}

    def outcomes(self) -> Iterator[CheckResult]:
        for name, check in self._checks().items():
            try:
                check()
                yield CheckResult(name, True)
            except _NotOffered:
                continue
            except Declined as reason:
                yield CheckResult(name, True, f"declined: {reason}")
            except _Failure as failure:
                yield CheckResult(name, False, str(failure))
            except Exception as error:
                if isinstance(error, UserError) and not self._baselines:  # It cannot even be built.
                    raise
                yield CheckResult(name, False, f"{type(error).__name__}: {error}")

    def _checks(self) -> dict[str, Callable[[], None]]:
        """Where two runs must agree in their predictions, they must in their probabilities too."""
        unlabelled = [replace(t, schedule=replace(t.schedule, reveal_at=np.full(ROWS, NEVER))) for t in self._tasks]
        return {
            "the same seed gives the same predictions": self._repeatable,
            "hidden labels change no prediction": self._hidden_labels,
            "no prediction depends on later rows, or on its own or later labels": self._no_look_ahead,
            "many steps at once equal single steps": self._stepwise,
            "inputs are not modified": self._inputs_untouched,
            "probabilities have a column per class, are finite and sum to 1": self._valid_probabilities,
            "asking for probabilities changes nothing": self._harmless_probabilities,
            "it keeps to a budget of labels, and those not asked for change nothing": self._budget,
            **{f"copes with {name}": partial(self._copes, _tasks(odd)) for name, odd in awkward_streams().items()},
            "copes with no labels at all": partial(self._copes, unlabelled),
            **{f"copes with {name}": partial(self._extreme, X) for name, X in extreme_features().items()},
            "copes with a stream without dates": self._no_dates,
        }

    def _learner(self, task: Task) -> Any:
        return task.learner(self._target, self._params)

    def _require(self, method: str) -> None:
        if not hasattr(self._learner(self._tasks[0]), method):
            raise _NotOffered

    def _run(self, task: Task, **options: Any) -> Run:
        y, n_classes = task.stream.y, len(task.stream.classes)
        return self._runner(self._learner(task), task.X, y, task.schedule, n_classes, times=task.times, **options)

    def _baseline(self, task: Task) -> Run:
        if task.labels not in self._baselines:
            self._baselines[task.labels] = self._run(task)
        return self._baselines[task.labels]

    def _compare(self, task: Task, changed: Task, rows: int = ROWS, **options: Any) -> None:
        first, second = self._baseline(task), self._run(changed, **options)
        changes = {"prediction(s)": first.predictions != second.predictions}
        if first.probabilities is not None and second.probabilities is not None:
            changes["row(s) of probabilities"] = (abs(first.probabilities - second.probabilities) > _ROUNDING).any(1)
        for what, differs in changes.items():
            found = np.flatnonzero(differs[:rows])
            if len(found):
                raise _Failure(f"under {task.labels}, {len(found)} {what} changed, first at row {found[0]}")

    def _repeatable(self) -> None:
        for task in self._tasks:
            self._compare(task, task)

    def _hidden_labels(self) -> None:
        for task in self._tasks:
            self._compare(task, _relabelled(task, task.schedule.reveal_at >= ROWS))

    def _no_look_ahead(self) -> None:
        for task in self._tasks:
            bounds = task.schedule.bounds
            for step in (len(bounds) // 3, 2 * len(bounds) // 3):
                end, relabelled = bounds[step + 1], _relabelled(task, task.schedule.reveal_at >= bounds[step])
                self._compare(task, _with_other_rows(relabelled, end), end)

    def _stepwise(self) -> None:
        for task in self._tasks:
            self._compare(task, task, stepwise=True)

    def _inputs_untouched(self) -> None:
        for task in self._tasks:
            visible = np.where(task.schedule.reveal_at < NEVER, task.stream.y, UNLABELLED)
            X, y, learner = task.X.copy(), visible.copy(), self._learner(task)
            for rows in _steps(task, learner):
                learner.predict(X[rows])
                if self._baseline(task).probabilities is not None:
                    learner.predict_proba(X[rows])
                learner.learn(X[rows], y[rows])
            learner = self._learner(task)
            if hasattr(learner, "run_steps"):
                _tell_times(task, learner, slice(None))
                learner.run_steps(X, y, task.schedule.bounds.copy())
            if not (np.array_equal(X, task.X) and np.array_equal(y, visible)):
                raise _Failure("X or y was changed in place; work on a copy")

    def _valid_probabilities(self) -> None:
        self._require("predict_proba")
        for task in self._tasks:
            for run in (self._baseline(task), self._run(task, stepwise=True)):
                if run.probabilities is None:
                    raise _Failure(f"under {task.labels}, {run.no_probabilities}")

    def _harmless_probabilities(self) -> None:
        self._require("predict_proba")
        for task in self._tasks:
            self._compare(task, task, probabilities=False)
        task = self._tasks[1]
        learner = self._learner(task)
        for rows in _steps(task, learner):
            learner.predict(task.X[rows].copy())
            first, again = (np.array(learner.predict_proba(task.X[rows].copy()), dtype=float) for _ in range(2))
            if not np.allclose(first, again, rtol=0, atol=_ROUNDING, equal_nan=True):
                raise _Failure(f"asked twice at row {rows.start}, predict_proba gave two answers")
            learner.learn(task.X[rows].copy(), task.stream.y[rows].copy())

    def _budget(self) -> None:
        if not hasattr(self._learner(self._tasks[0]), "ask"):
            self._require("predict_proba")
        for task in _tasks(turning_stream(), ACTIVE_SETTINGS):
            asked = self._baseline(task).reveal_at != NEVER
            over = np.flatnonzero(asked.cumsum() > BUDGET * np.arange(1, ROWS + 1) + _ROUNDING)
            if len(over):
                raise _Failure(f"under {task.labels}, the budget was exceeded at row {over[0]}")
            self._compare(task, _relabelled(task, ~asked))

    def _copes(self, tasks: list[Task]) -> None:
        for task, usual in zip(tasks, self._tasks, strict=True):
            run = self._run(task)
            if run.probabilities is None and self._baseline(usual).probabilities is not None:
                raise _Failure(f"under {task.labels}, {run.no_probabilities}")

    def _copes_or_refuses(self, tasks: list[Task]) -> None:
        try:
            self._copes(tasks)
        except UserError as refusal:
            raise Declined(str(refusal)) from refusal

    def _extreme(self, X: Array) -> None:
        with np.errstate(all="ignore"):  # These rows are meant to overflow. Only the answers are judged.
            self._copes_or_refuses([replace(task, X=X) for task in self._tasks])

    def _no_dates(self) -> None:
        self._require("tell_times")
        self._copes_or_refuses(_tasks(replace(turning_stream(), times=None, dated=False)))


def _tasks(stream: Stream, settings: Iterable[tuple[str, int]] = SETTINGS) -> list[Task]:
    return [make_task(stream, labels, Seeds(0, stream.name, 0), batch) for labels, batch in settings]


def _steps(task: Task, learner: Any) -> Iterator[slice]:
    """Each step's rows, once the learner has been told their times."""
    for start, stop in pairwise(task.schedule.bounds):
        _tell_times(task, learner, slice(start, stop))
        yield slice(start, stop)


def _tell_times(task: Task, learner: Any, rows: slice) -> None:
    if task.times is not None and hasattr(learner, "tell_times"):
        learner.tell_times(task.times[rows].copy())


def _relabelled(task: Task, rows: Array) -> Task:
    """The same mask, with other labels in `rows`."""
    return replace(task, stream=replace(task.stream, y=np.where(rows, 1 - task.stream.y, task.stream.y)))


def _with_other_rows(task: Task, start: int) -> Task:
    """Other features, and later times, from row `start` on."""
    X, times = task.X.copy(), np.array(task.times)
    X[start:] = 3 - 2 * X[start:][::-1]
    times[start:] += np.ptp(times)
    return replace(task, X=X, stream=replace(task.stream, times=times))
