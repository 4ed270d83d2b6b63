"""Reading study files, and saying what is wrong with one."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from driftstudy.base.errors import UserError

MOST_BYTES, MOST_VALUES, DEEPEST = 1_000_000, 100_000, 40


def layered_keys(files: Sequence[Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for layer in [*(read_keys(Path(file)) for file in files), _typed(overrides)]:
        keys = merged(keys, layer)
    return {"name": Path(files[0]).stem} | keys


def parse_yaml(text: str | bytes) -> Any:
    return yaml.load(text, _StrictLoader)


def read_keys(path: Path, extended_by: tuple[Path, ...] = ()) -> dict[str, Any]:
    """A file's keys, laid over those of the file that it `extends`."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise UserError(f"{path} is larger than a study file may be ({MOST_BYTES:,} bytes). Is it a data file?")
        keys = parse_yaml(path.read_bytes())
    except OSError as error:
        raise UserError(f"Cannot read the study file {path}: {error.strerror}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise UserError(f"{path}{line} is not valid YAML: {error.problem}{advice}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {str(error).splitlines()[0]}. Save it as UTF-8.") from None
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
    """Mappings merge key by key; anything else, lists included, is replaced.

    >>> merged({"tuning": {"trials": 9}, "labels": ["given"]}, {"tuning": {"oracle": True}, "labels": ["initial"]})
    {'tuning': {'trials': 9, 'oracle': True}, 'labels': ['initial']}
    """
    if not (isinstance(base, dict) and isinstance(layer, Mapping)):
        return layer
    return base | {key: merged(base.get(key), value) for key, value in layer.items()}


def _typed(value: Any) -> Any:
    """Snakemake gives nested --config values as text."""
    if isinstance(value, Mapping):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if isinstance(value, str) and re.fullmatch(r"-?\w[\w.-]*", value):
        parsed = parse_yaml(value)
        if isinstance(parsed, int | float):
            return parsed
    return value


class _StrictLoader(yaml.SafeLoader):
    """Refuses a repeated key, which YAML lets replace the first, and a document that aliases or nesting blow up."""

    def __init__(self, stream: str | bytes) -> None:
        super().__init__(stream)
        self._depth = self._values = 0
        self._values_in: dict[Any, int] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        mark, before, is_alias = self.peek_event().start_mark, self._values, self.check_event(yaml.AliasEvent)
        if self._depth == DEEPEST:
            raise yaml.MarkedYAMLError(problem=f"it is nested more than {DEEPEST} deep", problem_mark=mark)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        # An alias of a node that is not yet complete holds itself, without end.
        self._values += self._values_in.get(node, MOST_VALUES) if is_alias else 1
        self._values_in.setdefault(node, self._values - before)
        if self._values > MOST_VALUES:
            problem = f"with its aliases written out, it holds more than {MOST_VALUES:,} values"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            name = str(key.value)
            if name in seen and name != "<<":
                raise yaml.MarkedYAMLError(problem=f"the key {name!r} is repeated", problem_mark=key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except ValueError as error:  # Such as a date that does not exist.
            problem = f"{node.value!r:.60} cannot be read ({error}); put text in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None


# YAML 1.1 would read 1e-3 as text.
_StrictLoader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"^-?\d+\.?\d*[eE][-+]?\d+$"), "-0123456789")
