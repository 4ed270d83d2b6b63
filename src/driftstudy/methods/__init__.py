"""Learners. Each has `predict(X)` and `learn(X, y)`; see `learner.Learner`.

Users' pickles name our classes by module, so a class whose objects a learner holds must stay importable by every path
that it had in a release.
"""

import sys


def keep_pickled_paths(module: str, *paths: str) -> None:
    """Lets `module` be imported by these paths too, once it is loaded, as `posixpath` is by `os.path`."""
    for path in paths:
        sys.modules[f"{__name__}.{path}"] = sys.modules[module]
