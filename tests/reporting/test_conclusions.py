"""Summaries, comparisons and verdicts on made-up scores."""

from itertools import product

import numpy as np
import pytest
from made_results import made_results

from driftstudy.reporting.claims import judge_claims
from driftstudy.reporting.group_ranks import group_ranks
from driftstudy.reporting.tables.differences import summary_table, versus_table
from driftstudy.study.schema.outputs import TableEntry

BEATS = [{"claim": "c", "test": "beats", "method": "dp", "other": "htnb"}]
LEVELS = {"dp": 80, "htnb": 70}


def noisy(rows):
    rng = np.random.default_rng(0)
    return [row | {"score": row["score"] + rng.normal(0, 0.5)} for row in rows]


def test_six_delays_of_one_stream_prove_nothing_but_its_periods_can():
    runs = [
        {"stream": "log", "labels": f"given+delay:{d}", "method": m, "score": LEVELS[m]}
        for d, m in product(range(1, 7), LEVELS)
    ]
    assert judge_claims(made_results(noisy(runs), claims=BEATS))["verdict"].item() == "inconclusive"
    periods = noisy([run | {"period": period} for run, period in product(runs, range(10))])
    verdict = judge_claims(made_results(noisy(runs), periods, claims=BEATS)).iloc[0]
    assert verdict["verdict"] == "holds"
    assert "of 10 periods" in verdict["evidence"]


def test_a_verdict_carries_the_caveats_of_its_scores():
    runs = [
        {"stream": f"s{s}", "method": m, "score": LEVELS[m], "caveat": "it stalled" * (m == "htnb")}
        for s, m in product(range(6), LEVELS)
    ]
    assert "it stalled" in judge_claims(made_results(noisy(runs), claims=BEATS))["note"].item()


def test_one_method_against_all_others():
    gaps = {"dp": np.zeros(8), "htnb": -np.arange(1.0, 9), "ddd": np.array([1, -1, 2, -2, 3, -3, 0, 0])}
    results = made_results(
        {"stream": f"s{s}", "method": m, "score": 80.0 + gaps[m][s]} for s, m in product(range(8), gaps)
    )
    worse, alike = versus_table(results, TableEntry(name="v", kind="versus")).rows
    # Of the 128 ways to flip eight streams, none gives any pair a larger t.
    assert worse[1:4] + worse[5:] == ["htnb", "8 streams", "+4.50", "8/0/0", "0.008", "better"]
    assert alike[-3:] == ["3/2/3", "1.000", "inconclusive"]


@pytest.mark.parametrize(("chosen", "leader"), [({}, "dp"), ({"ranking": {"metrics": "accuracy"}}, "majority")])
def test_rare_classes_lead_with_a_measure_that_fits_and_a_winning_floor_is_named(chosen, leader):
    runs = [
        {"stream": "log", "method": "majority", "score": 98.0, "balanced_accuracy": 50.0},
        {"stream": "log", "method": "dp", "score": 97.0, "balanced_accuracy": 80.0},
    ]
    table = summary_table(made_results(runs, facts={"class_counts": {"no": 980, "yes": 20}}, **chosen))
    assert table.rows[0][table.header.index("Best")] == leader
    assert table.rows[0][table.header.index("Beats floors")] == ("no" if leader == "majority" else "not tested")


def test_a_group_that_cannot_be_ranked_is_marked():
    runs = [{"stream": f"{m}{s}", "method": m, "score": 70.0 + s} for m, s in product(LEVELS, range(3))]
    ranks = group_ranks(made_results(runs, ranking={"metrics": "accuracy"}))
    assert set(ranks["test"]) == {"not ranked"}
    assert "share no stream" in ranks["remarks"][0]


def test_a_stand_in_takes_a_methods_place_where_it_ran():
    runs = [{"stream": f"s{s}", "method": m, "score": LEVELS[m]} for s, m in product(range(8), LEVELS)]
    runs += [{"stream": f"s{s}", "method": "ddd", "score": 100} for s in range(2)]
    claims = [*BEATS, BEATS[0] | {"reading": "nominal", "stand_ins": {"htnb": "ddd"}}]
    plain, read = judge_claims(made_results(runs, claims=claims)).itertuples()
    assert (plain.verdict, read.verdict, read.reading) == ("holds", "inconclusive", "nominal")
    assert "+2.50" in read.evidence  # Six leads of 10, and two of -20.


def test_twins_can_count_once():
    runs = noisy([{"stream": f"s{s}", "method": m, "score": LEVELS[m]} for s, m in product(range(12), LEVELS)])
    results = made_results(runs, claims=[*BEATS, BEATS[0] | {"twins": "once"}])
    for number, facts in enumerate(results.streams.values()):
        facts.family, facts.concepts = "Sine", [number // 2]
    apart, once = judge_claims(results)["evidence"]
    assert "12 of 12 streams" in apart
    assert "p = 0.031; better in 6 of 6 streams" in once
