"""The keys that say what to run: methods, tuning, sweeps and extra runs."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, TypeAdapter, ValidationInfo, field_validator, model_validator

from driftstudy.base.validation import Count, Keys, Name, Names, listed
from driftstudy.study.schema.common import Batch, Decide, Labels

Params = dict[str, JsonValue]
Values = Annotated[list[JsonValue], Field(min_length=1)]
_RESOURCES_SET_OTHERWISE = {
    "mem": "mem_mb",
    "mem_mib": "mem_mb",
    "runtime": "the method's `minutes`",
    "cpus_per_task": "the method's `threads`",
}


class Law(Keys):
    """How to draw one parameter."""

    uniform: tuple[float, float] | None = None
    log_uniform: tuple[Annotated[float, Field(gt=0)], float] | None = None
    integer: tuple[int, int] | None = None
    exponential: Annotated[float, Field(gt=0)] | None = None
    choice: Values | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"give exactly one of {', '.join(type(self).model_fields)}")
        limits = self.uniform or self.log_uniform or self.integer
        if limits and limits[0] > limits[1]:
            raise ValueError("write the lower limit first")
        return self


class Tuning(Keys):
    trials: Count = 30
    oracle: bool = False
    metric: Name | None = None


class StreamOverride(Keys):
    params: Params = {}
    labels: Labels | None = None
    batch: Batch | None = None


class MethodEntry(Keys):
    name: Name
    method: Name
    title: Name | None = None
    latex_title: Name | None = None
    params: Params = {}
    tune: dict[str, Law] = {}
    tune_params: Params = {}
    files: Annotated[list[str], BeforeValidator(listed)] = []
    decide: Decide = "own"
    streams: Names | None = None
    labels: Labels | None = None
    batch: Batch | None = None
    replicates: Count | None = None
    per_stream: dict[str, StreamOverride] = {}
    ranked: bool = True
    archived: bool = False
    minutes: Count = 30
    threads: Count = 1
    resources: dict[Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")], int | str] = {}
    conda: Annotated[str, Field(min_length=1)] | None = None

    @field_validator("resources")
    @classmethod
    def _check_resources(cls, resources: dict[str, int | str]) -> dict[str, int | str]:
        for name, instead in _RESOURCES_SET_OTHERWISE.items():
            if name in resources:
                raise ValueError(f"in place of {name}, give {instead}")
        mem_mb = resources.get("mem_mb", 1)
        if not isinstance(mem_mb, int) or mem_mb < 1:
            raise ValueError(f"mem_mb must be a number of megabytes, not {mem_mb!r}")
        return resources

    @field_validator("conda")
    @classmethod
    def _check_conda(cls, conda: str | None) -> str | None:
        if conda and not conda.endswith((".yaml", ".yml")):
            raise ValueError("name the environment's .yaml file, by which a change to it is noticed")
        return conda

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, entry: Any) -> Any:
        if isinstance(entry, str):
            entry = {"method": entry}
        method = entry.get("method", entry.get("name")) if isinstance(entry, dict) else None
        if method:
            return {"name": str(method).rpartition(":")[2], "method": method} | entry
        return entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        fixed = set(self.params).union(self.tune_params, *(override.params for override in self.per_stream.values()))
        if both := fixed & set(self.tune):
            raise ValueError(f"{min(both)} is both fixed and tuned; remove one")
        return self


class Sweep(Keys):
    name: Name
    method: Name
    parameter: Name
    values: Values | None = None
    per_stream: dict[str, Values] = {}
    params: Params = {}
    streams: Names | None = None
    labels: Labels | None = None
    replicates: Count | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.values and not self.per_stream:
            raise ValueError("give values, or per_stream values")
        return self

    @field_validator("values", "per_stream")
    @classmethod
    def _check_rules(cls, values: Any, earlier: ValidationInfo) -> Any:
        if earlier.data.get("parameter") != "decide" or values is None:
            return values
        return TypeAdapter(dict[str, list[Decide]] if isinstance(values, dict) else list[Decide]).validate_python(
            values
        )


class ExtraRun(Keys):
    labels: Labels
    streams: Names | None = None
    methods: Names | None = None
    replicates: Count | None = None
