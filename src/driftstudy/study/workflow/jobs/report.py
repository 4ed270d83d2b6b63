"""Write report.html, with its pictures and its plotting library inside it."""

from driftstudy.base.array_files import save_facts
from driftstudy.reporting.report import write_report
from driftstudy.reporting.results import Results
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import ReportJob


def main(job: ReportJob, context: Context) -> None:
    write_report(Results(context.folder, job.settings), context.facts(job.tables), context.facts(job.figures))
    save_facts(context.output, None)
