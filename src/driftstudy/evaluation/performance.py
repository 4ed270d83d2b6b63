"""How good a model has been in each period, estimated from whatever labels have come."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.durations import is_duration, seconds_of
from driftstudy.base.errors import UserError, unknown
from driftstudy.base.seeds import USER_DATA, Seeds
from driftstudy.drift.findings import PERFORMANCE, score_text, time_of
from driftstudy.evaluation.estimation import Total, estimate_total
from driftstudy.metrics.balance import rare_class
from driftstudy.metrics.base import ratio
from driftstudy.streams.io.timeline import mature_rows, maturity_age
from driftstudy.streams.labelling import step_starts
from driftstudy.streams.stream import Stream

_DRAWS = 2000
_USUAL_PERIODS, _FEWEST_ROWS_IN_PERIOD = 20, 200  # Where no period is given.
_FEWEST_EARLIER_PERIODS = 4
_USUAL_DEVIATIONS = 3
_UNEVEN = 1e-3  # The p-value below which labels are taken to favour some rows.
_FEWEST_MISSING = 10  # Predictions of a class, whose absence from the labels then cannot be chance.


@dataclass(frozen=True, eq=False)
class Performance:
    """Print it for the sentences, or use `to_dict` for JSON.

    Attributes:
        periods: `first_row`, `time`, `rows`, the `labels` used, and the `estimate` with its 95% interval from `low` to
            `high`. Rates are percentages. With all of a period's labels the three are its plain score.
        notes: What the estimates assume, and which labels were set aside.
        limit: The worst value that is acceptable, if one was given.
    """

    metric: str
    periods: pd.DataFrame
    notes: list[str] = field(default_factory=list)
    limit: float | None = None

    def __str__(self) -> str:
        return "\n".join(self.sentences())

    @property
    def usual(self) -> float | None:
        """The median of the periods before the last, if there are enough."""
        earlier = self.periods["estimate"][:-1].dropna()
        return float(earlier.median()) if len(earlier) >= _FEWEST_EARLIER_PERIODS else None

    @property
    def worse(self) -> bool:
        """Whether the last estimate is beyond the earlier ones' scatter, and all its interval is worse than usual."""
        if self.usual is None:
            return False
        earlier = self.periods[:-1].dropna(subset="estimate")
        scatter = (earlier["estimate"] - self.usual).abs().median() / special.ndtri(0.75)
        shortness = math.sqrt(max(earlier["rows"].median() / self.periods["rows"].iloc[-1], 1))
        gap = abs(self.periods["estimate"].iloc[-1] - self.usual)
        return self._beyond(self.usual) and bool(gap > _USUAL_DEVIATIONS * scatter * shortness)

    @property
    def alert(self) -> bool:
        """Whether the last period's interval lies wholly on the wrong side of `limit` or, without one, is `worse`."""
        return self.worse if self.limit is None else self._beyond(self.limit)

    def figure(self, value: float) -> str:
        return score_text(value, self.metric)

    def sentences(self) -> list[str]:
        last, title = self.periods.iloc[-1], PERFORMANCE[self.metric]
        start = f"row {last['first_row']:,}" if pd.isna(last["time"]) else last["time"]
        opening = f"In the latest period, from {start}, the {title}"
        if math.isnan(last["estimate"]):
            return [f"{opening} has no value, as no row is of the class, or none is flagged.", *self.notes]
        if last["labels"] == last["rows"]:
            told = [f"{opening} is {self.figure(last['estimate'])}, with all {last['rows']:,} labels."]
        else:
            interval = f"{self.figure(last['low'])} to {self.figure(last['high'])}"
            basis = f"with labels for {last['labels']:,} of its {last['rows']:,} rows"
            told = [f"{opening} is about {self.figure(last['estimate'])} ({interval}), {basis}."]
        if self.usual is not None:
            verdict = "That is clearly worse than" if self.worse else "That is not clearly worse than"
            told.append(f"{verdict} its usual {self.figure(self.usual)}.")
        if self.limit is not None:
            verdict = "It is beyond" if self.alert else "It is not shown to be beyond"
            told.append(f"{verdict} the limit of {self.figure(self.limit)}.")
        return [" ".join(told), *self.notes]

    def to_dict(self) -> dict[str, Any]:
        periods = self.periods.astype(object).where(self.periods.notna(), None).to_dict("records")
        verdicts = {"usual": self.usual, "worse": self.worse, "limit": self.limit, "alert": self.alert}
        return {
            "metric": self.metric,
            **verdicts,
            "sentence": self.sentences()[0],
            "notes": self.notes,
            "periods": periods,
        }

    def _beyond(self, value: float) -> bool:
        last = self.periods.iloc[-1]
        return bool(last["low"] > value if self.metric == "cost" else last["high"] < value)


