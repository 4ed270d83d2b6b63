"""A report on a user's data, and what in them would make scores look better than they are."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.streams.io.history import History
from driftstudy.streams.io.table import ONE_HOT_LIMIT
from driftstudy.streams.io.timeline import MATURE_PERCENT
from driftstudy.streams.stream import Stream

PARTS = 10
GIVES_AWAY = 0.99
_OF_EVERY_CLASS = 0.9
_ROWS_A_VALUE = 5  # With fewer, a column's values are too many to look their labels up.
_CROWDED = 20  # n random whole numbers from a range below n squared over this would almost surely repeat.
_FEWEST_ROWS, _MOST_ROWS = 20, 20_000
_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))
_FEWEST_LABELS = 5
_SOONER = 0.8  # A class comes first if its median delay is at most this share of the others',
_SURE = 3.5  # and Mann and Whitney's statistic is this many standard errors from chance.


def describe(history: History) -> dict[str, Any]:
    """What `inspect` shows. `coverage` is the percentage of rows with a label in each tenth of the stream.

    A category has `levels` names, of which the first thousand are listed.
    """
    stream, columns = history.outline, []
    labelled = stream.y != UNLABELLED
    counts = np.bincount(stream.y[labelled], minlength=len(stream.classes))
    for column in history.columns:
        columns.append({"name": column.name, "type": column.kind, "missing": column.missing})
        if column.levels:
            columns[-1] |= {"categories": list(column.levels.names[:ONE_HOT_LIMIT]), "levels": len(column.levels.names)}
    return {
        "rows": len(stream),
        "features": len(history.features),
        "target": history.schema.target,
        "classes": dict(zip(stream.classes, counts.tolist(), strict=True)),
        "positive": stream.classes[stream.positive] if len(stream.classes) == 2 else None,
        "unlabelled": int((~labelled).sum()),
        "too_young": stream.too_young,
        "missing": sum(column.missing for column, _ in history.features),
        "columns": columns,
        "roles": history.roles,
        "coverage": [100 * float(part.mean()) for part in np.array_split(labelled, min(PARTS, len(stream)))],
        "files": len(stream.checksums),
        "period": _period(stream),
        "delays": _describe_delays(stream),
        "warnings": [*history.notes, *suspicions(history), *_faster_class(stream), *_excess(history)],
    }


def suspicions(history: History) -> Iterator[str]:
    for name in counters(history):
        yield f"The column {name!r} looks like an identifier or a clock. Name it as `index` or `time`, or `ignore` it."
    for name, how in giveaways(history).items():
        yield (
            f"The column {name!r} gives the label away: {how}. "
            "If it is not known before the label is, list it under `ignore`."
        )
    silent = silent_class(history.outline)
    if silent is not None:
        yield (
            f"No label of {silent!r} has an arrival, so no method is ever told one. If no news means {silent!r}, "
            "say after how long, with `otherwise`."
        )


def counters(history: History) -> list[str]:
    """The features that only number the rows."""
    return [c.name for c, values in history.features if c.levels is None and _identifies_rows(values[:_MOST_ROWS])]


def giveaways(history: History) -> dict[str, str]:
    """The other features that say too much of the label to be believed, and how."""
    stream, numbering = history.outline, counters(history)
    labelled = np.flatnonzero(stream.y != UNLABELLED)
    labelled = labelled[:: len(labelled) // _MOST_ROWS + 1]
    present, y = np.unique(stream.y[labelled], return_inverse=True)
    found = {}
    for column, values in history.features if len(y) >= _FEWEST_ROWS and y.any() else ():
        if column.name in numbering:
            continue
        sample = values[history.order[labelled]]
        groups = np.unique(sample, return_inverse=True)[1]
        marked = _marked_class(groups, y)
        if _predicts_labels(sample, groups, y):
            found[column.name] = f"it alone predicts at least {GIVES_AWAY:.0%} of the labels"
        elif marked is not None:
            found[column.name] = f"it departs from its usual value only for {stream.classes[present[marked]]!r}"
    return found


def silent_class(stream: Stream) -> str | None:
    """The one of two classes whose labels never arrive, if nothing is assumed in their place."""
    if stream.arrival_times is None or stream.otherwise or len(stream.classes) != 2:
        return None
    silent = [name for name, delays in delays_by_class(stream).items() if len(delays) and np.isinf(delays).all()]
    return silent[0] if len(silent) == 1 else None


def _excess(history: History) -> Iterator[str]:
    """The report helps to find what to leave out, so a stream that is too large to run still gets one."""
    try:
        history.schema.check_size(len(history.outline))
    except UserError as error:
        yield f"It cannot be run as it is. {error}"


def _period(stream: Stream) -> list[str] | None:
    """The first and last dates, in UTC, so that a day read as a month shows."""
    if stream.times is None or not stream.dated:
        return None
    return [str(end).replace("T", " ") for end in stream.times[[0, -1]].astype("datetime64[s]")]


def _identifies_rows(values: Array) -> bool:
    """Strictly rising or falling, or whole numbers that never repeat although their range is crowded."""
    steps = np.diff(np.sort(values))
    if len(values) < _FEWEST_ROWS or not (steps > 0).all():
        return False
    ordered = abs(np.sign(np.diff(values)).sum()) == len(steps)
    return bool(ordered or ((values == np.round(values)).all() and np.ptp(values) < len(values) ** 2 / _CROWDED))


def _predicts_labels(values: Array, groups: Array, y: Array) -> bool:
    """Whether the commonest label of each value, or of each run of values, gets nearly all of every class right."""
    sizes = np.bincount(y)
    if groups.max() + 1 > len(y) / _ROWS_A_VALUE:  # Cut where the classes would end if they did not mix.
        ranked = np.argsort(np.bincount(y, groups) / sizes)
        groups = np.searchsorted(np.sort(values)[np.cumsum(sizes[ranked]) - 1], values)
    counts = np.bincount(groups * len(sizes) + y, minlength=(groups.max() + 1) * len(sizes))
    right = counts.reshape(-1, len(sizes)).argmax(axis=1)[groups] == y
    return bool(right.mean() >= GIVES_AWAY and (np.bincount(y, right) / sizes).mean() >= _OF_EVERY_CLASS)


def _marked_class(groups: Array, y: Array) -> int | None:
    """The smaller of two classes, if most of its rows and no others have an unusual value, as of a refund."""
    sizes = np.bincount(y)
    unusual, smaller = groups != np.bincount(groups).argmax(), int(sizes.argmin())
    marked = np.sum(y[unusual] == smaller)
    if len(sizes) == 2 and marked >= max(_FEWEST_ROWS, sizes[smaller] / 2, GIVES_AWAY * unusual.sum()):
        return smaller
    return None


# How late each class's labels come.


def delays_by_class(stream: Stream) -> dict[str, Array]:
    """Infinite for a label that never came."""
    delays = np.asarray(stream.arrival_times) - (np.arange(len(stream)) if stream.times is None else stream.times)
    return {name: delays[stream.y == code] for code, name in enumerate(stream.classes)}


def usual_wait(stream: Stream, name: str, most: float = math.inf) -> tuple[int | str, float]:
    """The age by which nearly all of a class's labels have come, and the share that have.

    It is a duration where there are dates, else rows, and at `most` that share of the stream's length.
    """
    rows = (stream.y == stream.classes.index(name)) & np.isfinite(np.asarray(stream.arrival_times))
    times = np.asarray(stream.times) if stream.dated else np.arange(len(stream))
    delays = (np.asarray(stream.arrival_times if stream.dated else stream.arrival) - times)[rows]
    delay = min(float(np.percentile(delays, MATURE_PERCENT)), most * float(np.ptp(times)))
    suffix, size = _largest_unit(delay) if stream.dated else ("", 1)
    count = max(math.ceil(delay / size), 1)
    return f"{count}{suffix}" if stream.dated else count, float(np.mean(delays <= count * size))


def delay_text(delay: float, unit: str) -> str:
    """
    >>> delay_text(129_600, "seconds"), delay_text(1500, "rows")
    ('1.5d', '1,500 rows')
    """
    if unit == "seconds":
        suffix, seconds = _largest_unit(delay)
        return f"{delay / seconds:.1f}{suffix}"
    if delay < 1:
        return f"{delay:.2g}"
    number = f"{delay:,.1f}".removesuffix(".0")
    return f"{number} rows" if unit == "rows" else number


def _describe_delays(stream: Stream) -> dict[str, Any] | None:
    """For each class, the labels that arrived and that never did, and the median and 95th percentile of the delay."""
    if stream.arrival_times is None:
        return None
    classes = {}
    for name, delays in delays_by_class(stream).items():
        arrived = delays[np.isfinite(delays)]
        median, late = np.percentile(arrived, [50, MATURE_PERCENT]).tolist() if len(arrived) else (None, None)
        classes[name] = {"arrived": len(arrived), "never": len(delays) - len(arrived), "median": median, "p95": late}
    return {"unit": _unit(stream), "classes": classes}


def _faster_class(stream: Stream) -> Iterator[str]:
    if stream.arrival_times is None:
        return
    arrived = {name: delays[np.isfinite(delays)] for name, delays in delays_by_class(stream).items()}
    compared = {name: delays for name, delays in arrived.items() if len(delays) >= _FEWEST_LABELS}
    if len(compared) < 2:
        return
    medians = {name: float(np.median(delays)) for name, delays in compared.items()}
    first, last = min(medians, key=medians.__getitem__), max(medians, key=medians.__getitem__)
    # The two were picked from all pairs of classes, so each further pair raises the bar.
    bar = math.sqrt(_SURE**2 + 2 * math.log(math.comb(len(compared), 2)))
    if medians[first] < _SOONER * medians[last] and _lead(compared[first], compared[last]) > bar:
        unit = _unit(stream)
        yield (
            f"The labels of {first!r} come first: after a median of {delay_text(medians[first], unit)}, against "
            f"{delay_text(medians[last], unit)} for {last!r}. So the newest labels overstate the share of {first!r}. "
            f"Compare the labelling `given` with `given+mature:{usual_wait(stream, last)[0]}`, which holds every label "
            "back until its row is that old."
        )


def _unit(stream: Stream) -> str:
    if stream.times is None:
        return "rows"
    return "seconds" if stream.dated else "time"


def _largest_unit(delay: float) -> tuple[str, int]:
    return next((unit for unit in _UNITS if delay >= unit[1]), _UNITS[-1])


def _lead(sooner: Array, later: Array) -> float:
    """In standard errors, how much more often than chance a delay of `sooner` is below one of `later`."""
    later, n, m = np.sort(later), len(sooner), len(later)
    above = m - (np.searchsorted(later, sooner, side="left") + np.searchsorted(later, sooner, side="right")) / 2
    return float((above.mean() / m - 0.5) / math.sqrt((n + m + 1) / (12 * n * m)))
