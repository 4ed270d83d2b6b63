"""Tables that compare the study with published figures and claims."""

import pandas as pd

from driftstudy.reporting.agreement import measure_limit
from driftstudy.reporting.caveats import ARCHIVED, caveats, stream_caveats
from driftstudy.reporting.claims import claim_caveats
from driftstudy.reporting.results import EVERYTHING, Results
from driftstudy.reporting.tables.scores import CHAOTIC
from driftstudy.reporting.tables.table import Table


def agreement_table(results: Results) -> Table:
    comparison = results.read("comparison")
    compared = comparison[comparison["metric"] != "rows_per_second"].dropna(subset="ours")
    rows = []
    for (table, method), cells in compared.groupby(["table", "method"], sort=False):
        marked, gaps = cells[cells["tolerance"].notna()], cells["difference"].abs()
        figures = (cells["published"].mean(), cells["ours"].mean(), gaps.mean(), gaps.max())
        within = f"{(marked['agreement'] == 'agrees').sum()} of {len(marked)}" if len(marked) else "–"
        marks = within, str(_unmarked_misses(cells).sum())
        rows.append([table, results.method_title(method), str(len(cells)), *(f"{x:.2f}" for x in figures), *marks])
    header = ["Table", "Method", "Cells", "Published", "Ours", "Mean |difference|", "Largest"]
    caption = f"Agreement with {_citation(results)}: means over the cells that both have. comparison.csv lists each."
    if compared["tolerance"].isna().all():
        rows = [row[:-2] for row in rows]
    else:
        header += ["Within tolerance", "Other misses"]
        caption += f" Other misses have no pass mark, and differ by more than {CHAOTIC:g}."
    return Table(caption, header, rows, "comparison", _notes(results, comparison), text_columns=2, grouped=True)


def limits_table(results: Results) -> Table:
    comparison, rows = results.read("comparison"), []
    for limit in results.study.published.limits if results.study.published else []:
        cells, value = measure_limit(results, comparison, limit)
        outcome = "not run" if not cells else "met" if abs(value) <= limit.limit else "missed"
        rows.append(
            [
                limit.title,
                limit.measure.replace("_", " "),
                str(cells),
                f"{value:.2f}",
                f"{limit.limit:g}",
                outcome,
            ]
        )
    header = ["Comparison", "Measure", "Cells", "Ours", "Limit", "Outcome"]
    missed = [(i, 5) for i, row in enumerate(rows) if row[-1] == "missed"]
    return Table(
        "Limits on the difference from the published figures.",
        header,
        rows,
        "comparison",
        _notes(results, comparison),
        missed,
        2,
    )


def cells_table(results: Results) -> Table:
    """Every cell of the published tables that have pass marks."""
    comparison, rows = results.read("comparison"), []
    marked = comparison[comparison["table"].isin(comparison.dropna(subset="tolerance")["table"])]
    marked = marked.assign(agreement=marked["agreement"].mask(_unmarked_misses(marked), "miss"))
    for cell in marked.itertuples():
        extent = f" ({cell.low:.1f}–{cell.high:.1f})" if cell.high - cell.low > CHAOTIC else ""
        ours = ["–", "–"] if pd.isna(cell.ours) else [f"{cell.ours:.2f}{extent}", f"{cell.difference:+.2f}"]
        rule = {"below": "below {:g}", "range": "range ± {:g}"}.get(cell.rule, "± {:g}")
        mark = "–" if pd.isna(cell.tolerance) else rule.format(cell.tolerance)
        method = results.method_title(cell.method) + (f", {cell.setting}" if cell.setting else "")
        rows.append(
            [
                cell.table,
                results.stream_title(cell.stream),
                method,
                f"{cell.published:.2f}",
                *ours,
                mark,
                cell.agreement,
            ]
        )
    header = ["Table", "Stream", "Method", "Published", "Ours", "Difference", "Pass mark", "Outcome"]
    caption = (
        f"Each figure of {_citation(results)} beside ours, with our range over replicates where it exceeds "
        f"{CHAOTIC:g}. A cell with no pass mark is a miss if it differs by more than that."
    )
    missed = [(i, 7) for i, row in enumerate(rows) if row[-1] == "miss"]
    return Table(caption, header, rows, "comparison", _notes(results, comparison), missed, 3, grouped=True)


def rank_agreement_table(results: Results) -> Table:
    published, rows = results.published["ranks"], []
    both = published.merge(results.read("ranks").dropna(subset="rank")) if len(published) else published
    for (name, metric), ranks in both.groupby(["set", "metric"], sort=False):
        same = (ranks["rank"] == ranks["published"]).groupby(ranks["group"]).all()
        pairs = ranks.merge(ranks, on="group").query("method_x < method_y")
        alike = (pairs["rank_x"] - pairs["rank_y"]).clip(-1, 1) == (pairs["published_x"] - pairs["published_y"]).clip(
            -1, 1
        )
        rows.append([name, metric, f"{same.sum()} of {len(same)}", f"{alike.mean():.0%}"])
    caption = "Agreement with the published ranks: identical rows, and pairs of methods ordered or tied alike."
    notes = stream_caveats(results, EVERYTHING, results.scores)
    return Table(
        caption,
        ["Set", "Metric", "Identical rows", "Pairs alike"],
        rows,
        "comparison",
        notes,
        text_columns=2,
        grouped=True,
    )


def verdicts_table(results: Results) -> Table:
    """Claims share caveats, so each stands once below, and a claim cites its own by letter."""
    cited = [claim_caveats(results, claim) for claim in results.study.claims]
    distinct = dict.fromkeys(note for notes in cited for note in notes)
    marks = {note: chr(ord("a") + index % 26) * (1 + index // 26) for index, note in enumerate(distinct)}
    rows = [
        [row.claim, row.verdict, row.evidence + f" Caveats: {', '.join(marks[note] for note in notes)}." * bool(notes)]
        for row, notes in zip(results.read("verdicts").itertuples(), cited, strict=True)
    ]
    notes = [f"({mark}) {note}" for note, mark in marks.items()]
    notes += [ARCHIVED] * bool(results.provenance.get("from_archive"))
    caption = (
        "Verdicts, computed from the scores. A block is a stream, with its labellings and replicates averaged. A test "
        "that separates nothing is inconclusive, whoever leads."
    )
    return Table(caption, ["Claim", "Verdict", "Evidence"], rows, "verdicts", notes, text_columns=3)


def _unmarked_misses(cells: pd.DataFrame) -> pd.Series:
    return cells["tolerance"].isna() & (cells["difference"].abs() > CHAOTIC)


def _citation(results: Results) -> str:
    return results.study.published.citation if results.study.published else ""


def _notes(results: Results, comparison: pd.DataFrame) -> list[str]:
    scores = results.scores
    compared = scores[scores["stream"].isin(comparison["stream"]) & scores["method"].isin(comparison["method"])]
    return caveats(results, EVERYTHING.narrowed(stream=list(comparison["stream"].unique())), compared)
