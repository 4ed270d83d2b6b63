"""Run one method, or one sweep of it, on one stream, under each labelling and replicate that is not yet stored."""

from dataclasses import replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from driftstudy.base.array_files import save_facts
from driftstudy.streams.storage import load_replicate
from driftstudy.streams.stream import Stream
from driftstudy.study.execution import prepare
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import RunJob
from driftstudy.study.workflow.stored_runs import stored_runs


def main(job: RunJob, context: Context) -> None:
    @lru_cache(maxsize=1)
    def stream_of(replicate: int) -> Stream:
        stream = load_replicate(context.path(job.stream), replicate)
        if not job.regions:
            return stream
        with np.load(context.path(job.regions)) as regions:
            return replace(stream, regions=regions[str(replicate)])

    tuned = {row["labels"]: row["chosen"] for row in context.facts(job.tune)["tuning"]} if job.tune else {}
    entries, runs, rules, sweep = [], [], [], job.bundle.sweep
    with stored_runs(job, context) as stored:
        for (replicate, _), alike in groupby(job.bundle.specs(tuned), lambda run: (run[1].replicate, run[1].labels)):
            variants = list(alike)
            task = prepare(variants[0][1], stream_of(replicate))
            for setting, spec in variants:
                entries.append(stored.entry(spec, task))
                rules.append(spec.method.decide)
                runs.append(spec.identity | ({"sweep": sweep.name, "setting": setting} if sweep else {}))
    save_facts(context.output, {"entries": entries, "runs": runs, "rules": rules})
