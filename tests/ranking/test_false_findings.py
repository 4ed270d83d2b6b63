"""Seeded simulations: each test must seldom find a difference where there is none, and must find a clear lead."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from driftstudy import rank
from driftstudy.ranking.blocks import Blocks
from driftstudy.ranking.friedman import friedman_nemenyi
from driftstudy.ranking.paired import OneStream, sign_flip_test
from driftstudy.ranking.ranks import rank_blocks

TRIALS = 200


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
        sign_flip_test(blocks.differences("a", "b")).p < 0.05,
    ]


@pytest.mark.parametrize("design", [(6, 3, 5), (9, 7, 7)], ids=str)
def test_scott_knott_friedman_and_sign_flips_hold_their_level_under_interaction(design):
    assert np.mean([findings(scores) for scores in studies(*design)], axis=0).max() <= 0.1


def test_counting_each_labelling_would_not():
    rates = np.mean([findings(scores, "stream_and_labelling") for scores in studies(9, 7, 7, trials=40)], axis=0)
    assert rates.min() > 0.25


def test_they_find_a_clear_lead():
    assert np.mean([findings(scores) for scores in studies(9, 3, 4, lead=3, trials=40)], axis=0).min() >= 0.9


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


@pytest.mark.parametrize("correlation", [0, 0.5])
def test_the_single_stream_tests_hold_their_level_under_autocorrelation(correlation):
    assert np.mean(list(periods(correlation, 0, TRIALS)), axis=0).max() <= 0.1


def test_the_single_stream_tests_find_a_clear_lead():
    assert np.mean(list(periods(0.3, 4, 50)), axis=0).min() >= 0.9
