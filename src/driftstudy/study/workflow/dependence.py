"""What a stored result rests on besides its settings, and whether that is still as it was."""

import ast
import hashlib
import importlib.metadata
import json
import os
import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from driftstudy.base.files import sha256, short_path
from driftstudy.base.import_digests import IMPORT_ROOT

OURS = "package:"  # Begins the name of a file of driftstudy's own, wherever that is installed.


@dataclass(frozen=True)
class Dependence:
    """Each mapping is from a name to its state.

    Attributes:
        code: Python files, each with the digest of its bytes and of its meaning.
        data: Other files, each with the digest of its bytes.
        libraries: Installed distributions and Python itself, each with its version.
        imports: Users' modules, each with where PYTHONPATH and the working folder would find it.
        environment: The digest of the conda environment's file, or "" for the workflow's own interpreter.
    """

    code: dict[str, str] = field(default_factory=dict)
    data: dict[str, str] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    imports: dict[str, str] = field(default_factory=dict)
    environment: str = ""

    @classmethod
    def parse(cls, text: str | bytes) -> "Dependence":
        return cls(**json.loads(text))

    @property
    def text(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    def __or__(self, other: "Dependence") -> "Dependence":
        return Dependence(
            self.code | other.code,
            self.data | other.data,
            self.libraries | other.libraries,
            self.imports | other.imports,
            other.environment,
        )

    def changes(self, environment: str, libraries: bool = True) -> Iterator[str]:
        """The names of whatever has changed. Leave `libraries` out where they are not this interpreter's."""
        if environment != self.environment:
            yield "the conda environment"
        yield from (name.removeprefix(OURS) for name, state in self.code.items() if not _means(name, state))
        yield from (name.removeprefix(OURS) for name, state in self.data.items() if data_state(name) != state)
        yield from (name for name, place in self.imports.items() if import_place(name) != place)
        yield from (name for name, version in self.libraries.items() if libraries and installed(name) != version)


def file_name(path: Path) -> str:
    """The same wherever the package is installed and the working folder is moved."""
    ours = path.is_relative_to(IMPORT_ROOT / "driftstudy")
    return OURS + str(path.relative_to(IMPORT_ROOT)) if ours else short_path(path)


def data_states(names: Iterable[str]) -> dict[str, str]:
    return {name: data_state(name) for name in names}


def data_state(name: str) -> str:
    try:
        status = _path(name).stat()
        return _content(_path(name), status.st_ctime_ns, status.st_mtime_ns, status.st_size)
    except OSError:
        return "absent"


def code_state(source: bytes) -> str:
    return f"{hashlib.sha256(source).hexdigest()[:16]} {_meaning(source)}"


def same_meaning(state: str, other: str) -> bool:
    return any(mine == theirs for mine, theirs in zip(state.split(), other.split(), strict=True))


@cache
def import_place(module: str) -> str:
    folders = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)), "."]
    spec = PathFinder.find_spec(module, [str(Path(folder).absolute()) for folder in folders])
    return short_path(Path(spec.origin)) if spec and spec.origin else ""


@cache
def installed(library: str) -> str:
    if library == "python":
        return "{}.{}".format(*sys.version_info)
    found = next(iter(importlib.metadata.distributions(name=library)), None)
    return found.version if found else "absent"


@cache
def _path(name: str) -> Path:
    """Cached, so that it holds even while a learner has changed folder."""
    return IMPORT_ROOT / name.removeprefix(OURS) if name.startswith(OURS) else Path(name).absolute()


@cache
def _content(path: Path, *status: int) -> str:
    return sha256(path)[:16]


def _means(name: str, state: str) -> bool:
    now = data_state(name)
    return state.startswith(now) or (now != "absent" and state.endswith(_meaning_now(name, now)))


@cache
def _meaning_now(name: str, content: str) -> str:
    return _meaning(_path(name).read_bytes())


def _meaning(source: bytes) -> str:
    """Comments, docstrings and layout play no part."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return hashlib.sha256(source).hexdigest()[:16]
    _drop_docstrings(tree)
    return hashlib.sha256(ast.dump(tree, annotate_fields=False).encode()).hexdigest()[:16]


def _drop_docstrings(node: ast.AST) -> None:
    if isinstance(body := getattr(node, "body", None), list):
        body[:] = [line for line in body if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))]
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            _drop_docstrings(child)
