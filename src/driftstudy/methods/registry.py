"""The built-in methods by name. Nothing is imported until a method is used."""

from dataclasses import dataclass
from pathlib import Path

from driftstudy.base.errors import UserError, unknown
from driftstudy.base.paths import short_path


@dataclass(frozen=True)
class Method:
    title: str
    path: str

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
    "renewal_forest": Method("Renewal forest", "renewal.model:RenewalForest"),
    "mixture_tracker": Method("Mixture tracker", "batch.tracker:MixtureTracker"),
    "majority": Method("Majority", "floors:Majority"),
    "no_change": Method("No change", "floors:NoChange"),
    "frozen": Method("Frozen", "floors:Frozen"),
}


def resolve_method(method: str, folder: Path = Path()) -> str:
    """`module:Class` or `file.py:Class` for a built-in name, a module's class or a file's class."""
    source, _, class_name = method.rpartition(":")
    if not source:
        if method.lower() in METHODS:
            return METHODS[method.lower()].target
        if method.endswith(".py"):
            raise UserError(f"Name the class too: {method}:ClassName.")
        raise unknown("method", method, METHODS)
    if not source.endswith(".py"):
        return method
    path = (folder / Path(source).expanduser()).resolve()
    if not path.is_file():
        raise UserError(f"The learner's file {path} does not exist. In a study, paths are relative to the study file.")
    return f"{short_path(path)}:{class_name}"
