"""What a diagnosis holds, and the same in sentences."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from driftstudy.streams.stream import Stream

INPUTS, SHARES, RULE = "inputs", "class shares", "rule"
HEADER = ("Row", "Time", "Change", "Pace", "Size (%)", "Severity (%)", "Columns")
PERFORMANCE = {
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f_score": "F-score",
    "cost": "cost per row",
}
_MOST_TOLD, _MOST_COLUMNS = 6, 4


@dataclass(frozen=True)
class Change:
    """Rows count from 0, in time order.

    Attributes:
        kind: `inputs`, `class shares` or `rule`.
        columns: The most responsible first.
        severity, interval: For a rule, the percentage of inputs whose class changed, with its 95% interval.
        until: The last row of a steady drift, or None for a sudden change.
        detail: What moved, in words, or why there is no severity.
        size: For inputs, the percentage of rows that moved in the leading column, and likewise for class shares. For a
            rule, that of a rare class's cases that moved; or else the severity; or else the accuracy that a model from
            before it loses.
    """

    row: int
    time: str | float | None
    kind: str
    columns: tuple[str, ...] = ()
    severity: float | None = None
    interval: tuple[float, float] | None = None
    until: int | None = None
    detail: str = ""
    size: float | None = None

    @property
    def sentence(self) -> str:
        when = f"row {self.row:,}" + (f" ({self.time})" if self.time is not None else "")
        what = f"the {self.kind} " + ("changed" if self.until is None else "drifted steadily")
        start = f"At {when} {what}" if self.until is None else f"From {when} to row {self.until:,} {what}"
        if self.kind == RULE and self.columns:
            start += f" in {self._columns}"
        if self.severity is not None:
            start += f", for {self._severity} of inputs"
        elif self.kind != RULE and self.size is not None:
            start += f", for {_percent(self.size)}% of rows"
        return f"{start}: {self.detail}." if self.detail else f"{start}."

    @property
    def cells(self) -> list[str]:
        pace = "sudden" if self.until is None else f"steady, to row {self.until:,}"
        time = "" if self.time is None else str(self.time)
        size = "" if self.size is None else _percent(self.size)
        severity = "" if self.severity is None else self._severity.replace("%", "")
        return [f"{self.row:,}", time, self.kind, pace, size, severity, self._columns]

    @property
    def _columns(self) -> str:
        return first_names(self.columns, _MOST_COLUMNS)

    @property
    def _severity(self) -> str:
        percent, *ends = (_percent(value, self.severity) for value in (self.severity or 0, *(self.interval or ())))
        return f"{percent}% ({' to '.join(ends)})" if ends else f"{percent}%"


@dataclass(frozen=True)
class Diagnosis:
    """`notes` say what could not be known, and name cycles. Print it for the sentences, or `to_dict` for JSON."""

    changes: list[Change]
    notes: list[str] = field(default_factory=list)
    judged: bool = True

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    def sentences(self) -> list[str]:
        if not self.changes:
            return ["No change was found.", *self.notes] if self.judged else self.notes
        if len(self.changes) <= _MOST_TOLD:
            return [change.sentence for change in self.changes] + self.notes
        counts = ", ".join(f"{n} of the {kind}" for kind, n in Counter(c.kind for c in self.changes).items())
        # A changed rule is what hurts a model, so the largest of those is told, beside the largest of the inputs.
        of_kinds = ([change for change in self.changes if change.kind == kind] for kind in (RULE, INPUTS))
        largest = [max(own, key=lambda change: change.size or change.severity or 0) for own in of_kinds if own]
        return [f"{len(self.changes)} changes were found: {counts}.", *(c.sentence for c in largest), *self.notes]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Diagnosis":
        return cls([Change(**change) for change in stored["changes"]], stored["notes"], stored["judged"])


def costs_of_changes(model: Mapping[str, Any], diagnosis: Diagnosis) -> list[str]:
    """A sentence for each change: what a logged model scored in the stretches before and after it."""
    metric, sentences = model["metric"], []
    for (_, before), (row, after) in pairwise(model["stretches"]):
        if before is not None and after is not None:
            change = next(change for change in diagnosis.changes if change.row == row)
            lost = after - before if metric == "cost" else before - after
            price = f"{lost:.3g} more per row" if metric == "cost" else f"{lost:.1f} points"
            when = change.time or f"row {row:,}"
            sentences.append(
                f"The change at {when} cost {model['column']} {price if lost > 0 else 'nothing'}: "
                f"its {PERFORMANCE[metric]} went from {score_text(before, metric)} to {score_text(after, metric)}."
            )
    return sentences


def score_text(value: float, metric: str) -> str:
    if math.isnan(value):
        return "-"
    if metric != "cost":
        return f"{value:.1f}%"
    return f"{value:,.2f}" if value >= 1 else f"{value:.3g}"


def first_names(names: Sequence[str], most: int) -> str:
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def _percent(value: float, like: float | None = None) -> str:
    return f"{value:.1f}" if (value if like is None else like) < 10 else f"{value:.0f}"


def time_of(stream: Stream, row: int) -> str | float | None:
    if stream.times is None:
        return None
    time = float(stream.times[row])
    return datetime.fromtimestamp(time, UTC).isoformat(timespec="seconds") if stream.dated else time
