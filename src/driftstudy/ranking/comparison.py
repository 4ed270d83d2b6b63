"""Which method is best, and which others are not shown to be worse: the one result that every statement renders."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from driftstudy.ranking.blocks import Blocks, count_of
from driftstudy.ranking.paired import AcrossStreams, Difference, OneStream, fewest_streams
from driftstudy.ranking.score_tables import ONLY_SEEDS, check_alpha, tidy_scores, varied_replicates

COLUMNS = ["method", "difference", "low", "high", "p", "wins", "ties", "losses"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The method with the best score, and how each of the others stands to it.

    Attributes:
        means: Each method's score, the leader's first and then the others' from best to worst. They are over the
            leader's streams. A method that lacks some of those is placed by its difference on the rest.
        streams: How many streams any method has a score on.
        missing: For each method that lacks some of them, how many.
        each_stream: Where the streams are too few for a test over them, the comparison on each.
        remarks: What limits the conclusion, in sentences.
        stream: The stream's name, if there is only one.
        labels, set: In a study, the labelling and the ranking set that it is of.
    """

    metric: str
    means: dict[str, float]
    streams: int
    missing: dict[str, int]
    evidence: AcrossStreams | OneStream = field(repr=False)
    each_stream: dict[str, "Comparison"] = field(default_factory=dict, repr=False)
    remarks: tuple[str, ...] = ()
    stream: str | None = None
    labels: str | None = None
    set: str | None = None
    _leads: dict[str, dict[str, Difference]] = field(default_factory=dict, repr=False)

    @property
    def alpha(self) -> float:
        return self.evidence.alpha

    @property
    def lower_is_better(self) -> bool:
        return self.evidence.lower_is_better

    @property
    def leader(self) -> str:
        return next(iter(self.means))

    @property
    def leads(self) -> dict[str, Difference]:
        """The leader minus each other method, the nearest first."""
        return self._over_those_below(self.leader)

    @property
    def tied(self) -> list[str]:
        """The other methods that are not shown to be worse than the leader."""
        return [method for method, lead in self.leads.items() if lead.outcome != 1]

    @property
    def tested(self) -> bool:
        return any(lead.test for lead in self.leads.values())

    @property
    def differences(self) -> pd.DataFrame:
        """`leads` as a table. The wins are the leader's."""
        rows = [(name, d.mean, d.low, d.high, d.p, d.wins, d.ties, d.losses) for name, d in self.leads.items()]
        return pd.DataFrame(rows, columns=COLUMNS)

    def between(self, method: str, other: str) -> Difference:
        """Any one method minus another."""
        order = list(self.means)
        if order.index(method) > order.index(other):
            return self.between(other, method).reversed()
        return self._over_those_below(method)[other]

    def outcome(self, method: str, other: str) -> int:
        """1 if `method` is shown to be better than `other`, -1 if worse, and otherwise 0.

        Where the streams are too few for a test over them, it must be shown on each that both ran.
        """
        shared = [one for one in self.each_stream.values() if method in one.means and other in one.means]
        outcomes = {one.between(method, other).outcome for one in shared or [self]}
        return outcomes.pop() if len(outcomes) == 1 else 0

    def to_dict(self) -> dict[str, Any]:
        """As findings.json has it, with None for what was not tested."""
        differences = [
            {column: _finite(value) for column, value in row.items()} | {"unit": lead.unit, "test": lead.test or None}
            for row, lead in zip(self.differences.to_dict("records"), self.leads.values(), strict=True)
        ]
        return {
            **{key: getattr(self, key) for key in ("set", "labels", "metric", "lower_is_better", "alpha", "streams")},
            **{key: getattr(self, key) for key in ("stream", "leader", "tied", "missing")},
            "means": {method: _finite(mean) for method, mean in self.means.items()},
            "differences": differences,
            "remarks": list(self.remarks),
            "each_stream": [one.to_dict() for one in self.each_stream.values()],
        }

    def _over_those_below(self, method: str) -> dict[str, Difference]:
        """As in a model confidence set (Hansen, Lunde and Nason 2011), a rival that is told apart leaves the family,
        and the rest are tested again. So a hopeless method costs the close ones no power.
        """
        if method not in self._leads:
            order = list(self.means)
            rivals = order[order.index(method) + 1 :]
            found: dict[str, Difference] = {}
            while rivals:
                found |= self.evidence.test(method, rivals)
                left = [rival for rival in rivals if found[rival].test and not found[rival].outcome]
                rivals = left if len(left) < len(rivals) else []
            self._leads[method] = found
        return self._leads[method]


