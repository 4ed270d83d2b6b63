import numpy as np
import pytest
from sklearn import metrics

from driftstudy import evaluate, read_stream
from driftstudy.metrics.kernels import prequential_curves


@pytest.mark.parametrize("fading", [1.0, 0.99])
@pytest.mark.parametrize(("n_classes", "positive"), [(2, 1), (2, 0), (5, 1)])
def test_every_curve_agrees_with_scikit_learn(n_classes, positive, fading):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, min(n_classes, 4), 400)
    predictions = np.where(rng.random(400) < 0.6, truth, rng.integers(0, n_classes, 400))
    curves = prequential_curves(truth, predictions, n_classes, positive, fading)
    average = {"average": "macro"} if n_classes > 2 else {"pos_label": positive, "average": "binary"}
    for end in (6, 50, 400):
        pair, weights = (truth[:end], predictions[:end]), {"sample_weight": fading ** np.arange(end)[::-1]}
        precision, recall, f_score, _ = metrics.precision_recall_fscore_support(
            *pair, **weights, **average, zero_division=0
        )
        expected = [
            metrics.accuracy_score(*pair, **weights),
            f_score,
            precision,
            recall,
            metrics.cohen_kappa_score(*pair, **weights),
        ]
        assert curves[:, end - 1] == pytest.approx(100 * np.array(expected))


def test_scores_summarise_the_curve_over_time():
    y = np.random.default_rng(0).integers(0, 2, 300)
    hits = y == np.append(0, y[:-1])
    curve = [100 * np.average(hits[:end], weights=0.999 ** np.arange(end)[::-1]) for end in range(1, 301)]
    scores = evaluate(read_stream(np.zeros((300, 1)), y), "no_change").iloc[0]
    assert scores[["accuracy", "prequential_accuracy", "prequential_std"]].tolist() == pytest.approx(
        [100 * hits.mean(), np.mean(curve), np.std(curve)]
    )


class Sign:
    def predict(self, X):
        return (X[:, 0] > 0).astype(int)

    def learn(self, X, y):
        pass


@pytest.mark.parametrize("first", ["alarm", "ok"])
def test_text_labels_score_and_the_positive_class_does_not_depend_on_which_comes_first(first):
    X, y = np.array([[1 if first == "ok" else -1], *[[1], [1], [-1]] * 1000]), [first, *["ok", "alarm", "alarm"] * 1000]
    by_default, chosen = (
        evaluate(read_stream(X, y, scaling="none", **keys), Sign).iloc[0] for keys in ({}, {"positive": "alarm"})
    )
    assert by_default[["precision", "recall", "f_score"]].tolist() == pytest.approx([50, 100, 66.7], abs=0.5)
    assert chosen[["precision", "recall"]].tolist() == pytest.approx([100, 50], abs=0.5)
