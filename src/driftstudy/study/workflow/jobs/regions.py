"""Cluster each replicate of a stream for nonuniform labelling, once for all methods."""

from driftstudy.base.array_files import array_writer
from driftstudy.base.seeds import Seeds
from driftstudy.streams.regions import find_regions
from driftstudy.streams.storage import load_replicate
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import RegionsJob


def main(job: RegionsJob, context: Context) -> None:
    with array_writer(context.output) as write:
        for replicate in range(job.replicates):
            seeds = Seeds(job.stream.seed, job.stream.spec.seed_name, replicate)
            write(str(replicate), find_regions(load_replicate(context.path(job.stream), replicate), seeds.regions))
