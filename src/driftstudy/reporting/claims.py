"""verdicts.csv: whether each claim in the study file holds. Each stream counts once, whatever the tables do."""

from collections.abc import Callable, Hashable, Iterable

import numpy as np
import pandas as pd

from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.comparison import Comparison
from driftstudy.ranking.paired import Difference, fewest_streams, sign_flip_test
from driftstudy.reporting.caveats import caveats
from driftstudy.reporting.comparisons import compared, pair, twin_names
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import directed, listing, number, p_text, support
from driftstudy.study.schema.outputs import Claim, Selection

HOLDS, CONTRADICTED, INCONCLUSIVE = "holds", "contradicted", "inconclusive"
DEPENDS, NEVER_HOLDS = "depends on the reading", "holds under no reading"
BY_OUTCOME = {1: HOLDS, 0: INCONCLUSIVE, -1: CONTRADICTED}
AFTER_DRIFT = 400  # Rows after a drift in which a trace should peak.
SMALLEST_PEAK = 0.05  # Relative to the trace's level elsewhere.
Verdict = tuple[str, str]


def overall_verdict(verdicts: Iterable[str]) -> str:
    """Of a claim, from those of its readings.

    >>> overall_verdict([HOLDS, INCONCLUSIVE]), overall_verdict([CONTRADICTED, INCONCLUSIVE]), overall_verdict([HOLDS])
    ('depends on the reading', 'holds under no reading', 'holds')
    """
    different = set(verdicts)
    if len(different) == 1:
        return different.pop()
    return DEPENDS if HOLDS in different else NEVER_HOLDS


def judge_claims(results: Results) -> pd.DataFrame:
    """A row for each entry of the study's `claims`, in order."""
    verdicts = []
    for claim in results.study.claims:
        verdict, evidence = _TESTS[claim.test](results, claim, claim_metric(results, claim))
        if verdict == HOLDS and claim.test in ("ranks_first", "beats"):
            evidence += _without_each_stream(results, claim)
        verdicts.append([claim.claim, verdict, evidence, " ".join(claim_caveats(results, claim)), claim.reading or ""])
    return pd.DataFrame(verdicts, columns=["claim", "verdict", "evidence", "note", "reading"])


def claim_metric(results: Results, claim: Claim) -> Metric:
    return results.metric(claim.metric) if claim.metric else results.leading_metric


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
    metric = None if claim.trace else claim_metric(results, claim)
    return caveats(results, selection, rows, metric)


def _without_each_stream(results: Results, claim: Claim) -> str:
    """Says whether single streams carry a claim that holds. Nothing, if one fewer would be too few for any test."""
    metric = claim_metric(results, claim)
    rows = results.select(claim.narrowed([str(claim.method)])).dropna(subset=metric.name)
    twins = twin_names(results) if claim.twins == "once" else {}
    counted = {stream: twins.get(stream, stream) for stream in rows["stream"].unique()}
    streams, needed = list(dict.fromkeys(counted.values())), []
    if len(streams) <= fewest_streams(results.study.ranking.alpha):
        return ""
    for left_out in streams:
        others = [stream for stream in counted if counted[stream] != left_out]
        fewer = claim.model_copy(update={"where": claim.narrowed(stream=others).where})
        if _TESTS[claim.test](results, fewer, metric)[0] != HOLDS:
            needed.append(results.stream_title(left_out))
    if not needed:
        return " It also holds without any one stream."
    if len(needed) == 1:
        return f" It is no longer shown without {needed[0]}."
    return f" It is no longer shown without any one of {len(needed)} of the {len(streams)} streams."


