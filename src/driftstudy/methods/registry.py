"""The built-in methods by name. Nothing is imported until a method is used."""

import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from driftstudy.base.errors import UserError, unknown
from driftstudy.base.user_code import locate


@dataclass(frozen=True)
class Method:
    """A floor is a score that another method must beat before its own means anything."""

    title: str
    path: str
    floor: bool = False

    @property
    def target(self) -> str:
        return f"driftstudy.methods.{self.path}"


METHODS = {
    "osnn": Method("OSNN", "osnn.model:OSNN"),
    "osnn_supervised": Method("OSNN (supervised)", "osnn.model:SupervisedOSNN"),
    "htnb": Method("HTNB", "trees.htnb:HTNB"),
    "ozabag": Method("OzaBag", "trees.ozabag:OzaBag"),
    "oaue": Method("OAUE", "trees.oaue:OAUE"),
    "rcd": Method("RCD", "trees.rcd:RCD"),
    "ddd": Method("DDD", "trees.ddd:DDD"),
    "dp": Method("DP", "trees.dp:DP"),
    "level_iw": Method("LEVEL_IW", "batch.level_iw:LevelIW"),
    "compose": Method("COMPOSE", "batch.compose:Compose"),
    "fast_compose": Method("FAST COMPOSE", "batch.compose:FastCompose"),
    "scargc": Method("SCARGC", "batch.scargc:Scargc"),
    "mclassification": Method("MClassification", "batch.mclassification:MClassification"),
    "apt": Method("APT", "batch.apt:APT"),
    "relay": Method("Relay", "relay:Relay"),
    "renewal_forest": Method("Renewal forest", "renewal:RenewalForest"),
    "mixture_tracker": Method("Mixture tracker", "tracker:MixtureTracker"),
    "boosting": Method("Boosting", "boosting:Boosting"),
    "self_training": Method("Self-training", "self_training:SelfTraining"),
    "with_last_label": Method("With last label", "wrappers:WithLastLabel"),
    "reset_on_drift": Method("Reset on drift", "wrappers:ResetOnDrift"),
    "logged": Method("Logged", "logged:Logged"),
    "majority": Method("Majority", "floors:Majority", floor=True),
    "no_change": Method("No change", "floors:NoChange", floor=True),
    "clock": Method("Clock", "floors:Clock", floor=True),
    "frozen": Method("Frozen", "floors:Frozen", floor=True),
}


def resolve_method(method: str, folder: Path = Path()) -> str:
    """`module:Class` or `file.py:Class` for a built-in name, a module's class or a file's class."""
    if method.rpartition(":")[0]:
        return locate(method, folder)
    if method.lower() in METHODS:
        return METHODS[method.lower()].target
    if method.endswith(".py"):
        raise UserError(f"Name the class too: {method}:ClassName.")
    raise unknown("method", method, METHODS)


def lacks(method: str) -> str:
    """What another library's method needs and this machine does not have, or "". It imports nothing."""
    module = method.rpartition(":")[0]
    package = "" if module.endswith(".py") else module.partition(".")[0]
    if package and not find_spec(package):
        return f"{package} is not installed"
    if package == "capymoa" and not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        return "Java is not installed"
    return ""


def is_floor(method: object) -> bool:
    """`method` is a built-in name or a target."""
    return any(entry.floor and str(method).lower() in (name, entry.target.lower()) for name, entry in METHODS.items())
