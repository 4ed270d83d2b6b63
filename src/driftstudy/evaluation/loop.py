"""Test, then train. This is the only place that hands rows and labels to a learner."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import LearnerError
from driftstudy.evaluation.timing import Stopwatch
from driftstudy.methods.learner import Learner
from driftstudy.streams.labelling import NEVER, Schedule

Progress = Callable[[int], None]
_ROWS_PER_CALL = 4096  # Bounds the copy handed over, and lets a progress bar move and Ctrl-C arrive.


@dataclass
class Run:
    """What a learner did on a stream. `first_batch` holds its fitted labels for the initial step, if it offers them."""

    predictions: Array
    seconds: float = 0.0
    first_batch: Array | None = None
    trace: dict[str, Array] = field(default_factory=dict)
    declined: str = ""
    caveat: str = ""


def run_learner(
    learner: Learner,
    X: Array,
    y: Array,
    schedule: Schedule,
    n_classes: int,
    progress: Progress | None = None,
    stepwise: bool = False,
) -> Run:
    """The learner gets copies, so it can neither change the stream nor reach beyond its step through a view."""
    bounds, run, stopwatch = schedule.bounds, Run(np.empty(len(y), dtype=np.int16)), Stopwatch()
    visible, late = _split_labels(y, schedule)
    optional: Any = learner
    many_steps = hasattr(learner, "run_steps") and not stepwise
    with stopwatch.running():
        for first, last in _stretches(schedule, late, many_steps):
            start, stop = bounds[first], bounds[last]
            if many_steps:
                answer = optional.run_steps(
                    X[start:stop].copy(), visible[start:stop].copy(), bounds[first : last + 1] - start
                )
                run.predictions[start:stop] = _checked(answer, stop - start, n_classes)
            else:
                run.predictions[start:stop] = _checked(learner.predict(X[start:stop].copy()), stop - start, n_classes)
                learner.learn(X[start:stop].copy(), visible[start:stop].copy())
            if stop == schedule.initial_rows and hasattr(learner, "fitted_labels"):
                run.first_batch = _checked(optional.fitted_labels(), stop, n_classes).astype(np.int16)
            if (rows := late.get(last - 1)) is not None:
                if hasattr(learner, "reveal"):
                    optional.reveal(X[rows], y[rows], rows.copy())
                else:
                    learner.learn(X[rows], y[rows])
            if progress:
                progress(int(stop - start))
    run.seconds, run.caveat = stopwatch.seconds, str(getattr(learner, "caveat", None) or "")
    if hasattr(learner, "trace"):
        run.trace = {str(name): np.asarray(values, dtype=np.float32) for name, values in optional.trace().items()}
    return run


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


def _stretches(schedule: Schedule, late: dict[int, Array], many_steps: bool) -> Iterator[tuple[int, int]]:
    """Runs of steps that one call can take: each ends where late labels arrive, or the initial step ends."""
    bounds = schedule.bounds
    if not many_steps:
        return pairwise(range(len(bounds)))
    regular = np.searchsorted(bounds, [*range(0, bounds[-1], _ROWS_PER_CALL), schedule.initial_rows, bounds[-1]])
    return pairwise(sorted({*regular.tolist(), *(step + 1 for step in late)}))


def _checked(answer: Any, rows: int, n_classes: int) -> Array:
    codes = np.asarray(answer)
    if codes.shape != (rows,):
        found = "None" if answer is None else f"the shape {codes.shape}"
        raise LearnerError(f"it returned {found} for {rows} row(s); return one class code per row, shape ({rows},)")
    whole = codes.dtype.kind in "iub" or (codes.dtype.kind == "f" and bool((codes == np.round(codes)).all()))
    if not whole or codes.min() < 0 or codes.max() >= n_classes:
        raise LearnerError(
            f"it predicted {np.unique(codes.astype(str))[:5].tolist()}; return codes 0 to {n_classes - 1}"
        )
    return codes
