"""Where XGBoost, LightGBM and CatBoost depart from scikit-learn's conventions. None is imported unless it is in use."""

import copy
import os
import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from driftstudy.base.errors import unknown
from driftstudy.base.seeds import derive_seed
from driftstudy.methods.adapters.base import SEEDS, parts

# A default of ours, and every name by which a user could have chosen otherwise.
_QUIET: dict[str, list[tuple[int, tuple[str, ...]]]] = {
    "xgboost": [],
    "lightgbm": [(-1, ("verbose", "verbosity"))],
    "catboost": [(False, ("verbose", "silent", "logging_level")), (False, ("allow_writing_files", "train_dir"))],
}
_THREADS = {
    "xgboost": ("n_jobs", "nthread"),
    "lightgbm": ("n_jobs", "num_threads", "num_thread", "nthread", "nthreads"),
    "catboost": ("thread_count",),
}
_TWO_CLASS_OBJECTIVES = {"xgboost": "binary:logistic", "lightgbm": "binary"}


def library_of(model: Any) -> str:
    """The booster that an object's class is or extends, or ""."""
    packages = (ancestor.__module__.partition(".")[0] for ancestor in type(model).__mro__)
    return next((package for package in packages if package in _QUIET), "")


def prepare_boosters(model: Any, seed: int, options: Iterable[str]) -> None:
    """Unless told otherwise, each follows the run's seed, has OMP_NUM_THREADS threads or one, and is silent.

    Args:
        options: Further names to offer for a misspelt parameter.
    """
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    threads = int(allowed) if allowed.isdecimal() else 1
    for index, booster in enumerate(filter(library_of, parts(model))):
        library, given = library_of(booster), booster.get_params()
        if stray := _unused_parameters(booster):
            known = [name for name in (*given, *options) if name not in stray]
            raise unknown(f"parameter of {type(booster).__name__}:", stray[0], known)
        own_seed = derive_seed(seed, index) % 2**31
        for value, names in (*_QUIET[library], (own_seed, ("random_state", *SEEDS)), (threads, _THREADS[library])):
            if all(given.get(name) is None for name in names):
                booster.set_params(**{names[0]: value})


def needs_consecutive_classes(model: Any) -> bool:
    """XGBoost refuses the classes 0 and 2 without 1."""
    return any(library_of(part) == "xgboost" for part in parts(model))


def fit_to_two_classes(model: Any) -> None:
    """A window may hold just two of many classes, for which XGBoost and LightGBM refuse an objective of many."""
    for part in parts(model):
        library = library_of(part)
        if library in _TWO_CLASS_OBJECTIVES and str(part.objective).startswith(("multi", "softmax")):
            part.set_params(objective=_TWO_CLASS_OBJECTIVES[library], num_class=None)


def _unused_parameters(booster: Any) -> list[str]:
    """XGBoost and LightGBM take any keyword, and ignore one that is misspelt."""
    library = library_of(booster)
    if library == "lightgbm":
        from lightgbm.basic import _ConfigAliases

        known = _ConfigAliases.get(*_ConfigAliases._get_all_param_aliases())
        return [name for name in booster._other_params if name not in known]
    if library == "xgboost" and getattr(booster, "kwargs", None):  # It has no list of them, but warns when it fits.
        trial = copy.deepcopy(booster).set_params(n_estimators=1, verbosity=1, n_jobs=1)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                trial.fit(np.eye(2), np.arange(2))
            except ValueError:  # Some parameters suit only the real rows, and a wrong one will fail on those too.
                return []
        unused = " ".join(str(warning.message) for warning in caught if "are not used" in str(warning.message))
        return re.findall(r'"(\w+)"', unused)
    return []
