"""Where pickles of version 0.1 look for the mixture tracker, and then for its parts."""

from driftstudy.methods import keep_pickled_paths
from driftstudy.methods.tracker import MixtureTracker

__all__ = ["MixtureTracker"]

keep_pickled_paths(MixtureTracker.__module__, "batch.class_mixtures", "batch.units")
