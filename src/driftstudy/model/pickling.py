"""Pickling a learner with the user's own code as source, so that it outlives both their files and their Python.

A class from one of their files is pickled by name, and the file's text goes with it. One from a script or a notebook
cannot be had again without running that, so it is pickled by value, with the text of just its definition.
"""

import __future__

import ast
import builtins
import hashlib
import importlib.util
import io
import json
import linecache
import marshal
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import chdir, suppress
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import cloudpickle

from driftstudy.base.errors import UserError
from driftstudy.base.user_code import MODULE_PREFIX

_RESTORED = re.compile(r"^driftstudy_saved_[0-9a-f]+_")

# A top-level statement at its own line, the compiler's flags, and a function in it: its name, its line, and which one.
Definition = tuple[str, int, str, int, int]
_DEFINITIONS: WeakKeyDictionary[CodeType, Definition] = WeakKeyDictionary()  # Of the functions that have been loaded.


@dataclass
class Pickled:
    """A learner's pickle, and what it needs.

    Attributes:
        sources: The text of each of the user's modules, by name.
        files: Where each of those was.
        packages: The other top-level packages that the pickle names.
    """

    data: bytes
    sources: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    packages: set[str] = field(default_factory=set)


def pickle_learner(learner: Any) -> Pickled:
    buffer = io.BytesIO()
    pickler = _Pickler(buffer)
    try:
        pickler.dump(learner)
    except Exception as error:
        raise UserError(
            f"Cannot save the model, as its learner cannot be pickled: {error}. "
            "Give the learner `__getstate__` and `__setstate__`, to leave that part out and make it again."
        ) from error
    pickled, folders = Pickled(buffer.getvalue()), _own_folders()
    for name in sorted(pickler.modules):
        if not _keep_source(name, folders, pickled):
            pickled.packages.add(name.partition(".")[0])
    return pickled


def unpickle_learner(pickled: Pickled, same_python: bool) -> Any:
    with chdir(Path.cwd()):
        return _Unpickler(pickled, same_python).load()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if isinstance(module := getattr(value, "__module__", None), str):
            self.modules.add(module)
        return super().reducer_override(value)

    def persistent_id(self, value: Any) -> tuple[Any, ...] | None:
        if type(value) is CodeType:
            return "code", marshal.dumps(value), _DEFINITIONS.get(value) or _definition(value)
        if type(value) is ModuleType and sys.modules.get(value.__name__) is value:
            self.modules.add(value.__name__)
            return "module", value.__name__
        return None


class _Unpickler(pickle.Unpickler):
    def __init__(self, pickled: Pickled, same_python: bool) -> None:
        super().__init__(io.BytesIO(pickled.data))
        self._modules, self._same_python = _SavedModules(pickled.sources, pickled.files), same_python

    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(self._modules.resolve(module), name)

    def persistent_load(self, reference: tuple[Any, ...]) -> Any:
        if reference[0] == "module":
            return import_module(self._modules.resolve(reference[1]))
        _, bytecode, definition = reference
        if not (self._same_python or definition):
            raise pickle.UnpicklingError("it holds a function that had no source, as bytecode")
        code = marshal.loads(bytecode) if self._same_python else _compiled(*definition[:4])[definition[4]]
        if definition:
            _DEFINITIONS[code] = definition
        return code


class _SavedModules:
    """They run under names of their own and import one another, whatever files of those names now hold."""

    def __init__(self, sources: dict[str, str], files: dict[str, str]) -> None:
        self.sources, self.files = sources, files
        self._prefix = f"driftstudy_saved_{hashlib.sha256(json.dumps([sources, files]).encode()).hexdigest()[:12]}_"

    def resolve(self, name: str) -> str:
        """The name under which a module that the pickle names is to be found. A saved one is run first."""
        saved = _RESTORED.sub("", name)
        if saved not in self.sources:
            return name
        name = self._prefix + saved
        if name not in sys.modules:
            sys.modules[name] = module = ModuleType(name)
            own_builtins = vars(builtins) | {"__import__": self._import}
            vars(module).update(__file__=self.files[saved], __builtins__=own_builtins, __saved__=self)
            try:
                exec(compile(self.sources[saved], self.files[saved], "exec", dont_inherit=True), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return name

    def _import(self, name: str, *arguments: Any, **keys: Any) -> Any:
        return builtins.__import__(self.resolve(name), *arguments, **keys)


def _own_folders() -> set[Path]:
    """The working folder, the script's, and those of the files that were loaded as `file.py:name`."""
    names = [name for name in list(sys.modules) if name == "__main__" or name.startswith(MODULE_PREFIX)]
    files = filter(None, (getattr(sys.modules[name], "__file__", None) for name in names))
    return {Path.cwd(), *(Path(file).absolute().parent for file in files)}


def _keep_source(name: str, folders: set[Path], pickled: Pickled) -> bool:
    """If the module is one of the user's own, keeps its text and that of those of theirs that it imports."""
    module = sys.modules.get(name)
    if module and (saved := vars(module).get("__saved__")):
        pickled.sources.update(saved.sources)
        pickled.files.update(saved.files)
    if name in pickled.sources or name == "__main__" or _RESTORED.match(name):
        return True
    spec = None
    with suppress(ValueError):  # A module that was made by hand has none.
        spec = None if "." in name else importlib.util.find_spec(name)
    file = Path(spec.origin) if spec and spec.origin else None
    if not file or file.suffix != ".py" or file.stem == "__init__" or file.parent not in folders:
        return False
    try:
        source = importlib.util.decode_source(getattr(module, "__source__", None) or file.read_bytes())
        tree = ast.parse(source)
    except (OSError, SyntaxError) as error:
        raise UserError(f"Cannot save the model, as its learner's code cannot be read from {file}: {error}.") from error
    pickled.sources[name], pickled.files[name] = source, str(file)
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                _keep_source(alias.name, folders, pickled)
        elif isinstance(node, ast.ImportFrom) and node.module:
            _keep_source(node.module, folders, pickled)
    return True


def _definition(code: CodeType) -> Definition | None:
    """None if the function's source is not to be had, or is no longer what it was compiled from."""
    lines, line = linecache.getlines(code.co_filename), code.co_firstlineno
    try:
        statements = ast.parse("".join(lines)).body
    except SyntaxError:
        return None
    statement = next((node for node in statements if line <= (node.end_lineno or 0)), None)
    if statement is None:
        return None
    start = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])]) - 1
    text = "\n" * start + "".join(lines[start : statement.end_lineno])
    place = text, code.co_flags & __future__.annotations.compiler_flag, code.co_qualname, line
    found = _compiled(*place)
    alike = [index for index, other in enumerate(found) if _outline(other) == _outline(code)]
    if len(alike) > 1:  # Several lambdas on one line.
        alike = [index for index in alike if found[index].co_code == code.co_code]
    return (*place, alike[0]) if alike else None


def _compiled(text: str, flags: int, name: str, line: int) -> list[CodeType]:
    """The code of the functions of that name at that line. Nothing is run."""
    whole = compile(text, "<saved model>", "exec", flags, dont_inherit=True)
    return [code for code in _nested(whole) if (code.co_qualname, code.co_firstlineno) == (name, line)]


def _nested(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _nested(constant)


def _outline(code: CodeType) -> tuple[Any, ...]:
    """What does not depend on the rest of its file, as its bytecode does."""
    constants = [constant for constant in code.co_consts if not isinstance(constant, CodeType)]
    return code.co_names, code.co_varnames, code.co_freevars, constants
