"""Making a model by replaying a history, just as a study would run it."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import DataWarning, Declined, UserError
from driftstudy.base.seeds import USER_DATA, Seeds
from driftstudy.base.validation import validated
from driftstudy.evaluation.decisions import Decider
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.task import Task, guarded
from driftstudy.methods.learner import whole
from driftstudy.methods.loading import check_method, is_method, load_class
from driftstudy.methods.logged import logged_columns
from driftstudy.model.guards import LabelFlow, Pace
from driftstudy.model.live import Model
from driftstudy.model.pending import USUAL_LIMIT, Pending
from driftstudy.model.register import Register, marks_of
from driftstudy.model.samples import Journal, Samples
from driftstudy.model.steps import LiveRun, NewLabels, NewRows
from driftstudy.streams.clock import Clock, Timing
from driftstudy.streams.io.schema import FittedSchema
from driftstudy.streams.labelling import Labelling, Schedule, step_bounds
from driftstudy.streams.loading import configure
from driftstudy.streams.preprocessing import Preparation
from driftstudy.streams.stream import Stream
from driftstudy.study.evaluate import method_specs, with_logged
from driftstudy.study.schema.common import Decide, Keys
from driftstudy.study.schema.streams import reading_keys
from driftstudy.study.specs import MethodSpec


class _Rule(Keys):
    decide: Decide


def train(
    history: Any,
    method: Any,
    *,
    params: Mapping[str, Any] | None = None,
    labels: str = "given",
    decide: str | float = "own",
    seed: int = 1,
    pending: int = USUAL_LIMIT,
    **options: Any,
) -> Model:
    """A model that stands where the first replicate of a study with the same keys stands at the end of `history`.

    Args:
        history: A file, a folder, a pattern or a list of files, or a DataFrame.
        method: A built-in name, "file.py:Class", "module:Class", a class, an object, or a function that makes one.
        params: The method's parameters.
        labels: "given", "initial:ROWS" or "initial:ROWS+given". With "+mature:N", later labels wait for that age too.
        decide: How probabilities become classes: "own", "balanced", "alerts:SHARE", "cost", or a threshold.
        pending: The most rows to remember while they wait with no label in sight.
        options: A study file's keys for a stream, such as `target`, `time`, `index`, `otherwise` and `batch`.

    >>> history = pd.DataFrame({"load": [0.2, 0.9] * 50, "state": ["ok", "fault"] * 50})
    >>> train(history, "htnb", target="state").predict({"load": 0.9}).tolist()
    ['fault']
    """
    if not is_method(method):
        raise UserError("A model has one method. Give its name, such as 'renewal_forest', or its class.")
    (spec,), labelling = method_specs([method], params or {}), _live_labelling(labels)
    check_method(spec.target, spec.params)
    rule, limit = validated(_Rule, {"decide": decide}, "train").decide, whole("pending", pending, 1, 10**9)
    run_seed = Seeds(whole("seed", seed, 0, 2**63), USER_DATA, 0).labelling(labelling.seed_name)
    schema, stream, pace = _read(history, with_logged(options, logged_columns([(spec.target, spec.params)])))
    bounds, initial_rows = _steps(stream, labelling)
    flow, offered = _offered_labels(stream, schema, 0 if labelling.start else initial_rows)
    timing = Timing(mature=labelling.mature, otherwise=stream.otherwise)
    schedule = _schedule_before_last_step(stream, offered, timing, bounds, initial_rows)
    preparation = Preparation(stream)
    X = preparation.replay(stream, bounds, schedule.tellings(offered.y[: bounds[-2]]), initial_rows)
    pending_rows = Pending.empty(limit, timing, X.shape[1], len(stream.large_categories))
    task = Task(stream, labels, X, schedule, run_seed, preparation)
    run = _replayed(task, spec, rule, offered, pending_rows, arrivals_given=schema.arrival is not None)
    for caveat in filter(None, [str(getattr(run.learner, "caveat", None) or ""), preparation.caveat]):
        warnings.warn(f"{spec.name}: {caveat}.", DataWarning, stacklevel=2)
    indexed = schema.index is not None
    marks = marks_of(_ids(history, stream), stream.X, _codes(stream), stream.times, indexed)
    register = Register.like(marks.contents, indexed, stream.times is not None)
    register.add(marks, np.arange(len(stream)), _times(stream), offered.y)
    register.forget_oldest(at_least=len(pending_rows.kept))
    return Model(schema, run, register, pace, flow)


def _live_labelling(labels: str) -> Labelling:
    labelling = Labelling.parse(labels)
    if labelling.is_seeded or labelling.delay:
        raise UserError(
            f"{labels!r} simulates a lack of labels, but a model uses those that it has. "
            "Write given, initial:ROWS or initial:ROWS+given, with or without +mature:N."
        )
    return labelling


def _read(history: Any, options: dict[str, Any]) -> tuple[FittedSchema, Stream, Pace | None]:
    """A mistyped year would set the model's clock for good, so such rows are left out."""
    keys, common = reading_keys("train", options)
    if common.get("scaling") == "range":
        raise UserError("`scaling: range` needs the rows that are still to come. Use robust, standard or none.")
    schema, stream = FittedSchema.fit(history, name="history", **keys)
    schema.require_distinct_names()
    stream = configure(stream, **common)
    if stream.times is None:
        return schema, stream, None
    pace = Pace.of(stream.times, stream.dated)
    plausible = pace.plausible_history(stream.times)
    if plausible < len(stream):
        note = pace.ahead_note(_ids(history, stream)[plausible:], stream.times[plausible:])
        warnings.warn(note, DataWarning, stacklevel=3)
        stream = stream.head(plausible)
    return schema, stream, pace


