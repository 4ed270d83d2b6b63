"""From a `RunSpec` to its `Run`. Every score that driftstudy prints comes through here."""

from pathlib import Path

from driftstudy.base.supervision import announce
from driftstudy.evaluation.driver import Progress
from driftstudy.evaluation.run import Run
from driftstudy.evaluation.task import Task, make_task
from driftstudy.evaluation.tuning import tuning_task
from driftstudy.streams.stream import Stream
from driftstudy.study.specs import RunSpec


def prepare(spec: RunSpec, stream: Stream | None = None) -> Task:
    """All that the learner will be given. `stream` saves loading the spec's replicate again."""
    stream = spec.stream.load(spec.seeds.rows) if stream is None else stream
    make = tuning_task if spec.tuning else make_task
    return make(stream, spec.labels, spec.seeds, spec.method.batch, Path(spec.folder))


def execute(spec: RunSpec, task: Task | None = None, progress: Progress | None = None) -> Run:
    """`task` saves preparing it again.

    >>> from driftstudy.study.schema.streams import StreamEntry
    >>> from driftstudy.study.specs import MethodSpec, resolve_stream
    >>> stream = resolve_stream(StreamEntry(name="sine1", rows=50))
    >>> method = MethodSpec("floor", "driftstudy.methods.floors:Majority")
    >>> len(execute(RunSpec(stream, "uniform:0.5", replicate=0, method=method, seed=1)).predictions)
    50
    """
    task, method = task or prepare(spec), spec.method
    announce(f"The learner {method.name!r}, on {spec.stream.name!r} under {spec.labels},")
    run = task.run(method.name, method.target, method.params, progress, spec.probabilities, method.threads)
    announce("driftstudy")
    return run
