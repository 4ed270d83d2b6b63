"""Typeset paper.pdf."""

from driftstudy.base.array_files import save_facts
from driftstudy.reporting.paper import write_paper
from driftstudy.reporting.results import Results
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import PaperJob


def main(job: PaperJob, context: Context) -> None:
    write_paper(Results(context.folder, job.settings), context.facts(job.tables), context.facts(job.figures))
    save_facts(context.output, None)
