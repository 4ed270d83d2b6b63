"""The supervised baselines of the OSNN paper, all built on one compiled Hoeffding tree."""
