"""The defaults that earlier releases had, written out as keys, so that a study which they recorded can be rerun."""

from collections.abc import Mapping
from typing import Any

_TREES = ("htnb", "ozabag", "oaue", "rcd", "ddd", "dp", "frozen")
_OSNN = ("osnn", "osnn_supervised")
_PARAMS: dict[str, dict[str, Any]] = {
    **{name: {"nominal": False} for name in _TREES},
    **{name: {"smallest_step": 2**-8} for name in _OSNN},
}


def former_params(method: str, params: Mapping[str, Any], format_version: int) -> dict[str, Any]:
    """`params`, and for each that they leave out, the default of the release that wrote this format."""
    former = dict(_PARAMS.get(method, {}))
    if method in _OSNN and format_version == 1:
        former["pseudo_labels"] = "frozen"
    if method == "self_training":
        former["model.nominal"] = False
    return former | dict(params)
