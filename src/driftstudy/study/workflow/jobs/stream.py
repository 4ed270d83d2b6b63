"""Generate every replicate of a stream, or read it."""

from driftstudy.base.seeds import Seeds
from driftstudy.streams.storage import save_replicates
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import StreamJob


def main(job: StreamJob, context: Context) -> None:
    seeds = (Seeds(job.seed, job.spec.seed_name, replicate) for replicate in range(job.replicates))
    save_replicates(context.output, (job.spec.load(seed.rows) for seed in seeds))
