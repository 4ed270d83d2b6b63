"""Running a spec only if its shelf has no run with the same inputs and code."""

import hashlib
import inspect
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from driftstudy.base.import_digests import imported_files
from driftstudy.evaluation.run import RUN_FORMAT, save_run
from driftstudy.evaluation.task import Task
from driftstudy.methods.learner import Learner
from driftstudy.study.execution import execute
from driftstudy.study.specs import RunSpec
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.dependence import Dependence, file_name
from driftstudy.study.workflow.job import LearnerJob
from driftstudy.study.workflow.shelf import Shelf


def code_that_runs_learners() -> set[str]:
    """Of the code loaded before the learner, only this can change a run. The rest acts through the task's digest."""
    entry_points = [Path(inspect.getfile(part)) for part in (Task.run, save_run)]
    learners = Path(inspect.getfile(Learner)).parent.rglob("*.py")
    return {file_name(path) for path in (*imported_files(entry_points), *learners)}


class StoredRuns:
    def __init__(self, job: LearnerJob, context: Context, shelf: Shelf) -> None:
        self.shelf, self._job, self._context = shelf, job, context
        self._irrelevant: set[str] | None = None
        self._held: dict[int, bool] = {}

    def entry(self, spec: RunSpec, task: Task) -> str:
        """The run's name on the shelf, once it is there."""
        method, watch = spec.method, self._context.watch
        inputs = [RUN_FORMAT, task.digest, method.target, method.params, method.files, spec.probabilities]
        key = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:24]
        if not self._context.forced and (stored := self.shelf.find(key, self._holds)):
            return stored
        if self._irrelevant is None:
            self._irrelevant = set(watch.loaded().code) - code_that_runs_learners()
        run = execute(spec, task)
        return self.shelf.add(key, run, watch.confirm(watch.loaded(self._job.data, self._irrelevant)))

    def _holds(self, dependence: Dependence) -> bool:
        if id(dependence) not in self._held:  # The shelf keeps one object for each.
            self._held[id(dependence)] = not any(dependence.changes(self._context.watch.planned.environment))
            self._context.inherited += [dependence] * self._held[id(dependence)]
        return self._held[id(dependence)]


@contextmanager
def stored_runs(job: LearnerJob, context: Context) -> Iterator[StoredRuns]:
    with closing(Shelf(job.shelf(context.folder))) as shelf:
        yield StoredRuns(job, context, shelf)
        shelf.pack()
