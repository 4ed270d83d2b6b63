"""verdicts.csv: whether each claim in the study file holds, computed from the scores."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from driftstudy.ranking.paired import Difference, wilcoxon
from driftstudy.ranking.ranks import LOWER_IS_BETTER, NOT_TESTED, block_scores
from driftstudy.reporting.results import DEFAULT_METRIC, Results, Spec

HOLDS, PARTLY, FAILS = "holds", "partly holds", "does not hold"
AFTER_DRIFT = 400  # Rows after a drift in which a trace should peak.
SMALLEST_PEAK = 0.05  # Relative to the trace's level elsewhere.
Verdict = tuple[str, str]


def judge_claims(results: Results) -> pd.DataFrame:
    verdicts = []
    for claim in results.study["claims"]:
        verdict, evidence = _TESTS[claim["test"]](results, claim, claim["metric"] or DEFAULT_METRIC)
        streams = results.sweep(claim["sweep"])["streams"] if claim["sweep"] else None
        spec = claim | {"where": ({"stream": streams} if streams else {}) | claim["where"]}
        verdicts.append(
            [claim["claim"], verdict, evidence, " ".join(results.stream_caveats(spec, results.select(spec)))]
        )
    return pd.DataFrame(verdicts, columns=["claim", "verdict", "evidence", "note"])


def paired_difference(rows: pd.DataFrame, method: str, other: str, metric: str) -> Difference:
    table = block_scores(rows, metric).reindex(columns=[method, other])
    return wilcoxon((table[method] - table[other]).to_numpy(dtype=float))


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _ranks_first(results: Results, claim: Spec, metric: str) -> Verdict:
    """Holds if the method is alone in the first Scott-Knott group, and partly if it shares it."""
    ranking, method = results.rank(results.select(claim, ranked_only=True), metric), claim["method"]
    if ranking is None or method not in ranking.ranks or len(ranking.ranks) < 2:
        return NOT_TESTED, "There are no scores to rank."
    first = [name for name, rank in ranking.ranks.items() if rank == 1]
    rival = next(name for name in ranking.ranks if name != method)
    evidence = (
        f"Rank {ranking.ranks[method]} of {max(ranking.ranks.values())} over {ranking.blocks} blocks"
        + (f", shared with {len(first) - 1} more" if method in first and len(first) > 1 else "")
        + f"; mean {ranking.means[method]:.1f} against {ranking.means[rival]:.1f} for {results.method_title(rival)}."
    )
    if ranking.test == NOT_TESTED:
        return NOT_TESTED, evidence
    return FAILS if method not in first else HOLDS if len(first) == 1 else PARTLY, evidence


def _beats(results: Results, claim: Spec, metric: str) -> Verdict:
    rows = results.select({**claim, "methods": [claim["method"], claim["other"]]})
    difference = paired_difference(rows, claim["method"], claim["other"], metric)
    if not difference.pairs:
        return NOT_TESTED, "The two methods share no block."
    evidence = (
        f"{results.method_title(claim['method'])} minus {results.method_title(claim['other'])}: {difference.mean:+.2f} "
        f"on average; higher in {difference.wins} of {difference.pairs} blocks, lower in {difference.losses}"
    )
    return _by_wilcoxon(results, difference, -1 if metric in LOWER_IS_BETTER else 1, evidence)


def _robust(results: Results, claim: Spec, metric: str) -> Verdict:
    """Holds if, on every stream, the sweep's best and worst settings lie within `within` points."""
    spans = _spans(results, claim["sweep"], claim, metric)
    if spans.empty:
        return NOT_TESTED, "The sweep has no scores."
    steady = spans <= claim["within"]
    listed = ", ".join(f"{results.stream_title(stream)} {span:.1f}" for (stream, _), span in spans.items())
    evidence = f"Best minus worst setting, against a limit of {claim['within']:g}: {listed}."
    return HOLDS if steady.all() else PARTLY if steady.any() else FAILS, evidence


def _less_sensitive(results: Results, claim: Spec, metric: str) -> Verdict:
    spans = pd.concat([_spans(results, claim[key], claim, metric) for key in ("sweep", "other")], axis=1).dropna()
    if spans.empty:
        return NOT_TESTED, "The two sweeps share no stream."
    own, other = spans.to_numpy().T
    difference = wilcoxon(own - other)
    evidence = (
        f"Best minus worst setting averages {own.mean():.1f} against {other.mean():.1f}, and is smaller on "
        f"{difference.losses} of {difference.pairs} streams"
    )
    return _by_wilcoxon(results, difference, -1, evidence)


def _peaks_at_drifts(results: Results, claim: Spec, metric: str) -> Verdict:
    """Compares the trace just after drifts with its level elsewhere, leaving out the start of the stream."""
    cells = results.select({**claim, "methods": [claim["method"]]})[["stream", "labels", "method"]].drop_duplicates()
    curves = results.curves
    traces = curves[(curves["series"] == f"trace:{claim['trace']}") & (curves["sweep"] == "")].merge(cells)
    levels = []
    for (stream, _), trace in traces.groupby(["stream", "labels"]):
        since = trace["x"].to_numpy()[:, None] - np.array(results.streams[stream]["drifts"], dtype=int)
        near = ((since >= 0) & (since < AFTER_DRIFT)).any(axis=1)
        if near.any():
            levels.append((trace["value"][near].mean(), trace["value"][~near & (trace["x"] >= AFTER_DRIFT)].mean()))
    if not levels:
        return NOT_TESTED, f"There is no trace called {claim['trace']} on a stream with known drifts."
    after, elsewhere = np.array(levels, dtype=float).T
    difference = wilcoxon(after - elsewhere)
    verdict, evidence = _by_wilcoxon(
        results,
        difference,
        1,
        f"Mean {np.nanmean(after):.3f} in the {AFTER_DRIFT} rows after a drift and {np.nanmean(elsewhere):.3f} "
        f"elsewhere, where a peak needs {SMALLEST_PEAK:.0%} more; "
        f"higher in {difference.wins} of {difference.pairs} blocks",
    )
    return FAILS if verdict == HOLDS and difference.mean < SMALLEST_PEAK * abs(
        np.nanmean(elsewhere)
    ) else verdict, evidence


def _spans(results: Results, sweep: str, claim: Spec, metric: str) -> pd.Series:
    means = (
        results.select_sweep(sweep, claim).groupby(["stream", "labels", "setting"], sort=False)[metric].mean().dropna()
    )
    by_block = means.groupby(["stream", "labels"], sort=False)
    return (by_block.max() - by_block.min())[by_block.size() > 1]


def _by_wilcoxon(results: Results, difference: Difference, claimed: int, evidence: str) -> Verdict:
    alpha = results.study["ranking"]["alpha"]
    if 2.0 ** (1 - difference.pairs) >= alpha:
        return NOT_TESTED, f"{evidence}. That is too few for a Wilcoxon test."
    significant = difference.p < alpha
    reverse = " The reverse is significant." if significant and difference.direction != claimed else ""
    return HOLDS if significant and not reverse else FAILS, f"{evidence} (Wilcoxon, {p_text(difference.p)}).{reverse}"


_TESTS: dict[str, Callable[[Results, Spec, str], Verdict]] = {
    "ranks_first": _ranks_first,
    "beats": _beats,
    "robust": _robust,
    "less_sensitive": _less_sensitive,
    "peaks_at_drifts": _peaks_at_drifts,
}
