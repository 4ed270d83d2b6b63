from dataclasses import replace

import numpy as np
import pytest

from driftstudy import LearnerError, Stream, evaluate, read_stream
from driftstudy.base.seeds import Seeds
from driftstudy.evaluation.driver import run_learner
from driftstudy.evaluation.task import make_task
from driftstudy.evaluation.tuning import draw_setting, judged_rows, tuning_task
from driftstudy.streams.labelling import NEVER

NUMBERED = Stream("numbered", np.arange(10.0)[:, None], np.array([0, 1, 1, -1, 0, 1, 0, 0, 1, 1]), ("a", "b"))
SEEDS = Seeds(1, "s", 0)


class Recorder:
    def __init__(self):
        self.calls = []

    def predict(self, X):
        assert X.base is None, "a view would let a learner reach later rows"
        self.calls.append(("predict", X[:, 0].tolist()))
        return np.zeros(len(X), dtype=int)

    def learn(self, X, y):
        self.calls.append(("learn", X[:, 0].tolist(), y.tolist()))


class Revealer(Recorder):
    def reveal(self, X, y, rows):
        assert np.array_equal(X[:, 0], rows)
        self.calls.append(("reveal", rows.tolist(), y.tolist()))


@pytest.mark.parametrize(("learner", "late"), [(Recorder(), "learn"), (Revealer(), "reveal")])
def test_the_exact_calls_under_a_delay_with_a_short_last_step(learner, late):
    cell = make_task(NUMBERED, "given+delay:2", SEEDS, batch=4)
    run_learner(learner, cell.X, NUMBERED.y, cell.schedule, 2)
    assert learner.calls == [
        ("predict", [0, 1, 2, 3]),
        ("learn", [0, 1, 2, 3], [0, 1, -1, -1]),
        ("predict", [4, 5, 6, 7]),
        ("learn", [4, 5, 6, 7], [0, 1, -1, -1]),
        (late, [2], [1]),
        ("predict", [8, 9]),
        ("learn", [8, 9], [-1, -1]),
        (late, [6, 7], [0, 0]),
    ]


@pytest.mark.parametrize(
    ("labels", "score_from", "rows"), [("uniform:0.01", 0, 9), ("initial:2", 0, 7), ("initial:2", 5, 5)]
)
def test_every_row_with_a_known_class_is_scored_whether_or_not_it_was_revealed(labels, score_from, rows):
    scores = evaluate(replace(NUMBERED, score_from=score_from), Recorder, labels).iloc[0]
    known = NUMBERED.y[NUMBERED.y >= 0][-rows:]
    assert (scores["rows"], scores["accuracy"]) == (rows, pytest.approx(100 * np.mean(known == 0)))


def test_a_late_label_is_scored_against_the_prediction_made_on_arrival():
    y = np.arange(200) // 10 % 2
    scores = evaluate(read_stream(np.zeros((200, 1)), y), "no_change", "given+delay:4")
    assert scores["accuracy"].item() == pytest.approx(100 * np.mean(y == np.append(np.zeros(5), y[:-5])))


def test_one_missing_cell_does_not_wreck_a_model():
    sea = read_stream("sea1").head(3000)
    X = sea.X.copy()
    X[[0, 50], 0] = np.nan
    clean, gappy = evaluate([read_stream(rows, sea.y, name=name) for name, rows in (("a", sea.X), ("b", X))], "htnb")[
        "accuracy"
    ]
    assert gappy == pytest.approx(clean, abs=0.5)
    assert gappy > 80


@pytest.mark.parametrize("answer", [None, [[0]], [0, 0], [2], [-1], [0.5], ["a"], [np.nan]], ids=str)
def test_a_wrong_answer_names_the_learner(answer):
    class Wrong(Recorder):
        def predict(self, X):
            return answer

    with pytest.raises(LearnerError, match=r"'Wrong' failed on 'numbered' under given: it (returned|predicted)"):
        evaluate(NUMBERED, Wrong)


def test_tuning_reads_only_early_rows_and_hidden_labels_only_as_an_oracle():
    stream = Stream("s", np.zeros((1000, 1)), np.arange(1000) % 2, ("a", "b"), score_from=100)
    task = tuning_task(stream, "uniform:0.2", SEEDS, None)
    revealed = np.flatnonzero(task.schedule.reveal_at < NEVER)
    assert 0 < len(revealed) < 40
    assert judged_rows(task, oracle=False).tolist() == revealed.tolist()
    assert judged_rows(task, oracle=True).tolist() == list(range(100))


def test_search_spaces_follow_their_laws():
    space = {
        "i": {"integer": [1, 3]},
        "u": {"uniform": [2, 4]},
        "e": {"exponential": 2},
        "l": {"log_uniform": [0.01, 100]},
    }
    draws = {name: np.array([draw_setting(space, 0, trial)[name] for trial in range(1000)]) for name in space}
    assert set(draws["i"]) == {1, 2, 3}
    assert [draws["u"].mean(), draws["e"].mean(), np.log10(draws["l"]).mean()] == pytest.approx([3, 2, 0], abs=0.2)
