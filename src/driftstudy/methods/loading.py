"""From `module:Class` or `file.py:Class` and its parameters to a learner."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError, unknown
from driftstudy.methods.adapters import adapter_for
from driftstudy.methods.learner import Learner

SUPPLIED = ("n_classes", "n_features", "seed", "categories")


def load_class(target: str | type) -> Any:
    if not isinstance(target, str):
        return target
    source, _, name = target.rpartition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # Last, so that a user's file cannot shadow a library.
    try:
        module = _import_file(Path(source).resolve()) if source.endswith(".py") else importlib.import_module(source)
    except ModuleNotFoundError as error:
        raise UserError(f"Cannot load {target}: {error}. Install that package, or correct the name.") from error
    except Exception as error:
        raise UserError(f"Cannot load {target}: {type(error).__name__}: {error}. Correct that file.") from error
    if not hasattr(module, name):
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise unknown(f"class in {source}:", name, classes)
    return getattr(module, name)


def make_learner(target: str | type, params: Mapping[str, Any], **supplied: Any) -> Learner:
    """`supplied` holds the names in `SUPPLIED`; the constructor gets those that it names."""
    cls = load_class(target)
    if adapter := adapter_for(cls):
        return adapter(cls, dict(params), supplied["n_classes"], supplied["seed"])
    arguments = constructor_arguments(cls, params, supplied)
    try:
        learner: Learner = cls(**arguments)
    except UserError as error:
        raise UserError(f"{cls.__name__}: {error}") from None
    return learner


def constructor_arguments(cls: Any, params: Mapping[str, Any], supplied: Mapping[str, Any]) -> dict[str, Any]:
    """Checks the class and the names in `params` without running any of its code."""
    if not inspect.isclass(cls) or not all(callable(getattr(cls, name, None)) for name in ("predict", "learn")):
        raise UserError(
            f"{getattr(cls, '__name__', cls)} must be a class with predict(X) and learn(X, y), or a River or "
            "scikit-learn classifier."
        )
    if stray := [name for name in params if not accepts(cls, name)]:
        raise unknown(f"parameter of {cls.__name__}:", stray[0], parameters(cls))
    signature = inspect.signature(cls)
    arguments = {name: value for name, value in supplied.items() if name in signature.parameters} | dict(params)
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise UserError(f"Cannot construct {cls.__name__}: {error}. Give it in params, or with --set.") from None
    return arguments


def parameters(cls: Any) -> dict[str, Any]:
    """The parameters that a user may set, with their defaults."""
    return {
        name: None if parameter.default is parameter.empty else parameter.default
        for name, parameter in inspect.signature(cls).parameters.items()
        if name not in SUPPLIED and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }


def accepts(cls: Any, name: str) -> bool:
    named = inspect.signature(cls).parameters
    if name in named or any(parameter.kind is parameter.VAR_KEYWORD for parameter in named.values()):
        return True
    return name in getattr(adapter_for(cls), "own_parameters", ())


def _import_file(path: Path) -> Any:
    # Compiled from the text itself: Python's bytecode cache misses an edit of equal size within one second.
    source = path.read_bytes()
    name = f"driftstudy_user_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    if name not in sys.modules:
        if str(path.parent) not in sys.path:
            sys.path.append(str(path.parent))  # The file may import its neighbours.
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            exec(compile(source, str(path), "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
