"""Verdicts on made-up scores whose answers are known."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from made_results import made_results, run_table

from driftstudy.reporting.agreement import _agreement
from driftstudy.reporting.claims import judge_claims

STREAMS = ["sine1", "sine2", "sea1", "sea2", "stagger1", "stagger2", "agrawal1", "agrawal2"]
LEVELS = {"dp": 80, "ddd": 80, "osnn": 90, "htnb": 60}
SPANS = {"flat": 1, "steep": 20}


def verdict(**claim):
    rng = np.random.default_rng(0)
    results = made_results(
        ({"stream": s, "method": m, "score": LEVELS[m] + rng.normal()} for s, m in product(STREAMS, LEVELS)),
        facts={"drifts": [2000]},
        sweeps=[{"name": name, "method": "dp", "parameter": "trees", "values": [1, 2]} for name in SPANS],
        claims=[{"claim": "c", **claim}],
    )
    results.sweeps = run_table(
        {"stream": s, "method": "dp", "sweep": name, "setting": str(i), "score": i * (SPANS[name] + STREAMS.index(s))}
        for s, name, i in product(STREAMS, SPANS, (0, 1))
    )
    results.curves = pd.DataFrame(
        {"labels": "given", "sweep": ""}
        | {"stream": s, "method": "osnn", "series": f"trace:{name}", "x": x, "value": 1 + peak * (2000 <= x < 2400)}
        for s, (name, peak), x in product(STREAMS, {"tall": 0.5, "slight": 0.01}.items(), range(0, 4000, 100))
    )
    return judge_claims(results)["verdict"].item()


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ({"test": "ranks_first", "method": "osnn"}, "holds"),
        ({"test": "ranks_first", "method": "dp"}, "contradicted"),
        ({"test": "ranks_first", "method": "dp", "methods": ["dp", "ddd", "htnb"]}, "inconclusive"),
        ({"test": "ranks_first", "method": "osnn", "where": {"stream": "sea1"}}, "inconclusive"),
        ({"test": "beats", "method": "osnn", "other": "dp"}, "holds"),
        ({"test": "beats", "method": "dp", "other": "osnn"}, "contradicted"),
        ({"test": "beats", "method": "dp", "other": "ddd"}, "inconclusive"),
        ({"test": "beats", "method": "osnn", "other": "dp", "where": {"stream": STREAMS[:5]}}, "inconclusive"),
        ({"test": "robust", "sweep": "flat", "within": 10}, "holds"),
        ({"test": "robust", "sweep": "flat", "within": 7.5}, "inconclusive"),
        ({"test": "robust", "sweep": "flat", "within": 4}, "contradicted"),
        ({"test": "robust", "sweep": "steep", "within": 10}, "contradicted"),
        ({"test": "less_sensitive", "sweep": "flat", "other": "steep"}, "holds"),
        ({"test": "less_sensitive", "sweep": "steep", "other": "flat"}, "contradicted"),
        ({"test": "better_at_best", "sweep": "steep", "other": "flat"}, "holds"),
        ({"test": "better_at_best", "sweep": "flat", "other": "steep"}, "contradicted"),
        ({"test": "better_at_best", "sweep": "flat", "other": "flat"}, "inconclusive"),
        ({"test": "peaks_at_drifts", "method": "osnn", "trace": "tall"}, "holds"),
        ({"test": "peaks_at_drifts", "method": "osnn", "trace": "slight"}, "contradicted"),
    ],
    ids=str,
)
def test_verdicts(claim, expected):
    assert verdict(**claim) == expected


@pytest.mark.parametrize("claim", [{"test": "beats", "other": "dp"}, {"test": "ranks_first"}], ids=str)
@pytest.mark.parametrize(
    ("gaps", "ending"),
    [
        ([5] * 7, "It also holds without any one stream."),  # On six streams, p = 2/64.
        ([5] * 6 + [-4], "It is no longer shown without any one of 6 of the 7 streams."),  # From 4/128 to 4/64.
        ([5] * 6, "6 of 6 streams)."),  # Five could show nothing.
    ],
)
def test_a_claim_that_holds_says_whether_single_streams_carry_it(claim, gaps, ending):
    scores = {"dp": np.full(len(gaps), 80.0), "osnn": 80.0 + np.array(gaps)}
    results = made_results(
        ({"stream": f"s{s}", "method": m, "score": scores[m][s]} for s, m in product(range(len(gaps)), scores)),
        claims=[{"claim": "c", "method": "osnn", **claim}],
    )
    (judged,) = judge_claims(results).itertuples()
    assert (judged.verdict, judged.evidence[-len(ending) :]) == ("holds", ending)


@pytest.mark.parametrize(
    ("rule", "published", "tolerance", "expected"),
    [
        ("within", 51, 1, "agrees"),
        ("within", 48.9, 1, "miss"),
        ("range", 56, 1.5, "agrees"),
        ("range", 57, 1.5, "miss"),
        ("below", 58, 60, "agrees"),
        ("below", 33, 40, "miss"),
    ],
)
def test_pass_marks(rule, published, tolerance, expected):
    cell = {"ours": 50, "low": 45, "high": 55, "published": published, "difference": 50 - published}
    assert _agreement(cell | {"rule": rule, "tolerance": tolerance}) == expected
