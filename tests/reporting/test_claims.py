"""Verdicts on made-up scores whose answers are known."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from driftstudy.reporting.claims import judge_claims
from driftstudy.reporting.comparison import _agreement
from driftstudy.reporting.results import Results
from driftstudy.study.schema.study import Study

STREAMS = ["sine1", "sine2", "sea1", "sea2", "stagger1", "stagger2", "agrawal1", "agrawal2"]
LEVELS = {"dp": 80, "ddd": 80, "osnn": 90, "htnb": 60}
SPANS = {"flat": 1, "steep": 20}


def verdict(**claim):
    rng, cell = np.random.default_rng(0), {"labels": "given", "sweep": ""}
    sweeps = [{"name": name, "method": "dp", "parameter": "trees", "values": [1, 2]} for name in SPANS]
    study = Study(name="s", streams=STREAMS, methods=list(LEVELS), sweeps=sweeps, claims=[{"claim": "c", **claim}])
    results = Results(Path(), {"study": study.model_dump(), "method_titles": {}})
    results.provenance = {"streams": {name: {"note": "", "drifts": [2000]} for name in STREAMS}, "omitted_streams": {}}
    results.scores = pd.DataFrame(
        cell | {"stream": s, "method": m, "prequential_accuracy": LEVELS[m] + rng.normal()}
        for s, m in product(STREAMS, LEVELS)
    )
    results.sweeps = pd.DataFrame(
        cell
        | {"stream": s, "sweep": name, "setting": str(i), "prequential_accuracy": i * (SPANS[name] + STREAMS.index(s))}
        for s, name, i in product(STREAMS, SPANS, (0, 1))
    )
    results.curves = pd.DataFrame(
        cell
        | {"stream": s, "method": "osnn", "series": f"trace:{name}", "x": x, "value": 1 + peak * (2000 <= x < 2400)}
        for s, (name, peak), x in product(STREAMS, {"tall": 0.5, "slight": 0.01}.items(), range(0, 4000, 100))
    )
    return judge_claims(results)["verdict"].item()


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ({"test": "ranks_first", "method": "osnn"}, "holds"),
        ({"test": "ranks_first", "method": "dp"}, "does not hold"),
        ({"test": "ranks_first", "method": "dp", "methods": ["dp", "ddd", "htnb"]}, "partly holds"),
        ({"test": "ranks_first", "method": "osnn", "where": {"stream": "sea1"}}, "not tested"),
        ({"test": "beats", "method": "osnn", "other": "dp"}, "holds"),
        ({"test": "beats", "method": "dp", "other": "osnn"}, "does not hold"),
        ({"test": "beats", "method": "dp", "other": "ddd"}, "does not hold"),
        ({"test": "beats", "method": "osnn", "other": "dp", "where": {"stream": STREAMS[:5]}}, "not tested"),
        ({"test": "robust", "sweep": "flat", "within": 10}, "holds"),
        ({"test": "robust", "sweep": "flat", "within": 4}, "partly holds"),
        ({"test": "robust", "sweep": "steep", "within": 10}, "does not hold"),
        ({"test": "less_sensitive", "sweep": "flat", "other": "steep"}, "holds"),
        ({"test": "less_sensitive", "sweep": "steep", "other": "flat"}, "does not hold"),
        ({"test": "peaks_at_drifts", "method": "osnn", "trace": "tall"}, "holds"),
        ({"test": "peaks_at_drifts", "method": "osnn", "trace": "slight"}, "does not hold"),
    ],
    ids=str,
)
def test_verdicts(claim, expected):
    assert verdict(**claim) == expected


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
