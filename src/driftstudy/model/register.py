"""Which rows a model has had, so that none is learnt twice and no label reaches the wrong one."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from driftstudy.base.arrays import UNLABELLED, Array
from driftstudy.base.errors import UserError
from driftstudy.model.pending import SLACK, Records
from driftstudy.streams.io.values import identities

REMEMBERED = 1_000_000
UNKNOWN = -1  # As an entry, none. As a row's number, one that cannot be had.
NO_CONTENT = 0
_SURE_BITS = 30  # Rows without an identity are a repeat if the chance of their being equal is below 2**-30.
_RARELY = 0.01  # The equal pairs per row up to which a time and the inputs identify a row.
_REMEDY = "Give every row an index of its own, or name a column of identifiers as `index` in `train`."


class Marks(NamedTuple):
    """What rows are known by: digests of each one's identifier, and of its time and inputs."""

    keys: Array
    contents: Array

    def take(self, which: Array | slice) -> "Marks":
        return Marks(self.keys[which], self.contents[which])


@dataclass
class Register:
    """An *entry* is a position in `seen`.

    Attributes:
        indexed: Whether a column identifies rows. If not, their frame's index does, which two rows may share.
        timed: Whether rows have a time.
        distinct: Whether the history hardly had two equal rows.
        proof: How many different rows in succession must equal earlier ones before they are taken for a repeat.
        seen: For each row: its number, `key`, `content` and `time`; whether it `waited` for its label; and the labels
            that it has `had`, as bits.
        horizon: The time of the latest row that it has forgotten, if it has forgotten any.
    """

    indexed: bool
    timed: bool
    distinct: bool
    proof: int
    seen: Records
    horizon: float | None = None

    @classmethod
    def like(cls, contents: Array, indexed: bool, timed: bool) -> Self:
        """An empty register for rows that are equal as often as those with these `contents`."""
        counts = np.unique(contents, return_counts=True)[1]
        equal_pairs, pairs = int(np.sum(counts * (counts - 1) // 2)), math.comb(len(contents), 2)
        bits_per_row = math.log2((pairs + 2) / (equal_pairs + 1))
        seen = Records(
            row=np.empty(0, dtype=np.int64),
            time=np.empty(0),
            waited=np.empty(0, dtype=bool),
            **{name: np.empty(0, dtype=np.uint64) for name in ("key", "content", "had")},
        )
        proof = max(math.ceil(_SURE_BITS / bits_per_row), 2)
        return cls(indexed, timed, equal_pairs < _RARELY * len(contents), proof, seen)

    def state(self) -> dict[str, Any]:
        return vars(self) | {"seen": self.seen.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        others = {name: value for name, value in state.items() if name != "seen"}
        return cls(seen=Records(**state["seen"]), **others)

    def add(self, marks: Marks, rows: Array, times: Array, y: Array) -> Array:
        """Returns the rows' entries."""
        seen, waited = self.seen, y == UNLABELLED
        had = np.where(waited, np.uint64(0), _bit(y))
        seen.append(len(rows), row=rows, key=marks.keys, content=marks.contents, time=times, waited=waited, had=had)
        return np.arange(len(seen) - len(rows), len(seen))

    def forget_oldest(self, at_least: int) -> None:
        """Keeps the usual number of rows, or `at_least`. Entries from before it no longer hold."""
        seen, kept = self.seen, max(REMEMBERED, at_least)
        if len(seen) > SLACK * kept:
            self.horizon = float(seen["time"][:-kept].max())
            seen.keep(np.arange(len(seen)) >= len(seen) - kept)

    def reserve(self, index: pd.Index, marks: Marks, order: Array, entries: Array, new: Array) -> None:
        """Notes the positions in a frame that gave no row of that index, so that their labels reach no other row."""
        if self.indexed or not is_positional(index):
            return
        placed = new | ((entries != UNKNOWN) & (self.seen["key"][entries] == marks.keys))
        if placed.sum() < len(index):
            keys = keys_of(index.delete(order[placed]))
            self.seen.append(len(keys), row=UNKNOWN, key=keys, content=NO_CONTENT, time=-np.inf, waited=True, had=0)

    def recognise(self, marks: Marks, positional: bool) -> tuple[Array, Array, Array]:
        """For each row of a frame: its entry if it is a repeat, its first position in the frame, and if it clashes.

        A row clashes if it has the identifier of an earlier row, and is not that row.
        """
        seen, own = self.seen, np.arange(len(marks.keys))
        no_clash = np.zeros(len(own), dtype=bool)
        if self.indexed:
            entries, firsts = _latest(seen["key"], marks.keys), _firsts(marks.keys)
            earlier = np.where(entries == UNKNOWN, marks.contents[firsts], seen["content"][entries])
            return entries, firsts, (earlier != marks.contents) & (earlier != NO_CONTENT)
        if positional and self.timed and self.distinct:
            return _latest(seen["content"], marks.contents), own, no_clash
        if positional:
            return self._repeated_start(marks), own, no_clash
        both = marks.keys + marks.contents
        entries, firsts = _latest(seen["key"] + seen["content"], both), _firsts(both)
        if not self.distinct:
            shared = (_latest(seen["key"], marks.keys) != UNKNOWN) | (_firsts(marks.keys) != own)
            # Where an index is used again for other rows, the few that are equal too are so by chance.
            if np.sum((entries != UNKNOWN) | (firsts != own)) < shared.sum() / 2:
                return np.full(len(own), UNKNOWN), own, no_clash
        return entries, firsts, no_clash

    def find(self, index: pd.Index, y: Array, positional: bool) -> Array:
        """The entry of the row that each label is for. Raises `UserError` if that could be more than one row."""
        seen, keys = self.seen, keys_of(index)
        entries = _latest(seen["key"], keys)
        if self.indexed or (entries == UNKNOWN).all():
            return entries
        holders = _holding(seen["key"], keys)
        shared = _counts(seen["key"][holders], keys) > 1
        waits = _counts(seen["key"][holders[seen["waited"][holders]]], keys)
        waited, rows = seen["waited"][entries], seen["row"][entries]
        # A row that came with its label gives up its index to a later one, unless such older rows are named too.
        taken_over = shared & waited & (waits == 1)
        older = ~waited & (entries != UNKNOWN)
        if taken_over.any() and (rows[older] < rows[taken_over].min()).any() and not shared[older].all():
            taken_over[:] = False
        unclear = shared & ~taken_over & ~((waits == 0) & self.has_had(entries, y))
        if unclear.any():
            raise UserError(
                f"More than one row has had the index {listed(index[unclear])}, so these labels could reach the wrong "
                f"rows. {_REMEDY} For now, give `learn` the same rows again, with their labels."
            )
        known, had = entries != UNKNOWN, seen["had"][entries]
        changed = known & (had != 0) & ~self.has_had(entries, y)
        if positional and (changed & ~waited).sum() > known.sum() / 4:
            raise UserError(
                f"These labels are numbered from 0, and would change those of the rows {listed(index[changed])}. "
                "Give them the index of the rows that they are for, or correct a label with a dict."
            )
        return entries

    def has_had(self, entries: Array, y: Array) -> Array:
        had: Array = self.seen["had"][entries] & _bit(y) != 0
        return had

    def note(self, entries: Array, y: Array) -> None:
        np.bitwise_or.at(self.seen["had"], entries, _bit(y))

    def _repeated_start(self, marks: Marks) -> Array:
        """Rows with no identity are repeats only if the frame begins with a long enough run of earlier rows."""
        contents, earlier = marks.contents, self.seen["content"]
        entries = np.full(len(contents), UNKNOWN)
        if len(contents) < self.proof:
            return entries
        starts = np.flatnonzero(earlier[: max(len(earlier) - self.proof + 1, 0)] == contents[0])
        if not self.distinct:
            starts = starts[self.seen["key"][starts] == marks.keys[0]]
        for offset in range(1, self.proof):
            starts = starts[earlier[starts + offset] == contents[offset]]
        if len(starts):
            run = earlier[starts[-1] :][: len(contents)]
            length = int(np.append(run == contents[: len(run)], False).argmin())
            if len(np.unique(contents[:length])) >= self.proof:
                entries[:length] = starts[-1] + np.arange(length)
        return entries


def marks_of(ids: pd.Index, X: Array, codes: Array, times: Array | None, indexed: bool) -> Marks:
    """With an identifier and a time, a row is the same one even if an input has since been amended."""
    parts = [] if times is None else [times]
    if times is None or not indexed:
        parts += [X, codes]
    values = np.column_stack(parts) + 0.0  # Which makes -0 into 0.
    values[np.isnan(values)] = np.nan
    return Marks(keys_of(ids), _digests(row.tobytes() for row in values.astype("<f8", copy=False)))


def keys_of(ids: pd.Index) -> Array:
    return _digests(text.encode(errors="surrogatepass") for text in identities(ids))


def is_positional(index: pd.Index) -> bool:
    """Whether the index only numbers the rows from 0, as that of any new frame does."""
    return index.dtype.kind in "iu" and index.equals(pd.RangeIndex(len(index)))


def listed(ids: pd.Index, most: int = 5) -> str:
    """Such as `'A1', 'A2' and 7 more`."""
    text = ", ".join(map(repr, ids[:most].tolist()))
    return f"{text} and {len(ids) - most:,} more" if len(ids) > most else text


def _digests(items: Iterable[bytes]) -> Array:
    return np.frombuffer(b"".join(hashlib.blake2b(item, digest_size=8).digest() for item in items), dtype="<u8")


def _bit(y: Array) -> Array:
    bits: Array = np.uint64(1) << (y % 64).astype(np.uint64)
    return bits


def _holding(values: Array, wanted: Array) -> Array:
    """The positions of the values that are among those wanted."""
    return np.flatnonzero(values == wanted[0] if len(wanted) == 1 else pd.Index(values).isin(wanted))


def _latest(values: Array, wanted: Array) -> Array:
    """The last position of each wanted value, or `UNKNOWN`."""
    holders = _holding(values, wanted)
    if not len(holders):
        return np.full(len(wanted), UNKNOWN)
    holders = holders[np.argsort(values[holders], kind="stable")]
    last = holders[np.searchsorted(values[holders], wanted, side="right") - 1]
    return np.where(values[last] == wanted, last, UNKNOWN)


def _counts(values: Array, wanted: Array) -> Array:
    ordered = np.sort(values)
    counts: Array = np.searchsorted(ordered, wanted, side="right") - np.searchsorted(ordered, wanted)
    return counts


def _firsts(values: Array) -> Array:
    """For each value, the position at which it first occurs."""
    if len(values) == 1:
        return np.zeros(1, dtype=np.int64)
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return firsts[inverse]
