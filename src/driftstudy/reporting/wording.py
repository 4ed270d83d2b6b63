"""Numbers, groups and lists in words, the same in every table, figure and verdict."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from driftstudy.metrics.base import Metric
from driftstudy.ranking.blocks import count_of
from driftstudy.ranking.paired import Difference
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
    elif metric.unit == "%" and finer:
        decimals += 1
    sign = "+" if signed else ""
    return f"{value:{sign}z,.{decimals}f}"


def heading(metric: Metric) -> str:
    """Its title as a caption or an axis begins, with its unit unless the title has it."""
    if metric.unit in ("", "s", *metric.title.split()):
        return capitalised(metric.title)
    return f"{capitalised(metric.title)} ({metric.unit})"


def directed(metric: Metric) -> str:
    return metric.title if metric.higher_is_better else f"{metric.title} (lower is better)"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listing(items: Iterable[str], most: int = 6) -> str:
    """The items in a sentence, each once.

    >>> listing("abc"), listing("abcd", most=3)
    ('a, b and c', 'a, b and 2 more')
    """
    names = list(dict.fromkeys(items))
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def level(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}%"


def interval(difference: Difference, metric: Metric) -> str:
    if not difference.test:
        return NOTHING
    ends = (difference.low, difference.high)
    return " to ".join(number(end, metric, finer=True, signed=True, like=difference.mean) for end in ends)


def support(difference: Difference, metric: Metric, alpha: float) -> str:
    """Such as `95% interval +0.31 to +2.09, p = 0.016; better in 7 of 8 streams`."""
    parts = []
    if difference.test:
        parts.append(f"{level(alpha)} interval {interval(difference, metric)}, {p_text(difference.p)}")
    if difference.pairs > 1:
        ties = f" and equal in {difference.ties}" if difference.ties else ""
        parts.append(f"better in {difference.wins}{ties} of {count_of(difference.pairs, difference.unit)}")
    return "; ".join(parts) or "not tested"


def rule_notes(results: Results, methods: Iterable[str], metric: Metric) -> list[str]:
    """How these methods' probabilities became classes, if the metric depends on that."""
    if not metric.of_decisions:
        return []
    chosen, by_rule = set(methods), defaultdict(list)
    for method in results.ran.methods:
        if method.name in chosen and method.decide != "own":
            by_rule[method.decide].append(results.method_title(method.name))
    rules = [f"{rule_text(rule)} for {listing(titles, most=len(titles))}" for rule, titles in by_rule.items()]
    if sum(map(len, by_rule.values())) < len(chosen):
        rules.append("the method's own answer for the rest" if rules else "each method's own answer")
    return [f"Decision rule: {'; '.join(rules)}."] if rules else []


def rule_text(rule: str | float) -> str:
    """A value of `decide` in words.

    >>> rule_text("alerts:0.01"), rule_text(0.2)
    ('flagging about 1% of rows', 'a threshold of 0.2')
    """
    if not isinstance(rule, str):
        return f"a threshold of {rule:g}"
    if rule.startswith("alerts:"):
        return f"flagging about {100 * float(rule.removeprefix('alerts:')):g}% of rows"
    return {"balanced": "balancing the classes", "cost": "the least expected cost"}.get(rule, "its own answer")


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
