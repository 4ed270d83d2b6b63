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
from driftstudy.study.workflow.job import LearnerJob, RunJob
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
        self._held: dict[str, bool] = {}
        self._fresh: set[str] = set()

    def entry(self, spec: RunSpec, task: Task) -> str:
        """The run's name on the shelf, once it is there."""
        method, watch = spec.method, self._context.watch
        inputs = [RUN_FORMAT, task.digest, method.target, method.params, method.files, spec.probabilities]
        key = hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:24]
        stored = self.shelf.find(key, self._holds)
        if stored and (stored in self._fresh or not self._context.forced):
            return stored
        if isinstance(self._job, RunJob) and self._job.lender:
            with closing(Shelf(self._job.lender.shelf(self._context.folder))) as lent:
                if stored := lent.find(key, self._holds):
                    self._fresh.add(self.shelf.add(key, lent.load(stored), lent.dependence(stored)))
                    return stored
        if self._irrelevant is None:
            self._irrelevant = set(watch.loaded().code) - code_that_runs_learners()
        run = execute(spec, task)
        entry = self.shelf.add(key, run, watch.confirm(watch.loaded(self._job.data, self._irrelevant)))
        self._fresh.add(entry)
        return entry

    def _holds(self, dependence: Dependence) -> bool:
        if dependence.text not in self._held:
            self._held[dependence.text] = not any(dependence.changes(self._context.watch.planned.environment))
            self._context.inherited += [dependence] * self._held[dependence.text]
        return self._held[dependence.text]


@contextmanager
def stored_runs(job: LearnerJob, context: Context) -> Iterator[StoredRuns]:
    with closing(Shelf(job.shelf(context.folder))) as shelf:
        yield StoredRuns(job, context, shelf)
        shelf.pack()
