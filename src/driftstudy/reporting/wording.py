"""Numbers, groups and lists in words, the same in every table, figure and verdict."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from driftstudy.metrics.base import Metric
from driftstudy.reporting.results import Results
from driftstudy.study.schema.outputs import Selection

NOTHING = "–"
_DECIMALS = {"%": 1, "s": 3, "rows": 0, "bytes": 0, "labels": 0}


def number(value: float, metric: Metric, finer: bool = False, signed: bool = False, like: float = 0) -> str:
    """A metric without a unit may have any size, so it gets three significant digits, or the decimals of `like`."""
    if math.isnan(value):
        return NOTHING
    decimals = _DECIMALS.get(metric.unit)
    if decimals is None:
        size = abs(like or value)
        decimals = min(max(2 - math.floor(math.log10(size)), 0), 9) if size else 0
    elif metric.unit == "%":
        decimals += finer
    return f"{value:{'+' * signed}z,.{decimals}f}"


def heading(metric: Metric) -> str:
    """Its title as a caption or an axis begins, with its unit unless the title has it."""
    unit = metric.unit and metric.unit != "s" and metric.unit not in metric.title.split()
    return capitalised(metric.title) + f" ({metric.unit})" * bool(unit)


def directed(metric: Metric) -> str:
    return metric.title + " (lower is better)" * (not metric.higher_is_better)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listing(items: Iterable[str], most: int = 6) -> str:
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def group_name(column: str, value: Any) -> str:
    """As ranks.csv and published ranks have it."""
    if column == "label_share":
        return f"{100 * value:g}%"
    return f"delay {value:g}" if column == "delay" else str(value)


def group_title(results: Results, column: str, name: str) -> str:
    if column == "labels":
        return results.labels_title(name)
    return results.stream_title(name) if column == "stream" else name


def scope(results: Results, selection: Selection) -> str:
    """Its `where` in words, to follow a caption's subject."""
    parts = [
        f"{column.replace('_', ' ')}: {', '.join(group_title(results, column, group_name(column, v)) for v in values)}"
        for column, values in selection.where.items()
    ]
    return f" ({'; '.join(parts)})" if parts else ""


def settings_text(params: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}" for name, value in params.items()
    )
