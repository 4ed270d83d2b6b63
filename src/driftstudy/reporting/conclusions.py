"""The stage after the record: ranks, agreement with published figures, verdicts, comparisons and findings."""

import json

from driftstudy.base.files import write_text
from driftstudy.reporting.agreement import compare
from driftstudy.reporting.claims import judge_claims
from driftstudy.reporting.comparisons import comparisons
from driftstudy.reporting.csv_files import write_csv
from driftstudy.reporting.findings import summarise
from driftstudy.reporting.group_ranks import group_ranks
from driftstudy.reporting.layout import FINDINGS
from driftstudy.reporting.results import Results


def write_conclusions(results: Results) -> None:
    """findings.json has the leading metric, and any others that the study lists."""
    write_csv(results.folder / "ranks.csv", group_ranks(results))
    write_csv(results.folder / "comparison.csv", compare(results))
    write_csv(results.folder / "verdicts.csv", judge_claims(results))
    metrics = results.ranked_metrics if results.study.ranking.metrics else [results.leading_metric]
    found = [comparison.to_dict() for metric in metrics for comparison in comparisons(results, metric)]
    write_text(results.folder / "findings.json", json.dumps(found, indent=1, ensure_ascii=False) + "\n")
    write_text(results.folder / FINDINGS, "".join(f"{finding.text}\n" for finding in summarise(results)))