@dataclass(frozen=True, eq=False)
class Answers:
    """What a model answered, and all that is known of whether it was right.

    Attributes:
        stream: Its rows. `y` holds only the labels that are a fair sample.
        confidence, judged: A column for each class, by the model and by an independent judge, where there are any.
    """

    stream: Stream
    predicted: Array
    confidence: Array | None
    judged: Array | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def logged(cls, stream: Stream, score: str | None, prediction: str | None, threshold: float = 0.5) -> "Answers":
        """From the stream's logged columns, with relay as the judge of the rows that lack a label."""
        columns = [stream.logged[name] for name in (score, prediction) if name is not None]
        answered = ~np.isnan(np.hstack(columns)).any(axis=1)
        if not answered.any():
            raise UserError(f"The column {score or prediction!r} is empty, so there is nothing to judge.")
        confidence: Array | None = np.nan_to_num(columns[0], nan=1 / len(stream.classes))
        predicted = np.nan_to_num(columns[-1]).argmax(axis=1)
        if np.isin(columns[0][answered], (0, 1)).all():
            confidence = None
        elif prediction is None:
            predicted = np.where(columns[0][:, stream.positive] >= threshold, stream.positive, 1 - stream.positive)
        predicted = np.where(answered, predicted, UNLABELLED)
        mature = len(stream) - stream.too_young
        if stream.arrival is None:
            mature = min(mature, mature_rows(stream.y, np.arange(len(stream)), None))
        y, notes = _fair_labels(stream.y, predicted, mature, stream.classes)
        if not answered.all():
            notes.append(f"{np.sum(~answered):,} rows have no answer from the model, and are left out.")
        stream = replace(
            stream,
            y=y,
            file_rows=None,
            arrival=None,
            arrival_times=None,
            otherwise=None,
            score_from=0,
            score_until=None,
        )
        return cls(stream, predicted, confidence, _judge(stream, np.nan_to_num(columns[0])), tuple(notes))

    def performance(
        self, period: int | str | None = None, metric: str | None = None, limit: float | None = None
    ) -> Performance:
        metric = self.metric(metric)
        periods = self.table(_period_starts(self.stream, period), metric)
        return Performance(metric, periods, [*self.notes, *self._assumptions(periods)], limit)

    def metric(self, name: str | None) -> str:
        """The one named, if it can be had; or else the cost, the F-score of a rare class, or the accuracy."""
        stream = self.stream
        if name is None:
            known = stream.y[stream.y != UNLABELLED]
            counts = np.bincount(known if len(known) else self.predicted.clip(0), minlength=len(stream.classes))
            if stream.costs is not None:
                return "cost"
            return "f_score" if rare_class(counts.tolist()) == stream.positive else "accuracy"
        name = name.removeprefix("plain_")
        if name not in PERFORMANCE:
            raise unknown("metric to monitor:", name, PERFORMANCE)
        if name == "cost" and stream.costs is None:
            raise UserError("The metric cost needs the key `costs`, such as {miss: amount, false_alarm: 5}.")
        return name

    def table(self, starts: Array, metric: str) -> pd.DataFrame:
        """The estimates for the periods that begin at these rows."""
        stream = self.stream
        answered, labelled = self.predicted != UNLABELLED, stream.y != UNLABELLED
        if self.confidence is None and not labelled.any():
            reasons = " ".join(self.notes) or "It has no label."
            raise UserError(f"With classes but no scores, the model's performance cannot be known. {reasons}")
        period = np.searchsorted(starts, np.arange(len(stream)), side="right") - 1
        values = _MEASURES[metric](_Counts(self, period, len(starts)))
        with np.errstate(invalid="ignore"):
            low, high = np.quantile(np.where(np.isnan(values), values[0], values), [0.025, 0.975], axis=0)
        return pd.DataFrame(
            {
                "first_row": starts if stream.file_rows is None else stream.file_rows[starts],
                "time": [time_of(stream, row) for row in starts],
                "rows": np.bincount(period[answered], minlength=len(starts)),
                "labels": np.bincount(period[answered & labelled], minlength=len(starts)),
                "estimate": values[0],
                "low": np.minimum(low, values[0]),
                "high": np.maximum(high, values[0]),
            }
        )

    def favoured(self) -> bool:
        """Whether rows with some answers, or with some confidence, get labels more often than the rest."""
        rows = np.flatnonzero(self.stream.y != UNLABELLED)
        if not len(rows):
            return False
        # Each label is set against the rows just before it, so that a rate of labelling may change with time.
        near = np.clip(rows[:, None] - np.arange(1, 11), 0, None)
        signals = [self.predicted == code for code in range(len(self.stream.classes))]
        if self.confidence is not None:
            signals.append(self.confidence.max(axis=1))
        unlabelled = self.stream.y[near] == UNLABELLED
        for signal in signals:
            gaps = np.sum((signal[rows, None].astype(float) - signal[near]) * unlabelled, axis=1)
            if abs(gaps.sum()) > -special.ndtri(_UNEVEN / len(signals) / 2) * np.sqrt(gaps @ gaps):
                return True
        return False

    def _assumptions(self, periods: pd.DataFrame) -> list[str]:
        notes, with_labels = [], np.flatnonzero(periods["labels"] > 0)
        unseen = "A change of the rule cannot be seen without labels."
        if not len(with_labels):
            notes.append(f"There are no labels, so this assumes that the model's scores are calibrated. {unseen}")
        elif with_labels[-1] < len(periods) - 1:
            count = len(periods) - 1 - with_labels[-1]
            latest = "The latest period has" if count == 1 else f"The latest {count} periods have"
            answers = "classes are right as often" if self.confidence is None else "scores stay calibrated"
            notes.append(f"{latest} no labels, so this assumes that the model's {answers} as before. {unseen}")
        if self.favoured():
            notes.append(
                "The labels are a biased sample: whether a row gets one depends on the model's answer. Each predicted "
                "class is judged from its own labels, and one that has none from the scores alone. If it depends on "
                "the true class too, these estimates are off; a random sample of labels would tell."
            )
        return notes


