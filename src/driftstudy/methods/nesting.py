"""Estimators inside a method's parameters, and the dotted names that reach into them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from driftstudy.base.errors import UserError, unknown
from driftstudy.base.user_code import locate

_TARGET = re.compile(r"(?:[A-Za-z_][\w.]*|.+\.py):[A-Za-z_]\w*")
_XGBOOST_OBJECTIVE = re.compile(r"(binary|multi|reg):(logistic|logitraw|hinge|softmax|softprob|squarederror)")


def as_nested(value: Any) -> dict[str, Any] | None:
    """`method` and `params`, if the value is a mapping of those that names a class, or is only the class's name."""
    if _is_target(value):
        return {"method": value, "params": {}}
    if not isinstance(value, dict) or not _is_target(value.get("method")):
        return None
    if stray := [key for key in value if key not in ("method", "params")]:
        raise UserError(f"{value['method']} takes only `method` and `params`. Move {stray[0]!r} under its `params`.")
    return {"method": value["method"], "params": without_dots(_params_of(value))}


def is_named_step(value: Any) -> bool:
    """Whether the value is a pair [name, estimator]."""
    pair = type(value) in (list, tuple) and len(value) == 2
    return pair and isinstance(value[0], str) and not _is_target(value[0]) and as_nested(value[1]) is not None


def without_dots(params: Mapping[str, Any]) -> dict[str, Any]:
    """The parameters with each dotted name, such as `model.grace_period`, moved to the place that it names."""
    plain = {name: value for name, value in params.items() if "." not in name}
    dotted = set(params) - set(plain)
    for name in sorted(dotted, key=lambda name: (name.count("."), not name.endswith(".method"), name)):
        head, *path = name.split(".")
        plain[head] = _with_value(plain.get(head), path, params[name], name)
    return plain


def locate_nested(value: Any, folder: Path) -> Any:
    """Any of a study's values, with each `file.py:Class` in it that names a file in `folder` made to point there."""
    if isinstance(value, dict):
        return {key: locate_nested(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [locate_nested(item, folder) for item in value]
    return locate(value, folder) if _is_target(value) and (folder / value.rpartition(":")[0]).is_file() else value


def _with_value(holder: Any, path: list[str], value: Any, name: str) -> Any:
    """A copy of `holder` that has `value` at the end of `path`."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    if path == ["method"] and holder is None:
        return {"method": value}
    if is_named_step(holder):
        return [holder[0], _with_value(holder[1], path, value, name)]
    if isinstance(holder, list):
        index = _position(holder, key, name)
        return [*holder[:index], _with_value(holder[index], rest, value, name), *holder[index + 1 :]]
    if isinstance(holder, str):
        holder = {"method": holder}
    if not isinstance(holder, dict):
        owner = name.removesuffix("." + ".".join(path))
        raise UserError(f"Cannot set {name}: first name the class of {owner}, as in {owner}=module:Class.")
    if "method" not in holder or key == "params" or (path == ["method"] and _is_target(value)):
        return holder | {key: _with_value(holder.get(key, {} if key == "params" else None), rest, value, name)}
    return holder | {"params": {**_params_of(holder), ".".join(path): value}}


def _params_of(nested: Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(params := nested.get("params") or {}, Mapping):
        raise UserError(f"The params of {nested['method']} must be a mapping of names to values, not {params!r}.")
    return params


def _position(items: list[Any], key: str, name: str) -> int:
    """An item of a list goes by its position from 0, its own name, or its class's name."""
    known: dict[str, list[int]] = {}
    for index, item in enumerate(items):
        own, estimator = item if is_named_step(item) else (None, item)
        nested = as_nested(estimator)
        if not own and nested:
            own = nested["method"].rpartition(":")[2]
        for alias in filter(None, (str(index), own)):
            known.setdefault(alias, []).append(index)
    if key not in known:
        raise unknown(f"step in {name}:", key, known)
    if len(known[key]) > 1:
        raise UserError(f"In {name}, several steps are called {key}. Give the position of one, from 0.")
    return known[key][0]


def _is_target(value: Any) -> bool:
    return isinstance(value, str) and bool(_TARGET.fullmatch(value)) and not _XGBOOST_OBJECTIVE.fullmatch(value)
