import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from made_runs import made, noisy
from scipy.stats import gmean
from sklearn import metrics as peer

from driftstudy import UserError
from driftstudy.evaluation.scoring import score
from driftstudy.metrics.base import Periods
from driftstudy.metrics.registry import METRICS, find_metric, read_reasons, score_columns


def by_scikit_learn(truth, probabilities, positive):
    predictions, n_classes = probabilities.argmax(axis=1), probabilities.shape[1]
    wanted, chances = np.eye(n_classes)[truth], probabilities
    if n_classes == 2:
        wanted, chances = wanted[:, [positive]], chances[:, [positive]]
    average = {"average": "macro"} if n_classes > 2 else {"pos_label": positive, "average": "binary"}
    precision, recall, f_score, _ = peer.precision_recall_fscore_support(truth, predictions, **average, zero_division=0)
    return {
        "accuracy": 100 * peer.accuracy_score(truth, predictions),
        "balanced_accuracy": 100 * peer.balanced_accuracy_score(truth, predictions),
        "g_mean": 100 * gmean(peer.recall_score(truth, predictions, average=None)),
        "roc_auc": 100 * peer.roc_auc_score(wanted, chances),
        "average_precision": 100 * peer.average_precision_score(wanted, chances),
        "plain_precision": 100 * precision,
        "plain_recall": 100 * recall,
        "plain_f_score": 100 * f_score,
        "log_loss": peer.log_loss(truth, probabilities),
        "brier": sum(map(peer.brier_score_loss, wanted.T, chances.T)),
    }, {
        "prequential_accuracy": 100 * peer.accuracy_score(truth, predictions),
        "f_score": 100 * f_score,
        "precision": 100 * precision,
        "recall": 100 * recall,
        "kappa": 100 * peer.cohen_kappa_score(truth, predictions),
    }


@pytest.mark.parametrize(("n_classes", "positive"), [(2, 1), (2, 0), (4, 1)])
def test_scores_curves_and_periods_equal_scikit_learn(n_classes, positive):
    truth, probabilities = noisy(5000, n_classes)
    run, stream = made(truth, None, probabilities, n_classes, positive=positive)
    scores, periods = score(run, stream), Periods([0, 300, 1000], 5000)
    for name, value in by_scikit_learn(truth, probabilities, positive)[0].items():
        assert scores.values[name] == pytest.approx(value), name
    for name, value in by_scikit_learn(truth[700:800], probabilities[700:800], positive)[0].items():
        assert (scores.curves[name][0][7], scores.curves[name][1][7]) == pytest.approx((799, value)), name
    plain, unfaded = by_scikit_learn(truth[300:1000], probabilities[300:1000], positive)
    for name, value in (plain | unfaded).items():
        assert METRICS[name].by_period(scores.outcome, periods)[1] == pytest.approx(value), name


def test_a_class_that_never_occurs_is_left_out_of_the_means():
    truth, probabilities = noisy(400, 3)
    alone = score(*made(truth, None, probabilities, 3)).values
    among_more = score(*made(truth, None, np.pad(probabilities, ((0, 0), (0, 2))), 5)).values
    assert among_more == pytest.approx(alone)


def test_only_scored_rows_count():
    truth, probabilities = noisy(600, 2)
    known = (np.arange(600) >= 100) & (np.arange(600) % 7 > 0)
    gappy = score(*made(np.where(np.arange(600) % 7 > 0, truth, -1), None, probabilities, score_from=100))
    clean = score(*made(truth[known], None, probabilities[known]))
    assert gappy.rows == known.sum()
    assert gappy.values | {"labels_used": 0} == pytest.approx(clean.values | {"labels_used": 0})


def test_no_row_after_score_until_counts_nor_one_that_the_production_model_left_empty():
    logged = np.full((10, 2), 0.5)
    logged[2] = np.nan
    scores = score(*made([0, 1] * 5, [0, 1, 1, 1, 0, 0, 1, 0, 1, 0], score_until=5, logged={"score": logged}))
    assert (scores.rows, scores.values["accuracy"]) == (5, 80)


def test_cost_prices_each_error_by_its_own_row():
    costs = np.array([[100, 1], [200, 2], [300, 3], [400, 4]], dtype=float)
    assert score(*made([1, 1, 0, 0], [0, 1, 1, 0], costs=costs)).values["cost"] == (100 + 3) / 4
    assert score(*made([1, 1, 0, 0], [0, 1, 1, 0], costs=costs, positive=0)).values["cost"] == (1 + 300) / 4
    assert score(*made([1, 0], [0, 1])).reasons["cost"] == "the stream has no `costs`"


