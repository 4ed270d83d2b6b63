"""Performance from few labels, against the score that all the labels give."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as peer

from driftstudy import UserError, monitor, read_stream, train
from driftstudy.drift.findings import Diagnosis, costs_of_changes
from driftstudy.study.drift_record import drift_record

pytestmark = pytest.mark.filterwarnings("ignore::driftstudy.base.errors.DataWarning")
ROWS, PERIOD, CHANGE = 8000, 500, 5000
COSTS = {"miss": "amount", "false_alarm": 5}


def payments(change=CHANGE, offset=0.0):
    """The score is calibrated until the rule turns to another column, which no column's own drift gives away."""
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"a": rng.normal(size=ROWS), "b": rng.normal(size=ROWS), "amount": rng.uniform(1, 50, ROWS)})
    risk = 1 / (1 + np.exp(offset - 4 * np.where(log.index < change, log["a"], log["b"])))
    log["score"] = 1 / (1 + np.exp(offset - 4 * log["a"]))
    return log.assign(label=np.where(rng.random(ROWS) < risk, "yes", "no"))


def hidden(log, kept):
    return log.assign(label=log["label"].where(kept))


def sampled(share):
    return np.random.default_rng(1).random(ROWS) < share


def plain(log, metric):
    def of_period(rows):
        truth, flagged = rows["label"] == "yes", rows["score"] >= 0.5
        if metric == "cost":
            return (rows["amount"] * (truth & ~flagged) + 5 * (flagged & ~truth)).mean()
        return 100 * getattr(peer, f"{metric.replace('f_score', 'f1')}_score")(truth, flagged)

    return np.array([of_period(log[start : start + PERIOD]) for start in range(0, ROWS, PERIOD)])


def covered(periods, truth):
    return np.mean((periods["low"] <= truth) & (truth <= periods["high"]))


@pytest.mark.parametrize("metric", ["accuracy", "precision", "recall", "f_score", "cost"])
def test_with_all_labels_it_is_the_plain_score_and_with_few_its_interval_covers_that(metric):
    log, keys = payments(), {"score": "score", "period": PERIOD, "metric": metric, "costs": COSTS}
    periods = monitor(log, **keys).periods
    assert list(periods) == ["first_row", "time", "rows", "labels", "estimate", "low", "high"]
    for column in ("estimate", "low", "high"):
        assert periods[column].tolist() == pytest.approx(plain(log, metric))
    assert covered(monitor(hidden(log, sampled(0.05)), **keys).periods, plain(log, metric)) >= 0.8


def test_the_plain_score_of_several_classes_is_the_macro_average():
    rng = np.random.default_rng(0)
    log = pd.DataFrame({"said": rng.choice(list("abc"), 600), "label": rng.choice(list("abc"), 600, p=[0.6, 0.3, 0.1])})
    (estimate,) = monitor(log, prediction="said", period=600, metric="f_score").periods["estimate"]
    assert estimate == pytest.approx(100 * peer.f1_score(log["label"], log["said"], average="macro"))


