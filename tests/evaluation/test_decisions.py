"""The rules that learn a threshold, and the thresholds in hindsight."""

import copy
from itertools import pairwise

import numpy as np
import pytest
from made_runs import made
from sklearn.metrics import precision_score, recall_score

from driftstudy.evaluation.decisions import Decider, decided
from driftstudy.evaluation.scoring import score
from driftstudy.metrics.probabilistic import PER_MILLION

ROWS = 20_000


def payments(rows=ROWS, batch=1, distort=lambda risk: risk, waits=(0, 0), seed=0):
    """About 3% fraud, with the true risk as the probability unless it is distorted. `waits` is by class."""
    rng = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(-rng.normal(-5, 2, rows)))
    truth = (rng.random(rows) < risk).astype(int)
    shown = distort(risk).astype(np.float32).astype(float)
    return made(
        truth,
        probabilities=np.column_stack([1 - shown, shown]),
        bounds=[*range(0, rows, batch), rows],
        reveal_at=np.arange(rows) + np.take(waits, truth),
        costs=np.column_stack([rng.uniform(20, 100, rows), np.full(rows, 5.0)]),
    )


def overconfident(risk):
    """As after training on balanced classes."""
    return 30 * risk / (30 * risk + 1 - risk)


def bayes(run, stream):
    return (run.probabilities[:, ::-1] * stream.costs).argmin(axis=1)


@pytest.mark.parametrize("batch", [1, 700])
@pytest.mark.parametrize("share", [0.005, 0.01, 0.1])
def test_alerts_flags_about_its_share_and_the_likeliest(share, batch):
    run, stream = payments(batch=batch)
    flagged = decided(run, stream, f"alerts:{share}") == 1
    assert flagged.mean() == pytest.approx(share, rel=0.25)
    assert np.median(run.probabilities[flagged, 1]) > np.quantile(run.probabilities[:, 1], 1 - share)


def test_alerts_follows_scores_that_shift():
    run, stream = payments(distort=lambda risk: np.append(risk[:8000], overconfident(risk[8000:])))
    assert decided(run, stream, "alerts:0.05")[10_000:].mean() == pytest.approx(0.05, rel=0.15)


def test_alerts_does_not_flag_all_rows_that_tie():
    run, stream = payments(distort=lambda risk: np.full_like(risk, 0.03))
    assert not decided(run, stream, "alerts:0.01").any()


@pytest.mark.parametrize("waits", [(0, 0), (4000, 100), (0, 4000)])
def test_cost_is_bayes_rule_for_calibrated_probabilities_however_the_labels_come(waits):
    run, stream = payments(waits=waits)
    assert np.mean(decided(run, stream, "cost") == bayes(run, stream)) > 0.995


def test_cost_learns_the_threshold_of_a_score_that_is_not_calibrated():
    (run, stream), (ideal, _) = payments(distort=overconfident, waits=(1000, 100)), payments()

    def spent(classes):
        return np.where(classes == stream.y, 0, np.where(stream.y == 1, *stream.costs.T))[5000:].mean()

    assert spent(decided(run, stream, "cost")) < 1.1 * spent(bayes(ideal, stream)) < 0.5 * spent(bayes(run, stream))


@pytest.mark.parametrize("rule", ["alerts:0.02", "cost", "balanced", 0.1])
@pytest.mark.parametrize("batch", [3, 250])
def test_a_whole_run_is_decided_as_if_it_came_step_by_step(rule, batch):
    """The steps are given nothing of later rows or untold labels, so this also shows that no rule looks ahead."""
    run, stream = payments(3000, batch, overconfident, waits=(300, 20))
    decider, classes = Decider(rule, 2, 1), []
    for start, stop in pairwise(run.bounds):
        probabilities, costs = run.probabilities[start:stop], stream.costs[start:stop]
        classes += decider.decide(probabilities, run.predictions[start:stop], costs).tolist()
        decider.observe(probabilities, costs)
        told = np.flatnonzero((start <= run.reveal_at) & (run.reveal_at < stop))
        decider.tell(told, stream.y[told])
    replayed = Decider(rule, 2, 1)
    assert replayed.replay(run, stream).tolist() == classes
    assert 0 < sum(classes) < len(classes)
    np.testing.assert_equal(vars(replayed), vars(decider))


def test_balanced_counts_an_assumed_label_until_it_is_corrected():
    run, stream = made([1, 0, 1, 0, 0], probabilities=[[0.6, 0.4]] * 5, reveal_at=[0, 1, 2, 9, 9])
    run.told, run.corrected_at = np.array([0, 0, 1, 0, 0]), np.array([3, 9, 9, 9, 9])
    assert decided(run, stream, "balanced").tolist() == [0, 0, 0, 1, 0]  # Counts of 2 and 1, and then of 1 and 2.


def test_deciding_changes_nothing():
    (run, stream), decider = payments(2000), Decider("alerts:0.1", 2, 1)
    decider.observe(run.probabilities)
    before = copy.deepcopy(vars(decider))
    assert decider.decide(run.probabilities, run.predictions, stream.costs).sum() == 200
    np.testing.assert_equal(vars(decider), before)


def test_the_rule_cost_needs_costs():
    assert "needs the stream's `costs`" in score(*made([0, 1], probabilities=np.eye(2)), decide="cost").declined


def test_each_operating_point_is_what_its_threshold_gives():
    run, stream = payments(4000, distort=lambda risk: risk.round(2))
    stream = made(stream.y, run.predictions, costs=stream.costs, times=np.linspace(0, 8 * 86_400, 4000), dated=True)[1]
    found = score(run, stream).operating_points
    points = {name.removeprefix("operating:"): values for name, (_, values) in found.items()}
    for index in range(0, len(points["threshold"]), 7):
        flagged = run.probabilities[:, 1] >= points["threshold"][index]
        assert flagged.sum() >= found["operating:alerts"][0][index] * 4000 // PER_MILLION
        assert points["alerts"][index] == pytest.approx(100 * flagged.mean())
        assert points["alerts_per_day"][index] == pytest.approx(flagged.sum() / 8)
        assert points["precision"][index] == pytest.approx(100 * precision_score(stream.y, flagged))
        assert points["recall"][index] == pytest.approx(100 * recall_score(stream.y, flagged))
        missed, false_alarms = (stream.y == 1) & ~flagged, (stream.y == 0) & flagged
        assert points["cost"][index] == pytest.approx((stream.costs[missed, 0].sum() + 5 * false_alarms.sum()) / 4000)


def test_balanced_classes_have_no_operating_points():
    assert not score(*made([0, 1] * 500, probabilities=np.eye(2)[[0, 1] * 500])).operating_points
