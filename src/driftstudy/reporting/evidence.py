"""Ranks and differences from a study's scores, each on the blocks that those scores can support."""

import math
from dataclasses import replace

import pandas as pd

from driftstudy.metrics.base import Metric
from driftstudy.ranking.autocorrelation import FEWEST_PERIODS
from driftstudy.ranking.blocks import Blocks, Unit, count_of
from driftstudy.ranking.paired import TESTS, Difference, fewest_blocks, paired_test
from driftstudy.ranking.ranks import DEPENDENT_BLOCKS, NOT_TESTED, Ranking, rank_blocks
from driftstudy.reporting.results import Results
from driftstudy.reporting.wording import NOTHING, number, p_text
from driftstudy.study.schema import outputs

_CELL = ["stream", "labels", "method"]
UNCONFIRMED = "The difference of this pair alone does not bear out the gap in rank."
UNITS: dict[Unit, str] = {
    "stream": "A block is a stream, with its labellings and replicates averaged.",
    "stream_and_labelling": f"The design is the study's own choice, to follow a paper. {DEPENDENT_BLOCKS}",
    "replicate": "On one generated stream a block is a replicate, which has fresh rows.",
    "period": "Where blocks are periods, one stream is cut into consecutive parts, each scored from its own rows "
    "without fading, and the test allows for their autocorrelation. That speaks only of this stream.",
}


def independent(results: Results) -> outputs.Ranking:
    """The design of verdicts and findings, whatever the study asks of its tables."""
    return outputs.Ranking(alpha=results.study.ranking.alpha)


def blocks_of(results: Results, rows: pd.DataFrame, metric: Metric, unit: Unit = "stream") -> Blocks:
    """One stream is divided: into replicates if they have fresh rows, and otherwise into periods."""
    blocks, scored = Blocks.of(rows, metric.name, unit), rows.dropna(subset=metric.name)
    if len(blocks) != 1:
        return blocks
    if results.streams[scored["stream"].iloc[0]].generated and scored["replicate"].nunique() > 1:
        return Blocks.of(rows, metric.name, "replicate")
    if results.periods is not None:
        periods = scored[_CELL].drop_duplicates().merge(results.periods).dropna(subset=metric.name)
        if periods["period"].nunique() >= FEWEST_PERIODS and set(periods["method"]) == set(scored["method"]):
            return Blocks.of(periods, metric.name, "period")
    return replace(blocks, unit="stream")


def rank_rows(results: Results, rows: pd.DataFrame, metric: Metric, design: outputs.Ranking) -> Ranking | None:
    """None if there is no score. Raises `UserError` if the methods cannot be compared."""
    if rows[metric.name].isna().all():
        return None
    blocks, lower = blocks_of(results, rows, metric, design.unit), not metric.higher_is_better
    ranking = rank_blocks(blocks, design.alpha, design.blocks, design.test, lower)
    if ranking.test == NOT_TESTED and ranking.blocks == 1:
        return replace(ranking, remarks=(*ranking.remarks, why_undivided(results, metric)))
    if ranking.unit == "period":  # Readers know the scores of whole runs, so those are the means to show.
        whole = rank_blocks(Blocks.of(rows, metric.name), lower_is_better=lower).means
        order = sorted(whole, key=ranking.ranks.__getitem__)
        return replace(ranking, ranks={m: ranking.ranks[m] for m in order}, means={m: whole[m] for m in order})
    return ranking


def compare_rows(
    results: Results, rows: pd.DataFrame, method: str, other: str, metric: Metric, design: outputs.Ranking
) -> Difference:
    """Over the streams and labellings that both have a score for."""
    pair = rows[rows["method"].isin([method, other])].dropna(subset=metric.name)
    shared = pair[pair.groupby(["stream", "labels"])["method"].transform("nunique") == 2]
    if shared.empty:
        return paired_test(shared[metric.name].to_numpy(dtype=float))
    blocks = blocks_of(results, shared, metric, design.unit)
    return paired_test(blocks.differences(method, other), blocks.unit, design.alpha, not metric.higher_is_better)


def confirmed(results: Results, difference: Difference, metric: Metric) -> int:
    """1 or -1 if this pair alone bears out a gap between their ranks, and otherwise 0.

    Scott-Knott pools the error of all methods, so it can part two whose own difference is erratic. Over too few
    streams for Wilcoxon's test, the interval decides.
    """
    if not math.isnan(difference.p):
        return difference.direction * (difference.p < results.study.ranking.alpha)
    return ((difference.low > 0) - (difference.high < 0)) * (1 if metric.higher_is_better else -1)


def why_undivided(results: Results, metric: Metric) -> str:
    if results.periods is None:
        reason = "these results were recorded without scores per period; run the study afresh to get them"
    elif metric.per_period is None:
        reason = f"{metric.title} has no value per period"
    else:
        reason = f"it has too few rows, or too few of a rare class, for {FEWEST_PERIODS} periods"
    return f"A single stream is not tested here, as {reason}."


def why_untested(results: Results, difference: Difference, metric: Metric) -> str:
    if difference.pairs == 1 and difference.unit == "stream":
        return why_undivided(results, metric)
    return too_few(results, difference)


def too_few(results: Results, difference: Difference) -> str:
    alpha = results.study.ranking.alpha
    needed = count_of(fewest_blocks(difference.unit, alpha), difference.unit)
    return f"It takes at least {needed} for {TESTS[difference.unit]} to reach {alpha:g}."


def level(results: Results) -> str:
    return f"{100 * (1 - results.study.ranking.alpha):g}%"


def interval(difference: Difference, metric: Metric) -> str:
    ends = (number(end, metric, finer=True, signed=True) for end in (difference.low, difference.high))
    return NOTHING if math.isnan(difference.low) else " to ".join(ends)


def in_words(results: Results, difference: Difference, metric: Metric) -> str:
    """Such as `+1.20 (95% interval +0.31 to +2.09); better in 7, tied in 0 and worse in 1 of 8 streams (p = 0.016)`."""
    within = "" if math.isnan(difference.low) else f" ({level(results)} interval {interval(difference, metric)})"
    test = "" if math.isnan(difference.p) else f" ({p_text(difference.p)} by {TESTS[difference.unit]})"
    return (
        f"{number(difference.mean, metric, finer=True, signed=True)}{within}; better in {difference.wins}, tied in "
        f"{difference.ties} and worse in {difference.losses} of {count_of(difference.pairs, difference.unit)}{test}"
    )
