"""What a stored result rests on besides its settings: the code that its job really loaded, its data and libraries."""

import ast
import hashlib
import importlib.metadata
import json
import os
import sys
import sysconfig
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.metadata import PathDistribution
from pathlib import Path
from types import CodeType
from typing import Any

from driftstudy.base.errors import UserError
from driftstudy.base.files import cache_folder, sha256, short_path, write_text
from driftstudy.base.import_digests import IMPORT_ROOT

OURS = "package:"  # Begins the name of a file of driftstudy's own, wherever that is installed.
_MEMBER = "dependence.json"  # Within a job's output.
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_PACKAGE = str(Path(__file__).parents[2]) + os.sep


@dataclass(frozen=True)
class Fingerprint:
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
    def parse(cls, text: str | bytes) -> "Fingerprint":
        return cls(**json.loads(text))

    @cached_property
    def text(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    def including(self, other: "Fingerprint") -> "Fingerprint":
        """The libraries of another environment stay out. Its digest, in a job's name, stands for them."""
        libraries = other.libraries if other.environment == self.environment else {}
        return Fingerprint(
            other.code | self.code,
            other.data | self.data,
            libraries | self.libraries,
            other.imports | self.imports,
            self.environment,
        )

    def changes(self, environment: str = "") -> Iterator[str]:
        """The names of whatever has changed, as far as can be seen from a process in that `environment`."""
        yield from (name.removeprefix(OURS) for name, state in self.code.items() if not _means(name, state))
        yield from (name.removeprefix(OURS) for name, state in self.data.items() if data_state(name) != state)
        yield from (name for name, place in self.imports.items() if import_place(name) != place)
        if environment == self.environment:
            yield from (name for name, version in self.libraries.items() if installed(name) != version)


def fingerprint_of(output: Path) -> Fingerprint:
    """That of the job which made `output`, and of every job before it."""
    with zipfile.ZipFile(output) as stored:
        return Fingerprint.parse(stored.read(_MEMBER))


def attach_fingerprint(output: Path, fingerprint: Fingerprint) -> None:
    with zipfile.ZipFile(output, "a", zipfile.ZIP_DEFLATED) as stored:
        stored.writestr(_MEMBER, fingerprint.text)


def file_name(path: Path) -> str:
    """The same wherever the package is installed and the working folder is moved."""
    ours = path.is_relative_to(IMPORT_ROOT / "driftstudy")
    return OURS + str(path.relative_to(IMPORT_ROOT)) if ours else short_path(path)


def data_state(name: str) -> str:
    try:
        status = _path(name).stat()
        return _content(_path(name), status.st_ctime_ns, status.st_mtime_ns, status.st_size)
    except OSError:
        return "absent"


def code_state(source: bytes) -> str:
    """The digest of the bytes, and that of their meaning.

    >>> same_meaning(code_state(b"x = 1"), code_state(b"x = (1)  # One."))
    True
    >>> same_meaning(code_state(b"x = 1"), code_state(b"x = 2"))
    False
    """
    return f"{_digest(source)} {_meaning(source)}"


def our_code() -> dict[str, str]:
    """The state of each of driftstudy's files. Parsing them all takes a second, so the states are cached on disk."""
    cached = cache_folder() / f"code-states-{sys.implementation.cache_tag}-{data_state(file_name(Path(__file__)))}.json"
    known: dict[str, str] = {}
    with suppress(OSError, ValueError):
        known = {state.split()[0]: state for state in json.loads(cached.read_bytes())}
    sources = {file_name(path): path.read_bytes() for path in (IMPORT_ROOT / "driftstudy").rglob("*.py")}
    states = {name: known.get(_digest(source)) or code_state(source) for name, source in sources.items()}
    if not set(states.values()) <= set(known.values()):
        with suppress(OSError):
            write_text(cached, json.dumps(list(states.values())))
    return states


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


def note_versions() -> None:
    """Fixes the versions of the libraries loaded so far, for forks that may start after an upgrade."""
    for file in _module_files():
        _libraries_of(file)


def _module_files() -> dict[str, str]:
    # `vars`, as asking a lazy module for an attribute would import it.
    modules = [(name, vars(module)) for name, module in list(sys.modules.items()) if hasattr(module, "__dict__")]
    return {names["__file__"]: name for name, names in modules if isinstance(names.get("__file__"), str)}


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
        return _digest(source)
    _drop_docstrings(tree)
    return _digest(ast.dump(tree, annotate_fields=False).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _drop_docstrings(node: ast.AST) -> None:
    body = getattr(node, "body", None)
    if isinstance(body, list):
        body[:] = [line for line in body if not (isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant))]
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            _drop_docstrings(child)


class ImportTracker:
    """Finds out which code a job has really loaded, wherever it lives. Start it before any user's code is imported.

    Args:
        planned: How things stood when the study was planned.
        environment: The job's, as in `Fingerprint`.
    """

    def __init__(self, planned: Fingerprint, environment: str = "") -> None:
        self.planned, self._environment, self._folder = planned, environment, Path.cwd()
        self._as_executed: dict[str, bytes] = {}
        self._sorted: set[str] = set()
        self._loaded, self._count = Fingerprint(libraries={"python": installed("python")}), 0
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _UsersSource())
        sys.addaudithook(self._notice)

    def loaded(self, data: Sequence[str] = (), leave_out: Collection[str] = ()) -> Fingerprint:
        """All that has been loaded but the code files in `leave_out`, and the data files named."""
        os.chdir(self._folder)
        count = len(sys.modules) + len(self._as_executed)
        if count != self._count:
            self._count = count
            self._take_stock()
        return Fingerprint(
            {name: state for name, state in self._loaded.code.items() if name not in leave_out},
            self._loaded.data | {name: self.planned.data.get(name) or data_state(name) for name in data},
            dict(self._loaded.libraries),
            dict(self._loaded.imports),
            self._environment,
        )

    def confirm(self, fingerprint: Fingerprint) -> Fingerprint:
        """Refuses what was loaded in another state than was planned, or has changed since."""
        planned = self.planned.code
        unplanned = (
            name for name, state in fingerprint.code.items() if not same_meaning(state, planned.get(name, state))
        )
        if changed := next(unplanned, None) or next(fingerprint.changes(self._environment), None):
            raise UserError(
                f"{changed} changed while the study was running, so this job stores nothing more. "
                "Run the same command again."
            )
        return fingerprint

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        """Catches files that are run without being imported too, and reads each as it is run."""
        if event == "exec" and isinstance(arguments[0], CodeType) and _is_users(arguments[0].co_filename):
            path = Path(arguments[0].co_filename).absolute()
            if path.suffix == ".py" and path.is_file():
                self._as_executed.setdefault(str(path), path.read_bytes())

    def _take_stock(self) -> None:
        files = _module_files()
        for file in {*files, *self._as_executed} - self._sorted:
            self._sorted.add(file)
            if libraries := _libraries_of(file):
                self._loaded.libraries.update(libraries)
            elif (file.startswith(_PACKAGE) or _is_users(file)) and Path(file).is_file():
                self._add_file(Path(file).absolute(), files.get(file, ""))

    def _add_file(self, path: Path, module: str) -> None:
        name = file_name(path)
        if path.suffix != ".py":
            self._loaded.data[name] = data_state(name)
        elif name.startswith(OURS) and name in self.planned.code:
            self._loaded.code[name] = self.planned.code[name]
        else:
            self._loaded.code[name] = code_state(self._as_executed.get(str(path)) or path.read_bytes())
        if module.isidentifier() and not name.startswith(OURS):
            self._loaded.imports[module] = import_place(module)


