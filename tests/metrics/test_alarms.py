"""Detection delay, false alarms and missed drifts."""

from dataclasses import replace

import numpy as np
import pytest
from made_runs import made

from driftstudy import LearnerError, evaluate, read_stream
from driftstudy.evaluation.run import load_run, save_run
from driftstudy.evaluation.scoring import score
from driftstudy.metrics.registry import METRICS
from driftstudy.study.evaluate import find_stream

NAMES = ("detection_delay", "false_alarms", "missed_drifts")


def scored(alarms, rows=3000, **facts):
    run, stream = made(np.arange(rows) % 2, np.zeros(rows), **facts)
    scores = score(replace(run, alarms=np.array(alarms, dtype=int)), stream, [METRICS[name] for name in NAMES])
    return tuple(scores.values.values())


def test_the_example_in_capymoas_documentation():
    assert scored([500, 1200, 1250, 2100], drifts=(1000, 2000), detect_within=200) == (150, 2, 0)


def test_by_default_an_alarm_counts_in_the_first_half_of_the_new_concept():
    assert scored([1500, 2501], drifts=(1000, 2000)) == (500, 1, 1)
    assert scored([], drifts=(1000, 2000)) == (None, 0, 2)


def test_a_gradual_drift_begins_half_its_width_before_its_row():
    assert scored([799, 900, 1250, 1251], drifts=(1000,), drift_widths=(400,), detect_within=50) == (100, 2, 0)


def test_only_scored_rows_count():
    assert scored([100, 1100, 2010, 2900], drifts=(1000, 2000), score_from=1050, score_until=2800) == (10, 0, 0)


class Alarmist:
    def __init__(self, rows=(5, 7)):
        self.rows = rows

    def predict(self, X):
        return np.zeros(len(X), dtype=int)

    def learn(self, X, y): ...

    def alarms(self):
        return self.rows


def test_every_alarm_is_false_on_a_steady_stream_and_none_is_judged_where_drifts_are_unknown():
    steady = read_stream("sea1", rows=50)
    moving = read_stream("hyperplane", rows=50)
    told = read_stream(moving.X, moving.y, drifts=[])
    streams = [replace(stream, name=str(index)) for index, stream in enumerate([steady, moving, told])]
    assert evaluate(streams, Alarmist)["false_alarms"].fillna(-1).tolist() == [2, -1, 2]


def test_a_generators_width_and_the_streams_tolerance_reach_the_score():
    keys = {"generator": "sea", "concepts": [1, 2], "rows_per_concept": 100, "drift_width": 40, "detect_within": 5}
    scores = evaluate(find_stream(keys).load(seed=0), {"a": (Alarmist, {"rows": [85, 126]})})
    assert scores[list(NAMES)].to_numpy().tolist() == [[5, 1, 0]]


@pytest.mark.parametrize("rows", [[50], [-1], [2.5], [True] * 50, None])
def test_alarms_that_are_no_rows_are_refused(rows):
    with pytest.raises(LearnerError, match="row numbers from 0 to 49"):
        evaluate(read_stream("sea1", rows=50), {"a": (Alarmist, {"rows": rows})})


def test_a_stored_run_tells_no_alarm_from_no_detector(tmp_path):
    run, _ = made([0, 1], [0, 0])
    save_run(tmp_path / "none.npz", run)
    save_run(tmp_path / "quiet.npz", replace(run, alarms=np.empty(0, dtype=int)))
    assert load_run(tmp_path / "none.npz").alarms is None
    assert load_run(tmp_path / "quiet.npz").alarms.tolist() == []
