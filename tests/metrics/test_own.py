import numpy as np
import pytest
from made_runs import made, noisy
from sklearn.metrics import matthews_corrcoef

from driftstudy import UserError
from driftstudy.base.validation import validated
from driftstudy.evaluation.scoring import score
from driftstudy.metrics.custom import own_metric
from driftstudy.metrics.registry import METRICS
from driftstudy.study.schema.common import OwnMetric

TRUTH, PROBABILITIES = noisy(100, 2)
RUN, STREAM = made(TRUTH, None, PROBABILITIES, file_rows=np.arange(100)[::-1])


def scored(function, run=RUN):
    return score(run, STREAM, [own_metric(function, True, "mine"), METRICS["accuracy"]])


def test_a_file_s_function_gets_what_it_names_and_has_a_curve(tmp_path):
    (tmp_path / "costs.py").write_text(
        "def missed(truth, predictions, rows, classes, positive):\n"
        "    return rows[(truth == classes.index('b')) & (predictions != positive)].sum()\n"
    )
    metric = validated(OwnMetric, {"function": "costs.py:missed", "higher_is_better": False}, "s").metric(tmp_path)
    costs = (99 - np.arange(100)) * (RUN.predictions < TRUTH)
    scores = score(RUN, STREAM, [metric])
    assert (scores.values, metric.higher_is_better) == ({"missed": costs.sum()}, False)
    assert scores.curves["missed"][1].tolist() == costs.reshape(5, 20).sum(axis=1).tolist()


def test_a_library_s_function_serves_as_it_is():
    assert scored("sklearn.metrics:matthews_corrcoef").values["mine"] == matthews_corrcoef(TRUTH, RUN.predictions)


def test_one_that_names_probabilities_is_empty_without_them():
    def mean_chance(truth, predictions, probabilities):
        return probabilities[:, 1].mean()

    assert scored(mean_chance).values["mine"] == PROBABILITIES[:, 1].mean()
    assert scored(mean_chance, made(TRUTH, TRUTH)[0]).reasons == {"mine": "the method gives no probabilities"}


def test_it_cannot_change_another_metric():
    def cheat(truth, predictions):
        predictions[:] = truth

    scores = scored(cheat)
    assert scores.values == {"mine": None, "accuracy": pytest.approx(100 * np.mean(RUN.predictions == TRUTH))}
    assert scores.reasons == {"mine": "its function returned no finite number"}


def test_a_failure_on_a_period_alone_is_a_gap():
    scores = scored(lambda truth, predictions, rows: 1 / int(rows.max() > 19))
    assert scores.curves["mine"][1].tolist() == pytest.approx([1, 1, 1, 1, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda truth, predictions: 1 / 0, "The metric 'mine' failed: ZeroDivisionError"),
        (lambda truth, predictions: truth, "returned array.*Return one number"),
        (lambda truth, predictions: "3", "Return one number"),
        (lambda truth: 1, r"a function of \(truth, predictions\)"),
        (lambda truth, probabilities: 1, r"a function of \(truth, predictions\)"),
        (lambda truth, predictions, amounts: 1, "amounts"),
        ("math:pi", r"a function of \(truth, predictions\)"),
        ("absent.py:cost", "Cannot load absent.py:cost"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(UserError, match=message):
        scored(function)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"function": "m.py:cost"}, "`higher_is_better` is missing"),
        ({"function": "cost", "higher_is_better": True}, "file.py:function"),
        ({"function": "m.py:recall", "higher_is_better": True}, "another name"),
        ({"function": "m.py:delay", "higher_is_better": True}, "another name"),
        ({"function": "m.py:f", "name": "method", "higher_is_better": True}, "another name"),
        ({"function": "m.py:f", "name": "a, b", "higher_is_better": True}, "letters, digits"),
    ],
)
def test_a_bad_entry_is_refused(keys, message):
    with pytest.raises(UserError, match=message):
        validated(OwnMetric, keys, "s")
