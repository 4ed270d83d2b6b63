"""Tables that compare the study with published figures and claims."""

from collections import defaultdict
from typing import NamedTuple

import pandas as pd

from driftstudy.reporting import agreement
from driftstudy.reporting.agreement import CHAOTIC, compared_cells, own_cells
from driftstudy.reporting.caveats import caveats, stream_caveats
from driftstudy.reporting.claims import claim_caveats, overall_verdict
from driftstudy.reporting.results import EVERYTHING, Results
from driftstudy.reporting.tables.table import Table
from driftstudy.reporting.wording import NOTHING, capitalised
from driftstudy.study.schema.outputs import Claim

_RULES = {"below": "below {:g}", "range": "range ± {:g}"}


class Reading(NamedTuple):
    claim: Claim
    verdict: str
    evidence: str


def claim_id(number: int) -> str:
    return f"claim-{number}"


def claims_with_readings(results: Results) -> list[list[Reading]]:
    """Each claim's readings, in the study's order."""
    if not results.study.claims:
        return []
    readings = defaultdict(list)
    for claim, row in zip(results.study.claims, results.read("verdicts").itertuples(), strict=True):
        readings[claim.claim].append(Reading(claim, row.verdict, row.evidence))
    return list(readings.values())


def claims_table(results: Results) -> Table:
    """A line for each claim. It has one verdict only if all of its readings agree."""
    rows: list[list[str]] = []
    links = []
    for number, readings in enumerate(claims_with_readings(results), 1):
        by_verdict = defaultdict(list)
        for claim, verdict, _ in readings:
            by_verdict[verdict].append(claim.reading or "as stated")
        verdict = overall_verdict(by_verdict)
        detail = ""
        if len(by_verdict) > 1:
            detail = " ".join(f"{capitalised(key)}: {'; '.join(names)}." for key, names in by_verdict.items())
        elif len(readings) > 1:
            detail = f"Under each reading: {'; '.join(by_verdict[verdict])}."
        elif readings[0].claim.reading:
            detail = f"{capitalised(readings[0].claim.reading)}."
        text = readings[0].claim.claim
        links.append((len(rows), 0, claim_id(number)))
        rows.append([str(number), f"Our own question: {text}" if readings[0].claim.ours else text, verdict, detail])
    header = ["No.", "Claim", "Verdict", "Readings"]
    if not any(row[-1] for row in rows):
        header, rows = header[:-1], [row[:-1] for row in rows]
    caption = "Verdicts, computed from the scores. A test that separates nothing is inconclusive, whoever leads."
    best = [(i, 2) for i in range(len(rows))]
    return Table(caption, header, rows, "verdicts", best=best, text_columns=len(header), links=links)


def verdicts_table(results: Results) -> Table:
    """Every reading with its evidence, which the documents give as paragraphs."""
    rows = [
        [f"{claim.claim} ({claim.reading})" if claim.reading else claim.claim, verdict, evidence]
        for readings in claims_with_readings(results)
        for claim, verdict, evidence in readings
    ]
    notes = [note for claim in results.study.claims for note in claim_caveats(results, claim)]
    caption, header = "Verdicts, computed from the scores.", ["Claim", "Verdict", "Evidence"]
    return Table(caption, header, rows, "verdicts", notes, text_columns=3, trivial=True)


def agreement_table(results: Results) -> Table:
    cells = compared_cells(results)
    gaps = cells["difference"].abs().groupby([cells["method"], cells["table"]]).mean()
    tables, methods = list(cells["table"].unique()), set(cells["method"])
    rows = [
        [
            results.method_title(method.name),
            *(f"{gaps[method.name, table]:.2f}" if (method.name, table) in gaps else NOTHING for table in tables),
        ]
        for method in results.study.methods
        if method.name in methods
    ]
    caption = "Mean absolute difference from the published scores, by published table. comparison.csv lists each cell."
    header = ["Method", *(table or "All" for table in tables)]
    return Table(caption, header, rows, "comparison", _notes(results, cells))


def limits_table(results: Results) -> Table:
    """It gives the reason for each miss that has no table of its own to stand beside."""
    cells, measured = compared_cells(results), agreement.measured_limits(results)
    regenerated = own_cells(results, cells[cells["table"].isin([entry.name for entry in results.study.tables or []])])
    rows = [
        [
            limit.limit.title,
            limit.limit.measure.replace("_", " "),
            str(len(limit.cells)),
            f"{limit.value:.2f}" if len(limit.cells) else NOTHING,
            f"{limit.limit.limit:g}",
            limit.outcome,
        ]
        for limit in measured
    ]
    return Table(
        "Limits on the difference from the published scores.",
        ["Comparison", "Measure", "Cells", "Ours", "Limit", "Outcome"],
        rows,
        "comparison",
        _notes(results, cells),
        best=[(i, 5) for i, limit in enumerate(measured) if limit.missed],
        text_columns=2,
        misses=agreement.misses(results, cells.drop(regenerated.index).assign(missed=False)),
    )


def cells_table(results: Results) -> Table:
    """Every cell of the published tables that have pass marks."""
    cells, rows = compared_cells(results), []
    cells = cells[cells["table"].isin(cells.dropna(subset="tolerance")["table"])]
    for cell in cells.itertuples():
        extent = f" ({cell.low:.1f}–{cell.high:.1f})" if cell.high - cell.low > CHAOTIC else ""
        mark = NOTHING if pd.isna(cell.tolerance) else _RULES.get(cell.rule, "± {:g}").format(cell.tolerance)
        method = ", ".join(filter(None, [results.method_title(cell.method), cell.setting]))
        figures = [f"{cell.published:.2f}", f"{cell.ours:.2f}{extent}", f"{cell.difference:+.2f}", mark]
        outcome = "miss" if cell.missed else cell.agreement
        rows.append([cell.table, results.stream_title(cell.stream), method, *figures, outcome])
    caption = (
        f"Each published score beside ours, with our range over replicates where it exceeds {CHAOTIC:g}. A cell with "
        "no pass mark is a miss if it differs by more than that."
    )
    return Table(
        caption,
        ["Table", "Stream", "Method", "Published", "Ours", "Difference", "Pass mark", "Outcome"],
        rows,
        "comparison",
        _notes(results, cells),
        best=[(i, 7) for i, missed in enumerate(cells["missed"]) if missed],
        text_columns=3,
        grouped=True,
        misses=agreement.misses(results, cells),
    )


def rank_agreement_table(results: Results) -> Table:
    rows = []
    for (name, metric), ranks in agreement.published_ranks(results).groupby(["set", "metric"], sort=False):
        same = (ranks["rank"] == ranks["published"]).groupby(ranks["group"]).all()
        alike = agreement.rank_pairs(ranks).mean()
        rows.append([name, results.metric(metric).title, f"{same.sum()} of {len(same)}", f"{alike:.0%}"])
    caption = "Agreement with the published ranks: identical rows, and pairs of methods ordered or tied alike."
    header = ["Set", "Metric", "Identical rows", "Pairs alike"]
    notes = stream_caveats(results, EVERYTHING, results.scores)
    return Table(caption, header, rows, "comparison", notes, text_columns=2, grouped=True)


def _notes(results: Results, cells: pd.DataFrame) -> list[str]:
    scores = results.scores
    compared = scores[scores["stream"].isin(cells["stream"]) & scores["method"].isin(cells["method"])]
    return caveats(results, EVERYTHING.narrowed(stream=list(results.published["scores"]["stream"].unique())), compared)
