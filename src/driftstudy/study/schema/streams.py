"""An entry of `streams`, with the keys that say how to read a user's own data."""

import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from driftstudy.base.validation import validated
from driftstudy.streams.catalogue import CATALOGUE, Entry, find_entry, require_entry
from driftstudy.streams.generators.base import Generator
from driftstudy.streams.generators.registry import GENERATORS, build, generator_class, is_imported
from driftstudy.streams.io.files import is_pattern, stream_name
from driftstudy.streams.loading import COMMON_KEYS, SHARED_KEYS, own_keys
from driftstudy.study.schema.common import Batch, Count, Keys, Name, listed


def _paths_as_text(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_paths_as_text(entry) for entry in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _spellings(value: Any) -> Any:
    return {column: listed(own) for column, own in value.items()} if isinstance(value, dict) else listed(value)


def _as_written(value: Any) -> Any:
    """A class may be called True, which is then no longer text."""
    return str(value) if isinstance(value, bool) else value


def _cost(value: Any) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and 0 <= value < float("inf")) and not (isinstance(value, str) and value):
        raise ValueError(f"write a number, at least 0, or a column's name, not {value!r:.60}")
    return value


def _last_row(value: Any) -> Any:
    if value != "end" and not (isinstance(value, int | float) and 0 < value < float("inf")):
        raise ValueError(f"write a row number, a share of the rows below 1, or end, not {value!r:.60}")
    return value


Label = Annotated[str, BeforeValidator(_as_written), Field(min_length=1)]
Cost = Annotated[float | str, BeforeValidator(_cost)]
Columns = Annotated[list[int | str], BeforeValidator(listed)]
PathText = Annotated[str, Field(min_length=1)]
Paths = Annotated[PathText | Annotated[list[PathText], Field(min_length=1)], BeforeValidator(_paths_as_text)]


class Otherwise(Keys):
    label: Label
    after: Batch


class Costs(Keys):
    miss: Cost
    false_alarm: Cost


class ReadingKeys(Keys):
    file: Paths | None = None
    label_file: Paths | None = None
    label_key: Name | None = None
    target: int | str | None = None
    header: bool | None = None
    index: int | Name | None = None
    classes: Annotated[list[Label], Field(min_length=2)] | None = None
    otherwise: Otherwise | None = None
    logged: Annotated[list[Name], BeforeValidator(listed)] | None = None
    time: int | str | Annotated[list[int | str], Field(min_length=2, max_length=2)] | None = None
    time_format: str | None = None
    arrival: int | str | None = None
    ignore: Columns | None = None
    nominal: Columns | None = None
    missing: Annotated[list[str] | dict[str, list[str]], BeforeValidator(_spellings)] | None = None
    delimiter: Name | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    skip: Annotated[int, Field(ge=0)] | None = None
    sheet: str | None = None
    one_hot_limit: Annotated[int, Field(ge=0)] | None = None


KEYS_OF_KIND = {
    "catalogue": ("day_starts",),
    "file": tuple(key for key in ReadingKeys.model_fields if key != "file"),
    "generator": (),
    "clusters": (),
}


