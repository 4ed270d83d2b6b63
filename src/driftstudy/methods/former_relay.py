"""Stand-ins for the classes that a relay pickled by version 0.2 names. `Relay` takes over what they hold."""

from typing import Any

from driftstudy.methods import keep_pickled_paths
from driftstudy.methods.maturity import LabelMaturity


class Fields(tuple[Any, ...]):
    """For a named tuple."""

    def __new__(cls, *fields: Any) -> "Fields":
        return super().__new__(cls, fields)


class Attributes:
    """For any other object."""


Chain = Combiner = Trail = Fields
LastingForest = Boosted = Attributes
Ripening = LabelMaturity

keep_pickled_paths(__name__, *(f"relay.{name}" for name in ("chain", "combiner", "models", "relays", "ripening")))
