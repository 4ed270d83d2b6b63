"""Reproducible studies of classifiers on drifting data streams whose labels are scarce, late or gone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from driftstudy.api import check, diagnose, evaluate, make_learner, monitor, read_stream
    from driftstudy.base.arrays import UNLABELLED
    from driftstudy.base.errors import DataWarning, Declined, LearnerError, UserError
    from driftstudy.methods.learner import Learner
    from driftstudy.model import Model, load, train
    from driftstudy.ranking.comparison import Comparison, compare
    from driftstudy.ranking.ranks import Ranking, rank
    from driftstudy.streams.stream import Stream

__all__ = [
    "UNLABELLED",
    "Comparison",
    "DataWarning",
    "Declined",
    "Learner",
    "LearnerError",
    "Model",
    "Ranking",
    "Stream",
    "UserError",
    "check",
    "compare",
    "diagnose",
    "evaluate",
    "load",
    "make_learner",
    "monitor",
    "rank",
    "read_stream",
    "train",
]

# Imported on first use, so that the command line and each job load only what they need.
_HOMES = {
    "base.errors": ("DataWarning", "Declined", "LearnerError", "UserError"),
    "base.arrays": ("UNLABELLED",),
    "streams.stream": ("Stream",),
    "methods.learner": ("Learner",),
    "ranking.ranks": ("Ranking", "rank"),
    "ranking.comparison": ("Comparison", "compare"),
    "api": ("check", "diagnose", "evaluate", "make_learner", "monitor", "read_stream"),
    "model": ("Model", "load", "train"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"driftstudy.{home}"), name)
    raise AttributeError(f"module 'driftstudy' has no attribute {name!r}")