def _ids(history: Any, stream: Stream) -> pd.Index:
    if stream.ids is not None:
        return pd.Index(stream.ids)
    positions = np.asarray(stream.file_rows)
    return history.index[positions] if isinstance(history, pd.DataFrame) else pd.Index(positions)


def _steps(stream: Stream, labelling: Labelling) -> tuple[Array, int]:
    """As a study's, except that no row needs to be left for scoring."""
    if labelling.kind == "initial" and stream.otherwise:
        raise UserError("`initial` keeps later labels from the model, and `otherwise` would replace them. Use given.")
    if labelling.kind == "initial" and labelling.amount == len(stream) and not labelling.mature:
        return np.array([0, len(stream)]), len(stream)
    return step_bounds(replace(stream, y=np.zeros_like(stream.y), score_from=0, score_until=None), labelling, None)


def _offered_labels(stream: Stream, schema: FittedSchema, initial_rows: int) -> tuple[LabelFlow, NewLabels]:
    """The history's real labels, without assumed ones. If it ends with one class's alone, those are withheld."""
    y, arrivals, withheld = stream.y.copy(), np.full(len(stream), -np.inf), np.zeros(len(stream), dtype=bool)
    if stream.arrival_times is not None:
        if stream.otherwise:
            y[np.isinf(stream.arrival_times)] = UNLABELLED
        if schema.arrival is not None:
            arrivals = stream.arrival_times
    if initial_rows:
        y[initial_rows:] = UNLABELLED
    arrival = np.arange(len(stream)) if stream.arrival is None else np.minimum(stream.arrival, len(stream) - 1)
    coming = np.zeros(len(stream), dtype=bool) if stream.otherwise else arrivals < np.inf
    flow, last_run = LabelFlow.of(np.where(coming, y, UNLABELLED), arrival, len(stream.classes))
    if flow.one_sided:
        if not any(flow.usual):
            raise UserError(
                f"Every label in the history is {stream.classes[y[last_run[0]]]!r}, and the other rows have none, so a "
                "model would learn that every row is. If no news means another class, say so with `otherwise`."
            )
        warnings.warn(flow.note(stream.classes), DataWarning, stacklevel=3)
        withheld[last_run] = True
    return flow, NewLabels(y, arrivals, withheld)


def _schedule_before_last_step(
    stream: Stream, labels: NewLabels, timing: Timing, bounds: Array, initial_rows: int
) -> Schedule:
    """These steps go by the fast path. The live run takes the last itself, as that may have to stay open."""
    rows, times = np.arange(bounds[-2]), _times(stream)
    clock, y, arrivals = (
        Clock(len(stream), times),
        np.where(labels.withheld, UNLABELLED, labels.y),
        labels.arrivals[rows],
    )
    reveal_at, told, corrected_at = timing.plan(clock, bounds, rows, times[rows], y[rows], clock.row_by(arrivals))
    return Schedule(bounds[:-1], reveal_at, initial_rows, None, told, corrected_at)


def _replayed(
    task: Task, spec: MethodSpec, rule: str | float, labels: NewLabels, pending: Pending, arrivals_given: bool
) -> LiveRun:
    """The run at the end of the history."""
    stream, schedule = task.stream, task.schedule
    last = int(schedule.bounds[-1])
    y, told = labels.y[:last], schedule.tellings(labels.y[:last])
    try:
        decider = Decider.for_stream(rule, stream)
        with guarded(spec.name, load_class(spec.target), "on the history"):
            learner = task.learner(spec.target, spec.params)
            if rule != "own" and not hasattr(learner, "predict_proba"):
                raise Declined(f"`decide: {rule}` needs probabilities, and it gives none")
            run = run_learner(
                learner, task.X[:last], y, schedule, len(stream.classes), times=task.times, logged=stream.logged
            )
        decisions = decider.replay(run, replace(stream.head(last), y=y)) if last else run.predictions
    except Declined as reason:
        raise UserError(f"The method {spec.name!r} cannot learn from this history: {reason}") from reason

    journal, scored = Journal.empty(), np.arange(schedule.initial_rows, last)
    if len(scored):
        recorded = (_part(values, scored) for values in (run.probabilities, stream.times, stream.costs))
        journal.add(scored, decisions[scored], *recorded)
        journal.reveal(told.rows, told.labels, schedule.bounds[np.searchsorted(schedule.bounds, told.at, "right")])
    learnt, codes, times = np.full(len(stream), UNLABELLED), _codes(stream), _times(stream)
    learnt[told.rows] = told.labels
    pending.add(np.arange(last), task.X[:last], codes[:last], times[:last], *(values[:last] for values in labels))
    pending.settle(told)
    live = LiveRun(
        method=spec.name,
        learner=learner,
        preparation=task.preparation,
        decider=decider,
        pending=pending,
        samples=Samples.of(replace(stream, y=learnt)),
        journal=journal,
        dated=stream.dated,
        arrivals_given=arrivals_given,
        rows=last,
        step_times=times[:last],
    )
    rest = np.arange(last, len(stream))
    logged = {name: values[rest] for name, values in stream.logged.items()}
    step = NewRows(task.X[rest], codes[rest], _part(stream.times, rest), _part(stream.costs, rest), logged)
    own_labels = NewLabels(*(values[rest] for values in labels))
    live.end_step(step, own_labels, *live.predict_step(step), scored=last >= schedule.initial_rows)
    return live


def _times(stream: Stream) -> Array:
    """Without a time column, the clock counts rows."""
    return np.arange(len(stream), dtype=float) if stream.times is None else stream.times


def _codes(stream: Stream) -> Array:
    return np.empty((len(stream), 0), dtype=np.int64) if stream.codes is None else stream.codes


def _part(values: Array | None, rows: Array) -> Array | None:
    return None if values is None else values[rows]
