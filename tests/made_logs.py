"""A small simulated log of orders, of which a few are refunded. Refunds are known after a day, the rest after three."""

import zlib

import numpy as np
import pandas as pd

KEYS = {"target": "outcome", "time": "when", "scaling": "robust", "one_hot_limit": 10}


def orders(rows=1500, days=15, seed=0):
    rng = np.random.default_rng(seed)
    when = pd.Timestamp("2025-01-01") + pd.to_timedelta(
        np.sort(rng.choice(days * 86_400, rows, replace=False)), unit="s"
    )
    shop, amount = rng.integers(0, 40, rows), rng.lognormal(3, 1, rows).round(2)
    refunded = rng.random(rows) < np.where((amount > 60) | (shop == 7), 0.7, 0.02)
    return pd.DataFrame(
        {
            "when": when,
            "shop": [f"S{number}" for number in shop],
            "channel": rng.choice(["web", "app", "phone"], rows),
            "amount": np.where(rng.random(rows) < 0.05, np.nan, amount),
            "known": when + pd.to_timedelta(np.where(refunded, 1, 3), unit="D"),
            "outcome": np.where(refunded, "refund", "kept"),
        }
    )


class Diary:
    """A learner that records every call that teaches it. Its answers depend on all of them, and on their order."""

    def __init__(self):
        self.calls, self.digest = [], 0

    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X):
        second = (np.sin(X.sum(axis=1) + self.digest) + 1) / 2
        return np.column_stack([1 - second, second])

    def learn(self, X, y):
        self._note(X, ("learn", len(X), y.tolist()))

    def reveal(self, X, y, rows):
        self._note(X, ("reveal", rows.tolist(), y.tolist()))

    def _note(self, X, call):
        self.calls.append(call)
        self.digest = zlib.crc32(repr(call).encode() + X.round(9).tobytes(), self.digest)

    @property
    def told(self):
        """The labels that each row has been given."""
        labels, seen = {}, 0
        for kind, rows, y in self.calls:
            if kind == "learn":
                rows, seen = range(seen, seen + rows), seen + rows
            for row, label in zip(rows, y, strict=True):
                if label >= 0:
                    labels.setdefault(row, []).append(label)
        return labels
