"""Making a model by replaying a history, just as a study would run it."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED
from driftstudy.base.errors import Declined, UserError
from driftstudy.base.seeds import USER_DATA, Seeds
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.task import Task, guarded
from driftstudy.methods.learner import whole
from driftstudy.methods.loading import check_method, is_method, load_class
from driftstudy.model.clock import Clock
from driftstudy.model.handover import OpenStep
from driftstudy.model.live import Model
from driftstudy.model.pending import Pending
from driftstudy.model.samples import Samples
from driftstudy.streams.io.dataset import interpret, read_table
from driftstudy.streams.io.features import DataWarning, encode
from driftstudy.streams.io.further import FurtherReader, Rows, row_index
from driftstudy.streams.labelling import NEVER, Labelling, Schedule, make_schedule
from driftstudy.streams.loading import configure
from driftstudy.streams.preprocessing import Preparation
from driftstudy.streams.stream import Stream
from driftstudy.study.evaluate import method_specs
from driftstudy.study.schema.streams import reading_keys


def train(
    history: Any,
    method: Any,
    *,
    params: Mapping[str, Any] | None = None,
    labels: str = "given",
    seed: int = 1,
    index: str | None = None,
    pending: int = 100_000,
    **options: Any,
) -> Model:
    """A model that stands where the first replicate of a study with the same keys stands at the end of `history`.

    Args:
        history: A file, a folder, a pattern or a list of files, or a DataFrame.
        method: A built-in name, "file.py:Class", "module:Class", a class, an object, or a function that makes one.
        params: The method's parameters.
        labels: "given" or "initial:ROWS". With "+mature:N", later labels are held until that age too.
        index: A column that identifies rows, in place of a frame's index or a file's row numbers.
        pending: The most rows to remember while they wait for their labels.
        options: A study file's keys for a stream, such as `target`, `time`, `arrival`, `scaling` and `batch`.
    """
    if not is_method(method):
        raise UserError("A model has one method. Give its name, such as 'renewal_forest', or its class.")
    (spec,), labelling = method_specs([method], params or {}), _live_labelling(labels)
    check_method(spec.target, spec.params)
    seeds, waiting = Seeds(whole("seed", seed, 0, 2**63), USER_DATA, 0), Pending(whole("pending", pending, 1, 10**9))
    stream, reader, row_ids, index, target = _read(history, index, options)
    run_seed, start = seeds.labelling(labelling.seed_name), Clock(labelling.mature)
    schedule = _schedule(stream, labelling, run_seed)
    times = start.times_of(stream.times, len(stream))
    clock, maturities = start.after(times), start.maturities(times)
    arrivals = np.full(len(stream), -np.inf) if stream.arrival_times is None else stream.arrival_times
    # A label that the history dates after its own last row is held, or the model would know the future.
    offered = np.where(np.arange(len(stream)) < (schedule.initial_rows or len(stream)), stream.y, UNLABELLED)
    # So are the last step's late ones, since a study hands them over together with those due before the next row.
    last = schedule.bounds[-2]
    waits = (np.arange(len(stream)) < last) & (schedule.reveal_at >= last)
    learnt = np.where(clock.has_reached(arrivals, maturities) & ~waits, offered, UNLABELLED)
    clock = replace(clock, step=times[last:])
    stays_open = last >= schedule.initial_rows and (learnt != offered)[last:].any()
    replayed = last if stays_open else len(stream)
    reveal_at = np.where((learnt == UNLABELLED) | (np.arange(len(stream)) >= replayed), NEVER, schedule.reveal_at)
    preparation = Preparation(stream)
    X = preparation.replay(
        stream, schedule.bounds, replace(schedule, reveal_at=reveal_at).tellings(stream.y), schedule.initial_rows
    )
    schedule = replace(schedule, bounds=schedule.bounds[schedule.bounds <= replayed], reveal_at=reveal_at[:replayed])
    task = Task(stream, labels, X, schedule, run_seed, preparation)
    learner = _replayed(task, spec.name, spec.target, spec.params)
    samples = Samples(replace(stream, y=learnt))
    model = Model(spec.name, stream.classes, target, index, learner, reader, preparation, clock, waiting, samples)
    codes = np.empty((len(stream), 0), dtype=np.int64) if stream.codes is None else stream.codes
    rows = Rows(row_ids, np.asarray(stream.file_rows), stream.X, codes, offered, times, arrivals, {})
    model._remember(rows, 0, X, learnt, arrivals, maturities)
    if stays_open:
        model._open = OpenStep(last, X[last:], codes[last:], learnt[last:])
    return model


def _live_labelling(labels: str) -> Labelling:
    labelling = Labelling.parse(labels)
    if labelling.kind not in ("given", "initial") or labelling.delay:
        raise UserError(
            f"{labels!r} simulates a lack of labels, but a model uses those that it has. "
            "Write given or initial:ROWS, with or without +mature:N."
        )
    return labelling


def _read(
    history: Any, index: str | None, options: dict[str, Any]
) -> tuple[Stream, FurtherReader, pd.Index, str | None, str]:
    """Also what identifies each row, and the names of the identifying column and of the label's."""
    keys, common = reading_keys("train", options)
    if common.get("scaling") == "range":
        raise UserError("`scaling: range` needs the rows that are still to come. Use robust, standard or none.")
    table = read_table(history, **keys)
    row_ids = history.index if isinstance(history, pd.DataFrame) else pd.RangeIndex(len(table.lines))
    if (index := keys.get("label_key") if index is None else index) is not None:
        column = table.find(index, "index")
        row_ids, index = row_index(table, column), table.names[column]
        if "time" not in keys or table.find(keys["time"], "time") != column:
            keys["ignore"] = [*keys.get("ignore", ()), index]
    if isinstance(missing := keys.get("missing"), dict):
        keys["missing"] = {table.names[table.find(column, "`missing`")]: own for column, own in missing.items()}
    dataset = interpret(table, **keys)
    reader = FurtherReader(dataset, keys, index)
    return configure(encode(dataset, "history"), **common), reader, row_ids, index, dataset.target


def _schedule(stream: Stream, labelling: Labelling, seed: int) -> Schedule:
    """As a study's, except that no row needs to be left for scoring."""
    if labelling.kind == "initial" and labelling.amount == len(stream) and not labelling.mature:
        return Schedule(np.array([0, len(stream)]), np.arange(len(stream)), len(stream))
    return make_schedule(replace(stream, y=np.zeros_like(stream.y), score_from=0), labelling, seed)


def _replayed(task: Task, name: str, target: Any, params: Mapping[str, Any]) -> Any:
    """The learner after the schedule's steps. It only predicts any rows that lie beyond them."""
    stream, end, times = task.stream, task.schedule.bounds[-1], task.times
    try:
        with guarded(name, load_class(target), "on the history"):
            learner = task.learner(target, params)
            X, y = task.X[:end], stream.y[:end]
            run = run_learner(learner, X, y, task.schedule, len(stream.classes), times=times, probabilities=False)
            if end < len(stream):
                if times is not None and hasattr(learner, "tell_times"):
                    learner.tell_times(times[end:].copy())
                learner.predict(task.X[end:].copy())
    except Declined as reason:
        raise UserError(f"The method {name!r} cannot learn from this history: {reason}") from reason
    for caveat in filter(None, [run.caveat, task.preparation.caveat]):
        warnings.warn(f"{name}: {caveat}.", DataWarning, stacklevel=3)
    return learner