def _ranks_first(results: Results, claim: Claim, metric: Metric) -> Verdict:
    """Holds if the method is shown to beat every other, and is contradicted if the best other is shown to beat it."""
    method, title = str(claim.method), results.method_title
    methods = claim.methods or [entry.name for entry in results.study.methods if entry.ranked]
    whole = compared(results, claim.narrowed(methods), metric, claim.twins == "once")
    if whole is None or method not in whole.means:
        return INCONCLUSIVE, "There are no scores to rank."
    rivals = {other: _pair(results, claim, other, metric) for other in whole.means if other != method}
    judged = {other: comparison for other, comparison in rivals.items() if comparison is not None}
    if not judged:
        return INCONCLUSIVE, "There are no scores to rank."
    outcomes = {other: comparison.outcome(method, other) for other, comparison in judged.items()}
    rival = next(iter(judged))
    unbeaten = [other for other in rivals if outcomes.get(other) != 1]
    evidence = [
        f"Its {directed(metric)} averages {number(whole.means[method], metric)}, against "
        f"{number(whole.means[rival], metric)} for {title(rival)}, the best of "
        f"{listing(map(title, rivals), most=len(rivals))}{_reading(results, claim)}.",
        _difference(results, judged[rival], method, rival, metric),
    ]
    if outcomes[rival] == -1:
        return CONTRADICTED, " ".join(evidence)
    if unbeaten and unbeaten != [rival]:
        evidence.append(f"It is not shown to beat {listing(map(title, unbeaten))}.")
    return INCONCLUSIVE if unbeaten else HOLDS, " ".join(evidence)


def _beats(results: Results, claim: Claim, metric: Metric) -> Verdict:
    method, other = str(claim.method), str(claim.other)
    comparison = _pair(results, claim, other, metric)
    if comparison is None:
        return INCONCLUSIVE, "The two methods have no score on the same stream under the same labelling."
    subject = f"{results.method_title(method)} against {results.method_title(other)} in {directed(metric)}"
    evidence = f"{subject}{_reading(results, claim)}. {_difference(results, comparison, method, other, metric)}"
    return BY_OUTCOME[comparison.outcome(method, other)], evidence


def _pair(results: Results, claim: Claim, other: str, metric: Metric) -> Comparison | None:
    return pair(results, claim, str(claim.method), other, metric, twins_once=claim.twins == "once")


def _reading(results: Results, claim: Claim) -> str:
    parts = []
    if claim.stand_ins:
        stand_ins = listing(map(results.method_title, claim.stand_ins.values()), most=len(claim.stand_ins))
        parts.append(f"with {stand_ins} standing in wherever they ran")
    if claim.twins == "once":
        parts.append("with twins counted once")
    return f" ({'; '.join(parts)})" if parts else ""


def _difference(results: Results, comparison: Comparison, method: str, other: str, metric: Metric) -> str:
    sentences = [f"The difference is {_in_words(results, comparison.between(method, other), metric)}."]
    each = {name: one for name, one in comparison.each_stream.items() if {method, other} <= set(one.means)}
    parts = []
    for outcome, words in ((1, "shown to be better"), (-1, "shown to be worse"), (0, "not shown to differ")):
        names = [name for name, one in each.items() if one.outcome(method, other) == outcome]
        if names:
            parts.append(f"{words} on {listing(map(results.stream_title, names))}")
    if parts:
        sentences.append(f"Stream by stream, it is {'; '.join(parts)}.")
    if not comparison.between(method, other).test:
        sentences += comparison.remarks[-1:] if comparison.stream else [_too_few(results)]
    return " ".join(sentences)


def _in_words(results: Results, difference: Difference, metric: Metric) -> str:
    mean = number(difference.mean, metric, finer=True, signed=True)
    return f"{mean} ({support(difference, metric, results.study.ranking.alpha)})"


def _too_few(results: Results) -> str:
    return f"It takes {fewest_streams(results.study.ranking.alpha)} streams to speak of others."


