"""Random search (Bergstra and Bengio 2012)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.base.seeds import Seeds, derive_seed
from driftstudy.evaluation.task import Task, make_task
from driftstudy.metrics.balance import leading_metric
from driftstudy.streams.stream import Stream

Space = Mapping[str, Mapping[str, Any]]


def draw_setting(space: Space, seed: int, trial: int) -> dict[str, Any]:
    """Each parameter has its own seed, so that adding one to the space leaves the others' draws alone."""
    return {name: _draw(law, np.random.default_rng(derive_seed(seed, trial, name))) for name, law in space.items()}


def probe_settings(space: Space) -> list[dict[str, Any]]:
    """A few settings that hold every choice and every whole-number limit, to check a space before searching it."""
    drawn = draw_setting(space, seed=0, trial=0)
    edges = ((name, value) for name, law in space.items() for value in law.get("choice") or law.get("integer", ()))
    return [drawn, *(drawn | {name: value} for name, value in edges)]


def tuning_task(stream: Stream, labels: str, seeds: Seeds, batch: int | str | None, folder: Path = Path()) -> Task:
    """The rows before `score_from`, or the whole of a validation stream, labelled as the run will be."""
    try:
        return make_task(stream.head(stream.score_from or len(stream)), labels, seeds, batch, folder)
    except UserError:
        make_task(stream, labels, seeds, batch, folder)  # A fault that the whole stream has too is told as it is.
        raise UserError(
            f"The rows of {stream.name!r} that tuning may read hold nothing to score under {labels}. Raise score_from."
        ) from None


def judged_rows(task: Task, oracle: bool) -> Array:
    """The rows on which trials are compared: those whose labels arrive in time, or all of them for an oracle."""
    if task.schedule.budget and not oracle:
        raise UserError(
            f"Under {task.labels} each trial would buy other labels, so trials cannot be compared on revealed ones. "
            "Set `tuning: {oracle: true}`, or give the tuned method other `labels`."
        )
    known = task.stream.y != UNLABELLED if oracle else task.schedule.certain < len(task.stream)
    rows = np.flatnonzero(known)
    rows = rows[rows >= task.schedule.initial_rows]
    if not len(rows):
        raise UserError(
            f"Tuning on {task.stream.name!r} under {task.labels} has no revealed label to score its trials on. "
            "Raise the stream's score_from, or set `tuning: {oracle: true}` to use hidden labels, as tables will say."
        )
    return rows


def judged_stream(task: Task, oracle: bool) -> Stream:
    """The stream that trials are scored on. Only an oracle knows better than the label that was told last."""
    if oracle or task.schedule.told is None:
        return task.stream
    y, told = task.stream.y.copy(), task.schedule.tellings(task.stream.y)
    y[told.rows] = told.labels
    return replace(task.stream, y=y)


def fitting_metric(stream: Stream, rows: Array, probabilities: bool) -> str:
    """The metric that a study of these rows would lead with. Accuracy would favour missing a rare class."""
    counts = np.bincount(stream.y[rows], minlength=len(stream.classes)).tolist()
    return leading_metric([(counts, stream.positive)], probabilities, costs=stream.costs is not None)


def best_trial(
    trials: Sequence[tuple[dict[str, Any], float | None]], higher_is_better: bool, where: str
) -> tuple[dict[str, Any], float | None]:
    """The best of the settings that ran, the first among equals, and its score; ({}, None) if none ran."""
    scored = [(setting, score) for setting, score in trials if score is not None]
    if trials and not scored:
        raise UserError(
            f"Cannot tune {where}: no trial has such a score. The method may give no probabilities, or the rows that "
            "tuning reads may hold one class. Choose another `tuning.metric`, or raise score_from."
        )
    best = max if higher_is_better else min
    return best(scored, key=lambda trial: trial[1], default=({}, None))


def _draw(law: Mapping[str, Any], rng: np.random.Generator) -> Any:
    ((kind, values),) = law.items()
    if kind == "choice":
        return values[rng.integers(len(values))]
    if kind == "integer":
        return int(rng.integers(values[0], values[1] + 1))
    if kind == "exponential":
        return float(rng.exponential(values))
    if kind == "log_uniform":
        return math.exp(rng.uniform(math.log(values[0]), math.log(values[1])))
    return float(rng.uniform(*values))
