"""Loading what a user names as `module:name` or `file.py:name`."""

import hashlib
import importlib
import importlib.util
import sys
from contextlib import chdir
from pathlib import Path
from types import ModuleType
from typing import Any

from driftstudy.base.errors import UserError, unknown
from driftstudy.base.files import short_path

MODULE_PREFIX = "driftstudy_user_"


def locate(target: str, folder: Path) -> str:
    """The same target, with a file's path taken as relative to `folder`."""
    source, _, name = target.rpartition(":")
    if not source.endswith(".py"):
        return target
    path = (folder / Path(source).expanduser()).resolve()
    if not path.is_file():
        raise UserError(f"The file {path} does not exist. In a study, paths are relative to the study file.")
    return f"{short_path(path)}:{name}"


def load_object(target: str) -> Any:
    """Whatever the import does, be it to fail, exit or change folder, the caller gets the object or a `UserError`."""
    source, _, name = target.rpartition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # Last, so that a user's file cannot shadow a library.
    try:
        with chdir(Path.cwd()):
            module = _import_file(Path(source).resolve()) if source.endswith(".py") else importlib.import_module(source)
    except ModuleNotFoundError as error:
        raise UserError(f"Cannot load {target}: {error}. Install that package, or correct the name.") from error
    except SystemExit as error:
        raise UserError(
            f"Cannot load {target}: it exits as it is imported ({error!r}). "
            'Put a script\'s own work under `if __name__ == "__main__":`.'
        ) from error
    except Exception as error:
        raise UserError(f"Cannot load {target}: {type(error).__name__}: {error}. Correct that file.") from error
    if not hasattr(module, name):
        defined = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise unknown(f"class or function in {source}:", name, defined)
    return getattr(module, name)


def _import_file(path: Path) -> ModuleType:
    # Compiled from the text itself: Python's bytecode cache misses an edit of equal size within one second.
    source = path.read_bytes()
    name = f"{MODULE_PREFIX}{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # The file may import its neighbours.
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        vars(module)["__source__"] = source  # A saved model holds the text that ran, whatever the file then says.
        try:
            exec(compile(source, str(path), "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
