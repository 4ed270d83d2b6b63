"""Rank the methods, compare with the published figures, and judge the claims."""

from driftstudy.base.array_files import save_facts
from driftstudy.reporting.conclusions import write_conclusions
from driftstudy.reporting.results import Results
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import RankJob


def main(job: RankJob, context: Context) -> None:
    write_conclusions(Results(context.folder, job.settings))
    save_facts(context.output, None)
