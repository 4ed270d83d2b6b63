"""Seeded simulations: each test must seldom find a difference where there is none, and must find a clear lead."""

import runpy
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import signal
from support import ROOT

from driftstudy import rank
from driftstudy.ranking.blocks import Blocks
from driftstudy.ranking.paired import OneStream
from driftstudy.ranking.ranks import friedman_nemenyi, rank_blocks

TRIALS = 100
POWER = runpy.run_path(str(ROOT / "benchmarks" / "power.py"))


def studies(streams, labellings, methods, lead=0.0, trials=TRIALS):
    """Nine tenths of the error is stream-by-method interaction, which all of a stream's labellings share."""
    rng = np.random.default_rng(0)
    keys = pd.DataFrame(
        product(range(streams), range(labellings), "abcdefg"[:methods]), columns=["stream", "labels", "method"]
    )
    for _ in range(trials):
        errors = 0.9**0.5 * rng.normal(size=(streams, 1, methods)) + 0.1**0.5 * rng.normal(
            size=(streams, labellings, methods)
        )
        levels = 10 * rng.normal(size=(streams, labellings, 1)) + lead * (np.arange(methods) == 0)
        yield keys.assign(accuracy=(errors + levels).ravel())


def findings(scores, unit="stream"):
    blocks = Blocks.of(scores, "accuracy", unit)
    return [
        max(rank_blocks(blocks).ranks.values()) > 1,
        friedman_nemenyi(blocks, 0.05, False).p < 0.05,
    ]


def test_scott_knott_and_friedman_hold_their_level_under_interaction():
    assert np.mean([findings(scores) for scores in studies(9, 3, 5)], axis=0).max() <= 0.1


def test_counting_each_labelling_would_not():
    rates = np.mean([findings(scores, "stream_and_labelling") for scores in studies(9, 7, 7, trials=20)], axis=0)
    assert rates.min() > 0.25


def test_they_find_a_clear_lead():
    assert np.mean([findings(scores) for scores in studies(9, 3, 4, lead=3, trials=20)], axis=0).min() >= 0.9


def test_one_stream_under_six_delays_is_not_tested():
    ranking = rank(next(studies(1, 6, 2, lead=5)), "accuracy")
    assert (ranking.test, ranking.blocks) == ("not tested", 1)


def periods(correlation, lead, trials):
    noise = np.random.default_rng(1).normal(size=(trials, 3, 60)) * (1 - correlation**2) ** 0.5
    keys = pd.DataFrame(product("abc", range(10)), columns=["method", "period"])
    for errors in signal.lfilter([1], [1, -correlation], noise)[:, :, -10:]:
        errors[0] += lead
        blocks = Blocks.of(keys.assign(accuracy=errors.ravel()), "accuracy", "period")
        whole = Blocks.of(keys.assign(accuracy=errors.ravel(), stream="s"), "accuracy")
        lead_of_a = OneStream(whole, whole, 0.05, False, periods=blocks).test("a", ["b"])["b"]
        yield lead_of_a.p < 0.05, max(rank_blocks(blocks).ranks.values()) > 1


def test_the_tests_over_periods_hold_their_level_under_autocorrelation():
    assert np.mean(list(periods(0.5, 0, TRIALS)), axis=0).max() <= 0.1


def test_the_tests_over_periods_find_a_clear_lead():
    assert np.mean(list(periods(0.3, 4, 20)), axis=0).min() >= 0.9


def share(test, comparisons):
    return np.mean([POWER[test](comparison) for comparison in comparisons])


@pytest.mark.parametrize(("methods", "floor"), [(2, False), (6, True)])
def test_the_leader_of_equal_methods_is_seldom_said_to_beat_any(methods, floor):
    equal = list(POWER["over_streams"](10, methods, 0, TRIALS, floor))
    assert share("lone_winner", equal) <= share("false_finding", equal) <= 0.1
    assert share("first_wins", POWER["over_streams"](10, methods, 3, 10, floor)) >= 0.9


def test_the_jackknife_holds_its_level_and_finds_a_clear_lead_in_every_kind_of_metric():
    equal, apart = (list(POWER["on_one_stream"](2, 0.9, lead, trials)) for lead, trials in ((0, 60), (1.5, 10)))
    for metric in ("accuracy", "average_precision", "plain_f_score"):
        assert share("false_finding", (found[metric] for found in equal)) <= 0.1
    for metric in ("average_precision", "plain_f_score"):
        assert share("first_wins", (found[metric] for found in apart)) >= 0.9
