from dataclasses import replace

import numpy as np
import pytest
from made_runs import made, noisy
from pydantic import TypeAdapter, ValidationError

from driftstudy.evaluation.run import pack_probabilities, unpack_probabilities
from driftstudy.evaluation.scoring import NO_LABEL, over_replicates, run_series, score, score_rows, scoring_warnings
from driftstudy.metrics.balance import is_imbalanced
from driftstudy.metrics.prequential import weight_of_start
from driftstudy.metrics.registry import METRICS
from driftstudy.streams.labelling import NEVER
from driftstudy.study.schema.common import Decide


@pytest.mark.parametrize("n_classes", [2, 4])
def test_balanced_divides_by_the_shares_revealed_before_each_step(n_classes):
    truth, rng = noisy(300, n_classes)[0], np.random.default_rng(1)
    probabilities = rng.dirichlet(np.ones(n_classes), 300)
    reveal_at = np.where(rng.random(300) < 0.3, np.arange(300) + rng.integers(0, 40, 300), NEVER)
    run, stream = made(truth, None, probabilities, n_classes, [*range(0, 300, 7), 300], reveal_at)
    expected = []
    for row, chances in enumerate(probabilities):
        seen = truth[reveal_at < row // 7 * 7]
        lifts = {label: chances[label] / np.mean(seen == label) for label in set(seen)}
        expected.append(max(lifts, key=lifts.get) if lifts else chances.argmax())
    scores = score(run, stream, decide="balanced")
    assert scores.predictions.tolist() == expected != run.predictions.tolist()
    assert scores.values["accuracy"] == pytest.approx(100 * np.mean(truth == expected))
    assert scores.values["log_loss"] == score(run, stream).values["log_loss"]
    other_hidden = replace(stream, y=np.where(reveal_at < 300, truth, (truth + 1) % n_classes))
    assert score(run, other_hidden, decide="balanced").predictions.tolist() == expected


def test_balanced_keeps_the_answer_of_a_learner_that_knows_only_the_shares():
    truth = np.append([0, 1], noisy(200, 2)[0])
    counts = np.cumsum(np.eye(2)[truth], axis=0)
    shares = np.vstack([[0.5, 0.5], (counts / counts.sum(axis=1, keepdims=True))[:-1]])
    run, stream = made(truth, None, unpack_probabilities(pack_probabilities(shares)))
    assert np.array_equal(score(run, stream, decide="balanced").predictions, run.predictions)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("votes", range(1, 10))
def test_a_threshold_flags_the_positive_class_from_that_probability_on(votes, positive):
    chances = np.arange(11) / 10
    stored = unpack_probabilities(pack_probabilities(np.c_[1 - chances, chances][:, :: 1 if positive else -1]))
    scores = score(*made([0, 1] * 5 + [0], None, stored, positive=positive), decide=votes / 10)
    assert (scores.predictions == positive).tolist() == [False] * votes + [True] * (11 - votes)
    assert scores.positive == "ab"[positive]


@pytest.mark.parametrize(
    ("pair", "rule", "message"),
    [
        (made([0, 1], [0, 1]), "balanced", "needs probabilities, but the method gives no probabilities"),
        (made([0, 1, 2], None, np.eye(3), 3), 0.2, "for two classes, but the stream has 3"),
    ],
)
def test_a_rule_that_does_not_fit_gives_no_scores(pair, rule, message):
    scores = score(*pair, decide=rule)
    assert message in scores.declined
    assert set(scores.values.values()) == {None}
    assert run_series(*pair, scores, np.arange(2)) == {}
    assert score_rows(*pair, np.arange(2), METRICS["accuracy"], decide=rule) is None


@pytest.mark.parametrize("rule", [0, 1, 30, True, "best", [0.5], "alerts", "alerts:1", "alerts:5%"])
def test_a_bad_rule_is_refused(rule):
    with pytest.raises(ValidationError, match="own, balanced, cost, alerts:SHARE or a threshold"):
        TypeAdapter(Decide).validate_python(rule)


def test_tuning_s_score_reads_only_the_rows_given():
    truth, probabilities = noisy(300, 2)
    rows = np.arange(0, 300, 3)
    alone = score(*made(truth[rows], None, probabilities[rows]), fading=0.9).values
    for name in ("prequential_accuracy", "kappa_temporal", "roc_auc", "drift_loss"):
        assert score_rows(*made(truth, None, probabilities), rows, METRICS[name], 0.9) == alone[name]


def test_labels_that_come_after_the_stream_s_end_are_not_counted():
    times = {"times": np.arange(5.0), "arrival_times": np.array([1, 4, 9, 3, np.inf])}
    values = score(*made([0, 1, 0, 1, 0], [0] * 5, reveal_at=[1, 4, 4, 3, NEVER], **times)).values
    assert (values["labels_used"], values["median_delay"]) == (3, 1)


@pytest.mark.parametrize(("first_label", "caveat"), [(1, "odd."), (2, f"odd; {NO_LABEL}"), (NEVER, f"odd; {NO_LABEL}")])
def test_a_run_that_no_label_could_help_has_a_caveat(first_label, caveat):
    run, stream = made([0, 1, 0, 1], [0] * 4, bounds=[0, 2, 4], reveal_at=[first_label, NEVER, NEVER, NEVER])
    assert score(replace(run, caveat="odd."), stream).caveat == caveat


def test_the_series_called_accuracy_is_the_faded_one():
    truth = np.arange(1000) % 2
    run, stream = made(truth, np.where(np.arange(1000) < 500, truth, 1 - truth))
    series = run_series(run, stream, score(run, stream, fading=1), np.arange(0))
    rows, values = series["accuracy"]
    assert values == pytest.approx(100 * np.minimum(500 / (rows + 1), 1))
    assert series["curve:accuracy"][1].tolist() == [100] * 25 + [0] * 25
    assert series["curve:labels_used"][1].tolist() == list(range(20, 1001, 20))


def test_replicates_are_averaged_past_their_gaps_and_only_curves_are_rounded():
    at = np.arange(3)
    replicates = [(at, np.array([99.123, np.nan, np.nan])), (at, np.array([99.0, -0.0123, np.nan]))]
    expected = [99.0615, -0.0123, np.nan]
    assert over_replicates("accuracy", replicates)["accuracy"][1].tolist() == pytest.approx(expected, nan_ok=True)
    assert over_replicates("curve:kappa", replicates)["curve:kappa"][1].tolist() == pytest.approx(
        expected, rel=2**-12, nan_ok=True
    )


@pytest.mark.parametrize(("rows", "fading"), [(180, 0.999), (180, 1), (900, 0.9)])
def test_the_weight_of_the_start_is_the_score_of_being_right_only_there(rows, fading):
    scores = score(*made([1] * rows, np.arange(rows) < 18), fading=fading)
    assert 100 * weight_of_start(rows, 18, fading) == pytest.approx(scores.values["prequential_accuracy"])


@pytest.mark.parametrize(
    ("rows", "positive", "metric", "expected"),
    [
        (200, 1, "prequential_accuracy", "has 200 scored rows"),
        (200, 0, "accuracy", None),
        (12_000, 0, "f_score", "is 'a', the common one, with 95.0% of the rows"),
        (12_000, 1, "f_score", None),
        (1, 1, "kappa", "has 1 scored row"),
    ],
)
def test_warnings(rows, positive, metric, expected):
    _, stream = made((np.arange(rows) % 20 == 0).astype(int), [0] * rows, positive=positive)
    assert [expected in text for text in scoring_warnings(stream, 0, [METRICS[metric]])] == [True] * bool(expected)


def test_imbalance():
    assert [is_imbalanced(counts) for counts in ([75, 25], [74, 26], [50, 50, 0], [5, 40, 40], [])] == [1, 0, 0, 1, 0]
