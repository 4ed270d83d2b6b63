"""Rank the methods, compare with the published figures, and judge the claims."""

from driftstudy.base.files import write_text
from driftstudy.reporting.agreement import compare
from driftstudy.reporting.claims import judge_claims
from driftstudy.reporting.csv_files import write_csv
from driftstudy.reporting.findings import findings
from driftstudy.reporting.group_ranks import group_ranks
from driftstudy.reporting.layout import FINDINGS
from driftstudy.reporting.results import Results


def write_conclusions(results: Results) -> None:
    write_csv(results.folder / "ranks.csv", group_ranks(results))
    write_csv(results.folder / "comparison.csv", compare(results))
    write_csv(results.folder / "verdicts.csv", judge_claims(results))
    write_text(results.folder / FINDINGS, "".join(f"{paragraph}\n" for paragraph in findings(results)))
