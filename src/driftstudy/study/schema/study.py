"""The whole study file, and the checks that span its parts."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator, model_validator

from driftstudy.base.errors import UserError, unknown
from driftstudy.evaluation.settings import FADING
from driftstudy.study.schema.common import Count, Keys, Labels, Name, Names, listed, require_unique
from driftstudy.study.schema.methods import ExtraRun, MethodEntry, Sweep, Tuning
from driftstudy.study.schema.outputs import Claim, FigureEntry, Published, Ranking, TableEntry
from driftstudy.study.schema.streams import StreamEntry

Model = TypeVar("Model", bound=BaseModel)


class Study(Keys):
    version: Literal[1] = 1
    name: Name
    title: Name | None = None
    notes: Annotated[list[str], BeforeValidator(listed)] = []
    seed: int = 1
    replicates: Annotated[int, Field(ge=1, le=1000)] = 1
    fading: Annotated[float, Field(gt=0, le=1)] = FADING
    streams: Annotated[list[StreamEntry], BeforeValidator(listed), Field(min_length=1)]
    omit_unavailable: Names | None = None
    labels: Labels = ["given"]
    delays: Annotated[list[Annotated[int, Field(ge=0)]], BeforeValidator(listed), Field(min_length=1)] = [0]
    batch: Count | None = None
    methods: Annotated[list[MethodEntry], BeforeValidator(listed), Field(min_length=1)]
    tuning: Tuning = Tuning()
    sweeps: list[Sweep] = []
    extra_runs: list[ExtraRun] = []
    ranking: Ranking = Ranking()
    tables: list[TableEntry] | None = None
    figures: list[FigureEntry] | None = None
    published: Published | None = None
    claims: list[Claim] = []
    from_archive: bool = False

    @field_validator("name")
    @classmethod
    def _names_a_folder(cls, name: str) -> str:
        if name.casefold() == "archive" or not re.fullmatch(r"\w[\w .+-]*", name) or len(name.encode()) > 200:
            raise ValueError(
                "it names a folder in results/, so use letters, digits, spaces and . + - _, and not 'archive'; "
                "any other text can go in `title`"
            )
        return name

    @model_validator(mode="after")
    def _check(self) -> Self:
        named: dict[str, Any] = {
            "stream": self.streams,
            "method": self.methods,
            "sweep": self.sweeps,
            "ranking set": self.ranking.sets,
            "table": self.tables or [],
            "figure": self.figures or [],
        }
        known = {what: [entry.name for entry in entries] for what, entries in named.items()}
        for what, names in known.items():
            require_unique(what, names)
        require_unique("labelling", self.labellings())
        for what, name in self._references():
            if name not in known[what]:
                raise unknown(f"{what} of this study:", name, known[what])
        parts: list[Any] = [*self.methods, *self.sweeps, *self.extra_runs]
        if any((part.replicates or 0) > self.replicates for part in parts):
            raise ValueError(
                f"no method, sweep or extra run can have more replicates than the study's {self.replicates}"
            )
        for table in self.tables or []:
            if table.kind == "ranks" and table.metric not in (None, *self.ranking.metrics):
                raise ValueError(f"the table {table.name} ranks {table.metric}; add that to ranking.metrics")
        return self

    def labellings(self) -> list[str]:
        """`labels`, each under every one of `delays`."""
        if self.delays != [0] and any("+delay" in spec for spec in self.labels):
            raise ValueError("give delays in `delays` or in the labellings, not in both")
        return [f"{spec}+delay:{delay}" if delay else spec for spec in self.labels for delay in self.delays]

    def _references(self) -> Iterator[tuple[str, str]]:
        """Every name of a stream, method, sweep or ranking set that another part of the file uses."""
        limits = self.published.limits if self.published else []
        outputs: list[Any] = [*(self.tables or []), *(self.figures or []), *self.ranking.sets, *limits, *self.claims]
        for part in [*self.methods, *self.sweeps, *self.extra_runs, *outputs]:
            keys = part.model_dump()
            other = "sweep" if keys.get("test") == "less_sensitive" else "method"
            uses: dict[str, Iterable[Any]] = {
                "stream": [keys.get("stream"), *(keys.get("streams") or []), *keys.get("per_stream", [])],
                "method": [None if isinstance(part, MethodEntry) else keys.get("method"), *(keys.get("methods") or [])],
                "sweep": [keys.get("sweep"), *(keys.get("sweeps") or [])],
                "ranking set": [keys.get("set")],
            }
            yield from ((what, name) for what, names in uses.items() for name in names if name is not None)
            yield from ((other, name) for name in [keys.get("other")] if name is not None)
        yield from (("stream", name) for name in self.omit_unavailable or [])


def validated(model: type[Model], keys: Any, source: str) -> Model:
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        problems = [_explain(problem) for problem in error.errors()[:8]]
        raise UserError(f"{source}: " + "\n  ".join(dict.fromkeys(problems))) from None


def parse_yaml(text: str | bytes) -> Any:
    return yaml.load(text, _StrictLoader)


def read_keys(path: Path, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A file's keys, laid over those of the file that it `extends`."""
    try:
        keys = parse_yaml(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read the study file {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(keys, dict):
        raise UserError(
            f"{path} must hold keys such as name, streams and methods. `driftstudy init` writes an example."
        )
    if "extends" not in keys:
        return keys
    base = (path.parent / str(keys.pop("extends"))).resolve()
    if base.parent != path.parent.resolve() or base in extended_by:
        raise UserError(f"{path} must extend another file in its own folder, and not in a circle.")
    return dict(merged(read_keys(base, (*extended_by, base)), keys))


def merged(base: Any, layer: Any) -> Any:
    """Mappings merge key by key; anything else, lists included, is replaced."""
    if not (isinstance(base, dict) and isinstance(layer, Mapping)):
        return layer
    return base | {key: merged(base.get(key), value) for key, value in layer.items()}


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, which YAML lets replace the first, and reads 1e-3 as a number."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        names = [key.value for key, _ in node.value]
        for index, (key, _) in enumerate(node.value):
            if key.value in names[:index] and key.value != "<<":
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is repeated", problem_mark=key.start_mark)
        return super().construct_mapping(node, deep)


_StrictLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^-?\d+\.?\d*[eE][-+]?\d+$"), "-0123456789")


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
