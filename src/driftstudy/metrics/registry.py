"""Every built-in metric, in the order of scores.csv. Importing this loads no library but NumPy."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.base.errors import unknown
from driftstudy.metrics import classification, prequential, probabilistic, recovery
from driftstudy.metrics.base import Metric, Outcome, Periods, Series

# What a run took: labels, the wait for them, time and memory.


def labels_used(outcome: Outcome) -> float:
    return len(outcome.revealed_at)


def labels_so_far(outcome: Outcome) -> Series:
    rows = outcome.rows[outcome.curve_periods.stops - 1]
    return rows, np.searchsorted(np.sort(outcome.revealed_at), rows, side="right").astype(float)


def median_delay(outcome: Outcome) -> float:
    return float(np.median(outcome.revealed_at - outcome.labelled_rows)) if len(outcome.revealed_at) else np.nan


def seconds(outcome: Outcome) -> float:
    return outcome.seconds


def model_bytes(outcome: Outcome) -> float:
    return np.nan if outcome.model_bytes is None else outcome.model_bytes


DEFAULT_METRIC = "prequential_accuracy"


def _faded(name: str, title: str, plain: Callable[[Outcome, Periods], Array], of_positive: bool = False) -> Metric:
    """A period is given the plain measure, as a faded one would carry rows over from the period before."""
    return Metric(
        name,
        f"prequential {title}",
        plain,
        overall=partial(prequential.mean, name),
        over_time=partial(prequential.curve, name),
        curve_note="earlier rows fade",
        faded=True,
        of_positive=of_positive,
    )


_lower = partial(Metric, higher_is_better=False)
_resource = partial(_lower, of_decisions=False)
_of_alarms = partial(_lower, of_decisions=False)
_loss = partial(_lower, needs_probabilities=True, of_decisions=False, unit="")
_area = partial(
    Metric,
    needs_probabilities=True,
    of_positive=True,
    of_decisions=False,
    undefined="the scored rows hold only one class",
)
_plain = partial(Metric, of_positive=True, undefined="no scored row is of the positive class")
_per_drift = partial(
    _lower, curve_note="each point is one drift", undefined="no drift is known, or none with enough rows around it"
)

_BUILT_IN = (
    Metric("accuracy", "accuracy", classification.accuracy),
    _faded("prequential_accuracy", "accuracy", classification.accuracy),
    _lower("prequential_std", "deviation of prequential accuracy over time", overall=prequential.deviation, faded=True),
    _faded("f_score", "F-score", classification.f_score, of_positive=True),
    _faded("precision", "precision", classification.precision, of_positive=True),
    _faded("recall", "recall", classification.recall, of_positive=True),
    _faded("kappa", "kappa", classification.kappa),
    _resource("seconds", "CPU seconds", overall=seconds, unit="s"),
    Metric(
        "accuracy_with_first_batch",
        "mean accuracy over full batches, the first included",
        overall=classification.accuracy_with_first_batch,
        undefined="the method labelled no initial batch",
    ),
    Metric("balanced_accuracy", "balanced accuracy", classification.balanced_accuracy),
    Metric("g_mean", "G-mean", classification.g_mean),
    Metric("kappa_temporal", "kappa-temporal", classification.kappa_temporal, undefined="the class never changes"),
    Metric("kappa_m", "kappa-M", classification.kappa_m, undefined="the majority is never wrong"),
    _area("roc_auc", "ROC AUC", probabilistic.roc_auc),
    _area("average_precision", "average precision", probabilistic.average_precision),
    _loss("log_loss", "log loss", probabilistic.log_loss),
    _loss("brier", "Brier score", probabilistic.brier),
    _per_drift(
        "recovery_rows", "rows to recover", overall=recovery.recovery_rows, over_time=recovery.recoveries, unit="rows"
    ),
    _per_drift("drift_loss", "accuracy lost at a drift", overall=recovery.drift_loss, over_time=recovery.losses),
    _resource(
        "labels_used",
        "labels used",
        overall=labels_used,
        over_time=labels_so_far,
        curve_note="each point counts the labels so far",
        unit="labels",
    ),
    _resource("median_delay", "median label delay", overall=median_delay, unit="rows", undefined="no label arrived"),
    _resource("model_bytes", "model size", overall=model_bytes, unit="bytes", undefined="its size was not measured"),
    _plain("plain_precision", "precision", classification.plain_precision, undefined="the method flagged no row"),
    _plain("plain_recall", "recall", classification.recall),
    _plain("plain_f_score", "F-score", classification.f_score),
    _lower("cost", "cost per row", classification.cost, unit=""),
    _of_alarms(
        "detection_delay",
        "detection delay",
        overall=recovery.detection_delay,
        unit="rows",
        undefined="no drift was detected",
    ),
    _of_alarms("false_alarms", "false alarms", overall=recovery.false_alarms, unit="alarms"),
    _of_alarms("missed_drifts", "missed drifts", overall=recovery.missed_drifts, unit="drifts"),
)
METRICS = {metric.name: metric for metric in _BUILT_IN}

# Study files from before these were built in may have their own metric of such a name, which then takes its place.
REPLACEABLE = (
    *("plain_precision", "plain_recall", "plain_f_score", "cost"),
    *("detection_delay", "false_alarms", "missed_drifts"),
)


def with_own(own: Iterable[Metric]) -> list[Metric]:
    """The built-in metrics and a study's own, one for each column."""
    return list((METRICS | {metric.name: metric for metric in own}).values())


def find_metric(name: str, own: Iterable[Metric] = ()) -> Metric:
    """`own` holds a study's own metrics."""
    known = {metric.name: metric for metric in with_own(own)}
    if name not in known:
        raise unknown("metric", name, known)
    return known[name]


# These say what a row of scores is about, in scores.csv and the tables beside it, so no metric may take their names.
KEY_COLUMNS = (
    *("stream", "labels", "method", "replicate", "sweep", "setting", "period", "family", "drift", "group", "note"),
    *("labelling", "label_share", "delay", "delay_time", "mature"),
)
TEXT_COLUMNS = ("declined", "caveat", "positive", "undefined")
_BETWEEN_REASONS = " | "


def score_columns(metrics: Iterable[Metric] = METRICS.values()) -> list[str]:
    return ["rows", *(metric.name for metric in metrics), *TEXT_COLUMNS]


def write_reasons(reasons: Mapping[str, str]) -> str:
    """Such as `roc_auc, brier: the method gives no probabilities | median_delay: no label arrived`."""
    names = defaultdict(list)
    for name, reason in reasons.items():
        names[" ".join(reason.replace("|", "/").split())].append(name)
    return _BETWEEN_REASONS.join(f"{', '.join(sharing)}: {reason}" for reason, sharing in names.items())


def read_reasons(text: str) -> dict[str, str]:
    parts = (part.partition(": ") for part in text.split(_BETWEEN_REASONS) if part)
    return {name: reason for names, _, reason in parts for name in names.split(", ")}