def test_a_few_labels_show_a_changed_rule_better_than_they_do_alone():
    log, kept = payments(), sampled(0.05)
    found, truth = monitor(hidden(log, kept), score="score", period=PERIOD, limit=75), plain(log, "accuracy")
    right = (log["score"] >= 0.5) == (log["label"] == "yes")
    alone = 100 * right[kept].groupby(log.index[kept] // PERIOD).mean()
    assert np.abs(found.periods["estimate"] - truth).mean() < np.abs(alone - truth).mean()
    assert (found.worse, found.alert, found.notes) == (True, True, [])


def test_without_labels_it_rests_on_the_scores_and_says_so():
    log = payments(change=ROWS)
    truth, unlabelled = plain(log, "accuracy"), monitor(log.drop(columns="label"), score="score", period=PERIOD)
    assert np.abs(unlabelled.periods["estimate"] - truth).max() < 4
    assert "assumes that the model's scores are calibrated" in str(unlabelled)

    timid = hidden(log.assign(score=0.5 + (log["score"] - 0.5) / 3), log.index < 2000)
    found = monitor(timid, score="score", period=PERIOD)
    widths = found.periods["high"] - found.periods["low"]
    assert np.abs(found.periods["estimate"] - truth).max() < 5
    assert 0 == widths[3] < widths[4] < widths.iloc[-1]
    assert "The latest 12 periods have no labels" in str(found)
    assert not found.worse
    with pytest.raises(UserError, match="cannot be known"):
        monitor(pd.DataFrame({"a": range(400), "said": ["yes", "no"] * 200}), prediction="said")


def test_labels_of_flagged_rows_alone_give_the_precision_and_are_named():
    log = payments(change=ROWS, offset=5)
    flagged_only = hidden(log, log["score"] >= 0.5)
    found = monitor(flagged_only, score="score", period=PERIOD, metric="precision", positive="yes")
    assert found.periods["estimate"].tolist() == pytest.approx(plain(log, "precision"))
    accuracy = monitor(flagged_only, score="score", period=PERIOD, metric="accuracy", positive="yes")
    assert np.abs(accuracy.periods["estimate"] - plain(log, "accuracy")).max() < 4
    assert "biased sample" in str(accuracy)


def test_labels_of_the_quicker_class_do_not_drag_the_latest_periods():
    log = payments(change=ROWS, offset=5)
    found = monitor(hidden(log, (log.index < 6500) | (log["label"] == "yes")), "score", None, PERIOD, "accuracy")
    assert np.abs(found.periods["estimate"] - plain(log, "accuracy")).max() < 4
    assert "too young" in str(found)


def test_labels_of_one_class_are_not_used():
    log = payments(change=ROWS, offset=5)
    found = monitor(hidden(log, log["label"] == "yes"), "score", None, PERIOD, "accuracy", classes=["no", "yes"])
    assert np.abs(found.periods["estimate"] - plain(log, "accuracy")).max() < 4
    assert "`otherwise`" in str(found)


def test_the_command_prints_a_sentence_and_a_table_and_has_a_status_to_alert_on(cli, tmp_path):
    when = pd.date_range("2025-01-01", periods=ROWS, freq="172800ms")
    payments().assign(when=when).to_csv(tmp_path / "log.csv", index=False)
    command = ["monitor", "log.csv", "--score", "score", "--read", "time=when", "--target", "label"]
    done = cli(*command)
    assert (done.returncode, done.stdout.count("\n")) == (0, 2 + 2 + 16)
    assert done.stdout.startswith("In the latest period, from 2025-01-16T00:00:00+00:00, the accuracy is ")
    assert (cli(*command, "--limit", 40).returncode, cli(*command, "--limit", 70).returncode) == (0, 1)
    printed = json.loads(cli(*command, "--period", "4d", "--json").stdout)
    assert [period["rows"] for period in printed["periods"]] == [2000] * 4
    assert "Name the column" in cli("monitor", "log.csv").stderr


def test_a_live_model_estimates_its_own_performance():
    log, kept = payments().drop(columns="score"), sampled(0.1)
    model, right = train(log[:2000], "htnb", target="label"), []
    for start in range(2000, ROWS, PERIOD):
        rows = log[start : start + PERIOD]
        right.append(100 * np.mean(model.predict(rows) == rows["label"]))
        model.learn(hidden(rows, kept[start : start + PERIOD]))
    periods = model.performance(period=PERIOD).periods[-len(right) :]
    assert periods["first_row"].tolist() == list(range(2000, ROWS, PERIOD))
    assert covered(periods, right) >= 0.8


def test_a_study_records_what_each_change_cost_the_logged_model():
    log = payments()
    record = json.loads(json.dumps(drift_record(read_stream(log, logged=["score"])), allow_nan=False))
    (model,), truth = record["logged"], plain(log, "accuracy")
    assert [value for _, value in model["stretches"]] == pytest.approx([truth[:10].mean(), truth[10:].mean()], abs=1)
    (sentence,) = costs_of_changes(model, Diagnosis.from_dict(record))
    assert "cost score 3" in sentence
