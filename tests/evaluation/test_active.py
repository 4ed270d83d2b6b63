"""Labellings under which the learner chooses its labels."""

from dataclasses import replace

import numpy as np
import pytest

from driftstudy import Stream, UserError, evaluate
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.task import make_task
from driftstudy.evaluation.tuning import judged_rows
from driftstudy.streams.labelling import NEVER

ROWS = 6000
X = np.column_stack([np.random.default_rng(0).random(ROWS), np.arange(ROWS)])
STREAM = Stream("s", X, np.where(np.arange(ROWS) % 50 == 0, -1, X[:, 0] > 0.5), ("a", "b"))
KINDS = ["active", "active-variable", "active-split"]
received = []


class Unsure:
    """Least sure where the first column is 0.5. It notes each label's row, and how many rows it had seen by then."""

    seen = 0

    def predict(self, X):
        self.seen += len(X)
        return (X[:, 0] > 0.5).astype(int)

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])

    def learn(self, X, y):
        received.extend((int(row), self.seen) for row in X[y >= 0, 1])


class WantsHighValues(Unsure):
    def ask(self, X):
        return X[:, 0]


class Indifferent(Unsure):
    def ask(self, X):
        return np.zeros(len(X))


class EverSurer(Unsure):
    def ask(self, X):
        return -X[:, 1]


def bought(labels, learner=Unsure, batch=None):
    received.clear()
    run = make_task(STREAM, labels, Seeds(1, "s", 0), batch).run("m", learner, {})
    return np.flatnonzero(run.reveal_at != NEVER)


@pytest.mark.parametrize("batch", [None, 64])
@pytest.mark.parametrize("kind", KINDS)
def test_the_budget_holds_at_every_row_and_is_nearly_spent_on_unsure_rows(kind, batch):
    rows = bought(f"{kind}:0.05", batch=batch)
    assert (np.arange(1, len(rows) + 1) <= 0.05 * (rows + 1) + 1e-9).all()
    assert len(rows) > 0.045 * ROWS
    assert [row for row, _ in received] == rows.tolist()
    assert (STREAM.y[rows] >= 0).all()
    assert np.abs(X[rows, 0] - 0.5).mean() < 0.2  # Blind choice gives 0.25.


def test_a_late_label_is_paid_for_when_asked_and_comes_when_due():
    rows = bought("active:0.05+delay:300")
    assert rows.tolist() == bought("active:0.05").tolist()
    bought("active:0.05+delay:300")
    assert received == [(row, row + 301) for row in rows.tolist() if row + 300 < ROWS]


def test_ask_sets_the_wants_and_equal_wants_lock_on_to_no_cycle():
    assert X[bought("active:0.05", WantsHighValues), 0].mean() == pytest.approx(0.75, abs=0.04)
    assert np.bincount(bought("active:0.05", Indifferent) % 10).max() < 0.2 * 0.05 * ROWS


def test_wants_that_only_fall_still_buy_labels_throughout():
    per_thousand = np.bincount(bought("active:0.05", EverSurer) // 1000, minlength=6)
    assert per_thousand.min() > 0.5 * 0.05 * 1000


def test_a_method_without_probabilities_is_declined_and_tuning_needs_an_oracle():
    assert "cannot choose" in evaluate(STREAM, "no_change", "active:0.1")["declined"].item()
    with pytest.raises(UserError, match="oracle"):
        judged_rows(make_task(STREAM, "active:0.1", Seeds(1, "s", 0)), oracle=False)


def test_no_label_reaches_the_coding_of_large_categories():
    stream = replace(STREAM, large_categories=("shop",), codes=np.arange(ROWS)[:, None] % 70)
    flipped = replace(stream, y=np.where(stream.y < 0, -1, 1 - stream.y))
    first, second = (make_task(s, "active:0.1", Seeds(1, "s", 0)).X for s in (stream, flipped))
    assert np.array_equal(first, second)
