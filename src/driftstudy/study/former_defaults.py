"""The defaults that earlier releases had, written out as keys, so that a study which they recorded can be rerun."""

from collections.abc import Mapping
from typing import Any

from driftstudy.methods.nesting import without_dots

_TREES = ("htnb", "ozabag", "oaue", "rcd", "ddd", "dp", "frozen")
_OSNN = ("osnn", "osnn_supervised")
_PARAMS: dict[str, dict[str, Any]] = {
    **{name: {"nominal": False} for name in _TREES},
    **{name: {"smallest_step": 2**-8} for name in _OSNN},
    "boosting": {"refit_every": 500, "min_samples_leaf": 40, "allow_for_delay": False},
}
_REFITTING_LIBRARIES = ("sklearn.", "xgboost", "lightgbm")
# The catalogue's streams whose names begin so.
_UNSCALED = ("spam", "elec-full", "outdoor-full", "rialto-full", "hyperplane", "rbf", "led")
_STANDARDISED = ("insects", "defects", "covertype", "gas", "ozone", "occupancy", "bank-marketing", "airlines")


def with_former_defaults(
    study: Mapping[str, Any], format_version: int, facts: Mapping[str, Mapping[str, Any]] | None = None
) -> dict[str, Any]:
    """A study's keys, as a record holds them, with each default stated that has changed since that format.

    Args:
        facts: What the record says of each stream, which includes the class that was taken as positive.

    >>> study = {"streams": [{"name": "gas", "catalogue": "gas"}], "methods": [{"method": "dp", "params": {}}]}
    >>> study = with_former_defaults(study, 2)
    >>> study["streams"][0]["scaling"], study["methods"][0]["params"]
    ('standard', {'nominal': False})
    """
    streams = [_former_stream(entry, (facts or {}).get(entry["name"], {})) for entry in study["streams"]]
    methods = [_former_method(entry, format_version) for entry in study["methods"]]
    tuning = dict(study.get("tuning", {}))
    tuning["metric"] = tuning.get("metric") or "prequential_accuracy"
    return {**study, "streams": streams, "methods": methods, "tuning": tuning}


def former_params(method: str, params: Mapping[str, Any], format_version: int) -> dict[str, Any]:
    """`params`, and for each that they leave out, the default of the release that wrote this format."""
    name = method.lower()
    former = dict(_PARAMS.get(name, {}))
    if name in _OSNN and format_version == 1:
        former["pseudo_labels"] = "frozen"
    if name.startswith(_REFITTING_LIBRARIES) and {"window", "refit_every"} & set(params):
        former["allow_for_delay"] = False
    if name.startswith("xgboost"):
        former["random_state"] = 0
    if name == "self_training":
        model = without_dots({"model": "htnb", **params})["model"]
        if isinstance(model, str):
            model = {"method": model}
        given = model.get("params") or {}
        inner = former_params(model["method"], given, format_version)
        former |= {f"model.{key}": value for key, value in inner.items() if key not in given}
    return former | dict(params)


def _former_method(entry: Mapping[str, Any], format_version: int) -> dict[str, Any]:
    params = former_params(entry["method"], entry["params"], format_version)
    return {**entry, "params": {name: value for name, value in params.items() if name not in entry.get("tune", ())}}


def _former_stream(entry: Mapping[str, Any], facts: Mapping[str, Any]) -> dict[str, Any]:
    former, catalogue = {}, entry.get("catalogue") or ""
    if entry.get("file"):
        former = {"scaling": "standard", "score_until": "end", "positive": facts.get("positive")}
    elif catalogue.startswith(_UNSCALED):
        former = {"scaling": "none"}
    elif catalogue.startswith(_STANDARDISED):
        former = {"scaling": "standard"}
    return {**entry, **{key: value for key, value in former.items() if value is not None and entry.get(key) is None}}
