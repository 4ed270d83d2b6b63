"""Take the study's record from its archive, in place of running any learner."""

import shutil
from pathlib import Path

from driftstudy.base.array_files import save_facts
from driftstudy.base.files import atomic, remove
from driftstudy.reporting.layout import RECORD_FILES, read_provenance, write_provenance
from driftstudy.study.workflow.context import Context
from driftstudy.study.workflow.job import RestoreJob


def main(job: RestoreJob, context: Context) -> None:
    for name in RECORD_FILES:
        remove(context.folder / name)
    for name in job.files:
        with atomic(context.folder / name) as copy:
            shutil.copyfile(Path(job.archive) / name, copy)
    write_provenance(context.folder, read_provenance(Path(job.archive)) | {"from_archive": True})
    save_facts(context.output, None)
