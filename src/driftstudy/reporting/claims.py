"""verdicts.csv: whether each claim in the study file holds. Blocks are independent, whatever design the tables use."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.paired import TESTS, Difference, paired_test
from driftstudy.ranking.ranks import NOT_TESTED
from driftstudy.reporting.caveats import ARCHIVED, caveats
from driftstudy.reporting.evidence import (
    UNCONFIRMED,
    UNITS,
    compare_rows,
    confirmed,
    in_words,
    independent,
    rank_rows,
    too_few,
    why_untested,
)
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import directed, number, p_text
from driftstudy.study.schema.outputs import Claim, Selection

HOLDS, CONTRADICTED, INCONCLUSIVE = "holds", "contradicted", "inconclusive"
AFTER_DRIFT = 400  # Rows after a drift in which a trace should peak.
SMALLEST_PEAK = 0.05  # Relative to the trace's level elsewhere.
Verdict = tuple[str, str]


def judge_claims(results: Results) -> pd.DataFrame:
    verdicts = []
    for claim in results.study.claims:
        verdict, evidence = _TESTS[claim.test](results, claim, results.metric(claim.metric))
        verdicts.append([claim.claim, verdict, evidence, " ".join(claim_caveats(results, claim))])
    return pd.DataFrame(verdicts, columns=["claim", "verdict", "evidence", "note"])


def claim_caveats(results: Results, claim: Claim) -> list[str]:
    """The caveats of the scores that the verdict rests on."""
    selection: Selection = claim
    if claim.sweep:
        streams = results.sweep(claim.sweep).streams
        selection = claim.narrowed(stream=streams) if streams and "stream" not in claim.where else claim
        sweeps = [claim.sweep, claim.other] if claim.test in ("less_sensitive", "better_at_best") else [claim.sweep]
        rows = pd.concat([results.select_sweep(str(name), claim) for name in sweeps])
    else:
        methods = None if claim.test == "ranks_first" else [name for name in (claim.method, claim.other) if name]
        rows = results.select(claim.narrowed(methods), ranked_only=True)
    metric = None if claim.trace else results.metric(claim.metric)
    return [note for note in caveats(results, selection, rows, metric) if note != ARCHIVED]


def _ranks_first(results: Results, claim: Claim, metric: Metric) -> Verdict:
    """Holds if the method is alone in the first Scott-Knott group, and is contradicted if it is in a later one.

    Either way, its difference from the best other method must bear that out.
    """
    rows, method, design = results.select(claim, ranked_only=True), str(claim.method), independent(results)
    try:
        ranking = rank_rows(results, rows, metric, design)
    except UserError as error:
        return INCONCLUSIVE, str(error)
    if ranking is None or method not in ranking.ranks or len(ranking.ranks) < 2:
        return INCONCLUSIVE, "There are no scores to rank."
    first = [name for name, rank in ranking.ranks.items() if rank == 1]
    rival = next(name for name in ranking.ranks if name != method)
    means = (
        f"Its {directed(metric)} averages {number(ranking.means[method], metric)}, against "
        f"{number(ranking.means[rival], metric)} for {results.method_title(rival)}"
    )
    if ranking.test == NOT_TESTED:
        return INCONCLUSIVE, " ".join([f"{means}.", *ranking.remarks])
    place = f"Rank {ranking.ranks[method]} of {max(ranking.ranks.values())}"
    place += f", shared with {len(first) - 1} more," if method in first and len(first) > 1 else ""
    lead = compare_rows(results, rows, method, rival, metric, design)
    evidence = [f"{place} over {count_of(ranking.blocks, ranking.unit)}."]
    evidence += [f"{means}: {in_words(results, lead, metric)}." if lead.pairs else f"{means}.", *ranking.remarks]
    gap = -1 if method not in first else 1 if len(first) == 1 else 0
    verdict = {1: HOLDS, 0: INCONCLUSIVE, -1: CONTRADICTED}[gap]
    if gap and gap != confirmed(results, lead, metric):
        verdict, evidence = INCONCLUSIVE, [*evidence, UNCONFIRMED]
    return verdict, " ".join(evidence + [UNITS["period"]] * (ranking.unit == "period"))


def _beats(results: Results, claim: Claim, metric: Metric) -> Verdict:
    pair = method, other = str(claim.method), str(claim.other)
    rows = results.select(claim.narrowed(list(pair)))
    difference = compare_rows(results, rows, method, other, metric, independent(results))
    if not difference.pairs:
        return INCONCLUSIVE, "The two methods have no score on the same stream under the same labelling."
    subject = f"{results.method_title(method)} minus {results.method_title(other)} in {directed(metric)}"
    evidence = [f"{subject}: {in_words(results, difference, metric)}."]
    evidence += [why_untested(results, difference, metric)] if math.isnan(difference.p) else []
    verdict = _by_test(results, difference)
    if verdict != INCONCLUSIVE and difference.low <= 0 <= difference.high:
        evidence.append("That is so of most streams; the mean difference is uncertain in sign.")
    return verdict, " ".join(evidence + [UNITS["period"]] * (difference.unit == "period"))


def _robust(results: Results, claim: Claim, metric: Metric) -> Verdict:
    """Holds if the sweep's best and worst settings always lie within `within`.

    It is contradicted where they lie further apart in every replicate, and that is seen more than once.
    """
    spans, limit = _spans(results, str(claim.sweep), claim, metric), claim.within or 0
    if spans.empty:
        return INCONCLUSIVE, "The sweep has no scores."
    widest = spans["span"].groupby(level="stream", sort=False).max()
    listed = ", ".join(f"{results.stream_title(stream)} {number(span, metric)}" for stream, span in widest.items())
    evidence = f"Best minus worst setting, against a limit of {limit:g}: {listed}."
    if (widest <= limit).all():
        return HOLDS, evidence
    if (over := spans.loc[spans["least"] > limit, "replicates"].sum()) > 1:
        return CONTRADICTED, evidence
    if over:
        return INCONCLUSIVE, f"{evidence} The excess rests on one replicate of one stream."
    return INCONCLUSIVE, f"{evidence} Wherever the mean is over the limit, some replicate is within it."


def _less_sensitive(results: Results, claim: Claim, metric: Metric) -> Verdict:
    return _between_sweeps(results, claim, metric, "span", "Best minus worst setting", lower_is_better=True)


def _better_at_best(results: Results, claim: Claim, metric: Metric) -> Verdict:
    column = "highest" if metric.higher_is_better else "lowest"
    subject = "Each stream's best setting, chosen with hindsight,"
    return _between_sweeps(results, claim, metric, column, subject, lower_is_better=not metric.higher_is_better)


def _between_sweeps(
    results: Results, claim: Claim, metric: Metric, column: str, subject: str, lower_is_better: bool
) -> Verdict:
    both = [_spans(results, str(name), claim, metric)[column] for name in (claim.sweep, claim.other)]
    values = pd.concat(both, axis=1).dropna()
    if values.empty:
        return INCONCLUSIVE, "The two sweeps share no stream."
    own, other = values.groupby(level="stream").mean().to_numpy().T
    difference = paired_test(own - other, alpha=results.study.ranking.alpha, lower_is_better=lower_is_better)
    evidence = (
        f"{subject} averages {number(own.mean(), metric)} against {number(other.mean(), metric)}: "
        f"{in_words(results, difference, metric)}."
    )
    return _by_test(results, difference), evidence + f" {too_few(results, difference)}" * math.isnan(difference.p)


def _peaks_at_drifts(results: Results, claim: Claim, metric: Metric) -> Verdict:
    """Compares the trace just after drifts with its level elsewhere, leaving out the start of the stream."""
    cells = results.select(claim.narrowed([str(claim.method)]))[["stream", "labels", "method"]].drop_duplicates()
    curves = results.curves
    traces = curves[(curves["series"] == f"trace:{claim.trace}") & (curves["sweep"] == "")].merge(cells)
    levels = []
    for (stream, _), trace in traces.groupby(["stream", "labels"]):
        since = trace["x"].to_numpy()[:, None] - np.array(results.streams[stream].drifts, dtype=int)
        near, values = ((since >= 0) & (since < AFTER_DRIFT)).any(axis=1), trace["value"].astype(float)
        levels.append((stream, values[near].mean(), values[~near & (trace["x"] >= AFTER_DRIFT)].mean()))
    by_stream = pd.DataFrame(levels, columns=["stream", "after", "elsewhere"]).dropna().groupby("stream").mean()
    if by_stream.empty:
        return INCONCLUSIVE, f"There is no trace called {claim.trace} on a stream with known drifts."
    after, elsewhere = by_stream.to_numpy(dtype=float).T
    rise = paired_test(after - elsewhere, alpha=results.study.ranking.alpha)
    evidence = (
        f"Mean {after.mean():.3f} in the {AFTER_DRIFT} rows after a drift and {elsewhere.mean():.3f} elsewhere, where "
        f"a peak needs {SMALLEST_PEAK:.0%} more; higher in {rise.wins} of {count_of(rise.pairs, rise.unit)}"
    )
    if math.isnan(rise.p):
        return INCONCLUSIVE, f"{evidence}. {too_few(results, rise)}"
    peak, verdict = SMALLEST_PEAK * abs(elsewhere.mean()), _by_test(results, rise)
    evidence += (
        f" ({p_text(rise.p)} by {TESTS[rise.unit]}). The rise's interval is {rise.low:+.3f} to {rise.high:+.3f}."
    )
    if rise.high < peak:
        return CONTRADICTED, evidence
    return INCONCLUSIVE if verdict == HOLDS and rise.mean < peak else verdict, evidence


def _spans(results: Results, sweep: str, claim: Claim, metric: Metric) -> pd.DataFrame:
    """Per stream and labelling, the extreme settings' means, their `span`, and its `least` in any replicate."""
    spans = []
    scored = results.select_sweep(sweep, claim).dropna(subset=metric.name)
    for cell, runs in scored.groupby(["stream", "labels"], sort=False):
        table = runs.pivot_table(metric.name, "replicate", "setting")
        if table.shape[1] > 1:
            means = table.mean()
            least = (table[means.idxmax()] - table[means.idxmin()]).min()
            spans.append((*cell, means.max(), means.min(), means.max() - means.min(), least, len(table)))
    columns = ["stream", "labels", "highest", "lowest", "span", "least", "replicates"]
    return pd.DataFrame(spans, columns=columns).set_index(["stream", "labels"])


def _by_test(results: Results, difference: Difference) -> str:
    if difference.p < results.study.ranking.alpha:
        return HOLDS if difference.direction > 0 else CONTRADICTED
    return INCONCLUSIVE


_TESTS: dict[str, Callable[[Results, Claim, Metric], Verdict]] = {
    "ranks_first": _ranks_first,
    "beats": _beats,
    "robust": _robust,
    "less_sensitive": _less_sensitive,
    "better_at_best": _better_at_best,
    "peaks_at_drifts": _peaks_at_drifts,
}