class _UsersSource:
    """Imports users' modules from their text: Python's bytecode cache misses an edit that keeps size and time."""

    class Loader(SourceFileLoader):
        def get_code(self, fullname: str) -> CodeType:
            return self.source_to_code(self.get_data(self.path), self.path)

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and type(spec.loader) is SourceFileLoader and _is_users(spec.origin):
            spec.loader = self.Loader(name, spec.origin)
        return spec


def _is_users(file: str) -> bool:
    if file.startswith(("<", _PACKAGE)):
        return False
    return not _libraries_of(file) if _installed_at(file) else not file.startswith(_STANDARD_LIBRARY)


def _installed_at(file: str) -> tuple[str, str] | None:
    """The folder of installed packages that holds a file, and the entry of it under which the file lies."""
    folder, marker, inside = file.rpartition(f"-packages{os.sep}")
    return (folder + marker, inside.partition(os.sep)[0]) if marker else None


def _libraries_of(file: str) -> dict[str, str]:
    place = None if file.startswith(_PACKAGE) else _installed_at(file)
    return _owners(*place) if place else {}


@cache
def _owners(folder: str, entry: str) -> dict[str, str]:
    """A package installed from a folder has none, as its version does not vouch for its code."""
    listed = (f"\n{entry}/", f"\n{entry},", f"\n{entry.partition('.')[0]}\n")
    owners = (info for info, contents in _contents(folder).items() if any(name in contents for name in listed))
    released = (
        info for info in owners if "dir_info" not in (PathDistribution(info).read_text("direct_url.json") or "")
    )
    names = (info.stem.partition("-")[0].replace("_", "-").lower() for info in released)
    return {name: installed(name) for name in names}


@cache
def _contents(folder: str) -> dict[Path, str]:
    """What each distribution installed. `importlib.metadata.packages_distributions` would add a second to every job."""
    infos = ((info, PathDistribution(info)) for info in Path(folder).glob("*.*-info"))
    return {info: f"\n{found.read_text('RECORD') or found.read_text('top_level.txt') or ''}\n" for info, found in infos}
