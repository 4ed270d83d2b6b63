"""The comparison and its tests, against SciPy, scikit-learn and their formulas."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from made_runs import made, noisy
from scipy import stats
from sklearn import metrics

from driftstudy import compare
from driftstudy.evaluation.scoring import constant_scores, pseudo_values, score
from driftstudy.metrics.custom import own_metric
from driftstudy.metrics.registry import METRICS
from driftstudy.ranking.blocks import Blocks
from driftstudy.ranking.paired import JACKKNIFE, PERIODS, OneStream, sign_flip_test


def wide(**methods):
    return pd.DataFrame(methods).rename_axis("stream")


def exact_p(differences):
    return stats.permutation_test((differences,), np.mean, permutation_type="samples", n_resamples=np.inf).pvalue


def test_the_sign_flip_test_is_exact_with_ties_and_its_interval_inverts_it():
    differences = np.array([1, 1, 1, 1, 2, 2, -1, -1, 0, 0.5])
    found = sign_flip_test(np.append(differences, np.nan))
    assert (found.mean, found.wins, found.ties, found.losses) == (0.65, 7, 1, 2)
    assert found.p == pytest.approx(exact_p(differences))
    for inside, outside in ((found.low + 1e-6, found.low - 1e-6), (found.high - 1e-6, found.high + 1e-6)):
        assert exact_p(differences - outside) < 0.05 <= exact_p(differences - inside)


def test_many_streams_give_students_answer():
    differences = np.random.default_rng(0).normal(0.2, 1, 60)
    found, student = sign_flip_test(differences), stats.ttest_1samp(differences, 0)
    assert (found.p, found.low, found.high) == pytest.approx((student.pvalue, *student.confidence_interval()), abs=0.01)


@pytest.mark.parametrize("seed", range(12))
def test_every_part_of_a_comparison_agrees_with_every_other(seed):
    rng = np.random.default_rng(seed)
    values = np.round(rng.normal(size=(rng.integers(7, 13), 5)) + rng.normal(0, 1.5, 5), seed % 3)
    if seed % 2:
        values[rng.integers(0, 7, 3), rng.integers(0, 5, 3)] = np.nan
    scores = wide(**dict(zip("abcde", values.T, strict=True)))
    found, mirrored = compare(scores, "accuracy"), compare(-scores[::-1], "loss")
    assert (mirrored.leader, mirrored.tied) == (found.leader, found.tied)
    for row in found.differences.dropna().itertuples():
        assert row.difference == pytest.approx(found.means[found.leader] - found.means[row.method])
        assert row.difference == pytest.approx((scores[found.leader] - scores[row.method]).mean())
        assert row.low - 1e-9 <= row.difference <= row.high + 1e-9
        assert (row.p < 0.05) == (row.low > 0 or row.high < 0)
        assert (row.low > 0) == (row.method not in found.tied)
    json.dumps(found.to_dict(), allow_nan=False)


def test_nothing_is_gained_by_missing_the_hard_streams():
    level = np.array([90.0, 91, 92, 93, 94, 95, 50, 40])
    easy = np.where(level > 60, level - 1, np.nan)
    found = compare(wide(choosy=easy, whole=level, once=[99] + [np.nan] * 7), "accuracy")
    assert (found.leader, found.tied, found.missing) == ("whole", ["once"], {"once": 7, "choosy": 2})
    assert found.means["choosy"] == level.mean() - 1


def test_a_few_streams_are_judged_one_by_one():
    rng = np.random.default_rng(0)
    rows = [
        (stream, method, replicate, 70 + 10 * (method == best) + rng.normal(0, 0.3))
        for stream, best in {"x": "a", "y": "a", "z": "b"}.items()
        for method in "ab"
        for replicate in range(3)
    ]
    scores = pd.DataFrame(rows, columns=["stream", "method", "replicate", "accuracy"])
    found = compare(scores)
    assert (found.tested, found.tied, found.outcome("a", "b")) == (False, ["b"], 0)
    assert [(one.leader, one.tied) for one in found.each_stream.values()] == [("a", []), ("a", []), ("b", [])]
    assert compare(scores[scores["stream"] != "z"]).outcome("a", "b") == 1
    on_x = scores[scores["stream"] == "x"].pivot_table("accuracy", "replicate", "method")
    assert found.each_stream["x"].leads["b"].p == pytest.approx(stats.ttest_rel(on_x["a"], on_x["b"]).pvalue)


def on_one_stream(runs, parts, **keys):
    def blocks(values, unit):
        rows = [(place, method, value) for method in "ab" for place, value in enumerate(values)]
        scores = pd.DataFrame(rows, columns=[unit, "method", "score"])
        return Blocks.of(scores.assign(score=scores["score"].where(scores["method"] == "a", 0)), "score", unit)

    divided = blocks(parts.reshape(-1, 2).mean(axis=1), "period"), blocks(parts, "stretch")
    evidence = OneStream(
        blocks([np.mean(runs)], "stream"), blocks(runs, "replicate"), 0.05, False, False, *divided, **keys
    )
    return evidence.test("a", ["b"])["b"]


def test_the_jackknife_test_follows_its_formula_and_a_regime_is_no_noise():
    parts = np.repeat([20.0, -10], 10) + np.tile([1, -1], 10)
    rows, seeds = np.sum(np.diff(parts) ** 2) / (2 * 20 * 19), np.var([4, 5, 6], ddof=1) / 3
    freedom = (rows + seeds) ** 2 / (rows**2 / (2 * 19**2 / 56) + seeds**2 / 2)
    found = on_one_stream([4, 5, 6], parts)
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.95, freedom, 5, (rows + seeds) ** 0.5))
    assert (found.test, found.outcome, found.wins, found.losses) == (JACKKNIFE, 1, 5, 5)


def test_one_replicate_keeps_the_wide_test_unless_no_seed_matters():
    parts = np.repeat([20.0, -10], 10)
    found = on_one_stream([5], parts)
    assert (found.test, found.mean, found.outcome) == (PERIODS, 5, 0)
    assert on_one_stream([5], parts, unseeded=frozenset("ab")).test == JACKKNIFE


@pytest.mark.parametrize(("n_classes", "average"), [(2, "binary"), (3, "macro")])
def test_pseudo_values_are_scikit_learns_scores_without_each_stretch(n_classes, average):
    truth, probabilities = noisy(300, n_classes)
    predicted, indicators = probabilities.argmax(axis=1), np.eye(n_classes)[truth]
    judged = slice(1, None) if n_classes == 2 else slice(None)
    references = {
        "accuracy": (metrics.accuracy_score, truth, predicted),
        "plain_f_score": (partial(metrics.f1_score, average=average), truth, predicted),
        "average_precision": (metrics.average_precision_score, indicators[:, judged], probabilities[:, judged]),
        "mine": (metrics.balanced_accuracy_score, truth, predicted),
    }
    mine = own_metric(
        lambda truth, predictions: 100 * metrics.balanced_accuracy_score(truth, predictions), True, "mine"
    )
    found = pd.DataFrame(
        pseudo_values(score(*made(truth, None, probabilities, n_classes), [*METRICS.values(), mine]), 20)
    )
    assert "prequential_accuracy" not in found
    for name, (function, *arrays) in references.items():
        for stretch in (0, 7, 19):
            without = function(*(array[np.arange(300) // 15 != stretch] for array in arrays))
            assert found[name][stretch] == pytest.approx(100 * (20 * function(*arrays) - 19 * without))


def test_a_constant_answer_is_scored_in_the_streams_costs():
    truth = np.tile([0, 0, 0, 1], 25)
    found = constant_scores(score(*made(truth, truth, costs=np.tile([10.0, 2], (100, 1)))))
    assert (found["a"]["cost"], found["b"]["cost"], found["a"]["average_precision"]) == (2.5, 1.5, 25)
