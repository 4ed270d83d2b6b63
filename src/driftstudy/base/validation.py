"""The building blocks of every part of a study file."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from driftstudy.base.errors import UserError

Model = TypeVar("Model", bound=BaseModel)


class Keys(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


def listed(value: Any) -> Any:
    """One item stands for a list of one."""
    return value if isinstance(value, list | tuple) else [value]


Name = Annotated[str, Field(min_length=1, max_length=200)]
Names = Annotated[list[Name], BeforeValidator(listed), Field(min_length=1)]
Count = Annotated[int, Field(ge=1)]


def validated(model: type[Model], keys: Any, source: str) -> Model:
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        problems = [_explain(problem) for problem in error.errors()[:8]]
        raise UserError(f"{source}: " + "\n  ".join(dict.fromkeys(problems))) from None


def _explain(problem: Mapping[str, Any]) -> str:
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]).lstrip(".")
    if problem["type"] == "extra_forbidden":
        return f"unknown key `{place}`; correct or remove it (config/README.md lists the keys)."
    if problem["type"] == "missing":
        return f"the key `{place}` is missing; add it."
    message = problem["msg"].removeprefix("Value error, ").rstrip(".")
    if problem["type"] != "value_error":
        message += f", not {problem['input']!r:.60}"
    return (f"`{place}`: {message}" if place else message) + ("" if message.endswith("?") else ".")
