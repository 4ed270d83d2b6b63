"""A results folder: the names of its files, and its provenance. The workflow reads these without pandas."""

import json
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.files import write_text

TEMPLATES = Path(__file__).with_name("templates")
RECORD_FILES = (
    "scores.csv",
    "sweeps.csv",
    "periods.csv",
    "stretches.parquet",
    "tuning.csv",
    "severity.csv",
    "drift.json",
    "curves.parquet",
    "samples.parquet",
    "provenance.json",
)
FINDINGS = "findings.txt"
ANALYSIS_FILES = ("ranks.csv", "comparison.csv", "verdicts.csv", "findings.json", FINDINGS)

FORMAT_VERSION = 3
# Format 1 also lacks class counts and dates, and each older format has fewer curves and columns of scores.
ADDED_SINCE_FORMAT_1 = ("periods.csv", "drift.json", "stretches.parquet")


def record_files(folder: Path) -> tuple[str, ...]:
    """The files that the record in `folder` must have, which for an older one are fewer."""
    return tuple(name for name in RECORD_FILES if name not in ADDED_SINCE_FORMAT_1 or (folder / name).exists())


def write_provenance(folder: Path, provenance: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **provenance}, indent=1, ensure_ascii=False)
    write_text(folder / "provenance.json", text + "\n")


def read_provenance(folder: Path) -> dict[str, Any]:
    try:
        provenance: dict[str, Any] = json.loads((folder / "provenance.json").read_bytes())
    except ValueError as error:
        raise UserError(f"{folder / 'provenance.json'} is damaged ({error}). Restore it, or delete it.") from None
    if provenance.get("format_version") not in range(1, FORMAT_VERSION + 1):
        raise UserError(
            f"{folder} is in format {provenance.get('format_version')}, and this driftstudy reads formats up to "
            f"{FORMAT_VERSION}. Upgrade driftstudy."
        )
    return provenance
