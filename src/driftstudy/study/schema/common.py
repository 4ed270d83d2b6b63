"""What all parts of a study file share."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from driftstudy.streams.labelling import Labelling


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


def listed(value: Any) -> Any:
    """One item stands for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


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


Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], BeforeValidator(listed), Field(min_length=1)]
Labels = Annotated[Names, AfterValidator(_check_labels)]
Count = Annotated[int, Field(ge=1)]
Metric = Literal["prequential_accuracy", "accuracy", "f_score", "precision", "recall", "kappa", "seconds"]
Column = Literal["stream", "labels", "family", "drift", "group", "labelling", "label_share", "delay"]
Where = dict[Column, Annotated[list[str | float], BeforeValidator(listed)]]
