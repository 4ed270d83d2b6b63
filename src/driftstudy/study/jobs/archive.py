"""Copy the study's record to results/archive, to be committed."""

import shutil
from pathlib import Path
from typing import Any

from driftstudy.base.files import atomic
from driftstudy.reporting.layout import RECORD_FILES
from driftstudy.study.jobs.stage import stage


def main(spec: dict[str, Any], inputs: list[Path], output: Path) -> None:
    with stage(output) as folder, atomic(Path(spec["archive"])) as archive:
        archive.mkdir()
        for name in RECORD_FILES:
            shutil.copyfile(folder / name, archive / name)