class StreamEntry(ReadingKeys):
    """Keys that are not declared here belong to the stream's generator, which checks them."""

    model_config = ConfigDict(extra="allow")

    name: Name
    title: Name | None = None
    latex_title: Name | None = None
    group: str = ""

    batch: Batch | None = None
    score_from: Annotated[float, Field(ge=0)] | None = None
    score_until: Annotated[float | Literal["end"], BeforeValidator(_last_row)] | None = None
    positive: Label | None = None
    costs: Costs | None = None
    scaling: Literal["standard", "robust", "range", "none"] | None = None
    rows: Count | None = None
    drifts: Annotated[list[Count], BeforeValidator(listed)] | None = None
    detect_within: Count | None = None

    catalogue: Name | None = None
    day_starts: Annotated[int, Field(ge=0, le=23)] | None = None
    generator: str | None = None
    clusters: list[Any] | None = None

    @property
    def kind(self) -> str:
        return next(kind for kind in KEYS_OF_KIND if getattr(self, kind) is not None)

    def catalogue_entry(self) -> Entry | None:
        return CATALOGUE[self.catalogue] if self.catalogue else None

    def recipe(self, study_batch: int | str | None = None) -> dict[str, Any]:
        """What `load_stream` needs, with paths as they were written."""
        given = {self.kind, *self._kind_keys(), *COMMON_KEYS, *self._generator_keys()} - {"catalogue"}
        recipe = self.model_dump(mode="json", include=given, exclude_none=True)
        if self.clusters is not None:
            # Only the stream's own batch sizes its steps: the study's must not change the rows.
            step = {"rows_per_step": self.batch} if isinstance(self.batch, int) else {}
            recipe = {"generator": "clusters", **step, **recipe}
        recipe = ({"batch": study_batch} if study_batch else {}) | recipe
        if known := self.catalogue_entry():
            files = {"files": [asdict(file) for file in known.chosen_files()]} if known.files else {}
            return known.recipe | files | recipe
        return recipe

    def built_generator(self) -> Generator | None:
        recipe = self.recipe()
        return build(recipe["generator"], own_keys(recipe)) if "generator" in recipe else None

    def _kind_keys(self) -> tuple[str, ...]:
        return known.options if (known := self.catalogue_entry()) else KEYS_OF_KIND[self.kind]

    def _generator_keys(self) -> dict[str, Any]:
        return self.model_extra or {}

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, entry: Any) -> Any:
        if isinstance(entry, str):
            entry = {_key_for(entry): entry}
        if not isinstance(entry, dict):
            return entry
        entry = {key: value for key, value in entry.items() if value is not None or key in cls.model_fields}
        if "name" in entry and all(entry.get(kind) is None for kind in KEYS_OF_KIND):
            name = require_entry(str(entry["name"])).name
            return entry | {"name": name, "catalogue": name}
        if "name" not in entry and (source := entry.get("file") or entry.get("catalogue")):
            return entry | {"name": stream_name(source)}
        if "name" not in entry and entry.get("generator"):
            return entry | {"name": str(entry["generator"]).rpartition(":")[2]}
        return entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.generator is not None and not is_imported(self.generator):
            self.generator = self.generator.lower()
        if self.generator == "clusters" and self.clusters is not None:
            self.generator = None
        if sum(getattr(self, kind) is not None for kind in KEYS_OF_KIND) != 1:
            raise ValueError(f"give exactly one of {', '.join(KEYS_OF_KIND)}")
        if self.catalogue:
            self.catalogue = require_entry(self.catalogue).name
        for kind, keys in KEYS_OF_KIND.items():
            stray = [key for key in keys if getattr(self, key) is not None and key not in self._kind_keys()]
            if stray:
                places = [entry.name for entry in CATALOGUE.values() if stray[0] in entry.options]
                if kind != "catalogue":
                    places.insert(0, f"a stream with `{kind}`")
                raise ValueError(f"{stray[0]} applies only to {' or '.join(places)}")
        self._check_generator_keys()
        return self

    def _check_generator_keys(self) -> None:
        name, given = self.recipe().get("generator"), self._generator_keys()
        for key in given.keys() - (generator_class(name).model_fields if name else set()):
            if users := [other for other in GENERATORS if key in generator_class(other).model_fields]:
                raise ValueError(f"{key} applies only to a stream with the `generator` {' or '.join(users)}")
        if generator := self.built_generator():
            generator.check_size()
            for key, value in generator.model_dump(mode="json", include={"clusters", *given}).items():
                setattr(self, key, value)
        else:
            Keys.model_validate(given)  # Which knows no key, and so reports each as unknown.


def reading_keys(caller: str, options: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Checks the options for data that are at hand, and parts those for reading from those that any stream has."""
    entry = validated(StreamEntry, {"name": "data", "file": "data", **options}, caller)
    keys = entry.model_dump(exclude_none=True, exclude={"name", "title", "latex_title", "group", "file"})
    common = {key: keys[key] for key in COMMON_KEYS if key in keys}
    return {key: value for key, value in keys.items() if key not in common or key in SHARED_KEYS}, common


def _key_for(text: str) -> str:
    """What a stream that is written as one word is."""
    if find_entry(text):
        return "name"
    if os.path.exists(text):  # noqa: PTH110 (Path.exists raises on an overlong name)
        return "file"
    if re.fullmatch(r"(.+\.py|[\w.]+):\w+", text):
        return "generator"
    return "file" if Path(text).suffix or os.sep in text or is_pattern(text) else "name"