def journal_performance(
    journal: Mapping[str, Array],
    classes: tuple[str, ...],
    positive: int,
    dated: bool,
    period: int | str | None,
    metric: str | None,
    limit: float | None,
) -> Performance:
    """Of a live model, which is its own judge. `journal` holds the arrays of its `Journal`."""
    if not len(journal.get("rows", ())):
        raise UserError("The model has recorded no predictions yet. Give it rows with `learn` first.")
    rows, y, predicted = journal["rows"], journal["y"].astype(int), journal["predicted"].astype(int)
    slowest = maturity_age(y, journal["waits"])
    ages = [np.median(journal["waits"][y == code]) for code in np.unique(y[y != UNLABELLED])]
    mature = len(y)
    if slowest and max(ages) > 1.25 * min(ages):  # Labels that are all equally late are a fair sample at any age.
        mature = int(np.searchsorted(rows, rows[-1] + 1 - slowest[1], side="right"))
    y, notes = _fair_labels(y, predicted, mature, classes)
    facts: dict[str, Any] = {"times": journal.get("times"), "costs": journal.get("costs"), "file_rows": rows}
    stream = Stream("model", np.empty((len(y), 0)), y, classes, positive=positive, dated=dated, **facts)
    return Answers(stream, predicted, journal.get("probabilities"), None, tuple(notes)).performance(
        period, metric, limit
    )


def _fair_labels(y: Array, predicted: Array, mature: int, classes: tuple[str, ...]) -> tuple[Array, list[str]]:
    """Without those of rows too young for every class's label, and without any if only one class is ever reported."""
    y, notes = y.copy(), []
    early = int(np.sum(y[mature:] != UNLABELLED))
    if early:
        y[mature:] = UNLABELLED
        notes.append(
            f"{early:,} labels of the latest {len(y) - mature:,} rows are set aside. Those rows are too young for the "
            "slowest class's label, so theirs are a biased sample."
        )
    told = np.unique(y[y != UNLABELLED])
    if len(told) == 1 and (y == UNLABELLED).any():
        others = np.mean(predicted != told[0]) * np.sum(y != UNLABELLED)
        if others >= _FEWEST_MISSING:
            y[:] = UNLABELLED
            notes.append(
                f"Every label is {classes[told[0]]!r}. That is a biased sample, so none is used. If no news means "
                "another class, say so with the key `otherwise`."
            )
    return y, notes


def _judge(stream: Stream, answers: Array) -> Array | None:
    """Relay's probabilities for each row, from before that row's label. It reads the model's answers too."""
    labelled = stream.y != UNLABELLED
    if labelled.all() or len(np.unique(stream.y[labelled])) < 2:
        return None
    from driftstudy.evaluation.task import make_task
    from driftstudy.methods.registry import METHODS

    X = np.hstack([stream.X, answers[:, 1:]])
    task = make_task(replace(stream, X=X, features=(), batch=None, logged={}), "given", Seeds(1, USER_DATA, 0))
    return task.run("relay", METHODS["relay"].target, {}).probabilities


