"""From a method and its parameters to a learner that shares no object with any other.

A method is a class, a built object, a function that returns one, or the name of any of those as `module:name` or
`file.py:name`.
"""

import copy
import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from driftstudy.base.errors import Declined, UserError, unknown
from driftstudy.base.user_code import load_object
from driftstudy.methods.adapters import adapter_for, load_from_capymoa
from driftstudy.methods.learner import Learner
from driftstudy.methods.nesting import without_dots

SUPPLIED = ("n_classes", "n_features", "seed", "categories", "positive_class")
_ADAPTER_OPTIONS = (
    "window",
    "refit_every",
    "refit_share",
    "allow_for_delay",
    "unlabelled",
)  # For what a function returns.


def is_method(value: Any) -> bool:
    """Tells one method from a list of them; some ensembles are lists themselves."""
    return isinstance(value, str) or callable(value) or _is_model(value)


def method_name(method: Any) -> str:
    """The name of its class or function. It is the method's name by default, and its seed derives from it."""
    if isinstance(method, str):
        return method.rpartition(":")[2]
    method = getattr(method, "func", method)  # A functools.partial.
    return getattr(method, "__name__", type(method).__name__)


def load_class(method: Any) -> Any:
    """The method's class, or the function that makes it."""
    loaded = load_method(method)
    return type(loaded) if _is_object(loaded) else loaded


def make_learner(method: Any, params: Mapping[str, Any], **supplied: Any) -> Learner:
    """`supplied` holds the names in `SUPPLIED`; a constructor or a function gets those that it names."""
    loaded = load_method(method)
    if _is_object(loaded):
        return _from_object(loaded, dict(params), supplied)
    params = _copied(_reach_inside(loaded, params), f"the params of {method_name(loaded)}")
    if adapter := adapter_for(loaded):
        return adapter.of_class(loaded, params, supplied)
    if inspect.isclass(loaded) or not callable(loaded):
        arguments = constructor_arguments(loaded, params, supplied)
        try:
            learner: Learner = loaded(**arguments)
        except UserError as error:
            raise UserError(f"{loaded.__name__}: {error}") from None
        return learner
    return _from_function(loaded, params, supplied)


def check_method(method: Any, params: Mapping[str, Any]) -> None:
    """Finds mistakes before any run. A user's own class or function is only inspected; the rest are built."""
    loaded, supplied = load_method(method), {"n_classes": 2, "n_features": 2, "seed": 0, "categories": ()}
    if _is_object(loaded) or adapter_for(loaded) or getattr(loaded, "__module__", "").startswith("driftstudy."):
        with suppress(Declined):
            make_learner(loaded, params, **supplied)
    elif inspect.isclass(loaded) or not callable(loaded):
        constructor_arguments(loaded, _reach_inside(loaded, params), supplied)


def constructor_arguments(cls: Any, params: Mapping[str, Any], supplied: Mapping[str, Any]) -> dict[str, Any]:
    """Checks the class and the names in `params` without running any of its code."""
    if not inspect.isclass(cls) or not _is_learner(cls):
        raise _not_a_method(getattr(cls, "__name__", cls))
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
    adapter = adapter_for(cls)
    return bool(adapter) and name in adapter.options_for(cls)


def share_settings(methods: list[Any], names: list[str], settings: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Each method's params. A setting goes to every method that has that parameter, or, as `name.parameter`, to one."""
    shared: list[dict[str, Any]] = [{} for _ in methods]
    own: list[dict[str, Any]] = [{} for _ in methods]
    for key, value in settings.items():
        if owners := [index for index, name in enumerate(names) if key.startswith(f"{name}.")]:
            for index in owners:
                own[index][key.removeprefix(f"{names[index]}.")] = value
            continue
        classes = [load_class(method) for method in methods]
        head, dot, _ = key.partition(".")
        takers = [
            index
            for index, cls in enumerate(classes)
            if (head in inspect.signature(cls).parameters if dot else accepts(cls, key))
        ]
        if not takers and (len(methods) > 1 or dot):  # A lone method says best why it has no use for one.
            raise unknown("parameter", key, {name: 0 for cls in classes for name in parameters(cls)})
        for index in takers or [0]:
            shared[index][key] = value
    return [general | particular for general, particular in zip(shared, own, strict=True)]


def load_method(method: Any) -> Any:
    """What a name stands for. Anything else is returned as it is."""
    if not isinstance(method, str):
        return method
    if method.startswith("capymoa."):
        return load_from_capymoa(method)
    return load_object(method)


def _reach_inside(maker: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Resolves dotted names. One may reach into a default that names a method, as self_training's `model` does."""
    heads = {name.partition(".")[0] for name in params if "." in name}
    if not heads or not heads & {*inspect.signature(maker).parameters, *params}:
        return dict(params)
    defaults = parameters(maker) if getattr(maker, "__module__", "").startswith("driftstudy.") else {}
    named = {head: defaults[head] for head in heads if defaults.get(head) and f"{head}.method" not in params}
    return without_dots(named | dict(params))


def _from_function(function: Any, params: dict[str, Any], supplied: Mapping[str, Any]) -> Learner:
    from driftstudy.methods.adapters.base import build

    options = {name: params.pop(name) for name in [*params] if name in _ADAPTER_OPTIONS and not accepts(function, name)}
    made = build(function, params, **supplied)
    if not _is_object(made):
        raise _not_a_method(f"What {method_name(function)} returns")
    return _from_object(made, options, supplied)


def _from_object(model: Any, options: dict[str, Any], supplied: Mapping[str, Any]) -> Learner:
    adapter, name = adapter_for(model), type(model).__name__
    if stray := [option for option in options if option not in getattr(adapter, "options", ())]:
        raise UserError(f"Cannot set {stray[0]} on a {name} that is already built. Set it where the object is made.")
    learner: Learner = adapter.of_object(model, options, supplied) if adapter else _copied(model, f"the {name}")
    return learner


def _copied(value: Any, what: str) -> Any:
    try:
        return copy.deepcopy(value)
    except Exception as error:
        raise UserError(
            f"Each run gets its own copy of {what}, but copying failed: {error}. "
            "Pass a name or a path instead, and let the learner open it."
        ) from error


def _is_learner(value: Any) -> bool:
    return all(callable(getattr(value, name, None)) for name in ("predict", "learn"))


def _is_model(value: Any) -> bool:
    return _is_learner(value) or adapter_for(value) is not None


def _is_object(value: Any) -> bool:
    return not inspect.isclass(value) and _is_model(value)


def _not_a_method(what: object) -> UserError:
    return UserError(
        f"{what} must be a class with predict(X) and learn(X, y), or a River, scikit-learn or CapyMOA classifier."
    )
