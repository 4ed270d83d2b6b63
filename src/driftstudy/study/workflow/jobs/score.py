"""Score the stored runs of every method on one stream, and reduce them to the series that figures draw."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any

from driftstudy.base.array_files import save_facts
from driftstudy.evaluation.run import Run
from driftstudy.streams.storage import load_replicate
from driftstudy.study.scoring import score_stream
from driftstudy.study.specs import all_metrics
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import ScoreJob
from driftstudy.study.workflow.shelf import Shelf


def main(job: ScoreJob, context: Context) -> None:
    load, metrics = partial(load_replicate, context.path(job.stream)), all_metrics(job.own_metrics)
    part = score_stream(load, job.stream.replicates, _runs(job, context), metrics, job.fading, job.sample_steps)
    part["stream"]["generated"] = job.stream.spec.is_random
    save_facts(context.output, part)


def _runs(job: ScoreJob, context: Context) -> Iterator[tuple[dict[str, Any], Run, Any]]:
    for source in job.runs:
        listed = context.facts(source)
        with closing(Shelf(source.shelf(context.folder))) as shelf:
            for identity, entry, rule in zip(listed["runs"], listed["entries"], listed["rules"], strict=True):
                yield identity, shelf.load(entry), rule