def _period_starts(stream: Stream, period: int | str | None) -> Array:
    if isinstance(period, str) and period.isdecimal():
        period = int(period)
    if period is None:
        period = max(len(stream) // _USUAL_PERIODS, _FEWEST_ROWS_IN_PERIOD)
        if stream.dated and stream.times is not None:
            rows_per_second = len(stream) / max(np.ptp(stream.times), 1)
            for span in ("1d", "1w", "4w"):
                if _FEWEST_ROWS_IN_PERIOD / 2 <= rows_per_second * seconds_of(span) <= len(stream) / 2:
                    return step_starts(stream, span)
    if not (is_duration(period) or (isinstance(period, int | np.integer) and period > 0)):
        raise UserError(f"A period is a number of rows, or a duration such as 7d, not {period!r}.")
    return step_starts(stream, period)


class _Counts:
    """Each period's counts of right and wrong answers: the estimate in the first row, and random draws in the rest."""

    def __init__(self, answers: Answers, period: Array, periods: int) -> None:
        self.answers, self.stream, self._period, self._periods = answers, answers.stream, period, periods
        self._rng = np.random.default_rng(0)
        self.answered = answers.predicted != UNLABELLED

    def rows(self, among: Array) -> Array:
        return np.bincount(self._period[among & self.answered], minlength=self._periods)

    def of_class(self, code: Array | int, strata: list[Array], weights: Array | None = None) -> Array:
        """How many rows of these strata, or how much of their weight, is of that class. Each has its own correction."""
        codes = np.broadcast_to(code, len(self.stream))
        total = reduce(
            Total.plus, (self._total(codes, np.flatnonzero(among & self.answered), weights) for among in strata)
        )
        return np.vstack([total.mean, total.draws(self._rng, _DRAWS)])

    def _total(self, codes: Array, rows: Array, weights: Array | None) -> Total:
        answers, y, codes = self.answers, self.stream.y[rows], codes[rows]
        return estimate_total(
            np.where(y == UNLABELLED, np.nan, y == codes),
            np.full(len(rows), 0.5) if answers.confidence is None else answers.confidence[rows, codes].astype(float),
            None if answers.judged is None else answers.judged[rows, codes],
            self._period[rows],
            self._periods,
            None if weights is None else weights[rows],
        )


def _accuracy(counts: _Counts) -> Array:
    predicted, strata = counts.answers.predicted, [counts.answered]
    if counts.answers.favoured():
        strata = [predicted == code for code in range(len(counts.stream.classes))]
    right = counts.of_class(predicted, strata)
    return 100 * ratio(right, np.broadcast_to(counts.rows(counts.answered), right.shape))


def _cost(counts: _Counts) -> Array:
    stream = counts.stream
    assert stream.costs is not None
    flagged = counts.answers.predicted == stream.positive
    misses = counts.of_class(stream.positive, [~flagged], stream.costs[:, 0])
    false_alarms = counts.of_class(1 - stream.positive, [flagged], stream.costs[:, 1])
    return ratio(misses + false_alarms, np.broadcast_to(counts.rows(counts.answered), misses.shape))


def _hit_rate(share_of_actual: float) -> Callable[[_Counts], Array]:
    """Hits over a mean of a class's actual and predicted rows: precision at 0, F-score at a half and recall at 1."""

    def measure(counts: _Counts) -> Array:
        stream, rates = counts.stream, []
        codes = [stream.positive] if len(stream.classes) == 2 else range(len(stream.classes))
        for code in codes:
            flagged = counts.answers.predicted == code
            hits = counts.of_class(code, [flagged])
            actual, predicted = hits + counts.of_class(code, [~flagged]), counts.rows(flagged)
            rate = 100 * ratio(hits, share_of_actual * actual + (1 - share_of_actual) * predicted)
            if len(codes) > 1:  # As in the plain metrics, the mean is over the classes that occur or are predicted.
                rate = np.where(actual + predicted >= 0.5, np.nan_to_num(rate), np.nan)
            rates.append(rate)
        return ratio(np.nansum(rates, axis=0), np.isfinite(rates).sum(axis=0))

    return measure


_MEASURES = {
    "accuracy": _accuracy,
    "precision": _hit_rate(0),
    "recall": _hit_rate(1),
    "f_score": _hit_rate(0.5),
    "cost": _cost,
}