def test_precision_is_empty_where_nothing_is_flagged():
    values = score(*made([0, 0, 1], [0, 0, 0])).values
    assert (values["plain_precision"], values["plain_recall"], values["plain_f_score"]) == (None, 0, 0)


def test_the_kappas_of_moa_s_example():
    values = score(*made([1, 1, 0, 0], [1, 1, 1, 1])).values
    assert (values["kappa_temporal"], values["kappa_m"]) == (0, -100)


def test_the_kappas_equal_a_row_by_row_count():
    truth = np.random.default_rng(0).integers(0, 3, 300)
    predictions = np.where(np.arange(300) % 3, truth, 1)
    repeated = np.mean([label == (truth[row - 1] if row else 0) for row, label in enumerate(truth)])
    commonest = np.mean([label == np.bincount(truth[: row + 1]).argmax() for row, label in enumerate(truth)])
    values, accuracy = score(*made(truth, predictions, n_classes=3)).values, np.mean(truth == predictions)
    for name, baseline in (("kappa_temporal", repeated), ("kappa_m", commonest)):
        assert values[name] == pytest.approx(100 * (accuracy - baseline) / (1 - baseline))


def drifting(*wrong, rows=12_000, drifts=(4000, 8000), **facts):
    truth = np.arange(rows) % 2
    predictions = truth.copy()
    for part in wrong:
        predictions[part] = 1 - truth[part]
    return score(*made(truth, predictions, drifts=drifts, **facts))


@pytest.mark.parametrize(
    ("wrong", "losses", "recoveries"),
    [
        ([], [0, 0], [0, 0]),
        # A window of 500 is back at 95% once all but 25 of the errors have left it.
        ([slice(4000, 4100), slice(8000, 8300)], [20, 60], [575, 775]),
        ([slice(4000, 4020)], [4, 0], [0, 0]),
        ([slice(4000, 4050), slice(6000, 6200)], [40, 0], [2675, 0]),
        # Half right for ever after: no recovery, however steady, and the second drift then takes nothing more.
        ([slice(4000, None, 2)], [50, 0], [4000, 0]),
        ([slice(8000, None)], [0, 100], [0, 4000]),
        # Both levels are 90, and 95% of that allows 72 errors in the window.
        ([slice(3000, 3100), slice(7000, 7100), slice(8000, 8200)], [10, 30], [3528, 628]),
    ],
)
def test_drift_metrics_on_curves_made_by_hand(wrong, losses, recoveries):
    scores = drifting(*wrong)
    for name, expected in (("drift_loss", losses), ("recovery_rows", recoveries)):
        assert [axis.tolist() for axis in scores.curves[name]] == [[4000, 8000], expected]
        assert scores.values[name] == np.mean(expected)


def test_short_concepts_get_a_shorter_window_and_an_unscored_drift_is_passed_over():
    scores = drifting(slice(800, 820), rows=1200, drifts=(400, 800), score_from=400)
    assert (scores.values["drift_loss"], scores.values["recovery_rows"]) == (20, 115)


def test_an_undefined_value_is_empty_and_says_why():
    scores = score(*made([0] * 50, None, [[0.9, 0.1]] * 50))
    empty = {name for name, value in scores.values.items() if value is None}
    assert {"roc_auc", "average_precision", "kappa_temporal", "kappa_m", "drift_loss", "recovery_rows"} <= empty
    assert read_reasons(scores.columns()["undefined"]) == scores.reasons
    assert set(scores.reasons) == empty
    assert not empty & set(scores.curves)
    assert scores.reasons["roc_auc"] == "the scored rows hold only one class"
    assert list(scores.columns()) == score_columns()


def test_a_period_with_one_class_is_a_gap_in_the_curve():
    truth = [0] * 20 + [1] * 20 + [0, 1] * 10
    curves = score(*made(truth, None, np.eye(2)[truth])).curves
    for name in ("roc_auc", "average_precision", "balanced_accuracy", "g_mean"):
        assert curves[name][1].tolist() == pytest.approx([np.nan, np.nan, 100], nan_ok=True)


def test_without_probabilities_only_their_metrics_are_empty():
    truth, probabilities = noisy(200, 2)
    run, stream = made(truth, None, probabilities)
    full, bare = score(run, stream), score(replace(run, probabilities=None, no_probabilities="a | b: c"), stream)
    lost = {name for name in METRICS if bare.values[name] != full.values[name]}
    assert lost == {"roc_auc", "average_precision", "log_loss", "brier"}
    assert {read_reasons(bare.columns()["undefined"])[name] for name in lost} == {"a / b: c"}


def test_the_registry_loads_no_heavy_library_and_suggests_names():
    code = "import sys, driftstudy.metrics.custom; print({'numba', 'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
    with pytest.raises(UserError, match="Did you mean 'roc_auc'"):
        find_metric("rocauc")
