"""Opening a relay that version 0.2 pickled: stand-ins for the classes that it names, and taking over their state."""

from typing import TYPE_CHECKING, Any

import numpy as np

from driftstudy.methods import keep_pickled_paths
from driftstudy.methods.maturity import LabelMaturity, SoleClass

if TYPE_CHECKING:
    from driftstudy.methods.relay import Relay


class Fields(tuple[Any, ...]):
    """For a named tuple."""

    def __new__(cls, *fields: Any) -> "Fields":
        return super().__new__(cls, fields)


class Attributes:
    """For any other object."""


Chain = Combiner = Trail = Fields
LastingForest = Boosted = Attributes
Ripening = LabelMaturity


def take_over(relay: "Relay", state: dict[str, Any]) -> None:
    """The models are refitted to its stored labels, and the combiner keeps its weights."""
    from driftstudy.methods.relay import RELAYED

    for name in ("n_classes", "n_features", "_seed", "_seen", "_may_track", "_renewal", "_follower"):
        setattr(relay, name, state[name])
    relay._maturity, relay._means = state["_ripening"], state["_moments"][0]
    former = dict(zip(state["_used"][1:], map(vars, state["_models"]), strict=False))
    d, heard = relay.n_features, relay._maturity.classes_heard
    odds = np.diff(former["lasting"]["_odds"], prepend=0) if "lasting" in former else np.ones(d)
    context_odds = np.diff(former["context"]["_odds"], prepend=0) if "context" in former else np.ones(2 * d + 1)
    unused = ("lasting", "context", "boosted", *RELAYED)
    relay._start(odds, context_odds, [name for name in unused if name not in state["_used"]])
    weights, _, shares, *_ = state["_chain"][1]
    learnt, names = dict(zip(state["_used"], weights, strict=True)), ["renewal", *relay._models, *RELAYED]
    learnt["previous"] = learnt.get("previous", 0) + learnt.get("neighbours", 0)  # Both were relayed beliefs.
    relay._combiner.weights[:], relay._combiner.shares[:] = [learnt.get(names[k], 0) for k in relay._used], shares
    rows, context = np.arange(relay._seen)[-len(relay._past_context) :], state["_past_context"]
    relay._past_context[rows % len(relay._past_context)] = context[rows % len(context)]
    for name, model in relay._models.items():
        stored = former.get(name, next(iter(former.values()), {})).get("_stored")
        if stored:
            model.add(*(np.concatenate(parts) for parts in zip(*stored, strict=True)))
    relay._sole = SoleClass(relay.n_classes, settled=len(heard) > 1)
    relay._sole.see(np.broadcast_to(0.0, (relay._seen, d)))  # The rows themselves were not kept.
    Z, y = relay._maturity.waiting
    relay._sole.hear(Z[:, -1].astype(np.int64), y)
    if len(heard):
        record = relay._combiner.record[0]
        record["heard_at"], record["waited"], record["arrivals"] = relay._seen, relay._seen, 1


keep_pickled_paths(__name__, *(f"relay.{name}" for name in ("chain", "combiner", "models", "relays", "ripening")))
