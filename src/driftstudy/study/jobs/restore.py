"""Take the study's record from its archive, in place of running any learner."""

import json
import shutil
from pathlib import Path
from typing import Any

from driftstudy.base.files import atomic, write_text
from driftstudy.reporting.layout import RECORD_FILES
from driftstudy.reporting.record import read_provenance
from driftstudy.study.jobs.stage import stage


def main(spec: dict[str, Any], inputs: list[Path], output: Path) -> None:
    archive = Path(spec["archive"])
    provenance = read_provenance(archive) | {"from_archive": True}
    with stage(output) as folder:
        for name in RECORD_FILES:
            with atomic(folder / name) as copy:
                shutil.copyfile(archive / name, copy)
        write_text(folder / "provenance.json", json.dumps(provenance, indent=1, ensure_ascii=False) + "\n")
