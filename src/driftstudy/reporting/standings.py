"""Who leads under each labelling, by how much, and whether the floors are beaten."""

from dataclasses import dataclass

import pandas as pd

from driftstudy.base.errors import UserError
from driftstudy.metrics.base import Metric
from driftstudy.ranking.paired import Difference
from driftstudy.ranking.ranks import NOT_TESTED, Ranking
from driftstudy.reporting.agreement import rows_per_second
from driftstudy.reporting.evidence import compare_rows, independent, rank_rows
from driftstudy.reporting.results import Results, in_order
from driftstudy.reporting.wording import listing, number
from driftstudy.study.schema import outputs


@dataclass(frozen=True)
class Standing:
    """`lead` is the leader's over the `runner_up`, and `microseconds` each method's median CPU time for a row."""

    labels: str
    ranking: Ranking
    leader: str
    runner_up: str | None
    lead: Difference | None
    microseconds: pd.Series
    streams: int

    @property
    def tested(self) -> bool:
        return self.ranking.test != NOT_TESTED

    @property
    def first(self) -> list[str]:
        return [method for method, rank in self.ranking.ranks.items() if rank == 1]


def standings(results: Results, metric: Metric) -> tuple[list[Standing], list[str]]:
    """One for each labelling that can be ranked, and a sentence for each that cannot."""
    chosen, design, found, failures = results.select(ranked_only=True), _design(results), [], []
    for labels in in_order(chosen, "labels"):
        rows = chosen[chosen["labels"] == labels]
        try:
            ranking = rank_rows(results, rows, metric, design)
        except UserError as error:
            failures.append(f"Not ranked under {results.labels_title(labels)}. {error}")
            continue
        if ranking:
            leader, *others = ranking.ranks
            lead = compare_rows(results, rows, leader, others[0], metric, design) if others else None
            cost = 1e6 / rows_per_second(results, rows).groupby(rows["method"]).median()
            streams = rows.dropna(subset=metric.name)["stream"].nunique()
            found.append(Standing(labels, ranking, leader, next(iter(others), None), lead, cost, streams))
    return found, failures


def against_floors(results: Results, labels: str, metric: Metric) -> tuple[bool, str] | None:
    """Whether a test puts the best method above every floor, and the sentence that says so. Unranked floors count."""
    ranked = [method.name for method in results.study.methods if method.ranked or method.name in results.floors]
    rows = results.select(outputs.Selection().narrowed(ranked, labels=[labels]))
    try:
        ranking = rank_rows(results, rows, metric, _design(results))
    except UserError:
        return None
    best, floor = (
        next((m for m in (ranking.ranks if ranking else ()) if (m in results.floors) == wanted), None)
        for wanted in (False, True)
    )
    if ranking is None or best is None or floor is None:
        return None
    name, floor_name = results.method_title(best), results.method_title(floor)
    means = f"{number(ranking.means[best], metric)} against {number(ranking.means[floor], metric)}"
    if (ranking.means[best] - ranking.means[floor]) * (1 if metric.higher_is_better else -1) <= 1e-9:
        return False, f"The floor {floor_name} is not beaten: the best other method, {name}, has {means}."
    if ranking.test == NOT_TESTED or ranking.ranks[best] >= ranking.ranks[floor]:
        reason = "that is not tested" if ranking.test == NOT_TESTED else "the test does not separate them"
        return False, f"The floor {floor_name} is not beaten for certain: {name} has {means}, but {reason}."
    return True, f"{name} beats the best floor, {floor_name}, with {means}."


def floors_by_stream(results: Results, metric: Metric) -> list[str]:
    """The streams on which no method's mean passes a floor's, which a mean over streams would hide."""
    rows = results.scores.dropna(subset=metric.name)
    sign, places = 1 if metric.higher_is_better else -1, []
    for stream, runs in rows.groupby("stream", sort=False):
        means = sign * runs.pivot_table(metric.name, "labels", "method")
        floor, other = (means.loc[:, means.columns.isin(results.floors) == side].max(axis=1) for side in (True, False))
        if unbeaten := int((floor >= other - 1e-9).sum()):
            under = f" (under {unbeaten} of {len(means)} labellings)" * (len(means) > 1)
            places.append(results.stream_title(stream) + under)
    return [f"In {metric.title}, no method's mean beats every floor's on {listing(places)}."] * bool(places)


def stream_floors(results: Results, metric: Metric) -> list[str]:
    """What the labellings' standings do not show about floors. Without one in the study, kappa-M stands in."""
    if not results.floors:
        best = results.scores.groupby(["stream", "method", "labels"])["kappa_m"].mean().groupby(level="stream").max()
        names = listing(map(results.stream_title, best.index[best <= 0]))
        unbeaten = f"A floor is not beaten on {names}: always answering the commonest class so far is as accurate."
        return [unbeaten] * bool(names)
    notes = floors_by_stream(results, metric) if len(results.streams) > 1 else []
    if metric.name != "accuracy" and any(facts.imbalanced for facts in results.streams.values()):
        notes += floors_by_stream(results, results.metric("accuracy"))
    return notes


def _design(results: Results) -> outputs.Ranking:
    """A design that follows a paper is for that paper's tables alone."""
    return results.study.ranking if results.study.ranking.unit == "stream" else independent(results)