def compare(
    scores: pd.DataFrame,
    metric: str | None = None,
    alpha: float = 0.05,
    *,
    lower_is_better: bool | None = None,
    stream_column: str | None = None,
    method_column: str | None = None,
    last: str | None = None,
) -> Comparison:
    """The best method, those that are too close to it to call, and its lead over each.

    Six or more streams are tested together. One stream is tested over its replicates, and so is each of a few.

    Args:
        scores: A table as `rank` takes it, whose other keywords these also are.
        metric: The column to compare by. The default is accuracy, or the table's only score.

    >>> scores = pd.DataFrame({"stream": list("uvwxyz"), "tree": [70, 81, 64, 90, 75, 58]})
    >>> scores["forest"] = scores["tree"] + [3, 1, 4, 2, 5, 3]
    >>> result = compare(scores, "accuracy")
    >>> result.leader, result.tied
    ('forest', [])
    >>> result.differences
      method  difference  low  high        p  wins  ties  losses
    0   tree         3.0  1.0   5.0  0.03125     6     0       0
    """
    check_alpha(alpha)
    if metric is None and "accuracy" in scores:
        metric = "accuracy"
    tidy = tidy_scores(scores, metric, lower_is_better, stream_column, method_column, last)

    def on_one(rows: pd.DataFrame) -> Comparison:
        whole, replicates = Blocks.of(rows, "score"), varied_replicates(rows)
        found = comparison_of(tidy.metric, whole, OneStream(whole, replicates or whole, alpha, tidy.lower_is_better))
        return replace(found, remarks=(ONLY_SEEDS,)) if found.tested else found

    scored = tidy.rows.dropna(subset="score")
    blocks = Blocks.of(scored, "score")
    if len(blocks) == 1:
        found = on_one(scored)
    else:
        found = comparison_of(tidy.metric, blocks, AcrossStreams(blocks, alpha, tidy.lower_is_better))
    if 1 < len(blocks) < fewest_streams(alpha):
        found = replace(found, each_stream={name: on_one(rows) for name, rows in scored.groupby("stream", sort=False)})
    return replace(found, remarks=(*tidy.remarks, *found.remarks))


def comparison_of(metric: str, blocks: Blocks, evidence: AcrossStreams | OneStream) -> Comparison:
    """`blocks` are streams, and every method has a score on some of them."""
    sign = -1 if evidence.lower_is_better else 1
    leader = _leader(blocks, sign)
    level = _mean(blocks.scores(leader))
    means = {method: level - _mean(blocks.differences(leader, method)) for method in blocks.cells.columns}
    order = sorted(means, key=lambda m: (m != leader, math.inf if math.isnan(means[m]) else -sign * means[m]))
    lacking = {method: int(np.isnan(blocks.scores(method)).sum()) for method in order}
    remarks = []
    if 1 < len(blocks) < fewest_streams(evidence.alpha):
        remarks.append(
            f"{count_of(len(blocks), 'stream')} are too few to speak of other streams, which takes "
            f"{fewest_streams(evidence.alpha)}."
        )
    if blocks.cells.isna().any(axis=None):
        remarks.append(
            "Some methods lack some scores. Each difference is over what both methods ran, and the means are adjusted "
            "to the leader's streams."
        )
    return Comparison(
        metric,
        {method: means[method] for method in order},
        streams=len(blocks),
        missing={method: count for method, count in lacking.items() if count},
        evidence=evidence,
        remarks=tuple(remarks),
        stream=str(blocks.names[0]) if len(blocks) == 1 else None,
    )


def _leader(blocks: Blocks, sign: int) -> str:
    """The method whose smallest lead is the largest, which with no score missing is the one with the best mean.

    Each lead is over what both methods ran, so nothing is gained by missing a hard stream. A method that ran on no
    more than half cannot lead, unless all did.
    """
    methods, shares = list(blocks.cells.columns), blocks.cells.notna().mean()
    candidates = [method for method in methods if shares[method] > 0.5] or methods

    def smallest_lead(method: str) -> float:
        leads = [sign * _mean(blocks.differences(method, other)) for other in candidates if other != method]
        return min((lead for lead in leads if not math.isnan(lead)), default=-math.inf)

    leader: str = max(candidates, key=smallest_lead)
    return leader


def _mean(values: Any) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
