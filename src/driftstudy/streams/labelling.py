"""Label availability as data: for each row, the row at which its label is revealed."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator as Random

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.streams.stream import Stream

NEVER = 2**62
SHARED = ("uniform", "nonuniform", "nonuniform-earliest")
REGIONS_PER_CLASS = 5
_SPEC = re.compile(r"(?P<kind>[a-z-]+)(:(?P<amount>[0-9.e-]+))?(\+delay:(?P<delay>\d{1,12}))?")


@dataclass(frozen=True)
class Labelling:
    """`amount` is a share of the rows or, for `initial`, a number of them."""

    kind: str
    amount: float | None = None
    delay: int = 0

    @classmethod
    def parse(cls, spec: str) -> "Labelling":
        problem = UserError(
            f"Cannot read the labelling {spec!r}. Write uniform:SHARE, nonuniform:SHARE or nonuniform-earliest:SHARE "
            "(a share above 0 and at most 1, such as 0.05), initial, initial:ROWS or given; "
            "any of them may end in +delay:ROWS."
        )
        if not (match := _SPEC.fullmatch(spec)):
            raise problem
        try:
            kind, amount = match["kind"], None if match["amount"] is None else float(match["amount"])
        except ValueError:
            raise problem from None
        if amount is None:
            valid = kind in ("initial", "given")
        else:
            valid = 0 < amount <= 1 if kind in SHARED else kind == "initial" and amount >= 1 and amount.is_integer()
        if not valid:
            raise problem
        return cls(kind, amount, int(match["delay"] or 0))

    @property
    def seed_name(self) -> str:
        """Leaves out the delay, so that a delayed run reveals the same rows as a prompt one."""
        return f"{self.kind}:{self.amount}"


@dataclass(frozen=True, eq=False)
class Schedule:
    """Step s holds the rows bounds[s]:bounds[s + 1]. A label is revealed after the step that holds row `reveal_at`."""

    bounds: Array
    reveal_at: Array
    initial_rows: int = 0


def make_schedule(stream: Stream, labelling: Labelling, seed: int, batch: int | None = None) -> Schedule:
    bounds, initial_rows = step_bounds(stream, labelling, batch)
    rng, rows, share = np.random.default_rng(seed), np.arange(len(stream)), labelling.amount or 0.0
    if labelling.kind == "uniform":
        revealed = rng.random(len(stream)) < share
    elif labelling.kind in SHARED:
        revealed = _nonuniform(stream, share, rng, earliest=labelling.kind == "nonuniform-earliest")
    else:
        revealed = rows < (initial_rows or len(stream))
    arrival = rows if stream.arrival is None else stream.arrival
    reveal_at = np.where(revealed & (stream.y != UNLABELLED), arrival + labelling.delay, NEVER)
    return Schedule(bounds, reveal_at, initial_rows)


def step_bounds(stream: Stream, labelling: Labelling, batch: int | None) -> tuple[Array, int]:
    """Where steps begin and end, and the rows of the unscored initial step (0 if there is none)."""
    batch, initial_rows = batch or stream.batch, 0
    if labelling.kind == "initial":
        initial_rows = int(labelling.amount or batch or 0)
        if not initial_rows:
            raise UserError(
                f"The stream {stream.name!r} has no batch size, so `initial` does not say how many rows are labelled. "
                "Write initial:ROWS, or set a batch size."
            )
    if not (stream.y[max(initial_rows, stream.score_from) :] != UNLABELLED).any():
        raise UserError(
            f"The stream {stream.name!r} ({len(stream):,} rows) has no labelled row to score after its first "
            f"{max(initial_rows, stream.score_from):,}. Use fewer initial rows or a lower score_from."
        )
    starts = np.arange(initial_rows, len(stream), batch or initial_rows or 1)
    return np.concatenate([np.zeros(int(initial_rows > 0), dtype=int), starts, [len(stream)]]), initial_rows


def find_regions(stream: Stream, seed: int) -> Array:
    """Cluster each class of each concept by k-means."""
    import warnings

    from scipy.cluster.vq import kmeans2, vq

    from driftstudy.streams.scaling import prepare_features

    rng, regions = np.random.default_rng(seed), np.zeros(len(stream), dtype=np.int8)
    X = prepare_features(stream.X, stream.numeric_columns(), stream.scaling, None)
    for rows in _strata(stream):
        sample = X[rng.permutation(rows)[:10_000]]
        distinct = len(np.unique(np.sum(sample * rng.random(X.shape[1]), axis=1)))
        with warnings.catch_warnings(action="ignore"):  # A cluster that empties is simply never labelled.
            centres, _ = kmeans2(sample, min(REGIONS_PER_CLASS, distinct), iter=20, minit="++", rng=rng)
        regions[rows] = vq(X[rows], centres)[0]
    return regions


def _nonuniform(stream: Stream, share: float, rng: Random, earliest: bool) -> Array:
    """Give each class of each concept its quota, exhausting one region before the next."""
    if stream.regions is None:
        raise ValueError("Nonuniform labelling needs the stream's regions; see find_regions.")
    revealed = np.zeros(len(stream), dtype=bool)
    for rows in _strata(stream):
        turn = rng.permutation(REGIONS_PER_CLASS)[stream.regions[rows]]
        within = rows if earliest else rng.random(len(rows))
        revealed[rows[np.lexsort((within, turn))[: round(share * len(rows))]]] = True
    return revealed


def _strata(stream: Stream) -> list[Array]:
    key = stream.y if stream.segment is None else stream.segment * len(stream.classes) + stream.y
    known = stream.y != UNLABELLED
    return [np.flatnonzero(known & (key == value)) for value in np.unique(key[known])]
