"""How late each class's labels come, and whether one class's come first."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from driftstudy.base.arrays import Array
from driftstudy.streams.io.dataset import Dataset

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))
_FEWEST_LABELS = 5
_SOONER = 0.8  # A class comes first if its median delay is at most this share of the others',
_SURE = 3.5  # and Mann and Whitney's statistic is this many standard errors from chance.


def describe_delays(dataset: Dataset) -> dict[str, Any] | None:
    """For each class, the labels that arrived and that never did, and the median and 95th percentile of the delay."""
    if dataset.arrival_times is None:
        return None
    classes = {}
    for name, delays in _delays_by_class(dataset).items():
        arrived = delays[np.isfinite(delays)]
        median, late = np.percentile(arrived, [50, 95]).tolist() if len(arrived) else (None, None)
        classes[name] = {"arrived": len(arrived), "never": len(delays) - len(arrived), "median": median, "p95": late}
    return {"unit": _unit(dataset), "classes": classes}


def delay_warnings(dataset: Dataset) -> Iterator[str]:
    if dataset.arrival_times is None:
        return
    arrived = {name: delays[np.isfinite(delays)] for name, delays in _delays_by_class(dataset).items()}
    compared = {name: delays for name, delays in arrived.items() if len(delays) >= _FEWEST_LABELS}
    if len(compared) < 2:
        return
    medians = {name: float(np.median(delays)) for name, delays in compared.items()}
    first, last = min(medians, key=medians.__getitem__), max(medians, key=medians.__getitem__)
    # The two were picked from all pairs of classes, so each further pair raises the bar.
    bar = math.sqrt(_SURE**2 + 2 * math.log(math.comb(len(compared), 2)))
    if medians[first] < _SOONER * medians[last] and _lead(compared[first], compared[last]) > bar:
        unit = _unit(dataset)
        yield (
            f"The labels of {first!r} come first: after a median of {delay_text(medians[first], unit)}, against "
            f"{delay_text(medians[last], unit)} for {last!r}. So the newest labels overstate the share of {first!r}. "
            f"Compare the labelling `given` with `given+mature:{_maturity(dataset, last)}`, which holds every label "
            "back until its row is that old."
        )


def delay_text(delay: float, unit: str) -> str:
    if unit != "seconds":
        return f"{delay:,.1f}".removesuffix(".0") + " rows" * (unit == "rows") if delay >= 1 else f"{delay:.2g}"
    suffix, seconds = _largest_unit(delay)
    return f"{delay / seconds:.1f}{suffix}"


def _unit(dataset: Dataset) -> str:
    return "rows" if dataset.times is None else "seconds" if dataset.dated else "time"


def _largest_unit(delay: float) -> tuple[str, int]:
    return next((unit for unit in _UNITS if delay >= unit[1]), _UNITS[-1])


def _delays_by_class(dataset: Dataset) -> dict[str, Array]:
    times = np.arange(len(dataset.order)) if dataset.times is None else dataset.times
    delays = np.asarray(dataset.arrival_times) - times
    return {name: delays[dataset.labels.codes == code] for code, name in enumerate(dataset.labels.names)}


def _lead(sooner: Array, later: Array) -> float:
    """In standard errors, how much more often than chance a delay of `sooner` is below one of `later`."""
    later, n, m = np.sort(later), len(sooner), len(later)
    above = m - (np.searchsorted(later, sooner, side="left") + np.searchsorted(later, sooner, side="right")) / 2
    return float((above.mean() / m - 0.5) / math.sqrt((n + m + 1) / (12 * n * m)))


def _maturity(dataset: Dataset, slowest: str) -> str:
    """The age by which 95% of the slowest class's labels have come: a duration where there are dates, else rows."""
    rows = (dataset.labels.codes == dataset.labels.names.index(slowest)) & np.isfinite(
        np.asarray(dataset.arrival_times)
    )
    if not dataset.dated:
        delays = np.asarray(dataset.arrival) - np.argsort(dataset.order)
        return str(max(math.ceil(np.percentile(delays[rows], 95)), 1))
    delay = float(np.percentile((np.asarray(dataset.arrival_times) - np.asarray(dataset.times))[rows], 95))
    suffix, seconds = _largest_unit(delay)
    return f"{math.ceil(delay / seconds)}{suffix}"