def _robust(results: Results, claim: Claim, metric: Metric) -> Verdict:
    """Holds if the sweep's best and worst settings always lie within `within`.

    It is contradicted where they lie further apart in every replicate, and that is seen more than once.
    """
    spans, limit = _spans(results, str(claim.sweep), claim, metric), claim.within or 0
    if spans.empty:
        return INCONCLUSIVE, "The sweep has no scores."
    widest = spans["span"].groupby(level="stream", sort=False).max()
    beyond = widest[widest > limit].sort_values(ascending=False)
    subject = "The best setting minus the worst"
    if beyond.empty:
        most = _listed_spans(results, widest.nlargest(1).items(), metric)
        return HOLDS, f"{subject} is within {limit:g} on {count_of(len(widest), 'stream')}. The widest is {most}."
    listed = _listed_spans(results, beyond.items(), metric)
    evidence = (
        f"{subject} is over the limit of {limit:g} on {len(beyond)} of {count_of(len(widest), 'stream')}: {listed}."
    )
    over = spans.loc[spans["least"] > limit, "replicates"].sum()
    if over > 1:
        return CONTRADICTED, evidence
    if over:
        return INCONCLUSIVE, f"{evidence} The excess rests on one replicate of one stream."
    return INCONCLUSIVE, f"{evidence} Wherever the mean is over the limit, some replicate is within it."


def _listed_spans(results: Results, spans: Iterable[tuple[Hashable, float]], metric: Metric) -> str:
    return ", ".join(f"{results.stream_title(str(stream))} ({number(span, metric)})" for stream, span in spans)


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
    difference = sign_flip_test(own - other, results.study.ranking.alpha, lower_is_better)
    evidence = (
        f"{subject} averages {number(own.mean(), metric)} against {number(other.mean(), metric)}: "
        f"{_in_words(results, difference, metric)}."
    )
    return BY_OUTCOME[difference.outcome], evidence if difference.test else f"{evidence} {_too_few(results)}"


def _peaks_at_drifts(results: Results, claim: Claim, metric: Metric) -> Verdict:
    """Compares the trace just after drifts with its level elsewhere, leaving out the start of the stream."""
    cells = results.select(claim.narrowed([str(claim.method)]))[["stream", "labels", "method"]].drop_duplicates()
    curves = results.curves
    traces = curves[(curves["series"] == f"trace:{claim.trace}") & (curves["sweep"] == "")].merge(cells)
    levels, twins = [], twin_names(results) if claim.twins == "once" else {}
    for (stream, _), trace in traces.groupby(["stream", "labels"]):
        since = trace["x"].to_numpy()[:, None] - np.array(results.streams[stream].drifts, dtype=int)
        near, values = ((since >= 0) & (since < AFTER_DRIFT)).any(axis=1), trace["value"].astype(float)
        away = ~near & (trace["x"] >= AFTER_DRIFT)
        levels.append((twins.get(stream, stream), values[near].mean(), values[away].mean()))
    by_stream = pd.DataFrame(levels, columns=["stream", "after", "elsewhere"]).dropna().groupby("stream").mean()
    if by_stream.empty:
        return INCONCLUSIVE, f"There is no trace called {claim.trace} on a stream with known drifts."
    after, elsewhere = by_stream.to_numpy(dtype=float).T
    rise = sign_flip_test(after - elsewhere, results.study.ranking.alpha)
    evidence = (
        f"Mean {after.mean():.3f} in the {AFTER_DRIFT} rows after a drift and {elsewhere.mean():.3f} elsewhere, where "
        f"a peak needs {SMALLEST_PEAK:.0%} more; higher in {rise.wins} of {count_of(rise.pairs, rise.unit)}"
    )
    if not rise.test:
        return INCONCLUSIVE, f"{evidence}. {_too_few(results)}"
    peak = SMALLEST_PEAK * abs(elsewhere.mean())
    evidence += f" ({p_text(rise.p)}). The rise's interval is {rise.low:+.3f} to {rise.high:+.3f}."
    if rise.high < peak:
        return CONTRADICTED, evidence
    return HOLDS if rise.outcome == 1 and rise.mean >= peak else INCONCLUSIVE, evidence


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


_TESTS: dict[str, Callable[[Results, Claim, Metric], Verdict]] = {
    "ranks_first": _ranks_first,
    "beats": _beats,
    "robust": _robust,
    "less_sensitive": _less_sensitive,
    "better_at_best": _better_at_best,
    "peaks_at_drifts": _peaks_at_drifts,
}
