"""A task is one stream under one labelling in one replicate. Every method meets the same task."""

import hashlib
import pickle
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import Declined, LearnerError, UserError
from driftstudy.base.seeds import Seeds, derive_seed
from driftstudy.evaluation.driver import Progress, run_learner
from driftstudy.evaluation.run import Run
from driftstudy.methods.learner import Learner
from driftstudy.methods.loading import load_class, make_learner, method_name
from driftstudy.streams.labelling import Labelling, Schedule, make_schedule
from driftstudy.streams.preprocessing import Preparation
from driftstudy.streams.regions import find_regions
from driftstudy.streams.stream import Stream

# A process's first run of a compiled learner spends about 0.01 s on working out types, so a short one is timed again.
_RETIMED_BELOW = 0.1
_used: set[type] = set()


@dataclass(frozen=True, eq=False)
class Task:
    stream: Stream
    labels: str
    X: Array
    schedule: Schedule
    seed: int
    preparation: Preparation

    @property
    def times(self) -> Array | None:
        return self.stream.times if self.stream.dated else None

    @cached_property
    def digest(self) -> str:
        """Of all that can reach a learner or its run. Whatever made the task matters only through this."""
        stream, schedule = self.stream, self.schedule
        facts = len(stream.classes), stream.positive, stream.categories, self.X.shape, schedule.initial_rows, self.seed
        digest = hashlib.sha256(repr((facts, self.preparation.caveat, len(schedule.bounds), schedule.budget)).encode())
        digest.update(repr(list(stream.logged)).encode())
        queryable = stream.y != UNLABELLED if schedule.budget else None
        labels = (*schedule.tellings(stream.y), queryable, schedule.reveal_at, schedule.corrected_at)
        for values in (self.X, *labels, schedule.bounds, self.times, *stream.logged.values()):
            digest.update(b"" if values is None else np.ascontiguousarray(values).data)
        return digest.hexdigest()

    def learner(self, target: Any, params: Mapping[str, Any]) -> Learner:
        return make_learner(
            target,
            params,
            n_classes=len(self.stream.classes),
            n_features=self.X.shape[1],
            seed=derive_seed(self.seed, method_name(target)),
            categories=self.stream.categories,
            positive_class=self.stream.positive,
        )

    def run(
        self,
        name: str,
        target: Any,
        params: Mapping[str, Any],
        progress: Progress | None = None,
        probabilities: bool = True,
        threads: int = 1,
    ) -> Run:
        """A refusal becomes `Run.declined`; a crash becomes a `LearnerError` that names the method."""
        stream = self.stream
        try:
            with guarded(name, load_class(target), f"on {stream.name!r} under {self.labels}", threads):
                learner = self.learner(target, params)
                run = run_learner(
                    learner,
                    self.X,
                    stream.y,
                    self.schedule,
                    len(stream.classes),
                    progress,
                    times=self.times,
                    probabilities=probabilities,
                    logged=stream.logged,
                )
        except Declined as reason:
            nothing = np.empty(0, dtype=np.int16)
            return Run(nothing, nothing, nothing, declined=str(reason) or "no reason given")
        if _is_first_use(learner, params) and run.seconds < _RETIMED_BELOW:
            run.seconds = self.run(name, target, params, None, probabilities, threads).seconds
        run.add_caveat(self.preparation.caveat)
        return replace(run, model_bytes=_pickled_size(learner))


def make_task(stream: Stream, labels: str, seeds: Seeds, batch: int | str | None = None, folder: Path = Path()) -> Task:
    """The stream's rows as a learner sees them, with the schedule of its labels. A labelling's file lies in `folder`.

    >>> stream = Stream("s", np.zeros((4, 1)), np.array([1, 1, 0, 0]), ("a", "b"))
    >>> task = make_task(stream, "given", Seeds(1, "s", 0))
    >>> task.run("majority", "driftstudy.methods.floors:Majority", {}).predictions.tolist()
    [0, 1, 1, 1]
    """
    labelling = Labelling.parse(labels)
    if labelling.needs_regions and stream.regions is None:
        stream = replace(stream, regions=find_regions(stream, seeds.regions))
    seed, preparation = seeds.labelling(labelling.seed_name), Preparation(stream)
    schedule = make_schedule(stream, labelling, seed, batch, folder)
    # Which labels a budget will buy is not known before the run, so the rows are then prepared without any.
    told = schedule.tellings(stream.y).take(slice(0 if schedule.budget else None))
    X = preparation.replay(stream, schedule.bounds, told, schedule.initial_rows)
    return Task(stream, labels, X, schedule, seed, preparation)


@contextmanager
def guarded(name: str, learner_class: Any, where: str, threads: int = 1) -> Iterator[None]:
    """A learner cannot move the working folder, and is named if it fails. One thread keeps its sums exact."""
    try:
        with _thread_pools(learner_class).limit(limits=threads), chdir("."):
            yield
    except (UserError, Declined):
        raise
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, LearnerError) else f"{type(error).__name__}: {error}"
        raise LearnerError(f"The learner {name!r} failed {where}: {cause}") from error


def _is_first_use(learner: Learner, params: Mapping[str, Any]) -> bool:
    """Only of our own learners around none of the user's code, which a second run might not leave as it was."""
    kind = type(learner)
    is_ours = kind.__module__.startswith("driftstudy.methods") and ".adapters" not in kind.__module__
    if kind in _used or not is_ours or not {"model", "detector"}.isdisjoint(params):
        return False
    _used.add(kind)
    return True


def _pickled_size(learner: Learner) -> int | None:
    try:
        return len(pickle.dumps(learner))
    except Exception:  # A learner need not be picklable.
        return None


@cache
def _thread_pools(learner_class: Any) -> ThreadpoolController:
    """Found once per class, whose import may load more libraries."""
    return ThreadpoolController()
