"""What several parts of a study file share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, ValidationError, model_validator

from driftstudy.base.durations import is_duration, seconds_of
from driftstudy.base.user_code import locate
from driftstudy.base.validation import Count, Keys, Name, Names, listed
from driftstudy.metrics.base import Metric as Described
from driftstudy.metrics.custom import own_metric
from driftstudy.metrics.registry import find_metric
from driftstudy.streams.labelling import Labelling

__all__ = ["Count", "Keys", "Name", "Names", "listed"]


def require_unique(what: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name.casefold() in seen:
            raise ValueError(f"the {what} {name!r} is listed twice; remove one, or give each its own name")
        seen.add(name.casefold())


def _check_labels(specs: list[str]) -> list[str]:
    parsed = [Labelling.parse(spec) for spec in specs]
    require_unique("labelling", (specs[parsed.index(labelling)] for labelling in parsed))
    return specs


def _number(kind: type, value: Any) -> Any:
    try:
        return TypeAdapter(kind).validate_python(value)
    except ValidationError:
        return None


def _span(least: int) -> BeforeValidator:
    """One message, where a plain union would give one for each of its members."""

    def check(value: Any) -> Any:
        if is_duration(value) and seconds_of(value) > 0:
            return value
        if (rows := _number(int, value)) is None or rows < least:
            raise ValueError(f"write a number of rows, at least {least}, or a duration such as 7d, not {value!r:.60}")
        return rows

    return BeforeValidator(check)


def _check_rule(value: Any) -> Any:
    if value in ("own", "balanced", "cost"):
        return value
    is_alerts = isinstance(value, str) and value.startswith("alerts:")
    number = _number(float, value.removeprefix("alerts:") if is_alerts else value)
    if number is None or not 0 < number < 1:
        raise ValueError(
            "write own, balanced, cost, alerts:SHARE or a threshold, with a share or threshold above 0 and below 1, "
            f"not {value!r:.60}"
        )
    return f"alerts:{number}" if is_alerts else number


class OwnMetric(Keys):
    function: str
    higher_is_better: bool
    name: Name | None = None
    title: Name | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.name = self.metric().name
        return self

    def metric(self, folder: Path | None = None) -> Described:
        """To compute it, give the `folder` that its file's path is relative to."""
        function = self.function if folder is None else locate(self.function, folder)
        return own_metric(function, self.higher_is_better, self.name, self.title)


Labels = Annotated[Names, AfterValidator(_check_labels)]
Delay = Annotated[int | str, _span(least=0)]
Batch = Annotated[int | str, _span(least=1)]
Decide = Annotated[str | float, BeforeValidator(_check_rule)]
Metric = Annotated[str, AfterValidator(lambda name: find_metric(name).name)]
